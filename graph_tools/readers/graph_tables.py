"""Graphs kept as tables: a folder of nodes and edges, or an edge table alone."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.build import Column, Edges, Nodes
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.readers.contents import (
    ENDS,
    ID,
    NAME,
    RELATION,
    SOURCE,
    TARGET,
    Contents,
    describe_nodes,
)
from graphwright.graph_tools.readers.headerless import name_columns
from graphwright.graph_tools.readers.tables import TextTable, read_table

_SUFFIXES = (".csv", ".tsv", ".txt")


def read_folder(folder: Path) -> Contents:
    edge_file, node_file = _table_in(folder, "edges"), _table_in(folder, "nodes")
    if edge_file is None:
        files = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        raise InputError(
            f"{folder}: the folder has no edge table, such as edges.csv. "
            + (f"Add one, or name one of its files: {', '.join(files[:10])}." if files else "It is empty.")
        )
    edges, directed = _read_edges(edge_file)
    nodes = _read_nodes(node_file, edges) if node_file else None
    return _unless_empty(Contents(nodes, edges, directed), edge_file)


def read_edge_file(path: Path) -> Contents:
    return _unless_empty(Contents(None, *_read_edges(path)), path)


def _unless_empty(contents: Contents, path: Path) -> Contents:
    if not len(contents.edges.sources) and not (contents.nodes and len(contents.nodes.ids)):
        raise InputError(f"{path}: the file has a header and no rows, so the graph is empty.")
    return contents


def _table_in(folder: Path, stem: str) -> Path | None:
    found = sorted(path for path in folder.iterdir() if path.name.lower().startswith(f"{stem}."))
    tables = [path for path in found if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]
    # A table in some other format is tried, and so refused aloud, unless it is a spare copy.
    found = tables or found
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise InputError(f"{folder}: {names} could each hold the {stem}. Keep one of them.")
    return found[0] if found else None


def _read_edges(path: Path) -> tuple[Edges, bool | None]:
    table = read_table(path, expected=(SOURCE, TARGET), header_optional=True)
    if not table.has_header:
        table = name_columns(table)
    source, target = _end_columns(table)
    used = [source, target]
    directed = _stated_direction(table)
    if directed is not None:
        used.append(table.require("type"))
    candidates = (table.find(usual) for usual in RELATION)
    relation = next((name for name in candidates if name and _is_relation(table, name, used)), None)
    attributes = {name: table.typed(name) for name in table.columns if name not in (*used, relation)}
    relations = table.columns[relation] if relation else None
    return Edges(table.filled(source), table.filled(target), relations, attributes), directed


def _end_columns(table: TextTable) -> tuple[str, str]:
    """Names that belong together win: beside `subject` and `object`, `source` says where a fact is from."""
    found = ((table.find(source), table.find(target)) for source, target in ENDS)
    pairs = [(source, target) for source, target in found if source and target]
    if len(pairs) > 1:
        log.warning("%s: the edges run from %r to %r, not from %r to %r.", table.path, *pairs[0], *pairs[1])
    return pairs[0] if pairs else (table.require(*SOURCE), table.require(*TARGET))


def _stated_direction(table: TextTable) -> bool | None:
    """Gephi's `Type` column says "Directed" or "Undirected", and is no relation."""
    name = table.find("type")
    if name is None:
        return None
    values = pc.utf8_lower(pc.unique(table.columns[name])).to_pylist()
    return {frozenset({"directed"}): True, frozenset({"undirected"}): False}.get(frozenset(values))


def _is_relation(table: TextTable, name: str, used: list[str]) -> bool:
    column = table.columns[name]
    if name in used or column.null_count == len(column):
        return False
    # A label of numbers is a class or a score to predict.
    return name != table.find("label") or not pc.all(pc.match_substring_regex(column, r"^[-\d.,]+$")).as_py()


def _read_nodes(path: Path, edges: Edges) -> Nodes:
    table = read_table(path, expected=[(*ID, *NAME)])
    key = _id_column(table, edges)
    others = [name for name in table.columns if name != key or name == table.find("title")]
    return describe_nodes(table.filled(key), others, table.columns.__getitem__, table.typed)


def _id_column(table: TextTable, edges: Edges) -> str:
    """The column with a usual name or, failing that, the one whose values the edges use."""
    if name := table.find(*ID):
        return name
    ends = pa.chunked_array([*edges.sources[:1000].chunks, *edges.targets[:1000].chunks], pa.string())
    # A header that is itself an end of an edge is really the first node.
    if not _count_in(ends, pa.array(list(table.columns)[:1])):
        candidates = dict.fromkeys([table.find(*NAME), table.find("title"), next(iter(table.columns))])
        counts = {name: _count_in(ends, table.columns[name]) for name in candidates if name}
        best = max(counts, key=counts.__getitem__)
        if counts[best] > len(ends) / 2 or best == table.find(*NAME):
            return best
    return table.require(*ID)


def _count_in(cells: Column, values: Column) -> int:
    return int(pc.sum(pc.is_in(cells, pc.unique(values))).as_py() or 0)
