"""Output files: written whole or not at all, and safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from graphwright.graph_tools.drafts import draft_folder
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_path
from graphwright.graph_tools.io.cells import guarded
from graphwright.graph_tools.text import printable


def check_output(path: str | None, *inputs: str | None) -> None:
    """Before the work starts, so that hours of it are not lost to a typing mistake."""
    if path is None:
        return
    target = Path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{path}: give a file in a folder that exists.")
    # A file is replaced by renaming, which its folder must allow. A device is written in place.
    needed = [target] * target.exists() + [target.parent] * (target.is_file() or not target.exists())
    if not all(os.access(place, os.W_OK) for place in needed):
        raise InputError(f"{path}: you may not write there.")
    for source in (Path(name).resolve() for name in inputs if name):
        if target == source or (
            target.parent == source and target.name.lower().startswith(("nodes.", "edges."))
        ):
            raise InputError(f"{path}: that would overwrite an input. Choose another name.")


@contextmanager
def writing(path: str | Path | None) -> Iterator[TextIO]:
    """None means stdout."""
    if path is None:
        yield sys.stdout
        return
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("w", encoding="utf-8", newline="") as device:
            yield device
        return
    target = Path(path).resolve()
    with draft_folder(target.parent) as folder:
        draft = folder / target.name
        with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Before the rename, so that a kill between the two cannot leave our output looking like a stranger.
        with suppress(OSError):  # Without a receipt, replacing the output will take --overwrite.
            (receipt := _receipt(target, draft)).parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
        draft.replace(target)


def write_csv(path: str | Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with writing(path) as file:
        print_csv(file, header, rows)


def print_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    clean = printable if file.isatty() else str
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([clean(guarded(name)) for name in header])
    writer.writerows([clean(guarded(c)) if isinstance(c, str) else c for c in row] for row in rows)


def check_ours(path: str | None, *, overwrite: bool) -> None:
    """An existing output may be replaced only if it is empty, or is exactly as a batch last wrote it."""
    if path is None or overwrite or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    if not os.access(_receipt(Path(path), Path(path)), os.F_OK):
        raise InputError(
            f"{path} exists, and is not the unchanged output of an earlier run. "
            "Choose another name, or pass --overwrite."
        )


def _receipt(target: Path, content: Path) -> Path:
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(os.fsencode(target.resolve()))
    return home_path("runs", "written-v1") / digest.hexdigest()
