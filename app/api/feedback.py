"""One confirmation or correction: what it would teach, and what else that would change."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphwright.agents.counselor.experience import Experience
from graphwright.agents.counselor.meanings import meanings_of
from graphwright.agents.counselor.state import LIKELY
from graphwright.agents.counselor.taught import ExactLesson
from graphwright.api.teaching import Outcome, outcomes_of
from graphwright.graph_tools.accounting.account import account
from graphwright.graph_tools.accounting.usage import reads_of
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.questions import Asked, complaint_about
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.query.proof import sentence
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.phrasing import phrase
from graphwright.graph_tools.ranker.teaching.lessons import Lesson
from graphwright.graph_tools.ranker.teaching.taught import TaughtRanker, plain

_OTHER_NAMES, _OTHER_LESSONS = 4, 6
_TRUTHS = {"yes": "True", "no": "False"}
_NOTHING = ("no", "none", "nobody", "no one", "nothing")


@dataclass(frozen=True)
class Change:
    question: str
    before: str
    after: str


@dataclass(frozen=True)
class Preview:
    outcome: Outcome
    reading: str = ""
    reach: str = ""
    """Which questions it bears on."""
    changes: list[Change] = field(default_factory=list)
    """Among a few like it: the same wording with other names, and earlier lessons."""
    words: list[str] = field(default_factory=list)
    """What it teaches of each word that its program does not spell, as sentences."""


def preview(
    experience: Experience,
    question: str,
    answer: Sequence[str] | None = None,
    program: str | None = None,
    *,
    unanswerable: bool = False,
    is_guess: bool = False,
) -> Preview:
    """`is_guess` says that the program is a best guess, which the user takes as it was offered."""
    if complaint := complaint_about(question):
        raise InputError(complaint)
    outcome: Outcome = ""
    for meant in [None] if answer is None else _as_meant(experience, question, answer):
        [outcome] = outcomes_of(
            experience, [Asked("1", question, meant, program, unanswerable=unanswerable)]
        )[1]
        if not isinstance(outcome, str):
            break
    if isinstance(outcome, str):
        return Preview(outcome)
    if outcome.program is None:
        return Preview(outcome, "the graph cannot answer this", "this question alone")
    interpreter, taught = Interpreter(experience.graph), parse(outcome.program)
    reading = phrase(interpreter, taught)
    if isinstance(outcome, ExactLesson) and not outcome.is_example:
        return Preview(outcome, reading, "this question alone, since the words do not seem to mean this")
    asked, vocabulary = experience.analyse(question), experience.vocabulary
    loose = account(asked, vocabulary, reads_of(taught, interpreter)).loose
    labels = meanings_of(asked, loose, vocabulary)
    words = [f"{quoted(word)} means {quoted(label.label)}." for word, label in labels.items()]
    if dropped := ", ".join(dict.fromkeys(quoted(word.text) for word in loose if word.text not in labels)):
        if is_guess or (isinstance(outcome, Lesson) and _is_best_guess(experience, question, taught)):
            # The user saw that the word does no harm to these rows. It may well matter to others.
            alone = ExactLesson(question, outcome.program, is_example=False)
            return Preview(alone, reading, f"this question alone, since no part of it stands for {dropped}")
        words.append(f"Where the same things are read, nothing more is needed for {dropped}.")
    if isinstance(outcome, Lesson):
        changes = list(_changes(experience, outcome))
        return Preview(outcome, reading, "this question and others like it", changes, words)
    reach = "this question, and as an example for a model on others like it"
    return Preview(outcome, reading, reach, words=words)


def _is_best_guess(experience: Experience, question: str, program: Program) -> bool:
    """Whether it gives what the ranker would have given anyway."""
    graph, best = experience.graph, [each.program for each in experience.rank(question).candidates[:1]]
    ours, *theirs = (set(answer_of(graph, Interpreter(graph).run(each))) for each in (program, *best))
    return ours in theirs


def _as_meant(experience: Experience, question: str, typed: Sequence[str]) -> Iterator[str | list[str]]:
    """What a person may mean by the items that they typed, the likeliest first."""
    items, graph = [item.strip() for item in typed], experience.graph
    word = items[0].lower().rstrip(".!") if len(items) == 1 else ""
    is_name = len(items) == 1 and graph.name_index.by_name.rows(plain(items[0])).size > 0
    if word in _TRUTHS and not is_name:
        yield [_TRUTHS[word]]
    if word in _NOTHING and not is_name:
        yield []
    listed = (
        [part for part in re.split(r"\s*[,;]\s*(?:and\s+)?|\s+and\s+", items[0]) if part] if word else items
    )
    # A surname for the full name that was given confirms the answer, whatever else is called so.
    given = _answer(experience.ranker(), question)
    if given and len(given) == len(listed):
        full = [[name for name in given if f" {plain(part)} " in f" {plain(name)} "] for part in listed]
        if sorted(name for names in full for name in names) == sorted(given):
            yield given
    yield items
    if len(listed) > len(items):
        yield ", ".join(listed)


def _answer(ranker: TaughtRanker, question: str) -> list[str] | None:
    ranking, graph = ranker.rank(question), ranker.base.graph
    if ranking.unresolved or ranking.confidence < LIKELY:
        return None
    return answer_of(graph, Interpreter(graph).run(ranking.candidates[0].program))


def _changes(experience: Experience, lesson: Lesson) -> Iterator[Change]:
    now = experience.ranker()
    others = [old for old in now.lessons if plain(old.question) != plain(lesson.question)]
    shifts = {name: weight - now.unshifted.get(name, 0.0) for name, weight in now.weights.items()}
    then = TaughtRanker(now.base, [*others, lesson], now.glossary, shifts)
    near = [old.question for old in now.lessons_for(now.analyse(lesson.question)) if old in others]
    for question in [*_with_other_names(now, lesson.question), *near[:_OTHER_LESSONS]]:
        before, after = (_answer(ranker, question) for ranker in (now, then))
        if before != after:
            yield Change(
                question, *("no answer" if items is None else sentence(items) for items in (before, after))
            )


def _with_other_names(ranker: TaughtRanker, question: str) -> list[str]:
    """The question about the best connected other nodes that are like the first one it names."""
    asked, graph = ranker.analyse(question), ranker.base.graph
    mention = next(
        (mention for mention in asked.mentions if mention.nodes and mention.strength >= SURE), None
    )
    if mention is None:
        return []
    node = np.array(mention.nodes[:1])
    alike = graph.node_types == graph.node_types[node]
    if len(graph.type_names) == 1:
        for way, ends in (("out", graph.sources), ("in", graph.targets)):
            for edge in graph.edges_at(node, "out" if way == "out" else "in")[:1]:
                alike &= np.isin(np.arange(graph.node_count), ends[graph.relations == graph.relations[edge]])
    alike[node] = False
    nodes = np.flatnonzero(alike)
    start, end = asked.tokens[mention.start].start, asked.tokens[mention.end - 1].end
    names = graph.names_of(nodes[np.argsort(-graph.degrees[nodes], kind="stable")[:_OTHER_NAMES]])
    return [asked.text[:start] + name[:200] + asked.text[end:] for name in names]
