"""Scores node labelling on nodes whose labels are known but hidden."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphwright.api.settings import Mapper
from graphwright.evaluation.metrics import MeanAndError, accuracy, calibration_error, macro_f1, spread
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.labelling import baselines
from graphwright.graph_tools.labelling.encoding import name_vectors, text_vectors
from graphwright.graph_tools.labelling.links import Matrix
from graphwright.graph_tools.labelling.prior import fit_prior, with_best
from graphwright.graph_tools.labelling.task import (
    HIDDEN,
    JOINER,
    Task,
    TaskOptions,
    column_as_text,
    label_lists,
    make_task,
    of_type,
    one_spelling,
    split_of,
)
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
    """A node's several labels are joined, in alphabetical order."""


@dataclass(frozen=True)
class Labelling:
    labels: Sequence[str | None]
    confidences: Sequence[float]
    calls: int = 0
    tokens: int = 0
    preparation_tokens: int = 0
    by_model: int = 0
    errors: int = 0
    probabilities: Matrix | None = None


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
    auc: MeanAndError | None = None
    """With two classes."""
    micro_f1: MeanAndError | None = None
    """With several labels a node. Accuracy is then the share of nodes whose whole set is right."""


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
    options: TaskOptions | None = None,
) -> list[Trial]:
    """One for each seed, counting from 0."""
    options = options or TaskOptions()
    if column_as_text(graph, label) is None:
        raise InputError(
            f"Scoring needs true labels, and the nodes have no column {quoted(label)}. "
            f"Their columns are {listed(list(graph.node_attributes))}. Name it with --label."
        )
    among = np.flatnonzero(of_type(graph, options.node_type))
    truth = label_lists(graph, label, among, several=options.multi_label, known=classes or ())
    known, split = np.array(list(truth), dtype=np.int64), split_of(graph)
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
        task = make_task(graph, label, text, classes, known[dealt == "train"], options)
        if protocol.per_class is not None:
            task = _thinned(task, protocol.per_class, thinning)
        if protocol.sample is not None:
            nodes = np.sort(sampling.permutation(nodes)[: protocol.sample])
        spelt = one_spelling({name for names in truth.values() for name in names}, task.classes)
        made.append(Trial(task, nodes, [_joined([spelt[n] for n in truth[node]]) for node in nodes.tolist()]))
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
        members = np.flatnonzero(task.labels == label if task.sets is None else task.sets[:, label])
        kept = random.permutation(members)[:per_class]
        labels[kept] = task.labels[kept]
    return replace(
        task, labels=labels, sets=None if task.sets is None else task.sets & (labels != HIDDEN)[:, None]
    )


def _joined(labels: Iterable[str]) -> str:
    return JOINER.join(sorted(labels))


def from_probabilities(predict: Callable[[Task], Matrix]) -> Method:
    def method(task: Task, nodes: Indices) -> Labelling:
        if task.sets is None:
            rows = predict(task)[nodes]
            return _labelling(task, rows.argmax(axis=1)[:, None].tolist(), rows.max(axis=1).tolist(), rows)
        rows = np.stack([predict(task.only(code))[nodes, 1] for code in range(len(task.classes))], axis=1)
        taken = with_best(rows, 0.5)
        confidences = np.where(taken, rows, 1 - rows).prod(axis=1).tolist()
        return _labelling(task, [np.flatnonzero(row).tolist() for row in taken], confidences, rows)

    return method


def by_prior(task: Task, nodes: Indices) -> Labelling:
    prior = fit_prior(task)
    return _labelling(task, *prior.choices(prior.probabilities[nodes]), prior.probabilities[nodes])


def _labelling(task: Task, chosen: list[list[int]], confidences: list[float], rows: Matrix) -> Labelling:
    return Labelling(
        [_joined(task.classes[c] for c in codes) for codes in chosen], confidences, probabilities=rows
    )


def with_model(labeller_of: Callable[[Task], tuple[Labeller, Mapper, Mapper]]) -> Method:
    """The product as `classify` runs it. Each labeller comes with the runners that its `label` takes."""

    def method(task: Task, nodes: Indices) -> Labelling:
        labeller, each, first = labeller_of(task)
        rows = labeller.label(nodes, each, first)
        spent = labeller.preparation
        preparation = spent.input_tokens + spent.output_tokens
        return Labelling(
            [_joined(row["labels"]) or None for row in rows],
            [row["confidence"] or 0.0 for row in rows],
            calls=spent.calls + sum(row["usage"]["calls"] for row in rows),
            tokens=preparation + sum(r["usage"]["input_tokens"] + r["usage"]["output_tokens"] for r in rows),
            preparation_tokens=preparation,
            by_model=sum(row["usage"]["calls"] > 0 for row in rows),
            errors=sum(row["status"] == "error" for row in rows),
            probabilities=np.array(
                [[row["probabilities"].get(c, 0.5) for c in task.classes] for row in rows]
            ),
        )

    return method


def without_model(task: Task) -> dict[str, Method]:
    """The prior, after those baselines that the task has the evidence for."""
    simple = {"label propagation": baselines.label_propagation}
    if task.has_text:
        simple |= {"text only": baselines.text_only, "smoothed text": baselines.smoothed_text}
        simple |= {"own words": baselines.own_words}
    if task.features.used:
        simple["boosted trees"] = baselines.boosted_trees
    simple["largest class"] = baselines.largest_class
    return {name: from_probabilities(predict) for name, predict in simple.items()} | {"prior": by_prior}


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
    costs: dict[str, Any] = {
        cost: spread([getattr(found, cost) for _, found in runs]).mean
        for cost in ("calls", "tokens", "preparation_tokens", "by_model", "errors")
    }
    classes, several = made[0].task.classes, made[0].task.sets is not None
    if several:
        micro, macro = zip(*(_set_f1(truth, found.labels) for truth, found in runs), strict=True)
        costs["micro_f1"] = spread(micro)
    else:
        macro = tuple(macro_f1(truth, found.labels) for truth, found in runs)
    if len(classes) == 2 and not several:
        areas = [_auc(trial, found) for trial, (_, found) in zip(made, runs, strict=True)]
        costs["auc"] = None if None in areas else spread([area for area in areas if area is not None])
    return ClassifyRow(name, spread(accuracies), spread(macro), spread(gaps), accuracies, seconds, **costs)


def _auc(trial: Trial, found: Labelling) -> float | None:
    from sklearn.metrics import roc_auc_score

    second = np.array(trial.truth) == trial.task.classes[1]
    if found.probabilities is None or second.all() or not second.any():
        return None
    return float(roc_auc_score(second, found.probabilities[:, 1]))


def _set_f1(truth: Sequence[str], predicted: Sequence[str | None]) -> tuple[float, float]:
    """Micro and macro."""
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    marks = MultiLabelBinarizer().fit_transform([s.split(JOINER) if s else [] for s in (*truth, *predicted)])
    micro, macro = (f1_score(marks[: len(truth)], marks[len(truth) :], average=a) for a in ("micro", "macro"))
    return float(micro), float(macro)
