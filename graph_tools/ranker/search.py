"""Beam search for the programs that could answer a question."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.results import Nodes, Result, nodes_behind
from graphwright.graph_tools.ranker.drafts import Draft
from graphwright.graph_tools.ranker.endings import endings, joins, neighbourhood, paths, relations
from graphwright.graph_tools.ranker.features import Features, Matcher
from graphwright.graph_tools.ranker.moves import Moves
from graphwright.graph_tools.ranker.outcomes import result_features
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

ROUNDS = 6
_ABOUT_THE_END = (
    "focus_",
    "head_",
    "outermost_",
    "first_noun_",
    "untyped_unknown",
    "end_",
    "person_",
    "place_",
)


@dataclass(frozen=True)
class Effort:
    beam: int = 5
    """Drafts kept in each round for each combination of names and cues."""
    margin: float = 7.0
    """A draft that scores this far below the best with the same names is dropped."""
    finalists: int = 30


@dataclass(frozen=True)
class Found:
    draft: Draft
    result: Result
    features: Features
    score: float


def weigh(features: Features, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


class Search:
    def __init__(
        self, vocabulary: Vocabulary, question: ParsedQuestion, weights: Mapping[str, float], effort: Effort
    ) -> None:
        self._moves, self._matcher = Moves(vocabulary, question), Matcher(vocabulary, question)
        self._interpreter = Interpreter(vocabulary.graph, remember=1024)
        self._weights, self._effort = weights, effort
        # A draft that can still grow is judged less by what it ends on.
        self._early = {k: w * (0.35 if k.startswith(_ABOUT_THE_END) else 1) for k, w in weights.items()}
        self._best: dict[object, float] = {}
        self._seen: set[object] = set()

    def run(self) -> list[Found]:
        """Finished programs with their results, best first."""
        if around := list(neighbourhood(self._moves)):
            return self._finalists(around)
        kept: list[tuple[Draft, Nodes]] = []
        joinable: list[tuple[Draft, set[str]]] = []
        offered = list(self._moves.starts())
        for _ in range(ROUNDS):
            fresh = self._prune(offered)
            kept += fresh
            offered = [
                grown for draft, nodes in fresh if len(nodes) for grown in self._moves.grow(draft, nodes)
            ]
            for draft, nodes in fresh:
                types = self._types(draft, nodes)
                for other, other_types in joinable:
                    if types & other_types and draft.mentions.isdisjoint(other.mentions):
                        offered += (*joins(self._moves, draft, other), *joins(self._moves, other, draft))
                if draft.depth <= 2:
                    joinable.append((draft, types))
        finished = [ending for draft, nodes in kept for ending in endings(self._moves, draft, nodes)]
        if grouped := [draft for draft in finished if "for_each" in draft.traits]:
            return self._finalists(grouped)
        direct = [draft for draft in relations(self._moves) if self._try(draft)]
        return self._finalists([*finished, *(direct or paths(self._moves))])

    def _types(self, draft: Draft, nodes: Nodes) -> set[str]:
        labels = [self._moves.vocabulary.labels[row] for row in draft.asks]
        graph = self._moves.graph
        known = graph.types_of(nodes.members) or [label.name for label in labels if label.kind == "type"]
        return set(known or graph.type_names)

    def _scored(
        self, drafts: Iterable[Draft], weights: Mapping[str, float]
    ) -> list[tuple[float, Draft, Features]]:
        described = [(draft, self._matcher.features(draft)) for draft in drafts]
        scored = [(weigh(features, weights), draft, features) for draft, features in described]
        return sorted(scored, key=lambda item: -item[0])

    def _try(self, draft: Draft) -> Result | None:
        try:
            return self._interpreter.run(draft.program)
        except ProgramError:
            return None

    def _prune(self, drafts: list[Draft]) -> list[tuple[Draft, Nodes]]:
        unseen = {key: d for d in drafts if (key := (d.program, d.mentions, d.cues)) not in self._seen}
        self._seen.update(unseen)
        kept: list[tuple[Draft, Nodes]] = []
        filled: Counter[object] = Counter()
        for score, draft, _ in self._scored(unseen.values(), self._early):
            group = draft.mentions, draft.cues
            # A first hop may leave most of a long question still to be explained.
            margin = self._effort.margin * (2 if draft.depth <= 1 and filled[group] < 3 else 1)
            if filled[group] >= self._effort.beam or score < self._best.get(group, score) - margin:
                continue
            if filled[group, "empty"] >= 2 * self._effort.beam or len(kept) >= 8 * self._effort.beam:
                continue
            result = self._try(draft)
            if isinstance(result, Nodes):
                # An empty set may be the answer, but it leads nowhere, so it takes no place in the beam.
                filled[group if len(result) else (group, "empty")] += 1
                if len(result):
                    self._best[group] = max(score, self._best.get(group, score))
                if len(result) or filled[group, "empty"] <= self._effort.beam // 2:
                    kept.append((draft, result))
        return kept

    def _finalists(self, drafts: list[Draft]) -> list[Found]:
        found: dict[object, Found] = {}
        for score, draft, features in self._scored(drafts, self._weights):
            if len(found) >= self._effort.finalists:
                break
            if draft.program not in found and (result := self._try(draft)) is not None:
                shown = result_features(draft, result)
                found[draft.program] = Found(
                    draft, result, {**features, **shown}, score + weigh(shown, self._weights)
                )
        return sorted(self._of_asked_type(list(found.values())), key=lambda item: -item.score)

    def _of_asked_type(self, found: list[Found]) -> list[Found]:
        """Nodes of another type than the one asked for lose to any reading as full that has this type."""
        question, vocabulary = self._moves.question, self._moves.vocabulary
        words = [question.words[n] for n in question.focus or question.head]
        asked = {stem(word.text) for word in words if not word.role or len(words) == 1}
        kinds = {x.name for x in vocabulary.labels if x.kind == "type" and stem(x.words[-1]) in asked}
        if not kinds or not self._moves.typed or question.each is not None:
            return found

        def gives(item: Found) -> set[str]:
            is_nodes = isinstance(item.result, Nodes) and item.draft.program.operation != "shortest_path"
            return set(vocabulary.graph.all_types_of(nodes_behind(item.result).members) if is_nodes else ())

        given = [(item, gives(item)) for item in found]
        full = [item.draft.tokens for item, types in given if types & kinds]
        return [
            item
            for item, types in given
            if not types or types & kinds or not any(tokens >= item.draft.tokens for tokens in full)
        ]
