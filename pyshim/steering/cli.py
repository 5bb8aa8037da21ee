"""The `steering` command: calls the function of the same name, prints, and sets the exit code."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from typing import Any, NoReturn

import steering
from steering.arguments import parse
from steering.errors import Fault, InputError

_QUIET_SECONDS = 2
"""Progress is for long work: quick commands print none."""

_ALWAYS_SHOWN = ("Installing", "Building", "Waiting", "Note", "Nothing")


class _Progress:
    """Shows the latest step on standard error: in place on a terminal, and sparingly in a log."""

    def __init__(self) -> None:
        self.terminal = sys.stderr.isatty()
        self.next = time.monotonic() + _QUIET_SECONDS

    def __call__(self, line: str) -> None:
        if line.startswith(_ALWAYS_SHOWN):
            self.clear()
            print(line, file=sys.stderr, flush=True)
        elif time.monotonic() >= self.next:
            self.next = time.monotonic() + (0.1 if self.terminal else _QUIET_SECONDS)
            self.clear()
            print(line[:79] if self.terminal else line + "\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def _print_json(data: object) -> None:
    import json

    print(json.dumps(data))


def _env(command: list[str]) -> int:
    if not command or command[0] in ("-h", "--help"):
        print("usage: steering env COMMAND...\n\nRun a command with the pinned Lean on its PATH.")
        return 0 if command else 2
    from steering import toolchain

    environment = toolchain.environment(toolchain.find_lean(_Progress()))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise InputError(command[0], None, f"cannot be run: {error.strerror}") from None


def _export(arguments: dict[str, Any], as_json: bool) -> int:
    from pathlib import Path

    from steering.files import require_place, write_whole
    from steering.results import EXIT_CODES

    model, out, timeout = arguments.pop("model"), arguments.pop("out"), arguments.pop("timeout")
    if arguments.pop("torchlean"):
        out = out or f"{Path(model).stem}-torchlean"
        progress = arguments["progress"]
        answer = steering.export_torchlean(model, out=out, timeout=timeout, progress=progress)
        if files := answer.get("files"):
            text = f"Wrote {len(files)} files to {out}. They have not been run through TorchLean.\n"
            text += f"In a TorchLean checkout, check each with: {answer['command']}\n"
        else:
            text = f"{answer['verdict'].upper()}: {answer['reason']}\n"
    else:
        if out:
            require_place(Path(out), "--out")
            if Path(out).suffix != ".lean":
                raise InputError(out, "--out", "give the name of a .lean file")
        answer = {"lean": (text := steering.export(model, **arguments))}
        if out:
            write_whole(Path(out), text)
            text = ""
    if as_json:
        _print_json(answer)
    else:
        print(text, end="")
    return EXIT_CODES[answer.get("verdict", "certified")]


def _dispatch(argv: list[str], progress: _Progress) -> int:
    if argv[:1] == ["env"]:
        return _env(argv[1:])
    if argv[:1] == ["contrast"]:
        from steering.lab.commands import contrast

        return contrast(argv[1:])
    arguments = vars(parse(argv))
    command, as_json = arguments.pop("command"), arguments.pop("json")
    # The shim multiplies next to nothing, and idle threads cost CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    started = time.monotonic()
    function = getattr(steering, command)
    if command != "inspect":
        arguments["progress"] = progress
    if command == "export":
        return _export(arguments, as_json)
    if command != "batch" and (timeout := arguments.get("timeout") or 0) > 0:
        arguments["timeout"] = max(timeout / 2, timeout - (time.monotonic() - started))
    result = function(**arguments)
    progress.clear()
    if as_json:
        _print_json(result.json())
    elif isinstance(result, steering.Result):
        from steering.report import as_text

        print(as_text(result, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    else:
        print(result)
    return int(getattr(result, "exit_code", 0))


def main(argv: list[str]) -> int:
    """Runs one command line, and gives its exit code."""
    progress = _Progress()
    try:
        return _dispatch(argv, progress)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except InputError as error:
        code, message = 2, str(error)
        details = {
            "file": error.path and str(error.path),
            "field": error.field,
            "cause": error.cause,
        }
    except KeyboardInterrupt:
        code, message, details = 128 + signal.SIGINT, "interrupted", {}
    except MemoryError:
        code, message, details = 1, "out of memory", {}
    except (Fault, OSError) as error:
        code, message, details = 1, str(error), {}
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        code, message, details = 1, f"internal fault: {error!r}", {}
    progress.clear()
    print(f"steering: {message}", file=sys.stderr)
    if "--json" in argv and argv[0] != "env":
        _print_json({"verdict": "bad_input" if code == 2 else "fault", "error": message, **details})
    return code


def run() -> NoReturn:
    """The console script."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # imports make many objects, and no garbage
    code = main(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        code = 1
    # Skips the interpreter's teardown, and does not wait for a batch's threads after Ctrl-C.
    os._exit(code)
