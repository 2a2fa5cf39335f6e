"""A program in plain English, for people and for models too small to read programs."""

from __future__ import annotations

from typing import Any

from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.values import spell
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.query.program import Program
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.ranker.english import PREPOSITIONS, label_words
from graphwright.graph_tools.ranker.flags import ANY_DATE

_COMPARISONS = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "contains": "contains",
}
_FUNCTIONS = {"sum": "total", "mean": "average", "min": "lowest", "max": "highest"}
_MEASURES = {
    "distances": "the number of steps to each node from",
    "pagerank": "the PageRank of",
    "betweenness": "the betweenness of",
    "components": "the connected group of",
    "communities": "the community of",
    "triangles": "the number of triangles at",
}
_CONDITIONS = {
    "min_hops": "in at least {} steps",
    "hops": "in up to {} steps",
    "cost": "by the total {}",
    "max_cost": "which is at most {}",
    "weight": "weighted by {}",
    "where": "using only edges where {}",
    "through": "passing only nodes where {}",
    "avoid": "without {}",
    "in_time": "with the edges in order of {}",
}
_ATTRIBUTES = ("cost", "weight", "in_time")


def phrase(interpreter: Interpreter, program: Program) -> str:
    """A noun phrase for the result of a program that runs."""
    said: list[Any] = [phrase(interpreter, a) if isinstance(a, Program) else a for a in program.arguments]
    names = [parameter.name for parameter in OPERATIONS[program.operation].parameters]
    given = {name: value for name, value in zip(names, said, strict=True) if value is not None}
    given.pop("hops" if program.operation == "reachable" else "", None)
    conditions = [
        form.format(_words(value) if name in _ATTRIBUTES else clip(spell(value), 300))
        for name, form in _CONDITIONS.items()
        if (value := given.get(name)) is not None and (name, program.operation) != ("weight", "weighted_path")
    ]
    return ", ".join([_plainly(interpreter, program, said), *conditions])


def _plainly(interpreter: Interpreter, program: Program, said: list[Any]) -> str:
    match program.operation, said:
        case "retrieve", _:
            result = interpreter.run(program)
            assert isinstance(result, Nodes)
            return clip(interpreter.graph.names_of(result.members)[0], 80)
        case "nodes", [node_type]:
            return f"every {_words(node_type or 'node')}"
        case "neighbors", [of, relation, direction, _]:
            return _hop(_noun(interpreter, program), of, relation, direction)
        case "reachable", [of, relation, direction, _, hops, *_]:
            depth = f"in up to {hops} steps" if hops else "directly or indirectly"
            return f"{_hop(_noun(interpreter, program), of, relation, direction)}, {depth}"
        case "degree", [of, relation, _, node_type]:
            return f"the number of {_words(node_type or relation or 'direct')} links of {of}"
        case "search", [text, k, node_type, among]:
            return f'the {k} best matches for "{clip(text, 200)}"{_within(node_type, among)}'
        case "likely_links", [of, relation, _, _, k]:
            return f"the {k} likeliest missing {_words(relation or 'direct')} links of {of}"
        case "similar", [of, k, node_type, among]:
            return f"the {k} most like {of}{_within(node_type, among)}"
        case "relations_between", [first, second]:
            return f"the relations between {first} and {second}"
        case "sql", [query, *inputs]:
            from graphwright.graph_tools.query.sql.wording import query_in_words

            return clip(query_in_words(query, inputs), 2000)
        case "cypher", [query]:
            from graphwright.graph_tools.query.cypher.wording import cypher_in_words

            return clip(cypher_in_words(query), 2000)
        case "shortest_path", [start, end, *_]:
            return f"the shortest path from {start} to {end}"
        case "weighted_path", [start, end, weight, *_]:
            return f"the path from {start} to {end} with the lowest total {_words(weight)}"
        case "nodes_in", [of, *_]:
            return f"the nodes among {of}"
        case "count_edges", [of, relation, *_]:
            return f"the number of {_words(relation or 'direct')} edges of {of}"
        case "paths", [start, end, _, _, k, *_]:
            return f"the {f'{k} best ' if k else ''}paths from {start} to {end}"
        case "cycles", [relation, _, of, *_]:
            return f"the cycles of {_words(relation or 'direct')} links{f' through {of}' if of else ''}"
        case "cut_off", [of, *_]:
            return f"what is cut off from {of or 'the rest'}"
        case "weak_points", [_, kind, _]:
            return f"the {kind} whose loss would split the network"
        case operation, [of, relation, *_] if operation in _MEASURES:
            along = f", along {_words(relation)} links" if relation else ""
            return f"{_MEASURES[operation]} {of or 'every node'}{along}"
        case "feature", [of, attribute]:
            return f"the {_words(attribute)} of {of}"
        case "filter", [of, attribute, ">=", date, _] if date == ANY_DATE:
            return f"{of}, where the {_words(attribute or 'value')} is given"
        case "filter", [of, attribute, comparison, value, other]:
            wanted = other or clip(spell(value), 80)
            return f"{of}, where the {_words(attribute or 'value')} {_COMPARISONS[comparison]} {wanted}"
        case (("sort" | "top"), [of, attribute, order, *limit]):
            which = f"the {limit[0]}" if limit and limit[0] else "those"
            end = "highest" if order == "descending" else "lowest"
            return f"{of}, keeping {which} with the {end} {_words(attribute or 'value')}"
        case "intersect", [first, second]:
            return f"both {first} and {second}"
        case "union", [first, second]:
            return f"either {first} or {second}"
        case "difference", [first, second]:
            return f"{first}, except {second}"
        case "count", [of]:
            return f"the number of {of.removeprefix('the ')}"
        case "exists", [of]:
            return f"whether anything is {of}"
        case (("tally" | "count_paths"), [of]):
            return f"how often each occurs among {of}"
        case "most_common", [of, limit]:
            return f"the {f'{limit} ' if limit else ''}most common among {of}"
        case "aggregate", [of, function]:
            return f"the {_FUNCTIONS[function]} {of.removeprefix('the ')}"
    return program.text


def _noun(interpreter: Interpreter, program: Program) -> str:
    result, graph = interpreter.run(program), interpreter.graph
    types = graph.types_of(result.members) if isinstance(result, Nodes) and len(graph.type_names) > 1 else []
    return " or ".join(map(_words, types[:2]))


def _within(node_type: str | None, among: str | None) -> str:
    return (f", of type {_words(node_type)}" if node_type else "") + (f", among {among}" if among else "")


def _hop(noun: str, of: str, relation: str | None, direction: str) -> str:
    words = _words(relation or "linked to").split()
    verb, subject = " ".join(words), f"the {noun} that" if noun else "what"
    if words[-1] in PREPOSITIONS and not words[0].endswith("s"):
        verb = f"is {verb}"
    elif not words[0].endswith(("s", "ed")):
        if direction == "in":
            return f"the {noun or 'one'} whose {verb} is {of}"
        return f"the {verb} of {of}"
    return f"{subject} {of} {verb}" if direction == "out" else f"{subject} {verb} {of}"


def _words(label: str) -> str:
    return clip(" ".join(label_words([label.removeprefix(EDGE_PREFIX)])[0]) or label.strip() or "link", 60)
