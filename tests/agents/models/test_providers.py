"""Each provider's real client, against a loopback server that behaves as that provider does."""

import json
import math
import socket
import sys
import traceback
from dataclasses import replace

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda
from langchain_openai import ChatOpenAI
from providers import KEY, PROVIDERS, hosting, ollama_reply, point_at
from standins import Response, completion, failure

import graphwright as gw
from graphwright.agents.models import load_model
from graphwright.agents.models.base import BadReply, Prompt, Sampling, Usage
from graphwright.agents.models.cache import CachedModel
from graphwright.agents.models.failures import ContextOverflow, PassingFailure
from graphwright.agents.models.rehearsal import _filled
from graphwright.agents.schemas import many, one_of, record, text
from graphwright.graph_tools.errors import InputError, ModelError

PROMPT = Prompt("planner", "Be brief.", "Name colours.")
SCHEMA = record(colours=many(one_of(["red", "blue"]), 2), why=text(5))
GOOD = {"colours": ["red"], "why": "It is warm."}
OPENAI, OLLAMA, GEMINI = (PROVIDERS[name] for name in ("openai", "ollama", "gemini"))

each = pytest.mark.parametrize("provider", PROVIDERS.values(), ids=PROVIDERS)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr("graphwright.agents.models.retries.sleep", (waited := []).append)
    return waited


def write(model, prompt=PROMPT, **options):
    return model.write(prompt, SCHEMA, max_tokens=50, **options)


def good(provider=OPENAI):
    return provider.reply(json.dumps(GOOD))


