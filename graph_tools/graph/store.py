"""The graph store: the arrays, with what is derived from them on first use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from graphwright.graph_tools.graph.arrays import GraphArrays

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.names import NameIndex
    from graphwright.graph_tools.graph.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Graph(GraphArrays):
    """A typed multi-relation graph. Make one with `graphwright.load`; its fields are internal."""

    @cached_property
    def schema(self) -> Schema:
        """The types, relations and attributes, as discovered from the data."""
        from graphwright.graph_tools.graph.schema import discover_schema

        return discover_schema(self)

    @cached_property
    def name_index(self) -> NameIndex:
        from graphwright.graph_tools.graph.names import NameIndex

        return NameIndex(self)

    def _repr_html_(self) -> str:
        from graphwright.graph_tools.graph.notebook import schema_html

        return schema_html(self.schema)
