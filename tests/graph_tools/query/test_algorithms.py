"""The algorithms against NetworkX, on random typed multigraphs."""

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.program import call

EVERY = call("nodes")


def simple(world, relation, direction, weighted=False):
    found = nx.DiGraph()
    found.add_nodes_from(world.nx)
    hops = [hop for hop in world.hops(world.nx, relation, direction) if not weighted or "weight" in hop[2]]
    for near, far, data in sorted(hops, key=lambda hop: -hop[2].get("weight", 0)):
        found.add_edge(near, far, **({"weight": data["weight"]} if weighted else {}))
    return found


def groups(pairs):
    return [{node for node, number in pairs if number == n} for n in sorted({number for _, number in pairs})]


@pytest.mark.parametrize("weight", [None, "weight"])
def test_centralities(world, weight):
    for relation, direction in (world.way() for _ in range(2)):
        every = nx.MultiDiGraph(nx.create_empty_copy(world.nx))
        every.add_edges_from(
            h for h in world.hops(world.nx, relation, direction) if not weight or weight in h[2]
        )
        lightest = simple(world, relation, direction, bool(weight))
        for name, scores in (
            ("pagerank", nx.pagerank(every, weight=weight, tol=1e-12, max_iter=1000)),
            ("betweenness", nx.betweenness_centrality(lightest, weight=weight)),
        ):
            found = dict(world.pairs(call(name, EVERY, relation, direction, weight)))
            assert found == pytest.approx(scores, abs=1e-6)


def test_a_result_says_whether_weights_were_used():
    graph = nx.Graph(
        [(0, 1, {"weight": 9}), (2, 3, {"weight": 9}), (1, 2, {"weight": 1}), (3, 0, {"weight": 1})]
    )
    assert "used no weights" in gw.run(graph, "count(top(pagerank(nodes())))")["evidence_note"]
    weighed = gw.run(graph, 'communities(nodes(), weight="edge.weight")')
    assert '"weight" as the strengths' in weighed["evidence_note"]
    assert [row[1] for row in weighed["table"]["rows"]] == [1, 1, 2, 2]


def test_components_and_communities(world):
    relation, direction = world.way()
    found = groups(world.pairs(call("components", EVERY, relation, direction)))
    assert set(map(frozenset, found)) == set(
        map(frozenset, nx.strongly_connected_components(simple(world, relation, direction)))
    )
    assert list(map(len, found)) == sorted(map(len, found), reverse=True)
    plain = nx.MultiGraph(nx.create_empty_copy(world.nx))
    plain.add_edges_from((a, b) for a, b, name in world.nx.edges(data="relation") if relation in (None, name))
    ours = nx.community.modularity(plain, groups(world.pairs(call("communities", EVERY, relation))))
    assert ours > nx.community.modularity(plain, nx.community.greedy_modularity_communities(plain)) - 0.05


def test_weighted_paths_and_their_evidence(world):
    for _ in range(10):
        (start, end), (relation, direction) = world.random.sample(sorted(world.nx), 2), world.way()
        oracle = simple(world, relation, direction, weighted=True)
        ends = call("retrieve", start), call("retrieve", end)
        result = world.run(call("weighted_path", *ends, "edge.weight", relation, direction))
        names, totals = (result.data[column].to_pylist() for column in ("name", "total"))
        if not nx.has_path(oracle, start, end):
            assert names == []
            continue
        assert (
            totals[-1]
            == nx.path_weight(oracle, names, "weight")
            == nx.dijkstra_path_length(oracle, start, end)
        )
        assert (names[0], names[-1], evidence_of(world.graph, result).total) == (start, end, len(names) - 1)


def test_distances(world):
    (nodes, program), (relation, direction) = world.some(), world.way()
    lengths = dict(nx.all_pairs_shortest_path_length(simple(world, relation, direction)))
    expected = [f"{a} | {b} | {hops}" for a in nodes for b, hops in lengths[a].items() if hops]
    assert sorted(world.answer(call("distances", program, relation, direction))) == sorted(expected)


def test_cycles_are_closed_paths_and_miss_no_node_that_lies_on_one(world):
    oracle = simple(world, "owes", "out")
    rings = [
        text.split(" -> ") for text in world.run(call("cycles", "owes", 100_000)).data["cycle"].to_pylist()
    ]
    assert all(
        nx.is_path(oracle, ring) and ring[0] == ring[-1] and len(set(ring)) == len(ring) - 1 for ring in rings
    )
    if world.nx.is_directed():
        parts = nx.strongly_connected_components(oracle)
    else:
        parts = (part for part in nx.biconnected_components(oracle.to_undirected()) if len(part) > 2)
    on_one = {node for part in parts if len(part) > 1 for node in part} | set(nx.nodes_with_selfloops(oracle))
    assert {node for ring in rings for node in ring} == on_one


def test_parallel_edges_and_the_relations_between_nodes(world):
    (nodes, program), (others, second), (relation, direction) = world.some(), world.some(), world.way()
    counts = [(node, len(world.hops([node], relation, direction))) for node in sorted(nodes)]
    assert world.pairs(call("count_edges", program, relation, direction)) == counts
    between = {data["relation"] for _, far, data in world.hops(nodes) if far in others}
    assert set(world.answer(call("relations_between", program, second))) == between


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ('weighted_path(retrieve("0"), retrieve("1"), "edge.cost")', "negative"),
        ('weighted_path(retrieve("0"), retrieve("1"), "edge.time")', 'Their numbers are "cost"'),
        ('pagerank(nodes(), "likes")', "no relation"),
        ("cycles()", "more than 1,000 cycles"),
        ('paths(retrieve("0"), retrieve("1"))', "more than 1,000 paths"),
        ('reachable(retrieve("0"), where="price > 1")', "price"),
        ('reachable(retrieve("0"), where="true GROUP BY 1")', "one expression"),
        ('reachable(retrieve("0"), where="true; SELECT 1")', "single SELECT"),
        ('reachable(retrieve("0"), through="id IN (FROM read_csv(\'x\'))")', "cannot be used|own tables"),
        ('reachable(retrieve("0"), max_cost=3)', "needs a cost"),
    ],
)
def test_what_cannot_be_computed_is_refused(program, words):
    graph = nx.complete_graph(9, nx.DiGraph)
    nx.set_edge_attributes(graph, -1, "cost")
    with pytest.raises(gw.InputError, match=words):
        gw.run(graph, program)
