"""The paths that large graphs take, on small ones with the limits lowered."""

import random

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

import graphwright as gw
from graphwright.graph_tools import embeddings, vectors
from graphwright.graph_tools.graph import indexes, names, numbering
from graphwright.graph_tools.graph.arrays import distinct


def named(texts):
    graph = nx.Graph()
    graph.add_nodes_from((f"n{n}", {"name": text, "type": "ab"[n % 2]}) for n, text in enumerate(texts))
    return gw.load(graph)


@pytest.fixture
def large(monkeypatch, tmp_path):
    """A stored graph that counts as large, and its names."""
    monkeypatch.setattr(names, "SCAN_LIMIT", 10)
    monkeypatch.setattr(names, "_CANDIDATES", 30)
    monkeypatch.setattr(indexes, "_CHUNK", 170)
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdeghklmnoprstuжя北", k=rng.randint(4, 8))) for _ in range(300)]
    texts = [" ".join(rng.choices(words, k=rng.randint(2, 4))) for _ in range(1000)]
    return gw.save(named([*texts, "???"]), tmp_path / "store"), texts


def test_misspellings_match_a_full_scan(large):
    (graph, texts), rng = large, random.Random(1)
    for key in texts[:150]:
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(key) - 1)
            swap = key[at + 1] + key[at]
            key = (
                key[:at]
                + rng.choice([swap, "z" + key[at + 1], key[at], "ю" + key[at : at + 2]])
                + key[at + 2 :]
            )
        close = {row for row, text in enumerate(texts) if OSA.distance(key, text) <= 2}
        assert close <= set(graph.name_index.spellings.within(key, 2).tolist())
    assert len(graph.name_index.spellings.within(texts[0], 2)) < 50
    assert graph.name_index.find(texts[5][:-1]).nodes.tolist() == [5]


def test_partial_names_match_a_full_scan(large):
    graph, texts = large
    for text in texts[:100]:
        words = text.split()
        for key in (words[-1], " ".join(words[:2]), " ".join(words[1::-1]), words[0][:-1], f"{words[0]} zz"):
            holding = [row for row, other in enumerate(texts) if f" {key} " in f" {other} "]
            assert graph.name_index.containing(key).tolist() == holding


def test_suggestions_survive_a_slip_in_every_word(large, monkeypatch):
    graph, texts = large
    monkeypatch.setattr(names, "_SHORTLIST", 2)
    for row in range(10):
        garbled = " ".join("z" + word[1:] for word in texts[row].split())
        assert row in graph.name_index.nearest(garbled)
        assert set(graph.node_types[graph.name_index.nearest(garbled, "b")]) == {1}
    assert len(graph.name_index.nearest("!")) == 5


def test_embedding_resumes_and_finds_what_spelling_cannot(monkeypatch, tmp_path, cli):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(names, "SEMANTIC_LIMIT", 10)
    monkeypatch.setattr(names, "_SHORTLIST", 5)
    monkeypatch.setattr(vectors, "BATCH", 32)
    graph = named([*(f"cart {n}" for n in range(99)), "automobile"])
    encoded, encode = [], embeddings._encode

    def stop_once(texts):
        encoded.append(texts)
        if len(encoded) == 2:
            encoded[1] = []
            raise KeyboardInterrupt
        return encode(texts)

    monkeypatch.setattr(embeddings, "_encode", stop_once)
    with pytest.raises(KeyboardInterrupt):
        gw.save(graph, "store", embed=True)
    plain = gw.load("store")
    assert cli("import", "store", "--out", "store", "--embed")[0] == 0
    assert sum(map(len, encoded)) == 100
    assert gw.load("store").name_index.find("car").nodes.tolist() == [99]
    assert not len(plain.name_index.find("car").nodes)


@pytest.mark.parametrize("span", [5, 10**6])
def test_distinct_agrees_with_numpy(span):
    for size in (0, 1, 300):
        rows = np.random.default_rng(size).integers(span, size=size, dtype=np.int32)
        assert distinct(rows).tolist() == np.unique(rows).tolist()


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_ids_are_numbered_in_blocks_as_a_dictionary_would(kind, monkeypatch):
    monkeypatch.setattr(numbering, "FEW_TEXTS", 0)
    monkeypatch.setattr(numbering, "_BLOCK", 7)
    rng = random.Random(2)
    stems = ["".join(rng.choices("07é", k=rng.randint(0, 12))) for _ in range(400)]
    texts = list(dict.fromkeys([*stems, *(stem + "x" * 40 for stem in stems)]))
    known = {text: row for row, text in enumerate(rng.sample(texts, 400))}
    asked = rng.choices(texts, k=2000)
    column = pa.chunked_array([asked[:900], [], asked[900:]], kind)[3:]
    assert numbering.rows_in(column, pa.array(list(known))).tolist() == [known.get(t, -1) for t in asked[3:]]
    assert numbering.rows_in(pa.array(["a"], kind), pa.array(["a"])).tolist() == [0]


def test_plain_text_is_normalised_as_any_other():
    rng = random.Random(3)
    texts = ["".join(chr(rng.randrange(128)) for _ in range(rng.randrange(12))) for _ in range(500)]
    assert names.normalise(texts) == names.normalise(pa.array(texts, pa.large_string()))
