"""What the deciding commands return. Exact numbers are `Exact` strings; `float()` rounds one."""

from __future__ import annotations

from typing import Any, Literal, TypeVar

import msgspec

from steering.errors import Fault
from steering.exact import Exact

Command = Literal["certify", "radius", "strengths", "design", "verify"]
Verdict = Literal["certified", "refuted", "inconclusive"]

EXIT_CODES = {"certified": 0, "refuted": 10, "inconclusive": 20, "bad_input": 2, "fault": 1}


class Theorem(msgspec.Struct):
    """A theorem that the kernel accepted."""

    name: str
    statement: str
    words: str


class Condition(msgspec.Struct):
    """A part of the claim. The theorem states `required`; the kernel ran the checker with `bound`."""

    condition: str
    relation: str
    required: Exact
    bound: Exact | None = None
    guard: int | None = None


class Margins(msgspec.Struct):
    """Every margin at one point; the lists have an entry for each guard."""

    target_before: Exact
    target_after: Exact
    guard_before: list[Exact]
    guard_after: list[Exact]


class Result(msgspec.Struct, kw_only=True):
    """The answer of `certify`, and what every other answer has too."""

    verdict: Verdict
    theorem: str | None = None
    theorems: list[Theorem] = []
    axioms: list[str] = []
    conditions: list[Condition] = []
    condition: str | None = None
    """The condition that the witness breaks, or that stays open."""
    guard: int | None = None
    witness: list[Exact] | None = None
    strength: Exact | None = None
    """The strength at the witness; `strengths` has one for each of several `[[steer]]` entries."""
    strengths: list[Exact] | None = None
    margins: Margins | None = None
    gap: float | None = None
    """By how much the open condition's bound falls short. Observed, not proved."""
    reason: str | None = None
    leaves: int = 0
    cpu_seconds: dict[str, float] = {}
    assumptions: dict[str, Any] = {}
    folder: str | None = None
    """The proof folder, if one was written or checked."""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=str), type=dict[str, Any])

    def __str__(self) -> str:
        from steering.report import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from steering.report import as_html

        return as_html(self)


class RadiusResult(Result, kw_only=True):
    """A bracket on the largest radius; `witness` lies within `refuted_radius`."""

    certified_radius: Exact | None = None
    refuted_radius: Exact | None = None


class RefutedStrength(msgspec.Struct):
    """A strength at which the steering is not selective."""

    strength: Exact
    condition: str
    witness: list[Exact]
    guard: int | None = None
    margins: Margins | None = None


class StrengthsResult(Result, kw_only=True):
    """The axis of strengths: certified intervals, refuted points, and what stays open."""

    range: tuple[Exact, Exact] | None = None
    certified: list[tuple[Exact, Exact]] = []
    refuted: list[RefutedStrength] = []
    open: list[tuple[Exact, Exact]] = []


class DesignResult(Result, kw_only=True):
    """The designed shift, at strength 1; the least that works; and a norm within which none does.

    When a baseline is refuted, `direction` is the shift that fails.
    """

    direction: list[Exact] | None = None
    norm: Exact | None = None
    least_direction: list[Exact] | None = None
    least_norm: Exact | None = None
    impossible_norm: Exact | None = None


class VerifyResult(Result, kw_only=True):
    """The answer to a VNN-LIB property or a TorchLean query."""

    answer: Literal["unsat", "sat", "timeout", "unknown"] = "unknown"
    outputs: list[Exact] | None = None
    witness_is_float32: bool | None = None


RESULT_TYPES: dict[str, type[Result]] = {
    "certify": Result,
    "radius": RadiusResult,
    "strengths": StrengthsResult,
    "design": DesignResult,
    "verify": VerifyResult,
}

R = TypeVar("R", bound=Result)


def from_answer(kind: type[R], answer: dict[str, Any]) -> R:
    """The engine's answer, typed."""
    present = {key: value for key, value in answer.items() if value is not None}
    try:
        result = msgspec.convert(present, kind, dec_hook=lambda _, number: Exact(number))
    except msgspec.ValidationError as error:
        raise Fault(f"the engine's answer is malformed: {error}") from None
    if result.strengths and len(result.strengths) == 1:
        result.strength = result.strengths[0]
    if isinstance(result, VerifyResult):
        if result.verdict != "inconclusive":
            result.answer = "unsat" if result.verdict == "certified" else "sat"
        elif "time" in (result.reason or ""):
            result.answer = "timeout"
    return result
