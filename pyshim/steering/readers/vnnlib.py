"""VNN-LIB properties, as the S-expressions that the file asserts. Nothing is rewritten."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from steering.exact import Exact
from steering.readers.arrays import blaming, read_text
from steering.readers.limits import MAX_NESTING, Unreadable
from steering.readers.model import Model

Expression: TypeAlias = "str | list[Expression]"

_TOKEN = re.compile(r";.*|[()\n]|[^\s();]+")
_VARIABLE = re.compile(r"([XY])_(0|[1-9][0-9]{0,8})")
_RELATIONS = ("<=", ">=", "<", ">", "=")
_WITHOUT_MEANING = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")


def read_vnnlib(path: str | PathLike[str], model: Model) -> list[Expression]:
    """The file's assertions, checked to be linear in the model's inputs `X_i` and outputs `Y_j`."""
    path = Path(path)
    with blaming(path):
        commands = _parse(read_text(path))
    sizes = {"X": model.inputs, "Y": model.output_width}
    declared: set[str] = set()
    assertions = []
    for line, command in commands:
        with blaming(path, f"line {line}"):
            match command:
                case ["declare-const", str(name), sort] | ["declare-fun", str(name), [], sort]:
                    _check_declaration(name, sort, sizes)
                    declared.add(name)
                case ["assert", formula]:
                    assertions.append(_formula(formula, declared))
                case [head, *_] if head in _WITHOUT_MEANING:
                    pass
                case _:
                    raise Unreadable(
                        f"{_shown(command)} is not supported; use declare-const and assert"
                    )
    with blaming(path):
        if not assertions:
            raise Unreadable("asserts nothing")
        count = sum(name.startswith("X") for name in declared)
        if count != model.inputs:
            raise Unreadable(f"declares {count} inputs, and {model.path.name} has {model.inputs}")
    return assertions


def _parse(text: str) -> list[tuple[int, list[Expression]]]:
    """The top-level lists, each with the line on which it opens."""
    commands: list[tuple[int, list[Expression]]] = []
    unclosed: list[list[Expression]] = []
    line = 1
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token == "(":
            if len(unclosed) == MAX_NESTING:
                raise Unreadable(f"line {line}: nested deeper than the limit of {MAX_NESTING}")
            opened: list[Expression] = []
            if unclosed:
                unclosed[-1].append(opened)
            else:
                commands.append((line, opened))
            unclosed.append(opened)
        elif token[0] == ";":
            continue
        elif not unclosed:
            raise Unreadable(
                f"line {line}: `{token:.40}` stands outside any parentheses; a comment starts with `;`"
            )
        elif token == ")":
            unclosed.pop()
        else:
            unclosed[-1].append(token)
    if unclosed:
        raise Unreadable(f"line {commands[-1][0]}: a parenthesis is never closed")
    return commands


def _shown(expression: Expression) -> str:
    def spelt(part: Expression) -> str:
        return part if isinstance(part, str) else f"({' '.join(map(spelt, part[:6]))})"

    text = spelt(expression)
    return f"`{text}`" if len(text) <= 60 else f"`{text[:60]}…`"


def _check_declaration(name: str, sort: Expression, sizes: dict[str, int]) -> None:
    variable = _VARIABLE.fullmatch(name)
    if not variable:
        raise Unreadable(f"the variable {_shown(name)} is neither an input X_i nor an output Y_j")
    if sort != "Real":
        raise Unreadable(f"{name} has the sort {_shown(sort)}, and only Real is supported")
    if int(variable[2]) >= sizes[variable[1]]:
        kind = "inputs" if variable[1] == "X" else "outputs"
        raise Unreadable(f"declares {name}, and the model has {sizes[variable[1]]} {kind}")


def _formula(formula: Expression, declared: set[str]) -> Expression:
    match formula:
        case ["and" | "or" as head, *parts] if parts:
            return [head, *(_formula(part, declared) for part in parts)]
        case ["not", part]:
            return ["not", _formula(part, declared)]
        case [str(head), left, right] if head in _RELATIONS:
            return [head, _term(left, declared), _term(right, declared)]
    raise Unreadable(
        f"{_shown(formula)} is not supported; use and, or, not, and <=, >=, <, > or = of two terms"
    )


def _term(term: Expression, declared: set[str]) -> Expression:
    match term:
        case str() if term in declared:
            return term
        case str() if term[0].isalpha():
            raise Unreadable(f"{_shown(term)} is not declared")
        case str():
            try:
                return Exact.parse(term)
            except ValueError as error:
                raise Unreadable(str(error)) from error
        case ["+" | "-" | "*" | "/" as head, *parts] if len(parts) >= (1 if head in "+-" else 2):
            terms = [_term(part, declared) for part in parts]
            varying = [not _is_constant(part) for part in terms]
            if (head == "*" and sum(varying) > 1) or (head == "/" and any(varying[1:])):
                raise Unreadable(f"{_shown(term)} is not linear, which is not supported")
            return [head, *terms]
    raise Unreadable(f"{_shown(term)} is not supported; a term is linear, built with +, -, * and /")


def _is_constant(term: Expression) -> bool:
    return isinstance(term, Exact) if isinstance(term, str) else all(map(_is_constant, term[1:]))
