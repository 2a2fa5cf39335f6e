"""Steps that follow edges again and again: to any depth, for some steps, or down a hierarchy of classes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.drafts import Draft, Slot, Way
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary


def reaches(
    vocabulary: Vocabulary,
    question: ParsedQuestion,
    draft: Draft,
    ways: list[Way],
    cues: list[Cue],
    types: list[int],
) -> Iterator[Draft]:
    """`types` are the rows of those that the question names. One step answers to all the `cues`."""
    bounds: dict[str, object] = dict(test for cue in cues for test in cue.tests)
    grown = replace(draft, cues=draft.cues | set(cues), depth=draft.depth + 1)
    soft = ("reach_unsure",) * all(cue.soft for cue in cues)
    for way in (way for way in ways if vocabulary.shapes[way.relation].recursive):
        program = _bounded(draft.program, way.relation, way.direction, way.narrowed, bounds)
        if "max" in bounds:
            program = call("filter", replace(way, narrowed=None).apply("degree", program), value=0)
        asks = (way.slot.label, *([] if way.slot.reached is None else [way.slot.reached]))
        yield replace(grown.then(program, "reach", *soft, slot=way.slot), asks=asks)
    said = [cue for cue in cues if cue.soft]
    if "max" not in bounds and (bounds or said):
        direction = _heading(question, draft, said[0]) if said and vocabulary.graph.directed else "both"
        for row in (None, *types):
            name = None if row is None else vocabulary.labels[row].name
            program = _bounded(draft.program, None, direction, name, bounds)
            slot = None if row is None else Slot("start", row)
            yield replace(
                grown.then(program, "reach_any", *soft, slot=slot), asks=() if row is None else (row,)
            )


def members(vocabulary: Vocabulary, named: Draft) -> Iterator[Draft]:
    """The name of a class stands for all that is in it, however many classes lie between."""
    graph = vocabulary.graph
    for code in vocabulary.classifiers:
        if code in graph.relations[graph.edges_at(np.array(named.anchors), "in")]:
            program = call("reachable", named.program, graph.relation_names[code], "in")
            yield replace(named.then(program, "members"), asks=())


def _heading(question: ParsedQuestion, draft: Draft, reach: Cue) -> str:
    """One sets out from the name in "reachable from A" and "can A reach", and otherwise arrives at it."""
    keys = [token.key for token in question.tokens]
    sets_out = (
        "from" in keys[max(0, draft.origin - 3) : draft.origin]
        if "from" in keys
        else draft.origin < reach.start
    )
    return "out" if sets_out else "in"


def _bounded(
    start: Program, relation: str | None, direction: str, node_type: str | None, bounds: dict[str, object]
) -> Program:
    within = call("reachable", start, relation, direction, node_type, bounds.get("<="))
    if ">" not in bounds:
        return within
    return call("difference", within, call("reachable", start, relation, direction, node_type, bounds[">"]))
