"""Cuts a prompt down when a model's window cannot hold it. Data goes; instructions and the question stay."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from graphwright.agents.models.base import Prompt
from graphwright.graph_tools.query.previews import clip

# Instructions come in lists too, so a list of data is known by its heading.
_SCHEMA_HEADINGS = ("Node types:", "Relations, ")
_CLASSES_HEADING = "The classes:"
_FEWEST_LISTED = 8
_KEPT_AT_THE_END = 4


def shortened(prompt: Prompt, level: int) -> Prompt:
    """Each level keeps about half as much of the data."""
    width, share = max(80, 800 >> level), 0.6**level
    system = [""]
    for listed, group in groupby(prompt.system.split("\n"), lambda line: line.startswith("- ")):
        lines, heading = list(group), system[-1]
        if listed and heading.startswith(_SCHEMA_HEADINGS):
            lines = lines[: max(_FEWEST_LISTED, round(len(lines) * share))]
        # Every class stays, since any of them may be the answer.
        if listed and heading.startswith((*_SCHEMA_HEADINGS, _CLASSES_HEADING)):
            lines = [clip(line, width) for line in lines]
        system += lines
    user = prompt.user.split("\n")
    asks = {at for at, line in enumerate(user) if line.startswith(("Question:", "Label the node", "Goal:"))}
    # The oldest lines go first: examples, then early results.
    spare = [at for at in range(len(user) - _KEPT_AT_THE_END) if at not in asks]
    dropped = set(spare[: len(spare) - round(len(spare) * share)])
    user = [line if at in asks else clip(line, width) for at, line in enumerate(user) if at not in dropped]
    return replace(
        prompt, system="\n".join(system[1:]), user="\n".join(["(Some text was cut to fit.)", *user])
    )
