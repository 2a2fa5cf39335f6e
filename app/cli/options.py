"""Flags that mean the same in every command."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from graphwright.graph_tools.addresses import is_address, without_password
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.api.settings import ModelSettings
    from graphwright.graph_tools.graph.store import Graph
    from graphwright.jobs.job import GraphSource

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Runner = Callable[[argparse.Namespace], int | None]

_COLUMNS = {
    "source": "the edges' sources",
    "target": "the edges' targets",
    "relation": "the edges' relations",
    "id": "the nodes' ids",
    "name": "the nodes' names",
    "type": "the nodes' types",
}
_READING = ("directed", "format", "sheet", "encoding", "separator", "header", "mapping", "assume")
_ROLES = ("planner", "thought", "executor", "reflector")
_LIMITS = {
    "steps": "steps in one attempt (default: the paper's)",
    "calls": "model calls for one item (default: 100)",
    "tokens": "tokens for one item (default: 500000)",
    "seconds": "seconds for one item, checked before each model call (default: 1800)",
}


def command(
    commands: Commands, name: str, run: Runner | None, summary: str, example: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"Example:\n  graphwright {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if run is not None:
        parser.set_defaults(run=run, parser=parser)
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole_number


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)


def source(text: str) -> str:
    """No command sees the password in a database's address."""
    return without_password(text)


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "graph",
        metavar="GRAPH",
        type=source,
        help="a graph file, a folder of tables, or a database's file or address",
    )
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the graph")
    group.add_argument(
        "--directed", action="store_true", default=None, help="a plain edge table's edges go one way only"
    )
    for role, meaning in _COLUMNS.items():
        group.add_argument(f"--{role}-column", metavar="NAME", help=f"the column of {meaning}")
    group.add_argument("--format", metavar="NAME", help="such as csv, json or sparql (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook that holds the edges")
    group.add_argument(
        "--encoding", metavar="NAME", help="such as gbk (default: Unicode, or else Windows-1252)"
    )
    group.add_argument("--separator", metavar="CHAR", help="such as ';', tab or space (default: detected)")
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a table's first row names its columns",
    )
    group.add_argument(
        "--mapping", metavar="FILE", help="how related tables make a graph; see info --write-mapping"
    )
    group.add_argument(
        "--assume",
        action="append",
        metavar="ANSWER",
        help="answers a question at which the load stopped; its message gives the choices",
    )


def reading_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `load`."""
    given = {name: getattr(arguments, name) for name in _READING}
    given["mapping"] = given["mapping"] and Path(given["mapping"]).expanduser().absolute()
    return given | {"columns": {role: getattr(arguments, f"{role}_column") for role in _COLUMNS}}


def graph_source(arguments: argparse.Namespace) -> GraphSource:
    from graphwright.jobs.job import GraphSource

    if is_address(arguments.graph) and getattr(arguments, "scheduler", None):
        raise InputError(
            "A cluster's workers are sent no password. Import the database, and give them the store."
        )
    path = arguments.graph if is_address(arguments.graph) else Path(arguments.graph)
    return GraphSource(path, reading_settings(arguments))


def open_graph(arguments: argparse.Namespace) -> Graph:
    from graphwright.graph_tools.io import load

    return load(arguments.graph, **reading_settings(arguments))


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_embedder(parser: argparse._ActionsContainer) -> None:
    def named(text: str) -> str:
        from graphwright.graph_tools.embedders import embedder_named

        return embedder_named(text)

    parser.add_argument(
        "--embedder",
        type=named,
        metavar="NAME",
        help="a sentence-transformers model or folder (default: all-MiniLM-L6-v2)",
    )


def add_model(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        help="PROVIDER:NAME (openai, anthropic, google_genai, ollama and others), local, "
        "local:HF_ID_FOLDER_OR_GGUF or none (default: GRAPHWRIGHT_MODEL, or local)",
    )
    group.add_argument(
        "--model-size",
        choices=("small", "large"),
        help="a small model is given simpler tasks (default: small under 6 billion parameters)",
    )
    group.add_argument(
        "--mode", choices=("auto", "paper"), default="auto", help="paper runs the method as published"
    )
    group.add_argument(
        "--cache", action="store_true", help="keep model replies on disk, so that a rerun is free"
    )
    group.add_argument("--show-prompts", action="store_true", help="print what the model sees, on stderr")
    for name, meaning in _LIMITS.items():
        kind = amount if name == "seconds" else at_least(int(name == "steps"))
        group.add_argument(f"--max-{name}", type=kind, metavar="N", help=meaning)
    return group


def add_weight(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--model-weight",
        type=float,
        metavar="W",
        help="in labelling, from 0 (the graph's prior decides) to 1 (the model is in charge)",
    )


def add_counselor(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    add_memory(parser)
    group = add_model(parser)
    group.add_argument(
        "--max-reflections", type=at_least(0), metavar="N", help="new attempts allowed (default: 2)"
    )
    group.add_argument(
        "--min-confidence",
        type=float,
        metavar="P",
        help="below it, a reading is offered but is not the answer",
    )
    for role in _ROLES:
        group.add_argument(f"--{role}-model", metavar="MODEL", help=f"a model for the {role} role alone")
    return group


def model_settings(arguments: argparse.Namespace) -> ModelSettings:
    """From those of the flags above that the command has."""
    from graphwright.agents.budget import Limits
    from graphwright.api.settings import ModelSettings

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    limits = {name: given[f"max_{name}"] for name in (*_LIMITS, "reflections") if f"max_{name}" in given}
    roles = {role: spec for role in _ROLES if (spec := given.get(f"{role}_model"))}
    named = {field.name: given[field.name] for field in fields(ModelSettings) if field.name in given}
    return ModelSettings(**named, limits=Limits(**limits), roles=roles)


def add_memory(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--memory", metavar="DIR", help="the experience memory (default: one for each graph path)"
    )
