"""Steps that narrow a set by a measure: "over 30", "the cheapest", "with no reviews"."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from graphwright.graph_tools.graph.schema import Attribute
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.drafts import CALLED_FOR, Draft, Slot, Way
from graphwright.graph_tools.ranker.english import COSTS, DELAYS
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

_VERDICTS = ("best", "worst", "better", "worse")


@dataclass(frozen=True)
class Measure:
    """What nodes are compared by: an attribute, a count of neighbours, or a relation to numbers."""

    slot: Slot
    trait: str
    values: Callable[[Program], Program]
    choose: Callable[..., Program]
    """Applies filter, top or sort (the first argument) to a set, by this measure."""
    against: tuple[str, ...] = ()
    """The dimensions that it runs against: the oldest has the most age, and the fastest the least time."""


class Comparer:
    def __init__(self, vocabulary: Vocabulary, question: ParsedQuestion) -> None:
        self.vocabulary, self.question, self.graph = vocabulary, question, vocabulary.graph
        self.fit = question.affinity.max(axis=1, initial=0).tolist()

    def narrowed(
        self, draft: Draft, nodes: Nodes, cues: list[Cue], attributes: list[Attribute], ways: list[Way]
    ) -> Iterator[Draft]:
        measures = list(self._measures(attributes, ways))
        for cue in cues:
            if cue.kind != "extreme":
                # One named node is not narrowed down, unless the question is whether it passes.
                if draft.program.operation != "retrieve" or self.question.cues_of("yes_no"):
                    yield from self._filtered(draft, cue, measures)
                yield from self._by_tally(draft, nodes, cue)
            elif len(nodes) > 1 or draft.depth:
                yield from self._extreme(draft, nodes, cue, measures)

    def _measures(self, attributes: list[Attribute], ways: list[Way]) -> Iterator[Measure]:
        for attribute in attributes:
            row = self.vocabulary.row["attribute", attribute.name]
            words = self.vocabulary.labels[row].words
            against = ("date",) * ("age" in words) + ("speed",) * (not DELAYS.isdisjoint(words))
            values = partial(call, "feature", attribute=attribute.name)
            choose = partial(call, attribute=attribute.name)
            yield Measure(Slot("test", row), attribute.kind, values, choose, against)
        for way in ways:
            if self.vocabulary.shapes[way.relation].numeric and way.direction == "out":
                values = partial(way.apply, "neighbors")
                yield Measure(Slot("test", way.slot.label), "number", values, partial(_through_relation, way))
            elif way.slot.reached is None or max(self.fit[way.slot.label], self.fit[way.slot.reached]) >= 0.2:
                slot = replace(way.slot, kind="degree", origin=-1, depth=0)
                yield Measure(slot, "degree", partial(way.apply, "degree"), partial(_by_degree, way))

    def _filtered(self, draft: Draft, cue: Cue, measures: list[Measure]) -> Iterator[Draft]:
        tests = {"not": (("=", 0),), "same": (("=", None),)}.get(cue.kind, cue.tests)
        # In "but not X", the name is what is ruled out.
        if cue.kind == "not" and any(
            m.start == cue.end and m.strength >= SURE for m in self.question.mentions
        ):
            return
        for measure in measures:
            if not self._suits(measure, cue):
                continue
            slot = replace(measure.slot, origin=cue.start) if measure.slot.kind == "test" else measure.slot
            traits = (
                f"{cue.kind}_by_{'degree' if measure.trait == 'degree' else 'attribute'}",
                *self._date_traits(measure, cue),
            )
            turn = str.maketrans("<>", "><" if cue.dimension in measure.against else "<>")
            if tests[0][1] is not None:
                program = draft.program
                for written, value in tests:
                    operator = written.translate(turn)
                    program = measure.choose("filter", program, comparison=operator, value=value)
                yield draft.then(program, *traits, slot=slot, cue=cue)
                continue
            operator = tests[0][0].translate(turn)
            for mention in draft.free(self.question.mentions):
                for node in mention.nodes[:1] if mention.start >= cue.end or cue.kind == "same" else ():
                    other = measure.values(self.vocabulary.program_for(node))
                    program = measure.choose("filter", draft.program, comparison=operator, value_of=other)
                    grown = draft.then(program, *traits, slot=slot, cue=cue)
                    yield replace(grown, mentions=draft.mentions | {mention}, anchors=(*draft.anchors, node))

    def _by_tally(self, draft: Draft, nodes: Nodes, cue: Cue) -> Iterator[Draft]:
        """ "In at least two of them" counts the ways by which a node was reached."""
        small = all(isinstance(value, int) and value < 100 for _, value in cue.tests)
        if cue.kind == "compare" and small and not cue.dimension and nodes.links and draft.depth > 1:
            program = draft.program
            for operator, value in cue.tests:
                program = call("filter", call("tally", program), comparison=operator, value=value)
            yield draft.then(program, "compare_by_tally", cue=cue)

    def _extreme(self, draft: Draft, nodes: Nodes, cue: Cue, measures: list[Measure]) -> Iterator[Draft]:
        operation, limit = ("sort", {"limit": cue.limit}) if cue.limit else ("top", {})
        for measure in measures:
            if self._suits(measure, cue):
                judged = any(self.question.tokens[at].key in _VERDICTS for at in cue.span)
                costly = judged and not COSTS.isdisjoint(self.vocabulary.labels[measure.slot.label].words)
                rising = cue.rising != (costly or cue.dimension in measure.against)
                among = draft.program
                if cue.rank > 1:
                    ahead = measure.choose("sort", among, order=_order(rising), limit=cue.rank - 1)
                    among = call("difference", among, ahead)
                program = measure.choose(operation, among, order=_order(rising), **limit)
                slot = (
                    replace(measure.slot, origin=cue.start) if measure.slot.kind == "test" else measure.slot
                )
                trait = f"extreme_by_{'degree' if measure.trait == 'degree' else 'attribute'}"
                traits = self._date_traits(measure, cue)
                yield draft.then(program, trait, *traits, slot=slot, cue=cue)
                if judged:
                    # Which end is the better one is only a guess.
                    program = measure.choose(operation, draft.program, order=_order(not rising), **limit)
                    yield draft.then(program, trait, "turned_round", slot=slot, cue=cue)
        if (
            nodes.links
            and cue.rank == 1
            and draft.depth > 1 - (not draft.anchors)
            and cue.dimension in (None, "size", "distance")
        ):
            if cue.rising or cue.dimension == "distance":
                program = call("most_common", draft.program, cue.limit)
            else:
                program = call(operation, call("tally", draft.program), order="ascending", **limit)
            yield draft.then(program, "extreme_by_tally", cue=cue)

    def _suits(self, measure: Measure, cue: Cue) -> bool:
        value = cue.tests[0][1] if cue.tests else None
        if cue.kind == "not":
            return measure.trait == "degree" and measure.slot.call_for(self.fit) >= 0.25
        if cue.kind == "same":
            return measure.trait != "degree" and self.fit[measure.slot.label] >= CALLED_FOR
        if isinstance(value, str):
            return measure.trait == "date"
        if measure.trait == "date":
            return value is None or _is_year(value)
        return measure.trait == "number" or (measure.trait == "degree" and cue.dimension in (None, "size"))

    def _date_traits(self, measure: Measure, cue: Cue) -> tuple[str, ...]:
        asked = cue.dimension == "date" or any(
            isinstance(value, str) or _is_year(value) for _, value in cue.tests
        )
        given = measure.slot.label in self.vocabulary.dates or cue.dimension == "date" in measure.against
        return ("date_fits",) * (asked and given) + ("date_clashes",) * (asked != given)


def _is_year(value: object) -> bool:
    return isinstance(value, int) and 1400 <= value <= 2100


def _order(rising: bool) -> str:
    return "descending" if rising else "ascending"


def _by_degree(way: Way, operation: str, program: Program, **options: object) -> Program:
    return call(operation, way.apply("degree", program), **options)


def _through_relation(way: Way, operation: str, program: Program, **options: object) -> Program:
    numbers = call(operation, way.apply("neighbors", program), "name", **options)
    return call("intersect", program, call("neighbors", numbers, way.relation, "in"))
