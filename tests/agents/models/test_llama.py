"""llama.cpp in process, on the smallest model, converted here."""

import os
import re
import stat
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.agents.counselor.small.executor import QUERY
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Prompt
from graphwright.agents.models.conversion import write_gguf
from graphwright.agents.models.default_file import CHAT_TEMPLATE
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.schemas import one_of, record
from graphwright.graph_tools.hub import fetch_model

pytestmark = pytest.mark.slow

PROMPT = Prompt("planner", "Answer briefly.", "What is the capital of France?")


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "smallest.gguf"
    write_gguf(fetch_model("HuggingFaceTB/SmolLM2-135M-Instruct"), path, CHAT_TEMPLATE)
    return f"local:{path}"


def test_a_converted_model_scores_and_writes_within_a_schema(spec):
    model = load_model(spec)
    paris, turnip = model.score(PROMPT, ["Paris", "Turnip"]).value
    assert paris > turnip + 2
    assert model.write(PROMPT, record(city=one_of(["Oslo", "Paris"])), max_tokens=30).value == {
        "city": "Paris"
    }


def test_a_query_keeps_to_its_pattern(spec):
    pattern = r"^SELECT (name|size) FROM city$"
    reply = load_model(spec).write(PROMPT, record(query=QUERY | {"pattern": pattern}), max_tokens=30).value
    assert re.match(pattern, reply["query"]) and reply["logprobs"]


def test_a_new_engine_does_not_read_a_known_schema_again(spec, tmp_path, monkeypatch):
    from graphwright.agents.models.base import Sampling
    from graphwright.agents.models.llama import LlamaEngine

    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    schema = "\n".join(f"CREATE TABLE city{n} (name TEXT, size INT);" for n in range(20))

    def tokens_read(question):
        engine, replies = LlamaEngine(Path(spec.removeprefix("local:")), "smallest"), []
        server = engine.server

        class Watched:
            def handle_chat_completions(self, request):
                replies.append(server.handle_chat_completions(request))
                return replies[-1]

        engine.server = Watched()
        engine.write(Prompt("executor", schema, question), record(query=QUERY), 5, Sampling())
        return replies[0]["timings"]["prompt_n"]

    assert tokens_read("How many cities?") > 200
    assert tokens_read("Which is the largest?") < 30
    [saved] = tmp_path.glob("prefixes-v1/*")
    saved.write_bytes(saved.read_bytes()[:5000])
    assert tokens_read("Which is the smallest?") > 200


def test_the_three_workflows_run(spec, space):
    answer = gw.graph_counselor(space, spec, memory=False).invoke(
        {"question": "Mean radius per planet class?"}
    )
    assert answer["status"] != "error" and answer["usage"]["output_tokens"] > 0
    agent = gw.graph_agent(
        gw.example("tickets"), spec, memory=False, model_weight=0.2, options=gw.AgentOptions(practice=0)
    )
    assert agent.invoke({"node": "T2"})["status"] == "answered"
    predictor = gw.flow_predictor(gw.example("village"), model=spec, rates={"beta": 0.3}, memory=False)
    snapshot = {"direction": "forward", "nodes": ["20"], "interval": 0, "steps": 1, "explain": False}
    assert predictor.invoke(snapshot)["status"] == "answered"


@pytest.mark.skipif(os.name != "posix", reason="Elsewhere it listens on a port, with a secret key.")
def test_its_socket_is_in_a_folder_that_nobody_else_can_enter(spec):
    model = load_model(spec)
    model.load()
    [socket] = re.findall(r"/\S+/llama\.sock", model._engine.server.listening_address)
    assert stat.S_IMODE(Path(socket).parent.stat().st_mode) == 0o700


def test_bad_files_and_long_prompts_are_explained(spec, tmp_path):
    (tmp_path / "text.gguf").write_text("Not a model.")
    for name, words in (("text.gguf", "not a GGUF file"), ("absent.gguf", "no model file")):
        with pytest.raises(gw.ModelError, match=words):
            load_model(f"local:{tmp_path / name}").load()
    with pytest.raises(ContextOverflow):
        load_model(spec).score(Prompt("planner", "", "word " * 9000), ["a"])
