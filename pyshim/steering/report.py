"""Results for people: one list of sections, shown in a terminal or in a notebook."""

from __future__ import annotations

import decimal
from collections.abc import Iterator, Sequence
from typing import Any

from steering.exact import Exact
from steering.results import DesignResult, RadiusResult, Result, StrengthsResult, VerifyResult

Row = tuple[str, str]

_COLOURS = {
    "certified": (32, "#1a7f37"),
    "refuted": (31, "#cf222e"),
    "inconclusive": (33, "#9a6700"),
}
_SIGNS = {"<=": "≤", ">=": "≥"}


def as_text(result: Result, *, colour: bool = False) -> str:
    """The report for a terminal."""
    verdict = result.verdict.upper()
    if colour:
        verdict = f"\033[1;{_COLOURS[result.verdict][0]}m{verdict}\033[0m"
    lines = [f"{verdict}: {_headline(result)}"]
    for title, rows in _sections(result):
        width = max(len(name) for name, _ in rows)
        lines += ["", title, *(f"  {name:{width}}  {printable(text)}" for name, text in rows)]
    return "\n".join(lines)


def as_html(result: Result) -> str:
    """The report for a notebook."""
    from html import escape

    colour, left = _COLOURS[result.verdict][1], 'style="text-align:left"'
    parts = [f'<p><b style="color:{colour}">{result.verdict.upper()}</b>: ']
    parts += [escape(_headline(result)), "</p><table>"]
    for title, rows in _sections(result):
        parts.append(f'<tr><th colspan="2" {left}>{escape(title)}</th></tr>')
        parts += [
            "<tr>" + "".join(f"<td {left}>{escape(c)}</td>" for c in row) + "</tr>" for row in rows
        ]
    return "".join(parts) + "</table>"


def as_vnncomp(result: VerifyResult) -> str:
    """The results file of VNN-COMP."""
    if result.answer != "sat":
        return result.answer + "\n"
    values = [
        f"({letter}_{i} {value if letter == 'X' and '/' not in value else _decimal(value)})"
        for letter, vector in (("X", result.witness), ("Y", result.outputs))
        for i, value in enumerate(vector or [])
    ]
    return "sat\n(" + "\n ".join(values) + ")\n"


def _decimal(number: Exact) -> str:
    """The nearest double, with no exponent."""
    return Exact.parse(float(number))


