"""What a question mentions that a walk has a place for: its ends, and the conditions on the way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlglot import exp

from graphwright.agents.schemas import note
from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR, UNITS
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.graph.schema import EDGE_PREFIX, Attribute
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.naming import is_reserved, words_of
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.english import AUXILIARIES, MEASURES
from graphwright.graph_tools.ranker.literals import find_literals
from graphwright.graph_tools.ranker.mentions import SURE, Mention
from graphwright.graph_tools.ranker.question import ParsedQuestion

_SHUNNING = ("without", "avoid", "avoids", "avoiding", "bypassing", "skipping")
_PASSING = ("through", "via", "passing")
_SUPPOSING = ("if", "with", "when", "suppose", "assuming")
_MOST_NAMES = 4


@dataclass(frozen=True)
class Mentioned:
    graph: Graph
    asked: ParsedQuestion
    keys: list[str]
    """The question's words, with none in the place of a name."""
    text: str
    """With letters for the names of nodes. A and B are the ends."""
    ends: list[Mention]
    gone: list[Mention]
    """The nodes that are to be avoided."""
    values: list[Mention]

    def cues(self, *kinds: str) -> list[Cue]:
        found = [
            cue
            for cue in self.asked.cues_of(*kinds)
            if not cue.soft or cue.kind in ("yes_no", "reach", "path")
        ]
        return [cue for cue in found if cue.kind != "count" or "any" not in self.before(cue.start, 1)]

    def asks_for(self, act: str) -> bool:
        return any(ASKS_FOR.get(key) == act for key in self.keys)

    def has(self, *words: str) -> bool:
        return not set(words).isdisjoint(self.keys)

    def spells(self, label: str) -> set[int]:
        places = spelled_at(self.keys, words_of(label.removeprefix(EDGE_PREFIX)))
        return {at for at in places if self.keys[at] not in GRAMMAR}

    def before(self, at: int, count: int = 4) -> set[str]:
        return set(self.keys[max(0, at - count) : at])

    def numbers(self, start: int, end: int) -> list[int]:
        found = find_literals(self.asked.text, self.asked.tokens)
        return [
            n.low for n in found if start <= n.start < end and self.keys[n.start] and isinstance(n.low, int)
        ]

    def program(self, mentions: Sequence[Mention]) -> Program | None:
        found = None
        for mention in mentions:
            one = program_for(self.graph, mention.nodes[0])
            found = call("union", found, one) if found else one
        return found

    @property
    def is_yes_or_no(self) -> bool:
        """Also where the question follows a supposition, as in "If A fails, can B still be reached?"."""
        text = self.asked.text
        after_comma = [t.key for t in self.asked.tokens if text[: t.start].rstrip().endswith(",")]
        is_supposed = self.keys[0] in _SUPPOSING and not AUXILIARIES.isdisjoint(after_comma[-1:])
        return is_supposed or bool(self.cues("yes_no"))

    @property
    def is_negated(self) -> bool:
        """By a "not" that belongs to no condition, and is no aside such as "(people, not firms)"."""
        shunned = [mention.start for mention in (*self.gone, *self.values)]
        shunned += [at for kind in self.graph.type_names for at in self._passed(kind)]
        return any(
            not any(0 < at - cue.start <= 5 for at in shunned)
            and not self.asked.text[: self.asked.tokens[cue.start].start]
            .rstrip()
            .endswith((",", "(", ", so"))
            for cue in self.cues("not")
        )

    def _is_denied(self, at: int) -> bool:
        is_shunned = not self.before(at).isdisjoint(_SHUNNING)
        return is_shunned or any(0 < at - cue.start <= 5 for cue in self.cues("not"))

    def link_tests(self) -> list[tuple[str, Any]]:
        """What a node's number of links is compared with."""
        tests = [test for cue in self.cues("compare") for test in cue.tests if isinstance(test[1], int)]
        if self.cues("extreme") or self.ends:
            return []
        if not tests and self.has("one", "single") and self.has("only", "just", "single"):
            return [("=", 1)]
        return list(tests[:2]) or [("=", 0)] * bool(self.cues("not") or self.has("nothing"))

    def _is_on_the_way(self, value: Mention) -> bool:
        return value.values[0][0].startswith(EDGE_PREFIX) or self._is_passed(value.start)

    def _is_passed(self, at: int) -> bool:
        return not self.before(at, 3).isdisjoint((*_SHUNNING, *_PASSING))

    def _passed(self, kind: str) -> list[int]:
        return [at for at in self.spells(kind) if self._is_passed(at) and self.graph.type_names[1:]]

    def kinds(self) -> list[str]:
        """The types that the answer may be of. One that only says what a named node is does not count."""
        beside = {at for m in (*self.ends, *self.gone) for at in (m.start - 1, m.end)}
        graph, own = self.graph, self.graph.types_of(np.array([m.nodes[0] for m in self.ends], np.int64))
        found = [
            kind
            for kind in graph.type_names
            if self.spells(kind) - set(self._passed(kind)) - (beside if kind in own else set())
            if all(map(self.spells, words_of(kind)))
        ]
        return ([kind for kind in found if kind not in own] or found) if graph.type_names[1:] else []

    def keep(self) -> list[tuple[str, str, str]]:
        kept = [(v.values[0], self._is_denied(v.start)) for v in self.values if not self._is_on_the_way(v)]
        return [(name, "!=" if is_denied else "=", value) for (name, value), is_denied in kept]

    def conditions(self, relation: str | None, find: str) -> dict[str, Any]:
        """As the arguments of an operation. What has no sure place here stays loose, for SQL or the user."""
        parts = [part for part in self.graph.schema.relations if relation in (None, part.name)]
        own = list({a.name: a for part in parts for a in part.attributes}.values())
        numbers = [a.name for a in own if a.kind == "number" and not a.name.lower().endswith("id")]
        found: dict[str, Any] = {"avoid": self.program(self.gone), **self._bounds(find, numbers)}
        tests: dict[str, list[str]] = {"where": list(self._comparisons(own, found)), "through": []}
        passed = [(at, ("type", kind)) for kind in self.graph.type_names for at in self._passed(kind)]
        passed += [(v.start, v.values[0]) for v in self.values if find == "route" or self._is_on_the_way(v)]
        listed: dict[tuple[str, bool], list[str]] = {}
        for at, (attribute, value) in passed:
            listed.setdefault((attribute, self._is_denied(at)), []).append(value)
        for (attribute, is_denied), values in listed.items():
            test = f"{_column(attribute)} IN ({', '.join(map(_literal, dict.fromkeys(values)))})"
            place = "where" if attribute.startswith(EDGE_PREFIX) else "through"
            tests[place].append(f"NOT coalesce({test}, false)" if is_denied else test)
        found |= {name: " AND ".join(each) or None for name, each in tests.items()}
        if (dates := [a.name for a in own if a.kind == "date"]) and self._is_in_time():
            found["in_time"] = EDGE_PREFIX + max(dates, key=lambda name: bool(self.spells(name)))
        if find == "route":
            found["cost"] = self._cost(numbers)
        elif not self.has("unweighted", "ignoring") and not self.cues("not") and not found["where"]:
            named = [name for name in numbers if self.spells(name) or self.has("weighted")]
            found["weight"] = EDGE_PREFIX + named[0] if named else None
        return {name: value for name, value in found.items() if value is not None}

    def _bounds(self, find: str, numbers: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for operator, steps in (test for cue in self.cues("reach") for test in cue.tests):
            if isinstance(steps, int):
                found |= {"hops": steps} if operator == "<=" else {"min_hops": steps + 1}
        for number in find_literals(self.asked.text, self.asked.tokens):
            if found or not self.keys[number.start] or isinstance(number.low, str):
                continue
            is_most = not self.before(number.start, 2).isdisjoint(("within", "most", "up"))
            unit = [n for n in numbers if number.end in self.spells(n)]
            unit += numbers if not numbers[1:] and UNITS.intersection(self.keys[number.end :][:1]) else []
            if "within" in self.before(number.start, 1) and unit:
                found = {"cost": EDGE_PREFIX + unit[0], "max_cost": number.low}
            elif isinstance(number.low, int) and 0 < number.low < 20 and not unit:
                if is_most:
                    found = {"hops": number.low}
                elif find == "loop" and number.low > 1:
                    length = number.low + self.keys[number.end :][:1].count("other")
                    found = {"hops": length, "min_hops": length}
        return found

    def _comparisons(self, own: list[Attribute], bounds: dict[str, Any]) -> Iterator[str]:
        """One is on the edges if a word beside it names their attribute, or if it can be nowhere else."""
        on_nodes = [a for kind in self.graph.schema.types for a in kind.attributes]
        for cue in self.cues("compare"):
            values = [value for _, value in cue.tests]
            if None in values or values[0] in (bounds.get("max_cost"), bounds.get("hops")):
                continue
            is_year = isinstance(values[0], int) and 1900 <= values[0] <= 2100 and cue.dimension == "date"
            kind = "date" if isinstance(values[0], str) or is_year else "number"
            near = set(range(cue.start - 4, cue.end + 3))
            ours, theirs = ([a.name for a in each if a.kind == kind] for each in (own, on_nodes))
            meant = [name for name in ours if self.spells(name) & near]
            if not meant and not ours[1:] and not any(map(self.spells, theirs)) and cue.tests[0][0] != "=":
                meant = ours
            for name in meant[:1]:
                column = f"year({_column(name)})" if is_year else _column(name)
                yield from (f"{column} {operator} {_literal(value)}" for operator, value in cue.tests)

    def _is_in_time(self) -> bool:
        """As in "each later than the one before", where a time is compared with no other that is given."""
        compared = [c for c in self.asked.cues_of("compare") if c.dimension == "date"]
        is_ordered = self.has("order") and self.has("time", "date", "dates")
        return (
            is_ordered
            or any(key.startswith("chronolog") for key in self.keys)
            or any(cue.tests[0][1] is None for cue in compared)
        )

    def _cost(self, numbers: list[str]) -> str | None:
        """A route is weighed where the question names a number, a unit or a measure other than its steps."""
        compared = {at for c in self.cues("compare") for at in range(c.start - 4, c.end + 3)}
        cued = {at for cue in self.cues("extreme", "count") for at in cue.span}
        named = [name for name in numbers if self.spells(name) - compared - cued]
        named += [name for name in numbers if any(k.startswith(name.lower()) for k in self.keys if name[3:])]
        measures = {cue.dimension for cue in self.asked.cues_of("extreme", "quantity")} - {None, "length"}
        measures |= {"duration"} if self.has("quickest", "fastest") else set()
        measures |= {"distance", "duration"} if self.has("long") else set()
        if self.has("fewest", "few", "hops", "apart", "steps") or (compared and not measures):
            return None
        nouns = [noun for each in measures for noun in (each, *MEASURES.get(each or "", ())) if noun]
        nouns += [key for key in self.keys if key in UNITS and key[1:]]
        fitting = [name for name in numbers if spelled_at(nouns, words_of(name))]
        meant = named or fitting or (numbers if nouns else [])
        return EDGE_PREFIX + meant[0] if meant else None


def mentioned_in(asked: ParsedQuestion, graph: Graph) -> Mentioned | None:
    """None if it names more than a walk can use, or a name that several nodes have."""
    sure = sorted((m for m in asked.mentions if m.strength > SURE), key=lambda m: (m.start, -m.end))
    names = _apart(mention for mention in sure if mention.nodes)
    taken = {at for mention in names for at in mention.span}
    # An everyday word is a value too where it says what kind of thing is wanted, as "springs" may.
    wanted = {asked.words[n].at for n in asked.focus or asked.head}
    kinds = [
        m for m in asked.mentions if m.exact and m.values and (m.start in wanted or m.text.endswith("s"))
    ]
    likely = sorted({*sure, *kinds}, key=lambda m: (m.start, -m.end))
    values = [m for m in _apart(likely) if m.values and taken.isdisjoint(m.span)]
    keys = ["" if at in taken else token.key for at, token in enumerate(asked.tokens)]
    named = list({mention.nodes[0]: mention for mention in reversed(names)}.values())[::-1]
    named.sort(key=lambda mention: mention.start)
    gone: list[Mention] = []
    for last, mention in zip([None, *named], named, strict=False):
        before = set(keys[max(last.end if last else 0, mention.start - 4) : mention.start])
        is_supposed = bool(named[2:]) and not gone and keys[mention.start - 1] in _SUPPOSING
        is_listed = last in gone and before <= {"and", "or", "nor"} and mention is not named[1]
        is_denied = bool(before & {"not", "t", "never"} and before.intersection(_PASSING))
        if before.intersection(_SHUNNING) or is_denied or is_supposed or is_listed:
            gone.append(mention)
    ends = [mention for mention in named if mention not in gone]
    if ends[2:] or named[_MOST_NAMES:] or any(mention.nodes[1:] for mention in named):
        return None
    if ends[1:] and keys[ends[1].start - 1] == "from" and keys[ends[0].start - 1] in ("to", "reach", "at"):
        ends.reverse()
    text, letters = (
        asked.text,
        {m.nodes[0]: letter for m, letter in zip([*ends, *gone], "ABCD", strict=False)},
    )
    for mention in reversed(names):
        start, end = asked.tokens[mention.start].start, asked.tokens[mention.end - 1].end
        text = text[:start] + letters[mention.nodes[0]] + text[end:]
    return Mentioned(graph, asked, keys, note(text), ends, gone, values)


def _apart(mentions: Iterable[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _column(attribute: str) -> str:
    name = attribute.removeprefix(EDGE_PREFIX)
    return exp.column(name, quoted=is_reserved(name) or None).sql("duckdb")


def _literal(value: object) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)
