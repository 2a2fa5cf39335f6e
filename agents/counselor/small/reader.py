"""A small model's executor of a question in words. It only answers, and its quotations are found for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.ranker.reader import as_written
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Citation, Inquiry, Passage, Proposal, said
from graphwright.agents.counselor.text.citing import citation, cited, is_stated, not_stated
from graphwright.agents.counselor.text.passages import sentences_of
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import note, record
from graphwright.agents.templates import render
from graphwright.graph_tools.search.words import terms_in

ROOMS = (700, 600, 500, 400, 400, 300, 300)
_LINE: JsonSchema = {"type": "string", "contentMediaType": "text/plain", "maxLength": 400}
_YES_OR_NO = _LINE | {"pattern": "^ ?([Yy]es|[Nn]o|unknown)$"}
_ANSWER = "Short answer"
_AGREEING, _SPAN, _DIFFERING = 0.5, 0.4, 0.3
_QUOTATIONS = 3
_THEME = "What subject do these texts have in common?"
_CAUTION = "A small model read this from the text. Check it against the quotations."


def read(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    inquiry, question = state["inquiry"], state["standalone"]
    assert inquiry
    if plain := as_written(inquiry):
        return {"proposal": plain}
    if not inquiry["passages"] or inquiry["kind"] == "whole":
        return {"proposal": _themes(inquiry, context, budget)}
    ask = partial(_line, question, inquiry["passages"], inquiry, context, budget)
    at_once, chance = ask(_ANSWER)
    reasoning, _ = ask("Reasoning")
    answer, _ = ask(_ANSWER, reasoning)
    # It is nearly always sure of what it has reasoned out. Its first thought says more.
    sure = _AGREEING + _SPAN * chance if _is_same(answer, at_once) else _DIFFERING
    picked = _grounds(answer, f"{question} {reasoning}", inquiry["passages"])
    steps = said(state, "executor", answer or "These passages do not say.")
    if not (answer and picked and is_stated(answer, question, picked, inquiry)):
        return {"proposal": not_stated(inquiry), "steps": steps}
    claims = [(f"\u201c{each['quote']}\u201d", [each]) for each in picked]
    proposal = _cautious(cited([answer], claims, sure, inquiry))
    return {"proposal": proposal | {"text": f"{answer}. {proposal['text']}"}, "steps": steps}


def _line(
    question: str,
    passages: Sequence[Passage],
    inquiry: Inquiry,
    context: CounselorContext,
    budget: Budget,
    wanted: str,
    reasoning: str = "",
) -> tuple[str, float]:
    """With the model's own probability of it, or 0 if the engine gives none."""
    prompt = render(
        "executor",
        "counselor/read_small",
        is_open=True,
        passages=[(note(passage["name"]), note(" ".join(passage["texts"]))) for passage in passages],
        question=note(question),
        earlier=list(map(note, inquiry["earlier"])),
        reasoning=reasoning,
        wanted=wanted,
    )
    is_closed = any(not cue.soft for cue in context.experience.analyse(question).cues_of("yes_no"))
    form = _YES_OR_NO if is_closed and wanted == _ANSWER else _LINE
    reply = budget.write(context.models["executor"], prompt, record(text=form), 70)
    text, logprobs = note(reply["text"]).strip('". '), reply.get("logprobs")
    return "" if text.lower() == "unknown" else text, math.exp(sum(logprobs)) if logprobs else 0.0


def _is_same(first: str, second: str) -> bool:
    ours, theirs = ({*terms_in(text)} or {text.lower()} for text in (first, second))
    return ours <= theirs or theirs <= ours


def _grounds(answer: str, question: str, passages: Sequence[Passage]) -> list[Citation]:
    """The sentence that best holds the answer, and those that tie it to the rest of the question."""
    sentences = [
        (citation(passage, sentence), set(terms_in(sentence)), set(terms_in(passage["name"])))
        for passage in passages
        for sentence in sentences_of(passage)
    ]
    asked, given = set(terms_in(question)), set(terms_in(answer)) - {"yes", "no"}
    picked: list[Citation] = []
    while sentences and len(picked) < _QUOTATIONS:
        gains = [
            (len(given & (own | title)), len(asked & (own | title)), len(given & own))
            for _, own, title in sentences
        ]
        best = max(range(len(gains)), key=gains.__getitem__)
        if not gains[best][0] and gains[best][1] < 1 + bool(picked):
            break
        found, own, title = sentences.pop(best)
        picked.append(found)
        # A passage is tied to the question by a sentence that names it.
        asked, given = (asked - own) ^ title, given - own - title
    return picked


def _themes(inquiry: Inquiry, context: CounselorContext, budget: Budget) -> Proposal:
    """One call for each community, as far as the limit on calls goes."""
    groups = sorted({passage["group"] for passage in inquiry["passages"]})
    claims = []
    for group in groups[: max(1, context.limits.calls - budget.usage.calls)]:
        members = [passage for passage in inquiry["passages"] if passage["group"] == group]
        theme, _ = _line(_THEME, members, inquiry, context, budget, _ANSWER)
        claims += [(theme, picked)] if (picked := _grounds(theme, "", members)[:1]) else []
    if not claims:
        return not_stated(inquiry)
    found = _cautious(cited(list(dict.fromkeys(theme for theme, _ in claims)), claims, _AGREEING, inquiry))
    found["assumptions"] += [f"Only {len(claims)} of those communities gave a theme."] * (
        len(claims) < len(groups)
    )
    return found


def _cautious(proposal: Proposal) -> Proposal:
    return proposal | {"assumptions": [_CAUTION, *proposal["assumptions"]]}
