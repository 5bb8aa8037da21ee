"""Finds or installs the pinned Lean, and builds the engine with it once."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from typing import NamedTuple

from steering.errors import Fault
from steering.processes import child

Progress = Callable[[str], None]

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "_lean").is_dir()
SOURCES = _PACKAGE / "_lean" if _INSTALLED else _PACKAGE.parents[1]
"""The Lean library: a copy inside an installed package, or the checkout itself."""

_TARGET = "steering-engine"
_ALLOCATOR = "lib/libjemalloc.so.2"
_ALLOCATOR_OPTIONS = "cache_oblivious:false,tcache_max:131072,lg_extent_max_active_fit:32"
"""For numbers of tens of kilobytes: no padding, no lock, and the last theorem's memory is reused."""


class Engine(NamedTuple):
    """A built library, and the Lean that built it."""

    library: Path
    lean: Path

    @property
    def executable(self) -> Path:
        return self.library / ".lake/build/bin" / _TARGET

    @property
    def environment(self) -> dict[str, str]:
        """conda-forge's Lean has no allocator of its own, and glibc's is slow on small objects."""
        allocator = self.lean / _ALLOCATOR
        preload = {"LD_PRELOAD": str(allocator), "MALLOC_CONF": _ALLOCATOR_OPTIONS}
        return (preload if allocator.exists() else {}) | os.environ


def environment(lean: Path) -> dict[str, str]:
    """This process's environment, with the Lean under the prefix `lean` first on the PATH."""
    return os.environ | {"PATH": os.pathsep.join([str(lean / "bin"), *os.get_exec_path()])}


def cache_folder() -> Path:
    """Where Lean and the built library are kept."""
    if chosen := os.environ.get("STEERING_CACHE"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("steering")


def lean_version() -> str:
    """The pinned version, such as 4.33.0."""
    return (SOURCES / "lean-toolchain").read_text().strip().rpartition(":v")[2]


def find_lean(progress: Progress) -> Path:
    """The prefix of the pinned Lean: the one on the PATH if it matches, else one in the cache."""
    version = lean_version()
    if shutil.which("lake") and _ask_lean("--short-version") == version:
        return Path(_ask_lean("--print-prefix"))
    prefix = cache_folder() / f"lean-{version}"
    complete = prefix / "complete"
    if not complete.exists():
        with _locked(cache_folder() / f"lean-{version}.lock", progress):
            if not complete.exists():
                progress(f"Installing Lean {version} into {prefix} (once)")
                shutil.rmtree(prefix, ignore_errors=True)
                _install_lean(version, prefix, progress)
                complete.touch()
    return prefix


def library_folder() -> Path:
    """Where the library is built: in a checkout, in place."""
    return cache_folder() / f"library-{source_digest()[:16]}" if _INSTALLED else SOURCES


def find_engine(progress: Progress) -> Engine:
    """The engine for the present sources, built now if need be."""
    digest, library = source_digest(), library_folder()
    if engine := _built(library, digest):
        return engine
    lean = find_lean(progress)
    with _locked(library / ".lake/steering.lock", progress):
        return _built(library, digest) or _build(Engine(library, lean), digest, progress)


@functools.cache
def source_digest() -> str:
    """A hash of the library's sources and its toolchain pin."""
    digest = hashlib.sha256()
    for source in _source_files():
        digest.update(f"{source}\0".encode())
        digest.update(hashlib.sha256((SOURCES / source).read_bytes()).digest())
    return digest.hexdigest()


def _source_files() -> list[str]:
    modules = glob("Steering/**/*.lean", root_dir=SOURCES, recursive=True)
    return [
        *sorted(modules),
        "Steering.lean",
        "lakefile.lean",
        "lake-manifest.json",
        "lean-toolchain",
    ]


def _ask_lean(flag: str) -> str:
    # Beside `lean-toolchain`, so that elan picks the pinned version.
    try:
        answer = subprocess.run(["lean", flag], cwd=SOURCES, capture_output=True, text=True)
    except OSError:
        return ""
    return answer.stdout.strip()


@contextmanager
def _locked(path: Path, progress: Progress) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another run to finish setting up")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _install_lean(version: str, prefix: Path, progress: Progress) -> None:
    # In a process of its own, since the installer's threads cannot be interrupted.
    script = _PACKAGE / "install_lean.py"
    failure = _run([sys.executable, "-P", script, version, prefix], progress)
    if failure is not None:
        raise Fault(
            f"Lean {version} is not on the PATH and could not be installed from conda-forge. "
            f"Connect to the network, or install elan and run "
            f"`elan toolchain install leanprover/lean4:v{version}`. The installer said:\n{failure}"
        )


def _stamp(engine: Engine, digest: str) -> dict[str, object]:
    return {
        "sources": digest,
        "lean": str(engine.lean),
        "modified": [
            file.stat().st_mtime_ns for file in (engine.executable, engine.lean / "bin/lean")
        ],
    }


def _built(library: Path, digest: str) -> Engine | None:
    """The engine, if its last build ran to the end and nothing has changed since."""
    try:
        stamp = json.loads((library / ".lake/steering.json").read_bytes())
        engine = Engine(library, Path(stamp["lean"]))
        return engine if stamp == _stamp(engine, digest) else None
    except (OSError, ValueError):
        return None


def _build(engine: Engine, digest: str, progress: Progress) -> Engine:
    progress(f"Building the Lean library in {engine.library} (once; a few minutes)")
    if _INSTALLED:
        for source in _source_files():
            (engine.library / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(SOURCES / source, engine.library / source)
    command: list[str | Path] = [engine.lean / "bin/lake", "build", "--no-ansi", _TARGET]
    failure = _run(command, progress, engine.library, environment(engine.lean))
    if failure is not None:
        raise Fault(f"the Lean library did not build:\n{failure}")
    (engine.library / ".lake/steering.json").write_text(json.dumps(_stamp(engine, digest)))
    return engine


def _run(
    command: list[str | Path],
    progress: Progress,
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
) -> str | None:
    """Runs a set-up step. If it fails, gives the end of its output."""
    tail: deque[str] = deque(maxlen=20)
    with child(command, cwd=cwd, env=env) as (process, lines):
        for line in lines:
            tail.append(line)
            if line.startswith("✔"):
                progress(line.rstrip())
        return "".join(tail).strip() if process.wait() else None
