"""Every operation against NetworkX or plain Python, on random typed multigraphs."""

import datetime as dt
import operator
import statistics
from collections import Counter

import networkx as nx
import pytest

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.previews import preview
from graphwright.graph_tools.query.program import call

ROUNDS = range(15)
ORDERINGS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SCALARS = ("size", "score", "colour", "born", "tame")
EVERYTHING = call("nodes")


def test_retrieve_and_nodes(world):
    assert world.answer(EVERYTHING) == list(world.nx)
    for node, node_type in world.nx.nodes(data="type"):
        assert world.answer(call("retrieve", node, node_type)) == [node]
        assert world.answer(call("nodes", node_type)) == [
            other for other, kind in world.nx.nodes(data="type") if kind == node_type
        ]


def test_neighbors_and_degree(world):
    for _ in range(60):
        (nodes, start), way = world.some(), (*world.way(), world.random.choice([None, "ant", "cat"]))
        pairs = {(near, far) for near, far, _ in world.hops(nodes, *way)}
        assert sorted(world.answer(call("neighbors", start, *way))) == sorted({far for _, far in pairs})
        degrees = Counter(near for near, _ in pairs)
        assert world.pairs(call("degree", start, *way)) == sorted((node, degrees[node]) for node in nodes)


def test_set_algebra_count_and_exists(world):
    for _ in ROUNDS:
        (a, first), (b, second) = world.some(), world.some()
        for name, expected in [
            ("intersect", [node for node in a if node in b]),
            ("difference", [node for node in a if node not in b]),
            ("union", list(dict.fromkeys(a + b))),
        ]:
            program = call(name, first, second)
            assert world.answer(program) == expected
            assert world.answer(call("count", program)) == [str(len(expected))]
            assert world.answer(call("exists", program)) == [str(bool(expected))]


def test_reachable(world):
    for _ in range(60):
        (nodes, start), way = world.some(), world.way()
        kind, hops = world.random.choice([None, "ant"]), world.random.choice([None, 1, 2, 3])
        walkable = nx.DiGraph([(near, far) for near, far, _ in world.hops(set(world.nx), *way)])
        walkable.add_nodes_from(world.nx)
        away = nx.multi_source_dijkstra_path_length(walkable, set(nodes), hops)
        program = call("reachable", start, *way, kind, hops)
        found = world.answer(program)
        assert set(found) == {n for n in away if away[n] and kind in (None, world.nx.nodes[n]["type"])}
        assert found == sorted(found, key=away.get)
        for node in found[-1:]:
            proof = evidence_of(
                world.graph, world.run(call("intersect", program, call("retrieve", node)))
            ).edges
            walked = nx.Graph([(source, target) for source, _, target in proof])
            assert (
                len(proof)
                == away[node]
                == nx.multi_source_dijkstra(walked, set(nodes) & set(walked), node)[0]
            )


def test_shortest_path(world):
    for _ in range(40):
        (a, start), (b, end), way = world.some(), world.some(), world.way()
        walkable = nx.DiGraph([(near, far) for near, far, _ in world.hops(set(world.nx), *way)])
        walkable.add_nodes_from(world.nx)
        distances = nx.multi_source_dijkstra_path_length(walkable, set(a))
        path = world.answer(call("shortest_path", start, end, *way))
        assert len(path) == min((distances[node] + 1 for node in b if node in distances), default=0)
        assert not path or (path[0] in a and path[-1] in b and nx.is_path(walkable, path))


@pytest.mark.parametrize("attribute", [*SCALARS, "tags", "type"])
def test_feature_count_and_most_common_values(world, attribute):
    for nodes, start in [world.some(), world.some(), (list(world.nx), EVERYTHING)]:
        expected, program = world.values(nodes, attribute), call("feature", start, attribute)
        assert world.pairs(program) == sorted(expected)
        counts = Counter(value for _, value in expected)
        assert world.answer(call("count", program)) == [str(len(counts))]
        commonest = world.run(call("most_common", program)).values.to_pylist()
        assert set(commonest) == {value for value in counts if counts[value] == max(counts.values())}
        two = world.run(call("most_common", program, 2)).values.to_pylist()
        assert [counts[value] for value in two] == [count for _, count in counts.most_common(2)]


@pytest.mark.parametrize("attribute", [*SCALARS, "tags"])
def test_filter(world, attribute):
    pairs = world.values(world.nx, attribute)
    for _, value in world.random.sample(pairs, 3):
        written = value.isoformat() if isinstance(value, dt.date) else value
        for sign, holds in ORDERINGS.items():
            found = world.answer(call("filter", EVERYTHING, attribute, sign, written))
            assert set(found) == {node for node, own in pairs if holds(own, value)}, (sign, value)
        found = world.answer(call("filter", EVERYTHING, attribute, "!=", written))
        assert set(found) == {node for node, _ in pairs} - {node for node, own in pairs if own == value}


def test_filter_by_part_of_a_text_and_by_year(world):
    found = world.answer(call("filter", EVERYTHING, "colour", "contains", "RED"))
    assert found == [node for node, colour in world.values(world.nx, "colour") if "red" in colour]
    found = world.answer(call("filter", EVERYTHING, "born", ">", 2000))
    assert found == [node for node, born in world.values(world.nx, "born") if born.year > 2000]


@pytest.mark.parametrize("attribute", [*SCALARS, "tags"])
def test_filter_by_another_result(world, attribute):
    pairs = world.values(world.nx, attribute)
    for _ in range(5):
        nodes, start = world.some()
        wanted = {value for _, value in world.values(nodes, attribute)}
        found = world.answer(
            call("filter", EVERYTHING, attribute, value_of=call("feature", start, attribute))
        )
        assert set(found) == {node for node, value in pairs if value in wanted}


