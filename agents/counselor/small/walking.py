"""A small model names a walk in short choices: what to find, and then over which edges and which way.

Only what the question and the graph allow is offered, and a choice of one is made without the model.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.finds import finds_for, is_about_a_walk
from graphwright.agents.counselor.small.mentioned import Mentioned, mentioned_in
from graphwright.agents.counselor.small.mutual import verb_for
from graphwright.agents.counselor.small.state import Picked, SmallState
from graphwright.agents.counselor.small.walk_table import left_for_sql
from graphwright.agents.counselor.words import held_against
from graphwright.agents.models.base import Model
from graphwright.agents.schemas import one_of, record
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.mending.mutual import both_ways
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, call, parse, steps_of
from graphwright.graph_tools.query.walks import DEPTHS, FIGURES, GROUPINGS, Walk

_RELATIONS = 3
_NAMED = 0.8
"""A word that fits a label this well names it."""
_CREDIBLE = 0.5
_SECOND_OPINION = 2.0
"""What the ranker's direction adds to the log-odds of the model's, if the ranker is wholly sure."""


def pick_walk(state: SmallState, context: CounselorContext, budget: Budget) -> Picked | None:
    model = context.models.get("planner")
    said = mentioned_in(context.experience.analyse(state["standalone"]), context.graph)
    if model is None or said is None or not is_about_a_walk(said, context) or _is_several_hops(state):
        return None
    return _Planner(said, state, context, model, budget).pick()


def _is_several_hops(state: SmallState) -> bool:
    """A walk has one relation. Where the ranker finds a word for each of several, it does better."""
    if not state["candidates"] or state["ranker_confidence"] < _CREDIBLE or state["ignored"]:
        return False
    steps = steps_of(parse(state["candidates"][0]))
    return len({step.arguments[1] for step in steps if step.operation == "neighbors"}) > 1


@dataclass(frozen=True)
class _Planner:
    said: Mentioned
    state: SmallState
    context: CounselorContext
    model: Model
    budget: Budget

    def pick(self) -> Picked | None:
        relations = self._relations()
        finds = finds_for(self.said, relations, self.state, self.context)
        if (find := self._find(finds, relations)) == "table":
            return None
        if find == "route":
            walk, signs = self._route(relations)
        else:
            walk, signs = self._headed(find, relations or [None])
        if walk is None or not self._runs(walk.program):
            return None
        found = held_against(self.state["standalone"], walk.program.versioned, self.context, by_model=True)
        loose = {word.text for word in found.loose}
        left = left_for_sql(walk, loose, self.said, self.state, self.context)
        if left == "all":
            return None
        signs |= {
            "chosen": len(finds) > 1,
            "uses_more_words": len(loose) < len(self.state["ignored"]),
            "chosen_of_whole": len(finds) > 1 and not walk.named,
            "one_step": find in ("direct", "links"),
            "unnamed_one_way": self._rests_on_a_guessed_verb(walk),
            "any_relation": walk.relation is None and len(self.context.graph.relation_names) > 1,
        }
        return Picked(
            program=(walk.nodes if left == "some" else walk.program).versioned,
            text=self.said.text if left == "some" else None,
            assumptions=list(self._assumed(walk)),
            signs={name: round(float(value), 4) for name, value in signs.items() if value},
        )

    def _rests_on_a_guessed_verb(self, walk: Walk) -> bool:
        """The model's verb for unnamed links may have their ends the wrong way round."""
        if walk.relation != DEFAULT_RELATION or walk.direction == "both" or walk.find in ("route", "loop"):
            return False
        name = PurePath(self.context.graph.name or "").stem
        return stems(self._verbs([walk.relation])[0]).isdisjoint(stems(name))

    def _relations(self) -> list[str | None]:
        """Of those that the named nodes have, the ones that the question names, or else the chains."""
        graph, nearness = self.context.graph, self.state["nearness"]
        chains = [chain.relation for chain in self.context.guide.chains]
        nearest = sorted(graph.relation_names, key=lambda name: -nearness.get(name, 0))[:20]
        ends = [program_for(graph, mention.nodes[0]) for mention in self.said.ends]
        met = [r for r in nearest if all(self._finds(call("neighbors", end, r)) for end in ends)]
        named = [
            r for r in met if r != DEFAULT_RELATION and (nearness.get(r, 0) >= _NAMED or self.said.spells(r))
        ]
        named = [r for r in named if r in chains] or named
        return [*(named or [r for r in met if r in chains])[:_RELATIONS]]

    def _find(self, finds: list[str], relations: list[str | None]) -> str:
        if len(finds) == 1:
            return finds[0]
        prompt = render("planner", "counselor/walk", links=self._verbs(relations), question=self.said.text)
        return str(self.budget.write(self.model, prompt, record(walk=one_of(finds)), 12)["walk"])

    def _verbs(self, relations: list[str | None]) -> list[str]:
        return list(dict.fromkeys(verb_for(r, self.context, self.budget) for r in relations or [None]))

    def _walk(self, find: str, relation: str | None, direction: Direction) -> Walk:
        said, graph = self.said, self.context.graph
        if find == "cut off" and not said.gone:
            said = replace(said, ends=said.ends[1:], gone=said.ends[:1])
        chain = next((chain for chain in self.context.guide.chains if chain.relation == relation), None)
        kinds = [] if chain and chain.node_type else said.kinds()
        extreme = next(iter(said.cues("extreme")), None)
        top = (extreme.limit or 1) if extreme else None
        if find == "route":
            top = self._how_many_routes()
        elif find in FIGURES and find not in GROUPINGS:
            top = None if said.ends else top or 1
        elif said.has("giant", "main"):
            top = 1
        conditions = said.conditions(relation, find)
        return Walk(
            find,
            relation,
            "both" if self._is_mutual(relation) else direction,
            [program_for(graph, mention.nodes[0]) for mention in said.ends],
            call("nodes", chain and chain.node_type),
            conditions,
            [*said.keep(), *(("type", "=", kind) for kind in kinds if len(kinds) == 1)],
            self._form(find),
            said.is_negated and "min_hops" not in conditions,
            top,
            extreme is None or extreme.rising,
            said.link_tests() if find == "links" else (),
        )

    def _form(self, find: str) -> Literal["list", "count", "exists"]:
        said = self.said
        # "Are there any" usually wants them listed.
        if said.is_yes_or_no and (find in ("loop", "route") or not any(c.soft for c in said.cues("yes_no"))):
            return "exists"
        if find != "route":
            return "count" if said.cues("count") else "list"
        is_asked = said.has("number", "time", "length", "total", "separation", "many") or said.cues(
            "quantity"
        )
        return "count" if is_asked and not said.has("list", "order", "show") else "list"

    def _how_many_routes(self) -> int | None:
        """0 for all of them, and None for the one best."""
        said = self.said
        at = next(
            (at for at, key in enumerate(said.keys) if key in ("paths", "routes", "ways", "chains")), None
        )
        if at is None or not said.before(at, 2).isdisjoint(("only", "using", "on", "by", "over", "via")):
            return None
        return next((n for n in said.numbers(at - 3, at) if n > 1), 0)

    def _is_mutual(self, relation: str | None) -> bool:
        return self.context.graph.directed is False or relation in self.state["mutual"]

    def _route(self, relations: list[str | None]) -> tuple[Walk | None, dict[str, float]]:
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
            if self._finds(replace(walk, form="list").program):
                chain = chains.get(relation or "")
                is_fair = not is_ordered or not chain or (chain.is_hierarchy and direction == "in")
                return walk, {"turned": walk.direction != first.direction and not is_fair}
        return first, {}

    def _headed(self, find: str, relations: list[str | None]) -> tuple[Walk | None, dict[str, float]]:
        """The walk over the edges and in the direction that the question means."""
        said, graph = self.said, self.context.graph
        if find not in (*DEPTHS, "meeting", "links", "reach"):
            if not said.ends and relations[1:]:
                relations = [None]
            is_along = find in ("loop", "central", "cut off") or (find == "broker" and graph.directed)
            return self._walk(find, relations[0], "out" if is_along else "both"), {}
        walks = self._ways(find, relations)
        fruitful = [walk for walk in walks if self._is_fruitful(walk)]
        if find == "every level" and len(graph.relation_names) > 1 and relations != [None]:
            mixed = [walk for walk in self._ways(find, [None]) if self._is_fruitful(walk)]
            if mixed and not fruitful:
                walks = fruitful = mixed
        # A question in the relation's own words says which way it goes, even if nothing lies that way.
        is_stated = any(said.spells(self._verbs([walk.relation])[0]) for walk in walks)
        if fruitful and not is_stated and (walks[0].form != "exists" or not said.ends[1:]):
            walks = fruitful
        if len(walks) == 1:
            return walks[0], {}
        scores = self._scores(walks)
        best = max(range(len(walks)), key=scores.__getitem__)
        doubt = 1 - 1 / sum(math.exp(score - scores[best]) for score in scores)
        if fruitful and walks[best] not in fruitful and walks[best].form != "exists":
            return max(fruitful, key=lambda walk: scores[walks.index(walk)]), {"turned": 1 - doubt}
        return walks[best], {"either_way": 2 * doubt}

    def _ways(self, find: str, relations: list[str | None]) -> list[Walk]:
        ways: list[Direction] = ["out", "in"]
        if find == "links" or self.said.has("direction"):
            ways.append("both")
        walks = [self._walk(find, relation, way) for relation in relations for way in ways]
        return list({(walk.relation, walk.direction): walk for walk in walks}.values())

    def _is_fruitful(self, walk: Walk) -> bool:
        negated = walk.negated and len(walk.named) == 2
        return self._finds(
            replace(walk, form="list").program if walk.tests else replace(walk, negated=negated).nodes
        )

    def _scores(self, walks: list[Walk]) -> list[float]:
        own, other = "A" if walks[0].named else "it", "what"
        if walks[0].form == "exists" and walks[0].named[1:]:
            other = "B"
        forms = {"out": f"{own} {{}} {other}", "in": f"{other} {{}} {own}", "both": f"{own} with {other}"}
        options = [forms[walk.direction].format(*self._verbs([walk.relation])) for walk in walks]
        verbs = self._verbs([walk.relation for walk in walks])
        prompt = render("planner", "counselor/link", links=verbs, question=self.said.text)
        scores = self.budget.score(self.model, prompt, options)
        return [score + self._backing(walk) for score, walk in zip(scores, walks, strict=True)]

    def _backing(self, walk: Walk) -> float:
        steps = [step for program in self.state["candidates"][:1] for step in steps_of(parse(program))]
        agrees = any(
            step.operation in ("neighbors", "reachable", "degree")
            and step.arguments[:3]
            == (walk.named[0] if walk.named else step.arguments[0], walk.relation, walk.direction)
            for step in steps
        )
        return _SECOND_OPINION * agrees * self.state["ranker_confidence"]

    def _assumed(self, walk: Walk) -> Iterator[str]:
        graph = self.context.graph
        link = quoted(walk.relation) if walk.relation else "Any relation"
        if walk.direction == "both" and walk.relation in self.state["mutual"]:
            yield both_ways(walk.relation)
        elif graph.directed is not False:
            ways = {"out": "from source to target", "in": "from target to source", "both": "either way"}
            yield f"{link} was followed {ways[walk.direction]}."
        if walk.relation == DEFAULT_RELATION and walk.direction != "both":
            yield f"A link was read as {quoted(f'source {self._verbs([walk.relation])[0]} target')}."
        if cost := walk.conditions.get("cost"):
            yield f"A path is measured by its total {quoted(cost.removeprefix(EDGE_PREFIX))}."
        if time := walk.conditions.get("in_time"):
            yield f"Each edge has a later {quoted(time.removeprefix(EDGE_PREFIX))} than the one before."

    def _runs(self, program: Program) -> bool:
        return self._size(program) is not None

    def _finds(self, program: Program) -> bool:
        return bool(self._size(program))

    def _size(self, program: Program) -> int | None:
        try:
            return len(self.context.toolbox.interpreter.run(program))
        except ProgramError:
            return None
