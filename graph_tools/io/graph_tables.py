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
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, with_undirected
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.adjacency import as_matrix
from graphwright.graph_tools.io.contents import (
    ID,
    NAME,
    RELATION,
    SOURCE,
    TARGET,
    TYPE,
    Contents,
    find_name,
    paired_ends,
)
from graphwright.graph_tools.io.end_kinds import beside, kind_of, nodes_of_ends, qualified
from graphwright.graph_tools.io.ends import Pair, are_usual, end_columns, evident_ends, role_ends
from graphwright.graph_tools.io.excel import Workbook
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.graph_files import is_edge_file, is_node_file, parts_in, stacked, tables_in
from graphwright.graph_tools.io.headerless import EndsNotFound, are_counted, below_numbers, name_columns
from graphwright.graph_tools.io.node_lists import node_list
from graphwright.graph_tools.io.node_tables import count_in, id_column, nodes_of, together
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import STATED, ReadOptions
from graphwright.graph_tools.io.tables import TABLE_SUFFIXES, TextTable, read_table
from graphwright.graph_tools.io.unknown_ends import lone_rows, subject_of, with_blanks_empty, with_whole_ids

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
            if not listed:
                others = (partial(read_table, path) for path in tables_in(folder) if path not in tables)
                if found := node_list(others, next(iter(tables.values()))):
                    listed = {Path(found.path): found}
            note(folder, f"the edges are in {', '.join(path.name for path in tables)}.")
            note(folder, f"the nodes are in {', '.join(path.name for path in listed) or 'no file'}.")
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
        note(edge_file, "the edges run from {!r} to {!r}.".format(*header))
        options = replace(options, source=header[0], target=header[1])
        edges = _edge_table(edge_file, options)
    return contents_of_tables(nodes, edges, options)


def read_edge_file(path: Path, options: ReadOptions) -> Contents:
    table = _edge_table(path, options)
    if (options.source, options.target) == (None, None) and (matrix := as_matrix(table)):
        return matrix
    if is_edge_file(path) and any(map(is_node_file, path.parent.glob(f"*{path.suffix}"))):
        note(path, "this file is read alone. For the nodes beside it too, name the folder.")
    return contents_of_tables(None, stacked({path: table}, "relation"), options)


def with_evident_ends(path: Path, options: ReadOptions) -> ReadOptions | None:
    """For a file whose headings do not say which columns are the ends, but whose columns leave one choice."""
    if options.source or options.target or options.header is False:
        return None
    if (ends := evident_ends(read_table(path, format=options.format))) is None:
        return None
    note(path, "the edges run from {!r} to {!r}. --source-column and --target-column choose.".format(*ends))
    return replace(options, source=ends[0], target=ends[1])


def read_workbook(path: Path, options: ReadOptions) -> Contents:
    book = Workbook(path)
    node_sheet = find_name(book.sheets, NODE_SHEETS)
    sheet = options.sheet or find_name(book.sheets, EDGE_SHEETS)
    edges = _with_header(partial(book.table, sheet, besides=node_sheet), options)
    others = [name for name in book.filled_sheets() if not _is_sheet(edges, name)] if book.sheets[1:] else []
    if node_sheet:
        nodes: TextTable | None = book.table(node_sheet, node_names(options))
    else:
        nodes = node_list((partial(book.table, name) for name in others), edges)
    if unread := [name for name in others if nodes is None or not _is_sheet(nodes, name)]:
        hint = " If one lists the nodes, name it nodes." * (nodes is None)
        note(path, f"sheets not read: {', '.join(unread)}.{hint}")
    if nodes is None and (options.source, options.target) == (None, None) and (matrix := as_matrix(edges)):
        return matrix
    return contents_of_tables(nodes, edges, options)


def _is_sheet(table: TextTable, sheet: str) -> bool:
    return str(table.path).endswith(f"sheet {sheet!r}")


