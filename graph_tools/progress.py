"""Messages and progress for long jobs. The library is quiet unless the `graphwright` logger shows INFO."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("graphwright")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar on stderr if that is a terminal and the job lasts more than a moment."""
    from tqdm import tqdm

    hidden = None if log.isEnabledFor(logging.INFO) else True
    bar: Iterable[T] = tqdm(items, desc=description, total=total, delay=1, leave=False, disable=hidden)
    return bar
