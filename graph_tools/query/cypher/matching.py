"""Matches a pattern: from its narrowest node outwards, with each condition applied as early as it can be."""

from __future__ import annotations

from dataclasses import replace

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.expressions import Expressions
from graphwright.graph_tools.query.cypher.patterns import Hop, Pattern, Rule, rule_in
from graphwright.graph_tools.query.cypher.rows import Rows
from graphwright.graph_tools.query.cypher.syntax import SUBQUERIES, Syntax, contains, made, variables
from graphwright.graph_tools.query.cypher.values import Value
from graphwright.graph_tools.query.cypher.walking import Walk

_OPPOSITE = {"out": "in", "in": "out", "both": "both"}
_FEW_HOPS = 3


class Match:
    """With `once`, it makes no difference to the result how often a row is matched."""

    def __init__(self, rows: Rows, patterns: Syntax, where: Syntax | None, *, once: bool) -> None:
        self.rows, self.store, self.once = rows, rows.store, once
        self.pattern = pattern = Pattern(rows, patterns, where)
        self.waiting, self.done = list(pattern.hops), list[Hop]()
        self.conditions = pattern.conditions

    def run(self) -> None:
        rows, nodes = self.rows, [name for name, kind in self.pattern.kinds.items() if kind == v.NODE]
        for name in nodes:
            if name in rows.scope:
                rows.scope[name] = rows.add(replace(rows.scope[name], kind=v.NODE))
                rows.keep(f"{rows.scope[name].sql} IS NOT NULL")
        self._filter()
        while (unbound := [name for name in nodes if name not in rows.scope]) or self.waiting:
            ready = [hop for hop in self.waiting if self._is_ready(hop)]
            if ready:
                hop = min(ready, key=lambda h: (bool(h.shortest), bool(h.length), -len(self._bound(h))))
                self.waiting.remove(hop)
                self._walk(hop, *hop.length) if hop.length else self._step(hop)
                self.done.append(hop)
            elif unbound:
                self._scan(min(unbound, key=self._breadth))
            else:
                raise ProgramError("A condition within a variable length on its own path is not covered.")
            self._filter()
        for condition in self.conditions:
            rows.keep(Expressions(rows).truth(condition))
        rows.scope = {name: value for name, value in rows.scope.items() if name[0] != "\0"}

    def _bound(self, hop: Hop) -> list[str]:
        return [end for end in (hop.left, hop.right) if end in self.rows.scope]

    def _unbound(self, names: set[str]) -> set[str]:
        return names & self.pattern.kinds.keys() - self.rows.scope.keys()

    def _rivals(self, hop: Hop, among: list[Hop]) -> list[Hop]:
        """The hops that it could share an edge with. As in Neo4j, a shortest path may."""
        others = (h for h in among if h is not hop and not h.shortest and not hop.shortest)
        return [other for other in others if other.relations & hop.relations]

    def _is_ready(self, hop: Hop) -> bool:
        rules = [*hop.rules, *(rule for c in self.conditions if hop.shortest and (rule := rule_in(c, hop)))]
        if not self._bound(hop) or any(self._unbound(rule.needs) for rule in rules):
            return False
        # A long walk waits for single edges, so that it can avoid them and need not list its paths.
        is_long = hop.length and (hop.length[1] or _FEW_HOPS + 1) > _FEW_HOPS
        return not (is_long and self.once and any(not h.length for h in self._rivals(hop, self.waiting)))

    def _breadth(self, name: str) -> int:
        """0 for a node that is named, and more the less is said of it."""
        ranks, variable = [4], made("variable", name)
        for condition in self.conditions:
            if self._unbound(set(variables(condition))) == {name}:
                parts = condition.children
                if condition.data == "among" or (condition.data == "compare" and parts[1].children == ["="]):
                    ranks.append(
                        int(all(made("property", variable, key) not in parts for key in ("id", "name")))
                    )
                ranks.append(3 if condition.data == "has" else 2)
        return min(ranks)

    def _filter(self) -> None:
        rows = self.rows
        for name, (first, hops) in self.pattern.paths.items():
            if name not in rows.scope and first in rows.scope and all(hop.edges for hop in hops):
                nodes = ", ".join([f"[{rows.scope[first].sql}]", *(hop.nodes for hop in hops)])
                edges = ", ".join(["[]", *(hop.edges for hop in hops)])
                path = f"struct_pack(nodes := list_concat([], {nodes}), edges := list_concat([], {edges}))"
                rows.scope[name] = rows.add(Value(path, v.PATH))
                for node in (first, *(hop.right for hop in hops)):
                    if (use := rows.scope[node].use) is not None:
                        self.store.uses[use].is_walk = True
        for condition in list(self.conditions):
            if not self._unbound(set(variables(condition))) and not contains(condition, *SUBQUERIES):
                self.conditions.remove(condition)
                rows.keep(Expressions(rows).truth(condition))

    def _bind(self, name: str, column: str, kind: v.Kind) -> None:
        if name in self.rows.scope:
            self.rows.keep(f"{self.rows.scope[name].sql} = {column}")
        else:
            use = self.store.use(kind)
            self.rows.scope[name] = Value(column, kind, use, self.pattern.labels.get(name, frozenset()))
            self.rows.note(use, f"[{column}]")

    def _scan(self, name: str) -> None:
        column = self.store.name()
        self.rows.select("*", f", (SELECT range::INT AS {column} FROM range({self.store.graph.node_count}))")
        self._bind(name, column, v.NODE)

    def _steps(self, hop: Hop, forward: bool) -> str:
        direction = hop.direction if forward else _OPPOSITE[hop.direction]
        if self.store.graph.directed is False:
            # The stored direction means nothing, but `()-[r]->()` is how Cypher asks for each edge once.
            ends = [
                (self.pattern.labels.get(end), self.store.mentions[end] > 1) for end in (hop.left, hop.right)
            ]
            is_bare = (
                hop.left != hop.right
                and ends[0] == ends[1]
                and not ends[0][1]
                and not self.store.mentions["*"]
            )
            tests = [c for c in self.pattern.tests if {hop.left, hop.right} & set(variables(c))]
            if hop.length or not hop.is_whole_path or not is_bare or tests:
                direction = "both"
        return self.store.steps(hop.relations, direction)

    def _step(self, hop: Hop) -> None:
        rows, edge, node = self.rows, self.store.name(), self.store.name()
        near, far = (hop.left, hop.right) if hop.left in rows.scope else (hop.right, hop.left)
        steps = self._steps(hop, near == hop.left)
        rows.select(
            f"here.*, edge AS {edge}, far AS {node}", f"JOIN {steps} ON near = {rows.scope[near].sql}"
        )
        self._bind(far, node, v.NODE)
        self._bind(hop.name, edge, v.EDGE)
        self.store.uses[-1].is_walk = bool(hop.path)
        hop.edges, hop.nodes = f"[{edge}]", f"[{rows.scope[hop.right].sql}]"
        for other in self._rivals(hop, self.done):
            rows.keep(_avoids(other, edge))

    def _rules(self, hop: Hop) -> tuple[list[Rule], bool]:
        """What each step must meet, and whether the rest of the query needs the paths themselves."""
        rules, mentions = list(hop.rules), self.store.mentions.copy()
        own = {name for name in (hop.name, hop.path) if name}
        for condition in [c for c in self.conditions if own & set(variables(c))]:
            if (rule := rule_in(condition, hop)) and not self._unbound(rule.needs):
                rules.append(rule)
                if hop.is_whole_path:
                    self.conditions.remove(condition)
                    mentions.subtract(variables(condition))
            elif hop.shortest and not _is_upper_bound(condition, hop):
                raise ProgramError(
                    "This condition on a shortest path is not covered: all(...) and none(...) over its nodes "
                    "or relationships are. To test the path that was found, put WITH before the WHERE."
                )
        is_tested = any(own & set(variables(condition)) for condition in self.conditions)
        return rules, is_tested or any(mentions[n] > 1 or (mentions["*"] and n[0] != "\0") for n in own)

    def _walk(self, hop: Hop, low: int, high: int | None) -> None:
        rows, store = self.rows, self.store
        rules, is_read = self._rules(hop)
        is_search = hop.shortest or (
            self.once and low < 2 and not is_read and not self._rivals(hop, self.waiting)
        )
        for end in (hop.left, hop.right):
            if is_search and end not in rows.scope and not self._breadth(end):
                self._scan(end)
                self._filter()
        forward = hop.left in rows.scope
        if len(bound := self._bound(hop)) == 2:
            rows.settle()
            left, right = (f"count(DISTINCT {rows.scope[end].sql})" for end in bound)
            forward = store.run(f"SELECT {left} <= {right} {rows.sql}")
        near, far = (hop.left, hop.right) if forward else (hop.right, hop.left)
        uses = store.use(v.EDGE, is_walk=True), store.use(v.NODE, is_walk=True)
        start, tests = rows.scope[near], ["true"]
        columns = [
            start.sql,
            *(rows.scope[n].sql for rule in rules for n in sorted(rule.needs) if n in rows.scope),
        ]
        for rule in rules:
            item = Value("far" if rule.on == "nodes" else "near", v.NODE, uses[1])
            if rule.on == "edges":
                item = Value(
                    "edge",
                    v.EDGE,
                    uses[0],
                    self.pattern.labels[hop.name] if hop.is_whole_path else frozenset(),
                )
            elif rule.on == "nodes":
                rows.keep(
                    Expressions(rows, local={rule.variable: replace(start, labels=frozenset())}).truth(
                        rule.test
                    )
                )
            if contains(rule.test, *SUBQUERIES):
                raise ProgramError("A pattern within a relationship of variable length is not covered.")
            test = Expressions(rows, local={rule.variable: item}).truth(rule.test)
            tests.append(f"(depth = 0 OR {test})" if rule.on == "inner" else test)
        for other in self._rivals(hop, self.done):
            columns.append(other.edges.strip("[]"))
            tests.append(_avoids(other, "edge"))
        key, seeds = rows.keyed(columns)
        walk = Walk(store, seeds, start.sql, self._steps(hop, forward), " AND ".join(tests), low, high)
        found = self._search(hop, walk, key, far, is_read) if is_search else walk.trails()
        node, hop.edges, hop.nodes = store.name(), store.name(), store.name()
        edges, nodes = (
            ("edges", "nodes") if forward else ("edges[:-:-1]", f"([{start.sql}] || nodes)[:-:-1][2:]")
        )
        rows.select(
            f"here.*, node AS {node}, {edges} AS {hop.edges}, {nodes} AS {hop.nodes}",
            f"JOIN ({found}) AS there ON {key} = there.outside",
        )
        self._bind(far, node, v.NODE)
        rows.scope[hop.name] = Value(hop.edges, v.list_of(v.EDGE))
        rows.note(uses[0], hop.edges)
        rows.note(uses[1], hop.nodes)

    def _search(self, hop: Hop, walk: Walk, key: str, far: str, is_read: bool) -> str:
        """One row for each pair of ends, however many paths join them."""
        rows, store, graph = self.rows, self.store, self.store.graph
        goal = rows.scope[far].sql if far in rows.scope else None
        goals = goal and store.table(f"SELECT DISTINCT {key} AS outside, {goal} AS node {rows.sql}")
        ends = [made("variable", hop.left), made("variable", hop.right)]
        apart = any(
            c.data == "compare" and c.children[::2] in (ends, ends[::-1]) and c.children[1].children == ["<>"]
            for c in self.conditions
        )
        returns = walk.low and (hop.left == hop.right or not (hop.shortest or apart))
        two_way = hop.direction == "both" or graph.directed is False or len(graph.two_way)
        wishes = {"every": hop.shortest == "allshortestpaths", "paths": is_read or store.tracing}
        if not (returns and two_way):
            return walk.shortest(goals, back="freely" if returns else "never", **wishes)
        homes = f"SELECT outside, {walk.start} AS node FROM {walk.seeds}"
        homes = store.table(homes + (f" INTERSECT FROM {goals}" if goals else ""))
        others = goals and store.table(f"FROM {goals} EXCEPT FROM {homes}")
        away, home = (
            walk.shortest(others, back="never", **wishes),
            walk.shortest(homes, back="only", **wishes),
        )
        return f"({away}) UNION ALL ({home})"


def _avoids(hop: Hop, edge: str) -> str:
    return f"NOT list_contains({hop.edges}, {edge})" if hop.length else f"{hop.edges.strip('[]')} <> {edge}"


def _is_upper_bound(condition: Syntax, hop: Hop) -> bool:
    """If the shortest path fails it, so does every other."""
    parts, length = condition.children, made("function", "length", False, made("variable", hop.path))
    if condition.data == "is_null":
        return bool(parts[0].data == "variable")
    return (
        condition.data == "compare"
        and len(parts) == 3
        and parts[0] == length
        and parts[1].children[0] in ("<", "<=")
        and parts[2].data == "integer"
    )
