"""Excel workbooks. Formulas are never worked out: a cell is the value that was saved with it."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.files import head_of, read_bytes, suffix_of
from graphwright.graph_tools.io.layout import Record, locate_header
from graphwright.graph_tools.io.limits import MAX_SHEET_CELLS, MAX_WORKBOOK, check_field, check_unpacked
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.options import STATED
from graphwright.graph_tools.io.sheet_cells import restore_cells
from graphwright.graph_tools.io.text_table import TextTable, named_columns
from graphwright.graph_tools.io.totals import without_totals
from graphwright.graph_tools.io.typed_tables import as_text, as_typed
from graphwright.graph_tools.progress import log

MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_SAMPLE = 60


def is_workbook(path: Path) -> bool:
    return not path.is_dir() and (
        suffix_of(path) in (".xlsx", ".xlsm", ".xls") or head_of(path).startswith(MARKS)
    )


class Workbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        self.path = path
        data = self._data = read_bytes(path)
        self._read: dict[str, list[tuple[int, list[Any]]]] = {}
        try:
            if not data.startswith(MARKS[1]):
                _check_archive(data, path)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except InputError:
            raise
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(f"{path}: cannot be read as an Excel workbook ({error}).") from None
        self.sheets: list[str] = self._book.sheet_names

    def table(
        self,
        sheet: str | None,
        expected: Sequence[Sequence[str]] = (),
        header_optional: bool = False,
        besides: str | None = None,
    ) -> TextTable:
        """The named sheet, or else the only one that has rows, or the only one with the expected header."""
        names = ", ".join(self.sheets)
        if sheet is not None:
            if not (found := sheet if sheet in self.sheets else find_name(self.sheets, [sheet])):
                raise InputError(f"{self.path}: there is no sheet {sheet!r}. The sheets are: {names}.")
            return self._table(found, self._rows(found), expected, header_optional)
        filled = {name: rows for name in self.sheets if name != besides and (rows := self._rows(name))}
        if not filled:
            raise InputError(f"{self.path}: no sheet holds the table. The sheets are: {names}.")
        if len(filled) > 1:
            filled = {name: rows for name, rows in filled.items() if self._header(name, rows, expected)[1]}
        if len(filled) != 1:
            raise InputError(
                f"{self.path}: cannot tell which of the sheets ({names}) to read. "
                "Keep one or, for a graph, choose the edges with --sheet."
            )
        return self._table(*filled.popitem(), expected, header_optional)

    def filled_sheets(self) -> list[str]:
        return [name for name in self.sheets if self._rows(name)]

    def has_header(self, sheet: str, expected: Sequence[Sequence[str]]) -> bool:
        return self._header(sheet, self._rows(sheet), expected)[1]

    def _rows(self, sheet: str) -> list[tuple[int, list[Any]]]:
        from python_calamine import CalamineError

        if sheet not in self._read:
            try:
                grid = self._book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
                if self._data.startswith(MARKS[0]):
                    restore_cells(self._data, sheet, grid)
            except (CalamineError, SyntaxError, ValueError) as error:
                raise InputError(f"{self.path}, sheet {sheet!r}: cannot be read ({error}).") from None
            self._read[sheet] = [
                (n, row) for n, row in enumerate(grid, 1) if any(str(c).strip() for c in row)
            ]
        return self._read[sheet]

    def _header(
        self, sheet: str, rows: list[tuple[int, list[Any]]], expected: Sequence[Sequence[str]]
    ) -> tuple[int, bool]:
        sample = [Record(n, 0, [id_text(cell) or "" for cell in row]) for n, row in rows[:_SAMPLE]]
        return locate_header(sample, expected, f"{self.path}, sheet {sheet!r}, row")

    def _table(
        self, sheet: str, rows: list[tuple[int, list[Any]]], expected: Sequence[Sequence[str]], optional: bool
    ) -> TextTable:
        origin = f"{self.path}, sheet {sheet!r}"
        if not rows:
            raise InputError(f"{origin}: the sheet is empty.")
        start, recognised = self._header(sheet, rows, expected)
        if start:
            report = log.info if recognised else log.warning
            report("%s: skipped %s above row %d as a title.", origin, counted(start, "row"), rows[start][0])
        stated, (line, top) = STATED.get().header, rows[start]
        has_header = recognised or not optional if stated is None else stated
        header = [(id_text(cell) or "") if has_header else "" for cell in top]
        body = [row for row in rows[start:] if not (has_header and row[1] == top)]
        cells = [[row[at] for _, row in body] for at in range(len(top))]
        check_field(
            max((len(c) for column in cells for c in column if isinstance(c, str)), default=0), origin
        )
        # Numbers, dates and booleans all spell themselves exactly, so their types come back by inference,
        # which also mends the numbers that a sheet stores as text.
        columns = named_columns([as_text(column) for column in cells], header, f"{origin}, row {line}")
        numbers = [number for number, _ in body]
        # Typed-in text such as 1,5 makes 1.200 doubtful, but not a number that the sheet holds as one.
        comma = any(isinstance(c, str) and _DECIMAL_COMMA.fullmatch(c) for column in cells for c in column)
        exact = {
            name: as_typed(name, column)
            for name, column in zip(header, cells, strict=True)
            if comma
            and any(isinstance(c, float) and c % 1 for c in column)
            and not any(isinstance(c, str) and c for c in column)
        }
        return without_totals(
            TextTable(origin, columns, has_header, numbers.__getitem__, comma, exact, "row")
        )


def _check_archive(data: bytes, path: Path) -> None:
    """The parser unpacks a sheet whole and fills in the rectangle around its cells, so both are bounded."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(part.file_size for part in archive.infolist()), len(data), path, MAX_WORKBOOK)
    if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
        raise InputError(f"{path}: this is a zip archive, and not an .xlsx workbook. Unpack it.")
    for part in archive.infolist():
        letters, height, tail = set(), 0, b""
        with archive.open(part) as stream:
            while block := stream.read(1 << 22):
                block, tail = tail + block, block[-500:]
                if b"<!ENTITY" in block:
                    raise InputError(f"{path}: it declares XML entities, which are not expanded.")
                cells = _FILLED_CELL.findall(block)
                letters |= {column.upper() for column, _ in cells}
                height = max(height, max((int(row) for _, row in cells), default=0))
        width = max((sum((c - 64) * 26**i for i, c in enumerate(name[::-1])) for name in letters), default=0)
        if width * height > MAX_SHEET_CELLS:
            raise InputError(
                f"{path}: a sheet spans {height:,} rows and {width:,} columns, and the limit is "
                f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table."
            )
