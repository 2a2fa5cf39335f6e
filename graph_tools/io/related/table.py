"""One of several related tables, with what its source or the user says about it."""

from __future__ import annotations

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.graph.source_tables import Reference
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.text_table import TextTable

_NULL = pa.array(["NULL", "\\N"])
"""How a database's dump spells an empty cell."""


@dataclass(eq=False)
class RelatedTable:
    """None stands for what is still to be inferred."""

    table: str
    data: TextTable
    key: list[str] | None = None
    references: list[Reference] | None = None
    name: list[str] | None = None
    label: str | None = None
    is_relation: bool | None = None
    is_ordered: bool = False
    """Whether the user has put the references in order."""
    _codes: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)
    _distinct: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)

    def text(self, column: str) -> Column:
        cells = self.data.columns[column]
        return cells if column in self.data.values else _without_nulls(cells)

    def values(self, column: str) -> Column:
        """Ids too are numbers where they spell them exactly, as in the database that they came from."""
        if column in self.data.values:
            return self.data.values[column]
        cells = self.data.typed(column)
        if not pa.types.is_string(cells.type):
            return cells
        cells = _without_nulls(cells)
        numbers = infer_type("", cells, decimal_comma=False)[0] if _is_whole(cells) else cells
        return numbers.cast(pa.int64()) if pa.types.is_floating(numbers.type) else numbers

    def codes(self, *columns: str) -> pa.Array:
        """The cells as one text a row, to match keys by.

        A data frame saves 7 as 7.0 if its column has a gap.
        """
        if columns not in self._codes:
            parts = [self.text(column) for column in columns]
            parts = [pc.replace_substring(p, ".0", "") if _is_whole(p, r"\.0") else p for p in parts]
            whole = pc.binary_join_element_wise(*parts, "/") if parts[1:] else parts[0]
            self._codes[columns] = pa.chunked_array(whole).cast(pa.large_string()).combine_chunks()
        return self._codes[columns]

    def distinct(self, *columns: str) -> pa.Array:
        if columns not in self._distinct:
            self._distinct[columns] = pc.unique(self.codes(*columns)).drop_null()
        return self._distinct[columns]

    def is_unique(self, *columns: str) -> bool:
        """Whether the columns tell every row from the others."""
        if len(self.data) > 2000 and any(
            len(pc.unique(self.data.columns[column][:1000])) < 1000
            for column in columns[:1]
            if not columns[1:]
        ):
            return False
        return len(self.distinct(*columns)) == len(self.data)

    def forget(self) -> None:
        """Frees what was worked out for matching."""
        self._codes.clear()
        self._distinct.clear()


def _without_nulls(cells: Column) -> Column:
    nulls = pc.is_in(cells, _NULL)
    return pc.if_else(nulls, None, cells) if pc.any(nulls).as_py() else cells


def _is_whole(cells: Column, ending: str = r"(\.0)?") -> bool:
    pattern = rf"^(0|-?[1-9]\d{{0,14}}){ending}$"
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:50], cells)
    )
