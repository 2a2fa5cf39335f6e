"""The scripted replies prove wiring, never quality."""

import json
import re

import networkx as nx
import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from scripts import judging, querying, scripted, text_of, with_small
from standins import FunctionModel

import graphwright as gw
from graphwright.agents.counselor.text.citing import checked
from graphwright.agents.counselor.text.passages import spans_in
from graphwright.agents.models.base import Reply, Usage
from graphwright.cli.answers import show_answer
from graphwright.graph_tools.search.index import Index

BORN = "Where was the designer of Skarvik Light born?"
PLANS = "It was built in 1871 to the plans of Ingrid Halvard"
TOPICS = {"robot": "a walking robot keeps its balance", "yeast": "yeast makes bread rise in a cold kitchen"}


@pytest.fixture(scope="module")
def island():
    return gw.load(gw.example("island"))


@pytest.fixture(scope="module")
def papers():
    graph = nx.DiGraph()
    for name, topic in TOPICS.items():
        for n in range(3):
            text = f"We study how {topic}, in {n + 2} trials. The method fails because the sensors drift."
            graph.add_node(f"{name}{n}", type="paper", name=f"On {name} {'ABC'[n]}", abstract=text)
        nx.add_cycle(graph, [f"{name}{n}" for n in range(3)], relation="cites")
    return gw.load(graph)


@pytest.fixture(scope="module")
def index():
    graph = nx.Graph()
    for name in ("Ann Lee", "Bo Kim"):
        graph.add_node(name, type="person", description=f"{name} studies locks at the lab.", unit_ids=["t1"])
    graph.add_edge("Ann Lee", "Bo Kim", description="Ann Lee mentors Bo Kim")
    graph.add_edge("Bo Kim", "Acme", description="Bo Kim founded Acme")
    for name, level in (("Lab security", 0), ("Keys", 1)):
        graph.add_node(name, type="community_report", summary=f"They work on {name.lower()}.", level=level)
    return gw.load(graph)


def reading(action="answer", *claims, answer="", searches=()):
    claims = [{"passage": 1, "quote": quote, "claim": claim} for claim, quote in claims]
    return {"note": "So.", "action": action, "searches": [*searches], "claims": claims, "answer": answer}


def ask(graph, inputs, *replies):
    with scripted(*replies) as (model, server):
        return gw.graph_counselor(graph, model, memory=False).invoke(inputs), server.requests


def alone(graph, inputs):
    return gw.graph_counselor(graph, "none", memory=False).invoke(inputs)


def concluding(answer, at_once=None, logprob=-0.1):
    """A small model that reasons its way to `answer`, and would have said `at_once` without."""

    class Reader(FunctionModel):
        def write(self, prompt, schema, **options):
            self.prompts.append(prompt)
            text = answer if "Reasoning" in prompt.user else at_once or answer
            text = f"{PLANS}." if prompt.user.endswith("Reasoning:") else text
            return Reply({"text": text, "logprobs": [logprob]}, Usage(1, 10, 5))

    return Reader(score=lambda prompt, options: [0] * len(options), name=f"{answer} {at_once} {logprob}")


def test_with_no_model_what_is_plainly_asked_is_quoted(index, papers):
    who = alone(index, "Who is Ann Lee?")
    assert who["answer"] == ["Ann Lee studies locks at the lab."] and who["grounded"]
    assert who["citations"] == [{"id": "Ann Lee", "quote": who["answer"][0]}]
    again = alone(index, {"question": "How is she related to Bo Kim?", "history": [who]})
    assert again["answer"] == ["Ann Lee mentors Bo Kim"]
    for question in ("Who is Bo Kim?", "Tell me about Bo Kim"):
        assert "Bo Kim studies" in alone(index, {"question": question, "history": [who, again]})["answer"][0]
    related = alone(index, "What is the relationship between Ann Lee and Bo Kim?")
    assert related["answer"] == ["Ann Lee mentors Bo Kim"]
    assert [related["citations"][0]["edge"]] == related["evidence"]
    assert alone(index, "How is Ann Lee connected to Acme?")["answer"][1] == "Bo Kim founded Acme"
    assert alone(index, "What are the main themes?")["answer"] == ["Lab security"]
    found = alone(papers, "Find papers about bread and yeast")
    assert found["status"] == "answered" and all("yeast" in name for name in found["answer"][:3])
    assert gw.run(papers, found["program"])["answer"] == found["answer"]


