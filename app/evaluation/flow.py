"""FlowGPT's experiment: SIR on a small world, predicted forward and backward at pure and mixed gaps."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from itertools import product
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from graphwright.agents.models.base import Usage
from graphwright.api.settings import ModelSettings
from graphwright.evaluation import flow_baselines
from graphwright.graph_tools.diffusion.engine import States, simulate, start_from
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import Network, network_of
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.forecasting.forecaster import Forecaster
from graphwright.graph_tools.forecasting.records import History, Query, Run
from graphwright.graph_tools.forecasting.scoring import Score, score
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph

INTERVALS = 20
# beta, gamma, and the share of the nodes that is infected at interval 0.
SETTINGS = {"slow": (0.035, 0.0175, 0.035), "medium": (0.1, 0.01, 0.1), "fast": (0.35, 0.2, 0.005)}
# The offsets of each configuration's rows: the target's interval minus the known one's.
CONFIGURATIONS = {
    prefix + "_".join(map(str, gaps)): tuple(sign * gap for gap in gaps)
    for prefix, sign in (("FW", 1), ("BW", -1))
    for gaps in ((1,), (2,), (4,), (8,), (1, 2), (1, 4), (1, 8))
}
OURS = "graphwright"


@dataclass(frozen=True)
class FlowProtocol:
    settings: tuple[str, ...] = tuple(SETTINGS)
    configurations: tuple[str, ...] = tuple(CONFIGURATIONS)
    nodes: int = 1000
    replications: int = 3
    training_runs: int = 10
    test_runs: int = 10
    # For each configuration and replication; None scores them all.
    rows: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for names, known in ((self.settings, SETTINGS), (self.configurations, CONFIGURATIONS)):
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"There is no {unknown[0]!r}. Choose from {', '.join(known)}.")


@dataclass(frozen=True, eq=False)
class MethodResult:
    nodes: Indices
    predictor: str | None = None
    size_interval: tuple[float, float] | None = None
    usage: Usage = field(default_factory=Usage)


class NoPrediction(GraphwrightError):
    """A row cannot be scored."""


Method: TypeAlias = Callable[[Graph, History], Callable[[Query], MethodResult]]


@dataclass(frozen=True)
class Result:
    """One method in one configuration: a score for each row of every replication."""

    setting: str
    configuration: str
    method: str
    scores: tuple[Score, ...]
    # Whether each size interval held the true size, and how many rows each predictor answered.
    covered: tuple[bool, ...]
    predictors: Mapping[str, int]

    def summary(self) -> dict[str, Any]:
        names = {"setting": self.setting, "configuration": self.configuration, "method": self.method}
        means = {
            name: _mean(getattr(each, name) for each in self.scores)
            for name in ("precision", "recall", "f1", "change_f1", "predicted", "actual")
        }
        rest = {"covered": _mean(self.covered), "predictors": dict(self.predictors)}
        return names | {"rows": len(self.scores)} | means | rest


def best_backtest(graph: Graph, history: History) -> Callable[[Query], MethodResult]:
    """Auto mode without a language model."""
    forecaster = Forecaster(network_of(graph), history)

    def answer(query: Query) -> MethodResult:
        best = forecaster.backtests(query.direction, query.steps)[0]
        forecast = forecaster.predict(query, best)
        return MethodResult(forecast.nodes, best.predictor, forecast.size_interval)

    return answer


def with_model(settings: ModelSettings) -> Method:
    """The whole workflow. It gets no memory, or the score would depend on what was run before."""

    def method(graph: Graph, history: History) -> Callable[[Query], MethodResult]:
        from graphwright.api.flow import Spread, predictor_context
        from graphwright.workflows.flow.graph import build

        workflow = build(predictor_context(graph, replace(settings, memory=False), Spread(history)))

        def answer(query: Query) -> MethodResult:
            # A generated graph's node "7" is row 7.
            nodes = [str(row) for row in query.nodes]
            asked = {"direction": query.direction, "interval": query.interval, "steps": query.steps}
            reply = workflow.invoke(asked | {"nodes": nodes, "explain": False})
            if reply["status"] != "answered":
                raise NoPrediction(f"A row has no prediction, so it cannot be scored. {reply['text']}")
            rows = np.unique(np.array([int(node) for node in reply["nodes"]], dtype=np.int32))
            return MethodResult(rows, usage=Usage(**reply["usage"]))

        return answer

    return method


def trials(protocol: FlowProtocol) -> list[dict[str, Any]]:
    """A batch runner's items. The rows of one share a fit, which is most of their cost."""
    pairs = product(dict.fromkeys(protocol.settings), range(protocol.replications))
    return [{"setting": setting, "replication": replication} for setting, replication in pairs]


