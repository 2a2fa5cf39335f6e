"""The planner: picks the approach and the part of the schema that matters, or ends the attempt."""

from __future__ import annotations

import re
from typing import Any

from graphwright.agents.budget import Budget, OverBudget, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.opening import initial_state
from graphwright.agents.counselor.prompts import NOTE, ask
from graphwright.agents.counselor.refusals import inexpressible, unknown_name
from graphwright.agents.counselor.scoring import best_as, weigh
from graphwright.agents.counselor.state import (
    Proposal,
    QuestionState,
    answering,
    declining,
    known,
    leading,
    said,
)
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.phrasing import phrase

_SMALL_SCHEMA, _SMALL_PART = 2600, 1800
"""In characters. A schema that fits is shown whole, so that the engine reads it once for all questions."""
_WHOLE_SCHEMA, _PART = 9000, 6000
_LISTED_TABLES = 300
_NO_ANSWER = re.compile(
    r"(?i)\W*(?:i (?:do not|don.t|cannot|can.t)\b.*|unknown|not (?:known|available|found)|n/a)\W*"
)


def plan(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if context.queries and state["doubt"]:
        update = {} if state["attempts"] else _prepare_query(state, context, budget)
    elif (
        context.models["planner"].writes
        and state["doubt"]
        and (context.paper or not context.models["planner"].small)
    ):
        update = _write(state, context, budget)
    else:
        update = _score(state, context, budget)
    if update.get("proposal") is None and state["turns"] >= context.steps:
        update["proposal"] = declining(*ending(OverBudget("steps", context.steps)))
    return update


def _prepare_query(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    from graphwright.agents.counselor.mutual import mutual_relations
    from graphwright.agents.counselor.walking import pick_walk

    update = (
        _standalone(state, context, budget) if state["earlier"] and context.models["executor"].small else {}
    )
    state = state | update
    if not state["doubt"]:
        return update | _score(state, context, budget)
    tables = _tables(state, context, budget)
    whole = len(tables) == len(context.guide.catalog.shown)
    plan = f"Write a query over {'all the tables' if whole else ', '.join(tables)}."
    update["tables"] = tables
    if context.models["executor"].small:
        update["mutual"] = mutual_relations(context, budget)
        update["walk"] = pick_walk(state | update, context, budget)
        plan = "Walk the network in one of the usual ways." if update["walk"] else plan
    return update | {"steps": said(state, "planner", plan)}


def _standalone(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    """Written out in full, a follow-up gets all that a fresh question does, the ranker's opinion too."""
    last, model = state["earlier"][-1], context.models["planner"].model or context.models["executor"].model
    assert model is not None
    before = note(last["question"])
    prompt = render("planner", "counselor/standalone", before=before, question=note(state["question"]))
    question = (
        note(budget.write(model, prompt, record(question=text(500)), 120)["question"]) or state["question"]
    )
    update: QuestionState = {"standalone": question, "steps": said(state, "planner", f"In full: {question}")}
    return update | initial_state(question, context)


def _tables(state: QuestionState, context: CounselorContext, budget: Budget) -> list[str]:
    guide, small, planner = context.guide, context.models["executor"].small, context.models["planner"]
    if every := guide.everything(_SMALL_SCHEMA if small else _WHOLE_SCHEMA):
        return every
    question = " ".join([*(turn["question"] for turn in state["earlier"][-1:]), state["standalone"]])
    meanings = [definition.meaning for definition in context.experience.definitions_in(question)]
    ranked = guide.by_relevance(" ".join([question, *meanings]), state["nearness"])
    if planner.is_capable and planner.model is not None:
        views = [guide.catalog.tables[name] for name in ranked[:_LISTED_TABLES]]
        listed = [f"{view.name}({', '.join(column.name for column in view.shown[:12])})" for view in views]
        prompt = render("planner", "counselor/tables", tables=sorted(listed), question=question)
        chosen = budget.write(planner.model, prompt, record(tables=many(text(100), 12)), 200)["tables"]
        ranked = list(dict.fromkeys([*(name for name in chosen if name in ranked), *ranked]))
    return guide.joined(ranked, _SMALL_PART if small else _PART, question)


def _write(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    # Doubtful candidates are not taken on trust: the executor looks at the graph first.
    may_answer = not state["doubt"] or state["turns"] > 0 or bool(state["lessons"])
    decisions = [record(kind=one_of(["continue"]))]
    if may_answer and (handles := list(known(state))):
        decisions.append(record(kind=one_of(["answer"]), handle=one_of(handles)))
    if may_answer:
        decisions.append(record(kind=one_of(["write"]), items=many(text(300), 200)))
    if may_decline := may_answer or state["obstacle"] is not None:
        decisions.append(record(kind=one_of(["unknown_name"]), name=text(100)))
        decisions.append(record(kind=one_of(["cannot_answer"])))
    schema = record(plan=NOTE, decision={"anyOf": decisions})
    allowed = {"may_answer": may_answer, "may_decline": may_decline}
    reply = ask("planner", "planner", schema, 600, state, context, budget, **allowed)
    proposal = _decided(reply, state, context)
    agrees = proposal is not None and _agrees(proposal, state)
    return {
        "steps": said(state, "planner", note(reply["plan"])),
        "proposal": proposal,
        "doubt": state["doubt"] or not agrees,
    }


def _score(state: QuestionState, context: CounselorContext, budget: Budget) -> QuestionState:
    if state["obstacle"] is not None or leading(state) is None:
        obstacle = state["obstacle"] or inexpressible()
        steps = said(state, "planner", "No program that the graph can run fits the question.")
        judged = state["doubt"] and context.models["reflector"].is_capable
        return {"steps": steps, "proposal": obstacle, "settled": not judged}
    update = weigh("planner", phrase, state, context, budget)
    return update | {"steps": said(state, "planner", f"Find {best_as(phrase, state | update, context)}.")}


def _decided(reply: dict[str, Any], state: QuestionState, context: CounselorContext) -> Proposal | None:
    decision = reply["decision"]
    match decision["kind"]:
        case "answer":
            return answering(known(state)[decision["handle"]]["program"])
        case "write":
            return _grounded(decision["items"], state, context)
        case "unknown_name":
            return unknown_name(context.graph, decision["name"])
        case "cannot_answer":
            return declining("gave_up", "cannot_express", f"The graph does not say. {note(reply['plan'])}")
    return None


def _grounded(written: list[str], state: QuestionState, context: CounselorContext) -> Proposal:
    """A written answer is grounded only if it is exactly what some result holds."""
    for fact in reversed(known(state).values()):
        if is_exact(answer_of(context.graph, context.result(fact["program"])), written):
            return answering(fact["program"])
    if len(written) == 1 and _NO_ANSWER.fullmatch(written[0]):
        return declining("gave_up", "cannot_express", "The model did not find the answer in the graph.")
    return answering(None, written)


def _agrees(proposal: Proposal, state: QuestionState) -> bool:
    if state["obstacle"] is not None:
        return proposal["status"] == state["obstacle"]["status"]
    best = leading(state)
    return best is not None and proposal["program"] == best["program"]
