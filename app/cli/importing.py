"""`graphwright import` writes a graph as a memory-mapped store, and `graphwright refresh` does so again."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.terminal import one_line, tell


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "import",
        _run,
        "write a graph as a store that opens at once",
        "import space/ --out space.store",
    )
    parser.add_argument(
        "graph",
        metavar="SOURCE",
        type=options.source,
        help="any file, folder or address that other commands take",
    )
    options.add_reading(parser)
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="a new or empty folder, or a store to replace"
    )
    parser.add_argument(
        "--embed",
        action="store_true",
        help="also index the meanings of a large graph's names (slow; resumes)",
    )
    parser.add_argument(
        "--as-snapshot", action="store_true", help="go on answering after the source has changed"
    )
    parser = options.command(
        commands,
        "refresh",
        _refresh,
        "import a store's source again, keeping its memory",
        "refresh space.store",
    )
    parser.add_argument("store", metavar="STORE", help="a folder that `import` wrote")


def _refresh(arguments: argparse.Namespace) -> None:
    from graphwright.api.storing import refresh

    graph = refresh(arguments.store)
    tell(f"{one_line(arguments.store)} now has {graph.node_count:,} nodes and {graph.edge_count:,} edges.")


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.storing import names_a_store, save
    from graphwright.graph_tools.graph.build import counted
    from graphwright.graph_tools.graph.disk.cache import bypassed
    from graphwright.graph_tools.graph.disk.folders import check_destination
    from graphwright.graph_tools.graph.disk.saving import destination

    check_destination(destination(arguments.out))
    tell(f"Reading {one_line(arguments.graph)}.")
    graph = arguments.graph
    # Opening a store that is out of date would be refused.
    if not (arguments.as_snapshot and names_a_store(graph)):
        with bypassed():
            graph = options.open_graph(arguments)
        nodes, edges = counted(graph.node_count, "node"), counted(graph.edge_count, "edge")
        tell(f"Indexing and writing {nodes} and {edges}.")
    save(graph, arguments.out, embed=arguments.embed, snapshot=arguments.as_snapshot)
    tell(f"Wrote {one_line(arguments.out)}. Give it to any command as GRAPH.")
