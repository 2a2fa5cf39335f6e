"""Holds a query and its result against the question: what it leaves out, invents and assumes."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, QueryState, queries_tried
from graphwright.graph_tools.logistic import Signs
from graphwright.graph_tools.query.guidance.contents import plain
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.guidance.usage import Reads, reads_of
from graphwright.graph_tools.query.mending.scope import Repair
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.results import Result, Table, rows_of
from graphwright.graph_tools.ranker.coverage import Term, best_fit, cover
from graphwright.graph_tools.ranker.mentions import SURE

_UNKNOWN = (-0.2,) * 15
"""An engine that gives no log-probabilities is taken to have hesitated much."""
_PLAIN_COLUMNS = frozenset({"name", "id", "sourc", "target", "titl"})


def is_hollow(result: Result) -> bool:
    """No rows, or the one row that an aggregate gives of none."""
    if not isinstance(result, Table) or len(result) != 1:
        return not len(result)
    return not any(rows_of(result.data)[0])


def inspected(
    attempt: Attempt,
    repair: Repair,
    logprobs: Sequence[float],
    state: QueryState,
    context: CounselorContext,
) -> Attempt:
    """The attempt with its signs, faults and further assumptions."""
    program, question = parse(attempt["program"] or ""), state["standalone"]
    reads, result = reads_of(program, context.guide.catalog), context.toolbox.interpreter.run(program)
    small = attempt["kind"] != "capable"
    told = " ".join([question, *(line for line in state["hints"] if " means" in line), *repair.assumptions])
    unused, invented = _unused(question, reads, context), _invented(told, reads)
    numbers = [n for n in re.findall(r"(?<![\w.,])\d+(?![\w.,]\d|\w)", question) if not _has_number(reads, n)]
    faults = [f"It leaves out {literal(phrase)}." for phrase in (*unused, *numbers)]
    faults += [f"The question does not ask for {literal(text)}." for text in invented]
    faults += [f"No row has the value {literal(text)}." for text in repair.missing]
    faults += ["It finds nothing."] * (is_hollow(result) and not repair.missing)
    echo = (
        isinstance(result, Table)
        and len(result) == 1
        and rows_of(result.data)[0] in [[t] for t in reads.texts]
    )
    faults += ["It only gives back what the question names."] * echo
    signs = {
        "echo": echo,
        "hollow": is_hollow(result),
        "missing": bool(repair.missing),
        "changes": min(3, len(repair.changes)),
        "guesses": min(2, len(repair.assumptions)),
        "unused_value": bool(unused),
        "unused_number": bool(numbers),
        "invented": bool(invented),
        "joins": min(4, reads.joins),
        "parts": min(2, max(0, reads.parts - 1)),
        "groups": bool(reads.groups),
        "reads_nothing": not reads.names,
        "second_attempt": bool(queries_tried(state)),
        **_shape(result),
        **_coverage(state["terms"], reads, told),
        **(_hesitation(logprobs or _UNKNOWN) if small else {}),
    }
    assumptions = list(
        dict.fromkeys([*attempt["assumptions"], *(_assumptions(question, reads, state) if small else ())])
    )
    found = {name: round(float(value), 4) for name, value in signs.items() if value}
    return attempt | {"signs": found, "faults": faults, "assumptions": assumptions}


def _unused(question: str, reads: Reads, context: CounselorContext) -> list[str]:
    """Names and values of the question that the query never mentions."""
    said = {word for text in (*reads.texts, *reads.names) for word in stems(plain(text))}
    asked = context.experience.analyse(question)
    unused = []
    for mention in (*asked.mentions, *asked.unknown):
        names = context.graph.names.take(list(mention.nodes[:3])).to_pylist() if mention.nodes else []
        spellings = [mention.text, *names, *(value for _, value in mention.values)]
        if mention.strength > SURE and all(said.isdisjoint(stems(plain(text))) for text in spellings):
            unused.append(mention.text)
    return [
        text
        for text in unused
        if not text.isdigit() and not any(t and text.lower().startswith(t.lower()) for t in reads.texts)
    ]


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


def _has_number(reads: Reads, digits: str) -> bool:
    number = float(digits)
    near = {number, number + 1, number - 1, number / 100, number * 1e3, number * 1e6, number * 1e9}
    return bool(near & reads.numbers) or any(digits in text for text in (*reads.texts, *reads.names))


def _shape(result: Result) -> Signs:
    rows = rows_of(result.data.slice(0, 50)) if isinstance(result, Table) else []
    columns = [set(map(str, column)) for column in zip(*rows, strict=True)]
    return {
        "rows": math.log1p(min(len(result), 100) / 10),
        "empty_column": {"None"} in columns,
        "repeated_rows": len(set(map(str, rows))) < len(rows),
    }


def _coverage(terms: Sequence[Term], reads: Reads, told: str) -> Signs:
    said = {word for text in (*reads.texts, *reads.names) for word in stems(text)}
    covers = [1.0 if stems(term["text"]) <= said else cover(term, reads.labels) for term in terms]
    pairs, asked = list(zip(terms, covers, strict=True)), stems(told)
    unasked = [
        name
        for name, label in reads.given
        if stems(name).isdisjoint(asked | _PLAIN_COLUMNS)
        and all(cover(term, {label}) < 0.6 for term in terms)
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


def _assumptions(question: str, reads: Reads, state: QueryState) -> list[str]:
    """A capable model states its own. For a small one, they are read off its query."""
    asked = stems(question)
    found = [f"The formula used is {formula}." for formula in reads.formulas]
    for name, others in reads.dates:
        if others and not stems(name) - {"date"} <= asked:
            found.append(f"The date used is {quoted(name)}, not {' or '.join(map(quoted, others[:3]))}.")
    said = {word for name in reads.names for word in stems(name)}
    for term in (term for term in state["terms"] if term["asked"] and stems(term["text"]).isdisjoint(said)):
        nearest = max(reads.given, key=lambda given: cover(term, {given[1]}), default=None)
        if nearest and cover(term, {nearest[1]}) >= 0.3 and not reads.formulas:
            found.append(f"{quoted(term['text'])} was read as {quoted(nearest[0])}.")
    return found
