"""Tables that graph algorithms add for one question, since a small model writes SQL and nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.state import QuestionState
from graphwright.graph_tools.graph.schema import EDGE_PREFIX, Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.operations.networks import is_weight
from graphwright.graph_tools.query.program import Program, call, parse
from graphwright.graph_tools.query.sql.naming import snake, words_of

_FIGURES = {
    "pagerank": ("pagerank central centrality influential", "REAL", "the higher the value, the more central"),
    "betweenness": (
        "betweenness bottleneck broker",
        "REAL",
        "the higher the value, the more paths pass through",
    ),
    "communities": ("community cluster", "INT", "the value is the number of its community"),
    "components": ("disconnected island", "INT", "the value is the number of its connected component"),
}
_ANY_DEPTH = (
    "indirect indirectly transitive transitively recursively ultimately depth hops upstream downstream deep"
)
_CYCLES = "cycle cyclic circular loop"
_PATHS = "path route chain"


@dataclass(frozen=True)
class Derived:
    name: str
    program: Program
    definition: str


def derived_tables(state: QuestionState, context: CounselorContext) -> Iterator[Derived]:
    """A word that is also one of the graph's labels, as "route" may be, calls for no algorithm."""
    graph, question = context.graph, state["standalone"]
    labels = {word for name in (*graph.type_names, *graph.node_attributes) for word in stems(name)}
    asked = (stems(question) | stems(question.lower())) - labels
    if "betweenness" not in question.lower():
        asked -= stems("between")  # The two have one stem.
    recursive = {r.name: r for r in graph.schema.relations if r.source == r.target}
    relation = max(
        recursive, key=lambda name: (state["nearness"].get(name, 0), recursive[name].count), default=None
    )
    among = call("nodes", recursive[relation].source if relation and len(graph.type_names) > 1 else None)
    for name, (words, kind, meaning) in _FIGURES.items():
        if asked & stems(words) or (name == "components" and "connected component" in question.lower()):
            definition = f"CREATE TABLE {name} (name TEXT, type TEXT, value {kind}); -- {meaning}"
            yield Derived(name, call(name, among, relation), definition)
    if relation and asked & stems(_ANY_DEPTH):
        name, verb = f"{snake(relation)}_at_any_depth", " ".join(words_of(snake(relation)))
        columns = "source_name TEXT, target_name TEXT, hops INT"
        meaning = f"source_name {verb} target_name, directly (hops = 1) or indirectly (hops > 1)"
        yield Derived(
            name, call("distances", among, relation), f"CREATE TABLE {name} ({columns}); -- {meaning}"
        )
    if relation and asked & stems(_CYCLES):
        definition = "CREATE TABLE cycles (cycle TEXT, length INT); -- each circular chain"
        yield Derived("cycles", call("cycles", relation), definition)
    ends = [parse(fact["program"]) for fact in state["facts"] if fact["handle"].startswith("n")]
    if len(ends) == 2 and relation and stems(question) & stems(_PATHS):
        ends.sort(key=lambda end: question.lower().find(end.arguments[0].lower()))
        yield _best_path(ends, recursive[relation], state, context.graph)


def _best_path(ends: list[Program], relation: Relation, state: QuestionState, graph: Graph) -> Derived:
    """By the likeliest weight that the relation's own edges have, or else by the fewest steps."""
    own = (attribute.name.removeprefix(EDGE_PREFIX) for attribute in relation.attributes)
    weights = [name for name in own if is_weight(graph.edge_attributes[name])]
    way, meaning = (
        (relation.name, "out" if graph.directed else "both"),
        "the stops of the best path between the two",
    )
    if not weights:
        definition = f"CREATE TABLE best_path (name TEXT); -- {meaning}, in order"
        return Derived("best_path", call("shortest_path", *ends, *way), definition)
    weight = max(weights, key=lambda name: state["nearness"].get(EDGE_PREFIX + name, 0))
    meaning += f", with the total {snake(weight)} so far"
    definition = f"CREATE TABLE best_path (name TEXT, step INT, total REAL); -- {meaning}"
    return Derived("best_path", call("weighted_path", *ends, EDGE_PREFIX + weight, *way), definition)
