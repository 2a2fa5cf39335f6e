"""What the roles work with and what never enters the state: the graph, its tools, the models."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from graphwright.agents.budget import Limits
from graphwright.agents.counselor.experience import Experience
from graphwright.agents.models.base import Model
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.results import Result
from graphwright.graph_tools.query.tools import Toolbox
from graphwright.graph_tools.ranker.ranking import Ranking

if TYPE_CHECKING:
    from graphwright.graph_tools.query.guidance.guide import Guide

ROLES = ("planner", "thought", "executor", "reflector")
PAPER_OPERATIONS = ("retrieve", "feature", "neighbors", "degree")
STEPS = 10


@dataclass(frozen=True)
class RoleModel:
    """A role's model. At weight 1 it is in charge and writes; below that it scores the candidates."""

    model: Model | None
    weight: float
    small: bool = False
    """It runs in this process, where every token is slow. It writes queries, and the graph does the rest."""

    @property
    def writes(self) -> bool:
        return self.model is not None and self.weight >= 1

    @property
    def is_capable(self) -> bool:
        return self.writes and not self.small

    @property
    def works(self) -> bool:
        return self.model is not None and self.weight > 0


@dataclass(frozen=True)
class CounselorContext:
    toolbox: Toolbox
    rank: Callable[[str], Ranking]
    experience: Experience
    models: Mapping[str, RoleModel]
    operations: tuple[str, ...]
    limits: Limits
    paper: bool
    min_confidence: float | None = None

    @property
    def graph(self) -> Graph:
        return self.toolbox.graph

    @property
    def queries(self) -> bool:
        """Whether the executor writes queries of its own, and not the paper's calls."""
        return self.models["executor"].writes and not self.paper

    @cached_property
    def guide(self) -> Guide:
        from graphwright.graph_tools.query.guidance.guide import Guide

        return Guide(self.graph)

    @property
    def steps(self) -> int:
        return self.limits.steps or STEPS

    def result(self, program: str) -> Result:
        return self.toolbox.interpreter.run(parse(program))
