"""Turns the programs that the search found into a short list of readings with probabilities."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import softmax

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.query.results import Nodes, answer_of, nodes_behind
from graphwright.graph_tools.ranker.calibration import calibrated
from graphwright.graph_tools.ranker.features import refusal_features
from graphwright.graph_tools.ranker.question import ParsedQuestion, analyse
from graphwright.graph_tools.ranker.search import Effort, Found, Search, weigh
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

CANDIDATES = 5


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


def default_weights() -> dict[str, float]:
    return _fitted("weights.json")


@cache
def _fitted(name: str) -> dict[str, float]:
    """Written by benchmarks/fit_ranker.py."""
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


class Ranker:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._vocabulary: Vocabulary | None = None
        self._lock = threading.Lock()

    @property
    def vocabulary(self) -> Vocabulary:
        with self._lock:
            self._vocabulary = self._vocabulary or Vocabulary(self.graph)
            return self._vocabulary

    def rank(self, text: str) -> Ranking:
        weights, question = default_weights(), analyse(self.vocabulary, text)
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
        *shares, refusal = softmax(
            [*(item.score for item in found), weigh(refusal_features(question), weights)]
        )
        pooled: dict[object, tuple[Found, float]] = {}
        for item, share in zip(found, shares, strict=True):
            best, total = pooled.get(key := answer_key(self.graph, item), (item, 0.0))
            pooled[key] = best, total + float(share)
        ranked = sorted(pooled.values(), key=lambda pair: -pair[1])[:CANDIDATES]
        if ranked and not vouched:
            first = [*(share for _, share in ranked), refusal]
            *shares, refusal = calibrated(first, ranked[0][0].features, _fitted("calibration.json"))
            ranked = [(item, share) for (item, _), share in zip(ranked, shares, strict=True)]
        if ranked and ranked[0][1] >= refusal:
            unresolved = self._ambiguity(ranked[0][0], found)
        else:
            unresolved = self._missing_name(question)
        fits = question.affinity.max(axis=1, initial=0).tolist()
        return Ranking(
            [Candidate(item.draft.program, probability) for item, probability in ranked],
            float(refusal),
            [(m.text, m.nodes, m.exact) for m in question.mentions if m.nodes and m.strength >= 0.5],
            unresolved,
            dict(zip(self.vocabulary.row, fits, strict=True)),
        )

    def _ambiguity(self, best: Found, found: list[Found]) -> Unresolved | None:
        """A name is ambiguous when a namesake fits the question as well and gives another answer."""
        for mention in best.draft.mentions:
            meant = set(best.draft.anchors) & set(mention.nodes)
            for rival in found:
                other = set(rival.draft.anchors) & set(mention.nodes)
                close = (
                    rival.draft.slots == best.draft.slots
                    and rival.draft.traits == best.draft.traits
                    and rival.score > best.score - 1.5
                )
                if (
                    meant
                    and other
                    and other != meant
                    and close
                    and answer_key(self.graph, rival) != answer_key(self.graph, best)
                ):
                    return Unresolved(self.graph, mention.text, np.array(mention.nodes), ambiguous=True)
        return None

    def _missing_name(self, question: ParsedQuestion) -> Unresolved | None:
        name = max(question.unknown, key=lambda mention: (mention.strength, mention.start), default=None)
        if name is None or question.beyond:
            return None
        written = [n for n, word in enumerate(question.words) if not word.implied]
        on_topic = question.affinity[:, written].max(initial=0) >= 0.4
        anchored = any(mention.strength > 0.5 for mention in question.mentions)
        if name.strength < 1 and (anchored or not on_topic):
            return None
        return Unresolved(self.graph, name.text, self.graph.name_index.nearest(name.text), ambiguous=False)
