"""Writes a graph, with all that is slow to derive from it, as a store, and maps one back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.embeddings import EMBEDDER
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import NO_INDICES
from graphwright.graph_tools.graph.disk.files import Arrays, as_batch, map_arrays, write_arrays
from graphwright.graph_tools.graph.disk.folders import Manifest, damaged, publish, read_manifest
from graphwright.graph_tools.graph.labels import coded_types
from graphwright.graph_tools.graph.names import NameIndex
from graphwright.graph_tools.graph.schema import schema_from
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import is_list, kind_of

_NODE_ARRAYS = ("ids", "names", "node_types")
_EDGE_ARRAYS = ("sources", "targets", "relations", "in_edges")
_OFFSETS = ("out_offsets", "in_offsets")
_ATTRIBUTES = ("node_attributes", "edge_attributes")
_INDEX = "index."
_SOURCE = "source."


def write_store(graph: Graph, folder: Path, notes: Mapping[str, Any] | None = None) -> None:
    """`notes` are kept in the manifest for the caller."""

    def write(data: Path) -> Manifest:
        return {
            "nodes": graph.node_count,
            "edges": graph.edge_count,
            "directed": graph.directed,
            "fingerprint": graph.fingerprint,
            "type_names": graph.type_names,
            "relation_names": graph.relation_names,
            **{kind: list(getattr(graph, kind)) for kind in _ATTRIBUTES},
            "schema": asdict(graph.schema),
            "embedder": None if graph.name_index.vector_index is None else EMBEDDER,
            "tables": graph.tables,
            "source_data": list(graph.source_data),
            "reader_notes": graph.notes,
            "notes": notes or {},
            "files": write_arrays(data, _arrays_of(graph)),
        }

    publish(folder, write)


def open_store(folder: Path, name: str) -> tuple[Graph, Mapping[str, Any]]:
    """The graph and the writer's notes. Every file is mapped now, so a later import cannot disturb it."""
    manifest = read_manifest(folder)
    while True:
        try:
            arrays = map_arrays(folder / manifest["data"], manifest["files"])
            return _graph_of(manifest, arrays, name), manifest["notes"]
        except InputError:
            raise
        except FileNotFoundError as error:
            if (latest := read_manifest(folder)) == manifest:
                raise damaged(folder, f"{Path(error.filename or 'a file').name} is missing") from None
            manifest = latest  # The store was replaced while it was being opened.
        except OSError as error:
            raise InputError(f"{folder}: cannot be read: {error.strerror or error}.") from None
        except (KeyError, TypeError, ValueError, EOFError, pa.ArrowException) as error:
            raise damaged(folder, f"its files do not fit its manifest ({error})") from None


def _arrays_of(graph: Graph) -> Arrays:
    arrays = {name: getattr(graph, name) for name in (*_NODE_ARRAYS, *_EDGE_ARRAYS, *_OFFSETS, "degrees")}
    for kind in _ATTRIBUTES:
        if columns := list(getattr(graph, kind).values()):
            # The manifest has the names, which need not be valid UTF-8.
            arrays[kind] = pa.record_batch(columns, [str(n) for n in range(len(columns))])
    if len(graph.other_types):
        arrays["other_types"] = graph.other_types
    arrays |= {f"{_SOURCE}{n}": batch for n, batch in enumerate(graph.source_data.values())}
    return arrays | {_INDEX + name: array for name, array in graph.name_index.arrays().items()}


def _graph_of(manifest: Manifest, arrays: Arrays, name: str) -> Graph:
    nodes, edges = manifest["nodes"], manifest["edges"]
    fields: dict[str, Any] = {}
    for keys, size in ((_NODE_ARRAYS, nodes), (_EDGE_ARRAYS, edges), (_OFFSETS, nodes + 1)):
        fields |= {key: _sized(arrays, key, size) for key in keys}
    for kind, size in zip(_ATTRIBUTES, (nodes, edges), strict=True):
        columns = _sized(arrays, kind, size).columns if manifest[kind] else []
        fields[kind] = dict(zip(manifest[kind], columns, strict=True))
    graph = Graph(
        **fields,
        type_names=tuple(manifest["type_names"]),
        relation_names=tuple(manifest["relation_names"]),
        directed=manifest["directed"],
        name=name,
        tables=tuple(manifest.get("tables", ())),
        other_types=arrays.get("other_types", NO_INDICES),
        source_data={
            key: as_batch(arrays[f"{_SOURCE}{n}"]) for n, key in enumerate(manifest.get("source_data", ()))
        },
        notes=tuple(manifest.get("reader_notes", ())),
    )
    index = {key.removeprefix(_INDEX): array for key, array in arrays.items() if key.startswith(_INDEX)}
    if manifest["embedder"] != EMBEDDER:
        index.pop("vector_index", None)
    # Where the graph's cached properties keep their values.
    vars(graph).update(
        degrees=_sized(arrays, "degrees", nodes),
        fingerprint=manifest["fingerprint"],
        schema=schema_from(manifest["schema"]),
        name_index=NameIndex.restored(graph, index),
    )
    return _with_all_labels(graph) if manifest["version"] < 2 else graph


def _with_all_labels(graph: Graph) -> Graph:
    """Version 1 took a node's first label as its type, and listed them all in an attribute if it had more."""
    main = pa.array(graph.type_names, pa.large_string())
    for column in map(graph.node_attributes.get, ("labels", "types")):
        if column is None or not is_list(column) or kind_of(column) != "text":
            continue
        nodes = np.flatnonzero(np.asarray(column.is_valid()))
        lists = column.take(nodes).cast(pa.large_list(main.type))
        if not len(nodes) or pc.min(pc.list_value_length(lists)).as_py() < 2:
            continue
        if pc.list_element(lists, 0).equals(main.take(graph.node_types[nodes])):
            everyone = np.arange(graph.node_count)
            types = pc.coalesce(column.cast(lists.type), graph.type_lists(everyone).cast(lists.type))
            codes, names, others = coded_types(types, graph.node_count)
            changed = replace(graph, node_types=codes, type_names=names, other_types=others)
            vars(changed)["name_index"] = graph.name_index.for_graph(changed)
            return changed
    return graph


def _sized(arrays: Arrays, key: str, size: int) -> Any:
    if len(arrays[key]) != size:
        raise ValueError(f"{key} has {len(arrays[key]):,} rows, not {size:,}")
    return arrays[key]


def destination(folder: str | os.PathLike[str]) -> Path:
    if not os.fspath(folder):
        raise InputError("The store's folder is an empty path. Name a folder.")
    return Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111 (Path's own raises for ~x)
