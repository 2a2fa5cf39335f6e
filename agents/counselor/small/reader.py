"""A small model's executor of a question in words. It picks numbered sentences, so it cannot misquote."""

from __future__ import annotations

from collections.abc import Sequence

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.ranker.reader import as_written
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Citation, Inquiry, Passage, Proposal, said
from graphwright.agents.counselor.text.citing import citation, cited, is_stated, not_stated
from graphwright.agents.counselor.text.passages import sentences_of
from graphwright.agents.schemas import many, note, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.search.words import terms_in

ROOMS = (700, 600, 500, 400, 400, 300, 300)
_READ = 0.6
_UNKNOWN = "unknown"
_THEME = "What subject do these texts have in common?"
_CAUTION = "A small model read this from the text. Check it against the quotations."


def read(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    inquiry, question = state["inquiry"], state["standalone"]
    assert inquiry
    if plain := as_written(inquiry):
        return {"proposal": plain}
    if not inquiry["passages"] or inquiry["kind"] == "whole":
        return {"proposal": _themes(inquiry, context, budget)}
    # After a second search, the passages that led to it are read with the new ones.
    passages = inquiry["passages"][-len(ROOMS) - 2 :]
    answer, picked = _answer(question, passages, inquiry, context, budget)
    steps = said(state, "executor", answer or "These passages do not say.")
    if answer and picked and is_stated(answer, question, picked, inquiry):
        claims = [(f"\u201c{each['quote']}\u201d", [each]) for each in picked]
        proposal = _cautious(cited([answer], claims, _READ, inquiry))
        return {"proposal": proposal | {"text": f"{answer.rstrip('.')}. {proposal['text']}"}, "steps": steps}
    if len(inquiry["searched"]) > 1 or not picked:
        return {"proposal": not_stated(inquiry), "steps": steps}
    kept = [passage for passage in passages if any(each["id"] == passage["id"] for each in picked)][:2]
    onward = " ".join([question, *(each["quote"] for each in picked)])
    order = [*(passage for passage in passages if passage not in kept), *kept]
    return {"inquiry": inquiry | {"passages": order, "searches": [onward]}, "steps": steps}


def _answer(
    question: str, passages: Sequence[Passage], inquiry: Inquiry, context: CounselorContext, budget: Budget
) -> tuple[str, list[Citation]]:
    numbered: list[Citation] = []
    shown = []
    for passage in passages:
        sentences = sentences_of(passage)
        shown.append((note(passage["name"]), list(enumerate(map(note, sentences), len(numbered) + 1))))
        numbered += [citation(passage, sentence) for sentence in sentences]
    prompt = render(
        "executor", "counselor/read_small", passages=shown, question=question, earlier=inquiry["earlier"]
    )
    form = record(
        sentences=many({"type": "integer", "enum": [*range(1, len(numbered) + 1)]}, 3), answer=text(300)
    )
    reply = budget.write(context.models["executor"], prompt, form, 100)
    answer, picked = (
        note(reply["answer"]).strip("/,;: "),
        [numbered[n - 1] for n in dict.fromkeys(reply["sentences"])],
    )
    if answer.lower().strip(".") == _UNKNOWN:
        return "", picked
    # It often has the right answer and a wrong number.
    words = set(terms_in(answer)) - set(terms_in(question)) - {"yes", "no"}
    holding = [each for each in (*picked, *numbered) if words and words <= set(terms_in(each["quote"]))]
    return answer, picked + [each for each in holding[:1] if each not in picked]


def _themes(inquiry: Inquiry, context: CounselorContext, budget: Budget) -> Proposal:
    """One call for each community, as far as the limit on calls goes."""
    groups = sorted({passage["group"] for passage in inquiry["passages"]})
    claims = []
    for group in groups[: max(1, context.limits.calls - budget.usage.calls)]:
        members = [passage for passage in inquiry["passages"] if passage["group"] == group]
        theme, picked = _answer(_THEME, members, inquiry, context, budget)
        claims += [(theme, picked)] if theme and picked else []
    if not claims:
        return not_stated(inquiry)
    found = _cautious(cited(list(dict.fromkeys(theme for theme, _ in claims)), claims, _READ, inquiry))
    found["assumptions"] += [f"Only {len(claims)} of those communities gave a theme."] * (
        len(claims) < len(groups)
    )
    return found


def _cautious(proposal: Proposal) -> Proposal:
    return proposal | {"assumptions": [_CAUTION, *proposal["assumptions"]]}
