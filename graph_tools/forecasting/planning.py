"""What a plan would come to, beside doing nothing and beside the simple rules. The result is plain data."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphwright.graph_tools.diffusion import messages
from graphwright.graph_tools.diffusion.engine import MAX_STEPS, Totals, check_count
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import Network
from graphwright.graph_tools.diffusion.plans import Contacts, Plan, closed_by
from graphwright.graph_tools.diffusion.protection import Chooser
from graphwright.graph_tools.diffusion.scenarios import Scenario, from_anywhere
from graphwright.graph_tools.diffusion.seeds import DEFAULT_STEPS
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.events import notes_on
from graphwright.graph_tools.forecasting.fitting import plausible_rates
from graphwright.graph_tools.forecasting.forecaster import Forecaster
from graphwright.graph_tools.forecasting.posterior import Reported
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL
from graphwright.graph_tools.forecasting.renewal import Beyond
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices

MAX_RUNS = 1_000_000
ASSUMED = "No rates were given. These are assumed, so that an early case infects about two others."

_ASSUMED_BRANCHING, _ASSUMED_GAMMA = 2.0, 0.2
_CURVE_POINTS, _RISKS, _DRAWS = 200, 1_000, 8


@dataclass(frozen=True, eq=False)
class Question:
    """Protect these nodes, close these things, and choose `count` more nodes: what would come of it?"""

    count: int = 0
    protect: Indices = field(default_factory=NO_INDICES.copy)
    close: Sequence[str] = ()
    infected: Indices | None = None
    """Who is infected at `interval`. With None, `initial` random nodes are yet to start the outbreak."""
    interval: int = 0
    initial: int | None = None
    isolate: bool = False
    """Whether the infected can be chosen."""
    steps: int | None = None
    runs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("The number of nodes to protect", self.count, 0)
        check_count("The interval", self.interval, 0, MAX_INTERVAL)
        check_count("The seed", self.seed, 0)
        for name, value, least, most in (
            ("steps", self.steps, 1, MAX_STEPS),
            ("runs", self.runs, 2, MAX_RUNS),
        ):
            if value is not None:
                check_count(f"The number of {name}", value, least, most)
        if not (self.count or len(self.protect) or self.close):
            raise InputError(
                "There is no plan to try. Say how many nodes to choose, whom to protect, or what to close."
            )
        if self.infected is not None and self.initial is not None:
            raise InputError("Give either the infected nodes or a number of random first cases, not both.")


def assess_without_rates(
    contacts: Contacts, question: Question, gamma: float | None = None, reported: Reported = 1.0
) -> dict[str, Any]:
    given = assumed_dynamics(contacts.network, gamma)
    result = assess(contacts, Forecaster(contacts.network, (), given, reported=reported), question)
    return result | {"assumed": True, "text": f"{result['text']}\n{ASSUMED}"}


def assumed_dynamics(network: Network, gamma: float | None = None) -> Dynamics:
    """For a user who has no rates: SIR in which an early case infects two others."""
    if gamma is None:
        gamma = min(_ASSUMED_GAMMA, 2 / network.schedule.slots) if network.schedule else _ASSUMED_GAMMA
    low, high = 1e-12, 0.5
    for _ in range(14):
        beta = math.sqrt(low * high)
        passing = messages.transmissibility(network, Dynamics("sir", {"beta": beta, "gamma": gamma}), None)
        low, high = (beta, high) if messages.branching(network, passing) < _ASSUMED_BRANCHING else (low, beta)
    return Dynamics("sir", {"beta": float(f"{high:.2g}"), "gamma": float(f"{gamma:.2g}")})


def assess(contacts: Contacts, forecaster: Forecaster, question: Question) -> dict[str, Any]:
    graph, network, count, seed = contacts.graph, contacts.network, question.count, question.seed
    # A case that the graph lacks is no node until the event table lists it.
    question = replace(question, protect=question.protect[question.protect < network.size])
    plan, closed = contacts.plan(question.protect, question.close), closed_by(graph, question.close)
    scenario, initial = _scenario(forecaster, question)
    runs = question.runs or scenario.usual_runs(network)
    allowed, beyond = np.ones(network.size, bool), isinstance(scenario, Beyond)
    notes = notes_on(contacts, forecaster.history, fitted=forecaster.fits[0].method != "given", beyond=beyond)
    if scenario.under_way:
        allowed = (scenario.starts(64, np.random.default_rng(seed)) == 0).any(axis=0)
        if count and not allowed.any():
            notes.append("No node is left to catch it, so the choice is of cases to isolate.")
        allowed[scenario.infected] = question.isolate or not allowed.any()
    chosen, rules = NO_INDICES, {}
    if count:
        allowed[question.protect] = False
        if count > allowed.sum():
            raise InputError(f"{count:,} nodes cannot be chosen: only {allowed.sum():,} are left to protect.")
    if isinstance(scenario, Beyond):
        chosen = scenario.most_infectious(np.flatnonzero(allowed), count)
    elif count:
        chooser = Chooser(scenario, plan, allowed, count, seed)
        chosen = chooser.best(runs)
        rules = {name: plan.protecting(nodes) for name, nodes in chooser.rules.items()}
    elif spent := min(len(np.union1d(question.protect, np.flatnonzero(closed[0]))), int(allowed.sum())):
        chooser = Chooser(scenario, Plan(network), allowed, spent, seed)
        rules = {name: Plan(network, nodes) for name, nodes in chooser.rules.items()}

    ours, nothing = (scenario.play(each, runs, seed) for each in (plan.protecting(chosen), Plan(network)))
    size, baseline, prevented = map(_mean, (ours.reached, nothing.reached, nothing.reached - ours.reached))
    compared = []
    for name, other in rules.items():
        same = (
            np.array_equal(other.protected, plan.protecting(chosen).protected)
            and other.network is plan.network
        )
        mean, error = size if same else _mean(scenario.play(other, runs, seed).reached)
        nodes = count or len(other.protected)
        compared.append({"rule": name, "nodes": nodes, "expected_size": mean, "standard_error": error})
    riskiest = np.argsort(-nothing.ever, kind="stable")[:_RISKS]
    risks = np.round(np.column_stack([ours.ever[riskiest], nothing.ever[riskiest]]) / runs, 4).tolist()
    fit = forecaster.fits[0]
    result = {
        "protect": graph.ids_of(np.append(question.protect, chosen)),
        "close": list(question.close),
        "closed_nodes": graph.ids_of(np.flatnonzero(closed[0])),
        "closed_edges": int(closed[1].sum()),
        "expected_size": size[0],
        "standard_error": size[1],
        "size_interval": _band(ours),
        "baseline_size": baseline[0],
        "baseline_error": baseline[1],
        "baseline_interval": _band(nothing),
        "prevented": prevented[0],
        "prevented_error": prevented[1],
        "rules": compared,
        "curve": _curve(ours, nothing, question.interval, scenario.steps),
        "risks": dict(zip(graph.ids_of(riskiest), risks, strict=True)),
        "initial": initial,
        "interval": question.interval,
        "steps": scenario.steps,
        "runs": runs,
        "assumed": False,
        "notes": notes,
        "diffusion": fit.model,
        "rates": {name: float(f"{rate:.5g}") for name, rate in fit.rates.items()},
    }
    return result | {"text": described(result)}


def compared(result: Mapping[str, Any]) -> list[tuple[str, float, float]]:
    """The plan, doing nothing and each rule, with the expected size and its standard error."""
    rows = [("the plan", result["expected_size"], result["standard_error"])]
    rows.append(("no action", result["baseline_size"], result["baseline_error"]))
    return rows + [
        (f"protect {rule['nodes']:,}: {rule['rule']}", rule["expected_size"], rule["standard_error"])
        for rule in result["rules"]
    ]


def described(result: Mapping[str, Any]) -> str:
    def band(ends: Sequence[float]) -> str:
        return f"90% of runs: {ends[0]:,.0f} to {ends[1]:,.0f}"

    until = f"by interval {result['interval'] + result['steps']}" if result["steps"] else "in the end"
    share = result["prevented"] / max(result["baseline_size"], 1e-9)
    clear = abs(result["prevented"]) > 2 * result["prevented_error"]
    return "\n".join(
        [
            f"With the plan, {result['expected_size']:,.1f} nodes are expected to have been infected {until} "
            f"({band(result['size_interval'])}). Without it, {result['baseline_size']:,.1f} "
            f"({band(result['baseline_interval'])}).",
            f"It prevents {result['prevented']:,.1f} cases, or {share:.0%} (standard error "
            f"{result['prevented_error']:,.1f})." + " That cannot be told from no effect." * (not clear),
            assumptions(result),
            *result["notes"],
        ]
    )


def assumptions(result: Mapping[str, Any]) -> str:
    first = result["initial"]
    start = (
        f"{first:,} random first case{'s' * (first > 1)}"
        if first
        else f"the cases at interval {result['interval']}"
    )
    rates = ", ".join(f"{name} {rate:.3g}" for name, rate in result["rates"].items())
    return f"That is from {result['runs']:,} runs of {result['diffusion']} ({rates}), starting from {start}."


def _scenario(forecaster: Forecaster, question: Question) -> tuple[Scenario, int | None]:
    if question.infected is not None:
        return forecaster.scenario(question.infected, question.interval, question.steps), None
    size, fit = forecaster.network.size, forecaster.fits[0]
    initial = max(1, size // 1_000) if question.initial is None else question.initial
    check_count("The number of first cases", initial, 1, size)
    draws = plausible_rates(fit, 1 if fit.method == "given" else _DRAWS, np.random.default_rng(question.seed))
    steps = question.steps or (None if fit.dynamics.ends else DEFAULT_STEPS)
    return Scenario(draws, from_anywhere(size, initial), steps, question.interval), initial


def _mean(values: Indices) -> tuple[float, float]:
    return round(float(values.mean()), 3), round(float(values.std(ddof=1)) / math.sqrt(len(values)), 3)


def _band(totals: Totals) -> list[float]:
    return [float(end) for end in np.quantile(totals.reached, [0.05, 0.95], method="nearest")]


def _curve(ours: Totals, nothing: Totals, since: int, steps: int | None) -> list[list[float]]:
    """`[interval, infected with the plan, infected without]`, but not the long tail of the last few runs."""
    length = (steps or max(len(ours.infected), len(nothing.infected)) - 1) + 1
    means = np.array([np.pad(t.infected, (0, length - len(t.infected)), "edge") for t in (ours, nothing)])
    means /= len(ours.reached)
    last = steps or min(length - 1, 1 + int(np.flatnonzero(means.max(axis=0) >= means.max() / 50)[-1]))
    points = np.unique(np.linspace(0, last, _CURVE_POINTS).round().astype(int))
    return [[since + int(point), *np.round(means[:, point], 3).tolist()] for point in points]
