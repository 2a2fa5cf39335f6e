"""The whole of a GraphRAG index: entities, their relationships, and the text and communities around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.graph.node_rows import TEXT, plain
from graphwright.graph_tools.graph.values import spell
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.graph_tables import contents_of_tables
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.text_table import TextTable
from graphwright.graph_tools.io.typed_tables import read_parquet

Link = tuple[str, str, str]

_TYPES = {
    "text_units": "text_unit",
    "documents": "document",
    "communities": "community",
    "community_reports": "community_report",
    "covariates": "claim",
}
# A table, its column, the table and the column that it refers to, and the relation; "<" turns it round.
_REFERENCES = (
    ("text_units", "entity_ids", "entities", "id", "mentions"),
    ("entities", "text_unit_ids", "text_units", "id", "<mentions"),
    ("text_units", "document_ids", "documents", "id", "part_of"),
    ("text_units", "document_id", "documents", "id", "part_of"),
    ("documents", "text_unit_ids", "text_units", "id", "<part_of"),
    ("communities", "entity_ids", "entities", "id", "<in_community"),
    ("communities", "parent", "communities", "community", "part_of"),
    ("community_reports", "community", "communities", "community", "reports_on"),
    ("covariates", "subject_id", "entities", "title", "about"),
    ("covariates", "text_unit_id", "text_units", "id", "part_of"),
)
_STAND_INS = {"title": "name", "community": "id"}
"""What earlier versions of GraphRAG call these keys."""


def fits(path: Path) -> bool:
    files = _files(path)
    return {"entities", "relationships"} < files.keys()


def _files(path: Path) -> dict[str, Path]:
    for folder in (path, path / "output") if path.is_dir() else ():
        found = {
            name: file
            for name in ("entities", "relationships", *_TYPES)
            for prefix in ("create_final_", "")
            if (file := folder / f"{prefix}{name}.parquet").is_file()
        }
        if found:
            return found
    return {}


def read_graphrag(path: Path, options: ReadOptions) -> Contents:
    files = _files(path)
    if not {"entities", "relationships"} <= files.keys():
        raise InputError(
            f"{path}: a GraphRAG index is a folder with entities.parquet and relationships.parquet."
        )
    tables = {name: read_parquet(file) for name, file in files.items()}
    core = contents_of_tables(tables["entities"], tables.pop("relationships"), options)
    assert core.nodes is not None
    parts, ids = {"entities": _node_table(core.nodes, "entity")}, {"entities": core.nodes.ids.to_pylist()}
    taken = set(ids["entities"])
    for name, kind in _TYPES.items():
        if table := tables.get(name):
            given = table.filled(table.require("id")).to_pylist()
            ids[name] = given if taken.isdisjoint(given) else [f"{kind}:{key}" for key in given]
            taken.update(ids[name])
            parts[name] = _node_table(_nodes_of(table, ids[name], kind), kind)
    links: dict[Link, None] = {}
    for name, column, *reference in _REFERENCES:
        found, is_whole = _links(tables, ids, name, column, *reference)
        links |= dict.fromkeys(found)
        # Left beside its edges, a column of ids would answer "Which entities...?" with ids.
        if is_whole and name != "entities":
            del parts[name][column]
    more = {
        key: pa.array([link[at] for link in links], TEXT)
        for at, key in enumerate((" source", " relation", " target"))
    }
    ends = _by_id(core.nodes, core.edges, files["relationships"])
    own = {" source": ends[0], " target": ends[1], **core.edges.attributes}
    own |= {} if core.edges.relations is None else {" relation": core.edges.relations}
    nodes, edges = _stacked([*parts.values()]), _stacked([own, more])
    return Contents(
        NodeColumns(nodes.pop(" id"), nodes.pop(" name", None), nodes.pop(" type"), nodes),
        EdgeColumns(edges.pop(" source"), edges.pop(" target"), edges.pop(" relation"), edges),
        core.directed,
        notes=core.notes,
    )


def _node_table(nodes: NodeColumns, kind: str) -> dict[str, Column]:
    """Each node has the type `kind` after its own. No attribute's name starts with a space."""
    given = [None] * len(nodes.ids) if nodes.types is None else nodes.types.to_pylist()
    types = [[*filter(None, each if isinstance(each, list) else [each]), kind] for each in given]
    own = {" id": nodes.ids, " name": nodes.names, " type": pa.array(types, pa.list_(TEXT))}
    return {key: cells for key, cells in own.items() if cells is not None} | dict(nodes.attributes)


