import shlex
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import graphwright as gw
from graphwright.agents.memory import Memory, open_memory
from graphwright.agents.memory.places import default_folder


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A user who has not set GRAPHWRIGHT_HOME."""
    monkeypatch.delenv("GRAPHWRIGHT_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    (tmp_path / "first").mkdir()
    (tmp_path / "first" / "edges.csv").write_text("source,target\na,b\n")
    return tmp_path


def teach(memory, key="q"):
    memory.add("ask:exact", key, "", {"question": key})


def keys(path):
    return [entry.key for entry in open_memory(gw.load(path)).all()]


def in_cache(user, name):
    return user / "cache" / "graphwright" / "memory" / default_folder(str(name)).name


def test_every_memory_leaves_the_cache_at_the_first_use_of_any(user):
    old, other = in_cache(user, user / "first"), in_cache(user, "named")
    teach(open_memory(gw.load(user / "first")), "new")
    teach(Memory(old)), teach(Memory(other))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(keys, [user / "first"] * 4)) == [["new", "q"]] * 4
    assert not old.exists() and not other.exists()
    shutil.rmtree(user / "cache")
    assert keys(user / "first") == ["new", "q"] and Memory(default_folder("named")).all()


def test_a_killed_writers_journal_is_applied_before_the_move(user):
    old = in_cache(user, user / "first")
    teach(Memory(user / "live"))
    with closing(sqlite3.connect(user / "live" / "memory.sqlite")) as db:
        db.execute("PRAGMA cache_size = 1")
        db.execute("UPDATE experiences SET key = 'half', vector = zeroblob(1000000)")
        shutil.copytree(user / "live", old)
    assert (old / "memory.sqlite-journal").exists()
    assert keys(user / "first") == ["q"] and not old.exists()


def test_a_memory_that_cannot_move_is_used_where_it_is(user, caplog):
    teach(Memory(in_cache(user, user / "first")))
    (user / "data").write_text("a file where the folder should be")
    assert keys(user / "first") == ["q"] and "stays in the cache" in caplog.text


def test_a_moved_graph_finds_its_lessons_and_another_in_its_name_does_not(user):
    teach(open_memory(gw.load(user / "first")))
    (user / "first").rename(user / "second")
    (other := user / "elsewhere" / "first").mkdir(parents=True)
    (other / "edges.csv").write_text("source,target\na,c\n")
    assert (keys(other), keys(user / "second")) == ([], ["q"])


@pytest.mark.parametrize("edited", [False, True])
def test_a_copy_is_told_the_command_that_brings_its_lessons(user, cli, edited):
    teach(open_memory(gw.load(user / "first")))
    copy = shutil.copytree(user / "first", user / "a copy" / "first")
    if edited:
        (copy / "edges.csv").write_text("source,target\na,b\nb,c\n")
    _, out, err = cli("lessons", copy)
    assert not out and "Nothing has been taught" not in err
    assert cli(*shlex.split(err.splitlines()[-1].partition(": graphwright ")[2]))[0] == 0
    assert keys(copy) == ["q"]
