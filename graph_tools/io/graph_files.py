"""Node and edge files under their own names, such as `got-edges.csv`, and several of each kind."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.texts import matches_any
from graphwright.graph_tools.io.contents import (
    ENDS,
    ID,
    RELATION,
    SOURCE,
    TARGET,
    TYPE,
    find_name,
    paired_ends,
)
from graphwright.graph_tools.io.decoding import text_head
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.headerless import name_columns
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.tables import TABLE_SUFFIXES, table_format
from graphwright.graph_tools.io.text_table import TextTable

_EDGES = {
    "edges",
    "edge",
    "edgelist",
    "links",
    "link",
    "relationships",
    "relations",
    "rels",
    "triples",
    "contacts",
}
_NODES = {"nodes", "node", "nodelist", "entities", "vertices", "vertex"}
_NOISE = {"final", "create", "part", "list"}
_NAMING = re.compile(r"(?i)name$|email|phone|(^|_)id$")
_GREMLIN = {"~id": "id", "~from": "source", "~to": "target"}
_DECLARED = re.compile(r"(?i):(string|int|long|short|byte|float|double|bool|boolean|date)(\(\w+\))?(\[\])?$")


def tables_in(folder: Path, also: tuple[str, ...] = ()) -> list[Path]:
    """Without hidden files, a spreadsheet's lock files, and notes."""
    files = (
        path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$")) and path.is_file()
    )
    return [
        f
        for f in files
        if suffix_of(f) in (*TABLE_SUFFIXES, *also) and _words(f)[:1] not in (["readme"], ["license"])
    ]


def is_edge_file(path: Path) -> bool:
    return not _EDGES.isdisjoint(_words(path)) or b"~from" in _top(path)


def is_node_file(path: Path) -> bool:
    named = not _NODES.isdisjoint(_words(path)) or b"~id" in _top(path)
    return path.is_file() and named and not is_edge_file(path)


def parts_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The node files and the edge files. Without the second, there are neither."""
    files = tables_in(folder)
    edges = [path for path in files if is_edge_file(path) and _may_hold_edges(path, len(files))]
    return (list(filter(is_node_file, files)), edges) if edges else ([], [])


def _may_hold_edges(path: Path, files: int) -> bool:
    """Among many tables, `links.csv` is more often one of them than a list of edges."""
    words = re.findall(r"\w+", _top(path).decode())
    if table_format(path) != "csv" or find_name(words, SOURCE):
        return True
    if files < 3 and (paired_ends(words) or len(words) < 3 or not any(map(_NAMING.search, words))):
        return True
    return all(is_edge_file(other) or is_node_file(other) for other in tables_in(path.parent))


def _words(path: Path) -> list[str]:
    stem = path.name[: path.name.lower().rindex(suffix_of(path))] if suffix_of(path) else path.name
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem).lower())


def _top(path: Path) -> bytes:
    return text_head(path).partition(b"\n")[0] if TABLE_SUFFIXES.get(suffix_of(path)) == "csv" else b""


def stacked(tables: Mapping[Path, TextTable], kind: str) -> TextTable:
    """One table. `kind` is "type" or "relation"; where a file has no column for it, its name says it."""
    parts = [_from_gremlin(table, kind) for table in tables.values()]
    headings = [name for table in tables.values() if _is_gremlin(table) for name in table.columns]
    if len(parts) == 1:
        return _as_declared(parts[0], kind, headings)
    own = [[word for word in _words(path) if word not in _EDGES | _NODES | _NOISE] for path in tables]
    labels = ["_".join(word for word in words if not all(word in other for other in own)) for words in own]
    parts = [_with_usual_names(part, kind, label) for part, label in zip(parts, labels, strict=True)]
    columns = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        pieces = (
            part.columns.get(name, pa.chunked_array([pa.nulls(len(part), pa.string())])) for part in parts
        )
        columns[name] = pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pa.string())
    starts = list(accumulate(map(len, parts), initial=0))

    def part_of(row: int) -> int:
        return int(np.searchsorted(starts, row, "right")) - 1

    def line_of(row: int) -> int:
        return parts[part_of(row)].line_of(row - starts[part_of(row)])

    origin = " + ".join(str(part.path) for part in parts[:3]) + " and more" * (len(parts) > 3)
    table = TextTable(origin, columns, True, line_of, all(part.decimal_comma for part in parts))
    return _as_declared(replace(table, path_of=lambda row: parts[part_of(row)].path), kind, headings)


def _with_usual_names(table: TextTable, kind: str, label: str) -> TextTable:
    table = table if table.has_header or kind == "type" else name_columns(table)
    if kind == "type":
        roles = {table.find(*ID) or next(iter(table.columns)): "id", table.find(*TYPE): kind}
    else:
        ends = next(((a, b) for a, b in ENDS if table.find(a) and table.find(b)), None)
        source, target = (
            (table.require(end) for end in ends) if ends else (table.find(*SOURCE), table.find(*TARGET))
        )
        roles = {source: "source", target: "target", table.find(*RELATION): kind}
    columns = {roles.get(name, name): cells for name, cells in table.columns.items()}
    if kind == "type":
        replace(table, columns=columns).filled("id")
    if label:
        columns.setdefault(kind, pa.chunked_array([pa.repeat(label, len(table))]))
    return replace(table, columns=columns)


def _is_gremlin(table: TextTable) -> bool:
    return "~id" in table.columns or "~from" in table.columns


def _gremlin_name(heading: str, kind: str) -> str:
    roles, name = _GREMLIN | {"~label": kind}, _DECLARED.sub("", heading)
    # A property may have the name of a role.
    return roles.get(heading) or (f"{name} (property)" if name in roles.values() else name)


def _from_gremlin(table: TextTable, kind: str) -> TextTable:
    if not _is_gremlin(table):
        return table
    kept = [name for name in table.columns if not (kind == "relation" and name == "~id")]
    return replace(
        table, columns={_gremlin_name(name, kind): table.columns[name] for name in kept}, values={}
    )


def _as_declared(table: TextTable, kind: str, headings: list[str]) -> TextTable:
    """Gremlin's headings say which columns are text and which are lists. A node's labels are a list too."""
    values = dict(table.values)
    for heading in headings:
        if (cells := table.columns.get(name := _gremlin_name(heading, kind))) is None:
            continue
        is_text = ":string" in heading.lower()
        if heading == "~label" and kind == "type" and matches_any(cells, ";|::"):
            values[name] = pc.split_pattern_regex(cells, ";|::")
        elif heading.endswith("[]"):
            lists = pc.split_pattern(pc.replace_substring(cells, "\\;", "\0"), ";").combine_chunks()
            items = pc.replace_substring(lists.flatten(), "\0", ";")
            items = items if is_text else infer_type(name, items, decimal_comma=False)[0]
            values[name] = pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
        elif is_text:
            values[name] = cells
    return replace(table, values=values)
