import networkx as nx
import pytest

MARKUP = '<img src=x onerror="document.title=1"></script><!-- $data'


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """Has a hub, namesakes, markup in a name and in an attribute, and labels of which one is hidden."""
    graph = nx.DiGraph()
    for club in ("Chess", "Rowing", "Choir", "Pottery"):
        graph.add_node(club.lower(), name=club, type="club", founded=1900 + len(club))
    people = {"ada": "Ada", "bob": "Bob", "odd": MARKUP, "sam1": "Sam Lee", "sam2": "Sam Lee", "eve": "Eve"}
    for at, (node, name) in enumerate(people.items()):
        known = {"label": ("calm", "sporty")[at % 2], "split": "test" if node == "eve" else "train"}
        graph.add_node(node, name=name, type="person", motto=f"<b>{node}</b>", **known)
        graph.add_edge(node, ("chess", "rowing")[at % 2], relation="joined")
    graph.add_edge("eve", "bob", relation="coaches")
    graph.add_edge("ada", "eve", relation="coaches")
    for n in range(520):
        graph.add_node(f"s{n}", name=f"Singer {n}", type="person")
        graph.add_edge(f"s{n}", "choir", relation="joined")
    path = tmp_path_factory.mktemp("town") / "town.graphml"
    nx.write_graphml(graph, path)
    return path
