"""The rows between two clauses, as a SELECT that each clause wraps in another."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from graphwright.graph_tools.query.cypher.store import SPAN, Store
from graphwright.graph_tools.query.cypher.values import Value

MERGED = "min(place) AS place, list_distinct(flatten(list(behind))) AS behind"
"""The hidden columns of a group of rows."""

_BLANK = "0::BIGINT AS place, NULL::BIGINT[] AS behind"
_MOST_LAYERS = 24


@dataclass
class Rows:
    """Beside the variables, each row has its `place` in the order, and the matches that are `behind` it.

    A subquery runs once for all the outer rows. Its `base` table has each distinct set of the values that it
    takes from them, numbered by `outside`, which is otherwise 0.
    """

    store: Store
    sql: str = f"SELECT 0::BIGINT AS outside, {_BLANK}"
    scope: dict[str, Value] = field(default_factory=dict)
    base: str | None = None
    imports: dict[str, Value] = field(default_factory=dict)
    """The outer variables that no WITH can drop."""
    layers: int = 0

    def select(self, columns: str, rest: str = "") -> None:
        self.sql = f"SELECT {columns} FROM ({self.sql}) AS here {rest}"
        self.layers += 1
        # DuckDB writes each layer's expressions out in the next, which can double them each time.
        if self.layers > _MOST_LAYERS:
            self.settle()

    def settle(self) -> None:
        self.sql, self.layers = f"FROM {self.store.table(self.sql)}", 0

    def add(self, value: Value) -> Value:
        """As a column."""
        if re.fullmatch(r"c_\d+", value.sql):
            return value
        self.select(f"*, ({value.sql})::{value.kind.sql} AS {(column := self.store.name())}")
        return replace(value, sql=column)

    def keep(self, condition: str) -> None:
        self.select("*", f"WHERE {condition}")

    def note(self, use: int, matches: str) -> None:
        if self.store.tracing:
            codes = f"list_transform({matches}, lambda m: m + {use * SPAN}::BIGINT)"
            self.select(f"* REPLACE (list_concat(behind, {codes}) AS behind)")

    def ordering(self, *keys: str) -> str:
        """Ties are settled by the variables, since a program must give the same rows every time."""
        ties = (value.sql for value in self.scope.values() if value.kind.name != "list")
        return f"ORDER BY {', '.join([*keys, 'outside', 'place', *ties])}"

    def number(self, *keys: str) -> None:
        self.select(f"* REPLACE (row_number() OVER ({self.ordering(*keys)}) AS place)")

    def keyed(self, columns: Iterable[str]) -> tuple[str, str]:
        """Numbers the distinct values of the columns. Gives the column of numbers, and a table of them."""
        key, columns = self.store.name(), list(dict.fromkeys(columns))
        self.select(f"*, dense_rank() OVER ({'ORDER BY ' * bool(columns)}{', '.join(columns)}) AS {key}")
        self.settle()
        return key, self.store.table(
            f"SELECT DISTINCT {', '.join([f'{key} AS outside', *columns])} {self.sql}"
        )

    def nested(self, names: Iterable[str]) -> tuple[str, Rows]:
        """The rows that a subquery starts from, and the column for `attach`."""
        scope = {name: self.scope[name] for name in names if name in self.scope}
        key, base = self.keyed(value.sql for value in scope.values())
        return key, Rows(self.store, f"SELECT *, {_BLANK} FROM {base}", scope, base, dict(scope))

    def attach(
        self, key: str, inner: Rows, values: Mapping[str, Value], *, optional: bool
    ) -> dict[str, Value]:
        """Joins a subquery's rows to those that they came from."""
        found = {name: replace(value, sql=self.store.name()) for name, value in values.items()}
        columns = "".join(f", there.{values[name].sql} AS {value.sql}" for name, value in found.items())
        self.select(
            f"here.* REPLACE (list_concat(here.behind, there.behind) AS behind){columns}",
            f"{'LEFT' * optional} JOIN ({inner.sql}) AS there ON here.{key} = there.outside",
        )
        self.layers += inner.layers
        return found
