"""How an operation is declared. Its program form, LangChain tool and typed action follow from this."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.results import Nodes, Result
from graphwright.graph_tools.text import in_quotes

ParameterKind = Literal["result", "text", "value", "count", "choice", "type", "relation", "attribute"]

_LISTED = 40


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    description: str
    optional: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Operation:
    """`run` takes the graph and then one value for each parameter, in order."""

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    run: Callable[..., Result]
    takes_tables: bool = False
    """Any other operation gets a table of one column as its values."""


OF = Parameter("of", "result", "The result to work on.")
TYPE = Parameter("type", "type", "Only nodes of this type.", optional=True)


def need_nodes(result: Result) -> Nodes:
    if not isinstance(result, Nodes):
        raise ProgramError(
            "This needs a set of nodes, but got values. "
            "To go from values back to their nodes, use filter, top or sort; from a table, use nodes_in."
        )
    return result


def known_type(graph: Graph, name: str) -> str:
    if name not in graph.type_names:
        raise ProgramError(
            f"There is no type {quoted(name)}. The types are {listed(graph.type_names, name)}."
        )
    return name


def quoted(text: str) -> str:
    return in_quotes(text)


def listed(choices: Sequence[str], near: str = "", spell: Callable[[str], str] = quoted) -> str:
    """The valid choices for an error message. A long list is cut to those most like the wrong one."""
    if len(choices) <= _LISTED:
        return ", ".join(map(spell, choices)) or "none"
    closest = difflib.get_close_matches(near, choices, _LISTED, cutoff=0)
    return f"{', '.join(map(spell, closest))} and {len(choices) - _LISTED} more"
