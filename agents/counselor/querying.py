"""Has a query written: by a small model in SQL alone, or by a capable one with operations too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.attempts import computed_for, run_as_written, run_mended, run_walk
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.refusals import not_understood, unknown_name
from graphwright.agents.counselor.state import (
    Attempt,
    Proposal,
    QuestionState,
    answering,
    declining,
    queries_tried,
    said,
)
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.computed import COLUMNS
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.tables import INPUTS
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import parse, query_in

QUERY: JsonSchema = {"type": "string", "contentMediaType": "application/sql", "maxLength": 1500}
QUERY_TOKENS = 220

_OPERATIONS = (
    *(
        "retrieve",
        "nodes",
        "nodes_in",
        "neighbors",
        "reachable",
        "shortest_path",
        "weighted_path",
        "distances",
    ),
    *("cycles", "pagerank", "betweenness", "components", "communities", "try_plan", "whom_to_protect"),
)
"""Those that a capable model is told of. SQL does what the others do."""
_REPLY = record(
    note=text(400),
    action=one_of(["answer", "look", "unknown_name", "cannot_answer"]),
    inputs=many(text(2000), len(INPUTS)),
    query=text(4000),
    assumptions=many(text(300), 5),
)
_RELATIONS = 40
_FAILURES = 3


def write_query(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    write = _by_small_model if context.models["executor"].small else _by_capable_model
    attempt: Attempt | None
    proposal: Proposal | None
    if state["walk"] and not state["attempts"]:
        attempt = run_walk(state["walk"], state, context)
        proposal = answering(attempt["program"]) if attempt["program"] else not_understood(by_model=True)
    else:
        attempt, proposal = write(state, context, budget)
    update: QuestionState = {"turns": state["turns"] + 1, "proposal": proposal}
    if attempt is None:
        assert proposal is not None
        return update | {"steps": said(state, "executor", proposal["text"])}
    shown = shown_as(attempt["program"]) if attempt["program"] else attempt["written"]
    steps = said(state, "executor", f"{clip(shown, 1500)} -> {attempt['outcome']}")
    return update | {"attempts": [*state["attempts"], attempt], "steps": steps}


def shown_as(program: str) -> str:
    """Plain SQL where that is all there is to a program."""
    return query_in(program) or parse(program).text


def _by_small_model(
    state: QuestionState, context: CounselorContext, budget: Budget
) -> tuple[Attempt, Proposal]:
    model, question, last = context.models["executor"].model, state["standalone"], queries_tried(state)[-1:]
    assert model is not None
    solved = [*state["demonstrations"], *_turns(state)[-1:]]
    queries = [(note(asked), shown) for asked, program in solved if (shown := _sql_of(program))]
    advice = ""
    if last:
        refinement = state["lessons"][-1]["refinement"] if state["lessons"] else " ".join(last[0]["faults"])
        advice = f"This query is not right: {note(last[0]['written'])};\n{refinement} Write it anew."
    prompt = render(
        "executor",
        "counselor/query_small",
        tables=computed_for(state, context).lines(state["tables"], question),
        examples=queries[-2:],
        hints=[*_lesson_hints(state["demonstrations"]), *state["hints"]],
        question=note(question),
        advice=advice,
        dialect="SQLite",
    )
    form = QUERY | {"pattern": _real_columns(state, context)} if last and not last[0]["program"] else QUERY
    attempt = run_mended(budget.write(model, prompt, record(query=form), QUERY_TOKENS), state, context)
    return attempt, answering(attempt["program"]) if attempt["program"] else not_understood(by_model=True)


def _real_columns(state: QuestionState, context: CounselorContext) -> str:
    """A pattern for queries in which only a real column can follow a dot."""
    views = map(context.guide.catalog.tables.__getitem__, state["tables"])
    names = {c.name for view in views for c in view.shown} | set(COLUMNS)
    columns = "|".join(sorted(name for name in names if re.fullmatch(r"\w+", name, re.ASCII)))
    return rf"^SELECT([^.'\n]|'[^'\n]*'|\.([0-9*]|({columns})[ ,);]))*$"


def _sql_of(program: str) -> str | None:
    shown = shown_as(program)
    return note(shown) if shown.upper().startswith(("SELECT", "WITH")) else None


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


def _turns(state: QuestionState) -> list[list[str]]:
    """The earlier questions whose programs can be read. They come from the caller."""
    turns = []
    for turn in state["earlier"]:
        try:
            turns.append([turn["question"], parse(turn.get("program") or "").text])
        except ProgramError:
            continue
    return turns


def _by_capable_model(
    state: QuestionState, context: CounselorContext, budget: Budget
) -> tuple[Attempt | None, Proposal | None]:
    model, graph = context.models["executor"].model, context.graph
    assert model is not None
    relations = sorted(graph.relation_names, key=lambda name: -state["nearness"].get(name, 0))[:_RELATIONS]
    prompt = render(
        "executor",
        "counselor/query",
        **briefing(state, context),
        tables=context.guide.lines(state["tables"], state["standalone"]),
        unlisted=len(context.guide.catalog.shown) - len(state["tables"]),
        operations=[OPERATIONS[name] for name in _OPERATIONS if name in context.operations],
        relations=sorted(relations),
        types=graph.type_names[:_RELATIONS],
        several_types=len(graph.other_types) > 0,
        examples=[(asked, shown_as(program)) for asked, program in state["demonstrations"]],
        attempts=state["attempts"],
        lessons=state["lessons"],
    )
    reply = budget.write(model, prompt, _REPLY, 1500)
    if reply["action"] == "unknown_name":
        return None, unknown_name(graph, reply["query"].strip("'\" "))
    if reply["action"] == "cannot_answer":
        return None, declining(
            "gave_up", "cannot_express", f"The graph does not hold this. {note(reply['note'])}"
        )
    attempt = run_as_written(reply, state, context)
    if attempt["program"] is None:
        failures = 1 + sum(earlier["program"] is None for earlier in state["attempts"])
        text = f"The model's queries failed {failures} times. {attempt['outcome']}"
        return attempt, declining("gave_up", "not_understood", text) if failures >= _FAILURES else None
    return attempt, answering(attempt["program"]) if reply["action"] == "answer" else None


def briefing(state: QuestionState, context: CounselorContext) -> Mapping[str, Any]:
    """What both of a capable model's roles are told of the question."""
    programs = {turn[0]: turn[1] for turn in _turns(state)}
    asked = [turn["question"] for turn in state["earlier"]]
    earlier = [(q, shown_as(programs[q]) if q in programs else "no answer") for q in asked]
    return {"question": state["standalone"], "hints": state["hints"], "earlier": earlier}
