"""The planner's approach to a network: a small model picks a usual walk, which it could not write in SQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.mutual import lacks_direction
from graphwright.agents.counselor.small.state import Picked, SmallState
from graphwright.agents.schemas import note, one_of, record
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.guidance.chains import Chain, verb_of
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.mending.computing import both_ways
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, call, parse, steps_of
from graphwright.graph_tools.query.walks import FINDS, Walk
from graphwright.graph_tools.ranker.literals import find_literals
from graphwright.graph_tools.ranker.mentions import SURE, Mention

_NETWORK = 0.1
"""Where chains hold this share of the edges, even a question that names no pair may be about them."""
_RELATIONS = 6
_CREDIBLE = 0.5
_SETS = ("direct", "every level", "shared", "shared at every level")
_TOPS, _YES_OR_NO = ("most links", "most reach"), ("is direct", "is reachable", "any loop")
_FIGURES = ("number of steps", "best total", "pieces")
_PATHS = ("path", "best path", "number of steps", "best total")
_NUMBERED = ("every level", "is reachable", *_TOPS)
_ONE_STEP = ("direct", "shared", "is direct", "most links")
_ABOUT_AN_ATTRIBUTE = 0.65


@dataclass(frozen=True)
class _Parts:
    """What a question names."""

    text: str
    """With A and B for the names of nodes."""
    nodes: list[int]
    values: list[tuple[str, str]]
    numbers: list[int]
    cues: frozenset[str]


def _is_network(context: CounselorContext) -> bool:
    return sum(chain.share for chain in context.guide.chains) >= _NETWORK


def pick_walk(state: SmallState, context: CounselorContext, budget: Budget) -> Picked | None:
    if not context.guide.chains or _is_several_hops(state):
        return None
    model, parts = context.models.get("planner"), _parts_of(state["standalone"], context)
    if model is None or parts is None or not (parts.nodes[1:] or _is_network(context)):
        return None
    relations = _relations(parts, state, context)
    chains = {chain.relation: chain for chain in context.guide.chains}
    if chains.keys().isdisjoint(relations) or not (finds := _finds_for(parts)):
        return None
    links = {text: way for relation in relations for text, way in _links(relation, len(parts.nodes), context)}
    prompt = render(
        "planner", "counselor/walk", links=[f"X {_verb(r)} Y" for r in relations], question=parts.text
    )
    walk = record(find=one_of(finds), link=one_of(list(links)))
    reply = budget.write(model, prompt, {"anyOf": [walk, record(find=one_of(["other"]))]}, 40)
    if reply["find"] == "other":
        return None
    relation, direction = links[reply["link"]]
    if relation not in chains:
        if reply["find"] not in _PATHS:
            return None
        # A path can only run along a relation that joins end to end.
        relation, direction = next(each for each in relations if each in chains), "out"
    picked = _walk(reply["find"], chains[relation], direction, parts, state, context)
    if picked is None:
        return None
    unused = _unused_attribute(picked, state)
    if picked.find in (*_SETS, *_TOPS) and unused >= _ABOUT_AN_ATTRIBUTE:
        return None
    final = _turned_if_barren(picked, chains[relation], parts, context)
    signs = {
        "turned": final is not picked,
        "unnamed_one_way": relation == DEFAULT_RELATION and final.direction != "both",
        "one_step": final.find in _ONE_STEP,
        "of_whole": not parts.nodes,
        "unused_attribute": unused,
    }
    return Picked(
        program=final.program.versioned,
        assumptions=_assumed(final, context),
        signs={name: float(value) for name, value in signs.items() if value},
    )


def _is_several_hops(state: SmallState) -> bool:
    """A walk has one relation. Where the ranker finds a word for each of several steps, it does better."""
    if not state["candidates"] or state["ranker_confidence"] < _CREDIBLE:
        return False
    steps = steps_of(parse(state["candidates"][0]))
    hops = [step for step in steps if step.operation == "neighbors" and step.arguments[1] != DEFAULT_RELATION]
    return any(hop.inputs[0] in hops for hop in hops)


def _finds_for(parts: _Parts) -> list[str]:
    """The form of a question rules out most walks, so the model has few to choose among."""
    cues = parts.cues

    def suits(find: str) -> bool:
        if "not" in cues or (find in _ONE_STEP and "reach" in cues):
            return False
        if find in _YES_OR_NO or ("yes_no" in cues and parts.nodes[1:]):
            return find in _YES_OR_NO and "yes_no" in cues
        if find in (*_SETS, *_TOPS):
            return cues.isdisjoint(("sum", "mean", "compare")) and ("extreme" in cues) == (find in _TOPS)
        return (find in _FIGURES) == ("count" in cues)

    return list(filter(suits, FINDS[len(parts.nodes)]))


def _turned_if_barren(walk: Walk, chain: Chain, parts: _Parts, context: CounselorContext) -> Walk:
    """Without the relation's own verb, the direction is a guess, and one that finds nothing is a poor one."""
    if walk.relation == DEFAULT_RELATION:
        is_guess = context.graph.directed is None
    else:
        is_guess = stems(walk.relation).isdisjoint(stems(parts.text))
    if walk.find not in (*_SETS, *_TOPS):
        # A path may also run in the order of the question's names, or down a hierarchy as well as up.
        is_guess = walk.direction == "in" or chain.is_hierarchy
    if walk.direction == "both" or not is_guess:
        return walk
    turned = replace(walk, direction="in" if walk.direction == "out" else "out")
    ours, theirs = (_finds(replace(each, counts=False).program, context) for each in (walk, turned))
    return turned if theirs and not ours else walk


