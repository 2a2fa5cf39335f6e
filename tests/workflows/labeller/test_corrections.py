import csv
import json
from pathlib import Path

import networkx as nx
import pytest
from fastapi.testclient import TestClient
from topics import agent_with, save, topic_graph

import graphwright as gw
from graphwright.agents.memory import Memory
from graphwright.agents.memory.exchange import read_export

NONE = ("--model", "none")


def rows_of(text):
    return {row["id"]: row for row in csv.DictReader(text.splitlines())}


def test_a_correction_counts_at_once_as_a_label_in_the_graph_would_and_can_be_taken_back(tmp_path):
    graph, asked = topic_graph(30), [{"node": f"n{n}"} for n in range(21, 30)]
    agent, other = (gw.graph_agent(graph, "none", memory=tmp_path) for _ in range(2))
    before = agent.batch(asked)
    gw.correct_labels(other, {"n20": "Music", "n0": "sailing"})
    graph.add_nodes_from([("n20", {"label": "music", "split": "train"}), ("n0", {"label": "sailing"})])
    edited = gw.graph_agent(graph, "none", memory=False, features=[]).batch(asked)
    assert agent.batch(asked) == edited != before
    assert agent.invoke(asked[0])["probabilities"] == edited[0]["probabilities"]
    for row in (agent.invoke({"node": "n20"}), *agent.batch([{"node": "n20"}])):
        assert (row["label"], row["confidence"], row["decided_by"]) == ("music", 1, "user")
    assert [gw.undo_correction(agent, node)["given"] for node in ("n0", "n20")] == ["cooking", None]
    assert agent.batch(asked) == before


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({"n99": "music"}, "no node"),
        ({"n21": "musik"}, 'no class "musik"'),
        ({"n21": " "}, "from 1 to"),
        ({"n21": None}, "name of a class"),
        ({"n21": ["music", "sailing"]}, "one label"),
    ],
)
def test_one_bad_label_keeps_none(labels, words):
    agent = gw.graph_agent(topic_graph(30), "none")
    with pytest.raises(gw.InputError, match=words):
        gw.correct_labels(agent, {"n20": "music"} | labels)
    assert gw.corrections(agent) == []


def test_format_1_is_used_until_the_graph_says_otherwise(tmp_path, caplog):
    Memory(tmp_path).restore(read_export(Path(__file__).parents[2] / "fixtures" / "corrections-v1.jsonl"))
    graph = topic_graph(30)
    rows = gw.graph_agent(graph, "none", memory=tmp_path).batch([{"node": "n0"}, {"node": "n20"}])
    assert [row["label"] for row in rows] == ["music", "chess"]
    graph.nodes["n0"]["label"] = "sailing"
    graph.remove_node("n20")
    newer, gone = gw.corrections(gw.graph_agent(graph, "none", memory=tmp_path))
    assert "sailing" in newer["unused"] and "no node" in gone["unused"]
    assert "2 of the corrected labels cannot be used" in caplog.text


def test_the_agent_neither_overrules_a_user_nor_prepares_again():
    model = agent_with(1)
    agent = gw.graph_agent(topic_graph(30), model, options=gw.AgentOptions(practice=10))
    agent.invoke({"node": "n21", "explain": True})
    gw.correct_labels(agent, {"n21": "music"})
    calls = len(model.prompts)
    assert agent.invoke({"node": "n21", "explain": True})["label"] == "music"
    agent.invoke({"node": "n22", "explain": True})
    assert len(model.prompts) == calls + 1


def test_several_labels_and_columns_that_count_once_there_are_labels():
    graph = nx.empty_graph(24)
    nx.set_node_attributes(graph, {n: n % 2 * 100 + n for n in graph}, "size")
    agent = gw.graph_agent(graph, "none", classes=["small", "large", "heavy"], multi_label=True)
    gw.correct_labels(agent, {n: "large|heavy" if n % 2 else ["small"] for n in range(20)})
    assert [set(agent.invoke({"node": n})["labels"]) for n in (1, 20, 21)] == [
        {"large", "heavy"},
        {"small"},
        {"large", "heavy"},
    ]


def test_the_command_keeps_corrections_out_of_the_file_and_of_scores(cli, tmp_path):
    folder = save(topic_graph(30), tmp_path / "topics")
    content, classify = (folder / "nodes.csv").read_bytes(), ("classify", folder, *NONE)
    assert cli(*classify, "--out", "out.csv")[0] == 0
    [suspect] = rows_of(cli(*classify, "--suspects", 1)[1]).values()
    confirm = ("--correct", suspect["id"], suspect["label"])
    assert cli(*classify, *confirm, "--correct", "n20", "=chess", "--new-class")[0] == 0
    assert cli(*classify, "--out", "out.csv")[0] == 0
    assert rows_of(Path("out.csv").read_text())["n20"]["label"] == "'=chess"
    assert suspect["id"] not in rows_of(cli(*classify, "--suspects", 15)[1])
    sources = {node: row["source"] for node, row in rows_of(cli(*classify, "--all")[1]).items()}
    usual = {f"n{n}": "given" if n < 15 else "predicted" for n in range(30)}
    assert sources == usual | dict.fromkeys(["n20", suspect["id"]], "corrected")
    assert (folder / "nodes.csv").read_bytes() == content

    moved = folder.rename(tmp_path / "moved")
    assert cli("classify", moved, "--uncorrect", suspect["id"])[0] == 0
    assert "no correction" in cli("classify", moved, "--uncorrect", "n20", "n21")[2]
    assert list(rows_of(cli("classify", moved, "--corrections")[1])) == ["n20"]
    cli("classify", moved, "--correct", "n20", "music", "--memory", "kept")
    scored = cli("eval", "classify", moved, "--memory", "kept", "--json", *NONE)[1]
    assert json.loads(scored)["visible_labels"] == 15


def test_the_server_lists_corrects_and_exports(tmp_path):
    def client(**settings):
        app = gw.create_app(topic_graph(30), "none", memory=tmp_path, **settings)
        return TestClient(app, "http://localhost")

    closed, server = client(), client(allow_teaching=True)
    rows = closed.post("/labels/list", json={}).json()["rows"]
    assert len(rows) == 15 and rows == sorted(rows, key=lambda row: row["confidence"])
    assert closed.post("/labels/list", json={"skip": 3, "limit": 2}).json()["rows"] == rows[3:5]
    assert closed.post("/labels/list", json={"skip": 10**12}).json()["rows"] == []
    node = {"id": rows[0]["id"]}
    assert closed.post("/labels/correct", json=node | {"label": "music"}).status_code == 403
    assert server.post("/labels/correct", json=node | {"label": "musik"}).status_code == 422
    assert server.post("/labels/correct", json=node | {"label": "music"}).json()["label"] == "music"
    assert closed.post("/labels/undo", json=node).status_code == 403

    listed = server.post("/labels/list", json={"source": "corrected"}).json()
    assert listed["counts"] == {"predicted": 14, "corrected": 1, "given": 15}
    answer = server.post("/classify/invoke", json={"input": {"node": node["id"]}}).json()["output"]
    assert answer["decided_by"] == "user"
    assert server.post("/view/grounds", json=node).json()["labels"][node["id"]] == "music"
    table = rows_of(server.post("/labels/csv", json={}).text)
    assert len(table) == 30 and table[node["id"]]["source"] == "corrected"
    assert server.post("/labels/undo", json=node).status_code == 200
    assert server.post("/labels/list", json={}).json()["rows"] == rows
