"""Takes a MATCH apart into its nodes, its hops and the conditions on them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.expressions import whole_number
from graphwright.graph_tools.query.cypher.rows import Rows
from graphwright.graph_tools.query.cypher.syntax import SUBQUERIES, Syntax, contains, made, variables
from graphwright.graph_tools.query.operations.base import quoted

_MOST_PARTS = 100
_EQUALS = made("comparison", "=")
_INTERIOR = [made("integer", "1"), made("negative", made("integer", "1"))]


@dataclass(frozen=True)
class Rule:
    """What each of a walk's "edges", "nodes" or "inner" nodes must meet."""

    on: str
    variable: str
    test: Syntax

    @property
    def needs(self) -> set[str]:
        return set(variables(self.test)) - {self.variable}


@dataclass(eq=False)
class Hop:
    name: str
    left: str
    right: str
    direction: str
    relations: frozenset[str]
    length: tuple[int, int | None] | None
    """None for a single relationship."""
    shortest: str | None
    path: str | None
    is_whole_path: bool
    rules: list[Rule] = field(default_factory=list)
    edges: str = ""
    """Once it is matched: SQL for its edges, and for its nodes after the first, from left to right."""
    nodes: str = ""


class Pattern:
    """A node or relationship without a name gets one that no query can spell."""

    def __init__(self, rows: Rows, patterns: Syntax, where: Syntax | None) -> None:
        self._rows = rows
        self.kinds: dict[str, v.Kind] = {}
        self.labels: dict[str, frozenset[str]] = {}
        self.hops: list[Hop] = []
        self.paths: dict[str, tuple[str, list[Hop]]] = {}
        self.conditions: list[Syntax] = []
        for pattern in patterns.children:
            self._add(*pattern.children)
        self.conditions += _conjuncts(where) if where else []
        self.tests = [condition for condition in self.conditions if condition.data != "has"]

    def _declare(self, variable: Syntax | None, kind: v.Kind) -> str:
        name: str = variable.children[0] if variable else self._rows.store.name("\0")
        bound = self._rows.scope.get(name)
        if (name in self.kinds and (kind, self.kinds[name]) != (v.NODE, v.NODE)) or (
            bound and (bound.kind not in (kind, v.NULL) or kind == v.PATH)
        ):
            raise ProgramError(
                f"The variable {quoted(name[:60])} is in use, so it cannot be this {kind.name}."
            )
        self.kinds[name] = kind
        if len(self.kinds) > _MOST_PARTS:
            raise ProgramError(f"A MATCH has more than the limit of {_MOST_PARTS} nodes and relationships.")
        if bound and kind != v.NODE:
            self.conditions.append(
                made("compare", made("variable", fresh := self._declare(None, kind)), _EQUALS, variable)
            )
            return fresh
        return name

    def _add(self, variable: Syntax | None, chain: Syntax) -> None:
        shortest, chain = chain.children if chain.data == "shortest" else (None, chain)
        path = self._declare(variable, v.PATH) if variable else None
        nodes, edges = [self._node(*node.children) for node in chain.children[::2]], chain.children[1::2]
        hops = []
        for edge, left, right in zip(edges, nodes, nodes[1:], strict=False):
            inward, detail, outward, repeat = edge.children
            named, labels, length, properties, where = detail.children if detail else [None] * 5
            if (length and (repeat or where)) or (shortest and not length):
                raise ProgramError("This length is not covered. Write it as in -[:R*1..3]->.")
            bounds = bounds_of(length or repeat) if length or repeat else None
            name = self._declare(named, v.list_of(v.EDGE) if bounds else v.EDGE)
            direction = "both" if bool(inward) == bool(outward) else "in" if inward else "out"
            relations = self._relations(labels)
            hops.append(
                hop := Hop(name, left, right, direction, relations, bounds, shortest, path, not edges[1:])
            )
            self.labels[name] = relations if labels else frozenset()
            own = named.children[0] if named and where else name
            tests = list(_tests(own, properties, where))
            hop.rules += [Rule("edges", own, test) for test in tests if bounds]
            self.conditions += [] if bounds else tests
        if shortest and (len(hops) != 1 or (hops[0].length or (0,))[0] > 1):
            raise ProgramError("A shortest path is one relationship, whose length starts at 0 or 1.")
        self.hops += hops
        if path:
            self.paths[path] = nodes[0], hops

    def _node(self, variable: Syntax | None, labels: Syntax | None, *tests: Syntax | None) -> str:
        name = self._declare(variable, v.NODE)
        if labels:
            self.conditions.append(made("has", made("variable", name), labels))
            if not contains(labels, "not_label"):
                names = (
                    self._rows.store.known(label.children[0], v.NODE) for label in labels.find_data("label")
                )
                self.labels[name] = frozenset(names)
        self.conditions += _tests(name, *tests)
        return name

    def _relations(self, tree: Syntax | None) -> frozenset[str]:
        store = self._rows.store
        everything = frozenset(store.graph.relation_names)
        if tree is None or tree.data == "label":
            return frozenset([store.known(tree.children[0], v.EDGE)]) if tree else everything
        parts = [self._relations(part) for part in tree.children]
        if tree.data == "all_labels" and parts[1:] and not contains(tree, "not_label"):
            raise ProgramError("A relationship has one type. Write [:A|B] for either of two.")
        if tree.data == "not_label":
            return everything - parts[0]
        return frozenset().union(*parts) if tree.data == "any_label" else everything.intersection(*parts)


def rule_in(condition: Syntax, hop: Hop) -> Rule | None:
    """The condition as one on each step, if it is like `all(x IN nodes(p) WHERE ...)`."""
    negated = condition.data == "not_"
    tree = condition.children[0] if negated else condition
    if negated and tree.data == "among":
        test = made("compare", made("variable", "\0"), _EQUALS, tree.children[0])
        tree = made("quantifier", "any", made("variable", "\0"), tree.children[1], test)
    if tree.data != "quantifier" or tree.children[0] not in (("any",) if negated else ("all", "none")):
        return None
    word, variable, source, test = tree.children
    path = made("variable", hop.path)
    nodes = made("function", "nodes", False, path)
    sources = {made("variable", hop.name): "edges", made("function", "relationships", False, path): "edges"}
    sources |= {nodes: "nodes"} | ({made("slice", nodes, *_INTERIOR): "inner"} if hop.is_whole_path else {})
    if source not in sources or contains(test, *SUBQUERIES):
        return None
    rule = Rule(sources[source], variable.children[0], test if word == "all" else made("not_", test))
    return rule if rule.needs.isdisjoint([hop.name, hop.path]) else None


def _conjuncts(tree: Syntax) -> list[Syntax]:
    return [c for part in tree.children for c in _conjuncts(part)] if tree.data == "and_" else [tree]


def _tests(name: str, properties: Syntax | None, where: Syntax | None) -> Iterator[Syntax]:
    for entry in properties.children if properties else ():
        key, value = entry.children
        yield made("compare", made("property", made("variable", name), key), _EQUALS, value)
    yield from _conjuncts(where) if where else ()


def bounds_of(tree: Syntax) -> tuple[int, int | None]:
    """`*` is from 1 within the brackets, and from 0 after them."""
    text = "".join(tree.children)
    low, *rest = re.split(r"\.\.|,", text.strip("*+{}"))
    high = rest[0] if rest else low
    least = int(tree.data == "length" or text == "+")
    return whole_number(low) if low else least, whole_number(high) if high else None
