import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from graphwright.graph_tools.embeddings import CACHE_FILE, DIMENSIONS, embed
from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.interpreter import Interpreter, program_for
from graphwright.graph_tools.query.operations.lookup import Unresolved, retrieve


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    return tmp_path / CACHE_FILE


def found(graph, text, node_type=None):
    [node] = graph.ids_of(retrieve(graph, text, node_type).members)
    return node


def unresolved(graph, text, node_type=None):
    with pytest.raises(Unresolved) as caught:
        retrieve(graph, text, node_type)
    return caught.value


@pytest.mark.parametrize(
    ("text", "node", "exact"),
    [
        ("di2", "di2", True),
        ("r4", "Record::R4", True),
        ("Ana Núñez", "ana", True),
        ("  ANA-nunez?", "ana", True),
        ("Harbor Songs", "Record::R2", False),
        ("Frist Light", "Record::R1", False),
        ("night train2", "Record::R3", False),
        ("Lindqvist", "bo", False),
    ],
)
def test_ids_names_and_slips_need_no_embeddings(studio, cache, text, node, exact):
    assert found(studio, text) == node
    assert studio.name_index.find(text).exact == exact
    assert not cache.exists()


def test_a_name_is_found_by_its_meaning(studio):
    assert found(studio, "car") == "Record::R4"
    assert not studio.name_index.find("car").exact


def test_a_missing_name_comes_back_with_the_nearest(studio):
    error = unresolved(studio, "Night Train 3")
    assert error.status == "not_found"
    assert error.suggestions[0] == {"id": "Record::R3", "name": "Night Train 2", "type": "record"}
    assert '"Night Train 2"' in str(error)


def test_a_wrong_type_comes_back_with_the_right_one(studio):
    error = unresolved(studio, "Embers", "label")
    assert {option["type"] for option in error.suggestions} == {"label"}
    assert 'exists with type "record"' in str(error)


@pytest.mark.parametrize("text", ["", "?!", "Quetzalcoatl", ".*", "\ud800", "long words " * 9000], ids=len)
def test_strange_text_is_not_found(studio, text):
    error = unresolved(studio, text)
    assert error.status == "not_found"
    assert len(str(error)) < 1000


@pytest.mark.parametrize(("text", "nodes"), [("Di Marsh", ["di", "di2"]), ("Okafor", ["cy", "ed"])])
def test_namesakes_are_ambiguous_and_told_apart(studio, text, nodes):
    error = unresolved(studio, text)
    assert error.status == "ambiguous"
    assert [option["id"] for option in error.suggestions] == nodes
    assert 'city "Cork"' in str(error)


def test_every_node_has_a_program_that_finds_it_alone():
    source = nx.Graph()
    names = ["C", "C++", "c", "Twin", "Twin", "Twin", "0", "+", "-", "日本", "x" * 300]
    source.add_nodes_from((str(i), {"name": name, "type": "ab"[i == 5]}) for i, name in enumerate(names))
    graph = load(source)
    assert [found(graph, name) for name in ("C", "C++", "c", "+")] == ["0", "1", "2", "7"]
    assert found(graph, "twin", "b") == "5"
    for node in range(graph.node_count):
        assert Interpreter(graph).run(program_for(graph, node)).members.tolist() == [node]


def test_embeddings_are_cached_by_content(cache):
    first = embed(["river", "stream", "river"])
    assert np.array_equal(embed(["stream", "tax"])[0], first[1])
    assert np.linalg.norm(first, axis=1) == pytest.approx(1, abs=0.01)
    with closing(sqlite3.connect(cache)) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (3,)


def test_a_version_1_cache_is_read(cache):
    with closing(sqlite3.connect(cache)) as database:
        database.executescript((Path(__file__).parents[2] / "fixtures" / "embeddings-v1.sql").read_text())
    # No model gives this vector, so it can only have come from the file.
    assert embed(["river"]).tolist() == [[1] + [0] * (DIMENSIONS - 1)]


def test_a_damaged_cache_is_explained_and_done_without(cache, caplog):
    cache.write_text("not a database, though long enough to be taken for one")
    assert embed(["river"]).shape == (1, DIMENSIONS) and "Delete it" in caplog.text
