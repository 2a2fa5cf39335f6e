"""Against a real PostgreSQL server, started on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import engines
import psycopg
import pytest
import shop

import graphwright as gw

pytestmark = pytest.mark.slow

PASSWORD = "hunter@2/x"
OTHER_KINDS = """
CREATE SCHEMA crm;
CREATE TABLE crm.notes (id uuid PRIMARY KEY, about int REFERENCES customers, tags text[], body jsonb,
    seen timestamptz, done boolean, took interval, scan bytea);
INSERT INTO crm.notes VALUES ('00000000-0000-0000-0000-000000000001', 2, '{a,b}', '{"k": 1}',
    '2024-01-01 10:00+02', true, '1 hour', '\\x00');
CREATE TABLE salaries (amount int);
CREATE ROLE reader LOGIN PASSWORD 'hunter@2/x';
GRANT USAGE ON SCHEMA crm TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA public, crm TO reader;
REVOKE SELECT ON salaries FROM reader;
"""


@pytest.fixture(scope="module")
def server():
    """The owner's connection, and the host, port and database as an address has them."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    control = shutil.which("pg_ctl") or shutil.which("pg_ctl", path=debian)
    if not control:
        assert not os.environ.get("CI"), "CI must install PostgreSQL."
        pytest.skip("PostgreSQL is not installed.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*words):
            subprocess.run([control, "-s", "-D", f"{folder}/data", *words], user=user, cwd=folder, check=True)

        run("init", "-o", "-U owner -E UTF8 --no-sync --auth-local=trust --auth-host=scram-sha-256")
        run("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            with psycopg.connect(
                host=folder, port=port, user="owner", dbname="postgres", autocommit=True
            ) as owner:
                owner.execute(shop.SCRIPT + OTHER_KINDS)
                yield owner, f"127.0.0.1:{port}/postgres"
        finally:
            run("stop", "-m", "immediate")


@pytest.mark.parametrize(
    "form", ["postgresql://reader:{raw}@{place}", "postgres://reader@{place}?password={safe}"]
)
def test_its_tables_and_declared_keys_are_the_graph(server, form, caplog):
    graph = gw.load(form.format(raw=PASSWORD, safe=quote(PASSWORD, ""), place=server[1]))
    assert graph.name == f"postgresql://reader@{server[1]}"
    for query in shop.QUERIES:
        assert gw.sql(graph, query)["table"]["rows"] == shop.rows_of(query)[1:], query
    query = "SELECT name, tags[2], hour(seen), done FROM notes JOIN customers c ON about = c.id"
    assert gw.sql(graph, query)["table"]["rows"] == [["Birch, Inc.", "b", 8, True]]
    assert "'salaries': this user may not read it" in caplog.text


def test_the_password_is_neither_shown_nor_stored(server, cli, tmp_path, monkeypatch):
    owner, place = server
    address = f"postgresql://reader:{PASSWORD}@{place}"
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    Path("q.txt").write_text("How many customers are there?\n")
    runs = [
        cli("import", address, "--out", "store"),
        cli("ask", address, "How many customers are there?", "--model", "none", "--json"),
        cli("ask", address, "--questions", "q.txt", "--model", "none", "--out", "a.jsonl"),
        cli("info", address, "--write-mapping", "m.toml"),
        cli("info", address.replace("hunter", "hunterx")),
        cli("info", address.replace("postgresql", "mysql")),
    ]
    assert [status for status, _, _ in runs] == [0, 0, 0, 0, 2, 2]
    assert "authentication failed" in runs[4][2] and "hunter" not in repr(runs)
    kept = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(kept) > 10 and not [path for path in kept if b"hunter" in path.read_bytes() + bytes(path)]

    monkeypatch.setattr("graphwright.graph_tools.addresses._secrets", {})
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "none"))
    assert "PGPASSWORD" in cli("refresh", "store")[2]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    owner.execute("INSERT INTO products VALUES ('X-1', 'Axle', 9)")
    try:
        assert gw.run(gw.refresh("store"), 'count(nodes("products"))')["answer"] == ["4"]
    finally:
        owner.execute("DELETE FROM products WHERE sku = 'X-1'")


@pytest.fixture
def database(server, tmp_path, request):
    """Makes a database from a script, and gives the owner's connection and the reader's graph."""
    owner, name = server[0], f"d{abs(hash(request.node.name))}"
    owner.execute(f"CREATE DATABASE {name} TEMPLATE template0 LOCALE 'C'")
    owner.execute(f"ALTER DATABASE {name} SET TimeZone = 'Asia/Tokyo'")
    owner.execute(f"ALTER DATABASE {name} SET search_path = sales, public")
    with psycopg.connect(owner.info.dsn, dbname=name, autocommit=True) as own:

        def make(script, last="SELECT 1"):
            own.execute(f"CREATE SCHEMA sales; {script}; GRANT USAGE ON SCHEMA sales TO reader")
            own.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA sales, public TO reader; {last}")
            address = f"postgresql://reader:{quote(PASSWORD, '')}@{server[1].removesuffix('postgres')}{name}"
            return own, engines.stored(address, tmp_path)

        yield make


def same(own, graph, *queries):
    for query in queries:
        engines.check(graph, query, own.execute(query).fetchall())


