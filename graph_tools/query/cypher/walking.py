"""Follows a relationship of variable length, a level at a time, from all its starts at once.

The path operations cannot serve here: a Cypher path may pass a node twice and end where it began, and its
conditions may differ from row to row.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from graphwright.graph_tools.query.cypher.store import Store
from graphwright.graph_tools.query.sql.engine import OverLimit

MOST_PATHS = 2_000_000
_NONE = "[]::INTEGER[]"


@dataclass(frozen=True)
class Walk:
    """Its results are SELECTs of (outside, node, edges, nodes), where `nodes` leaves out the start."""

    store: Store
    seeds: str
    """A table with `outside`, the start, and whatever else the condition reads."""
    start: str
    steps: str
    condition: str
    """On a step's `edge`, `near` and `far`, and the `depth` that it leaves from."""
    low: int
    high: int | None

    def _levels(self) -> range | count[int]:
        return count() if self.high is None else range(self.high)

    def _onward(self, found: str, depth: int) -> str:
        return (
            f"FROM {found} AS here JOIN {self.seeds} USING (outside) JOIN {self.steps} ON near = node "
            f"WHERE depth = {depth} AND {self.condition}"
        )

    def trails(self) -> str:
        """Every path that uses no edge twice."""
        store, total = self.store, 0
        found = store.table(
            f"SELECT outside, {self.start} AS node, 0 AS depth, {_NONE} AS edges, {_NONE} AS nodes "
            f"FROM {self.seeds}"
        )
        for depth in self._levels():
            added = store.run(
                f"INSERT INTO {found} SELECT outside, far, depth + 1, list_append(edges, edge), "
                f"list_append(nodes, far) {self._onward(found, depth)} AND NOT list_contains(edges, edge) "
                f"LIMIT {MOST_PATHS + 1 - total}"
            )
            if (total := total + added) > MOST_PATHS:
                raise OverLimit(
                    f"A pattern matches more than the limit of {MOST_PATHS:,} paths. Bound its length, "
                    "use shortestPath, or ask only for the DISTINCT ends."
                )
            if not added:
                break
        return f"SELECT outside, node, edges, nodes FROM {found} WHERE depth >= {self.low}"

    def shortest(self, goals: str | None, *, every: bool, paths: bool, back: str) -> str:
        """A shortest path to each node, or `every` one. Without `paths`, only their ends are worked out.

        `goals` is a table of the (outside, node) that are wanted. `back` says whether a path may return to
        its start: "never", "freely", or "only" so, and then by another edge than it left by.
        """
        store, again = self.store, back != "never"
        found = store.table(
            f"SELECT outside, -1 AS branch, {self.start} AS node, 0 AS depth, -1 AS via, -1 AS previous "
            f"FROM {self.seeds}"
        )
        arrived = f"(FROM {found} WHERE depth >= {self.low})"
        missing = f"SELECT outside FROM {goals} ANTI JOIN {arrived} USING (outside, node)"
        for depth in self._levels():
            branch = "edge" if back == "only" and not depth else "branch"
            onward = (
                f"SELECT outside, {branch} AS branch, far AS node, edge, near {self._onward(found, depth)} "
                f"AND edge <> here.branch AND (depth = 0 OR node <> {self.start})"
            ) + (f" AND outside IN ({missing})" if goals else "")
            ways = "edge, near" if every else "min(edge), arg_min(near, edge)"
            if not store.run(
                f"INSERT INTO {found} SELECT outside, branch, node, {depth + 1}, {ways} FROM ({onward}) "
                f"ANTI JOIN (FROM {found} WHERE depth >= {int(again)}) USING (outside, branch, node) "
                f"GROUP BY outside, branch, node{', edge, near' * every}"
            ):
                break
        ends = f"SELECT DISTINCT outside, branch, node, depth FROM {arrived}"
        ends += f" SEMI JOIN {goals} USING (outside, node)" if goals else ""
        if back == "only" and not every:
            ends += " QUALIFY row_number() OVER (PARTITION BY outside ORDER BY branch) = 1"
        if not paths:
            return f"SELECT outside, node, {_NONE} AS edges, {_NONE} AS nodes FROM ({ends})"
        return (
            "WITH RECURSIVE back(outside, branch, node, depth, goal, edges, nodes) AS ("
            f"SELECT *, node, {_NONE}, {_NONE} FROM ({ends}) UNION ALL "
            "SELECT outside, branch, previous, depth - 1, goal, list_prepend(via, edges), "
            f"list_prepend(node, nodes) FROM back JOIN {found} USING (outside, branch, node, depth) "
            "WHERE depth > 0) SELECT outside, goal AS node, edges, nodes FROM back WHERE depth = 0"
        )