def run_trial(protocol: FlowProtocol, method: Method, trial: Mapping[str, Any]) -> dict[str, Any]:
    """The replications share the graph, and each has training and test runs of its own."""
    graph = generate("ws", protocol.nodes, 10, 0.1, seed=protocol.seed)
    rows, paid = [], {}
    try:
        for configuration, name, scored, answer in _replicate(graph, protocol, **trial, method=method):
            interval = answer.size_interval
            covered = bool(interval[0] <= scored.actual <= interval[1]) if interval else None
            rows.append([[trial["setting"], configuration, name], asdict(scored), covered, answer.predictor])
            paid[answer] = answer.usage  # Configurations with a gap in common share its answers.
        outcome = {"status": "answered", "rows": rows}
    except NoPrediction as error:
        outcome = {"status": "error", "reason": "no_prediction", "text": str(error)}
    return outcome | {"usage": asdict(sum(paid.values(), Usage()))}


def pooled(outcomes: Iterable[Mapping[str, Any]]) -> list[Result]:
    """A trial that failed is left out for every method, so that they stay comparable."""
    groups: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
    for outcome in outcomes:
        for key, *row in outcome.get("rows", ()):
            groups[tuple(key)].append(row)
    return [
        Result(
            *key,
            scores=tuple(Score(**scored) for scored, _, _ in rows),
            covered=tuple(covered for _, covered, _ in rows if covered is not None),
            predictors=Counter(predictor for _, _, predictor in rows if predictor),
        )
        for key, rows in groups.items()
    ]


def spreads(network: Network, dynamics: Dynamics, first: int, runs: int, rng: np.random.Generator) -> States:
    """The states of each run at intervals 0 to INTERVALS, from `first` random nodes."""
    size = network.size
    start = np.stack([start_from(size, rng.choice(size, first, replace=False)) for _ in range(runs)])
    states = simulate(
        network, dynamics, start, INTERVALS, seed=int(rng.integers(2**62)), history=True
    ).history
    assert states is not None
    return states


def observed(states: States, every: int = 1) -> History:
    """What a predictor may see of the runs: who is infected, and not who has recovered."""
    return tuple(
        Run(str(index), {t: np.flatnonzero(run[t] == INFECTED) for t in range(0, len(run), every)})
        for index, run in enumerate(states)
    )


def _replicate(
    graph: Graph, protocol: FlowProtocol, setting: str, replication: int, method: Method
) -> Iterator[tuple[str, str, Score, MethodResult]]:
    beta, gamma, share = SETTINGS[setting]
    network, dynamics = network_of(graph), Dynamics("sir", {"beta": beta, "gamma": gamma})
    key = [protocol.seed, list(SETTINGS).index(setting), replication]
    rng, first = np.random.default_rng(key), max(1, round(share * network.size))
    # Rows at any one gap show every interval of a run, so all configurations have the same history.
    history = observed(spreads(network, dynamics, first, protocol.training_runs, rng))
    truth = spreads(network, dynamics, first, protocol.test_runs, rng)
    tests, predict = observed(truth), method(graph, history)
    trees = cache(partial(flow_baselines.boosted_trees, network, history))
    everyone = np.arange(network.size)

    @cache
    def ceiling(run: int, t: int) -> dict[int, Indices]:
        seed = int(np.random.default_rng([*key, 1 + run, t]).integers(2**62))
        return flow_baselines.ceiling(network, dynamics, truth[run, t], (1, 2, 4, 8), seed)

    @cache
    def answers(run: int, t: int, offset: int) -> dict[str, MethodResult]:
        known = tests[run].snapshots[t]
        ours = predict(Query("forward" if offset > 0 else "backward", known, t, abs(offset)))
        peer = (
            {"ceiling": ceiling(run, t)[offset]} if offset > 0 else {"boosted trees": trees(offset)(known, t)}
        )
        others = peer | {"copy": known, "every node": everyone}
        return {OURS: ours} | {name: MethodResult(nodes) for name, nodes in others.items()}

    for configuration in dict.fromkeys(protocol.configurations):
        for run, t, offset in _rows(tests, CONFIGURATIONS[configuration], protocol.rows, key):
            known, actual = tests[run].snapshots[t], tests[run].snapshots[t + offset]
            for name, answer in answers(run, t, offset).items():
                yield configuration, name, score(known, answer.nodes, actual), answer


def _rows(
    tests: History, offsets: Sequence[int], most: int | None, key: Sequence[int]
) -> list[tuple[int, int, int]]:
    """Rows whose true set is empty are left out: recall means nothing there."""
    rows = [
        (index, t, offset)
        for offset in offsets
        for index, run in enumerate(tests)
        for t in run.snapshots
        if len(run.snapshots.get(t + offset, ()))
    ]
    return [
        rows[index] for index in sorted(np.random.default_rng([*key, 0, 1]).permutation(len(rows))[:most])
    ]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