def contents_of_tables(nodes: TextTable | None, edges: TextTable, options: ReadOptions) -> Contents:
    table, ends = _with_ends(edges, options)
    key = "" if nodes is None else id_column(nodes, [table.columns[end] for end in ends], options)
    table, ids = with_whole_ids(table, ends, None if nodes is None else nodes.columns[key])
    if nodes is not None:
        nodes = replace(nodes, columns={**nodes.columns, key: ids})
    known = with_blanks_empty(table, ends, ids)
    lone = lone_rows(known, ends, blanked=known is not table)
    subject = subject_of(known, ends) if nodes is None else None
    if nodes is None and not subject and (chosen := options.id or options.name or options.type):
        raise InputError(
            f"{edges.path}: there is no node table to hold the column {chosen!r}. "
            "Give a folder with nodes.* and edges.*."
        )
    if subject or len(lone):
        listed = None if nodes is None else nodes_of(nodes, key, options)
        return _with_lone_nodes(known, ends, lone, subject, listed, options)
    if nodes is None:
        links, directed = _edges_of(table, ends, options)
        listed, links = nodes_of_ends(table, ends, links)
    else:
        nodes, key, table = _with_ids_by_type(nodes, key, table, ends, options)
        listed, (links, directed) = nodes_of(nodes, key, options), _edges_of(table, ends, options)
    return _unless_empty(Contents(listed, links, directed), edges.path)


def _with_ids_by_type(
    nodes: TextTable, key: str, edges: TextTable, ends: Pair, options: ReadOptions
) -> tuple[TextTable, str, TextTable]:
    """Where each type has its own ids and the edges give their ends' types, ids become `person:1`."""
    kind, types = nodes.find(options.type) if options.type else nodes.find(*TYPE), beside(edges, ends, "type")
    if not kind or not types or len(pc.unique(nodes.columns[key])) == len(nodes):
        return nodes, key, edges
    ids = qualified(nodes.columns[kind], nodes.columns[key])
    if len(pc.unique(ids)) == len(pc.unique(nodes.columns[key])):
        return nodes, key, edges
    note(nodes.path, f"each type has its own ids, so they are written as {ids[0].as_py()}.")
    sides = {end: qualified(own, edges.columns[end]) for end, own in zip(ends, types, strict=True)}
    nodes = replace(nodes, columns={**nodes.columns, key: ids})
    return nodes, key, replace(edges, columns={**edges.columns, **sides})


def _with_lone_nodes(
    table: TextTable,
    ends: Pair,
    lone: Indices,
    subject: str | None,
    listed: NodeColumns | None,
    options: ReadOptions,
) -> Contents:
    """A row with one end is a node. If every row is about one node, the other columns are the nodes'."""
    whole, own = table.only(np.delete(np.arange(len(table)), lone)), table.only(lone)
    filled = [name for name in table.columns if name not in ends and own.columns[name].null_count < len(own)]
    if not filled and are_usual(table, *ends):
        subject = None
    bare = NodeColumns(
        pc.coalesce(*(own.columns[end] for end in ends)),
        attributes={
            name + " (no edge)" * bool(listed and name in listed.attributes): table.typed(name).take(lone)
            for name in ([] if subject else filled)
        },
        place=own.where,
    )
    if listed is not None:
        return Contents(together(listed, bare), *_edges_of(whole, ends, options))
    if subject:
        note(table.path, f"each row is one {subject!r}, so its other columns describe that node.")
        columns = {name: table.columns[name] for name in table.columns if name != options.relation}
        listed = nodes_of(replace(table, columns=columns), subject, options)
        usual = are_usual(table, *ends)
        # The top of `child` and `parent` is no child.
        is_kind = not (usual or paired_ends(ends) or find_name([kind_of(subject)], (*ID, *NAME, "infectee")))
        if listed.types is None and is_kind:
            listed = replace(listed, types=pa.repeat(kind_of(subject), len(table)))
        # What no lone row has may as well describe the edge.
        kept = [n for n in table.columns if n in (*ends, options.relation) or (len(lone) and n not in filled)]
        whole = whole if usual else replace(whole, columns={name: whole.columns[name] for name in kept})
    links, directed = _edges_of(whole, ends, options)
    typed, links = nodes_of_ends(whole, ends, links)
    if links.sources is not whole.columns[ends[0]] and typed is not None:
        raise InputError(f"{own.where(0)}: this row has one end. Fill in the other, or remove the row.")
    listed = listed or bare
    # The nodes that only the edges name are no surprise here.
    named = pc.unique(pa.chunked_array([*links.sources.chunks, *links.targets.chunks], pa.string()))
    rest = typed or NodeColumns(named.filter(pc.invert(pc.is_in(named, listed.ids))))
    return Contents(together(listed, rest), links, directed)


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
    top = [column[0].as_py() or "" for column in columns]
    pairs = paired_ends(top) or role_ends(top)
    # Above `n3` and `n4`, `n1` and `n2` are nodes too.
    stems = pa.array([name[:-1] for pair in pairs[:1] for name in pair])
    if not pairs or any(count_in(_without_ending(column[1:1000]), stems) for column in columns):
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
        if count_in(column[:1], ids) or count_in(column, ids) < len(edges) - 1:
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


