"""Tables whose cells have types of their own: Parquet, rows of JSON, and data frames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.graph.texts import is_text
from graphwright.graph_tools.io.dates import counted_times, with_offsets
from graphwright.graph_tools.io.files import read_bytes
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.json_text import JsonRows
from graphwright.graph_tools.io.limits import MAX_UNPACKED, check_field, check_unpacked
from graphwright.graph_tools.io.objects import column_of, id_text, valid_text
from graphwright.graph_tools.io.text_table import TextTable, trimmed
from graphwright.graph_tools.progress import log


class _Lazy(Mapping[str, Any]):
    """Most columns are wanted either as text or typed, so each form is made on first use."""

    def __init__(self, columns: Mapping[str, Any], convert: Callable[[str, Any], Column]) -> None:
        self._columns, self._convert = columns, convert
        self._made: dict[str, pa.ChunkedArray] = {}

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        if name not in self._made:
            made = self._convert(name, self._columns[name])
            self._made[name] = made if isinstance(made, pa.ChunkedArray) else pa.chunked_array([made])
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def table_of_columns(
    origin: Path | str,
    columns: Mapping[str, Any],
    line_of: Callable[[int], int] = (1).__add__,
    unit: str = "row",
    loose: bool = False,
) -> TextTable:
    """Each column is a list of Python values or an Arrow column."""
    text = _Lazy(columns, lambda _, cells: as_text(cells))
    return TextTable(
        origin, text, True, line_of, values=_Lazy(columns, partial(as_typed, loose=loose)), unit=unit
    )


def table_of_rows(origin: Path | str, found: JsonRows) -> TextTable:
    for row, number in zip(found.rows, found.numbers, strict=True):
        if not isinstance(row, dict):
            raise InputError(
                f"{origin}, {found.unit} {number}: each row must be an object with named fields."
            )
    kept = [at for at, row in enumerate(found.rows) if any(cell not in (None, "") for cell in row.values())]
    if not kept:
        raise InputError(f"{origin}: there are no rows in it.")
    columns = columns_of_rows([found.rows[at] for at in kept])
    return table_of_columns(origin, columns, lambda row: found.numbers[kept[row]], found.unit, loose=True)


def columns_of_rows(rows: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Keys that differ only in case or in spaces around them are one column, unless a row has both."""
    columns: dict[str, list[Any]] = {}
    spelt: dict[str, str] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        name, cells = valid_text(str(key)).strip(), [row.get(key) for row in rows]
        first = spelt.setdefault(name.casefold(), name)
        if first in columns and all(
            a is None or b is None for a, b in zip(columns[first], cells, strict=True)
        ):
            columns[first] = [b if a is None else a for a, b in zip(columns[first], cells, strict=True)]
            continue
        while name in columns:
            name += "_"
        columns[name] = cells
    return columns


def read_parquet(path: Path) -> TextTable:
    import pyarrow.parquet as pq

    try:
        data = pa.BufferReader(read_bytes(path))
        file = pq.ParquetFile(data)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        stated = max(sum(g.total_byte_size for g in groups), 8 * file.metadata.num_rows)
        # Parquet rightly shrinks a repeated value to nothing, so only the total is limited, not the ratio.
        check_unpacked(stated, MAX_UNPACKED, path)
        # Text is left encoded until its full size is known: one long value may stand for a million cells.
        texts = [field.name for field in file.schema_arrow if is_text(field.type)]
        table = pq.ParquetFile(data, read_dictionary=texts).read()
        table.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({str(error).strip()[:200]}).") from None
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type) and is_text(chunk.type.value_type):
            sizes = pc.binary_length(chunk.dictionary).take(chunk.indices)
            check_field(pc.max(sizes).as_py() or 0, path)
            stated += pc.sum(sizes).as_py() or 0
            check_unpacked(stated, MAX_UNPACKED, path)
    return table_of_arrow(path, table)


def table_of_arrow(origin: Path | str, table: pa.Table) -> TextTable:
    columns = dict(zip(distinct_names(table.column_names, origin), table.columns, strict=True))
    # pandas saves an index that has no name under this one. It holds ids only if it is text.
    index = columns.pop("__index_level_0__", None)
    if index is not None and is_text(getattr(index.type, "value_type", index.type)):
        columns = {"index": index} | columns
    return table_of_columns(origin, columns)


def distinct_names(names: Iterable[object], origin: Path | str) -> list[str]:
    spelt = [valid_text(str(name)).strip() for name in names]
    for name, count in Counter(spelt).most_common(1):
        if count > 1:
            raise InputError(f"{origin}: {count} columns are named {name!r}. Rename all but one.")
    return spelt


def as_text(cells: Any) -> Column:
    if not isinstance(cells, list):
        cells = _decoded(cells)
        if is_text(cells.type):
            return pa.chunked_array(
                map(trimmed, pa.chunked_array(cells).cast(pa.string()).chunks), pa.string()
            )
        if pa.types.is_integer(cells.type):
            return cells.cast(pa.string())
        cells = _python_values(cells)
    return pa.chunked_array([pa.array(map(id_text, cells), pa.large_string()).cast(pa.string())])


def as_typed(name: str, cells: Any, loose: bool = False) -> Column:
    """The store's type for the cells. Text stays text, except for ISO dates, which many formats lack.

    JSON is `loose`: it has no schema, and its writers often put numbers in quotes.
    """
    if isinstance(cells, list):
        column = column_of([cell.strip() if isinstance(cell, str) else cell for cell in cells])
        mixed = any(not isinstance(cell, str | None) for cell in cells)
    else:
        column, mixed = _stored(cells), False
    if column.type in (pa.int64(), pa.float64()):
        return counted_times(name, column)
    if not is_text(column.type):
        return column
    inferred, doubt = infer_type(name, column, decimal_comma=False)
    if doubt and (loose or mixed):
        log.warning("Column %r is kept as text because %s.", name, doubt)
    is_time = pa.types.is_temporal(inferred.type) or is_text(inferred.type)
    return inferred if loose or mixed or is_time else column


def _stored(cells: Column) -> Column:
    cells = _decoded(cells)
    kind = cells.type
    if is_text(kind):
        return as_text(cells)
    if pa.types.is_boolean(kind) or pa.types.is_date32(kind):
        return cells
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return cells.cast(pa.int64())
    if pa.types.is_floating(kind):
        # By way of text, so that a 32-bit 0.1 still equals 0.1.
        cells = (cells.cast(pa.string()) if kind == pa.float32() else cells).cast(pa.float64())
        return pc.if_else(pc.is_nan(cells), None, cells)
    if pa.types.is_timestamp(kind):
        return with_offsets(cells)
    return column_of(_python_values(cells))


def _decoded(cells: Column) -> Column:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _python_values(cells: Column) -> list[Any]:
    if pa.types.is_timestamp(cells.type):
        cells = with_offsets(cells)
    try:
        return list(cells.to_pylist())
    except (OverflowError, ValueError):
        # A date beyond the year 9999, which Python does not have.
        return list(cells.cast(pa.string()).to_pylist())
