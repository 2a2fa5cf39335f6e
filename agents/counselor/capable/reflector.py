"""A capable model's reflector. It sees what the user would get, with the ranker's reading beside it."""

from __future__ import annotations

import re

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.capable.executor import briefing
from graphwright.agents.counselor.confidence import JUDGED
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, QueryState, shown_as
from graphwright.agents.counselor.reading import rankers_answer
from graphwright.agents.counselor.route import Update, ended
from graphwright.agents.counselor.state import Proposal, declining, said
from graphwright.agents.counselor.verdicts import (
    accepted,
    agreement_with_ranker,
    ambiguity,
    may_retry,
    sent_back,
)
from graphwright.agents.counselor.words import held_against, with_account
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.accounting.account import Account, Loose
from graphwright.graph_tools.query.program import parse

_WORTH_SHOWING = 0.15
_PARTIAL = 0.3
_SCHEMA = 2500
_VERDICTS = {
    "accept": "Accepted",
    "take_other": "The ranker's reading is better",
    "partial": "It answers only a part",
    "retry": "Rejected",
}


def review(state: QueryState, context: CounselorContext, budget: Budget) -> Update:
    proposal, obstacle, model = state["proposal"], state["obstacle"], context.models.get("reflector")
    assert proposal is not None
    attempt = state["attempts"][-1] if proposal["program"] else None
    if model is None or not context.limits.reflections:
        return ended(_accounted(accepted(attempt, state, context), state, context) if attempt else proposal)
    if ambiguous := ambiguity(state):
        return ended(ambiguous) | {"steps": said(state, "reflector", ambiguous["text"])}
    loose = _account(attempt["program"], state, context).loose if attempt and attempt["program"] else []
    if attempt and not loose and agreement_with_ranker(attempt, state, context) == "telling":
        steps = said(state, "reflector", "Accepted. The ranker's own reading gives the same result.")
        return ended(_judged(attempt, "", state, context)) | {"steps": steps}
    is_shown = state["ranker_confidence"] >= _WORTH_SHOWING and not obstacle
    other = parse(state["candidates"][0]) if is_shown else None
    if attempt is None and other is None:
        return ended(proposal)
    words = list(dict.fromkeys(word.text for word in loose))
    prompt = render(
        "reflector",
        "counselor/review",
        **briefing(state),
        tables=_tables(attempt, state, context),
        attempt=attempt,
        query=attempt and shown_as(attempt["program"] or ""),
        refusal=proposal["text"],
        other=other and (other.text, context.toolbox.preview(other)),
        words=words,
        others_words=state["ignored"],
    )
    verdicts = ["accept", *["take_other"] * bool(other), *["partial"] * bool(attempt), "retry"]
    reply = budget.write(model, prompt, record(check=text(1000), verdict=one_of(verdicts)), 600)
    check, verdict = note(reply["check"]), reply["verdict"]
    if verdict == "retry" and may_retry(state, context):
        return sent_back(check, state)
    if verdict == "retry":
        proposal = declining("gave_up", "rejected", f"The reflector rejected every attempt. {check}")
    elif verdict == "take_other":
        theirs = rankers_answer(state, JUDGED)
        proposal = _explained(theirs, [Loose(word) for word in theirs["unused"]], check)
    elif attempt and verdict == "partial":
        unused = [word for word in words if _mentions(check, word)] or words
        proposal = _judged(attempt, "", state, context) | {"unused": unused, "confidence": _PARTIAL}
        proposal["assumptions"].append(check)
    elif attempt:
        absent = attempt["missing"] and "hollow" in attempt["signs"]
        is_absent = absent and obstacle and obstacle["status"] == "not_found"
        proposal = obstacle if is_absent and obstacle else _judged(attempt, check, state, context)
    return ended(proposal) | {"steps": said(state, "reflector", f"{_VERDICTS[verdict]}. {check}")}


def _account(program: str, state: QueryState, context: CounselorContext) -> Account:
    return held_against(state["standalone"], program, context, by_model=True)


def _judged(attempt: Attempt, check: str, state: QueryState, context: CounselorContext) -> Proposal:
    return _accounted(accepted(attempt, state, context), state, context, check) | {"confidence": JUDGED}


def _accounted(proposal: Proposal, state: QueryState, context: CounselorContext, check: str = "") -> Proposal:
    found = _account(proposal["program"] or "", state, context)
    assumed = " ".join(state["attempts"][-1]["stated"])
    loose = [word for word in found.loose if not _mentions(assumed, word.text)]
    return _explained(with_account(proposal, found), loose, check)


def _explained(proposal: Proposal, loose: list[Loose], check: str) -> Proposal:
    """A word that the reflector speaks of is accounted for, and what it says is shown."""
    unused = [word.text for word in loose if not _mentions(check, word.text)]
    shown = [check] * (len(unused) < len(loose))
    return proposal | {
        "unused": list(dict.fromkeys(unused)),
        "assumptions": [*proposal["assumptions"], *shown],
    }


def _mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE))


def _tables(attempt: Attempt | None, state: QueryState, context: CounselorContext) -> list[str]:
    """Those that the query reads, and as many of the others as are cheap."""
    guide, question = context.guide, state["standalone"]
    program = attempt and attempt["program"]
    read = {field.name for field in context.reads(parse(program)).fields} if program else set()
    used = [table for table in state["tables"] if table in read]
    others = [table for table in guide.by_relevance(question, state["nearness"]) if table in state["tables"]]
    return guide.lines(dict.fromkeys([*used, *guide.joined([*used, *others], _SCHEMA, question)]), question)
