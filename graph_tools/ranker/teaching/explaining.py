"""Finds the program behind each solved question, and tells real ones from coincidences."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Indel

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.interpreter import Interpreter, program_for
from graphwright.graph_tools.query.program import Program, call, steps_of
from graphwright.graph_tools.query.results import Nodes, Result, Values, answer_of, nodes_behind
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.search import Effort, Search
from graphwright.graph_tools.ranker.teaching.lessons import Lesson, lesson_from
from graphwright.graph_tools.ranker.teaching.taught import TaughtRanker

_WIDE = Effort(beam=20, margin=25.0, finalists=400)
_KEPT = 8
_WALKS = 3000
_WALKED_EDGES = 5_000_000
_BLIND = -8.0
"""How far below the best reading a program starts that was found with no help from the words."""
_PLAUSIBLE = -5.0
_CONTRADICTED = 15.0
_SURE = 0.9
_AGREED = 0.5


@dataclass(frozen=True)
class SolvedQuestion:
    question: str
    answer: str | Sequence[str]


@dataclass(frozen=True)
class Option:
    """A program that gives the right answer."""

    lesson: Lesson
    merit: float
    """Its score, less that of the best reading."""
    telling: bool
    """A yes, a small count or an empty set is easily hit by chance, and a set of names is not."""
    overrules: bool = False
    """The ranker was sure of another reading, and this one is no small variation of that."""


@dataclass(frozen=True)
class Coincidence:
    """A program that gives the answer, though not because the words mean it."""

    lesson: Lesson


def options_for(ranker: TaughtRanker, example: SolvedQuestion) -> list[Option]:
    """Searches more and more widely until something gives the answer."""
    question, interpreter = ranker.analyse(example.question), Interpreter(ranker.base.graph, remember=4096)

    def gives(result: Result) -> bool:
        small = not isinstance(result, Nodes) or len(result) <= 20 * len(example.answer) + 20
        return small and is_exact(answer_of(ranker.base.graph, result), example.answer)

    found = ranker.candidates(question)
    best, first = found[0].score if found else 0.0, found[:1]
    # A question's own earlier lesson is there to be replaced.
    other = bool(found) and not gives(found[0].result) and not found[0].features.get("same_question")
    sure = other and ranker.rank(example.question).confidence >= _SURE
    hits = [(item.draft.program, item.score - best) for item in found if gives(item.result)]
    if not hits:
        # Every word may mean anything a little, since some word must mean something unexpected.
        vague = replace(
            question,
            affinity=np.maximum(question.affinity, 0.3 * question.affinity.any(axis=1, keepdims=True) + 0.15),
        )
        found = Search(ranker.vocabulary, vague, ranker.weights, _WIDE).run()
        hits = [(f.draft.program, f.score - found[0].score - 2) for f in found if gives(f.result)]
    if not hits:
        walks = _walks(interpreter, question)
        hits = [(program, _BLIND - program.depth) for program, result in walks if gives(result)]

    def overrules(program: Program, merit: float) -> bool:
        return sure and (merit < _PLAUSIBLE or _shape(program) != _shape(first[0].draft.program))

    return [
        Option(
            lesson_from(interpreter, question, program),
            merit,
            _telling(interpreter.run(program)),
            overrules(program, merit),
        )
        for program, merit in hits[:_KEPT]
    ]


def teach(
    ranker: TaughtRanker, examples: Sequence[SolvedQuestion], options: list[list[Option]]
) -> list[Lesson | Coincidence | str]:
    """From its options, each example's lesson or why it has none. Each half also learns from the other."""
    first = _agreed(options)
    templates = defaultdict(set)
    for lesson in first:
        if isinstance(lesson, Lesson):
            templates[lesson.pattern].add(lesson.template)
    for half in (0, 1) if len(examples) > 1 else ():
        others = [lesson for lesson in first[1 - half :: 2] if isinstance(lesson, Lesson)]
        taught = TaughtRanker(ranker.base, [*ranker.lessons, *others], ranker.glossary)
        for n in progress(range(half, len(examples), 2), "Checking"):
            settled = len(options[n]) == 1 and options[n][0].merit >= 0
            if not settled or len(templates[options[n][0].lesson.pattern]) > 1:
                options[n] = options_for(taught, examples[n]) or options[n]
    return _agreed(options)


