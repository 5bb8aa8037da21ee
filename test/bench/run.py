"""Runs benchmarks, and prints a table for each. Nothing is cached between the commands timed."""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import claims
import fresh
import outside
from steering.toolchain import find_engine

# The parts, by the option that names the folder they need.
PARTS = {
    None: [
        *(fresh.commands, fresh.fresh, fresh.scale, fresh.cores),
        *(fresh.kernel, fresh.prepare, fresh.setup),
    ],
    "suite": [
        *(outside.certify, outside.peer, outside.radius, outside.recheck),
        *(claims.variations, claims.drift, claims.design),
    ],
    "vnncomp": [outside.vnncomp],
    "files": [outside.files],
}


def main():
    parts = {part.__name__: (part, needs) for needs, group in PARTS.items() for part in group}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:11} {part.__doc__}" for name, (part, _) in parts.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all that can be run")
    parser.add_argument("--suite", type=Path, help="problems, reference.json and marabou.py")
    parser.add_argument("--vnncomp", type=Path, help="VNN-COMP files, and instances.csv")
    parser.add_argument("--files", type=Path, help="problems on exported models, and expected.json")
    parser.add_argument("--only", default="", metavar="REGEX", help="the problems to run")
    parser.add_argument("--seed", type=int, default=0, help="for the fresh networks")
    options = parser.parse_args()
    options.chosen = re.compile(options.only).search
    ready = [name for name, (_, needs) in parts.items() if not needs or getattr(options, needs)]
    for name in set(options.parts) - set(ready):
        parser.error(f"{name} needs --{parts[name][1]}" if name in parts else f"no part {name}")
    find_engine(print)
    for name in options.parts or ready:
        part = parts[name][0]
        print(f"\n## {name}\n\n{part.__doc__}", flush=True)
        with TemporaryDirectory() as scratch:
            options.scratch = Path(scratch)
            part(options)


if __name__ == "__main__":
    main()
