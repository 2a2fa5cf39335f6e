"""Keeps the parts of an index in the home folder, each as an Arrow file that is named by its content."""

from __future__ import annotations

import os
from contextlib import suppress

import pyarrow as pa

from graphwright.graph_tools.drafts import draft_folder
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import log

FOLDER = "search-v1"
"""The version covers the files' columns, and how text becomes terms."""

_KEPT = 24


def read_part(name: str) -> pa.RecordBatch | None:
    """None if it is missing or damaged, since it can be made again."""
    path = home_path(FOLDER, f"{name}.arrow")
    try:
        with pa.memory_map(os.fsencode(path)) as file:
            batch = pa.ipc.open_file(file).get_batch(0)
        batch.validate(full=True)
    except (OSError, pa.ArrowException):
        return None
    with suppress(OSError):
        os.utime(path)
    return batch


def write_part(name: str, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Those longest unused make room."""
    try:
        with draft_folder(folder := home_folder(FOLDER)) as draft:
            with (draft / name).open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
                writer.write_batch(batch)
            (draft / name).replace(folder / f"{name}.arrow")
    except (OSError, InputError) as error:
        log.warning("The search index cannot be kept, so it will be built again next time: %s", error)
        return batch
    with suppress(OSError):
        for old in sorted(folder.glob("*.arrow"), key=os.path.getmtime)[:-_KEPT]:
            old.unlink()
    return batch