def test_with_no_model_anything_else_is_a_guess(island, papers, index):
    guess = alone(island, BORN)
    assert guess["status"] == "gave_up" and not guess["answer"] and "Tornby" in guess["reading"]["text"]
    assert guess["citations"] and guess["names"]
    for question in (
        "Papers about medieval tax law",
        "Papers about yeast that cite On robot A",
        "Main themes?",
    ):
        assert alone(papers, question)["status"] != "answered", question
    assert alone(index, "Who is Ann Lee's father?")["status"] != "answered"


def test_counts_and_links_still_come_from_queries(island, papers, index, space):
    assert alone(island, "How many passages are there?")["answer"] == ["4"]
    assert alone(index, "How many people are there?")["answer"] == ["2"]
    cited = alone(papers, "Which papers cite On robot B?")
    assert cited["answer"] == ["On robot A"] and cited["citations"] == []
    assert not gw.graph_counselor(space, "none", memory=False).context.prose


def test_a_capable_model_searches_again_and_cites(island):
    claims = ("Halvard designed it.", PLANS.upper()), ("She was born in Tornby.", "born in  Tornby in 1829")
    replies = (
        reading("search", searches=["Ingrid Halvard birthplace"]),
        reading("answer", *claims, answer="Tornby"),
    )
    result, requests = ask(island, BORN, *replies)
    assert result["answer"] == ["Tornby"] and result["status"] == "answered"
    assert result["text"] == "Halvard designed it. [1] She was born in Tornby. [2]"
    assert [each["quote"] for each in result["citations"]] == [PLANS, "born in Tornby in 1829"]
    assert [result["names"][each["id"]] for each in result["citations"]] == [
        "Skarvik Light",
        "Ingrid Halvard",
    ]
    assert "1871" not in requests[0]["messages"][0]["content"] and json.loads(json.dumps(result)) == result
    _, requests = ask(island, {"question": "Why is it famous?", "history": [result]}, reading("not_stated"))
    assert f'"{BORN}", "Tornby"' in text_of(requests[0])


def test_an_invented_quotation_goes_back_and_then_takes_its_claim_with_it(island):
    real, invented = ("Halvard designed it.", PLANS), ("She was born in Oslo.", "born in Oslo")
    result, requests = ask(island, BORN, *[reading("answer", real, invented, answer="Oslo")] * 2)
    assert 'No passage has the words "born in Oslo"' in text_of(requests[1])
    assert (result["reason"], result["answer"], result["citations"]) == ("not_stated", [], [])
    result, _ = ask(
        island, "Who designed the light?", *[reading("answer", real, invented, answer="Halvard")] * 2
    )
    assert result["text"] == "Halvard designed it. [1]" and "dropped" in result["assumptions"][0]


def test_a_capable_model_goes_between_queries_and_text(papers, island):
    claim = ("Its sensors drift.", "the sensors drift")
    replies = (
        querying("why the method fails", action="read"),
        reading("answer", claim, answer="the sensors drift"),
    )
    assert ask(papers, "Why does the method fail?", *replies)[0]["citations"][0]["quote"] == claim[1]
    replies = reading("query"), querying("SELECT 'x' AS longest"), judging(check="longest page")
    assert ask(island, "What is the longest page?", *replies)[0]["steps"][-2]["text"].startswith("SELECT")


def test_a_small_model_answers_and_its_quotations_are_found(island, papers):
    result = with_small(island, concluding("Tornby")).invoke(BORN)
    quotes = [each["quote"] for each in result["citations"]]
    assert result["answer"] == ["Tornby"] and "Tornby" in quotes[0] and f"{PLANS}." in quotes
    for unsure in (concluding("Tornby", "Skarvik"), concluding("Tornby", logprob=-2)):
        guess = with_small(island, unsure).invoke(BORN)
        assert (guess["status"], guess["answer"]) == ("gave_up", [])
        assert (guess["reading"]["rows"], guess["reading"]["program"]) == ([["Tornby"]], None)
        assert guess["citations"] == result["citations"]
    for answer in ("Oslo", "unknown"):
        assert with_small(island, concluding(answer)).invoke(BORN)["reason"] == "not_stated"
    themes = with_small(papers, model := concluding("Trials")).invoke(
        {"question": "What are the main topics?", "min_confidence": 0}
    )
    assert len(model.prompts) == len(themes["citations"]) == 2 and "2 largest" in themes["assumptions"][1]


