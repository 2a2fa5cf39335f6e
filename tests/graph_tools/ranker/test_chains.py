"""Relations between nodes of one kind, where the wording alone gives the direction and the depth."""

import networkx as nx
import pytest

import graphwright as gw


def asker(graph):
    """Best guesses count, since many of these words spell no relation."""
    counselor = gw.graph_counselor(graph, "none", memory=False, min_confidence=0)

    def ask(question):
        result = counselor.invoke({"question": question})
        return set(result["answer"]) if result["status"] == "answered" else result["status"]

    return ask


def chain(relation):
    graph = nx.MultiDiGraph()
    nx.add_path(graph, ["Zarek", "Aldo", "Borin", "Ceska", "Dovi"], relation=relation)
    graph.add_edges_from(((name, "Blue") for name in list(graph)), relation="colour")
    return graph


@pytest.mark.parametrize(
    ("relation", "onward", "back"),
    [
        ("parent_of", "Who are Borin's children?", "parents of Borin"),
        ("child_of", "Who is Borin's parent?", "Who are the children of Borin?"),
        ("works_for", "Who does Borin work for?", "Who works for Borin?"),
        ("trained_under", "Who did Borin train under?", "Who trained under Borin?"),
        ("links_to", "What does Borin link to?", "What links to Borin?"),
        ("owns", "Borin's subsidiaries", "owner of Borin"),
        ("manages", "Who reports to Borin?", "Who is Borin's boss?"),
        ("reports_to", "Who manages Borin?", "Who are Borin's subordinates?"),
        ("follows", "Who does Borin follow?", "Which followers does Borin have?"),
        ("flight_to", "flights from Borin", "flights to Borin"),
        ("called", "Who was called by Borin?", "Who called Borin?"),
        ("defeated", "Who lost to Borin?", "Who did Borin lose to?"),
        ("depends_on", "What does Borin need?", "If Borin fails, what depends on it?"),
    ],
)
def test_the_wording_gives_the_direction(relation, onward, back):
    ask = asker(chain(relation))
    assert (ask(onward), ask(back)) == ({"Ceska"}, {"Aldo"})


def test_depth_agrees_with_networkx():
    graph = nx.relabel_nodes(nx.gn_graph(40, seed=3), "pump-{}".format)
    nx.set_edge_attributes(graph, "depends_on", "relation")
    ask, name = (
        asker(graph),
        next(n for n in graph if nx.ancestors(graph, n) and len(nx.descendants(graph, n)) > 1),
    )
    assert ask(f"What depends on {name}, directly or indirectly?") == nx.ancestors(graph, name)
    assert ask(f"What does {name} transitively depend on?") == nx.descendants(graph, name)
    assert ask(f"What is reachable from {name}?") == nx.descendants(graph, name)
    away = nx.single_source_shortest_path_length(graph.to_undirected(), name)
    assert ask(f"What is within two hops of {name}?") == {n for n in away if 0 < away[n] <= 2}
    assert ask(f"What is 3 hops away from {name}?") == {n for n in away if away[n] == 3}
    assert ask("What depends on pump-77?") == "not_found"


def test_a_family_by_sex_and_by_line():
    graph = chain("parent_of")
    graph.add_edges_from([("Borin", "Emil"), ("Borin", "Fenna"), ("Gerda", "Borin")], relation="parent_of")
    sexes = {"F": "Ceska Fenna Gerda Dovi", "M": "Zarek Aldo Borin Emil"}
    nx.set_node_attributes(
        graph, {name: sex for sex, names in sexes.items() for name in names.split()}, "sex"
    )
    ask = asker(graph)
    assert ask("Who are Borin's daughters?") == {"Ceska", "Fenna"}
    assert ask("Who is Borin's father?") == {"Aldo"}
    assert ask("Who are Emil's siblings?") == {"Ceska", "Fenna"}
    assert ask("List the descendants of Borin.") == {"Ceska", "Dovi", "Emil", "Fenna"}


def test_a_class_stands_for_all_that_is_under_it():
    graph = nx.MultiDiGraph()
    kinds = [("Viola", "fiddle"), ("Cello", "fiddle"), ("fiddle", "instrument"), ("Oboe", "instrument")]
    graph.add_edges_from([*kinds, ("Stool", "furniture")], relation="is_a")
    graph.add_edges_from([("Viola", "Maple"), ("Stool", "Maple"), ("Oboe", "Ebony")], relation="made_of")
    assert asker(graph)("Which instruments are made of Maple?") == {"Viola"}


def test_the_evidence_of_a_long_chain_is_cut_and_not_lost():
    result = gw.run(nx.path_graph(5000), 'intersect(reachable(retrieve("0")), retrieve("4999"))')
    assert (result["answer"], result["evidence_total"], len(result["evidence"])) == (["4999"], 4999, 500)
