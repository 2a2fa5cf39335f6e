"""The executor of a question in words, with no model: quotes the best passages."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import ReadState
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import Inquiry, Passage, Proposal
from graphwright.agents.counselor.text.citing import citation, cited, not_stated
from graphwright.agents.counselor.text.passages import TOPICAL
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.search.words import terms_in

ROOMS = (700, 400, 400)
_AS_WRITTEN, _ON_TOPIC, _GUESS = 0.95, 0.85, 0.3


def read(state: ReadState, context: CounselorContext, budget: Budget) -> Update:
    inquiry = state["inquiry"]
    assert inquiry
    if plain := as_written(inquiry):
        return {"proposal": plain}
    if not (passages := inquiry["passages"]):
        return {"proposal": not_stated(inquiry)}
    program = call("search", inquiry["searched"][0][:2000], len(ROOMS))
    if inquiry["kind"] == "whole":
        passages = list({passage["group"]: passage for passage in passages[::-1]}.values())[::-1]
        program = call("communities", call("nodes"))
    guess = _quoted([" … ".join(passage["texts"]) for passage in passages], passages, _GUESS, inquiry)
    return {"proposal": guess | {"program": program.versioned}}


def as_written(inquiry: Inquiry) -> Proposal | None:
    """Where the passages themselves are what was asked for."""
    kind, passages = inquiry["kind"], inquiry["passages"]
    names = [passage["name"] for passage in passages]
    if kind in ("about", "between") and passages:
        passages = [passage for passage in passages if kind == "between" or not passage["edge"]]
        found = _quoted(
            [" … ".join(passage["texts"]) for passage in passages], passages, _AS_WRITTEN, inquiry
        )
        if (more := len(inquiry["nodes"]) - len(passages)) > 0:
            found["assumptions"].append(f"Another {more:,} such texts are not shown.")
        return found
    if kind == "whole" and passages and not passages[0]["group"]:
        return _quoted(names, passages, _AS_WRITTEN, inquiry)
    if kind == "topic" and passages:
        wanted = set(terms_in(inquiry["searched"][0]))
        held = max(len(wanted & set(terms_in(" ".join([p["name"], *p["texts"]])))) for p in passages)
        # A search always has a best hit, even where nothing is on the topic.
        found = _quoted(names, passages, _ON_TOPIC if 2 * held > len(wanted) else _GUESS, inquiry)
        found["assumptions"].append(f"These are the {len(names)} that fit best. Others may fit too.")
        return found | {"program": call("search", inquiry["searched"][0], TOPICAL, inquiry["type"]).versioned}
    return None


def _quoted(answer: list[str], passages: list[Passage], confidence: float, inquiry: Inquiry) -> Proposal:
    claims = [
        (f"{p['name']}: \u201c{' … '.join(p['texts'])}\u201d", [citation(p, text) for text in p["texts"]])
        for p in passages
    ]
    return cited(answer, claims, confidence, inquiry) | {"by_ranker": True}