@pytest.mark.parametrize("attribute", SCALARS)
@pytest.mark.parametrize("order", ["ascending", "descending"])
def test_sort_and_top(world, attribute, order):
    for nodes, start in [world.some(), world.some(), (list(world.nx), EVERYTHING)]:
        pairs = sorted(world.values(nodes, attribute), key=lambda p: p[1], reverse=order == "descending")
        for limit in (None, 1, 4):
            assert world.answer(call("sort", start, attribute, order, limit)) == [n for n, _ in pairs][:limit]
        assert world.answer(call("top", start, attribute, order)) == [n for n, v in pairs if v == pairs[0][1]]


@pytest.mark.parametrize("attribute", ["size", "score"])
def test_aggregate(world, attribute):
    for _ in ROUNDS:
        nodes, start = world.some()
        values = [value for _, value in world.values(nodes, attribute)]
        for name, function in {"sum": sum, "mean": statistics.mean, "min": min, "max": max}.items():
            found = world.answer(call("aggregate", call("feature", start, attribute), name))
            assert [float(text) for text in found] == pytest.approx([function(values)] if values else [])


def test_tally_and_most_common_nodes(world):
    for _ in ROUNDS:
        (nodes, start), way = world.some(), world.way()
        counts = Counter(far for _, far in {hop[:2] for hop in world.hops(nodes, *way)})
        reached = call("neighbors", start, *way)
        assert world.pairs(call("tally", reached)) == sorted(counts.items())
        best = {node for node in counts if counts[node] == max(counts.values())}
        assert set(world.answer(call("most_common", reached))) == best
        three = world.answer(call("most_common", reached, 3))
        assert [counts[node] for node in three] == [count for _, count in counts.most_common(3)]
        often = world.answer(call("filter", call("tally", reached), comparison=">", value=1))
        assert set(often) == {node for node in counts if counts[node] > 1}


def test_count_paths(world):
    for _ in ROUNDS:
        nodes, program = world.some()
        walks = [(node,) for node in nodes]
        for _ in range(3):
            way = world.way()
            steps = {hop[:2] for hop in world.hops(set(world.nx), *way)}
            walks = [(*walk, far) for walk in walks for near, far in steps if near == walk[-1]]
            program = call("neighbors", program, *way)
            if world.random.random() < 0.3:
                walks = [walk for walk in walks if world.nx.nodes[walk[-1]]["type"] != "bee"]
                program = call("difference", program, call("nodes", "bee"))
            expected = Counter(walk[-1] for walk in walks)
            assert world.pairs(call("count_paths", program)) == sorted(expected.items())


def test_edge_attributes(world):
    for _ in ROUNDS:
        (nodes, start), way = world.some(), world.way()
        hops = [(near, far, d["weight"]) for near, far, d in world.hops(nodes, *way) if "weight" in d]
        reached = call("neighbors", start, *way)
        weights = call("feature", reached, "edge.weight")
        assert world.pairs(weights) == sorted(hop[1:] for hop in hops)
        heaviest = {far for _, far, weight in hops if weight == max(hop[2] for hop in hops)}
        assert set(world.answer(call("top", reached, "edge.weight"))) == heaviest
        for sign, holds in {">": operator.gt, "!=": operator.ne}.items():
            passing = [hop for hop in hops if holds(hop[2], 2)]
            kept = call("filter", reached, "edge.weight", sign, 2)
            assert world.pairs(call("feature", kept, "edge.weight")) == sorted(hop[1:] for hop in passing)
            counts = Counter(far for _, far in {hop[:2] for hop in passing})
            assert world.pairs(call("tally", kept)) == sorted(counts.items())


def test_any_composition_gives_a_result_or_a_program_error(world):
    pool = [EVERYTHING, world.some()[1], call("difference", EVERYTHING, EVERYTHING)]
    choices = {
        "result": pool,
        "text": ["n1", "n2", "SELECT * FROM input1", "SELECT id FROM nodes", "MATCH (n)-->() RETURN n.id"],
        "value": [2, 0.5, "red", "2000-01-05", "2000-01-05T10:00Z", True, "", 10**30],
        "count": [1, 3, 10**30],
        "type": ["ant", "bee"],
        "relation": ["likes", "owes", "unknown"],
        "attribute": [*SCALARS, "tags", "name", "id", "type", "edge.weight", "unknown"],
    }
    # A spread needs a weight on every edge or on none, which these graphs do not have.
    # Links take a fit for each graph and relation, and have a seeded test of their own.
    operations = {
        name: each
        for name, each in OPERATIONS.items()
        if name not in ("try_plan", "whom_to_protect", "likely_links")
    }
    ran = set()
    for turn in range(2000):
        waiting = [operation for name, operation in operations.items() if name not in ran]
        if turn >= 400 and not waiting:
            break
        operation = world.random.choice(list(operations.values()) if turn < 400 else waiting)
        arguments = [
            world.random.choice(p.choices or choices[p.kind])
            if not p.optional or world.random.random() < min(0.6, 2.4 / len(operation.parameters))
            else None
            for p in operation.parameters
        ]
        try:
            program = call(operation.name, *arguments)
            result = world.run(program)
        except ProgramError:
            continue
        assert preview(world.graph, result).replace(",", "").startswith(f"{len(result)} ")
        assert len(world.answer(program)) <= len(result)
        assert len(evidence_of(world.graph, result, 10).edges) <= 10
        ran.add(operation.name)
        if program.depth < 7:
            pool.append(program)
    assert ran == set(operations)
