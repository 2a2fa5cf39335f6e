"""Simulates a spread, finds where one began, or chooses where to start one, with no language model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.api.outbreaks import Spread, dynamics_from
from graphwright.graph_tools.diffusion import engine, seeds
from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.onsets import Onsets
from graphwright.graph_tools.diffusion.plans import Contacts, closures_in
from graphwright.graph_tools.diffusion.scenarios import contacts_under
from graphwright.graph_tools.diffusion.sources import Locator
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.cases import first_cases
from graphwright.graph_tools.forecasting.origins import introductions
from graphwright.graph_tools.forecasting.records import check_reported, rows_of
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.line_lists import LineList
from graphwright.graph_tools.io.spreads import as_history, id_list


def simulate(
    graph: Any,
    infected: Iterable[object],
    *,
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    steps: int = 20,
    runs: int = 1,
    record: bool = False,
    weight: str | None = None,
    time: str | None = None,
    interval_length: float | None = None,
    after: str | None = None,
    protect: Iterable[object] = (),
    close: Iterable[str] | Mapping[str, object] = (),
    seed: int = 0,
) -> dict[str, Any]:
    """Simulates a spread from the `infected` node ids, as in `simulate(graph, ["7"], rates={"beta": 0.1})`.

    `graph` is anything that `load` takes. The `rates` are beta, gamma, sigma, xi and mu; with no `diffusion`,
    the model is the first that takes them all. `weight` names an edge attribute. So does `time`: contacts
    then act in order, `interval_length` of their time in each step, and `after` their end they "repeat", hold
    their "average" or "stop". `protect` and `close` are as in `plan_protection`.

    The result has `sizes` (for each run, the number infected at each step from 0), `reached` (for each run,
    the number ever infected) and `probabilities` (for each node that is infected at the last step of any
    run, the share of such runs). `record` adds, for each run, `infected` (the ids at each step) and
    `infections` (who infected whom, as `[step, source, target]`).
    """
    graph, dynamics = load(graph), dynamics_from(diffusion, rates)
    engine.check_count("The number of steps", steps, 0, engine.MAX_STEPS)
    first, contacts = _rows(graph, infected), _contacts(graph, weight, time, interval_length, after)
    plan = contacts.plan(
        rows_of(graph, id_list(protect, "The nodes to protect"), "protect"), closures_in(close)
    )
    outcome = engine.simulate(
        contacts_under(plan, dynamics, first),
        dynamics,
        engine.start_from(graph.node_count, first),
        steps,
        runs=runs,
        seed=seed,
        at=None if record else [steps],
        history=record,
        infections=record,
        protected=plan.protected,
    )
    last = np.flatnonzero(outcome.counts[-1])
    result = _described(dynamics) | {
        "sizes": outcome.sizes.tolist(),
        "reached": outcome.reached.tolist(),
        "probabilities": dict(
            zip(graph.ids_of(last), (outcome.counts[-1, last] / runs).tolist(), strict=True)
        ),
    }
    if outcome.history is not None and outcome.infections is not None:
        result["infected"] = [
            [graph.ids_of(np.flatnonzero(s == INFECTED)) for s in run] for run in outcome.history
        ]
        result["infections"] = [[] for _ in range(runs)]
        events = zip(
            outcome.infections[:, :2].tolist(), _pairs(graph, outcome.infections[:, 2:]), strict=True
        )
        for (run, step), pair in events:
            result["infections"][run].append([step, *pair])
    return result


def find_sources(
    graph: Any,
    infected: Any = None,
    *,
    count: int | None = None,
    top: int = 10,
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    steps: int | None = None,
    weight: str | None = None,
    time: str | None = None,
    interval_length: float | None = None,
    after: str | None = None,
    time_scale: float | None = None,
    reported: float = 1,
    seed: int = 0,
) -> dict[str, Any]:
    """Ranks the likely origins of a snapshot: the ids of the nodes that are `infected` now.

    `infected` may instead be an event table, as in `flow_predictor`, whose times then count. By default it is
    the nodes' own onsets. `reported` is the share of the cases that is listed.

    `count` is the number of origins, which is otherwise inferred. The model, its rates and the spread's age
    in `steps` help if they are known; with none, the spread is taken to be SI or SIR.

    The result has `origins` (the best guesses, which weigh being right against being near), `candidates`
    (the `top` likeliest for each origin and its best guess, with `node`, `probability`, `origin` as a
    position in `origins`, and `infected`), `paths` (the likeliest way from the origins to every infected
    node, as `[source, target]` contacts from the origins outwards), `unexplained` (infected nodes that
    no origin can reach), `count_probability` (that an inferred count is right) and `notes`.
    """
    graph = load(graph)
    engine.check_count("The number of candidates", top, 1)
    check_reported(reported, fitted=False)
    # A forecast's result can be passed on as it is, and a renewal model says nothing about contacts.
    diffusion, rates = (None, None) if diffusion == "renewal" else (diffusion, rates)
    dynamics = dynamics_from(diffusion, rates) if rates else None
    infected = LineList() if infected is None else infected
    if not isinstance(infected, str | Path | LineList) and not hasattr(infected, "to_dict"):
        infected = list(id_list(infected, "The infected nodes"))
    events = as_history(graph, infected, interval_length) if _is_table(infected) else ()
    if _is_table(infected) and not (events and events[0].clock):
        raise InputError(
            "There are no cases to trace. Give the infected nodes, or an event table with their times."
        )
    if events and steps is not None:
        raise InputError("The number of steps is for a snapshot. An event table has its own times.")
    spread = Spread(events, None, rates, weight, time, interval_length, time_scale, after)
    contacts = spread.contacts(graph, under_way=steps is None)
    graph, network = contacts.graph, contacts.network
    locator = Locator(network, dynamics or diffusion, count, steps, seed, reported)
    notes = [network.schedule.described()] if network.schedule else []
    if events and (listing := events[0].listing):
        cases = first_cases(events[0], network.size)
        rows, notes = np.setdiff1d(cases.nodes, listing.unlisted), [*listing.notes, *notes]
        ranking, paths, unexplained = introductions(network, cases, stepwise=dynamics is not None)
        if reported < 1 or count not in (None, len(ranking.origins)):
            onsets = Onsets.of(rows, cases.onset[rows])
            ranking = locator.rank_in_time(onsets, cases.infectors[:, 1])
            paths, unexplained = locator.paths(ranking.origins, onsets.nodes, onsets.times)
        else:
            notes.append(
                "Every case is taken to be listed. If an earlier one may have been missed, give --reported."
            )
    else:
        rows = _rows(graph, infected)
        ranking = locator.rank(rows)
        paths, unexplained = locator.paths(ranking.origins, rows)
    candidates = []
    for number, guess in enumerate(ranking.origins):
        places = np.flatnonzero(ranking.groups == number)[:top]
        places = np.union1d(places, np.flatnonzero(ranking.nodes == guess))
        nodes = ranking.nodes[places]
        columns = (graph.ids_of(nodes), ranking.probabilities[places].tolist(), np.isin(nodes, rows).tolist())
        candidates += [
            {"node": node, "probability": chance, "origin": number, "infected": sick}
            for node, chance, sick in zip(*columns, strict=True)
        ]
    return (_described(dynamics) if dynamics else {"diffusion": diffusion, "rates": None}) | {
        "origins": graph.ids_of(ranking.origins),
        "candidates": candidates,
        "paths": _pairs(graph, paths),
        "unexplained": graph.ids_of(unexplained),
        "count_probability": None if count else round(ranking.count_probability, 3),
        "notes": notes,
    }


def choose_seeds(
    graph: Any,
    count: int,
    *,
    diffusion: str | None = None,
    rates: Mapping[str, float] | None = None,
    steps: int | None = None,
    runs: int = 512,
    weight: str | None = None,
    time: str | None = None,
    interval_length: float | None = None,
    after: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Chooses the `count` nodes from which a spread reaches the most nodes within `steps`.

    With no `steps`, the spread runs to its end, or for 20 steps in a model that has none.

    The result has `seeds` (ids, in the order chosen), `gains` (about what each adds to those before it),
    `expected_spread` (the mean number of nodes ever reached, seeds included, over `runs` fresh simulations),
    its `standard_error`, and the `steps` that were used.
    """
    graph, dynamics = load(graph), dynamics_from(diffusion, rates)
    network = _contacts(graph, weight, time, interval_length, after).network
    chosen = seeds.choose(network, dynamics, count, steps=steps, runs=runs, seed=seed)
    return _described(dynamics) | {
        "seeds": graph.ids_of(chosen.nodes),
        "gains": chosen.gains.tolist(),
        "expected_spread": chosen.spread,
        "standard_error": chosen.error,
        "steps": chosen.steps,
    }


def _rows(graph: Graph, ids: Iterable[object]) -> Indices:
    return rows_of(graph, id_list(ids, "The infected nodes"), "The infected nodes")


def _contacts(
    graph: Graph, weight: str | None, time: str | None, length: float | None, after: str | None
) -> Contacts:
    return Spread(weight=weight, time=time, interval_length=length, after=after).contacts(graph)


def _is_table(given: Any) -> bool:
    if isinstance(given, str):
        # Any other text is a lone id, which gets its own message.
        return os.path.isfile(given)  # noqa: PTH113 (Path's raises on a name that is too long)
    rows = isinstance(given, list) and bool(given) and isinstance(given[0], Mapping)
    return rows or isinstance(given, Path | LineList) or hasattr(given, "columns")


def _pairs(graph: Graph, rows: Indices) -> list[list[str]]:
    return [list(pair) for pair in zip(graph.ids_of(rows[:, 0]), graph.ids_of(rows[:, 1]), strict=True)]


def _described(dynamics: Dynamics) -> dict[str, Any]:
    return {"diffusion": dynamics.model, "rates": dict(dynamics.rates)}
