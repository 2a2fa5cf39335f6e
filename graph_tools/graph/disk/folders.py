"""A store's folder: a manifest that names one folder of data, so that one rename replaces the whole."""

from __future__ import annotations

import json
import os
import re
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphwright.graph_tools.drafts import DRAFT, clear_drafts, draft_folder, draft_path
from graphwright.graph_tools.errors import InputError

VERSION = 2
MANIFEST = "graphwright-store.json"

Manifest = dict[str, Any]

_DATA = re.compile(r"graphwright-data-[0-9a-f]{12}")


def is_store(folder: Path) -> bool:
    """Whether `import` wrote this folder, whatever has happened to it since."""
    try:
        names = [path.name for path in folder.iterdir()]
    except (OSError, ValueError):
        return False
    return MANIFEST in names or (any(map(_DATA.fullmatch, names)) and all(map(_is_ours, names)))


def check_destination(folder: Path) -> None:
    if not folder.exists() or is_store(folder):
        return
    if not folder.is_dir() or not all(_is_ours(path.name) for path in folder.iterdir()):
        raise InputError(
            f"{folder} exists and is not a Graphwright store, so it is left alone. Name a new folder."
        )


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"{folder}: the store is damaged: {cause}. Import the graph again.")


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest: Manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["version"])
    except FileNotFoundError:
        raise damaged(folder, f"{MANIFEST} is missing") from None
    except OSError as error:
        raise InputError(f"{folder / MANIFEST}: cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise damaged(folder, f"{MANIFEST} is not a whole manifest") from None
    if version > VERSION:
        raise InputError(
            f"{folder}: the store has format version {version}, from a newer Graphwright; this one reads "
            f"version {VERSION}. Upgrade Graphwright, or import the graph again."
        )
    if manifest.pop("checksum", None) != _checksum(manifest) or not _DATA.fullmatch(
        str(manifest.get("data"))
    ):
        raise damaged(folder, f"{MANIFEST} has changed since it was written")
    return manifest


def publish(folder: Path, write: Callable[[Path], Manifest]) -> None:
    """Makes what `write` puts in a data folder the store's content, all at once or not at all.

    Writers never share a file, and the last manifest wins.
    """
    check_destination(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    clear_leftovers(folder)
    # An existing folder may be a mount point, or the only place that can be written to.
    with draft_folder(folder if folder.exists() else folder.parent) as stage:
        data = stage / f"graphwright-data-{stage.name.rpartition('-')[2]}"
        data.mkdir()
        manifest = {"version": VERSION, "data": data.name, **write(data)}
        with (stage / MANIFEST).open("w", encoding="ascii") as file:
            json.dump({**manifest, "checksum": _checksum(manifest)}, file, indent=1)
            file.write("\n")
            file.flush()
            os.fsync(file.fileno())
        _sync_folder(data)
        _commit(stage, data, folder)


def _commit(stage: Path, data: Path, folder: Path) -> None:
    if not folder.exists():
        # This fails if another writer has just made the folder, whose content is then replaced as usual.
        with suppress(OSError):
            stage.rename(folder)
            return
    check_destination(folder)
    previous = _current_data(folder)
    data.rename(folder / data.name)
    (stage / MANIFEST).replace(folder / MANIFEST)
    _sync_folder(folder)
    if previous:
        # A process that has the old files mapped keeps them until it lets go.
        shutil.rmtree(folder / previous, ignore_errors=True)


def clear_leftovers(folder: Path) -> None:
    """Removes what killed writers left in a store and beside it."""
    clear_drafts(folder.parent)
    clear_drafts(folder)
    with suppress(OSError):
        for data in [path for path in folder.iterdir() if _DATA.fullmatch(path.name)]:
            # In this order, since a live writer names its data in the manifest before its draft goes.
            token = data.name.rpartition("-")[2]
            live = any(draft_path(parent, token).exists() for parent in (folder, folder.parent))
            if not live and _current_data(folder) not in (None, data.name):
                shutil.rmtree(data, ignore_errors=True)


def _current_data(folder: Path) -> str | None:
    try:
        return str(read_manifest(folder)["data"])
    except InputError:
        return None


def _is_ours(name: str) -> bool:
    return bool(_DATA.fullmatch(name) or DRAFT.fullmatch(name))


def _checksum(manifest: Manifest) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