def _with_ends(table: TextTable, options: ReadOptions) -> tuple[TextTable, Pair]:
    has_header = table.has_header
    if not has_header and _by_position(options):
        table = _named_by_position(below_numbers(table), options)
    elif not has_header or (are_counted(table.columns) and not (options.source or options.target)):
        table = name_columns(table)
    if options.source or options.target:
        source, target = (table.require(*usual) for usual in edge_names(options))
        if source == target:
            raise InputError(f"{table.path}: {source!r} cannot be both the source and the target column.")
    else:
        source, target = end_columns(table)
    first = next(iter(table.columns.values()))
    marks = pc.starts_with(first, "# ")
    is_text = table.unit == "line" and not table.values
    if is_text and STATED.get().header is None and pc.any(marks).as_py() and not pc.all(marks).as_py():
        raise InputError(
            f"{table.where(pc.index(marks, True).as_py())}: this may be a comment or an edge. "
            f"Remove it, or pass --{'no-' * (not has_header)}header to read every row as an edge."
        )
    return table, (source, target)


def _edges_of(table: TextTable, ends: Pair, options: ReadOptions) -> tuple[EdgeColumns, bool | None]:
    source, target = ends
    used = [source, target]
    ways = _stated_ways(table)
    if ways is not None:
        used.append(table.require("type"))
    candidates = (table.find(usual) for usual in RELATION)
    relation = next((name for name in candidates if name and _is_relation(table, name, used)), None)
    if STATED.get().header and not (options.source or are_usual(table, *ends) or paired_ends(ends)):
        # As in a file with no header, words between the two ends are the relation.
        names = list(table.columns)
        relation = relation or (names[1] if names[::2] == used and len(names) == 3 else None)
    relation = table.require(options.relation) if options.relation else relation
    rivals = [name for usual in RELATION if (name := table.find(usual)) and name not in (*used, relation)]
    if relation and rivals and not options.relation:
        note(table.path, f"the relations are in {relation!r}, not {rivals[0]!r}. --relation-column chooses.")
    attributes = {name: table.typed(name) for name in table.columns if name not in (*used, relation)}
    relations = table.columns[relation] if relation else None
    usual = {table.find(name) for name in (*SOURCE, *TARGET)}
    nouns = all(end not in usual and end.replace(" ", "").isalpha() for end in (source, target))
    kinds = (source, target) if nouns and table.has_header else None
    edges = EdgeColumns(table.filled(source), table.filled(target), relations, attributes, kinds)
    if ways is None or ways.all() or not ways.any():
        return edges, None if ways is None else bool(ways.all())
    edges, said = with_undirected(edges, ~ways)
    note(table.path, said[0].lower() + said[1:])
    return edges, True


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
    return name != table.find("label") or not matches_all(column, r"^[-\d.,]+$")
