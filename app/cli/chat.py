"""`graphwright chat`: a conversation about a graph, in the terminal."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from graphwright.cli import options
from graphwright.cli.answers import follow, save_answer, show_answer, show_evidence
from graphwright.cli.terminal import json_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph

_HELP = (
    "Ask a question, then follow it up. yes accepts a best guess, /evidence shows the last answer's, "
    "/save FILE writes its rows, /new forgets the conversation, and /quit ends it."
)
_YES = ("yes", "y", "accept", "/accept")


def register(commands: options.Commands) -> None:
    parser = options.command(commands, "chat", _run, "ask questions and follow them up", "chat space/")
    options.add_graph(parser)
    options.add_json(parser)
    options.add_embedder(options.add_counselor(parser))


def _run(arguments: argparse.Namespace) -> int:
    from graphwright.api.accepting import accept
    from graphwright.api.counselor import counselor_for, read_ahead

    graph = options.open_graph(arguments)
    counselor = counselor_for(graph, options.model_settings(arguments))
    history: list[dict[str, Any]] = []
    failed = False
    tell(_HELP)
    read_ahead(counselor.context)
    for line in _lines():
        if line in ("/quit", "/exit", "quit", "exit"):
            break
        word, guessed = line.lower().rstrip(".!"), bool(history and history[-1]["reading"])
        if word in _YES and guessed:
            answer = accept(counselor, history.pop())
        elif word in _YES:
            tell("There is no best guess to accept.")
            continue
        elif word in ("no", "n") and guessed:
            tell("Ask it in other words, or teach the right answer with graphwright confirm.")
            continue
        elif line.startswith("/"):
            _command(line, history, graph, arguments.graph)
            continue
        else:
            answer = follow(counselor, {"question": line, "history": history})
        if arguments.json:
            show(json_line(answer))
        else:
            show_answer(answer, evidence=False, to_accept="If this is what you meant, type yes.")
            show()
        failed |= answer["status"] == "error"
        history = history if answer["status"] == "error" else [*history[-2:], answer]
    return int(failed)


def _lines() -> Iterator[str]:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` line editing and history)
    with suppress(EOFError):
        while True:
            if line := input("> " * sys.stdin.isatty()).strip():
                yield line


def _command(line: str, history: list[dict[str, Any]], graph: Graph, source: str) -> None:
    from graphwright.jobs.outputs import check_ours, check_output

    name, _, path = map(str.strip, line.partition(" "))
    if name == "/new":
        history.clear()
    elif name not in ("/evidence", "/save") or (name == "/save" and not path):
        tell(_HELP)
    elif not history or history[-1]["status"] != "answered":
        tell(
            "The last question has no answer."
            + " Type yes to accept its best guess." * any(t["reading"] for t in history[-1:])
        )
    elif name == "/evidence":
        show_evidence(history[-1])
    else:
        try:
            check_output(path, source)
            check_ours(path, overwrite=False)
            save_answer(graph, history[-1], path)
            tell(f"Wrote {path}.")
        except InputError as error:
            tell(str(error).replace(", or pass --overwrite", ""))
