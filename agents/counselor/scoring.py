"""How a small model plays a role: it scores options, and its scores shift the candidates' odds.

With no model nothing is scored, and the ranking stands.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import QuestionState, leading
from graphwright.agents.templates import render
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.query.results import answer_of

Wording = Callable[[Interpreter, Program], str]

_MOST_EVIDENCE = 8.0
"""In nats. A small model's extreme scores come from odd wording more often than from insight."""
_WORTH = {"planner": (1.3, 1.0), "thought": (2.5, 0.5), "reflector": (0.4, 0.5)}
"""What each role's scores count for, and how much of an option's score without the question is taken off.

Fitted on solved questions. See docs/methods/questions.md.
"""


def weigh(
    role: str, wording: Wording, state: QuestionState, context: CounselorContext, budget: Budget
) -> QuestionState:
    """How much more likely the question makes each option. Without that contrast, short options would win."""
    assigned, candidates = context.models[role], state["candidates"]
    if (
        assigned.model is None
        or not assigned.works
        or assigned.writes
        or not state["doubt"]
        or state["lessons"]
        or state["turns"] > 1
    ):
        return {}
    said_as = [clip(wording(context.toolbox.interpreter, parse(c["program"])), 300) for c in candidates]
    options = list(dict.fromkeys(said_as))
    if len(options) < 2:
        return {}
    asked, blank = (
        np.array(
            budget.score(assigned.model, render(role, f"counselor/score_{role}", question=question), options)
        )
        for question in (state["question"], "N/A")
    )
    worth, contrast = _WORTH[role]
    evidence = (asked - contrast * blank)[[options.index(option) for option in said_as]]
    evidence = worth * np.maximum(evidence - evidence.max(), -_MOST_EVIDENCE)
    prior = np.array([candidate["probability"] for candidate in candidates])
    shares = prior.sum() * softmax(np.log(prior + 1e-12) + assigned.weight / (1 - assigned.weight) * evidence)
    return {"candidates": [c | {"probability": float(p)} for c, p in zip(candidates, shares, strict=True)]}


def best_as(wording: Wording, state: QuestionState, context: CounselorContext) -> str:
    best = leading(state)
    assert best is not None
    return wording(context.toolbox.interpreter, parse(best["program"]))


def first_answers(interpreter: Interpreter, program: Program) -> str:
    items = answer_of(interpreter.graph, interpreter.run(program))[:2]
    return ", ".join(clip(item.replace("_", " "), 60) for item in items) or "None"
