"""Neo4j's bulk CSV: files with `:ID` and `:LABEL`, and files with `:START_ID`, `:END_ID` and `:TYPE`."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns
from graphwright.graph_tools.graph.node_rows import plain
from graphwright.graph_tools.graph.texts import matches_any
from graphwright.graph_tools.io.contents import TYPE, Contents, find_name
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.elements import nodes_of, relation_name
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.labels import labels_in
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.tables import TextTable, parse_table
from graphwright.graph_tools.io.typed_tables import as_text, as_typed

_MARK = re.compile(rb':(START_ID|ID)(\([^)]*\))?(\{[^}]*\})?["\s]*?([,;\t|\r\n]|\Z)', re.IGNORECASE)
_FIELD = re.compile(r"(?P<name>.*?):(?P<kind>\w+(\[\])?)(\((?P<space>.*?)\))?(\{(?P<settings>.*)\})?")
_HEADER_FILE = re.compile(r"[-_.]?headers?[-_.]?", re.IGNORECASE)
_FILLER = re.compile(r"(?i)nodes?|vertices|edges?|rels?|relationships?|links?|headers?|(part)?\d*")
_ROLES = ("id", "start_id", "end_id", "label", "type", "ignore")
_TYPES = {
    **dict.fromkeys(("int", "long", "short", "byte"), pa.int64()),
    **dict.fromkeys(("float", "double"), pa.float64()),
    **dict.fromkeys(("string", "char"), pa.string()),
    "boolean": pa.bool_(),
}


@dataclass(frozen=True)
class _Part:
    """One file. `ends` has the id columns, and the id space, of `id` or of `start_id` and `end_id`."""

    path: Path | str
    ends: dict[str, tuple[list[Column], str]]
    kinds: Column
    """Each node's labels, or each relationship's type."""
    columns: dict[str, Column]


def fits(path: Path) -> bool:
    marks = {_mark(file) for file in _files(path)}
    return b"START_ID" in marks


def read_neo4j(path: Path, options: ReadOptions) -> Contents:
    parts = [_part(table) for table in _tables(path)]
    nodes, edges = ([part for part in parts if role in part.ends] for role in ("id", "start_id"))
    if not edges:
        raise InputError(f"{path}: no file has the columns :START_ID and :END_ID.")
    ends = {(id(part), role): _ids(part, role, nodes) for part in parts for role in part.ends}
    spaces: dict[str, list[Any]] = {}
    for ids, space in ends.values():
        spaces.setdefault(space, []).extend(ids.chunks)
    distinct = [pc.unique(pa.chunked_array(chunks, pa.string())) for chunks in spaces.values()]
    clash = len(pc.unique(pa.chunked_array(distinct))) < sum(map(len, distinct))
    notes = ("Id spaces share ids, so each id starts with its space, as in Person:1.",) * clash

    def ids_of(group: list[_Part], role: str) -> Column:
        found = (ends[id(part), role] for part in group)
        return _chain([pc.binary_join_element_wise(s, ids, ":") if clash and s else ids for ids, s in found])

    listed = None
    if nodes:
        kinds = [kind for part in nodes for kind in part.kinds.to_pylist()]
        listed = nodes_of(ids_of(nodes, "id"), _joined(nodes), kinds, options)
    columns, relations = _joined(edges), _chain([part.kinds for part in edges])
    if (options.relation or relations.null_count == len(relations)) and (
        name := relation_name(columns, options)
    ):
        relations = as_text(columns.pop(name))
    attributes = {name: as_typed(name, column) for name, column in columns.items()}
    links = EdgeColumns(ids_of(edges, "start_id"), ids_of(edges, "end_id"), relations, attributes)
    return Contents(listed, links, True, notes=notes)


def _ids(part: _Part, role: str, nodes: list[_Part]) -> tuple[Column, str]:
    """An id of several columns is `a|1`. A relationship gives those columns, or runs them together: `a1`."""
    cells, space = part.ends[role]
    keys = [node.ends["id"][0] for node in nodes if node.ends["id"][1] == space]
    if cells[1:] or role == "id" or not any(key[1:] for key in keys):
        return pc.binary_join_element_wise(*cells, "|") if cells[1:] else cells[0], space
    ids, run_together = (
        _chain([pc.binary_join_element_wise(*key, gap) for key in keys]) for gap in ("|", "")
    )
    places = pc.index_in(cells[0], run_together)
    last = pc.index_in(cells[0], run_together[::-1])
    unclear = pc.not_equal(ids.take(places), ids[::-1].take(last))
    if pc.any(unclear).as_py():
        raise InputError(
            f"{part.path}: {cells[0].filter(unclear)[0].as_py()!r} could be the id of several nodes. "
            f"Give one :{role.upper()} column for each part of the id."
        )
    return pc.coalesce(ids.take(places), cells[0]), space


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


def _part(table: TextTable) -> _Part:
    ends: dict[str, tuple[list[Column], str]] = {}
    columns: dict[str, Column] = {}
    labels: list[list[str | None]] = []
    kinds = pa.chunked_array([pa.nulls(len(table), pa.string())])
    for heading, cells in table.columns.items():
        # The table numbers a heading that is repeated, as those of a composite id may be.
        field = _FIELD.fullmatch(re.sub(r" \d+$", "", heading))
        name, kind = (field["name"], field["kind"].lower()) if field else (heading, "")
        if field and kind in _ROLES[:3]:
            ends.setdefault(kind, ([], field["space"] or ""))[0].append(table.filled(heading))
            if name and kind == "id" and name.lower() != "id":
                columns[name] = cells
            if label := re.search(r"label\s*:\s*['\"]?(\w+)", field["settings"] or ""):
                labels.append([label[1]] * len(table))
        elif kind == "label":
            labels.insert(0, pc.replace_substring(cells, "|", ";").to_pylist())
        elif kind == "type":
            kinds = cells
        elif kind.removesuffix("[]") in _TYPES:
            columns[name] = _declared(table, heading, kind)
        elif re.fullmatch(r"(date|(local)?datetime)(\[\])?", kind):
            zone = re.search(r"timezone\s*:\s*['\"]?([\w/+:-]+)", (field and field["settings"]) or "")
            columns[name] = _times(cells, kind.endswith("[]"), zone[1] if zone else "")
        elif kind != "ignore":
            known = re.fullmatch(r"((local)?time|duration|point)(\[\])?", kind)
            is_list = known and kind.endswith("[]")
            columns[name if known else heading] = _split(cells) if is_list else table.typed(heading)
    if set(ends) not in ({"id"}, {"start_id", "end_id"}):
        raise InputError(f"{table.path}: the header needs either :ID, or both :START_ID and :END_ID.")
    if labels and "id" in ends:
        spelt = {row: [n for cell in row for n in labels_in(cell)] for row in set(zip(*labels, strict=True))}
        kinds = pa.array([spelt[row] for row in zip(*labels, strict=True)], pa.list_(pa.string()))
    elif kinds.null_count == len(kinds) and not ("id" in ends and find_name(columns, TYPE)):
        # The importer is then told on its command line, and files are named to match.
        stem = _stem(Path(table.path)) or ends.get("id", ([], ""))[1]
        kinds = kinds.fill_null(stem) if stem else kinds
    return _Part(table.path, ends, kinds, columns)


def _stem(file: Path) -> str:
    """`acted_in` for `rels_acted_in-part2.csv.gz`."""
    words = re.split(r"[-_. ]+", re.sub(r"(?i)\.[ct]sv(\.gz)?$", "", file.name))
    return "_".join(word for word in words if not _FILLER.fullmatch(word))


def _split(cells: Column) -> Column:
    return pc.split_pattern_regex(cells, r"\s*;\s*")


def _times(cells: Column, is_list: bool, zone: str) -> Column:
    """Dates and times, which Neo4j also takes without hyphens."""
    lists = _split(cells).combine_chunks()
    text = pa.chunked_array([lists.values]) if is_list else cells
    text = pc.replace_substring_regex(text, r"^(\d{4})(\d\d)(\d\d)($|T)", r"\1-\2-\3\4")
    if zone or matches_any(text, r"\["):
        text = pa.chunked_array(
            [[cell and _with_offset(cell, zone) for cell in text.to_pylist()]], pa.string()
        )
    typed = as_typed("time", text)
    if not is_list:
        return typed
    return pa.chunked_array([pa.ListArray.from_arrays(lists.offsets, plain(typed), mask=lists.is_null())])


def _with_offset(cell: str, zone: str) -> str:
    """A time may name its zone and give no offset, or leave the zone to the header."""
    if not (found := re.fullmatch(r"([-\d]+T[\d:.]+)(?:\[(.+)\])?", cell)) or not (zone := found[2] or zone):
        return cell
    try:
        time = dt.datetime.fromisoformat(found[1]).replace(tzinfo=ZoneInfo(zone))
    except (KeyError, ValueError, OSError):
        return f"{found[1]}{zone}" if zone[0] in "+-Z" else f"{found[1]} in {zone}"
    return f"{found[1]}{time:%z}"


def _declared(table: TextTable, heading: str, kind: str) -> Column:
    cells, wanted = table.columns[heading], _TYPES[kind.removesuffix("[]")]
    try:
        if kind.endswith("[]"):
            return _split(cells).cast(pa.list_(wanted))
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
