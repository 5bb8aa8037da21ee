"""A run that is cut short leaves no process and no folder behind, and gives no verdict."""

import errno
import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from problems import COMMAND, wait_until, write_endless
from steering import decide, toolchain
from steering.errors import Fault


@pytest.fixture
def running(library, tmp_path):
    """A command that would never end, its engine, and a test that all has been cleared away."""
    problem = write_endless(tmp_path)
    (temporary := tmp_path / "tmp").mkdir()
    before = set(tmp_path.rglob("*"))
    command = psutil.Popen(
        [*COMMAND, "certify", problem, "--out", tmp_path / "proof", "--json"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    engine = wait_until(
        lambda: next((c for c in command.children() if c.name() == "steering-engine"), None)
    )
    children = command.children(recursive=True)

    def cleared():
        return not any(map(_alive, children)) and set(tmp_path.rglob("*")) == before

    yield command, engine, cleared
    if command.poll() is None:
        command.kill()
    command.communicate()


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing(running, number):
    command, _, cleared = running
    command.send_signal(number)
    assert command.wait() not in (0, 10, 20)
    assert wait_until(cleared)


def test_an_engine_killed_for_memory_is_a_fault(running):
    command, engine, cleared = running
    engine.kill()
    answer = json.loads(command.stdout.read())
    assert (command.wait(), answer["verdict"]) == (1, "fault")
    assert "memory" in answer["error"]
    assert wait_until(cleared)


def test_a_full_disk_keeps_the_earlier_proof(cli, problem, library, tmp_path, monkeypatch):
    path, proof = problem(), tmp_path / "proof"
    cli("certify", path, "--out", proof)
    before = set(tmp_path.rglob("*"))
    write = Path.write_text

    def write_until_full(file, *arguments, **keywords):
        if file.name == "report.json":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, *arguments, **keywords)

    monkeypatch.setattr(Path, "write_text", write_until_full)
    outcome = cli("certify", path, "--radius", 0.3, "--out", proof)
    assert (outcome.code, outcome.out) == (1, "")
    assert "No space" in outcome.err
    assert set(tmp_path.rglob("*")) == before
    assert cli("check", proof).code == 0


def test_with_no_lean_and_no_network_the_message_says_what_to_install(tmp_path, monkeypatch):
    """The installer is a stand-in that fails as it would offline."""
    (tmp_path / "install_lean.py").write_text("raise SystemExit('no route to host')")
    monkeypatch.setattr(toolchain, "_PACKAGE", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("STEERING_CACHE", str(tmp_path / "cache"))
    for _ in range(2):  # the first failure is not taken for an installation
        with pytest.raises(Fault, match=r"(?s)elan toolchain install.*no route to host"):
            toolchain.find_lean(print)


@pytest.mark.parametrize(
    "answer",
    [
        {"theorems": []},
        {"theorems": [{"name": "t", "statement": "", "words": ""}], "axioms": ["sorryAx"]},
    ],
    ids=["no theorem", "another axiom"],
)
def test_a_verdict_needs_an_audited_theorem(cli, problem, monkeypatch, answer):
    monkeypatch.setattr(decide.Run, "ask", lambda *_: answer | {"verdict": "certified"})
    outcome = cli("certify", problem())
    assert (outcome.code, outcome.out) == (1, "")
