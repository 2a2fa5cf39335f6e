"""Models that misbehave, through ChatOpenAI and the whole workflow."""

import json
import threading
from pathlib import Path

import pytest
from faults import DROPPED, Model, agreeing, command
from scripts import FINDER_QUERY, text_of
from standins import Response, completion, failure

import graphwright as gw

ASKED = {"question": "Who discovered Titan?"}


def ask(space):
    return gw.graph_counselor(space, model="openai:m").invoke(ASKED)


def first_then_agreeing(*replies):
    left = list(replies)
    return lambda body: left.pop(0) if left else agreeing(body)


def test_passing_failures_are_retried_in_one_layer_with_backoff(space, serve, monkeypatch):
    waits = []
    monkeypatch.setattr("graphwright.agents.models.retries.sleep", waits.append)
    limited = Response(429, {"error": {"message": "Rate limit reached"}}, {"Retry-After": "7"})
    server = serve(first_then_agreeing(limited, Response(502, "Bad gateway"), DROPPED))
    assert ask(space)["answer"] == ["Christiaan Huygens"]
    assert len(server.requests) == 4 and waits[0] == 7 and 0 < waits[1] < waits[2] <= 1


def test_a_hang_times_out_and_is_retried(space, serve, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_MODEL_TIMEOUT", "1")
    release = threading.Event()

    def reply(body):
        if len(server.requests) == 1:
            release.wait(30)
        return agreeing(body)

    server = serve(reply)
    assert ask(space)["status"] == "answered" and len(server.requests) > 1
    release.set()


def test_a_batch_finishes_though_many_requests_fail(cli, serve, truth):
    server = serve(model := Model(faults=0.3))
    assert cli(*command("--concurrency", 4))[0] == 0
    assert len(server.requests) > model.answered.total() >= 12


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (failure(401, "Incorrect API key"), "Check the API key"),
        (failure(404, "The model m does not exist"), "Check its name"),
        (
            Response(
                429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}
            ),
            "quota",
        ),
    ],
)
def test_a_hopeless_failure_stops_the_run_at_once_with_one_message(cli, serve, truth, response, advice):
    server = serve(lambda body: response)
    status, _, err = cli(*command())
    assert (status, len(server.requests), len(err.splitlines())) == (1, 1, 1) and advice in err
    assert not Path("answers.jsonl").exists()


@pytest.mark.parametrize(
    "wording",
    [
        "This model's maximum context length is 900 tokens. Please reduce the length of the messages.",
        "The decoder prompt (length 1400) is longer than the maximum model length of 900. Lower max_tokens.",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_a_prompt_that_overflows_is_cut_down(space, serve, wording):
    def reply(body):
        return (
            failure(400, wording)
            if len(text_of(body)) > 0.95 * len(text_of(server.requests[0]))
            else agreeing(body)
        )

    server = serve(reply)
    assert ask(space)["answer"] == ["Christiaan Huygens"]
    assert all(words in text_of(server.requests[-1]) for words in ("Who discovered Titan?", "Reply in JSON"))


GOOD = json.dumps(FINDER_QUERY)


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (f"```json\n{GOOD}\n```", 1),
        (f"<think>Perhaps {{c2}}.</think>{GOOD}", 1),
        (completion(GOOD, usage=None), 1),
        (completion(GOOD[:20], finish_reason="length"), 2),
        ("", 2),
        (GOOD.replace("answer", "guess"), 2),
        (completion(None, refusal="I cannot help."), 2),
        (completion("", finish_reason="length", usage=(10, 1456)), 2),
        (failure(400, "response_format json_schema is not supported"), 2),
    ],
)
def test_untidy_replies_are_read_or_asked_for_again(space, serve, reply, requests):
    replies = [reply, GOOD]
    server = serve(lambda body: replies.pop(0))
    result = ask(space)
    assert (result["answer"], len(server.requests)) == (["Christiaan Huygens"], requests)
    assert result["usage"]["input_tokens"] > 0
