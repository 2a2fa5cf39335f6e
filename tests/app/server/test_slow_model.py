import asyncio
import json
import queue
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context

import httpx
import pytest
from scripts import planning
from serving import serving
from standins import Response, openai_server

import graphwright as gw
from graphwright.api.examples import EXAMPLES
from graphwright.graph_tools.stopping import STOP, Stopped, check_stop
from graphwright.server.limits import Limiter, Requests, ServerLimits

pytestmark = pytest.mark.slow

BODY = {"input": {"question": "Who discovered Titan?"}, "config": {"recursion_limit": 1}}


@pytest.fixture(scope="module")
def held():
    """A server whose every model call waits until the test releases it."""
    calls = queue.Queue()

    def reply(body):
        calls.put(release := threading.Event())
        release.wait(60)
        return planning()

    with openai_server(reply) as model:
        flags = "--model", "openai:m", "--mode", "paper", "--concurrency", 1, "--timeout", 8
        with serving(EXAMPLES / "space", *flags, OPENAI_BASE_URL=model.url) as url:
            yield url, calls


def test_a_slow_call_blocks_nothing_else_and_meets_the_limits(held):
    url, calls = held
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(httpx.post, f"{url}/ask/invoke", json=BODY, timeout=60)
        release = calls.get(timeout=60)
        assert httpx.get(f"{url}/health").status_code == 200
        crowded = httpx.post(f"{url}/ask/invoke", json=BODY)
        assert crowded.status_code == 503 and "concurrency limit of 1" in crowded.text
        assert slow.result().status_code == 503 and "time limit of 8 seconds" in slow.result().text
    release.set()


@pytest.mark.parametrize("route", ["invoke", "batch", "stream_events"])
def test_a_run_whose_client_has_left_holds_its_place_until_it_stops(held, route):
    url, calls = held
    wait_for_room(url)
    with connected(url) as client:
        client.sendall(request(f"/ask/{route}", json.dumps(BODY | {"inputs": [BODY["input"]] * 2})))
        releases = [calls.get(timeout=60) for _ in range(1 + (route == "batch"))]
    for release in releases:
        time.sleep(0.3)
        assert httpx.post(f"{url}/run", json={}).status_code == 503
        release.set()
    wait_for_room(url)
    assert calls.empty()


def test_stalled_uploads_hold_no_place(held):
    url, _ = held
    wait_for_room(url)
    with connected(url) as first, connected(url) as second:
        for client in (first, second):
            client.sendall(request("/ask/invoke", json.dumps(BODY))[:-5])
        time.sleep(0.2)
        assert httpx.post(f"{url}/run", json={"program": "count(nodes())"}).status_code == 200


def test_a_client_that_stops_reading_loses_its_place_at_the_time_limit():
    async def endless(scope, receive, send):
        await send({"type": "http.response.start"})
        await send({"type": "http.response.body", "more_body": True})
        check_stop()

    async def run():
        requests, inbox, outbox = Requests(), asyncio.Queue(), asyncio.Queue(1)
        inbox.put_nowait({"type": "http.request", "body": b"{}"})
        scope = {"type": "http", "method": "POST", "path": "/", "headers": []}
        limiter = Limiter(endless, ServerLimits(seconds=0.05), requests)
        serving = asyncio.create_task(limiter(scope, inbox.get, outbox.put))
        await asyncio.sleep(0.01)
        await asyncio.wait_for(asyncio.shield(*requests.running), 30)
        serving.cancel()

    asyncio.run(run())


def test_a_waiting_retry_ends_with_its_request(space, monkeypatch):
    with openai_server(lambda body: Response(429, {}, {"Retry-After": "100"})) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        workflow = gw.graph_counselor(space, "openai:m", mode="paper")
        (context := copy_context()).run(STOP.set, stop := threading.Event())
        with ThreadPoolExecutor() as pool:
            run = pool.submit(context.run, workflow.invoke, BODY["input"])
            while not model.requests and not run.done():
                time.sleep(0.01)
            stop.set()
            assert isinstance(run.exception(50), Stopped) and len(model.requests) == 1


def test_sigterm_does_not_wait_for_a_model_that_hangs():
    called, release = threading.Event(), threading.Event()
    with openai_server(lambda body: called.set() or (release.wait(120) and "")) as model:
        flags = "--model", "openai:m", "--mode", "paper"
        with ThreadPoolExecutor() as pool, ExitStack() as stack:
            stack.callback(release.set)
            with serving(EXAMPLES / "space", *flags, OPENAI_BASE_URL=model.url) as url:
                slow = pool.submit(httpx.post, f"{url}/ask/invoke", json=BODY, timeout=60)
                assert called.wait(60)
    assert slow.result().status_code == 503 and "shutting down" in slow.result().text


def wait_for_room(url):
    while httpx.post(f"{url}/run", json={}).status_code == 503:
        time.sleep(0.02)


def connected(url):
    return socket.create_connection(("127.0.0.1", httpx.URL(url).port))


def request(path, body):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
