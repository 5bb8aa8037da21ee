"""Runs a command and measures it, children included; and prints tables."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from tempfile import TemporaryFile


@dataclass(frozen=True)
class Usage:
    """What a finished command printed and cost."""

    code: int
    printed: str
    cpu: float
    wall: float
    megabytes: float

    @property
    def answer(self):
        return json.loads(self.printed)

    @property
    def verdict(self):
        return self.answer["verdict"]

    def seconds(self, step):
        """The CPU time that the engine reports for a step."""
        return self.answer.get("cpu_seconds", {}).get(step, 0.0)


def measure(*command, **options):
    with TemporaryFile() as printed:
        started = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), stdout=printed, stderr=subprocess.DEVNULL, **options
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        wall = time.monotonic() - started
        printed.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        cpu = usage.ru_utime + usage.ru_stime
        return Usage(process.returncode, printed.read().decode(), cpu, wall, megabytes)


def steering(*arguments):
    """One whole command, from a cold start."""
    return measure(sys.executable, "-m", "steering", *arguments, "--json")


def marabou(suite, problem, timeout=60):
    """The peer, through the script that comes with the suite."""
    quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}  # its reader imports onnxruntime
    return measure(sys.executable, suite / "marabou.py", problem, timeout, env=quiet)


def fastest(run, times=5):
    return min((run() for _ in range(times)), key=lambda usage: usage.cpu)


def table(rows):
    """Prints dictionaries as a Markdown table, each as it arrives, and returns them."""
    seen = []
    for row in rows:
        if not seen:
            print("\n| " + " | ".join(row) + " |\n|" + " --- |" * len(row))
        seen.append(row)
        print("| " + " | ".join(map(_cell, row.values())) + " |", flush=True)
    print()
    return seen


def _cell(value):
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def tally(words, outcomes):
    """Prints how many of the outcomes meet a target."""
    outcomes = list(outcomes)
    print(f"- {words}: {sum(outcomes)} of {len(outcomes)}")
