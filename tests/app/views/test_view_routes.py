import random
import re

import networkx as nx
import pytest
from fastapi.testclient import TestClient

from graphwright.server import create_app


def client_for(graph, **settings):
    return TestClient(create_app(graph, "none", memory=False, **settings), base_url="http://localhost")


@pytest.fixture(scope="module")
def client(town):
    return client_for(town, allow_teaching=True)


def test_only_the_pages_files_are_open_without_the_key(town):
    client = client_for(town, api_key="sesame")
    page = client.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"] and "town" not in page.text
    assert client.get("/static/page.js").headers["content-type"].startswith("text/javascript")
    assert (
        client.get("/static/missing.js").status_code == client.get("/static/report.html").status_code == 404
    )
    posts = ("/view/node", "/view/nodes", "/view/grounds", "/view/spread", "/feedback")
    assert {client.post(path, json={}).status_code for path in posts} == {401}
    assert client.get("/schema").status_code == 401


def test_suggested_questions_are_answered(space):
    client = client_for(space)
    schema = client.get("/schema").json()
    assert (schema["title"], schema["supported"], schema["teaching"]) == ("space", ["ask"], False)
    assert len(set(schema["questions"])) >= 4
    for question in schema["questions"]:
        answer = client.post("/ask/invoke", json={"input": {"question": question}}).json()["output"]
        assert answer["grounded"] and answer["answer"], question
    assert client.post("/view/grounds", json={"id": "mars"}).status_code == 409
    assert client.post("/feedback", json={"question": "Who?", "answer": ["Mars"]}).status_code == 403


@pytest.mark.parametrize(
    "graph", [nx.empty_graph(0), nx.empty_graph(2), nx.Graph([(1, 1)]), nx.path_graph(4)]
)
def test_bare_graphs_have_a_schema_and_a_scene(graph):
    client = client_for(graph)
    assert client.get("/schema").json()["nodes"] == len(graph)
    scene = client.post("/view/spread", json={"known": [], "likely": []}).json()
    assert (len(scene["nodes"]), len(scene["edges"])) == (len(graph), len(graph.edges))


def test_a_large_scene_is_cut_and_keeps_the_known_and_the_likely(client):
    scene = client.post("/view/spread", json={"known": ["choir", "nobody"], "likely": ["eve"]}).json()
    ids = [node["id"] for node in scene["nodes"]]
    assert (ids[:2], len(ids), scene["node_total"]) == (["choir", "eve"], 400, 530)
    assert scene["edges"] and all(source in ids and target in ids for source, _, target in scene["edges"])
    assert client.post("/view/spread", json={"known": ["nobody"], "likely": []}).json()["nodes"] == []


@pytest.mark.parametrize("kind", [nx.MultiDiGraph, nx.MultiGraph])
def test_the_pages_of_a_nodes_groups_hold_each_edge_once(kind):
    rng, graph = random.Random(0), kind([("0", "0", {"relation": "a", "n": 0})])
    for n in range(1, 160):
        graph.add_edge(*rng.sample(["0", str(rng.randrange(1, 40))], 2), relation=rng.choice("ab"), n=n)
    client, found = client_for(graph), []
    for group in client.post("/view/edges", json={"id": "0"}).json():
        for skip in range(0, group["total"], 25):
            page = client.post("/view/neighbours", json={"id": "0", "skip": skip, **group}).json()
            found += [(group["relation"], group["direction"], node["id"], node["text"]) for node in page]
    ways = ("in", "out") if graph.is_directed() else ("both", "both")
    assert sorted(found) == sorted(
        (data["relation"], ways[a == "0"], b if a == "0" else a, f"n: {data['n']}")
        for a, b, data in graph.edges(data=True)
    )


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("lee sam", ["sam1", "sam2"]),
        ("Lee sam2", ["sam2"]),
        ("519 signer", ["s519"]),
        ("potery", ["pottery"]),
        ("singer 520", []),
        ("(*", []),
    ],
)
def test_search_takes_words_in_any_order_and_with_a_typo(client, text, ids):
    assert [node["id"] for node in client.post("/view/search", json={"text": text}).json()["nodes"]] == ids


def test_no_suggestion_forces_a_label_into_a_sentence():
    graph = nx.MultiDiGraph()
    for name, kind in {
        "Ann": "person",
        "Bo": "person",
        "Heat": "film",
        "Drama": "genre",
        "Guild": "union",
    }.items():
        graph.add_node(name, type=kind, founded=1900 + len(name))
    for edge in ("Ann acted_in Heat", "Bo acted_in Heat", "Heat has_genre Drama", "Ann member_of Guild"):
        source, relation, target = edge.split()
        graph.add_edge(source, target, relation=relation)
    questions = client_for(graph).get("/schema").json()["questions"]
    assert 'Which people are linked to Heat by "acted in"?' in questions
    assert not re.search("(are|Ann) (acted|member )|have genre|(the|highest) founded", " ".join(questions))


def test_grounds_show_visible_labels_alone(client):
    grounds = client.post("/view/grounds", json={"id": "eve"}).json()
    assert [node["id"] for node in grounds["scene"]["nodes"]] == ["eve", "ada", "bob", "rowing"]
    assert grounds["labels"] == {"ada": "calm", "bob": "sporty"}


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/view/node", {"id": "nobody\0"}, 404),
        ("/view/node", {"id": "x" * 10_001}, 422),
        ("/view/nodes", {"ids": ["ada"] * 2001}, 422),
        ("/view/nodes", {"ids": []}, 200),
        ("/view/neighbours", {"id": "ada", "relation": "none", "direction": "both", "skip": 10**17}, 200),
        ("/view/grounds", {"id": ""}, 422),
        ("/view/spread", {"known": ["ada"] * 401, "likely": []}, 422),
        ("/feedback", {"question": "Who joined Chess?"}, 422),
        ("/feedback", {"question": " ", "answer": ["Ada"]}, 422),
    ],
)
def test_odd_input(client, path, body, status):
    assert client.post(path, json=body).status_code == status


@pytest.mark.parametrize(
    "lesson", [{"program": "nonsense("}, {"answer": ["Zebedee"]}, {"answer": ["", "\0"]}]
)
def test_feedback_that_cannot_be_learned_says_why(client, lesson):
    reply = client.post("/feedback", json={"question": "Who joined Chess?", **lesson}).json()
    assert reply["learned"] is False and reply["reason"]


@pytest.mark.parametrize(
    "command",
    [("ask", "g", "--questions", "q.jsonl"), ("classify", "g"), ("flow", "forward", "g", "--test", "t.csv")],
)
def test_a_report_is_for_one_run(cli, command):
    status, _, err = cli(*command, "--report", "run.html")
    assert status == 2 and "--report" in err
