"""What each class means in this graph: a note that the model writes from labelled nodes, kept in memory."""

from __future__ import annotations

import json
from collections.abc import Collection

import numpy as np
from typing_extensions import TypedDict

from graphwright.agents.budget import Budget
from graphwright.agents.labeller.context import LabellerContext
from graphwright.agents.memory.records import RecordFormat
from graphwright.agents.schemas import note, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.query.previews import clip

_CLASSES = 60
_FEWEST = 3
_MEMBERS, _SURPRISING, _LOOKALIKES = 20, 10, 10
_EXCERPT = 140


class Meaning(TypedDict):
    model: str
    name: str
    meaning: str
    members: int
    """How many labelled nodes the class had."""
    rests_on: dict[str, str]


_MEANING = RecordFormat(Meaning, version=1)


def worth_describing(context: LabellerContext) -> list[int]:
    """The largest classes, if they have enough labelled nodes with text."""
    task = context.task
    written = task.labelled[context.prior.vectors[task.labelled].any(axis=1)]
    sizes = np.bincount(task.labels[written], minlength=len(task.classes))
    return [code for code in np.argsort(-sizes, kind="stable")[:_CLASSES].tolist() if sizes[code] >= _FEWEST]


def recall_meaning(context: LabellerContext, code: int, unseen: Collection[int]) -> str | None:
    """A stored note, unless a label that it rests on has changed or is hidden, or the class has doubled."""
    task, entry = context.task, context.memory.get(*_place(context, code))
    data = None if entry is None else _MEANING.read(entry)
    if data is None or np.count_nonzero(task.labels == code) > 2 * data["members"]:
        return None
    tried = any(task.id_of(node) in data["rests_on"] for node in unseen)
    return data["meaning"] if task.shows(data["rests_on"]) and not tried else None


def learn_meaning(context: LabellerContext, code: int, unseen: Collection[int], budget: Budget) -> str | None:
    """`unseen` are the nodes that the agent will be tried on, whose labels the note must not give away."""
    task, shares = context.task, context.prior.probabilities
    assert context.model is not None
    known = np.random.default_rng(0).permutation(np.setdiff1d(task.labelled, list(unseen)))
    own, guessed = task.labels[known] == code, shares[known].argmax(axis=1) == code
    members = known[own][:_MEMBERS]
    if len(members) < _FEWEST:
        return None
    surprising = np.setdiff1d(known[own & ~guessed][: 2 * _SURPRISING], members)[:_SURPRISING]
    others = known[~own]
    lookalikes = others[np.argsort(-shares[others, code], kind="stable")[: 3 * _LOOKALIKES : 3]]

    def shown(nodes: Indices) -> list[tuple[str, str]]:
        return [(clip(" ".join(task.texts[n].split()), _EXCERPT), task.label_of(n)) for n in nodes.tolist()]

    prompt = render(
        "describer",
        "labeller/describe",
        classes=list(zip(task.classes, task.descriptions, strict=True)),
        name=task.classes[code],
        members=shown(members),
        surprising=shown(surprising),
        lookalikes=shown(lookalikes),
    )
    meaning = clip(note(budget.write(context.model, prompt, record(meaning=text(600)), 300)["meaning"]), 700)
    data: Meaning = {
        "model": context.model.name,
        "name": task.classes[code],
        "meaning": meaning,
        "members": int(np.count_nonzero(task.labels == code)),
        "rests_on": {task.id_of(n): task.label_of(n) for n in map(int, (*members, *surprising, *lookalikes))},
    }
    context.memory.add(*_place(context, code), task.classes[code], _MEANING.data(data))
    return meaning


def _place(context: LabellerContext, code: int) -> tuple[str, str]:
    assert context.model is not None
    return f"classes:{context.task.column}", json.dumps([context.model.name, context.task.classes[code]])
