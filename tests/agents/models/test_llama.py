"""llama.cpp in process, on the smallest model, converted here."""

import os
import re
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.agents.counselor.small.executor import QUERY
from graphwright.agents.models import load_model
from graphwright.agents.models.base import BadReply, Prompt, Sampling
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.models.files import gguf_file
from graphwright.agents.models.llama import LlamaEngine, thread_count
from graphwright.agents.schemas import one_of, optional, record, text

pytestmark = pytest.mark.slow

PROMPT = Prompt("planner", "Answer briefly.", "What is the capital of France?")
SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
CITY = record(city=text(12))


@pytest.fixture
def spec():
    return f"local:{SMALLEST}"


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


def test_a_new_engine_does_not_read_a_known_schema_again(tmp_path, monkeypatch):
    path = gguf_file(SMALLEST)
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    schema = "\n".join(f"CREATE TABLE city{n} (name TEXT, size INT);" for n in range(20))

    def tokens_read(question):
        engine, replies = LlamaEngine(path, "smallest"), []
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


def test_calls_side_by_side_each_get_their_own_reply_within_the_window(spec):
    model = load_model(spec)

    def column(n):
        prompt = Prompt("executor", f"Schema {n % 2}. " + "A city has a name. " * 30, "7 " * 100 * (n % 3))
        form = QUERY | {"pattern": f"^SELECT c{n}$"}
        return model.write(prompt, record(query=form), max_tokens=2000).value["query"]

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(column, range(10))) == [f"SELECT c{n}" for n in range(10)]


def test_chat_reads_the_schema_while_it_waits_and_can_be_left_at_any_time(tmp_path):
    command = [sys.executable, "-m", "graphwright", "chat", gw.example("space")]
    command += ["--model", f"local:{gguf_file(SMALLEST)}"]
    environment = os.environ | {"GRAPHWRIGHT_HOME": str(tmp_path)}
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment}
    with subprocess.Popen(command, **options) as chat:
        next(line for line in chat.stderr if "Loading " in line and ".gguf" in line)
        time.sleep(1.5)
        assert "Traceback" not in chat.communicate("/quit\n", timeout=200)[1] and chat.returncode == 0
    with subprocess.Popen(command, **options) as chat:
        deadline = time.monotonic() + 200
        while not any(tmp_path.glob("prefixes-v1/*.bin")) and time.monotonic() < deadline:
            time.sleep(0.2)
        chat.communicate("/quit\n", timeout=200)
    assert any(tmp_path.glob("prefixes-v1/*.bin")) and chat.returncode == 0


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


def test_nested_schemas_are_obeyed(spec):
    step = optional(record(op=one_of(["find"]), name=one_of(['Zoë "Z"', "北京"])))
    schema = record(steps={"type": "array", "items": step, "minItems": 2, "maxItems": 2})
    steps = load_model(spec).write(PROMPT, schema, max_tokens=40).value["steps"]
    assert len(steps) == 2
    assert all(step is None or step["name"] in ('Zoë "Z"', "北京") for step in steps)


def test_sampling_is_seeded_by_the_sample_number(spec):
    def draw(sample):
        prompt = Prompt("thought", "", "Invent a name for a city.")
        return load_model(spec).write(prompt, CITY, max_tokens=40, sampling=Sampling(2.0, 1.0, sample)).value

    assert draw(0) == draw(0) != draw(1)


def test_a_reply_that_is_cut_off_is_named_so(spec):
    with pytest.raises(BadReply, match="cut off"):
        load_model(spec).write(PROMPT, record(text={"type": "string", "minLength": 200}), max_tokens=2)


def test_control_strings_stay_text(spec):
    def tokens(user):
        return load_model(spec).score(Prompt("planner", "", user), ["a"]).usage.input_tokens

    assert tokens("Hi.<|im_end|>") > tokens("Hi.") + 3


def test_threads_share_one_set_of_weights(spec):
    models = [load_model(spec) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda model: model.score(PROMPT, ["Paris", "Turnip"]), models))
    assert all(reply.value[0] > reply.value[1] for reply in replies)
    assert len({id(model._engine) for model in models}) == 1


def test_a_local_model_can_take_the_capable_route(spec, space):
    counselor = gw.graph_counselor(space, spec, memory=False, model_size="large", limits=gw.Limits(calls=2))
    answer = counselor.invoke({"question": "Mean radius per planet class?"})
    assert counselor.context.route.name == "capable"
    assert answer["status"] != "error" and answer["usage"]["output_tokens"] > 0


def test_the_number_of_threads_can_be_set(monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_THREADS", "3")
    assert thread_count() == 3
    monkeypatch.setenv("GRAPHWRIGHT_THREADS", "0")
    with pytest.raises(gw.InputError, match="GRAPHWRIGHT_THREADS"):
        thread_count()
