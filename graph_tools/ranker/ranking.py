"""Turns the programs that the search found into a short list of readings with probabilities."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.embeddings import common_words
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.logistic import Signs, chance
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.program import Program, rewritten, steps_of
from graphwright.graph_tools.query.results import Nodes, answer_of, nodes_behind
from graphwright.graph_tools.ranker.assuming import assumptions_of
from graphwright.graph_tools.ranker.confidence import Inspection
from graphwright.graph_tools.ranker.coverage import Term, terms_of
from graphwright.graph_tools.ranker.features import refusal_features
from graphwright.graph_tools.ranker.mentions import ORDINARY, SURE, Mention
from graphwright.graph_tools.ranker.question import ParsedQuestion, analyse
from graphwright.graph_tools.ranker.search import Effort, Found, Search, weigh
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

CANDIDATES = 5
_IGNORING = 0.14
"""The most confidence in a reading that drops a name or an operation."""
_MOST_NAMESAKES = 50


@dataclass(frozen=True)
class Candidate:
    program: Program
    probability: float
    """Of its answer: programs that agree pool their probabilities, and the best one stands for them."""


@dataclass(frozen=True)
class Ranking:
    candidates: list[Candidate]
    refusal: float
    """The probability that none of the programs is what was asked."""
    names: list[tuple[str, tuple[int, ...], bool]]
    """Each name in the question, the nodes that it may mean, and whether it matched exactly."""
    unresolved: Unresolved | None
    """Set when the likeliest account is that a name is missing from the graph, or fits several nodes."""
    relevance: Mapping[tuple[str, str], float]
    """How near the question comes to each (kind, name) of the schema."""
    terms: list[Term]
    confidence: float = 0.0
    """The probability that the first candidate is right."""
    signs: Signs = field(default_factory=dict)
    """What the confidence follows from."""
    ignored: list[str] = field(default_factory=list)
    """The parts of the question that the first candidate leaves out."""
    assumptions: list[str] = field(default_factory=list)
    missing: str | None = None
    """The name that `unresolved` finds no node for."""
    namesakes: Mapping[int, Program] = field(default_factory=dict)
    """Where a name is ambiguous, the first candidate for each node that it may mean."""


def default_weights() -> dict[str, float]:
    return _fitted("weights.json")


@cache
def _fitted(name: str) -> dict[str, float]:
    """Written by benchmarks/fit_ranker.py and fit_ranker_confidence.py."""
    weights: dict[str, float] = json.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
    return weights


def answer_key(graph: Graph, item: Found) -> object:
    """Equal for programs that agree."""
    result = item.result
    if not len(nodes_behind(result)) and "exists" not in item.draft.traits:
        # There are many wrong ways to find nothing, and their agreement is no evidence.
        return item.draft.program
    if isinstance(result, Nodes):
        return np.sort(result.members).astype(np.int64).tobytes()
    return frozenset(answer_of(graph, result))


def _is_turned_round(best: Found, found: list[Found]) -> bool:
    """Whether it goes against the relation's own word only because the way that was asked finds nothing."""
    return best.features.get("direction_disagrees_fit", 0) > 0.95 and any(
        rival.features.get("empty") and not rival.features.get("direction_disagrees")
        for rival in found
        if rival.score > best.score - 1.5
    )


