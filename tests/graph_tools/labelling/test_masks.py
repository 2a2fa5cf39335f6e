import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.labelling.task import make_task, split_of


def graph_with(**columns):
    graph = nx.path_graph(4)
    for name, cells in ({"label": "abab"} | columns).items():
        nx.set_node_attributes(graph, dict(enumerate(cells)), name)
    return graph


@pytest.mark.parametrize(
    ("masks", "last"),
    [
        ({"train_mask": [True, True, False, False]}, ["test", "test"]),
        ({"Train Mask": ["yes", "TRUE", "no", ""]}, ["test", "test"]),
        ({"testMask": [0.0, 0.0, 1.0, 1.0]}, ["test", "test"]),
        (
            {"train_mask": [1, 1, 0, 0], "valid_mask": [0, 0, 1, 0], "test_mask": [0, 0, 0, 1]},
            ["val", "test"],
        ),
        ({"is_train": [1, 1, 0, 0], "is_test": [0, 0, 1, 0]}, ["test", ""]),
        ({"train_mask_0": [1, 1, 0, 0], "train_mask_1": [0, 0, 1, 1]}, ["test", "test"]),
    ],
)
def test_masks_are_a_split_and_no_evidence(masks, last):
    graph = gw.load(graph_with(**masks))
    task = make_task(graph)
    assert split_of(graph).to_pylist() == ["train", "train", *last]
    assert task.unlabelled.tolist() == [2, 3] and not task.features.used


@pytest.mark.parametrize("columns", [{"is_train": [1, 0, 0, 1]}, {"train": "wxyz", "test": [1, 0, 0, 1]}])
def test_other_columns_of_such_names_hide_nothing(columns):
    assert len(make_task(gw.load(graph_with(**columns))).labelled) == 4


@pytest.mark.parametrize(
    ("masks", "words"),
    [
        ({"train_mask": [1, 1, 2, 0]}, 'node "2" has "2" in "train_mask"'),
        ({"train_mask": [1, 1, 0, 0], "test_mask": [0, 1, 1, 1]}, 'node "1" is in both'),
    ],
)
def test_masks_that_are_no_split_are_refused(masks, words):
    with pytest.raises(gw.InputError, match=words):
        make_task(gw.load(graph_with(**masks)))


def test_in_graphml_the_label_beside_a_mask_is_no_name(tmp_path):
    nx.write_graphml(graph_with(train_mask=[True, True, False, False]), tmp_path / "g.graphml")
    task = make_task(gw.load(tmp_path / "g.graphml"))
    assert task.classes == ("a", "b") and not task.has_text
