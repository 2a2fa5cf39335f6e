"""A capable model's executor: writes SQL over the graph's tables and operations, or looks at data first."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.attempts import attempt_of, failed, mended, run_query, tried
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.inspection import inspected, is_hollow
from graphwright.agents.counselor.query_state import Attempt, QueryState, earlier_queries, shown_as
from graphwright.agents.counselor.refusals import unknown_name
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import answering, declining, said
from graphwright.agents.models.base import Prompt
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.mending.scope import Repair
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.operations.tables import INPUTS
from graphwright.graph_tools.query.program import Program, parse

_OPERATIONS = (
    *("retrieve", "nodes", "nodes_in", "neighbors", "reachable", "shortest_path", "weighted_path"),
    *("distances", "cycles", "pagerank", "betweenness", "components", "communities"),
    *("try_plan", "whom_to_protect"),
)
"""Those that the model is told of. SQL does what the others do."""
_REPLY = record(
    note=text(400),
    action=one_of(["answer", "look", "unknown_name", "cannot_answer"]),
    inputs=many(text(2000), len(INPUTS)),
    query=text(4000),
    assumptions=many(text(300), 5),
)
_RELATIONS = 40
_FAILURES = 3


def execute(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    reply = budget.write(context.models["executor"], _prompt(state, context), _REPLY, 1500)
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


def _run(reply: Mapping[str, Any], state: QueryState, context: CounselorContext) -> Attempt:
    """The query is mended only if it fails or finds nothing."""
    text, repair = reply["query"].strip(), Repair(context.guide, state["standalone"], {})
    whole = note(
        "; ".join([*(f"{n} = {part}" for n, part in zip(INPUTS, reply["inputs"], strict=False)), text])
    )
    try:
        inputs = {name: parse(part) for name, part in zip(INPUTS, reply["inputs"], strict=False)}
        if not text and len(inputs) != 1:
            raise ProgramError('Give a "query", or exactly one input that is the answer.')
        program = _either(text, inputs, repair, state, context) if text else inputs[INPUTS[0]]
        repair.assumptions += (
            stated := [note(assumed) for assumed in reply["assumptions"] if assumed.strip()]
        )
        attempt = attempt_of("capable", whole, program, repair, context) | {"stated": stated}
        return inspected(attempt, repair, [], state, context)
    except ProgramError as error:
        return failed("capable", whole, error)


def _either(
    text: str, inputs: Mapping[str, Program], repair: Repair, state: QueryState, context: CounselorContext
) -> Program:
    """The query as written, or else as mended. What was done to it is added to the repair."""
    program, failure = None, None
    try:
        program = run_query(text, inputs, context)
        if not is_hollow(context.toolbox.interpreter.run(program)):
            return program
    except ProgramError as error:
        failure = error
    with suppress(ProgramError):
        query, done = mended(text, "duckdb", inputs, state, context)
        repair.missing += done.missing
        other = run_query(query, inputs, context)
        # An empty result may be right, so only a value's spelling is reason to replace it.
        respelled = not done.changes or done.assumptions
        if program is None or (respelled and not is_hollow(context.toolbox.interpreter.run(other))):
            repair.changes += done.changes or ["The query was mended."]
            repair.assumptions += done.assumptions
            return other
    if program is None:
        assert failure is not None
        raise failure
    return program
