"""Hides a tenth of a relation's links, and counts those that `likely_links` puts in a node's top ten.

Seeds 0, 2 and 3 were used while the method was written. Report another.
"""

from __future__ import annotations

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import graphwright as gw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--graphs", nargs="+", default=["cora", "hetionet"], choices=["cora", "hetionet"])
    parser.add_argument("--sample", type=int, default=1000, help="the most nodes to ask about")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.graphs:
        random, folder = np.random.default_rng(arguments.seed), arguments.data / name
        if name == "cora":
            nodes = pd.read_csv(folder / "nodes.csv", dtype=str)[["id", "title", "abstract"]]
            edges, relation = pd.read_csv(folder / "edges.csv", dtype=str), None
        else:
            nodes = pd.read_csv(folder / "nodes.tsv", sep="\t", dtype=str)
            edges, relation = pd.read_csv(folder / "edges.tsv.gz", sep="\t", dtype=str), "treats"
        links = edges[edges.relation == relation] if relation else edges
        pairs = list(map(frozenset, zip(links.source, links.target, strict=True)))
        distinct = list(dict.fromkeys(pairs))
        gone = {distinct[at] for at in random.permutation(len(distinct))[: len(distinct) // 10]}
        hidden = links[[pair in gone for pair in pairs]]
        graph = gw.load((nodes, edges.drop(hidden.index)))
        wanted, known = (_linked(part, both=not relation) for part in (hidden, links.drop(hidden.index)))
        commonest = [
            node for node, _ in Counter(t for ts in known.values() for t in sorted(ts)).most_common()
        ]
        counts: Counter[str] = Counter()
        seconds = []
        for node in random.permutation(sorted(wanted))[: arguments.sample].tolist():
            started = time.process_time()
            found = gw.likely_links(graph, node, relation, k=10)["links"]
            seconds.append(time.process_time() - started)
            usual = [other for other in commonest if other != node and other not in known[node]][:10]
            counts["hidden"] += len(wanted[node])
            counts["likely_links"] += len(wanted[node] & {link["target"] for link in found})
            counts["the commonest"] += len(wanted[node] & set(usual))
        total = counts.pop("hidden")
        shares = ", ".join(f"{method} {count / total:.1%}" for method, count in counts.items())
        print(f"{name}: {total} hidden links at {len(seconds)} nodes: {shares}. ", end="")
        print(f"CPU: {seconds[0]:.1f} s at first, then {np.median(seconds) * 1000:.0f} ms.", flush=True)


def _linked(edges: pd.DataFrame, *, both: bool) -> dict[str, set[str]]:
    found = defaultdict(set)
    for source, target in zip(edges.source, edges.target, strict=True):
        found[source].add(target)
        if both:
            found[target].add(source)
    return found


if __name__ == "__main__":
    main()
