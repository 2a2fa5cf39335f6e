"""A capable model's executor of a question in words: searches again, or writes claims with quotations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.ranker.reader import as_written
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Inquiry, said
from graphwright.agents.counselor.text.citing import INFERRED, checked, cited, is_stated, not_stated
from graphwright.agents.schemas import many, note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.operations.base import quoted

ROOMS = (3000, 2000, 2000, 1500, 1500, 1500)
_SEARCHES = 7
_CITED, _INFERRED = 0.85, 0.7
_CLAIM = record(passage={"type": "integer"}, quote=text(600), claim=text(500))


def read(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    inquiry = state["inquiry"]
    assert inquiry
    if inquiry["kind"] == "topic" and (plain := as_written(inquiry)):
        return {"proposal": plain}
    # The last call that the limits allow must answer.
    left = min(_SEARCHES, context.steps) - len(inquiry["searched"])
    may_go_on = left > 0 and budget.usage.calls + 1 < context.limits.calls
    actions = ["answer", "not_stated", *["search"] * may_go_on, *["query"] * inquiry["may_query"]]
    prompt = render("executor", "counselor/read", **inquiry, question=state["standalone"], actions=actions)
    form = record(
        note=text(600),
        action=one_of(actions),
        searches=many(text(200), 2),
        claims=many(_CLAIM, 8),
        answer=text(400),
    )
    reply = budget.write(context.models["executor"], prompt, form, 1500)
    steps = said(state, "executor", note(reply["note"]))
    if reply["action"] == "query":
        return {"inquiry": None, "steps": steps}
    if reply["action"] == "search":
        searches = [note(each) for each in reply["searches"][:left] if each.strip()] or [state["standalone"]]
        return {"inquiry": inquiry | {"searches": searches}, "steps": steps}
    if reply["action"] == "not_stated":
        return {"inquiry": inquiry | {"faults": []}, "proposal": not_stated(inquiry), "steps": steps}
    return _drafted(reply, state["standalone"], inquiry) | {"steps": steps}


def _drafted(reply: Mapping[str, Any], question: str, inquiry: Inquiry) -> Update:
    """A claim whose quotation is in no passage is dropped, and so is an answer that rested on it."""
    passages, claims, faults, answer = inquiry["passages"], [], [], note(reply["answer"])
    for each in reply["claims"]:
        if sources := checked(each["quote"], [*passages[each["passage"] - 1 :][:1], *passages]):
            claims.append((note(each["claim"]), sources))
        else:
            faults.append(f"No passage has the words {quoted(note(each['quote']))}.")
    proposal = cited([answer or " ".join(claim for claim, _ in claims)], claims, _CITED, inquiry)
    is_held = is_stated(answer, question, proposal["citations"], inquiry)
    if not claims or (faults and not is_held):
        proposal = not_stated(inquiry)
    elif faults:
        proposal["confidence"] = _INFERRED
        proposal["assumptions"].append(
            f"Claims dropped, as their quotations are not in the text: {len(faults)}."
        )
    elif not is_held and inquiry["kind"] == "open":
        proposal["confidence"] = _INFERRED
        proposal["assumptions"].append(INFERRED)
    faults += ["An answer needs a claim with a quotation."] * (not reply["claims"])
    return {"inquiry": inquiry | {"faults": faults}, "proposal": proposal}
