"""`graphwright flow sources`: ranks the likely origins of a snapshot."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphwright.cli import flow_options, options
from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.io.line_lists import LineList

_PATHS_SHOWN = 10


def register(commands: options.Commands) -> None:
    example = "flow sources net.csv --nodes 4 7 12 31"
    parser = options.command(commands, "sources", _run, "rank the likely origins of a snapshot", example)
    options.add_graph(parser)
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--nodes", nargs="+", metavar="ID", help="the nodes that are infected now")
    given.add_argument(
        "--snapshot",
        metavar="FILE",
        help="the same as a JSON array, an id on each line, or a table with a node column",
    )
    given.add_argument("--events", metavar="FILE", help="a line list (default: the nodes' own onsets)")
    flow_options.add_reporting(parser)
    count = options.at_least(1)
    parser.add_argument("--count", type=count, metavar="N", help="how many origins (default: inferred)")
    parser.add_argument(
        "--top", type=count, default=10, metavar="N", help="candidates for each (default: 10)"
    )
    parser.add_argument("--steps", type=count, metavar="N", help="the age of the spread, if it is known")
    flow_options.add_seed(parser)
    options.add_json(parser)
    flow_options.add_dynamics(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.spread import find_sources
    from graphwright.graph_tools.forecasting.records import rows_of

    # A wrong rate is reported before a large graph is read.
    flow_options.dynamics_of(arguments)
    how, timed = (
        flow_options.line_list_of(arguments, arguments.events),
        not (arguments.nodes or arguments.snapshot),
    )
    ids = arguments.nodes or (arguments.snapshot and _read_snapshot(Path(arguments.snapshot), how))
    graph = options.open_graph(arguments)
    infected = how if timed else graph.ids_of(rows_of(graph, ids, arguments.snapshot or "--nodes"))
    settings = flow_options.spread_settings(arguments)
    settings |= {"reported": arguments.reported, "time_scale": arguments.time_scale}
    result = find_sources(graph, infected, count=arguments.count, top=arguments.top, **settings)
    if missed := result["unexplained"]:
        tell(
            f"The origins cannot reach {len(missed):,} of the infected nodes, such as {missed[0]!r}. "
            "Contacts or cases may be missing, or there are more origins."
        )
    if arguments.json:
        show(json_line(result))
    else:
        _report(result, "not a reported case" if timed else "not infected now")


def _read_snapshot(path: Path, how: LineList) -> list[Any]:
    from graphwright.graph_tools.io.contents import find_name
    from graphwright.graph_tools.io.decoding import read_text
    from graphwright.graph_tools.io.records import NODE_COLUMNS, read_records
    from graphwright.graph_tools.io.spreads import infected_in

    text = read_text(path).decode().strip()
    if text.startswith("["):
        try:
            return list(json.loads(text, parse_float=str))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: this is not a JSON array of ids: {error}.") from None
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    header = lines[0].lower() if lines else ""
    for separator in ",;\t":
        cells = [cell.strip(' "') for cell in header.split(separator)]
        # Alone on its line, a word such as "host" may be an id.
        if find_name(cells, NODE_COLUMNS if len(cells) > 1 else NODE_COLUMNS[:3]):
            return infected_in(read_records(path), how)
    return lines


def _report(result: dict[str, Any], absent: str) -> None:
    if (sure := result["count_probability"]) is not None:
        show(
            f"Origins found: {len(result['origins'])}. The chance that there are just so many is {sure:.0%}."
        )
    for note in result["notes"]:
        show(note)
    for number, origin in enumerate(result["origins"]):
        which = f" for origin {number + 1}" if len(result["origins"]) > 1 else ""
        show(f"Best guess{which}: {one_line(origin)}")
        for row in result["candidates"]:
            if row["origin"] == number:
                note = "" if row["infected"] else f"  ({absent})"
                show(f"  {row['probability']:6.1%}  {one_line(row['node'])}{note}")
    parents = {target: source for source, target in result["paths"]}
    passed_on = set(parents.values())
    ends = [node for node in reversed(parents) if node not in passed_on]
    if ends:
        show("Likely paths, longest first:")
    for end in ends[:_PATHS_SHOWN]:
        path = [end]
        while path[-1] in parents:
            path.append(parents[path[-1]])
        show("  " + one_line(" > ".join(reversed(path))))
    if len(ends) > _PATHS_SHOWN:
        show(f"  and {len(ends) - _PATHS_SHOWN:,} more; --json has them all.")
