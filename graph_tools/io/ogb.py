"""The Open Graph Benchmark's node-classification folders, with the text of arxiv and products."""

from __future__ import annotations

import json
import re
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.files import head_of, open_bytes
from graphwright.graph_tools.io.limits import JSON_TEXT, MAX_FIELD, check_brackets, check_field
from graphwright.graph_tools.io.objects import valid_text
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.tables import read_table
from graphwright.graph_tools.io.typed_tables import as_text
from graphwright.graph_tools.progress import log

_MAX_NODES = 200_000_000
_RAW = ("edge", "num-node-list", "num-edge-list", "node-label", "node_year")


def fits(path: Path) -> bool:
    return path.is_dir() and bool(_file(path, "raw/edge") and _file(path, "raw/num-node-list"))


def read_ogb(folder: Path, options: ReadOptions) -> Contents:
    edge_file, count_file = _file(folder, "raw/edge"), _file(folder, "raw/num-node-list")
    if not edge_file or not count_file:
        raise InputError(f"{folder}: an OGB folder has raw/edge.csv.gz and raw/num-node-list.csv.gz.")
    (counts,) = _numbers(count_file, 1, _MAX_NODES)
    if len(counts) != 1:
        raise InputError(
            f"{count_file}: this is a set of {len(counts):,} graphs, and only one can be opened."
        )
    size = counts[0].as_py()
    columns: dict[str, Any] = {}
    if file := _file(folder, "raw/node-label"):
        columns["label"] = _labels(folder, _per_node(file, size))
    if file := _file(folder, "raw/node_year"):
        columns["year"] = _per_node(file, size)
    for at, split in enumerate(sorted(path for path in folder.glob("split/*") if path.is_dir())):
        columns[f"split_{split.name}" if at else "split"] = _split(split, size)
    relation, directed = None, None
    if file := _file(folder, "mapping/nodeidx2paperid"):
        relation, directed, keys = "cites", True, _mapping(file)
        columns |= _texts(folder, keys, size, "paper_id", "abstract", r"titleabs\.tsv(\.gz)?")
    elif file := _file(folder, "mapping/nodeidx2asin"):
        relation, directed, keys = "bought_with", False, _mapping(file)
        columns |= _texts(folder, keys, size, "asin", "content", r"(trn|tst)\.json(\.gz)?|.*\.jsonl(\.gz)?")
    ids = pa.array(np.arange(size)).cast(pa.large_string())
    sources, targets = (ids.take(column) for column in _numbers(edge_file, 2, size))
    relations = pa.repeat(pa.scalar(relation, pa.large_string()), len(sources)) if relation else None
    nodes = NodeColumns(ids, columns.get("title"), None, columns)
    unread = [
        f"raw/{file.name}" for file in sorted(folder.glob("raw/*")) if file.name.split(".")[0] not in _RAW
    ]
    notes = (f"Not read: {', '.join(unread)}.",) if unread else ()
    return Contents(nodes, EdgeColumns(sources, targets, relations), directed, notes=notes)


def _file(folder: Path, stem: str) -> Path | None:
    return next((path for end in (".csv.gz", ".csv") for path in sorted(folder.glob(stem + end))), None)


def _numbers(path: Path, width: int, below: int | None = None) -> list[Any]:
    names = [str(index) for index in range(width)]
    if not head_of(path).strip():
        return [pa.chunked_array([], pa.int32()) for _ in names]
    try:
        with open_bytes(path) as stream:
            table = csv.read_csv(
                stream,
                csv.ReadOptions(column_names=names, use_threads=False),
                convert_options=csv.ConvertOptions(column_types=dict.fromkeys(names, pa.int32())),
            )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path}: each line must be {counted(width, 'whole number')} ({error}).") from None
    for column in table.columns if below is not None else ():
        values = column.fill_null(-1).to_numpy()
        for row in np.flatnonzero((values < 0) | (values >= below))[:1]:
            raise InputError(
                f"{path}, line {row + 1}: {column[int(row)]} is not a number from 0 to below {below:,}."
            )
    return list(table.columns)


