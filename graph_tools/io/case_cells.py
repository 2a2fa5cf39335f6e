"""The cells and headings of a line list, as plain words, ids and times."""

from __future__ import annotations

import datetime as dt
import math
import re
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.values import compact_dates
from graphwright.graph_tools.io.contents import words_of
from graphwright.graph_tools.io.dates import iso_dates
from graphwright.graph_tools.io.records import Records
from graphwright.graph_tools.query.operations.base import quoted

BLANKS = {"", "na", "n/a", "nan", "null", "none", "never"}
UNKNOWN = {"unknown", "missing", "?", "-"}


def times_in(records: Records, names: list[str]) -> tuple[dict[str, Floats], bool]:
    """Numbers, or dates as days. One date in any of the columns can settle the order of day and month."""
    columns = {name: [str(row.get(name)).strip() for row in records.rows] for name in names}
    cells = list(
        {cell for column in columns.values() for cell in column if cell.lower() not in BLANKS | UNKNOWN}
    )
    compact = (
        compact_dates(pa.array([cell.removesuffix(".0") for cell in cells], pa.string())) if cells else None
    )
    dates = iso_dates(cells) if compact is None else list(map(str, compact.to_pylist()))
    written, kinds = dict(zip(cells, dates or cells, strict=True)), set()

    def time(name: str, row: int, cell: str) -> float:
        if cell not in written:
            return math.inf
        text = written[cell].replace(",", ".") if records.decimal_comma else written[cell]
        try:
            if dated := bool(re.match(r"\d{4}[-/]\d\d[-/]", text)):
                moment = dt.datetime.fromisoformat(text.replace("/", "-"))
                value = moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp() / 86_400
            elif not math.isfinite(value := float(text)) or "_" in text:
                raise ValueError
        except ValueError:
            wanted = "a number or a date as YYYY-MM-DD"
            raise InputError(
                f"{records.place(row)}: {name} must be {wanted}, not {quoted(text[:40])}."
            ) from None
        kinds.add(dated)
        if len(kinds) > 1:
            raise InputError(f"{records.place(row)}: the times mix dates and plain numbers. Use one kind.")
        return value

    times = {
        name: np.array([time(name, *each) for each in enumerate(column)]) for name, column in columns.items()
    }
    return times, True in kinds


def is_like(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(words_of(name[:200])) or name))


def plain_cell(cell: object) -> str:
    text = re.sub(r"(?<=\w)[-_ ]+", " ", str(cell).lower().strip()).removesuffix(".0")
    return "" if text in BLANKS else text


def texts_in(records: Records, name: str) -> Any:
    return np.array([plain_cell(row.get(name)) for row in records.rows], object)


def matches_in(records: Records, name: str, pattern: str) -> Any:
    return np.array([bool(re.search(pattern, cell)) for cell in texts_in(records, name)], bool)


def ids_in(records: Records, name: str) -> list[str]:
    """A data frame's column of whole numbers with gaps holds them as floats."""
    cells = (row.get(name) for row in records.rows)
    return ["" if c is None else str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in cells]
