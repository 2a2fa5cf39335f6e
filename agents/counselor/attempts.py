"""Runs a model's query through the graph's tools, and records what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, Kind, QueryState, shown_as
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Proposal, said
from graphwright.agents.counselor.verdicts import standing
from graphwright.agents.schemas import note
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.mending.repair import mend
from graphwright.graph_tools.query.mending.scope import NoSuchColumn, Repair
from graphwright.graph_tools.query.operations.tables import INPUTS, as_input
from graphwright.graph_tools.query.previews import clip, preview
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.query.sql.tables import view_of
from graphwright.graph_tools.query.tools import call_tool

_ROWS_SHOWN = 12


def mended(text: str, inputs: Mapping[str, Program], context: CounselorContext) -> tuple[Program, Repair]:
    views = {
        name: view_of(slot, as_input(context.graph, context.toolbox.interpreter.run(program)))
        for slot, (name, program) in zip(INPUTS, inputs.items(), strict=False)
    }
    return mend(context.guide, text, lambda query: run_query(query, inputs, context), views)


def run_query(query: str, inputs: Mapping[str, Program], context: CounselorContext) -> Program:
    slots = {slot: part.text for slot, part in zip(INPUTS, inputs.values(), strict=False)}
    reply = call_tool(context.toolbox.tools["sql"], {"query": query} | slots)
    if reply.status == "error":
        raise ProgramError(reply.text)
    return parse(reply.artifact["program"])


def attempt_of(
    kind: Kind, text: str, program: Program, assumptions: Sequence[str], context: CounselorContext
) -> Attempt:
    return Attempt(
        kind=kind,
        written=text,
        program=program.versioned,
        outcome=preview(context.graph, context.toolbox.interpreter.run(program), _ROWS_SHOWN),
        assumptions=list(assumptions),
        stated=[],
        missing=[],
        faults=[],
        signs={},
    )


def failed(kind: Kind, text: str, error: ProgramError) -> Attempt:
    cause = note(str(error))
    return Attempt(
        kind=kind,
        written=text,
        program=None,
        outcome=cause,
        assumptions=[],
        stated=[],
        missing=[],
        faults=[cause],
        signs={"no_such_column": 1.0} if isinstance(error, NoSuchColumn) else {},
    )


def tried(attempt: Attempt, proposal: Proposal | None, state: QueryState) -> Update:
    shown = shown_as(attempt["program"]) if attempt["program"] else attempt["written"]
    return {
        "attempts": [*state["attempts"], attempt],
        "turns": state["turns"] + 1,
        "proposal": proposal,
        "obstacle": standing(attempt, state),
        "steps": said(state, "executor", f"{clip(shown, 1500)} -> {clip(attempt['outcome'], 2000)}"),
    }
