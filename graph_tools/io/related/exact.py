"""A database's columns as attributes, with a second copy of those that an attribute cannot hold exactly."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.source_tables import Origin, Reference, as_iso_text, mixed, packed
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.io.typed_tables import as_text, as_typed, table_of_columns

_TEXT = pa.large_string()
_LONGEST_BLOB = 64
_FINITE = "CASE WHEN v < '0001-01-01' THEN '0001-01-01' WHEN v >= '10000-01-01' THEN '9999-12-31' ELSE v END"
_ATTRIBUTES = {
    r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM|DECIMAL\(\d+, ?0\)": ("v::BIGINT", "v::DOUBLE"),
    r"DECIMAL\(.*\)": ("v::DOUBLE",),
    "FLOAT": ("nullif(v::VARCHAR::DOUBLE, 'nan')",),
    "DOUBLE": ("nullif(v, 'nan')",),
    "BOOLEAN": ("v",),
    "DATE": (_FINITE,),
    r"TIMESTAMP[\w ]*": (_FINITE.replace(" v ", " v::TIMESTAMP "),),
    "INTERVAL": ("epoch(v) / 86400",),
    r"(TINYINT|SMALLINT|INTEGER|BIGINT)\[\d*\]": ("v::BIGINT[]",),
    r"(FLOAT|DOUBLE|DECIMAL\(.*\))\[\d*\]": ("v::VARCHAR[]::DOUBLE[]",),
    r"(BOOLEAN|DATE|TIMESTAMP)\[\]": ("v",),
    r"(\w+|ENUM\(.*\))\[\d*\]": ("v::VARCHAR[]",),
    r"(STRUCT|MAP)\(.*|.*\]": ("to_json(v)::VARCHAR",),
    ".*": ("v::VARCHAR",),
}
"""For each of DuckDB's types, the attribute of a value `v`: the first of these that fits the whole column."""


@dataclass(frozen=True)
class Cells:
    attribute: pa.Array
    exact: pa.Array | None = None
    """None if the attribute says it all."""


def plain_cells(name: str, cells: pa.Array | list[Any]) -> Cells:
    """Of numbers, text or bytes. SQLite may have them all in one column, which comes as a list."""
    if isinstance(cells, list):
        readable = [_spelt(cell) if isinstance(cell, bytes) else cell for cell in cells]
        return Cells(whole(as_typed(name, readable)), mixed(cells))
    if pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type):
        return Cells(pa.array([_spelt(cell) for cell in cells.to_pylist()], _TEXT), cells)
    if cells.type not in (_TEXT, pa.int64(), pa.float64()) or not _are_times(name, cells[:1000]):
        return Cells(cells)
    times = whole(as_typed(name, cells))
    if not pa.types.is_temporal(times.type):
        return Cells(cells)
    is_day = pa.types.is_date(times.type) or pa.types.is_timestamp(times.type)
    return Cells(
        times, None if is_day and cells.type == _TEXT and as_iso_text(times).equals(cells) else cells
    )


def _are_times(name: str, top: pa.Array) -> bool:
    """Whether a column that starts so may be dates, which databases often hold as text or numbers."""
    return top.null_count == len(top) or bool(pa.types.is_temporal(as_typed(name, top).type))


def cast_cells(database: Any, name: str, cells: pa.Array, kind: str) -> Cells | None:
    """Of cells that a DuckDB connection casts to the type `kind`, or None if some do not fit it."""
    import duckdb

    values = database.from_arrow(pa.table({"v": cells})).project(f"CAST(v AS {kind}) AS v")
    for form in next(forms for pattern, forms in _ATTRIBUTES.items() if re.fullmatch(pattern, kind, re.S)):
        same = f"TRY_CAST({form} AS {kind}) IS NOT DISTINCT FROM v" if kind != "INTERVAL" else "false"
        try:
            attribute, holds = values.project(f"{form}, {same}").to_arrow_table().columns
        except (duckdb.DataError, duckdb.InvalidInputException):
            continue
        if kind in ("INTEGER", "BIGINT"):
            return plain_cells(name, whole(attribute))
        if pa.types.is_list(attribute.type):
            attribute = attribute.cast(pa.list_(whole(pa.array([], attribute.type.value_type)).type))
        return Cells(whole(attribute), None if pc.all(holds, min_count=0).as_py() else cells)
    return None


