"""Forecasts of real outbreaks, plans beside simple rules, and sources from partial records.

python benchmarks/outbreaks.py rolling --data DIR    DIR/hagelloch, DIR/brfarmers and DIR/epigames
python benchmarks/outbreaks.py school --data DIR     protecting 33 pupils of DIR/highschool
python benchmarks/outbreaks.py large                 protecting nodes of a heavy-tailed graph of 100,000
python benchmarks/outbreaks.py sources               origins, with half of the cases reported
python benchmarks/outbreaks.py timed                 the speed of timed contacts
"""

import argparse
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import graphwright as gw
from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import INFECTED, Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.onsets import Onsets
from graphwright.graph_tools.diffusion.plans import Plan
from graphwright.graph_tools.diffusion.scenarios import Scenario, from_anywhere
from graphwright.graph_tools.diffusion.sources import Locator
from graphwright.graph_tools.diffusion.timing import Timing


def records(data):
    """Each record's nodes, contacts, times of infection and recovery, and the horizon."""
    people = pd.read_csv(data / "hagelloch/nodes.csv")
    times = np.floor(people.t_infectious), np.floor(people.t_removed)
    yield "hagelloch", people.node, pd.read_csv(data / "hagelloch/edges.csv"), *times, 7
    people = pd.read_csv(data / "brfarmers/nodes.csv")
    yield (
        "brfarmers",
        people.node,
        pd.read_csv(data / "brfarmers/edges.csv"),
        people.toa.where(people.adopted == 1),
        None,
        2,
    )
    people = pd.read_csv(data / "epigames/events.csv")
    contacts = pd.read_csv(data / "epigames/contacts.csv")
    # Hours 1 to 24 are day 1.
    contacts["day"] = (contacts.pop("hour") + 23) / 24
    yield "epigames", people.node, contacts, people.time_infected, None, 2


def rolling(arguments):
    """Every cut from the tenth case that has a full horizon. Later events and contacts are withheld."""
    for name, nodes, contacts, onset, removal, horizon in records(arguments.data):
        horizon, ids, rows = arguments.horizon or horizon, nodes.astype(str), []
        removal = onset * np.nan if removal is None else removal
        for cut in range(int(onset.nsmallest(10).max()), int(onset.max()) - horizon + 1):
            free, end = ~(onset <= cut), cut + horizon
            following = (onset <= end)[free]
            if cut == onset.min() or following.sum() < 3 or following.all():
                continue
            timed = "day" in contacts
            known = contacts[contacts.day < cut + 1] if timed else contacts
            graph = nx.from_pandas_edgelist(
                known, edge_attr=True if timed else None, create_using=nx.MultiGraph
            )
            graph.add_nodes_from(nodes)
            events = pd.DataFrame({"node": ids, "time_infected": onset})[~free]
            if removal.notna().any():
                events["time_recovered"] = removal.where(removal <= cut)
            infected = ~free & ~(removal <= cut)
            flow = gw.flow_predictor(graph, events, "none", memory=False, time="day" if timed else None)
            asked = {"nodes": list(ids[infected]), "interval": int(cut - onset.min()), "steps": horizon}
            result = flow.invoke(asked | {"direction": "forward"})
            links = nx.to_numpy_array(nx.Graph(graph), list(nodes), weight=None)
            scores = ids.map(result["probabilities"]), links @ infected, links @ ~free
            size, (low, high) = ((onset <= end) & ~(removal <= end)).sum(), result["size_interval"]
            rows.append(
                [
                    *(roc_auc_score(following, s[free]) for s in scores),
                    low <= size <= high,
                    (high - low) / size,
                ]
            )
            print(f"  cut {cut}: AUC {np.round(rows[-1][:3], 3)}, size {size} in {low} to {high}")
        ours, now, ever, held, _ = np.mean(rows, axis=0)
        print(
            f"{name}, {len(rows)} cuts, {horizon} ahead: AUC {ours:.3f}; infected neighbours {now:.3f}, "
            f"ever infected {ever:.3f}. The band held {round(held * len(rows))}; "
            f"its median width is {np.median(rows, axis=0)[4]:.0%} of the size.",
            flush=True,
        )


