"""A store's data files: NumPy arrays as .npy and Arrow columns as IPC files, checked and then mapped."""

from __future__ import annotations

import hashlib
import json
import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.disk.folders import damaged
from graphwright.graph_tools.home import home_folder, home_path
from graphwright.graph_tools.progress import progress

Arrays = dict[str, Any]
"""NumPy arrays, Arrow arrays and Arrow record batches, by name."""
Listing = Mapping[str, Mapping[str, Any]]

ALWAYS_CHECKED_BYTES = 4 << 20

_ALONE = "values"
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<>|][iu][1248])', '\w+': False, 'shape': \((\d+),\), \} *\n",
    re.DOTALL,
)
_FILE_NAME = re.compile(r"\w[\w.]*\.(npy|arrow)")


def write_arrays(data: Path, arrays: Arrays) -> Listing:
    listing = {}
    for name, array in progress(arrays.items(), "Writing", len(arrays)):
        path = data / f"{name}.{'npy' if isinstance(array, np.ndarray) else 'arrow'}"
        with path.open("wb") as file:
            if isinstance(array, np.ndarray):
                np.save(file, array, allow_pickle=False)
            else:
                batch = as_batch(array)
                with pa.ipc.new_file(file, batch.schema) as writer:
                    writer.write_batch(batch)
            file.flush()
            os.fsync(file.fileno())
        status = path.stat()
        listing[path.name] = {"bytes": status.st_size, "crc32": _crc32(path), "written": _times(status)}
    return listing


def as_batch(array: pa.Array | pa.RecordBatch) -> pa.RecordBatch:
    return array if isinstance(array, pa.RecordBatch) else pa.record_batch([array], [_ALONE])


def map_arrays(data: Path, listing: Listing) -> Arrays:
    """Reading every byte would defeat mapping, so a large store is checked only if it looks touched."""
    times = {name: _times(_status(data, name, entry["bytes"])) for name, entry in listing.items()}
    large = sum(entry["bytes"] for entry in listing.values()) > ALWAYS_CHECKED_BYTES
    untouched = all(times[name] == entry["written"] for name, entry in listing.items())
    receipt = hashlib.sha256(json.dumps([str(data), listing, times]).encode()).hexdigest()[:32]
    trusted = large and (untouched or _has_receipt(receipt))
    arrays = {}
    for name, entry in listing.items():
        if not trusted and _crc32(data / name) != entry["crc32"]:
            raise damaged(data.parent, f"{name} has changed since it was written")
        arrays[name.rpartition(".")[0]] = _map(data / name, trusted=trusted)
    if large and not trusted:
        # So that a copied store is read through once, and not at every opening.
        with suppress(OSError, InputError):
            (home_folder("checked") / receipt).touch()
    return arrays


def _has_receipt(receipt: str) -> bool:
    try:
        return home_path("checked", receipt).exists()
    except OSError:
        return False


def _status(data: Path, name: str, size: int) -> os.stat_result:
    if not _FILE_NAME.fullmatch(name):
        raise damaged(data.parent, f"its manifest lists {name[:80]!r}")
    status = (data / name).stat()
    if status.st_size != size:
        raise damaged(data.parent, f"{name} has {status.st_size:,} bytes and should have {size:,}")
    return status


def _map(path: Path, *, trusted: bool) -> Any:
    with pa.memory_map(os.fsencode(path)) as file:
        if path.suffix == ".npy":
            return _numbers(file.read_buffer())
        batch = pa.ipc.open_file(file).get_batch(0)
    batch.validate(full=not trusted)
    return batch.column(0) if batch.schema.names == [_ALONE] else batch


def _numbers(content: pa.Buffer) -> Any:
    # `np.load` parses the header with `ast`, which in Python 3.11 can fail when two threads use it at once.
    if not (header := _NPY_HEADER.match(content[:256].to_pybytes())):
        raise ValueError("an array's header is not that of whole numbers")
    return np.frombuffer(memoryview(content).toreadonly(), header[1].decode(), int(header[2]), header.end())


def _times(status: os.stat_result) -> list[int]:
    return [status.st_mtime_ns, status.st_ctime_ns]


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
