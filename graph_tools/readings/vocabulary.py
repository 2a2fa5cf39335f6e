"""A graph's own words (relations, types, attributes, values), and how near a question's words come to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.embeddings import Vectors, embed
from graphwright.graph_tools.names import normalise
from graphwright.graph_tools.readings.english import FUNCTION_WORDS, label_words, stem
from graphwright.graph_tools.schema import EDGE_PREFIX
from graphwright.graph_tools.store import Graph
from graphwright.graph_tools.values import kind_of, numbers_if_possible, present

LabelKind = Literal["relation", "type", "attribute"]

_MUTUAL = (
    "similar to",
    "married to",
    "adjacent to",
    "friend of",
    "sibling of",
    "interacts with",
    "borders",
    "knows",
)
_SAMPLE = 20_000
_MAX_VALUES = 50_000


@dataclass(frozen=True)
class Label:
    kind: LabelKind
    name: str
    words: tuple[str, ...]

    @cached_property
    def content(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word not in FUNCTION_WORDS) or self.words


@dataclass(frozen=True)
class Shape:
    """What the edges of a relation show about it."""

    recursive: bool
    """It leads to the kind of node that it starts from, so only a question's wording gives the direction."""
    mutual: bool
    """Its name says that it holds both ways, however it is stored."""
    numeric: bool
    """It leads to nodes whose names are numbers, as attributes do in a file of triples."""


class Vocabulary:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        attributes = [*graph.node_attributes, *(EDGE_PREFIX + name for name in graph.edge_attributes)]
        named: list[tuple[LabelKind, Sequence[str]]] = [
            ("relation", graph.relation_names),
            ("type", graph.type_names),
            ("attribute", attributes),
        ]
        self.labels = [
            Label(kind, name, tuple(label_words(name.removeprefix(EDGE_PREFIX))) or (name,))
            for kind, names in named
            for name in names
        ]
        self.row = {(label.kind, label.name): row for row, label in enumerate(self.labels)}
        self.stems = {stem(word) for label in self.labels for word in label.content}
        self._phrases = embed([" ".join(label.words) for label in self.labels])
        self._parts = [word for label in self.labels for word in label.content]
        self._part_vectors = embed(self._parts)
        self._part_stems = np.array([stem(word) for word in self._parts])
        self._sizes = np.array([len(label.content) for label in self.labels])

    def affinities(self, phrases: Sequence[str]) -> Vectors:
        """From 0 to 1, how well each phrase (a column) could stand for each label (a row)."""
        if not phrases:
            return np.zeros((len(self.labels), 0), dtype=np.float32)
        vectors = embed(phrases)
        parts = _rescale(self._part_vectors @ vectors.T)
        parts[self._part_stems[:, None] == np.array([stem(phrase) for phrase in phrases])] = 1
        best_part = np.maximum.reduceat(parts, np.cumsum(self._sizes) - self._sizes)
        best_part *= np.where(self._sizes > 1, 0.85, 1)[:, None]
        return np.maximum(best_part, _rescale(self._phrases @ vectors.T))

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        graph = self.graph
        mutual = (self._phrases @ embed(_MUTUAL).T).max(axis=1) > 0.55
        sample = np.arange(0, graph.edge_count, max(1, graph.edge_count // (50 * _SAMPLE)))
        sample = sample[np.argsort(graph.relations[sample], kind="stable")]
        ends = np.searchsorted(graph.relations[sample], np.arange(1, len(graph.relation_names)))
        shapes = {}
        for name, edges in zip(graph.relation_names, np.split(sample, ends), strict=False):
            sources, targets = np.unique(graph.sources[edges]), np.unique(graph.targets[edges])
            if len(graph.type_names) > 1:
                recursive = bool(
                    (graph.node_types[graph.sources[edges]] == graph.node_types[graph.targets[edges]]).any()
                )
            else:
                recursive = len(np.intersect1d(sources, targets)) > 0.02 * min(len(sources), len(targets))
            numeric = (
                len(edges) > 0
                and kind_of(numbers_if_possible(graph.names.take(targets[:_SAMPLE]))) == "number"
            )
            row = self.row["relation", name]
            both_ways = bool(mutual[row]) or self.labels[row].words[-1] == "with"
            shapes[name] = Shape(recursive, recursive and both_ways, numeric and not recursive)
        return shapes

    @cached_property
    def values(self) -> dict[str, list[tuple[str, str]]]:
        """The short text values that a question may quote: normalised value -> (attribute, value)."""
        found = defaultdict(list)
        on_edges = {EDGE_PREFIX + name: column for name, column in self.graph.edge_attributes.items()}
        for name, column in {**self.graph.node_attributes, **on_edges}.items():
            if kind_of(column) != "text" or column.equals(self.graph.names):
                continue
            distinct = pc.unique(present(column)[1])
            if len(distinct) <= _MAX_VALUES:
                distinct = distinct.filter(pc.less_equal(pc.utf8_length(distinct), 80))
                for key, value in zip(normalise(distinct).to_pylist(), distinct.to_pylist(), strict=True):
                    found[key].append((name, value))
        return dict(found)

    @cached_property
    def dates(self) -> frozenset[int]:
        """The rows of the labels that hold dates or years."""
        schema = self.graph.schema
        examples = [(("attribute", a.name), a) for t in schema.types for a in t.attributes]
        examples += [(("attribute", EDGE_PREFIX + a.name), a) for r in schema.relations for a in r.attributes]
        rows = {
            self.row["attribute", name] for (_, name), a in examples if a.kind == "date" or _years(a.examples)
        }
        rows |= {
            self.row["relation", r.name]
            for r in schema.relations
            if _years(r.example[1:]) and self.shapes[r.name].numeric
        }
        return frozenset(rows)


def _years(examples: Sequence[str]) -> bool:
    return all(len(text) == 4 and text.isdecimal() and 1400 <= int(text) <= 2100 for text in examples)


def _rescale(cosines: Vectors) -> Vectors:
    """Unrelated words have a cosine of about 0.2, and synonyms about 0.8."""
    return np.clip((cosines - 0.2) / 0.65, 0, 1)
