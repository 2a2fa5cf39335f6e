"""A small model names a walk in short choices: what to find, and then over which edges and which way.

Only what the question and the graph allow is offered, and a choice of one is made without the model.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import PurePath

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.composing import composed
from graphwright.agents.counselor.small.conditions import Conditions
from graphwright.agents.counselor.small.finds import finds_for, is_about_a_walk
from graphwright.agents.counselor.small.heading import Heading
from graphwright.agents.counselor.small.mentioned import Mentioned, mentioned_in
from graphwright.agents.counselor.small.mutual import verb_for
from graphwright.agents.counselor.small.relations import relations_for, size_of
from graphwright.agents.counselor.small.state import Picked, SmallState
from graphwright.agents.counselor.small.walk_table import attributes_in, left_for_sql
from graphwright.agents.counselor.words import held_against
from graphwright.agents.models.base import Prompt
from graphwright.agents.templates import render
from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.mutual import both_ways
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import parse, steps_of
from graphwright.graph_tools.query.walks import HEADED, Walk

_TRIED = 3
_LACKING = 1.5
"""What it takes from a walk's log-odds to have no use for a name, a number or an attribute."""
_CREDIBLE = 0.5


def pick_walk(state: SmallState, context: CounselorContext, budget: Budget) -> Picked | None:
    model = context.models.get("planner")
    said = mentioned_in(context.experience.analyse(state["standalone"]), context.graph)
    if model is None or said is None or not is_about_a_walk(said, context) or _is_several_hops(state):
        return None
    return _Planner(said, state, context, budget, cache(partial(budget.score, model))).pick()


def _is_several_hops(state: SmallState) -> bool:
    """A walk has one relation. Where the ranker finds a word for each of several, it does better."""
    if not state["candidates"] or state["ranker_confidence"] < _CREDIBLE or state["ignored"]:
        return False
    steps = steps_of(parse(state["candidates"][0]))
    return len({step.arguments[1] for step in steps if step.operation == "neighbors"}) > 1


def _shares(scores: list[float]) -> list[float]:
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


