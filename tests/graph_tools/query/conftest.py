import datetime as dt
import random
from dataclasses import dataclass

import networkx as nx
import pytest

from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.results import answer_of

TYPES = ("ant", "bee", "cat")
RELATIONS = ("likes", "owes", "sees")


@dataclass
class World:
    """A random typed multigraph, in NetworkX as the oracle and in the store. Names are ids."""

    nx: nx.MultiGraph
    random: random.Random

    def __post_init__(self):
        self.graph = load(self.nx)
        self.run = Interpreter(self.graph).run

    def answer(self, program):
        return answer_of(self.graph, self.run(program))

    def pairs(self, program):
        result = self.run(program)
        return sorted(zip(self.graph.ids_of(result.owners), result.values.to_pylist(), strict=True))

    def some(self):
        """A few nodes, and a program that gives them."""
        nodes = self.random.sample(sorted(self.nx), self.random.randint(1, 6))
        program = call("retrieve", nodes[0])
        for node in nodes[1:]:
            program = call("union", program, call("retrieve", node))
        return nodes, program

    def way(self):
        return self.random.choice([None, *RELATIONS]), self.random.choice(["out", "in", "both"])

    def hops(self, nodes, relation=None, direction="both", node_type=None, within=None):
        """Each (origin, node reached, edge data). A self-loop is one hop."""
        graph = self.nx if within is None else within
        found = []
        for source, target, data in graph.edges(data=True):
            ways = {"out": {(source, target)}, "in": {(target, source)}}
            ends = ways.get(direction) if graph.is_directed() else None
            for near, far in ends or ways["out"] | ways["in"]:
                typed = node_type in (None, self.nx.nodes[far]["type"])
                if near in nodes and relation in (None, data["relation"]) and typed:
                    found.append((near, far, data))
        return found

    def values(self, nodes, attribute, within=None):
        graph = self.nx if within is None else within
        cells = [(node, graph.nodes[node].get(attribute, [])) for node in nodes]
        return [(node, v) for node, cell in cells for v in (cell if isinstance(cell, list) else [cell])]


def _attributes(rng):
    return {
        "size": rng.randint(-3, 6),
        "score": rng.choice([0.1 + 0.2, 1 / 3, -2.5, 4.0, 1e-7]),
        "colour": rng.choice(["red", "dark red", "blue", "écru"]),
        "tags": rng.sample(["p", "q", "r", "s"], rng.randint(1, 3)),
        "born": dt.date(rng.randint(1999, 2002), rng.randint(1, 2), 5),
        "tame": rng.random() < 0.5,
    }


@pytest.fixture(scope="module", params=range(8))
def _random_graph(request):
    rng = random.Random(request.param)
    graph = nx.MultiDiGraph() if request.param % 2 else nx.MultiGraph()
    for i in range(rng.randint(12, 30)):
        kept = {k: v for k, v in _attributes(rng).items() if i < len(TYPES) or rng.random() < 0.75}
        graph.add_node(f"n{i}", type=TYPES[i % len(TYPES)], **kept)
    nodes = list(graph)[:-1]  # The last node is isolated.
    # Every relation joins every ordered pair of types, so that the schema rules out no hop.
    edges = [(a, b, relation) for a in nodes[:3] for b in nodes[3:6] for relation in RELATIONS]
    edges += [(*rng.choices(nodes, k=2), rng.choice(RELATIONS)) for _ in range(rng.randint(15, 60))]
    edges += [(node, node, rng.choice(RELATIONS)) for node in rng.sample(nodes, 3)] + edges[-4:]
    for serial, (source, target, relation) in enumerate(edges):
        weight = {"weight": rng.randint(1, 5)} if rng.random() < 0.8 else {}
        graph.add_edge(source, target, relation=relation, serial=serial, **weight)
    return graph, request.param


@pytest.fixture
def world(_random_graph):
    graph, seed = _random_graph
    return World(graph, random.Random(seed))


@pytest.fixture(scope="session")
def studio():
    """A small model-written graph of musicians, records and labels."""
    graph = nx.MultiDiGraph()
    people = [("ana", "Ana Núñez", "Lima"), ("bo", "Bo Lindqvist", "Oslo"), ("cy", "Cy Okafor", "Lima")]
    people += [("di", "Di Marsh", "Cork"), ("di2", "Di Marsh", "Oslo"), ("ed", "Ed Okafor", "Cork")]
    for node, name, city in people:
        graph.add_node(node, name=name, type="musician", city=city)
    records = [
        ("First Light", 1990, 10.0, ["folk", "jazz"], "vinyl", "north", ["ana", "bo"]),
        ("Harbour Songs", 1995, 20.0, ["folk"], "tape", "north", ["ana", "bo", "cy"]),
        ("Night Train 2", 1995, None, ["folk", "jazz", "soul"], "vinyl", "south", ["ana"]),
        ("Automobile", 2001, 6.0, ["soul"], "vinyl", "south", ["cy", "di"]),
        ("Embers", 2004, 9.0, ["rock"], "tape", "west", ["di", "ed"]),
    ]
    for label in ("north", "south", "west"):
        graph.add_node(label, name=f"{label.title()} Sound", type="label")
    graph.nodes["north"]["founded"] = dt.date(1980, 3, 1)
    for i, (name, year, price, styles, medium, label, players) in enumerate(records, 1):
        facts = {"year": year, "price": price, "styles": styles, "medium": medium, "live": i == 2}
        notes = f"<p>Recorded in room {i} (upstairs).</p>"
        graph.add_node(f"Record::R{i}", name=name, type="record", notes=notes, serial=f"{700 + i}", **facts)
        graph.add_edge(f"Record::R{i}", label, relation="issued_by")
        graph.add_edges_from((player, f"Record::R{i}", {"relation": "plays_on"}) for player in players)
    for a, b in [(1, 4), (2, 4), (3, 4), (1, 2), (3, 2), (4, 5), (5, 1), (5, 2), (5, 4)]:
        graph.add_edge(f"Record::R{a}", f"Record::R{b}", relation="samples")
    return load(graph)
