"""DuckDB's everyday SQL gives what DuckDB itself gives, and nothing reaches outside the graph."""

import duckdb
import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.query.sql import engine
from graphwright.graph_tools.query.sql.checking import parse_query
from graphwright.graph_tools.query.sql.wording import query_in_words

ITEMS = [("a", "x", 3, "9"), ("b", "y", 5, "100"), ("c", "x", 8, "20")]
DOCUMENT = """'{"a": {"b": [1, 2]}, "c": "d"}'"""


@pytest.fixture(scope="module")
def shop():
    graph = nx.DiGraph([("a", "b"), ("b", "c")])
    for name, kind, size, code in ITEMS:
        graph.add_node(name, type="item", kind=kind, size=size, weight=code)
    return gw.load(graph)


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT round(mean(size), 9), mad(size), round(geomean(size), 9), arg_max(name, size) FROM item",
        "SELECT lpad(name, 3, '0'), rpad(name, 2, '-'), repeat('ab', 2), printf('%03d', size) FROM item",
        "SELECT year(now()) > 2000, year(timezone('UTC', to_timestamp(86400 * 400)))",
        "SELECT list_sort([1, 3, 2], 'DESC'), list_intersect([1, 2], [2, 3]), list_avg([1, 2]), range(3)",
        "SELECT gcd(12, 18), isoyear(DATE '2021-01-01'), sha256(name), name.upper() FROM item",
        f"SELECT {DOCUMENT} ->> 'c', {DOCUMENT} -> 'a' -> 'b' ->> 1, {DOCUMENT} ->> '$.a.b[0]'",
        f"SELECT key FROM json_each({DOCUMENT})",
        "SELECT kind, grouping(kind), sum(size) FROM item GROUP BY ROLLUP (kind) ORDER BY 2, 1",
        "SELECT * FROM generate_series(1, 3)",
        "SELECT * FROM range(1, 7, 3)",
        "SELECT generate_series FROM generate_series(1, 2) ORDER BY 1 DESC",
        "SELECT unnest(generate_series(1, 3))",
        "SELECT n, count(name) FROM range(2, 6) t(n) LEFT JOIN item ON size = n GROUP BY 1 ORDER BY 1",
        "SELECT name, max(n) FROM item, LATERAL generate_series(1, size) t(n) GROUP BY 1 ORDER BY 1",
        "SELECT month(d) FROM generate_series(DATE '2024-01-01', DATE '2024-03-01', INTERVAL 1 MONTH) t(d)",
        "PIVOT item ON kind USING sum(size) GROUP BY name ORDER BY name",
        "WITH t AS (SELECT kind, size FROM item) PIVOT t ON kind USING sum(size)",
        "SELECT * FROM (SELECT kind, size FROM item) PIVOT (sum(size) FOR kind IN ('x', 'y'))",
        "UNPIVOT (SELECT 1 AS a, 2 AS b) ON a, b INTO NAME k VALUE v",
        "SELECT name, size FROM item UNION ALL SELECT 'All', sum(size) FROM item",
    ],
)
def test_a_query_gives_what_duckdb_gives(shop, query):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("CREATE TABLE item (name TEXT, kind TEXT, size BIGINT)")
        database.executemany("INSERT INTO item VALUES (?, ?, ?)", [item[:3] for item in ITEMS])
        assert rows(shop, query) == list(map(list, database.execute(query).fetchall()))
    assert query_in_words(query)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("age(DATE '2024-01-01', DATE '2004-01-01')", "20 years"),
        ("INTERVAL 90 MINUTE", "01:30:00"),
        ("TIMESTAMP '2024-03-01 06:00' - TIMESTAMP '2024-02-01'", "29 days 06:00:00"),
        ("[INTERVAL 1 MONTH, NULL]", "[1 month, NULL]"),
        ("NULL::INTERVAL", None),
        ("(SELECT histogram(kind) FROM item)", "{x=2, y=1}"),
    ],
)
def test_intervals_and_maps_are_text(shop, value, text):
    assert rows(shop, f"SELECT {value}, 1") == [[text, 1]]


