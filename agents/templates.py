"""Prompts are strict templates in `prompts/`, each with a `system` and a `user` block."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from graphwright.agents.models.base import Prompt


def render(role: str, template: str, /, **values: Any) -> Prompt:
    """Values are only ever inserted, so text from a user or a graph cannot act as template code."""
    loaded = _environment().get_template(f"{template}.jinja")
    context = loaded.new_context(values)
    system, user = ("".join(loaded.blocks[name](context)).strip() for name in ("system", "user"))
    return Prompt(role, system, user)


@cache
def _environment() -> Environment:
    folder = files("graphwright.agents") / "prompts"
    environment = Environment(
        loader=FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment
