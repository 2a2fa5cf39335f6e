import dataclasses
import datetime as dt

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import graphwright as gw


@pytest.fixture
def tiny():
    """The graph in tests/fixtures/store-v1, with every kind of attribute."""
    graph = nx.MultiDiGraph()
    graph.add_node("p:007", name="Zoë Quill", type="person", born=dt.date(1990, 1, 2), tags=["a", "b"])
    graph.add_node("p:7", name="Amir Stone", type="person", active=True, **{"a/../b": "odd"})
    graph.add_node("NA", name="北京 Press", type="firm", staff=12, share=0.5)
    graph.add_edge("p:007", "NA", relation="works_at", since=dt.datetime(2020, 3, 4, 5, 6))
    graph.add_edge("p:7", "NA", relation="works_at")
    graph.add_edge("NA", "NA", relation="owns")
    return gw.load(graph)


@pytest.fixture
def content():
    """Everything that a graph holds, as plain values. What a store keeps ready is also derived afresh."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, np.ndarray):
            return value.tolist()
        return (str(value.type), value.to_pylist()) if isinstance(value, pa.Array) else value

    def derived(graph):
        return graph.fingerprint, graph.schema, plain(graph.degrees), plain(graph.name_index.arrays())

    def of(graph):
        assert derived(graph) == derived(dataclasses.replace(graph))
        return {f.name: plain(getattr(graph, f.name)) for f in dataclasses.fields(graph) if f.name != "name"}

    return of
