"""Where caches live, and what users taught."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.progress import log


def home_path(*parts: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "graphwright")
    # Unlike Path's, this does not raise for a user who has no home, as in some containers.
    return Path(os.path.expanduser(os.environ.get("GRAPHWRIGHT_HOME") or default), *parts)  # noqa: PTH111


def data_path(*parts: str) -> Path:
    """For what cannot be made again, and so must outlive a cache that is emptied."""
    if os.environ.get("GRAPHWRIGHT_HOME"):
        return home_path(*parts)
    from platformdirs import user_data_dir

    return Path(user_data_dir("graphwright", appauthor=False), *parts)


def home_folder(*parts: str) -> Path:
    """A folder under `GRAPHWRIGHT_HOME`, created if it is missing."""
    folder = home_path(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder}: {error.strerror}. "
            "Set GRAPHWRIGHT_HOME to a folder that you can write to."
        ) from error
    return folder


@contextmanager
def optional_cache(name: str) -> Iterator[None]:
    """Around a use of a file that only saves time. If it fails, the work goes on, with one warning."""
    try:
        yield
    except InputError as error:
        _warn(str(error))
    except sqlite3.Error as error:
        damaged = type(error) is sqlite3.DatabaseError
        remedy = (
            "Delete it" if damaged else "Make room, or set GRAPHWRIGHT_HOME to a folder that you can write to"
        )
        _warn(f"Cannot use {home_path(name)}: {error}. {remedy}.")


@cache
def _warn(cause: str) -> None:
    log.warning("Going on without a cache. %s", cause)
