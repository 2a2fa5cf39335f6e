"""What a question mentions that a walk has a place for: its ends, the nodes to avoid, and values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphwright.agents.schemas import note
from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.english import AUXILIARIES
from graphwright.graph_tools.ranker.literals import Written, find_literals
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
    """Of attributes, and the parts of names that are looked for."""

    def part(self, span: range) -> Mentioned:
        """One clause of the question. If it names no node, it speaks of the first."""
        cues = [cue for cue in self.asked.cues if cue.start in span]
        return replace(
            self,
            asked=replace(self.asked, cues=cues),
            ends=[end for end in self.ends if end.start in span] or self.ends[:1],
            values=[value for value in self.values if value.start in span],
        )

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
        return {at for at in places if self.keys[at] not in GRAMMAR and not self.keys[at].isdigit()}

    def before(self, at: int, count: int = 4) -> set[str]:
        return set(self.keys[max(0, at - count) : at])

    @property
    def literals(self) -> list[Written]:
        return [n for n in find_literals(self.asked.text, self.asked.tokens) if self.keys[n.start]]

    def numbers(self, start: int, end: int) -> list[int]:
        return [n.low for n in self.literals if start <= n.start < end and isinstance(n.low, int)]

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
    def negations(self) -> list[Cue]:
        """Each "not" that belongs to no condition, and is no aside such as "(people, not firms)"."""
        shunned = [mention.start for mention in (*self.gone, *self.values)]
        shunned += [cue.start for cue in self.cues("compare") if self.ends and cue.tests[0][0] != "="]
        shunned += [at for kind in self.graph.type_names for at in self.passed(kind)]
        return [
            cue
            for cue in self.cues("not")
            if self.keys[cue.end : cue.end + 1] != ["counting"]
            if not any(0 < at - cue.start <= 5 and self._is_one_clause(cue.start, at) for at in shunned)
            and not self.asked.text[: self.asked.tokens[cue.start].start]
            .rstrip()
            .endswith((",", "(", ", so"))
        ]

    def _is_one_clause(self, start: int, end: int) -> bool:
        tokens = self.asked.tokens
        return {",", "?", ";"}.isdisjoint(self.asked.text[tokens[start].end : tokens[end].start])

    def is_denied(self, at: int) -> bool:
        is_shunned = not self.before(at).isdisjoint(_SHUNNING)
        return is_shunned or any(0 < at - cue.start <= 5 for cue in self.cues("not"))

    def is_passed(self, at: int) -> bool:
        return not self.before(at, 3).isdisjoint((*_SHUNNING, *_PASSING))

    def passed(self, kind: str) -> list[int]:
        """Where the type is said to lie on the way."""
        own = self.graph.types_of(np.array([m.nodes[0] for m in self.gone], np.int64))
        return [
            at
            for at in self.spells(kind)
            if self.is_passed(at)
            and self.graph.type_names[1:]
            and not (kind in own and any(at in (m.start - 1, m.end) for m in self.gone))
        ]

    def kinds(self) -> list[str]:
        """The types that the answer may be of. One that only says what a named node is does not count."""
        beside = {at for m in (*self.ends, *self.gone) for at in (m.start - 1, m.end)}
        graph, own = self.graph, self.graph.types_of(np.array([m.nodes[0] for m in self.ends], np.int64))
        found = [
            kind
            for kind in graph.type_names
            if not any(map(self.is_denied_kind, self.spells(kind)))
            if self.spells(kind) - set(self.passed(kind)) - (beside if kind in own else set())
            if all(map(self.spells, words_of(kind)))
        ]
        wanted = {self.asked.words[n].at for n in self.asked.focus or self.asked.head}
        found = [kind for kind in found if kind not in own] or found
        return (
            ([kind for kind in found if self.spells(kind) & wanted] or found) if graph.type_names[1:] else []
        )

    def is_denied_kind(self, at: int) -> bool:
        """As in "not counting bridges"."""
        return self.keys[max(0, at - 2) : at] in (["not", "counting"], ["other", "than"]) or not self.before(
            at, 1
        ).isdisjoint(("except", "excluding"))


def mentioned_in(asked: ParsedQuestion, graph: Graph) -> Mentioned | None:
    """None if it names more than a walk can use, or a name that several nodes have."""
    names, values = _names_and_values(asked, graph)
    taken = {at for mention in names for at in mention.span}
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
    # In "later than the last one", "one" is no number.
    cues = [
        replace(cue, tests=((cue.tests[0][0], None),))
        if cue.dimension == "date" and cue.tests and keys[cue.end - 1] == "one"
        else cue
        for cue in asked.cues
    ]
    return Mentioned(graph, replace(asked, cues=cues), keys, note(text), ends, gone, values)


def _names_and_values(asked: ParsedQuestion, graph: Graph) -> tuple[list[Mention], list[Mention]]:
    keys = [token.key for token in asked.tokens]

    def is_value(mention: Mention) -> bool:
        """An everyday word is one where it says what kind of thing is wanted, or its attribute is near."""
        near = keys[max(0, mention.start - 3) : mention.end + 3]
        is_wanted = mention.start in {asked.words[n].at for n in asked.focus or asked.head}
        is_marked = mention.text[-1] == "s" or (mention.start > 0 and mention.text[0].isupper())
        is_labelled = any(spelled_at(near, words_of(name)[-1:]) for name, _ in mention.values)
        return mention.exact and bool(mention.values) and (is_wanted or is_labelled or is_marked)

    parts = [
        replace(m, nodes=(), values=(("name", m.text),))
        for m in asked.mentions
        if m.nodes and not m.exact and m.strength > SURE and {"name", "names"} & set(keys[m.end : m.end + 3])
    ]
    sure = [m for m in asked.mentions if m.strength > SURE and all(m.start != p.start for p in parts)]
    labelled = [m for m in asked.mentions if is_value(m) and (not m.nodes or m.strength <= SURE)]
    # So may a name be, if it stands alone at the end of a phrase.
    plain = [
        m
        for m in asked.mentions
        if m.nodes and m.exact and m.strength == SURE and m not in labelled
        if m.start and keys[m.start - 1] not in ("the", "a", "an", "which", "what", "many")
    ]
    names = _apart(m for m in (*sure, *plain) if m.nodes)
    taken = {at for mention in names for at in mention.span}
    return names, [m for m in _apart([*sure, *labelled, *parts]) if m.values and taken.isdisjoint(m.span)]


def _apart(mentions: Iterable[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (m.start, -m.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