def whole(cells: Any) -> pa.Array:
    cells = cells.cast(_TEXT) if pa.types.is_string(cells.type) else cells
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _spelt(blob: bytes | None) -> str | None:
    if blob is None or len(blob) <= _LONGEST_BLOB:
        return None if blob is None else f"\\x{blob.hex()}"
    return f"{len(blob)} bytes, SHA-256 {hashlib.sha256(blob).hexdigest()}"


def database_table(name: str, place: str, origin: Origin, cells: Mapping[str, Cells]) -> RelatedTable:
    attributes = {column: each.attribute for column, each in cells.items()}
    data = replace(table_of_columns(f"{place}, table {name!r}", attributes), values=attributes)
    exact = {column: each.exact for column, each in cells.items() if each.exact is not None}
    return RelatedTable(name, data, origin=origin, exact=exact)


def match_keys(tables: Sequence[RelatedTable]) -> None:
    """Under a collation, a foreign key may be spelt otherwise than the key that it refers to."""
    by_name = {table.table.lower(): table for table in tables}
    for table in tables:
        for reference in table.references or ():
            if (other := by_name.get(reference["table"].lower())) and other.origin:
                own, to = _own(table, reference["columns"]), _own(other, reference["to"] or other.key or [])
                collations = [other.origin["columns"][column].get("collation", "") for column in to]
                if any(collations) and len(own) == len(to):
                    places = pc.index_in(
                        table.codes_under(own, collations), other.codes_under(to, collations), skip_nulls=True
                    )
                    found = pc.coalesce(other.codes(*to).take(places), table.codes(*own))
                    table.matched[tuple(own)] = found


def _own(table: RelatedTable, names: Sequence[str]) -> list[str]:
    known = {column.lower(): column for column in table.data.columns}
    return [known[name.lower()] for name in names if name.lower() in known]


def with_source_data(contents: Contents, tables: Sequence[RelatedTable]) -> Contents:
    """A view, or a table that is not the graph's nodes or edges as it stands, is kept whole."""
    described = {each["table"]: each for each in contents.tables}
    by_name, found = {table.table: table for table in tables}, {}
    for table in tables:
        assert table.origin is not None
        own = described.get(table.table)
        cells = dict(table.exact)
        for column in table.data.columns:
            if own is None or (own["columns"][column] is None and not _is_said(table, column, by_name)):
                cells.setdefault(column, table.values(column))
        if cells and own and own["is_relation"]:
            # As the graph sorts its edges.
            ends = [_places(table, each, by_name[each["table"]]) for each in reversed(own["references"])]
            order = np.lexsort(ends)
            cells = {column: each.take(order) for column, each in cells.items()}
        found[table.table] = packed(table.origin, cells)
    return replace(contents, source_data=found)


def _places(table: RelatedTable, reference: Reference, other: RelatedTable) -> Any:
    return pc.index_in(table.codes(*reference["columns"]), other.codes(*reference["to"])).to_numpy()


def _is_said(table: RelatedTable, column: str, tables: Mapping[str, RelatedTable]) -> bool:
    """Whether the node's name, or the key at the end of its edge, is the very cell."""
    cells = table.values(column)
    reference = next((each for each in table.references or () if column in each["columns"]), None)
    if reference is not None:
        other, to = tables[reference["table"]], reference["to"][0]
        if (column,) in table.matched or to in other.exact or other.values(to).type != cells.type:
            return False
    return bool(cells.type != _TEXT or whole(as_text(cells)).equals(cells))
