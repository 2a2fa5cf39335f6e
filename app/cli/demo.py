"""`graphwright demo`: the three jobs, on the example graphs that ship with the package."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphwright.api.examples import EXAMPLES
from graphwright.cli import options
from graphwright.cli.answers import follow, show_answer
from graphwright.cli.classify import explain
from graphwright.cli.flow_predict import forecast
from graphwright.cli.terminal import show, tell
from graphwright.graph_tools.errors import GraphwrightError

if TYPE_CHECKING:
    from graphwright.api.settings import ModelSettings

_QUESTION = "Which moons of Saturn were discovered by Christiaan Huygens?"
_CONVERSATION = ("Which moons orbit Mars?", "And Jupiter?")
_FOR_A_MODEL = "For each planet class, what is the average radius?"
_ON_TEXT = "Who was Ingrid Halvard?"
_TICKET = "Courier left it with a neighbour"
_SNAPSHOT = {"direction": "forward", "nodes": ["20", "21", "22", "24", "90"], "interval": 1, "steps": 2}


def register(commands: options.Commands) -> None:
    parser = options.command(
        commands, "demo", _run, "try the three jobs on example graphs", "demo --model none"
    )
    options.add_model(parser)


def _run(arguments: argparse.Namespace) -> None:
    _announce_downloads(arguments.model)
    settings = replace(options.model_settings(arguments), memory=False)
    for job in (_ask, _read, _classify, _flow):
        job(settings)
    show(f'\nNext: graphwright serve "{EXAMPLES / "space"}", or point any command at your own graph.')


def _ask(settings: ModelSettings) -> None:
    from graphwright.agents.models import resolve_spec
    from graphwright.api.counselor import counselor_for

    counselor = counselor_for(EXAMPLES / "space", settings)
    show("1. graphwright ask: questions about the Solar System")
    has_model = resolve_spec(settings.model) != "none"
    for conversation in ((_QUESTION,), _CONVERSATION, (_FOR_A_MODEL,) * has_model):
        history: list[dict[str, Any]] = []
        for question in conversation:
            show(f"\n{'Follow-up' if history else 'Question'}: {question}")
            answer = follow(counselor, {"question": question, "history": history})
            if answer["status"] == "error":
                raise GraphwrightError(answer["text"])
            show_answer(answer)
            history = [*history, answer]


def _read(settings: ModelSettings) -> None:
    from graphwright.api.counselor import counselor_for

    show(f"\nThe same, on a folder of Markdown pages about an invented island\n\nQuestion: {_ON_TEXT}")
    answer = follow(counselor_for(EXAMPLES / "island", settings), {"question": _ON_TEXT})
    if answer["status"] == "error":
        raise GraphwrightError(answer["text"])
    show_answer(answer)


def _classify(settings: ModelSettings) -> None:
    from graphwright.agents.labeller.options import AgentOptions
    from graphwright.api.labelling import labeller_for
    from graphwright.graph_tools.io import load
    from graphwright.graph_tools.labelling.task import make_task

    show("\n2. graphwright classify: a support ticket, when only a third of the tickets have labels\n")
    task = make_task(load(EXAMPLES / "tickets"))
    explain(
        labeller_for(task, settings, AgentOptions(practice=0)),
        task.id_of(task.texts.index(_TICKET)),
    )


def _flow(settings: ModelSettings) -> None:
    from graphwright.jobs.forecasts import FlowJob, SpreadSource
    from graphwright.jobs.job import GraphSource

    show("\n3. graphwright flow: an outbreak among 150 people, forecast from six earlier ones\n")
    source = SpreadSource(GraphSource(EXAMPLES / "village", {}), EXAMPLES / "village" / "train.csv")
    forecast(FlowJob(settings, source).workflow(), _SNAPSHOT)


def _announce_downloads(model: str | None) -> None:
    from graphwright.agents.models import DEFAULT_LOCAL, resolve_spec
    from graphwright.agents.models.files import ready_file
    from graphwright.graph_tools.embeddings import EMBEDDER
    from graphwright.graph_tools.hub import is_downloaded

    kind, _, name = str(resolve_spec(model)).partition(":")
    needed = {EMBEDDER: " (90 MB)"}
    if kind == "local" and not name.lower().endswith(".gguf") and not ready_file(name or DEFAULT_LOCAL):
        needed[name or DEFAULT_LOCAL] = "" if name else " (1.9 to 6.2 GB; --model none does without it)"
    if missing := [name + size for name, size in needed.items() if not is_downloaded(name)]:
        tell(f"This will download from Hugging Face, once: {' and '.join(missing)}.")
