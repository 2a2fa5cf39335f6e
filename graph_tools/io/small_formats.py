"""Matrix Market, SIF and APOC's CSV."""

from __future__ import annotations

import io
import re
from pathlib import Path

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.elements import Elements, of_database
from graphwright.graph_tools.io.labels import labels_in
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.tables import parse_table

_MOST_UNLISTED = 10_000_000
"""A header can promise any number of nodes that the file never mentions."""
_APOC = ("_id", "_labels", "_start", "_end", "_type")


def read_matrix_market(path: Path, options: ReadOptions) -> Contents:
    """Ids count from 1. A matrix that is not square joins rows to columns."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    data = read_text(path).lstrip() + b"\n"
    try:
        rows, columns, entries, _, field, symmetry = mminfo(io.BytesIO(data))
        if entries > len(data) or max(rows, columns) > len(data) + _MOST_UNLISTED or field == "complex":
            raise ValueError("its header gives complex numbers, or a size far beyond its contents")
        matrix = coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{path}: this cannot be read as Matrix Market ({error}).") from None
    kinds = [""] * rows if rows == columns else ["row"] * rows + ["column"] * columns
    shift = len(kinds) - columns
    ids = pa.array([f"{kind} {n + 1 - shift * (kind == 'column')}".strip() for n, kind in enumerate(kinds)])
    kept = matrix.row >= matrix.col if symmetry == "symmetric" else matrix.row >= 0
    weights = {} if field == "pattern" else {"weight": pa.array(matrix.data[kept])}
    edges = EdgeColumns(ids.take(matrix.row[kept]), ids.take(matrix.col[kept] + shift), None, weights)
    return Contents(
        NodeColumns(ids, types=pa.array(kinds) if shift else None), edges, symmetry != "symmetric"
    )


def read_sif(path: Path, options: ReadOptions) -> Contents:
    """A node, and perhaps a relation and its targets. If the file has a tab, names may have spaces."""
    text, found = read_text(path).decode(), Elements(path)
    gap = "\t" if "\t" in text else None
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell.strip() for cell in line.split(gap) if cell.strip()]
        if len(cells) == 2:
            raise InputError(
                f"{path}, line {number}: expected a node alone, or a node, a relation and targets."
            )
        for target in cells[2:]:
            found.edge(cells[0], target, {}, cells[1])
        found.nodes += [(node, {}, None) for node in (*cells[:1], *cells[2:])]
    found.nodes = list({node[0]: node for node in found.nodes}.values())
    return found.contents(options, None)


def is_apoc_csv(path: Path) -> bool:
    return path.is_file() and set(_APOC) <= set(
        re.findall(r"\w+", text_head(path).decode().partition("\n")[0])
    )


def read_apoc_csv(path: Path, options: ReadOptions) -> Contents:
    """Nodes and relationships are rows of one table, whose columns may share names."""
    data, found = read_text(path), Elements(path, loose=True)
    top, _, rest = data.partition(b"\n")
    top = re.sub(rb':(id|label|long|int|double|float|boolean|string)(?=["\s,;]|\Z)', b"", top)
    before, mark, after = [*re.split(rb"(?<![^\",;\t])(_type)\b", top, maxsplit=1), b"", b""][:3]
    # A property of both nodes and relationships has two columns.
    table = parse_table(
        before + mark + re.sub(rb'([,;\t]"?)(?=[^,;\t"])', rb"\1edge:", after) + b"\n" + rest, path
    )
    for cells in zip(*(column.to_pylist() for column in table.columns.values()), strict=True):
        row = dict(zip(table.columns, cells, strict=True))
        own = {name.removeprefix("edge:"): cell for name, cell in row.items() if cell and name not in _APOC}
        if row["_start"] or row["_end"]:
            found.edge(row["_start"], row["_end"], own, row["_type"])
        else:
            found.node(row["_id"], own, labels_in(":" + (row["_labels"] or "")))
    return of_database(found.contents(options, True))
