import random
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import networkx as nx
import pytest

from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.ranking import Ranker

NODES = """id,name,type,age,price
1,Mara Quill,chef,61,
2,Odo Finch,chef,34,
3,Tess Varga,chef,45,
4,Borscht,dish,,9
5,Paella,dish,,21
6,Gazpacho,dish,,7
7,Tomato,ingredient,,
8,Beetroot,ingredient,,
9,Saffron,ingredient,,
"""
EDGES = """source,relation,target
1,cooks,4
1,cooks,5
2,cooks,6
4,contains,7
4,contains,8
5,contains,7
5,contains,9
6,contains,7
1,trained,3
3,trained,2
"""
ODD_TEXTS = [
    "",
    " ?! ",
    "\U0001f680\U0001f315",
    "\u706b\u661f\u306e\u885b\u661f\u306f\uff1f",
    "\ud800 \x00 \u0301 's",
    "\u00bd \u00b2 \u0663 1e999 99999999999999999999999 May 0000 31 February 2020",
    "between 1 and",
    "most least not or same other than how many Paella or Borscht and 3 " * 30,
    "x" * 2000,
]


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kitchen")
    (folder / "nodes.csv").write_text(NODES)
    (folder / "edges.csv").write_text(EDGES)
    return Ranker(load(folder))


@pytest.fixture(scope="module")
def space():
    return Ranker(load(str(files("graphwright") / "examples" / "space")))


def answer(ranker, question):
    ranking = ranker.rank(question)
    assert ranking.unresolved is None
    assert ranking.candidates[0].probability > ranking.refusal
    return answer_of(ranker.graph, Interpreter(ranker.graph).run(ranking.candidates[0].program))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who cooks Paella?", ["Mara Quill"]),
        ("Who cooks Gazpahco?", ["Odo Finch"]),
        ("Who trained Tess Varga?", ["Mara Quill"]),
        ("Who was trained by Tess Varga?", ["Odo Finch"]),
        ("Which dishes contain both Tomato and Saffron?", ["Paella"]),
        ("Which dishes contain Tomato but not Saffron?", ["Borscht", "Gazpacho"]),
        ("Which dishes contain Beetroot or Saffron?", ["Borscht", "Paella"]),
        ("Which ingredients are in the dishes that Odo Finch cooks?", ["Tomato"]),
        ("How many dishes does Mara Quill cook?", ["2"]),
        ("What is the cheapest dish?", ["Gazpacho"]),
        ("How much does Paella cost?", ["21"]),
        ("Which chefs are older than 50?", ["Mara Quill"]),
        ("Who is the youngest chef?", ["Odo Finch"]),
        ("What is the average price of the dishes that Mara Quill cooks?", ["15.0"]),
        ("Does Odo Finch cook Paella?", ["False"]),
        ("Which dishes does Tess Varga cook?", []),
        ("Who is the second oldest chef?", ["Tess Varga"]),
        ("What is the third cheapest dish?", ["Paella"]),
        ("Which dishes does Mara Quill not cook?", ["Gazpacho"]),
        ("Which dishes share an ingredient with Gazpacho?", ["Borscht", "Paella"]),
        ("Which ingredients do Borscht and Paella have in common?", ["Tomato"]),
        ("Of Paella and Borscht, which one is cheaper?", ["Borscht"]),
        ("List the two cheapest dishes, cheapest first.", ["Gazpacho", "Borscht"]),
        ("What do the prices of the dishes that Mara Quill cooks add up to?", ["30"]),
        ("Who has Mara Quill trained, directly or indirectly?", ["Tess Varga", "Odo Finch"]),
        ("Which chefs are within two steps of Saffron?", ["Mara Quill"]),
    ],
)
def test_reads_questions_on_a_graph_that_it_was_not_fitted_on(kitchen, question, expected):
    assert is_exact(answer(kitchen, question), expected)


def test_answers_on_the_example_graph(space):
    assert set(answer(space, "Which moons orbit Mars?")) == {"Phobos", "Deimos"}
    assert answer(space, "Where was the discoverer of Uranus born?") == ["Germany"]


