"""A labelling task: all that the prior, the agent and the memory may see of a graph.

Hidden labels and columns that are not node text are dropped here, so nothing later can leak them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_list, kind_of
from graphwright.graph_tools.query.operations.base import listed, quoted

HIDDEN = -1
MAX_CLASSES = 1000

_HEADINGS = ("title", "name", "headline", "subject")
_BODIES = ("abstract", "text", "description", "content", "body", "summary", "bio")
_NEVER_TEXT = re.compile(
    r"label|class|categor|topic|split|target|truth|gold|predict|answer|reason", re.IGNORECASE
)
_TITLE_LENGTH = 200


@dataclass(frozen=True, eq=False)
class Task:
    graph: Graph
    """The edges, the ids, each node's title as its name, and one attribute: `text`."""
    column: str
    classes: tuple[str, ...]
    descriptions: tuple[str, ...]
    """One for each class, empty where none was given."""
    labels: Indices
    """Each node's class, or HIDDEN."""

    @property
    def directed(self) -> bool:
        return bool(self.graph.directed)

    @cached_property
    def labelled(self) -> Indices:
        return np.flatnonzero(self.labels != HIDDEN)

    @cached_property
    def unlabelled(self) -> Indices:
        return np.flatnonzero(self.labels == HIDDEN)

    @cached_property
    def texts(self) -> list[str]:
        return list(self.graph.node_attributes["text"].to_pylist())

    def node(self, node_id: object) -> int:
        rows = self.graph.name_index.by_id.rows(str(node_id).encode(errors="replace").decode().strip())
        if not len(rows):
            raise InputError(f"There is no node with the id {quoted(str(node_id)[:100])}.")
        return int(rows[0])

    def id_of(self, node: int) -> str:
        return str(self.graph.ids[node].as_py())

    def title(self, node: int) -> str:
        return str(self.graph.names[node].as_py())


def make_task(
    graph: Graph,
    label: str = "label",
    text: Sequence[str] | None = None,
    classes: Mapping[str, str] | Sequence[str] | None = None,
    visible: Indices | None = None,
) -> Task:
    """`classes` maps names to descriptions. `visible` overrides which nodes' labels may be seen."""
    if not graph.node_count:
        raise InputError("The graph has no nodes to label.")
    described = dict(classes) if isinstance(classes, Mapping) else dict.fromkeys(classes or (), "")
    described = {str(name).strip(): str(about or "") for name, about in described.items()}
    shown = _visible_labels(graph, label, visible, required=not described)
    seen = sorted(set(pc.unique(shown).drop_null().to_pylist()))
    names = [*described, *(name for name in seen if name not in described)]
    if len(names) < 2:
        raise InputError(
            f"Labelling needs two classes or more, and the visible labels in {quoted(label)} "
            f"have {len(names)}. Label more nodes, or name the classes with --classes."
        )
    if len(names) > MAX_CLASSES:
        raise InputError(f"{quoted(label)} has {len(names):,} classes, and the limit is {MAX_CLASSES:,}.")
    codes = pc.index_in(shown, pa.array(names, pa.large_string())).fill_null(HIDDEN).to_numpy()
    about = tuple(described.get(name, "") for name in names)
    return Task(_with_text_alone(graph, _text_columns(graph, label, text)), label, tuple(names), about, codes)


def column_as_text(graph: Graph, name: str) -> pa.Array | None:
    """A node column by its name in any letter case, with null for an empty cell."""
    columns = dict(graph.node_attributes)
    if len(graph.type_names) > 1:
        columns.setdefault("type", pa.array(graph.type_names).take(graph.node_types))
    key = name if name in columns else next((k for k in columns if k.lower() == name.lower()), None)
    if key is None and name.lower() not in _HEADINGS[:2]:
        return None
    column = columns[key] if key else pc.if_else(pc.equal(graph.names, graph.ids), None, graph.names)
    if is_list(column):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
    column = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    return pc.if_else(pc.equal(column, ""), None, column)


