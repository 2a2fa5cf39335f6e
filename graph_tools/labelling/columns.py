"""Node columns as evidence: numbers, dates, categories and vectors, read alike for old nodes and new."""

from __future__ import annotations

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.amounts import usable_amounts
from graphwright.graph_tools.graph.readings import are_moments, in_utc
from graphwright.graph_tools.graph.values import is_list, kind_of, numbers_if_possible, spell
from graphwright.graph_tools.labelling.lists import items_of, separator_of
from graphwright.graph_tools.query.operations.base import quoted

ColumnKind = Literal["number", "date", "category", "vector"]
Cells = Any
"""A row for each node. Numbers and dates (in days) are floats with NaN for none, vectors are a matrix with
rows of NaN for none, and categories are a sparse matrix of ones."""

_LEVELS = 10_000
_SAMPLE = 200
_SHORTEST_VECTOR = 4
_EPOCH = dt.datetime(1970, 1, 1)
_ID = re.compile(r"(?i:(^|[\W_])(id|key|idx|uuid|code|zip|postcode))$|^index$|[a-z]I[dD]$|^Unnamed: \d+$")
_NO_VALUE = r"(?i)^(#[A-Z/0]+[!?]?|n/?a|null|none|nan|\?|-+|)$"
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: ColumnKind
    cells: Cells
    levels: tuple[str, ...] = ()
    """A category's values, the commonest first."""
    separator: str | None = None
    """What divides a cell that holds several of them."""

    @cached_property
    def filled(self) -> Any:
        if self.kind == "category":
            return np.diff(self.cells.indptr) > 0
        return ~np.isnan(self.cells if self.cells.ndim == 1 else self.cells[:, 0])

    def read(self, values: Sequence[Any]) -> Cells:
        """The cells of new nodes. A category that the graph has not seen says nothing."""
        if self.kind == "category":
            return _marks([items_of(value, self.separator) for value in values], self._places)
        blank = np.full(self.cells.shape[1:], np.nan)
        return np.array([blank if _is_blank(v) else self._read(v) for v in values], self.cells.dtype)

    def spelled(self, value: float) -> str:
        if self.kind == "date":
            return (_EPOCH + dt.timedelta(days=math.floor(value))).date().isoformat()
        return f"{value:,.0f}" if abs(value) >= 10_000 else spell(float(f"{value:.5g}"))

    def text_at(self, node: int) -> str:
        """Empty for a missing value, and for a vector, which nobody can read."""
        if self.kind == "vector" or not self.filled[node]:
            return ""
        if self.kind == "category":
            return ", ".join(self.levels[level] for level in self.cells[[node]].indices)
        return self.spelled(self.cells[node])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level.casefold(): place for place, level in enumerate(self.levels)}

    def _read(self, value: Any) -> Any:
        try:
            if self.kind == "date":
                moment = dt.datetime.fromisoformat(str(value).strip())
                return moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp() / _DAY
            if self.kind == "vector":
                found = np.array(_vector(value) if isinstance(value, str) else value, np.float32)
            else:
                amount = usable_amounts(pa.array([value])) if isinstance(value, str) else None
                found = np.array(value if amount is None else amount[0].as_py(), np.float64)
            if found.shape == self.cells.shape[1:] and np.isfinite(found).all():
                return found
        except (ValueError, TypeError, OverflowError):
            pass
        wanted = {"date": "a date such as 2024-12-31", "number": "a number"}.get(self.kind)
        wanted = wanted or f"a list of {self.cells.shape[1]} numbers"
        raise InputError(f"The column {quoted(self.name)} takes {wanted}, not {quoted(str(value)[:60])}.")


def read_column(name: str, values: pa.Array, *, insisted: bool = False) -> Column | str:
    """The column, or why it cannot be evidence. Row numbers count only if they are `insisted` on."""
    if are_moments(values):
        values = in_utc(values)
    elif kind_of(values) == "text" and not is_list(values):
        values = _typed(values)
    kind = kind_of(values)
    if values.null_count == len(values):
        return "it is empty"
    if is_list(values):
        return (_vectors(name, values) if kind == "number" else None) or _categories(name, values)
    if kind == "date":
        moments = values.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        return Column(name, "date", _floats(moments) / (_DAY * 1e6))
    if kind != "number":
        return _categories(name, values)
    cells = _floats(values)
    present = cells[~np.isnan(cells)]
    whole = bool((present == np.round(present)).all())
    # An id is no measure, even with a point in it.
    if not insisted and _ID.search(name) and (whole or name.lower().endswith("id")):
        return _categories(name, values)
    if not insisted and whole and len(present) > 20 and (np.diff(present) == 1).all():
        return "it numbers the rows"
    return Column(name, "number", cells)


def _typed(texts: pa.Array) -> pa.Array:
    """Text that is all numbers, amounts or vectors, as those."""
    texts = pc.utf8_trim_whitespace(texts)
    bare = pc.if_else(pc.match_substring_regex(texts, _NO_VALUE), None, texts)
    if bare.null_count == len(bare):
        return bare
    if kind_of(numbers := numbers_if_possible(bare)) == "number":
        return numbers
    try:
        sizes = {len(_vector(cell)) for cell in bare.drop_null()[:_SAMPLE].to_pylist()}
        if len(sizes) == 1 and (min(sizes) >= _SHORTEST_VECTOR or bare.drop_null()[0].as_py()[0] in "[("):
            return pa.array([cell and _vector(cell) for cell in bare.to_pylist()], pa.list_(pa.float64()))
    except ValueError:
        pass
    amounts = usable_amounts(bare)
    return texts if amounts is None else amounts


def _vector(text: str) -> list[float]:
    return [float(part) for part in re.split(r"[\s,;|]+", text.strip("[](){} \n"))]


def _floats(values: pa.Array) -> Any:
    cells = np.array(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), np.float64)
    cells[~np.isfinite(cells)] = np.nan
    return cells


def _vectors(name: str, values: pa.Array) -> Column | None:
    lengths = pc.list_value_length(values).fill_null(0).to_numpy()
    if len(sizes := np.unique(lengths[lengths > 0])) != 1:
        return None
    cells = np.full((len(values), sizes[0]), np.nan, np.float32)
    flat = np.clip(np.nan_to_num(_floats(pc.list_flatten(values))), -1e15, 1e15)
    cells[lengths > 0] = flat.reshape(-1, sizes[0])
    return Column(name, "vector", cells)


def _categories(name: str, values: pa.Array) -> Column | str:
    cells = values.to_pylist()
    separator = separator_of(cells)
    rows = [items_of(cell, separator) for cell in cells]
    counts = Counter(item.casefold() for row in rows for item in row)
    kept = [level for level, count in counts.most_common(_LEVELS) if count > 1]
    if sum(counts[level] for level in kept) < 0.2 * counts.total() or not kept:
        return "nearly every node has its own value"
    spellings = {item.casefold(): item for row in reversed(rows) for item in row}
    places = {level: place for place, level in enumerate(kept)}
    return Column(name, "category", _marks(rows, places), tuple(map(spellings.__getitem__, kept)), separator)


def _marks(rows: Sequence[Sequence[str]], places: dict[str, int]) -> Any:
    found = [sorted({places[key] for item in row if (key := item.casefold()) in places}) for row in rows]
    ends = np.cumsum([0, *map(len, found)])
    indices = np.fromiter((place for row in found for place in row), np.int32, ends[-1])
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), (len(rows), len(places)))


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.match(_NO_VALUE, value.strip()))
    return value is None or (isinstance(value, float) and math.isnan(value))
