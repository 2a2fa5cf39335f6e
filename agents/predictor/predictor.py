"""Auto mode: the model reads the backtests, chooses the predictor, and explains the forecast."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphwright.agents.budget import Budget
from graphwright.agents.predictor.context import PredictorContext
from graphwright.agents.schemas import note, one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.tools import describe_fit

Result = Mapping[str, Any]

TOLERANCE = 0.005
"""A choice whose backtest is within this much of the best stands, in F1 less the Brier score."""

_SMALL_MODEL_SAY = 0.002
"""A small model's scores can only break a near tie."""


def choose(
    direction: str,
    steps: int,
    fits: Sequence[Result],
    backtests: Sequence[Result],
    context: PredictorContext,
    budget: Budget,
) -> tuple[str, str]:
    """The predictor to use, and why. A choice that backtests worse is never used silently."""
    if context.given is not None and context.predictor is None:
        # The others learn from the history, and would set the given rates aside.
        backtests = [each for each in backtests if each["name"].startswith(("record", "simulate", "trained"))]
    best = backtests[0]
    if context.predictor is not None:
        return _named(context.predictor, backtests)["name"], "It was asked for."
    if best["name"] == "record":
        return "record", "It alone uses all that the event table says."
    if context.model is None or len(backtests) == 1:
        return best["name"], "It has the best backtest."
    with context.choosing:
        if (direction, steps) not in context.choices:
            context.choices[direction, steps] = _ask(direction, steps, fits, backtests, context, budget)
    name, reason = context.choices[direction, steps]
    loss = _merit(best) - next(_merit(result) for result in backtests if result["name"] == name)
    if loss > TOLERANCE:
        return best["name"], f"It has the best backtest. The model chose {name}, which is {loss:.3f} worse."
    return name, reason + (f" Its backtest is {loss:.4f} worse than that of {best['name']}." * (loss > 0))


def simulating(backtests: Sequence[Result], context: PredictorContext, why: str) -> tuple[str, str]:
    """The predictor for what only a simulation can take into account, unless the user names another."""
    name = context.predictor or ("record" if backtests[0]["name"] == "record" else "simulate")
    return _named(name, backtests)["name"], "It was asked for." if context.predictor else why


def explain(facts: str, context: PredictorContext, budget: Budget) -> str:
    assert context.model is not None
    prompt = render("predictor", "predictor/explain", facts=facts)
    return note(budget.write(context.model, prompt, record(explanation=text(700)), 300)["explanation"])


def _named(predictor: str, backtests: Sequence[Result]) -> Result:
    kinds = [result["name"].partition(" ")[0] for result in backtests]
    if predictor not in kinds:
        raise InputError(
            f"The predictor {predictor} cannot answer this from this history. Those that can are "
            f"{', '.join(dict.fromkeys(kinds))}."
        )
    return backtests[kinds.index(predictor)]


def _merit(backtest: Result) -> float:
    return float(backtest["f1"] - backtest["brier"])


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
    merits = _SMALL_MODEL_SAY * np.exp(scores - scores.max()) + [_merit(result) for result in backtests]
    return names[int(merits.argmax())], "It leads on its backtest and the model's scores together."