def _per_node(path: Path, size: int) -> Any:
    (column,) = _numbers(path, 1)
    if len(column) != size:
        raise InputError(f"{path}: it has {counted(len(column), 'line')} for {counted(size, 'node')}.")
    return column.cast(pa.int64())


def _mapping(path: Path) -> dict[int, str]:
    columns = list(read_table(path).columns.values())
    try:
        return {int(n): name or "" for n, name in zip(*(c.to_pylist() for c in columns), strict=True)}
    except (ValueError, TypeError):
        raise InputError(f"{path}: each row must be a whole number and what it stands for.") from None


def _labels(folder: Path, numbers: Any) -> Any:
    file = _file(folder, "mapping/labelidx2*")
    given = {n: " ".join(name.split()) for n, name in (_mapping(file) if file else {}).items()}
    # arXiv itself writes "arxiv cs na" as cs.NA.
    given = {
        n: re.sub(r"^arxiv (\w+) (\w+)$", lambda m: f"{m[1]}.{m[2].upper()}", s) for n, s in given.items()
    }
    uses = Counter(given.values())
    names = {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in given.items() if name}
    return as_text([None if n is None or n < 0 else names.get(n, f"class {n}") for n in numbers.to_pylist()])


def _split(folder: Path, size: int) -> Any:
    parts = ("train", "valid", "test")
    codes = np.full(size, len(parts))
    for code, part in enumerate(parts):
        if file := _file(folder, part):
            codes[_numbers(file, 1, size)[0].to_numpy()] = code
    return pa.array([*parts, None], pa.large_string()).take(codes)


def _texts(
    folder: Path, keys: dict[int, str], size: int, key: str, body: str, pattern: str
) -> dict[str, Any]:
    """The text files come apart from the graph, hold more rows than it has nodes, and are joined on `key`."""
    files = [p for p in sorted([*folder.glob("*"), *folder.glob("*/*")]) if re.fullmatch(pattern, p.name)]
    wanted, texts = set(keys.values()), {}
    for file in files:
        texts.update({row[0]: row[1:] for row in _text_rows(file) if row[0] in wanted})
    order = [keys.get(node, "") for node in range(size)]
    if missing := sum(name not in texts for name in order):
        source = "titleabs.tsv" if key == "paper_id" else "Amazon-3M's trn.json.gz and tst.json.gz"
        log.warning(
            "%s: no text for %s. It comes from %s, put in this folder.",
            folder,
            counted(missing, "node"),
            source,
        )
    columns = {key: as_text(order)}
    for at, name in enumerate(("title", body) if texts else ()):
        cells = (texts[known][at].strip() or None if known in texts else None for known in order)
        columns[name] = pa.array(cells, pa.large_string())
    return columns


def _text_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    for number, line in enumerate(_lines(path), 1):
        if ".tsv" in path.name:
            key, title, abstract = [*line.decode(errors="replace").split("\t", 2), "", ""][:3]
            yield key.strip(), title, abstract
        elif line.strip():
            check_brackets(line, JSON_TEXT, path)
            try:
                row = json.loads(line)
                title, content = (valid_text(str(row.get(name) or "")) for name in ("title", "content"))
                yield str(row["uid"]).strip(), title, content
            except (ValueError, KeyError, AttributeError):
                raise InputError(
                    f"{path}, line {number}: expected JSON with uid, title and content."
                ) from None


def _lines(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        if head_of(path)[257:262] != b"ustar":
            yield from _bounded_lines(stream, path)
            return
        # titleabs.tsv.gz is a tar, whatever its name says. Nothing is written to disk.
        try:
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                for member in archive:
                    if member.isfile() and not member.issparse() and (inner := archive.extractfile(member)):
                        yield from _bounded_lines(inner, path)
        except tarfile.TarError as error:
            raise InputError(f"{path}: broken tar archive ({error}).") from None


def _bounded_lines(stream: IO[bytes], path: Path) -> Iterator[bytes]:
    while line := stream.readline(MAX_FIELD + 1):
        check_field(len(line), path)
        yield line
