"""Programs that releases 0.1.0 and 0.2.0 wrote for a TinkerPop file, with the answers that they gave."""

from pathlib import Path

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import parse

FILE = Path(__file__).parents[2] / "fixtures" / "cases" / "tinkerpop-labels" / "g.graphml"
STORED = {
    'filter(neighbors(retrieve("Ann"), "linked_to", "out"), "labelV", "=", "software")': ["Ledger"],
    'filter(neighbors(retrieve("Ann", type="node")), "edge.labelE", "=", "knows")': ["Bob"],
    'feature(neighbors(retrieve("Ledger"), "linked_to"), "edge.labelE")': ["created"],
    'count(nodes("node"))': ["3"],
    'sql("SELECT labelV FROM person GROUP BY labelV ORDER BY labelV")': ["person"],
    'sql("SELECT t.labelv FROM (SELECT * FROM (SELECT labelV FROM software)) t")': ["software"],
    "sql(\"SELECT p.name FROM person p JOIN knows k ON k.target = p.id WHERE labelE = 'knows'\")": ["Bob"],
}


@pytest.mark.parametrize("program", STORED)
def test_a_stored_program_gives_what_it_gave(program):
    graph = gw.load(FILE)
    result = gw.run(graph, f"v1: {program}")
    assert result["answer"] == STORED[program]
    assert gw.run(graph, result["program"]) == result


def test_labels_are_not_attributes_too_and_a_new_program_must_use_real_names():
    graph = gw.load(FILE)
    assert not graph.node_attributes and not graph.edge_attributes
    with pytest.raises(ProgramError, match="linked_to"):
        Interpreter(graph).run(parse('neighbors(retrieve("Ann"), "linked_to")'))


def test_names_that_the_graph_has_are_left_alone():
    made = nx.DiGraph([("a", "b", {"relation": "linked_to"}), ("a", "c", {"relation": "owes"})])
    nx.set_node_attributes(made, "node", "type")
    nx.set_node_attributes(made, "own", "labelV")
    assert gw.run(made, 'neighbors(retrieve("a"), "linked_to")')["answer"] == ["b"]
    assert gw.run(made, 'feature(retrieve("a"), "labelV")')["answer"] == ["own"]


def test_lessons_that_read_the_labels_still_count(tmp_path):
    made = nx.read_graphml(FILE)
    for _, data in made.nodes(data=True):
        data["type"] = data["labelV"]
    for *_, data in made.edges(data=True):
        data["relation"] = data["labelE"]
    solved = [
        {"question": "What brand is Ann?", "program": 'feature(retrieve("Ann"), "labelV")'},
        {"question": "Which brands make people?", "program": 'sql("SELECT DISTINCT labelV FROM person")'},
    ]
    gw.teach(made, solved, memory=tmp_path)
    counselor = gw.graph_counselor(FILE, model="none", memory=tmp_path)
    for question in ("What brand is Ann?", "Which brands make people?"):
        assert counselor.invoke({"question": question})["answer"] == ["person"]
