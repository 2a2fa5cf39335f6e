"""New nodes, batches, one type of node, several labels a node, and other embedders."""

import csv
import io
import json

import networkx as nx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from topics import CLASSES, WORDS, agent_with, topic_graph

import graphwright as gw
from graphwright.graph_tools.embeddings import EMBEDDER
from graphwright.graph_tools.hub import fetch_model

NONE = ("--model", "none")


def films():
    """A film has a genre for each of its words, and its director keeps to its first genre."""
    random, graph = np.random.default_rng(0), nx.DiGraph()
    for n in range(120):
        genres = [CLASSES[n % 3], *[CLASSES[(n + 1) % 3]] * (n % 4 == 0)]
        title = " ".join(random.choice(WORDS[genre]) for genre in genres)
        cells = {"genres": "|".join(genres), "year": 1950 + 15 * (n % 3) + int(random.integers(30))}
        graph.add_node(
            f"f{n}", type="film", title=title, label=genres[0], split="train" if n < 80 else "test", **cells
        )
        graph.add_node(f"d{n % 12}", type="person")
        graph.add_edge(f"f{n}", f"d{n % 12}", relation="directed_by")
        graph.add_edge(f"f{n}", f"d{random.integers(12)}", relation="thanks")
    return graph


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("films") / "films.graphml"
    nx.write_graphml(films(), path)
    return path


@pytest.fixture(scope="module")
def agent():
    return gw.graph_agent(films(), "none", node_type="Film")


def test_one_type_is_labelled_and_is_offered(cli, folder, agent):
    _, out, err = cli("classify", folder, *NONE)
    assert '"person" count as links' in err and "\nd0," not in out
    _, out, err = cli("classify", folder, "--type", "film", *NONE)
    assert [row["id"] for row in csv.DictReader(io.StringIO(out))] == [f"f{n}" for n in range(80, 120)]
    assert "--type" not in err and agent.invoke({"node": "d0"})["status"] == "not_found"
    status, _, err = cli("classify", folder, "--type", "book", *NONE)
    assert status == 2 and '"film", "person"' in err


def test_several_labels_a_node(cli, folder):
    flags = folder, "--type", "film", "--label", "genres", *NONE
    assert "--multi-label" in cli("classify", *flags)[2]
    rows = [json.loads(line) for line in cli("classify", *flags, "--multi-label", "--json")[1].splitlines()]
    truth = nx.get_node_attributes(films(), "genres")
    assert sum(set(row["label"].split("|")) == set(truth[row["id"]].split("|")) for row in rows) >= 36
    assert all(f"{name} (" in row["reason"] for row in rows for name in row["label"].split("|"))
    report = json.loads(cli("eval", "classify", *flags, "--multi-label", "--json")[1])
    assert report["classes"] == 3 and report["rows"][-1]["micro_f1"]["mean"] > 0.9


def test_real_lists_need_multi_label_and_a_wrong_set_is_suspect(cli, tmp_path):
    graph = films()
    for data in graph.nodes.values():
        data["label"] = data.pop("genres").split("|") if "genres" in data else None
    graph.nodes["f1"]["label"] = CLASSES
    with pytest.raises(gw.InputError, match=r'"f0" has 2 labels.*--multi-label'):
        gw.graph_agent(graph, "none")
    (path := tmp_path / "films.json").write_text(json.dumps(nx.node_link_data(graph)))
    out = cli("classify", path, "--multi-label", "--type", "film", "--suspects", 1, *NONE)[1]
    assert out.splitlines()[1].startswith("f1,cooking|music|sailing,music,")


