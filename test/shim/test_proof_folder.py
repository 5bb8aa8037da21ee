"""Proof folders: `check` accepts what was proved, and nothing that was changed since."""

import json
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

import steering
from problems import DEMO, write_problem
from steering import toolchain
from steering.files import sha256

pytestmark = pytest.mark.usefixtures("library")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    steering.certify(write_problem(folder), out=folder / "proof")
    return folder / "proof"


@pytest.fixture
def proof(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved proof")


def rehash(folder):
    """Covers an edit's tracks, as a careful forger would."""
    report = json.loads((folder / "report.json").read_text())
    report["files"] = {name: sha256(folder / name) for name in report["files"]}
    report["assumptions"]["model_sha256"] = report["files"]["model.json"]
    (folder / "report.json").write_text(json.dumps(report))


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def append(path, text):
    path.write_text(path.read_text() + text)


def test_a_moved_folder_checks_and_states_its_claim(cli, proof):
    rehash(proof)
    outcome = cli("check", proof)
    assert outcome.code == 0
    assert "for every input in the box" in outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["certify", "--radius", 0.3],
        ["radius"],
        ["strengths", "--range", 0, 2],
        ["design", "--max-norm", 1],
        ["design", "--max-norm", 0.5],
    ],
    ids=lambda arguments: " ".join(map(str, arguments)),
)
def test_every_command_writes_a_folder_that_checks(cli, problem, tmp_path, arguments):
    first = cli(*arguments, problem(), "--out", tmp_path / "proof", "--json")
    again = cli("check", tmp_path / "proof", "--json")
    assert first.code in (0, 10)
    assert (again.code, again.json["theorems"]) == (first.code, first.json["theorems"])


TAMPERINGS = {
    "statement": lambda f: replace(f / "Small/Statement.lean", "0.1", "0.2"),
    "Lean weights": lambda f: append(f / "Small/Weights.lean", "\ndef other := 1\n"),
    "weights": lambda f: replace(f / "model.json", "[1, 0, 0, 0]", "[2, 0, 0, 0]"),
    "radius": lambda f: replace(f / "problem.toml", "radius = 0.1", "radius = 0.3"),
    "shadowed name": lambda f: replace(
        f / "Small/Statement.lean", "\ndef ", "\ndef Steering.Problem.Selective := True\ndef "
    ),
    "axiom": lambda f: append(f / "Small.lean", "\naxiom cheat : False\n"),
    "shadowed library": lambda f: (f / "Steering.lean").write_text("def Steering.x := 1"),
    "lakefile that runs code": lambda f: (f / "lakefile.lean").write_text(
        '#eval IO.FS.writeFile "ran" ""'
    ),
    "lakefile with plugins": lambda f: append(f / "lakefile.toml", '\n[extra]\nplugins = ["x"]\n'),
    "toolchain": lambda f: (f / "lean-toolchain").write_text("someone/lean4:nightly"),
    "cut certificate": lambda f: (f / "certificate.bin").write_bytes(
        (f / "certificate.bin").read_bytes()[:-3]
    ),
    "verdict": lambda f: replace(f / "report.json", '"certified"', '"refuted"'),
    "reported bound": lambda f: replace(f / "report.json", '"bound": "-0.', '"bound": "-9.'),
    "later format": lambda f: replace(f / "report.json", '_version": 1', '_version": 99'),
}


@pytest.mark.parametrize("tamper", TAMPERINGS.values(), ids=TAMPERINGS)
def test_tampering_is_rejected(cli, proof, tamper):
    tamper(proof)
    assert cli("check", proof).code == 2
    rehash(proof)
    assert cli("check", proof).code == 2
    assert not (proof / "ran").exists()


def test_the_kernel_rejects_a_certificate_for_another_claim(cli, problem, proof, tmp_path):
    """Every file but the certificate is made to agree with a radius at which the claim is false."""
    for name in ("problem.toml", "Small/Statement.lean", "report.json"):
        (proof / name).write_text((proof / name).read_text().replace("0.1", "0.3"))
    rehash(proof)
    outcome = cli("check", proof)
    assert outcome.code == 2
    assert "certificate" in outcome.err


def test_a_model_outside_the_folder_is_rejected(cli, proof):
    shutil.copy(proof / "model.json", proof.parent)
    replace(proof / "problem.toml", "model.json", "../model.json")
    rehash(proof)
    assert "no part of the proof" in cli("check", proof).err


def test_the_referee_compares_their_own_model(cli, proof, tmp_path):
    own = Path(shutil.copy(proof / "model.json", tmp_path / "own.json"))
    assert cli("check", proof, "--model", own).code == 0
    replace(own, "[1, 0, 0, 0]", "[2, 0, 0, 0]")
    assert "differs" in cli("check", proof, "--model", own).err


def test_linked_external_data_is_copied(cli, tmp_path):
    """Model hubs and data version control keep each file as a link into a store."""
    (store := tmp_path / "store").mkdir()
    external = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load(DEMO / "model.onnx"), store / "model.onnx", **external)
    for file in store.iterdir():
        (tmp_path / file.name).symlink_to(file)
    problem = shutil.copy(DEMO / "selective.toml", tmp_path)
    assert cli("certify", problem, "--out", tmp_path / "proof").code == 0
    assert cli("check", tmp_path / "proof", "--model", tmp_path / "model.onnx").code == 0


def test_only_the_lakefile_names_a_local_path_and_it_may_be_changed(cli, original, proof, library):
    replace(proof / "lakefile.toml", str(library), "../steering")
    assert cli("check", proof).code == 0
    stored = b"".join(file.read_bytes() for file in proof.rglob("*") if file.is_file())
    assert bytes(library) not in stored
    assert bytes(original.parent) not in stored


def test_a_moved_folder_builds_and_its_build_products_prove_nothing(cli, proof):
    environment = toolchain.environment(toolchain.find_lean(print))
    for command in (["lake", "build"], ["lake", "env", "leanchecker", "Small"]):
        subprocess.run(command, cwd=proof, env=environment, check=True)
    assert cli("check", proof).code == 0
    TAMPERINGS["weights"](proof)
    rehash(proof)
    assert cli("check", proof).code == 2


def test_only_a_proof_folder_is_replaced(cli, problem, proof):
    assert cli("certify", problem(), "--radius", 0.3, "--out", proof).code == 10
    assert cli("check", proof).code == 10
    (proof / "notes.txt").write_text("mine")
    outcome = cli("certify", problem(), "--out", proof)
    assert outcome.code == 2
    assert "notes.txt" in outcome.err
    assert (proof / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ['it\'s "mine" -/ #eval 1', "模型 α", "def", "Steering", "1"])
def test_no_name_becomes_lean_code(cli, problem, tmp_path, name):
    path = problem(name.replace("/", ""))
    assert cli("certify", path, "--out", tmp_path / "a 'proof'").code == 0
    assert cli("check", tmp_path / "a 'proof'").code == 0
    assert not any("#eval" in file.read_text() for file in tmp_path.rglob("*.lean"))


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("fixtures").iterdir()), ids=lambda folder: folder.name
)
def test_folders_of_every_format_still_check(cli, folder):
    assert cli("check", folder).code == 0
