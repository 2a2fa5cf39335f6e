"""Prompts are strict templates in `prompts/`, each with a `system` and a `user` block."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from graphwright.agents.models.base import Prompt
from graphwright.graph_tools.query.previews import clip
from graphwright.graph_tools.text import in_quotes, without_odd_breaks

_FEWEST_LISTED, _FEWEST_LINES = 8, 4


class _Whole(str):
    """Text that is never cut."""


def render(role: str, template: str, /, cut: int = 0, *, is_open: bool = False, **values: Any) -> Prompt:
    """Values are only ever inserted, so text from a user or a graph cannot act as template code.

    At a `cut` above 0, values are clipped unless the template marks them `whole`, and lists that it marks
    `leading` or `latest` lose items.
    """
    loaded = _environment().get_template(f"{template}.jinja")
    context = loaded.new_context(values | {"cut": cut})
    system, user = ("".join(loaded.blocks[name](context)).strip() for name in ("system", "user"))
    user = f"(Some text was cut to fit.)\n{user}" if cut else user
    shorter = partial(render, role, template, is_open=is_open, **values)
    return Prompt(role, without_odd_breaks(system), without_odd_breaks(user), shorter, is_open)


def _kept(context: Context, items: Sequence[Any], least: int) -> int:
    return int(max(least, round(len(items) * 0.6 ** context["cut"])))


@pass_context
def _clipped(context: Context, value: object) -> object:
    if not context["cut"] or type(value) is not str:
        return value
    lines, width = value.split("\n"), 800 >> context["cut"]
    return "\n".join(clip(line, width) for line in lines[: _kept(context, lines, _FEWEST_LINES)])


@pass_context
def _leading(context: Context, items: Sequence[Any], least: int = _FEWEST_LISTED) -> Sequence[Any]:
    return items[: _kept(context, items, least)]


@pass_context
def _latest(context: Context, items: Sequence[Any]) -> Sequence[Any]:
    return items[-_kept(context, items, 1) :]


@cache
def _environment() -> Environment:
    folder = files("graphwright.agents") / "prompts"
    environment = Environment(
        loader=FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_clipped,
    )
    environment.filters["quoted"] = in_quotes
    environment.filters |= {"whole": _Whole, "leading": _leading, "latest": _latest}
    return environment
