"""`--help`, with a command's everyday flags first and the rest after them."""

from __future__ import annotations

import argparse

_FORECAST = "--nodes --steps --events --beta --gamma --report --json"
EVERYDAY = {
    "info": "--tables --json",
    "ask": "--model --questions --out --report --accept --json",
    "chat": "--model",
    "classify": "--label --text --out --explain --model",
    "flow forward": _FORECAST,
    "flow backward": f"--interval {_FORECAST}",
    "flow protect": "--count --nodes --events --beta --gamma --json",
    "flow seeds": "--count --steps --beta --gamma --json",
    "flow simulate": "--out --runs --steps --beta --gamma",
    "flow sources": "--nodes --events --top --json",
    "eval ask": "--questions --model --out --json",
    "eval classify": "--label --text --model --json",
    "eval flow": "--model --plot --json",
    "serve": "--model --port --host --allow-teaching",
    "mcp": "--model --operations",
}
"""A command that is not listed leads with the flags that it put in no group. A required flag always leads."""


class Parser(argparse.ArgumentParser):
    def format_usage(self) -> str:
        return super().format_usage() if self._subparsers else self._opened().format_help()

    def format_help(self) -> str:
        if self._subparsers:
            return super().format_help()
        named = EVERYDAY.get(self.prog.partition(" ")[2], "").split()
        flags = [self._option_string_actions[flag] for flag in named]
        flags = flags or [action for action in self._optionals._group_actions if action.dest != "help"]
        first = list(dict.fromkeys([*self._needed(), *flags]))
        formatter = self._opened()
        formatter.add_text(self.description)
        _section(formatter, "everyday arguments", first)
        formatter.add_text(self.epilog)
        for group in self._action_groups:
            title = "more options" if group is self._optionals else f"more options ({group.title})"
            rest = [action for action in group._group_actions if action not in first]
            _section(formatter, title, rest, group.description)
        return formatter.format_help()

    def _needed(self) -> list[argparse.Action]:
        return [action for action in self._actions if action.required or not action.option_strings]

    def _opened(self) -> argparse.HelpFormatter:
        formatter = self.formatter_class(prog=f"{self.prog} [options]")
        formatter.add_usage(None, self._needed(), [])
        return formatter


def _section(
    formatter: argparse.HelpFormatter, title: str, actions: list[argparse.Action], about: str | None = None
) -> None:
    formatter.start_section(title)
    formatter.add_text(about)
    formatter.add_arguments(actions)
    formatter.end_section()
