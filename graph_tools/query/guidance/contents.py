"""What the columns hold: which values, and which of them a question names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.graph.values import kind_of, numbers_if_possible, present
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.tables import Column, View

_LONGEST = 120
_MOST_WORDS = 10


@dataclass(frozen=True)
class Place:
    table: str
    column: str
    value: str


class Contents:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.spellings, self.is_numeric_text = cache(self._spellings), cache(self._is_numeric_text)

    def places(self, text: str) -> list[Place]:
        """Where a text is a value, apart from letter case, accents and punctuation."""
        key = plain(text)
        return [
            Place(view.name, column.name, value)
            for view, column in self._text_columns
            for value in self.spellings(view, column).get(key, ())
        ]

    def named_in(self, question: str, skip: Iterable[str] = ()) -> dict[str, list[Place]]:
        """The phrases of a question that are values, longest first and without overlaps."""
        words = list(re.finditer(r"[^\W_]+", question))
        keys = [plain(word[0]) for word in words]
        found: dict[str, list[Place]] = {}
        taken, skipped = set[int](), set(skip)
        for size in range(min(_MOST_WORDS, len(words)), 0, -1):
            for at in range(len(words) - size + 1):
                key, phrase = (
                    " ".join(keys[at : at + size]),
                    question[words[at].start() : words[at + size - 1].end()],
                )
                if not taken.isdisjoint(range(at, at + size)) or key.replace(" ", "").isdigit():
                    continue
                places = [
                    p
                    for form in dict.fromkeys((key, key.removesuffix("s")))
                    for p in self._index.get(form, ())
                ]
                if size == 1 and (len(key) <= 3 or key in skipped):
                    # "in", "a" and "name" are also values somewhere, and only their spelling can tell.
                    places = [p for p in places if p.value == phrase and not phrase.islower() and at]
                if places:
                    found[phrase] = places
                    taken.update(range(at, at + size))
        return found

    @cached_property
    def _text_columns(self) -> list[tuple[View, Column]]:
        return [(v, c) for v in self._catalog.shown for c in v.shown if is_text(c) and not c.refers]

    @cached_property
    def _index(self) -> Mapping[str, list[Place]]:
        index: dict[str, list[Place]] = defaultdict(list)
        for view, column in self._text_columns:
            for key, values in self.spellings(view, column).items():
                index[key] += [Place(view.name, column.name, value) for value in values]
        return index

    def _spellings(self, view: View, column: Column) -> Mapping[str, list[str]]:
        values = pc.unique(present(view.cells(column))[1])
        values = values.filter(pc.less_equal(pc.utf8_length(values), _LONGEST))
        found = defaultdict(list)
        for key, value in zip(normalise(values).to_pylist(), values.to_pylist(), strict=True):
            found[key].append(value)
        return dict(found)

    def _is_numeric_text(self, view: View, column: Column) -> bool:
        cells = present(view.cells(column))[1]
        cells = cells.filter(pc.not_equal(cells, "")) if is_text(column) else cells
        return is_text(column) and len(cells) > 0 and kind_of(numbers_if_possible(cells)) == "number"


def plain(text: str) -> str:
    return str(normalise([text])[0].as_py())


def is_text(column: Column) -> bool:
    kind = getattr(column.type, "value_type", column.type)
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
