"""Reads a CSV, TSV or space-separated file, as people save them, into columns of text."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphwright.graph_tools.build import counted
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.readers.contents import find_name
from graphwright.graph_tools.readers.decoding import read_utf8
from graphwright.graph_tools.readers.inference import infer_type
from graphwright.graph_tools.readers.layout import Layout, Record, detect_layout, records, tidy

# Some of these would otherwise pass for a table of nonsense.
_OTHER_FORMATS = {
    *(".json", ".jsonl", ".ndjson", ".xml", ".graphml", ".gexf", ".gml", ".dot", ".gv", ".net", ".mtx"),
    *(".nt", ".ttl", ".rdf", ".owl", ".parquet", ".xlsx", ".xls", ".ods", ".zip", ".pdf", ".html"),
}
_BLOCK_BYTES = 16 << 20  # A row has to fit in one block.


@dataclass(frozen=True)
class TextTable:
    """Columns of trimmed text in which an empty cell is null. Rows are numbered from 0."""

    path: Path
    columns: Mapping[str, pa.ChunkedArray]
    has_header: bool
    line_of: Callable[[int], int]
    """The line on which a row starts. It reads the file again, so keep it for messages."""
    decimal_comma: bool = False

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, *usual: str) -> str | None:
        """The column with the earliest of these names, in any case and with any punctuation."""
        return find_name(self.columns, usual)

    def require(self, *usual: str) -> str:
        if found := self.find(*usual):
            return found
        others = f" (or {', '.join(usual[1:5])})" if usual[1:] else ""
        raise InputError(
            f"{self.path}: the header has no column named {usual[0]}{others}. "
            f"Its columns are: {', '.join(name[:40] for name in islice(self.columns, 20))}."
        )

    def where(self, row: int) -> str:
        """`path, line N`, to start a message about a row."""
        return f"{self.path}, line {self.line_of(row)}"

    def filled(self, name: str) -> pa.ChunkedArray:
        """A column that may have no empty cell."""
        column = self.columns[name]
        if column.null_count:
            row = pc.index(column.is_null(), True).as_py()
            raise InputError(f"{self.where(row)}: the {name!r} cell is empty. Fill it in, or remove the row.")
        return column

    def typed(self, name: str) -> pa.ChunkedArray:
        """A column as the numbers, booleans, dates or lists that it spells, or else as text."""
        column, doubt = infer_type(name, self.columns[name], decimal_comma=self.decimal_comma)
        if doubt:
            log.warning("%s: column %r is kept as text because %s.", self.path, name, doubt)
        return column


def read_table(
    path: str | os.PathLike[str], *, expected: Sequence[Sequence[str]] = (), header_optional: bool = False
) -> TextTable:
    """The table in a text file, plain or gzipped.

    `expected` holds the usual names of each column that the caller needs, and helps to tell the header
    from a title. With `header_optional`, a file in which no line has them is read as all rows, and its
    columns are named `column 1` and so on.
    """
    path = Path(path)
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) in _OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files cannot be read as a table. Save it as CSV or TSV.")
    data, guessed = read_utf8(path)
    if data[:100].lstrip().startswith((b"<?xml", b"<!DOCTYPE", b'{"', b"{\n", b"[{", b"[\n")):
        raise InputError(f"{path}, line 1: this is XML or JSON, not a table. Save it as CSV or TSV.")
    if guessed:
        log.warning("%s is not UTF-8, so it is read as Windows-1252.", path)
    layout = detect_layout(data, path, expected)
    has_header = layout.recognised or not header_optional
    if titles := [record for record in layout.above if not record.is_comment]:
        report = log.info if layout.recognised else log.warning
        report(
            "%s: skipped %s above line %d as a title.", path, counted(len(titles), "line"), layout.first.line
        )

    columns = _parse(data, layout, path)
    header = layout.first.cells if has_header else [""] * len(columns)
    columns = _without_headers(columns, header, path) if has_header else columns

    def line_of(row: int) -> int:
        rows = _records(read_utf8(path)[0], layout)
        if has_header:
            rows = (r for r in islice(rows, 1, None) if len(header) == 1 or r.cells != header)
        return next(islice(rows, row, None)).line

    named = _named(columns, header, f"{path}, line {layout.first.line}")
    return TextTable(path, named, has_header, line_of, decimal_comma=layout.separator == ";")


def _records(data: bytes, layout: Layout) -> Iterator[Record]:
    return records(data, layout.separator, layout.quoted, layout.first.offset, layout.first.line)


def _parse(data: bytes, layout: Layout, path: Path) -> list[pa.ChunkedArray]:
    """Every row that is not blank, the header among them."""
    names = [str(index) for index in range(len(layout.first.cells))]
    blank = f' \t\xa0"{layout.separator}'
    body = tidy(data, layout, path)
    try:
        table = csv.read_csv(
            # Arrow cannot read a single line that has no line end.
            pa.BufferReader(body if body[-1:] == b"\n" else b"".join((body, b"\n"))),
            csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if layout.quoted else False,
                newlines_in_values=layout.quoted,
                invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        raise _ragged(data, layout, path) or InputError(
            f"{path}: cannot be read as a table; a row may be longer than {_BLOCK_BYTES >> 20} MB ({error})."
        ) from None
    columns = table.columns
    del table
    for index in range(len(columns)):
        columns[index] = pa.chunked_array(map(_trimmed, columns[index].chunks), pa.string())
    if all(column.null_count for column in columns):
        filled = reduce(pc.or_, (column.is_valid() for column in columns))
        columns = [column.filter(filled) for column in columns]
    return list(columns)


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def _ragged(data: bytes, layout: Layout, path: Path) -> InputError | None:
    width = len(layout.first.cells)
    separator = {"\t": "a tab", " ": "a space"}.get(layout.separator, repr(layout.separator))
    for record in _records(data, layout):
        if len(record.cells) != width:
            longer = len(record.cells) > width
            return InputError(
                f"{path}, line {record.line}: this row has {counted(len(record.cells), 'cell')}, but line "
                f"{layout.first.line} has {width}. "
                + (
                    f"Put quotes around a cell that holds {separator}."
                    if longer
                    else "Complete or remove it."
                )
            )
    return None


def _without_headers(columns: list[pa.ChunkedArray], header: list[str], path: Path) -> list[pa.ChunkedArray]:
    """Drops the header, and the copies of it that joining files end to end leaves."""
    columns = [column[1:] for column in columns]
    if len(header) == 1:
        return columns
    same = (pc.equal(c, name) if name else c.is_null() for c, name in zip(columns, header, strict=True))
    copies = reduce(pc.and_, same).fill_null(False)
    if count := pc.sum(copies).as_py():
        log.warning("%s: skipped %s that repeated the header.", path, counted(count, "row"))
        return [column.filter(pc.invert(copies)) for column in columns]
    return columns


def _named(columns: list[pa.ChunkedArray], header: list[str], place: str) -> dict[str, pa.ChunkedArray]:
    """Spreadsheets add columns with neither a name nor a value; those are left out."""
    named = [
        (name or f"column {number}", column)
        for number, (name, column) in enumerate(zip(header, columns, strict=True), 1)
        if name or column.null_count < len(column)
    ]
    name, count = Counter(name for name, _ in named).most_common(1)[0]
    if count > 1:
        raise InputError(f"{place}: {count} columns of the header are named {name!r}. Rename all but one.")
    return dict(named)
