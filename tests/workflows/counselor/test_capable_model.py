import asyncio

import pytest
from langchain_core.runnables import RunnableLambda
from scripts import ACCEPT, REFLECTION, REJECT, THOUGHT, doing, op, planning, scripted, text_of
from standins import FunctionModel, failure, role_of

import graphwright as gw

FINDER = {"question": "Who discovered Titan?"}


def test_a_rejected_answer_leads_to_a_reflection_and_a_corrected_attempt(space):
    wrong = doing(op("retrieve", text="Titan"), op("neighbors", of="r1", relation="orbits"), answer="r2")
    right = doing(op("neighbors", of="r1", relation="discovered", direction="in"), answer="r3")
    replies = planning(), THOUGHT, wrong, REJECT, REFLECTION, planning(), THOUGHT, right, ACCEPT
    with scripted(*replies) as (model, server):
        result = gw.graph_counselor(space, model=model).invoke(FINDER)

    attempt = ["planner", "thought", "executor", "reflector"]
    assert [role_of(body) for body in server.requests] == [*attempt, "reflector", *attempt]
    assert (result["status"], result["answer"], result["grounded"]) == (
        "answered",
        ["Christiaan Huygens"],
        True,
    )
    assert result["usage"] == {"calls": 9, "input_tokens": 90, "output_tokens": 45}
    second_plan = text_of(server.requests[5])
    assert all(stage in second_plan for stage in REFLECTION.values())
    assert 'r1 = retrieve("Titan")' in second_plan


def test_a_sure_candidate_that_the_planner_accepts_costs_one_call(space):
    with scripted(planning("answer", "c1")) as (model, _):
        result = gw.graph_counselor(space, model=model).invoke(FINDER)
    assert (result["answer"], result["decided_by"]) == (["Christiaan Huygens"], "model")


def test_the_model_can_compose_what_no_candidate_offers(space):
    calls = doing(
        op("retrieve", text="Mars"),
        op("neighbors", of="r1", relation="orbits", direction="in", type="moon"),
        op("filter", of="r2", attribute="name", comparison="contains", value="ei"),
        answer="r3",
    )
    with scripted(planning(), THOUGHT, calls, ACCEPT) as (model, server):
        result = gw.graph_counselor(space, model=model).invoke(
            {"question": "Which Mars moon is spelt with ei?"}
        )
    assert result["answer"] == ["Deimos"]
    assert result["program"].removeprefix("v1: ") not in text_of(server.requests[0])
    assert gw.run(space, result["program"])["answer"] == ["Deimos"]


def test_a_wrong_direction_comes_back_with_the_valid_choices(space):
    wrong = doing(
        op("retrieve", text="Titan"), op("neighbors", of="r1", relation="discovered", direction="out")
    )
    with scripted(planning(), THOUGHT, wrong, planning("answer", "c1"), ACCEPT) as (model, server):
        gw.graph_counselor(space, model=model).invoke(FINDER)
    assert '"discovered" (in, to astronomer)' in text_of(server.requests[3])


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


def test_the_model_can_say_that_a_name_is_unknown(space):
    with scripted(planning("unknown_name", name="Saturnalia IX"), ACCEPT) as (model, _):
        result = gw.graph_counselor(space, model=model).invoke(FINDER)
    assert result["status"] == "not_found"
    assert "Saturn" in [node["name"] for node in result["suggestions"]]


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
    result = gw.graph_counselor(space, model=never_done(repeat), limits=gw.Limits(**limits)).invoke(FINDER)
    assert (result["status"], result["reason"], result["answer"]) == (*ending, [])
    assert result["usage"]["calls"] <= limits.get("calls", 100)


def test_a_long_run_meets_no_recursion_limit_however_it_is_called(space):
    counselor = gw.graph_counselor(space, model=never_done(False), limits=gw.Limits(reflections=0))
    results = [
        *counselor.batch([FINDER, FINDER]),
        *asyncio.run(counselor.with_config(tags=["mine"]).abatch([FINDER])),
        RunnableLambda(counselor.invoke).invoke(FINDER),
    ]
    assert [(r["reason"], r["usage"]["calls"]) for r in results] == [("steps", 31)] * 4


def test_each_role_can_have_its_own_model(space):
    judge = FunctionModel(lambda prompt, schema: ACCEPT)
    with scripted(planning(), THOUGHT, doing(answer="c1")) as (model, _):
        result = gw.graph_counselor(space, model=model, roles={"reflector": judge}).invoke(FINDER)
    assert result["status"] == "answered"
    assert [prompt.role for prompt in judge.prompts] == ["reflector"]


def test_rejecting_every_attempt_gives_up(space):
    attempt = planning(), THOUGHT, doing(answer="n1"), REJECT
    with scripted(*attempt, REFLECTION, *attempt) as (model, _):
        result = gw.graph_counselor(space, model=model, limits=gw.Limits(reflections=1)).invoke(FINDER)
    assert (result["status"], result["reason"]) == ("gave_up", "rejected")


@pytest.mark.parametrize("replies", [["no", "JSON", "here"], [failure(401, "Bad key.")]])
def test_a_model_failure_is_never_an_answer(space, replies):
    with scripted(*replies) as (model, _):
        result = gw.graph_counselor(space, model=model).invoke(FINDER)
    assert (result["status"], result["answer"], result["grounded"]) == ("error", [], False)
