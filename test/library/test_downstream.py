"""The library as another project uses it: from a git URL, in a folder outside the checkout."""

import re
import shutil
import subprocess

import pytest
from lake import lake, succeed

from problems import ROOT

TUTORIAL = (ROOT / "docs/lean.md").read_text("utf-8")
LEAN = re.findall(r"```lean\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The tutorial, built as the library `Tutorial`."""
    origin, project = tmp_path_factory.mktemp("origin"), tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "Steering", origin / "Steering")
    for name in ("Steering.lean", "lakefile.lean", "lake-manifest.json", "lean-toolchain"):
        shutil.copy(ROOT / name, origin)
    git = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy the library"]):
        subprocess.run(git + command, check=True, capture_output=True)

    [require] = re.findall(r"```toml\n(.*?)```", TUTORIAL, re.DOTALL)
    (project / "lakefile.toml").write_text(
        'name = "tutorial"\n[[lean_lib]]\nname = "Tutorial"\n'
        + require.replace("URL of this repository", origin.as_uri())
    )
    shutil.copy(ROOT / "lean-toolchain", project)
    (project / "Tutorial.lean").write_text("\n".join(LEAN), "utf-8")
    assert "warning" not in succeed(project, "build", "Tutorial")
    return project


def test_the_tutorial_rests_on_the_standard_axioms(project):
    (project / "Axioms.lean").write_text("import Tutorial\n#print axioms guard_survives\n")
    assert "[propext, Classical.choice, Quot.sound]" in succeed(project, "lean", "Axioms.lean")


def test_a_stored_certificate_proves_its_own_claim_and_no_other(project):
    def check(problem, proof):
        source = f"import Tutorial\nopen Steering\ntheorem kept : {problem}.Selective Rat := by "
        (project / "Stored.lean").write_text(source + proof)
        return lake(project, "lean", "Stored.lean")

    [suggestion] = re.findall(r'from_certificate ".*"', check("problem", "certify?")[1])
    assert check("problem", suggestion)[0] == 0
    code, printed = check("wider", suggestion)
    assert code == 1
    assert "(kernel)" in printed
