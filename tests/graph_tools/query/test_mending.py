"""Queries with a small model's faults, on a model-written graph. Each must give what the right query does."""

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.repair import mend
from graphwright.graph_tools.query.mending.scope import NoSuchColumn


@pytest.fixture(scope="module")
def guide():
    graph = nx.MultiDiGraph()
    for n, (name, town) in enumerate([("Ida Moss", "Leeds"), ("Jo Park", "York"), ("Kit Vale", "York")], 1):
        graph.add_node(f"k{n}", type="keeper", name=name, keeper_id=n, town=town)
    hives = [("Elm", 1, "12", "red"), ("Oak", 1, "9", "blue"), ("Ash", 2, "100", "red")]
    for n, (name, keeper, weight, colour) in enumerate(hives, 11):
        graph.add_node(
            f"h{n}", type="hive", name=name, hive_id=n, weight=weight, colour=colour, built=f"20{n}-05-01"
        )
        graph.add_edge(f"h{n}", f"k{keeper}", relation="keeper")
    for n, hive in enumerate([11, 11, 12, 13], 21):
        graph.add_node(f"v{n}", type="visit", name=f"visit {n}", visit_id=n, jars=n - 20, outcome="fine")
        graph.add_edge(f"v{n}", f"h{hive}", relation="hive")
    graph.add_node("j1", type="judge", name="judge 1", grade=3, top_speed=5, top_weight=7)
    graph.add_edge("j1", "k2", relation="keeper")
    return Guide(gw.load(graph))


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("Jars by town?", "SELECT town, SUM(jars) FROM visit GROUP BY town", [["Leeds", 6], ["York", 4]]),
        (
            "Jars of each keeper?",
            "SELECT k.name, SUM(v.jars) FROM keeper k JOIN visit v ON v.keeper_id = k.keeper_id "
            "GROUP BY k.keeper_id",
            [["Ida Moss", 6], ["Jo Park", 4]],
        ),
        (
            "Keepers of red hives?",
            "SELECT town FROM keeper h JOIN hive h ON h.keeper_id = h.keeper_id WHERE colour = "
            "'RED' ORDER BY 1",
            [["Leeds"], ["York"]],
        ),
        ("Heaviest hive?", "SELECT name FROM hives ORDER BY weight DESC LIMIT 1", [["Ash"]]),
        ("Heaviest hive?", "SELECT name, MAX(weight) FROM hive", [["Ash", 100]]),
        ("Hives of Jo Park?", "SELECT name FROM hive WHERE keeper_id = 'Jo Park'", [["Ash"]]),
        ("Built in 2012?", "SELECT name FROM hive WHERE strftime('%Y', built) = 2012", [["Oak"]]),
        ("Share of red?", "SELECT 3 * SUM(colour = 'red') / COUNT(*) / 4 FROM hive", [[0.5]]),
        (
            "Keepers with no hive?",
            "SELECT name FROM keeper WHERE keeper_id NOT IN (SELECT hive_id FROM hive)",
            [["Kit Vale"]],
        ),
        ("Top weight?", "SELECT MAX(top_speed) FROM judge", [[7]]),
        (
            "How many hives has the busiest town?",
            "SELECT town FROM hive GROUP BY town ORDER BY COUNT(*) DESC LIMIT 1",
            [["Leeds", 2]],
        ),
        (
            "Number of hives per town?",
            "SELECT town, COUNT(*) FROM keeper k JOIN hive h USING (keeper_id) JOIN visit v USING "
            "(hive_id) GROUP BY town",
            [["Leeds", 2], ["York", 1]],
        ),
        ("Names of judges?", "SELECT name FROM keeper", [["Jo Park"]]),
        (
            "Hives per colour?",
            "SELECT hive_id, colour, COUNT(*) FROM hive GROUP BY hive_id, colour",
            [["blue", 1], ["red", 2]],
        ),
        (
            "Common colours?",
            "SELECT colour FROM hive GROUP BY colour HAVING COUNT(DISTINCT colour) > 1",
            [["red"]],
        ),
        ("Hives per colour?", "SELECT COUNT(*) FROM hive GROUP BY colour", [["blue", 1], ["red", 2]]),
        (
            "Which keepers have both red and blue hives?",
            "SELECT k.name FROM keeper k JOIN hive h ON h.keeper_id = k.keeper_id WHERE h.colour IN "
            "('red', 'blue')",
            [["Ida Moss"]],
        ),
    ],
)
def test_a_fault_is_mended(guide, question, query, expected):
    assert gw.sql(guide.graph, mend(guide, question, query, "sqlite")[0])["table"]["rows"] == expected


def test_what_is_guessed_or_absent_is_reported(guide):
    guessed = mend(guide, "?", "SELECT town FROM keeper WHERE name = 'Ida Moos'", "sqlite")[1]
    assert guessed.assumptions == ['"Ida Moos" was read as "Ida Moss".']
    assert mend(guide, "?", "SELECT name FROM keeper WHERE town = 'Hull'", "sqlite")[1].missing == ["Hull"]
    with pytest.raises(NoSuchColumn, match="salary"):
        mend(guide, "?", "SELECT salary FROM keeper", "sqlite")
