"""`graphwright info`: a graph's size and schema."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.source_tables import SourceTable
    from graphwright.graph_tools.graph.store import Graph

_DIRECTION = {True: "directed", False: "undirected", None: "direction not stated"}


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands, "info", _run, "show a graph's types, relations and attributes", "info space/"
    )
    options.add_graph(parser)
    options.add_json(parser)
    parser.add_argument("--tables", action="store_true", help="show the tables that SQL sees")
    parser.add_argument(
        "--write-mapping",
        metavar="FILE",
        help="write what was inferred of related tables, to edit for --mapping",
    )


def _run(arguments: argparse.Namespace) -> None:
    from dataclasses import asdict

    from graphwright.graph_tools.query.previews import describe_relation, describe_type

    graph = options.open_graph(arguments)
    if arguments.write_mapping:
        _write_mapping(graph, arguments)
    if arguments.tables:
        from graphwright.graph_tools.query.guidance.describing import tables_of

        tables = tables_of(graph)
        show(
            json_line({"tables": tables})
            if arguments.json
            else "\n".join(one_line(t["definition"]) for t in tables)
        )
        return
    schema = graph.schema
    if arguments.json:
        show(json_line(asdict(schema) | {"notes": list(graph.notes)}))
        return
    show(f"{schema.nodes:,} nodes, {schema.edges:,} edges, {_DIRECTION[schema.directed]}\n\nTypes:")
    for node_type in schema.types:
        also = f" (some are also {', '.join(node_type.overlaps)})" if node_type.overlaps else ""
        show(f"  {one_line(describe_type(node_type) + also)}")
    show("\nRelations:")
    for relation in schema.relations:
        show(f"  {one_line(describe_relation(relation))}")
    if graph.tables:
        show("\nFrom these tables (to change any of it, use --write-mapping FILE and then --mapping FILE):")
        show("\n".join(f"  {one_line(_described(table))}" for table in graph.tables))
    if graph.notes:
        show("\nNotes:")
        show("\n".join(f"  {one_line(note)}" for note in graph.notes))


def _described(table: SourceTable) -> str:
    parts = [f"key {' + '.join(table['key'])}"] * bool(table["key"])
    parts += [f"named by {' + '.join(table['name'])}"] * bool(table["name"])
    parts += [
        f"{' + '.join(r['columns'])} -> {r['table']}.{' + '.join(r['to'])}" for r in table["references"]
    ]
    return (
        f"{table['table']} ({'a relation' if table['is_relation'] else 'nodes'}): "
        f"{'; '.join(parts) or 'no key'}"
    )


def _write_mapping(graph: Graph, arguments: argparse.Namespace) -> None:
    from pathlib import Path

    from graphwright.graph_tools.io.decoding import read_text
    from graphwright.graph_tools.io.related.mapping import mapping_text, parse_mapping
    from graphwright.jobs.outputs import check_output, writing

    if not graph.tables:
        raise InputError(f"{arguments.graph} is not read as related tables, so it has no mapping.")
    check_output(arguments.write_mapping, arguments.graph, arguments.mapping)
    used = arguments.mapping and parse_mapping(read_text(Path(arguments.mapping).expanduser()).decode(), "")
    with writing(arguments.write_mapping) as file:
        file.write(
            mapping_text(graph.tables, [name for name, own in (used or {}).items() if own.get("skip")])
        )
    tell(f"Wrote {one_line(arguments.write_mapping)}.")
