"""A labelling task: all that the prior, the agent and the memory may see of a graph.

Hidden labels, and columns that repeat them, are dropped here, so nothing later can leak them.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.embedders import embedder_named
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import DEFAULT_TYPE
from graphwright.graph_tools.graph.families import kinds_of
from graphwright.graph_tools.graph.store import Graph, folded
from graphwright.graph_tools.graph.values import is_list, kind_of
from graphwright.graph_tools.labelling.lists import SEPARATORS, is_bracketed, items_of, separator_of
from graphwright.graph_tools.labelling.placeholders import placeholders
from graphwright.graph_tools.labelling.screening import Selection, select
from graphwright.graph_tools.labelling.splits import mask_columns, split_from
from graphwright.graph_tools.query.operations.base import listed, quoted

HIDDEN = -1
MAX_CLASSES = 1000
MAX_SEVERAL = 200
"""Where a node may have several labels, each class is fitted apart."""
JOINER = "|"

_HEADINGS = ("title", "name", "headline", "subject")
_BODIES = ("abstract", "text", "description", "content", "body", "summary", "bio")
_NEVER_TEXT = re.compile(
    r"label|class|categor|topic|split|target|truth|gold|predict|answer|reason", re.IGNORECASE
)
_TITLE_LENGTH = 200


class UnknownNode(InputError):
    """No node has that id, or none that is being labelled."""


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """What else a user may say of a task. `graph_agent` describes each field."""

    features: Sequence[str] | None = None
    node_type: str | None = None
    multi_label: bool = False
    embedder: str | None = None


@dataclass(frozen=True, eq=False)
class Task:
    graph: Graph
    """The edges, the ids, each node's title as its name, and one attribute: `text`."""
    column: str
    classes: tuple[str, ...]
    descriptions: tuple[str, ...]
    """One for each class, empty where none was given."""
    labels: Indices
    """Each node's class, or HIDDEN. Where a node has several, this is the first."""
    sets: NDArray[np.bool_] | None
    """Nodes x classes, if a node may have several labels."""
    features: Selection
    wanted: NDArray[np.bool_]
    """The nodes of the type that is being labelled, or all of them."""
    types: Indices
    """Each node's type, or zeros where the types are the labels."""
    weights: NDArray[np.float64] | None
    """Each edge's weight, with NaN for none."""
    embedder: str
    text_columns: tuple[str, ...]
    known_columns: frozenset[str]
    """The names of all the graph's columns, in lower case, so that a new node may bring its whole row."""
    offered: Mapping[str, pa.Array] = field(default_factory=dict)
    """The columns that `features` was chosen from, less the copies of the labels."""
    corrected: Mapping[int, str] = field(default_factory=dict)
    """The nodes whose label a person gave, each with the graph's own label or an empty one."""

    @property
    def directed(self) -> bool:
        return bool(self.graph.directed)

    @cached_property
    def labelled(self) -> Indices:
        return np.flatnonzero(self.labels != HIDDEN)

    @cached_property
    def unlabelled(self) -> Indices:
        """The nodes to label."""
        return np.flatnonzero((self.labels == HIDDEN) & self.wanted)

    @cached_property
    def peers(self) -> Indices:
        """Of the nodes to label, those of a type that has labels."""
        return self.unlabelled[self.is_like_labelled[self.unlabelled]]

    @cached_property
    def is_like_labelled(self) -> NDArray[np.bool_]:
        return np.isin(self.types, self.types[self.labelled]) if len(self.labelled) else self.wanted

    @cached_property
    def texts(self) -> list[str]:
        return list(self.graph.node_attributes["text"].to_pylist())

    @cached_property
    def has_text(self) -> bool:
        return any(self.texts)

    def node(self, node_id: object) -> int:
        rows = self.graph.name_index.rows_of_ids([str(node_id).encode(errors="replace").decode().strip()])
        if rows[0] < 0:
            raise UnknownNode(f"There is no node with the id {quoted(str(node_id)[:100])}.")
        return int(rows[0])

    def wanted_node(self, node_id: object) -> int:
        if not self.wanted[node := self.node(node_id)]:
            raise UnknownNode(
                f"The node {quoted(self.id_of(node))} is not of the type that is being labelled."
            )
        return node

    def id_of(self, node: int) -> str:
        return str(self.graph.ids[node].as_py())

    def label_of(self, node: int) -> str:
        """A labelled node's label, or all of them."""
        codes = [self.labels[node]] if self.sets is None else np.flatnonzero(self.sets[node])
        return JOINER.join(self.classes[code] for code in codes)

    def only(self, code: int) -> Task:
        """Where a node may have several labels: the task of telling whether it has this one."""
        assert self.sets is not None
        name, having = self.classes[code], self.sets[:, code]
        # A class with no example was not considered when the labels were given, so its name must find it.
        labels = np.where((self.labels == HIDDEN) | ~having.any(), HIDDEN, having)
        about = ("", self.descriptions[code])
        return replace(self, classes=(f"not {name}", name), descriptions=about, labels=labels, sets=None)

    def shows(self, labels: Mapping[str, str]) -> bool:
        """Whether each of these ids still has that label, and visibly."""
        try:
            nodes = [(self.node(node), label) for node, label in labels.items()]
        except InputError:
            return False
        return all(self.labels[node] != HIDDEN and self.label_of(node) == label for node, label in nodes)

    def title(self, node: int) -> str:
        return str(self.graph.names[node].as_py())


