"""Seeded SIR outbreaks from a few lines of plain Python, so that they owe nothing to the simulator."""

import csv
import json
import random

import networkx as nx

BETA, GAMMA = 0.2, 0.1


def network():
    return nx.connected_watts_strogatz_graph(120, 6, 0.1, seed=1)


def outbreak(graph, seed, intervals=8):
    rng = random.Random(seed)
    infected, recovered = set(rng.sample(sorted(graph), 6)), set()
    yield sorted(infected)
    for _ in range(intervals):
        reached = {b for a in sorted(infected) for b in graph[a] if rng.random() < BETA}
        recovered |= {node for node in sorted(infected) if rng.random() < GAMMA}
        infected = (infected | reached) - recovered
        yield sorted(infected)


def table(seeds, gap=2):
    runs = {seed: list(outbreak(network(), seed)) for seed in seeds}
    return [
        {
            "run": n,
            "source_interval": t,
            "source_nodes": run[t],
            "target_interval": t + gap,
            "target_nodes": run[t + gap],
        }
        for n, run in runs.items()
        for t in range(len(run) - gap)
    ]


def save(path, rows, blank=None):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow({key: "" if key == blank else json.dumps(value) for key, value in row.items()})
    return path
