"""A model's verdict on an answer. This is the only prompt that holds a gold answer."""

from __future__ import annotations

from collections.abc import Sequence

from graphwright.agents.budget import Budget, Limits
from graphwright.agents.models.base import Model, Usage
from graphwright.agents.schemas import BOOLEAN, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.query.previews import clip

_CHARACTERS = 20_000


def grade(model: Model, question: str, answer: Sequence[str], gold: str | Sequence[str]) -> bool:
    given, wanted = (clip(x if isinstance(x, str) else ", ".join(x), _CHARACTERS) for x in (answer, gold))
    prompt = render("grader", "baselines/grader", question=question, answer=given, gold=wanted)
    schema = record(check=text(400), correct=BOOLEAN)
    return bool(Budget(Limits(), Usage(), 0.0).write(model, prompt, schema, 300)["correct"])
