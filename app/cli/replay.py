"""`graphwright run` replays an answer's program, and `sql` and `cypher` run a query of the user's."""

from __future__ import annotations

import argparse

from graphwright.cli import options
from graphwright.cli.answers import save_answer, show_answer
from graphwright.cli.terminal import json_line, show, tell


def register(commands: options.Commands) -> None:
    example = """run space/ 'count(neighbors(retrieve("Mars"), "orbits", "in"))'"""
    replay = options.command(commands, "run", _run, "replay an answer's program, with no model", example)
    options.add_graph(replay)
    replay.add_argument("program", metavar="PROGRAM", help="as printed with an answer")
    options.add_embedder(replay)
    example = 'sql space/ "SELECT name, radius_km FROM planet ORDER BY 2 DESC"'
    query = options.command(
        commands, "sql", _run, "run a SELECT over the graph's tables, with no model", example
    )
    options.add_graph(query)
    query.add_argument("query", metavar="QUERY", help="`graphwright info GRAPH --tables` lists the tables")
    example = 'cypher space/ "MATCH (m:moon)-[:orbits]->(p) RETURN p.name, count(m)"'
    pattern = options.command(commands, "cypher", _run, "run read-only Cypher, with no model", example)
    options.add_graph(pattern)
    pattern.add_argument(
        "cypher", metavar="QUERY", help="`graphwright info GRAPH` lists the labels and types"
    )
    for parser in (replay, query, pattern):
        options.add_json(parser)
        parser.add_argument(
            "--out", metavar="FILE", help="write the rows as CSV, or all as JSON if it ends in .json"
        )
        parser.add_argument(
            "--overwrite", action="store_true", help="replace a file that Graphwright did not write"
        )


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.counselor import cypher, run, sql
    from graphwright.graph_tools.search.index import search_with
    from graphwright.jobs.outputs import check_ours, check_output

    check_output(arguments.out, arguments.graph)
    check_ours(arguments.out, overwrite=arguments.overwrite)
    graph = options.open_graph(arguments)
    search_with(graph, getattr(arguments, "embedder", None))
    runners = {"query": sql, "cypher": cypher, "program": run}
    [result] = (
        runner(graph, getattr(arguments, name)) for name, runner in runners.items() if name in arguments
    )
    if arguments.out:
        save_answer(graph, result, arguments.out)
        tell(f"Wrote {arguments.out}.")
    if arguments.json:
        show(json_line(result))
    elif not arguments.out:
        show_answer(result)
