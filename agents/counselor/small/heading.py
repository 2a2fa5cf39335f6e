"""Which relation a question follows, and which way. Grammar, the ranker and the model each have a say.

Asked which way a question goes, a 3B model does little better than chance. It does better at answering the
question from two made-up facts, one for each way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.agents.counselor.small.state import SmallState
from graphwright.agents.models.base import Prompt
from graphwright.agents.templates import render
from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.query.guidance.chains import verb_of
from graphwright.graph_tools.query.program import parse, steps_of
from graphwright.graph_tools.query.walks import Walk
from graphwright.graph_tools.ranker.affinity import Word
from graphwright.graph_tools.ranker.direction import expected_direction
from graphwright.graph_tools.ranker.drafts import Slot
from graphwright.graph_tools.ranker.english import PREPOSITIONS, SENIORS, VERB_SIDES, is_agent_noun
from graphwright.graph_tools.stemming import stem

# Each say is in log-odds.
_GRAMMAR, _STRONG = 0.8, 2.0
_RANKER = 1.5
"""That of a ranker that is wholly sure."""
_MODEL, _OUTWARD = 0.6, 0.5
"""The weight of the model's scores, and how far they lean along the edges."""
_FIT = 4.0
"""That of a word that fits a relation wholly."""
_STREAM = ("upstream", "downstream")
_INSIDE = ("in", "inside", "within", "under", "beneath")
_LETTERS = "PQRSTUVWX"


