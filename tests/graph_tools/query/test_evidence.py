from itertools import pairwise

import networkx as nx
import pytest

from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.evidence import EVIDENCE_LIMIT, evidence_of
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call, parse


def proof(graph, text, *limit):
    return evidence_of(graph, Interpreter(graph).run(parse(text)), *limit)


def random_program(world, depth):
    """Only operations that more facts cannot undo, so that a part of the graph can prove the answer."""
    if not depth:
        return world.some()[1]
    inner = random_program(world, depth - 1)
    match world.random.choice(["neighbors", "neighbors", "filter", "union", "intersect"]):
        case "neighbors":
            return call("neighbors", inner, *world.way())
        case "filter":
            return call("filter", inner, "size", ">", 0)
        case name:
            return call(name, inner, random_program(world, depth - 1))


def evaluate(world, graph, program):
    first, *rest = (evaluate(world, graph, a) if a in program.inputs else a for a in program.arguments)
    match program.operation:
        case "retrieve":
            return {first}
        case "neighbors":
            return {far for _, far, _ in world.hops(first, *rest, within=graph)}
        case "filter":
            return {node for node, size in world.values(first, "size", within=graph) if size > 0}
    return first | rest[0] if program.operation == "union" else first & rest[0]


def subgraph(world, evidence):
    """The evidence alone as a graph, each fact of it checked against the original."""
    graph = type(world.nx)()
    graph.add_nodes_from(world.nx.nodes)
    for source, relation, target in evidence.edges:
        assert relation in [data["relation"] for data in world.nx[source][target].values()]
        graph.add_edge(source, target, relation=relation)
    for fact in evidence.values:
        assert str(world.nx.nodes[fact["node"]][fact["attribute"]]) == fact["value"]
        graph.nodes[fact["node"]][fact["attribute"]] = int(fact["value"])
    return graph


def test_the_answer_follows_from_the_evidence_alone(world):
    for _ in range(40):
        program = random_program(world, world.random.randint(1, 4))
        answer = set(world.answer(program))
        assert answer == evaluate(world, world.nx, program)
        evidence = evidence_of(world.graph, world.run(program))
        assert evidence.total == len(evidence.edges)
        assert evaluate(world, subgraph(world, evidence), program) == answer
        assert evidence_of(world.graph, world.run(call("count", program))) == evidence


def test_a_degree_and_a_path_follow_from_their_evidence(world):
    for _ in range(15):
        (nodes, start), (_, end), way = world.some(), world.some(), world.way()
        degrees = call("degree", start, *way)
        shown = subgraph(world, evidence_of(world.graph, world.run(degrees)))
        recounted = [(n, len({far for _, far, _ in world.hops([n], *way, within=shown)})) for n in nodes]
        assert sorted(recounted) == world.pairs(degrees)
        path = call("shortest_path", start, end, *way)
        edges = evidence_of(world.graph, world.run(path)).edges
        assert [{a, b} for a, _, b in edges] == [set(step) for step in pairwise(world.answer(path))]


def test_dead_ends_are_left_out_and_values_are_shown(studio):
    evidence = proof(studio, 'neighbors(filter(neighbors(retrieve("ana")), "year", "<", 1991), "issued_by")')
    assert evidence.edges == [["ana", "plays_on", "Record::R1"], ["Record::R1", "issued_by", "north"]]
    assert evidence.values == [{"node": "Record::R1", "attribute": "year", "value": "1990"}]
    assert evidence.names == {"ana": "Ana Núñez", "Record::R1": "First Light", "north": "North Sound"}


@pytest.mark.parametrize(
    "text",
    [
        'filter(neighbors(retrieve("a")), "edge.km", ">", 5)',
        'filter(feature(neighbors(retrieve("a")), "edge.km"), comparison=">", value=5)',
    ],
)
def test_edges_that_fail_a_filter_are_not_evidence(text):
    roads = [("a", "b", {"relation": "road", "km": 9}), ("a", "b", {"relation": "rail", "km": 2})]
    evidence = proof(load(nx.MultiDiGraph(roads)), text)
    assert evidence.edges == [["a", "road", "b"]]
    assert evidence.values == [{"edge": ["a", "road", "b"], "attribute": "km", "value": "9"}]


@pytest.mark.parametrize("limit", [2, 7, 100, EVIDENCE_LIMIT])
def test_past_the_cap_whole_chains_are_kept(limit):
    graph = load(nx.DiGraph([e for i in range(800) for e in [("hub", f"m{i}"), (f"m{i}", f"leaf{i // 2}")]]))
    text = 'neighbors(neighbors(retrieve("hub"), direction="out"), direction="out")'
    evidence = proof(graph, text, limit)
    assert evidence.total == 1600
    assert limit / 3 <= len(evidence.edges) <= limit
    shown = nx.DiGraph([(source, target) for source, _, target in evidence.edges])
    assert nx.descendants(shown, "hub") == set(shown) - {"hub"}
    assert all(node.startswith("leaf") for node in shown if not shown.out_degree(node))