def split_of(graph: Graph) -> pa.Array | None:
    """The `split` column in lower case, with "training" as "train" and "valid" and the like as "val"."""
    split = column_as_text(graph, "split")
    if split is None:
        return None
    return pc.replace_substring_regex(pc.utf8_lower(split), "^(train|val|test)[a-z]*$", r"\1").fill_null("")


def _visible_labels(graph: Graph, label: str, visible: Indices | None, *, required: bool) -> pa.Array:
    column = column_as_text(graph, label)
    if column is None:
        if required or label != "label":
            raise InputError(
                f"The nodes have no column {quoted(label)}. "
                f"Their columns are {listed(list(graph.node_attributes))}. "
                "Name the labels' column with --label, or the classes with --classes."
            )
        return pa.nulls(graph.node_count, pa.large_string())
    if visible is not None:
        return pc.if_else(pa.array(np.isin(np.arange(graph.node_count), visible)), column, None)
    split = split_of(graph)
    return column if split is None else pc.if_else(pc.equal(split, "train"), column, None)


def _text_columns(graph: Graph, label: str, chosen: Sequence[str] | None) -> list[pa.Array]:
    if chosen:
        names = [chosen] if isinstance(chosen, str) else list(chosen)
        if any(name.lower() in (label.lower(), "split") for name in names):
            raise InputError(
                f'{quoted(label)} and "split" cannot be node text: that would show hidden labels.'
            )
        if missing := [name for name in names if column_as_text(graph, name) is None]:
            columns = listed(list(graph.node_attributes))
            raise InputError(f"The nodes have no column {quoted(missing[0])}. Their columns are {columns}.")
        return [column_as_text(graph, name) for name in names]
    own = {name.lower() for name in graph.node_attributes}
    usual = [name for name in (*_HEADINGS, *_BODIES) if name in own and name != label.lower()]
    found = [column_as_text(graph, name) for name in usual]
    if not set(usual) & set(_BODIES) and "title" not in usual:
        others = [n for n in graph.node_attributes if n.lower() not in (label.lower(), *usual)]
        found += [column_as_text(graph, n) for n in others if _is_prose(n, graph.node_attributes[n])]
    named = column_as_text(graph, "name")
    labels = column_as_text(graph, label)
    from_labels = labels is not None and pc.all(pc.equal(named, labels)).as_py() is True
    if (
        not own & set(_HEADINGS[:2])
        and named is not None
        and named.null_count < len(named)
        and not from_labels
    ):
        found.insert(0, named)
    return found


def _is_prose(name: str, column: pa.Array) -> bool:
    """Mostly different cells of several words. A column of few values may be the labels by another name."""
    if kind_of(column) != "text" or is_list(column) or _NEVER_TEXT.search(name):
        return False
    cells = column.drop_null()[:2000]
    if not len(cells):
        return False
    return bool(
        len(pc.unique(cells)) > len(cells) / 2 and pc.mean(pc.count_substring(cells, " ")).as_py() >= 2
    )


def _with_text_alone(graph: Graph, columns: list[pa.Array]) -> Graph:
    empty = pa.repeat(pa.scalar("", pa.large_string()), graph.node_count)
    text = empty
    for column in columns:
        stop = pa.scalar(". ", pa.large_string())
        joined = pc.binary_join_element_wise(pc.utf8_rtrim(text, "."), column, stop)
        text = pc.coalesce(pc.if_else(pc.equal(text, ""), column, joined), text)
    titles = pc.utf8_slice_codeunits(pc.coalesce(*columns, empty), 0, _TITLE_LENGTH)
    return replace(
        graph,
        names=titles,
        node_types=np.zeros(graph.node_count, dtype=np.int8),
        type_names=("node",),
        node_attributes={"text": text},
        edge_attributes={},
    )
