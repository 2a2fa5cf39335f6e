"""Spreads a batch over Dask workers. Only the job, items and results travel: no graph, model or key."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from graphwright.agents.models.base import Usage
from graphwright.agents.models.limiter import WRAPPER, Halted, Limiter, budget_message
from graphwright.graph_tools.errors import GraphwrightError, InputError
from graphwright.graph_tools.extras import install_command
from graphwright.graph_tools.progress import log
from graphwright.jobs.batch import Batch, Result, Work, attempt
from graphwright.jobs.job import Job
from graphwright.jobs.ledger import Ledger

_opened: dict[str, tuple[Work, Ledger, dict[str, Limiter]]] = {}
"""By the run's name. Each command that ran it has a limiter, since its pace may be another."""
_opening = threading.Lock()


@dataclass(frozen=True)
class Order:
    """What a worker is sent with each item."""

    job: Job
    fresh: bool
    token_budget: int | None
    identity: str
    run: str
    """Tells apart runs of one job on different items."""
    command: str = field(default_factory=lambda: uuid.uuid4().hex)


@contextmanager
def on_cluster(batch: Batch, address: str, order: Order) -> Iterator[None]:
    try:
        import distributed
    except ImportError:
        raise InputError(f"--scheduler needs Dask. Install it with: {install_command('cluster')}") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GraphwrightError(f"Cannot reach the Dask scheduler at {address}: {error}.") from None

    def spread(_: Work, items: Sequence[tuple[int, Any]]) -> Iterator[tuple[int, Result]]:
        if not client.nthreads():
            log.info(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        threads, pace = client.nthreads(), batch.pace
        share = pace.per_minute and pace.per_minute / len(threads)
        waiting, running = iter(items), dask.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            if pace.token_budget is not None and batch.limiter.tokens >= pace.token_budget:
                return
            for number, item in islice(waiting, count):
                running.add(client.submit(_on_worker, order, share, number, json.dumps(item), pure=False))

        submit(pace.concurrency or 2 * sum(threads.values()))
        for future in running:
            number, result = _outcome(future)
            usage = Usage(**result.get("usage", {}))
            batch.ledger.charge(usage)
            batch.limiter.tokens += usage.input_tokens + usage.output_tokens
            yield number, result
            submit(1)
        if pace.token_budget is not None and next(waiting, None) is not None:
            raise Halted(budget_message(batch.limiter.tokens, pace.token_budget))

    batch.spread = spread
    with client:
        yield
        client.run(_close, order.run, on_error="ignore")


def _outcome(future: Any) -> tuple[int, Result]:
    try:
        number, text, failure = future.result()
    except Exception as error:  # Dask has several, for a lost scheduler and for workers that keep dying.
        raise Halted(f"The cluster failed: {type(error).__name__}: {str(error)[:300]}.") from None
    if failure:
        raise Halted(f"On a worker: {failure}")
    return number, json.loads(text)


def _on_worker(order: Order, per_minute: float | None, number: int, item: str) -> tuple[int, str, str]:
    try:
        work, limiter = _open(order, per_minute)
        token = WRAPPER.set(limiter)
        try:
            return number, json.dumps(attempt(work, json.loads(item))), ""
        finally:
            WRAPPER.reset(token)
    except Halted as error:
        return number, "", str(error)
    except GraphwrightError as error:
        # A later run may come with the graph or the memory mended.
        _close(order.run, keep=True)
        return number, "", str(error)


def _open(order: Order, per_minute: float | None) -> tuple[Work, Limiter]:
    from distributed import get_worker

    with _opening:
        if order.run not in _opened:
            work, identity = order.job.open(), order.job.identity
            if identity != order.identity:
                raise InputError(
                    "it sees another graph, memory or release of Graphwright than this command does."
                )
            # Named for the worker, so that one restarted under its name finds the replies that it paid for.
            ledger = Ledger(f"{order.run}-{str(get_worker().name).encode().hex()[-60:]}", fresh=order.fresh)
            _opened[order.run] = work, ledger, {}
        work, ledger, limiters = _opened[order.run]
        if order.command not in limiters:
            if order.fresh:
                ledger.clear()
            # One item can be many calls, so no worker may pass the budget by itself either.
            limiters[order.command] = Limiter(
                ledger, paid=ledger.paid(), token_budget=order.token_budget, per_minute=per_minute
            )
        return work, limiters[order.command]


def _close(run: str, keep: bool = False) -> None:
    with _opening:
        if opened := _opened.pop(run, None):
            opened[1].close(keep=keep)
