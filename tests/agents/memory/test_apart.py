"""As on macOS, where faiss and torch must not share a process."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
import torch
from graphwright.graph_tools import vectors
from graphwright.agents.memory.store import Memory

vectors.APART = True
memory = Memory()
for key, text in enumerate(["a purring cat", "a steam engine", "a jar of plum jam"]):
    memory.add("task", str(key), text, {})
    print(memory.search("task", "marmalade" if key == 2 else "locomotive", 1)[0][0].key)
vectors._Apart._helper.kill()
vectors._Apart._helper.wait()
print(memory.search("task", "kitten", 1)[0][0].key, "torch" in sys.modules, "faiss" in sys.modules)
"""


@pytest.mark.slow
def test_faiss_runs_in_a_process_of_its_own_which_is_replaced_if_it_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1", "2", "0", "True", "False"], done.stderr
