"""Every edge and every label arrives, and is counted once, as NetworkX and pandas count them."""

import random
import unicodedata
from collections import Counter

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import graphwright as gw
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, build_graph
from graphwright.graph_tools.labelling.task import of_type
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.mutual import Mutual

NESTED = [["Person"], ["Actor", "Person"], ["Person", "Director"], ["Actor", "Director", "Person"]]
OVERLAPPING = [["Actor"], ["Director"], ["Actor", "Director"]]
NO_EDGES = EdgeColumns(pa.array([], pa.string()), pa.array([], pa.string()))


def built(labels, edges, directed=True, names=None):
    """`edges` are rows of source, target, relation and maybe weight."""
    columns = [pa.array(column) for column in zip(*edges, strict=True)]
    nodes = NodeColumns(pa.array(list(labels)), names and pa.array(names), pa.array(list(labels.values())))
    weights = {"weight": columns[3]} if columns[3:] else {}
    return build_graph(nodes, EdgeColumns(*columns[:3], weights), directed=directed, origin="test")


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


@pytest.fixture(scope="module", params=range(8))
def world(request, tmp_path_factory):
    seed, rng = request.param, random.Random(request.param)
    choices = [*(NESTED if seed & 1 else OVERLAPPING), ["Film"], ["__Entity__"]]
    labels = {f"n{i}": {*choices[i % len(choices)], *["__Entity__"] * rng.randint(0, 1)} for i in range(18)}
    labels = {node: rng.sample(sorted(own), len(own)) for node, own in labels.items()}
    edges = [
        (*rng.choices(list(labels), k=2), rng.choice(["paid", "met"]), rng.randint(1, 3)) for _ in range(60)
    ]
    edges += rng.choices(edges, k=20)
    names = [rng.choice("ABCDEFG") for _ in labels] if seed & 4 else None
    graph = gw.save(built(labels, edges, bool(seed & 2), names), tmp_path_factory.mktemp("world") / "store")
    return graph, labels, pd.DataFrame(edges, columns=["source", "target", "relation", "weight"])


def test_a_node_has_all_its_labels(world):
    graph, labels, _ = world
    assert {node: set(own) for node, own in rows(graph, "SELECT id, types FROM nodes")} == {
        node: set(own) for node, own in labels.items()
    }
    assert all(
        own == "__Entity__" or graph.types_at(n)[0] != "__Entity__"
        for n, own in enumerate(map("".join, labels.values()))
    )
    assert {t.name: t.count for t in graph.schema.types} == Counter(x for own in labels.values() for x in own)
    for label in graph.type_names:
        expected = sorted(node for node, own in labels.items() if label in own)
        assert sorted(gw.run(graph, f'feature(nodes("{label}"), "id")')["answer"]) == expected
        assert sorted(gw.sql(graph, f'SELECT id FROM "{label}"')["answer"]) == expected
        assert sorted(graph.ids.filter(of_type(graph, label.lower())).to_pylist()) == expected
        assert [
            node
            for node in sorted(labels)
            if len(graph.name_index.find(node, label).nodes) and graph.name_index.find(node, label).exact
        ] == expected


def test_each_edge_is_counted_once(world):
    graph, _, edges = world
    assert graph.edge_count == sum(r.count for r in graph.schema.relations) == len(edges)
    tables = Guide(graph).catalog.tables
    for relation, own in edges.groupby("relation"):
        expected = [[len(own), own.weight.sum()]]
        assert rows(graph, f"SELECT count(*), sum(weight) FROM {relation}") == expected
        parts = [name for name in tables if f"_{relation}_" in name and not name.endswith("_either_way")]
        union = " UNION ALL ".join(f"SELECT weight FROM {name}" for name in parts)
        assert rows(graph, f"SELECT count(*), sum(weight) FROM ({union})") == expected
        assert gw.sql(graph, f"SELECT sum(weight) FROM {relation}")["evidence_total"] == len(own)


def test_each_nodes_edges_are_those_of_networkx(world):
    graph, labels, edges = world
    oracle = nx.MultiDiGraph() if graph.directed else nx.MultiGraph()
    oracle.add_edges_from(edges[edges.relation == "paid"][["source", "target"]].values.tolist())
    reached = {node: [far for _, far in oracle.edges(node)] for node in oracle}
    table = "paid" if graph.directed else "paid_either_way"
    expected = {node: len(far) for node, far in reached.items() if far}
    assert dict(rows(graph, f"SELECT source, count(*) FROM {table} GROUP BY 1")) == expected
    counts = (
        'sql("SELECT id, value FROM input1 WHERE value > 0", count_edges(nodes(), "paid", "out", "Director"))'
    )
    expected = Counter(node for node, own in reached.items() for far in own if "Director" in labels[far])
    assert dict(gw.run(graph, counts)["table"]["rows"]) == expected


def test_the_tables_of_types_that_share_nodes_join_with_their_relations():
    labels = {"Ann": ["Actor", "Person"], "Bo": ["Director", "Actor", "Person"], "Cy": ["Person"]}
    labels |= {"Oslo": ["City"], "Rome": ["City"], "Tides": ["Film"], "Dunes": ["Film"]}
    edges = [("Ann", "Oslo", "born_in"), ("Bo", "Oslo", "born_in"), ("Cy", "Rome", "born_in")]
    edges += [(who, film, "acted_in") for who in ("Ann", "Bo") for film in ("Tides", "Dunes")]
    graph = built(labels, edges)
    assert rows(graph, "SELECT name, city_name FROM actor ORDER BY 1") == [["Ann", "Oslo"], ["Bo", "Oslo"]]
    joined = "SELECT film_name FROM director JOIN acted_in ON person_name = name ORDER BY 1"
    assert rows(graph, joined) == [["Dunes"], ["Tides"]]


