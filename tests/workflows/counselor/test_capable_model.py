import json

import networkx as nx
import pytest
from scripts import FINDER_QUERY, judging, querying, scripted, text_of
from standins import FunctionModel, failure, role_of

import graphwright as gw

FINDER = {"question": "Who discovered Titan?"}
PER_CLASS = {"question": "What is the mean radius per planet class, and how many planets is that?"}
GROUPED = "SELECT planet_class, avg(radius_km) AS radius, count(*) FROM planet GROUP BY 1"


def ask(graph, inputs, *replies, **settings):
    with scripted(*replies) as (model, server):
        return gw.graph_counselor(graph, model=model, memory=False, **settings).invoke(
            inputs
        ), server.requests


def test_a_table_takes_two_calls_and_the_reflector_sees_what_the_user_gets(space):
    result, requests = ask(
        space, PER_CLASS, querying(GROUPED, assumptions=["Mean radius is used."]), judging()
    )
    assert [role_of(body) for body in requests] == ["executor", "reflector"]
    assert result["table"]["columns"] == ["planet_class", "radius", "count"]
    assert [row[::2] for row in result["table"]["rows"]] == [
        ["gas giant", 2],
        ["ice giant", 2],
        ["terrestrial", 4],
    ]
    assert '("gas giant", 64071.5, 2)' in text_of(requests[1]) and "Assumed: Mean radius" in text_of(
        requests[1]
    )
    assert result["assumptions"] == ["Mean radius is used."] and result["grounded"] and result["values"]
    assert (
        gw.run(space, result["program"])["table"]
        == result["table"]
        == json.loads(json.dumps(result))["table"]
    )


def test_agreement_with_the_ranker_saves_the_reflector_its_call_unless_it_could_be_chance(space):
    telling, requests = ask(space, FINDER, FINDER_QUERY)
    assert telling["answer"] == ["Christiaan Huygens"] and 'retrieve("Titan' not in text_of(requests[0])
    query = querying("SELECT count(*) FROM orbits WHERE target_name = 'Mars'")
    by_chance, requests = ask(space, {"question": "How many moons orbit Mars?"}, query, judging())
    assert by_chance["answer"] == ["2"] and [role_of(body) for body in requests][-1] == "reflector"


def test_a_wrong_attempt_is_sent_back_with_the_rankers_reading_beside_it(space):
    wrong = querying("SELECT target_name FROM orbits WHERE source_name = 'Titan'")
    result, requests = ask(space, FINDER, wrong, judging("retry", "Use discovered."), FINDER_QUERY)
    assert 'neighbors(retrieve("Titan"), "discovered", "in")' in text_of(requests[1])
    assert "Use discovered." in text_of(requests[2]) and result["answer"] == ["Christiaan Huygens"]
    assert ask(space, FINDER, wrong, judging("take_other"))[0]["answer"] == ["Christiaan Huygens"]
    rejected = ask(space, FINDER, *[wrong, judging("retry")] * 2, limits=gw.Limits(reflections=1))[0]
    assert (rejected["status"], rejected["reason"]) == ("gave_up", "rejected")


def test_the_graph_mends_a_query_before_any_retry(space):
    result, _ = ask(space, FINDER, querying("SELECT source_name FROM discovered WHERE target_name = 'titan'"))
    assert result["answer"] == ["Christiaan Huygens"]


def test_an_error_and_a_look_come_back_as_observations(space):
    replies = (
        querying("SELECT mass FROM planet"),
        querying("SELECT DISTINCT planet_class FROM planet", action="look"),
    )
    result, requests = ask(space, PER_CLASS, *replies, querying(GROUPED), judging())
    assert "planet has name, radius_km" in text_of(requests[1]) and '("ice giant")' in text_of(requests[2])
    assert result["table"]["total"] == 3
    failed, _ = ask(space, PER_CLASS, *[querying("DROP TABLE planet")] * 3)
    assert (failed["reason"], failed["answer"]) == ("not_understood", [])


def test_operations_are_a_querys_tables(space):
    reach = 'reachable(retrieve("Sun"), "orbits", "in")'
    query = querying("SELECT type, count(*) AS n FROM input1 WHERE type = 'planet' GROUP BY 1", reach)
    result, _ = ask(
        space,
        {"question": "How many planets orbit the Sun, by type?", "min_confidence": 0},
        query,
        judging(),
    )
    assert result["table"]["rows"] == [["planet", 8]] and ["mars", "orbits", "sun"] in [
        [part.lower() for part in edge] for edge in result["evidence"]
    ]


@pytest.mark.parametrize(
    ("question", "reply", "ending"),
    [
        ("Who found Saturnalia IX?", querying("Saturnalia IX", action="unknown_name"), "no_such_entity"),
        ("Write me a haiku", querying(action="cannot_answer"), "cannot_express"),
    ],
)
def test_a_refusal_gives_its_cause(space, question, reply, ending):
    assert ask(space, {"question": question}, reply)[0]["reason"] == ending


def test_the_planner_is_called_only_for_a_schema_too_large_to_show():
    graph = nx.MultiDiGraph([("Ada", f"thing {n}", {"relation": f"link_{n}"}) for n in range(1500)])
    replies = {"tables": ["link_7"]}, querying("SELECT count(*) + 30 FROM link_7"), judging()
    result, requests = ask(graph, {"question": "Total up link 7 somehow", "min_confidence": 0}, *replies)
    assert [role_of(body) for body in requests] == ["planner", "executor", "reflector"]
    assert "CREATE TABLE link_7 " in text_of(requests[1]) and len(text_of(requests[1])) < 15_000
    assert result["answer"] == ["31"]


def test_a_follow_up_is_shown_the_last_query_and_a_fresh_question_is_not(space):
    first, _ = ask(space, PER_CLASS, querying(GROUPED), judging())
    _, requests = ask(
        space, {"question": "only the giants", "history": [first]}, querying(GROUPED), judging()
    )
    assert all(GROUPED in text_of(body).partition("Question:")[0] for body in requests)
    assert GROUPED not in text_of(ask(space, FINDER | {"history": [first]}, FINDER_QUERY)[1][0])


def test_each_role_can_have_its_own_model(space):
    judge = FunctionModel(lambda prompt, schema: judging())
    assert ask(space, PER_CLASS, querying(GROUPED), roles={"reflector": judge})[0]["status"] == "answered"
    assert [prompt.role for prompt in judge.prompts] == ["reflector"]


@pytest.mark.parametrize("replies", [["no", "JSON", "here"], [failure(401, "Bad key.")]])
def test_a_model_failure_is_never_an_answer(space, replies):
    result, _ = ask(space, FINDER, *replies)
    assert (result["status"], result["answer"], result["grounded"]) == ("error", [], False)
