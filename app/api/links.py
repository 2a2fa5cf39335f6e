"""Missing links from Python."""

from __future__ import annotations

from typing import Any

from graphwright.api.counselor import run
from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.operations.lookup import Unresolved
from graphwright.graph_tools.query.program import call


def likely_links(graph: Any, node: str | int, relation: str | None = None, *, k: int = 10) -> dict[str, Any]:
    """What a node, given by its id or name, should be linked to and is not. No model is needed.

    `links` has each `target`'s id, with its `name`, the `relation`, a `score` and a `reason`. The other
    fields are those of `run`. With no `relation`, it is the one that the node has most of.
    """
    graph = load(graph)
    index = graph.unified.name_index
    match = index.find(str(node))
    if not match.exact or len(match.nodes) != 1:
        several = match.exact and len(match.nodes) > 1
        nearest = match.nodes if several else index.nearest(str(node))
        raise Unresolved(graph.unified, str(node), nearest, ambiguous=several)
    start = program_for(graph.unified, int(match.nodes[0]))
    result = run(graph, call("likely_links", start, relation, k=k).text)
    fields = ("target", *result["table"]["columns"][1:])
    return {"links": [dict(zip(fields, row, strict=True)) for row in result["table"]["rows"]], **result}
