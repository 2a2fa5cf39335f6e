import csv
import json
import threading
import time
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from fastapi.testclient import TestClient

import graphwright as gw
from graphwright.graph_tools.query.grading import same_rows
from graphwright.graph_tools.query.sql import engine
from graphwright.graph_tools.stopping import STOP, Stopped

ENDLESS = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t"


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


def from_each_node(world, table):
    return table if world.nx.is_directed() else f"{table}_either_way"


def test_the_tables_hold_what_networkx_does(world):
    graph, oracle = world.graph, world.nx
    assert sorted(rows(graph, "SELECT id, type FROM nodes")) == sorted(map(list, oracle.nodes(data="type")))
    ends = tuple if oracle.is_directed() else frozenset
    found = Counter((ends((a, b)), relation) for a, relation, b in rows(graph, "SELECT * FROM edges"))
    assert found == Counter((ends((a, b)), relation) for a, b, relation in oracle.edges(data="relation"))
    bees = {node: data for node, data in oracle.nodes(data=True) if data["type"] == "bee"}
    expected = [
        [node, data.get("size"), data.get("tags"), data.get("tame")] for node, data in sorted(bees.items())
    ]
    assert rows(graph, "SELECT name, size, tags, tame FROM bee ORDER BY name") == expected
    owed = Counter()
    for near, _, data in world.hops(oracle, "owes", "out"):
        owed[near] += data.get("weight", 0)
    query = f"SELECT source, coalesce(sum(weight), 0) FROM {from_each_node(world, 'owes')} GROUP BY 1"
    assert dict(rows(graph, query)) == dict(owed)


def test_evidence_is_the_edges_behind_the_rows_that_are_kept(world):
    likes = from_each_node(world, "likes")
    result = gw.sql(world.graph, f"SELECT source, count(*) FROM {likes} GROUP BY 1 ORDER BY 2 DESC LIMIT 2")
    kept = [node for node, _ in result["table"]["rows"]]
    expected = {frozenset((near, far)) for near, far, _ in world.hops(kept, "likes", "out")}
    assert {frozenset((a, b)) for a, _, b in result["evidence"]} == expected and result[
        "evidence_note"
    ] is None


def test_where_evidence_cannot_be_traced_the_result_says_so(studio):
    result = gw.sql(studio, ENDLESS.replace("FROM t)", "FROM t WHERE n < 4)"))
    assert (result["answer"], result["evidence"]) == (["4"], []) and "recursive" in result["evidence_note"]


def test_operations_and_queries_feed_each_other(studio):
    early = json.dumps("SELECT name FROM record WHERE year < 1992")
    players = f'neighbors(nodes_in(sql({early})), "plays_on")'
    result = gw.run(studio, f'sql("SELECT upper(name) FROM input1 ORDER BY 1", {players})')
    assert result["answer"] == ["ANA NÚÑEZ", "BO LINDQVIST"] and result["evidence_total"] == 2


