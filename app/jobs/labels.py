"""The jobs whose items are nodes to label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from graphwright.agents.labeller.options import AgentOptions
from graphwright.api.labelling import Labeller, labeller_for, task_for
from graphwright.evaluation.classify import ClassifyProtocol, Trial, trials
from graphwright.graph_tools.labelling.notices import announce
from graphwright.graph_tools.labelling.task import Task, TaskOptions
from graphwright.jobs.batch import Work
from graphwright.jobs.job import GraphSource, Job


@dataclass(frozen=True)
class ClassifyJob(Job):
    source: GraphSource
    label: str
    text: Sequence[str] | None
    classes: Mapping[str, str] | None
    options: AgentOptions
    budget: int | None
    task_options: TaskOptions

    @cached_property
    def tasks(self) -> list[Task]:
        return [task_for(self.source.graph, self.label, self.text, self.classes, self.task_options)]

    def labellers(self, *, elsewhere: bool = False) -> list[Labeller]:
        chosen = self.settings, self.options, self.budget
        return [labeller_for(task, *chosen, elsewhere=elsewhere) for task in self.tasks]

    def open(self) -> Work:
        return work_of(self.labellers())

    def depends_on(self) -> object:
        task = self.label, self.text, self.classes, self.task_options
        return self.source.graph.fingerprint, task, self.options, self.budget


@dataclass(frozen=True)
class EvalClassifyJob(ClassifyJob):
    protocol: ClassifyProtocol

    @cached_property
    def trials(self) -> list[Trial]:
        made = trials(
            self.source.graph, self.protocol, self.label, self.text, self.classes, self.task_options
        )
        announce(self.source.graph, made[0].task)
        return made

    @cached_property
    def tasks(self) -> list[Task]:
        return [trial.task for trial in self.trials]

    def depends_on(self) -> object:
        return super().depends_on(), self.protocol


def work_of(labellers: Sequence[Labeller]) -> Work:
    """There is a labeller for each seed of an evaluation, and otherwise one."""
    return lambda item: labellers[item.get("seed", 0)].work(item)
