"""Finds the text for a question, and cuts it to what a reader has room for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import Inquiry, Passage
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.results import Values
from graphwright.graph_tools.search.words import terms_in

if TYPE_CHECKING:
    from graphwright.graph_tools.search.ranking import Hit

TOPICAL = 10
_BREAK = re.compile(
    r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[ev]\.g)(?<!\bi\.e)(?<!\bMrs)[.!?][\"')\]\u201d]*(?=\s+[^\sa-z])"
    r"|[\u3002\uff01\uff1f]|(?=\n\s*[\n#*|-])|(?m:^#+ .*)"
)
_PART = re.compile(r"(?s)\S.{0,498}(?:\Z|(?=\s))|\S{1,500}")
_HEADING = re.compile(r"#+ .*")
_LONGEST = 20_000
_EDGES, _GROUPS, _MEMBERS, _GLIMPSE = 5, 8, 3, 250
_REPORT = "community_report"

Source = tuple[int, int | None, list[str]]
"""A node, the edge at it whose text this is, and the texts."""


def spans_in(text: str) -> list[tuple[int, int]]:
    """Where each sentence is. One that is very long counts as several."""
    ends = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    parts = (part for start, end in pairwise(ends) for part in _PART.finditer(text, start, end))
    return [(part.start(), part.start() + len(part[0].rstrip())) for part in parts]


def sentences_of(passage: Passage) -> list[str]:
    return [text[start:end] for text in passage["texts"] for start, end in spans_in(text)]


def gathered(inquiry: Inquiry, rooms: Sequence[int], context: CounselorContext) -> Inquiry:
    """With its searches done, and their passages added."""
    graph, passages, notes = context.graph, list(inquiry["passages"]), list(inquiry["notes"])
    if inquiry["kind"] == "whole" and not inquiry["searched"]:
        passages, notes = _overview(context)
    else:
        for text in inquiry["searches"]:
            held = {(passage["id"], str(passage["edge"])) for passage in passages}
            new: list[tuple[Source, Passage]] = []
            sizes = [_GLIMPSE] * TOPICAL if inquiry["kind"] == "topic" else rooms
            for source in _sources(text, inquiry, len(sizes), context, notes):
                passage = _passage(graph, source)
                if (key := (passage["id"], str(passage["edge"]))) not in held and source[2]:
                    held.add(key)
                    new.append((source, passage))
            # The sentence that names another passage is often the step to it.
            names = " ".join(passage["name"] for _, passage in new[: len(sizes)])
            terms = set(terms_in(text)), set(terms_in(names))
            for (source, passage), room in zip(new, sizes, strict=False):
                passages.append(passage | {"texts": _excerpts(source[2], room, *terms)})
    searched = [*inquiry["searched"], *inquiry["searches"]]
    return inquiry | {"passages": passages, "notes": notes, "searches": [], "searched": searched}


def _sources(
    text: str, inquiry: Inquiry, count: int, context: CounselorContext, notes: list[str]
) -> Iterator[Source]:
    from graphwright.graph_tools.search.ranking import search

    graph, prose = context.graph, context.prose
    if not inquiry["searched"] and inquiry["kind"] in ("about", "between"):
        edges = inquiry["nodes"]
        if inquiry["kind"] == "about":
            yield from ((node, None, prose.of_node(node)) for node in inquiry["nodes"])
            edges = prose.edges_between(np.array(inquiry["nodes"]), None)[:_EDGES]
        yield from ((int(graph.sources[edge]), edge, prose.of_edge(edge)) for edge in edges)
        return
    among = None if inquiry["type"] is None else graph.nodes_of_type(inquiry["type"])
    found = search(graph, text[:2000], count, among)
    notes += [found.note] if found.note and found.note not in notes else []
    for hit in found.hits:
        if hit.edge is not None and inquiry["kind"] != "topic":
            yield int(graph.sources[hit.edge]), hit.edge, prose.of_edge(hit.edge)
        texts = [_near(cell, hit) for cell in prose.of_node(hit.node)]
        # A paper with no abstract may still be on the topic.
        yield hit.node, None, texts or graph.names_of(np.array([hit.node])) * (inquiry["kind"] == "topic")


def _near(cell: str, hit: Hit) -> str:
    """Of a whole book, the part around what was found."""
    return cell[max(0, cell.find(hit.text) - _LONGEST // 2) :] if len(cell) > _LONGEST else cell


def _passage(graph: Graph, source: Source) -> Passage:
    node, edge, _ = source
    ends = np.array([node] if edge is None else [node, graph.targets[edge]])
    triple = None if edge is None else graph.triples(np.array([edge]))[0]
    name = ", ".join(name[:150] for name in graph.names_of(ends))
    return Passage(id=graph.ids_of(ends)[0], name=name, edge=triple, texts=[], group=0)


def _excerpts(
    cells: list[str], room: int, asked: Collection[str] = (), near: Collection[str] = ()
) -> list[str]:
    """The sentences that fit best, as they are written and in their order. Neighbours stay joined."""
    spans = [(n, *span) for n, cell in enumerate(cells) for span in spans_in(cell[:_LONGEST])]
    spans = [span for span in spans if not _HEADING.fullmatch(cells[span[0]], *span[1:])] or spans
    terms = [set(terms_in(cells[n][start:end])) for n, start, end in spans]
    worth = {
        t: (1 if t in asked else 0.5) / sum(t in own for own in terms)
        for t in {*asked, *near} & set().union(*terms)
    }
    scores = [sum(worth.get(term, 0) for term in sorted(own)) + (at == 0) for at, own in enumerate(terms)]
    kept: list[int] = []
    for at in sorted(range(len(spans)), key=lambda at: -scores[at]):
        if (size := spans[at][2] - spans[at][1]) <= room or not kept:
            kept.append(at)
            room -= size
        elif not asked:
            break
    runs: list[list[int]] = []
    for at in sorted(kept):
        if at - 1 in kept and spans[at - 1][0] == spans[at][0]:
            runs[-1][2] = spans[at][2]
        else:
            runs.append(list(spans[at]))
    return [cells[n][start:end] for n, start, end in runs]


def _overview(context: CounselorContext) -> tuple[list[Passage], list[str]]:
    """An index's own reports, or else the best linked members of the largest communities."""
    graph, prose = context.graph, context.prose

    def passage(node: int, room: int, group: int) -> Passage:
        texts = _excerpts(prose.of_node(node, first="summary")[:1], room)
        return _passage(graph, (node, None, [])) | {"texts": texts, "group": group}

    if _REPORT in graph.type_names:
        reports = [node for node in graph.nodes_of_type(_REPORT).tolist() if prose.of_node(node)]
        levels, ranks = ({node: _number(graph, name, node) for node in reports} for name in ("level", "rank"))
        top = min(levels.values(), default=0)
        if reports := sorted(
            (node for node in reports if levels[node] == top), key=lambda node: -ranks[node]
        ):
            note = (
                f"This is from the {_GROUPS} highest ranked of {len(reports):,} top-level community reports."
            )
            return [passage(node, 1000, 0) for node in reports[:_GROUPS]], [note] * (len(reports) > _GROUPS)
    try:
        found = context.toolbox.interpreter.run(call("communities", call("nodes")))
    except ProgramError as error:
        return [], [str(error)]
    assert isinstance(found, Values) and found.owners is not None
    has_text = prose.holders[found.owners]
    nodes, groups = found.owners[has_text], np.asarray(found.values)[has_text]
    numbers, sizes = np.unique(groups, return_counts=True)
    passages, largest = [], np.argsort(-sizes, kind="stable")[:_GROUPS]
    for group, at in enumerate(largest, 1):
        members = nodes[groups == numbers[at]]
        central = members[np.argsort(-graph.degrees[members], kind="stable")[:_MEMBERS]]
        passages += [passage(node, _GLIMPSE, group) for node in central.tolist()]
    note = (
        f"This is from {len(passages)} well-linked nodes of the {len(largest)} largest communities, "
        f"which hold {sizes[largest].sum():,} of the {len(nodes):,} nodes with text."
    )
    return passages, [note]


def _number(graph: Graph, attribute: str, node: int) -> float:
    value = graph.node_attributes[attribute][node].as_py() if attribute in graph.node_attributes else 0
    return value if isinstance(value, int | float) else 0