@dataclass(frozen=True)
class Heading:
    said: Mentioned
    state: SmallState
    context: CounselorContext
    verb: Callable[[str | None], str]
    score: Callable[[Prompt, tuple[str, ...]], Sequence[float]]

    def scores(self, walks: Sequence[Walk]) -> list[float]:
        """The log-odds of walks that differ only in their relation and direction."""
        own = [
            self._of_grammar(walk) + self._of_ranker(walk) + self._of_shape(walk) + self._of_nesting(walk)
            for walk in walks
        ]
        second, first = sorted(own)[-2:]
        is_stated = any(self.said.spells(self.verb(walk.relation)) for walk in walks)
        if not self.said.ends or (is_stated and first - second >= 2 * _GRAMMAR):
            return own
        theirs = self._of_model(walks)
        return [a + _MODEL * b for a, b in zip(own, theirs, strict=True)]

    def _of_model(self, walks: Sequence[Walk]) -> list[float]:
        if walks[0].form == "exists" and walks[0].named[1:]:
            answers = (self._asked([self._fact(walk, "B")], ("Yes", "No")) for walk in walks)
            # What is named first is mostly the subject.
            return [
                yes - no + _STRONG * (walk.direction == "out")
                for (yes, no), walk in zip(answers, walks, strict=True)
            ]
        letters = tuple(_LETTERS[: len(walks)])
        # It favours a place in the list, so the facts are given in two orders.
        there, back = (
            self._asked([self._fact(*pair) for pair in zip(order, letters, strict=True)], letters)
            for order in (walks, walks[::-1])
        )
        return [
            a + b - _OUTWARD * (walk.direction == "out")
            for a, b, walk in zip(there, back[::-1], walks, strict=True)
        ]

    def _asked(self, facts: list[str], options: tuple[str, ...]) -> Sequence[float]:
        prompt = render(
            "planner", "counselor/direction", question=self.said.text, facts=facts, options=options
        )
        return self.score(prompt, tuple(f"Answer: {option}" for option in options))

    def _fact(self, walk: Walk, other: str) -> str:
        words = self.verb(walk.relation).split()
        verb = " ".join(["is"] * (words[-1] in PREPOSITIONS and not words[0].endswith("s")) + words)
        return f"{other} {verb} A." if walk.direction == "in" else f"A {verb} {other}."

    def _of_ranker(self, walk: Walk) -> float:
        steps = [step for program in self.state["candidates"][:1] for step in steps_of(parse(program))]
        agrees = any(
            step.operation in ("neighbors", "reachable", "degree")
            and step.arguments[:3]
            == (walk.named[0] if walk.named else step.arguments[0], walk.relation, walk.direction)
            for step in steps
        )
        return _RANKER * (agrees and not self.said.has(*_STREAM)) * self.state["ranker_confidence"]

    def _of_shape(self, walk: Walk) -> float:
        """Of several relations, the nearer in meaning and the commoner is the likelier."""
        is_shared = walk.find == "meeting" or (walk.find == "peers" and bool(self.said.cues("peer")))
        shape = self.context.experience.vocabulary.shapes.get(walk.relation or "")
        chains = self.context.guide.chains
        share = next((chain.share for chain in chains if chain.relation == walk.relation), 1.0)
        fit = _FIT * self.state["nearness"].get(walk.relation or "", 0) + math.log(share) / 2
        return fit + _STRONG * bool(is_shared and shape and walk.direction == shape.upward)

    def _of_nesting(self, walk: Walk) -> float:
        """What is "in" or "under" a node lies on the side of its children."""
        said, verb = self.said, self.verb(walk.relation)
        is_tree = any(c.is_hierarchy and c.relation == walk.relation for c in self.context.guide.chains)
        down = "out" if verb.endswith(" of") and verb.split()[0] in SENIORS else "in" if is_tree else None
        inside = [not said.before(end.start, 2).isdisjoint(_INSIDE) for end in said.ends]
        if not down or not any(inside) or said.spells(verb):
            return 0.0
        return _STRONG * ((walk.direction == down) == (inside[0] or walk.form != "exists"))

    def _of_grammar(self, walk: Walk) -> float:
        said, verb = self.said, self.verb(walk.relation)
        if walk.direction == "both":
            is_neither = len(said.negations) + said.keys.count("nothing") > 1 or said.has("direction")
            return _STRONG * (2 * is_neither + 1.5 * _is_undirected(said, verb))
        if walk.relation is None:
            return 0.0
        if said.ends and said.has(*_STREAM):
            # What depends on a thing, or is made from it, lies downstream of it.
            is_need = VERB_SIDES.get(stem(verb)) == VERB_SIDES["need"]
            is_against = is_need or verb.endswith((" on", " from", " by"))
            return _STRONG * ((walk.direction == "out") == (said.has("downstream") != is_against))
        way, is_spelled = self._as_worded(walk.relation, verb)
        return (way == walk.direction) * (_GRAMMAR * (1 + is_spelled) if said.ends else _STRONG)

    def _as_worded(self, relation: str, verb: str) -> tuple[str | None, bool]:
        """The way that the word nearest to the relation goes, and whether that word is its own."""
        said, asked, vocabulary = self.said, self.said.asked, self.context.experience.vocabulary
        row, spelled = vocabulary.row["relation", relation], said.spells(verb)
        label, nouns = vocabulary.labels[row], (*asked.focus, *asked.head)
        if relation == DEFAULT_RELATION or verb != verb_of(relation):
            words = tuple(verb.split()) if spelled or verb.endswith(" of") else ("sends", "to")
            label = replace(label, words=words, among_verbs=True)
        fits = {
            word: 1.0 if word.at in spelled else float(asked.affinity[row, n]) - (n in nouns)
            for n, word in enumerate(asked.words)
            if _may_be_the_link(said, word)
        }
        if not fits:
            return None, False
        word = max(fits, key=fits.__getitem__)
        if said.ends and "from" in said.before(said.ends[0].start, 2) and label.words[-1] == "to":
            return "out", word.at in spelled
        if not said.ends and is_agent_noun(word.text) and word.at not in spelled:
            return "in", False
        slot = Slot("hop", row, origin=said.ends[0].start) if said.ends else Slot("degree", row)
        return expected_direction(asked, word, label, slot), word.at in spelled


def _may_be_the_link(said: Mentioned, word: Word) -> bool:
    is_plain = word.implied or word.text in ASKS_FOR or said.keys[word.at] in ("", *GRAMMAR)
    is_of_another = not said.before(word.at, 1).isdisjoint(("i", "we", "its", "their"))
    return not is_of_another and (stem(word.text) in VERB_SIDES or not is_plain)


def _is_undirected(said: Mentioned, verb: str) -> bool:
    """It has a word for any edge, such as "connections", and not the relation's own."""
    is_plain = any(ASKS_FOR.get(key) == "edge" and not key.startswith(("direct", "imm")) for key in said.keys)
    return is_plain and not said.spells(verb) and not said.has("in", "out", "incoming", "outgoing")
