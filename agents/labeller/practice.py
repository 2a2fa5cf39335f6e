"""Runs the agent on labelled nodes, each with its own label hidden, before it is let near the others."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from langchain_core.runnables.config import ContextThreadPoolExecutor

from graphwright.agents.budget import Budget, OverBudget
from graphwright.agents.labeller.agent import distil
from graphwright.agents.labeller.calibration import Weighting, earned, votes_of
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.labeller.corrections import Corrections
from graphwright.agents.labeller.demonstrations import Trajectory, recall, remember
from graphwright.agents.labeller.meanings import learn_meaning, recall_meaning, worth_describing
from graphwright.agents.labeller.path import new_path
from graphwright.agents.labeller.react import advance, next_step
from graphwright.agents.models.base import BadReply, Usage
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.progress import log, progress
from graphwright.graph_tools.stopping import check_stop

T = TypeVar("T")

PER_CLASS = 10

_FEWEST_TRIALS = 10
_TRIALS, _SLOW_TRIALS = 60, 24
_ASSUMED = 2.5
"""A capable model's strength when there are too few labels to try it on."""
_ASSUMED_SCORES = 0.5
_IN_CHARGE = 20.0
_BORNE = 3
"""A server may refuse one node's text every time. More failures than this are the model's own."""


@dataclass(eq=False)
class Trainer:
    """Prepares once, when the agent is first needed. What it learns is in memory for the next run."""

    context: LabellerContext
    weight: float | None
    at_once: int = 8
    corrections: Corrections | None = None

    def __post_init__(self) -> None:
        self.usage = Usage()
        self._weighting: Weighting | None = None
        self._failures = 0
        self._preparing, self._counting = threading.Lock(), threading.Lock()
        self._latest: Trainer | None = None
        self._renewing = threading.Lock()

    def latest(self) -> Trainer:
        """The trainer for the labels as they now stand. A run keeps to the one that it began with."""
        if self.corrections is None:
            return self
        with self._renewing:
            task, last = self.corrections.task(), self._latest or self
            if task is not last.context.task:
                context = replace(last.context, task=task, meanings={}, _prior=None, _lock=threading.Lock())
                self._latest = Trainer(context, self.weight, self.at_once)
                if task.classes == last.context.task.classes:
                    # The agent's preparation is not paid for again after each correction.
                    self._latest._weighting, context.meanings = last._weighting, dict(last.context.meanings)
            return self._latest or self

    def prepare(self) -> Weighting:
        with self._preparing:
            if self._weighting is None:
                self._failures = 0
                self._weighting = self._build_demonstrations() if self.context.paper else self._try_out()
            return self._weighting

    def _build_demonstrations(self) -> Weighting:
        task, options = self.context.task, self.context.options
        if not options.examples or options.single_prompt:
            return Weighting(0)
        usual = len(task.classes) if self.context.slow else min(3 * PER_CLASS * len(task.classes), 1500)
        budget = usual if options.practice is None else options.practice
        shuffled = np.random.default_rng(0).permutation(task.labelled)
        queues = [shuffled[task.labels[shuffled] == code].tolist() for code in range(len(task.classes))]
        kept: Counter[str] = Counter()
        log.info(f"Building demonstrations on up to {budget:,} labelled nodes. They are stored for reuse.")
        for _ in progress(range(-(-budget // len(queues))), "Demonstrations"):
            wanting = [
                q for name, q in zip(task.classes, queues, strict=True) if q and kept[name] < PER_CLASS
            ]
            nodes = [queue.pop() for queue in wanting[:budget]]
            budget -= len(nodes)
            kept.update(run["truth"] for run in self._runs(nodes) if run["label"] == run["truth"])
        log.info(
            f"There are {kept.total():,} correct trajectories, for {len(kept)} of {len(queues)} classes."
        )
        return Weighting(0)

    def _try_out(self) -> Weighting:
        context, task = self.context, self.context.task
        if self.weight is not None:
            self._learn_meanings([])
            return Weighting(min(self.weight / max(1 - self.weight, 1e-9), _IN_CHARGE))
        wanted = context.options.practice
        wanted = (_SLOW_TRIALS if context.slow else _TRIALS) if wanted is None else wanted
        # Weight is earned where it will be used: on nodes that the prior, without their labels, is unsure of.
        shuffled = np.random.default_rng(0).permutation(task.labelled)
        nodes = shuffled[np.argsort(context.is_easy(shuffled.tolist()), kind="stable")][:wanted]
        self._learn_meanings(nodes.tolist() if len(nodes) >= _FEWEST_TRIALS else [])
        if len(nodes) < _FEWEST_TRIALS:
            if context.writes:
                return Weighting(_ASSUMED)
            # A small model knows more than a prior that has little but the classes' names to go by.
            helps = len(task.labelled) < _FEWEST_TRIALS
            return Weighting(_ASSUMED_SCORES * helps, centre=(0.0,) * len(task.classes))
        log.info(f"Trying the agent on {len(nodes)} labelled nodes, with their labels hidden.")
        runs = self._runs(nodes.tolist(), "Trials")
        if len(runs) < len(nodes) / 2:
            log.warning(f"The agent finished only {len(runs)} of its trials, so the prior decides.")
            return Weighting(0, len(nodes))
        rows = np.array([task.node(run["node"]) for run in runs])
        votes = np.array([run["scores"] or votes_of(run, task.classes) for run in runs])
        found = earned(context.prior.probabilities[rows], votes, task.labels[rows], scores=not context.writes)
        log.info(
            f"Of {found.trials}, the agent got {found.agent_right} and the prior {found.prior_right}, so "
            + (f"its vote has the strength {found.strength:.2f}." if found.strength else "the prior decides.")
        )
        return found

    def _learn_meanings(self, tried: list[int]) -> None:
        context = self.context
        if not context.writes or context.options.practice == 0:
            return

        def learn(code: int) -> None:
            budget = Budget(context.limits, Usage(), 0)
            try:
                if meaning := recall_meaning(context, code, tried) or learn_meaning(
                    context, code, tried, budget
                ):
                    context.meanings[code] = meaning
            except (BadReply, OverBudget) as error:
                log.debug("A class stays undescribed: %s", error)
            except ModelError as error:
                self._bear(error)
            self._spend(budget.usage)

        self._side_by_side(learn, worth_describing(context), "Learning the classes")

    def _runs(self, nodes: Sequence[int], description: str = "Practice") -> list[Trajectory]:
        return self._side_by_side(lambda node: self._run(self.context.task.id_of(node)), nodes, description)

    def _side_by_side(
        self, work: Callable[[int], T | None], items: Sequence[int], description: str
    ) -> list[T]:
        pool = ContextThreadPoolExecutor(1 if self.context.slow else self.at_once)
        try:
            futures = [pool.submit(work, item) for item in items]
            return [
                done for future in progress(futures, description) if (done := future.result()) is not None
            ]
        finally:
            pool.shutdown(cancel_futures=True)

    def _run(self, node: str) -> Trajectory | None:
        context, options = self.context, self.context.options
        check_stop()
        data = recall(context, node)
        path = new_path(node, 0, [])
        if data is None:
            while next_step(path, context):
                path = advance(context, path)
            self._spend(Usage(**path["usage"]))
            if path["failure"] and path["failure"][1] == "model_failed":
                self._bear(ModelError(path["failure"][2]))
            if path["failure"]:
                return None
            data = remember(context, path, None)
        shown = options.failures or data["label"] == data["truth"]
        if context.paper and options.long_term and shown and not data["lesson"]:
            path |= {"turns": data["turns"], "label": data["label"], "rests_on": data["rests_on"]}
            budget = Budget(context.limits, Usage(), 0)
            try:
                data = remember(context, path, distil(path, data["truth"], context, budget))
            except (BadReply, OverBudget) as error:
                log.debug("A trajectory stays undistilled: %s", error)
            except ModelError as error:
                self._bear(error)
            self._spend(budget.usage)
        return data

    def _bear(self, error: ModelError) -> None:
        with self._counting:
            self._failures += 1
            if self._failures > _BORNE:
                raise error
        log.warning(f"A practice run failed. {error}")

    def _spend(self, usage: Usage) -> None:
        with self._counting:
            self.usage += usage
