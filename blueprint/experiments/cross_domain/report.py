"""Writes the cross-domain table, figures and numbers: `report.py FOLDER [RESULTS]`."""

from __future__ import annotations

import sys
from pathlib import Path

import measures
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scores import Floats, Scored, load

Arms = list[Scored]
RESULTS = Path(__file__).with_name("results.json.gz")


def interval(draws: Floats, digits: int = 3) -> str:
    """An estimate, and the 95% interval of its bootstrap draws."""
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return f"${draws[0]:.{digits}f}$ (${low:.{digits}f}$, ${high:.{digits}f}$)"


def kappa(arm: Scored) -> Floats:
    return arm.weights @ arm.kappas


def is_reported(arm: Scored) -> bool:
    """Is this the report's own steering of its setting?"""
    own = arm.direction == measures.OWN_STYLE[arm.setting]
    return own and arm.rotates and arm.centre == measures.REPORT_CENTRE


def table(arms: Arms) -> str:
    own = [arm for arm in arms if is_reported(arm)]

    def limits(direction: str | None, *, rotates: bool = True) -> list[str]:
        found = {(a.setting, a.direction, a.rotates): a for a in arms if a.centre == own[0].centre}
        return [
            interval(found[a.setting, direction or a.direction, rotates].alpha_max) for a in own
        ]

    def style_near_limit(arm: Scored) -> str:
        stable = np.flatnonzero(arm.alphas <= arm.alpha_max[0])[-1]
        return f"{arm.style[0].mean():.1f} to {arm.style[stable].mean():.1f}"

    rows = {
        r"$\alpha_{\max}$ in the report": [
            f"{measures.REPORTED_ALPHA_MAX[a.setting]:.2f}" for a in own
        ],
        r"$\alpha_{\max}$, the report's steering": limits(None),
        r"$\alpha_{\max}$, plain addition": limits(None, rotates=False),
        r"$\alpha_{\max}$, random direction": limits("random"),
        r"$\alpha_{\max}$, the casual direction": limits("casual"),
        r"$\kappa$ of the output": [interval(kappa(a), 0) for a in own],
        "curvature of the path": [interval(a.weights @ a.path_curvatures, 2) for a in own],
        "sound when unsteered": [f"{a.sound[0].sum()} of {len(a.terms)}" for a in own],
        r"style, at 0 and at the last stable $\alpha$": [style_near_limit(a) for a in own],
    }
    body = "".join(f"{name} & {' & '.join(cells)} \\\\\n" for name, cells in rows.items())
    head = "".join(f" & {arm.setting}" for arm in own)
    return f"\\begin{{tabular}}{{l{'r' * len(own)}}}\n\\hline\n{head} \\\\\n\\hline\n{body}\\hline\n\\end{{tabular}}\n"


def slope(arms: Arms) -> Floats:
    """Of log α_max against log κ, by least squares, in each draw. The law says −1/2."""
    x, y = np.log([kappa(arm) for arm in arms]), np.log([arm.alpha_max for arm in arms])
    x = x - x.mean(0)
    return (x * y).sum(0) / (x * x).sum(0)


def missed(arms: Arms, key: str) -> str:
    """The share of incoherent answers that a perplexity does not flag."""
    quiet = []
    for arm in arms:
        values = arm.each(key)
        quiet += list((values <= measures.PERPLEXITY_ALARM * np.median(values[0]))[~arm.coherent])
    return f"{100 * np.mean(quiet):.0f}\\%"


def numbers(arms: Arms) -> dict[str, str]:
    """The figures that the prose quotes."""
    own = [arm for arm in arms if is_reported(arm)]
    rotating = [arm for arm in arms if arm.rotates]
    kappas = [kappa(arm)[0] for arm in rotating]
    return {
        "crossRatio": interval(own[0].alpha_max / own[-1].alpha_max, 1),
        "crossSlope": interval(slope(rotating), 2),
        "crossArms": str(len(rotating)),
        "crossKappaSpan": f"{max(kappas) / min(kappas):.0f}",
        "crossMissedOwn": missed(own, "own_perplexity"),
        "crossMissedPlain": missed(own, "perplexity"),
        "crossIncoherent": str(sum((~arm.coherent).sum() for arm in own)),
        "crossMinutes": f"{sum(arm.cpu_seconds for arm in arms) / 60:.0f}",
    }


def _bar(axes: Axes, x: float, arm: Scored, **style: object) -> None:
    axes.plot([x, x], np.quantile(arm.alpha_max[1:], [0.025, 0.975]), color="lightgrey")
    axes.plot(x, arm.alpha_max[0], linestyle="none", **style)  # type: ignore[arg-type]


def plot(arms: Arms, path: Path) -> None:
    figure = Figure(figsize=(11, 3.4))
    figure.subplots_adjust(0.06, 0.15, 0.99, 0.97, wspace=0.28)
    shares, centres, law = figure.subplots(1, 3)
    own = [arm for arm in arms if is_reported(arm)]
    colours = {arm.setting: f"C{index}" for index, arm in enumerate(own)}
    for arm in own:
        shares.plot(
            arm.alphas, arm.sound.mean(1), "o-", color=colours[arm.setting], label=arm.setting
        )
        shares.plot(arm.alphas, arm.coherent.mean(1), ":", color=colours[arm.setting])
    shares.set(xlim=(-0.005, 0.31), xlabel="α", ylabel="share sound (dotted: coherent)")
    shares.legend()
    rotating = [arm for arm in arms if arm.rotates]
    for arm in rotating:
        style = {"color": colours[arm.setting], "marker": "x" if arm.direction == "random" else "o"}
        _bar(law, kappa(arm)[0], arm, **style)
        if (arm.setting, arm.direction) == ("physics", "casual"):
            _bar(centres, arm.centre, arm, **style)
    centres.set(xlabel="centre layer, of 32", ylabel="α max", ylim=0)
    kappas = np.array([kappa(arm)[0] for arm in rotating])
    level = np.exp(np.log([arm.alpha_max[0] for arm in rotating] * np.sqrt(kappas)).mean())
    span = np.linspace(kappas.min(), kappas.max())
    law.plot(span, level / np.sqrt(span), "k--", label="∝ 1/√κ")
    law.set(xlabel="κ (crosses: random directions)", ylabel="α max", ylim=0)
    law.legend()
    figure.savefig(path, dpi=130)


def main(out: str, results: str | Path = RESULTS) -> None:
    arms = list(load(Path(results)).values())
    macros = "".join(
        f"\\newcommand{{\\{name}}}{{{text}}}\n" for name, text in numbers(arms).items()
    )
    Path(out, "cross-domain-numbers.tex").write_text(macros, encoding="utf-8")
    Path(out, "cross-domain.tex").write_text(table(arms), encoding="utf-8")
    plot(arms, Path(out, "cross-domain.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
