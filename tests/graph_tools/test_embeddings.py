import logging
import subprocess
import sys

import numpy as np
import pytest

from graphwright.graph_tools import embeddings, progress


@pytest.mark.slow
def test_numpy_gives_the_vectors_of_sentence_transformers():
    texts = [
        "",
        "moons",
        " Who found Títan? ",
        "北京大学",
        "a [SEP] b",
        "one two",
        "two one",
        "long text, " * 200,
    ]
    theirs = embeddings._encoder().encode(texts, normalize_embeddings=True)
    assert np.abs(embeddings._small_encoder().encode(texts) - theirs).max() < 1e-5


@pytest.mark.slow
def test_a_new_question_imports_no_torch():
    code = """import sys, graphwright as gw
answer = gw.graph_counselor(gw.example("space"), "none").invoke({"question": "Who first discovered Titan?"})
print(answer["answer"], "torch" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "['Christiaan Huygens'] False\n"


def test_progress_is_logged_where_there_is_no_terminal(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "graphwright")
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    assert list(progress.progress(range(4), "Embedding")) == [0, 1, 2, 3]
    assert [message.split(",")[0] for message in caplog.messages] == [
        f"Embedding: {n}%" for n in (25, 50, 75)
    ]
