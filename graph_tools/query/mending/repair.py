"""From what a model wrote to a query that runs. One that runs already keeps its meaning."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

from sqlglot import exp
from sqlglot.errors import SqlglotError

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending import sqlite_forms
from graphwright.graph_tools.query.mending.joins import settle_joins
from graphwright.graph_tools.query.mending.literals import respell
from graphwright.graph_tools.query.mending.names import settle_columns, settle_tables
from graphwright.graph_tools.query.mending.scope import Repair, Scope, scopes_of
from graphwright.graph_tools.query.sql.checking import parse_query, written
from graphwright.graph_tools.query.sql.tables import View

T = TypeVar("T")


def mend(
    guide: Guide, text: str, run: Callable[[str], T], inputs: Mapping[str, View] | None = None
) -> tuple[T, Repair]:
    """What `run` gives for a query in DuckDB's SQL, and what was done to the query.

    A repair is tried only after `run` has failed, and the query is run again only if the repair has
    said what it did.
    """
    repair = Repair(guide, inputs or {}, parse_query(text))
    try:
        return _first_to_run(text, repair, run), repair
    except (SqlglotError, RecursionError, AttributeError, LookupError, TypeError) as error:
        # sqlglot parses many a malformed query, and the parts that it lacks show only here.
        raise ProgramError("The query is not well formed.") from error


def _first_to_run(text: str, repair: Repair, run: Callable[[str], T]) -> T:
    _apply(respell, repair)
    try:
        return run(written(repair.query) if repair.changes else text)
    except ProgramError as error:
        failure = error
    for step in (
        _bind,
        sqlite_forms.settle_groups,
        sqlite_forms.settle_types,
        sqlite_forms.settle_subqueries,
    ):
        before = len(repair.changes)
        _apply(step, repair)
        if len(repair.changes) > before:
            _apply(respell, repair)
            try:
                return run(_plainly(repair))
            except ProgramError as error:
                failure = error
    raise failure


def _apply(step: Callable[[Scope], None], repair: Repair) -> None:
    for scope in scopes_of(repair.query, repair):
        step(scope)


def _bind(scope: Scope) -> None:
    settle_tables(scope)
    settle_columns(scope)
    settle_joins(scope)


def _plainly(repair: Repair) -> str:
    """Without the tables' names before the columns, where only one table is read."""
    query = repair.query.copy()
    if len(list(query.find_all(exp.Table, exp.Select))) == 2 and not query.find(exp.Alias):
        for column in query.find_all(exp.Column):
            column.set("table", None)
    return written(query)