def _nodes_of(table: TextTable, ids: list[str], kind: str) -> NodeColumns:
    numbers = table.columns["human_readable_id"].to_pylist() if "human_readable_id" in table.columns else ids
    names = pa.array([f"{kind.replace('_', ' ')} {str(number)[:12]}" for number in numbers], TEXT)
    if "title" in table.columns:
        names = pc.coalesce(plain(table.columns["title"], TEXT), names)
    attributes = {
        f"{kind}_type" if name == "type" else name: table.typed(name)
        for name in table.columns
        if name not in ("id", "title")
    }
    return NodeColumns(pa.array(ids, TEXT), names, None, attributes)


def _links(
    tables: Mapping[str, TextTable],
    ids: Mapping[str, list[str]],
    name: str,
    column: str,
    other: str,
    key: str,
    relation: str,
) -> tuple[list[Link], bool]:
    """The edges that a column makes, and whether they hold all that it does."""
    if name not in ids or other not in ids or column not in tables[name].columns:
        return [], False
    keys = tables[other].columns.get(tables[other].find(key, _STAND_INS.get(key, key)) or "", pa.array([]))
    known, strangers, found = dict(zip(keys.to_pylist(), ids[other], strict=False)), 0, []
    for own, cell in zip(ids[name], tables[name].typed(column).to_pylist(), strict=True):
        for value in map(
            spell, cell if isinstance(cell, list) else [] if cell in (None, -1, "-1") else [cell]
        ):
            if value not in known:
                strangers += 1
            elif relation[0] == "<":
                found.append((known[value], relation[1:], own))
            else:
                found.append((own, relation, known[value]))
    if strangers:
        note(
            tables[name].path,
            f"{other} lacks {counted(strangers, 'value')} of {column}, which make no edge.",
            warn=True,
        )
    return found, not strangers


def _by_id(nodes: NodeColumns, edges: EdgeColumns, file: Path) -> list[pa.Array]:
    """Relationships name their ends by title."""
    ids, ends = plain(nodes.ids, TEXT), [plain(end, TEXT) for end in (edges.sources, edges.targets)]
    if nodes.names is None or all(pc.all(pc.is_in(end, ids), min_count=0).as_py() for end in ends):
        return ends
    names = plain(nodes.names, TEXT)
    counts = pc.value_counts(names.filter(pc.is_in(names, pa.concat_arrays(ends))))
    for title in counts.field(0).filter(pc.greater(counts.field(1), 1))[:1].to_pylist():
        raise InputError(
            f"{file}: several entities have the title {title[:80]!r}. Merge them, or give the ends by id."
        )
    return [pc.coalesce(ids.take(pc.index_in(end, names)), end) for end in ends]


def _stacked(parts: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    """One under another. A column that they give different types is text."""
    stacked: dict[str, Column] = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        given = [
            plain(part[name]) if name in part else pa.nulls(len(next(iter(part.values())))) for part in parts
        ]
        kinds = {cells.type for cells in given if cells.null_count < len(cells)} or {TEXT}
        if len(kinds) > 1 and kinds != {pa.int64(), pa.float64()}:
            kinds = {TEXT}
            given = [
                pa.array([v if v is None else spell(v) for v in cells.to_pylist()], TEXT) for cells in given
            ]
        kind = kinds.pop() if len(kinds) == 1 else pa.float64()
        stacked[name] = pa.concat_arrays(
            [c.cast(kind) if c.null_count < len(c) else pa.nulls(len(c), kind) for c in given]
        )
    return stacked
