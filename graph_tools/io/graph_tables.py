"""Graphs kept as tables: a folder of nodes and edges, or an edge table alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.io.adjacency import as_matrix
from graphwright.graph_tools.io.contents import (
    ID,
    NAME,
    RELATION,
    SOURCE,
    TARGET,
    Contents,
    describe_nodes,
    find_name,
    paired_ends,
)
from graphwright.graph_tools.io.ends import end_columns, warn_of_shared_numbers, without_roots
from graphwright.graph_tools.io.excel import Workbook
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.graph_files import is_edge_file, is_node_file, parts_in, stacked
from graphwright.graph_tools.io.headerless import EndsNotFound, name_columns
from graphwright.graph_tools.io.options import STATED, ReadOptions
from graphwright.graph_tools.io.tables import TABLE_SUFFIXES, TextTable, read_table
from graphwright.graph_tools.progress import log

NODE_SHEETS = ("nodes", "vertices", "node", "node_list", "entities", "elements")
EDGE_SHEETS = ("edges", "links", "relationships", "relations", "edge", "edge_list", "connections", "triples")

Headings = tuple[tuple[str, ...], ...]

_ROWS_TO_TELL = 5
_WAYS = {"directed": True, "undirected": False, "mutual": False}


def read_folder(folder: Path, options: ReadOptions) -> Contents:
    edge_file, node_file = _table_in(folder, "edges"), _table_in(folder, "nodes")
    if edge_file is None or node_file is None:
        node_files, edge_files = parts_in(folder)
        if node_files or (edge_files and edge_file is None):
            tables = {path: _edge_table(path, options) for path in ([edge_file] if edge_file else edge_files)}
            listed = {path: read_table(path, expected=node_names(options)) for path in node_files}
            log.info("%s: the edges are in %s.", folder, ", ".join(path.name for path in tables))
            log.info("%s: the nodes are in %s.", folder, ", ".join(path.name for path in listed) or "no file")
            return contents_of_tables(
                stacked(listed, "type") if listed else None, stacked(tables, "relation"), options
            )
    if edge_file is None:
        files = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        raise EndsNotFound(
            f"{folder}: the folder has no edge table, such as edges.csv, and no related tables. "
            + (f"Add one, or name one of its files: {', '.join(files[:10])}." if files else "It is empty.")
        )
    edges = _edge_table(edge_file, options)
    nodes = read_table(node_file, expected=node_names(options), format=options.format) if node_file else None
    if nodes and not options.source and (header := _unusual_header(edges, nodes)):
        log.warning("%s: the edges are read as running from %r to %r.", edge_file, *header)
        options = replace(options, source=header[0], target=header[1])
        edges = _edge_table(edge_file, options)
    return contents_of_tables(nodes, edges, options)


def read_edge_file(path: Path, options: ReadOptions) -> Contents:
    table = _edge_table(path, options)
    if (options.source, options.target) == (None, None) and (matrix := as_matrix(table)):
        return matrix
    if is_edge_file(path) and any(map(is_node_file, path.parent.glob(f"*{path.suffix}"))):
        log.info("%s is read alone. For the nodes beside it too, name the folder.", path)
    return contents_of_tables(None, stacked({path: table}, "relation"), options)


def read_workbook(path: Path, options: ReadOptions) -> Contents:
    book = Workbook(path)
    node_sheet = find_name(book.sheets, NODE_SHEETS)
    sheet = options.sheet or find_name(book.sheets, EDGE_SHEETS)
    edges = _with_header(partial(book.table, sheet, besides=node_sheet), options)
    if not node_sheet and (options.source, options.target) == (None, None) and (matrix := as_matrix(edges)):
        return matrix
    nodes = book.table(node_sheet, node_names(options)) if node_sheet else None
    if not node_sheet and not options.sheet and len(book.sheets) > 1:
        log.warning("%s: only this sheet is read. If another lists the nodes, name it nodes.", edges.path)
    return contents_of_tables(nodes, edges, options)


def contents_of_tables(nodes: TextTable | None, edges: TextTable, options: ReadOptions) -> Contents:
    if nodes is None and (chosen := options.id or options.name or options.type):
        raise InputError(
            f"{edges.path}: there is no node table to hold the column {chosen!r}. "
            "Give a folder with nodes.* and edges.*."
        )
    links, directed = _edges_of(edges, options)
    listed = None if nodes is None else _nodes_of(nodes, links, options)
    return _unless_empty(Contents(listed, links, directed), edges.path)


def edge_names(options: ReadOptions) -> Headings:
    return ((options.source,) if options.source else SOURCE, (options.target,) if options.target else TARGET)


def node_names(options: ReadOptions) -> list[tuple[str, ...]]:
    return [(options.id,) if options.id else (*ID, *NAME, *filter(None, [options.name]))]


def _by_position(options: ReadOptions) -> bool:
    return all(name and name.isdecimal() for name in (options.source, options.target))


def _headings(options: ReadOptions) -> Headings:
    # Looked for as names, 1 and 2 would turn the edge from node 1 to node 2 into a header.
    return (SOURCE, TARGET) if _by_position(options) else edge_names(options)


def _named_by_position(table: TextTable, options: ReadOptions) -> TextTable:
    roles = {f"column {n}": n for n in (options.source, options.target, options.relation) if n}
    others = [name for name in table.columns if name not in roles]
    if len(others) == 1 and table.typed(others[0]).type in (pa.int64(), pa.float64()):
        roles[others[0]] = "weight"
    return replace(table, columns={roles.get(name, name): cells for name, cells in table.columns.items()})


def _may_lack_header(options: ReadOptions) -> bool:
    return _by_position(options) or not (options.source or options.target or options.relation)


def _edge_table(path: Path, options: ReadOptions) -> TextTable:
    def read(expected: Headings, header_optional: bool) -> TextTable:
        return read_table(
            path,
            expected=expected,
            header_optional=header_optional,
            format=options.format,
            sheet=options.sheet,
        )

    return _with_header(read, options)


def _with_header(read: Callable[[Headings, bool], TextTable], options: ReadOptions) -> TextTable:
    """A first row that names a pair of ends is the header, unless the nodes below are named like it."""
    table = read(_headings(options), _may_lack_header(options))
    if table.has_header or not len(table) or _by_position(options) or STATED.get().header is False:
        return table
    columns = list(table.columns.values())
    pairs = paired_ends(column[0].as_py() or "" for column in columns)
    # Above `n3` and `n4`, `n1` and `n2` are nodes too.
    stems = pa.array([name[:-1] for pair in pairs[:1] for name in pair])
    if not pairs or any(_count_in(_without_ending(column[1:1000]), stems) for column in columns):
        return table
    return read(tuple((name,) for name in pairs[0]), False)


def _without_ending(cells: Column) -> Column:
    return pc.replace_substring_regex(cells, r"(\d+|.)$", "", max_replacements=1)


def _unusual_header(edges: TextTable, nodes: TextTable) -> tuple[str, str] | None:
    """A first row of two strangers, above rows that hold only listed nodes, names the columns."""
    if edges.has_header or len(edges.columns) != 2 or len(edges) <= _ROWS_TO_TELL:
        return None
    first, second = (column[0].as_py() or "" for column in edges.columns.values())
    if first == second or not all(any(map(str.isalpha, cell)) for cell in (first, second)):
        return None
    ids = nodes.columns[nodes.find(*ID) or next(iter(nodes.columns))]
    for column in edges.columns.values():
        if _count_in(column[:1], ids) or _count_in(column, ids) < len(edges) - 1:
            return None
    return first, second


def _unless_empty(contents: Contents, path: Path | str) -> Contents:
    if not len(contents.edges.sources) and not (contents.nodes and len(contents.nodes.ids)):
        raise InputError(f"{path}: the file has a header and no rows, so the graph is empty.")
    return contents


def _table_in(folder: Path, stem: str) -> Path | None:
    found = sorted(path for path in folder.iterdir() if path.name.lower().startswith(f"{stem}."))
    tables = [path for path in found if suffix_of(path) in TABLE_SUFFIXES]
    # A table in some other format is tried, and so refused aloud, unless it is a spare copy.
    found = tables or found
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise InputError(f"{folder}: {names} could each hold the {stem}. Keep one of them.")
    return found[0] if found else None


def _edges_of(table: TextTable, options: ReadOptions) -> tuple[EdgeColumns, bool | None]:
    if not table.has_header:
        table = _named_by_position(table, options) if _by_position(options) else name_columns(table)
    if options.source or options.target:
        source, target = (table.require(*usual) for usual in edge_names(options))
        if source == target:
            raise InputError(f"{table.path}: {source!r} cannot be both the source and the target column.")
    else:
        source, target = end_columns(table)
    table = without_roots(table, source, target)
    warn_of_shared_numbers(table, source, target)
    used = [source, target]
    ways = _stated_ways(table)
    if ways is not None:
        used.append(table.require("type"))
    candidates = (table.find(usual) for usual in RELATION)
    relation = next((name for name in candidates if name and _is_relation(table, name, used)), None)
    relation = table.require(options.relation) if options.relation else relation
    rivals = [name for usual in RELATION if (name := table.find(usual)) and name not in (*used, relation)]
    if relation and rivals and not options.relation:
        log.info(
            "%s: the relations are in %r, not %r. --relation-column chooses.", table.path, relation, rivals[0]
        )
    attributes = {name: table.typed(name) for name in table.columns if name not in (*used, relation)}
    relations = table.columns[relation] if relation else None
    usual = {table.find(name) for name in (*SOURCE, *TARGET)}
    nouns = all(end not in usual and end.replace(" ", "").isalpha() for end in (source, target))
    kinds = (source, target) if nouns and table.has_header else None
    edges = EdgeColumns(table.filled(source), table.filled(target), relations, attributes, kinds)
    if ways is None or ways.all() or not ways.any():
        return edges, None if ways is None else bool(ways.all())
    return _both_ways(edges, np.flatnonzero(~ways), table), True


def _both_ways(edges: EdgeColumns, rows: Indices, table: TextTable) -> EdgeColumns:
    log.warning("%s: among directed edges, %s go both ways.", table.path, counted(len(rows), "edge"))
    every = np.concatenate([np.arange(len(table)), rows])
    sources, targets = (
        pa.chunked_array([*near.chunks, *far.take(rows).chunks])
        for near, far in ((edges.sources, edges.targets), (edges.targets, edges.sources))
    )
    relations = None if edges.relations is None else edges.relations.take(every)
    return EdgeColumns(
        sources, targets, relations, {name: c.take(every) for name, c in edges.attributes.items()}
    )


def _stated_ways(table: TextTable) -> NDArray[np.bool_] | None:
    """Gephi's `Type` column says whether each edge is "Directed" or "Undirected", and is no relation."""
    name = table.find("type")
    values = (
        set() if name is None else set(pc.utf8_lower(pc.unique(table.columns[name])).drop_null().to_pylist())
    )
    if name is None or not values or not values <= set(_WAYS) or values == {"mutual"}:
        return None
    directed = pc.equal(pc.utf8_lower(table.columns[name]), "directed").fill_null("directed" in values)
    return np.asarray(directed.to_numpy(), bool)


def _is_relation(table: TextTable, name: str, used: list[str]) -> bool:
    column = table.columns[name]
    if name in used or column.null_count == len(column):
        return False
    # A label of numbers is a class or a score to predict.
    return name != table.find("label") or not pc.all(pc.match_substring_regex(column, r"^[-\d.,]+$")).as_py()


def _nodes_of(table: TextTable, edges: EdgeColumns, options: ReadOptions) -> NodeColumns:
    key = table.require(options.id) if options.id else _id_column(table, edges)
    chosen = [table.require(name) for name in (options.name, options.type) if name]
    others = [name for name in table.columns if name != key or name in (table.find("title"), *chosen)]
    return describe_nodes(table.filled(key), others, table.columns.__getitem__, table.typed, options)


def _id_column(table: TextTable, edges: EdgeColumns) -> str:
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
