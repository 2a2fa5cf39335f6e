"""Neo4j's bulk CSV: files with `:ID` and `:LABEL`, and files with `:START_ID`, `:END_ID` and `:TYPE`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns
from graphwright.graph_tools.io.contents import Contents, chosen_name
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.elements import nodes_of
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.tables import TextTable, parse_table
from graphwright.graph_tools.io.typed_tables import as_typed
from graphwright.graph_tools.progress import log

_MARK = re.compile(rb':(START_ID|ID)(\([^)]*\))?(\{[^}]*\})?["\s]*?([,;\t|\r\n]|\Z)', re.IGNORECASE)
_FIELD = re.compile(r"(?P<name>.*?):(?P<kind>\w+(\[\])?)(\((?P<space>.*?)\))?(\{(?P<settings>.*)\})?")
_HEADER_FILE = re.compile(r"[-_.]?headers?[-_.]?", re.IGNORECASE)
_ROLES = ("id", "start_id", "end_id", "label", "type", "ignore")
_TYPES = {
    **dict.fromkeys(("int", "long", "short", "byte"), pa.int64()),
    **dict.fromkeys(("float", "double"), pa.float64()),
    **dict.fromkeys(("string", "char"), pa.string()),
    "boolean": pa.bool_(),
}


@dataclass(frozen=True)
class _Part:
    """One file. `ends` has the ids, and the id space, of `id` or of `start_id` and `end_id`."""

    ends: dict[str, tuple[Column, str]]
    kinds: Column
    columns: dict[str, Column]


def fits(path: Path) -> bool:
    marks = {_mark(file) for file in _files(path)}
    return b"START_ID" in marks


def read_neo4j(path: Path, options: ReadOptions) -> Contents:
    parts = [_part(table) for table in _tables(path)]
    nodes, edges = ([part for part in parts if role in part.ends] for role in ("id", "start_id"))
    if not edges:
        raise InputError(f"{path}: no file has the columns :START_ID and :END_ID.")
    spaces: dict[str, list[Any]] = {}
    for ids, space in (end for part in parts for end in part.ends.values()):
        spaces.setdefault(space, []).extend(ids.chunks)
    distinct = [pc.unique(pa.chunked_array(chunks, pa.string())) for chunks in spaces.values()]
    clash = len(pc.unique(pa.chunked_array(distinct))) < sum(map(len, distinct))
    if clash:
        log.info("%s: id spaces share ids, so each id starts with its space, as in Person:1.", path)

    def ids_of(group: list[_Part], role: str) -> Column:
        ends = (part.ends[role] for part in group)
        return _chain([pc.binary_join_element_wise(s, ids, ":") if clash and s else ids for ids, s in ends])

    listed = None
    if nodes:
        listed = nodes_of(ids_of(nodes, "id"), _joined(nodes), _chain([p.kinds for p in nodes]), options)
    columns, relations = _joined(edges), _chain([part.kinds for part in edges])
    if name := chosen_name(columns, options.relation, (), "edge's relation"):
        relations = columns.pop(name).cast(pa.string())
    attributes = {name: as_typed(name, column) for name, column in columns.items()}
    return Contents(
        listed, EdgeColumns(ids_of(edges, "start_id"), ids_of(edges, "end_id"), relations, attributes), True
    )


def _files(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [
        f for f in files if suffix_of(f) in (".csv", ".tsv") and not f.name.startswith(".") and f.is_file()
    ]


def _mark(file: Path) -> bytes | None:
    # A title may stand above the header.
    top = text_head(file).splitlines()[:5]
    marks = {match[1].upper() for line in top for match in _MARK.finditer(line)}
    return max(marks, default=None)


def _tables(path: Path) -> Iterator[TextTable]:
    """`people_header.csv` heads `people.csv`, `people-part1.csv` and so on."""
    files = _files(path) if path.is_dir() else [path]
    headed = [file for file in files if _mark(file)]
    headers = {
        _HEADER_FILE.sub("", f.name.rsplit(suffix_of(f), 1)[0]): f
        for f in headed
        if _HEADER_FILE.search(f.name)
    }
    expected = [[":ID", ":START_ID"]]
    for file in files:
        stems = [stem for stem in headers if file.name.startswith(stem)]
        if file in headed:
            table = parse_table(read_text(file), file, expected)
            if len(table) or file not in headers.values():
                yield table
        elif stems:
            top = read_text(headers[max(stems, key=len)]).strip() + b"\n"
            yield parse_table(read_text(file), file, expected, top=top)
        else:
            log.warning("%s is skipped: it has no :ID or :START_ID column, and no header file.", file)


def _part(table: TextTable) -> _Part:
    ends, columns = {}, {}
    kinds = pa.chunked_array([pa.nulls(len(table), pa.string())])
    labels: list[Column] = []
    for heading, cells in table.columns.items():
        field = _FIELD.fullmatch(heading)
        name, kind = (field["name"], field["kind"].lower()) if field else (heading, "")
        if field and kind in _ROLES[:3]:
            if kind in ends:
                raise InputError(f"{table.path}: it has two :{kind.upper()} columns. Join them into one.")
            ends[kind] = table.filled(heading), field["space"] or ""
            if name and kind == "id" and name.lower() != "id":
                columns[name] = cells
            if label := re.search(r"label\s*:\s*['\"]?(\w+)", field["settings"] or ""):
                kinds = pc.coalesce(kinds, label[1])
        elif kind == "label":
            labels.append(cells)
        elif kind == "type":
            kinds = cells
        elif kind.removesuffix("[]") in _TYPES:
            columns[name] = _declared(table, heading, kind)
        elif kind != "ignore":
            known = re.fullmatch(r"(local)?(date|time|datetime)(\[\])?|duration|point", kind)
            columns[name if known else heading] = table.typed(heading)
    if labels:
        lists = pc.split_pattern(pc.binary_join_element_wise(*(c.fill_null("") for c in labels), ";"), ";")
        names = [[label.strip() for label in row if label.strip()] for row in lists.to_pylist()]
        kinds = pc.coalesce(
            pa.chunked_array([[row[0] if row else None for row in names]], pa.string()), kinds
        )
        if any(row[1:] for row in names):
            columns.setdefault("labels", pa.chunked_array([[row if row[1:] else None for row in names]]))
    if set(ends) not in ({"id"}, {"start_id", "end_id"}):
        raise InputError(f"{table.path}: the header needs either :ID, or both :START_ID and :END_ID.")
    return _Part(ends, kinds, columns)


def _declared(table: TextTable, heading: str, kind: str) -> Column:
    cells, wanted = table.columns[heading], _TYPES[kind.removesuffix("[]")]
    try:
        if kind.endswith("[]"):
            return pc.split_pattern_regex(cells, r"\s*;\s*").cast(pa.list_(wanted))
        if table.decimal_comma and wanted == pa.float64():
            cells = pc.replace_substring(cells, ",", ".")
        return cells.cast(wanted)
    except pa.ArrowInvalid as error:
        raise InputError(f"{table.path}: a value in {heading!r} is not of that type ({error}).") from None


def _chain(columns: list[Column]) -> Column:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type)


def _joined(parts: list[_Part]) -> dict[str, Any]:
    """The files' columns end to end. Where files disagree on a type, the values decide."""
    joined = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        kinds = {part.columns[name].type for part in parts if name in part.columns}
        kind = next(iter(kinds))
        pieces = [
            part.columns.get(name, pa.chunked_array([pa.nulls(len(part.kinds), kind)])) for part in parts
        ]
        joined[name] = (
            _chain(pieces) if len(kinds) == 1 else [v for piece in pieces for v in piece.to_pylist()]
        )
    return joined
