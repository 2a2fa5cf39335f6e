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
