"""A capable model's executor: writes SQL over the graph's tables and operations, or looks at data first."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.attempts import attempt_of, failed, mended, tried
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.inspection import inspected
from graphwright.agents.counselor.query_state import Attempt, QueryState, earlier_queries, shown_as
from graphwright.agents.counselor.refusals import unknown_name
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import answering, declining, said
from graphwright.agents.counselor.text.asking import opened
from graphwright.agents.models.base import Prompt
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.describing import value_lists
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.tables import INPUTS
from graphwright.graph_tools.query.previews import preview
from graphwright.graph_tools.query.program import call, parse
from graphwright.graph_tools.query.sql.catalog import EITHER_WAY

_OPERATIONS = (
    *("retrieve", "nodes", "nodes_in", "neighbors", "reachable", "shortest_path", "weighted_path"),
    *("distances", "paths", "cycles", "cut_off", "weak_points", "triangles"),
    *("pagerank", "betweenness", "components", "communities"),
    *("try_plan", "whom_to_protect", "search", "similar"),
)
"""Those that the model is told of. SQL does what the others do."""
_REPLY = record(
    note=text(400),
    action=one_of(["answer", "look", "unknown_name", "cannot_answer"]),
    inputs=many(text(2000), len(INPUTS)),
    query=text(4000),
    assumptions=many(text(300), 5),
)
_OR_READ = record(
    **_REPLY["properties"] | {"action": one_of([*_REPLY["properties"]["action"]["enum"], "read"])}
)
_RELATIONS = 40
_FAILURES = 3
_VALUES = 3000
"""In characters."""
_LOOK_ROWS, _LOOK_CHARACTERS = 50, 8000
_CYPHER = re.compile(
    r"(?i)//|(match|optional|unwind|call|return)\b|with\s++"
    r'(?!recursive\b|("[^"]*"|\w+)\s*(\([^)]*\)\s*)?as\s*(not\s+)?(materialized\s*)?\()'
)
"""Both languages have WITH, but only SQL's goes on with `name AS (`."""


def execute(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    form = _OR_READ if context.prose else _REPLY
    reply = budget.write(context.models["executor"], _prompt(state, context), form, 1500)
    if reply["action"] == "read":
        return {"inquiry": opened(note(reply["query"]) or state["standalone"])}
    if reply["action"] in ("unknown_name", "cannot_answer"):
        refusal = (
            unknown_name(context.graph, reply["query"].strip("'\" "))
            if reply["action"] == "unknown_name"
            else declining(
                "gave_up", "cannot_express", f"The graph does not hold this. {note(reply['note'])}"
            )
        )
        return {"proposal": refusal, "steps": said(state, "executor", refusal["text"])}
    attempt = _run(reply, state, context)
    if attempt["program"]:
        return tried(attempt, answering(attempt["program"]) if reply["action"] == "answer" else None, state)
    failures = 1 + sum(earlier["program"] is None for earlier in state["attempts"])
    text = f"The model's queries failed {failures} times. {attempt['outcome']}"
    return tried(
        attempt, declining("gave_up", "not_understood", text) if failures >= _FAILURES else None, state
    )


def briefing(state: QueryState) -> Mapping[str, Any]:
    """What the executor and the reflector are both told of the question."""
    earlier = [(asked, query or "no answer") for asked, query in earlier_queries(state)]
    return {"question": state["standalone"], "hints": state["hints"], "earlier": earlier}


def _prompt(state: QueryState, context: CounselorContext) -> Prompt:
    graph, question = context.graph, state["standalone"]
    relations = sorted(graph.relation_names, key=lambda name: -state["nearness"].get(name, 0))[:_RELATIONS]
    return render(
        "executor",
        "counselor/query",
        **briefing(state),
        tables=context.guide.lines(state["tables"], question),
        values=_values(state, context),
        directed=graph.directed,
        has_prose=bool(context.prose),
        both_ends=[chain.relation for chain in context.guide.chains if chain.returned == 1],
        twins=[
            name for table in state["tables"] if (name := table + EITHER_WAY) in context.guide.catalog.tables
        ],
        unlisted=len(context.guide.catalog.shown) - len(state["tables"]),
        operations=[OPERATIONS[name] for name in _OPERATIONS if name in context.operations],
        relations=sorted(relations),
        several_types=len(graph.other_types) > 0,
        types=graph.type_names[:_RELATIONS],
        examples=[
            (asked, shown_as(program)) for asked, program in context.experience.demonstrations(question)
        ],
        attempts=state["attempts"],
        remarks=state["remarks"],
    )


def _values(state: QueryState, context: CounselorContext) -> list[str]:
    """As many lists as there is room for, those of the tables nearest to the question first."""
    guide = context.guide
    tables = [t for t in guide.by_relevance(state["standalone"], state["nearness"]) if t in state["tables"]]
    lines = [line for table in tables for line in value_lists(guide.catalog.tables[table])]
    return [line for line, size in zip(lines, accumulate(map(len, lines)), strict=True) if size <= _VALUES]


def _run(reply: Mapping[str, Any], state: QueryState, context: CounselorContext) -> Attempt:
    text = reply["query"].strip()
    whole = note(
        "; ".join([*(f"{n} = {part}" for n, part in zip(INPUTS, reply["inputs"], strict=False)), text])
    )
    try:
        inputs = {name: parse(part) for name, part in zip(INPUTS, reply["inputs"], strict=False)}
        if not text and len(inputs) != 1:
            raise ProgramError('Give a "query", or exactly one input that is the answer.')
        if _CYPHER.match(text):
            if inputs:
                raise ProgramError('Cypher reads no inputs. Give cypher("...") as an input to a SELECT.')
            program, repair = call("cypher", text), None
        else:
            program, repair = mended(text, inputs, context) if text else (inputs[INPUTS[0]], None)
        stated = [note(assumed) for assumed in reply["assumptions"] if assumed.strip()]
        attempt = attempt_of("capable", whole, program, stated, context) | {"stated": stated}
        if reply["action"] == "look":
            result = context.toolbox.interpreter.run(program)
            attempt["outcome"] = preview(context.graph, result, _LOOK_ROWS, _LOOK_CHARACTERS)
        return inspected(attempt, repair, [], state, context)
    except ProgramError as error:
        return failed("capable", whole, error)