def test_a_new_node_gets_about_what_it_would_get_in_the_graph():
    whole, part, leaving = films(), films(), [f"f{n}" for n in range(108, 120)]
    part.remove_nodes_from(leaving)
    inputs = [
        {
            "node": node,
            "columns": {name: whole.nodes[node][name] for name in ("title", "year")},
            "neighbours": [
                {"id": other, "relation": data["relation"]} for other, data in whole[node].items()
            ],
        }
        for node in leaving
    ]
    inside = gw.graph_agent(whole, "none", node_type="film").batch([{"node": node} for node in leaving])
    outside = gw.graph_agent(part, "none", node_type="film").batch(inputs)
    assert [row["label"] for row in outside] == [row["label"] for row in inside]
    assert [row["confidence"] for row in outside] == pytest.approx(
        [r["confidence"] for r in inside], abs=0.05
    )


@pytest.mark.parametrize(
    "given",
    [
        {"text": "violin"},
        {"neighbours": [{"id": "d1", "relation": "directed_by"}]},
        {"neighbours": ["d1", "d4"]},
    ],
)
def test_text_or_neighbours_alone_label_a_new_node(agent, given):
    assert agent.invoke({"node": "x", **given})["label"] == "music"


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        ({"neighbours": ["nobody"]}, "not_found", '"nobody"'),
        ({"neighbours": "d1"}, "error", "list of ids"),
        ({"neighbours": [{"id": "d1", "relation": "likes"}]}, "error", '"directed_by"'),
        ({"neighbours": [{"id": "d1", "weight": "heavy"}]}, "error", "must be a number"),
        ({"columns": {"yaer": 1990}}, "error", '"year"'),
        ({"columns": {"year": "soon"}}, "error", "takes a number"),
        ({"columns": {"year": [1, 2]}}, "error", "takes a number"),
    ],
)
def test_a_fault_in_one_new_node_is_named_and_spares_the_rest(agent, given, status, words):
    bad, good = agent.batch([{"node": "x", **given}, {"node": "y", "text": "soup"}])
    assert (bad["status"], good["label"]) == (status, "cooking") and words in bad["reason"]


def test_a_batch_gives_what_single_runs_give():
    agent = gw.graph_agent(topic_graph(), agent_with(1), model_weight=0.9, memory=False)
    inputs = [
        *({"node": f"n{n}"} for n in range(200, 230)),
        {"node": "nobody"},
        {"node": "x", "text": "tide"},
    ]
    together = agent.batch(inputs)
    assert {bool(row["usage"]["calls"]) for row in together} == {True, False}
    for row, single in zip(together, map(agent.invoke, inputs), strict=True):
        assert row.pop("probabilities") == pytest.approx(single.pop("probabilities"), abs=2e-4)
        assert row | {"confidence": pytest.approx(row["confidence"], abs=2e-4)} == single


def test_the_server_labels_new_nodes_and_batches():
    app = gw.create_app(films(), "none", memory=False, node_type="film")
    new = {"node": "x", "text": "violin", "columns": {"year": 1970}, "neighbours": ["d1", {"id": "d4"}]}
    with TestClient(app, base_url="http://localhost") as client:
        assert client.post("/classify/invoke", json={"input": new}).json()["output"]["labels"] == ["music"]
        rows = client.post("/classify/batch", json={"inputs": [new, {"node": "f90"}, {"node": "?"}]}).json()
    assert [row["label"] for row in rows["output"]] == ["music", "cooking", None]


@pytest.mark.slow
def test_another_embedder_has_its_own_vectors(tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(fetch_model(EMBEDDER)), truncate_dim=None)
    model[1] = type(model[1])(384, ("mean", "max"))
    model.save(str(tmp_path / "wide"))
    graph = topic_graph(12)
    graph.add_node("loner", title="A sonata for piano and cello")
    agents = [gw.graph_agent(graph, "none", embedder=name) for name in (None, str(tmp_path / "wide"))]
    assert [agent.invoke({"node": "loner"})["label"] for agent in agents] == ["music"] * 2
    assert [agent.context.context.prior.vectors.shape[1] for agent in agents] == [384, 768]
    (tmp_path / "empty").mkdir()
    with pytest.raises(gw.ModelError, match="safetensors"):
        gw.graph_agent(graph, "none", embedder=str(tmp_path / "empty")).context.context.prior.grounds(0)