def test_awkward_names_and_thousands_of_relations():
    graph = nx.MultiDiGraph([("a", f"b{n}", {"relation": f"rel {n}"}) for n in range(3000)])
    graph.add_node("a", type="Order", **{"unit price (€)": 2.5, "select": "x"})
    graph.add_edge("a", "a", relation='"; DROP TABLE nodes; --')
    graph = gw.load(graph)
    assert rows(
        graph, 'SELECT "unit price (€)", orders_select FROM "Order"'.replace("orders_select", '"select"')
    ) == [[2.5, "x"]]
    assert rows(graph, "SELECT target FROM rel_2999") == [["b2999"]]
    assert rows(graph, "SELECT count(*) FROM drop_table_nodes") == [[1]]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_text('{secret}')",
        "SELECT * FROM '{secret}'",
        "SELECT (SELECT content FROM read_text('{secret}'))",
        "WITH nodes AS (SELECT * FROM read_csv('{secret}')) SELECT * FROM nodes",
        "SELECT getenv('HOME')",
        "SELECT current_setting('threads')",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM information_schema.tables",
        "SELECT 1; COPY nodes TO '{secret}'",
        "COPY (SELECT 1) TO '{secret}'",
        "SELECT * INTO other FROM nodes",
        "ATTACH '{secret}'",
        "SET threads = 9",
        "DELETE FROM nodes",
        "SELECT repeat('x', 9999999999)",
        "",
    ],
)
def test_only_the_graph_can_be_read(studio, query, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("hidden\n")
    with pytest.raises(gw.InputError) as refused:
        gw.sql(studio, query.format(secret=secret))
    assert "hidden" not in str(refused.value) and secret.read_text() == "hidden\n"


def test_the_engine_refuses_by_itself_too(tmp_path):
    import sqlglot

    (secret := tmp_path / "secret.csv").write_text("hidden\n")
    with pytest.raises(gw.InputError, match="disabled"):
        engine.execute(sqlglot.parse_one(f"SELECT * FROM read_csv('{secret}')", "duckdb"), {})


def test_limits_on_time_memory_and_rows(monkeypatch):
    graph = gw.load(nx.path_graph(400))
    pairs = gw.sql(graph, "SELECT a.id FROM nodes a, nodes b")["table"]
    assert (len(pairs["rows"]), pairs["total"]) == (100_000, 160_000)
    monkeypatch.setattr(engine, "MEGABYTES", 20)
    with pytest.raises(gw.InputError, match="20 MB of memory"):
        gw.sql(graph, "SELECT list(a.id || b.id || c.id) FROM nodes a, nodes b, nodes c")
    monkeypatch.setattr(engine, "SECONDS", 0.2)
    with pytest.raises(gw.InputError, match=r"0\.2 seconds"):
        gw.sql(graph, ENDLESS)


def test_a_query_stops_with_its_run(studio):
    token, started = STOP.set(stop := threading.Event()), time.monotonic()
    threading.Timer(0.2, stop.set).start()
    try:
        with pytest.raises(Stopped):
            gw.sql(studio, ENDLESS)
    finally:
        STOP.reset(token)
    assert time.monotonic() - started < engine.SECONDS


def test_a_table_is_printed_saved_framed_and_served(cli, space):
    folder, query = (
        gw.example("space"),
        "SELECT name, radius_km / 8 AS eighth, '=1' AS x FROM planet ORDER BY 2 LIMIT 2",
    )
    assert (
        "  name     eighth  x\n  -------  ------  --\n  Mercury  305.00  =1\n" in cli("sql", folder, query)[1]
    )
    assert cli("sql", folder, query, "--out", "t.csv")[:2] == (0, "")
    assert list(csv.reader(Path("t.csv").read_text().splitlines()))[:2] == [
        ["name", "eighth", "x"],
        ["Mercury", "305.0", "'=1"],
    ]
    result = gw.sql(space, query)
    assert gw.to_frame(result)["eighth"].sum() == sum(row[1] for row in result["table"]["rows"])
    client = TestClient(gw.create_app(space, "none", memory=False), base_url="http://localhost")
    assert (
        client.post("/sql", json={"query": query}).json()
        == result
        == json.loads(cli("sql", folder, query, "--json")[1])
    )
    assert client.post("/sql", json={"query": "SELECT mass FROM planet"}).status_code == 422
    assert "CREATE TABLE edges (source TEXT" in cli("info", folder, "--tables")[1]


@pytest.mark.parametrize(
    ("given", "gold", "ordered", "same"),
    [
        ([["a", 1.0], ["B", 2]], [[2, "b"], ["1", "A"]], False, True),
        ([["a", 1], ["b", 2]], [[2, "b"], [1, "a"]], True, False),
        ([["a", 2], ["b", 1]], [["a", 1], ["b", 2]], False, False),
        ([["a", 1, 2]], [["a"]], False, True),
        ([["a", 1, 2, 3]], [["a"]], False, False),
        ([["a"]], [["a", "a"]], False, False),
        ([["2020-03-01T00:00:00", 1.2345]], [["March 1, 2020", 1.23]], False, True),
        ([[None]], [], False, True),
    ],
)
def test_the_rule_for_equal_tables(given, gold, ordered, same):
    assert same_rows(given, gold, ordered) == same
