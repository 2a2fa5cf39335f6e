"""Asks a model for each thing that the roles need, once, and says what it found."""

from __future__ import annotations

import math
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from graphwright.agents.models.base import BadReply, Model, Prompt, Sampling
from graphwright.agents.models.chat import CHOSEN_PROBABILITY, ChatModel
from graphwright.agents.models.failures import ContextOverflow
from graphwright.agents.models.loading import load_model
from graphwright.agents.schemas import many, one_of, optional, record, text
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.graph_tools.home import home_folder, home_path

Status = Literal["ok", "note", "failed"]
Verdict = tuple[Status, str]

_SYSTEM = "Answer from the list alone. Reply in JSON."
_LIST = "The kite is red. The boat is blue. The door is red."
_FILLER = 700
"""Lines, which come to about 6,000 tokens: past Ollama's usual window, and as long as a large schema."""
_DROPPED = {
    "structured output": "It takes no schema in a request, so only the prompt states it.",
    "sampling": "It takes no temperature, so a rerun may differ. --cache makes it repeat.",
    "token limits": "It thinks first, or takes no limit on a reply, so none is set.",
}


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    text: str
    seconds: float | None = None


def check_up(spec: str) -> Iterator[Finding]:
    """It ends at a failure that would only repeat itself."""
    yield _home()
    started = time.monotonic()
    try:
        if (model := load_model(spec)) is None:
            yield Finding("set-up", "ok", "No language model is used.")
            return
        model.load()
    except GraphwrightError as error:
        yield Finding("set-up", "failed", str(error))
        return
    yield Finding("set-up", "ok", f"{model.name} is loaded.", time.monotonic() - started)
    checks: dict[str, Callable[[Model], Verdict]] = {"JSON reply": _writes, "scores": _scores}
    if isinstance(model, ChatModel):
        model.be_impatient()
        # A model in this process has a known window, and would take minutes to read this.
        checks |= {"sampling": _samples, "long prompt": _reads_far}
    for name, check in checks.items():
        started = time.monotonic()
        try:
            yield Finding(name, *check(model), time.monotonic() - started)
        except BadReply as error:
            advice = f"Its reply could not be used. {error} If this repeats, choose a larger model."
            yield Finding(name, "failed", advice, time.monotonic() - started)
        except GraphwrightError as error:
            yield Finding(name, "failed", str(error), time.monotonic() - started)
            return
    if isinstance(model, ChatModel):
        yield from (
            Finding("settings", "note", said) for key, said in _DROPPED.items() if key in model.unsupported
        )


def _home() -> Finding:
    try:
        with tempfile.TemporaryFile(dir=home_folder(), buffering=0) as file:
            file.write(b"?")
    except (GraphwrightError, OSError):
        advice = "Caches, lessons and long runs need GRAPHWRIGHT_HOME set to a folder with room."
        return Finding("home", "note", f"Cannot write to {home_path()}. {advice}")
    return Finding("home", "ok", f"{home_path()} can be written to.")


def _writes(model: Model) -> Verdict:
    schema = record(things=many(one_of(["kite", "boat", "door"]), 3), remark=optional(text(40)))
    reply = model.write(Prompt("doctor", _SYSTEM, f"{_LIST}\nWhich things are red?"), schema, max_tokens=60)
    cost = f"{reply.usage.input_tokens:,} tokens in and {reply.usage.output_tokens:,} out"
    if set(reply.value["things"]) != {"kite", "door"}:
        return (
            "note",
            f"It has the right form ({cost}), but an easy answer was wrong. A larger model will do better.",
        )
    return "ok", f"Valid and right, with {cost}."


def _scores(model: Model) -> Verdict:
    prompt = Prompt("doctor", "Answer from the list, in one word.", f"{_LIST}\nWhat colour is the boat?")
    red, blue = model.score(prompt, ["Red", "Blue"]).value
    if red >= blue:
        return "note", "It chose wrongly between two easy options. A larger model will do better."
    if blue == math.log(CHOSEN_PROBABILITY):
        return "ok", "It picks an option. It gives no log-probabilities, so confidences are coarser."
    return "ok", "From log-probabilities."


def _samples(model: Model) -> Verdict:
    prompt = Prompt("doctor", _SYSTEM, f"{_LIST}\nName one thing.")
    model.write(prompt, record(thing=text(20)), max_tokens=20, sampling=Sampling(0.7, 0.9, 1))
    return "ok", "It replies when asked to sample."


def _reads_far(model: Model) -> Verdict:
    lines = "\n".join(f"Crate {number} is empty." for number in range(_FILLER))
    prompt = Prompt("doctor", _SYSTEM, f"The parcel is in the attic.\n{lines}\nWhere is the parcel?")
    try:
        reply = model.write(prompt, record(place=text(30)), max_tokens=20)
    except ContextOverflow as error:
        return "note", f"{error} Until then, large schemas are cut to fit."
    if "attic" not in reply.value["place"].lower():
        return (
            "note",
            "It missed the start of a long prompt, which its server may cut. Raise its context length.",
        )
    return "ok", f"It read all {reply.usage.input_tokens:,} tokens."
