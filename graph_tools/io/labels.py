"""All of a node's labels, and the caption that a drawing tool shows for it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column, NodeColumns
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import NAME, SPLIT, TYPE, chosen_name, find_name, personal_name
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text

_CAPTIONS = ("label", "caption", "shared_name")
_SERIAL = r"^(?i:n|v|node)?[-_: ]*[\d.:n]+$"
_TOOLTIP = r"<(br|b|p|div|span|a|table)\b[^>]*>"


def labels_in(cell: Any) -> list[str]:
    """The labels in a list, in Neo4j's `:A:B`, or in Neptune's `A::B` or `A;B`."""
    if isinstance(cell, str):
        cell = re.split(":" if cell.startswith(":") else "::|;", cell)
    return _distinct(cell)


def _distinct(cell: Any) -> list[str]:
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    items = cell if isinstance(cell, list | tuple) else [cell]
    return list(dict.fromkeys(filter(None, map(id_text, items))))


def with_labels(nodes: NodeColumns, labels: Sequence[Any], listed_as: str = "labels") -> NodeColumns:
    """Each item is a node's label or labels. A node that has several also lists them in an attribute."""
    rows = [_distinct(cell) for cell in labels]
    if not any(row[1:] for row in rows):
        return replace(nodes, types=pa.array([row[0] if row else None for row in rows], pa.string()))
    types, several = (
        pa.array([row if row[least:] else None for row in rows], pa.list_(pa.string())) for least in (0, 1)
    )
    return replace(nodes, types=types, attributes={listed_as: several, **nodes.attributes})


def labelled(nodes: NodeColumns, columns: Mapping[str, Any], options: ReadOptions) -> NodeColumns:
    """The nodes with the labels that their attributes give, where those are several.

    A list named `labels` may as well hold tags or classes. So it counts only if it includes the node's
    type, or if nodes have no type and no split, and every one has such a list.
    """
    kind = chosen_name(columns, options.type, TYPE, "node's type")
    cells = _cells(columns[kind]) if kind else []
    own = list(map(labels_in if kind == "labelV" else _distinct, cells))
    if name := None if options.type else find_name(columns, ("labels", "types")):
        given = _cells(columns[name])
        lists = [labels_in(cell) if _is_several(cell) else [] for cell in given]
        if not kind and all(lists) and not find_name(columns, SPLIT):
            return with_labels(nodes, lists, name)
        pairs = list(zip(own, lists, strict=True)) if kind else []
        if any(more for _, more in pairs) and all(set(one) & set(more) for one, more in pairs if more):
            return with_labels(nodes, [one + more for one, more in pairs], name)
    if any(row[1:] for row in own) or any(map(_is_several, cells)):
        return with_labels(nodes, own)
    return nodes


def _cells(column: Any) -> list[Any]:
    return column if isinstance(column, list) else list(column.to_pylist())


def _is_several(cell: Any) -> bool:
    if isinstance(cell, list | tuple | set | frozenset):
        return all(isinstance(item, str) for item in cell)
    return isinstance(cell, str) and cell.startswith(":")


def captioned(nodes: NodeColumns, columns: Mapping[str, Any], options: ReadOptions) -> NodeColumns:
    """Nodes without a name go by their caption. In such tools, a `title` is a tooltip or a property."""
    if options.name or find_name(columns, SPLIT):
        return nodes
    names = None if nodes.names is None else nodes.names.cast(pa.string())
    is_named = bool(find_name(columns, NAME) or personal_name(columns))
    if names is not None and not is_named:
        names = pc.if_else(pc.match_substring_regex(names, _TOOLTIP), None, names)
    for usual in _CAPTIONS:
        if (found := find_name(columns, [usual])) and _tells_apart(shown := as_text(columns[found]), nodes):
            repeats = len(pc.unique(shown.drop_null())) < len(shown) - shown.null_count
            order = [names, shown] if is_named or repeats else [shown, names]
            return replace(nodes, names=pc.coalesce(*(column for column in order if column is not None)))
    return replace(nodes, names=names)


def _tells_apart(captions: Column, nodes: NodeColumns) -> bool:
    """A label may also be a class, which must not leak into names. Classes repeat, and names seldom do."""
    given = captions.drop_null()
    if 3 * len(pc.unique(given)) <= 2 * len(given) or matches_all(given, r"^[-\d.,]+$"):
        return False
    return 2 * len(given) >= len(captions) or matches_all(nodes.ids, _SERIAL)
