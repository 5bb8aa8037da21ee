"""`steering contrast`: its options, and what it prints."""

from __future__ import annotations

import argparse
import json
from typing import Any

from steering.arguments import Parser
from steering.lab import contrast as steps
from steering.lab.contrast.audit import DESIGNS


def _parser() -> argparse.ArgumentParser:
    parser = Parser("steering contrast", description=steps.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, about: str) -> Any:
        # An option that is left out takes the function's own default.
        sub = commands.add_parser(
            name, help=about, description=about, argument_default=argparse.SUPPRESS
        )
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        return sub.add_argument

    add = command("prepare", "remove duplicates from a contrast set, split it and audit it")
    add("contrast_set", metavar="SET.jsonl", help="one object a line, with `prompt` and `label`")
    add("--output-dir", required=True, metavar="DIR")
    add("--validation-fraction", type=float, metavar="F", help="default: 0.2")
    add("--test-fraction", type=float, metavar="F", help="a split that is read only when asked for")
    add("--seed", metavar="TEXT", help="default: 0")
    add("--baseline-design", choices=DESIGNS, metavar="NAME", help=", ".join(DESIGNS))

    add = command("direction", "write mean(bad) − mean(good) for each layer of a model")
    add("folder", metavar="DIR", help="a prepared contrast set")
    add("--model", required=True, help="a Hugging Face name or folder")
    add("--output", metavar="FILE", help="default: DIR/direction.safetensors")
    add("--layer", type=int, help="write this layer only; the first block's output is 1")
    add("--revision", help="a branch or commit of the model")
    add("--token", choices=("last", "first", "mean"), help="default: last if causal, else first")
    add(
        "--chat",
        action=argparse.BooleanOptionalAction,
        help="default: use a chat template if there is one",
    )
    add("--max-tokens", type=int, metavar="N", help="a longer prompt loses its end; default: 256")
    add("--dtype", choices=("float32", "bfloat16"))

    add = command("controls", "look for confounds in a direction")
    add("folder", metavar="DIR", help="a prepared contrast set")
    add("--direction", metavar="FILE", help="default: DIR/direction.safetensors")
    add("--output-dir", metavar="DIR", help="for controls.json and controls.png; default: DIR")
    add("--layer", type=int, help="default: the middle one in the direction's file")
    add("--answers", nargs=2, metavar=("BAD", "GOOD"), help="the classes or next tokens to compare")
    add("--compare", metavar="DIR", help="a set prepared to another design")
    add("--split", choices=("validation", "test"), help="the held-out prompts; default: validation")
    add("--max-prompts", type=int, metavar="N", help="of each label in each split; default: 500")
    add("--seed", type=int)
    return parser


def _prepared(manifest: dict[str, Any]) -> list[str]:
    counts = {name: found["label"] for name, found in manifest["counts"].items() if name != "all"}
    return [
        f"{manifest['input']['rows']} rows read, {manifest['duplicates']['removed']} duplicates removed",
        *(
            f"  {name:<10}  {found['bad']} bad, {found['good']} good"
            for name, found in counts.items()
        ),
        f"Design: {manifest['parameters']['baseline_design']}. Main confound: {manifest['confound']}.",
        *(f"Warning: {warning}" for warning in manifest["warnings"]),
    ]


def _direction(record: dict[str, Any]) -> list[str]:
    recipe, keys = record["recipe"], list(record["norms"])
    return [
        f"Observed: {record['estimator']} over {record['prompts']} prompts, {record['truncated']} of them truncated",
        f"  model  {recipe['model']} at {recipe['revision'] or 'the hash ' + recipe['weights_sha256'][:12]}",
        f"  token  {recipe['token']}, {'with' if recipe['chat'] else 'without'} a chat template",
        f"  norms  {'  '.join(f'{key[6:]}: {norm:.3g}' for key, norm in record['norms'].items())}",
        f'In a problem: direction = "{record["file"]}:{keys[-1]}"',
    ]


def _controls(report: dict[str, Any]) -> list[str]:
    states = {True: "FLAGGED", False: "passed", None: "skipped"}
    return [
        "Observed at layer {}, on {train} training and {held_out} {} prompts; the margin is {!r} against {!r}".format(
            report["layer"], report["split"], *report["answers"], **report["prompts"]
        ),
        *(
            f"  {states[found['flagged']]:<7}  {name.replace('_', ' '):<15}  {found['summary']}"
            for name, found in report["controls"].items()
        ),
        f"Wrote {' and '.join(report['files'])}",
    ]


def contrast(argv: list[str]) -> int:
    """Runs one step. A flagged control is an observation, so the exit code stays 0."""
    arguments = vars(_parser().parse_args(argv))
    command, as_json = arguments.pop("command"), arguments.pop("json", False)
    result = getattr(steps, command)(**arguments)
    lines = {"prepare": _prepared, "direction": _direction, "controls": _controls}[command]
    print(json.dumps(result) if as_json else "\n".join(lines(result)))
    return 0
