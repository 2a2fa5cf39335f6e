import asyncio
import json

import pytest
from langchain_core.runnables import RunnableLambda
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from standins import FunctionModel
from topics import topic_graph

import graphwright as gw

ASKED = {"question": "Which moons orbit Mars?"}


def wandering(space):
    """In paper mode it takes all ten steps, which is over thirty nodes."""
    calls = ({"operation": "retrieve", "text": f"x{n}"} for n in range(999))
    replies = {
        "planner": lambda: {"plan": "", "decision": {"kind": "continue"}},
        "thought": lambda: {"needed": ""},
        "executor": lambda: {"calls": [next(calls) | {"type": None}]},
    }
    model = FunctionModel(lambda prompt, _: replies[prompt.role]())
    return gw.graph_counselor(space, model, mode="paper", limits=gw.Limits(reflections=0))


def test_only_a_limit_that_the_caller_chose_ends_a_run(space):
    workflow = wandering(space)
    chained = RunnableLambda(lambda asked: asked) | workflow
    results = [workflow.invoke(ASKED), *workflow.batch([ASKED]), chained.invoke(ASKED)]
    assert [result["reason"] for result in results] == ["steps"] * 3
    for run in (
        lambda: workflow.invoke(ASKED, {"recursion_limit": 25}),
        lambda: workflow.batch([ASKED], {"recursion_limit": 5}),
        lambda: workflow.with_config(recursion_limit=5).batch([ASKED]),
    ):
        with pytest.raises(GraphRecursionError):
            run()


def test_the_callers_context_is_used(space):
    empty = gw.graph_counselor(topic_graph(12), "none")
    assert empty.invoke(ASKED)["answer"] == []
    other = gw.graph_counselor(space, "none").context
    assert sorted(empty.invoke(ASKED, context=other)["answer"]) == ["Deimos", "Phobos"]


def test_the_react_loop_resumes_from_a_checkpoint():
    def act(prompt, schema):
        last = schema["properties"]["action"]["anyOf"][-1]["properties"]
        return {"thought": "", "action": {name: form["enum"][0] for name, form in last.items()}}

    model, options = FunctionModel(act), gw.AgentOptions(examples=0, short_term=False, paths=2)
    workflow = gw.graph_agent(
        topic_graph(12), model, mode="paper", options=options, checkpointer=InMemorySaver()
    )
    thread = {"configurable": {"thread_id": "1"}}
    workflow.invoke({"node": "n9"}, thread, interrupt_after=["observe"])
    assert (workflow.get_state(thread).next, len(model.prompts)) == (("agent",), 2)
    assert (workflow.invoke(None, thread)["status"], len(model.prompts)) == ("answered", 4)


def test_each_workflow_is_a_tool_that_needs_only_its_required_inputs(space):
    tool = gw.graph_counselor(space, "none").as_tool()
    offered = convert_to_openai_tool(tool)["function"]
    assert offered["parameters"]["required"] == ["question"] and offered["description"].startswith("Answer")
    reply = tool.invoke({"type": "tool_call", "name": tool.name, "args": ASKED, "id": "1"})
    assert sorted(json.loads(reply.content)["answer"]) == ["Deimos", "Phobos"]
    label = gw.graph_agent(topic_graph(12), "none").as_tool(name="label")
    assert (label.name, asyncio.run(label.ainvoke({"node": "n9"}))["status"]) == ("label", "answered")
    flow = gw.flow_predictor(topic_graph(12), model="none", rates={"beta": 1, "gamma": 0}).as_tool()
    assert "n1" in flow.invoke({"direction": "forward", "nodes": ["n1"], "interval": 0, "steps": 1})["nodes"]
