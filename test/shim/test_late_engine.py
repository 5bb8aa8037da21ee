"""An engine that is still running at the deadline."""

import os
from types import SimpleNamespace

import pytest

from steering import engine
from steering.errors import Fault


def run_late(tmp_path, monkeypatch, printed):
    script = tmp_path / "engine"
    script.write_text(f"#!/bin/sh\nprintf '{printed}'\nexec sleep 60\n")
    script.chmod(0o755)
    found = SimpleNamespace(executable=script, environment=dict(os.environ))
    monkeypatch.setattr(engine, "find_engine", lambda _: found)
    return engine.run({}, engine.Blob(), 0.5, print)


def test_an_answer_counts_though_the_exit_is_late(tmp_path, monkeypatch):
    assert run_late(tmp_path, monkeypatch, '{"verdict": "refuted"}\\n') == {"verdict": "refuted"}


@pytest.mark.parametrize(
    ("printed", "error"),
    [("", engine.Overdue), ('{"verdict": "cert', engine.Overdue), ('{"fault": "no"}\\n', Fault)],
)
def test_anything_else_is_no_answer(tmp_path, monkeypatch, printed, error):
    with pytest.raises(error):
        run_late(tmp_path, monkeypatch, printed)
