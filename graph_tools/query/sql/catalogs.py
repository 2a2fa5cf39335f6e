"""The catalog of each graph, made once."""

from __future__ import annotations

from weakref import WeakKeyDictionary, proxy

from graphwright.graph_tools.graph.build import HALVED
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.sql.catalog import Catalog
from graphwright.graph_tools.query.sql.one_table import OneTable, is_of_one_kind
from graphwright.graph_tools.query.sql.own_tables import OwnTables

_catalogs: WeakKeyDictionary[Graph, Catalog] = WeakKeyDictionary()


def catalog_of(graph: Graph) -> Catalog:
    as_read = graph.tables and HALVED not in graph.notes and not graph.as_written.respelled
    if (graph := graph.unified) not in _catalogs:
        kind = OwnTables if as_read else OneTable if is_of_one_kind(graph) else Catalog
        _catalogs[graph] = kind(proxy(graph))
    return _catalogs[graph]