def make_task(
    graph: Graph,
    label: str = "label",
    text: Sequence[str] | None = None,
    classes: Mapping[str, str] | Sequence[str] | None = None,
    visible: Indices | None = None,
    options: TaskOptions | None = None,
) -> Task:
    """`classes` maps names to descriptions. `visible` overrides which nodes' labels may be seen."""
    options = options or TaskOptions()
    if not graph.node_count:
        raise InputError("The graph has no nodes to label.")
    described = dict(classes) if isinstance(classes, Mapping) else dict.fromkeys(classes or (), "")
    described = {str(name).strip(): str(about or "") for name, about in described.items()}
    wanted = of_type(graph, options.node_type)
    shown = _visible(graph, label, visible, required=not described) & wanted
    given = label_lists(graph, label, np.flatnonzero(shown), several=options.multi_label, known=described)
    kinds = kinds_of(graph)
    if given and options.node_type is None and label.lower() != "type":
        # Nothing says that the classes apply to a type with no example. A node of no type may be of any.
        untyped = (np.array(graph.type_names) == DEFAULT_TYPE)[graph.node_types]
        hidden = np.flatnonzero(~shown & np.asarray(pc.is_valid(column_as_text(graph, label))))
        wanted = untyped | np.isin(kinds, kinds[np.append(hidden, list(given))])
    names = [*described, *sorted({name for names in given.values() for name in names} - set(described))]
    check_classes(names, label, several=options.multi_label)
    places = {name: place for place, name in enumerate(names)}
    codes = np.full(graph.node_count, HIDDEN, np.int32)
    codes[list(given)] = [places[names[0]] for names in given.values()]
    sets = np.zeros((graph.node_count, len(names)), bool) if options.multi_label else None
    if sets is not None:
        for node, own in given.items():
            sets[node, [places[name] for name in own]] = True
    texts = _text_columns(graph, label, text)
    task = Task(
        _with_text_alone(graph, list(texts.values())),
        label,
        tuple(names),
        tuple(described.get(name, "") for name in names),
        codes,
        sets,
        Selection(),
        wanted,
        kinds * (label.lower() != "type"),
        _edge_weights(graph),
        embedder_named(options.embedder),
        tuple(texts),
        frozenset(name.lower() for name in (*graph.node_attributes, *texts, "id", "name", "type", label)),
    )
    offered = _feature_columns(graph, label, options.features, list(texts))
    firsts = [names[0] for names in given.values()]
    chosen = select(offered, task.labelled, firsts, task.peers, named=options.features is not None)
    copies = chosen.left_out.keys() & chosen.telling
    return replace(task, features=chosen, offered={n: c for n, c in offered.items() if n not in copies})


def of_type(graph: Graph, name: str | None) -> NDArray[np.bool_]:
    """The nodes of a type, in any letter case. None stands for every type."""
    if name is None:
        return np.ones(graph.node_count, bool)
    if not (alike := [known for known in graph.type_names if folded(known) == folded(name)]):
        raise InputError(
            f"There is no node of the type {quoted(name)}. The types are {listed(graph.type_names)}."
        )
    return np.isin(
        np.arange(graph.node_count), np.concatenate([graph.nodes_of_type(known) for known in alike])
    )


