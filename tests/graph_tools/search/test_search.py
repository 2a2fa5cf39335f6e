"""Search by words, meaning and links, through each of its doors."""

import asyncio
import json
import math
import shutil
import threading
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from langchain_openai import ChatOpenAI
from scripts import judging, querying
from standins import openai_server, role_of

import graphwright as gw
from graphwright.graph_tools import embeddings, vectors
from graphwright.graph_tools.search import files, meaning, words
from graphwright.graph_tools.search.index import index_of
from graphwright.graph_tools.search.pieces import LETTERS, split

FIXTURES = Path(__file__).parents[2] / "fixtures"
PAPERS = {
    "arm": "Feedback control of a robot arm with flexible joints.",
    "gait": "Learning to control the gait of a walking robot.",
    "drone": "Keeping an autonomous flying machine stable in wind.",
    "bread": "How yeast makes dough rise before it is baked.",
    "tax": "Income tax and the savings of households.",
}


def papers(**changed):
    graph = nx.DiGraph()
    graph.add_nodes_from(
        (name, {"type": "paper", "abstract": text}) for name, text in (PAPERS | changed).items()
    )
    graph.add_node("Ines", type="author")
    graph.add_edges_from([("arm", "gait"), ("drone", "gait")], relation="cites")
    graph.add_edge("Ines", "bread", relation="wrote", note="Drafted during a sabbatical in Lisbon.")
    return gw.load(graph)


def ids(found):
    return [hit["id"] for hit in found["results"]]


@pytest.fixture
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def embedded(monkeypatch):
    seen, encode = [], embeddings._encode
    monkeypatch.setattr(embeddings, "_encode", lambda texts: seen.extend(texts) or encode(texts))
    return seen


def test_words_meaning_and_edges_each_find_a_node():
    graph = papers()
    assert set(ids(gw.search(graph, "controlling robots", 2))) == {"arm", "gait"}
    found = gw.search(graph, "sourdough loaf", 1)
    assert (ids(found), found["by_meaning"], found["results"][0]["text"]) == (
        ["bread"],
        True,
        PAPERS["bread"],
    )
    [hit] = gw.search(graph, "Lisbon", 1, type="author")["results"]
    assert hit["edge"] == ["Ines", "wrote", "bread"] and "sabbatical" in hit["text"]
    assert ids(gw.search(graph, "yeast", type="author")) == ["Ines"]


def test_the_end_of_a_long_text_is_found_and_shown():
    text = "The committee met and then adjourned. " * 150 + "The key is under the geranium."
    [hit] = gw.search(papers(tax=text), "geranium", 1)["results"]
    assert hit["id"] == "tax" and hit["text"].endswith("geranium.") and hit["text"] in text


