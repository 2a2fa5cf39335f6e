import csv
import datetime as dt
import json
import random
from collections import Counter
from decimal import Decimal

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from exports import to_networkx

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
IDS = ["007", "7", "NA", "null", "a b", "a,b", 'say "hi"', "two\nlines", "é", "#1", "x;y"]
ATTRIBUTES = {
    "count": [0, -3],
    "share": [0.25, 1e-9],
    "open": [True, False],
    "day": [dt.date(2020, 2, 29)],
    "moment": [dt.datetime(2020, 1, 2, 3, 4, 5)],
    "tags": [["a", "b"], ["a,b"], []],
}


def random_graph(kind, seed):
    rng = random.Random(seed)
    used = rng.sample(sorted(ATTRIBUTES), rng.randint(0, 3))

    def attributes():
        return {name: rng.choice(ATTRIBUTES[name]) for name in used if rng.random() < 0.6}

    graph = kind()
    for node in rng.sample(IDS, rng.randint(1, len(IDS))):
        graph.add_node(node, name=rng.choice(IDS), type=rng.choice("PQ"), **attributes())
    for _ in range(rng.randint(0, 50)):
        graph.add_edge(*rng.choices(list(graph), k=2), relation=rng.choice("rs"), **attributes())
    return graph


def assert_same(graph, original):
    def edges(g):
        ends = tuple if g.is_directed() else frozenset
        return [(ends((u, v)), repr(sorted(data.items()))) for u, v, data in g.edges(data=True)]

    back = to_networkx(graph)
    assert list(back.nodes(data=True)) == list(original.nodes(data=True))
    assert Counter(edges(back)) == Counter(edges(original))


def write(path, columns, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*columns, *ATTRIBUTES])
        writer.writeheader()
        writer.writerows({k: json.dumps(v) if k == "tags" else v for k, v in row.items()} for row in rows)


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("seed", range(20))
def test_a_graph_survives_the_store_and_tables(kind, seed, tmp_path):
    original = random_graph(kind, seed)
    assert_same(load(original), original)

    write(tmp_path / "nodes.csv", ["id", "name", "type"], ({"id": n, **d} for n, d in original.nodes.items()))
    rows = ({"source": u, "target": v, **data} for u, v, data in original.edges(data=True))
    write(tmp_path / "edges.csv", ["source", "relation", "target"], rows)
    assert_same(load(tmp_path, directed=original.is_directed()), original)


@pytest.mark.parametrize("relations", [1, 127, 128, 300])
def test_the_arrays_are_sorted_narrow_and_agree_with_networkx(relations):
    original = nx.gnm_random_graph(40, 300, seed=relations, directed=True)
    for number, (_, _, data) in enumerate(original.edges(data=True)):
        data["relation"] = f"r{number % relations}"
    graph = load(original)
    keys = list(zip(graph.sources, graph.relations, graph.targets, strict=True))
    assert keys == sorted(keys)
    assert graph.sources.dtype == graph.in_edges.dtype == np.int32
    assert graph.relations.dtype == (np.int8 if relations < 128 else np.int16)
    assert graph.ids.type == graph.names.type == pa.large_string()
    for node in original:
        for way, edges in (("out", original.out_edges), ("in", original.in_edges)):
            expected = sorted([str(u), r, str(v)] for u, v, r in edges(node, data="relation"))
            assert sorted(graph.triples(graph.edges_at(np.array([node]), way))) == expected


def test_nodes_with_the_same_text_stay_apart():
    class Same:
        def __str__(self):
            return "1"

    graph = load(nx.path_graph([1, "1", "1 (int)", (0, 1), Same(), Same(), Same()]))
    ids = graph.ids.to_pylist()
    assert (len(set(ids)), graph.edge_count) == (7, 6)
    assert ids[1:4] == ["1", "1 (int)", "(0, 1)"]
    assert "4 nodes" in graph.notes[0]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ([1, 2.5], [1.0, 2.5]),
        ([1, "x"], ["1", "x"]),
        ([True, 2], ["True", "2"]),
        ([np.int8(1), float("nan")], [1, None]),
        ([2**70, 1], [Decimal(2**70), Decimal(1)]),
        ([np.array([0.5]), (1, 2)], [[0.5], [1.0, 2.0]]),
        ([{"b", "a"}, "c"], [["a", "b"], ["c"]]),
        ([{"k": [1]}, None], ['{"k": [1]}', None]),
        ([1j, "\ud800"], ["1j", "\\ud800"]),
        ([np.datetime64("2020-01-02"), None], [dt.date(2020, 1, 2), None]),
        ([dt.datetime.fromisoformat("2020-01-02T03:00+01:00")], ["2020-01-02T03:00:00+01:00"]),
    ],
)
def test_odd_attribute_values(given, stored):
    original = nx.Graph()
    original.add_nodes_from((node, {"v": value}) for node, value in enumerate(given))
    assert repr(load(original).node_attributes["v"].to_pylist()) == repr(stored)


def test_text_keys_of_a_multigraph_are_relations():
    graph = load(nx.MultiDiGraph([("a", "b", "likes", {}), ("a", "b", "knows", {})]))
    assert graph.relation_names == ("knows", "likes")


def test_an_empty_graph_loads_and_another_object_does_not():
    assert to_networkx(load(nx.Graph())).number_of_nodes() == 0
    with pytest.raises(InputError, match="this is a list"):
        load([(1, 2)])
