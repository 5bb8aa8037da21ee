"""Runs the cross-domain experiment, or carries on with an interrupted run. Needs the `lm` extra."""

from __future__ import annotations

import argparse
import gzip
import json
from pathlib import Path
from typing import Any

import measures
import runs


def collect(folder: Path) -> dict[str, Any]:
    """The run's files as one record, without the answers' tokens."""
    records = {file.stem: json.loads(file.read_bytes()) for file in sorted(folder.glob("*.json"))}
    for record in records.values():
        for answer in record.get("answers", ()):
            del answer["tokens"]
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path("build/cross-domain"), help="keeps each finished arm"
    )
    parser.add_argument(
        "--results", type=Path, help="default: the report's own, or in --work if --small"
    )
    parser.add_argument("--small", action="store_true", help="two prompts of one setting")
    options = parser.parse_args()
    work = options.work / ("small" if options.small else "full")
    runs.run(work, measures.SMALL if options.small else measures.Size())
    results = (
        options.results or (work if options.small else Path(__file__).parent) / "results.json.gz"
    )
    results.write_bytes(gzip.compress(json.dumps(collect(work)).encode(), mtime=0))
    print(f"Wrote {results}")


if __name__ == "__main__":
    main()
