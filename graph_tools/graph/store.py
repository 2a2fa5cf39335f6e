"""The graph store: the arrays, with what is derived from them on first use."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphwright.graph_tools.graph.arrays import GraphArrays, Indices, pack_types, unpack_types

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.names import NameIndex
    from graphwright.graph_tools.graph.schema import Schema


def folded(label: str) -> str:
    return re.sub(r"[\s_-]", "", label).casefold() or label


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

    @property
    def unified(self) -> Graph:
        """The graph that questions see: `Customer` and `CUSTOMER` are one type, and so with relations."""
        return self._unified or self

    @property
    def as_written(self) -> Graph:
        return self

    def spelling(self, kind: str, name: str) -> str:
        """The name under which `unified` has a "type", a "relation" or an "attribute"."""
        return self.as_written.respelled.get((kind, name), name)

    @cached_property
    def respelled(self) -> dict[tuple[str, str], str]:
        found = {}
        for kind, names in (("type", self.type_names), ("relation", self.relation_names)):
            first: dict[str, str] = {}
            for name in names:
                if (kept := first.setdefault(folded(name), name)) != name:
                    found[kind, name] = kept
        return found

    @cached_property
    def _unified(self) -> Graph | None:
        if not self.respelled:
            return None
        parts = {field.name: getattr(self, field.name) for field in fields(GraphArrays)}
        parts["type_names"], parts["node_types"] = self._merged("type", self.type_names, self.node_types)
        codes, nodes = unpack_types(self.other_types)
        codes = self._merged("type", self.type_names, codes)[1]
        parts["other_types"] = np.unique(pack_types(codes, nodes)[codes != parts["node_types"][nodes]])
        parts["relation_names"], parts["relations"] = self._merged(
            "relation", self.relation_names, self.relations
        )
        return _Unified(**parts, original=self)

    def _merged(self, kind: str, names: Sequence[str], codes: Indices) -> tuple[tuple[str, ...], Indices]:
        kept = {
            name: n for n, name in enumerate(name for name in names if (kind, name) not in self.respelled)
        }
        return tuple(kept), np.array([kept[self.spelling(kind, name)] for name in names], codes.dtype)[codes]

    def _repr_html_(self) -> str:
        from graphwright.graph_tools.graph.notebook import schema_html

        return schema_html(self.schema)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Unified(Graph):
    original: Graph

    @property
    def as_written(self) -> Graph:
        return self.original

    def triples(self, edges: Indices) -> list[list[str]]:
        return self.original.triples(edges)
