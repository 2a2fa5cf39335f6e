"""A forecast or a plan as a picture: the network coloured by probability, and the curve over time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.planning import compared
from graphwright.graph_tools.graph.drawing import lay_out, nearest_nodes
from graphwright.graph_tools.graph.store import Graph

SUFFIXES = (".png", ".svg", ".pdf")
_NODES = 1000
_RED, _GREY = "#b3261e", "#8a929e"


def check_picture(path: str | None) -> None:
    if path is not None and Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in {', '.join(SUFFIXES)}.")


def draw_forecast(path: str, graph: Graph, known: Sequence[str], forecast: Mapping[str, Any]) -> None:
    from matplotlib.figure import Figure

    plan = forecast.get("plan")
    figure = Figure(figsize=(16 if plan else 12, 5.5), layout="constrained")
    network, curve, *bars = figure.subplots(1, 3 if plan else 2, width_ratios=(3, 2, 2) if plan else (3, 2))
    shares = forecast["probabilities"] or dict.fromkeys(forecast["nodes"], 1.0)
    title = f"Interval {forecast['target_interval']} (black ring: in the known set"
    _draw_network(network, graph, shares, known, title, "Probability of being infected", 1)
    if forecast["curve"]:
        intervals, means, lows, highs = np.array(forecast["curve"]).T
        curve.fill_between(intervals, lows, highs, color="#f4c7a8", label="90% interval")
        curve.plot(intervals, means, color=_RED, marker="o", label="With the plan" if plan else "Expected")
    if plan:
        curve.plot(*np.array(plan["curve"]).T[[0, 2]], color=_GREY, linestyle="--", label="Without")
        _draw_comparison(bars[0], plan)
    _finish_curve(curve)
    figure.savefig(path, dpi=130)


def draw_plan(path: str, graph: Graph, plan: Mapping[str, Any]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(16, 5.5), layout="constrained")
    network, curve, bars = figure.subplots(1, 3, width_ratios=(3, 2, 2))
    risks = {node: both[0] for node, both in plan["risks"].items()}
    marked, most = [*plan["protect"], *plan["closed_nodes"]], max([0.001, *risks.values()])
    title = "With the plan (black ring: protected or closed"
    _draw_network(network, graph, risks, marked, title, "Probability of ever being infected", most)
    intervals, planned, unchecked = np.array(plan["curve"]).T
    curve.plot(intervals, planned, color=_RED, label="With the plan")
    curve.plot(intervals, unchecked, color=_GREY, linestyle="--", label="Without")
    _finish_curve(curve)
    _draw_comparison(bars, plan)
    figure.savefig(path, dpi=130)


def _draw_network(
    axes: Any,
    graph: Graph,
    shares: Mapping[str, float],
    ringed: Sequence[str],
    title: str,
    label: str,
    most: float,
) -> None:
    from matplotlib.collections import LineCollection

    likeliest = sorted(shares, key=lambda node: -shares[node])[:_NODES]
    rows = graph.name_index.rows_of_ids([*ringed[: _NODES // 2], *likeliest])
    nodes = nearest_nodes(graph, rows[rows >= 0], _NODES)
    places, links = lay_out(graph, nodes)
    ids, marked = graph.ids_of(nodes), set(ringed)
    axes.add_collection(LineCollection(list(places[links]), colors="#c9ced6", linewidths=0.4, zorder=1))
    dots = axes.scatter(
        *places.T,
        c=[shares.get(node, 0.0) for node in ids],
        s=float(np.clip(12_000 / len(ids), 14, 160)),
        cmap="YlOrRd",
        vmin=0,
        vmax=most,
        edgecolors=["black" if node in marked else "#b5bbc4" for node in ids],
        linewidths=[1.4 if node in marked else 0.7 for node in ids],
        zorder=2,
    )
    part = f", {len(ids):,} of {graph.node_count:,} nodes" if len(ids) < graph.node_count else ""
    axes.set_title(f"{title}{part})")
    axes.set_axis_off()
    axes.figure.colorbar(dots, label=label, shrink=0.8)


def _finish_curve(axes: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    if axes.lines:
        axes.legend(frameon=False)
    axes.set(xlabel="Interval", ylabel="Infected nodes", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_comparison(axes: Any, plan: Mapping[str, Any]) -> None:
    names, sizes, errors = zip(*compared(plan), strict=True)
    bars = axes.barh(names, sizes, xerr=errors, color=[_RED, *[_GREY] * (len(names) - 1)])
    axes.bar_label(bars, [f"{size:,.1f}" for size in sizes], padding=4)
    axes.set(xlabel="Nodes ever infected, with the standard error")
    axes.margins(x=0.15)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
