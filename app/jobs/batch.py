"""The one batch runner. Whatever stops it, the same command carries on from where it was."""

from __future__ import annotations

import hashlib
import json
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from graphwright.agents.models.failures import without_keys
from graphwright.agents.models.limiter import WRAPPER, Halted, Limiter
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.stopping import STOP
from graphwright.jobs.ledger import Ledger

Result = dict[str, Any]
Work = Callable[[Any], Result]
Spread = Callable[[Work, Sequence[tuple[int, Any]]], Iterator[tuple[int, Result]]]
"""Does numbered items somewhere, and yields each result as it finishes."""
Failed = Callable[[Any, str], Result]
"""From an item and what went wrong, a result in the job's own form with the status `error`."""

_HOPELESS = 30
_SECONDS_BETWEEN_LINES = 30


@dataclass(frozen=True)
class Pace:
    concurrency: int | None = None
    per_minute: float | None = None
    token_budget: int | None = None


def digest(*parts: object) -> str:
    return hashlib.blake2b(
        json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=16
    ).hexdigest()


def attempt(work: Work, item: Any) -> Result:
    """An exception that nobody foresaw costs one item. The foreseen ones concern the whole run."""
    try:
        return work(item)
    except (GraphwrightError, OSError):
        raise
    except Exception as error:
        log.debug("An item failed.", exc_info=True)
        cause = without_keys(f"{type(error).__name__}: {error}")[:300]
        return {"bug": f"Graphwright failed on this item, which is a bug ({cause})."}


def failure(_: Any, text: str) -> Result:
    return {"status": "error", "reason": "internal", "text": text}


class Batch:
    def __init__(self, ledger: Ledger, pace: Pace) -> None:
        self.ledger, self.pace = ledger, pace
        self.limiter = Limiter(
            ledger,
            paid=ledger.paid(),
            token_budget=pace.token_budget,
            per_minute=pace.per_minute,
            at_once=pace.concurrency,
        )
        self.spread: Spread = self._in_threads

    def map(self, title: str, work: Work, items: Sequence[Any], failed: Failed = failure) -> Iterator[Result]:
        """Each item's result, in order. Items and results are JSON."""
        stage = digest(title, items)
        done, retried = self.ledger.finished(stage), self.ledger.failed(stage)
        left = [(number, item) for number, item in enumerate(items) if number not in done]
        # Items that failed before go last, and say nothing new by failing again.
        left.sort(key=lambda pair: pair[0] in retried)
        if done:
            log.info(f"{title}: {len(done):,} of {len(items):,} are already done. --fresh does them again.")
        failures = 0
        with _Progress(title, len(items), len(done), self.limiter) as progress:
            for number, outcome in self.spread(work, left) if left else ():
                result = failed(items[number], outcome["bug"]) if "bug" in outcome else outcome
                wrong = result.get("status") == "error"
                self.ledger.record(stage, number, result, failed=wrong)
                progress.step()
                telling = wrong and number not in retried and result.get("reason") != "bad_reply"
                failures = failures + 1 if telling else 0
                if failures == _HOPELESS < len(left):
                    cause = result.get("text") or result.get("reason")
                    raise Halted(f"{_HOPELESS} items in a row have failed. The last: {cause}")
        return (self.ledger.result(stage, number) for number in range(len(items)))

    def _in_threads(self, work: Work, items: Sequence[tuple[int, Any]]) -> Iterator[tuple[int, Result]]:
        """Daemon threads, so that Ctrl-C need not wait for a request that hangs."""
        waiting, stopped = iter(items), threading.Event()
        finished: queue.SimpleQueue[tuple[int, Result | BaseException]] = queue.SimpleQueue()

        def serve() -> None:
            STOP.set(stopped)
            for number, item in waiting:
                try:
                    if not stopped.is_set():
                        finished.put((number, attempt(work, item)))
                except BaseException as error:
                    finished.put((number, error))
                    stopped.set()

        for _ in range(min(self.pace.concurrency or 1, len(items))):
            threading.Thread(target=copy_context().run, args=(serve,), daemon=True).start()
        try:
            for _ in items:
                number, result = finished.get()
                if isinstance(result, BaseException):
                    raise result
                yield number, result
        finally:
            stopped.set()


@contextmanager
def open_batch(
    identity: str, pace: Pace, *, fresh: bool = False, keep: bool = False, paid: bool = True
) -> Iterator[Batch]:
    """`identity` covers all that results depend on. With `keep`, they outlive a run that ends well.

    A run that is not `paid` for, since it calls no model, goes ahead even where its progress cannot be kept.
    """
    ledger = Ledger(identity, fresh=fresh, needed=paid)
    ledger.forget_mistakes()
    batch, ended_well = Batch(ledger, pace), False
    token = WRAPPER.set(batch.limiter)
    try:
        yield batch
        ended_well = not ledger.failures()
    except InputError:
        raise
    except (GraphwrightError, OSError) as error:
        cause = (
            f"{error.filename or 'Writing failed'}: {error.strerror}."
            if isinstance(error, OSError)
            else error
        )
        raise GraphwrightError(
            f"{cause} What has finished is kept, and the same command carries on."
        ) from None
    except KeyboardInterrupt:
        log.info("What has finished is kept, and the same command carries on.")
        raise
    finally:
        WRAPPER.reset(token)
        batch.limiter.halt("The run has ended.")
        ledger.close(keep=keep or not ended_well)


class _Progress:
    """The rate, the time left and tokens: a bar on a terminal, and otherwise a line now and then."""

    def __init__(self, title: str, total: int, done: int, limiter: Limiter) -> None:
        from tqdm import tqdm

        self._title, self._total, self._first, self._done, self._limiter = title, total, done, done, limiter
        self._started = self._told = time.monotonic()
        self._on_terminal = sys.stderr.isatty()
        self._bar = tqdm(
            desc=title, total=total, initial=done, delay=1, leave=False, disable=not self._on_terminal
        )

    def __enter__(self) -> _Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def step(self) -> None:
        self._done += 1
        now, tokens = time.monotonic(), f"{self._limiter.tokens:,} tokens"
        self._bar.set_postfix_str(tokens, refresh=False)
        self._bar.update()
        if self._done == self._total or (
            not self._on_terminal and now - self._told >= _SECONDS_BETWEEN_LINES
        ):
            rate = (self._done - self._first) / max(now - self._started, 1e-3)
            left = self._bar.format_interval((self._total - self._done) / rate)
            self._told = now
            self._bar.clear()
            log.info(
                f"{self._title}: {self._done:,} of {self._total:,}, {rate:.3g}/s, {left} left, {tokens}."
            )
