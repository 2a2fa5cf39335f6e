"""SQL on a SQLite or DuckDB file gives what that database gives."""

import sqlite3
from contextlib import closing

import duckdb
import engines
import pytest
from engines import check, rows, stored

import graphwright as gw
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.sql import engine

IN_SQLITE = engines.COMMON | {
    "loose": ["1", "1.5", "'1'", "'a'", "x'01'", "''"],
    "price numeric": ["2", "2.5", "3.0"],
    "qty integer": ["5", "12", "''", "'n/a'"],
    "mail text COLLATE NOCASE": ["'a'", "'A'", "'B'", "'é'", "'É'"],
    "padded text COLLATE RTRIM": ["'a'", "'a  '", "' a'"],
    "scan blob": ["x''", "x'00ff'", f"x'{'ab' * 100}'"],
    "day date": ["'2024-01-05'", "'2024-01-05T10:00:00'"],
}
IN_DUCKDB = (
    engines.COMMON
    | engines.TYPED
    | {
        "huge hugeint": [str(2**120), str(2**120 + 1), "3"],
        "small float": ["0.5", "-2"],
        "mail text COLLATE NOCASE": ["'a'", "'A'", "'B'"],
        "counts integer[]": ["[1, 2]", "[]", "[3, NULL]"],
        "tags text[]": ["['a, b', '']", "['NULL', 'it''s']", "[' x']"],
        "scan blob": ["''::blob", "'\\x00\\xFF'::blob"],
    }
)


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "d.sqlite")) as database:
        yield lambda script: (
            database.executescript(script).connection,
            stored(tmp_path / "d.sqlite", tmp_path),
        )


@pytest.fixture
def duck(tmp_path):
    def make(script):
        with duckdb.connect(tmp_path / "d.duckdb") as database:
            database.execute(script)
        graph = stored(tmp_path / "d.duckdb", tmp_path)
        return duckdb.connect(tmp_path / "d.duckdb"), graph

    return make


def same(database, graph, *queries):
    for query in queries:
        check(graph, query, database.execute(query).fetchall())


def ends(graph):
    return sorted(rows(graph, "SELECT source, target FROM edges"))


@pytest.mark.parametrize("seed", range(2))
def test_a_random_sqlite_database_gives_its_own_results(sqlite, seed):
    same(*sqlite(engines.script(seed, IN_SQLITE)), *engines.queries(seed, IN_SQLITE))


def test_a_random_duckdb_database_gives_its_own_results(duck):
    columns = {name: values for name, values in IN_DUCKDB.items() if "timestamptz" not in name}
    script = "CREATE TYPE level AS ENUM ('low', 'mid', 'high');" + engines.script(0, columns)
    same(*duck(script), *engines.queries(0, columns), "SELECT sum(amount), sum(vast), sum(huge) FROM knows")


def test_sqlites_own_functions_and_ours_both_work(sqlite):
    database, graph = sqlite("""
        CREATE TABLE people (id integer PRIMARY KEY, name text);
        CREATE TABLE "order" (id integer PRIMARY KEY, person_id REFERENCES people, "Unit Price" integer,
            day text, body text, twice AS (2 * "Unit Price"));
        CREATE VIRTUAL TABLE search USING fts5(words);
        CREATE VIEW broken AS SELECT * FROM gone;
        INSERT INTO search VALUES ('red fox'); INSERT INTO people VALUES (4, 'Ann');
        INSERT INTO "order" VALUES (7, 4, 5, '2024-01-31', '{"a": [1, 2]}');""")
    assert set(graph.type_names) == {"people", "order"}
    same(
        database,
        graph,
        'SELECT * FROM main."order"',
        "SELECT * FROM search",
        """SELECT strftime('%Y', day), date(day, '+1 day'), CAST(2.9 AS int) FROM "order\"""",
        """SELECT body ->> '$.a[1]', rowid FROM "order\"""",
        """SELECT sum(value) FROM "order", json_each(body, '$.a')""",
        """SELECT count(*) FROM people JOIN (SELECT person_id AS id FROM "order") USING (id)""",
    )
    query = """SELECT year(day), unit_price / 2, strftime(day, '%m') FROM "order\""""
    assert rows(graph, query) == [[2024, 2, "01"]]
    assert rows(graph, """SELECT strftime(day, '%m') FROM "order\"""") == [["01"]]
    assert rows(graph, """SELECT CAST(day AS DATE) FROM "order\"""") == [["2024-01-31"]]
    found = gw.sql(graph, 'SELECT name, twice / 3 FROM people p JOIN "order" ON person_id = p.id')
    assert found["evidence"] == [["order:7", "has_person", "people:4"]]
    assert gw.run(graph, found["program"])["table"]["rows"] == [["Ann", 3]]
    assert gw.run(graph, 'sql("SELECT 7 / 2")')["answer"] == ["3.5"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_database_list",
        "SELECT * FROM pragma_compile_options()",
        "SELECT load_extension('x')",
        "SELECT zeroblob(10), random()",
        "DELETE FROM t",
        "WITH c AS (SELECT 1) DELETE FROM t",
        "ATTACH 'other.db' AS other",
        "SELECT 1; SELECT 2",
    ],
)
def test_sqlite_only_reads_the_tables(sqlite, query):
    with pytest.raises(ProgramError):
        gw.sql(sqlite("CREATE TABLE t (x); INSERT INTO t VALUES (1)")[1], query)