def protect(graph, count, rates, runs, timing=None, **start):
    """The plan is scored on runs of its own, beside the rules as they are worked out here."""
    began = time.process_time()
    result = gw.plan_protection(graph, count, rates=rates, time=timing and timing.column, **start)
    seconds, network = time.process_time() - began, network_of(graph, None, timing)
    matrix, present, vector = network.matrix, np.ones(network.size), np.ones(network.size)
    for part in np.array_split(np.arange(count), min(count, 100)):
        vector = (vector + 0.01) * present
        for _ in range(300 if network.size < 1000 else 40):
            pushed = matrix @ vector * present
            vector = 0.2 * vector + pushed / pushed.max()
        present[np.argsort(-vector)[: len(part)]] = 0
    plans = {"nobody": np.zeros(0, int), "plan": graph.name_index.rows_of_ids(result["protect"])}
    plans |= {
        "most contacts": np.argsort(-matrix.sum(axis=1))[:count],
        "eigenvector": np.flatnonzero(present == 0),
    }
    scenario = Scenario([Dynamics("sir", rates)], from_anywhere(network.size, result["initial"] or 1), None)
    if "infected" in start:
        first = graph.name_index.rows_of_ids(start["infected"])
        state = start_from(network.size, first)
        scenario = Scenario(scenario.draws, lambda runs, _: np.tile(state, (runs, 1)), None, 0, True, first)
        plans = {name: np.setdiff1d(nodes, first) for name, nodes in plans.items()}
    sizes = {name: scenario.play(Plan(network, nodes), runs, 12345).reached for name, nodes in plans.items()}
    gain = 1 - sizes["plan"].mean() / min(sizes["most contacts"].mean(), sizes["eigenvector"].mean())
    cells = ", ".join(
        f"{name} {each.mean():,.2f} ± {each.std() / runs**0.5:.2f}" for name, each in sizes.items()
    )
    print(
        f"{count} at {rates}{' under way' * ('infected' in start)}: {cells}. "
        f"{gain:.1%} smaller, in {seconds:.0f} s.",
        flush=True,
    )


def school(arguments):
    graph = gw.load(arguments.data / "highschool/contacts.csv.gz")
    for beta, gamma in ((0.002, 0.014), (0.005, 0.014)):
        protect(graph, 33, {"beta": beta, "gamma": gamma}, 9_810, Timing("time"))


def large(arguments):
    graph = generate("ba", 100_000, 6, seed=1)
    if not arguments.under_way:
        return protect(graph, arguments.count, {"beta": arguments.beta, "gamma": 0.3}, 128)
    first = graph.ids_of(np.random.default_rng(0).choice(100_000, 10, replace=False))
    return protect(graph, arguments.count, {"beta": arguments.beta, "gamma": 0.3}, 256, infected=first)


def sources(arguments):
    """Outbreaks from one origin, seen at 30 reported cases, with the rates hidden. A tie gets its mean."""
    for kind, degree in (("ws", 10), ("ba", 4), ("er", 6)):
        network, random = network_of(generate(kind, 1000, degree)), np.random.default_rng(arguments.seed)
        locator, dynamics, rows = (
            Locator(network, reported=0.5),
            Dynamics("sir", {"beta": 0.12, "gamma": 0.1}),
            [],
        )
        while len(rows) < 400:
            origins = random.integers(1000, size=64)
            start, seed = np.eye(1000, dtype=np.int8)[origins], int(random.integers(2**31))
            history = simulate(network, dynamics, start, 50, seed=seed, history=True).history
            for origin, sick in zip(origins, history == INFECTED, strict=True):
                told = random.permutation(np.flatnonzero(sick.any(axis=0) & (random.random(1000) < 0.5)))
                if len(told) >= 30 and len(rows) < 400:
                    cases = Onsets.of(told, sick.argmax(axis=0)[told])
                    cases = Onsets(cases.nodes[:30], cases.times[:30] - cases.times[0])
                    ranking = locator.rank_in_time(cases)
                    rows.append(
                        [origin in order[:top] for order in (ranking.nodes, cases.nodes) for top in (1, 10)]
                    )
                    rows[-1].append(origin == ranking.origins[0])
        print(
            kind,
            "top 1 {:.3f}, top 10 {:.3f}; the earliest {:.3f}, {:.3f}; best guess {:.3f}".format(
                *np.mean(rows, axis=0)
            ),
            flush=True,
        )


def timed(_):
    """Each of 20 steps has as many contacts as the fixed network, among other pairs."""
    for size in (1_000, 20_000):
        days = [generate("er", size, 6, seed=day) for day in range(20)]
        table = pd.concat(
            pd.DataFrame({"source": g.sources, "target": g.targets, "time": t}) for t, g in enumerate(days)
        )
        networks = network_of(days[0]), network_of(gw.load(table), None, Timing("time"))
        speeds, runs = [], 64 * (200_000 // size)
        for network in networks:
            setting = (
                network,
                Dynamics("sir", {"beta": 0.1, "gamma": 0.1}),
                start_from(network.size, np.arange(size // 100)),
                20,
            )
            simulate(*setting, runs=runs // 4)
            began = time.process_time()
            simulate(*setting, runs=runs)
            speeds.append(runs / (time.process_time() - began))
        print(
            f"{size:,} nodes: fixed {speeds[0]:,.0f} runs a second, "
            f"timed {speeds[1]:,.0f}: {speeds[1] / speeds[0]:.2f}"
        )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (rolling, school, large, sources, timed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--horizon", type=int, help="for rolling (default: 7 days, 2 years and 2 days)")
    parser.add_argument("--count", type=int, default=10_000, help="for large")
    parser.add_argument("--beta", type=float, default=0.2, help="for large")
    parser.add_argument("--under-way", action="store_true", help="for large: from 10 known cases")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    needed = {"rolling": "data", "school": "data"}.get(given.job)
    if needed and getattr(given, needed) is None:
        parser.error(f"{given.job} needs --{needed}")
    jobs[given.job](given)
