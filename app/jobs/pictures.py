"""A forecast as a picture: the network coloured by probability, and the curve over time with its band."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.drawing import lay_out, nearest_nodes
from graphwright.graph_tools.graph.store import Graph

SUFFIXES = (".png", ".svg", ".pdf")
_NODES = 1000


def check_picture(path: str | None) -> None:
    if path is not None and Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in {', '.join(SUFFIXES)}.")


def draw_forecast(path: str, graph: Graph, known: Sequence[str], forecast: Mapping[str, Any]) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    shares = forecast["probabilities"] or dict.fromkeys(forecast["nodes"], 1.0)
    likeliest = sorted(shares, key=lambda node: -shares[node])[:_NODES]
    nodes = nearest_nodes(graph, graph.name_index.rows_of_ids([*known[: _NODES // 2], *likeliest]), _NODES)
    places, links = lay_out(graph, nodes)
    ids, marked = graph.ids_of(nodes), set(known)

    figure = Figure(figsize=(12, 5.5), layout="constrained")
    network, curve = figure.subplots(1, 2, width_ratios=(3, 2))
    network.add_collection(LineCollection(list(places[links]), colors="#c9ced6", linewidths=0.4, zorder=1))
    dots = network.scatter(
        *places.T,
        c=[shares.get(node, 0.0) for node in ids],
        s=float(np.clip(12_000 / len(ids), 14, 160)),
        cmap="YlOrRd",
        vmin=0,
        vmax=1,
        edgecolors=["black" if node in marked else "#b5bbc4" for node in ids],
        linewidths=0.7,
        zorder=2,
    )
    part = f", {len(ids):,} of {graph.node_count:,} nodes" if len(ids) < graph.node_count else ""
    network.set_title(f"Interval {forecast['target_interval']} (black ring: in the known set{part})")
    network.set_axis_off()
    figure.colorbar(dots, label="Probability of being infected", shrink=0.8)
    if forecast["curve"]:
        intervals, means, lows, highs = np.array(forecast["curve"]).T
        curve.fill_between(intervals, lows, highs, color="#f4c7a8", label="90% interval")
        curve.plot(intervals, means, color="#b3261e", marker="o", label="Expected")
        curve.legend(frameon=False)
    curve.set(xlabel="Interval", ylabel="Infected nodes", ylim=(0, None))
    curve.xaxis.set_major_locator(MaxNLocator(integer=True))
    curve.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)
