"""What a program reads, looks for and does, so that it can be held against the question."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.embeddings import common_words
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of, numbers_if_possible
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import Program, steps_of
from graphwright.graph_tools.query.results import Nodes, Table, Values, nodes_behind
from graphwright.graph_tools.ranker.english import label_words

_WALKS = "reachable shortest_path weighted_path distances paths components cut_off weak_points"
_ACTS = {
    "number": "count count_edges degree tally count_paths most_common distances triangles",
    "tally": "count count_edges degree tally count_paths most_common triangles",
    "each": "count_edges degree tally count_paths",
    "extreme": "top sort most_common shortest_path weighted_path paths",
    "order": "top sort most_common shortest_path weighted_path paths",
    "not": "difference cut_off",
    "only": "difference",
    "absence": "difference cut_off",
    "edge": f"{_WALKS} neighbors degree count_edges relations_between communities pagerank betweenness "
    "cycles triangles",
    "reach": f"{_WALKS} cycles",
    "cycle": "cycles",
    "total": "weighted_path",
}
_SEARCHES = {
    "search": "search about mention discuss describe concern regarding topic subject relevant",
    "similar": "similar like alike resemble closest",
}
"""Beside its text, the words for what each does. The best come first, so it also serves for "most"."""
_CONDITIONS = {
    "where": "only",
    "through": "only",
    "avoid": "not absence",
    "in_time": "compare order",
    "cost": "total",
    "max_cost": "compare",
    "hops": "compare",
    "min_hops": "compare not",
}
"""The acts of a walk that has each argument."""
_CHOICES = {
    "sum": "total",
    "mean": "mean",
    "min": "extreme",
    "max": "extreme",
    "!=": "not",
    "contains": "text",
}
_CHOICES |= dict.fromkeys(("<", "<=", ">", ">="), "compare")
_RANKING = ("top", "sort", "aggregate", "weighted_path")
_TIME = re.compile(r"\b\d{4}\b|\d[:/]\d|\d-\d+-\d")
_SAMPLE = 1000


@dataclass(frozen=True)
class Field:
    """A type, a relation or an attribute that is read, or else an operation or a key column."""

    kind: str
    label: str
    name: str
    """As the program has it, which for a column may differ from the graph's label."""
    owner: str | None = field(default=None, compare=False)
    """The table of a column."""
    is_measured: bool = field(default=False, compare=False)
    """Things are ranked or compared by it."""
    is_date: bool = field(default=False, compare=False)

    @property
    def key(self) -> str:
        """Such as "relation orbits"."""
        return f"{self.kind} {self.label}"

    @property
    def is_id(self) -> bool:
        last = self.words[-1] if self.words else ""
        return self.kind != "type" and (last == "id" or (last.endswith("id") and last not in common_words()))

    @cached_property
    def words(self) -> tuple[str, ...]:
        labels = label_words([self.name, self.label.removeprefix(EDGE_PREFIX)])
        return tuple(dict.fromkeys(word for words in labels for word in words))


@dataclass
class Reads:
    fields: list[Field] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    numbers: set[float] = field(default_factory=set)
    acts: set[str] = field(default_factory=set)
    """What it does, by the names in `grammar.ASKS_FOR`."""
    gives: set[str] = field(default_factory=set)
    """The types of the result, if that is a set of nodes or their count."""
    counts: bool = False
    """Its last step is `count`."""
    given: list[Field] = field(default_factory=list)
    """The columns behind a query's own. The parts of a formula are not among them."""
    dates: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each date column that a query reads, with the other dates of its table."""
    formulas: list[str] = field(default_factory=list)
    """A query's arithmetic on several columns."""
    joins: int = 0
    parts: int = 0
    groups: int = 0

    @property
    def labels(self) -> set[str]:
        return {field.key for field in self.fields if field.kind in ("type", "relation", "attribute")}

    @property
    def follows_unnamed(self) -> bool:
        """Whether it follows edges, and none that has a name."""
        named = any(f.kind == "relation" and f.label != DEFAULT_RELATION for f in self.fields)
        return "edge" in self.acts and not named


