import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphwright as gw
from graphwright.graph_tools import io as readers
from graphwright.graph_tools.graph.disk import cache


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """The sources that were really parsed."""
    seen, read_path = [], readers.read_path
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(cache, "SMALLEST_BYTES", 1)

    def read(source, *more):
        seen.append(source)
        logging.getLogger("graphwright").warning("%s: a note on the reading.", source)
        return read_path(source, *more)

    monkeypatch.setattr(readers, "read_path", read)
    return seen


@pytest.fixture
def edges(tmp_path):
    (tmp_path / "graph").mkdir()
    (tmp_path / "graph" / "edges.csv").write_text("source,target\na,b\na,b\nb,c\n")
    return tmp_path / "graph" / "edges.csv"


def entries(tmp_path):
    return sorted((tmp_path / "home" / "graphs").glob("*/*/"))


def test_a_second_opening_parses_nothing_and_repeats_the_warnings(reads, edges, caplog, content):
    first, second = gw.load(edges), gw.load(edges)
    assert len(reads) == 1 and content(first) == content(second)
    assert second.name == str(edges.resolve())
    assert caplog.messages == [f"{edges}: a note on the reading."] * 2
    assert list(edges.parent.iterdir()) == [edges]


def test_warnings_are_not_lost_to_an_opening_with_the_log_off(reads, edges, caplog):
    with caplog.at_level(logging.ERROR, "graphwright"):
        gw.load(edges)
    gw.load(edges)
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("folder", [False, True])
def test_an_edit_of_the_same_size_and_time_is_noticed(reads, edges, folder, tmp_path):
    source, status = edges.parent if folder else edges, edges.stat()
    gw.load(source), gw.load(source, directed=True)
    assert len(entries(tmp_path)) == 2
    for name in "xyz":
        edges.write_text(f"source,target\na,b\na,b\nb,{name}\n")
        os.utime(edges, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert gw.load(source).ids.to_pylist() == ["a", "b", name]
    assert len(entries(tmp_path)) == 1


def test_a_new_file_other_options_and_a_new_release_are_noticed(reads, edges, monkeypatch):
    gw.load(edges.parent)
    edges.with_name("nodes.csv").write_text("id,name\na,Ann\nb,Bo\nc,Cy\n")
    assert gw.load(edges.parent).names.to_pylist() == ["Ann", "Bo", "Cy"]
    assert gw.load(edges.parent, directed=True).directed
    monkeypatch.setattr(cache, "_release", lambda: "next")
    gw.load(edges.parent)
    assert len(reads) == 4


def test_a_source_edited_while_it_is_read_is_not_cached(reads, edges, tmp_path):
    def read():
        graph = gw.load(edges.parent.parent / "other.csv")
        edges.write_text("source,target\nq,r\n")
        return graph

    (tmp_path / "other.csv").write_text("source,target\na,b\n")
    cache.cached(edges, "", read)
    assert len(entries(tmp_path)) == 1


def test_the_entry_of_a_deleted_source_is_removed(reads, edges, tmp_path):
    gw.load(edges)
    gw.load(edges.rename(edges.with_name("moved.csv")))
    assert len(entries(tmp_path)) == 1


def test_a_damaged_entry_is_rebuilt(reads, edges, tmp_path):
    gw.load(edges)
    (entries(tmp_path)[0] / "targets.npy").unlink()
    assert gw.load(edges).edge_count == gw.load(edges).edge_count == 3
    assert len(reads) == 2


def test_an_unwritable_cache_is_no_failure(reads, edges, tmp_path):
    (tmp_path / "home").write_text("a file where the folder should be")
    assert gw.load(edges).edge_count == 3


def test_a_home_inside_the_source_is_not_part_of_it(reads, edges, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(edges.parent / "home"))
    gw.load(edges.parent), gw.load(edges.parent)
    assert len(reads) == 1


def test_concurrent_openers_agree(reads, edges):
    with ThreadPoolExecutor(6) as pool:
        assert len({graph.fingerprint for graph in pool.map(gw.load, [edges] * 6)}) == 1
    reads.clear()
    assert gw.load(edges).edge_count == 3 and not reads


def test_tiny_sources_and_imports_leave_no_entry(reads, edges, tmp_path, monkeypatch):
    gw.save(edges, tmp_path / "store")
    monkeypatch.setattr(cache, "SMALLEST_BYTES", 1000)
    gw.load(edges)
    assert not entries(tmp_path)
