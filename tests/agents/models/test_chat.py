import json
import math
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from standins import Response, completion, failure, openai_server, role_of

from graphwright.agents.models import load_model
from graphwright.agents.models.base import BadReply, Prompt, Sampling, Usage
from graphwright.graph_tools.errors import ModelError

KEY = "made-up-secret-123"
PROMPT = Prompt("planner", "Be brief.", "Name a colour.")
GOOD = {"colour": "red", "why": "longer than the limit"}
SCHEMA = {
    "type": "object",
    "properties": {
        "colour": {"enum": ["red", "blue"]},
        "why": {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}]},
    },
    "required": ["colour", "why"],
    "additionalProperties": False,
}


@pytest.fixture
def connect(monkeypatch):
    def connect(server):
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        return load_model("openai:scripted")

    return connect


def write(model, **options):
    return model.write(PROMPT, SCHEMA, max_tokens=50, **options)


def test_a_strict_schema_is_sent_without_lengths_and_no_key_is_needed(connect):
    with openai_server(lambda body: GOOD) as server:
        reply = write(connect(server))
    (body,) = server.requests
    assert (reply.value, reply.usage) == (GOOD, Usage(1, 10, 5))
    assert role_of(body) == "planner"
    assert body["response_format"]["json_schema"]["strict"]
    assert "maxLength" not in json.dumps(body)
    system, user = (message["content"] for message in body["messages"])
    assert system == PROMPT.system and user.startswith(PROMPT.user) and '"enum":["red","blue"]' in user
    assert body["temperature"] == 0


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", '<think>{"colour": "blue", "why": null}?</think>%s', "Well {so}: %s. Done."]
)
def test_text_around_the_answer_is_tolerated(connect, form):
    with openai_server(lambda body: form % json.dumps(GOOD)) as server:
        assert write(connect(server)).value == GOOD


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (completion(""), "empty"),
        (completion("red"), "JSON"),
        (completion('{"outer": ' + json.dumps(GOOD)), "JSON"),
        (completion('{"why": "' + "on and " * 99, finish_reason="length"), "cut off"),
        (completion(None, refusal="No."), "refused"),
        (completion('{"colour": "green", "why": null}'), r"colour: 'green' is not one of \['red', 'blue'\]"),
        (completion('{"colour": "red"}'), "'why' is a required"),
    ],
)
def test_a_bad_reply_says_what_to_mend_and_what_it_cost(connect, response, advice):
    with openai_server(lambda body: response) as server, pytest.raises(BadReply, match=advice) as caught:
        write(connect(server))
    assert caught.value.usage == Usage(1, 10, 5)


def test_a_filtered_reply_is_a_bad_reply(connect):
    filtered = completion(None, finish_reason="content_filter")
    with openai_server(lambda body: filtered) as server, pytest.raises(BadReply, match="filtered"):
        write(connect(server))


def test_missing_usage_is_estimated(connect):
    with openai_server(lambda body: completion(json.dumps(GOOD), usage=None)) as server:
        assert write(connect(server)).usage == Usage(1, 83, 17)


@pytest.mark.parametrize("field", ["response_format", "temperature", "max_completion_tokens"])
def test_a_rejected_feature_is_dropped_for_good(connect, field):
    with openai_server(lambda body: failure(400, f"No {field} here") if field in body else GOOD) as server:
        model = connect(server)
        assert write(model).value == write(model).value == GOOD
    assert [field in body for body in server.requests] == [True, False, False]


def test_a_model_that_spends_the_limit_on_reasoning_is_freed_from_it(connect):
    def reply(body):
        limit = body.get("max_completion_tokens")
        return completion("", finish_reason="length", usage=(10, limit)) if limit else GOOD

    with openai_server(reply) as server:
        model = connect(server)
        first, second = write(model), write(model)
    assert first.value == second.value == GOOD
    assert (first.usage.calls, second.usage.calls) == (2, 1)


@pytest.mark.parametrize(
    ("response", "advice", "requests"),
    [
        (failure(401, f"Wrong key {KEY}"), "Check the API key", 1),
        (failure(404, "No such model"), "not found", 1),
        (failure(400, "This exceeds the available context size"), "context window", 1),
        (failure(429, "Slow down"), "rate limit", 8),
        (failure(503, f"\x1b[2J Bearer {KEY}"), "HTTP 503", 8),
        (Response(200, "<html>", {"Content-Type": "text/html"}), "failed", 1),
    ],
)
def test_failures_are_explained_without_the_key(connect, monkeypatch, response, advice, requests):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with openai_server(lambda body: response) as server, pytest.raises(ModelError, match=advice) as caught:
        write(connect(server))
    shown = "".join(traceback.format_exception(caught.value))
    assert KEY not in shown and "\x1b" not in shown
    assert server.url in shown
    assert len(server.requests) == requests


