"""Every word of a question is used, vouched for or left out, and one that is left out makes a guess."""

import random

import networkx as nx
import pytest
from scripts import judging, querying, scripted, small_model, text_of, with_small

import graphwright as gw
from graphwright.agents.counselor.words import held_against
from graphwright.graph_tools.query.program import call

LARGE = "SELECT name, radius_km FROM moon WHERE radius_km > 2000"
OTHER_MOONS = 'neighbors(filter(nodes("moon"), "radius_km", "!=", 11), "orbits", "out")'
ASKED = "List the name and radius of {}moons with a radius above 2000 km{}"


@pytest.fixture(scope="module")
def counselor(space):
    return gw.graph_counselor(space, "none", memory=False)


def loose(counselor, question, program):
    program = call("sql", program).text if program.startswith("SELECT") else program
    return [word.text for word in held_against(question, program, counselor.context, by_model=True).loose]


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Which astronauts visited the Moon?", "astronauts"),
        ("Which rockets launched Juno?", "rockets"),
        ("Which moons currently orbit Mars?", "currently"),
        ("Which icy moons orbit Saturn?", "icy"),
    ],
)
def test_a_word_that_nothing_stands_for_makes_a_guess(counselor, question, word):
    result = counselor.invoke({"question": question})
    assert (result["status"], result["answer"]) == ("gave_up", [])
    assert word in result["unused"] and f'"{word}"' in result["text"]
    taken = counselor.invoke({"question": question, "min_confidence": 0})
    assert (taken["answer"], taken["unused"]) == (result["reading"]["answer"], result["unused"])
    assert counselor.invoke({"question": question, "min_confidence": 0.01})["status"] == "gave_up"


@pytest.mark.parametrize(
    ("question", "program", "left"),
    [
        (ASKED.format("", ""), LARGE, []),
        (ASKED.format("", " that orbit Jupiter"), LARGE, ["orbit", "Jupiter"]),
        (ASKED.format("", " and below 2500 km"), LARGE, ["2500"]),
        ("Which moons do not have a radius above 2000?", LARGE, ["not"]),
        ("What is the average radius of moons above 2000?", LARGE, ["average"]),
        ("Which moon is the heaviest?", 'top(nodes("moon"), "radius_km")', ["heaviest"]),
        ("Which moon is the largest?", 'top(nodes("moon"), "radius_km")', []),
        ("What is the most common radius of moons?", 'top(nodes("moon"), "radius_km")', ["common"]),
        ("When was Titan discovered?", 'neighbors(retrieve("Titan"), "discovered", "in")', ["When"]),
        ("When was Titan discovered?", 'feature(retrieve("Titan"), "discovery_year")', []),
        ("Which moons orbit Io?", 'neighbors(retrieve("Io"), "orbits", "out")', ["moons"]),
        ("How many planets orbit Mars?", 'count(neighbors(retrieve("Mars"), "orbits", "in"))', ["planets"]),
        ("Which is the highest planet?", 'top(degree(nodes("planet"), "orbits", "in"))', ["highest"]),
        (
            "Which planets have more than 2 moons?",
            "SELECT p.name FROM planet p, moon WHERE p.radius_km > 2",
            ["2"],
        ),
        ("Where was Titan discovered?", 'feature(retrieve("Titan"), "discovery_year")', ["Where"]),
        (
            "Which planet has the most moons?",
            "SELECT p.name FROM planet p, moon ORDER BY 1 LIMIT 1",
            ["most"],
        ),
        ("Which moons have a radius of 2000 or larger?", LARGE, []),
        ("What is the average radius of each moon?", "SELECT avg(radius_km) FROM moon", ["each"]),
        ("Which planets have one moon?", 'neighbors(nodes("moon"), "orbits", "out")', ["one"]),
        (
            "Which planet is the largest of each planet class?",
            'top(nodes("planet"), "radius_km")',
            ["each", "class"],
        ),
        ("Which spacecraft visited only Mars?", 'neighbors(retrieve("Mars"), "visited", "in")', ["only"]),
        ("Show only the spacecraft that visited Mars", 'neighbors(retrieve("Mars"), "visited", "in")', []),
        ("Which spacecraft visited all planets?", 'neighbors(nodes("planet"), "visited", "in")', ["all"]),
        (
            "How many times was Mars visited?",
            'count(neighbors(retrieve("Mars"), "visited", "in"))',
            ["times"],
        ),
        ("Which moons will orbit Mars?", 'neighbors(retrieve("Mars"), "orbits", "in")', ["will"]),
        ("Which planets have no moons with a radius of 11?", OTHER_MOONS, ["no"]),
        ("Why does Io orbit?", 'neighbors(retrieve("Io"), "orbits", "out")', ["Why"]),
    ],
)
def test_a_program_is_held_against_its_question(counselor, question, program, left):
    assert loose(counselor, question, program) == left


