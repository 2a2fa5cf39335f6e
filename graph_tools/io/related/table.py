"""One of several related tables, with what its source or the user says about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.graph.source_tables import Origin, Reference
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.text_table import TextTable

_TEXT = pa.large_string()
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
    origin: Origin | None = None
    """How its database has it."""
    is_view: bool = False
    exact: dict[str, pa.Array] = field(default_factory=dict)
    """A database's columns that `values` does not hold exactly."""
    matched: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)
    """Foreign keys, spelt as the keys that their database takes them to equal."""
    _codes: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)
    _distinct: dict[tuple[str, ...], pa.Array] = field(default_factory=dict)

    def text(self, column: str) -> Column:
        if self.origin and _casts_plainly(own := self.data.values[column]):
            return pa.chunked_array([own.cast(pa.string())])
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
        if columns in self.matched:
            return self.matched[columns]
        if columns not in self._codes and self.origin:
            self._codes[columns] = self.codes_under(columns, [""] * len(columns))
        if columns not in self._codes:
            parts = [self.text(column) for column in columns]
            parts = [pc.replace_substring(p, ".0", "") if _is_whole(p, r"\.0") else p for p in parts]
            whole = pc.binary_join_element_wise(*parts, "/") if parts[1:] else parts[0]
            self._codes[columns] = pa.chunked_array(whole).cast(pa.large_string()).combine_chunks()
        return self._codes[columns]

    def codes_under(self, columns: Sequence[str], collations: Sequence[str]) -> pa.Array:
        """A database's keys, which are equal only where it says so."""
        parts = []
        for column, collation in zip(columns, collations, strict=True):
            cells = self._spelt(column)
            if "noaccent" in collation:
                cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFD"), r"\pM", "")
            if "nocase" in collation:
                is_sqlite = self.origin and self.origin["engine"] == "sqlite"
                cells = pc.ascii_lower(cells) if is_sqlite else pc.utf8_lower(cells)
            if collation == "rtrim":
                cells = pc.utf8_rtrim(cells, " ")
            parts.append(pc.replace_substring_regex(cells, r"[/\\]", r"\\\0") if columns[1:] else cells)
        return pc.binary_join_element_wise(*parts, pa.scalar("/", _TEXT)) if parts[1:] else parts[0]

    def _spelt(self, column: str) -> pa.Array:
        cells, exact = self.values(column), self.exact.get(column)
        if exact is not None and pa.types.is_union(exact.type):
            both = zip(exact.to_pylist(), self.text(column).to_pylist(), strict=True)
            return pa.array([own if isinstance(own, str) else text for own, text in both], _TEXT)
        if exact is not None and (exact.type == _TEXT or pa.types.is_decimal(exact.type)):
            return exact.cast(_TEXT)
        return cells if cells.type == _TEXT else self.text(column).cast(_TEXT).combine_chunks()

    def distinct(self, *columns: str) -> pa.Array:
        if columns not in self._distinct:
            self._distinct[columns] = pc.unique(self.codes(*columns)).drop_null()
        return self._distinct[columns]

    def is_unique(self, *columns: str) -> bool:
        """Whether the columns tell every row from the others."""
        if len(self.data) > 2000 and not columns[1:] and columns[0] not in self.exact:
            cells = (self.data.values if self.origin else self.data.columns)[columns[0]]
            if not pa.types.is_nested(cells.type) and len(pc.unique(cells[:1000])) < 1000:
                return False
        return len(self.distinct(*columns)) == len(self.data)

    def forget(self) -> None:
        """Frees what was worked out for matching."""
        self._codes.clear()
        self._distinct.clear()


def _casts_plainly(cells: Column) -> bool:
    """Whether Arrow spells them as Python does, which takes far longer."""
    if pa.types.is_floating(cells.type):
        return bool((pc.max(pc.abs(cells)).as_py() or 0) < 1e9)
    return bool(pa.types.is_date32(cells.type))


def _without_nulls(cells: Column) -> Column:
    nulls = pc.is_in(cells, _NULL)
    return pc.if_else(nulls, None, cells) if pc.any(nulls).as_py() else cells


def _is_whole(cells: Column, ending: str = r"(\.0)?") -> bool:
    pattern = rf"^(0|-?[1-9]\d{{0,14}}){ending}$"
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:50], cells)
    )