def reads_of(program: Program, interpreter: Interpreter) -> Reads:
    """For a program that runs."""
    found, graph, result = Reads(), interpreter.graph, interpreter.run(program)
    for step in steps_of(program):
        if step.operation == "sql":
            from graphwright.graph_tools.accounting.queries import add_query

            add_query(found, step.arguments[0], graph)
        elif step.operation == "cypher":
            from graphwright.graph_tools.accounting.cypher import add_cypher

            add_cypher(found, step.arguments[0], graph)
        else:
            _add_step(found, step, interpreter)
    # The answer's own evidence shows which kinds of node and edge it is about.
    evidence = evidence_of(graph, result)
    nodes = np.append(
        graph.name_index.rows_of_ids(list(evidence.names)), nodes_behind(result).members[:_SAMPLE]
    )
    found.fields += [Field("type", kind, kind) for kind in graph.all_types_of(nodes.astype(np.int64))]
    found.fields += [
        Field("relation", name, name) for name in {graph.spelling("relation", e[1]) for e in evidence.edges}
    ]
    found.counts = program.operation == "count"
    counted = interpreter.run(program.inputs[0]) if found.counts else result
    if isinstance(counted, Nodes):
        found.gives = set(graph.all_types_of(counted.members[:_SAMPLE]))
    if not len(result) or any(_TIME.search(str(c)) for cells in _columns(result) for c in cells[:5]):
        found.acts.add("time")
    kinds = [kind_of(numbers_if_possible(cells)) for cells in _columns(result)]
    if "number" in kinds:
        found.acts.add("number")
    if not len(result) or not kinds or len(kinds) > 1 or kinds[0] not in ("number", "date"):
        found.acts.add("words")
    if kinds[1:]:
        found.acts.add("columns")
    if len(result) != 1:
        found.acts.add("each")
    found.fields = list(dict.fromkeys(sorted(found.fields, key=lambda each: not each.is_measured)))
    return found


def cells_of(graph: Graph, attribute: str) -> pa.Array | None:
    return graph.node_attributes.get(
        attribute, graph.edge_attributes.get(attribute.removeprefix(EDGE_PREFIX))
    )


def _columns(result: object) -> Iterator[pa.Array]:
    if isinstance(result, Values):
        yield result.values[:_SAMPLE]
    elif isinstance(result, Table):
        yield from (column.combine_chunks() for column in result.data.slice(0, _SAMPLE).columns)


def _add_step(found: Reads, step: Program, interpreter: Interpreter) -> None:
    graph, name = interpreter.graph, step.operation
    found.acts |= {act for act, operations in _ACTS.items() if name in operations.split()}
    found.fields += [Field("operation", word, word) for word in _SEARCHES.get(name, name).split()]
    if name in ("pagerank", "betweenness"):
        found.fields.append(Field("operation", "", "centrality"))
    if name == "components" and step.arguments[2] != "both":
        found.acts.add("cycle")
    found.acts |= {"extreme", "order"} if name in _SEARCHES else set()
    given = {p.kind: value for p, value in zip(OPERATIONS[name].parameters, step.arguments, strict=True)}
    for parameter, value in zip(OPERATIONS[name].parameters, step.arguments, strict=True):
        found.acts.update(_CONDITIONS.get(parameter.name, "").split() if value is not None else ())
        if value is None or parameter.kind == "result":
            continue
        if parameter.name in ("where", "through"):
            from graphwright.graph_tools.accounting.queries import add_condition

            add_condition(found, value, graph, given.get("relation"), on_edges=parameter.name == "where")
        elif parameter.kind in ("type", "relation", "attribute"):
            label = graph.spelling(parameter.kind, value)
            cells = cells_of(graph, label)
            is_date = cells is not None and kind_of(cells) == "date"
            ranks = (
                name in _RANKING
                or parameter.name in ("cost", "in_time")
                or _CHOICES.get(given.get("choice") or "") == "compare"
            )
            found.fields.append(Field(parameter.kind, label, value, None, ranks, is_date))
        elif parameter.kind == "choice":
            found.acts |= {_CHOICES[value]} if value in _CHOICES else set()
        elif isinstance(value, str):
            found.texts.append(value)
        else:
            found.numbers.add(float(value))
            found.acts |= {"not"} if not value else set()
            found.acts |= {"absence"} if not value and not given.get("attribute") else set()
    result = interpreter.run(step)
    if isinstance(result, Nodes) and len(result):
        members = result.members[:_SAMPLE]
        found.fields += [Field("type", kind, kind) for kind in graph.all_types_of(members)]
        found.texts += graph.names_of(members) if name == "retrieve" else []
    elif given.get("relation"):
        ends = {
            end for r in graph.schema.relations if r.name == given["relation"] for end in (r.source, r.target)
        }
        found.fields += [Field("type", kind, kind) for kind in sorted(ends)]
    walked = {part.arguments[:3] for part in step.inputs if part.operation == "reachable"}
    if name == "intersect" and len(walked) == 2 and len({each[:2] for each in walked}) == 1:
        found.acts.add("cycle")  # It goes from a node and comes back to it.
    if name == "neighbors" and step.inputs[0].operation == "neighbors":
        found.acts.add("reach")
