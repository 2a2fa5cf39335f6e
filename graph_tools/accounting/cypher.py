"""What a Cypher query reads, looks for and does."""

from __future__ import annotations

from graphwright.graph_tools.accounting.usage import Field, Reads
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import kind_of
from graphwright.graph_tools.query.cypher.expressions import whole_number
from graphwright.graph_tools.query.cypher.syntax import Syntax, parse, variables

_EXTREMES = "key min max shortest"
_COMPARISONS = "< <= > >="
_NEGATIONS = "not_ not_label <> != none is_null false"
_ACTS = {
    "number": f"count_all count size length sum avg {_EXTREMES} {_COMPARISONS}",
    "tally": "count_all count size length",
    "total": "count_all count sum reduce +",
    "mean": "avg /",
    "median": "percentilecont percentiledisc",
    "extreme": _EXTREMES,
    "order": "key",
    "compare": _COMPARISONS,
    "not": _NEGATIONS,
    "only": f"{_NEGATIONS} all",
    "absence": f"{_NEGATIONS} all",
    "each": "grouped subquery pattern_list /",
    "text": "starts ends contains =~ substring left right",
    "formula": "- /",
    "edge": "edge",
    "reach": "repeated",
    "cycle": "ring",
}
"""Each by the kinds of syntax, the functions and the signs that do it."""
_NAMED = ("function", "subquery", "quantifier", "boolean", "comparison", "text_test", "plus", "times")
_AGGREGATES = ("count", "sum", "avg", "min", "max", "collect")


def add_cypher(found: Reads, text: str, graph: Graph) -> None:
    query = parse(text)
    parts = list(query.iter_subtrees())
    signs = {part.children[0] for part in parts if part.data in _NAMED}
    # The length of a relationship is not the function of that name.
    signs |= {"repeated" if part.data in ("length", "repeat") else str(part.data) for part in parts}
    edges = {part.children[0].children[0] for part in query.find_data("detail") if part.children[0]}
    measured = _measured(query)
    for part in parts:
        match part.data, part.children:
            case "text", [value]:
                found.texts.append(value)
            case "integer" | "float", [digits]:
                number = float(digits) if part.data == "float" else int(digits, 0)
                found.numbers.add(
                    -number if any(p.children[0] is part for p in query.find_data("negative")) else number
                )
            case "length" | "repeat", _:
                found.numbers |= {whole_number(digits) for digits in part.children if digits[0].isdigit()}
            case "label" | "either", names:
                for name in names:
                    kind = "type" if name in graph.as_written.type_names else "relation"
                    found.fields.append(Field(kind, graph.spelling(kind, name), name))
            case "property", [of, key]:
                found.fields.append(_field(graph, key, not edges.isdisjoint(variables(of)), key in measured))
            case "entry" | "picked", [key, *_]:
                found.fields.append(_field(graph, key, False, False))
            case "function", [name, *_] if name in ("size", "length"):
                found.fields.append(Field("operation", "", "length"))
            case "chain", steps:
                ends = [node.children[0] for node in steps[::2] if node.children[0]]
                signs |= {"ring"} if len(set(ends)) < len(ends) else set()
            case "items", items if items[1:] and any(map(_is_aggregate, part.iter_subtrees())):
                signs.add("grouped")
                found.groups += 1
    hops = len(list(query.find_data("edge")))
    signs |= {"repeated"} if hops > 1 else set()
    found.acts |= {act for act, doing in _ACTS.items() if not signs.isdisjoint(doing.split())}
    found.joins += hops
    found.parts += len(list(query.find_data("projection")))
    returned = query.children[0].children[-1].children[2]
    found.given += [_field(graph, part.children[1], False, False) for part in returned.find_data("property")]


def _is_aggregate(part: Syntax) -> bool:
    return part.data == "count_all" or (part.data == "function" and part.children[0] in _AGGREGATES)


def _measured(query: Syntax) -> set[str]:
    """The properties that rows are ranked or compared by, also under another name."""
    parts = list(query.find_data("key"))
    parts += [p for p in query.find_data("function") if p.children[0] in ("min", "max")]
    parts += [p for p in query.find_data("compare") if p.children[1].children[0] in _COMPARISONS.split()]
    names = {name for part in parts for name in variables(part)}
    parts += [item for item in query.find_data("item") if not names.isdisjoint(variables(item.children[1]))]
    return {read.children[1] for part in parts for read in part.find_data("property")}


def _field(graph: Graph, key: str, of_edge: bool, is_measured: bool) -> Field:
    of_edge = key in graph.edge_attributes and (of_edge or key not in graph.node_attributes)
    cells = (graph.edge_attributes if of_edge else graph.node_attributes).get(key)
    if cells is None:
        return Field("key" if key in ("id", "name") else "operation", "", key, None, is_measured)
    return Field("attribute", EDGE_PREFIX * of_edge + key, key, None, is_measured, kind_of(cells) == "date")
