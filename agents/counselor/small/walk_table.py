"""The nodes that a walk comes to, as one table for plain SQL."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
from sqlglot import exp

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.agents.counselor.small.state import SmallState
from graphwright.graph_tools.accounting.grammar import ASKS_FOR
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.describing import create_table
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.query.sql.checking import stored_tables
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.query.sql.tables import Column, View
from graphwright.graph_tools.query.walks import FIGURES, Walk
from graphwright.graph_tools.ranker.coverage import Term

_NAMED = 0.8
_COLUMNS = 20


def attributes_in(terms: Iterable[Term]) -> set[str]:
    """Those that the words name. A word for a type or a relation names none."""
    found = set()
    for term in terms:
        named = [label.partition(" ") for label, fit in term["fits"].items() if fit >= _NAMED]
        if all(kind == "attribute" for kind, _, _ in named):
            found |= {name for _, _, name in named[:1]}
    return found


def left_for_sql(
    walk: Walk, words: set[str], said: Mentioned, state: SmallState, context: CounselorContext
) -> Literal["none", "some", "all"]:
    """How much of the question the walk leaves, by the `words` that its program does not use."""
    attributes = attributes_in(term for term in state["terms"] if term["text"] in words)
    keys = {word.lower() for word in words}
    cues = [
        cue
        for cue in said.cues("extreme", "sum", "mean", "compare")
        if keys & {said.keys[at] for at in cue.span}
    ]
    cues = [cue for cue in cues if cue.kind != "sum" or walk.form != "count"]
    is_grouped = any(ASKS_FOR.get(key) == "each" for key in keys) or (
        said.has("each") and walk.form == "count"
    )
    is_grouped &= walk.find not in FIGURES
    if walk.find in ("route", "meeting") or not (attributes or cues or is_grouped):
        return "none"
    is_on_edges = any(name.startswith(EDGE_PREFIX) for name in attributes)
    if walk.find in ("direct", "links") and (is_on_edges or not attributes):
        return "all"
    if walk.find in FIGURES or walk.form == "exists" or (is_on_edges and not cues and len(attributes) == 1):
        return "all" if walk.find == "links" else "none"
    table = table_for(walk.nodes, context)
    if table and any(not column.refers and column.name not in ("id", "name") for column in table.shown):
        return "some"
    return "all" if is_grouped else "none"


def table_for(nodes: Program, context: CounselorContext) -> View | None:
    """The narrowest table that has all of the nodes, and their ids."""
    found, catalog = context.toolbox.interpreter.run(nodes), context.guide.catalog
    if not isinstance(found, Nodes) or not len(found):
        return None
    for view in sorted(catalog.of_type.values(), key=lambda view: view.size):
        if _ids(view, context.graph) and np.isin(found.members, np.concatenate(list(view.chunks()))).all():
            return view
    return None


def _ids(view: View, graph: Graph) -> str | None:
    """The column with the nodes' ids. In a user's own table, `id` may be another."""
    some = next(view.chunks())[:3]
    names = (name for name in ("node_id", "id") if name in view.columns)
    return next(
        (name for name in names if view.columns[name].read(some).to_pylist() == graph.ids_of(some)), None
    )


def _plain_columns(view: View) -> list[Column]:
    """Without those that lead to other rows, which would tempt the model to walk again."""
    return [column for column in view.shown if not column.refers or column.name == "name"][:_COLUMNS]


def described(view: View, context: CounselorContext) -> str:
    line = create_table(context.guide.catalog, view, _plain_columns(view))
    return line.replace(f" {view.name} (", " found (", 1).replace(" PRIMARY KEY", "")


def pattern_for(view: View, question: str, loose: Collection[str]) -> str:
    """For a query on the one table. It may test only for what the walk has left of the question."""
    columns = [
        c for c in _plain_columns(view) if c.name.isascii() and c.name.lower() not in ("id", "node_id")
    ]
    column = f"({'|'.join(c.name for c in columns)})"
    term = rf"{column}( [*/+-] {column})?"
    item = rf"({term}|COUNT\((\*|DISTINCT {column})\)|(SUM|AVG|MIN|MAX)\({term}\))"
    words = [word for word in loose if re.fullmatch(r"[\w -]+", word, re.ASCII)]
    numbers, names = ([word for word in words if test(word[0])] for test in (str.isdigit, str.isupper))
    flags = [c.name for c in columns if pa.types.is_boolean(c.type)]
    tests = [rf"(NOT )?({'|'.join(flags)})( = [01])?"] * bool(flags and words)
    tests += [rf"{column} ([<>]=?|!?=) '?[0-9][0-9.-]*'?"] * bool(numbers)
    tests += [rf"{column} LIKE '%?({'|'.join(names)})%?'"] * bool(names)
    test = f"({'|'.join(tests)})"
    where = f"( WHERE {test}( (AND|OR) {test})?)?" * bool(tests)
    is_grouped = any(
        key in ("each", "by", "most") or ASKS_FOR.get(key) == "each" for key in words_of(question)
    )
    group = f"( GROUP BY {column})?" * is_grouped
    return (
        rf"^SELECT {item}(, {item}){{0,3}} FROM found{where}"
        rf"{group}( ORDER BY {item}( ASC| DESC)?)?( LIMIT [0-9]+)?;?$"
    )


def over_walk(query: exp.Query, view: View, graph: Graph) -> exp.Query:
    """The query, with `found` as the rows of the table that are in `input1`."""
    tables = list(stored_tables(query))
    if not tables or any(table.name.lower() != "found" for table in tables):
        raise ProgramError("The query must read the table found, and no other.")
    for table in tables:
        alias = table.alias_or_name
        table.set("this", exp.to_identifier(view.name))
        table.set("alias", exp.TableAlias(this=exp.to_identifier(alias)))
        if table.parent_select:
            ids = exp.column(_ids(view, graph) or "id", alias)
            table.parent_select.where(ids.isin(query="SELECT id FROM input1"), copy=False)
    return query
