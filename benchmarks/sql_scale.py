"""A grouped count in SQL over a random graph of ogbn-products' size, and the memory that it adds."""

from __future__ import annotations

import argparse
import threading
import time

import numpy as np
import psutil
import pyarrow as pa

import graphwright as gw

QUERIES = (
    "SELECT relation, count(*) FROM edges GROUP BY 1",
    "SELECT source, count(*) FROM edges GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
)


def random_graph(nodes: int, edges: int) -> gw.Graph:
    """Built from arrays, since importing is not what is measured.

    SQL does not use the index of incoming edges.
    """
    random = np.random.default_rng(0)
    offsets = np.concatenate([[0], np.cumsum(random.multinomial(edges, np.full(nodes, 1 / nodes)))])
    ids = pa.array(np.arange(nodes)).cast(pa.large_string())
    ends = (
        np.repeat(np.arange(nodes, dtype=np.int32), np.diff(offsets)),
        random.integers(nodes, size=edges, dtype=np.int32),
    )
    relations = random.integers(3, size=edges, dtype=np.int8)
    types = np.zeros(nodes, np.int8)
    return gw.Graph(
        ids, ids, types, ("node",), {}, *ends, relations, ("a", "b", "c"), {}, offsets, offsets, ends[0], True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=61_859_140)
    edges = parser.parse_args().edges
    graph, process = random_graph(edges // 25, edges), psutil.Process()
    gw.sql(graph, "SELECT 1")
    for query in QUERIES:
        sizes, started = [process.memory_info().rss], time.perf_counter()
        (worker := threading.Thread(target=gw.sql, args=(graph, query))).start()
        while worker.is_alive():
            sizes.append(process.memory_info().rss)
            worker.join(0.05)
        print(f"{time.perf_counter() - started:.1f} s, {(max(sizes) - sizes[0]) / 1e6:,.0f} MB more: {query}")


if __name__ == "__main__":
    main()
