import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import graphwright as gw
from graphwright.agents.memory import Memory, open_memory
from graphwright.graph_tools import embeddings
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(params=["folder", "process"])
def memory(request, tmp_path, embedded):
    return Memory(tmp_path / "odd ?#% name" if request.param == "folder" else None)


def run_sql(folder, script):
    with closing(sqlite3.connect(folder / "memory.sqlite")) as db:
        db.executescript(script)


def test_add_replace_and_forget(memory):
    memory.add_many("t", [("b", "bee", {"n": 1}, 0), ("a", " ", {"n": (1, 2)}, 0)])
    other = memory.add("u", "b", "bee", {})
    revisions = [memory.revision("t"), memory.revision("u")]
    newer = memory.add("t", "b", "wasp", {"n": 2}, np.float32(0.5))
    assert memory.get("t", "b") == newer
    assert [(e.task, e.key) for e in memory.all()] == [("t", "a"), ("t", "b"), ("u", "b")]
    assert memory.search("t", "wasp", 5) == [(newer, pytest.approx(1.5))]
    assert memory.revision("t") not in revisions
    revisions.append(memory.revision("t"))
    assert memory.forget([newer.id, "unknown"]) == 1
    assert memory.search("t", "wasp", 5) == []
    assert memory.revision("t") not in revisions
    assert (memory.all("u"), memory.revision("u")) == ([other], revisions[1])


@pytest.mark.parametrize("seed", range(3))
def test_search_equals_brute_force(memory, seed):
    rng = random.Random(seed)
    rows = [(f"{n:03}", f"text {rng.randrange(8)}", {"n": n}, rng.choice([0, 0.05, -2])) for n in range(600)]
    rng.shuffle(rows)
    memory.add_many("t", rows)
    vector = {text: embeddings.embed([text])[0].astype(float) for text in {row[1] for row in rows}}
    for _ in range(25):
        query, k, every = rng.choice(sorted(vector)), rng.choice([1, 3, 40, 999]), rng.choice([1, 7, 250])
        bonus, q = rng.random() < 0.5, vector[query]
        cosine = {text: v @ q / np.linalg.norm(v) / np.linalg.norm(q) for text, v in vector.items()}
        wanted = sorted((-cosine[t] - b * bonus, key) for key, t, d, b in rows if d["n"] % every == 0)[:k]
        found = memory.search("t", query, k, keep=lambda e, m=every: e.data["n"] % m == 0, bonus=bonus)
        assert [(e.key, s) for e, s in found] == [(key, pytest.approx(-s)) for s, key in wanted]


def test_results_are_the_callers_own(memory):
    memory.add("t", "k", "text", {"steps": []})
    memory.search("t", "text", 1)[0][0].data["steps"].append(1)
    assert memory.search("t", "text", 1)[0][0].data == {"steps": []}


def test_threads(memory):
    def work(n):
        entry = memory.add("t", str(n), f"text {n}", {})
        return memory.search("t", entry.text, 1)[0][0] == entry

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(30)))
    assert len(memory.all()) == 30


@pytest.mark.parametrize(
    "row",
    [
        (7, "", {}, 0),
        ("k", "\ud800", {}, 0),
        ("k", "", [], 0),
        ("k", "", {"x": {1}}, 0),
        ("k", "", {}, np.nan),
    ],
)
def test_one_bad_row_stops_them_all(memory, row):
    with pytest.raises(InputError, match="An experience's"):
        memory.add_many("t", [("good", "", {}, 0), row])
    assert memory.all() == []


def test_an_empty_memory_costs_nothing(space, tmp_path, monkeypatch, embedded):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    memory = open_memory(space)
    assert memory.all() == memory.search("t", "x", 3) == memory.add_many("t", []) == []
    assert (memory.get("t", "k"), memory.revision("t"), memory.forget(["x"])) == (None, 0, 0)
    assert list(tmp_path.iterdir()) == []
    memory.add("t", "k", "", {})
    assert memory.search("t", "x", 3) == embedded == []
    assert memory.folder.parent == home_folder("memory")
    assert open_memory(space, True).folder == memory.folder
    assert open_memory(space, False).folder is open_memory(replace(space, name=None)).folder is None


def test_memory_outlives_edits_and_stays_with_its_graph(tmp_path):
    first, second = tmp_path / "edges.csv", tmp_path / "other" / "edges.csv"
    second.parent.mkdir()
    for path in (first, second):
        path.write_text("source,target\na,b\n")
    entry = open_memory(gw.load(first)).add("t", "k", "", {})
    first.write_text("source,target\na,b\nb,c\n")
    assert open_memory(gw.load(tmp_path / "other" / ".." / "edges.csv")).all() == [entry]
    assert open_memory(gw.load(second)).all() == []


def test_a_folder_filled_again_is_noticed(tmp_path, embedded):
    reader = Memory(tmp_path / "m")
    for key in ("first", "second"):
        Memory(tmp_path / "m").add("t", key, "text", {})
        assert reader.search("t", "text", 1)[0][0].key == key
        shutil.rmtree(tmp_path / "m")


def test_forgotten_text_leaves_the_file(tmp_path):
    memory = Memory(tmp_path)
    memory.forget([memory.add("t", "k", "", {"note": "confidential"}).id])
    assert b"confidential" not in (tmp_path / "memory.sqlite").read_bytes()


def test_another_embedder_embeds_again(tmp_path, embedded, monkeypatch):
    Memory(tmp_path).add("t", "k", "text", {})
    monkeypatch.setattr(embeddings, "EMBEDDER", "another")
    assert Memory(tmp_path).search("t", "text", 1)[0][1] == pytest.approx(1)


def test_version_1_is_read_and_searched_with_the_real_embedder(tmp_path):
    run_sql(tmp_path, (FIXTURES / "memory-v1.sql").read_text())
    memory = Memory(tmp_path)
    assert memory.get("flow", "fit").data == {"rate": 0.5}
    memory.add("ask", "q0", "What is the price of bread?", {}, 0.25)
    assert [e.key for e, _ in memory.search("ask", "lunar astronauts", 5)] == ["q1", "q0"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"x", "too short"),
        (lambda data: b"some notes\n" * 500, "not a database"),
        (lambda data: data[:5000], "damaged"),
        (lambda data: data[:4096] + b"\xff" * (len(data) - 4096), "damaged"),
        ("PRAGMA application_id = 0; PRAGMA user_version = 0", "another kind of database"),
        ("PRAGMA user_version = 2", "format 2.*Upgrade"),
    ],
)
def test_unusable_files_are_refused_and_left_alone(tmp_path, spoil, message):
    memory, path = Memory(tmp_path), tmp_path / "memory.sqlite"
    memory.add("t", "k", "", {})
    if callable(spoil):
        path.write_bytes(spoil(path.read_bytes()))
    else:
        run_sql(tmp_path, spoil)
    before = path.read_bytes()
    for use in (lambda: Memory(tmp_path), memory.all, lambda: memory.add("t", "new", "", {})):
        with pytest.raises(InputError, match=rf"memory\.sqlite.*{message}"):
            use()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_spoilt_row_and_a_file_for_a_folder(tmp_path):
    entry = Memory(tmp_path).add("t", "k", "", {})
    run_sql(tmp_path, "UPDATE experiences SET data = '{'")
    with pytest.raises(InputError, match=entry.id):
        Memory(tmp_path).all()
    with pytest.raises(InputError, match="Not a directory"):
        Memory(tmp_path / "memory.sqlite")
