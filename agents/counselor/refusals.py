"""The ways to decline a question. Each gives its true cause."""

from __future__ import annotations

from collections.abc import Sequence

from graphwright.agents.counselor.state import Proposal, Suggestion, declining
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import compare, kind_of
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.previews import clip


def unresolved(error: Unresolved) -> Proposal:
    suggestions = [Suggestion(id=s["id"], name=s["name"], type=s["type"]) for s in error.suggestions]
    if error.status == "ambiguous":
        return declining("ambiguous", "several_entities", str(error), suggestions)
    return declining("not_found", "no_such_entity", str(error), suggestions)


def unknown_name(graph: Graph, name: str) -> Proposal:
    name, index = clip(name, 300), graph.name_index
    match = index.find(name)
    texts = (column for column in graph.node_attributes.values() if kind_of(column) == "text")
    if (len(match.nodes) == 1 and match.exact) or (
        not match.exact and any(compare(column, "=", name).any() for column in texts)
    ):
        text = f"The graph has {quoted(name)}, but I could not read what is asked about it."
        return declining("gave_up", "not_understood", text)
    several = len(match.nodes) > 1 and match.exact
    return unresolved(
        Unresolved(graph, name, match.nodes if several else index.nearest(name), ambiguous=several)
    )


def inexpressible(words: Sequence[str] = ()) -> Proposal:
    """Only words that nothing in the graph fits can show that it lacks something."""
    if not words:
        return not_understood(by_model=True)
    what = f"is named like {_parts(words)}"
    text = f"The graph does not seem to hold this: none of its types, relations and attributes {what}."
    return declining("gave_up", "cannot_express", text)


def not_understood(ignored: Sequence[str] = (), *, by_model: bool = False) -> Proposal:
    part = f": the best reading leaves out {_parts(ignored)}" if ignored else " surely enough"
    advice = "Other words, or a larger model, might do." if by_model else "A language model might."
    return declining("gave_up", "not_understood", f"I could not read this question{part}. {advice}")


def _parts(words: Sequence[str]) -> str:
    return ", ".join(quoted(clip(word, 60)) for word in words[:4])
