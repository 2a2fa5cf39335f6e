"""Holds a query and its result against the question: what it leaves out, invents and assumes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.doubts import NO_ROW, Doubt, doubts_about
from graphwright.agents.counselor.query_state import Attempt, QueryState, earlier_queries, queries_tried
from graphwright.agents.counselor.words import held_against
from graphwright.graph_tools.accounting.usage import Reads
from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.logistic import Signs
from graphwright.graph_tools.query.guidance.contents import plain
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.scope import Repair
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, call, parse
from graphwright.graph_tools.query.results import Result, Table, rows_of
from graphwright.graph_tools.ranker.coverage import Term, best_fit, cover
from graphwright.graph_tools.stemming import stem

_UNKNOWN = (-0.2,) * 15
"""An engine that gives no log-probabilities is taken to have hesitated much."""
_PLAIN_COLUMNS = frozenset({"name", "id", "sourc", "target", "titl"})
_PERSON = 0.9
_CHANGES = frozenset({"moved", "join", "no_table", "grouping"})
_GUESSES = frozenset({"similar", "way"})
"""The kinds of repair that make a right result less likely, and much less."""


def is_hollow(result: Result) -> bool:
    """No rows, or the one row that an aggregate gives of none."""
    if not isinstance(result, Table) or len(result) != 1:
        return not len(result)
    return not any(rows_of(result.data)[0])


def inspected(
    attempt: Attempt,
    repair: Repair | None,
    logprobs: Sequence[float],
    state: QueryState,
    context: CounselorContext,
) -> Attempt:
    """The attempt with its signs, faults and further assumptions."""
    program, question = parse(attempt["program"] or ""), state["standalone"]
    reads, result = context.reads(program), context.toolbox.interpreter.run(program)
    changes = repair.changes if repair else []
    doubts = doubts_about(repair, question, partial(_beside, program, context)) if repair else []
    mended = [sentence for _, sentence in changes]
    meanings = (line for line in state["hints"] if " means" in line)
    followed = (query or "" for _, query in earlier_queries(state)[-1:])
    told = " ".join([question, *meanings, *followed, *attempt["assumptions"]])
    loose, invented = (
        held_against(question, program.versioned, context, by_model=True).loose,
        _invented(told, reads),
    )
    lacking = [word.text for word in loose if not word.is_word]
    # To be told of a word that the graph has nothing for would only make the model invent a column.
    labels = [
        w.text for w in loose if w.is_word and stem(w.text.lower()) in context.experience.vocabulary.stems
    ]
    faults = [doubt.remark for doubt in doubts if doubt.remark]
    faults += [f"It leaves out {literal(phrase)}." for phrase in (*lacking, *labels)]
    faults += [f"The question does not ask for {literal(text)}." for text in invented]
    faults += ["It finds nothing."] * (is_hollow(result) and not doubts)
    echo = (
        isinstance(result, Table)
        and len(result) == 1
        and rows_of(result.data)[0] in [[t] for t in reads.texts]
    )
    faults += ["It only gives back what the question names."] * echo
    if thing := _instead_of_a_person(question, result, reads, context):
        doubts.append(Doubt("misfit", f"It gives a {literal(thing)}, and the question asks who."))
        faults.append(doubts[-1].remark)
    signs = {
        "whole": not loose,
        "echo": echo,
        "hollow": is_hollow(result),
        "changes": len(_CHANGES & dict(changes).keys()),
        "guesses": len(_GUESSES & dict(changes).keys()),
        "disputed": any(doubt.remark for doubt in doubts),
        **{doubt.sign: True for doubt in doubts},
        "unused_value": any(not text[0].isdigit() for text in lacking),
        "unused_number": any(text[0].isdigit() for text in lacking),
        "invented": bool(invented),
        "joins": min(4, reads.joins),
        "parts": min(2, max(0, reads.parts - 1)),
        "groups": bool(reads.groups),
        "reads_nothing": not reads.labels,
        "second_attempt": bool(queries_tried(state)),
        **_shape(result),
        **_coverage(state["terms"], reads, told),
        **_hesitation(logprobs or _UNKNOWN),
    }
    own = [] if attempt["kind"] == "capable" else _assumptions(question, reads)
    warned = [doubt.assumption for doubt in doubts if doubt.assumption]
    if attempt["kind"] == "small":
        # A second attempt may have put another value or column in the place of the one that was asked for.
        earlier = (line for each in queries_tried(state) for line in each["assumptions"])
        warned += [line for line in earlier if line.startswith(NO_ROW)]
    assumptions = list(dict.fromkeys([*attempt["assumptions"], *mended, *warned, *own]))
    missing = [doubt.missing for doubt in doubts if doubt.missing]
    found = {name: round(float(value), 4) for name, value in signs.items() if value}
    return attempt | {
        "signs": found,
        "faults": list(dict.fromkeys(faults)),
        "assumptions": assumptions,
        "missing": missing,
    }


def _beside(program: Program, context: CounselorContext, query: str) -> Result:
    """Another query over the same inputs."""
    return context.toolbox.interpreter.run(call("sql", query, *program.inputs))


def _instead_of_a_person(
    question: str, result: Result, reads: Reads, context: CounselorContext
) -> str | None:
    """The type of what a query gives for "who", if it reads people and gives none."""
    graph, vocabulary = context.graph, context.experience.vocabulary
    if not (question.lower().startswith("who ") and isinstance(result, Table) and len(result)):
        return None
    people = {
        f.label for f in reads.fields if f.kind == "type" and vocabulary.person_likeness[f.label] >= _PERSON
    }
    cells = [str(cell) for cell in rows_of(result.data.slice(0, 1))[0]]
    named = [graph.name_index.by_name.rows(key) for key in normalise(cells).to_pylist()]
    kinds = graph.all_types_of(np.concatenate(named))
    return kinds[0] if people and all(map(len, named)) and people.isdisjoint(kinds) else None


def _invented(told: str, reads: Reads) -> list[str]:
    """Texts that the query looks for, though nothing in the question resembles them."""
    words = plain(told).split()
    return [
        text
        for text in reads.texts
        if len(key := plain(text)) > 3
        and key not in ("true", "false")
        and not any(word[:3] == part[:3] for word in words for part in key.split())
    ]


def _shape(result: Result) -> Signs:
    rows = rows_of(result.data.slice(0, 50)) if isinstance(result, Table) else []
    columns = [set(map(str, column)) for column in zip(*rows, strict=True)]
    return {
        "rows": math.log1p(min(len(result), 100) / 10),
        "empty_column": {"None"} in columns,
        "repeated_rows": len(set(map(str, rows))) < len(rows),
    }


def _coverage(terms: Sequence[Term], reads: Reads, told: str) -> Signs:
    said = {word for text in (*reads.texts, *(f.name for f in reads.fields)) for word in stems(text)}
    covers = [1.0 if stems(term["text"]) <= said else cover(term, reads.labels) for term in terms]
    pairs, asked = list(zip(terms, covers, strict=True)), stems(told)
    unasked = [
        field
        for field in reads.given
        if stems(field.name).isdisjoint(asked | _PLAIN_COLUMNS)
        and all(cover(term, {field.key}) < 0.6 for term in terms)
    ]
    return {
        "widest_gap": max((max(0.0, best_fit(term) - covered) for term, covered in pairs), default=0.0),
        "alien_noun": max((max(0.0, 1 - c / 0.8) for term, c in pairs if term["noun"]), default=0.0),
        "alien_asked": min((max(0.0, 1 - c / 0.8) for term, c in pairs if term["asked"]), default=0.0),
        "alien_word": max((max(0.0, 1 - c / 0.6) for c in covers), default=0.0),
        "alien_share": sum(max(0.0, 1 - c / 0.8) for c in covers) / max(1, len(covers)),
        "unasked_column": bool(unasked),
    }


def _hesitation(logprobs: Sequence[float]) -> Signs:
    doubts = [-logprob for logprob in logprobs]
    return {
        "hesitation": math.log1p(sum(doubts)),
        "mean_hesitation": min(3.0, 10 * sum(doubts) / len(doubts)),
        "worst_hesitation": min(2.0, max(doubts)),
    }


def _assumptions(question: str, reads: Reads) -> list[str]:
    """A capable model states its own. For a small one, they are read off its query."""
    asked = stems(question)
    found = [f"The formula used is {formula}." for formula in reads.formulas]
    for name, others in reads.dates:
        if others and not stems(name) - {"date"} <= asked:
            found.append(f"The date used is {quoted(name)}, not {' or '.join(map(quoted, others[:3]))}.")
    return found
