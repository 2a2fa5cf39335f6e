"""Reads a table in any format, and CSV, TSV or space-separated text as people save it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.io import excel, typed_tables
from graphwright.graph_tools.io.cells import unguarded, unguarded_column
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.files import head_of, suffix_of
from graphwright.graph_tools.io.json_text import as_rows, read_json
from graphwright.graph_tools.io.layout import (
    Layout,
    Record,
    detect_layout,
    records,
    tidy,
    without_comments,
)
from graphwright.graph_tools.io.limits import MAX_FIELD, check_field
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import STATED, stating
from graphwright.graph_tools.io.stray_commas import with_stray_commas_quoted
from graphwright.graph_tools.io.text_table import TextTable, named_columns, trimmed
from graphwright.graph_tools.io.totals import without_totals

__all__ = ["TABLE_SUFFIXES", "TextTable", "parse_table", "read_table", "table_format"]

TABLE_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "excel"),
}
# Some of these would otherwise pass for a table of nonsense.
_OTHER_FORMATS = {
    *(
        ".xml",
        ".graphml",
        ".gexf",
        ".gml",
        ".net",
        ".mtx",
        ".jsonld",
        ".nt",
        ".ttl",
        ".rdf",
        ".owl",
        ".pdf",
        ".html",
    )
}
_UNREAD = {
    **dict.fromkeys((".dot", ".gv"), "Convert DOT with Graphviz: gv2gml FILE > graph.gml"),
    **dict.fromkeys(
        (".nq", ".n3", ".trig"), "Convert it with rdflib's rdfpipe: rdfpipe -o turtle FILE > graph.ttl"
    ),
    **dict.fromkeys(
        (".pkl", ".pickle", ".gpickle"),
        "Pickles can run code. Load it yourself, and pass the graph to gw.load.",
    ),
    **dict.fromkeys(
        (".sql", ".dump", ".cypher"), "Restore the dump, and open the database or an export of it."
    ),
    ".adjlist": "In Python, use gw.load(networkx.read_adjlist(FILE)).",
    ".ods": "Save it as .xlsx or CSV.",
    ".zip": "Unpack it, and name the folder.",
}
_BLOCK_BYTES = MAX_FIELD  # A row has to fit in one block.


def table_format(path: Path) -> str:
    """csv, parquet, json or excel. What a binary file starts with counts for more than its name."""
    head, suffix = head_of(path), suffix_of(path)
    if suffix in _OTHER_FORMATS or suffix in _UNREAD:
        raise InputError(
            f"{path}: {suffix} files cannot be read as a table. "
            f"{_UNREAD.get(suffix, 'Save it as CSV or TSV.')}"
        )
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    return "excel" if head.startswith(excel.MARKS) else TABLE_SUFFIXES.get(suffix, "csv")


def read_table(
    path: str | os.PathLike[str],
    *,
    expected: Sequence[Sequence[str]] = (),
    header_optional: bool = False,
    format: str | None = None,
    sheet: str | None = None,
    stray_commas: bool = False,
) -> TextTable:
    """The table in a text, Parquet, JSON or Excel file, plain or gzipped.

    `expected` holds the usual names of each column that the caller needs, and helps to tell the header
    from a title. With `header_optional`, a file in which no line has them is read as all rows, and its
    columns are named `column 1` and so on.
    """
    path = Path(path)
    format = format or table_format(path)
    if format == "excel":
        return excel.Workbook(path).table(sheet, expected, header_optional)
    if format == "parquet":
        return typed_tables.read_parquet(path)
    if format == "json":
        return typed_tables.table_of_rows(path, as_rows(read_json(path), expected))
    return parse_table(read_text(path), path, expected, header_optional, stray_commas=stray_commas)


def parse_table(
    data: bytes,
    path: Path,
    expected: Sequence[Sequence[str]] = (),
    header_optional: bool = False,
    top: bytes = b"",
    stray_commas: bool = False,
) -> TextTable:
    """The table in the text of the file at `path`. `top` is a header line that was kept elsewhere."""
    data = top + data if top else data
    if data[:100].lstrip().startswith((b"<?xml", b"<!DOCTYPE", b'{"', b"{\n", b"[{", b"[\n")):
        raise InputError(f"{path}, line 1: this is XML or JSON, not a table. Save it as CSV or TSV.")
    layout, stated = detect_layout(data, path, expected), STATED.get()
    if stray_commas and layout.separator == ",":
        data, layout = with_stray_commas_quoted(data, layout, path)
    has_header = layout.recognised or not header_optional if stated.header is None else stated.header
    is_list = header_optional and (
        not has_header or layout.separator == " " or layout.first.cells[0][:1] == "#"
    )
    if is_list:
        data = without_comments(data, layout)
    if titles := [record for record in layout.above if not record.is_comment]:
        lines, top_line = counted(len(titles), "line"), " ".join(titles[0].cells).strip()[:60]
        note(
            path,
            f"skipped {lines} above line {layout.first.line} as a title ({top_line}).",
            warn=not layout.recognised,
        )

    columns = _parse(data, layout, path, may_be_short=has_header and layout.separator != " ")
    header = layout.first.cells if has_header else [""] * len(columns)
    columns = _without_headers(columns, header, path) if has_header else columns

    def line_of(row: int) -> int:
        with stating(stated):
            text = top + read_text(path, quiet=True)
        rows = _records(without_comments(text, layout) if is_list else text, layout)
        if has_header:
            rows = (r for r in islice(rows, 1, None) if len(header) == 1 or r.cells != header)
        return next(islice(rows, row, None), layout.first).line - top.count(b"\n")

    if b"'" in data:
        columns = [unguarded_column(column) for column in columns]
    named = named_columns(columns, list(map(unguarded, header)), f"{path}, line {layout.first.line}")
    return without_totals(TextTable(path, named, has_header, line_of, decimal_comma=layout.separator == ";"))


def _records(data: bytes, layout: Layout) -> Iterator[Record]:
    return records(data, layout.separator, layout.quoted, layout.first.offset, layout.first.line)


def _parse(data: bytes, layout: Layout, path: Path, may_be_short: bool) -> list[pa.ChunkedArray]:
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
        table = _padded(data, layout, path, may_be_short)
        if table is None:
            raise InputError(
                f"{path}: cannot be read as a table; a row may be longer than the limit of "
                f"{_BLOCK_BYTES >> 20} MB ({error})."
            ) from None
    columns = table.columns
    del table
    for index in range(len(columns)):
        columns[index] = pa.chunked_array(map(trimmed, columns[index].chunks), pa.string())
        if len(body) > MAX_FIELD:
            check_field(pc.max(pc.binary_length(columns[index])).as_py() or 0, path)
    if all(column.null_count for column in columns):
        filled = reduce(pc.or_, (column.is_valid() for column in columns))
        columns = [column.filter(filled) for column in columns]
    return list(columns)


def _padded(data: bytes, layout: Layout, path: Path, may_be_short: bool) -> pa.Table | None:
    """A table whose writer left off the empty cells at the ends of rows. None if no row is short."""
    width, rows, short = len(layout.first.cells), [], []
    separator = {"\t": "a tab", " ": "a space"}.get(layout.separator, repr(layout.separator))

    def misfit(record: Record) -> InputError:
        return InputError(
            f"{path}, line {record.line}: this row has {counted(len(record.cells), 'cell')}, but line "
            f"{layout.first.line} has {width}. "
            + (
                f"Put quotes around a cell that holds {separator}."
                if len(record.cells) > width
                else "Complete or remove it."
            )
        )

    for record in _records(data, layout):
        if len(record.cells) != width:
            if not may_be_short or not 1 < len(record.cells) < width or record.is_comment:
                raise misfit(record) from None
            short.append(record)
        rows.append(record.cells)
    if not short:
        return None
    # One short row with no line end is a file that was cut off.
    if short[0].cells is rows[-1] and not data.endswith(b"\n"):
        raise misfit(short[0]) from None
    columns = [trimmed(pa.array(cells, pa.string())) for cells in zip_longest(*rows)]
    # A footer, or a row that lacks a cell in its middle, has cells that do not belong in their columns.
    is_short = pa.array([len(cells) < width for cells in rows[1:]])
    for column, following in pairwise(column[1:] for column in columns):
        own, others = (cells.filter(pc.invert(is_short)).drop_null() for cells in (column, following))
        cells = column.filter(is_short)
        moved = pc.and_not(pc.is_in(cells, others), pc.is_in(cells, own))
        odd = pc.and_not(cells.is_valid(), pc.is_in(_shapes(cells), _shapes(own)))
        odd = pc.or_(odd, moved) if 2 * len(pc.unique(others)) <= len(others) else odd
        if len(own) and pc.any(odd).as_py():
            raise misfit(short[pc.index(odd, True).as_py()]) from None
    note(path, f"the cells that {counted(len(short), 'row')} left off at the end are empty.")
    return pa.table(columns, names=list(map(str, range(width))))


def _shapes(cells: pa.Array) -> pa.Array:
    """One text for all numbers, one for all words, and one for each way to write a date or a time."""
    return pc.replace_substring_regex(
        pc.replace_substring_regex(cells, r"-?[\d.,]+", "0"), r"(?s).*\pL.*", "a"
    )


def _without_headers(columns: list[pa.ChunkedArray], header: list[str], path: Path) -> list[pa.ChunkedArray]:
    """Drops the header, and the copies of it that joining files end to end leaves."""
    columns = [column[1:] for column in columns]
    if len(header) == 1:
        return columns
    same = (pc.equal(c, name) if name else c.is_null() for c, name in zip(columns, header, strict=True))
    copies = reduce(pc.and_, same).fill_null(False)
    if count := pc.sum(copies).as_py():
        note(path, f"skipped {counted(count, 'row')} that repeated the header.", warn=True)
        return [column.filter(pc.invert(copies)) for column in columns]
    return columns
