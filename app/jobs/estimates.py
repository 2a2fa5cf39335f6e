"""A dry run: what a batch would cost, from the real prompts of a sample of its items."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any

from graphwright.agents.models.limiter import WRAPPER
from graphwright.agents.models.rehearsal import Rehearsal
from graphwright.jobs.batch import Work

_SAMPLE = 40


def estimate(work: Work, items: Sequence[Any], prepare: Callable[[], object] | None = None) -> dict[str, int]:
    """`prepare` is what is paid for once, whatever the number of items."""
    model = Rehearsal()
    token = WRAPPER.set(lambda _: model)
    try:
        if prepare is not None:
            prepare()
        once, sample = model.usage, random.Random(0).sample(list(items), min(_SAMPLE, len(items)))
        for item in sample:
            work(item)
    finally:
        WRAPPER.reset(token)
    scale, totals = len(items) / max(1, len(sample)), {"items": len(items)}
    for name in ("calls", "input_tokens", "output_tokens"):
        totals[name] = round(getattr(once, name) + scale * (getattr(model.usage, name) - getattr(once, name)))
    return totals
