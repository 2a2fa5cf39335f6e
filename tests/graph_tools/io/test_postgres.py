"""Against a real PostgreSQL server, started on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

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
