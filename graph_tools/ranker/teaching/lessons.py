"""A lesson is a solved question with its entities abstracted, so that it fits other entities too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import Interpreter, program_for
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.attributes import attribute_names
from graphwright.graph_tools.query.program import Program, call, parse, rewritten, steps_of
from graphwright.graph_tools.query.results import nodes_behind
from graphwright.graph_tools.ranker.mentions import Mention
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.stemming import stem

LabelKey = tuple[str, str]
"""A kind (relation, type or attribute) and a name."""

_FILLINGS = 12


@dataclass(frozen=True)
class Lesson:
    question: str
    program: str
    pattern: str
    """The question's words, with `$type` for each entity and `#` for each number."""
    template: str
    """The program, with `retrieve("$1")` and so on for the entities, in the question's order."""
    kinds: list[str]
    """The type of each entity."""
    numbers: list[Any]
    words: list[str]
    labels: list[list[str]]
    """The label keys that the program uses, once for each step."""

    def fits(self, graph: Graph) -> bool:
        """Whether all that it names is still in the schema."""
        names = {
            "relation": graph.relation_names,
            "type": graph.type_names,
            "attribute": attribute_names(graph),
        }
        keys = [*self.labels, *(["type", kind] for kind in self.kinds)]
        return all(len(key) == 2 and key[1] in names.get(key[0], ()) for key in keys)


@dataclass(frozen=True)
class Filling:
    """A lesson's template, filled with another question's entities."""

    program: Program
    mentions: tuple[Mention, ...]
    nodes: tuple[int, ...]


def lesson_from(interpreter: Interpreter, question: ParsedQuestion, program: Program) -> Lesson:
    graph = interpreter.graph
    anchors = {
        step: int(nodes_behind(interpreter.run(step)).members[0])
        for step in steps_of(program)
        if step.operation == "retrieve"
    }
    named: dict[int, Mention] = {}
    for mention in sorted(question.mentions, key=lambda m: -m.strength):
        for node in set(mention.nodes) & set(anchors.values()) - set(named):
            if all(set(mention.span).isdisjoint(other.span) for other in named.values()):
                named[node] = mention
    nodes = sorted(named, key=lambda node: named[node].start)
    mentions = [named[node] for node in nodes]
    holes = {step: call("retrieve", f"${nodes.index(n) + 1}") for step, n in anchors.items() if n in named}
    kinds = [graph.type_names[graph.node_types[node]] for node in nodes]
    taken = {at for mention in mentions for at in mention.span}
    return Lesson(
        question.text,
        program.versioned,
        pattern_of(question, mentions, kinds),
        rewritten(program, holes).versioned,
        kinds,
        _numbers(question),
        [word.text for word in question.words if word.at not in taken and not word.implied],
        _labels(interpreter, program),
    )


def fillings(graph: Graph, lesson: Lesson, question: ParsedQuestion) -> Iterator[Filling]:
    """Entities of one type keep their order, so "A but not B" is never filled as "B but not A"."""
    choices = [
        [
            (mention, node)
            for mention in question.mentions
            for node in mention.nodes[:3]
            if kind in graph.types_at(node)
        ]
        for kind in lesson.kinds
    ]
    numbers = _numbers(question)
    if len(numbers) != len(lesson.numbers):
        return
    swap = dict(zip(map(repr, lesson.numbers), numbers, strict=True))
    for chosen in islice(
        filter(lambda c: _in_order(c, lesson.kinds), islice(product(*choices), 2000)), _FILLINGS
    ):
        holes = {call("retrieve", f"${n}"): program_for(graph, node) for n, (_, node) in enumerate(chosen, 1)}
        try:
            program = rewritten(parse(lesson.template), holes, lambda value: swap.get(repr(value), value))
        except ProgramError:
            return
        yield Filling(program, tuple(mention for mention, _ in chosen), tuple(node for _, node in chosen))


def pattern_of(question: ParsedQuestion, mentions: Sequence[Mention], kinds: Sequence[str]) -> str:
    starts = {mention.start: f"${kind}" for mention, kind in zip(mentions, kinds, strict=True)}
    taken = {at for mention in mentions for at in mention.span}
    return " ".join(
        starts.get(at) or ("#" if token.key.isdigit() else token.key)
        for at, token in enumerate(question.tokens)
        if at in starts or at not in taken
    )


def likely_pattern(graph: Graph, question: ParsedQuestion) -> str:
    """The pattern of a question whose program is not known yet."""
    sure: list[Mention] = []
    for mention in sorted(question.mentions, key=lambda m: -m.strength):
        if (
            mention.nodes
            and mention.strength >= 0.7
            and all(set(mention.span).isdisjoint(m.span) for m in sure)
        ):
            sure.append(mention)
    return pattern_of(question, sure, [graph.type_names[graph.node_types[m.nodes[0]]] for m in sure])


def gist_of(question: ParsedQuestion, mentions: Sequence[Mention]) -> tuple[object, ...]:
    """What a question says in the graph's own terms, in order. Paraphrases share a gist."""
    taken = {at for mention in mentions for at in mention.span}
    parts: list[tuple[int, object]] = [(mention.start, "$") for mention in mentions]
    parts += [
        (cue.start, (cue.kind, cue.rising, cue.dimension, tuple(test for test, _ in cue.tests)))
        for cue in question.cues
        if taken.isdisjoint(cue.span)
    ]
    others = [
        m for m in (*question.mentions, *question.unknown) if m.strength >= 0.7 and taken.isdisjoint(m.span)
    ]
    parts += [(mention.start, mention.text) for mention in others]
    for column, word in enumerate(question.words):
        fits = question.affinity[:, column]
        if word.at not in taken and (fits.max(initial=0) >= 0.5 or word.role):
            parts.append((word.at, int(fits.argmax()) if fits.max(initial=0) >= 0.5 else stem(word.text)))
    return tuple(part for _, part in sorted(parts, key=lambda pair: pair[0]))


def _labels(interpreter: Interpreter, program: Program) -> list[list[str]]:
    graph, labels = interpreter.graph, []
    for step in dict.fromkeys(steps_of(program)):
        for parameter, value in zip(OPERATIONS[step.operation].parameters, step.arguments, strict=True):
            if parameter.kind in ("relation", "attribute") and value is not None:
                labels.append([parameter.kind, value])
        if step.operation in ("neighbors", "reachable", "nodes") and len(graph.type_names) > 1:
            types = graph.types_of(nodes_behind(interpreter.run(step)).members)
            labels += [["type", name] for name in types if len(types) == 1]
    return labels


def _numbers(question: ParsedQuestion) -> list[Any]:
    values = (value for cue in question.cues for value in (cue.limit, *(value for _, value in cue.tests)))
    return [value for value in values if value is not None]


def _in_order(chosen: Sequence[tuple[Mention, int]], kinds: Sequence[str]) -> bool:
    return all(
        set(a.span).isdisjoint(b.span) and (kinds[i] != kinds[j] or a.start < b.start)
        for i, (a, _) in enumerate(chosen)
        for j, (b, _) in enumerate(chosen)
        if i < j
    )
