"""Benchmarks on networks that are made on the spot, from `--seed`."""

import json
import re
import resource
import subprocess
import sys
import time

import steering as package
from measure import fastest, marabou, measure, steering, table, tally
from networks import write_problem
from steering.toolchain import SOURCES

# Inputs, width and hidden layers.
SHAPES = [
    (2, 8, 2),
    (2, 16, 12),
    (5, 32, 6),
    (10, 48, 3),
    (16, 24, 8),
    (32, 64, 2),
    (48, 96, 4),
    (128, 128, 3),
    (784, 256, 2),
    (64, 1024, 2),
]
DEMO = SOURCES / "examples/demo"


def _near_the_limit(options, shape, seconds=15):
    """A fresh problem, and 0.99 of the radius that so many seconds of search certify."""
    path = write_problem(options.scratch, *shape, seed=options.seed, radius=0.01)
    reached = steering("radius", path, "--timeout", seconds).answer["certified_radius"]
    if reached:
        path.write_text(
            path.read_text().replace("radius = 0.01", f"radius = {0.99 * float(reached):.4g}")
        )
    return path


def _cpu(who):
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def _from_python(path):
    """The CPU time of the call in this process, which is reading; and with the engine's."""
    own, children = time.process_time(), _cpu(resource.RUSAGE_CHILDREN)
    package.certify(path, timeout=60)
    reading = time.process_time() - own
    return reading, reading + _cpu(resource.RUSAGE_CHILDREN) - children


def _from_lean(folder):
    """The CPU time of a proof folder's three files as one, with `certify` to search again."""
    files = [
        *folder.glob("*/Weights.lean"),
        *folder.glob("*/Statement.lean"),
        *folder.glob("*.lean"),
    ]
    text = "".join(re.sub(r"^import .*", "", file.read_text()) for file in files)
    source = folder.with_name("Tactic.lean")
    source.write_text("import Steering.Tactic" + re.sub("from_certificate.*", "certify", text))
    run = measure("lake", "lean", source, cwd=SOURCES)
    return run.cpu if files and run.code == 0 else None


def fresh(options):
    """`certify` through each interface, with the command's CPU time split into its steps."""

    def row(shape):
        path = _near_the_limit(options, shape)
        run = steering("certify", path, "--timeout", 60)
        steering("certify", path, "--timeout", 60, "--out", path.with_suffix(""))
        reading, python = _from_python(path)
        steps = {
            "reading": reading + run.seconds("read"),
            "search": run.seconds("search"),
            "elaboration": run.seconds("elaborate"),
            "kernel": run.seconds("check"),
        }
        peer = options.suite and marabou(options.suite, path)
        return {
            "network": path.stem,
            "verdict": run.verdict,
            "leaves": run.answer.get("leaves"),
            "start-up": run.cpu - sum(steps.values()),
            **steps,
            "command": run.cpu,
            "Python": python,
            "tactic": _from_lean(path.with_suffix("")),
            "MB": run.megabytes,
            "Marabou": peer and peer.cpu,
        }

    package.certify(DEMO / "selective.toml")  # a session imports the package once
    rows = table(row(shape) for shape in SHAPES if options.chosen("net_{}_{}x{}".format(*shape)))
    tally("certified", (r["verdict"] == "certified" for r in rows))
    if options.suite:
        tally(
            "within a quarter of Marabou's time, where that is over 5 s",
            (r["command"] <= r["Marabou"] / 4 for r in rows if r["Marabou"] > 5),
        )


def scale(options):
    """`certify` on a small box, at 60 thousand, 600 thousand and 5 million weights."""

    def row(inputs, width):
        path = write_problem(
            options.scratch, inputs, width, 3, seed=options.seed, radius=1e-4, steps=100
        )
        weights = width * (inputs + 2 * width + 4)
        run = steering("certify", path)
        return {
            "weights": weights,
            "verdict": run.verdict,
            "search s": run.seconds("search"),
            "kernel s": run.seconds("check"),
            "CPU s": run.cpu,
            "µs a weight": 1e6 * run.cpu / weights,
            "MB": run.megabytes,
        }

    table(row(64, width) for width in (157, 531, 1565))


def commands(options):
    """Every command on the demo's network, over the CPU time of `lean` on an empty file."""
    (empty := options.scratch / "Empty.lean").touch()
    baseline = fastest(lambda: measure("lean", empty))
    problem, proof = DEMO / "selective.toml", options.scratch / "proof"
    lines = {
        "--help": ["--help"],
        "inspect": ["inspect", DEMO / "model.onnx"],
        "export": ["export", DEMO / "model.onnx"],
        "certify": ["certify", problem],
        "certify, refuted": ["certify", DEMO / "leaky.toml"],
        "certify --out": ["certify", problem, "--out", proof],
        "check": ["check", proof],
        "radius": ["radius", problem],
        "strengths": ["strengths", problem],
        "design": ["design", problem, "--max-norm", 1],
    }

    def row(name, run):
        figures = {"wall s": run.wall, "CPU s": run.cpu, "over lean": run.cpu / baseline.cpu}
        return {"command": name, "exit code": run.code, **figures}

    runs = {name: fastest(lambda line=line: steering(*line), 3) for name, line in lines.items()}
    table(row(*entry) for entry in ({"lean Empty.lean": baseline} | runs).items())


def cores(options):
    """The wall time of long proofs on one core, over that on two."""

    def row(shape):
        path = _near_the_limit(options, shape, 60)
        one, two = (steering("certify", path, "--jobs", n) for n in (1, 2))
        figures = {"one core s": one.wall, "two cores s": two.wall, "speed-up": one.wall / two.wall}
        return {"network": path.stem, "leaves": two.answer.get("leaves"), **figures}

    table(map(row, [(128, 128, 3), (48, 96, 4), (64, 128, 4)]))


def kernel(_):
    """The kernel's time for a multiply-add: packed, and as a plain `List Rat` product."""
    for command in (
        ["build", "--quiet", "Steering.Tactic"],
        ["env", "lean", "test/bench/kernel.lean"],
    ):
        subprocess.run(["lake", *command], cwd=SOURCES, check=True)


def prepare(options):
    """`contrast prepare` on 100,000 rows, over the CPU time of parsing them."""
    rows = [
        {"prompt": f"Reply to letter {n} in a few words.", "label": ("bad", "good")[n % 2]}
        | {"category": f"topic {n % 7}", "group_id": f"pair {n // 2}"}
        for n in range(100_000)
    ]
    (path := options.scratch / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    parse = "import json, sys; [json.loads(line) for line in open(sys.argv[1])]"
    baseline = measure(sys.executable, "-c", parse, path)
    where = "--output-dir", options.scratch / "prepared"
    run = steering("contrast", "prepare", path, *where, "--validation-fraction", 0.2, "--seed", "a")
    table([{"exit code": run.code, "CPU s": run.cpu, "over parsing": run.cpu / baseline.cpu}])


def setup(options):
    """`make demo` in a fresh clone, with an empty cache and no Lean on the PATH."""
    clone = options.scratch / "clone"
    measure("git", "clone", SOURCES, clone)
    python = f"PYTHON={sys.base_prefix}/bin/python3"
    unset = [f"--unset={name}" for name in ("PYTHONPATH", "LAKE_CACHE_DIR", "STEERING_CACHE")]
    bare = f"XDG_CACHE_HOME={options.scratch / 'cache'}", "PATH=/usr/bin:/bin"
    run = measure("env", *unset, *bare, "make", "demo", python, cwd=clone)
    table([{"exit code": run.code, "wall s": run.wall, "CPU s": run.cpu, "MB": run.megabytes}])
