import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from graphwright.api.examples import EXAMPLES

pytestmark = pytest.mark.slow


def test_a_client_chains_tools_and_asks():
    arguments = ["-m", "graphwright", "mcp", str(EXAMPLES / "space"), "--model", "none"]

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

    asyncio.run(session())
