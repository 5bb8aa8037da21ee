"""The audit rejects each way in which the blueprint could say more than Lean has checked."""

import subprocess
from dataclasses import replace

import pytest

from blueprint_audit import Node, declarations, faults
from steering.toolchain import environment, find_lean

SOURCE = """
def double (n : Nat) := n + n
structure Even (n : Nat) : Prop where half : ∃ k, n = double k
theorem base : Even 0 := ⟨0, rfl⟩
theorem hidden : Even 0 ∧ True := ⟨base, trivial⟩
theorem derived : Even 0 := hidden.1
theorem apart : 1 = 1 := rfl
theorem unfinished : Even 1 := sorry
theorem relies : Even 1 := unfinished
axiom granted : Even 3
theorem assumed : Even 3 := granted
"""

DERIVED = Node("derived", ["derived"], uses=["double"], proof_uses=["base"])
SOUND = [
    Node("double", ["double"], definition=True),
    Node("base", ["base"]),
    Node("apart", ["apart"]),
]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    (folder / "Sample.lean").write_text(SOURCE, encoding="utf-8")
    names = ["double", "base", "derived", "apart", "relies", "assumed", "absent"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", environment(find_lean(print))["PATH"])
        patch.setenv("LEAN_PATH", str(folder))
        subprocess.run(["lean", "-o", "Sample.olean", "Sample.lean"], cwd=folder, check=True)
        return declarations([Node("all", names)], ["Sample"])


def test_real_dependencies_pass_even_when_indirect(known):
    assert list(faults([*SOUND, DERIVED], known)) == []
    assert (known["derived"].module, known["derived"].line) == ("Sample", 6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ["derived", "absent"]}, "Lean has no absent"),
        ({"names": ["derived", "relies"]}, "relies rests on sorryAx"),
        ({"names": ["derived", "assumed"]}, "assumed rests on granted"),
        ({"names": ["double"], "uses": [], "proof_uses": []}, "nothing is proved"),
        ({"leanok": False}, "needs \\lean and \\leanok"),
        ({"uses": ["base"]}, "its statement does not use base"),
        ({"proof_uses": ["apart"]}, "its proof does not use apart"),
        ({"proof_uses": ["unlabelled"]}, "its proof does not use unlabelled"),
    ],
)
def test_an_overstatement_is_a_fault(known, change, message):
    (fault,) = faults([*SOUND, replace(DERIVED, **change)], known)
    assert message in fault
