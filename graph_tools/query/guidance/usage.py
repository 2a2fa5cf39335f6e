"""What a program reads and compares, so that it can be held against the question."""

from __future__ import annotations

from dataclasses import dataclass, field

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import Program, steps_of
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.checking import parse_query, stored_tables
from graphwright.graph_tools.query.sql.tables import Column, View

NAME_LOOKUP = "_named"
"""Ends the alias of a table that was joined only to put names beside ids, which changes no row."""
_ARITHMETIC = (exp.Mul, exp.Div, exp.Sub, exp.Add)


@dataclass
class Reads:
    labels: set[str] = field(default_factory=set)
    """Such as "type planet", "relation orbits" and "attribute mass"."""
    names: set[str] = field(default_factory=set)
    """Of the tables, columns and operations."""
    texts: list[str] = field(default_factory=list)
    numbers: set[float] = field(default_factory=set)
    given: list[tuple[str, str | None]] = field(default_factory=list)
    """Each column behind the result's own, with its label. The parts of a formula are not among them."""
    dates: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each date column that is read, with the other dates of its table."""
    formulas: list[str] = field(default_factory=list)
    """Arithmetic on several columns."""
    joins: int = 0
    parts: int = 0
    groups: int = 0


def reads_of(program: Program, catalog: Catalog) -> Reads:
    found = Reads()
    for step in steps_of(program):
        if step.operation == "sql":
            _add_query(found, parse_query(step.arguments[0]), catalog)
            continue
        found.names.add(step.operation)
        for parameter, value in zip(OPERATIONS[step.operation].parameters, step.arguments, strict=True):
            if value is not None and parameter.kind in ("type", "relation", "attribute"):
                found.labels.add(f"{parameter.kind} {value}")
                found.names.add(value)
            elif isinstance(value, str) and parameter.kind in ("text", "value"):
                found.texts.append(value)
            elif isinstance(value, int | float):
                found.numbers.add(float(value))
    return found


def _add_query(found: Reads, query: exp.Query, catalog: Catalog) -> None:
    views = [view for table in stored_tables(query) if (view := catalog.find(table.name))]
    named = {column.name.lower() for column in query.find_all(exp.Column)}
    columns = [column for part in query.selects for column in part.find_all(exp.Column)]
    selected = {column.name.lower() for column in columns if not _is_formula(_arithmetic_around(column))}
    for view in dict.fromkeys(views):
        found.labels.add(f"{'type' if view.holds == 'nodes' else 'relation'} {view.label}")
        found.names.add(view.name)
        dates = [column.name for column in view.shown if pa.types.is_temporal(column.type)]
        for key, column in view.columns.items():
            if key in named:
                found.names.add(column.name)
                found.labels |= {f"type {catalog.tables[table].label}" for table in column.refers}
                found.labels |= set(filter(None, [_label(view, column)]))
            if key in selected:
                found.given.append((column.name, _label(view, column)))
            if key in named and column.name in dates:
                found.dates.append((column.name, [other for other in dates if other.lower() not in named]))
    for value in query.find_all(exp.Literal):
        if not value.is_string:
            found.numbers.add(float(value.name))
        elif not value.find_ancestor(exp.TimeToStr, exp.Interval):
            found.texts.append(value.name)
    for part in query.find_all(*_ARITHMETIC):
        if _is_formula(part) and not part.find_ancestor(*_ARITHMETIC):
            plain = part.transform(
                lambda node: exp.column(node.name) if isinstance(node, exp.Column) else node
            )
            found.formulas.append(plain.sql("duckdb"))
    found.joins += sum(not join.alias_or_name.endswith(NAME_LOOKUP) for join in query.find_all(exp.Join))
    found.parts += len(list(query.find_all(exp.Select)))
    found.groups += len(list(query.find_all(exp.Group)))


def _arithmetic_around(column: exp.Column) -> exp.Expr:
    part: exp.Expr = column
    while outer := part.find_ancestor(*_ARITHMETIC):
        part = outer
    return part


def _is_formula(part: exp.Expr) -> bool:
    return len({column.name for column in part.find_all(exp.Column)}) > 1


def _label(view: View, column: Column) -> str | None:
    if column.relation:
        return f"relation {column.relation}"
    return column.attribute and f"attribute {EDGE_PREFIX * (view.holds == 'edges')}{column.attribute}"
