"""What a deciding command is asked, in the forms that the engine, the user and a referee need."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steering.engine import Blob, Json
from steering.files import replacing, write_whole
from steering.schema import ProblemFile, QueryFile, to_toml

if TYPE_CHECKING:
    from steering.readers import Model


@dataclass
class FileReference:
    """A place in the document that names a file: `table.key`, or `table[key]` in a list."""

    table: Any
    key: str | int
    files: tuple[Path, ...]
    """The file, and then any that it names itself."""
    suffix: str = ""
    """`:key`, for one array among several."""

    def rename(self, name: str) -> None:
        """Has the document call the file `name`."""
        if isinstance(self.key, int):
            self.table[self.key] = name + self.suffix
        else:
            setattr(self.table, self.key, name + self.suffix)


@dataclass
class Claim:
    """A problem or query that has been read and found well-formed."""

    name: str
    path: Path | None
    """The file to blame for bad input."""
    document: ProblemFile | QueryFile
    """The claim as a file would state it, with the command line's changes."""
    model: Model | None
    references: list[FileReference] = field(default_factory=list)
    job: Json = field(default_factory=dict)
    blob: Blob = field(default_factory=Blob)
    assumptions: Json = field(default_factory=dict)
    exported: bool = False
    """The model's file was made from a module, and is about to be removed."""

    def read_network(self, model: Model, arithmetic: str) -> None:
        """Puts the model into the job, and among the files and assumptions."""
        self.references.append(FileReference(self.document, "model", model.files))
        self.job |= {"network": model.job(self.blob.put), "arithmetic": arithmetic}
        self.assumptions |= {
            "model": model.path.name,
            "model_sha256": model.sha256,
            "arithmetic": arithmetic,
            "notes": list(model.assumptions),
        }

    def save(self, path: Path) -> None:
        """Writes the document as a file of its own, which names the other files where they lie."""
        for reference in self.references:
            reference.rename(os.path.relpath(reference.files[0].absolute(), path.resolve().parent))
        if self.exported and self.model:
            self.document.model = f"{path.stem}-{self.model.sha256[:8]}.onnx"
            with replacing(path.resolve().with_name(self.document.model)) as copy:
                shutil.copyfile(self.model.path, copy)
        write_whole(path, to_toml(self.document))