@pytest.mark.parametrize("has_model", [True, False])
def test_a_guess_from_text_is_accepted_as_it_was_shown(island, has_model, capsys):
    counselor = (
        with_small(island, concluding("Tornby", "Skarvik"))
        if has_model
        else gw.graph_counselor(island, "none", memory=False)
    )
    show_answer(guess := counselor.invoke(BORN), to_accept="Type yes.")
    assert re.search(r"(?s)It gives: .*Tornby.*\[1\] .*Type yes", capsys.readouterr().out)
    taken, given = gw.accept(counselor, guess), counselor.invoke({"question": BORN, "min_confidence": 0})
    assert "no program to teach" in taken.pop("learned")
    assert taken | {name: given[name] for name in ("decided_by", "steps", "usage")} == given


def test_a_title_means_the_document_and_not_its_passages(tmp_path):
    notes = {
        "billing": "Invoices are kept [there](ledger.md).\n## Refunds\nAsk Priya Nair.",
        "ledger": "A database.\n## Safety\nIt is copied at night.",
        "lunch": "Billing pays for [it](billing.md).",
    }
    for name, text in notes.items():
        (tmp_path / f"{name}.md").write_text(f"# {name.title()}\n{text}")
    ask = gw.graph_counselor(tmp_path, "none", memory=False).invoke
    assert ask("Which documents link to Ledger?")["answer"] == ["Billing"]
    assert ask("What does Lunch link to?")["answer"] == ["Billing"]
    assert ask("Which documents link to Lunch?")["answer"] == []
    assert ask("Which documents mention Lunch?")["answer"] == []
    assert gw.run(tmp_path, 'similar(retrieve("Lunch"), k=1)')["names"]["billing.md"] == "Billing"
    assert ask("What is Ledger?")["answer"] == ["A database.", "It is copied at night."]
    assert ask("Which documents mention Priya Nair?")["citations"][0]["id"] == "billing.md#2"
    assert ask("Which documents mention Omar Reyl?")["status"] == "not_found"
    assert gw.likely_links(tmp_path, "Lunch", "links_to")["links"][0]["target"] == "ledger.md"


def test_a_name_that_the_graph_writes_in_capitals_is_found():
    graph = nx.Graph([("MARLEY", "SCROOGE AND MARLEY")])
    nx.set_node_attributes(graph, {n: f"{n} is known to all the city." for n in graph}, "description")
    assert alone(graph, "Who is Marley?")["answer"] == ["MARLEY is known to all the city."]


def test_ask_takes_an_embedder(cli, monkeypatch):
    named = []
    monkeypatch.setattr(Index, "meaning", lambda _, name, *rest, **how: (named.append(name), None))
    for command in (("ask", BORN, "--model", "none"), ("run", 'search("light")')):
        assert cli(command[0], gw.example("island"), *command[1:], "--embedder", "some/other")[0] == 0
    assert named == ["some/other"] * 2


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("isn't able", ["isn\u2019t\nable"]),
        ("It ... 3.5 kg", ["It", "3.5 kg"]),
        *((quote, []) for quote in ("is able", "lift 3", "ble to", "", "to", "lift 35 kg")),
    ],
)
def test_a_quotation_is_the_sources_own_words(quote, found):
    passage = {"id": "p", "edge": None, "texts": ["It isn\u2019t\nable to lift 3.5 kg."]}
    assert [each["quote"] for each in checked(quote, [passage])] == found


def test_sentences_lose_no_word():
    text = 'Dr. G. Hall said "no." It\nwraps, e.g. Here.\n\n# Title\n- ' + "long " * 200 + "x" * 600
    sentences = [text[start:end] for start, end in spans_in(text)]
    assert sentences[:3] == ['Dr. G. Hall said "no."', "It\nwraps, e.g. Here.", "# Title"]
    assert "".join("".join(sentences).split()) == "".join(text.split()) and max(map(len, sentences)) <= 500


def test_the_terminal_shows_citations(cli):
    _, out, _ = cli("ask", gw.example("island"), "What is the Holm Ferry?", "--model", "none")
    assert "twice a day" in out and "[1] Holm Ferry" in out


def test_a_workflow_takes_a_string_or_messages(space):
    ask = gw.graph_counselor(space, "none", memory=False).invoke
    assert sorted(ask("Which moons orbit Mars?")["answer"]) == ["Deimos", "Phobos"]
    chat = [SystemMessage("Be brief."), HumanMessage("Which moons orbit Mars?"), AIMessage("Phobos, Deimos")]
    assert "Io" in ask({"messages": [*chat, ("user", "And Jupiter?")]})["answer"]
    assert ask([*chat, HumanMessage("Which of them has the largest radius?")])["answer"] == ["Phobos"]
    assert ask({"messages": []})["reason"] == "bad_input"
    with pytest.raises(gw.InputError, match="chat messages"):
        ask({"messages": [3]})