def printable(text: str) -> str:
    """Names from users' files cannot add lines or control codes to a report."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _number(number: Exact, rounding: str | None = None) -> str:
    """Short numbers stay exact. A long one is marked ≈, or rounded the way that keeps it true."""
    if len(number) <= 12:
        return number
    numerator, denominator = number.ratio
    short = decimal.Context(prec=6, rounding=rounding).divide(numerator, denominator)
    return f"{short:g}" if rounding else f"≈{short:g}"


def _vector(numbers: Sequence[Exact]) -> str:
    rest = f", … ({len(numbers)} in all; see --json)" if len(numbers) > 8 else ""
    return f"[{', '.join(map(_number, numbers[:8]))}{rest}]"


def _named(condition: str | None, guard: int | None, result: Result) -> str:
    several = len(result.assumptions.get("guards", ())) > 1 and guard is not None
    return f"{condition}[{guard}]" if several else condition or "the property"


def _headline(result: Result) -> str:
    broken = _named(result.condition, result.guard, result)
    if result.verdict == "inconclusive":
        return result.reason or "neither proved nor refuted"
    certified = result.verdict == "certified"
    if isinstance(result, VerifyResult):
        if "model" not in result.assumptions:
            return (
                "the query holds on the whole box" if certified else "the query fails at a witness"
            )
        return (
            "unsat, no input meets the property"
            if certified
            else "sat, a witness meets the property"
        )
    if isinstance(result, RadiusResult) and certified:
        return f"the steering is selective up to radius {result.certified_radius}"
    if isinstance(result, StrengthsResult):
        return (
            "selective on the intervals below"
            if certified
            else "not selective at the strengths below"
        )
    if isinstance(result, DesignResult):
        if certified:
            return "the shift below flips the target and keeps the guard on the whole box"
        if result.condition is None:
            return f"no shift of norm at most {result.impossible_norm} is selective"
        if result.condition.endswith("before"):
            return f"{broken} fails without steering, so no shift can be selective"
        return f"no shift was found along this direction, and the one below breaks {broken}"
    if certified:
        return "for every input in the box, the target flips and the guard holds"
    return f"{broken} fails at an input in the box"


def _sections(result: Result) -> Iterator[tuple[str, list[Row]]]:
    proved, witness = "Proved on the whole box", "Witness"
    if isinstance(result, RadiusResult):
        proved, witness = "Proved at the certified radius", "Witness at the refuted radius"
    elif isinstance(result, DesignResult):
        proved += ", with that shift"
    for title, rows in [
        ("Result", _findings(result)),
        (proved, _conditions(result)),
        (witness, _witness(result)),
        ("Open (observed, not proved)", _open(result)),
        ("Assumptions", _assumptions(result.assumptions)),
        ("Checked by Lean's kernel", _proof(result)),
    ]:
        if listed := list(rows):
            yield title, listed


def _findings(result: Result) -> Iterator[Row]:
    if isinstance(result, RadiusResult):
        yield "certified radius", result.certified_radius or "none"
        yield "refuted radius", result.refuted_radius or "none found"
    elif isinstance(result, StrengthsResult):
        for low, high in result.certified:
            yield "certified", low if low == high else f"{low} to {high}"
        failures: dict[str, list[Exact]] = {}
        for point in sorted(result.refuted, key=lambda point: float(point.strength)):
            broken = _named(point.condition, point.guard, result)
            failures.setdefault(broken, []).append(point.strength)
        for broken, strengths in failures.items():
            yield "refuted", f"{broken} fails at {', '.join(strengths)}"
        if result.open and result.range:
            yield "open", "every other strength from {} to {}".format(*result.range)
    elif isinstance(result, DesignResult):
        if result.direction and result.norm:
            beyond = result.verdict == "refuted" and result.conditions
            yield "a larger shift" if beyond else "shift", _vector(result.direction)
            yield "its norm", f"‖αv‖∞ = {_number(result.norm)}"
        if result.least_norm:
            yield "least that works", f"‖αv‖∞ = {_number(result.least_norm, decimal.ROUND_CEILING)}"
        if result.impossible_norm:
            yield "impossible", f"‖αv‖∞ ≤ {_number(result.impossible_norm, decimal.ROUND_FLOOR)}"


def _conditions(result: Result) -> Iterator[Row]:
    for part in result.conditions:
        sign = _SIGNS.get(part.relation, part.relation)
        rounding = decimal.ROUND_CEILING if sign in "≤<" else decimal.ROUND_FLOOR
        quantity = "|drift|" if part.condition == "guard_drift" else "margin"
        proved = f"{quantity} {sign} {part.required}"
        if part.bound:
            proved = f"{proved:16}  (the checker's bound: {_number(part.bound, rounding)})"
        yield _named(part.condition, part.guard, result), proved


def _witness(result: Result) -> Iterator[Row]:
    if result.witness is None:
        return
    if result.condition:
        yield "breaks", _named(result.condition, result.guard, result)
    yield "input", _vector(result.witness)
    if result.strengths:
        yield "strength", ", ".join(map(_number, result.strengths))
    if isinstance(result, VerifyResult) and result.outputs:
        yield "output", _vector(result.outputs)
    if margins := result.margins:
        pairs = [("target", margins.target_before, margins.target_after)]
        for i, pair in enumerate(zip(margins.guard_before, margins.guard_after, strict=True)):
            pairs.append((_named("guard", i, result), *pair))
        for name, before, after in pairs:
            yield f"{name} margin", f"{_number(before)} before, {_number(after)} after"


def _open(result: Result) -> Iterator[Row]:
    if result.verdict == "inconclusive" and (result.condition or result.gap is not None):
        short = (
            "no bound yet" if result.gap is None else f"its bound is {abs(result.gap):.4g} short"
        )
        yield _named(result.condition, result.guard, result), short


def _margin(head: dict[str, Any]) -> str:
    rivals = ", ".join(f"y[{rival}]" for rival in head["against"])
    if not rivals:
        return f"{'−' if head['sign'] < 0 else ''}y[{head['label']}]"
    return f"y[{head['label']}] − " + (f"max({rivals})" if len(head["against"]) > 1 else rivals)


def _assumptions(assumed: dict[str, Any]) -> Iterator[Row]:
    for key in ("model", "property"):
        if key in assumed:
            yield key, f"{assumed[key]}, sha256 {assumed[key + '_sha256']}"
    yield from assumed.get("input", {}).items()
    for steer in assumed.get("steer", ()):
        for site in steer["sites"]:
            scaled = "" if site["weight"] == "1" else f", weight {_number(site['weight'])}"
            yield "site", f"layer {site['layer']}, {site['kind']}{scaled}"
            if "direction" in site:
                yield "direction", site["direction"]
        if steer["strength"]:
            low, high = steer["strength"]
            yield "strength", low if low == high else f"from {low} to {high}"
    if target := assumed.get("target"):
        flip = f"≤ −{target['before']} before and ≥ {target['after']} after"
        yield "target", f"{_margin(target)} {flip}"
    for guard in assumed.get("guards", ()):
        drift = f", moving by at most {guard['max_drift']}" if guard["max_drift"] else ""
        yield "guard", f"{_margin(guard)} > 0 before and after{drift}"
    if "arithmetic" in assumed:
        yield "arithmetic", assumed["arithmetic"]
    for note in assumed.get("notes", ()):
        yield "note", note


def _proof(result: Result) -> Iterator[Row]:
    if not result.theorems:
        return
    for theorem in result.theorems[:4]:
        yield "theorem", f"{theorem.name}: {theorem.words}"
    if len(result.theorems) > 4:
        yield "", f"and {len(result.theorems) - 4} more; see --json"
    yield "axioms", ", ".join(result.axioms) or "none"
    yield "CPU seconds", ", ".join(f"{step} {s:.2f}" for step, s in result.cpu_seconds.items())
    if result.folder:
        yield "proof folder", result.folder
