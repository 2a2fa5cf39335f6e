"""The nodes of a node table."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, NodeColumns, counted
from graphwright.graph_tools.io.contents import ID, NAME, TYPE, describe_nodes
from graphwright.graph_tools.io.end_kinds import as_labels
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ReadOptions, assumed
from graphwright.graph_tools.io.text_table import TextTable

_REMEDY = "Correct one, or pass --assume first-row or --assume last-row to keep only that row of each id."


def nodes_of(table: TextTable, key: str, options: ReadOptions) -> NodeColumns:
    """The build merges the rows of one id, unless they disagree."""
    ids = table.filled(key)
    if (first := assumed("first-row", "last-row")) is not None:
        rows = pc.index_in(pc.unique(ids), ids if first else ids[::-1]).to_numpy()
        if len(rows) < len(ids):
            note(table.path, f"skipped {counted(len(ids) - len(rows), 'row')} with the id of another.")
            table = table.only(np.sort(rows if first else len(ids) - 1 - rows))
    chosen = [table.require(name) for name in (options.name, options.type) if name]
    others = [name for name in table.columns if name != key or name in (table.find("title"), *chosen)]
    nodes = describe_nodes(table.columns[key], others, table.columns.__getitem__, table.typed, options)
    if nodes.types is not None and table.find(options.type or "type", *TYPE):
        nodes = replace(nodes, types=_labels(table, nodes, options))
    return replace(nodes, place=table.where, remedy=_REMEDY)


def _labels(table: TextTable, nodes: NodeColumns, options: ReadOptions) -> Column:
    """The types, as lists where a cell holds a list or an id has a row for each of its types."""
    assert nodes.types is not None
    name = table.require(options.type) if options.type else table.require(*TYPE)
    if name in table.values or pc.all(pc.starts_with(nodes.types, "[")).as_py():
        lists = table.typed(name)
        if pa.types.is_nested(lists.type) and "string" in str(lists.type):
            return lists
    if len(pc.unique(nodes.ids)) == len(nodes.ids):
        return nodes.types
    first = pc.index_in(nodes.ids, nodes.ids)
    clash = pc.not_equal(nodes.types, nodes.types.take(first))
    if nodes.names is not None:
        clash = pc.and_(clash, pc.not_equal(nodes.names, nodes.names.take(first)).fill_null(True))
    row = pc.index(clash, True).as_py()
    if row >= 0 and assumed("same-ids", "separate-ids") is not True:
        earlier = first[row].as_py()
        raise InputError(
            f"{table.where(row)}: the id {nodes.ids[row].as_py()!r} is a {nodes.types[row].as_py()!r} "
            f"here, and a {nodes.types[earlier].as_py()!r} at {table.where(earlier)}, so an edge cannot say "
            "which it means. Make the ids differ, or give the edges the columns source_type and target_type."
            + " If it is one node with both types, pass --assume same-ids."
            * (nodes.names is None)
        )
    return as_labels(nodes.types)


def together(nodes: NodeColumns, more: NodeColumns) -> NodeColumns:
    """The rows of both. The build merges those of one id."""

    def stacked(one: Column | None, other: Column | None) -> Column | None:
        if (given := other if one is None else one) is None:
            return None
        sized = ((one, len(nodes.ids)), (other, len(more.ids)))
        parts = (
            pa.nulls(size, given.type) if part is None else part.cast(given.type) for part, size in sized
        )
        return pa.chunked_array(
            [chunk for part in parts for chunk in pa.chunked_array(part).chunks], given.type
        )

    def place(row: int) -> str:
        part, at = (nodes, row) if row < len(nodes.ids) else (more, row - len(nodes.ids))
        return part.place(at) if part.place else "an edge"

    attributes = {**nodes.attributes, **more.attributes}
    return replace(
        nodes,
        ids=stacked(nodes.ids, more.ids),
        names=stacked(nodes.names, more.names if nodes.names is None else None),
        types=stacked(nodes.types if more.types is None else None, more.types),
        attributes={n: stacked(nodes.attributes.get(n), more.attributes.get(n)) for n in attributes},
        place=place,
    )


def id_column(table: TextTable, ends: list[Column], options: ReadOptions) -> str:
    """The chosen column, one with a usual name or, failing that, the one whose values the edges use."""
    if name := table.require(options.id) if options.id else table.find(*ID):
        return name
    used = pa.chunked_array([chunk for end in ends for chunk in end[:1000].chunks], pa.string()).drop_null()
    # A header that is itself an end of an edge is really the first node.
    if not count_in(used, pa.array(list(table.columns)[:1])):
        candidates = dict.fromkeys([table.find(*NAME), table.find("title"), next(iter(table.columns))])
        counts = {name: count_in(used, table.columns[name]) for name in candidates if name}
        best = max(counts, key=counts.__getitem__)
        if counts[best] > len(used) / 2 or best == table.find(*NAME):
            return best
    return table.require(*ID)


def count_in(cells: Column, values: Column) -> int:
    return int(pc.sum(pc.is_in(cells, pc.unique(values))).as_py() or 0)
