"""`graphwright info`: a graph's size and schema."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show

_DIRECTION = {True: "directed", False: "undirected", None: "direction not stated"}


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands, "info", _run, "show a graph's types, relations and attributes", "info space/"
    )
    options.add_graph(parser)
    options.add_json(parser)
    parser.add_argument("--tables", action="store_true", help="show the tables that SQL sees")


def _run(arguments: argparse.Namespace) -> None:
    from dataclasses import asdict

    from graphwright.graph_tools.query.previews import describe_relation, describe_type

    graph = options.open_graph(arguments)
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
        show(json_line(asdict(schema)))
        return
    show(f"{schema.nodes:,} nodes, {schema.edges:,} edges, {_DIRECTION[schema.directed]}\n\nTypes:")
    for node_type in schema.types:
        show(f"  {one_line(describe_type(node_type))}")
    show("\nRelations:")
    for relation in schema.relations:
        show(f"  {one_line(describe_relation(relation))}")
