"""A small model's executor: runs the planner's walk, or writes plain SQL, which the graph mends."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.attempts import attempt_of, failed, mended, tried
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.inspection import inspected
from graphwright.agents.counselor.query_state import Attempt, earlier_queries, queries_tried, shown_as
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.state import Picked, SmallState
from graphwright.agents.counselor.small.walk_table import described, over_walk, pattern_for, table_for
from graphwright.agents.counselor.state import answering
from graphwright.agents.counselor.words import held_against
from graphwright.agents.models.base import JsonSchema, Prompt
from graphwright.agents.schemas import note, record
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.mending.mutual import Mutual
from graphwright.graph_tools.query.mending.sqlite_forms import translated
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.sql.checking import written

QUERY: JsonSchema = {"type": "string", "contentMediaType": "application/sql", "maxLength": 1500}
QUERY_TOKENS = 130
"""A small model's longer queries are nearly all loops."""


def execute(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["walk"] and not state["attempts"]:
        attempt = run_walk(state["walk"], state, context, budget)
    else:
        attempt = _run(_write(state, context, budget), state, context)
    proposal = answering(attempt["program"]) if attempt["program"] else not_understood(by_model=True)
    return tried(attempt, proposal, state)


def run_walk(walk: Picked, state: SmallState, context: CounselorContext, budget: Budget) -> Attempt:
    program, repair, logprobs = parse(walk["program"]), None, [0.0]
    try:
        if walk["text"] and (view := table_for(program, context)):
            prompt = render(
                "executor", "counselor/query_walk", table=described(view, context), question=walk["text"]
            )
            loose = held_against(state["standalone"], walk["program"], context, by_model=True).loose
            form = record(
                query=QUERY | {"pattern": pattern_for(view, walk["text"], [word.text for word in loose])}
            )
            reply = budget.write(context.models["executor"], prompt, form, QUERY_TOKENS)
            query = over_walk(translated(context.guide, reply["query"]), view, context.graph)
            logprobs = reply.get("logprobs", [])
            program, repair = mended(written(query), {"input1": program}, context)
        attempt = attempt_of("walk", program.text, program, walk["assumptions"], context)
        attempt = inspected(attempt, repair, logprobs, state, context)
    except ProgramError as error:
        attempt = failed("walk", program.text, error)
    return attempt | {"signs": attempt["signs"] | walk["signs"]}


def query_prompt(
    tables: Sequence[str],
    question: str,
    *,
    examples: Sequence[tuple[str, str]] = (),
    hints: Sequence[str] = (),
    advice: str = "",
) -> Prompt:
    """Its system part depends on the tables alone, so it can be read before there is a question."""
    return render(
        "executor",
        "counselor/query_small",
        tables=tables,
        examples=examples,
        hints=hints,
        question=question,
        advice=advice,
        dialect="SQLite",
    )


def _write(state: SmallState, context: CounselorContext, budget: Budget) -> dict[str, Any]:
    question, last = state["standalone"], queries_tried(state)[-1:]
    demonstrations = context.experience.demonstrations(question)
    solved = [(asked, shown_as(program)) for asked, program in demonstrations]
    solved += [(asked, query) for asked, query in earlier_queries(state) if query][-1:]
    queries = [(note(asked), note(q)) for asked, q in solved if q.upper().startswith(("SELECT", "WITH"))]
    advice = ""
    if last:
        advice = (
            f"This query is not right: {note(last[0]['written'])};\n{state['remarks'][-1]} Write it anew."
        )
    tables = Mutual(context.guide, state["mutual"]).lines(state["tables"], question)
    hints = [*_lesson_hints(demonstrations), *state["hints"]]
    prompt = query_prompt(tables, note(question), examples=queries[-2:], hints=hints, advice=advice)
    form = QUERY | {"pattern": _real_columns(state, context)} if last and not last[0]["program"] else QUERY
    return budget.write(context.models["executor"], prompt, record(query=form), QUERY_TOKENS)


def _run(reply: Mapping[str, Any], state: SmallState, context: CounselorContext) -> Attempt:
    text, mutual = reply["query"], Mutual(context.guide, state["mutual"])
    try:
        program, repair = mended(written(query := mutual.rewritten(text)), {}, context)
    except ProgramError as error:
        return failed("small", text, error)
    attempt = attempt_of("small", text, program, mutual.assumed_in(query), context)
    return inspected(attempt, repair, reply.get("logprobs", []), state, context)


def _real_columns(state: SmallState, context: CounselorContext) -> str:
    """A pattern for queries in which only a real column can follow a dot."""
    views = map(context.guide.catalog.tables.__getitem__, state["tables"])
    names = {c.name for view in views for c in view.shown}
    columns = "|".join(sorted(name for name in names if re.fullmatch(r"\w+", name, re.ASCII)))
    return rf"^SELECT([^.'\n]|'[^'\n]*'|\.([0-9*]|({columns})[ ,);]))*$"


def _lesson_hints(demonstrations: list[list[str]]) -> list[str]:
    """A small model cannot read a program, but it can use the relations and attributes that one names."""
    hints = []
    for question, program in demonstrations[:2]:
        steps, labels = [parse(program)], []
        for step in steps:
            steps += step.inputs
            pairs = zip(OPERATIONS[step.operation].parameters, step.arguments, strict=True)
            labels += [
                value for parameter, value in pairs if parameter.kind in ("relation", "attribute") and value
            ]
        if labels:
            hints.append(
                note(f"The answer to '{question}' came from {', '.join(dict.fromkeys(labels[::-1]))}")
            )
    return hints
