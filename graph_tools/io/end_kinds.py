"""The kinds of an edge table's ends: user 1 is not movie 1, but an employee can be a manager."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import PARTIES, is_role, paired_ends, words_of
from graphwright.graph_tools.io.ends import Pair, are_usual
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import assumed
from graphwright.graph_tools.io.text_table import TextTable

# These only spare the user a question: columns with other names stop the load.
_THINGS = {
    *("item", "product", "movie", "film", "book", "song", "track", "paper", "article", "post", "page"),
    *("course", "project", "order", "event", "game", "group", "team", "company", "department", "store"),
}
_ANSWERS = ("separate-ids", "same-ids")
_SAMPLE = 100_000
_BEYOND_CHANCE = 10


def kind_of(column: str) -> str:
    """`case` for `case_id`."""
    words = words_of(column)
    return "_".join(words[:-1]) if words[1:] and words[-1] == "id" else column


def beside(table: TextTable, ends: Pair, *whats: str) -> list[Column] | None:
    """The columns that give each end's type or name, such as `head_type` and `tail_type`."""
    names = [table.find(*(f"{kind_of(end)}_{what}" for what in whats)) for end in ends]
    return [table.columns[name] for name in names if name] if all(names) and names[0] != names[1] else None


def nodes_of_ends(table: TextTable, ends: Pair, edges: EdgeColumns) -> tuple[NodeColumns | None, EdgeColumns]:
    """The nodes, if the table gives them types or names, and the edges with the ids that they then have."""
    types, names = beside(table, ends, "type", "kind"), beside(table, ends, "name")
    if len(edges.sources) != len(table) or not len(table):
        return None, edges
    if types is None and _are_two_kinds(table, ends):
        types = [pa.chunked_array([pa.repeat(kind_of(end), len(table))]) for end in ends]
    elif types is None and names is None:
        return None, edges
    sides = [edges.sources, edges.targets]
    given = {"id": sides, "type": types, "name": names}
    both = pa.concat_tables(pa.table({k: c[at] for k, c in given.items() if c}) for at in (0, 1))
    nodes = both.group_by(both.column_names, use_threads=False).aggregate([])
    ids, shown = nodes["id"], nodes["name"] if names else None
    kinds = nodes["type"] if types else None
    if types and _are_separate(table, nodes, sides):
        plain = pc.binary_join_element_wise(kinds, ids, " ") if matches_all(ids, r"^\d+$") else ids
        shown, ids = plain if shown is None else shown, qualified(kinds, ids)
        edges = replace(edges, sources=qualified(types[0], sides[0]), targets=qualified(types[1], sides[1]))
    if shown is not None:
        # A node that is spelt in several ways has the first for its name. The edges keep them all.
        shown = shown.take(pc.index_in(ids, pc.if_else(shown.is_valid(), ids, None)))
    return NodeColumns(ids, shown, None if kinds is None else as_labels(kinds)), edges


def as_labels(types: Column) -> pa.Array:
    """Each type as a list of one, so that the types of rows with one id are united."""
    types = pa.chunked_array(types).combine_chunks()
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(types.is_valid())).astype("i4"), types.drop_null())


def qualified(types: Column, ids: Column) -> Column:
    return pc.coalesce(pc.binary_join_element_wise(types, ids, ":"), ids)


def _are_separate(table: TextTable, nodes: pa.Table, sides: list[Column]) -> bool:
    """Whether an id that comes with two types stands for two nodes."""
    counts = nodes.group_by("id", use_threads=False).aggregate([("type", "count_distinct")])
    shared = counts.filter(pc.field("type_count_distinct") > 1)["id"]
    answer = assumed(*_ANSWERS)
    if not len(shared) or answer is False:
        return False
    example = shared[0].as_py()
    one, other = pc.unique(nodes.filter(pc.field("id") == example)["type"]).drop_null().to_pylist()[:2]
    if answer or matches_all(shared, r"^\d+$"):
        note(
            table.path, f"each type has its own ids, so {one}:{example} and {other}:{example} are two nodes."
        )
        return True
    row = pc.index(pc.or_(*(pc.equal(side, example) for side in sides)), True).as_py()
    raise InputError(
        f"{table.where(row)}: {example!r} has the type {one!r} and also {other!r}. Pass --assume same-ids if "
        "it is one node with both types, or --assume separate-ids if it is two."
    )


def _are_two_kinds(table: TextTable, ends: Pair) -> bool:
    """Whether the end columns each number their own kind of thing."""
    answer = assumed(*_ANSWERS)
    if answer is not None or are_usual(table, *ends) or paired_ends(ends) or not table.has_header:
        return bool(answer)
    sources, targets = (table.columns[end] for end in ends)
    if not all(matches_all(cells[:_SAMPLE], r"^\d+$") for cells in (sources, targets)):
        return False
    one, other = ({word.removesuffix("s") for word in words_of(kind_of(end))} for end in ends)
    if (one <= PARTIES and other <= _THINGS) or (other <= PARTIES and one <= _THINGS):
        return pc.any(pc.is_in(sources, pc.unique(targets).drop_null())).as_py() is True
    if one <= other or other <= one or any(map(is_role, ends)) or _avoids_loops(sources, targets):
        return False
    row = pc.index(pc.is_in(sources, pc.unique(targets).drop_null()), True).as_py()
    if row < 0:
        return False
    raise InputError(
        f"{table.where(row)}: {sources[row].as_py()} stands in both {ends[0]!r} and {ends[1]!r}. Pass "
        "--assume same-ids if it is one node, or --assume separate-ids if each column has its own numbers."
    )


def _avoids_loops(sources: Column, targets: Column) -> bool:
    """Two numberings meet in some rows by chance. With one, those would be edges from a node to itself."""
    sources, targets = sources[:_SAMPLE], targets[:_SAMPLE]
    ids = pc.unique(sources)
    one, other = (
        np.bincount(pc.index_in(c, ids).drop_null(), minlength=len(ids)) for c in (sources, targets)
    )
    return (
        bool(one @ other / len(sources) > _BEYOND_CHANCE) and not pc.any(pc.equal(sources, targets)).as_py()
    )
