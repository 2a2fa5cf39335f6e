"""Turns settled tables into the columns of a graph's nodes and edges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.graph.source_tables import Reference, SourceTable
from graphwright.graph_tools.io.contents import Contents, joined
from graphwright.graph_tools.io.related.keys import own_id
from graphwright.graph_tools.io.related.roles import Tables, referring
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.progress import log

_TEXT = pa.large_string()
_BUILT_IN = ("id", "name", "type")
_MOST_MATCHES = 10


@dataclass
class _Rows:
    """Nodes or edges, gathered a table at a time."""

    sizes: list[int] = field(default_factory=list)
    main: list[Sequence[pa.Array]] = field(default_factory=list)
    attributes: dict[str, dict[int, pa.Array]] = field(default_factory=dict)

    def add(self, label: str, *main: pa.Array) -> None:
        self.sizes.append(len(main[0]))
        self.main.append([*main, pa.repeat(pa.scalar(label, _TEXT), len(main[0]))])

    def keep(self, table: RelatedTable, column: str) -> str:
        """As an attribute of the rows last added. Tables share one of the same name and kind."""
        cells, part = _whole(table.values(column)), len(self.sizes) - 1
        name = f"{table.label}_{column}" if column in _BUILT_IN else column
        while any(
            at == part or other.type != cells.type for at, other in self.attributes.get(name, {}).items()
        ):
            name = f"{name} ({table.label})"
        self.attributes.setdefault(name, {})[part] = cells
        return name

    def columns(self) -> tuple[list[Column], dict[str, Column]]:
        main = [pa.chunked_array([part[at] for part in self.main], _TEXT) for at in range(3)]
        attributes = {}
        for name, parts in self.attributes.items():
            kind = next(iter(parts.values())).type
            pieces = [
                parts[at] if at in parts else pa.nulls(size, kind) for at, size in enumerate(self.sizes)
            ]
            attributes[name] = pa.chunked_array(pieces, kind)
        return main, attributes


def contents_of(tables: Tables) -> Contents:
    ids = {name: _ids(table) for name, table in tables.items() if not table.is_relation}
    keys: dict[str, set[str]] = {name: set(table.key or ()) for name, table in tables.items()}
    for reference in (each for table in tables.values() for each in table.references or ()):
        keys[reference["table"]] |= set(reference["to"])
    nodes, edges, described = _Rows(), _Rows(), []
    for name, table in tables.items():
        references = table.references or []
        matches = [_matches(table, reference, tables[reference["table"]]) for reference in references]
        ends = [ids[r["table"]].take(rows) for r, (_, rows, _) in zip(references, matches, strict=True)]
        # A column that its edges say all of is not kept twice.
        said = referring(table) - {
            column
            for reference, (_, _, whole) in zip(references, matches, strict=True)
            for column in reference["columns"]
            if not whole or reference["columns"][1:]
        }
        if table.is_relation:
            edges.add(table.label or name, *ends)
        else:
            said -= keys[name]
            said |= {"name"} if table.name == ["name"] and _is_all_text(table, "name") else set()
            nodes.add(table.label or name, ids[name], _names(table, ids[name]))
            for reference, (rows, _, _), targets in zip(references, matches, ends, strict=True):
                edges.add(reference["relation"], ids[name].take(rows), targets)
        holder = edges if table.is_relation else nodes
        columns = {
            column: None if column in said else holder.keep(table, column) for column in table.data.columns
        }
        described.append(_described(table, columns))
    for table in tables.values():
        table.forget()
    (node_ids, names, types), attributes = nodes.columns()
    (sources, targets, relations), edge_attributes = edges.columns()
    return Contents(
        NodeColumns(node_ids, names, types, attributes, exact_ids=True),
        EdgeColumns(sources, targets, relations, edge_attributes),
        True,
        tuple(described),
    )


def _described(table: RelatedTable, columns: Mapping[str, str | None]) -> SourceTable:
    return SourceTable(
        table=table.table,
        label=table.label or table.table,
        is_relation=bool(table.is_relation),
        key=[] if table.is_relation else table.key or [],
        name=table.name or [],
        references=table.references or [],
        columns=dict(columns),
        has_header=table.data.has_header,
    )


def _ids(table: RelatedTable) -> pa.Array:
    """Such as `orders:10248`. Without a key, a row goes by its number."""
    own = table.codes(*table.key) if table.key else pa.array(np.arange(1, len(table.data) + 1)).cast(_TEXT)
    return pc.binary_join_element_wise(pa.scalar(table.label, _TEXT), own, pa.scalar(":", _TEXT))


def _names(table: RelatedTable, ids: pa.Array) -> pa.Array:
    """A row with no name of its own is called like `orders 10248`."""
    label = table.label or ""
    numbered = pc.utf8_replace_slice(ids, len(label), len(label) + 1, " ")
    if not table.key and (column := own_id(table)):
        own = pc.binary_join_element_wise(pa.scalar(label, _TEXT), table.codes(column), pa.scalar(" ", _TEXT))
        numbered = pc.coalesce(own, numbered)
    return pc.coalesce(_whole(joined(map(table.text, table.name))), numbered) if table.name else numbered


def _is_all_text(table: RelatedTable, column: str) -> bool:
    cells = _whole(table.values(column))
    return bool(cells.type == _TEXT and not cells.null_count)


def _matches(
    table: RelatedTable, reference: Reference, other: RelatedTable
) -> tuple[pa.Array, pa.Array, bool]:
    """The rows at each end of a reference's edges, and whether each filled cell gave exactly one."""
    cells, keys = table.codes(*reference["columns"]), other.codes(*reference["to"])
    places, columns = pc.index_in(cells, keys, skip_nulls=True), ", ".join(reference["columns"])
    if len(lost := cells.filter(pc.and_(cells.is_valid(), places.is_null()))):
        log.warning(
            "%s: in %s, %s has a value that %r does not have, such as %r. They keep it, and get no edge.",
            *(table.data.path, counted(len(lost), "row"), columns, other.table, lost[0].as_py()[:40]),
        )
    rows, places = pc.indices_nonzero(places.is_valid()), places.drop_null()
    if len(other.distinct(*reference["to"])) == len(keys) - keys.null_count:
        return rows, places, not len(lost)
    firsts = pc.index_in(keys, keys, skip_nulls=True).fill_null(len(keys)).to_numpy()
    sizes = np.bincount(firsts)
    counts, value = sizes[places.to_numpy()], keys[int(sizes[: len(keys)].argmax())].as_py()[:40]
    cause = f"{table.data.path}: {columns} refers to {other.table!r}, where values such as {value!r} repeat"
    if counts.sum() > _MOST_MATCHES * len(rows) + 1_000_000:
        raise InputError(f"{cause} so often that this is no key. Give the references in a --mapping file.")
    log.warning("%s. As in a join, a row gets an edge to each row with its value.", cause)
    # In the rows sorted by value, each cell's matches are one run.
    offsets = (np.cumsum(sizes) - sizes)[places.to_numpy()] - (np.cumsum(counts) - counts)
    matched = np.argsort(firsts, kind="stable")[np.repeat(offsets, counts) + np.arange(counts.sum())]
    return pa.array(np.repeat(rows.to_numpy(), counts)), pa.array(matched), False


def _whole(cells: Column) -> pa.Array:
    cells = cells.cast(_TEXT) if pa.types.is_string(cells.type) else cells
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
