"""The whole Lean library: its axioms, its names and what its parts may import."""

import re

import pytest
from lake import lake, succeed

from problems import ROOT

FILES = [ROOT / "Steering.lean", *sorted((ROOT / "Steering").rglob("*.lean"))]
MODULES = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in FILES}
AUDIT = ROOT / "test/lean/Audit.lean"

MAY_IMPORT = {
    "Spec": {"Spec"},
    "Theory": {"Theory", "Spec"},
    "Packed": {"Packed"},
    "Check": {"Check", "Spec", "Packed", "Theory"},
    "Search": {"Search", "Spec", "Packed", "Check"},
    "Tactic": {"Tactic", "Spec", "Packed", "Theory", "Check", "Search"},
}


def test_every_declaration_passes_the_audit():
    succeed(ROOT, "build")
    succeed(ROOT, "env", "lean", "--run", AUDIT, *MODULES)


def test_the_audit_finds_each_kind_of_fault(tmp_path):
    (tmp_path / "lakefile.toml").write_text('name = "bad"\n[[lean_lib]]\nname = "Bad"\n')
    (tmp_path / "lean-toolchain").write_text((ROOT / "lean-toolchain").read_text())
    (tmp_path / "Bad.lean").write_text(
        "def stray := 1\nnamespace Steering\n"
        "theorem skipped : False := by admit\n"
        "theorem uses : 1 = 2 := skipped.elim\n"
        "instance joined : Add String := ⟨(· ++ ·)⟩\n"
        'notation "one" => 1\n',
        encoding="utf-8",
    )
    succeed(tmp_path, "build", "Bad")
    code, printed = lake(tmp_path, "env", "lean", "--run", AUDIT, "Bad")
    assert code == 1
    for fault in ("stray is outside", "uses depends on", "joined is a global", "global notation"):
        assert fault in printed


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_what_it_may(part):
    own = {name: file for name, file in MODULES.items() if name.split(".")[1:2] == [part]}
    assert own
    for name, file in own.items():
        for imported in re.findall(r"^import +(\S+)", file.read_text("utf-8"), re.MULTILINE):
            root, _, rest = imported.partition(".")
            if root == "Steering":
                assert rest.partition(".")[0] in MAY_IMPORT[part], f"{name} imports {imported}"
            else:
                # The engine loads the proved parts on every run, and Lean's own modules are large.
                assert part in ("Search", "Tactic"), f"{name} imports {imported}"
