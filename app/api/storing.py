"""Writing a graph as a store from Python, and bringing a store up to date."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.cache import READ_FROM, bypassed
from graphwright.graph_tools.graph.disk.folders import (
    check_destination,
    clear_leftovers,
    is_store,
    read_manifest,
)
from graphwright.graph_tools.graph.disk.saving import destination, open_store, write_store
from graphwright.graph_tools.graph.disk.sources import STORED_WITH, loaded_with, notes_on
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io import LOADED_WITH, load, path_name
from graphwright.graph_tools.progress import log


def save(graph: Any, folder: str | os.PathLike[str], *, embed: bool = False, snapshot: bool = False) -> Graph:
    """Writes a graph as a store that `load` reopens at once, and returns the stored graph.

    `graph` is anything that `load` takes. `folder` must be new, empty or a store, which is then replaced.
    `embed` also indexes the meanings of a large graph's names; if that is interrupted, saving again resumes.
    Once its source has changed, a store is refused until it is refreshed, unless it is a `snapshot`.
    """
    path = destination(folder)
    check_destination(path)
    if snapshot and names_a_store(graph):
        source = Path(path_name(graph))
        graph, notes = open_store(source, str(source))
    else:
        with bypassed():
            graph = load(graph)
        notes = STORED_WITH.get(graph, {})
    if graph in LOADED_WITH:
        notes = notes_on(LOADED_WITH[graph], READ_FROM.get(graph, []), path)
    notes = {**notes, "snapshot": True} if snapshot else notes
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


def names_a_store(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and is_store(Path(path_name(source)))


def refresh(store: str | os.PathLike[str]) -> Graph:
    """Reads a store's source again, with the same options, and replaces the store. Its memory is kept.

    A store holds no password, so that comes from PGPASSWORD, NEO4J_PASSWORD or SPARQL_PASSWORD.
    """
    path = destination(store)
    if not is_store(path):
        raise InputError(f"{os.fspath(store)} is not a store. Make one with `graphwright import`.")
    manifest = read_manifest(path)
    clear_leftovers(path)
    if "loaded_with" not in manifest["notes"]:
        raise InputError(
            f"{path} does not record its source. Import that into the same folder: its memory is kept."
        )
    with bypassed():
        graph = load(**loaded_with(manifest["notes"], path))
    return save(graph, path, embed=manifest["embedder"] is not None, snapshot="snapshot" in manifest["notes"])
