"""What to do about a spread: whom to protect, and what a plan of one's own would come to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from graphwright.api.outbreaks import Spread
from graphwright.graph_tools.diffusion.engine import check_count
from graphwright.graph_tools.diffusion.plans import closures_in
from graphwright.graph_tools.forecasting.events import as_it_stood, own_nodes
from graphwright.graph_tools.forecasting.forecaster import Forecaster
from graphwright.graph_tools.forecasting.planning import Question, assess, assess_without_rates
from graphwright.graph_tools.forecasting.records import rows_of
from graphwright.graph_tools.forecasting.renewal import Renewal, goes_beyond
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.line_lists import LineList
from graphwright.graph_tools.io.spreads import as_history, id_list, snapshot_at


def plan_protection(
    graph: Any,
    count: int = 0,
    *,
    protect: Iterable[object] = (),
    close: Iterable[str] | Mapping[str, object] = (),
    infected: Iterable[object] | None = None,
    interval: int | None = None,
    initial: int | None = None,
    isolate: bool = False,
    history: Any = None,
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    steps: int | None = None,
    runs: int | None = None,
    weight: str | None = None,
    time: str | None = None,
    interval_length: float | None = None,
    time_scale: float | None = None,
    after: str | None = None,
    reported: float | Literal["fit"] = 1,
    seed: int = 0,
) -> dict[str, Any]:
    """Chooses `count` nodes to protect, or tries a plan, as in `plan_protection(graph, close=["class=MP"])`.

    A protected node neither catches the infection nor passes it on. `close` ends the contacts of the nodes,
    or the edges, that have an attribute's value. With a `count` too, that many are chosen on top of the plan.

    The outbreak starts from `initial` random nodes, or is under way: as the `infected` ids at `interval`, or
    as an event table in `history`. The infected are chosen only with `isolate`. The rates are given or fitted
    as in `flow_predictor`. With neither, SIR is assumed, in which an early case infects two others.

    The result has `protect` (ids), `expected_size` and `baseline_size` (the mean number ever infected, with
    the plan and without), `prevented`, an error for each, `rules` (what simple rules would come to) and
    `text`.
    """
    graph = load(graph)
    own = history is None and infected is None and initial is None
    past = as_history(graph, LineList() if own else history, interval_length)
    spread = Spread(past, diffusion, rates, weight, time, interval_length, time_scale, after, reported)
    question = question_of(graph, spread, count, protect, close, infected, interval, initial)
    question = replace(question, isolate=isolate, steps=steps, runs=runs, seed=seed)
    contacts, given = spread.contacts(graph, under_way=question.infected is not None), spread.given()
    if given is None and not past:
        return assess_without_rates(contacts, question, reported=reported)
    kind = Forecaster
    if past and past[0].listing and question.infected is not None:
        then, cut = as_it_stood(contacts, past[0], question.interval)
        if (nodes := own_nodes(past[0], cut, question.infected, question.interval)) is not None:
            contacts, past, question = then, (cut,), replace(question, infected=nodes)
            kind = Renewal if goes_beyond(cut, given) else Forecaster
    return assess(contacts, kind(contacts.network, past, given, seed=seed, reported=reported), question)


def question_of(
    graph: Graph,
    spread: Spread,
    count: int,
    protect: object,
    close: object,
    infected: object,
    interval: int | None,
    initial: int | None,
) -> Question:
    """An event table's outbreak is the one meant, unless other first cases are asked for."""
    graph = spread.graph(graph)
    protected, rows = rows_of(graph, id_list(protect, "The nodes to protect"), "The nodes to protect"), None
    if interval is not None:
        check_count("The interval", interval, 0)
    if infected is not None:
        rows = rows_of(graph, id_list(infected, "The infected nodes"), "The infected nodes")
    elif initial is None and spread.history and spread.history[0].clock:
        rows, interval = snapshot_at(spread.history[0], interval)
    return Question(count, protected, closures_in(close), rows, interval or 0, initial)
