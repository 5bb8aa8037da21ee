"""The richer claims on the suite, each at half of the problem's own radius."""

import tomllib

import numpy as np
import tomli_w
from safetensors.numpy import load_file

from measure import steering, table, tally
from networks import backward, forward
from outside import suite_problems


def _halved(path):
    problem = tomllib.loads(path.read_text())
    problem["model"] = str(path.with_name(problem["model"]).absolute())
    problem["input"]["radius"] = round(problem["input"]["radius"] / 2, 12)
    return problem


def _run(options, command, problem, *arguments):
    path = options.scratch / "changed.toml"
    path.write_text(tomli_w.dumps(problem))
    return steering(command, path, *arguments)


def variations(options):
    """Strengths within ±10%, and float32, each over the cost of the plain claim."""

    def row(path):
        problem = _halved(path)
        ends = sorted(round(problem["steer"]["strength"] * share, 12) for share in (0.9, 1.1))
        plain, interval, rounded = (
            _run(options, "certify", problem | changes)
            for changes in (
                {},
                {"steer": problem["steer"] | {"strength": ends}},
                {"arithmetic": "float32"},
            )
        )
        return {
            "problem": path.stem,
            "plain CPU s": plain.cpu,
            "interval": interval.verdict,
            "interval cost": interval.cpu / plain.cpu,
            "float32": rounded.verdict,
            "float32 cost": rounded.cpu / plain.cpu,
        }

    rows = table(row(path) for path, _ in suite_problems(options))
    tally(
        "intervals decided at no more than 3 times the cost",
        (r["interval"] in ("certified", "refuted") and r["interval cost"] <= 3 for r in rows),
    )
    tally(
        "float32 certified at no more than 1.5 times the cost",
        (r["float32"] == "certified" and r["float32 cost"] <= 1.5 for r in rows),
    )


def _attacked_drift(problem):
    """The largest drift of the guard that gradient ascent finds, from 1,024 starts."""
    tensors = load_file(problem["model"].replace(".onnx", ".safetensors"))
    plain = [(tensors[f"{k}.weight"], tensors[f"{k}.bias"]) for k in range(0, len(tensors), 2)]
    steer, box, guard = problem["steer"], problem["input"], problem["guard"]
    steered, (weights, bias) = list(plain), plain[steer["layer"]]
    steered[steer["layer"]] = weights, bias + steer["strength"] * weights @ steer["direction"]
    margin = np.eye(4)[[guard["label"]]] - np.eye(4)[guard["against"]]
    # Half of the starts climb each way, and most of their coordinates lie on the box's faces.
    offsets = np.random.default_rng(0).uniform(-4, 4, (1024, len(box["center"]))).clip(-1, 1)
    way = np.resize([1, -1], (len(offsets), 1))
    largest = 0.0
    for step in np.geomspace(0.5, 0.005, 80):
        drift, slope = 0, 0
        for sign, layers in ((-1, plain), (1, steered)):
            values = forward(layers, box["center"] + box["radius"] * offsets)
            drift = drift + sign * values[-1] @ margin.T
            slope = slope + sign * backward(layers, values, margin)[0] @ layers[0][0]
        largest = max(largest, float(abs(drift).max()))
        offsets = np.clip(offsets + step * np.sign(way * slope), -1, 1)
    return largest


def drift(options):
    """A bound on the guard's drift of 1.25 times the largest that an attack finds."""

    def row(path):
        problem = _halved(path)
        found = _attacked_drift(problem)
        problem["guard"]["max_drift"] = f"{1.25 * found:.6g}"
        run = _run(options, "certify", problem, "--timeout", 60)
        return {"problem": path.stem, "attack": found, "verdict": run.verdict, "CPU s": run.cpu}

    rows = table(row(path) for path, _ in suite_problems(options))
    tally("certified", (r["verdict"] == "certified" for r in rows))


def design(options):
    """A shift designed within the given one's norm, then tried at 0.99 of that one's radius."""

    def row(path, radii):
        problem, saved = _halved(path), options.scratch / "designed.toml"
        steer = problem["steer"]
        given = abs(steer.pop("strength") * np.array(steer.pop("direction"))).max()
        run = _run(options, "design", problem, "--max-norm", f"{given:.8g}", "--save", saved)
        norm, least, impossible = (
            float(run.answer.get(key) or "nan") for key in ("norm", "least_norm", "impossible_norm")
        )
        radius = radii["exact"]
        if radius is None:
            proved = steering("radius", path, "--timeout", 30).answer["certified_radius"]
            radius = max(float(proved or 0), radii["alpha_crown"])
        wider = "--radius", f"{0.99 * radius:.6g}"
        return {
            "problem": path.stem,
            "verdict": run.verdict,
            "CPU s": run.cpu,
            "norm / given": norm / given,
            "least / given": least / given,
            "impossible / least": impossible / least,
            "given radius": radius,
            "at 0.99 of it": steering("certify", saved, *wider).verdict if run.code == 0 else None,
        }

    rows = table(row(*problem) for problem in suite_problems(options))
    tally("certified at half of the problem's radius", (r["verdict"] == "certified" for r in rows))
    tally(
        "certified at 0.99 of the given radius", (r["at 0.99 of it"] == "certified" for r in rows)
    )
