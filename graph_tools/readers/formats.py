"""Picks the reader for a path or an object. A new file format is one module and one line in `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.readers import graph_tables, networkx
from graphwright.graph_tools.readers.contents import Contents
from graphwright.graph_tools.readers.options import ReadOptions

FORMATS: tuple[tuple[Callable[[Path], bool], Callable[[Path], Contents]], ...] = (
    (Path.is_dir, graph_tables.read_folder),
    (Path.exists, graph_tables.read_edge_file),
)


def read_path(name: str | os.PathLike[str], options: ReadOptions) -> Contents:
    name = os.fspath(name)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for a file named ~x)
    try:
        for fits, read in FORMATS:
            if name and fits(path):
                return read(path)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    raise InputError(f"{name or 'The empty path'}: no such file or folder.")


def read_object(source: Any, options: ReadOptions) -> tuple[str, Contents, str | None]:
    """What to call a Python object in messages, its contents, and its own name if it has one."""
    contents = networkx.read_networkx(source)
    return "The NetworkX graph", contents, None if source.name is None else str(source.name) or None