def test_sqlite_is_stopped_at_the_limits(sqlite, monkeypatch):
    graph = sqlite("CREATE TABLE t (x); INSERT INTO t VALUES ('a')")[1]
    endless = "WITH RECURSIVE c(x) AS (SELECT x FROM t UNION ALL SELECT {} FROM c) SELECT count(x) FROM c"
    with pytest.raises(ProgramError, match="too big"):
        gw.sql(graph, endless.format("x || x"))
    monkeypatch.setattr(engine, "SECONDS", 0.1)
    with pytest.raises(ProgramError, match="seconds"):
        gw.sql(graph, endless.format("x"))


@pytest.mark.parametrize(
    ("kind", "keys", "cells"),
    [
        ("text COLLATE NOCASE", ["'ann'", "'é'"], ["'ANN'", "'ann'", "'É'"]),
        ("text COLLATE RTRIM", ["'a'", "' a'"], ["'a  '", "' a'"]),
        ("text", ["'x'", "' x'", "''", "'X'"], ["'x'", "' x'", "''", "'x '"]),
        ("text", ["'1'", "'1.0'"], ["'1.0'"]),
        ("blob", ["x'01'", "x'ff'", "x'fe'"], ["x'ff'", "x'fe'", "x'fe'"]),
    ],
)
def test_foreign_keys_are_the_edges_that_a_join_gives(sqlite, kind, keys, cells):
    database, graph = sqlite(f"""
        CREATE TABLE users (code {kind} PRIMARY KEY, n integer);
        CREATE TABLE orders (id integer PRIMARY KEY, code {kind} REFERENCES users);
        INSERT INTO users VALUES {", ".join(f"({key}, {n})" for n, key in enumerate(keys))};
        INSERT INTO orders (code) VALUES {", ".join(f"({cell})" for cell in cells)};""")
    join = "SELECT o.id, n FROM users u JOIN orders o ON u.code = o.code ORDER BY 1"
    same(database, graph, join, "SELECT * FROM orders")
    walk = "SELECT o.id, n FROM edges, orders o, users u WHERE source = node_id AND target = u.id ORDER BY 1"
    check(graph, walk, database.execute(join).fetchall())


def test_the_parts_of_a_key_do_not_run_together(sqlite):
    _, graph = sqlite("""
        CREATE TABLE parts (a text, b text, PRIMARY KEY (a, b));
        CREATE TABLE uses (id integer PRIMARY KEY, a text, b text, FOREIGN KEY (a, b) REFERENCES parts);
        INSERT INTO parts VALUES ('x/y', 'z'), ('x', 'y/z'); INSERT INTO uses VALUES (1, 'x', 'y/z');""")
    assert ends(graph) == [["uses:1", r"parts:x/y\/z"]]