def test_pieces_lose_no_letter():
    random = np.random.default_rng(0)
    for parts in (["ab", " ", ". ", "\n"], ["x" * 700, " "], ["語"], [" " * 900, "y"]):
        text = "".join(random.choice(parts, 4000 // len(parts[0]) + 9))
        assert "".join("".join(split(text)).split()) == "".join(text.split())
        assert max(map(len, split(text))) <= LETTERS


def test_scores_are_bm25s():
    index = index_of(papers())
    texts = [Counter(words.terms_in(text)) for text in index.pieces.texts(np.arange(len(index.pieces)))]
    mean, holders = np.mean([text.total() for text in texts]), sum("robot" in text for text in texts)
    rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
    expected = [rarity * t["robot"] / (t["robot"] + 1.2 * (0.5 + 0.5 * t.total() / mean)) for t in texts]
    assert index.words.scores(["robot"]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("text", "sought"),
    [("Le café de Zoë", "ZOE"), ("東京の図書館は大きい", "図書館"), ("हिन्दी भाषा", "भाषा")],
)
def test_other_scripts_and_accents_match(text, sought):
    assert set(words.terms_in(sought)) < set(words.terms_in(text))


@pytest.mark.parametrize("apart", [False, True])
def test_the_nearest_allowed_vectors_are_exact(monkeypatch, apart):
    if vectors.APART and not apart:
        pytest.skip("FAISS cannot share a process with torch here")
    monkeypatch.setattr(vectors, "APART", apart)
    rows = np.random.default_rng(0).standard_normal((99, 8), np.float32)
    expected = [row for row in np.argsort(-rows @ rows[1]) if row % 3 == 0]
    assert vectors.nearest_rows(rows, rows[1], 50, np.arange(99) % 3 == 0).tolist() == expected


def test_operations_combine_with_sql_and_walks():
    graph = papers()
    query = (
        "SELECT i.id FROM input1 i JOIN edges e ON e.target = i.id GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    )
    cited = gw.run(graph, f'sql("{query}", search("robot control", k=2))')
    assert cited["answer"] == ["gait"]
    assert gw.run(graph, 'similar(retrieve("arm"), k=1)')["answer"] == ["gait"]
    others = 'difference(nodes("paper"), neighbors(retrieve("arm"), "cites", "out"))'
    found = gw.run(graph, f'similar(retrieve("arm"), k=1, among={others})')
    assert found["answer"] == ["drone"] and found["values"][0]["value"] == PAPERS["drone"]


@pytest.mark.parametrize(
    ("question", "program", "answer"),
    [
        (
            "Which papers discuss robot control?",
            'search("robot control", k=2, type="paper")',
            {"arm", "gait"},
        ),
        ("Which paper is most like arm?", 'similar(retrieve("arm"), k=1)', {"gait"}),
    ],
)
def test_a_capable_models_search_accounts_for_the_question(question, program, answer):
    replies = {"executor": querying("", program), "reflector": judging()}
    with openai_server(lambda body: replies[role_of(body)]) as server:
        model = ChatOpenAI(model="scripted", base_url=server.url, api_key="key", max_retries=0)
        result = gw.graph_counselor(papers(), model, memory=False).invoke({"question": question})
    assert (result["status"], set(result["answer"]), result["unused"]) == ("answered", answer, [])


def test_only_changed_text_is_embedded_again(home, embedded, monkeypatch):
    gw.search(papers(), "robot")
    embedded.clear()
    assert ids(gw.search(papers(tax="A robot pays no tax."), "robot", 3)).count("tax") == 1
    assert embedded == ["tax\nA robot pays no tax."]
    monkeypatch.setattr(words, "_indexed", None)
    monkeypatch.setattr(meaning, "embed_texts", None)
    assert gw.search(papers(), "robot")["by_meaning"]


def test_a_stored_index_opens_and_a_damaged_one_is_rebuilt(home, monkeypatch):
    shutil.copytree(FIXTURES / files.FOLDER, home / files.FOLDER)
    with monkeypatch.context() as patch:
        patch.setattr(words, "_indexed", None)
        patch.setattr(meaning, "embed_texts", None)
        assert ids(gw.search(papers(), "sourdough loaf", 1)) == ["bread"]
    for file in (home / files.FOLDER).iterdir():
        (home / "cut").write_bytes(file.read_bytes()[:-20])
        (home / "cut").replace(file)
    assert ids(gw.search(papers(), "sourdough loaf", 1)) == ["bread"]


def test_words_serve_until_the_embedding_is_done(home, monkeypatch):
    go, encode, graph = threading.Event(), embeddings._encode, papers()
    monkeypatch.setattr(embeddings, "_encode", lambda texts: go.wait(60) and encode(texts))
    monkeypatch.setitem(meaning._WAITED_FOR, None, 0)
    early = gw.search(graph, "yeast", 1)
    noted = gw.run(graph, 'count(search("yeast"))')["evidence_note"]
    go.set()
    assert (ids(early), early["by_meaning"]) == (["bread"], False)
    assert "words alone" in early["note"] and "words alone" in noted
    assert gw.search(graph, "yeast", wait=True)["note"] is None


def test_a_column_of_vectors_is_used_if_it_fits_the_embedder(home, embedded):
    def with_vectors(rows):
        graph = nx.Graph()
        for (name, text), row in zip(PAPERS.items(), rows.tolist(), strict=True):
            graph.add_node(name, text=text, embedding=row)
        return gw.load(graph)

    own = embeddings.embed(list(PAPERS.values()))
    found = gw.search(graph := with_vectors(own), "sourdough loaf", 1)
    assert (ids(found), found["note"]) == (["bread"], None)
    assert index_of(graph).meaning(None, None)[0].column == "embedding"
    foreign = np.random.default_rng(0).standard_normal((5, 384))
    foreign[4] = foreign[0] + 0.1
    found = gw.search(graph := with_vectors(foreign), "sourdough loaf", 1)
    assert ids(found) == ["bread"] and "not used" in found["note"]
    assert ids(gw.search(graph, "anything", 1, vector=foreign[2].tolist())) == ["drone"]
    assert gw.run(graph, 'similar(retrieve("arm"), k=1)')["answer"] == ["tax"]
    with pytest.raises(gw.InputError, match="3 numbers"):
        gw.search(graph, "anything", vector=[1, 2, 3])


@pytest.mark.slow
def test_another_embedder_has_vectors_of_its_own(home, embedded):
    from graphwright.graph_tools.hub import fetch_model

    found = gw.search(papers(), "sourdough loaf", 1, embedder=str(fetch_model(embeddings.EMBEDDER)))
    assert ids(found) == ["bread"] and not embedded


def test_nothing_is_found_where_there_is_no_text():
    found = gw.search(nx.path_graph(3), "robot")
    assert found["results"] == [] and "no text" in found["note"]
    assert gw.run(nx.path_graph(3), 'similar(retrieve("1"))')["answer"] == []


@pytest.mark.parametrize(
    "given", [{"text": " "}, {"text": "x" * 10_001}, {"k": 0}, {"k": 1.5}, {"type": "ufo"}]
)
def test_bad_input_is_refused(given):
    with pytest.raises(gw.InputError):
        gw.search(papers(), **{"text": "robot"} | given)


def test_the_retriever_and_the_tools_give_whole_text():
    text = "Yeast makes dough rise. " * 70 + "The end."
    graph = papers(bread=text)
    retriever = gw.retriever(graph, k=1)
    assert [(found.id, found.page_content) for found in retriever.invoke("dough")] == [("bread", text)]
    assert len(asyncio.run(retriever.ainvoke("robot", k=2))) == 2
    tools = {tool.name: tool for tool in gw.tools(graph)}
    assert '"abstract"' in tools["schema"].invoke({})
    assert text in tools["search"].invoke({"text": "dough"})
    assert text in tools["feature"].invoke({"of": 'nodes("paper")', "attribute": "abstract"})
    assert text in tools["sql"].invoke({"query": "SELECT * FROM paper"})


def test_the_command_and_the_server_agree(cli):
    from fastapi.testclient import TestClient

    folder = FIXTURES / "cases" / "graphrag-index"
    status, out, _ = cli("search", folder, "Who is the chemist?", "--k", 1, "--type", "PERSON", "--json")
    client = TestClient(gw.create_app(folder, "none", memory=False), base_url="http://localhost")
    served = client.post("/search", json={"text": "Who is the chemist?", "k": 1, "type": "PERSON"}).json()
    assert status == 0 and json.loads(out) == served and ids(served) == ["e1"]
    assert client.post("/search", json={"text": "x", "k": 0}).status_code == 422
    assert "1. ANN LEE (PERSON e1" in cli("search", folder, "chemist")[1]
