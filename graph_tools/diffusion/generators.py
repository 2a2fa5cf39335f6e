"""Random networks to experiment on."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.diffusion.engine import check_count
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, build_graph
from graphwright.graph_tools.graph.store import Graph

KINDS = {"ws": "Watts-Strogatz", "ba": "Barabási-Albert", "er": "Erdős-Rényi"}
MAX_EDGES = 10_000_000


def generate(kind: str, nodes: int, degree: int = 10, rewire: float = 0.1, seed: int = 0) -> Graph:
    """An undirected graph with about this mean degree, whose node "7" is row 7. Only ws uses `rewire`."""
    if kind not in KINDS:
        raise InputError(f"There is no generator {kind!r}. Choose from {', '.join(KINDS)}.")
    check_count("The number of nodes", nodes, 3, MAX_EDGES)
    check_count("The mean degree", degree, 1 if kind == "er" else 2, nodes - 1)
    check_count("The seed", seed, 0)
    if kind != "er" and degree % 2:
        raise InputError(f"A {KINDS[kind]} graph needs an even mean degree, not {degree}.")
    if not 0 <= rewire <= 1:
        raise InputError(f"The chance of rewiring must be from 0 to 1, not {rewire!r}.")
    if nodes * degree // 2 > MAX_EDGES:
        raise InputError(f"That would be {nodes * degree // 2:,} edges, and the limit is {MAX_EDGES:,}.")

    import networkx as nx

    if kind == "ws":
        try:
            made = nx.connected_watts_strogatz_graph(nodes, degree, rewire, seed=int(seed))
        except nx.NetworkXError:
            raise InputError(
                "No connected graph came of 100 tries. Raise the degree, or rewire less."
            ) from None
    elif kind == "ba":
        made = nx.barabasi_albert_graph(nodes, degree // 2, seed=int(seed))
    else:
        made = nx.fast_gnp_random_graph(nodes, degree / (nodes - 1), seed=int(seed))
    ends = np.fromiter(made.edges, np.dtype((np.int32, 2)))
    ids = pa.array(np.arange(nodes)).cast(pa.large_string())
    edges = EdgeColumns(ids.take(ends[:, 0]), ids.take(ends[:, 1]))
    return build_graph(NodeColumns(ids), edges, directed=False, origin=f"The {KINDS[kind]} graph")
