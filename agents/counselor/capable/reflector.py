"""A capable model's reflector. It sees what the user would get, with the ranker's reading beside it."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.capable.executor import briefing
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, QueryState, shown_as
from graphwright.agents.counselor.reading import rankers_answer
from graphwright.agents.counselor.route import Update, ended
from graphwright.agents.counselor.state import LIKELY, declining, said
from graphwright.agents.counselor.verdicts import (
    accepted,
    agreement_with_ranker,
    ambiguity,
    may_retry,
    sent_back,
)
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.guidance.usage import reads_of
from graphwright.graph_tools.query.program import parse

_WORTH_SHOWING = 0.15
_SCHEMA = 2500


def review(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    proposal, obstacle, model = state["proposal"], state["obstacle"], context.models.get("reflector")
    assert proposal is not None
    attempt = state["attempts"][-1] if proposal["program"] else None
    if model is None or not context.limits.reflections:
        return ended(accepted(attempt, state, context) if attempt else proposal)
    if ambiguous := ambiguity(state):
        return ended(ambiguous) | {"steps": said(state, "reflector", ambiguous["text"])}
    if attempt and agreement_with_ranker(attempt, state, context) == "telling":
        steps = said(state, "reflector", "Accepted. The ranker's own reading gives the same result.")
        return ended(accepted(attempt, state, context)) | {"steps": steps}
    other = (
        parse(state["candidates"][0])
        if state["ranker_confidence"] >= _WORTH_SHOWING and not obstacle
        else None
    )
    if attempt is None and other is None:
        return ended(proposal)
    prompt = render(
        "reflector",
        "counselor/review",
        **briefing(state),
        tables=_tables(attempt, state, context),
        attempt=attempt,
        query=attempt and shown_as(attempt["program"] or ""),
        refusal=proposal["text"],
        other=other and (other.text, context.toolbox.preview(other)),
    )
    verdicts = ["accept", *["take_other"] * bool(other), "retry"]
    reply = budget.write(model, prompt, record(check=text(600), verdict=one_of(verdicts)), 500)
    check = note(reply["check"])
    if reply["verdict"] == "retry" and may_retry(state, context):
        return sent_back(check, state)
    if reply["verdict"] == "retry":
        proposal = declining("gave_up", "rejected", f"The reflector rejected every attempt. {check}")
    elif reply["verdict"] == "take_other":
        proposal = rankers_answer(state, max(state["ranker_confidence"], LIKELY))
    elif attempt:
        absent = attempt["missing"] and "hollow" in attempt["signs"]
        is_absent = absent and obstacle and obstacle["status"] == "not_found"
        proposal = obstacle if is_absent and obstacle else accepted(attempt, state, context)
    word = {"accept": "Accepted", "take_other": "The ranker's reading is better", "retry": "Rejected"}
    return ended(proposal) | {"steps": said(state, "reflector", f"{word[reply['verdict']]}. {check}")}


def _tables(attempt: Attempt | None, state: QueryState, context: CounselorContext) -> list[str]:
    """Those that the query reads, and as many of the others as are cheap."""
    guide, question = context.guide, state["standalone"]
    read = (
        reads_of(parse(attempt["program"]), guide.catalog).names if attempt and attempt["program"] else set()
    )
    used = [table for table in state["tables"] if table in read]
    others = [table for table in guide.by_relevance(question, state["nearness"]) if table in state["tables"]]
    return guide.lines(dict.fromkeys([*used, *guide.joined([*used, *others], _SCHEMA, question)]), question)
