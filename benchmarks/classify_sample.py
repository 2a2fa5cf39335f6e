"""Writes a part of a graph, for trying a slow embedder: python benchmarks/classify_sample.py GRAPH FOLDER

The part holds the test nodes, all their neighbours, and random training nodes up to the size.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path, help="a folder with nodes.csv and edges.csv")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=10_000)
    arguments = parser.parse_args()
    nodes, edges = (pd.read_csv(arguments.graph / f"{name}.csv", dtype=str) for name in ("nodes", "edges"))
    tested = nodes.id[nodes.split == "test"]
    touching = edges[edges.source.isin(tested) | edges.target.isin(tested)]
    kept = {*tested, *touching.source, *touching.target}
    spare = np.random.default_rng(0).permutation(nodes.id[(nodes.split == "train") & ~nodes.id.isin(kept)])
    kept |= set(spare[: max(0, arguments.size - len(kept))])
    arguments.folder.mkdir(parents=True, exist_ok=True)
    nodes[nodes.id.isin(kept)].to_csv(arguments.folder / "nodes.csv", index=False)
    edges[edges.source.isin(kept) & edges.target.isin(kept)].to_csv(
        arguments.folder / "edges.csv", index=False
    )
    print(f"{len(kept):,} nodes")


if __name__ == "__main__":
    main()
