"""The whole workflow with the smallest real model. It is too small for accuracy to be checked."""

import pytest

import graphwright as gw

pytestmark = pytest.mark.slow

SMALLEST = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_writing(space):
    limits = gw.Limits(steps=1, reflections=0)
    counselor = gw.graph_counselor(space, model=SMALLEST, mode="paper", limits=limits)
    result = counselor.invoke({"question": "Who discovered Titan?"})
    assert result["status"] != "error", result["text"]
    assert result["steps"][0]["role"] == "planner"
    assert result["usage"]["output_tokens"] > 0


def test_scoring(space, monkeypatch):
    monkeypatch.setattr("graphwright.agents.counselor.opening.SURE", 2)
    monkeypatch.setattr("graphwright.agents.counselor.opening._FAINT", 0)
    counselor = gw.graph_counselor(space, model=SMALLEST, model_weight=0.05)
    result = counselor.invoke({"question": "Who discovered Titan?"})
    assert (result["answer"], result["decided_by"]) == (["Christiaan Huygens"], "ranker and model")
    assert {step["role"] for step in result["steps"]} == {"planner", "thought", "executor", "reflector"}