def test_intervals_are_ordered_by_length_and_keep_their_evidence(shop):
    result = gw.sql(shop, "SELECT to_days(size::INT * 2) AS span FROM item ORDER BY span DESC")
    assert result["answer"] == ["16 days", "10 days", "6 days"]
    assert result["values"] and result["evidence_note"] is None


def test_a_total_stays_last_and_keeps_its_evidence(shop):
    query = "SELECT kind, sum(size) FROM item GROUP BY 1 UNION ALL SELECT 'All', mean(size) * 3 FROM item"
    result = gw.sql(shop, query)
    assert result["table"]["rows"] == [["x", 11], ["y", 5], ["All", 16]]
    assert result["values"] and result["evidence_note"] is None
    assert gw.sql(shop, "SELECT name FROM range(4) t(n) JOIN item ON size = n")["evidence_note"] is None


@pytest.mark.parametrize(
    "query",
    [
        "PIVOT (SELECT name, 'k' AS kind, weight FROM item) ON kind USING max(weight) GROUP BY kind",
        "SELECT * FROM (SELECT 'k' AS kind, weight FROM item) PIVOT (max(weight) FOR kind IN ('k'))",
    ],
)
def test_a_pivot_ranks_digits_by_their_value(shop, query):
    assert str(rows(shop, query)[0][-1]) == "100"


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("random()", "random"),
        ("gen_random_uuid()", "gen_random_uuid"),
        ("version()", "version"),
        ("current_schema()", "current_schema"),
        ("current_user", "current_user"),
        ("getvariable('x')", "getvariable"),
        ("'threads'.current_setting()", "current_setting"),
        ("get_block_size('memory')", "get_block_size"),
        ("pg_sleep(9)", "pg_sleep"),
        ("sleep_ms(9)", "sleep_ms"),
        ("json_serialize_plan('SELECT 1')", "json_serialize_plan"),
        ("randn()", "randn"),
        ("space(9999)", "space"),
        ("lpad('x', 9999, 'y')", "lpad"),
        ("lpad('x', size, 'y') FROM item", "lpad"),
        ("repeat(repeat('x', 999), 999)", "repeat"),
        ("range(99999)", "range"),
        ("list_resize([1], 9999)", "list_resize"),
        ("* FROM range((SELECT current_setting('threads')))", "current_setting"),
        ("lenght('x')", "lenght.*length"),
    ],
)
def test_a_refusal_names_the_function_as_it_was_written(shop, call, named):
    with pytest.raises(gw.InputError, match=f'function "{named}'):
        gw.sql(shop, f"SELECT {call}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM histogram(duckdb_tables, table_name)",
        "SELECT * FROM item, LATERAL histogram(duckdb_tables, table_name)",
        "SELECT * FROM query('SELECT 1')",
        'WITH "" AS (SELECT 1) SELECT * FROM histogram(duckdb_tables, table_name)',
        "PIVOT duckdb_tables ON table_name",
        "PIVOT item ON kind IN (SELECT name FROM duckdb_settings())",
    ],
)
def test_no_other_table_is_reached(shop, query):
    with pytest.raises(gw.InputError, match=r"own tables|no table|cannot be used|LATERAL"):
        gw.sql(shop, query)


def test_a_series_is_held_to_the_limits(shop, monkeypatch):
    monkeypatch.setattr(engine, "MEGABYTES", 20)
    with pytest.raises(gw.InputError, match="20 MB of memory"):
        gw.sql(shop, "SELECT list(n) FROM range(1000000000) t(n)")
    monkeypatch.setattr(engine, "SECONDS", 0.2)
    with pytest.raises(gw.InputError, match=r"0\.2 seconds"):
        gw.sql(shop, "SELECT sum(n) FROM range(1000000000000000) t(n)")


def test_a_query_leaves_nothing_for_the_next(shop):
    def bare(query):
        return engine.execute(parse_query(query), {})[0].column(0).to_pylist()

    for _ in range(2):
        rows(shop, "PIVOT item ON kind USING sum(size)")
        assert bare("SELECT view_name FROM duckdb_views() WHERE NOT internal") == []
        assert bare("SELECT type_name FROM duckdb_types() WHERE NOT internal") == []
        assert bare("SELECT current_setting('lock_configuration')") == [True]
        assert bare("SELECT current_setting('enable_external_access')") == [False]
    assert any(engine._IDLE.values())
