import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk import folders, sources
from graphwright.graph_tools.graph.disk.saving import write_store


@pytest.fixture
def edges(tmp_path):
    (tmp_path / "graph").mkdir()
    (tmp_path / "graph" / "edges.csv").write_text("source,target\na,b\n")
    return tmp_path / "graph" / "edges.csv"


def refused(store, cause):
    with pytest.raises(InputError, match=f"{cause}.*graphwright refresh"):
        gw.load(store)


@pytest.mark.parametrize("folder", [False, True])
def test_an_edit_of_the_same_size_and_time_is_refused_until_refreshed(edges, tmp_path, folder):
    gw.save(edges.parent if folder else edges, store := tmp_path / "store")
    status = edges.stat()
    edges.write_text("source,target\na,c\n")
    os.utime(edges, ns=(status.st_atime_ns, status.st_mtime_ns))
    refused(store, "edges.csv has changed")
    gw.refresh(store)
    assert gw.load(store).ids.to_pylist() == ["a", "c"]


def test_a_touched_file_is_read_once_and_reports_beside_it_do_not_count(edges, monkeypatch):
    stores = edges.with_name("edges.store"), edges.with_name("whole")
    gw.save(edges, stores[0]), gw.save(edges.parent, stores[1])
    os.utime(edges, (1, 1))
    edges.with_suffix(".html").write_text("a report")
    assert [gw.load(store).edge_count for store in stores] == [1, 1]
    monkeypatch.delattr(sources, "_digest")
    assert [gw.load(store).edge_count for store in stores] == [1, 1]


def test_a_folders_new_and_removed_files_count_but_a_source_that_is_gone_does_not(edges, tmp_path):
    gw.save(edges.parent, store := tmp_path / "store")
    (nodes := edges.with_name("nodes.csv")).write_text("id,name\na,Ann\nb,Bo\n")
    refused(store, "nodes.csv is new")
    gw.refresh(store)
    nodes.unlink()
    refused(store, "nodes.csv was removed")
    shutil.rmtree(edges.parent)
    assert gw.load(store).names.to_pylist() == ["Ann", "Bo"]


def test_a_row_that_is_only_in_sqlites_log_counts(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE a (id INTEGER PRIMARY KEY); INSERT INTO a VALUES (1);"
            "CREATE TABLE b (id INTEGER PRIMARY KEY, a_id REFERENCES a); INSERT INTO b VALUES (1, 1);"
        )
        gw.save(tmp_path / "shop.db", tmp_path / "store")
        assert gw.load(tmp_path / "store").node_count == 2
        db.execute("INSERT INTO b VALUES (2, 1)")
        refused(tmp_path / "store", "shop.db-wal")


def test_a_changed_mapping_counts(edges, tmp_path, space):
    (mapping := tmp_path / "mapping.toml").write_text("version = 1\n")
    how = {"source": str(edges), "mapping": str(mapping)}
    write_store(space, tmp_path / "store", sources.notes_on(how, [], tmp_path / "store"))
    gw.load(tmp_path / "store")
    mapping.write_text("version = 1\n[tables]\n")
    refused(tmp_path / "store", "mapping.toml has changed")


def test_a_graph_that_was_read_before_the_edit_makes_a_store_that_is_out_of_date(edges, tmp_path):
    graph = gw.load(edges)
    edges.write_text("source,target\na,b\nb,c\n")
    gw.save(graph, tmp_path / "store")
    refused(tmp_path / "store", "has changed")


def test_a_store_that_was_copied_with_its_source_watches_the_copy(edges, tmp_path):
    gw.save(edges, edges.with_name("store"))
    copy = shutil.copytree(edges.parent, tmp_path / "copy")
    assert gw.load(copy / "store").edge_count == 1
    (copy / "edges.csv").write_text("source,target\na,b\nb,c\n")
    refused(copy / "store", "copy/edges.csv")
    assert (gw.refresh(copy / "store").edge_count, gw.load(edges.with_name("store")).edge_count) == (2, 1)


def test_a_snapshot_is_asked_for_before_or_after_the_edit(edges, cli):
    cli("import", edges, "--out", "early", "--as-snapshot"), cli("import", edges, "--out", "late")
    edges.write_text("source,target\na,b\nb,c\n")
    assert cli("info", "late")[0] == 2
    assert cli("import", "late", "--out", "late", "--as-snapshot")[0] == 0
    assert gw.load("early").edge_count == gw.load("late").edge_count == 1


def test_a_store_that_has_only_its_time_goes_by_that(edges, tmp_path, space):
    write_store(space, store := tmp_path / "store", {"loaded_with": {"source": str(edges)}})
    assert "files" not in json.loads((store / folders.MANIFEST).read_text())["notes"]
    gw.load(store)
    os.utime(store / folders.MANIFEST, (1, 1))
    refused(store, "is newer")


def test_a_store_of_an_address_says_how_old_it_is(tmp_path, space, caplog):
    notes = sources.notes_on({"source": "postgresql://localhost/shop"}, [], tmp_path)
    write_store(space, tmp_path, notes)
    gw.load(tmp_path)
    assert notes["day"] in caplog.text and "refresh" in caplog.text