def label_lists(
    graph: Graph, label: str, nodes: Indices, *, several: bool, known: Collection[str] = ()
) -> dict[int, list[str]]:
    """The labels of those of the nodes that have any, in the order of the nodes."""
    column = _column(graph, label)
    if column is None:
        return {}
    cells = (column if is_list(column) else _as_text(column)).take(nodes).to_pylist()
    mark = None
    if several:
        # A class that the user named may have a comma in it.
        texts = [
            cell for cell in cells if isinstance(cell, str) and cell not in known and not is_bracketed(cell)
        ]
        mark = separator_of(texts) or next((m for m in SEPARATORS if any(m in text for text in texts)), None)
    found = {}
    for node, cell in zip(nodes.tolist(), cells, strict=True):
        items = [cell] if isinstance(cell, str) and cell in known else items_of(cell, mark)
        if not several and isinstance(cell, str) and not re.match(r"""[\[{]\s*["'\]}]""", cell):
            items = [cell]  # Unquoted text in brackets may be a name, such as "[0, 10]" or "[deleted]".
        if len(items) > 1 and not several:
            raise InputError(
                f"The node {quoted(graph.ids[node].as_py())} has {len(items)} labels in {quoted(label)}. "
                "Give --multi-label (multi_label=True in Python), or keep one label for each node."
            )
        if items:
            found[node] = items
    names = {item for items in found.values() for item in items}
    blank, spelt = placeholders(names, label, known), one_spelling(names, known)
    kept = {
        node: list(dict.fromkeys(spelt[item] for item in items if item not in blank))
        for node, items in found.items()
    }
    return {node: items for node, items in kept.items() if items}


def one_spelling(names: Collection[str], known: Collection[str]) -> dict[str, str]:
    """`Spam` and `spam` are one class, unless the user named both. In a code such as `Aa`, case counts."""
    usual: dict[str, str] = {}
    for name in [*known, *sorted(names)]:
        usual.setdefault(name.casefold(), name)
    return {name: name if name in known or len(name) < 3 else usual[name.casefold()] for name in names}


def check_classes(names: Sequence[str], label: str, *, several: bool) -> None:
    if len(names) < 2:
        raise InputError(
            f"Labelling needs two classes or more, and the visible labels in {quoted(label)} "
            f"have {len(names)}. Label more nodes, or name the classes with --classes."
        )
    if len(names) > (limit := MAX_SEVERAL if several else MAX_CLASSES):
        hint = " They look like lists: try --multi-label." if not several and separator_of(names) else ""
        raise InputError(f"{quoted(label)} has {len(names):,} classes, and the limit is {limit:,}.{hint}")


def column_as_text(graph: Graph, name: str) -> pa.Array | None:
    """A node column by its name in any letter case, with null for an empty cell."""
    column = _column(graph, name)
    return None if column is None else _as_text(column)


def _column(graph: Graph, name: str) -> pa.Array | None:
    columns = graph.node_attributes
    key = name if name in columns else next((k for k in columns if k.lower() == name.lower()), None)
    if key is not None:
        return columns[key]
    if name.lower() == "type" and len(graph.type_names) > 1:
        return pa.array(graph.type_names).take(graph.node_types)
    if name.lower() in _HEADINGS[:2]:
        return pc.if_else(pc.equal(graph.names, graph.ids), None, graph.names)
    return None


def _as_text(column: pa.Array) -> pa.Array:
    if is_list(column):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
    column = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    return pc.if_else(pc.equal(column, ""), None, column)


def split_of(graph: Graph) -> pa.Array | None:
    """The `split` column in lower case, with "training" as "train" and the like. Masks stand in for it."""
    split = column_as_text(graph, "split")
    if split is None:
        return split_from(
            {n: column_as_text(graph, n) for n in mask_columns(graph.node_attributes)}, graph.ids
        )
    return pc.replace_substring_regex(pc.utf8_lower(split), "^(train|val|test)[a-z]*$", r"\1").fill_null("")


