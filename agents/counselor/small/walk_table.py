"""The nodes that a walk comes to, as one table for plain SQL."""

from __future__ import annotations

from typing import Literal

import numpy as np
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
from graphwright.graph_tools.query.sql.tables import View
from graphwright.graph_tools.query.walks import FIGURES, Walk

_NAMED = 0.8
_COLUMNS = 20


def left_for_sql(
    walk: Walk, words: set[str], said: Mentioned, state: SmallState, context: CounselorContext
) -> Literal["none", "some", "all"]:
    """How much of the question the walk leaves, by the `words` that its program does not use."""
    fits = (item for term in state["terms"] if term["text"] in words for item in term["fits"].items())
    attributes = {
        label.partition(" ")[2] for label, fit in fits if label.startswith("attribute ") and fit >= _NAMED
    }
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


def described(view: View, context: CounselorContext) -> str:
    """Without the columns that lead to other rows, which would tempt the model to walk again."""
    columns = [column for column in view.shown if not column.refers or column.name == "name"][:_COLUMNS]
    line = create_table(context.guide.catalog, view, columns)
    return line.replace(f" {view.name} (", " found (", 1).replace(" PRIMARY KEY", "")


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