def _agreed(options: Sequence[list[Option]]) -> list[Lesson | Coincidence | str]:
    """A template gains from similar questions that it also answers, and loses for like ones that it fails."""
    users, alike = defaultdict(list), defaultdict(list)
    for n, choices in enumerate(options):
        for pattern in {option.lesson.pattern for option in choices}:
            alike[pattern].append({option.lesson.template for option in choices})
        for option in choices:
            users[option.lesson.template].append((n, option.lesson.pattern.split(), 1 / len(choices)))

    def agreement(n: int, lesson: Lesson) -> float:
        words = lesson.pattern.split()
        others = [(other, share) for m, other, share in users[lesson.template][:200] if m != n]
        return sum(
            Indel.normalized_similarity(words, other) ** 2 * math.sqrt(share) for other, share in others
        )

    def failures(lesson: Lesson) -> float:
        return sum(lesson.template not in others for others in alike[lesson.pattern]) / len(
            alike[lesson.pattern]
        )

    chosen: list[Lesson | Coincidence | str] = []
    for n, choices in enumerate(options):
        if not choices:
            chosen.append("No program was found that gives this answer.")
            continue
        agreed = [agreement(n, option.lesson) for option in choices]
        at = int(
            np.argmax(
                [
                    o.merit + 3 * math.log1p(a) - _CONTRADICTED * failures(o.lesson)
                    for o, a in zip(choices, agreed, strict=True)
                ]
            )
        )
        best = choices[at]
        believable = best.merit >= _PLAUSIBLE or agreed[at] >= 1 or (best.telling and len(choices) <= 4)
        if not believable:
            chosen.append("Only a coincidence gives this answer. Add a similar example.")
        else:
            chosen.append(
                Coincidence(best.lesson) if best.overrules and agreed[at] < _AGREED else best.lesson
            )
    return chosen


def _shape(program: Program) -> list[str]:
    return [step.operation for step in steps_of(program)]


def _telling(result: Result) -> bool:
    if isinstance(result, Nodes):
        return len(result) > 0
    values = result.values[:5].to_pylist() if isinstance(result, Values) else []
    return any(not isinstance(value, int) or value > 20 for value in values)


def _walks(interpreter: Interpreter, question: ParsedQuestion) -> Iterator[tuple[Program, Result]]:
    """Every chain of up to three hops from a name, shortest first, with its usual endings."""
    graph = interpreter.graph
    named = [node for mention in question.mentions if mention.strength >= 0.5 for node in mention.nodes[:2]]
    starts = [program_for(graph, node) for node in named[:4]]
    queue, touched = [(start, start, 0) for start in starts], 0
    for number, (program, start, depth) in enumerate(queue):
        nodes = nodes_behind(interpreter.run(program)).members
        endings = [program, call("count", program)] * bool(depth)
        if depth > 1:
            others = call("difference", program, start)
            endings += [others, call("most_common", program), call("most_common", others)]
        endings += [
            call("feature", program, a.name) for a in graph.schema.attributes_of(graph.types_of(nodes))
        ]
        for ending in endings:
            try:
                yield ending, interpreter.run(ending)
            except ProgramError:
                continue
        touched += int(graph.degrees[nodes].sum())
        if number > _WALKS or touched > _WALKED_EDGES:
            return
        for way in ("out", "in") if depth < 3 else ():
            for code in np.unique(graph.relations[graph.edges_at(nodes, "out" if way == "out" else "in")]):
                queue.append((call("neighbors", program, graph.relation_names[code], way), start, depth + 1))
