"""What a long run is: plain data from which any process can make the same work."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphwright.api.settings import ModelSettings
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import load
from graphwright.jobs.batch import Work, digest


@dataclass(frozen=True)
class Specification:
    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the fields alone, with absolute paths, and opens the files itself."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value.resolve() if isinstance(value, Path) else value for name, value in values.items()}


@dataclass(frozen=True)
class GraphSource(Specification):
    path: Path | str
    """Text is a database's address."""
    reading: Mapping[str, Any]
    """The keyword arguments of `load`."""

    @cached_property
    def graph(self) -> Graph:
        return load(self.path, **self.reading)


@dataclass(frozen=True)
class Job(Specification, ABC):
    settings: ModelSettings

    @abstractmethod
    def open(self) -> Work:
        """Loads what the job needs, and returns the function that does one item."""

    @abstractmethod
    def depends_on(self) -> object:
        """All that an item's result depends on besides the model's settings: contents, and never paths."""

    @cached_property
    def identity(self) -> str:
        chosen = replace(self.settings, memory=None, cache=False, show_prompts=False)
        return digest(type(self).__name__, version("graphwright"), chosen, self.depends_on())
