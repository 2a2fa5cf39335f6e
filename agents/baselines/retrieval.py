"""The nodes that a question is about, and their text. Only a shortlist of a large graph is embedded."""

from __future__ import annotations

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.embeddings import embed
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.names import SEMANTIC_LIMIT, normalise
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import spell
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.previews import clip

NODES, NEIGHBORS = 5, 100
_SHORTLIST, _NAME_WORDS, _SEARCH_WORDS = 100, 30, 24


def retrieve(graph: Graph, question: str) -> list[int]:
    """Nodes that are named outright come first, and the nearest in meaning fill the other places."""
    words = str(normalise([question])[0].as_py()).split()
    pool = np.arange(graph.node_count) if graph.node_count <= SEMANTIC_LIMIT else _shortlist(graph, words)
    vectors = embed([question, *(node_text(graph, int(node)) for node in pool)])
    nearest = pool[np.argsort(-(vectors[1:] @ vectors[0]), kind="stable")[:NODES]]
    return list(dict.fromkeys([*_named(graph, words), *nearest.tolist()]))[:NODES]


def node_text(graph: Graph, node: int) -> str:
    kind = ", ".join(map(quoted, graph.types_at(node)))
    head = f"{_name(graph, node)} (type {kind}, id {quoted(clip(graph.ids[node].as_py(), 200))})"
    return "; ".join([head, *_attributes(dict(graph.node_attributes), node)])


def edge_texts(graph: Graph, node: int) -> list[str]:
    """A line for each relation and direction at the node, with its full count."""
    here, lines = np.array([node]), []
    sides = [(graph.edges_at(here, "out"), graph.targets), (graph.edges_at(here, "in"), graph.sources)]
    columns, arrow = dict(graph.edge_attributes), "--" if graph.directed is False else "->"
    for edges, ends in sides:
        for code in np.unique(graph.relations[edges]):
            group = edges[graph.relations[edges] == code]
            shown = [
                _name(graph, ends[edge])
                + (f" ({'; '.join(on)})" if (on := _attributes(columns, edge)) else "")
                for edge in group[:NEIGHBORS]
            ]
            others = f"[{len(group):,} in all: {', '.join(shown)}]"
            pair = (_name(graph, node), others)
            source, target = pair if ends is graph.targets else pair[::-1]
            lines.append(f"{source} --{quoted(graph.relation_names[code])}{arrow} {target}")
    return lines


def _name(graph: Graph, node: int) -> str:
    return quoted(clip(graph.names[node].as_py(), 300))


def _attributes(columns: dict[str, pa.Array], row: int) -> list[str]:
    values = {name: column[row].as_py() for name, column in columns.items()}
    return [f"{quoted(k)}: {quoted(clip(spell(v), 1000))}" for k, v in values.items() if v is not None][:40]


def _named(graph: Graph, words: list[str]) -> list[int]:
    """Longest names first. A name inside a longer one does not count."""
    found: list[int] = []
    taken: set[int] = set()
    for size in range(min(len(words), _NAME_WORDS), 0, -1):
        for start in range(len(words) - size + 1):
            span = range(start, start + size)
            if taken.isdisjoint(span):
                nodes = graph.name_index.by_name.rows(" ".join(words[start : start + size]))
                found += nodes[:3].tolist()
                taken.update(span if len(nodes) else ())
    return found


def _shortlist(graph: Graph, words: list[str]) -> Indices:
    """The nodes whose names or text hold the question's rarest words."""
    texts = [column for column in graph.node_attributes.values() if pa.types.is_large_string(column.type)]
    scores = np.zeros(graph.node_count)
    for word in sorted(dict.fromkeys(words), key=len, reverse=True)[:_SEARCH_WORDS]:
        for column in (graph.name_index.plain_names, *texts):
            holds = pc.match_substring(column, word, ignore_case=True).fill_null(False)
            hits = np.flatnonzero(holds.to_numpy(zero_copy_only=False))
            scores[hits] += math.log(graph.node_count / max(len(hits), 1))
    return np.argsort(-scores, kind="stable")[:_SHORTLIST]
