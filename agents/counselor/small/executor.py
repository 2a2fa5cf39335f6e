"""A small model's executor: runs the planner's walk, or writes plain SQL, which the graph mends."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.attempts import attempt_of, failed, mended, tried
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.inspection import inspected
from graphwright.agents.counselor.query_state import Attempt, earlier_queries, queries_tried, shown_as
from graphwright.agents.counselor.refusals import not_understood
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.state import Picked, SmallState, computed_for
from graphwright.agents.counselor.state import answering
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import note, record
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.computed import COLUMNS
from graphwright.graph_tools.query.mending.computing import Rewriter
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.sql.checking import written

QUERY: JsonSchema = {"type": "string", "contentMediaType": "application/sql", "maxLength": 1500}
QUERY_TOKENS = 220


def execute(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["walk"] and not state["attempts"]:
        attempt = run_walk(state["walk"], state, context)
    else:
        attempt = _run(_write(state, context, budget), state, context)
    proposal = answering(attempt["program"]) if attempt["program"] else not_understood(by_model=True)
    return tried(attempt, proposal, state)


def run_walk(walk: Picked, state: SmallState, context: CounselorContext) -> Attempt:
    program = parse(walk["program"])
    try:
        attempt = attempt_of("walk", program.text, program, [], context)
        attempt = inspected(attempt, None, [], state, context)
    except ProgramError as error:
        attempt = failed("walk", program.text, error)
    return attempt | {"assumptions": walk["assumptions"], "signs": attempt["signs"] | walk["signs"]}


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
    prompt = render(
        "executor",
        "counselor/query_small",
        tables=computed_for(state, context).lines(state["tables"], question),
        examples=queries[-2:],
        hints=[*_lesson_hints(demonstrations), *state["hints"]],
        question=note(question),
        advice=advice,
        dialect="SQLite",
    )
    form = QUERY | {"pattern": _real_columns(state, context)} if last and not last[0]["program"] else QUERY
    return budget.write(context.models["executor"], prompt, record(query=form), QUERY_TOKENS)


def _run(reply: Mapping[str, Any], state: SmallState, context: CounselorContext) -> Attempt:
    text, rewriter = reply["query"], Rewriter(computed_for(state, context))
    try:
        program, repair = mended(written(rewriter.rewritten(text)), rewriter.inputs, context)
    except ProgramError as error:
        return failed("small", text, error)
    attempt = attempt_of("small", text, program, rewriter.assumptions, context)
    return inspected(attempt, repair, reply.get("logprobs", []), state, context)


def _real_columns(state: SmallState, context: CounselorContext) -> str:
    """A pattern for queries in which only a real column can follow a dot."""
    views = map(context.guide.catalog.tables.__getitem__, state["tables"])
    names = {c.name for view in views for c in view.shown} | set(COLUMNS)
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
