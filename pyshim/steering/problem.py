"""Reads a steering problem against its model: boxes, sites, heads and kinds of steering."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from steering import schema
from steering.claim import Claim, FileReference
from steering.engine import Json
from steering.errors import InputError, suggestion
from steering.exact import Exact, exact_numbers
from steering.readers import Model, as_numbers, read_model, read_vector, vector_file

T = TypeVar("T")

_ONE = Exact("1")
_ZERO = Exact("0")


def read_problem(document: Mapping[str, Any], path: Path | None, name: str, command: str) -> Claim:
    """The claim that `document` makes. Its files are relative to `path`, where it was read."""
    problem = schema.validate(document, schema.ProblemFile, path)
    base = path.parent if path else Path()
    model_path = base / os.path.expanduser(problem.model)
    if not model_path.is_file():
        raise InputError(path, "model", f"there is no file {model_path}")
    layers = [layer for steer in listed(problem.steer) for layer in listed(steer.layer)]
    model = read_model(
        model_path,
        sites=[layer for layer in layers if isinstance(layer, str)],
        **msgspec.structs.asdict(problem.network or schema.Network()),
    )
    claim = Claim(name, path, problem, model)
    claim.read_network(model, problem.arithmetic)
    _Reader(claim, problem, model, base, command).read()
    return claim


def listed(value: T | list[T]) -> list[T]:
    """One or several, as a list."""
    return value if isinstance(value, list) else [value]


def _entries(name: str, value: T | list[T]) -> list[tuple[str, T]]:
    """One table or several, each with its name in messages."""
    if isinstance(value, list):
        return [(f"{name}[{i}]", entry) for i, entry in enumerate(value)]
    return [(name, value)]


def names_file(value: object) -> bool:
    """Is this a path, rather than a number in quotes?"""
    return isinstance(value, str) and re.search(r"[^\W\d_eE]", value) is not None


def _is_scalar(value: object) -> bool:
    return not isinstance(value, list) and not names_file(value) and not getattr(value, "shape", ())


def _flat(value: object) -> np.ndarray:
    """A number, an array or nested lists, flattened row by row."""
    return as_numbers([value] if _is_scalar(value) else value).ravel()


class _Reader:
    """Fills in a claim's job and assumptions, and leaves its document in plain TOML values."""

    def __init__(
        self, claim: Claim, problem: schema.ProblemFile, model: Model, base: Path, command: str
    ) -> None:
        self.claim = claim
        self.problem = problem
        self.model = model
        self.base = base
        self.command = command

    def error(self, field: str, cause: str) -> InputError:
        return InputError(self.claim.path, field, cause)

    @contextmanager
    def blaming(self, field: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, LookupError) as error:
            raise self.error(field, str(error.args[0])) from None

    def read(self) -> None:
        problem = self.problem
        if problem.arithmetic == "float32" and self.model.precision.endswith("16"):
            cause = (
                f"float32's error bound does not cover a model that runs in {self.model.precision}"
            )
            raise self.error("arithmetic", cause)
        if problem.arithmetic == "float32" and self.model.precision != "float32":
            self.note("float32's error bound takes the weights as stored, not converted to float32")
        for name in ("steer", "guard"):
            if getattr(problem, name) == []:
                raise self.error(name, "needs at least one entry")
        self.claim.assumptions |= {"input": {}, "steer": []}
        self.claim.job |= {
            "box": self.box(problem.input),
            "steers": [self.steer(*entry) for entry in _entries("steer", problem.steer)],
            "target": self.target(problem.target),
            "guards": [self.guard(*entry) for entry in _entries("guard", problem.guard)],
        }
        self.claim.assumptions |= {key: self.claim.job[key] for key in ("target", "guards")}

    def vector(self, table: Any, key: str | int, field: str) -> tuple[np.ndarray, str]:
        """The numbers at a place in the document, and a few words that identify them."""
        value = table[key] if isinstance(key, int) else getattr(table, key)
        reference = FileReference(table, key, ())
        if names_file(value):
            file, array = vector_file(value, self.base)
            if not file.is_file():
                raise self.error(field, f"there is no file {file}")
            numbers = read_vector(value, self.base, field)
            reference.files, reference.suffix = (file,), f":{array}" if array else ""
            self.claim.references.append(reference)
            return (
                numbers,
                f"{file.name}{reference.suffix} ({_fingerprint(exact_numbers(numbers))})",
            )
        with self.blaming(field):
            numbers = _flat(value)
        exact = exact_numbers(numbers)
        plain = exact[0] if _is_scalar(value) else exact
        if isinstance(key, int):
            table[key] = plain
        else:
            setattr(table, key, plain)
        words = plain if isinstance(plain, Exact) else f"[{', '.join(exact)}]"
        if len(words) > 80:
            words = f"{words[:40].rpartition(' ')[0] or '['} …] ({_fingerprint(exact)})"
        return numbers, words

    def input_vector(
        self, table: Any, key: str | int, field: str, *, broadcast: bool = False
    ) -> Any:
        """One number for each input, or with `broadcast` a single one for all."""
        single = _is_scalar(table[key] if isinstance(key, int) else getattr(table, key))
        numbers, words = self.vector(table, key, field)
        self.claim.assumptions["input"][field.removeprefix("input.")] = words
        if field == "input.radius" and any(radius.sign < 0 for radius in exact_numbers(numbers)):
            raise self.error(field, "is negative, and any claim would hold on an empty box")
        if broadcast and single:
            return exact_numbers(numbers)[0]
        if numbers.size != self.model.inputs:
            cause = f"has {numbers.size} entries, and the model has {self.model.inputs} inputs"
            raise self.error(field, cause)
        return self.claim.blob.put(numbers)

    def box(self, box: schema.Input) -> Json:
        given = [
            key for key in ("center", "radius", "lower", "upper") if getattr(box, key) is not None
        ]
        needed = ["lower", "upper"] if {"lower", "upper"} & set(given) else ["center", "radius"]
        if extra := [key for key in given if key not in needed]:
            raise self.error(
                f"input.{extra[-1]}", "cannot go with `lower` and `upper`; give one pair"
            )
        if given == ["center"] and self.command == "radius":
            box.radius = Exact("0.01")  # only where the search starts
        job = {}
        for key in needed:
            if getattr(box, key) is None:
                cause = "is missing; give `center` and `radius`, or `lower` and `upper`"
                raise self.error(f"input.{key}", cause)
            job[key] = self.input_vector(box, key, f"input.{key}", broadcast=key != "center")
            if isinstance(job[key], Exact) and key != "radius":
                job[key] = [job[key]] * self.model.inputs
        if box.clip is not None:
            if len(box.clip) != 2:
                raise self.error("input.clip", "expected [low, high]")
            job["clip"] = [
                self.input_vector(box.clip, i, f"input.clip[{i}]", broadcast=True) for i in (0, 1)
            ]
        return job

    def steer(self, field: str, steer: schema.Steer) -> Json:
        layers: list[int | str] = listed(steer.layer)
        with self.blaming(f"{field}.layer"):
            places = [self.model.site(layer) for layer in layers]
        if not places or len({place.value for place in places}) < len(places):
            raise self.error(f"{field}.layer", "needs at least one site, and each only once")
        if (steer.angle is None) == (steer.kind == "rotate"):
            raise self.error(
                f"{field}.angle", 'is needed for kind = "rotate", and for no other kind'
            )
        strength = self.strength(f"{field}.strength", steer)
        sites: list[Json] = [
            {"value": place.value, "kind": steer.kind, "weight": weight}
            for place, weight in zip(places, self.weights(field, steer), strict=True)
        ]
        if steer.angle is not None:
            self.rotate(field, steer.angle, sites)
        shown = [{"layer": layer} | site for layer, site in zip(layers, sites, strict=True)]
        if steer.direction is not None:
            directions = self.directions(f"{field}.direction", steer, [p.width for p in places])
            for site, words, (numbers, source) in zip(sites, shown, directions, strict=True):
                site["direction"], words["direction"] = self.claim.blob.put(numbers), source
        elif self.command not in ("design", "sweep"):
            raise self.error(f"{field}.direction", "is missing; `steering design` can find one")
        stated = None if steer.strength is None or self.command == "design" else strength
        if self.command == "design":  # The theorems are about shifts of its own.
            shown[0].pop("direction", None)
        self.claim.assumptions["steer"].append({"strength": stated, "sites": shown})
        return {"strength": strength, "sites": sites}

    def strength(self, field: str, steer: schema.Steer) -> list[Exact]:
        if steer.strength is None:
            if steer.kind in ("rotate", "ablate"):
                return [_ZERO, _ZERO]
            if self.command in ("design", "strengths", "sweep"):
                return [_ONE, _ONE]
            raise self.error(field, "is missing")
        if steer.kind == "ablate":
            raise self.error(field, 'has no meaning for kind = "ablate"; see kind = "clamp"')
        with self.blaming(field):
            ends = exact_numbers(_flat(steer.strength))
        if len(ends) != (1 if _is_scalar(steer.strength) else 2):
            raise self.error(field, "expected one number, or [low, high]")
        if ends[0].exceeds(ends[-1]):
            raise self.error(field, f"the interval from {ends[0]} to {ends[-1]} is reversed")
        steer.strength = ends if len(ends) == 2 else ends[0]
        return [ends[0], ends[-1]]

    def weights(self, field: str, steer: schema.Steer) -> list[Exact]:
        layers = listed(steer.layer)
        if steer.weights is None and steer.gaussian is None:
            return [_ONE] * len(layers)
        field += ".weights" if steer.gaussian is None else ".gaussian"
        if steer.kind == "ablate":
            raise self.error(field, 'has no meaning for kind = "ablate", which has no strength')
        if steer.gaussian is None:
            weights = steer.weights or []
            if len(weights) != len(layers):
                raise self.error(field, f"has {len(weights)} entries for {len(layers)} sites")
            return weights
        if steer.weights is not None:
            raise self.error(field, "cannot go with `weights`; give one of them")
        if steer.gaussian.sigma.sign <= 0:
            raise self.error(f"{field}.sigma", "must be positive")
        numbered = [layer for layer in layers if isinstance(layer, int)]
        if numbered != layers:
            raise self.error(field, "needs numbered layers; give `weights` for named sites")
        from steering.constants import gaussian

        weights = [gaussian(k, steer.gaussian.center, steer.gaussian.sigma) for k in numbered]
        self.note(f"{field}: the weights are rounded to the doubles {', '.join(weights)}")
        return weights

    def rotate(self, field: str, angle: Exact, sites: list[Json]) -> None:
        from steering.constants import cosine_and_sine

        for site in sites:
            site["cos"], site["sin"] = cosine_and_sine(angle, site["weight"])
            turned = angle if site["weight"] == _ONE else f"{site['weight']} · {angle}"
            self.note(
                f"{field}.angle: the cosine and sine of {turned} are rounded to the doubles "
                f"c = {site['cos']} and s = {site['sin']}"
            )

    def note(self, text: str) -> None:
        if text not in self.claim.assumptions["notes"]:
            self.claim.assumptions["notes"].append(text)

    def directions(
        self, field: str, steer: schema.Steer, widths: list[int]
    ) -> list[tuple[np.ndarray, str]]:
        """A direction for each site: one that they share, or a list with an entry for each."""
        value = steer.direction
        several = len(widths) > 1 and not _is_scalar(value) and not names_file(value)
        if several and len(value) == len(widths) and not any(map(_is_scalar, value)):
            steer.direction = list(value)
            vectors = [self.vector(steer.direction, i, f"{field}[{i}]") for i in range(len(widths))]
        else:
            vectors = [self.vector(steer, "direction", field)] * len(widths)
        for (numbers, _), width, layer in zip(vectors, widths, listed(steer.layer), strict=True):
            if numbers.size != width:
                raise self.error(
                    field, f"has {numbers.size} entries, and layer {layer} has {width}"
                )
            if steer.kind in ("ablate", "clamp") and not any(
                x.sign for x in exact_numbers(numbers)
            ):
                raise self.error(field, f"is zero, so there is nothing to {steer.kind}")
        return vectors

    def head(self, field: str, head: schema.Head) -> Json:
        """The margin, with indices into all the outputs joined."""
        outputs = self.model.outputs
        if head.output is not None:
            names = [output.name for output in outputs]
            if head.output not in names:
                cause = f"the model has no output `{head.output}`; {suggestion(head.output, names)}"
                raise self.error(f"{field}.output", cause)
            outputs = (outputs[names.index(head.output)],)
        offset, width = outputs[0].offset, sum(output.width for output in outputs)
        rivals = [] if head.against is None else listed(head.against)
        if bool(rivals) == (head.sign is not None):
            cause = "give either `against`, or `sign` (1 or -1) for a head with one logit"
            raise self.error(f"{field}.against", cause)
        if head.label in rivals:
            raise self.error(f"{field}.against", f"holds the label {head.label} itself")
        for key, index in [("label", head.label), *(("against", rival) for rival in rivals)]:
            if index >= width:
                cause = f"is {index}, and the outputs are numbered from 0 to {width - 1}"
                raise self.error(f"{field}.{key}", cause)
            read = next(o for o in outputs if offset + index < o.offset + o.width)
            if read.final and self.problem.margins is None:
                raise self.error(
                    "margins",
                    f"output `{read.name}` ends in {read.final}, so a threshold could mean a "
                    'probability; put margins = "logits" at the top of the file',
                )
        return {
            "label": offset + head.label,
            "against": [offset + rival for rival in rivals],
            "sign": head.sign or 1,
        }

    def target(self, target: schema.Target) -> Json:
        thresholds = {"before": target.before, "after": target.after}
        for key, threshold in thresholds.items():
            if threshold.sign <= 0:
                raise self.error(f"target.{key}", f"is {threshold}; it must be positive for a flip")
        return self.head("target", target) | thresholds

    def guard(self, field: str, guard: schema.Guard) -> Json:
        if guard.max_drift is not None and guard.max_drift.sign < 0:
            raise self.error(f"{field}.max_drift", "is negative")
        return self.head(field, guard) | {"max_drift": guard.max_drift}


def _fingerprint(numbers: list[Exact]) -> str:
    """Names a vector by its exact values, however they were stored or spelt."""
    digest = hashlib.sha256(repr([number.ratio for number in numbers]).encode()).hexdigest()
    return f"{len(numbers)} numbers, hash {digest[:12]}"
