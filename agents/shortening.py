"""Cuts a prompt down when a model's window cannot hold it. Data goes; instructions and the question stay."""

from __future__ import annotations

from dataclasses import replace

from graphwright.agents.models.base import Prompt
from graphwright.graph_tools.previews import clip

_LISTED = '- "'
_KEPT_AT_THE_END = 4


def shortened(prompt: Prompt, level: int) -> Prompt:
    """Each level keeps about half as much of the data."""
    width, share = max(80, 800 >> level), 0.6**level
    system = prompt.system.split("\n")
    listed = [at for at, line in enumerate(system) if line.startswith(_LISTED)]
    dropped = set(listed[max(8, round(len(listed) * share)) :])
    system = [
        clip(line, width) if line.startswith(_LISTED) else line
        for at, line in enumerate(system)
        if at not in dropped
    ]

    user = prompt.user.split("\n")
    asks = {at for at, line in enumerate(user) if line.startswith(("Question:", "Label the node", "Goal:"))}
    # The oldest lines go first: examples, then early results.
    spare = [at for at in range(len(user) - _KEPT_AT_THE_END) if at not in asks]
    dropped = set(spare[: len(spare) - round(len(spare) * share)])
    user = [line if at in asks else clip(line, width) for at, line in enumerate(user) if at not in dropped]
    return replace(prompt, system="\n".join(system), user="\n".join(["(Some text was cut to fit.)", *user]))
