from dataclasses import replace
from datetime import date, datetime

import networkx as nx
import pyarrow as pa
import pytest

import graphwright as gw


def test_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    (tmp_path / "link.csv").symlink_to("edges.csv")
    graph = gw.load("link.csv")
    assert graph.name == gw.load(graph, directed=True).name == str(tmp_path.resolve() / "edges.csv")
    assert gw.load(nx.Graph([(1, 2)], name="pair")).name == "pair"
    assert gw.load(nx.Graph([(1, 2)])).name is None


def test_the_fingerprint_follows_everything_but_the_name(space):
    assert replace(space, name="other").fingerprint == space.fingerprint
    reversible = (
        "ids",
        "names",
        "node_types",
        "type_names",
        "sources",
        "targets",
        "relations",
        "relation_names",
    )
    changes = [{name: getattr(space, name)[::-1]} for name in reversible]
    changes += [{}, {"directed": False}, {"node_attributes": {}}, {"edge_attributes": {"x": space.ids}}]
    assert len({replace(space, **change).fingerprint for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("x", ""),
        (1, 2),
        (0.5, 1.5),
        (True, False),
        (date(2020, 1, 1), date(2020, 1, 2)),
        (datetime(2020, 1, 1, 1), datetime(2020, 1, 1, 2)),
        (["x", None], []),
    ],
)
def test_the_fingerprint_sees_values_and_not_their_layout(a, b):
    graph = gw.load(nx.path_graph(3))

    def of(column):
        return replace(graph, node_attributes={"x": column}).fingerprint

    for values in ([a, None, b], [a, b, b]):
        assert of(pa.array(values)) == of(pa.array([b, *values, a])[1:4])
    columns = ([a, None, b], [a, b, None], [b, None, a], [a, b, b], [b, a, b], [None] * 3)
    assert len({of(pa.array(values)) for values in columns}) == len(columns)
