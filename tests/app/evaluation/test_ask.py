"""Scripted models prove wiring, never quality."""

import json
from pathlib import Path

import networkx as nx
import pytest
from scripts import op
from standins import FunctionModel

import graphwright as gw
from graphwright.agents.baselines import retrieval
from graphwright.agents.budget import Limits
from graphwright.api.settings import ModelSettings
from graphwright.evaluation.ask import sample, score, summarise
from graphwright.evaluation.ask_methods import NO_MODEL, method_called, method_names
from graphwright.evaluation.ask_metrics import estimate, measure
from graphwright.graph_tools.io.questions import Asked, read_gold
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.ranking import Candidate, Ranker, Ranking

FINDER = Asked("1", "Who discovered Titan?", ["Christiaan Huygens"])


def made(graph, name, model, **settings):
    return method_called(name, graph, ModelSettings(model, **settings))


def test_measures_match_figures_worked_out_on_paper():
    assert measure(["x", "b c"], "a, b c, d") == pytest.approx(
        {"exact": 0, "f1": 2 / 5, "hits_at_1": 0, "rouge_l": 4 / 7}
    )
    assert set(measure(["Z", "a, b"], "a, b, z").values()) == set(measure([], []).values()) == {1}
    wilson, resampled = estimate([1] * 8 + [0] * 2), estimate([0.25, 0.75] * 50)
    assert (wilson.low, wilson.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (resampled.low, resampled.high) == pytest.approx((0.451, 0.549), abs=0.01)
    asked = [Asked(str(n), "Why?", None) for n in range(50)]
    few, more, others = ({each.qid for each in sample(asked, *drawn)} for drawn in ((5, 1), (9, 1), (9, 2)))
    assert few < more != others


def test_the_command_scores_unanswerable_questions_apart(cli, space):
    rows = [
        {"question": FINDER.question, "answer": "Christiaan Huygens"},
        {"question": "Which moons orbit Mars?", "answer": ["Phobos"]},
        {"question": "Write me a haiku about autumn"},
    ]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, out, _ = cli("eval", "ask", space.name, "q.jsonl", "--model", "none", "--json", "--out", "o")
    (row,) = json.loads(out)["rows"]
    assert (status, row["scores"]["exact"]["mean"], row["scores"]["declined"]["mean"]) == (0, 0.5, 1)
    assert [json.loads(line)["qid"] for line in Path("o").read_text().splitlines()] == ["1", "2", "3"]
    assert "50.0 (9-91)" in cli("eval", "ask", space.name, "--questions", "q.jsonl", "--model", "none")[1]
    for flags in (["--method", "graph-cot"], ["--method", "other"], ["--out", "q.jsonl"]):
        assert cli("eval", "ask", space.name, "q.jsonl", "--model", "none", *flags)[0] == 2
    Path("q.jsonl").write_text('\n{"question": "Why?", "answer": {}}')
    assert 'q.jsonl, line 2: "answer" must' in cli("eval", "ask", space.name, "q.jsonl")[2]


@pytest.mark.parametrize("name", ["model-alone", "text-rag", "graph-rag"])
def test_readers_see_their_share_of_the_graph_and_only_the_grader_sees_gold(space, name):
    model = FunctionModel(lambda *_: {"reasoning": "", "answer": ["Huygens"]})
    grader = FunctionModel(lambda *_: {"check": "", "correct": True})
    result = score(made(space, name, model), Asked("1", FINDER.question, ["GOLDEN"]), grader)
    (prompt,) = model.prompts
    assert ('"Titan" (type' in prompt.user) == (name != "model-alone")
    assert ('"Christiaan Huygens"] --"discovered"-> "Titan"' in prompt.user) == (name == "graph-rag")
    assert "GOLDEN" not in prompt.system + prompt.user and "GOLDEN" in grader.prompts[0].user
    assert (result.scores["exact"], result.scores["grade"], result.tokens) == (0, 1, 15)
    assert summarise(name, [result]).coverage == []


def test_graph_cot_acts_then_answers_and_a_spent_budget_is_no_refusal(space):
    calls = [op("retrieve", text="Titan"), op("neighbors", of="r1", relation="discovered", direction="in")]
    actions = [{"kind": "call", "calls": calls}, {"kind": "answer", "handle": "r2"}]
    left = list(actions)
    model = FunctionModel(lambda *_: {"thought": "Find it.", "action": left.pop(0)})
    assert score(made(space, "graph-cot", model), FINDER).scores["exact"] == 1
    assert "Huygens" not in model.prompts[0].user and "Huygens" in model.prompts[1].user
    looping = FunctionModel(lambda *_: {"thought": "", "action": actions[0]})
    result = score(made(space, "graph-cot", looping, limits=Limits(steps=2)), Asked("1", "Why?", None))
    assert (result.status, result.calls, result.scores) == ("over_budget", 3, {"declined": 0})


def test_ablations_remove_their_part_and_a_model_brings_the_no_model_row(space, monkeypatch):
    # A fixed reading, since the ranker may express the same question with other operations.
    question, program = "Which planet has the most links?", parse('top(degree(nodes("planet")))')
    ranking = Ranking([Candidate(program, 0.95)], 0.05, [], None, {}, [], confidence=0.95)
    monkeypatch.setattr(Ranker, "rank", lambda *_: ranking)
    assert "degree(" in made(space, "counselor", "none")(question, [])["program"]
    assert made(space, "no-degree", "none")(question, [])["reason"] == "not_understood"
    monkeypatch.undo()
    model = FunctionModel(
        lambda *_: {"note": "", "action": "cannot_answer", "inputs": [], "query": "", "assumptions": []}
    )
    chosen = {
        name: made(space, name, model) for name in method_names(["no-reflection"], ModelSettings(model))
    }
    assert list(chosen) == ["no-reflection", NO_MODEL]
    assert chosen["no-reflection"](FINDER.question, [])["status"] == "gave_up"
    assert [prompt.role for prompt in model.prompts] == ["executor"]


def test_retrieval_embeds_only_a_shortlist_of_a_large_graph(monkeypatch):
    graph = nx.path_graph([f"item {n}" for n in range(3100)])
    graph.nodes["item 3050"]["about"] = "A purple walrus"
    graph, sizes, embed = gw.load(graph), [], retrieval.embed
    monkeypatch.setattr(retrieval, "embed", lambda texts: sizes.append(len(texts)) or embed(texts))
    found = graph.names_of(retrieval.retrieve(graph, "Is item 3007 near the purple walrus?"))
    assert found[0] == "item 3007" and "item 3050" in found and max(sizes) <= 101


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.csv", "question,answer,unanswerable\nWho?,Ada,\nWhy?,,\nHow?,So,TRUE\n"),
        (
            "gold.json",
            '[\n{"question": "Who?", "answer": "Ada"},\n{"question": "Why?"}, {"question": "How?"}]',
        ),
    ],
)
def test_gold_answers_may_come_in_any_question_file(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert [asked.answer for asked in read_gold(tmp_path / name)] == ["Ada", None, None]