def test_a_made_up_word_is_never_lost_wherever_it_stands(counselor):
    draw = random.Random(5)
    for question in ("Which moons orbit Mars", "How many planets are there", "Who discovered Titan"):
        for at in range(1, len(words := question.split()) + 1):
            word = "".join(draw.choice("bdgkvz") + draw.choice("aiou") for _ in range(3)) + "x"
            result = counselor.invoke({"question": " ".join([*words[:at], word, *words[at:]]) + "?"})
            assert result["status"] != "answered", result["question"]


def test_a_qualifier_is_left_out_though_the_graph_has_no_types():
    graph = nx.DiGraph([("Tom", "Acme", {"relation": "works_at"}), ("Ann", "Acme", {"relation": "works_at"})])
    ask = gw.graph_counselor(graph, "none", memory=False).invoke
    assert sorted(ask({"question": "Who works at Acme?"})["answer"]) == ["Ann", "Tom"]
    assert ask({"question": "Who works remotely at Acme?"})["unused"] == ["remotely"]


@pytest.mark.parametrize(("odds", "status"), [(4, "answered"), (-4, "gave_up")])
def test_a_small_model_vouches_for_a_word_once(space, tmp_path, monkeypatch, odds, status):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    question = {"question": "List the name and radius of satellites with a radius above 2000 km"}
    for is_first in (True, False):
        model = small_model(LARGE, odds=odds)
        result = with_small(space, model).invoke(question)
        assert (result["status"], len(model.prompts) > 1) == (status, is_first)
    said = " ".join(result["assumptions"])
    assert '"satellites" was read as "moon"' in said if odds > 0 else result["unused"] == ["satellites"]


def test_no_model_can_vouch_for_a_condition_that_is_dropped(space):
    for question in (ASKED.format("frozen ", ""), ASKED.format("", " near Jupiter")):
        result = with_small(space, small_model(LARGE, LARGE, odds=9)).invoke({"question": question})
        assert result["status"] == "gave_up" and result["reading"]["total"] == 3


@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        (judging("accept", '"satellites" are the moon table.'), "answered"),
        (judging("accept", "It fits."), "gave_up"),
        (judging("partial", 'Nothing says which are "satellites".'), "gave_up"),
    ],
)
def test_a_capable_model_gives_its_own_account_of_a_word(space, verdict, status):
    with scripted(querying(LARGE), verdict) as (model, server):
        result = gw.graph_counselor(space, model, memory=False).invoke(
            {"question": "List the name and radius of satellites with a radius above 2000 km"}
        )
    assert '"satellites"' in text_of(server.requests[1]).partition("does not spell")[2]
    assert result["status"] == status
    if status == "answered":
        assert result["confidence"] >= 0.9 and verdict["check"] in result["assumptions"]
    else:
        assert result["unused"] == ["satellites"] and result["reading"]["total"] == 3


def test_made_up_names_are_sent_back():
    graph = nx.DiGraph()
    for n, name in enumerate(("Ada Berg", "Bo Falk", "Cy Moe")):
        graph.add_node(f"pilot:{n}", type="pilot", name=f"pilot {n}", hours=n)
        graph.add_node(f"person:{n}", type="person", name=name)
        graph.add_edge(f"pilot:{n}", f"person:{n}", relation="person")
    model = small_model(*["SELECT name, hours FROM pilot"] * 2)
    result = with_small(graph, model).invoke({"question": "List the names and hours of pilots"})
    assert "Join person and select its name" in model.prompts[1].user and result["status"] == "gave_up"


@pytest.mark.parametrize(
    ("meaning", "status"), [("a natural satellite", "answered"), ("a body with a radius over 100", "gave_up")]
)
def test_only_a_definition_with_a_condition_makes_a_guess(space, tmp_path, meaning, status):
    gw.teach(space, [], glossary={"definitions": {"moon": meaning}}, memory=tmp_path)
    result = gw.graph_counselor(space, "none", memory=tmp_path).invoke(
        {"question": "Which moons orbit Mars?"}
    )
    assert result["status"] == status