def test_a_label_that_every_node_has_beside_another_is_not_the_main_type():
    graph = built({"a": ["Base", "Dog"], "b": ["Base", "Cat"]}, [("a", "b", "chases")])
    assert rows(graph, "SELECT type FROM nodes") == [["Dog"], ["Cat"]]


@pytest.mark.parametrize(
    ("listed", "edges"),
    [
        ("ab1 ba1 bc2 cb2", 2),
        ("ab1 ab1 ba1 ba1 aa1", 3),
        ("ab1 ba1 bc2", 3),
        ("ab1 ba2", 2),
        ("ab1 ab1 ba1", 3),
        ("ab1 bc1 ca1", 3),
    ],
)
def test_an_undirected_list_is_halved_only_if_it_has_every_edge_both_ways(listed, edges, content):
    given = [(a, b, "met", int(weight)) for a, b, weight in listed.split()]
    labels = {node: ["Person"] for node in "abc"}
    assert built(labels, given, None).edge_count == len(given)
    graph = built(labels, given, False)
    assert graph.edge_count == edges
    assert content(gw.load(built(labels, given, None), directed=False)) == content(graph)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT sum(weight) FROM met", [[3]]),
        ("SELECT source_name, target_name FROM met ORDER BY weight DESC LIMIT 2", [["b", "c"], ["a", "b"]]),
        ("SELECT sum(weight) FROM met WHERE source_name = 'b'", [[3]]),
        ("SELECT target_name FROM met WHERE source_name = 'c'", [["b"]]),
        ("SELECT count(DISTINCT source_name) FROM met", [[3]]),
    ],
)
def test_a_small_models_query_sees_a_mutual_link_from_both_ends_only_if_it_starts_from_one(query, expected):
    graph = built({node: ["Person"] for node in "abc"}, [("a", "b", "met", 1), ("b", "c", "met", 2)], False)
    rewriter = Mutual(Guide(graph), [])
    assert rows(graph, rewriter.rewritten(query).sql("duckdb")) == expected


def test_rows_of_one_id_are_merged_if_they_only_fill_each_others_gaps():
    cells = {"pay": pa.array([None, 7, 5, 5]), "tags": pa.array([["x"], None, None, ["x"]])}
    types = pa.array([["A"], None, ["B"], ["A"]])
    nodes = NodeColumns(pa.array(list("abaa")), pa.array([None, "Bo", None, "Ann"]), types, cells)
    graph = build_graph(nodes, NO_EDGES, directed=None, origin="test")
    assert rows(graph, "SELECT name, types FROM nodes") == [["Ann", ["A", "B"]], ["Bo", ["node"]]]
    assert {name: c.to_pylist() for name, c in graph.node_attributes.items()} == {
        "pay": [5, 7],
        "tags": [["x"], None],
    }


@pytest.mark.parametrize("role", ["names", "types", "attributes"])
def test_rows_of_one_id_that_disagree_stop_the_load(role):
    column = pa.array([None, "p", "q", "r"])
    nodes = NodeColumns(pa.array(list("abaa")), **{role: {"x": column} if role == "attributes" else column})
    with pytest.raises(gw.InputError, match=r"id 'a' .*'q' \(node row 3\) and 'r' \(node row 4\)"):
        build_graph(nodes, NO_EDGES, directed=None, origin="test")


@pytest.mark.parametrize("listed", [(), ("NFC",), ("NFD",), ("NFD", "NFC")])
def test_ids_that_differ_only_in_unicode_form_are_one_node(listed):
    forms = {form: unicodedata.normalize(form, "José 한") for form in ("NFC", "NFD")}
    nodes = NodeColumns(pa.array([*(forms[form] for form in listed), "Bob", "Cy"])) if listed else None
    edges = EdgeColumns(pa.array([forms["NFC"], "Cy"]), pa.array(["Bob", forms["NFD"]]))
    graph = build_graph(nodes, edges, directed=None, origin="test")
    assert graph.node_count == 3
    assert sorted(gw.run(graph, f'neighbors(retrieve("{forms["NFC"]}"))')["answer"]) == ["Bob", "Cy"]


@pytest.mark.parametrize(
    ("end", "meant"), [("7", "'007'"), ("12.0", "'12'"), ("ann ", "'Ann'"), ("Bo Ek", "by name")]
)
def test_an_end_that_nearly_names_a_listed_node_stops_the_load(end, meant):
    nodes = NodeColumns(pa.array(["007", "12", "Ann"]), pa.array([None, "Bo Ek", None]))
    edges = EdgeColumns(pa.array(["007", "12"]), pa.array(["stranger", end]))
    with pytest.raises(gw.InputError, match=meant):
        build_graph(nodes, edges, directed=None, origin="test")


def test_questions_see_every_label():
    labels = {
        "Ada": ["Person", "Actor"],
        "Ben": ["Actor", "Director", "Person"],
        "Cleo": ["Person", "Director"],
    }
    edges = [("Ada", "Tides", "acted_in"), ("Ben", "Tides", "acted_in"), ("Cleo", "Tides", "directed")]
    counselor = gw.graph_counselor(built(labels | {"Tides": ["Movie"]}, edges), "none")
    expected = {
        "How many directors are there?": ["2"],
        "Which directors acted in Tides?": ["Ben"],
        "Which actors are directors?": ["Ben"],
    }
    assert {asked: counselor.invoke({"question": asked})["answer"] for asked in expected} == expected
