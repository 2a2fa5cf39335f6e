"""Graph algorithms in the guise of tables, for a model that writes SQL and nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graphwright.graph_tools.graph.arrays import Direction
from graphwright.graph_tools.query.guidance.chains import Chain, verb_of
from graphwright.graph_tools.query.guidance.guide import Guide, stems
from graphwright.graph_tools.query.sql.catalog import EITHER_WAY
from graphwright.graph_tools.query.sql.naming import snake
from graphwright.graph_tools.query.sql.tables import View

ANY_DEPTH, CYCLES = "_at_any_depth", "cycles"
COLUMNS = ("name", "value", "hops", "source_name", "target_name", "cycle", "length")
FIGURES = {
    "pagerank": ("pagerank central centrality influential", "REAL", "the higher the value, the more central"),
    "betweenness": (
        "betweenness bottleneck broker",
        "REAL",
        "the higher the value, the more paths pass through",
    ),
    "communities": ("community cluster", "INT", "the value is the number of its community"),
    "components": ("disconnected island", "INT", "the value is the number of its connected component"),
}
"""The words that call for each, its type and its meaning."""

_DEEP = (
    "indirect indirectly transitive transitively recursively ultimately depth hops upstream downstream deep"
)
_LOOPS = "cycle cyclic circular loop"


@dataclass(frozen=True)
class Computed:
    """For one question. `mutual` has the relations that hold both ways, though each pair is listed once."""

    guide: Guide
    mutual: Sequence[str]
    nearness: Mapping[str, float]

    @property
    def chain(self) -> Chain | None:
        """The one that is meant where a table's name does not say."""
        return max(self.guide.chains, key=lambda chain: self.nearness.get(chain.relation, 0), default=None)

    def either_way(self, view: View) -> str:
        name = view.name.removesuffix(EITHER_WAY) + EITHER_WAY
        is_mutual = view.holds == "edges" and self.direction(view.label) == "both"
        return name if is_mutual and name in self.guide.catalog.tables else view.name

    def direction(self, relation: str | None) -> Direction:
        return "both" if self.guide.graph.directed is False or relation in self.mutual else "out"

    def lines(self, tables: Iterable[str], question: str) -> list[str]:
        """A mutual relation is shown from both ends, under its plain name."""
        names = [self.either_way(self.guide.catalog.tables[table]) for table in tables]
        return [line.replace(f"{EITHER_WAY} (", " (", 1) for line in self.guide.lines(names, question)]

    def called_for(self, question: str) -> Iterator[str]:
        """A word that is also one of the graph's labels, as "cluster" may be, calls for no algorithm."""
        graph = self.guide.graph
        labels = {word for name in (*graph.type_names, *graph.node_attributes) for word in stems(name)}
        asked = (stems(question) | stems(question.lower())) - labels
        if "betweenness" not in question.lower():
            asked -= stems("between")  # The two have one stem.
        for name, (words, kind, meaning) in FIGURES.items():
            if asked & stems(words) or (name == "components" and "connected component" in question.lower()):
                yield f"CREATE TABLE {name} (name TEXT, type TEXT, value {kind}); -- {meaning}"
        if self.chain and asked & stems(_DEEP):
            name, verb = snake(self.chain.relation) + ANY_DEPTH, verb_of(self.chain.relation)
            meaning = f"source_name {verb} target_name, directly (hops = 1) or indirectly (hops > 1)"
            yield f"CREATE TABLE {name} (source_name TEXT, target_name TEXT, hops INT); -- {meaning}"
        if self.chain and asked & stems(_LOOPS):
            yield f"CREATE TABLE {CYCLES} (cycle TEXT, length INT); -- each circular chain"
