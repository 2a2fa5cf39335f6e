"""Reads a walk's conditions off the question. What has no sure place stays loose, for SQL or the user."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.graph_tools.accounting.grammar import UNITS
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.graph.schema import EDGE_PREFIX, Attribute
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.query.walks import Test
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.english import MEASURES

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_NEAR = 4
"""In words, between a number and the attribute that it is compared with."""


@dataclass(frozen=True)
class Conditions:
    said: Mentioned
    relation: str | None

    @cached_property
    def _on_edges(self) -> dict[str, Attribute]:
        parts = [part for part in self.said.graph.schema.relations if self.relation in (None, part.name)]
        return {EDGE_PREFIX + a.name: a for part in parts for a in part.attributes}

    @cached_property
    def _numbers(self) -> list[str]:
        own = self._on_edges.items()
        return [name for name, a in own if a.kind == "number" and not name.lower().endswith("id")]

    @cached_property
    def _compared(self) -> dict[Cue, str | None]:
        """Each comparison with a value, and the attribute that it is on."""
        bounds = self._bounds("")
        return {
            cue: self._attribute_of(cue)
            for cue in self.said.cues("compare")
            if cue.tests[0][1] not in (None, bounds.get("max_cost"), bounds.get("hops"))
        }

    def _attribute_of(self, cue: Cue) -> str | None:
        """The one that the nearest word names or, on the edges, the only one that it can be."""
        said, (operator, value) = self.said, cue.tests[0]
        is_year = isinstance(value, int) and 1900 <= value <= 2100
        kinds = ("date",) if isinstance(value, str) else ("number", *["date"] * is_year)
        on_nodes = {a.name: a for kind in said.graph.schema.types for a in kind.attributes}
        ours, theirs = (
            [n for n, a in each.items() if a.kind in kinds] for each in (self._on_edges, on_nodes)
        )
        others = [other for other in said.cues("compare") if other is not cue]
        gaps = {
            (cue.start - at if at < cue.start else at - cue.end + 1.5, name)
            for name in (*ours, *theirs)
            for at in said.spells(name)
            # In "lane 2 over 50", the lane is not what is over 50.
            if not any(other.start == at + 1 or at < other.start < cue.start for other in others)
        }
        if gaps and min(gaps)[0] <= _NEAR:
            return min(gaps)[1]
        is_dated = is_year and (cue.dimension == "date" or operator == "=")
        ours = [
            name for name in ours if (self._on_edges[name].kind == "date") == (is_dated or kinds[0] == "date")
        ]
        is_counted = isinstance(value, int) and said.keys[cue.end :][:1] != [""] and self._counts(cue)
        is_sole = len(ours) == 1 and not any(map(said.spells, theirs)) and not is_counted
        return ours[0] if is_sole and (operator != "=" or is_dated) else None

    def _counts(self, cue: Cue) -> bool:
        """As in "at least three partners", where a noun for what is counted follows."""
        after = self.said.keys[cue.end : cue.end + 2]
        return any(key.endswith("s") and key not in UNITS and len(key) > 3 for key in after)

    @cached_property
    def _placed(self) -> list[tuple[int, Test]]:
        """Each test, by its place in the question. Values that are listed make one."""
        said, found = self.said, []
        for cue, name in self._compared.items():
            for operator, value in cue.tests if name else ():
                is_date = name in self._on_edges and self._on_edges[name].kind == "date"
                is_denied = (
                    bool(said.ends) and operator != "=" and not cue.tests[1:] and said.is_denied(cue.start)
                )
                meant = _OPPOSITES[operator] if is_denied else operator
                found.append((cue.start, Test(name or "", meant, (value,), is_date)))
        for mention in said.values:
            fitting = [pair for pair in mention.values if self._is_there(pair[0])] or mention.values
            name, value = max(fitting, key=lambda pair: bool(said.spells(pair[0])))
            operator = "contains" if name == "name" else "!=" if said.is_denied(mention.start) else "="
            found.append((mention.start, Test(name, operator, (value,))))
        merged: list[tuple[int, Test]] = []
        for at, test in sorted(found, key=lambda pair: pair[0]):
            start, last = merged[-1] if merged else (0, None)
            is_listed = last and last.attribute == test.attribute and test.comparison in ("=", "!=")
            between = set(said.keys[start:at])
            if last and is_listed and last.comparison == test.comparison and self._is_a_list(test, between):
                values = tuple(dict.fromkeys((*last.values, *test.values)))
                merged[-1] = start, Test(test.attribute, test.comparison, values, test.is_date)
            else:
                merged.append((at, test))
        return merged

    def _is_a_list(self, test: Test, between: set[str]) -> bool:
        """One node has one value, so only on edges can "and" mean that both must hold."""
        is_both = test.is_on_edges and test.comparison == "=" and not between.isdisjoint(("and", "but"))
        return not is_both or (self.said.has("only") and not self.said.has("both"))

    def _is_there(self, attribute: str) -> bool:
        return attribute in self._on_edges or not attribute.startswith(EDGE_PREFIX)

    @property
    def on_edges(self) -> list[Test]:
        return [test for _, test in self._placed if test.is_on_edges]

    def on_answers(self, find: str) -> list[Test]:
        return [
            test for at, test in self._placed if not test.is_on_edges and not self._is_on_the_way(at, find)
        ]

    def _is_on_the_way(self, at: int, find: str) -> bool:
        return find == "route" or self.said.is_passed(at)

    @property
    def attributes(self) -> set[str]:
        return {test.attribute for _, test in self._placed}

    @property
    def second_clause(self) -> int | None:
        """Where it starts, if the question asks for two values that no one edge can have."""
        equal = [
            (at, test.attribute) for at, test in self._placed if test.is_on_edges and test.comparison == "="
        ]
        for (start, one), (end, other) in pairwise(equal):
            if one == other:
                return next((at for at in range(start, end) if self.said.keys[at] in ("and", "but")), None)
        return None

    @property
    def on_links(self) -> list[tuple[str, Any]]:
        """What a node's number of links is compared with."""
        said = self.said
        free = [test for cue, name in self._compared.items() if not name for test in cue.tests]
        if said.cues("extreme") or said.ends:
            return []
        if tests := [test for test in free if isinstance(test[1], int)]:
            return list(tests[:2])
        if said.negations or said.has("nothing"):
            return [("=", 0)]
        if (said.has("one") and said.has("only", "just")) or ("a", "single") in pairwise(said.keys):
            return [("=", 1)]
        return [(">", 0)] * bool(self.on_edges and not said.cues("count"))

    def arguments(self, find: str) -> dict[str, Any]:
        """The others, by the names that operations have for them."""
        said = self.said
        passed = [t for at, t in self._placed if not t.is_on_edges and self._is_on_the_way(at, find)]
        passed += [
            Test("type", "!=" if said.is_denied(at) else "=", (kind,))
            for kind in said.graph.type_names
            for at in said.passed(kind)
        ]
        found: dict[str, Any] = {"avoid": said.program(said.gone), **self._bounds(find)}
        found["through"] = " AND ".join(test.sql for test in passed) or None
        if (dates := [name for name, a in self._on_edges.items() if a.kind == "date"]) and self._is_in_time():
            found["in_time"] = max(dates, key=lambda name: bool(said.spells(name)))
        free = [name for name in self._numbers if name not in self.attributes]
        if find == "route":
            found["cost"] = self._cost()
        elif not said.has("unweighted", "ignoring") and not said.cues("not"):
            found["weight"] = next((name for name in free if said.spells(name) or said.has("weighted")), None)
        return {name: value for name, value in found.items() if value is not None}

    def _bounds(self, find: str) -> dict[str, Any]:
        said, numbers = self.said, self._numbers
        found: dict[str, Any] = {}
        for operator, steps in (test for cue in said.cues("reach") for test in cue.tests):
            if isinstance(steps, int):
                found |= {"hops": steps} if operator == "<=" else {"min_hops": steps + 1}
        for number in said.literals:
            if found or isinstance(number.low, str):
                continue
            before, after = said.before(number.start, 2), said.keys[number.end : number.end + 3]
            unit = [n for n in numbers if number.end in said.spells(n)]
            unit += numbers if not numbers[1:] and UNITS.intersection(after[:1]) else []
            is_labelled = any(number.start - 1 in said.spells(name) for name in self._on_edges)
            if "within" in said.before(number.start, 1) and unit:
                found = {"cost": unit[0], "max_cost": number.low}
            elif isinstance(number.low, int) and 0 < number.low < 20 and not unit and not is_labelled:
                if not before.isdisjoint(("within", "most", "up")):
                    found = {"hops": number.low}
                elif find == "loop" and number.low > 1:
                    length = number.low + after[:1].count("other")
                    found = {"hops": length, "min_hops": length}
        return found

    def _is_in_time(self) -> bool:
        """As in "each later than the one before", where a time is compared with no other that is given."""
        said = self.said
        compared = [c for c in said.asked.cues_of("compare") if c.dimension == "date"]
        return (
            (said.has("order") and said.has("time", "date", "dates"))
            or any(key.startswith("chronolog") for key in said.keys)
            or any(cue.tests[0][1] is None for cue in compared)
        )

    def _cost(self) -> str | None:
        """A route is weighed where the question names a number, a unit or a measure other than its steps."""
        said = self.said
        compared = {at for c in said.cues("compare") for at in range(c.start - _NEAR, c.end + 3)}
        cued = {at for cue in said.cues("extreme", "count") for at in cue.span}
        named = [name for name in self._numbers if said.spells(name) - compared - cued]
        measures = {cue.dimension for cue in said.asked.cues_of("extreme", "quantity")} - {None, "length"}
        measures |= {"duration"} if said.has("quickest", "fastest") else set()
        measures |= {"distance", "duration"} if said.has("long") else set()
        if said.has("fewest", "few", "hops", "apart", "steps") or (compared and not measures and not named):
            return None
        nouns = [noun for each in measures for noun in (each, *MEASURES.get(each or "", ())) if noun]
        nouns += [key for key in said.keys if key in UNITS and key[1:]]
        return next(self._costs(named, nouns), None)

    def _costs(self, named: list[str], nouns: list[str]) -> Iterator[str]:
        """The likeliest first."""
        yield from named
        for name in self._numbers:
            own = name.removeprefix(EDGE_PREFIX)
            is_begun = len(own) > 3 and any(key.startswith(own.lower()) for key in self.said.keys)
            if spelled_at(nouns, words_of(own)) or (is_begun and name not in self.attributes):
                yield name
        yield from self._numbers if nouns else ()
