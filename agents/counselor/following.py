"""The values that a program looks for, so that a follow-up can exchange one and keep all the rest."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.checking import parse_query, written

_TESTS: dict[type[exp.Expr], str] = {exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=", exp.EQ: "="}
_TESTS |= dict.fromkeys((exp.In, exp.Like, exp.ILike), "=")
_TESTS |= {exp.NEQ: "!=", exp.Between: "between", exp.Limit: "limit"}
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d(?=$|-\d\d|-?%)")


@dataclass(frozen=True)
class Sought:
    test: str
    """A comparison, "between", "limit", or "node" for a name that is retrieved."""
    value: Any

    @property
    def year(self) -> int | None:
        found = _YEAR.match(str(self.value))
        return int(found[0]) if found else None


def sought_by(program: Program) -> list[Sought]:
    found: list[Sought] = []

    def noted(sought: Sought) -> Sought:
        found.append(sought)
        return sought

    exchanged(program, noted)
    return list(dict.fromkeys(found))


def exchanged(program: Program, change: Callable[[Sought], Sought]) -> Program:
    """The program with each value, and the comparison with it, as `change` gives them."""
    names = [parameter.name for parameter in OPERATIONS[program.operation].parameters]
    values = [exchanged(a, change) if isinstance(a, Program) else a for a in program.arguments]
    given = dict(zip(names, values, strict=True))
    if program.operation == "sql":
        given[names[0]] = _in_query(str(values[0]), change)
    elif program.operation == "retrieve":
        given[names[0]] = change(Sought("node", values[0])).value
    elif program.operation == "filter" and given["value"] is not None:
        new = change(Sought(given["comparison"], given["value"]))
        given |= {"comparison": new.test, "value": new.value}
    elif given.get("limit"):
        given["limit"] = change(Sought("limit", given["limit"])).value
    return call(program.operation, **given)


def _in_query(text: str, change: Callable[[Sought], Sought]) -> str:
    query, is_changed = parse_query(text), False
    for literal in list(query.find_all(exp.Literal)):
        part: exp.Expr = literal
        while isinstance(part.parent, exp.Cast | exp.Paren | exp.Lower):
            part = part.parent
        test = part.parent
        if test is None or type(test) not in _TESTS or part.arg_key == "this":
            continue
        number = None if literal.is_string else int(literal.name) if literal.is_int else float(literal.name)
        old = Sought(_TESTS[type(test)], literal.name if number is None else number)
        if (new := change(old)) == old:
            continue
        is_changed = True
        value = new.value.lower() if test.this and test.this.find(exp.Lower) else new.value
        literal.replace(exp.convert(value))
        if new.test != old.test:
            kind = next(kind for kind, name in _TESTS.items() if name == new.test)
            test.replace(kind(this=test.this, expression=test.expression))
    return written(query) if is_changed else text


def in_year(sought: list[Sought], year: int) -> dict[Sought, Sought]:
    """The changes that move a program to another year. There are none unless it keeps to one year."""
    dated = [each for each in sought if each.year and each.test != "limit"]
    # A year may be written as a range that ends before the next one's first day.
    years = {
        (each.year or 0) - (each.test == "<" and str(each.value)[4:10] in ("", "-01-01")) for each in dated
    }
    tests = {each.test[0] for each in dated}
    if len(years) != 1 or tests not in ({"="}, {"b"}, {"<", ">"}):
        return {}
    shift = year - years.pop()
    return {
        each: Sought(each.test, type(each.value)(f"{(each.year or 0) + shift}{str(each.value)[4:]}"))
        for each in dated
    }


def tables_searched(text: str, name: str) -> set[str]:
    """The tables in which a query looks for a name. One that cannot be told is the empty text."""
    found = set()
    for literal in parse_query(text).find_all(exp.Literal):
        test, select = literal.find_ancestor(*_TESTS), literal.find_ancestor(exp.Select)
        if test and select and literal.name.strip("%").lower() == name.lower():
            tables = {
                t.alias_or_name: t.name for t in select.find_all(exp.Table) if t.parent_select is select
            }
            column = test.find(exp.Column)
            only = next(iter(tables.values())) if len(tables) == 1 else ""
            found.add(tables.get(column.table, only) if column else "")
    return found