def test_a_random_database_gives_its_own_results(database):
    columns = engines.COMMON | engines.TYPED
    columns |= {
        "free numeric": ["1", "2.50", "123456789012345678901.5"],
        "tags text[]": ["'{a,b}'", "'{}'", r"""'{"x, y","",NULL,"NULL","q\"t","[z]",it''s}'"""],
        "scan bytea": ["''", r"'\x00ff'"],
    }
    own, graph = database("CREATE TYPE level AS ENUM ('low', 'mid', 'high');" + engines.script(0, columns))
    asked = [
        query
        for query in engines.queries(0, columns)
        if "WHERE tags" not in query and "WHERE scan" not in query
    ]
    same(own, graph, *asked, "SELECT sum(amount), sum(vast), sum(free) FROM knows")


def test_its_own_kinds_of_value_and_operators(database):
    own, graph = database("""
        CREATE EXTENSION citext; CREATE DOMAIN price AS numeric(6, 2);
        CREATE TABLE users (mail citext PRIMARY KEY, name text COLLATE "en-x-icu", code char(4));
        CREATE TABLE orders (id int PRIMARY KEY, mail citext REFERENCES users, body jsonb, took interval,
            until date, seen timestamptz, cost price, grid int[], tags text[], ip inet, paid money,
            odd numeric, twice int GENERATED ALWAYS AS (id * 2) STORED);
        INSERT INTO users VALUES ('ann@x.org', 'ann', 'a'), ('bob@x.org', 'Bob', 'bb'),
            ('c_@x.org', 'Éva', 'c');
        INSERT INTO orders VALUES
            (1, 'ANN@x.org', '{"a": {"k": 1}, "t": ["x", "y"]}', '1 mon -2 days +3 hours', 'infinity',
                '2023-12-31 20:00+00', 1.25, '{{1,2},{3,4}}', '{a,b}', '10.0.0.1', 5, 'NaN'),
            (2, 'bob@x.org', '{"k": 1, "t": []}', '10 days', '0044-03-15 BC', '2023-12-31 10:00+00', 2, NULL,
                '{b}', NULL, 7.5, 1),
            (3, NULL, NULL, NULL, '2020-01-01', NULL, NULL, NULL, NULL, NULL, NULL, NULL)""")
    assert graph.edge_count == 2
    same(
        own,
        graph,
        "SELECT id, name FROM orders JOIN users USING (mail) ORDER BY id",
        "SELECT name FROM users ORDER BY name",
        "SELECT name AS n FROM users ORDER BY 1 DESC",
        "SELECT max(name), min(name) FROM users",
        r"SELECT name FROM users WHERE mail LIKE '%\_@%' OR code = 'a' OR name ~ '^B' ORDER BY 1",
        "SELECT id, body -> 'a' ->> 'k', body #>> '{t,1}', body ? 'k' FROM orders ORDER BY id",
        "SELECT jsonb_typeof(body) FROM orders ORDER BY id",
        """SELECT id FROM orders WHERE body @> '{"k": 1}'""",
        """SELECT id FROM orders WHERE body @> '{"t": ["y"]}'::jsonb""",
        "SELECT jsonb_array_elements_text(body -> 't') AS item FROM orders ORDER BY 1",
        "SELECT sum((body ->> 'k')::int), sum(jsonb_array_length(body -> 't')) FROM orders",
        "SELECT id FROM orders ORDER BY took DESC",
        "SELECT id FROM orders WHERE took > interval '11 days'",
        "SELECT id FROM orders ORDER BY until",
        "SELECT id, seen::date, extract(year FROM seen), to_char(seen, 'YYYY-MM') FROM orders ORDER BY id",
        "SELECT id FROM orders WHERE seen >= '2024-01-01'",
        "SELECT sum(cost), sum(paid::numeric), max(twice), round(avg(cost), 2), 1.23456::numeric FROM orders",
        "SELECT id, grid[2][1], tags[1], 'a' = ANY(tags), array_length(tags, 1) FROM orders WHERE id = 1",
        "SELECT id FROM orders WHERE tags @> '{a}' OR tags && ARRAY['z']",
        "SELECT string_agg(name, ',' ORDER BY code), count(*) FILTER (WHERE name ILIKE 'b%') FROM users",
        "SELECT until - date '2019-12-01' FROM orders WHERE id = 3",
    )
    assert engines.rows(graph, "SELECT until, ip FROM orders WHERE id = 1") == [["infinity", "10.0.0.1"]]


def test_schemas_the_search_path_and_grants_on_columns(database):
    own, graph = database(
        """CREATE TABLE public.orders (id int); INSERT INTO public.orders VALUES (1);
        CREATE TABLE sales.orders (id int); INSERT INTO sales.orders VALUES (2), (3);
        CREATE TABLE staff (id int PRIMARY KEY, pay int); INSERT INTO staff VALUES (1, 100);
        CREATE MATERIALIZED VIEW later AS SELECT 1 AS x WITH NO DATA""",
        "REVOKE SELECT ON staff FROM reader; GRANT SELECT (id) ON staff TO reader",
    )
    same(own, graph, *(f"SELECT sum(id) FROM {name}" for name in ("orders", "sales.orders", "public.orders")))
    assert engines.rows(graph, "SELECT * FROM staff") == [[1]]
