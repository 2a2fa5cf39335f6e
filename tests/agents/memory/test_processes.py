"""Real processes. Their entries have no text, so that none of them loads the embedder."""

import subprocess
import sys

import pytest

from graphwright.agents.memory import Memory

WRITER = """
import sys
from graphwright.agents.memory import Memory
for line in sys.stdin:
    memory = Memory(line.strip())
    for n in range(5):
        memory.add("t", f"{sys.argv[1]} {n}", "", {})
    print("done", flush=True)
"""

# It halts just before the commit, with more written than SQLite's cache holds.
HALTING = """
import sys
from graphwright.agents.memory import Memory, store
store._revise = lambda *_: (print("halted", flush=True), sys.stdin.read())
Memory(sys.argv[1]).add_many("t", [(str(n), "", {"pad": "x" * 20_000}, 0) for n in range(400)])
"""


def start(script, argument):
    command = [sys.executable, "-c", script, str(argument)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_two_processes_create_and_write_at_once(tmp_path):
    with start(WRITER, "a") as first, start(WRITER, "b") as second:
        for attempt in range(10):
            memory = Memory(tmp_path / str(attempt) / "new")
            for writer in (first, second):
                print(memory.folder, file=writer.stdin, flush=True)
            assert [first.stdout.readline(), second.stdout.readline()] == ["done\n"] * 2
            assert [e.key for e in memory.all()] == [f"{who} {n}" for who in "ab" for n in range(5)]
            assert memory.revision("t") != 0


@pytest.mark.parametrize("earlier", [0, 50])
def test_a_kill_in_mid_write_loses_only_that_write(tmp_path, earlier):
    memory = Memory(tmp_path)
    memory.add_many("t", [(str(n), "", {"n": n}, 0) for n in range(earlier)])
    before = (memory.all(), memory.revision("t"))
    with start(HALTING, tmp_path) as writer:
        assert writer.stdout.readline() == "halted\n"
        writer.kill()
        writer.wait()
    assert (tmp_path / "memory.sqlite").stat().st_size > 1_000_000, "the write had not reached the file"
    reopened = Memory(tmp_path)
    assert (reopened.all(), reopened.revision("t")) == before
    reopened.add("t", "after", "", {})
    assert len(memory.all()) == earlier + 1
