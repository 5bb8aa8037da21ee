"""An installed package runs the main job outside the checkout, building its library once."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from problems import DEMO, ROOT
from steering import toolchain


@pytest.fixture(scope="module")
def home(tmp_path_factory, library):
    """A folder with a problem, where both installations share one cache."""
    return shutil.copytree(DEMO, tmp_path_factory.mktemp("home") / "my work")


def start(command, home, **variables):
    environment = toolchain.environment(toolchain.find_lean(print))
    environment |= {"STEERING_CACHE": str(home.parent / "cache"), "PYTHONPATH": ""} | variables
    return subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE)


def verdict(process):
    return json.loads(process.communicate()[0])["verdict"]


def pip(*arguments):
    environment = os.environ | {"PYTHONPATH": ""}
    subprocess.run(
        [sys.executable, "-m", "pip", *arguments, "--quiet"], check=True, env=environment
    )


def test_two_first_runs_of_a_wheel(home, tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip("--python", tmp_path / "venv", "install", "--no-compile", *tmp_path.glob("*.whl"))
    command = tmp_path / "venv/bin/steering"
    runs = [
        start([command, "certify", f"{name}.toml", "--out", name, "--json"], home)
        for name in ("selective", "leaky")
    ]
    assert list(map(verdict, runs)) == ["certified", "refuted"]
    assert verdict(start([command, "check", "selective", "--json"], home)) == "certified"


def test_an_install_from_git(home, tmp_path):
    pip("install", "--no-deps", "--target", tmp_path, f"git+{ROOT.as_uri()}")
    command = [tmp_path / "bin/steering", "certify", "selective.toml", "--out", "git", "--json"]
    assert verdict(start(command, home, PYTHONPATH=str(tmp_path))) == "certified"
    assert str(ROOT) not in (home / "git/lakefile.toml").read_text()
