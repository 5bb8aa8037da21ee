"""Writes the DistilBERT table and numbers from results.json: `report.py FOLDER`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from statistics import median
from typing import Any

Sentence = dict[str, Any]
DIRECTIONS = ("contrast", "designed", "random")


def cell(found: dict[str, Any]) -> str:
    """The verdict; if refuted, which head fails, and any smaller radius that is certified."""
    if found["verdict"] != "refuted":
        return str(found["verdict"])
    smaller = float(found.get("smaller_radius") or 0)
    head = (found["condition"] or "every shift").partition("_")[0]
    return f"{head}~fails" + f" ({smaller:.2g})" * (smaller > 0)


def table(sentences: list[Sentence]) -> str:
    lines = [" & ".join(["sentence", "paraphrase", "radius", *DIRECTIONS]) + r" \\", r"\hline"]
    for sentence in sentences:
        sizes = f"{sentence['paraphrase_max']:.2f}", f"{float(sentence['radius']):.5f}"
        verdicts = (cell(sentence["directions"][name]) for name in DIRECTIONS)
        lines.append(" & ".join([r"\raggedright " + sentence["text"], *sizes, *verdicts]) + r" \\")
    return "\n".join([r"\begin{tabular}{p{4.5cm}rrlll}\hline", *lines, r"\hline\end{tabular}", ""])


def numbers(record: dict[str, Any]) -> dict[str, str]:
    """The figures that the prose quotes."""
    sentences = record["sentences"]
    found = {name: [s["directions"][name] for s in sentences] for name in DIRECTIONS}
    seconds = [run["cpu_seconds"] for run in found["designed"]]
    quoted = {
        "bertSentences": str(len(sentences)),
        "bertProbe": "{} of {}".format(*record["probe"]["test"]),
        "bertRadius": f"{median(float(s['radius']) for s in sentences):.2g}",
        "bertParaphrase": f"{median(s['paraphrase_max'] for s in sentences):.2f}",
        "bertRatio": f"{min(s['paraphrase_max'] / float(s['radius']) for s in sentences):.0f}",
        "bertSeconds": f"{median(seconds):.1f}",
        "bertSlowest": f"{max(seconds):.1f}",
    }
    for name, runs in found.items():
        quoted[f"bert{name.title()}"] = str(sum(run["verdict"] == "certified" for run in runs))
        lengths = [run["length"] for run in runs if "length" in run]
        quoted[f"bert{name.title()}Length"] = f"{median(lengths):.0f}"
    return quoted


def main(out: Path) -> None:
    record = json.loads(Path(__file__).with_name("results.json").read_bytes())
    macros = [f"\\newcommand{{\\{name}}}{{{text}}}\n" for name, text in numbers(record).items()]
    (out / "distilbert-numbers.tex").write_text("".join(macros), encoding="utf-8")
    (out / "distilbert.tex").write_text(table(record["sentences"]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
