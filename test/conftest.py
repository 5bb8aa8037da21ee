"""What the Python tests share: the command line, the built library and a small problem."""

import json
import os
from typing import NamedTuple

import pytest

from problems import write_problem
from steering import toolchain
from steering.cli import main

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import onnxruntime themselves


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Runs a `steering` command line in this process."""

    def run(*arguments):
        capfd.readouterr()
        code = main(list(map(str, arguments)))
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def library():
    """The folder of the built Lean library."""
    return toolchain.find_engine(print).library


@pytest.fixture
def problem(tmp_path):
    """Writes the small problem of `problems.py`, with the given tables or keys changed."""
    return lambda name="small", **changes: write_problem(tmp_path, name, **changes)
