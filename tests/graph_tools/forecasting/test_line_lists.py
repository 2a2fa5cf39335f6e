"""Line lists and contact logs as people keep them."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphwright as gw
from graphwright.graph_tools.io.spreads import as_history

CASES = Path(__file__).parents[2] / "fixtures/cases/spreads"
PATH = nx.path_graph("abcdef")


@pytest.fixture
def flow(cli):
    def run(line):
        words = [CASES / word if "/" in word else word for word in line.split()]
        status, out, err = cli("flow", *words, "--json", *("--model", "none") * (words[0] == "forward"))
        return err if status else json.loads(out)

    return run


def infected(rows, **how):
    (run,) = as_history(gw.load(PATH), gw.LineList(rows, **how))
    return ["".join(run.listing.graph.ids_of(nodes)) for nodes in run.snapshots.values()]


def test_meetings_add_up_and_act_only_when_they_took_place(flow):
    chances = flow("forward repeated-meetings/c.csv --nodes a --beta 0.1 --time day")["probabilities"]
    assert chances["b"] == pytest.approx(1 - 0.9**10, abs=0.03)
    assert flow("protect repeated-pair/c.csv --nodes a --steps 1 --beta 0.1 --count 1")["protect"] == ["b"]
    result = flow("forward time-ignored/c.csv --nodes a --steps 4 --beta 1")
    assert result["probabilities"] == {"a": 1, "b": 1, "c": 0} and "nobody meets" in result["text"]


@pytest.mark.parametrize("table", ["death", "outcome"])
def test_the_dead_are_not_infectious(flow, table):
    result = flow(f"forward dead-still-infectious/contacts.csv --events dead-still-infectious/{table}.csv")
    assert result["curve"][0][1] == 1 and [result["probabilities"][node] for node in "ABC"] == [0, 0, 0]


def test_a_case_needs_no_onset_and_its_column_is_the_one_with_the_ids(flow):
    result = flow("forward undated-cases/contacts.csv --events undated-cases/noonset.csv --steps 2")
    assert result["curve"][0][1] == 4 and result["probabilities"]["C"] == 1
    assert flow("sources row-number-id/contacts.csv --events row-number-id/rowid.csv")["origins"] == ["A"]


def test_statuses_given_rates_and_an_empty_table(flow):
    assert flow("forward protect/edges.csv --events status/e.csv")["curve"][0][1] == 1
    chances = flow("forward protect/edges.csv --events status/e2.csv --beta 0.5")["probabilities"]
    assert chances == pytest.approx({"a": 1, "b": 0.5, "c": 0, "d": 0, "e": 0}, abs=0.03)
    assert "no cases" in flow("sources protect/edges.csv --events events-empty/e.csv")


def test_a_status_that_is_not_understood_asks():
    rows = [{"id": "a", "onset": 0, "status": "confirmed"}, {"id": "b", "onset": 1, "status": "tbd"}]
    with pytest.raises(gw.InputError, match=r"row 2.*tbd.*--case-values"):
        infected(rows)
    assert infected(rows, cases=["Confirmed"]) == ["a"]
    assert infected(rows, columns={"status": "none"}) == ["a", "ab"]


@pytest.mark.parametrize(
    ("columns", "right"),
    [
        ({"onset": [0, 1, 3], "died": [1, 0, 0], "day_of_death": [2, None, None]}, ["a", "ab", "b", "bc"]),
        (
            {"onset": [0, 1, 3], "outcome": ["Dead", "Dead", "Alive"], "t_death": [2, None, None]},
            ["a", "ab", "b", "c"],
        ),
        (
            {"onset": [0, 1, 2], "outcome": ["in hospital", "cured", None], "outcome_day": [1, 2, None]},
            ["a", "ab", "ac"],
        ),
        (
            {"onset": [0, None, 3], "report_day": [2, 3, 5], "state": ["NY", "N", "S"]},
            ["a", "ab", "ab", "abc"],
        ),
        ({"onset": [0, None, None], "admission_day": [0, 0, 1], "discharge_day": [1, 2, 2]}, ["a", ""]),
        ({"onset": [0, None, 1]}, ["ab", "abc"]),
        ({"onset": [0, 1, 1], "verdict": ["Probable", "Non-case", "suspected"]}, ["a", "ac"]),
    ],
)
def test_roles_of_columns(columns, right):
    assert infected(pd.DataFrame({"id": list("abc"), **columns})) == right


def test_a_case_with_no_contact_stays_a_case_but_a_misspelt_one_is_refused():
    assert infected([{"id": "a", "onset": 0}, {"id": "z", "onset": 1}]) == ["a", "az"]
    with pytest.raises(gw.InputError, match="Write them alike"):
        infected([{"id": "a", "onset": 0}, {"id": "B", "onset": 1}])


@pytest.mark.parametrize(
    ("column", "times", "onset", "onsets"),
    [
        ("contact_date", ["2025-03-01", "2025-03-02"], "onset", ["2025-03-01"]),
        ("hour", [3, 30], "onset_day", [0]),
        ("timestamp", [1_740_830_000, 1_740_916_400], "onset", ["2025-03-01"]),
    ],
)
def test_contacts_keep_their_order_beside_a_line_list(column, times, onset, onsets):
    met = pd.DataFrame({"source": ["b", "a"], "target": ["c", "b"], column: times})
    flow = gw.flow_predictor(met, pd.DataFrame({"id": ["a"], onset: onsets}), "none", rates={"beta": 1})
    assert flow.invoke({"steps": 2})["probabilities"] == {"a": 1, "b": 1, "c": 0}


def test_no_contact_acts_before_the_log_begins():
    met = pd.DataFrame({"source": ["a", "c"], "target": ["b", "d"], "day": [3, 4]})
    flow = gw.flow_predictor(met, [{"id": "a", "onset_day": 0}], "none", rates={"beta": 1})
    assert [flow.invoke({"steps": steps})["probabilities"]["b"] for steps in (3, 4)] == [0, 1]


def chain(seed, size=40):
    """Each case is infected by one of the five before it."""
    random = np.random.default_rng(seed)
    onset = np.sort(random.integers(0, 14, size)) + (np.arange(size) > 0)
    onset[0] = 0
    table = pd.DataFrame({"case_id": [f"c{n}" for n in range(size)], "onset_day": onset.astype(float)})
    table["infector"] = [None, *(f"c{random.integers(max(0, n - 5), n)}" for n in range(1, size))]
    table["report_day"] = onset + random.integers(0, 3, size)
    table["death_day"] = np.where(random.random(size) < 0.4, onset + random.integers(3, 6, size), np.nan)
    table.loc[random.choice(np.arange(1, size), 4), "onset_day"] = np.nan
    return table


def test_a_line_list_alone_is_forecast_traced_and_planned_for():
    table = chain(0).drop(columns="death_day")
    result = gw.flow_predictor(table, model="none").invoke({"steps": 5})
    assert result["new_cases"][1] < 14 < result["new_cases"][2] and result["diffusion"] == "renewal"
    found = gw.find_sources(table)
    assert found["origins"] == ["c0"] and not found["unexplained"]
    assert {*map(tuple, found["paths"])} == {*zip(table.infector[1:], table.case_id[1:], strict=True)}
    plan = gw.plan_protection(table, 5, steps=5)
    assert min(int(node[1:]) for node in plan["protect"]) >= 30 and plan["prevented"] > 1


@pytest.mark.parametrize(("seed", "kind"), [(1, "network"), (2, "timed"), (3, "own")])
def test_an_earlier_interval_gives_what_a_file_cut_there_gives(seed, kind):
    table, random = chain(seed), np.random.default_rng(seed)
    at = int(random.integers(4, 10))
    cut = table[table.onset_day.fillna(table.report_day) <= at].copy()
    for name in ("report_day", "death_day"):
        cut[name] = cut[name].where(cut[name] <= at)
    # Every fifth case has no known contact. Each of the others meets someone on the first day.
    people = [f"c{n}" for n in range(70) if n % 5 != 4]
    met = pd.DataFrame({"source": people * 4, "target": random.choice(people, 4 * len(people))})
    if kind == "timed":
        met["day"] = np.append(np.zeros(len(people), int), random.integers(0, 16, 3 * len(people)))
    earlier = met[met.day <= at] if kind == "timed" else met
    results = []
    for graph, history in ((table, None), (cut, None)) if kind == "own" else ((met, table), (earlier, cut)):
        forecast = gw.flow_predictor(graph, history, "none", memory=False).invoke(
            {"interval": at, "steps": 3}
        )
        plan = gw.plan_protection(graph, 2, history=history, interval=at, steps=3, runs=64)
        results.append([forecast[key] for key in ("curve", "rates", "new_cases", "notes")] + [plan["text"]])
    assert results[0] == results[1] and results[0][2][0] > 0


def test_rates_are_not_fitted_to_the_future(flow):
    whole, cut = (
        flow(f"forward future-rates/c.csv --events future-rates/{name}.csv --interval 5 --steps 3")
        for name in ("all", "cut")
    )
    assert whole["probabilities"] == cut["probabilities"] and whole["expected_size"] < 6


def test_origins_are_counted_and_a_missing_contact_is_none():
    graph = nx.path_graph(90)
    rows = [{"id": n + d, "onset": t + abs(d)} for n, t in ((10, 0), (40, 0), (70, 3)) for d in range(-6, 7)]
    assert gw.find_sources(graph, rows)["origins"] == ["10", "40", "70"]
    graph.remove_edges_from((n, n + 1) for n in range(4, 89, 3))
    found = gw.find_sources(graph, [{"id": n, "onset": n} for n in range(60)])
    assert found["origins"] == ["0"] and len(found["unexplained"]) == 55


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"swab": ["positive", "negative"]}, "status=swab"),
        ({"dod": ["2025-03-02", None]}, "end=dod"),
        ({"outcome": ["RIP", None]}, "may or may not end"),
        ({"infector": [None, "community"]}, "may be no person"),
        ({"id": ["a", "a"], "status": ["confirmed", "ruled out"]}, "in another row"),
    ],
)
def test_what_could_change_the_cases_is_asked_about(columns, words):
    with pytest.raises(gw.InputError, match=words):
        infected(pd.DataFrame({"id": ["a", "b"], "onset": ["2025-03-01", "2025-03-02"]} | columns))


def test_a_later_row_or_a_test_rules_a_case_out():
    rows = pd.DataFrame({"id": list("abb"), "onset": [0, 1, 1]})
    assert infected(rows.assign(status=["confirmed", "suspected", "ruled out"])) == ["a"]
    assert infected(rows[:2].assign(pcr=["positive", "negative"])) == ["a"]


def test_a_ruled_out_row_is_not_the_population_at_risk():
    rows = pd.DataFrame({"case_id": ["k1", "k3", "k2"], "onset": [0, 4, 3], "infector": [None, "k1", "k1"]})
    rows["status"] = ["confirmed", "confirmed", "ruled out"]
    whole, less = (gw.flow_predictor(each, model="none").invoke({"steps": 3}) for each in (rows, rows[:2]))
    assert whole["new_cases"] == less["new_cases"] and whole["new_cases"][0] > 0
