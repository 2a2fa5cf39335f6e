import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from standins import FunctionModel, failure, openai_server

from graphwright.agents.models import load_model
from graphwright.agents.models.base import BadReply, Prompt, Reply, Sampling, Usage
from graphwright.graph_tools.errors import InputError, ModelError
from graphwright.graph_tools.text import printable

PROMPT = Prompt("planner", "Be brief.", "Pick a number.")
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture(autouse=True)
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    return tmp_path / "replies.sqlite"


def test_each_part_of_a_request_is_in_the_key():
    def run(model):
        return [
            model.write(PROMPT, SCHEMA, max_tokens=9),
            model.write(PROMPT, SCHEMA, max_tokens=10),
            model.write(PROMPT, {"type": "object"}, max_tokens=9),
            model.write(Prompt("planner", "Other.", PROMPT.user), SCHEMA, max_tokens=9),
            model.write(PROMPT, SCHEMA, max_tokens=9, sampling=Sampling(0.7)),
            model.write(PROMPT, SCHEMA, max_tokens=9, sampling=Sampling(0.7, sample=1)),
            model.score(PROMPT, ["a", "b"]),
            model.score(PROMPT, ["b", "a"]),
        ]

    inner = FunctionModel(lambda *_: {"n": len(inner.prompts)}, lambda *_: [-1, float("-inf")])
    first = run(load_model(inner, cache=True))
    assert len(inner.prompts) == len(first)
    assert run(load_model(FunctionModel(), cache=True)) == first


def test_servers_are_told_apart_and_keys_are_neither_used_nor_stored(monkeypatch, database):
    with openai_server(lambda body: {"n": 1}) as one, openai_server(lambda body: {"n": 2}) as two:
        for server, key, n in [(one, "secret-one", 1), (two, "secret-one", 2), (one, "secret-two", 1)]:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            monkeypatch.setenv("OPENAI_API_KEY", key)
            assert load_model("openai:m", cache=True).write(PROMPT, SCHEMA, max_tokens=9).value == {"n": n}
    assert len(one.requests) == 1
    assert b"secret" not in database.read_bytes()


def test_mistakes_are_replayed_and_failures_are_not(monkeypatch):
    script = iter([failure(404, "Not yet"), {"n": "one"}])
    with openai_server(lambda body: next(script)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        model = load_model("openai:m", cache=True)
        for expected in (ModelError, BadReply, BadReply):
            with pytest.raises(expected) as caught:
                model.write(PROMPT, SCHEMA, max_tokens=9)
    assert caught.value.usage == Usage(1, 10, 5)


def test_format_1_opens_and_a_hit_loads_no_weights(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((Path(__file__).parents[2] / "fixtures/replies-v1.sql").read_text())
    model = load_model("local:not a model", cache=True)
    assert model.write(PROMPT, SCHEMA, max_tokens=9) == Reply({"n": 7}, Usage(1, 10, 5))
    assert model.score(PROMPT, ["a", "b"]).value == [-1, -2]


def test_newer_and_damaged_caches_are_explained(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="has reply cache format 2"):
        load_model("local", cache=True)
    database.write_text("not a database " * 20)
    with pytest.raises(InputError, match=r"replies\.sqlite.*Delete it"):
        load_model("local", cache=True)


def test_racing_processes_and_threads_agree():
    script = """
import os
from concurrent.futures import ThreadPoolExecutor
from standins import FunctionModel
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Prompt
model = load_model(FunctionModel(score=lambda *_: [os.getpid()]), cache=True)
print(list(ThreadPoolExecutor(4).map(lambda i: model.score(Prompt("r", "", str(i)), ["a"]), range(20))))
"""

    def run(_):
        return subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2])

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(run, range(3)))) == 1


def test_prompts_are_shown_once_and_safely_even_from_the_cache(capsys):
    inner = FunctionModel(lambda *_: {"n": 7}, lambda *_: [-1.5])
    model = load_model(load_model(inner, show_prompts=True), cache=True, show_prompts=True)
    for _ in range(2):
        model.write(Prompt("planner", "Be brief.", "Clear\x1b[2J"), SCHEMA, max_tokens=9)
    model.score(PROMPT, ["red"])
    out, err = capsys.readouterr()
    assert not out and len(inner.prompts) == 2
    assert err.count("[system]\nBe brief.\n[user]\nClear\\x1b[2J") == err.count('{"n": 7}') == 2
    assert "-1.50  red" in err


def test_printable():
    assert printable("é 北京\ta\n\\") == "é 北京\ta\n\\"
    assert printable("\r\x07\x9b\u202e\u2066\ud800") == r"\r\x07\x9b\u202e\u2066\ud800"
