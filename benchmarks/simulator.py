"""SIR runs per CPU second, beside NDlib: WS(n, 6, 0.1), beta = gamma = 0.1, 1% infected, 20 steps.

Both report the number infected at each step of each run. Setting up, and a first call, are not timed.
"""

from __future__ import annotations

import argparse
import time

import numpy as np

import graphwright as gw
from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import network_of

STEPS, RATES = 20, {"beta": 0.1, "gamma": 0.1}


def ndlib_rate(graph, infected, runs):
    from ndlib.models.epidemics import SIRModel
    from ndlib.models.ModelConfig import Configuration

    seconds, sizes = 0.0, []
    for run in range(runs):
        model, settings = SIRModel(graph, seed=run), Configuration()
        for name, rate in RATES.items():
            settings.add_model_parameter(name, rate)
        settings.add_model_initial_configuration("Infected", infected.tolist())
        model.set_initial_status(settings)
        began = time.process_time()
        steps = model.iteration_bunch(STEPS + 1, node_status=False)
        seconds += time.process_time() - began
        sizes.append(steps[-1]["node_count"][1])
    return runs / seconds, np.mean(sizes)


def our_rate(network, infected, runs):
    setting = network, Dynamics("sir", RATES), start_from(network.size, infected), STEPS
    simulate(*setting)
    began = time.process_time()
    outcome = simulate(*setting, runs=runs)
    return runs / (time.process_time() - began), outcome.sizes[:, -1].mean()


def main() -> None:
    import networkx as nx

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 100_000])
    for nodes in parser.parse_args().nodes:
        graph = nx.connected_watts_strogatz_graph(nodes, 6, 0.1, seed=0)
        infected = np.random.default_rng(0).choice(nodes, max(1, nodes // 100), replace=False)
        ours, our_size = our_rate(network_of(gw.load(graph)), infected, 64 * max(1, 500_000 // nodes))
        theirs, their_size = ndlib_rate(graph, infected, max(1, 100_000 // nodes))
        print(
            f"{nodes:,} nodes: {ours:,.0f} runs a second, NDlib {theirs:.3g}: {ours / theirs:,.0f} times. "
            f"Mean infected at the end: {our_size:,.0f} and {their_size:,.0f}.",
            flush=True,
        )


if __name__ == "__main__":
    main()
