"""Results go to stdout and messages to stderr. No text from a graph or a model can act on the terminal."""

from __future__ import annotations

import io
import json
import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from graphwright.graph_tools.progress import log
from graphwright.graph_tools.text import printable


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def json_line(value: object) -> str:
    """Readable where that is safe, and otherwise all escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(value)


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def aligned(cells: Sequence[Sequence[str]]) -> list[str]:
    """A table's lines: names to the left, and figures to the right."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for name, *rest in cells]


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextmanager
def diverted(logger: logging.Logger, handler: logging.Handler, level: int) -> Iterator[None]:
    """The logger is put back afterwards, since `main` may be called from a longer program."""
    handlers, propagate, before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate
        logger.setLevel(before)


@contextmanager
def showing_messages() -> Iterator[None]:
    """Ours are shown. Libraries' warnings are for their programmers, and PYTHONWARNINGS brings them back."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with diverted(log, _Messages(), logging.INFO), warnings.catch_warnings():
        if not sys.warnoptions:
            warnings.showwarning = lambda *_, **__: None
        yield
