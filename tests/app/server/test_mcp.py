import asyncio
import json
import os
import sys
from importlib.metadata import version

import pytest
from mcp import Client, StdioServerParameters
from topics import save, topic_graph

from graphwright.api.examples import EXAMPLES
from graphwright.api.services import services_for
from graphwright.server.mcp import _offers

pytestmark = pytest.mark.slow


def test_a_client_chains_tools_and_asks():
    arguments = ["-m", "graphwright", "mcp", str(EXAMPLES / "space"), "--model", "none", "--operations"]

    async def session():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def use(name, **given):
                reply = await client.call_tool(name, given)
                return reply.is_error, reply.content[0].text

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert {"schema", "retrieve", "neighbors", "ask", "run"} <= names and "classify" not in names
            handle = (await use("retrieve", text="Mars"))[1].split()[0]
            assert (
                '"Phobos", "Deimos"'
                in (await use("neighbors", of=handle, relation="orbits", direction="in"))[1]
            )
            assert (await use("neighbors", of=handle, relation="eats"))[0]
            assert json.loads((await use("ask", question="Who discovered Titan?"))[1])["answer"] == [
                "Christiaan Huygens"
            ]
            unsure = json.loads((await use("ask", question="Which icy moons orbit Mars?"))[1])
            assert (unsure["answer"], unsure["unused"]) == ([], ["icy"])
            assert "not the answer" in unsure["reading"]["note"]
            taken = json.loads((await use("run", program=unsure["reading"]["program"]))[1])
            assert taken["answer"] == unsure["reading"]["answer"] == ["Phobos", "Deimos"]

            assert client.server_info.version == version("graphwright")
            assert all(name in client.instructions for name in ("schema", "sql", "cypher", "search"))
            assert "CREATE TABLE" in (await client.call_tool("schema", {})).structured_content["tables"][0]
            for name, query in (
                ("sql", "SELECT count(*) FROM planet"),
                ("cypher", "MATCH (p:planet) RETURN count(p)"),
            ):
                reply = await client.call_tool(name, {"query": query})
                assert reply.structured_content["table"]["rows"] == [[8]]
            assert (
                "Titan" in (await client.call_tool("search", {"text": "Titan"})).structured_content["answer"]
            )
            heard = []

            async def hear(done, total, message):
                heard.append(done)

            reply = await client.call_tool("ask", {"question": "Who discovered Io?"}, progress_callback=hear)
            assert reply.structured_content == json.loads(reply.content[0].text)
            assert len(heard) > 2 and heard == sorted(set(heard))

    asyncio.run(session())


def test_only_the_tools_that_suit_the_graph_are_offered(space, tmp_path):
    plain = set(_offers(services_for(space, "none"), False))
    assert plain - {"similar"} == {"schema", "ask", "sql", "cypher", "search", "retrieve", "run"}
    topics = save(topic_graph(60), tmp_path / "topics")
    most = set(_offers(services_for(topics, "none", rates={"beta": 0.3, "gamma": 0.1}), False))
    assert most - plain >= {"classify", "flow", "try_plan", "whom_to_protect"} and len(most) <= 12
