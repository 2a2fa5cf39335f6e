"""The table that every tabular format is read into."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.progress import log


@dataclass(frozen=True)
class TextTable:
    """Columns of trimmed text in which an empty cell is null. Rows are numbered from 0."""

    path: Path | str
    columns: Mapping[str, pa.ChunkedArray]
    has_header: bool
    line_of: Callable[[int], int]
    """The line on which a row starts. It reads the file again, so keep it for messages."""
    decimal_comma: bool = False
    values: Mapping[str, Column] = field(default_factory=dict)
    """The columns whose type the format states."""
    unit: str = "line"
    path_of: Callable[[int], Path | str] | None = None
    """The file that a row is from, if they are from several."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, *usual: str) -> str | None:
        """The column with the earliest of these names, in any case and with any punctuation."""
        return find_name(self.columns, usual)

    def require(self, *usual: str) -> str:
        if found := usual[0] if usual[0] in self.columns else self.find(*usual):
            return found
        others = f" (or {', '.join(usual[1:5])})" if usual[1:] else ""
        raise InputError(
            f"{self.path}: the header has no column named {usual[0]}{others}. "
            f"Its columns are: {', '.join(name[:40] for name in islice(self.columns, 20))}."
        )

    def where(self, row: int) -> str:
        """`path, line N`, to start a message about a row."""
        return f"{self.path_of(row) if self.path_of else self.path}, {self.unit} {self.line_of(row)}"

    def filled(self, name: str) -> pa.ChunkedArray:
        """A column that may have no empty cell."""
        column = self.columns[name]
        if column.null_count:
            row = pc.index(column.is_null(), True).as_py()
            raise InputError(f"{self.where(row)}: the {name!r} cell is empty. Fill it in, or remove the row.")
        return column

    def only(self, rows: Indices) -> TextTable:
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            values={name: cells.take(rows) for name, cells in self.values.items()},
            line_of=lambda row: self.line_of(int(rows[row])),
            path_of=lambda row: self.path_of(int(rows[row])) if self.path_of else self.path,
        )

    def typed(self, name: str) -> pa.ChunkedArray:
        """A column as the numbers, booleans, dates or lists that it spells, or else as text."""
        if name in self.values:
            return self.values[name]
        column, doubt = infer_type(name, self.columns[name], decimal_comma=self.decimal_comma)
        if doubt:
            log.warning("%s: column %r is kept as text because %s.", self.path, name, doubt)
        return column


def trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def named_columns(
    columns: list[pa.ChunkedArray], header: list[str], place: str
) -> dict[str, pa.ChunkedArray]:
    """Spreadsheets add columns with neither a name nor a value; those are left out.

    A heading that is repeated gets a number: `id`, `id 2`.
    """
    named: dict[str, pa.ChunkedArray] = {}
    taken, counts = set(header), Counter[str]()
    for number, (heading, column) in enumerate(zip(header, columns, strict=True), 1):
        if heading or column.null_count < len(column):
            name = first = heading or f"column {number}"
            while name in named or (name != heading and name in taken):
                counts[first] += 1
                name = f"{first} {counts[first] + 1}"
            if name != first:
                note(place, f"the second column named {first!r} is called {name!r}.")
            named[name] = column
    return named
