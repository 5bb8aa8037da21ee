"""Kernel-checked proofs that steering a neural network flips one prediction and keeps another."""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from steering.api import (
        certify,
        check,
        design,
        export,
        export_torchlean,
        inspect,
        radius,
        strengths,
        verify,
    )
    from steering.batches import BatchResult, batch
    from steering.errors import Fault, InputError
    from steering.exact import Exact
    from steering.lab.sweep import sweep
    from steering.results import DesignResult, RadiusResult, Result, StrengthsResult, VerifyResult

__all__ = [
    "BatchResult", "DesignResult", "Exact", "Fault", "InputError", "RadiusResult", "Result",
    "StrengthsResult", "VerifyResult", "batch", "certify", "check", "design", "export",
    "export_torchlean", "inspect", "radius", "strengths", "sweep", "verify",
]  # fmt: skip


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command starts fast.
    if name in __all__:
        for home in ("errors", "exact", "results", "api", "batches", "lab.sweep"):
            if hasattr(module := import_module(f"steering.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'steering' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
