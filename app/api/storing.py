"""Writing a graph as a store from Python, and bringing a store up to date."""

from __future__ import annotations

import os
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.cache import bypassed
from graphwright.graph_tools.graph.disk.folders import check_destination, is_store, read_manifest
from graphwright.graph_tools.graph.disk.saving import destination, open_store, write_store
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import LOADED_WITH, load
from graphwright.graph_tools.progress import log


def save(graph: Any, folder: str | os.PathLike[str], *, embed: bool = False) -> Graph:
    """Writes a graph as a store that `load` reopens at once, and returns the stored graph.

    `graph` is anything that `load` takes. `folder` must be new, empty or a store, which is then replaced.
    `embed` also indexes the meanings of a large graph's names; if that is interrupted, saving again resumes.
    """
    path = destination(folder)
    check_destination(path)
    with bypassed():
        graph = load(graph)
    notes = {"loaded_with": LOADED_WITH[graph]} if graph in LOADED_WITH else {}
    try:
        write_store(graph, path, notes)
        stored = open_store(path, str(path))[0]
        # Embedding can take hours, so the store is made usable first.
        if embed and stored.name_index.lacks_vectors:
            log.info(
                f"Embedding {stored.node_count:,} names. If this is stopped, the same command resumes it."
            )
            stored.name_index.embed_names()
            write_store(stored, path, notes)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from None
    return stored


def refresh(store: str | os.PathLike[str]) -> Graph:
    """Reads a store's source again, with the same options, and replaces the store. Its memory is kept.

    A store holds no password, so PostgreSQL's comes from PGPASSWORD or ~/.pgpass.
    """
    path = destination(store)
    if not is_store(path):
        raise InputError(f"{os.fspath(store)} is not a store. Make one with `graphwright import`.")
    manifest = read_manifest(path)
    if "loaded_with" not in manifest["notes"]:
        raise InputError(
            f"{path} does not record its source. Import that into the same folder: its memory is kept."
        )
    with bypassed():
        graph = load(**manifest["notes"]["loaded_with"])
    return save(graph, path, embed=manifest["embedder"] is not None)
