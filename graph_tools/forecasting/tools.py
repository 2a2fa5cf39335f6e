"""Fitting, backtesting and forecasting as LangChain tools. Each reply's artifact is plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from langchain_core.tools import BaseTool, tool

from graphwright.graph_tools.diffusion.plans import Contacts, closures_in
from graphwright.graph_tools.forecasting.forecaster import PREDICTORS, Backtest, Forecaster
from graphwright.graph_tools.forecasting.planning import Question, assess
from graphwright.graph_tools.forecasting.records import Direction, Query, rows_of

ALL_PROBABILITIES = 100_000
"""In a larger graph, nodes whose probability rounds to zero are left out."""


def title_of(backtest: Backtest) -> str:
    return f"{backtest.predictor} ({backtest.model})" if backtest.model else str(backtest.predictor)


def flow_tools(contacts: Contacts, forecaster: Callable[[], Forecaster]) -> dict[str, BaseTool]:
    graph = contacts.graph

    @tool(response_format="content_and_artifact")
    def fit_rates() -> tuple[str, list[dict[str, Any]]]:
        """Fit each plausible diffusion model to the history. The best fit comes first."""
        fits = [
            {
                "model": fit.model,
                "rates": {name: _rate(rate) for name, rate in fit.rates.items()},
                "intervals": {name: [_rate(x) for x in ends] for name, ends in fit.intervals.items()},
                "unexplained": fit.impossible,
                "reported": [round(share, 3) for share in forecaster().reported],
            }
            for fit in forecaster().fits
        ]
        return "\n".join(map(describe_fit, fits)), fits

    @tool(response_format="content_and_artifact")
    def backtest(direction: Direction, steps: int, record: bool = False) -> tuple[str, list[dict[str, Any]]]:
        """Score each predictor on history that it was not fitted to. The best comes first.

        `record` is for carrying on the outbreak in an event table.
        """
        results = [
            {
                "name": title_of(result),
                "about": PREDICTORS[result.predictor],
                "model": result.model,
                "f1": _number(result.f1),
                "change_f1": _number(result.change_f1),
                "brier": _number(result.brier),
                "rows": int(result.rows),
                "basis": result.basis,
            }
            for result in forecaster().backtests(direction, steps, record=record)
        ]
        lines = (
            f"{r['name']}: F1 {r['f1']}, on the nodes that change {r['change_f1']}, Brier score {r['brier']}"
            for r in results
            if r["rows"]
        )
        return "\n".join(lines), results

    @tool(response_format="content_and_artifact")
    def forecast(
        direction: Direction,
        nodes: list[str],
        interval: int,
        steps: int,
        predictor: str,
        protect: Sequence[str] = (),
        close: Sequence[str] = (),
    ) -> tuple[str, dict[str, Any]]:
        """Predict who is infected `steps` intervals away, with a predictor that `backtest` named."""
        name, _, model = predictor.removesuffix(")").partition(" (")
        query = Query(direction, rows_of(graph, nodes, "nodes"), interval, steps)
        plan = (
            contacts.plan(rows_of(graph, protect, "protect"), closures_in(close))
            if protect or close
            else None
        )
        made = forecaster().predict(query, Backtest(name, model or None, 0, 0, 0), plan)
        shares = np.round(made.probabilities.astype(float), 4)
        listed = np.flatnonzero((shares > 0) | (graph.node_count <= ALL_PROBABILITIES))
        size, low, high = (round(float(value), 1) for value in (made.expected_size, *made.size_interval))
        result = {
            "nodes": graph.ids_of(np.sort(made.nodes)),
            "probabilities": dict(zip(graph.ids_of(listed), shares[listed].tolist(), strict=True)),
            "expected_size": size,
            "size_interval": [low, high],
            "curve": [[round(float(value), 1) for value in point] for point in made.curve],
            "new_cases": made.new_cases and [round(value, 1) for value in made.new_cases],
        }
        are = "node is" if size == 1 else "nodes are"
        return f"{size:,.12g} {are} expected to be infected (90%: {low:,.12g} to {high:,.12g}).", result

    @tool(response_format="content_and_artifact")
    def try_plan(
        nodes: list[str], interval: int, steps: int, protect: Sequence[str] = (), close: Sequence[str] = ()
    ) -> tuple[str, dict[str, Any]]:
        """Count the cases with and without protecting some nodes, or closing some ATTRIBUTE=VALUE."""
        protected, infected = rows_of(graph, protect, "protect"), rows_of(graph, nodes, "nodes")
        question = Question(0, protected, closures_in(close), infected, interval, steps=steps)
        result = assess(contacts, forecaster(), question)
        return result["text"], result

    return {made.name: made for made in (fit_rates, backtest, forecast, try_plan)}


def describe_fit(fit: Mapping[str, Any]) -> str:
    def described(name: str) -> str:
        low, high = fit["intervals"].get(name, (0, 0))
        return f"{name} {fit['rates'][name]:.3g}" + (f" ({low:.3g} to {high:.3g})" if high > low else "")

    return f"{fit['model']}: {', '.join(map(described, fit['rates'])) or 'no rates'}"


def _rate(value: float) -> float:
    """Five decimals, or three figures of a rate that is smaller than those can show."""
    return round(float(value), 5) if value >= 1e-3 else float(f"{value:.3g}")


def _number(value: float | None) -> float:
    return round(float(np.nan_to_num(value or 0.0)), 4)
