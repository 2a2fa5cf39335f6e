import networkx as nx

import graphwright as gw


def ask(question):
    return gw.graph_counselor(nx.les_miserables_graph(), model="none").invoke({"question": question})


def test_linked_to_both_means_common_neighbours_and_not_a_path():
    expected = set(nx.common_neighbors(nx.les_miserables_graph(), "Valjean", "Cosette"))
    assert set(ask("Which nodes are linked to both Valjean and Cosette?")["answer"]) == expected


def test_a_count_of_all_edges_is_declined_and_not_answered_with_the_nodes():
    assert ask("How many edges are in the graph?")["reason"] == "not_understood"