@pytest.mark.parametrize("more", ["", "CREATE TABLE input1 (x); INSERT INTO input1 VALUES (1);"])
def test_the_users_table_wins_over_ours(sqlite, more):
    database, graph = sqlite(f"""
        CREATE TABLE nodes (id integer PRIMARY KEY, name text);
        CREATE TABLE edges (source integer REFERENCES nodes, target integer REFERENCES nodes, w real);
        INSERT INTO nodes VALUES (1, 'A'), (2, 'B'), (10, 'C');
        INSERT INTO edges VALUES (1, 2, 5), (1, 2, 5), (2, 10, 1); {more}""")
    same(
        database,
        graph,
        "SELECT * FROM edges",
        "SELECT max(id) FROM nodes",
        *["SELECT * FROM input1"] * bool(more),
    )
    assert rows(graph, "SELECT median(w) FROM edges") == [[5]]
    assert gw.run(graph, 'sql("SELECT name FROM input1", retrieve("C"))')["answer"] == ["C"]


def test_duckdbs_own_kinds_of_value(duck):
    database, graph = duck("""
        CREATE SCHEMA sales; CREATE TABLE sales.orders (id integer); INSERT INTO sales.orders VALUES (9);
        CREATE TABLE orders (id integer PRIMARY KEY, amount decimal(18,2), took interval, until date,
            body json, place struct(a int, b text), level enum('low', 'high'), f float,
            ns timestamp_ns, seen timestamptz);
        INSERT INTO orders VALUES
            (1, 0.1, '10 days', 'infinity', '{"a": 1}', {a: 1, b: 'x, y'}, 'high', 0.1,
                '2024-01-01 00:00:00.123456789', '2024-01-01 00:30+02'),
            (2, 0.2, '1 month', '2020-01-01', '[1]', NULL, 'low', 'nan', NULL, 'infinity'),
            (3, NULL, '3 hours', '-infinity', NULL, NULL, NULL, 'inf', NULL, NULL);""")
    same(
        database,
        graph,
        "SELECT 1 FROM orders HAVING sum(amount) > 0.30",
        "SELECT id FROM orders ORDER BY took",
        "SELECT id, body ->> 'a', place.b, isfinite(until), isnan(f), hour(seen) FROM orders ORDER BY until",
        "SELECT sales.orders.id, count(*) FROM sales.orders, main.orders GROUP BY 1",
    )
    assert rows(graph, "SELECT until, took, f, ns FROM orders ORDER BY id") == [
        ["infinity", "10 days", 0.1, "2024-01-01 00:00:00.123456789"],
        ["2020-01-01", "1 month", "nan", None],
        ["-infinity", "03:00:00", "inf", None],
    ]
    # As a model writes it.
    assert gw.run(graph, 'sql("SELECT sum(amount) > 0.30, max(level) FROM main_orders")')["answer"] == [
        "False | high"
    ]
    assert gw.run(graph, 'top(nodes("main.orders"), "took")')["answer"] == ["main.orders 2"]


def test_times_held_as_numbers_or_text_are_times_to_programs_alone(sqlite):
    database, graph = sqlite("""
        CREATE TABLE tickets (id integer PRIMARY KEY, created_at integer, opens text, paid text, day text);
        CREATE TABLE unused (id integer PRIMARY KEY, "Ticket No" REFERENCES tickets, note text);
        INSERT INTO tickets VALUES (1, 1700000000, '9:20', '2024-01-01T00:30:00+02:00', '01/31/2024'),
            (2, 1720000000, '16:00', '2023-12-31T23:00:00Z', '12/01/2023');""")
    same(database, graph, "SELECT * FROM tickets", "SELECT max(opens), max(day) FROM tickets")
    same(database, graph, 'SELECT t.id, "Ticket No" FROM tickets t LEFT JOIN unused ON "Ticket No" = t.id')
    assert gw.run(graph, 'filter(nodes("tickets"), "created_at", ">", 2023)')["answer"] == ["tickets 2"]


def test_a_view_does_not_show_a_table_that_the_mapping_skips(sqlite, tmp_path):
    sqlite("""CREATE TABLE staff (id integer PRIMARY KEY); CREATE TABLE pay (amount);
        INSERT INTO staff VALUES (1); INSERT INTO pay VALUES (9); CREATE VIEW shown AS SELECT * FROM pay""")
    (tmp_path / "m.toml").write_text("[tables.pay]\nskip = true\n")
    with pytest.raises(ProgramError, match="no table"):
        gw.sql(gw.load(tmp_path / "d.sqlite", mapping=tmp_path / "m.toml"), "SELECT * FROM shown")
