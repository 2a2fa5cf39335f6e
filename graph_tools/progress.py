"""Messages and progress for long jobs. The library is quiet unless the `graphwright` logger shows INFO."""

from __future__ import annotations

import logging
import math
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

LOG_SECONDS = 20.0

log = logging.getLogger("graphwright")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar on stderr if the job is long, or in a log a line now and then."""
    if not log.isEnabledFor(logging.INFO):
        return items
    if not sys.stderr.isatty():
        return _logged(items, description, len(items) if isinstance(items, Sized) else total)
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(items, desc=description, total=total, delay=1, leave=False)
    return bar


def _logged(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    started = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - last >= LOG_SECONDS and done != total:
            last = now
            if total:
                left = (now - started) * (total - done) / done
                log.info(
                    "%s: %d%%, about %d min left.", description, 100 * done / total, math.ceil(left / 60)
                )
            else:
                log.info("%s: %d done.", description, done)
