"""The folder that `steering contrast prepare` writes, and that the other steps read."""

from __future__ import annotations

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Any

from steering.errors import InputError, suggestion
from steering.files import sha256
from steering.lab.contrast import audit, splits
from steering.lab.contrast.rows import LABELS, Row, as_jsonl, by_prompt, read_rows
from steering.processes import scratch_folder
from steering.readers.arrays import blaming, read_text

MANIFEST = "contrast-manifest.json"
_FORMAT = 1


def prepare(
    contrast_set: str | PathLike[str],
    *,
    output_dir: str | PathLike[str],
    validation_fraction: float = 0.2,
    test_fraction: float = 0.0,
    seed: str = "0",
    baseline_design: str = "general",
) -> dict[str, Any]:
    """Removes duplicates from a JSONL file, splits it into the folder, and gives the manifest."""
    path, folder = Path(contrast_set), Path(output_dir)
    portions = {"test": test_fraction, "validation": validation_fraction}
    _check_options(portions, baseline_design)
    rows, ignored = read_rows(path)
    lines = by_prompt(path, rows)
    for label in LABELS:
        if all(row.label != label for row in rows.values()):
            raise InputError(path, "label", f"no prompt is labelled `{label}`")
    copies = {prompt: [rows[number] for number in numbers] for prompt, numbers in lines.items()}
    by_category = baseline_design == "category-stratified"
    parts = splits.split(splits.units(copies, str(seed)), portions, by_category=by_category)
    if not test_fraction:
        del parts["test"], portions["test"]
    files = {f"{name}.jsonl": as_jsonl(part).encode() for name, part in parts.items()}
    for label in LABELS:
        prompts = (row.prompt for row in parts["train"] if row.label == label)
        files[f"train-{label}.txt"] = "".join(
            " ".join(p.splitlines()) + "\n" for p in prompts
        ).encode()
    warnings = list(audit.warnings(parts, portions, baseline_design))
    warnings += [
        f"the key {key!r:.40} is ignored; {suggestion(key, Row._fields)}"
        for key in sorted(ignored)[:10]
    ]
    manifest = {
        "format": _FORMAT,
        "input": {"file": path.name, "sha256": sha256(path), "rows": len(rows)},
        "parameters": {
            "seed": str(seed),
            "validation_fraction": validation_fraction,
            "test_fraction": test_fraction,
            "baseline_design": baseline_design,
        },
        "confound": audit.DESIGNS[baseline_design],
        "outputs": {
            name: {"sha256": hashlib.sha256(files[name]).hexdigest()} for name in sorted(files)
        },
        "counts": {
            "all": audit.counts([row for part in parts.values() for row in part]),
            **{name: audit.counts(part) for name, part in parts.items()},
        },
        "duplicates": {
            "rule": "equal after NFKC, with whitespace collapsed and invisible characters removed",
            "removed": len(rows) - len(lines),
            "lines": [numbers for numbers in lines.values() if len(numbers) > 1],
        },
        "warnings": warnings,
    }
    _write(folder, files | {MANIFEST: (json.dumps(manifest, indent=1) + "\n").encode()}, path)
    return manifest


def _check_options(portions: dict[str, float], design: str) -> None:
    for name, fraction in portions.items():
        if not 0 <= fraction < 1:
            raise InputError(None, f"--{name}-fraction", "must be at least 0 and below 1")
    if sum(portions.values()) >= 1:
        raise InputError(
            None, "--test-fraction", "with --validation-fraction, leaves no training set"
        )
    if design not in audit.DESIGNS:
        raise InputError(None, "--baseline-design", suggestion(design, audit.DESIGNS))


def _write(folder: Path, files: dict[str, bytes], source: Path) -> None:
    """Replaces only what an earlier run wrote. The manifest goes last, so it vouches for the rest."""
    earlier = Prepared(folder).hashes if (folder / MANIFEST).exists() else {}
    stale = {"test.jsonl"} & earlier.keys() - files.keys()
    for name in sorted(files.keys() - {MANIFEST} | stale):
        if (target := folder / name).exists():
            ours = earlier.get(name), hashlib.sha256(files.get(name, b"")).hexdigest()
            if not target.is_file() or target.samefile(source) or sha256(target) not in ours:
                cause = "would be overwritten, and is the input or was edited or made elsewhere"
                raise InputError(target, "--output-dir", f"{cause}; choose another folder")
    make_folder(folder)
    with scratch_folder(folder) as scratch:
        for name, data in files.items():
            (scratch / name).write_bytes(data)
        for name in stale:
            (folder / name).unlink(missing_ok=True)
        for name in files:
            (scratch / name).replace(folder / name)


def make_folder(folder: Path) -> None:
    """Makes the folder of `--output-dir`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(folder, "--output-dir", f"cannot be a folder: {error.strerror}") from error


class Prepared:
    """A prepared folder. A split is opened only when it is asked for."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        path = self.folder / MANIFEST
        if not path.exists():
            raise InputError(
                folder, None, f"has no {MANIFEST}; run `steering contrast prepare` first"
            )
        with blaming(path):
            text = read_text(path)
        try:
            manifest = json.loads(text)
            if manifest["format"] > _FORMAT:
                raise InputError(path, "format", "is from a later release; upgrade steering")
            self.hashes = {name: about["sha256"] for name, about in manifest["outputs"].items()}
            self.design: str = manifest["parameters"]["baseline_design"]
        except (json.JSONDecodeError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                path, None, "is not as `steering contrast prepare` wrote it"
            ) from error

    def rows(self, split: str) -> list[Row]:
        """A split's rows, in their seeded order. It must be unchanged, and hold both labels."""
        path = self.folder / f"{split}.jsonl"
        with blaming(path):
            if path.name in self.hashes and sha256(path) != self.hashes[path.name]:
                raise InputError(
                    path, None, "has changed; edit the contrast set and prepare it again"
                )
        filled = path.name in self.hashes and path.stat().st_size
        rows = list(read_rows(path)[0].values()) if filled else []
        if len({row.label for row in rows}) < 2:
            cause = f"needs both labels; prepare the set with a larger --{split}-fraction"
            raise InputError(self.folder, f"the {split} split", cause)
        return rows
