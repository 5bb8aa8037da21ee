"""Runs Lake with the pinned Lean."""

import subprocess

from steering import toolchain


def lake(folder, *arguments, **variables):
    """The exit code and all that was printed."""
    environment = toolchain.environment(toolchain.find_lean(print)) | variables
    environment.pop("LEAN_PATH", None)
    done = subprocess.run(
        ["lake", *map(str, arguments)],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.returncode, done.stdout


def succeed(folder, *arguments):
    code, printed = lake(folder, *arguments)
    assert code == 0, printed
    return printed
