"""`graphwright import`: write a graph as a memory-mapped store."""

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
        "graph", metavar="SOURCE", help="any graph file or folder that the other commands take"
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


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.storing import save
    from graphwright.graph_tools.graph.build import counted
    from graphwright.graph_tools.graph.disk.cache import bypassed
    from graphwright.graph_tools.graph.disk.folders import check_destination
    from graphwright.graph_tools.graph.disk.saving import destination

    check_destination(destination(arguments.out))
    tell(f"Reading {one_line(arguments.graph)}.")
    with bypassed():
        graph = options.open_graph(arguments)
    tell(f"Indexing and writing {counted(graph.node_count, 'node')} and {counted(graph.edge_count, 'edge')}.")
    save(graph, arguments.out, embed=arguments.embed)
    tell(f"Wrote {one_line(arguments.out)}. Give it to any command as GRAPH.")
