"""The route is chosen when the workflow is built, by the mode and the models."""

import pytest
from scripts import FINDER_QUERY, judging
from standins import FunctionModel

import graphwright as gw


@pytest.mark.parametrize(
    ("settings", "route", "own", "foreign"),
    [
        ({"model": "none"}, "ranker", "candidates", "attempts"),
        ({"model": "local"}, "small", "walk", "facts"),
        ({"model": FunctionModel()}, "capable", "attempts", "walk"),
        ({"model": FunctionModel(), "mode": "paper"}, "paper", "facts", "candidates"),
    ],
)
def test_each_route_has_the_four_roles_and_its_own_state(space, settings, route, own, foreign):
    counselor = gw.graph_counselor(space, **settings)
    assert counselor.context.route.name == route
    assert {"planner", "thought", "executor", "reflector"} <= set(counselor.nodes)
    assert own in counselor.channels and foreign not in counselor.channels


@pytest.mark.parametrize(
    ("model", "role"),
    [("none", "planner"), ("none", "reflector"), ("local", "thought"), (FunctionModel(), "thought")],
)
def test_a_model_for_a_role_that_makes_no_call_is_refused(space, model, role):
    with pytest.raises(gw.InputError, match=f"The {role} would never call its model"):
        gw.graph_counselor(space, model, roles={role: FunctionModel()})


def test_each_role_calls_its_own_model(space):
    writer, judge = FunctionModel(lambda *_: FINDER_QUERY), FunctionModel(lambda *_: judging())
    counselor = gw.graph_counselor(space, "none", roles={"executor": writer, "reflector": judge})
    counselor.invoke({"question": "Whose telescope first showed Titan, and in which city?"})
    assert [{prompt.role for prompt in model.prompts} for model in (writer, judge)] == [
        {"executor"},
        {"reflector"},
    ]
