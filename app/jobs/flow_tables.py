"""Flow tables on their way out."""

from __future__ import annotations

import json
from collections.abc import Sequence

from graphwright.graph_tools.forecasting.records import Direction
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.records import Records
from graphwright.jobs.outputs import write_csv


def write_filled(
    path: str | None, test: Records, direction: Direction, predicted: Sequence[list[str] | None]
) -> None:
    """The test table in its own order, with any other columns kept. A failed row's cell stays empty."""
    wanted = "target_nodes" if direction == "forward" else "source_nodes"
    column = find_name(test.columns, [wanted]) or wanted
    header = list(dict.fromkeys([*test.columns, column]))
    cells = (None if nodes is None else json.dumps(nodes, ensure_ascii=False) for nodes in predicted)
    rows = (row | {column: cell} for row, cell in zip(test.rows, cells, strict=True))
    write_csv(path, header, ([row[name] for name in header] for row in rows))
