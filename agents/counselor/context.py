"""What the roles work with and what never enters the state: the graph, its tools, the models."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from graphwright.agents.budget import Limits
from graphwright.agents.counselor.experience import Experience
from graphwright.agents.counselor.route import Route
from graphwright.agents.counselor.text.prose import Prose
from graphwright.agents.models.base import Model
from graphwright.graph_tools.accounting.usage import Reads, reads_of
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.query.results import Result
from graphwright.graph_tools.query.tools import Toolbox

if TYPE_CHECKING:
    from graphwright.graph_tools.query.guidance.guide import Guide

STEPS = 10


@dataclass(frozen=True)
class CounselorContext:
    route: Route
    models: Mapping[str, Model]
    """By role, for those of the route's callers that have one."""
    toolbox: Toolbox
    operations: tuple[str, ...]
    experience: Experience
    limits: Limits
    min_confidence: float | None = None

    @property
    def graph(self) -> Graph:
        return self.toolbox.graph

    @cached_property
    def guide(self) -> Guide:
        from graphwright.graph_tools.query.guidance.guide import Guide

        return Guide(self.graph)

    @cached_property
    def prose(self) -> Prose:
        return Prose(self.graph)

    @cached_property
    def reads(self) -> Callable[[Program], Reads]:
        """What a program reads. Several roles ask it of one attempt, and none may change what it gets."""
        return lru_cache(256)(partial(reads_of, interpreter=self.toolbox.interpreter))

    @property
    def steps(self) -> int:
        return self.limits.steps or STEPS

    def result(self, program: str) -> Result:
        return self.toolbox.interpreter.run(parse(program))
