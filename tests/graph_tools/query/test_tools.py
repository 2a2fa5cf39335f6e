"""The tools, called as a user's own agent calls them."""

import asyncio

import jsonschema
import networkx as nx
import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.query.tools import Toolbox


@pytest.fixture
def tools(studio):
    return Toolbox(studio).tools


def tool_call(name, **arguments):
    return {"type": "tool_call", "id": str(arguments), "name": name, "args": arguments}


def use(tools, name, **arguments):
    return tools[name].invoke(tool_call(name, **arguments))


def handle(message):
    assert message.status == "success", message.content
    return message.content.partition(" = ")[0]


def test_handles_chain_and_the_artifact_replays(studio, tools):
    ana = use(tools, "retrieve", text="Ana Nunes", type=None)
    assert "no exact match" in ana.content
    records = use(tools, "neighbors", of=handle(ana), relation="plays_on")
    assert '3 nodes of type record: "First Light"' in records.content
    old = use(tools, "filter", of=handle(records), attribute="year", comparison="<", value="1991")
    assert 'retrieve("Ana Núñez")' in old.artifact["program"]
    assert answer_of(studio, Interpreter(studio).run(parse(old.artifact["program"]))) == ["First Light"]


def test_plain_and_async_calls_and_programs_in_place_of_handles(tools):
    assert "14 nodes" in tools["nodes"].invoke({})
    assert asyncio.run(tools["count"].ainvoke({"of": 'nodes("label")'})).endswith("1 value: 3")


def test_parallel_calls_in_a_tool_node(tools):
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(list(tools.values())))
    agent = builder.add_edge(START, "tools").compile()
    calls = [tool_call("retrieve", text="ana"), tool_call("nodes", type="musician")]
    _, first, second = agent.invoke({"messages": [AIMessage("", tool_calls=calls)]})["messages"]
    assert "5 nodes" in use(tools, "difference", first=handle(second), second=handle(first)).content


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("neighbors", {"of": 'retrieve("ana")', "relation": "sings"}, '"plays_on" (out, to record)'),
        ("nodes", {"type": "song"}, '"label", "musician", "record"'),
        ("count", {"of": "Ana"}, "is not a handle"),
        ("count", {"of": ["a"]}, "result of another operation"),
        ("count", {}, "needs the argument of"),
        ("nodes", {"kind": "label"}, "takes the arguments type"),
        ("retrieve", {"text": "Di Marsh"}, 'id "di2"'),
    ],
)
def test_a_mistake_goes_back_to_the_model(tools, name, arguments, advice):
    message = tools[name].invoke(tool_call(name) | {"args": arguments})
    assert message.status == "error"
    assert advice in message.content


def test_tools_convert_for_openai_with_the_graphs_choices(tools):
    functions = {name: convert_to_openai_tool(tool)["function"] for name, tool in tools.items()}
    for name, operation in OPERATIONS.items():
        assert functions[name]["description"] == operation.description
        jsonschema.Draft202012Validator.check_schema(functions[name]["parameters"])
        assert list(functions[name]["parameters"]["properties"]) == [p.name for p in operation.parameters]
    relation = functions["neighbors"]["parameters"]["properties"]["relation"]
    assert relation["enum"] == ["issued_by", "plays_on", "samples"]


def test_replies_stay_short_on_a_hub_with_many_relations():
    edges = [("hub", f"leaf\n{i}" + "x" * 500, {"relation": f"r{i}"}) for i in range(3000)]
    tools = Toolbox(load(nx.DiGraph(edges))).tools
    reply = use(tools, "neighbors", of='retrieve("hub")').content
    assert "3,000 nodes" in reply and len(reply) < 1000 and "\n" not in reply
    assert "enum" not in tools["neighbors"].args["relation"]
    assert len(use(tools, "neighbors", of='retrieve("hub")', relation="r-1").content) < 2000
