"""LINQS citation sets: NAME.cites (cited, then citing) and NAME.content (id, word flags, class)."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.limits import check_field
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.typed_tables import as_text

_SPLITS = ("train", "train", "train", "valid", "test")


def fits(path: Path) -> bool:
    if not path.is_dir():
        return suffix_of(path) in (".cites", ".content")
    return bool(_files(path, ".cites")) and not any(path.glob("[Ee]dges.*"))


def read_linqs(path: Path, options: ReadOptions) -> Contents:
    cites, content = _files(path, ".cites"), _files(path, ".content")
    if len(cites) != 1 or len(content) > 1:
        raise InputError(f"{path}: expected one .cites file and one .content file. Name the .cites file.")
    pairs = [cells for _, cells in _rows(cites[0], 2)]
    cited, citing = (as_text([pair[end] for pair in pairs]) for end in (0, 1))
    edges = EdgeColumns(citing, cited, as_text(["cites"] * len(pairs)))
    if not content:
        lacking = "There is no .content file, so the nodes have no words or labels."
        return Contents(None, edges, True, notes=(lacking,))
    ids, texts, labels = [], [], []
    for number, cells in _rows(content[0], None):
        flags = cells[1:-1]
        if len(cells) < 2 or not set(flags) <= {"0", "1", "0.0", "1.0"}:
            raise InputError(f"{content[0]}, line {number}: expected an id, flags of 0 or 1, and a class.")
        ids.append(cells[0])
        labels.append(cells[-1])
        # The vocabulary was never published, so a word is known by its column.
        texts.append(" ".join(f"w{at}" for at, flag in enumerate(flags) if flag[0] == "1"))
    # These sets come with no split. One drawn from the ids is the same on every machine and in any order.
    splits = [_SPLITS[zlib.crc32(node.encode()) % len(_SPLITS)] for node in ids]
    columns = {"text": as_text(texts), "label": as_text(labels), "split": as_text(splits)}
    return Contents(NodeColumns(as_text(ids), attributes=columns), edges, True)


def _files(path: Path, suffix: str) -> list[Path]:
    if path.is_dir():
        return sorted(file for file in path.iterdir() if suffix_of(file) == suffix)
    stem = Path(path.name.lower().removesuffix(".gz")).stem
    beside = [f for f in _files(path.parent, suffix) if f.name.lower().removesuffix(".gz") == stem + suffix]
    return [path] if path in beside else beside


def _rows(path: Path, width: int | None) -> Iterator[tuple[int, list[str]]]:
    empty = True
    for number, line in enumerate(read_text(path).decode().split("\n"), 1):
        check_field(len(line), path)
        if cells := [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]:
            width, empty = width or len(cells), False
            if len(cells) != width:
                raise InputError(
                    f"{path}, line {number}: this row has {counted(len(cells), 'cell')}, not {width}."
                )
            yield number, cells
    if empty:
        raise InputError(f"{path}: the file is empty.")
