import json

import numpy as np
import pytest
from sklearn.metrics import f1_score
from standins import openai_server

import graphwright as gw
from graphwright.evaluation.classify import ClassifyProtocol, trials
from graphwright.evaluation.metrics import calibration_error, macro_f1


def write_graph(folder, *, split=True, lie=False):
    """Two chains of 50 nodes. With `lie`, every test node carries the other chain's label."""
    rows = ["id,title,label" + ",split" * split]
    for n in range(100):
        part = ("train", "train", "val", "test", "")[n % 5]
        label = ("music", "farming")[(n + (lie and part == "test")) % 2]
        rows.append(f"{n},{('violin concert', 'wheat harvest')[n % 2]},{label}" + f",{part}" * split)
    (folder / "nodes.csv").write_text("\n".join(rows))
    (folder / "edges.csv").write_text("source,target\n" + "".join(f"{n},{n + 2}\n" for n in range(98)))
    return folder


@pytest.mark.parametrize("seed", range(10))
def test_macro_f1_agrees_with_scikit_learn(seed):
    truth, predicted = np.random.default_rng(seed).choice(list("abcde"), (2, 12)).tolist()
    assert macro_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro"))


def test_calibration_errors_in_different_bands_do_not_cancel():
    assert calibration_error([1, 1, 0.5, 0.5], [True, False, True, True]) == pytest.approx(0.5)
    assert calibration_error([0.75] * 4, [True, True, True, False]) == 0


@pytest.mark.parametrize(
    ("lie", "split", "expected"), [(False, "test", 1), (True, "test", 0), (True, "val", 1)]
)
def test_only_the_chosen_split_is_scored_and_its_labels_are_unseen(cli, tmp_path, lie, split, expected):
    graph = write_graph(tmp_path, lie=lie)
    status, out, _ = cli("eval", "classify", graph, "--model", "none", "--split", split, "--json")
    report = json.loads(out)
    assert (status, report["visible_labels"], report["scored_nodes"]) == (0, 40, 20)
    scores = {row["method"]: (row["accuracy"]["mean"], row["auc"]["mean"]) for row in report["rows"]}
    assert scores.pop("largest class") == (0.5, 0.5)
    assert list(scores.values()) == [(expected, expected)] * 5


def test_class_names_alone_under_the_papers_protocol(cli, tmp_path):
    flags = "--model", "none", "--per-class", 0, "--paper-protocol"
    status, out, _ = cli("eval", "classify", write_graph(tmp_path, split=False), *flags)
    assert status == 0 and "0 visible labels" in out and "3 seeds" in out
    assert out.splitlines()[-1].split()[:4] == ["prior", "100.0", "±", "0.0"]


def test_seeds_draw_new_splits_and_leave_unassigned_nodes_out(tmp_path):
    graph, protocol = (
        gw.load(write_graph(tmp_path)),
        ClassifyProtocol(seeds=3, resplit=True, per_class=4, sample=7),
    )
    made = trials(graph, protocol)
    assert len({tuple(trial.nodes) for trial in made}) == 3
    for trial, again in zip(made, trials(graph, protocol), strict=True):
        shown = trial.task.labelled
        assert np.array_equal(trial.nodes, again.nodes) and len(trial.nodes) == 7
        assert np.bincount(trial.task.labels[shown]).tolist() == [4, 4]
        assert not set(shown) & set(trial.nodes)
        assert all(n % 5 != 4 for n in (*shown, *trial.nodes))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--label", "kind"], "no column"),
        (["--paper-protocol", "--seeds", 2], "either"),
        (["--sample", 0], "1 or more"),
    ],
)
def test_bad_usage_is_explained(cli, tmp_path, flags, message):
    status, _, err = cli("eval", "classify", write_graph(tmp_path), "--model", "none", *flags)
    assert status == 2 and message in err


def test_a_models_row_counts_its_answers_and_tokens(cli, tmp_path, monkeypatch):
    graph = write_graph(tmp_path)
    with openai_server(
        lambda _: {"thought": "So.", "action": {"name": "answer", "label": "music"}}
    ) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        status, out, _ = cli("eval", "classify", graph, "--model", "openai:m", "--icl", "--json")
    row = json.loads(out)["rows"][-1]
    assert (status, row["accuracy"]["mean"], row["by_model"]) == (0, 0.5, 20)
    assert (row["calls"], row["tokens"]) == (len(server.requests), 15 * len(server.requests))
