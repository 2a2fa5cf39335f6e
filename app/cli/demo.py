"""`graphwright demo`: the jobs, on the example graphs that ship with the package."""

from __future__ import annotations

import argparse
from pathlib import Path

from graphwright.cli import options
from graphwright.cli.answers import follow, show_answer
from graphwright.cli.terminal import show, tell
from graphwright.graph_tools.errors import GraphwrightError

EXAMPLES = Path(__file__).parent.parent / "examples"

_QUESTIONS = (
    "Which moons of Saturn were discovered by Christiaan Huygens?",
    "Which planet has the most moons?",
    "Which planets has Voyager 2 been to?",
)


def register(commands: options.Commands) -> None:
    parser = options.command(commands, "demo", _run, "try it on an example graph", "demo --model none")
    options.add_counselor(parser)


def _run(arguments: argparse.Namespace) -> None:
    from graphwright.api.counselor import graph_counselor

    _announce_downloads(arguments.model)
    counselor = graph_counselor(EXAMPLES / "space", **options.counselor_settings(arguments))
    show("A small graph of the Solar System: planets, moons, spacecraft and astronomers.")
    for question in _QUESTIONS:
        show(f"\nQuestion: {question}")
        answer = follow(counselor, {"question": question})
        if answer["status"] == "error":
            raise GraphwrightError(answer["text"])
        show_answer(answer)
    show(f'\nAsk your own: graphwright ask "{EXAMPLES / "space"}" "Who discovered Titan?"')


def _announce_downloads(model: str | None) -> None:
    from graphwright.agents.models import DEFAULT_LOCAL, resolve_spec
    from graphwright.graph_tools.embeddings import EMBEDDER
    from graphwright.graph_tools.hub import is_downloaded

    kind, _, name = str(resolve_spec(model)).partition(":")
    needed = {EMBEDDER: " (90 MB)"}
    if kind == "local":
        needed[name or DEFAULT_LOCAL] = (
            "" if name else " (3.4 GB, when a question needs it; --model none does without)"
        )
    if missing := [name + size for name, size in needed.items() if not is_downloaded(name)]:
        tell(f"This will download from Hugging Face, once: {' and '.join(missing)}.")
