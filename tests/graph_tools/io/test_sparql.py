"""Against a real Oxigraph server, and a mock in front of it that misbehaves as public endpoints do."""

import json
import logging
import re
import shutil
import subprocess
import sysconfig
import threading
from base64 import b64encode
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
import servers

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import sparql

pytestmark = pytest.mark.slow

PREFIXES = """@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
DEFAULT = """
:ada a :Author, :Person; rdfs:label "Ada"@en, "Adèle"@fr; :born "1815-12-10"^^xsd:date; :height 1.65;
    :alive false; :mass "55"^^:kg; :age "old"^^xsd:integer; :knows :bo; :motto "a \\"b\\"\\nc";
    :home [ :street "One"; :in [ :street "Two" ] ], [ :street "Three"; :near :bo ] .
""" + "".join(f":n{i} :next :n{i + 1}; :rank {i} .\n" for i in range(8))
NAMED = ':ada :knows :bo . :bo a :Person; rdfs:label "Bo"; :home [ :street "Four" ] .'
RESULTS = "application/sparql-results+json"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = servers.needs(shutil.which("oxigraph", path=sysconfig.get_path("scripts")), "Oxigraph")
    folder, [port] = tmp_path_factory.mktemp("db"), servers.free_ports(1)
    (folder / "all.trig").write_text(f"{PREFIXES}{DEFAULT} :g {{ {NAMED} }}", "utf-8")
    subprocess.run([program, "load", "-l", "db", "-f", "all.trig"], cwd=folder, check=True)
    with servers.running(
        [program, "serve-read-only", "-l", "db", "--bind", f"127.0.0.1:{port}"], folder, "Listening"
    ):
        yield f"http://127.0.0.1:{port}/query"


@pytest.fixture
def mock(server):
    """Starts an endpoint that sends `change(request, query, real rows)`: rows, or a whole reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))["query"]
            real = client.get(server, params={"query": query}).json()
            reply = own.change(self, query, real["results"]["bindings"])
            if isinstance(reply, list):
                reply = 200, {"Content-Type": RESULTS}, json.dumps(real | {"results": {"bindings": reply}})
            self.send_response(reply[0])
            for header in reply[1].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply[2].encode())

        def log_message(self, *_):
            pass

    def start(change):
        own.change = change
        return f"http://127.0.0.1:{own.server_port}/sparql"

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own,
        httpx.Client(headers={"Accept": RESULTS}) as client,
    ):
        threading.Thread(target=own.serve_forever, args=[0.01]).start()
        yield start
        own.shutdown()


def described(graph):
    """All that a graph holds, apart from the order of lists and the numbering of blank nodes."""
    columns = {name: column.to_pylist() for name, column in graph.node_attributes.items()}
    nodes = []
    for at, (key, name) in enumerate(zip(graph.ids.to_pylist(), graph.names.to_pylist(), strict=True)):
        cells = {c: sorted(v[at]) if isinstance(v[at], list) else v[at] for c, v in sorted(columns.items())}
        nodes.append(re.sub(r"_:b\d+", "_", repr((key, name, graph.type_names[graph.node_types[at]], cells))))
    edges = zip(graph.sources, graph.relations, graph.targets, strict=True)
    return Counter([*nodes, *((nodes[a], graph.relation_names[r], nodes[b]) for a, r, b in edges)])


@pytest.fixture
def from_file(tmp_path):
    def read(triples=DEFAULT + NAMED):
        (tmp_path / "same.ttl").write_text(PREFIXES + triples, "utf-8")
        return described(gw.load(tmp_path / "same.ttl"))

    return read


def from_endpoint(address):
    return described(gw.load(address, format="sparql"))


def renamed(rows):
    """As Jena does, which numbers the blank nodes of each reply from 0."""
    labels = {}
    for cell in (cell for row in rows for cell in row.values() if cell["type"] == "bnode"):
        cell["value"] = labels.setdefault(cell["value"], f"b{len(labels)}")
    return rows