def _unused_attribute(walk: Walk, state: SmallState) -> float:
    """How well a word of the question fits an attribute that the walk does not read."""
    used = {name for name, _ in walk.keep} | (
        {f"{EDGE_PREFIX}{walk.weight}"} if "best" in walk.find else set()
    )
    fits = (item for term in state["terms"] for item in term["fits"].items())
    unused = (
        fit for label, fit in fits if label.startswith("attribute ") and label.partition(" ")[2] not in used
    )
    return max(unused, default=0.0)


def _assumed(walk: Walk, context: CounselorContext) -> list[str]:
    found = []
    if walk.direction == "both" and walk.find != "pieces" and context.graph.directed is None:
        found.append(both_ways(walk.relation))
    elif walk.direction != "both" and context.graph.directed is not False and walk.find != "any loop":
        ends = "source to target" if walk.direction == "out" else "target to source"
        found.append(f"{quoted(walk.relation)} was followed from {ends}.")
    if "best" in walk.find and walk.weight:
        found.append(f"The best path is the one with the least total {quoted(walk.weight)}.")
    return found


def _walk(
    find: str,
    chain: Chain,
    direction: Direction,
    parts: _Parts,
    state: SmallState,
    context: CounselorContext,
) -> Walk | None:
    """None if the question has a value or a number that the walk has no place for."""
    if (parts.numbers and find not in _NUMBERED) or (parts.values and find not in (*_SETS, *_TOPS)):
        return None
    weight = max(chain.weights, key=lambda name: state["nearness"].get(EDGE_PREFIX + name, 0), default=None)
    if weight is None:
        find = {"best path": "path", "best total": "number of steps"}.get(find, find)
    graph, asked = context.graph, stems(parts.text)
    own = set(graph.types_of(np.array(parts.nodes, dtype=np.int64)))
    kinds = [kind for kind in graph.type_names if stems(kind) <= asked and not chain.node_type]
    kinds = [kind for kind in kinds if kind not in own] or kinds
    return Walk(
        find,
        chain.relation,
        "both" if chain.relation in state["mutual"] else direction,
        [program_for(graph, node) for node in parts.nodes],
        call("nodes", chain.node_type),
        [*parts.values, *(("type", kind) for kind in kinds if len(kinds) == 1 < len(graph.type_names))],
        next(iter(parts.numbers), None),
        weight,
        "count" in parts.cues,
    )


def _parts_of(question: str, context: CounselorContext) -> _Parts | None:
    """None if it names more than a walk can use, or a name that several nodes have."""
    asked = context.experience.analyse(question)
    sure = sorted((m for m in asked.mentions if m.strength > SURE), key=lambda m: (m.start, -m.end))
    named = _apart([mention for mention in sure if mention.nodes])
    taken = {at for mention in named for at in mention.span}
    values = [m.values[0] for m in _apart(sure) if m.values and taken.isdisjoint(m.span)]
    numbers = [n.low for n in find_literals(asked.text, asked.tokens) if n.start not in taken]
    numbers = [n for n in numbers if n != 1]  # "One" is as often a pronoun.
    nodes = list(dict.fromkeys(mention.nodes[0] for mention in named))
    if nodes[2:] or numbers[1:] or any(m.nodes[1:] for m in named):
        return None
    if any(name.startswith(EDGE_PREFIX) for name, _ in values) or not all(
        isinstance(n, int) and 0 < n <= 100 for n in numbers
    ):
        return None
    text = asked.text
    for mention in reversed(named):
        start, end = asked.tokens[mention.start].start, asked.tokens[mention.end - 1].end
        text = text[:start] + "AB"[nodes.index(mention.nodes[0])] + text[end:]
    cues = frozenset(cue.kind for cue in asked.cues if not cue.soft or cue.kind == "yes_no")
    return _Parts(note(re.sub(r"\s+", " ", text)), nodes, values, list(map(int, numbers)), cues)


def _apart(mentions: Sequence[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _relations(parts: _Parts, state: SmallState, context: CounselorContext) -> list[str]:
    """Those that each named node has an edge of, nearest to the question first."""
    graph = context.graph
    nearest = sorted(graph.relation_names, key=lambda name: -state["nearness"].get(name, 0))[: 3 * _RELATIONS]
    ends = [program_for(graph, node) for node in parts.nodes]
    return [r for r in nearest if all(_finds(call("neighbors", end, r), context) for end in ends)][
        :_RELATIONS
    ]


def _finds(program: Program, context: CounselorContext) -> bool:
    try:
        return len(context.toolbox.interpreter.run(program)) > 0
    except ProgramError:
        return False


def _verb(relation: str) -> str:
    return "->" if relation == DEFAULT_RELATION else verb_of(relation)


def _links(relation: str, named: int, context: CounselorContext) -> list[tuple[str, tuple[str, Direction]]]:
    verb, own = _verb(relation), "A" if named else "it"
    pairs = [(own, "what"), *[("A", "B")] * (named == 2)]
    ways: list[tuple[str, Direction]] = [(f"{a} {verb} {b}", "out") for a, b in pairs]
    ways += [(f"{b} {verb} {a}", "in") for a, b in pairs]
    chain = next((chain for chain in context.guide.chains if chain.relation == relation), None)
    if chain and (not named or (relation == DEFAULT_RELATION and lacks_direction(chain, context))):
        ways += [(f"{a} with {b}", "both") for a, b in pairs]
    return [(text, (relation, direction)) for text, direction in ways]
