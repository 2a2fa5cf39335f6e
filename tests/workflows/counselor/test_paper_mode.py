import asyncio

import pytest
from langchain_core.runnables import RunnableLambda
from scripts import ACCEPT, REFLECTION, REJECT, THOUGHT, doing, op, planning, scripted, text_of
from standins import FunctionModel, role_of

import graphwright as gw

FINDER = {"question": "Who discovered Titan?"}


def test_a_rejected_answer_leads_to_a_reflection_and_a_corrected_attempt(space):
    wrong = doing(op("retrieve", text="Titan"), op("neighbors", of="r1", relation="orbits"))
    right = doing(op("neighbors", of="r1", relation="discovered", direction="in"))
    first = planning(), THOUGHT, wrong, planning("answer", "r2"), REJECT, REFLECTION
    with scripted(*first, planning(), THOUGHT, right, planning("answer", "r3"), ACCEPT) as (model, server):
        result = gw.graph_counselor(space, model=model, mode="paper").invoke(FINDER)
    attempt = ["planner", "thought", "executor", "planner", "reflector"]
    assert [role_of(body) for body in server.requests] == [*attempt, "reflector", *attempt]
    assert (result["answer"], result["grounded"]) == (["Christiaan Huygens"], True)
    assert result["usage"] == {"calls": 11, "input_tokens": 110, "output_tokens": 55, "cached_tokens": 0}
    second_plan = text_of(server.requests[6])
    assert (
        all(stage in second_plan for stage in REFLECTION.values()) and 'r1 = retrieve("Titan")' in second_plan
    )


def test_a_wrong_direction_comes_back_with_the_valid_choices(space):
    wrong = doing(
        op("retrieve", text="Titan"), op("neighbors", of="r1", relation="discovered", direction="out")
    )
    with scripted(planning(), THOUGHT, wrong, planning("cannot_answer"), ACCEPT) as (model, server):
        gw.graph_counselor(space, model=model, mode="paper").invoke(FINDER)
    assert '"discovered" (in, to astronomer)' in text_of(server.requests[3])


@pytest.mark.parametrize("written", ["I don't know", "Unknown.", "I cannot tell from the graph"])
def test_not_knowing_is_not_an_answer(space, written):
    look = doing(op("retrieve", text="Titan"))
    with scripted(planning(), THOUGHT, look, planning("write", items=[written]), ACCEPT) as (model, _):
        result = gw.graph_counselor(space, model=model, mode="paper").invoke(FINDER)
    assert (result["status"], result["answer"]) == ("gave_up", [])


@pytest.mark.parametrize(("written", "grounded"), [("Christiaan Huygens", True), ("A Dutchman", False)])
def test_paper_mode_has_four_tools_no_candidates_and_marks_unproven_answers(space, written, grounded):
    calls = {"calls": [op("retrieve", text="Titan"), op("neighbors", of="r1", relation="discovered")]}
    with scripted(planning(), THOUGHT, calls, planning("write", items=[written]), ACCEPT) as (model, server):
        result = gw.graph_counselor(space, model=model, mode="paper").invoke(FINDER)
    assert (result["answer"], result["grounded"]) == ([written], grounded)
    offered = server.requests[2]["response_format"]["json_schema"]["schema"]["properties"]["calls"]["items"]
    names = [option["properties"]["operation"]["enum"][0] for option in offered["anyOf"]]
    assert names == ["retrieve", "feature", "neighbors", "degree"]
    assert "Candidate" not in text_of(server.requests[0])


def never_done(repeat):
    def write(prompt, schema):
        fields = schema["properties"]
        if "calls" in fields:
            return doing(op("retrieve", text="Titan" if repeat else f"x{len(prompt.user)}", type="moon"))
        return planning() if "plan" in fields else THOUGHT if "needed" in fields else REFLECTION

    return FunctionModel(write)


@pytest.mark.parametrize(
    ("limits", "repeat", "ending"),
    [
        ({}, True, ("gave_up", "repeated_action")),
        ({"steps": 2}, False, ("over_budget", "steps")),
        ({"calls": 4}, False, ("over_budget", "calls")),
        ({"tokens": 40}, False, ("over_budget", "tokens")),
        ({"seconds": 0}, False, ("over_budget", "seconds")),
    ],
)
def test_every_limit_ends_the_run_by_name(space, limits, repeat, ending):
    result = gw.graph_counselor(
        space, model=never_done(repeat), mode="paper", limits=gw.Limits(**limits)
    ).invoke(FINDER)
    assert (result["status"], result["reason"], result["answer"]) == (*ending, [])
    assert result["usage"]["calls"] <= limits.get("calls", 100)


def test_a_long_run_meets_no_recursion_limit_however_it_is_called(space):
    counselor = gw.graph_counselor(
        space, model=never_done(False), mode="paper", limits=gw.Limits(reflections=0)
    )
    results = [
        *counselor.batch([FINDER, FINDER]),
        *asyncio.run(counselor.with_config(tags=["mine"]).abatch([FINDER])),
        RunnableLambda(counselor.invoke).invoke(FINDER),
    ]
    assert [(r["reason"], r["usage"]["calls"]) for r in results] == [("steps", 31)] * 4