def _visible(graph: Graph, label: str, visible: Indices | None, *, required: bool) -> NDArray[np.bool_]:
    if _column(graph, label) is None and (required or label != "label"):
        raise InputError(
            f"The nodes have no column {quoted(label)}. "
            f"Their columns are {listed(list(graph.node_attributes))}. "
            "Name the labels' column with --label, or the classes with --classes."
        )
    if visible is not None:
        return np.isin(np.arange(graph.node_count), visible)
    split = split_of(graph)
    return np.ones(graph.node_count, bool) if split is None else np.asarray(pc.equal(split, "train"))


def _named_columns(graph: Graph, label: str, chosen: Sequence[str], role: str) -> dict[str, pa.Array]:
    names = [chosen] if isinstance(chosen, str) else list(chosen)
    if any(name.lower() in (label.lower(), "split") for name in names):
        raise InputError(f'{quoted(label)} and "split" cannot be {role}: that would show hidden labels.')
    if missing := [name for name in names if _column(graph, name) is None]:
        columns = listed(list(graph.node_attributes), missing[0])
        raise InputError(f"The nodes have no column {quoted(missing[0])}. Their columns are {columns}.")
    return {name: _column(graph, name) for name in names}


def _feature_columns(
    graph: Graph, label: str, chosen: Sequence[str] | None, texts: Sequence[str]
) -> dict[str, pa.Array]:
    if chosen is not None:
        none = chosen == "none" or list(chosen) == ["none"]
        return {} if none else _named_columns(graph, label, chosen, "features")
    taken = {name.lower() for name in (label, "split", *texts, *_HEADINGS[:2])}
    if split_of(graph) is not None:
        taken |= {name.lower() for name in mask_columns(graph.node_attributes)}
    names = [*graph.node_attributes, *["type"] * (len(graph.type_names) > 1)]
    return {name: _column(graph, name) for name in names if name.lower() not in taken}


def _edge_weights(graph: Graph) -> NDArray[np.float64] | None:
    for name, column in graph.edge_attributes.items():
        if name.lower() == "weight" and kind_of(column) == "number" and not is_list(column):
            return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    return None


def _text_columns(graph: Graph, label: str, chosen: Sequence[str] | None) -> dict[str, pa.Array]:
    if chosen:
        return {name: _as_text(c) for name, c in _named_columns(graph, label, chosen, "node text").items()}
    own = {name.lower() for name in graph.node_attributes}
    usual = [name for name in (*_HEADINGS, *_BODIES) if name in own and name != label.lower()]
    found = {name: column_as_text(graph, name) for name in usual}
    if not set(usual) & set(_BODIES) and "title" not in usual:
        others = [n for n in graph.node_attributes if n.lower() not in (label.lower(), *usual)]
        found |= {n: column_as_text(graph, n) for n in others if _is_prose(n, graph.node_attributes[n])}
    named = column_as_text(graph, "name")
    labels = column_as_text(graph, label)
    from_labels = labels is not None and pc.all(pc.equal(named, labels)).as_py() is True
    if (
        not own & set(_HEADINGS[:2])
        and named is not None
        and named.null_count < len(named)
        and not from_labels
    ):
        return {"name": named, **found}
    return found


def _is_prose(name: str, column: pa.Array) -> bool:
    """Mostly different cells of several words. A column of few values may be the labels by another name."""
    if kind_of(column) != "text" or is_list(column) or _NEVER_TEXT.search(name):
        return False
    cells = column.drop_null()[:2000]
    if not len(cells):
        return False
    if pc.all(pc.match_substring_regex(cells, r"^[-+\d\s.,;|eE\[\](){}]*$")).as_py():
        return False  # A vector, written out.
    return bool(
        len(pc.unique(cells)) > len(cells) / 2 and pc.mean(pc.count_substring(cells, " ")).as_py() >= 2
    )


def joined_text(cells: Iterable[object]) -> str:
    """One node's text, as `_with_text_alone` makes it for them all."""
    text = ""
    for cell in filter(
        None, (", ".join(items_of(c, None)) if not isinstance(c, str) else c.strip() for c in cells)
    ):
        text = f"{text.rstrip('.')}. {cell}" if text else cell
    return text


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
        other_types=graph.other_types[:0],
        node_attributes={"text": text},
        edge_attributes={},
    )
