"""Typed records in an entry's data. An entry can be imported from anywhere, so none is taken on trust."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from graphwright.agents.memory.experience import Experience
from graphwright.graph_tools.progress import log

T = TypeVar("T")


class RecordFormat(Generic[T]):
    """One task's data: a dataclass or a TypedDict, and the version that is stored beside its fields."""

    def __init__(self, shape: type[T], version: int) -> None:
        self._adapter, self._version = TypeAdapter(shape), version
        self._warned: set[str] = set()

    def data(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": self._version, **fields}

    def read(self, entry: Experience) -> T | None:
        """None, with one warning, for an entry that this release cannot use."""
        if entry.data.get("format") != self._version:
            problem = f"is not in format {self._version}"
        else:
            try:
                return self._adapter.validate_python(entry.data)
            except ValidationError as error:
                problem = f"has no usable {error.errors()[0]['loc'][0]!r}"
        if entry.id not in self._warned:
            self._warned.add(entry.id)
            log.warning(f"Memory entry {entry.id} is not used: it {problem}. `memory forget` removes it.")
        return None
