"""What a client must not learn: the provider's words, the server's settings, and hidden labels."""

import json

import networkx as nx
import pytest
from fastapi.testclient import TestClient
from faults import agreeing
from standins import failure, openai_server
from topics import topic_graph

import graphwright as gw

KEY = "made-up-secret-123"
INPUTS = {
    "ask": {"question": "Which nodes have no label, and why?"},
    "classify": {"node": "n9"},
    "flow": {"direction": "forward", "nodes": ["n1"], "interval": 0, "steps": 1},
}
PAST = {"run": 1, "source_interval": 0, "source_nodes": ["n1"], "target_interval": 1, "target_nodes": ["n2"]}
ROUTES = ("invoke", "batch", "stream", "stream_events", "stream_log")


def client_of(*arguments, **settings):
    app = gw.create_app(*arguments, **settings)
    return TestClient(app, base_url="http://localhost", raise_server_exceptions=False)


def replies(client, name):
    body = {"input": INPUTS[name], "inputs": [INPUTS[name]], "include_types": ["chain", "chat_model", "llm"]}
    return {route: client.post(f"/{name}/{route}", json=body).text for route in ROUTES}


@pytest.mark.parametrize("name", INPUTS)
def test_a_providers_error_reaches_the_log_and_no_client(name, monkeypatch, caplog):
    with openai_server(lambda body: failure(401, f"Wrong key {KEY} for org-acme")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        client = client_of(topic_graph(12), "openai:own-model", mode="paper", history=[PAST], memory=False)
        for route, text in replies(client, name).items():
            assert "The server's log says more" in text and "event: error" not in text, route
            assert not [word for word in (KEY, "org-acme", "127.0.0.1", "own-model") if word in text], route
    assert "org-acme" in caplog.text and KEY not in caplog.text


def test_a_retried_error_does_not_cut_a_stream(space, monkeypatch):
    def reply(body):
        return failure(429, "Slow down, org-acme") if len(server.requests) % 2 else agreeing(body)

    with openai_server(reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        for route, text in replies(client_of(space, "openai:m"), "ask").items():
            assert "Christiaan Huygens" in text and "org-acme" not in text and "scripted" not in text, route
            assert "stream" not in route or text.strip().endswith("event: end")


def test_a_damaged_memory_is_the_servers_fault_and_its_folder_is_not_named(space, tmp_path):
    client = client_of(space, "none", memory=tmp_path)
    (tmp_path / "memory.sqlite").write_text("Not a database")
    assert client.post("/ask/invoke", json={"input": INPUTS["ask"]}).status_code == 503
    for route, text in replies(client, "ask").items():
        assert tmp_path.name not in text and "Traceback" not in text, route


def with_split(column):
    graph = nx.path_graph([f"n{n}" for n in range(12)])
    for number, node in enumerate(graph):
        label = ("cats", "dogs")[number % 2] if number else "zebras"
        about = {"title": f"All about pet {number}", "split": "train" if number else "test"}
        graph.nodes[node].update(about, **{column: label})
    return graph


@pytest.mark.parametrize("column", ["Animal", "type"])
def test_hidden_labels_are_in_no_view_or_report(column, cli, tmp_path):
    client = client_of(with_split(column), "none", label=column.lower())
    bodies = {"node": {"id": "n0"}, "grounds": {"id": "n1"}, "nodes": {"ids": ["n0"]}, "search": {}}
    bodies |= {"details": {"ids": ["n0", "n1"]}, "spread": {"known": ["n0"], "likely": []}}
    seen = [client.post(f"/view/{view}", json=body) for view, body in bodies.items()]
    seen += [client.get("/schema"), client.get("/view/tables")]
    assert [(reply.status_code, "zebras" in reply.text) for reply in seen] == [(200, False)] * len(seen)
    assert "dogs" in client.post("/view/node", json={"id": "n1"}).text
    assert client.post("/view/search", json={"text": "zebras"}).json()["total"] == 0

    (tmp_path / "g.json").write_text(json.dumps(nx.node_link_data(with_split(column))))
    flags = "--label", column, "--model", "none", "--explain", "n0", "--report", "r.html"
    assert cli("classify", "g.json", *flags, "--report-attributes", "all")[0] == 0
    assert "zebras" not in (tmp_path / "r.html").read_text()


def test_a_copy_of_the_labels_is_hidden_too():
    graph = with_split("label")
    nx.set_node_attributes(graph, nx.get_node_attributes(graph, "label"), "topic")
    client = client_of(graph, "none")
    seen = "".join(client.post("/view/node", json={"id": node}).text for node in ("n0", "n1"))
    assert "topic" in seen and "zebras" not in seen


@pytest.mark.parametrize("name", ["assets", "assets/", "index.html/x", "%00", "x" * 300, "none.js"])
def test_the_playground_has_no_such_file(space, name):
    assert client_of(space, "none").get(f"/ask/playground/{name}").status_code == 404
