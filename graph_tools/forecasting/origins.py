"""The origins in a record that lists every case: those that no earlier case can have infected."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.special import softmax

from graphwright.graph_tools.diffusion.network import Floats, Network
from graphwright.graph_tools.diffusion.sources import Ranking
from graphwright.graph_tools.forecasting.cases import NEVER, Cases
from graphwright.graph_tools.graph.arrays import Indices

# After n cases, the next is a new introduction with the chance a / (a + n).
_INTRODUCTIONS = 0.5
# The share of cases whose link to their infector is missing: even odds that it is none, or any of the rest.
_MISSING = np.append(0, np.linspace(0.005, 0.995, 100))
_RARELY = 0.03
_PRIOR = np.append(0.5, np.full(100, 0.005))


def introductions(network: Network, cases: Cases, *, stepwise: bool) -> tuple[Ranking, Indices, Indices]:
    """The origins; the ways from them, as (source, target) rows; and the cases to which there is none.

    In a spread that is `stepwise`, nobody passes it on within the interval of their own onset.
    """
    size, told = network.size, cases.infectors
    guessed = np.append(cases.listing.undated, cases.listing.unlisted) if cases.listing else told[:0, 0]
    chains = connected_components(_graph(told, size), directed=False)[1]
    # A chain of known infectors began no later than its first dated case.
    dated, began = np.setdiff1d(cases.nodes, guessed), np.full(size, NEVER)
    np.minimum.at(began, chains[dated], cases.onset[dated])
    heads = np.setdiff1d(cases.nodes, told[:, 1])
    onset, timed = cases.onset.copy(), began[chains] < NEVER
    onset[heads] = np.where(
        timed[heads], began[chains[heads]], np.where(onset[heads] < 0, cases.last, onset[heads])
    )
    routes = replace(cases, onset=onset, removal=np.where(cases.onset < 0, NEVER, cases.removal)).routes(
        network, 0
    )
    routes = routes[np.isin(routes[:, 1], heads) & (chains[routes[:, 0]] != chains[routes[:, 1]])]
    same = onset[routes[:, 0]] == onset[routes[:, 1]]
    heads = np.setdiff1d(heads, routes[~same, 1])
    # Two contacts who fall ill together: one infected the other, or by chance both are origins.
    together = (np.count_nonzero(onset[np.intersect1d(heads, routes[same, 1])] > 0) + 0.3) / len(cases.nodes)
    if stepwise or together < min(len(network.targets) / size**2, _RARELY):
        routes, same = routes[~same], same[~same]
    ties = routes[same & np.isin(routes[:, 1], heads)]
    parts = connected_components(_graph(ties, size), connection="strong")[1]
    led = parts[ties[parts[ties[:, 0]] != parts[ties[:, 1]], 1]]
    heads = heads[~np.isin(parts[heads], led)]
    if not len(heads):
        # The named infectors go round in a circle.
        heads = dated[[cases.onset[dated].argmin()]]
    heads = heads[np.argsort(onset[heads], kind="stable")]
    heads = heads[timed[heads] | (onset[heads] == onset[heads[0]])]
    firsts = heads[np.sort(np.unique(parts[heads], return_index=True)[1])]
    earlier = np.searchsorted(np.sort(onset[cases.nodes]), onset[firsts]) * (onset[firsts] > onset[firsts[0]])
    chances, sure = _introduced(earlier, len(cases.nodes) - len(firsts))

    ways = _graph(np.vstack([told, routes]), size)
    # Of cases that fell ill together, the one with the most onward links is the best guess.
    onward, nodes, groups, shares = np.diff(ways.indptr), [], [], []
    for group, place in enumerate(np.flatnonzero(chances > 0.5)):
        own = heads[parts[heads] == parts[firsts[place]]]
        nodes.append(own[np.argsort(-onward[own], kind="stable")])
        groups += [group] * len(own)
        shares += [chances[place] / len(own)] * len(own)
    origins = np.array([own[0] for own in nodes])
    hops, parents, _ = dijkstra(
        ways, indices=origins, min_only=True, return_predecessors=True, unweighted=True
    )
    reached = np.flatnonzero(parents >= 0)
    reached = reached[np.argsort(hops[reached], kind="stable")]
    ranking = Ranking(np.concatenate(nodes), np.array(shares), np.array(groups), origins, sure)
    return (
        ranking,
        np.column_stack([parents[reached], reached]),
        np.flatnonzero(np.isinf(hops) & (cases.onset >= 0) & (cases.onset < NEVER)),
    )


def _introduced(earlier: Indices, explained: int) -> tuple[Floats, float]:
    """For cases with no infector: each one's chance of being an origin, and that the likely ones are all."""
    new = _INTRODUCTIONS / (_INTRODUCTIONS + earlier[:, None])
    either = new + (1 - new) * _MISSING
    weights = softmax(np.log(_PRIOR) + np.log(either).sum(axis=0) + explained * np.log1p(-_MISSING))
    chances = np.minimum((new / either) @ weights, 1)
    return chances, float(
        np.where(chances[:, None] > 0.5, new / either, 1 - new / either).prod(axis=0) @ weights
    )


def _graph(pairs: Indices, size: int) -> Any:
    return csr_array((np.ones(len(pairs)), tuple(pairs.astype(np.int32).T)), shape=(size, size))
