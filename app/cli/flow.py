"""`graphwright flow`: spreads on a network. Each module here adds its own subcommands."""

from __future__ import annotations

from graphwright.cli import flow_predict, flow_protect, flow_seeds, flow_simulate, flow_sources, options

SUBCOMMANDS = (flow_predict, flow_protect, flow_simulate, flow_sources, flow_seeds)


def register(commands: options.Commands) -> None:
    example = "flow forward net.csv --train train.csv --test test.csv --out forecast.csv"
    parser = options.command(
        commands, "flow", None, "predict a spread, trace it back, or plan against it", example
    )
    inner = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in SUBCOMMANDS:
        module.register(inner)