def test_all_its_graphs_are_read_as_a_file_of_the_same_triples_is(server, from_file):
    assert from_endpoint(server) == from_file()
    assert from_endpoint(f"{server}?default-graph-uri=http://example.org/g") == from_file(NAMED)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, query, rows: rows[:3],
        lambda _, query, rows: renamed(rows[:12]),
        lambda _, query, rows: rows[:1] * len(rows) if re.search(r"} +LIMIT 7 ", query) else rows[:7],
    ],
    ids=["cut", "cut and renamed", "cut and in no order"],
)
def test_an_endpoint_that_cuts_its_results_is_read_whole(mock, from_file, change):
    assert from_endpoint(mock(change)) == from_file()


def test_a_store_without_named_graphs_is_read_with_a_warning(mock, from_file, caplog):
    address = mock(lambda _, query, rows: (400, {}, "No quads") if "GRAPH" in query else rows)
    assert from_endpoint(address) == from_file(DEFAULT) and "only its default graph" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _, query, rows: renamed(rows[:3]), "renames blank nodes"),
        (lambda _, query, rows: [] if re.search("OFFSET [1-9]", query) else rows[:12], "gave 12 triples"),
        (lambda _, query, rows: rows if "COUNT" in query else [], "gave 0 triples where"),
        (lambda _, query, rows: [{"n": {"type": "literal", "value": "5"}}] if "COUNT" in query else rows[:5],
         "more than the 5 triples"),
        (lambda *_: [{"n": {"type": "literal", "value": "9" * 10}}], "the limit is 20,000,000"),
        (lambda _, query, rows: rows if "COUNT" in query else (200, {}, '{"results": {"bindings": ['),
         "breaks off"),
        (lambda _, query, rows: rows if "COUNT" in query else [{"s": {"type": "triple"}}], "kind 'triple'"),
        (lambda *_: (200, {"X-SQL-State": "S1TAT"}, "{}"), "only a part"),
        (lambda *_: (200, {"Content-Type": "text/html"}, "<html>"), "a web page in place of results"),
        (lambda *_: (200, {}, "[1]"), "not a SPARQL result"),
        (lambda *_: (404, {"Content-Type": "text/html"}, "<html>"), r"HTTP 404 Not Found\.$"),
        (lambda *_: (500, {}, "Query\x1b timed\nout"), "HTTP 500 .*: Query timed out"),
    ],
)  # fmt: skip
def test_a_part_is_never_given_as_the_whole(mock, change, cause):
    with pytest.raises(InputError, match=cause):
        from_endpoint(mock(change))


@pytest.mark.parametrize(("listening", "cause"), [(False, "refused"), (True, "silent for 0.2 seconds")])
def test_a_server_that_does_not_answer(listening, cause, monkeypatch):
    monkeypatch.setattr(sparql, "SILENT_SECONDS", 0.2)
    with servers.unanswered(listening) as place:
        with pytest.raises(InputError, match=cause):
            from_endpoint(f"http://{place}/sparql")
        with pytest.raises(InputError, match="add --format sparql"):
            gw.load(f"http://{place}/sparql")


def test_passwords_and_keys_are_neither_shown_nor_stored(mock, cli, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "httpx")
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SPARQL_PASSWORD", raising=False)

    def guarded(request, query, rows):
        if "apiKey=hunter4" in request.path:
            return 500, {}, f"Bad request {request.path}"
        login = request.headers["Authorization"] == "Basic " + b64encode(b"ann:hunter@2/x").decode()
        return rows if login or "apiKey=hunter3" in request.path else (401, {}, "")

    address = mock(guarded)
    runs = [
        cli("import", address.replace("//", "//ann:hunter@2/x@"), "--format", "sparql", "--out", "store"),
        cli("import", f"{address}?apiKey=hunter3", "--format", "sparql", "--out", "keyed"),
        cli("info", f"{address}?apiKey=hunter4", "--format", "sparql"),
        cli("info", address.replace("//", "//ann:hunter5@"), "--format", "sparql"),
    ]
    assert [status for status, _, _ in runs] == [0, 0, 2, 2], runs
    assert "hunter" not in repr(runs) + caplog.text and not servers.files_with("hunter", tmp_path)

    monkeypatch.setattr("graphwright.graph_tools.addresses._secrets", {})
    assert "SPARQL_PASSWORD" in cli("refresh", "store")[2]
    monkeypatch.setenv("SPARQL_PASSWORD", "hunter@2/x")
    before = gw.load("store").fingerprint
    assert gw.refresh("store").fingerprint == before
