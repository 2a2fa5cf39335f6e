"""Makes a walk of the choices, with its ends, conditions and form as the question gives them."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.conditions import Conditions
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.walks import FIGURES, GROUPINGS, Test, Walk


def composed(
    said: Mentioned, find: str, relation: str | None, direction: Direction, context: CounselorContext
) -> Walk:
    if find == "cut off" and not said.gone:
        said = replace(said, ends=said.ends[1:], gone=said.ends[:1])
    chain = next((chain for chain in context.guide.chains if chain.relation == relation), None)
    kinds = [] if chain and chain.node_type else said.kinds() or _people(said, find, context)
    extreme, conditions = next(iter(said.cues("extreme")), None), Conditions(said, relation)
    arguments, tests = conditions.arguments(find), conditions.on_links * (find == "links")
    if find == "triangles" and not extreme and not said.cues("count"):
        tests = [(">", 0)]
    return Walk(
        find,
        relation,
        direction,
        named=[program_for(context.graph, mention.nodes[0]) for mention in said.ends],
        among=call("nodes", chain and chain.node_type),
        conditions=arguments,
        on_edges=conditions.on_edges,
        keep=[*conditions.on_answers(find), *[Test("type", "=", tuple(kinds))] * (len(kinds) == 1)],
        form=_form(said, find),
        negated=bool(said.negations) and "min_hops" not in arguments,
        top=_top(said, find),
        rising=extreme is None or extreme.rising,
        tests=tests,
    )


def _people(said: Mentioned, find: str, context: CounselorContext) -> list[str]:
    """The type that a question means by "people", among others that a walk passes."""
    vocabulary, kinds = context.experience.vocabulary, context.graph.type_names
    if find != "every level" or not kinds[1:] or not said.has("people", "persons"):
        return []
    return [max(kinds, key=vocabulary.person_likeness.__getitem__)]


def _form(said: Mentioned, find: str) -> Literal["list", "count", "exists"]:
    # "Are there any" usually wants them listed.
    if said.is_yes_or_no and (find in ("loop", "route") or not any(c.soft for c in said.cues("yes_no"))):
        return "exists"
    if find != "route":
        # "Within two hops" says how far, and asks for no number.
        counts = [cue for cue in said.cues("count") if said.keys[cue.start] != "hops"]
        return "count" if counts and not (find == "peers" and said.cues("extreme")) else "list"
    is_asked = said.has("number", "time", "length", "total", "separation", "many") or said.cues("quantity")
    return "count" if is_asked and not said.has("list", "order", "show") else "list"


def _top(said: Mentioned, find: str) -> int | None:
    if find == "route":
        return _how_many_routes(said)
    top = next((cue.limit or 1 for cue in said.cues("extreme")), None)
    if find in FIGURES and find not in GROUPINGS:
        return None if said.ends else top or 1
    return 1 if said.has("giant", "main") else top


def _how_many_routes(said: Mentioned) -> int | None:
    """0 for all of them, and None for the one best."""
    at = next((at for at, key in enumerate(said.keys) if key in ("paths", "routes", "ways", "chains")), None)
    if at is None or not said.before(at, 2).isdisjoint(("only", "using", "on", "by", "over", "via")):
        return None
    return next((n for n in said.numbers(at - 3, at) if n > 1), 0)
