"""Scores node labelling on nodes whose labels are known but hidden."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphwright.api.settings import Mapper
from graphwright.evaluation.metrics import MeanAndError, accuracy, calibration_error, macro_f1, spread
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.labelling import baselines
from graphwright.graph_tools.labelling.features import name_vectors, text_vectors
from graphwright.graph_tools.labelling.links import Matrix
from graphwright.graph_tools.labelling.prior import fit_prior
from graphwright.graph_tools.labelling.task import HIDDEN, Task, column_as_text, make_task, split_of
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import listed, quoted

if TYPE_CHECKING:
    from graphwright.api.labelling import Labeller

_PARTS = ("train", "val", "test")


@dataclass(frozen=True, kw_only=True)
class ClassifyProtocol:
    split: str = "test"
    per_class: int | None = None
    """How many training labels of each class stay visible. None keeps them all."""
    seeds: int = 1
    resplit: bool = False
    sample: int | None = None


@dataclass(frozen=True)
class Trial:
    task: Task
    nodes: Indices
    truth: list[str]


@dataclass(frozen=True)
class Labelling:
    labels: Sequence[str | None]
    confidences: Sequence[float]
    calls: int = 0
    tokens: int = 0
    preparation_tokens: int = 0
    by_model: int = 0
    errors: int = 0


@dataclass(frozen=True)
class ClassifyRow:
    """Costs and counts are means over the seeds."""

    method: str
    accuracy: MeanAndError
    macro_f1: MeanAndError
    calibration_error: MeanAndError
    accuracies: list[float]
    seconds: float
    calls: float
    tokens: float
    preparation_tokens: float
    by_model: float
    errors: float


@dataclass(frozen=True)
class ClassifyReport:
    protocol: ClassifyProtocol
    classes: int
    visible_labels: int
    scored_nodes: int
    rows: list[ClassifyRow]


Method = Callable[[Task, Indices], Labelling]


def trials(
    graph: Graph,
    protocol: ClassifyProtocol,
    label: str = "label",
    text: Sequence[str] | None = None,
    classes: Mapping[str, str] | Sequence[str] | None = None,
) -> list[Trial]:
    """One for each seed, counting from 0."""
    column = column_as_text(graph, label)
    if column is None:
        raise InputError(
            f"Scoring needs true labels, and the nodes have no column {quoted(label)}. "
            f"Their columns are {listed(list(graph.node_attributes))}. Name it with --label."
        )
    known, split = np.flatnonzero(column.is_valid()), split_of(graph)
    parts = None if split is None else np.asarray(split.to_pylist())[known]
    made = []
    for seed in range(protocol.seeds):
        # Separate streams, so that one flag does not change what another draws.
        splitting, thinning, sampling = np.random.default_rng(seed).spawn(3)
        dealt = _deal(parts, len(known), splitting, resplit=protocol.resplit)
        nodes = known[dealt == protocol.split]
        if not len(nodes):
            raise InputError(
                f'No labelled node is in the split "{protocol.split}". Choose another with --split, '
                "or label more nodes."
            )
        task = make_task(graph, label, text, classes, visible=known[dealt == "train"])
        if protocol.per_class is not None:
            task = _thinned(task, protocol.per_class, thinning)
        if protocol.sample is not None:
            nodes = np.sort(sampling.permutation(nodes)[: protocol.sample])
        made.append(Trial(task, nodes, column.take(nodes).to_pylist()))
    return made


def _deal(parts: Any, count: int, random: np.random.Generator, *, resplit: bool) -> Any:
    """Each labelled node's part: 60/20/20 where none is given. A node in no part stays in none."""
    if parts is None:
        return random.permutation(np.resize(["train", "test", "train", "val", "train"], count))
    dealt, inside = parts.copy(), np.isin(parts, _PARTS)
    if resplit:
        dealt[inside] = random.permutation(parts[inside])
    return dealt


def _thinned(task: Task, per_class: int, random: np.random.Generator) -> Task:
    labels = np.full_like(task.labels, HIDDEN)
    for label in range(len(task.classes)):
        labels[random.permutation(np.flatnonzero(task.labels == label))[:per_class]] = label
    return replace(task, labels=labels)


def from_probabilities(predict: Callable[[Task], Matrix]) -> Method:
    def method(task: Task, nodes: Indices) -> Labelling:
        rows = predict(task)[nodes]
        return Labelling([task.classes[label] for label in rows.argmax(axis=1)], rows.max(axis=1).tolist())

    return method


def with_model(labeller_of: Callable[[Task], tuple[Labeller, Mapper, Mapper]]) -> Method:
    """The product as `classify` runs it. Each labeller comes with the runners that its `label` takes."""

    def method(task: Task, nodes: Indices) -> Labelling:
        labeller, each, first = labeller_of(task)
        rows = labeller.label(nodes, each, first)
        spent = labeller.preparation
        preparation = spent.input_tokens + spent.output_tokens
        return Labelling(
            [row["label"] or None for row in rows],
            [row["confidence"] or 0.0 for row in rows],
            calls=spent.calls + sum(row["usage"]["calls"] for row in rows),
            tokens=preparation + sum(r["usage"]["input_tokens"] + r["usage"]["output_tokens"] for r in rows),
            preparation_tokens=preparation,
            by_model=sum(row["usage"]["calls"] > 0 for row in rows),
            errors=sum(row["status"] == "error" for row in rows),
        )

    return method


WITHOUT_MODEL: Mapping[str, Method] = {
    "label propagation": from_probabilities(baselines.label_propagation),
    "text only": from_probabilities(baselines.text_only),
    "smoothed text": from_probabilities(baselines.smoothed_text),
    "prior": from_probabilities(lambda task: fit_prior(task).probabilities),
}


def evaluate(
    made: Sequence[Trial], protocol: ClassifyProtocol, methods: Mapping[str, Method]
) -> ClassifyReport:
    first = made[0]
    # Filling the embeddings cache happens once, and would be charged to whichever method came first.
    text_vectors(first.task), name_vectors(first.task)
    rows = [_row(name, method, made) for name, method in methods.items()]
    return ClassifyReport(protocol, len(first.task.classes), len(first.task.labelled), len(first.nodes), rows)


def _row(name: str, method: Method, made: Sequence[Trial]) -> ClassifyRow:
    log.info(f"Scoring {name}.")
    started = time.perf_counter()
    runs = [(trial.truth, method(trial.task, trial.nodes)) for trial in made]
    seconds = (time.perf_counter() - started) / len(made)
    accuracies = [accuracy(truth, found.labels) for truth, found in runs]
    gaps = [
        calibration_error(found.confidences, [a == b for a, b in zip(truth, found.labels, strict=True)])
        for truth, found in runs
    ]
    costs = {
        cost: spread([getattr(found, cost) for _, found in runs]).mean
        for cost in ("calls", "tokens", "preparation_tokens", "by_model", "errors")
    }
    f1 = spread([macro_f1(truth, found.labels) for truth, found in runs])
    return ClassifyRow(name, spread(accuracies), f1, spread(gaps), accuracies, seconds, **costs)
