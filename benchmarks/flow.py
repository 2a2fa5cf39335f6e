"""Measures forecasts of a spread. `graphwright eval flow` scores their sets; this checks the rest.

python benchmarks/flow.py targets SWEEP.json    F1 margins, from `graphwright eval flow --model none --json`
python benchmarks/flow.py time                  one configuration, fit included
python benchmarks/flow.py rates                 error and coverage of fitted rates, by gap
python benchmarks/flow.py million               peak memory of a forecast on a million nodes
"""

import argparse
import json
import resource
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from graphwright.evaluation.flow import INTERVALS, OURS, SETTINGS, observed, spreads
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.forecasting.fitting import fit_models
from graphwright.graph_tools.forecasting.forecaster import Forecaster
from graphwright.graph_tools.forecasting.records import Query
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, build_graph


def history_of(network, setting, runs, rng, every=1):
    beta, gamma, share = SETTINGS[setting]
    dynamics = Dynamics("sir", {"beta": beta, "gamma": gamma})
    return observed(spreads(network, dynamics, round(share * network.size), runs, rng), every)


def graph_of(size, sources, targets):
    ids = pa.array(np.arange(size)).cast(pa.large_string())
    return build_graph(
        NodeColumns(ids), EdgeColumns(ids.take(sources), ids.take(targets)), directed=False, origin="Edges"
    )


def targets(arguments):
    results = json.loads(arguments.path.read_text())["results"]
    found = {(row["setting"], row["configuration"], row["method"]): row for row in results}
    print("setting gaps     F1   peer  margin   copy  margin  change   peer  covered")
    for (setting, name, method), ours in found.items():
        if method == OURS:
            forward = name.startswith("FW")
            peer, copy = (
                found[setting, name, m] for m in ("ceiling" if forward else "boosted trees", "copy")
            )
            margin, over_copy = ours["f1"] - peer["f1"], ours["f1"] - copy["f1"]
            met = margin >= (-0.02 if forward else 0) and over_copy >= -0.005
            print(
                f"{setting:7} {name:5} {ours['f1']:.3f}  {peer['f1']:.3f} {margin:+.4f}  {copy['f1']:.3f} "
                f"{over_copy:+.4f}   {ours['change_f1']:.3f}  {peer['change_f1']:.3f}     "
                f"{ours['covered']:.2f}{'' if met else '  MISSED'}"
            )


def timing(_):
    network, rng = network_of(generate("ws", 1000)), np.random.default_rng(0)
    history, tests = (history_of(network, "fast", runs, rng) for runs in (10, 13))
    for direction, sign in (("forward", 1), ("backward", -1)):
        wall, processor = time.perf_counter(), time.process_time()
        forecaster = Forecaster(network, history)
        queries = [
            Query(direction, nodes, t, gap)
            for run in tests
            for gap in (1, 8)
            for t, nodes in run.snapshots.items()
            if 0 <= t + sign * gap <= INTERVALS
        ]
        for query in queries:
            forecaster.predict(query, forecaster.backtests(direction, query.steps)[0])
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(
            f"{direction} at gaps 1 and 8, {len(queries)} rows: {wall:.1f} s ({processor:.1f} s of processor)"
        )


def rates(arguments):
    network = network_of(generate("ws", 1000))
    for every in (1, 4, 8):
        errors, covered, chosen = [], [], []
        for index, (setting, (beta, gamma, _)) in enumerate(SETTINGS.items()):
            for repeat in range(arguments.repeats):
                rng = np.random.default_rng([arguments.seed, index, repeat])
                fits = fit_models(network, history_of(network, setting, 10, rng, every), (), 0)
                chosen.append(fits[0].model)
                fit = next(fit for fit in fits if fit.model == "sir")
                for name, true in (("beta", beta), ("gamma", gamma)):
                    errors.append(abs(fit.rates[name] / true - 1))
                    covered.append(fit.intervals[name][0] <= true <= fit.intervals[name][1])
        print(
            f"gap {every}: mean error {np.mean(errors):.1%}, worst {max(errors):.1%}; {sum(covered)} of "
            f"{len(covered)} intervals hold the truth; best fits: {' '.join(chosen)}",
            flush=True,
        )


def million(_):
    size, rng = 1_000_000, np.random.default_rng(0)
    # A small world of mean degree 10, built directly: NetworkX alone would take more than the limit.
    sources = np.repeat(np.arange(size, dtype=np.int32), 5)
    ends = (sources + np.tile(np.arange(1, 6, dtype=np.int32), size)) % size
    rewired = rng.random(len(ends)) < 0.1
    ends[rewired] = rng.integers(size, size=rewired.sum())
    graph = graph_of(size, sources, ends)
    del sources, ends, rewired
    network = network_of(graph)
    *history, test = history_of(network, "fast", 3, rng)
    wall, processor = time.perf_counter(), time.process_time()
    forecaster = Forecaster(network, tuple(history))
    best = forecaster.backtests("forward", 4)[0]
    forecast = forecaster.predict(Query("forward", test.snapshots[4], 4, 4), best)
    print(forecaster.fits[0], best, sep="\n")
    print(f"size {forecast.expected_size:.0f} {forecast.size_interval}, actual {len(test.snapshots[8])}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{time.perf_counter() - wall:.0f} s ({time.process_time() - processor:.0f} s of processor)")
    print(f"peak {peak:.2f} GB, the graph included")


if __name__ == "__main__":
    jobs = {"targets": targets, "time": timing, "rates": rates, "million": million}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.job == "targets" and given.path is None:
        parser.error(f"{given.job} needs a path")
    jobs[given.job](given)
