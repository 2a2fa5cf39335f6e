"""Picks the reader for a path or an object. A new file format is one module and one line in `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from graphwright.graph_tools.addresses import is_address
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import (
    bolt,
    documents,
    edge_dicts,
    gml,
    graph_tables,
    graphrag,
    grbench,
    json_graphs,
    linqs,
    neo4j,
    networkx,
    obo,
    ogb,
    pajek,
    python_sources,
    rdf,
    small_formats,
    sparql,
    xml_graphs,
)
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import text_head
from graphwright.graph_tools.io.excel import is_workbook
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.headerless import EndsNotFound
from graphwright.graph_tools.io.options import LAYOUT, ROLES, ReadOptions, stating
from graphwright.graph_tools.io.related import databases, postgres
from graphwright.graph_tools.io.related.reading import (
    holds_related,
    read_database,
    read_files,
    read_hierarchy,
)
from graphwright.graph_tools.io.typos import warn_of_typos
from graphwright.graph_tools.io.unread import refuse_unread

_DESCRIBING = ("relation", "name", "type")
_DATABASE = (*ROLES, "mapping")
_PAJEK = tuple(
    case(word) for word in (b"*Vertices", b"*Network") for case in (bytes, bytes.lower, bytes.upper)
)


@dataclass(frozen=True)
class Format:
    name: str
    fits: Callable[[Path], bool]
    read: Callable[[Path, ReadOptions], Contents]
    takes: tuple[str, ...] = _DESCRIBING
    """The options that mean something to it. Any other is refused, and not ignored."""


def _file(
    *suffixes: str, starts: tuple[bytes, ...] = (), root: bytes | None = None
) -> Callable[[Path], bool]:
    """A test for a file with one of these suffixes, beginnings or XML roots."""

    def fits(path: Path) -> bool:
        if path.is_dir():
            return False
        head = text_head(path).lstrip()
        is_xml = root is not None and head.startswith(b"<") and root in head
        return suffix_of(path) in suffixes or head.startswith(starts) or is_xml

    return fits


def _is_json_ld(path: Path) -> bool:
    marked = suffix_of(path) == ".json" and path.is_file() and rdf.is_json_ld(path)
    return marked or _file(".jsonld")(path)


def _read_tables(path: Path, options: ReadOptions) -> Contents:
    return _related_or(
        graph_tables.read_folder if path.is_dir() else graph_tables.read_edge_file, path, options
    )


def _read_workbook(path: Path, options: ReadOptions) -> Contents:
    return _related_or(graph_tables.read_workbook, path, options)


def _related_or(
    read_edges: Callable[[Path, ReadOptions], Contents], path: Path, options: ReadOptions
) -> Contents:
    if holds_related(path, options):
        return read_files(path, options)
    try:
        return read_edges(path, options)
    except EndsNotFound:
        if found := read_hierarchy(path, options):
            return found
        if read_edges is graph_tables.read_edge_file and (
            chosen := graph_tables.with_evident_ends(path, options)
        ):
            return read_edges(path, chosen)
        raise


def _database(name: str, fits: Callable[[Path], bool], read: Callable[..., Any]) -> Format:
    return Format(
        name, fits, lambda path, options: read_database(partial(read, path), str(path), options), _DATABASE
    )


# The first that fits is used, so the general ones are last.
FORMATS = (
    _database("sqlite", databases.is_sqlite, databases.read_sqlite),
    _database("duckdb", databases.is_duckdb, databases.read_duckdb),
    Format("ogb", ogb.fits, ogb.read_ogb, ()),
    Format("linqs", linqs.fits, linqs.read_linqs, ()),
    Format("grbench", grbench.fits, grbench.read_grbench, ("name", "type")),
    Format("graphrag", graphrag.fits, graphrag.read_graphrag, ROLES),
    Format("documents", documents.fits, documents.read_documents, ("id", "name", "sheet", *LAYOUT)),
    Format("neo4j", neo4j.fits, neo4j.read_neo4j),
    Format("graphml", _file(".graphml", root=b"<graphml"), xml_graphs.read_graphml),
    Format("gexf", _file(".gexf", root=b"<gexf"), xml_graphs.read_gexf),
    Format("gml", _file(".gml"), gml.read_gml),
    Format("ntriples", _file(".nt", ".ntriples"), rdf.read_ntriples, ("name", "type")),
    Format("turtle", _file(".ttl", starts=(b"@prefix ", b"@base ")), rdf.read_turtle, ("name", "type")),
    Format("rdfxml", _file(".rdf", ".owl", root=b"<rdf:RDF"), rdf.read_rdf_xml, ("name", "type")),
    Format("jsonld", _is_json_ld, rdf.read_json_ld, ("name", "type")),
    Format("matrix-market", _file(".mtx", starts=(b"%%MatrixMarket",)), small_formats.read_matrix_market, ()),
    Format("pajek", _file(".paj", starts=_PAJEK), pajek.read_pajek, ()),
    Format("obo", _file(".obo", starts=(b"format-version:",)), obo.read_obo, ("name", "type")),
    Format("sif", _file(".sif"), small_formats.read_sif, ()),
    Format("json", _file(".json", ".jsonl", ".ndjson"), json_graphs.read_json_graph, ROLES),
    Format("excel", is_workbook, _read_workbook, (*ROLES, "sheet", "header", "mapping")),
    Format("parquet", _file(".parquet", ".pq"), _read_tables, ROLES),
    Format("edge-dicts", edge_dicts.fits, edge_dicts.read_edge_dicts, ("relation",)),
    Format("apoc-csv", small_formats.is_apoc_csv, small_formats.read_apoc_csv),
    Format("csv", Path.exists, _read_tables, (*ROLES, *LAYOUT, "sheet", "mapping")),
)
_OTHER_NAMES = {
    **{"tsv": "csv", "txt": "csv", "edgelist": "csv", "xlsx": "excel", "nt": "ntriples", "ttl": "turtle"},
    **{"jsonl": "json", "node-link": "json", "apoc": "json", "cyclonedx": "json"},
    **{"rdf": "rdfxml", "owl": "rdfxml", "json-ld": "jsonld", "mtx": "matrix-market", "net": "pajek"},
}


def format_of(path: Path, options: ReadOptions) -> Format:
    if options.format is None:
        refuse_unread(path)
        return next(found for found in FORMATS if found.fits(path))
    name = options.format.lower().lstrip(".")
    for found in FORMATS:
        if found.name == _OTHER_NAMES.get(name, name):
            return found
    if name == "sparql":
        raise InputError(f"{path}: --format sparql is for the http:// or https:// address of an endpoint.")
    names = ", ".join(sorted(found.name for found in FORMATS))
    raise InputError(f"There is no format {options.format!r}. The formats are: {names}.")


def read_path(name: str | os.PathLike[str], options: ReadOptions) -> Contents:
    name = os.fspath(name)
    contents = _read_address(name, options) if is_address(name) else _read_file(name, options)
    if not len(contents.edges.sources) and not (contents.nodes and len(contents.nodes.ids)):
        raise InputError(f"{name}: there are no nodes and no edges in it.")
    if not contents.tables:
        warn_of_typos(contents, name)
    return contents


def _read_address(address: str, options: ReadOptions) -> Contents:
    scheme, stated = address.partition(":")[0], (options.format or "").lower()
    if scheme == "postgresql":
        _refuse_others(options, _DATABASE, f"{address} is a database")
        return read_database(partial(postgres.read_postgres, address), address, options)
    if scheme in bolt.SCHEMES:
        _refuse_others(options, (*_DESCRIBING, *["format"] * (stated == "neo4j")), f"{address} is a database")
        return bolt.read_bolt(address, options)
    if scheme in ("http", "https") and stated == "sparql":
        _refuse_others(options, ("name", "type", "format"), f"{address} is a SPARQL endpoint")
        return sparql.read_sparql(address, options)
    if scheme in ("http", "https"):
        raise InputError(f"{address}: files are not downloaded. For a SPARQL endpoint, add --format sparql.")
    raise InputError(
        f"{address}: only postgresql://, neo4j:// and bolt:// addresses and SPARQL endpoints are opened. "
        "Name a file, or save the tables as a folder of CSV."
    )


def _read_file(name: str, options: ReadOptions) -> Contents:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for a file named ~x)
    try:
        if not name or not path.exists():
            raise InputError(f"{name or 'The empty path'}: no such file or folder.")
        with stating(options):
            found = format_of(path, options)
        options = replace(options, format=found.name if options.format else None)
        if path.is_dir() and found.name in ("json", "excel", "parquet"):
            found = FORMATS[-1]
        takes = (*ROLES, *LAYOUT, "mapping") if found.name == "csv" and not path.is_dir() else found.takes
        _refuse_others(options, (*takes, "format", "encoding"), f"{name} is read as {found.name}")
        with stating(options):
            try:
                return found.read(path, options)
            except EndsNotFound:
                if options.format or options.source or options.target or not documents.may_be(path):
                    raise
                return documents.read_documents(path, options)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None


def read_object(source: Any, options: ReadOptions) -> tuple[str, Contents, str | None]:
    """What to call a Python object in messages, its contents, and its own name if it has one."""
    items = list(source) if isinstance(source, list | tuple) else [source]
    if items and all(map(python_sources.is_document, items)) and not python_sources.is_frame(items[0]):
        _refuse_others(options, _DESCRIBING, "These are GraphDocuments")
        return "The GraphDocuments", python_sources.read_documents(items, options), None
    nodes, edges = items if len(items) == 2 else (None, source)
    if python_sources.is_frame(edges) and (nodes is None or python_sources.is_frame(nodes)):
        _refuse_others(options, ROLES, "These are data frames")
        return "The data frames", python_sources.read_frames(nodes, edges, options), None
    contents = networkx.read_networkx(source, options)
    _refuse_others(options, _DESCRIBING, "This is a NetworkX graph")
    return "The NetworkX graph", contents, None if source.name is None else str(source.name) or None


def _refuse_others(options: ReadOptions, takes: tuple[str, ...], what: str) -> None:
    for option, value in asdict(options).items():
        if value is not None and option not in takes:
            raise InputError(f"{what}, so there is no {option}{' column' * (option in ROLES)} to choose.")
