import json
from pathlib import Path

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.labelling.task import make_task


def classes(labels, named=None):
    graph = nx.path_graph(len(labels))
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    return set(make_task(gw.load(graph), classes=named).classes)


def test_a_placeholder_is_no_class_unless_it_must_be_or_is_named():
    assert classes(["fraud", "fair", "Unknown", "?"]) == {"fraud", "fair"}
    assert classes([0, 1, 2, -1]) == {"0", "1", "2"}
    assert classes([-1, 1]) == {"-1", "1"} and len(classes([-2, -1, 0, 1, 2])) == 5
    assert classes([0, 1, -1], ["0", "1"]) == {"0", "1"} and len(classes([0, 1, -1], ["-1", "0", "1"])) == 3
    for labels in ([0, 1, -1], ["EU", "APAC", "NA"]):
        with pytest.raises(InputError, match="--classes"):
            classes(labels)


@pytest.mark.parametrize(("flags", "chance"), [((), 0), (("--time", "none"), 1)])
def test_contacts_follow_their_dates(cli, flags, chance):
    Path("c.csv").write_text("source,target,date\nb,c,2025-03-01\na,b,2025-03-02\n")
    given = "--nodes", "a", "--steps", 2, "--beta", 1, "--model", "none", "--json"
    _, out, _ = cli("flow", "forward", "c.csv", *given, *flags)
    assert json.loads(out)["probabilities"].get("c", 0) == chance
