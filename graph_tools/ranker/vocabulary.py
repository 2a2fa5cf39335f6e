"""A graph's own words (relations, types, attributes, values), and how near a question's come to them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphwright.graph_tools.embeddings import Vectors, embed
from graphwright.graph_tools.graph.arrays import Indices, distinct
from graphwright.graph_tools.graph.families import kinds_of
from graphwright.graph_tools.graph.names import normalise
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of, numbers_if_possible, present
from graphwright.graph_tools.query.guidance.chains import Chain, chains_of
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.ranker.english import (
    CLASSIFIERS,
    FUNCTION_WORDS,
    JUNIORS,
    MUTUAL_WORDS,
    PREPOSITIONS,
    SENIORS,
    forms_of,
    label_words,
    tokenise,
)
from graphwright.graph_tools.ranker.flags import Flag, flag_of
from graphwright.graph_tools.ranker.sexes import Sex, sexes_in
from graphwright.graph_tools.stemming import stem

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
    "linked to",
)
_FRAMES = ("{}", "the {} of it", "what is their {}?")
_SPECIMENS = {
    "person": ("John Miller", "Maria Garcia", "Wei Chen", "Anna Schmidt", "Ahmed Khan", "Peter Ivanov"),
}
_FEW_TARGETS = 6
_EXAMPLES = 8
_MAX_PORTRAYED = 100
_SAMPLE = 20_000
_CHUNK = 250_000
_MAX_VALUES = 50_000


@dataclass(frozen=True)
class Label:
    kind: LabelKind
    name: str
    words: tuple[str, ...]
    among_verbs: bool = False
    """The graph names its relations with verbs, so that `tutors` is an act and not some people."""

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
    upward: str
    """The direction in which a node has few neighbours, as towards a parent."""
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
        spelled = label_words([name.removeprefix(EDGE_PREFIX) for _, names in named for name in names])
        verbs = [w for w in spelled[: len(graph.relation_names)] if w and _is_verbal(w)]
        words = iter(spelled)
        self.labels = [
            Label(kind, name, tuple(next(words)) or (name,), 3 * len(verbs) > len(graph.relation_names))
            for kind, names in named
            for name in names
        ]
        self.row = {(label.kind, label.name): row for row, label in enumerate(self.labels)}
        self.stems = {stem(word) for label in self.labels for word in label.content}
        self.program_for = lru_cache(4096)(partial(program_for, graph))
        self.flag = lru_cache(None)(self._flag)
        self._affinities = lru_cache(256)(self._affinities_of)
        self._phrases = _meanings([" ".join(label.words) for label in self.labels])
        self._parts = [word for label in self.labels for word in label.content]
        self._part_vectors = _meanings(self._parts)
        self._part_stems = np.array([stem(word) for word in self._parts])
        self._sizes = np.array([len(label.content) for label in self.labels])

    def affinities(self, phrases: Sequence[str]) -> Vectors:
        """From 0 to 1, how well each phrase (a column) could stand for each label (a row)."""
        return self._affinities(tuple(phrases)).copy()

    def _affinities_of(self, phrases: Sequence[str]) -> Vectors:
        if not phrases or not self.labels:
            return np.zeros((len(self.labels), len(phrases)), dtype=np.float32)
        vectors = _meanings(phrases)
        whole, cosines = self._phrases @ vectors.T, self._part_vectors @ vectors.T
        # A word on the graph's general topic is somewhat near every label, which says nothing about any.
        floor = np.clip(np.median(whole, axis=0), 0.2, 0.4 if len(self.labels) > 5 else 0.25)
        parts = _rescale(cosines, floor)
        for part, phrase in zip(*np.nonzero(cosines > 0.3), strict=True):
            if _same_root(self._parts[part], phrases[phrase]):
                parts[part, phrase] = max(parts[part, phrase], 0.85)
        parts[self._part_stems[:, None] == np.array([stem(phrase) for phrase in phrases])] = 1
        best_part = np.maximum.reduceat(parts, np.cumsum(self._sizes) - self._sizes)
        best_part *= np.where(self._sizes > 1, 0.85, 1)[:, None]
        found: Vectors = np.maximum(best_part, _rescale(whole, floor))
        for row, targets in self._few_targets.items():
            near = (targets @ vectors.T).max(axis=0)
            found[row] = np.maximum(found[row], 0.8 * near * (near > 0.6))
        for column in (n for n, phrase in enumerate(phrases) if phrase == "person"):
            found[self._people, column] = np.maximum(found[self._people, column], 0.8)
        for hidden, kept in self.twins.items():
            rows = [self.row["relation", kept], self.row["relation", hidden]]
            found[rows[0]], found[rows[1]] = found[rows].max(axis=0), 0
        return found

    def gist(self, sentence: str) -> Vectors:
        """The cosine of each label with a whole question, which hears idioms that its single words do not."""
        found: Vectors = self._phrases @ embed([sentence])[0]
        for hidden, kept in self.twins.items():
            rows = [self.row["relation", kept], self.row["relation", hidden]]
            found[rows] = found[rows].max()
        return found

    @cached_property
    def twins(self) -> dict[str, str]:
        """Each relation that only repeats another backwards, and that other, which stands for both."""
        graph, found = self.graph, {}
        seen: dict[int, int] = {}
        if len(graph.relation_names) < 2:
            return {}
        prints = np.zeros((2, len(graph.relation_names)), dtype=np.uint64)
        for rows in (slice(at, at + _CHUNK) for at in range(0, graph.edge_count, _CHUNK)):
            sources, targets = graph.sources[rows].astype(np.uint64), graph.targets[rows].astype(np.uint64)
            for side, (first, second) in enumerate(((sources, targets), (targets, sources))):
                mixed = (first << np.uint64(32) | second) * np.uint64(0x9E3779B97F4A7C15)
                np.add.at(prints[side], graph.relations[rows], (mixed ^ mixed >> np.uint64(29)) * mixed)
        labels = self.labels[: len(graph.relation_names)]
        # The plainer and fuller name is kept.
        order = [(label.words[-1] in PREPOSITIONS, -len(label.content)) for label in labels]
        for row in sorted(range(len(labels)), key=order.__getitem__):
            forwards, backwards = prints[:, row].tolist()
            kept, label = seen.get(backwards), labels[row]
            # Between nodes of one kind, names such as parent and child each say which way is meant.
            if kept is not None and (
                not self.shapes[label.name].recursive
                or _same_root(*(labels[n].content[0][:4] for n in (row, kept)))
            ):
                found[label.name] = labels[kept].name
            elif forwards != backwards and len(self._samples[label.name]) > 2:
                seen[forwards] = row
        return found

    @cached_property
    def _people(self) -> list[int]:
        """The rows of the types whose nodes have names like people's."""
        graph, rows = self.graph, []
        for name in graph.type_names[:_MAX_PORTRAYED] if len(graph.type_names) > 1 else ():
            nodes = graph.nodes_of_type(name)
            names = graph.names_of(nodes[:: max(1, len(nodes) // _EXAMPLES)][:_EXAMPLES])
            if names and _portrait(names) @ _portrait(_SPECIMENS["person"]) > 0.62:
                rows.append(self.row["type", name])
        return rows

    def resemblances(self, noun: str) -> dict[tuple[int, str], float]:
        """Without types: how much the nodes that each (row, direction) reaches look like a noun."""
        if not self._portraits:
            return {}
        cosines = np.array(list(self._portraits.values())) @ embed([noun])[0]
        if noun in _SPECIMENS:
            cosines = np.array(list(self._portraits.values())) @ _portrait(_SPECIMENS[noun]) - 0.1
        return dict(zip(self._portraits, np.clip((cosines - 0.35) / 0.3, 0, 1).tolist(), strict=True))

    @cached_property
    def _portraits(self) -> dict[tuple[int, str], Vectors]:
        graph, found = self.graph, {}
        if len(graph.type_names) > 1:
            return {}
        for name, edges in sorted(self._samples.items(), key=lambda item: -len(item[1]))[:_MAX_PORTRAYED]:
            for direction, ends in (("out", graph.targets), ("in", graph.sources)) if len(edges) else ():
                nodes, counts = np.unique(ends[edges], return_counts=True)
                names = graph.names_of(nodes[np.argsort(-counts, kind="stable")[:_EXAMPLES]])
                found[self.row["relation", name], direction] = _portrait(names)
        return found

    @cached_property
    def _few_targets(self) -> dict[int, Vectors]:
        """A relation with a handful of targets is also called for by naming one, as in "red or white?"."""
        found = {}
        for name, edges in self._samples.items():
            targets = distinct(self.graph.targets[edges])
            if 0 < len(targets) <= min(_FEW_TARGETS, len(edges) / 5) and len(self.graph.type_names) == 1:
                found[self.row["relation", name]] = _meanings(self.graph.names_of(targets))
        return found

    @cached_property
    def _samples(self) -> dict[str, Indices]:
        graph = self.graph
        sample = np.arange(0, graph.edge_count, max(1, graph.edge_count // (50 * _SAMPLE)))
        sample = sample[np.argsort(graph.relations[sample], kind="stable")]
        ends = np.searchsorted(graph.relations[sample], np.arange(1, len(graph.relation_names)))
        return dict(zip(graph.relation_names, np.split(sample, ends), strict=False))

    @cached_property
    def companions(self) -> dict[tuple[str, str], set[tuple[str, str]]]:
        """For each (relation, direction), those that leave the same nodes. Stands in for missing types."""
        graph = self.graph
        ways = [(name, direction) for name in self._samples for direction in ("out", "in")]
        ends = [distinct(e[rows]) for rows in self._samples.values() for e in (graph.sources, graph.targets)]
        if not ways:
            return {}
        columns = np.repeat(np.arange(len(ways)), [len(nodes) for nodes in ends])
        table = csr_array(
            (np.ones(len(columns)), (np.concatenate(ends), columns)), shape=(graph.node_count, len(ways))
        )
        found: dict[tuple[str, str], set[tuple[str, str]]] = {way: set() for way in ways}
        for first, second in zip(*(table.T @ table).nonzero(), strict=True):
            found[ways[first]].add(ways[second])
        return found

    @cached_property
    def traffic(self) -> dict[tuple[str, str, str], int]:
        """The number of edges of each (relation, direction, type reached)."""
        found: dict[tuple[str, str, str], int] = defaultdict(int)
        for r in self.graph.schema.relations:
            for direction, end in (
                ("out", r.target),
                ("in", r.source),
                ("both", r.target),
                ("both", r.source),
            ):
                found[r.name, direction, end] += r.count
        return dict(found)

    @cached_property
    def sides(self) -> dict[tuple[str, str], set[str]]:
        """The types that each (relation, direction) starts from."""
        found = defaultdict(set)
        for r in self.graph.schema.relations:
            found[r.name, "out"].add(r.source)
            found[r.name, "in"].add(r.target)
            found[r.name, "both"] |= {r.source, r.target}
        return dict(found)

    @cached_property
    def chains(self) -> dict[str, Chain]:
        return {chain.relation: chain for chain in chains_of(self.graph)}

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        graph = self.graph
        plain = embed([" ".join(label.words) for label in self.labels[: len(graph.relation_names)]])
        mutual = (plain @ embed(_MUTUAL).T).max(axis=1) > 0.55
        shapes, kinds = {}, kinds_of(graph)
        for name, edges in self._samples.items():
            sources, targets = distinct(graph.sources[edges]), distinct(graph.targets[edges])
            if len(graph.type_names) > 1:
                recursive = bool((kinds[graph.sources[edges]] == kinds[graph.targets[edges]]).any())
            else:
                recursive = int(np.isin(sources, targets).sum()) > 0.02 * min(len(sources), len(targets))
            numeric = (
                len(edges) > 0
                and kind_of(numbers_if_possible(graph.names.take(targets[:_SAMPLE]))) == "number"
            )
            row = self.row["relation", name]
            label = self.labels[row]
            both_ways = (mutual[row] and not _is_one_way(label)) or label.words[-1] == "with"
            both_ways = both_ways or any(forms_of(word) & MUTUAL_WORDS for word in label.words[:2])
            upward = _upward(graph, edges) if recursive else "out"
            shapes[name] = Shape(recursive, recursive and bool(both_ways), upward, numeric and not recursive)
        return shapes

    @cached_property
    def person_likeness(self) -> dict[str, float]:
        """How well "person" fits each type."""
        fits = self.affinities(["person"])[:, 0]
        return {kind: float(fits[self.row["type", kind]]) for kind in self.graph.type_names}

    @cached_property
    def values(self) -> dict[str, list[tuple[str, str]]]:
        """The short text values that a question may quote: normalised value -> (attribute, value)."""
        found = defaultdict(list)
        on_edges = {EDGE_PREFIX + name: column for name, column in self.graph.edge_attributes.items()}
        for name, column in {**self.graph.node_attributes, **on_edges}.items():
            if kind_of(column) != "text" or column.equals(self.graph.names):
                continue
            texts = pc.unique(present(column)[1])
            if len(texts) <= _MAX_VALUES:
                texts = texts.filter(pc.less_equal(pc.utf8_length(texts), 80))
                for key, value in zip(normalise(texts).to_pylist(), texts.to_pylist(), strict=True):
                    found[key].append((name, value))
        return dict(found)

    def _flag(self, name: str) -> Flag | None:
        column = self.graph.node_attributes.get(name)
        if column is None:
            # An edge that lacks a date cannot be told from its node's other edges, so no date is a flag here.
            return flag_of(name, (), self.graph.edge_attributes[name.removeprefix(EDGE_PREFIX)])
        return flag_of(name, self.labels[self.row["attribute", name]].words, column)

    def holds(self, word: str) -> bool:
        """Whether a label, a value or a name has this word."""
        key = " ".join(token.key for token in tokenise(word))
        return (
            stem(key) in self.stems
            or any(f" {key} " in f" {value} " for value in self.values)
            or len(self.graph.name_index.containing(key)) > 0
        )

    @cached_property
    def classifiers(self) -> list[int]:
        """The rows of the relations that put a node in a class."""
        relations = self.labels[: len(self.graph.relation_names)]
        return [row for row, label in enumerate(relations) if " ".join(label.words) in CLASSIFIERS]

    @cached_property
    def sexes(self) -> dict[str, Sex]:
        return sexes_in(self.graph, self.values)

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
            if self.shapes[r.name].numeric
            and (_years(r.example[1:]) or "year" in self.labels[self.row["relation", r.name]].words)
        }
        return frozenset(rows)


def _portrait(names: Sequence[str]) -> Vectors:
    total: Vectors = embed([name.replace("_", " ")[:80] for name in names]).sum(axis=0)
    total /= np.linalg.norm(total)
    return total


def _years(examples: Sequence[str]) -> bool:
    return all(len(text) == 4 and text.isdecimal() and 1400 <= int(text) <= 2100 for text in examples)


def _upward(graph: Graph, edges: Indices) -> str:
    most_out, most_in = (
        np.unique(ends[edges], return_counts=True)[1].max(initial=0)
        for ends in (graph.sources, graph.targets)
    )
    return "in" if most_in <= 2 < most_out else "out"


def _is_one_way(label: Label) -> bool:
    """The embedder finds "parent of" much like "sibling of", and "links to" like "linked to"."""
    unequal = any(forms_of(word) & (SENIORS | JUNIORS | {"uncle", "aunt"}) for word in label.content)
    return unequal or label.words[-1] == "from" or (label.words[-1] == "to" and label.content[-1][-1] == "s")


def _is_verbal(words: list[str]) -> bool:
    return words[-1] in PREPOSITIONS or words[0].endswith("ed")


def _same_root(first: str, second: str) -> bool:
    """Clipped and derived forms that a stemmer misses, such as config and configuration."""
    shortest = min(len(first.removesuffix("s")), len(second.removesuffix("s")))
    size = max(4, math.ceil(0.8 * shortest))
    return " " not in second and len(first) >= size and first[:size] == second[:size]


def _meanings(phrases: Sequence[str]) -> Vectors:
    """The embedder was made for sentences: words are told apart better in a few frames than alone."""
    texts = [frame.format(phrase) for phrase in ("thing", *phrases) for frame in _FRAMES]
    framed = embed(texts).reshape(len(phrases) + 1, len(_FRAMES), -1).sum(axis=1)
    vectors: Vectors = framed[1:] - 0.45 * framed[0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _rescale(cosines: Vectors, floor: Vectors) -> Vectors:
    """Unrelated words have a cosine near the floor, and synonyms of about 0.8."""
    scaled: Vectors = np.clip((cosines - floor) / (0.82 - floor), 0, 1)
    return scaled
