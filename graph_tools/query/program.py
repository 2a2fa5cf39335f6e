"""Programs and their text form, which is parsed and never evaluated as Python. See docs/queries.md."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.base import Parameter, listed, quoted

VERSION = 1
MAX_DEPTH = 200
MAX_LENGTH = 100_000

_PREFIX = re.compile(r"\s*v(\d{1,9}):")
_NAME = re.compile(r"\s*([A-Za-z_]\w*)\s*([(=])")
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Program:
    """One operation applied to its arguments. Make one with `call` or `parse`; equal text means equal."""

    text: str
    operation: str = field(compare=False)
    arguments: tuple[Any, ...] = field(compare=False)
    """One for each of the operation's parameters: a Program, a plain value, or None."""
    depth: int = field(compare=False)

    @property
    def versioned(self) -> str:
        return f"v{VERSION}: {self.text}"

    @property
    def inputs(self) -> list[Program]:
        return [argument for argument in self.arguments if isinstance(argument, Program)]


def call(name: str, /, *positional: Any, **named: Any) -> Program:
    """A checked program. `None` stands for an omitted argument."""
    if name not in OPERATIONS:
        raise ProgramError(
            f"There is no operation {quoted(name)}. The operations are {listed(list(OPERATIONS))}."
        )
    parameters = OPERATIONS[name].parameters
    names = [parameter.name for parameter in parameters]
    given = dict(zip(names, positional, strict=False))
    if len(positional) > len(names) or any(key in given or key not in names for key in named):
        raise ProgramError(f"{name} takes the arguments {', '.join(names)}, each at most once.")
    given |= named
    arguments = tuple(_checked(name, parameter, given.get(parameter.name)) for parameter in parameters)
    parts: list[str] = []
    in_order = True
    for parameter, argument in zip(parameters, arguments, strict=True):
        if argument is None or (argument == parameter.default and parameter.name != "comparison"):
            in_order = False
            continue
        text = argument.text if isinstance(argument, Program) else json.dumps(argument, ensure_ascii=False)
        in_order = in_order and (not parts or parameter.kind not in ("type", "count"))
        parts.append(text if in_order else f"{parameter.name}={text}")
    text = f"{name}({', '.join(parts)})"
    depth = 1 + max((a.depth for a in arguments if isinstance(a, Program)), default=0)
    if depth > MAX_DEPTH or len(text) > MAX_LENGTH:
        raise _too_large()
    return Program(text, name, arguments, depth)


def parse(text: str) -> Program:
    """Text without a version prefix is version 1."""
    if len(text) > MAX_LENGTH + len("v1: "):
        raise _too_large()
    prefix = _PREFIX.match(text)
    if prefix and int(prefix[1]) != VERSION:
        raise ProgramError(
            f"This program is of version {prefix[1]}, and this release reads version {VERSION}."
        )
    parser = _Parser(text, prefix.end() if prefix else 0)
    program = parser.program(1)
    if text[parser.at :].strip():
        raise parser.error("the end of the program")
    return program


def query_in(text: str) -> str | None:
    """The SELECT, if that is all there is to a program."""
    program = parse(text)
    return str(program.arguments[0]) if program.operation == "sql" and not program.inputs else None


def steps_of(program: Program) -> Iterator[Program]:
    for part in program.inputs:
        yield from steps_of(part)
    yield program


def rewritten(
    program: Program, parts: Mapping[Program, Program], value: Callable[[Any], Any] = lambda value: value
) -> Program:
    """With some of its parts replaced, and `value` applied to its plain arguments."""
    if program in parts:
        return parts[program]
    arguments = (
        rewritten(a, parts, value) if isinstance(a, Program) else value(a) for a in program.arguments
    )
    return call(program.operation, *arguments)


def _too_large() -> ProgramError:
    return ProgramError(
        f"A program may be at most {MAX_DEPTH} operations deep and {MAX_LENGTH:,} characters long."
    )


def _checked(operation: str, parameter: Parameter, value: Any) -> Any:
    if value is None:
        if parameter.optional:
            return parameter.default
        raise ProgramError(f"{operation} needs the argument {parameter.name}.")
    match parameter.kind:
        case "result":
            good, wanted = isinstance(value, Program), "the result of another operation"
        case "count":
            good, wanted = type(value) is int and value > 0, "a whole number above zero"
        case "choice":
            good, wanted = value in parameter.choices, f"one of {listed(parameter.choices)}"
        case "value":
            good = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
            wanted = "text, a number, true or false"
        case _:
            good, wanted = isinstance(value, str), "text in double quotes"
    if not good:
        raise ProgramError(f"In {operation}, {parameter.name} must be {wanted}.")
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


@dataclass
class _Parser:
    text: str
    at: int

    def program(self, depth: int) -> Program:
        if depth > MAX_DEPTH:
            raise _too_large()
        name = self._name("(")
        if name is None:
            raise self.error('an operation, such as retrieve("...")')
        positional: list[Any] = []
        named: dict[str, Any] = {}
        while not self._take(")"):
            if (positional or named) and not self._take(","):
                raise self.error('"," or ")"')
            key = self._name("=")
            if key in named or (named and key is None):
                raise self.error("the name of an argument that has not been given yet")
            value = self.program(depth + 1) if _NAME.match(self.text, self.at) else self._literal()
            if key is None:
                positional.append(value)
            else:
                named[key] = value
        return call(name, *positional, **named)

    def error(self, expected: str) -> ProgramError:
        self._skip_space()
        rest = self.text[self.at : self.at + 20]
        found = quoted(rest) if rest else "the end"
        return ProgramError(
            f"At character {self.at + 1} of the program: expected {expected}, but found {found}."
        )

    def _literal(self) -> Any:
        self._skip_space()
        if not self.text.startswith(("[", "{"), self.at):
            try:
                value, self.at = json.JSONDecoder().raw_decode(self.text, self.at)
            except ValueError:
                pass
            else:
                return value
        raise self.error("an operation, text in double quotes, or a number")

    def _name(self, followed_by: str) -> str | None:
        found = _NAME.match(self.text, self.at)
        if not found or found[2] != followed_by:
            return None
        self.at = found.end()
        return found[1]

    def _take(self, mark: str) -> bool:
        self._skip_space()
        found = self.text.startswith(mark, self.at)
        self.at += found
        return found

    def _skip_space(self) -> None:
        space = _SPACE.match(self.text, self.at)
        self.at = space.end() if space else self.at
