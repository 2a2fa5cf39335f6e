"""Walks with conditions, against every simple path that NetworkX lists on small random multigraphs."""

import datetime as dt
import random
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.results import answer_of, rows_of


def node(name):
    return call("retrieve", name)


class Trial:
    """A graph, and conditions drawn at random."""

    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.nx = nx.MultiDiGraph() if seed % 3 else nx.MultiGraph()
        self.nx.add_nodes_from((name, {"size": rng.randint(0, 5)}) for name in "abcdefg")
        for _ in range(rng.randint(9, 17)):
            day = dt.date(2024, 1, rng.randint(1, 6))
            self.nx.add_edge(*rng.sample("abcdefg", 2), fee=rng.randint(0, 6), day=day)
        self.graph = gw.load(self.nx)
        self.run = Interpreter(self.graph).run

    def draw(self):
        rng = self.rng
        self.start, self.end, self.avoided = rng.sample("abcdefg", 3)
        self.direction, self.hops = rng.choice(["out", "in", "both"]), rng.choice([None, None, 2, 3])
        every = {
            "where": "fee <> 3",
            "through": "size > 0",
            "avoid": node(self.avoided),
            "in_time": "edge.day",
        }
        self.given = {name: value for name, value in every.items() if rng.random() < 0.35}
        self.given |= {"each": rng.choice(["later", "not_earlier"]), "hops": self.hops}
        self.given["direction"] = self.direction
        self.is_mutual = self.direction == "both" or not self.nx.is_directed()

    def routes(self, start, end):
        """The least total fee of each sequence of nodes that meets the conditions."""
        arcs, given, found = nx.MultiDiGraph(), self.given, {}
        arcs.add_nodes_from([*self.nx, "back"])
        for a, b, data in self.nx.edges(data=True):
            for near, far in (
                [(a, b), (b, a)] if self.is_mutual else [(a, b) if self.direction == "out" else (b, a)]
            ):
                arcs.add_edge(near, "back" if far == start else far, **data)
        for path in nx.all_simple_edge_paths(arcs, start, "back" if end == start else end, self.hops):
            nodes, steps = (*(edge[0] for edge in path), end), [arcs.edges[edge] for edge in path]
            days = [step["day"] for step in steps][
                :: -1 if self.direction == "in" and not self.is_mutual else 1
            ]
            if not (
                ("where" in given and any(step["fee"] == 3 for step in steps))
                or ("through" in given and not all(self.nx.nodes[n]["size"] for n in nodes[1:-1]))
                or ("avoid" in given and self.avoided in nodes)
                or (
                    "in_time" in given
                    and any(a > b or (a == b and given["each"] == "later") for a, b in pairwise(days))
                )
            ):
                found[nodes] = min(found.get(nodes, 99), sum(step["fee"] for step in steps))
        return found

    def rows(self, *program, **more):
        return rows_of(self.run(call(*program, **self.given, **more)).data)

    def proves(self, result, pairs):
        shown = nx.Graph((source, target) for source, _, target in evidence_of(self.graph, result).edges)
        return all(nx.has_path(shown, *pair) for pair in pairs)


@pytest.fixture(params=range(6))
def trials(request):
    trial = Trial(request.param)
    return (trial.draw() or trial for _ in range(8))


def test_reach(trials):
    for trial in trials:
        start = node(trial.start)
        routes = {end: r for end in trial.nx if end != trial.start and (r := trial.routes(trial.start, end))}
        far = trial.run(call("reachable", start, min_hops=2, **trial.given))
        assert set(answer_of(trial.graph, far)) == {end for end, r in routes.items() if min(map(len, r)) > 2}
        assert trial.proves(far, [(trial.start, end) for end in answer_of(trial.graph, far)])
        cheap = {row[1]: row[3] for row in trial.rows("distances", start, cost="edge.fee", max_cost=7)}
        assert cheap == {end: min(r.values()) for end, r in routes.items() if min(r.values()) <= 7}