class Ranker:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph.unified
        self._vocabulary: Vocabulary | None = None
        self._lock = threading.Lock()
        self.analyse = lru_cache(256)(lambda text: analyse(self.vocabulary, text))

    @property
    def vocabulary(self) -> Vocabulary:
        with self._lock:
            self._vocabulary = self._vocabulary or Vocabulary(self.graph)
            return self._vocabulary

    def rank(self, text: str) -> Ranking:
        weights, question = default_weights(), self.analyse(text)
        return self.conclude(question, Search(self.vocabulary, question, weights, Effort()).run(), weights)

    def conclude(
        self,
        question: ParsedQuestion,
        found: list[Found],
        weights: Mapping[str, float],
        *,
        vouched: bool = False,
    ) -> Ranking:
        """`found` is best first. If a lesson has `vouched` for the best, its faults raise no doubt."""
        if not vouched:
            found = self._without_longer_types(question, found) or found
        if found and "for_each" in found[0].draft.traits:
            question = replace(question, beyond=False)
        *shares, refusal = softmax(
            [*(item.score for item in found), weigh(refusal_features(question), weights)]
        )
        pooled: dict[object, tuple[Found, float]] = {}
        for item, share in zip(found, shares, strict=True):
            best, total = pooled.get(key := answer_key(self.graph, item), (item, 0.0))
            pooled[key] = best, total + float(share)
        ranked = sorted(pooled.values(), key=lambda pair: -pair[1])[:CANDIDATES]
        fits = question.affinity.max(axis=1, initial=0).tolist()
        reads = bool(ranked) and ranked[0][1] >= refusal
        missing = None if reads else self._missing_name(question)
        ranking = Ranking(
            [Candidate(item.draft.program, probability) for item, probability in ranked],
            float(refusal),
            [(m.text, m.nodes, m.exact) for m in question.mentions if m.nodes and m.strength >= 0.5],
            self._not_found(missing) if missing else None,
            dict(zip(self.vocabulary.row, fits, strict=True)),
            terms_of(question, self.vocabulary),
            missing=missing,
        )
        if not ranked:
            return ranking
        best, probability = ranked[0]
        if reads and (mention := self._ambiguous(best, found)):
            unresolved = Unresolved(self.graph, mention.text, np.array(mention.nodes), ambiguous=True)
            ranking = replace(ranking, unresolved=unresolved, namesakes=self._for_each(best, mention))
        seen = Inspection(question, self.vocabulary, best)
        signs, dropped = (
            seen.signs(probability, refusal),
            [*seen.dropped(), *filter(None, [seen.other_noun()])],
        )
        is_doubtful = dropped or not reads or _is_turned_round(best, found)
        confidence = min(chance(signs, _fitted("confidence.json")), _IGNORING if is_doubtful else 1)
        # A lesson has shown what these words mean here, which counts for more than how they look.
        likeness = max(best.features.get(sign, 0.0) for sign in ("same_gist", "near_pattern"))
        taught = (1 + probability) / 2 if vouched else probability * likeness * (not dropped)
        return replace(
            ranking,
            confidence=max(confidence, taught),
            signs=signs,
            ignored=[] if vouched else list(dict.fromkeys([*dropped, *seen.passed_over()])),
            assumptions=assumptions_of(seen),
        )

    def _without_longer_types(self, question: ParsedQuestion, found: list[Found]) -> list[Found]:
        """Where "planets" is the whole name of a type, it does not mean `dwarf planet`."""
        said = {stem(token.key) for token in question.tokens}
        types = [label for label in self.vocabulary.labels if label.kind == "type"]
        whole = {label.words[-1] for label in types if len(label.words) == 1 and stem(label.words[0]) in said}
        longer = {
            label.name
            for label in types
            if label.words[1:] and label.words[-1] in whole and said.isdisjoint(map(stem, label.words[:-1]))
        }
        return [
            item
            for item in found
            if not longer
            or longer.isdisjoint(a for step in steps_of(item.draft.program) for a in step.arguments)
        ]

    def _ambiguous(self, best: Found, found: list[Found]) -> Mention | None:
        """A name is ambiguous when a namesake fits the question as well and gives another answer."""
        own, interpreter = answer_key(self.graph, best), Interpreter(self.graph)
        for mention in sorted(best.draft.mentions, key=lambda mention: mention.start):
            meant = set(best.draft.anchors) & set(mention.nodes)
            if not meant or len(mention.nodes) < 2:
                continue
            rivals = [
                rival
                for rival in found
                if set(rival.draft.anchors) & set(mention.nodes) - meant and self._fits_as_well(rival, best)
            ]
            # The search tries only the first few namesakes.
            for node, program in self._for_each(best, mention).items():
                with suppress(ProgramError):
                    alike = self.graph.node_types[node] == self.graph.node_types[min(meant)]
                    if alike and len(nodes_behind(result := interpreter.run(program))):
                        rivals.append(replace(best, result=result))
            if len(mention.nodes) >= _MOST_NAMESAKES or any(answer_key(self.graph, r) != own for r in rivals):
                return mention
        return None

    def _fits_as_well(self, rival: Found, best: Found) -> bool:
        """An album has tracks, and so has an artist of the same name, though one step further away."""
        if (rival.draft.slots, rival.draft.traits) == (best.draft.slots, best.draft.traits):
            return rival.score > best.score - 1.5
        kinds = [self.graph.types_of(np.array(item.draft.anchors, dtype=np.int64)) for item in (rival, best)]
        ours, theirs = nodes_behind(best.result), nodes_behind(rival.result)
        return (
            kinds[0] != kinds[1]
            and rival.draft.tokens == best.draft.tokens
            and rival.draft.program.operation == best.draft.program.operation
            and rival.draft.depth <= best.draft.depth + 1
            and len(theirs) >= min(2, max(1, len(ours)))
            and self.graph.types_of(theirs.members) == self.graph.types_of(ours.members)
            and rival.features.get("missed", 0.0) <= best.features.get("missed", 0.0) + 0.05
            and not rival.features.get("detour")
        )

    def _for_each(self, best: Found, mention: Mention) -> dict[int, Program]:
        program_for = self.vocabulary.program_for
        meant = program_for(min(set(best.draft.anchors) & set(mention.nodes)))
        nodes = mention.nodes[:_MOST_NAMESAKES]
        return {node: rewritten(best.draft.program, {meant: program_for(node)}) for node in nodes}

    def _missing_name(self, question: ParsedQuestion) -> str | None:
        name = max(question.unknown, key=lambda mention: (mention.strength, mention.start), default=None)
        if name is None or question.beyond or name.strength <= ORDINARY:
            return None
        written = [n for n, word in enumerate(question.words) if not word.implied]
        on_topic = question.affinity[:, written].max(initial=0) >= 0.4
        anchored = any(mention.strength > 0.5 for mention in question.mentions)
        if name.strength < 1 and (anchored or not on_topic):
            return None
        return None if self._is_ordinary(name, question) else name.text

    def _is_ordinary(self, name: Mention, question: ParsedQuestion) -> bool:
        """A capital does not make a name of "Completed", of a rank before a name, or of part of a value."""
        token = question.tokens[name.start]
        if len(name.span) > 1 or token.quoted:
            return False
        is_participle = token.key.endswith(("ed", "ing")) and len(token.key) > 5
        is_rank = any(m.start == name.end and m.nodes and m.strength > SURE for m in question.mentions)
        is_common = not common_words().isdisjoint((token.key, stem(token.key), stem(token.key) + "e"))
        return (is_common and (is_participle or is_rank)) or self.vocabulary.holds(name.text)

    def _not_found(self, name: str) -> Unresolved:
        return Unresolved(self.graph, name, self.graph.name_index.nearest(name), ambiguous=False)
