"""Steps that use one name twice: out along a relation and back again, or out along two relations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.drafts import Draft, Way
from graphwright.graph_tools.ranker.question import ParsedQuestion

_BACK = {"out": "in", "in": "out", "both": "both"}


def peers(question: ParsedQuestion, draft: Draft, ways: list[Way], cues: list[Cue]) -> Iterator[Draft]:
    """ "The same school as X", "X's shipmates" and "sang with X" name one relation and cross it twice."""
    keys = [token.key for token in question.tokens]
    named = draft.program.operation == "retrieve"
    asked = [cue for cue in cues if cue.kind != "other" or keys[cue.start] in ("co", "fellow")]
    accompanied = named and "with" in keys[max(0, draft.origin - 2) : draft.origin]
    if not draft.mentions or not (asked or accompanied) or draft.depth > 1:
        return
    used = draft.cues | set(cues)
    for way in ways[:8]:
        traits = ("peers" if asked else "peers_unasked", *("peers_later",) * draft.depth, *way.traits)
        grown = draft.then(_round_trip(draft.program, way), *traits, slot=replace(way.slot, returns=True))
        # Without types, the relation's name is all that describes its two ends.
        asks = draft.asks if way.slot.reached is not None else (*draft.asks, way.slot.label)
        grown = replace(grown, cues=used, asks=asks, depth=draft.depth + 2)
        yield grown
        for second in ways[:5] if named and "and" in keys and way in ways[:5] else ():
            if second.slot.label > way.slot.label:
                both = call("intersect", grown.program, _round_trip(draft.program, second))
                yield grown.then(both, "peers_twice", slot=replace(second.slot, returns=True, origin=-1))


def forks(question: ParsedQuestion, draft: Draft, ways: list[Way], cues: list[Cue]) -> Iterator[Draft]:
    """ "What did X borrow but not read?" joins `draft`, one hop from X, with another of X's `ways`."""
    first, start = draft.slots[-1], draft.program.inputs[0]
    joins: list[tuple[str, Cue | None]] = [("difference" if c.kind == "not" else "union", c) for c in cues]
    if any(token.key == "and" for token in question.tokens):
        joins.append(("intersect", None))
    for way in ways:
        later = question.affinity[way.slot.label].argmax() > question.affinity[first.label].argmax()
        if later and way.slot.reached == first.reached:
            slot = replace(way.slot, reached=None, origin=draft.origin, depth=1)
            for operation, cue in joins:
                program = call(operation, draft.program, way.apply("neighbors", start))
                yield draft.then(program, "fork", slot=slot, cue=cue)


def _round_trip(start: Program, way: Way) -> Program:
    back = call("neighbors", way.apply("neighbors", start), way.relation, _BACK[way.direction], way.home)
    return call("difference", back, start)
