import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import graphwright as gw
from graphwright.api.examples import EXAMPLES
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, build_graph
from graphwright.graph_tools.graph.disk import files
from graphwright.graph_tools.graph.disk.folders import MANIFEST

FIXTURE = Path(__file__).parents[2] / "fixtures" / "store-v1"


@pytest.fixture
def labelled():
    """The graph in tests/fixtures/store-v2."""
    nodes = NodeColumns(pa.array(["a", "b"]), types=pa.array([["__Entity__", "Person"], ["Person", "Payee"]]))
    edges = EdgeColumns(pa.array(["a", "a"]), pa.array(["b", "b"]), None, {"amount": pa.array([5, 5])})
    graph = build_graph(nodes, edges, directed=True, origin="test")
    prices = pa.record_batch({"values": [Decimal("0.10")]})
    return replace(graph, notes=("notes.txt was not read.",), source_data={"prices": prices})


@pytest.fixture
def store(tiny, tmp_path):
    gw.save(tiny, tmp_path / "store")
    return tmp_path / "store"


def data_files(store):
    files = sorted(store.glob("*/*"))
    assert len(files) > 15
    return files


def flip_a_bit(path):
    status, data = path.stat(), bytearray(path.read_bytes())
    data[-1 if path.suffix == ".npy" else len(data) // 2] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_store_holds_the_same_graph_under_its_own_name(tiny, store, content):
    stored = gw.load(store)
    assert content(stored) == content(tiny)
    assert stored.name == str(store.resolve())
    assert not stored.targets.flags.writeable
    assert gw.run(stored, 'neighbors(retrieve("zoe quil"))')["answer"] == ["北京 Press"]


def test_version_2_still_opens(labelled, content):
    assert content(gw.load(FIXTURE.with_name("store-v2"))) == content(labelled)


def test_version_1_gives_a_node_the_labels_that_it_kept_in_an_attribute():
    graph = gw.load(FIXTURE.with_name("store-v1-labels"))
    assert [graph.types_at(node) for node in range(3)] == [
        ["Person", "__Entity__"],
        ["Person", "Director"],
        ["Film"],
    ]
    assert gw.run(graph, 'nodes("Person")')["answer"] == ["Mara", "Tom"]
    assert gw.run(graph, 'retrieve("tom", "Director")')["answer"] == ["Tom"]
    assert gw.sql(graph, "SELECT name FROM director")["answer"] == ["Tom"]


def test_notes_and_source_data_are_stored_and_only_the_data_is_in_the_fingerprint(
    labelled, tmp_path, content
):
    assert content(gw.save(labelled, tmp_path / "store")) == content(labelled)
    assert replace(labelled, notes=()).fingerprint == labelled.fingerprint
    other = {"prices": pa.record_batch({"values": [Decimal("0.20")]})}
    assert replace(labelled, source_data=other).fingerprint != labelled.fingerprint


def test_version_1_still_opens_and_its_indexes_are_what_this_release_builds(tiny, content):
    assert content(gw.load(FIXTURE)) == content(tiny)


@pytest.mark.parametrize("graph", [nx.Graph(), nx.empty_graph(2), nx.karate_club_graph()], ids=str)
def test_empty_and_undirected_graphs_are_stored(graph, tmp_path, content):
    assert content(gw.save(graph, tmp_path / "a" / "b")) == content(gw.load(graph))


@pytest.mark.parametrize("directed", [True, False])
def test_a_direction_can_be_given_on_opening(directed, tmp_path, content):
    (tmp_path / "e.csv").write_text("source,target,w\na,b,1\nb,a,1\nb,c,2\nc,b,2\n")
    gw.save(tmp_path / "e.csv", tmp_path / "store")
    opened = gw.load(tmp_path / "store", directed=directed)
    assert content(opened) == content(gw.load(tmp_path / "e.csv", directed=directed))
    assert opened.edge_count == (4 if directed else 2)


def test_column_options_are_refused_for_a_store(store):
    with pytest.raises(gw.InputError, match="is a store"):
        gw.load(store, columns={"source": "a"})


def test_import_then_info_and_run(cli, tmp_path):
    status, out, messages = cli("import", EXAMPLES / "space", "--out", "space.store")
    assert (status, out) == (0, "") and "Wrote space.store" in messages
    for command, *rest in (("info", "--json"), ("run", 'neighbors(retrieve("Mars"))', "--json")):
        assert cli(command, "space.store", *rest) == cli(command, EXAMPLES / "space", *rest)
    assert cli("import", "missing.csv", "--out", "other")[0] == 2
    assert list(tmp_path.iterdir()) == [tmp_path / "space.store"]


def test_what_is_not_a_store_is_never_replaced(tiny, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(gw.InputError, match="not a Graphwright store"):
            gw.save(tiny, path)
    with pytest.raises(gw.InputError, match="cannot be written"):
        gw.save(tiny, tmp_path / "notes.txt" / "below")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_replacing_a_store_spares_its_readers_and_the_users_files(tiny, store, space, content):
    (store / "notes.txt").write_text("mine")
    before = gw.load(store)
    gw.save(space, store)
    gw.save(store, store)
    assert content(before) == content(tiny)
    assert content(gw.load(store)) == content(space)
    assert len(list(store.iterdir())) == 3 and (store / "notes.txt").read_text() == "mine"


def test_an_interrupted_import_changes_nothing(tiny, store, space, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = sorted(store.parent.rglob("*"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", interrupt)
        for folder in (store, store.with_name("new")):
            with pytest.raises(KeyboardInterrupt):
                gw.save(space, folder)
    assert sorted(store.parent.rglob("*")) == before
    assert gw.load(store).fingerprint == tiny.fingerprint


def test_readers_see_a_whole_graph_while_writers_race(tiny, space, store, content):
    def work(turn):
        return gw.save((tiny, space)[turn % 2], store) if turn % 3 == 0 else gw.load(store)

    with ThreadPoolExecutor(4) as pool:
        graphs = list(pool.map(work, range(24)))
    wholes = content(tiny), content(space)
    assert all(content(graph) in wholes for graph in graphs)


@pytest.mark.parametrize("harm", [Path.unlink, flip_a_bit, lambda path: os.truncate(path, 70)])
def test_damage_to_any_file_is_reported_by_name(store, harm):
    for path in [*data_files(store), store / MANIFEST]:
        whole = path.read_bytes()
        harm(path)
        with pytest.raises(gw.InputError, match=rf"damaged: {path.name} .*Import the graph again"):
            gw.load(store)
        path.write_bytes(whole)
    assert gw.load(store).node_count == 3


def test_a_large_store_is_read_through_only_when_it_looks_touched(store, monkeypatch):
    checked, crc32 = [], files._crc32
    monkeypatch.setattr(files, "ALWAYS_CHECKED_BYTES", 0)
    monkeypatch.setattr(files, "_crc32", lambda path: checked.append(path) or crc32(path))
    gw.load(store)
    assert not checked
    copy = shutil.copytree(store, store.with_name("copy"))
    gw.load(copy), gw.load(copy)
    assert sorted(checked) == data_files(copy)
    flip_a_bit(next(copy.glob("*/targets.npy")))
    with pytest.raises(gw.InputError, match=r"targets\.npy has changed"):
        gw.load(copy)


def test_a_newer_store_asks_for_an_upgrade_and_a_damaged_one_can_be_replaced(tiny, store):
    (store / MANIFEST).write_text(json.dumps({"version": 99}))
    with pytest.raises(gw.InputError, match=r"version 99.*Upgrade"):
        gw.load(store)
    assert gw.save(tiny, store).node_count == 3


@pytest.mark.parametrize("relations", [1, 2, 127, 128, 300])
def test_edges_without_attributes_are_ordered_as_any_others(relations, content):
    rng = np.random.default_rng(relations)
    columns = [pa.array(rng.integers(size, size=3000).astype(str)) for size in (8, 8, relations)]
    bare = build_graph(None, EdgeColumns(*columns), directed=None, origin="test")
    weighted = build_graph(
        None, EdgeColumns(*columns, {"w": pa.array([1] * 3000)}), directed=None, origin="test"
    )
    assert content(bare) == content(weighted) | {"edge_attributes": {}}
    assert bare.edge_count == 3000
