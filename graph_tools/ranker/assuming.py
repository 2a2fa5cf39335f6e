"""What a reading takes for granted, in words for whoever asked."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, call, steps_of
from graphwright.graph_tools.ranker.confidence import Inspection
from graphwright.graph_tools.ranker.coverage import best_fit, cover
from graphwright.graph_tools.ranker.english import PREPOSITIONS
from graphwright.graph_tools.stemming import stem


def assumptions_of(seen: Inspection) -> list[str]:
    return list(dict.fromkeys([*_names(seen), *_words(seen), *_directions(seen), *_paths(seen)]))


def _names(seen: Inspection) -> Iterator[str]:
    graph, draft = seen.vocabulary.graph, seen.best.draft
    for mention in sorted(draft.mentions, key=lambda mention: mention.start):
        meant = np.array([node for node in mention.nodes if node in draft.anchors][:1], dtype=np.int64)
        names = graph.names_of(meant) or [value for _, value in mention.values]
        if names and not mention.exact:
            yield f"{quoted(mention.text)} was read as {quoted(names[0][:100])}."
        elif len(meant) and len(mention.nodes) > 1:
            kind, node_id = graph.types_of(meant)[0], quoted(graph.ids_of(meant)[0][:100])
            yield (
                f"Of {len(mention.nodes):,} called {quoted(mention.text)}, "
                f"the {kind} with the id {node_id} was taken."
            )


def _words(seen: Inspection) -> Iterator[str]:
    """A label that the question does not spell: one of several dates, or a word's nearest meaning."""
    vocabulary, terms = seen.vocabulary, seen.terms()
    spelled = {stem(token.key) for token in seen.question.tokens}
    for slot in seen.best.draft.slots:
        label = vocabulary.labels[slot.label]
        name, key = quoted(label.name.removeprefix(EDGE_PREFIX)), {f"{label.kind} {label.name}"}
        words = set(map(stem, label.content))
        if (
            slot.label in vocabulary.dates
            and not words <= spelled
            and (others := _other_dates(seen, slot.label))
        ):
            yield f"The date used is {name}, not {' or '.join(others[:3])}."
        elif label.kind != "type" and slot.kind != "value" and words.isdisjoint(spelled):
            term = max(terms, key=lambda term: cover(term, key), default=None)
            if term and cover(term, key) >= max(0.15, best_fit(term) - 0.2) and len(vocabulary.labels) > 2:
                yield f"{quoted(term['text'])} was read as {name}."


def _other_dates(seen: Inspection, row: int) -> list[str]:
    vocabulary, name = seen.vocabulary, seen.vocabulary.labels[row].name
    types = [[a.name for a in kind.attributes] for kind in vocabulary.graph.schema.types]
    beside = dict.fromkeys(other for names in types if name in names for other in names if other != name)
    return [quoted(other) for other in beside if vocabulary.row["attribute", other] in vocabulary.dates]


def _directions(seen: Inspection) -> Iterator[str]:
    """A bare word such as `mentor` does not say which of its ends does what."""
    vocabulary = seen.vocabulary
    for slot in seen.best.draft.slots:
        label = vocabulary.labels[slot.label]
        if slot.kind == "hop" and slot.direction != "both" and vocabulary.shapes[label.name].recursive:
            bare = len(label.words) == 1 and not label.words[0].endswith(("s", "ed", *PREPOSITIONS))
            if bare:
                ends = "source to target" if slot.direction == "out" else "target to source"
                yield f"{quoted(label.name)} was followed from {ends}."


def _paths(seen: Inspection) -> Iterator[str]:
    graph, draft = seen.vocabulary.graph, seen.best.draft
    for step in steps_of(draft.program):
        if step.operation != "shortest_path":
            continue
        is_any = step.arguments[2] is None and len(graph.relation_names) > 1
        if step.arguments[3] != "both" or not is_any:
            if step.arguments[3] == "both" and graph.directed is not False:
                yield "The path may follow edges in either direction."
            continue
        yield "The path may follow any relation, in either direction."
        kinds = graph.types_of(np.array(draft.anchors, dtype=np.int64))
        for relation in [r.name for r in graph.schema.relations if [r.source] == [r.target] == kinds][:3]:
            if not _finds(seen, call("shortest_path", *step.inputs, relation, "out")):
                yield f"No path follows {quoted(relation)} alone, from source to target."


def _finds(seen: Inspection, program: Program) -> bool:
    try:
        return len(Interpreter(seen.vocabulary.graph).run(program)) > 0
    except ProgramError:
        return False
