"""Finds the one origin of simulated snapshots, beside the Jordan centre and rumour centrality.

The baselines work on the subgraph of the infected, as published. Where recoveries have broken it up, each is
given two ways: on its largest piece, and over the whole graph. The better of the two is reported for each
measure. A baseline that ties is scored by its mean over the tied nodes.

With --counts, spreads have one to four origins, and the number is to be found too.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, shortest_path

import graphwright as gw
from graphwright.graph_tools.diffusion.engine import simulate
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.onsets import Onsets
from graphwright.graph_tools.diffusion.sources import Locator

GRAPHS = {"ws": 10, "ba": 4, "er": 6}
SPREADS = (Dynamics("si", {"beta": 0.1}), Dynamics("sir", {"beta": 0.2, "gamma": 0.1}))


def snapshots(network, dynamics, trials, random):
    """Spreads from a uniform origin, seen when they first reach a size drawn from 25 to 90, if under 180."""
    while trials:
        origins = random.integers(network.size, size=64)
        start = np.eye(network.size, dtype=np.int8)[origins]
        outcome = simulate(network, dynamics, start, 80, seed=int(random.integers(2**31)), history=True)
        for origin, sizes, states in zip(origins, outcome.sizes, outcome.history, strict=True):
            large = np.flatnonzero(sizes >= random.integers(25, 91))
            if trials and len(large) and sizes[large[0]] < 180:
                trials -= 1
                yield origin, np.flatnonzero(states[large[0]] == INFECTED)


def rumour_centrality(matrix, root, counted):
    """The log of n! / (product of subtree sizes) on the root's breadth-first tree, less the constant."""
    order, parents = breadth_first_order(matrix, root)
    sizes, parents = counted.astype(int).tolist(), parents.tolist()
    for node in order[:0:-1].tolist():
        sizes[parents[node]] += sizes[node]
    return -np.log(np.maximum(sizes, 1)[counted]).sum() if sizes[root] == counted.sum() else -np.inf


def baselines(network, hops, infected):
    """The nodes that tie for first place, by method and variant."""
    _, pieces = connected_components(network.matrix[infected][:, infected])
    piece = infected[pieces == np.bincount(pieces).argmax()]
    inside, sick = network.matrix[piece][:, piece], np.isin(np.arange(network.size), infected)

    def best(nodes, scores):
        return nodes[np.isclose(scores, np.max(scores))]

    jordan = [best(piece, -shortest_path(inside, unweighted=True).max(axis=1))] * 2
    everyone = np.ones(len(piece), bool)
    rumour = [best(piece, [rumour_centrality(inside, root, everyone) for root in range(len(piece))])] * 2
    if len(piece) < len(infected):
        jordan[1] = best(np.arange(network.size), -hops[:, infected].max(axis=1))
        rumour[1] = best(infected, [rumour_centrality(network.matrix, root, sick) for root in infected])
    return {"Jordan centre": jordan, "rumour centrality": rumour}


def counts(kind, trials, seed):
    """SIR on 500 nodes of mean degree 6, from a uniform number of origins, seen in four ways."""
    graph, dynamics = generate(kind, 500, 6, seed=seed), Dynamics("sir", {"beta": 0.15, "gamma": 0.12})
    network, random, age = network_of(graph), np.random.default_rng([seed, 98]), 4
    blind, known = Locator(network, count=None), Locator(network, dynamics, None, age)
    partial = Locator(network, count=None, reported=0.5)

    def found(ranking):
        return len(ranking.origins), ranking.count_probability, ranking.nodes, ranking.probabilities

    def every_case(sick):
        cases = np.flatnonzero(sick[:9].any(axis=0))
        rows = zip(graph.ids_of(cases), sick.argmax(axis=0)[cases], strict=True)
        result = gw.find_sources(graph, [{"node": node, "time_infected": time} for node, time in rows])
        nodes, chances = zip(
            *((row["node"], row["probability"]) for row in result["candidates"]), strict=True
        )
        return (
            len(result["origins"]),
            result["count_probability"],
            graph.name_index.rows_of_ids(nodes),
            chances,
        )

    def half_the_cases(sick):
        told = random.permutation(np.flatnonzero(sick.any(axis=0) & (random.random(500) < 0.5)))
        cases = Onsets.of(told, sick.argmax(axis=0)[told])
        return len(told) >= 30 and found(partial.rank_in_time(Onsets(cases.nodes[:30], cases.times[:30])))

    def age_and_rates(sick):
        return 12 <= sick[age].sum() <= 45 and found(known.rank(np.flatnonzero(sick[age])))

    def snapshot_alone(sick):
        fitting = [now for now in sick if 23 <= now.sum() <= 45]
        return fitting and found(blind.rank(np.flatnonzero(fitting[0])))

    for way in (every_case, half_the_cases, age_and_rates, snapshot_alone):
        sizes, claims, began = [], [], time.process_time()
        while len(sizes) < trials:
            origins = random.choice(500, random.integers(1, 5), replace=False)
            start = np.isin(np.arange(500), origins).astype(np.int8)
            states = simulate(
                network, dynamics, start, 20, seed=int(random.integers(2**31)), history=True
            ).history
            if result := way(states[0] == INFECTED):
                count, sure, nodes, chances = result
                sizes.append((count == len(origins), sure, len(origins) == 1))
                claims += zip(chances, np.isin(nodes, origins), strict=True)
        stated, true = np.array(claims).T
        bins = np.digitize(stated, [0.05, 0.2, 0.4, 0.6, 0.8])
        cells = [
            f"{stated[bins == b].mean():.2f}: {true[bins == b].mean():.2f} of {(bins == b).sum()}"
            for b in np.unique(bins)
            if b
        ]
        print(
            "{} {}: count right {:.2f}, stated {:.2f}, always one {:.2f}.".format(
                kind, way.__name__, *np.mean(sizes, axis=0)
            ),
            f"Stated and true: {'; '.join(cells)} ({time.process_time() - began:.0f} s)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--graphs", nargs="+", default=list(GRAPHS), choices=list(GRAPHS))
    parser.add_argument("--counts", action="store_true")
    arguments = parser.parse_args()
    if arguments.counts:
        for kind in arguments.graphs:
            counts(kind, arguments.trials, arguments.seed)
        return
    print("Each cell: top-1 rate / mean hops to the true origin.")
    for kind in arguments.graphs:
        network = network_of(generate(kind, 1000, GRAPHS[kind], seed=arguments.seed))
        hops, blind = shortest_path(network.matrix, unweighted=True), Locator(network)
        for dynamics in SPREADS:
            ours, results = {"rates known": Locator(network, dynamics), "nothing known": blind}, {}
            random, began = np.random.default_rng([arguments.seed, 99]), time.process_time()
            for origin, infected in snapshots(network, dynamics, arguments.trials, random):
                picks = {name: [locator.rank(infected).origins] for name, locator in ours.items()}
                for name, variants in (picks | baselines(network, hops, infected)).items():
                    scores = [(np.mean(tied == origin), hops[origin, tied].mean()) for tied in variants]
                    results.setdefault(name, []).append(scores)
            means = {name: np.mean(scores, axis=0) for name, scores in results.items()}
            cells = [f"{name} {m[:, 0].max():.3f} / {m[:, 1].min():.2f}" for name, m in means.items()]
            print(
                f"{kind} {dynamics.model}: {'; '.join(cells)} ({time.process_time() - began:.0f} s)",
                flush=True,
            )


if __name__ == "__main__":
    main()