def strings_in(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [text for part in parts for text in strings_in(part)]


@each
def test_a_schema_goes_without_the_bounds_that_providers_reject(provider):
    with hosting(provider, lambda body: good(provider)) as server:
        model = load_model(provider.spec)
        replies = [write(model), write(model, sampling=Sampling(0.8, 0.9))]
    assert [(reply.value, reply.usage) for reply in replies] == [(GOOD, Usage(1, 10, 5))] * 2
    for sent in map(json.dumps, map(provider.schema_in, server.requests)):
        assert "colours" in sent and "maxItems" not in sent and "maxLength" not in sent
    assert model.name == provider.spec and len(server.requests) == 2


@each
def test_the_prompt_alone_is_enough_for_a_whole_run(provider, space):
    def reply(body):
        [stated] = [
            text.partition("fits this schema:\n")[2] for text in strings_in(body) if "fits this" in text
        ]
        return provider.reply(f"Here it is:\n```json\n{json.dumps(_filled(json.loads(stated)))}\n```")

    with hosting(provider, reply) as server:
        result = gw.graph_counselor(space, provider.spec).invoke({"question": "How many nodes are there?"})
    assert (result["answer"], result["usage"]["calls"]) == ([str(space.node_count)], len(server.requests))


@each
def test_a_schema_that_gets_a_bare_400_is_left_to_the_prompt(provider):
    refusal = provider.error(400, "Request contains an invalid argument.")
    with hosting(provider, lambda body: refusal if provider.schema_in(body) else good(provider)) as server:
        assert write(load_model(provider.spec)).value == GOOD
    assert len(server.requests) == 2


@each
def test_a_reply_that_is_cut_off_is_named_so(provider):
    cut = provider.reply('{"why": "' + "on and " * 99, True)
    with hosting(provider, lambda body: cut), pytest.raises(BadReply, match="cut off"):
        write(load_model(provider.spec))


@each
@pytest.mark.parametrize(
    ("status", "message", "kind", "requests", "advice"),
    [
        (401, f"The key {KEY} is wrong", ModelError, 1, "Check the API key"),
        (400, "API key not valid. Please pass a valid API key.", ModelError, 1, "Check the API key"),
        (404, "There is none", ModelError, 1, "Check its name"),
        (400, "Your credit balance is too low", ModelError, 1, "out of quota"),
        (400, "prompt is too long: 9 tokens > 8 maximum", ContextOverflow, 1, "context window"),
        (503, "Overloaded", PassingFailure, 8, "HTTP 503: Overloaded"),
    ],
)
def test_failures_are_told_apart_and_reach_no_trace_with_the_key(
    provider, status, message, kind, requests, advice
):
    traced = []

    class Tracer(BaseCallbackHandler):
        def on_llm_error(self, error, **details):
            traced.append(f"{error!r} {details} {traceback.format_exception(error)}")

    error = provider.error(status, message)
    with hosting(provider, lambda body: error) as server, pytest.raises(kind, match=advice) as caught:
        RunnableLambda(write).invoke(load_model(provider.spec), {"callbacks": [Tracer()]})
    assert isinstance(caught.value, PassingFailure) == issubclass(kind, PassingFailure)
    assert len(server.requests) == requests <= len(traced)
    assert KEY not in f"{traced} {traceback.format_exception(caught.value)}"


@each
def test_a_limit_for_a_minute_is_waited_out(provider, waits):
    limited = provider.error(429, "Too many requests")
    with hosting(provider, lambda body: good(provider) if sum(waits) > 60 else limited):
        assert write(load_model(provider.spec)).value == GOOD


@each
def test_a_server_that_is_not_there_stops_the_run(provider, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_at(monkeypatch, provider, closed.getsockname()[1])
        with pytest.raises(ModelError, match="cannot be reached") as caught:
            write(load_model(provider.spec))
    assert not isinstance(caught.value, PassingFailure)


@pytest.mark.parametrize(
    ("name", "variable"),
    [("anthropic", "ANTHROPIC_API_KEY"), ("gemini", "GOOGLE_API_KEY"), ("azure", "AZURE_OPENAI_API_KEY")],
)
def test_a_missing_key_is_named(name, variable, monkeypatch):
    with hosting(PROVIDERS[name], good) as server, pytest.MonkeyPatch.context() as patch:
        patch.delenv(variable)
        with pytest.raises((InputError, ModelError), match=variable) as caught:
            write(load_model(PROVIDERS[name].spec))
    assert not server.requests and not isinstance(caught.value, PassingFailure)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_groq", None)
    with pytest.raises(InputError, match="pip install langchain-groq"):
        load_model("groq:m")


def test_geminis_quota_for_a_minute_passes_and_for_a_day_does_not(waits):
    said = "You exceeded your current quota, please check your billing details. %s Please retry in 34.5s."
    replies = [
        GEMINI.error(429, said % "RequestsPerMinute"),
        good(GEMINI),
        GEMINI.error(429, said % "PerDay"),
    ]
    with hosting(GEMINI, lambda body: replies.pop(0)):
        model = load_model(GEMINI.spec)
        assert (write(model).value, waits) == (GOOD, [34.5])
        with pytest.raises(ModelError, match="out of quota"):
            write(model)


@pytest.mark.parametrize(
    ("response", "words", "passing"),
    [
        (
            Response(400, [{"error": {"code": 400, "message": "API key not valid."}}]),
            "API key not valid",
            False,
        ),
        (Response(200, {"error": {"code": 402, "message": "Add funds"}}), "HTTP 402: Add funds", False),
        (
            Response(200, {"error": {"code": 502, "message": "Upstream is down"}}),
            "502: Upstream is down",
            True,
        ),
        (
            Response(
                400, {"error": {"message": "Provider returned error", "metadata": {"raw": "No colours"}}}
            ),
            "No colours",
            True,
        ),
    ],
)
def test_compatible_servers_keep_the_cause_in_other_places(response, words, passing):
    with hosting(OPENAI, lambda body: response):
        for call in (write, lambda model: model.score(PROMPT, ["red", "blue"])):
            with pytest.raises(ModelError, match=words) as caught:
                call(load_model(OPENAI.spec))
            assert isinstance(caught.value, PassingFailure) == passing


def test_mistral_rejects_a_parameter_with_422():
    fault = {"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"], "msg": "Extra inputs"}
    refusal = Response(422, {"object": "error", "message": {"detail": [fault]}})
    with hosting(OPENAI, lambda body: refusal if "max_completion_tokens" in body else good()) as server:
        model = load_model(OPENAI.spec)
        assert write(model).value == write(model).value == GOOD
    assert ["response_format" in body for body in server.requests] == [True] * 3


def test_vllm_is_sent_the_whole_prompt_with_no_limit():
    refusal = failure(
        400, "'max_tokens' is too large: 356. This model's maximum context length is 400 tokens"
    )
    with hosting(OPENAI, lambda body: refusal if "max_completion_tokens" in body else good()) as server:
        assert write(load_model(OPENAI.spec)).value == GOOD
    assert server.requests[0]["messages"] == server.requests[1]["messages"]


def test_thinking_that_only_the_total_shows_lifts_the_limit():
    starved = completion('{"colours": ["re', finish_reason="length")
    starved.body["usage"]["total_tokens"] = 366
    with hosting(OPENAI, lambda body: starved if "max_completion_tokens" in body else good()):
        reply = write(load_model(OPENAI.spec))
    assert (reply.value, reply.usage) == (GOOD, Usage(2, 20, 361))


def test_the_responses_api_scores_without_logprobs():
    content = [{"type": "output_text", "text": '{"choice": "B"}', "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    body = {
        "id": "r",
        "object": "response",
        "created_at": 0,
        "model": "m",
        "status": "completed",
        "output": output,
    }
    with hosting(OPENAI, lambda _: Response(200, body)) as server:
        scores = (
            load_model(ChatOpenAI(model="m", use_responses_api=True)).score(PROMPT, ["red", "blue"]).value
        )
    assert math.exp(scores[1]) == pytest.approx(0.9) and len(server.requests) == 1


def test_claude_may_think(recwarn):
    with hosting(provider := PROVIDERS["anthropic"], lambda body: good(provider)) as server:
        from langchain_anthropic import ChatAnthropic

        chat = ChatAnthropic(model="claude-sonnet-4-6", max_tokens=4000)
        assert write(load_model(chat.bind(thinking={"type": "enabled", "budget_tokens": 2000}))).value == GOOD
    assert server.requests[0]["thinking"]["budget_tokens"] == 2000 and "tool_choice" not in server.requests[0]


@pytest.mark.parametrize(
    ("name", "mark", "read"),
    [
        ("anthropic", "cache_control", "cache_read_input_tokens"),
        ("bedrock", "cachePoint", "cacheReadInputTokens"),
    ],
)
def test_the_system_block_is_cached_and_counted(name, mark, read):
    reply = good(provider := PROVIDERS[name])
    reply.body["usage"] |= {read: 900} | ({"totalTokens": 915} if name == "bedrock" else {})
    with hosting(provider, lambda body: reply) as server:
        model = CachedModel(load_model(provider.spec))
        assert [write(model).usage, write(model).usage] == [Usage(1, 910, 5, 900), Usage(1, 910, 5, 0)]
    [body] = server.requests
    assert body["system"][0]["text"] == PROMPT.system and mark in body["system"][-1]
    assert mark not in json.dumps(body["messages"])


@pytest.mark.parametrize(
    "refusal",
    [
        Response(
            403,
            {"message": "Your request did not allow prompt caching."},
            {"x-amzn-ErrorType": "AccessDeniedException"},
        ),
        PROVIDERS["bedrock"].error(400, "extraneous key [cachePoint] is not permitted"),
    ],
)
def test_a_model_that_cannot_cache_is_asked_once(refusal):
    provider = PROVIDERS["bedrock"]
    with hosting(provider, lambda body: refusal if body["system"][1:] else good(provider)) as server:
        model = load_model(provider.spec)
        assert write(model).value == write(model).value == GOOD
    assert (len(server.requests), model.unsupported) == (3, {"prompt caching"})


@pytest.mark.parametrize(
    ("version", "limit"), [("2024-10-21", "max_completion_tokens"), ("2024-06-01", "max_tokens")]
)
def test_azure_gets_the_limit_by_the_name_that_its_version_takes(version, limit):
    provider = PROVIDERS["azure"]
    provider = replace(provider, variables=provider.variables | {"OPENAI_API_VERSION": version})
    with hosting(provider, lambda body: completion("A") if body.get("logprobs") else good()) as server:
        write(model := load_model(provider.spec))
        model.score(PROMPT, ["red", "blue"])
    limits = [{k: v for k, v in body.items() if k.startswith("max_")} for body in server.requests]
    assert limits == [{limit: 356}, {limit: 1}]


LONG = Prompt("planner", "", "A long line of text. " * 2000)


def test_ollama_is_given_a_window_that_holds_the_prompt():
    def reply(body):
        return ollama_reply(json.dumps(GOOD), read=min(12_000, body["options"].get("num_ctx", 4096)))

    with hosting(OLLAMA, reply):
        assert write(load_model(OLLAMA.spec), LONG).usage.input_tokens == 12_000


@pytest.mark.parametrize("provider", [OLLAMA, OPENAI], ids=["own", "compatible"])
def test_a_prompt_that_ollama_cut_is_noticed(provider):
    compatible = completion(json.dumps(GOOD), usage=(8192, 5))
    compatible.body["system_fingerprint"] = "fp_ollama"
    reply = compatible if provider is OPENAI else ollama_reply(json.dumps(GOOD), read=8192)
    with (
        hosting(provider, lambda body: reply),
        pytest.raises(ContextOverflow, match="read only 8,192 tokens"),
    ):
        write(load_model(provider.spec), LONG)


def test_a_wrapped_model_keeps_what_it_was_wrapped_with():
    seen = []

    class Own(BaseCallbackHandler):
        def on_chat_model_start(self, *_, tags, **__):
            seen.append(tags)

    replies = [failure(503, "Busy"), good(), *[failure(503, "Busy")] * 9]
    with hosting(OPENAI, lambda body: replies.pop(0)) as server:
        chat = ChatOpenAI(model="m")
        bound = chat.bind(seed=7, max_tokens=9).with_config(tags=["mine"], callbacks=[Own()])
        model = load_model(bound.with_retry(stop_after_attempt=2))
        assert write(model).value == GOOD
        with pytest.raises(PassingFailure):
            write(model)
        assert model.identity != load_model(chat).identity
        with pytest.raises(InputError, match="RunnableWithFallbacks is not a model"):
            load_model(chat.with_fallbacks([chat]))
    assert [(body["seed"], body["max_completion_tokens"]) for body in server.requests] == [(7, 9)] * 4
    assert seen == [["mine"]] * 4
