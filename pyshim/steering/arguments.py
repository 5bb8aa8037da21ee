"""The command line's grammar. It imports nothing heavy, so that `--help` is quick."""

from __future__ import annotations

import argparse
import re
from typing import NoReturn

from steering import __version__
from steering.errors import InputError, suggestion

_METHODS = ("interval", "region", "crown", "branch")
_DIRECTIONS = ("optimised", "unconstrained", "random", "mean-difference", "given")


class Parser(argparse.ArgumentParser):
    """Reports a wrong command line as any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(None, None, f"{message} (see `{self.prog} --help`)")


def parse(argv: list[str]) -> argparse.Namespace:
    """The command's name as `command`, and its arguments under the Python functions' keywords."""
    parser = Parser(
        prog="steering",
        description="Proves, in Lean's kernel, that steering a network flips one prediction and "
        "keeps another, for every input in a box.",
        epilog="Exit codes: 0 certified, 10 refuted, 20 inconclusive, 2 bad input, 1 fault.",
    )
    parser.add_argument("--version", action="version", version=f"steering {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sentence = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=sentence)
        # So that -1/3 and -1e-3 are numbers, as -1 is.
        added._negative_number_matcher = re.compile(r"-\.?\d")
        return added

    certify = command("certify", "prove or refute that the steering is selective")
    _add_problem(certify, 300)

    radius = command("radius", "bracket the largest radius between a theorem and a refutation")
    _add_problem(radius, 60)

    for bounded in (certify, radius):
        bounded.add_argument("--method", choices=_METHODS, help="kind of bound (default: branch)")

    strengths = command("strengths", "map which strengths are selective")
    _add_problem(strengths, 60)
    strengths.add_argument("--range", nargs=2, metavar=("LOW", "HIGH"), help="the strengths to map")
    strengths.add_argument("--plot", metavar="FILE", help="draw the map (.png, .svg or .pdf)")

    design = command("design", "find a selective shift, or prove that there is none")
    _add_problem(design, 60)
    design.add_argument("--max-norm", required=True, metavar="N", help="the bound on ‖αv‖∞")
    design.add_argument(
        "--direction",
        dest="baseline",
        choices=_DIRECTIONS,
        default="optimised",
        help="a baseline to use in place of the optimised direction",
    )
    design.add_argument("--save", metavar="FILE", help="write the problem, with the shift in it")
    _add_baselines(design)

    _add_sweep(command("sweep", "map the trade-off over inputs, strengths and directions"))

    verify = command("verify", "decide a VNN-LIB property or a TorchLean query")
    verify.add_argument("model", metavar="MODEL", help="an ONNX model, or a crown_query_v1 file")
    verify.add_argument("property", metavar="PROPERTY", nargs="?", help="a VNN-LIB file")
    verify.add_argument("--results", metavar="FILE", help="write the answer in VNN-COMP's format")
    _add_run(verify, "write a proof folder", "wall time for the whole command (default: 300)")

    check = command("check", "re-check a proof folder, with no search")
    check.add_argument("folder", metavar="DIR", help="a folder written by --out")
    check.add_argument("--model", metavar="FILE", help="your own copy of the model, to compare")
    _add_run(check, None, "wall time for the whole command (default: no limit)")

    _add_model(command("inspect", "list a model's sites, widths and outputs"), "a model file")

    export = command("export", "write a model's weights as a Lean definition")
    _add_model(export, "a model file; with --torchlean, a problem file")
    export.add_argument("--name", help="the Lean namespace (default: from the file's name)")
    export.add_argument("--torchlean", action="store_true", help="write crown_query_v1 queries")
    export.add_argument("--out", metavar="PATH", help="the .lean file, or the queries' folder")
    export.add_argument("--timeout", type=float, metavar="SECONDS", help="with --torchlean")

    batch = command("batch", "decide many problems, and resume after a kill")
    batch.add_argument("table", metavar="CSV", help="problem files, or a VNN-COMP instance list")
    batch.add_argument("--results", metavar="FILE", help="the results (default: NAME.results.csv)")
    batch.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _add_run(batch, "write results.csv and each row's proof folder here", "wall time for each row")

    command("contrast", "contrast sets, and directions from them")
    command("env", "run a command with the pinned Lean on its PATH")

    if argv and not argv[0].startswith("-") and argv[0] not in commands.choices:
        parser.error(f"there is no command `{argv[0]}`; {suggestion(argv[0], commands.choices)}")
    return parser.parse_args(argv or ["--help"])


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _add_run(parser: argparse.ArgumentParser, out: str | None, timeout: str) -> None:
    if out:
        parser.add_argument("--out", metavar="DIR", help=out)
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help=timeout)
    parser.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    _add_json(parser)


def _add_problem(parser: argparse.ArgumentParser, seconds: int) -> None:
    parser.add_argument("problem", metavar="PROBLEM", help="a problem file (.toml)")
    parser.add_argument("--radius", metavar="R", help="in place of the file's radius")
    _add_run(
        parser, "write a proof folder", f"wall time for the whole command (default: {seconds})"
    )


def _add_baselines(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="for the random direction (default: 0)")
    parser.add_argument("--examples", metavar="FILE", help="development inputs for mean-difference")


def _add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="PROBLEM", help="a problem file (.toml)")
    parser.add_argument("--inputs", required=True, metavar="FILE", help="the inputs, one a row")
    parser.add_argument("--strengths", nargs="+", metavar="S", help="default: around the file's")
    parser.add_argument(
        "--directions",
        nargs="+",
        metavar="D",
        help="given, guard-preserving, unconstrained, random, mean-difference, or vector files",
    )
    parser.add_argument(
        "--boxes", type=int, default=3, metavar="N", help="inputs to prove radii at (default: 3)"
    )
    _add_baselines(parser)
    _add_run(
        parser, "for the tables and plots (default: NAME-sweep)", "wall time; run again to resume"
    )


def _add_model(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("model", metavar="MODEL", help=what)
    parser.add_argument(
        "--layers", nargs="+", metavar="NAME", help="a state dict's layers, in order"
    )
    parser.add_argument("--heads", nargs="+", metavar="NAME", help="a state dict's heads")
    parser.add_argument("--layout", choices=("out_in", "in_out"), help="in_out is Keras's order")
    _add_json(parser)
