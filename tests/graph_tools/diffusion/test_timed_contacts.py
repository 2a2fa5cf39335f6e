import itertools
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

import graphwright as gw
from graphwright.graph_tools.diffusion import compiled, kernels
from graphwright.graph_tools.diffusion.engine import simulate, start_from
from graphwright.graph_tools.diffusion.generators import generate
from graphwright.graph_tools.diffusion.models import Dynamics
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.diffusion.timing import Timing

BETA, GAMMA, OUTSIDE = 0.4, 0.25, 0.03
CERTAIN = {"rates": {"beta": 1}, "time": "time"}


def contacts(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "time", "weight"][: len(rows[0])])


def exact(meetings, directed, after, steps):
    """The chance of each whole state, with every single meeting as a trial of its own."""
    chances = {"ISSS": 1.0}
    for step in range(steps):
        now = [(a, b, w) for a, b, t, w in meetings if t == (step % 3 if after == "repeat" else step)]
        if step >= 3 and after == "average":
            now = [(a, b, w / 3) for a, b, _, w in meetings]
        now += [] if directed else [(b, a, w) for a, b, w in now]
        following = defaultdict(float)
        for state, chance in chances.items():
            options = []
            for node, letter in enumerate(state):
                spared = (1 - OUTSIDE) * np.prod(
                    [(1 - BETA) ** w for a, b, w in now if b == node and state[a] == "I"]
                )
                options.append(
                    {
                        "S": [("S", spared), ("I", 1 - spared)],
                        "I": [("I", 1 - GAMMA), ("R", GAMMA)],
                        "R": [("R", 1)],
                    }[letter]
                )
            for picks in itertools.product(*options):
                following["".join(letter for letter, _ in picks)] += chance * np.prod([p for _, p in picks])
        chances = following
    return chances


@pytest.mark.parametrize("after", ["repeat", "average", "stop"])
@pytest.mark.parametrize("directed", [False, True])
def test_whole_states_follow_the_exact_chain(directed, after):
    meetings = [
        (0, 1, 0, 1),
        (0, 1, 0, 0.5),
        (1, 0, 0, 0.8),
        (2, 3, 0, 1),
        (1, 2, 2, 2),
        (3, 1, 2, 1),
        (0, 3, 2, 0.5),
    ]
    graph, runs = gw.load(contacts(*meetings), directed=directed), 60_000
    rows = graph.name_index.rows_of_ids(list("0123"))
    dynamics = Dynamics("sir", {"beta": BETA, "gamma": GAMMA, "outside": OUTSIDE})
    network = network_of(graph, None, Timing("time", after=after))
    states = simulate(network, dynamics, start_from(4, rows[:1]), 5, runs=runs, at=[5], history=True).history
    seen = Counter((states[:, 0, rows] @ 3 ** np.arange(4)).tolist())
    for state, chance in exact(meetings, directed, after, 5).items():
        count = seen.pop(sum("SIR".index(letter) * 3**node for node, letter in enumerate(state)), 0)
        assert abs(count - runs * chance) < 4.5 * (runs * chance) ** 0.5 + 2, state
    assert not seen


@pytest.mark.parametrize(
    "times", [(1, 2), ("2025-03-01 08:00", "2025-03-02 09:00"), (1_700_000_000, 1_700_000_001)]
)
def test_infection_follows_contacts_in_order_and_ignored_times_are_warned_of(times, tmp_path, caplog):
    (path := tmp_path / "met.csv").write_text(f"source,target,time\nb,c,{times[0]}\na,b,{times[1]}\n")
    run = gw.simulate(path, ["a"], steps=3, record=True, **CERTAIN)
    assert run["infections"] == [[[2, "a", "b"], [3, "b", "c"]]] and "ignored" not in caplog.text
    assert gw.simulate(path, ["a"], after="stop", **CERTAIN)["reached"] == [2]
    assert gw.choose_seeds(path, 1, after="stop", steps=2, **CERTAIN)["expected_spread"] == 3
    # Dates are followed without being asked for. Small numbers may be anything.
    dated = times != (1, 2)
    assert gw.simulate(path, ["a"], steps=2, rates={"beta": 1})["reached"] == [2 if dated else 3]
    assert ("ignored" in caplog.text) != dated


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        ([("a", "b", 1)], {"time": "when"}, "no attribute 'when'"),
        ([("a", "b", "noon")], {}, "only numbers, or only dates"),
        ([("a", "b", 1), ("b", "c", None)], {}, "from 'b' to 'c' has no 'time'"),
        ([("a", "b", 0), ("b", "c", 1e9)], {"interval_length": 1}, "longer"),
        ([("a", "b", 1)], {"interval_length": 0}, "above 0"),
        ([("a", "b", 1)], {"after": "loop"}, "repeat, average, stop"),
        ([("a", "b", 1)], {"time": None, "after": "stop"}, "need --time"),
        ([("a", "b", 1)], {"diffusion": "lt"}, "cannot follow times"),
    ],
)
def test_bad_times_are_refused(rows, settings, words):
    with pytest.raises(gw.InputError, match=words):
        gw.simulate(contacts(*rows), ["a"], **CERTAIN | settings)


def test_cases_and_contacts_share_a_clock():
    met = contacts(
        ("a", "b", 24 * 10 + 3), ("c", "d", 24 * 10 + 9), ("b", "c", 24 * 11 + 5), ("a", "e", 24 * 9)
    )
    events = [{"node": "a", "time_infected": 10}, {"node": "b", "time_infected": 11}]
    with pytest.raises(gw.InputError, match="--time-scale"):
        gw.flow_predictor(met, events, "none", **CERTAIN)
    flow = gw.flow_predictor(met, events, "none", time_scale=24, after="stop", **CERTAIN)
    result = flow.invoke({"direction": "forward", "nodes": ["a", "b"], "interval": 1, "steps": 5})
    assert sorted(result["nodes"]) == ["a", "b", "c"] and result["unexplained"] == 0


@pytest.mark.parametrize("dynamics", [Dynamics("sir", {"beta": 0.3, "gamma": 0.2}), Dynamics("lt", {})])
def test_interpreted_and_compiled_kernels_agree(dynamics, monkeypatch):
    network, histories = network_of(generate("ws", 30, 4)), []
    for patience in (np.inf, -1):
        monkeypatch.setattr(compiled, "_PATIENCE", patience)
        assert (kernels.transmit.spent > patience) == (patience < 0)
        histories.append(simulate(network, dynamics, start_from(30, [0]), 5, runs=70, history=True).history)
    assert np.array_equal(*histories) and histories[0][:, -1].any(axis=0).sum() > 10


@pytest.mark.parametrize("limit", [{"after": "stop"}, {"steps": 4}])
def test_a_snapshots_origin_reaches_the_cases_in_the_contacts_order(limit):
    graph = contacts(("a", "b", 0), ("b", "c", 1), ("c", "d", 2), ("d", "e", 3), ("x", "y", 3))
    found = gw.find_sources(graph, list("abcde"), **CERTAIN, **limit)
    assert sum(row["probability"] for row in found["candidates"] if row["node"] in "ab") > 0.95


def test_days_written_without_dashes_are_dates():
    days = [("a", "b", 20240131), ("b", "c", 20240201)]
    dashed = [(a, b, pd.Timestamp(str(day))) for a, b, day in days]
    first, second = (network_of(gw.load(contacts(*rows)), timing=Timing("time")) for rows in (days, dashed))
    assert first.schedule.slots == second.schedule.slots == 2
