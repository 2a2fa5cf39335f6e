"""Against a real ArcadeDB server, which speaks Bolt to Neo4j's own driver."""

import json
import logging
import random
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import neo4j
import pytest
import servers

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import bolt

pytestmark = pytest.mark.slow

PASSWORD = "hunter@2/x-long"
PEOPLE = """
CREATE (a:Person:Author {name: 'Ada', age: 36, height: 1.65, alive: false, tags: ['a', 'b'], marks: [1, 2],
    born: date('1815-12-10'), days: [date('2020-01-02')], woke: localdatetime('2024-01-02T03:04:05'),
    seen: datetime('2024-01-02T03:04:05+02:00'), lunch: localtime('12:30:00'), took: duration('P1M2DT3H'),
    home: point({latitude: 51.5, longitude: -0.1}), big: 9007199254740993}),
  (b:Person {name: 'Bo', type: 'guest'}), (:Topic {id: 'Engines'}),
  (a)-[:PAID {amount: 5, day: date('2024-02-03')}]->(b),
  (a)-[:PAID {amount: 5, day: date('2024-02-03')}]->(b), (b)-[:KNOWS]->(b)"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A driver that may write, and the host and port."""
    home = Path(servers.needs(find_spec("arcadedb"), "ArcadeDB").origin).parent
    port, web_port = servers.free_ports(2)
    settings = {
        "server.rootPath": ".",
        "server.rootPassword": PASSWORD,
        "server.defaultDatabases": "g[];other[]",
        "bolt.defaultDatabase": "g",
        "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        "bolt.host": "127.0.0.1",
        "bolt.port": port,
        "server.httpIncomingHost": "127.0.0.1",
        "server.httpIncomingPort": web_port,
        "support.autoRegister": "false",
        "serverMetrics": "false",
    }
    command = [home / "jre/bin/java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", home / "jars/*"]
    command += [f"-Darcadedb.{name}={value}" for name, value in settings.items()]
    with (
        servers.running(
            [*command, "com.arcadedb.server.ArcadeDBServer"], tmp_path_factory.mktemp("db"), "Server started"
        ),
        neo4j.GraphDatabase.driver(
            f"bolt://127.0.0.1:{port}", auth=("root", PASSWORD), telemetry_disabled=True
        ) as driver,
    ):
        driver.execute_query(PEOPLE, database_="g")
        yield driver, f"127.0.0.1:{port}"


@pytest.fixture(autouse=True)
def _no_login(monkeypatch):
    monkeypatch.setattr("graphwright.graph_tools.addresses._secrets", {})
    for name in ("NEO4J_USERNAME", "NEO4J_PASSWORD"):
        monkeypatch.delenv(name, raising=False)


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


@pytest.mark.parametrize("form", ["bolt://root:{}@{}", "neo4j://root:{}@{}/g"])
def test_every_label_edge_and_type_arrives(server, form):
    graph = gw.load(form.format(PASSWORD, server[1]))
    assert graph.directed and sorted(graph.names.to_pylist()) == ["Ada", "Bo", "Engines"]
    for label, count in (("Person", "2"), ("Author", "1")):
        assert gw.run(graph, f'count(nodes("{label}"))')["answer"] == [count]
    at = graph.names.to_pylist().index("Ada")
    ada = {name: column[at].as_py() for name, column in graph.node_attributes.items()}
    assert json.loads(ada.pop("home")).items() >= {"latitude": 51.5, "longitude": -0.1}.items()
    assert {name: repr(value) for name, value in ada.items() if value is not None} == {
        "labels": "['Author', 'Person']",
        "age": "36",
        "height": "1.65",
        "alive": "False",
        "big": "9007199254740993",
        "tags": "['a', 'b']",
        "marks": "[1, 2]",
        "born": "datetime.date(1815, 12, 10)",
        "days": "[datetime.date(2020, 1, 2)]",
        "woke": "datetime.datetime(2024, 1, 2, 3, 4, 5)",
        "seen": "'2024-01-02T03:04:05+02:00'",
        "lunch": "'12:30:00'",
        "took": "'P1M2DT3H'",
    }
    assert rows(graph, "SELECT count(*), sum(amount), max(month(day)) FROM PAID") == [[2, 10, 2]]
    assert rows(graph, "SELECT relation FROM edges WHERE source = target") == [["KNOWS"]]