def test_paths(trials):
    for trial in trials:
        ends, routes = (node(trial.start), node(trial.end)), trial.routes(trial.start, trial.end)
        shortest = trial.run(call("shortest_path", *ends, **trial.given))
        assert len(shortest) == min(map(len, routes), default=0)
        lightest = trial.rows("weighted_path", *ends, "edge.fee")
        assert [row[2] for row in lightest[-1:]] == sorted(routes.values())[:1]
        if routes:
            assert tuple(answer_of(trial.graph, shortest)) in routes
            assert tuple(row[0] for row in lightest) in routes
            assert evidence_of(trial.graph, shortest).total == len(shortest) - 1
        best = trial.rows("paths", *ends, k=3, cost="edge.fee")
        assert [row[2] for row in best] == sorted(routes.values())[:3]
        least = trial.rng.choice([None, 3])
        every = sorted(row[0] for row in trial.rows("paths", *ends, min_hops=least))
        assert every == sorted(" -> ".join(nodes) for nodes in routes if len(nodes) > (least or 0))


def test_rings(trials):
    for trial in trials:

        def steps(nodes, trial=trial):
            return sorted(sorted(pair) if trial.is_mutual else list(pair) for pair in pairwise(nodes))

        rings = {
            start: {
                str(steps(nodes)) for nodes in trial.routes(start, start) if len(nodes) > 2 + trial.is_mutual
            }
            for start in trial.nx
        }
        for of, expected in ((node(trial.start), rings[trial.start]), (None, set().union(*rings.values()))):
            if of or "through" not in trial.given:
                found = [str(steps(row[0].split(" -> "))) for row in trial.rows("cycles", of=of)]
                assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("seed", range(6))
def test_triangles_and_cuts(seed):
    network = nx.relabel_nodes(nx.MultiGraph(nx.gnm_random_graph(14, 18, seed)), "n{}".format)
    network.add_edges_from([*list(network.edges())[:3], ("n1", "n1")])
    graph, plain = gw.load(network), nx.Graph(network)

    def ask(program):
        return gw.run(graph, program)

    assert dict(ask("triangles(nodes())")["table"]["rows"]) == nx.triangles(plain)
    assert set(ask("weak_points()")["answer"]) == set(nx.articulation_points(plain))
    bridges = ask('weak_points(kind="edges")')["table"]["rows"]
    assert set(map(frozenset, bridges)) == set(map(frozenset, nx.bridges(network)))
    for gone in set(nx.articulation_points(plain)) - {"n0"}:
        before, rest = nx.node_connected_component(plain, gone), nx.restricted_view(plain, [gone], [])
        lost = nx.node_connected_component(plain, "n0") - nx.node_connected_component(rest, "n0") - {gone}
        assert set(ask(f'cut_off(retrieve("n0"), avoid=retrieve("{gone}"))')["answer"]) == lost
        largest = max(len(piece) for piece in nx.connected_components(rest) if piece <= before)
        assert len(ask(f'cut_off(avoid=retrieve("{gone}"))')["answer"]) == len(before) - 1 - largest


def test_a_condition_reads_amounts_ends_and_other_tables_and_its_values_are_evidence():
    graph = nx.DiGraph()
    graph.add_edges_from(
        [("a", "b", {"fee": "$1,200"}), ("b", "c", {"fee": "$980"}), ("b", "d", {"fee": "$5,000"})]
    )
    found = gw.run(graph, 'reachable(retrieve("a"), direction="out", where="fee > 1000")')
    assert (found["answer"], [v["value"] for v in found["values"]]) == (["b", "d"], ["$1,200", "$5,000"])
    stays = "target_name NOT IN (SELECT max(name) FROM nodes)"
    assert gw.run(graph, f'cut_off(retrieve("a"), where="{stays}")')["answer"] == ["d"]
    full = gw.run(graph, 'paths(retrieve("a"), retrieve("c"), cost="edge.fee", detail="full")')["table"]
    assert full["rows"] == [[1, 2, step, name, name, 2180] for step, name in enumerate("abc")]


@pytest.mark.parametrize(("ends", "expected"), [("Ivan to Mallory", "False"), ("Oscar to Ivan", "True")])
def test_with_no_model_a_path_keeps_to_the_direction(ends, expected):
    graph = gw.load(
        Path(__file__).parents[2] / "fixtures" / "cases" / "paths" / "path-direction", directed=True
    )
    asked = {"question": f"Is there a path from {ends}?", "min_confidence": 0}
    assert gw.graph_counselor(graph, "none", memory=False).invoke(asked)["answer"] == [expected]