@dataclass(frozen=True)
class _Planner:
    said: Mentioned
    state: SmallState
    context: CounselorContext
    budget: Budget
    _score: Callable[[Prompt, tuple[str, ...]], list[float]]

    def pick(self) -> Picked | None:
        """Of the model's likeliest walks, the one that uses most of the question."""
        relations = self._relations(self.said)
        conditions = Conditions(self.said, next(iter(relations), None))
        finds = finds_for(conditions, relations, self.state, self.context)
        chances = self._chances(finds, relations)
        odds = {find: math.log(chance + 1e-3) + finds[find] for find, chance in chances.items()}
        best, most = None, odds.get("table", -math.inf)
        for find in sorted(finds.keys() - {"table"}, key=lambda find: (-odds[find], find))[:_TRIED]:
            if odds[find] <= most or not (picked := self._picked(find, relations)):
                continue
            worth = odds[find] - _LACKING * picked["signs"]["lacking"] - picked["signs"].pop("is_empty")
            if worth > most:
                rivals = sum(chance for other, chance in chances.items() if other != "table")
                signs = {"another_walk": 1 - chances[find] / rivals, "table": chances.get("table", 0)}
                signs |= {"chosen": len(finds) > 1, "chosen_of_whole": len(finds) > 1 and not self.said.ends}
                signs = {name: round(float(v), 4) for name, v in (picked["signs"] | signs).items() if v}
                best, most = picked | {"signs": signs}, worth
        return best

    def _picked(self, find: str, relations: list[str | None]) -> Picked | None:
        said = self.said
        if (second := Conditions(said, None).second_clause) is not None and find in HEADED:
            walk, signs = self._both(find, second)
        elif find == "route":
            walk, signs = self._route(relations)
        else:
            walk, signs = self._headed(find, relations or [None])
        if (size := size_of(walk.program, self.context)) is None:
            return None
        found = held_against(self.state["standalone"], walk.program.versioned, self.context, by_model=True)
        loose = {word.text for word in found.loose}
        left = left_for_sql(walk, loose, said, self.state, self.context)
        if left == "all":
            return None
        unread = attributes_in(term for term in self.state["terms"] if term["text"] in loose)
        signs |= {
            "lacking": (len(unread) + sum(not word.is_word for word in found.loose)) * (left == "none"),
            "is_empty": not size,
            "uses_more_words": len(loose) < len(self.state["ignored"]),
            "one_step": find in ("direct", "links"),
            "unnamed_one_way": self._rests_on_a_guessed_verb(walk),
            "any_relation": walk.relation is None and len(self.context.graph.relation_names) > 1,
        }
        return Picked(
            program=(walk.nodes if left == "some" else walk.program).versioned,
            text=said.text if left == "some" else None,
            assumptions=list(self._assumed(walk)),
            signs=signs,
        )

    def _both(self, find: str, second: int) -> tuple[Walk, dict[str, float]]:
        """A walk for each of two clauses."""
        parts = [self.said.part(span) for span in (range(second), range(second, len(self.said.keys)))]
        (walk, signs), (other, _) = (
            replace(self, said=part)._headed(find, self._relations(part) or [None]) for part in parts
        )
        other = replace(other, negated=False, tests=[(">", 0)] * (find == "links"))
        return replace(walk, negated=bool(parts[1].cues("not")), other=other), signs

    def _rests_on_a_guessed_verb(self, walk: Walk) -> bool:
        """The model's verb for unnamed links may have their ends the wrong way round."""
        if walk.relation != DEFAULT_RELATION or walk.direction == "both" or walk.find in ("route", "loop"):
            return False
        name = PurePath(self.context.graph.name or "").stem
        return stems(self._verb(walk.relation)).isdisjoint(stems(name))

    def _relations(self, said: Mentioned) -> list[str | None]:
        return [*relations_for(said, self.state, self.context)]

    def _chances(self, finds: Collection[str], relations: list[str | None]) -> dict[str, float]:
        if len(finds) == 1:
            return dict.fromkeys(finds, 1.0)
        verbs = list(dict.fromkeys(map(self._verb, relations or [None])))
        prompt = render("planner", "counselor/walk", is_open=True, links=verbs, question=self.said.text)
        return dict(zip(finds, _shares(self._score(prompt, tuple(finds))), strict=True))

    def _verb(self, relation: str | None) -> str:
        return verb_for(relation, self.context, self.budget)

    def _walk(self, find: str, relation: str | None, direction: Direction) -> Walk:
        graph = self.context.graph
        meant = [relation] if relation else graph.relation_names
        is_mutual = graph.directed is False or all(name in self.state["mutual"] for name in meant)
        return composed(self.said, find, relation, "both" if is_mutual else direction, self.context)

    def _route(self, relations: list[str | None]) -> tuple[Walk, dict[str, float]]:
        """Along the edges. Another way is tried only where there is no such path and one is asked for."""
        graph, said = self.context.graph, self.said
        chains = {chain.relation: chain for chain in self.context.guide.chains}
        is_ordered = said.has("from", "to") and not said.has("direction", "connect", "link")
        ways: list[tuple[str | None, Direction]] = [
            (relation, direction)
            for direction in ("out", "in", "both")
            for relation in (*relations, *[None] * (len(graph.relation_names) > 1 or not relations))
        ]
        if said.has("between", "apart", "away", "connect", "link") and graph.directed is None:
            ways.sort(key=lambda way: way[1] != "both")
        first = self._walk("route", *ways[0])
        if first.form == "exists":
            ways = [
                way for way in ways if way[1] == ways[0][1] and (way[0] or not said.spells(ways[0][0] or ""))
            ]
        for relation, direction in ways:
            walk = self._walk("route", relation, direction)
            if size_of(replace(walk, form="list").program, self.context):
                chain = chains.get(relation or "")
                is_fair = not is_ordered or not chain or (chain.is_hierarchy and direction == "in")
                return walk, {"turned": walk.direction != first.direction and not is_fair}
        return first, {}

    def _headed(self, find: str, relations: list[str | None]) -> tuple[Walk, dict[str, float]]:
        """The walk over the edges and in the direction that the question means."""
        said, graph = self.said, self.context.graph
        if find not in HEADED:
            if not said.ends and relations[1:]:
                relations = [None]
            is_along = find in ("loop", "pairs", "central", "cut off") or (
                find == "broker" and graph.directed
            )
            return self._walk(find, relations[0], "out" if is_along else "both"), {}
        walks = self._ways(find, relations)
        fruitful = [walk for walk in walks if self._is_fruitful(walk)]
        if find == "every level" and len(graph.relation_names) > 1 and relations != [None]:
            mixed = [walk for walk in self._ways(find, [None]) if self._is_fruitful(walk)]
            if mixed and not fruitful:
                walks = fruitful = mixed
        # A question in the relation's own words says which way it goes, even if nothing lies that way.
        is_stated = any(said.spells(self._verb(walk.relation)) for walk in walks)
        if not said.ends and (typed := [walk for walk in walks if self._starts_at_its_kind(walk)]):
            walks, fruitful = typed, [walk for walk in fruitful if walk in typed]
        if fruitful and not is_stated and (walks[0].form != "exists" or not said.ends[1:]):
            walks = fruitful
        if len(walks) == 1:
            return walks[0], {}
        scores = _shares(Heading(said, self.state, self.context, self._verb, self._score).scores(walks))
        best = max(range(len(walks)), key=scores.__getitem__)
        doubt = 1 - scores[best]
        if fruitful and walks[best] not in fruitful and walks[best].form != "exists":
            return max(fruitful, key=lambda walk: scores[walks.index(walk)]), {"turned": 1 - doubt}
        return walks[best], {"either_way": 2 * doubt}

    def _starts_at_its_kind(self, walk: Walk) -> bool:
        """Whether the type that is asked for stands at the near end, and the others named at the far one."""
        graph, wanted = self.context.graph, self.said.kinds()[:1]
        others = [kind for kind in graph.type_names if kind not in wanted and self.said.spells(kind)]
        ends = [
            (part.source, part.target)[:: -1 if walk.direction == "in" else 1]
            for part in graph.schema.relations
            if part.name == walk.relation
        ]
        return any(near in wanted and (far in others or not others) for near, far in ends)

    def _ways(self, find: str, relations: list[str | None]) -> list[Walk]:
        ways: list[Direction] = ["out", "in"]
        if find == "links" or self.said.has("direction"):
            ways.append("both")
        walks = [self._walk(find, relation, way) for relation in relations for way in ways]
        return list({(walk.relation, walk.direction): walk for walk in walks}.values())

    def _is_fruitful(self, walk: Walk) -> bool:
        negated = walk.negated and len(walk.named) == 2 and not walk.other
        if walk.find == "links" and not walk.tests and not walk.on_edges:
            walk = replace(walk, tests=[(">", 0)])
        return bool(size_of(replace(walk, negated=negated, top=None).nodes, self.context))

    def _assumed(self, walk: Walk) -> Iterator[str]:
        graph = self.context.graph
        link = quoted(walk.relation) if walk.relation else "Any relation"
        if walk.direction == "both" and walk.relation in self.state["mutual"]:
            yield both_ways(walk.relation)
        elif graph.directed is not False:
            ways = {"out": "from source to target", "in": "from target to source", "both": "either way"}
            yield f"{link} was followed {ways[walk.direction]}."
        if walk.relation == DEFAULT_RELATION and walk.direction != "both":
            yield f"A link was read as {quoted(f'source {self._verb(walk.relation)} target')}."
        if cost := walk.conditions.get("cost"):
            yield f"A path is measured by its total {quoted(cost.removeprefix(EDGE_PREFIX))}."
        if time := walk.conditions.get("in_time"):
            yield f"Each edge has a later {quoted(time.removeprefix(EDGE_PREFIX))} than the one before."
