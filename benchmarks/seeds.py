"""Chooses seeds for an independent cascade on a Barabási-Albert graph, beside CELF on CyNetDiff.

CELF considers every node. CyNetDiff judges both choices, with fresh runs. Times are CPU seconds from a graph
in memory, and ours include loading the compiled kernels and estimating the spread.
"""

from __future__ import annotations

import argparse
import array
import heapq
import subprocess
import sys
import time

import numpy as np
from cynetdiff.models import IndependentCascadeModel

from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.seeds import choose

WARM_UP = """
import networkx
from graphwright.api.spread import choose_seeds
choose_seeds(networkx.path_graph(3), 1, diffusion="ic", rates={"beta": 0.5})
"""


def celf(model, nodes, k, trials):
    def gain(seeds, node):
        return model.compute_marginal_gains(seeds, [node], trials)[1]

    heap, seeds = [(-gain([], node), node, 0) for node in range(nodes)], []
    heapq.heapify(heap)
    while len(seeds) < k:
        _, node, known_at = heapq.heappop(heap)
        if known_at == len(seeds):
            seeds.append(node)
        else:
            heapq.heappush(heap, (-gain(seeds, node), node, len(seeds)))
    return seeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--degree", type=int, default=10)
    parser.add_argument("--beta", type=float, default=0.02)
    parser.add_argument("--k", type=int, default=10)
    parser.add_argument("--trials", type=int, default=500, help="CELF's runs for each estimate")
    arguments = parser.parse_args()
    network = network_of(generate("ba", arguments.nodes, arguments.degree))
    starts, edges = (array.array("I", rows.tolist()) for rows in (network.offsets[:-1], network.targets))
    model = IndependentCascadeModel(starts, edges, activation_prob=arguments.beta, rng=0)
    dynamics = Dynamics("ic", {"beta": arguments.beta})
    methods = {
        "graphwright": lambda: choose(network, dynamics, arguments.k).nodes.tolist(),
        "CELF": lambda: celf(model, network.size, arguments.k, arguments.trials),
        "highest degree": lambda: np.argsort(-np.diff(network.offsets))[: arguments.k].tolist(),
    }
    results = {}
    # Compiling happens once for an installation, so another process does it, untimed.
    subprocess.run([sys.executable, "-c", WARM_UP], check=True)
    for name, method in methods.items():
        began = time.process_time()
        seeds = method()
        seconds = time.process_time() - began
        spreads = [model.compute_marginal_gains(seeds, [], 1000)[0] for _ in range(20)]
        results[name] = np.mean(spreads), seconds
        error = np.std(spreads, ddof=1) / len(spreads) ** 0.5
        print(f"{name}: spread {np.mean(spreads):.1f} ± {error:.1f} in {seconds:.2f} s", flush=True)
    spread, seconds = np.divide(results["graphwright"], results["CELF"])
    print(f"{spread:.1%} of CELF's spread in {seconds:.1%} of its time")


if __name__ == "__main__":
    main()
