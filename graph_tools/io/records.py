"""The rows of a flow table or a line list, from a file or from Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.tables import read_table

COLUMNS = ("run", "source_interval", "source_nodes", "target_interval", "target_nodes")

NODE_COLUMNS = (
    *("node", "id", "node_id", "case", "person", "name"),
    *("case_id", "person_id", "patient", "patient_id", "user", "user_id", "host"),
)


@dataclass(frozen=True)
class Records:
    """Rows from a file or from Python, with what to call each in a message."""

    origin: str
    columns: list[str]
    rows: list[dict[str, Any]]
    place: Callable[[int], str]
    decimal_comma: bool = False

    def column(self, *usual: str) -> str:
        if found := find_name(self.columns, usual):
            return found
        raise InputError(
            f"{self.origin}: there is no column {usual[0]}. The columns are: {', '.join(self.columns)}."
        )


def read_records(source: str | Path | Iterable[Mapping[str, Any]] | Any) -> Records:
    if isinstance(source, str | Path):
        table = read_table(source, expected=[(*COLUMNS, *NODE_COLUMNS)])
        cells = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
        rows = [dict(zip(table.columns, row, strict=True)) for row in cells]
        return Records(str(source), list(table.columns), rows, table.where, table.decimal_comma)
    given = source.to_dict("records") if hasattr(source, "to_dict") else source
    given = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(row, Mapping) for row in given):
        raise InputError("The history must be a file, a data frame or a list of rows as dictionaries.")
    rows = [{str(name): None if _is_missing(cell) else cell for name, cell in row.items()} for row in given]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return Records("The history", columns, rows, lambda row: f"The history, row {row + 1}")


def _is_missing(cell: object) -> bool:
    return (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ in ("NaTType", "NAType")