def test_follows_possessives_in_order_without_types(tmp_path):
    path = tmp_path / "pets.tsv"
    rows = [
        "Rex owner Ilse",
        "Tibbs owner Noor",
        "Ilse employer Acme",
        "Noor employer Zenit",
        "Ilse car Volvo",
    ]
    path.write_text("".join(row.replace(" ", "\t") + "\n" for row in rows))
    assert answer(Ranker(load(path)), "Who is Rex's owner's employer?") == ["Acme"]


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    crews = {"Ines": "Petrel", "Bram": "Petrel", "Cato": "Petrel", "Dara": "Osprey", "Emil": "Osprey"}
    rows = [(sailor, "SAILS_ON_SHIP", ship) for sailor, ship in crews.items()]
    rows += [(ship, "HAS_CREW", sailor) for sailor, ship in crews.items()]
    rows += [("Ines", "PAINTED", boat) for boat in ("Skiff", "Dory", "Punt")]
    rows += [("Ines", "REPAIRED", boat) for boat in ("Skiff", "Yawl")]
    rows += [("Bram", "FATHER", "Emil"), ("Cato", "FATHER", "Emil"), ("Emil", "FATHER", "Otto")]
    path = tmp_path_factory.mktemp("harbour") / "harbour.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return Ranker(load(path))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who are Ines's shipmates?", ["Bram", "Cato"]),
        ("Who sails on the same ship as [Dara]?", ["Emil"]),
        ("Who are the siblings of Bram?", ["Cato"]),
        ("Who are the sons of Emil?", ["Bram", "Cato"]),
        ("What has Ines painted but not repaired?", ["Dory", "Punt"]),
        ("What has Ines both painted and repaired?", ["Skiff"]),
    ],
)
def test_reads_steps_that_are_only_implied(harbour, question, expected):
    assert is_exact(answer(harbour, question), expected)


def test_a_relation_stored_both_ways_is_one_relation(harbour, kitchen):
    assert harbour.vocabulary.twins in ({"HAS_CREW": "SAILS_ON_SHIP"}, {"SAILS_ON_SHIP": "HAS_CREW"})
    assert kitchen.vocabulary.twins == {}


def test_a_word_that_the_best_program_ignores_lowers_its_probability(kitchen):
    plain = kitchen.rank("Which dishes contain Tomato?").candidates[0]
    odd = kitchen.rank("Which award-winning Peruvian dishes contain Tomato?").candidates[0]
    assert odd.program == plain.program
    assert odd.probability < plain.probability


def test_reads_numbers_as_names_in_a_numbered_graph():
    graph = nx.gnm_random_graph(20, 40, seed=1)
    ranker = Ranker(load(graph))
    assert set(answer(ranker, "What are the neighbors of node 5?")) == {str(n) for n in graph[5]}
    assert answer(ranker, "What is the degree of 7?") == [str(graph.degree[7])]


def test_a_missing_name_is_not_found(kitchen):
    assert kitchen.rank("Who cooks Moussaka?").unresolved.status == "not_found"


def test_namesakes_are_ambiguous(tmp_path):
    (tmp_path / "nodes.csv").write_text(NODES.replace("Odo Finch", "Mara Quill"))
    (tmp_path / "edges.csv").write_text(EDGES)
    assert Ranker(load(tmp_path)).rank("What does Mara Quill cook?").unresolved.status == "ambiguous"


@pytest.mark.parametrize(
    "question",
    [
        "Will it snow on Friday?",
        "What percentage of dishes contain Tomato?",
        "Who is the tenth oldest chef?",
        "What is Mara Quill's phone number?",
    ],
)
def test_declines_what_no_candidate_answers(kitchen, question):
    assert kitchen.rank(question).refusal > 0.5


def test_odd_text_on_odd_graphs_gives_probabilities(kitchen):
    for ranker in (kitchen, Ranker(load(nx.empty_graph(["a", "b"]))), Ranker(load(nx.path_graph(5)))):
        for text in ODD_TEXTS:
            ranking = ranker.rank(text)
            assert (
                0
                < ranking.refusal + sum(candidate.probability for candidate in ranking.candidates)
                <= 1 + 1e-9
            )


def test_every_reading_of_shuffled_words_runs(kitchen):
    words = (
        "who how many most cheapest not or than over 10 2020 same 's of Paella Tomato chef cooks age path is"
    )
    rng, ran = random.Random(0), 0
    for _ in range(40):
        ranking = kitchen.rank(" ".join(rng.sample(words.split(), rng.randint(1, 8))))
        assert ranking.refusal + sum(candidate.probability for candidate in ranking.candidates) < 1.001
        for candidate in ranking.candidates:
            ran += len(Interpreter(kitchen.graph).run(candidate.program)) > 0
    assert ran > 40


def test_threads_get_the_same_readings(kitchen):
    questions = ["Who cooks Paella?", "What is the cheapest dish?", "Who trained Tess Varga?"] * 3
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(Ranker(kitchen.graph).rank, questions))
    assert [s.candidates for s in together] == [kitchen.rank(question).candidates for question in questions]
