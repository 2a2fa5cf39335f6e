"""Runs what the executor wrote through the graph's tools, mended where the graph knows better."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlglot import exp

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.inspection import inspected, is_hollow
from graphwright.agents.counselor.state import Attempt, Picked, QuestionState
from graphwright.agents.schemas import note
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.computed import Computed
from graphwright.graph_tools.query.mending.completing import with_ties
from graphwright.graph_tools.query.mending.computing import Rewriter
from graphwright.graph_tools.query.mending.repair import mend
from graphwright.graph_tools.query.mending.scope import NoSuchColumn, Repair
from graphwright.graph_tools.query.operations.tables import INPUTS, as_input
from graphwright.graph_tools.query.previews import preview
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.query.sql.checking import parse_query, written
from graphwright.graph_tools.query.sql.tables import view_of
from graphwright.graph_tools.query.tools import call_tool

_ROWS_SHOWN = 12


def computed_for(state: QuestionState, context: CounselorContext) -> Computed:
    return Computed(context.guide, state["mutual"], state["nearness"])


def run_mended(reply: Mapping[str, Any], state: QuestionState, context: CounselorContext) -> Attempt:
    """A small model writes SQLite's dialect and gets names and joins wrong, so its query is always mended."""
    text = reply["query"]
    rewriter = Rewriter(computed_for(state, context), context.toolbox.interpreter)
    inputs = rewriter.inputs
    try:
        query, repair = _mended(rewriter.rewritten(text), "sqlite", inputs, state, context)
        program = _run(query, list(inputs.values()), context)
    except ProgramError as error:
        return _failed(text, error)
    with suppress(ProgramError):
        if (tied := with_ties(parse_query(query))) is not None:
            every = _run(written(tied), list(inputs.values()), context)
            if (size := len(context.toolbox.interpreter.run(every))) > 1:
                program = every
                repair.assumptions.append(f"All {size:,} that tie for first place are given.")
    attempt = _attempt(text, program, repair, context)
    attempt["assumptions"] += rewriter.assumptions
    return inspected(attempt, repair, reply.get("logprobs", []), state, context)


def run_walk(walk: Picked, state: QuestionState, context: CounselorContext) -> Attempt:
    program, repair = parse(walk["program"]), Repair(context.guide, state["standalone"], {})
    try:
        attempt = inspected(_attempt(program.text, program, repair, context), repair, [], state, context)
    except ProgramError as error:
        attempt = _failed(program.text, error)
    return attempt | {"assumptions": walk["assumptions"], "signs": attempt["signs"] | walk["signs"]}


def run_as_written(reply: Mapping[str, Any], state: QuestionState, context: CounselorContext) -> Attempt:
    """A capable model's query is mended only if it fails or finds nothing."""
    text, repair = reply["query"].strip(), Repair(context.guide, state["standalone"], {})
    whole = note(
        "; ".join([*(f"{n} = {part}" for n, part in zip(INPUTS, reply["inputs"], strict=False)), text])
    )
    try:
        inputs = {name: parse(part) for name, part in zip(INPUTS, reply["inputs"], strict=False)}
        if not text and len(inputs) != 1:
            raise ProgramError('Give a "query", or exactly one input that is the answer.')
        program = _either(text, inputs, repair, state, context) if text else inputs[INPUTS[0]]
        repair.assumptions += [note(assumed) for assumed in reply["assumptions"] if assumed.strip()]
        return inspected(_attempt(whole, program, repair, context), repair, [], state, context)
    except ProgramError as error:
        return _failed(whole, error)


def _either(
    text: str, inputs: Mapping[str, Program], repair: Repair, state: QuestionState, context: CounselorContext
) -> Program:
    """The query as written, or else as mended. What was done to it is added to `repair`."""
    program, failure = None, None
    try:
        program = _run(text, list(inputs.values()), context)
        if not is_hollow(context.toolbox.interpreter.run(program)):
            return program
    except ProgramError as error:
        failure = error
    with suppress(ProgramError):
        query, done = _mended(text, "duckdb", inputs, state, context)
        repair.missing += done.missing
        mended = _run(query, list(inputs.values()), context)
        # An empty result may be right, so only a value's spelling is reason to replace it.
        respelled = not done.changes or done.assumptions
        if program is None or (respelled and not is_hollow(context.toolbox.interpreter.run(mended))):
            repair.changes += done.changes or ["The query was mended."]
            repair.assumptions += done.assumptions
            return mended
    if program is None:
        assert failure is not None
        raise failure
    return program


def _mended(
    text: str | exp.Query,
    dialect: str,
    inputs: Mapping[str, Program],
    state: QuestionState,
    context: CounselorContext,
) -> tuple[str, Repair]:
    views = {
        name: view_of(slot, as_input(context.graph, context.toolbox.interpreter.run(program)))
        for slot, (name, program) in zip(INPUTS, inputs.items(), strict=False)
    }
    return mend(context.guide, state["standalone"], text, dialect, views)


def _run(query: str, inputs: list[Program], context: CounselorContext) -> Program:
    arguments = {"query": query} | {slot: part.text for slot, part in zip(INPUTS, inputs, strict=False)}
    reply = call_tool(context.toolbox.tools["sql"], arguments)
    if reply.status == "error":
        raise ProgramError(reply.text)
    return parse(reply.artifact["program"])


def _attempt(text: str, program: Program, repair: Repair, context: CounselorContext) -> Attempt:
    graph, result = context.graph, context.toolbox.interpreter.run(program)
    return Attempt(
        written=text,
        program=program.versioned,
        outcome=preview(graph, result, _ROWS_SHOWN),
        assumptions=list(dict.fromkeys(repair.assumptions)),
        missing=repair.missing,
        faults=[],
        signs={},
    )


def _failed(text: str, error: ProgramError) -> Attempt:
    signs = {"no_such_column": 1.0} if isinstance(error, NoSuchColumn) else {}
    cause = note(str(error))
    return Attempt(
        written=text, program=None, outcome=cause, assumptions=[], missing=[], faults=[cause], signs=signs
    )
