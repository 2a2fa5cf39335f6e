"""Forecasts of real outbreaks, plans beside simple rules, and sources from partial records.

python benchmarks/outbreaks.py rolling --data DIR    DIR/hagelloch, brfarmers, epigames and published/mers
python benchmarks/outbreaks.py bands                 the same on simulations that the model does not fit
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


def mers(data):
    """With all 162 people in the graph, and with only the cases so far, as a line list has them."""
    people = pd.read_csv(data / "published/mers/linelist.csv")
    contacts = pd.read_csv(data / "published/mers/contacts.csv").rename(
        columns={"from": "source", "to": "target"}
    )
    days = people.dt_onset.fillna(people.dt_death).fillna(people.dt_report), people.dt_death
    times = [(pd.to_datetime(day) - pd.Timestamp("2015-05-11")).dt.days for day in days]
    for name in ("mers", "mers as listed"):
        yield name, people.id, contacts, *times, 7


def misfit(random, size=200):
    """An outbreak with some of: waves, superspreading, changed behaviour, late dates, missing contacts."""
    seed, kind = int(random.integers(2**31)), random.integers(3)
    graph = nx.barabasi_albert_graph(size, 3, seed) if kind else nx.watts_strogatz_graph(size, 8, 0.1, seed)
    if kind == 2:
        graph = nx.random_partition_graph([size // 8] * 8, 0.7, 0.004, seed)
    links = nx.to_numpy_array(graph, range(size))
    latent, lasting, shape = random.choice([0, 2, 5, 9]), random.uniform(2, 8), random.choice([0.15, 0.5, 20])
    turn, change = random.integers(15, 100), random.choice([0.1, 0.4, 1, 3, 6])
    # Each case would infect from 1.5 to 15 others, if none were immune.
    force = random.gamma(shape, 1 / shape, size) * 1.5 * 10 ** random.random() / links.sum(1).mean() / lasting
    onset, spell = np.full(size, np.inf), np.ceil(random.gamma(6, lasting / 6, size))
    onset[random.choice(size, random.integers(1, 4))], gatherings = 0, random.choice([0.2, 1, 50])
    for day in range(90):
        giving = force * ((onset <= day) & (day < onset + spell))
        giving *= change if (onset <= day).sum() > turn else 1
        hazard = (links @ giving + giving.sum() / size / 2) * random.gamma(gatherings, 1 / gatherings)
        caught = np.isinf(onset) & (random.random(size) < -np.expm1(-hazard))
        onset[caught] = day + 1 + np.round(random.gamma(25, latent / 25, caught.sum()))
    onset[onset > 90] = np.nan
    if random.random() < 0.3:
        onset = np.where(random.random(size) < 0.6, np.ceil(onset / 5) * 5, onset)
    contacts = nx.to_pandas_edgelist(graph).sample(frac=random.choice([1, 0.7, 0.4]), random_state=seed)
    removal = pd.Series(onset + spell) if random.random() < 0.6 else None
    return pd.Series(range(size)), contacts, pd.Series(onset), removal, int(random.choice([2, 4, 7]))


def misfits(count, seed):
    random = np.random.default_rng(seed)
    while count:
        if (record := misfit(random))[2].count() >= 50 and cuts_of(record[2], record[4]):
            count -= 1
            yield record, random.permutation(cuts_of(record[2], record[4]))[:3]


def cuts_of(onset, horizon):
    """Every interval from the tenth case that has a full horizon, with three more cases in it."""
    cuts = range(max(int(onset.nsmallest(10).max()), int(onset.min()) + 1), int(onset.max()) - horizon + 1)
    following = {cut: (onset <= cut + horizon)[~(onset <= cut)] for cut in cuts}
    return [cut for cut, cases in following.items() if cases.sum() >= 3 and not cases.all()]


def forecast_at(cut, nodes, contacts, onset, removal, horizon, *, listed=False):
    """The true size, its band, and three AUCs. Later events and contacts are withheld."""
    ids, free, end, timed = nodes.astype(str), ~(onset <= cut), cut + horizon, "day" in contacts
    removal = onset * np.nan if removal is None else removal
    known = contacts[contacts.day < cut + 1] if timed else contacts
    graph = nx.from_pandas_edgelist(known, edge_attr=True if timed else None, create_using=nx.MultiGraph)
    graph.add_nodes_from(nodes)
    links, infected = nx.to_numpy_array(nx.Graph(graph), list(nodes), weight=None), ~free & ~(removal <= cut)
    graph.remove_nodes_from(nodes[free & listed])
    events = pd.DataFrame({"node": ids, "time_infected": onset})[~free]
    if removal.notna().any():
        events["time_recovered"] = removal.where(removal <= cut)
    flow = gw.flow_predictor(graph, events, "none", memory=False, time="day" if timed else None)
    asked = {"nodes": list(ids[infected]), "interval": int(cut - onset.min()), "steps": horizon}
    result = flow.invoke(asked | {"direction": "forward"})
    scores = ids.map(result["probabilities"]).fillna(0), links @ infected, links @ ~free
    size = ((onset <= end) & ~(removal <= end)).sum()
    return size, *result["size_interval"], *(roc_auc_score((onset <= end)[free], s[free]) for s in scores)


def summary(name, rows):
    """The interval score is the band's width, and 20 times the distance by which it misses."""
    size, low, high, *aucs = np.array(rows).T
    score = high - low + 20 * (np.maximum(low - size, 0) + np.maximum(size - high, 0))
    print(
        f"{name}: the band held {((low <= size) & (size <= high)).sum()} of {len(rows)}, too low in "
        f"{(size > high).sum()}. Interval score {score.mean():.1f}, width {(high - low).mean():.1f}.",
        "AUC {:.3f}; infected neighbours {:.3f}, ever infected {:.3f}.".format(*np.mean(aucs, axis=1)),
        flush=True,
    )


def rolling(arguments):
    every = []
    for name, *record, horizon in (*records(arguments.data), *mers(arguments.data)):
        horizon, listed = arguments.horizon or horizon, name.endswith("listed")
        rows = [forecast_at(cut, *record, horizon, listed=listed) for cut in cuts_of(record[2], horizon)]
        summary(name, rows)
        every += rows
    summary("all", every)


def bands(arguments):
    outbreaks = list(misfits(arguments.outbreaks, arguments.seed))
    for name, listed in (("the network", False), ("only the cases", True)):
        summary(
            name, [forecast_at(cut, *record, listed=listed) for record, cuts in outbreaks for cut in cuts]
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
    jobs = {job.__name__: job for job in (rolling, bands, school, large, sources, timed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--horizon", type=int, help="for rolling (default: 7 days, 2 years and 2 days)")
    parser.add_argument("--count", type=int, default=10_000, help="for large")
    parser.add_argument("--beta", type=float, default=0.2, help="for large")
    parser.add_argument("--under-way", action="store_true", help="for large: from 10 known cases")
    parser.add_argument("--outbreaks", type=int, default=40, help="for bands")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    needed = {"rolling": "data", "school": "data"}.get(given.job)
    if needed and getattr(given, needed) is None:
        parser.error(f"{given.job} needs --{needed}")
    jobs[given.job](given)