def test_values_that_only_neo4j_has():
    from neo4j.spatial import CartesianPoint, WGS84Point
    from neo4j.time import DateTime

    given = [WGS84Point((1.0, 2.0, 3.0)), CartesianPoint((1.0, 2.0)), DateTime(2024, 1, 2, 3, 4, 5, 6)]
    assert bolt._value(given) == [
        {"longitude": 1, "latitude": 2, "height": 3, "srid": 4979},
        {"x": 1, "y": 2, "srid": 7203},
        "2024-01-02T03:04:05.000000006",
    ]


def test_a_named_database_of_several_batches_is_read_whole(server):
    chance = random.Random(0)
    edges = [[chance.randrange(40), chance.randrange(40), chance.randrange(3)] for _ in range(1200)]
    server[0].execute_query("UNWIND range(0, 39) AS i CREATE (:N {i: i, name: 'n' + i})", database_="other")
    server[0].execute_query(
        "UNWIND $edges AS e MATCH (a:N {i: e[0]}), (b:N {i: e[1]}) CREATE (a)-[:R {w: e[2]}]->(b)",
        edges=edges,
        database_="other",
    )
    graph = gw.load(f"bolt://root:{PASSWORD}@{server[1]}?database=other")
    names, weights = graph.names.to_pylist(), graph.edge_attributes["w"].to_pylist()
    found = Counter(
        (names[a], names[b], w) for a, b, w in zip(graph.sources, graph.targets, weights, strict=True)
    )
    assert found == Counter((f"n{a}", f"n{b}", w) for a, b, w in edges)


def test_a_database_that_changes_while_it_is_read_is_refused(server, monkeypatch):
    run = neo4j.Transaction.run

    def with_a_writer(self, query):
        if query == "MATCH (x) RETURN x":
            server[0].execute_query("CREATE (:Topic {late: true})", database_="g")
        return run(self, query)

    monkeypatch.setattr(neo4j.Transaction, "run", with_a_writer)
    try:
        with pytest.raises(InputError, match="counts 3 nodes, but gave 4"):
            gw.load(f"bolt://root:{PASSWORD}@{server[1]}")
    finally:
        server[0].execute_query("MATCH (n:Topic {late: true}) DELETE n", database_="g")


def test_the_password_is_neither_shown_nor_stored(server, cli, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "neo4j")
    address = f"bolt://root:{PASSWORD}@{server[1]}"
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    runs = [
        cli("import", address, "--out", "store"),
        cli("ask", address, "How many topics are there?", "--model", "none", "--json"),
        cli("info", address + "/absent"),
        cli("info", address.replace("hunter", "hunterx")),
    ]
    assert [status for status, _, _ in runs] == [0, 0, 2, 2], runs
    assert "absent" in runs[2][2].partition("cannot be read")[2] and "NEO4J_PASSWORD" in runs[3][2], runs
    assert "hunter" not in repr(runs) + caplog.text and not servers.files_with("hunter", tmp_path)

    monkeypatch.setattr("graphwright.graph_tools.addresses._secrets", {})
    assert "NEO4J_PASSWORD" in cli("refresh", "store")[2]
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    monkeypatch.setenv("NEO4J_USERNAME", "root")
    server[0].execute_query("CREATE (:Topic {late: true})", database_="g")
    try:
        assert gw.refresh("store").node_count == gw.load(f"bolt://{server[1]}").node_count == 4
    finally:
        server[0].execute_query("MATCH (n:Topic {late: true}) DELETE n", database_="g")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+s", "neo4j+ssc"])
@pytest.mark.parametrize(("listening", "cause"), [(False, "refused"), (True, "(?i)time|deadline")])
def test_a_server_that_does_not_answer(scheme, listening, cause, monkeypatch):
    monkeypatch.setattr(bolt, "CONNECT_SECONDS", 0.2)
    with servers.unanswered(listening) as place, pytest.raises(InputError, match=cause) as caught:
        gw.load(f"{scheme}://root:{PASSWORD}@{place}")
    assert str(caught.value).startswith(f"{scheme}://root@{place}: cannot be read")
