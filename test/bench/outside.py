"""Benchmarks on problems from elsewhere, against their published or independently found answers."""

import csv
import json

from measure import marabou, steering, table, tally


def suite_problems(options):
    """Each chosen problem's file and reference radii."""
    reference = json.loads((options.suite / "reference.json").read_text())
    return [(options.suite / f"{n}.toml", r) for n, r in reference.items() if options.chosen(n)]


def _is_wide(row):
    return row["problem"].startswith("wide")


def certify(options):
    """Certifying at 0.95 of the CROWN radius, and refuting at 1.001 of the attack's."""

    def row(path, radii):
        proof = steering("certify", path, "--radius", f"{0.95 * radii['crown']:.8g}")
        witness = steering("certify", path, "--radius", f"{1.001 * radii['attack']:.8g}")
        return {
            "problem": path.stem,
            "inside": proof.verdict,
            "CPU s": proof.cpu,
            "outside": witness.verdict,
            "its CPU s": witness.cpu,
            "MB": max(proof.megabytes, witness.megabytes),
        }

    rows = table(row(*problem) for problem in suite_problems(options))
    tally("certified", (r["inside"] == "certified" for r in rows))
    tally("refuted", (r["outside"] == "refuted" for r in rows))
    tally(
        "within 3 CPU-seconds (wide: 10) and 1.5 GB",
        (
            max(r["CPU s"], r["its CPU s"]) <= (10 if _is_wide(r) else 3) and r["MB"] <= 1500
            for r in rows
        ),
    )


def radius(options):
    """The certified radius after at most 60 s, over the true one (wide: over α-CROWN's)."""

    def row(path, radii):
        run = steering("radius", path, "--timeout", 60)
        base = radii["exact"] or radii["alpha_crown"]
        ends = {end: run.answer.get(f"{end}_radius") for end in ("certified", "refuted")}
        shares = {end: found and float(found) / base for end, found in ends.items()}
        return {"problem": path.stem, **shares, "wall s": run.wall, "MB": run.megabytes}

    rows = table(row(*problem) for problem in suite_problems(options))
    tally(
        "at least 0.999 (wide: 1.13)",
        ((r["certified"] or 0) >= (1.13 if _is_wide(r) else 0.999) for r in rows),
    )


def peer(options):
    """Each problem at its own radius, beside Marabou with a limit of 60 s."""

    def row(path):
        ours, theirs = steering("certify", path), marabou(options.suite, path)
        return {
            "problem": path.stem,
            "verdict": ours.verdict,
            "leaves": ours.answer.get("leaves"),
            "search s": ours.seconds("search"),
            "kernel s": ours.seconds("check"),
            "CPU s": ours.cpu,
            "Marabou": "".join(theirs.printed.split()[-1:]),
            "Marabou s": theirs.cpu,
        }

    rows = table(row(path) for path, _ in suite_problems(options))
    tally("certified", (r["verdict"] == "certified" for r in rows))
    ours, theirs = (sum(r[column] for r in rows) for column in ("CPU s", "Marabou s"))
    print(f"- {ours:.1f} CPU-seconds against Marabou's {theirs:.1f}: {ours / theirs:.3f} of it")


def recheck(options):
    """`steering check` on each proof, beside the time that the kernel first took."""

    def row(path):
        folder = options.scratch / path.stem
        first = steering("certify", path, "--out", folder)
        again = steering("check", folder)
        return {
            "problem": path.stem,
            "check": again.verdict,
            "first kernel s": first.seconds("check"),
            "CPU s": again.cpu,
        }

    rows = table(row(path) for path, _ in suite_problems(options))
    tally(
        "re-checked within the kernel's time plus 1 s",
        (r["check"] == "certified" and r["CPU s"] <= r["first kernel s"] + 1 for r in rows),
    )


def vnncomp(options):
    """VNN-COMP instances, with a limit of 116 s each."""

    def row(instance):
        files = (options.vnncomp / instance[column] for column in ("model", "property"))
        run = steering("verify", *files, "--timeout", 116)
        return {
            "model": instance["model"],
            "property": instance["property"].rpartition("/")[2],
            "expected": instance["answer"],
            "answer": run.answer.get("answer", run.verdict),
            "leaves": run.answer.get("leaves"),
            "search s": run.seconds("search"),
            "CPU s": run.cpu,
            "wall s": run.wall,
            "MB": run.megabytes,
        }

    with (options.vnncomp / "instances.csv").open() as listed:
        instances = list(csv.DictReader(listed))
    rows = table(row(i) for i in instances if options.chosen(f"{i['model']} {i['property']}"))
    tally(
        "as expected within 116 s",
        (r["answer"] == r["expected"] and r["wall s"] <= 116 for r in rows),
    )
    tally("wrong", ({r["answer"], r["expected"]} == {"sat", "unsat"} for r in rows))
    print(f"- {sum(r['CPU s'] for r in rows):.0f} CPU-seconds in all")


def files(options):
    """Models as real exporters save them, against the expected verdicts."""

    def row(name, expected):
        run = steering("certify", options.files / f"{name}.toml")
        return {
            "problem": name,
            "verdict": run.verdict,
            "detail": run.answer.get("condition") or run.answer.get("cause"),
            "as expected": run.verdict == expected["verdict"].replace("refused", "bad_input"),
            "CPU s": run.cpu,
        }

    expected = json.loads((options.files / "expected.json").read_text())
    rows = table(row(*entry) for entry in expected.items() if options.chosen(entry[0]))
    tally("as expected", (r["as expected"] for r in rows))
