"""An adjacency matrix in a table: each row's node has an edge to each column with a number other than 0."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.inference import infer_type
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.text_table import TextTable


def as_matrix(table: TextTable) -> Contents | None:
    """None unless the first row and column name the same nodes, or it is a square of over 3 by 3."""
    columns, skip = list(table.columns.values()), int(not table.has_header)
    if len(columns) < 3 or not -1 <= len(table) - len(columns) <= 0:
        return None
    top = list(table.columns) if table.has_header else [column[0].as_py() for column in columns]
    down = columns[0][skip:].to_pylist()
    if None not in down and len(set(down)) == len(down) == len(top) - 1 and set(down) == set(top[1:]):
        ids, cells = down, [columns[1 + top[1:].index(node)][skip:] for node in down]
    elif skip and len(table) == len(columns) > 3 and all(_is_number(cell) for cell in top):
        ids, cells = [str(n) for n in range(len(table))], columns
    else:
        return None
    flat = pa.chunked_array([chunk for column in cells for chunk in column.chunks], pa.string())
    numbers, doubt = infer_type("weight", flat, decimal_comma=table.decimal_comma)
    if numbers.type not in (pa.int64(), pa.float64()):
        raise InputError(
            f"{table.path}: this looks like an adjacency matrix, but {doubt or 'it holds text'}."
        )
    matrix = numbers.fill_null(0).to_numpy().reshape(len(ids), -1).T
    symmetric = bool((matrix == matrix.T).all())
    note(table.path, f"read as an adjacency matrix, {'undirected' if symmetric else 'from row to column'}.")
    sources, targets = np.nonzero(np.triu(matrix) if symmetric else matrix)
    names, weights = pa.array(ids), matrix[sources, targets]
    attributes = {} if (weights == 1).all() else {"weight": pa.array(weights)}
    return Contents(
        NodeColumns(names),
        EdgeColumns(names.take(sources), names.take(targets), None, attributes),
        not symmetric,
    )


def _is_number(cell: str | None) -> bool:
    return any(map(str.isdigit, cell or "0")) and not any(
        c.isalpha() for c in (cell or "").lower().replace("e", "")
    )
