"""Auto mode: the model reads the backtests, chooses the predictor, and explains the forecast."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphwright.agents.budget import Budget
from graphwright.agents.predictor.context import PredictorContext
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.forecasting.tools import describe_fit

Result = Mapping[str, Any]

TOLERANCE = 0.005
"""A choice whose backtest is within this much F1 of the best stands."""

_SMALL_MODEL_SAY = 0.002
"""In F1: a small model's scores can only break a near tie."""


def choose(
    direction: str,
    steps: int,
    fits: Sequence[Result],
    backtests: Sequence[Result],
    context: PredictorContext,
    budget: Budget,
) -> tuple[str, str]:
    """The predictor to use, and why. A choice that backtests worse is never used silently."""
    best = backtests[0]
    if context.model is None or len(backtests) == 1:
        return best["name"], "It has the best backtest."
    with context.choosing:
        if (direction, steps) not in context.choices:
            context.choices[direction, steps] = _ask(direction, steps, fits, backtests, context, budget)
    name, reason = context.choices[direction, steps]
    loss = best["f1"] - next(result["f1"] for result in backtests if result["name"] == name)
    if loss > TOLERANCE:
        return best[
            "name"
        ], f"It has the best backtest. The model chose {name}, which is {loss:.3f} lower in F1."
    return name, reason + (
        f" Its backtest is {loss:.4f} lower in F1 than that of {best['name']}." * (loss > 0)
    )


def explain(facts: str, context: PredictorContext, budget: Budget) -> str:
    assert context.model is not None
    prompt = render("predictor", "predictor/explain", facts=facts)
    return note(budget.write(context.model, prompt, record(explanation=text(700)), 300)["explanation"])


def _ask(
    direction: str,
    steps: int,
    fits: Sequence[Result],
    backtests: Sequence[Result],
    context: PredictorContext,
    budget: Budget,
) -> tuple[str, str]:
    assert context.model is not None
    names = [result["name"] for result in backtests]
    prompt = render(
        "predictor",
        "predictor/choose",
        direction=direction,
        steps=steps,
        runs=len(context.history),
        fits=list(map(describe_fit, fits)),
        backtests=backtests,
        writes=context.writes,
    )
    if context.writes:
        reply = budget.write(context.model, prompt, record(reason=text(300), predictor=one_of(names)), 200)
        return reply["predictor"], note(reply["reason"])
    scores = np.array(budget.score(context.model, prompt, names))
    merits = _SMALL_MODEL_SAY * np.exp(scores - scores.max()) + [result["f1"] for result in backtests]
    return names[int(merits.argmax())], "It leads on its backtest and the model's scores together."