def test_a_silent_server_times_out():
    release = threading.Event()
    with openai_server(lambda body: release.wait() and GOOD) as server:
        chat = ChatOpenAI(model="m", base_url=server.url, api_key=KEY, timeout=0.05, max_retries=0)
        try:
            with pytest.raises(ModelError, match="in time"):
                write(load_model(chat))
        finally:
            release.set()


def test_a_users_model_keeps_its_settings_unless_sampling_is_asked_for():
    with openai_server(lambda body: GOOD) as server:
        settings = {"temperature": 0.3, "max_tokens": 7, "streaming": True}
        model = load_model(ChatOpenAI(model="m", base_url=server.url, api_key=KEY, **settings))
        write(model)
        write(model, sampling=Sampling(0.8, 0.9, 1))
    sent = [(b["temperature"], b.get("top_p"), b["max_completion_tokens"]) for b in server.requests]
    assert sent == [(0.3, None, 7), (0.8, 0.9, 7)]


def test_scores_come_from_logprobs(connect):
    top = {token: math.log(p) for token, p in {"B": 0.5, " B": 0.2, "A": 0.2, "The": 0.05}.items()}
    with openai_server(lambda body: completion("B", top_logprobs=top)) as server:
        a, b, c = map(math.exp, connect(server).score(PROMPT, ["red", "blue", "green"]).value)
    assert (a, b) == pytest.approx((0.2, 0.7))
    assert 0 < c < 0.05
    assert "A. red\nB. blue\nC. green" in server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "without",
    [
        failure(400, "logprobs are not supported"),
        completion("B"),
        completion("Hmm"),
        completion("<think>", top_logprobs={"<think>": 0.0, "A": -20.0}),
    ],
)
def test_without_logprobs_the_model_chooses(connect, without):
    with openai_server(lambda body: without if body.get("logprobs") else {"choice": "B"}) as server:
        model = connect(server)
        for _ in range(2):
            scores = model.score(PROMPT, ["red", "blue", "green"]).value
            assert [math.exp(score) for score in scores] == pytest.approx([0.05, 0.9, 0.05])
    assert sum("logprobs" in body for body in server.requests) == 1


def test_more_options_than_letters(connect):
    with openai_server(lambda body: {"choice": "30"}) as server:
        scores = connect(server).score(PROMPT, [f"option {i}" for i in range(40)]).value
    assert scores.index(max(scores)) == 29


def test_threads_get_their_own_replies(connect):
    with openai_server(lambda body: {"colour": "red", "why": body["messages"][-1]["content"]}) as server:
        model = connect(server)
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(
                lambda i: model.write(Prompt("r", "", str(i)), SCHEMA, max_tokens=9), range(12)
            )
            assert [reply.value["why"].split()[0] for reply in replies] == [str(i) for i in range(12)]


@pytest.mark.parametrize("local", [False, True])
def test_calls_are_traced_under_the_running_node(connect, local):
    seen = []

    class Recorder(BaseCallbackHandler):
        def on_chat_model_start(self, serialized, messages, *, parent_run_id, metadata, name, **details):
            seen.append((metadata["langgraph_node"], name, parent_run_id is not None))

    with openai_server(lambda body: GOOD) as server:
        model = load_model("local:HuggingFaceTB/SmolLM2-135M-Instruct") if local else connect(server)
        graph = StateGraph(dict).add_node("plan", lambda state: write(model).value).add_edge(START, "plan")
        list(graph.compile().stream({}, {"callbacks": [Recorder()]}, stream_mode="messages"))
    assert seen == [("plan", "planner model", True)]


def test_a_plain_chat_model_writes_and_chooses():
    model = load_model(FakeListChatModel(responses=[json.dumps(GOOD), '{"choice": "A"}']))
    assert write(model).value == GOOD
    assert math.exp(model.score(PROMPT, ["red", "blue"]).value[0]) == pytest.approx(0.9)


def test_a_tool_calling_model_gets_the_schema_as_a_tool():
    seen = []

    class Caller(GenericFakeChatModel):
        temperature: float = 0.3

        def bind_tools(self, tools, **options):
            return self.bind(tools=tools)

        def _generate(self, messages, stop=None, run_manager=None, *, tools):
            seen.append((tools[0]["title"], self.temperature))
            return super()._generate(messages)

    values = [GOOD, {"colour": "green", "why": None}]
    calls = [AIMessage("", tool_calls=[{"name": "planner", "args": v, "id": "1"}]) for v in values]
    model = load_model(Caller(messages=iter(calls)))
    assert write(model).value == GOOD
    with pytest.raises(BadReply, match="green"):
        write(model, sampling=Sampling(0.8))
    assert seen == [("planner", 0.3), ("planner", 0.8)]
