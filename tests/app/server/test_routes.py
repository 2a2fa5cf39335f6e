import asyncio

import httpx
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from langserve import RemoteRunnable
from serving import serving
from topics import CLASSES, save, topic_graph

import graphwright as gw

KEY = {"Authorization": "Bearer sesame"}
ASKED = {"question": "What is the title of n7?"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = save(topic_graph(60), tmp_path_factory.mktemp("served") / "topics")
    flags = (
        "--model",
        "none",
        "--beta",
        0.3,
        "--gamma",
        0.1,
        "--max-batch-size",
        3,
        "--max-body-bytes",
        20_000,
    )
    with serving(folder, *flags, GRAPHWRIGHT_API_KEY="sesame") as address:
        yield address


def remote(url, name):
    return RemoteRunnable(f"{url}/{name}", headers=KEY, timeout=200)


def test_ask_by_invoke_batch_stream_and_events(url):
    ask, titles = remote(url, "ask"), dict(topic_graph(60).nodes(data="title"))
    assert ask.invoke(ASKED | {"settled": True, "answer": ["mine"]})["answer"] == [titles["n7"]]
    answers = ask.batch([{"question": f"What is the title of n{n}?", "qid": n} for n in (1, 2)])
    assert [(a["qid"], a["answer"]) for a in answers] == [(1, [titles["n1"]]), (2, [titles["n2"]])]
    *steps, last = ask.stream(ASKED)
    assert [list(chunk) for chunk in steps] == [["steps"]] * len(steps) and steps
    assert last["answer"] == [titles["n7"]]

    async def events():
        return [(event["event"], event["name"]) async for event in ask.astream_events(ASKED, version="v2")]

    assert ("on_tool_end", "retrieve") in asyncio.run(events())


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("ask", ASKED),
        ("classify", {"node": "n40"}),
        ("flow", {"direction": "forward", "nodes": ["n1"], "interval": 0, "steps": 1}),
    ],
)
def test_streams_add_up_to_the_result(url, name, given):
    workflow = remote(url, name)
    result = workflow.invoke(given)
    assert list((workflow | (lambda whole: whole)).stream(given)) == [result]

    async def logged():
        patches = [patch async for patch in workflow.astream_log(given)]
        return sum(patches[1:], patches[0]).state

    state = asyncio.run(logged())
    assert state["final_output"] == result
    assert name != "ask" or state["logs"]["retrieve"]["type"] == "tool"


def test_a_chain_in_this_process_streams_the_result_too(space):
    chain = gw.graph_counselor(space, "none") | (lambda result: result["answer"])

    async def streamed():
        return [chunk async for chunk in chain.astream("Who discovered Titan?")]

    assert list(chain.stream("Who discovered Titan?")) == asyncio.run(streamed()) == [["Christiaan Huygens"]]


def test_classify_and_flow(url):
    assert remote(url, "classify").invoke({"node": "n40"})["label"] in CLASSES
    snapshot = {"direction": "forward", "nodes": ["n1", "n2"], "interval": 0, "steps": 1}
    assert len(remote(url, "flow").invoke(snapshot)["probabilities"]) == 60


def test_every_route_with_data_needs_the_key(url):
    assert httpx.get(f"{url}/health").json() == {"status": "ok"}
    for path, methods in httpx.get(f"{url}/openapi.json").json()["paths"].items():
        for method in methods if path not in ("/", "/health") and not path.startswith("/static") else ():
            wrong = httpx.request(method, url + path, headers={"Authorization": "Bearer guess"})
            assert wrong.status_code == 401, path
    assert httpx.get(f"{url}/schema", headers=KEY).json()["nodes"] == 60
    assert "question" in httpx.get(f"{url}/ask/input_schema", headers=KEY).text
    assert httpx.get(f"{url}/ask/playground/", headers=KEY).status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("invoke", b"x" * 30_000, 413, "size limit of 20,000 bytes"),
        ("batch", b'{"inputs": [1, 2, 3, 4]}', 413, "size limit of 3 inputs"),
        ("invoke", b"[" * 5000, 422, "not usable JSON"),
        ("invoke", b'{"input": {"question": "\\ud800"}}', 422, "not usable JSON"),
        ("invoke", b'{"input": {"query": "?"}}', 422, "question"),
        ("batch", b'{"inputs": 3}', 422, "inputs"),
        ("batch", b'{"inputs": [{"qid": null}]}', 422, "question"),
        ("stream", b"{}", 422, "input"),
    ],
)
def test_bad_requests_say_what_is_wrong(url, route, body, status, words):
    reply = httpx.post(f"{url}/ask/{route}", content=body, headers=KEY)
    assert reply.status_code == status and words in reply.text


def test_a_public_address_needs_a_key(cli):
    status, _, err = cli("serve", "unread.csv", "--host", "0.0.0.0")
    assert status == 2 and "GRAPHWRIGHT_API_KEY" in err


def test_mounted_it_says_why_a_workflow_is_missing_and_refuses_other_sites(space):
    own = FastAPI()
    own.mount("/graph", gw.create_app(space, model="none"))
    client, body = (
        TestClient(own, base_url="http://localhost"),
        {"input": {"question": "Who discovered Titan?"}},
    )
    assert client.post("/graph/ask/invoke", json=body).json()["output"]["answer"] == ["Christiaan Huygens"]
    missing = client.post("/graph/classify/invoke", json=body)
    assert missing.status_code == 409 and 'no column \\"label\\"' in missing.text
    for headers in (
        {"Origin": "http://localhost:9"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.test"},
    ):
        assert client.post("/graph/ask/invoke", json=body, headers=headers).status_code == 403
