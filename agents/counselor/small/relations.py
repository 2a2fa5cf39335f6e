"""The relations that a question on a network may be about."""

from __future__ import annotations

import re
from functools import lru_cache

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.conditions import Conditions
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.agents.counselor.small.state import SmallState
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.naming import words_of

_MOST, _TRIED = 3, 20
_NAMED = 0.8
"""A word that fits a label this well names it."""


def relations_for(said: Mentioned, state: SmallState, context: CounselorContext) -> list[str]:
    """Of those that the named nodes have, the ones that the question names, or else the chains."""
    graph, nearness = context.graph, state["nearness"]
    chains = [chain.relation for chain in context.guide.chains]
    nearest = sorted(graph.relation_names, key=lambda name: -nearness.get(name, 0))[:_TRIED]
    nearest = [name for name in nearest if name in of_series(said, name, context)]
    ends = [program_for(graph, mention.nodes[0]) for mention in said.ends]
    met = [r for r in nearest if all(size_of(call("neighbors", end, r), context) for end in ends)]
    named = [r for r in met if r != DEFAULT_RELATION and (nearness.get(r, 0) >= _NAMED or said.spells(r))]
    named = [r for r in named if r in chains] or named
    return (named or [r for r in met if r in chains])[:_MOST]


def of_series(said: Mentioned, relation: str, context: CounselorContext) -> list[str]:
    """Of relations that differ only in a number, such as a year, those that the question points to."""
    names = context.graph.relation_names
    series = [name for name in names if _without_numbers(name) == _without_numbers(relation)]
    if not series[1:]:
        return series
    numbers = {str(number.low) for number in said.literals}
    plain = [name for name in series if not re.search(r"\d", name)]
    capitals = [
        name for name in plain if name in (token.raw for token in said.asked.tokens) and name.isupper()
    ]
    spelled = [name for name in series if name not in plain and said.has("".join(words_of(name)))]
    return (
        [*capitals, *spelled]
        or [name for name in series if _holds_the_values(said, name, context)]
        or [name for name in series if numbers & set(re.findall(r"\d+", name))]
        or plain
        or series
    )


@lru_cache(10_000)
def _without_numbers(name: str) -> tuple[str, ...]:
    return tuple(words_of(re.sub(r"\d", "", name)))


def _holds_the_values(said: Mentioned, relation: str, context: CounselorContext) -> bool:
    """Whether it has edges with a value that is asked for, of an attribute that not all edges have."""
    edges = call("neighbors", call("nodes"), relation, "out")
    return any(
        size_of(test.applied(edges), context)
        for test in Conditions(said, relation).on_edges
        if test.comparison == "="
        and context.graph.edge_attributes[test.attribute.removeprefix(EDGE_PREFIX)].null_count
    )


def size_of(program: Program, context: CounselorContext) -> int | None:
    """None if it cannot run."""
    try:
        return len(context.toolbox.interpreter.run(program))
    except ProgramError:
        return None
