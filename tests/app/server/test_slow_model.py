import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from scripts import planning
from serving import serving
from standins import openai_server

from graphwright.api.examples import EXAMPLES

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


def test_a_client_that_hangs_up_stops_its_run(held):
    url, calls = held
    with httpx.stream("POST", f"{url}/ask/stream", json=BODY, timeout=60):
        release = calls.get(timeout=60)
    while httpx.post(f"{url}/ask/invoke", json={}).status_code == 503:
        pass
    release.set()
    with pytest.raises(queue.Empty):
        calls.get(timeout=2)
