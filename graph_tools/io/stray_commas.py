"""Mends a dump whose writer left commas in text unquoted, where there is only one way to do so."""

from __future__ import annotations

import csv
import io
from dataclasses import replace
from pathlib import Path

from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.io.layout import Layout
from graphwright.graph_tools.io.notes import note


def with_stray_commas_quoted(data: bytes, layout: Layout, path: Path) -> tuple[bytes, Layout]:
    """A comma in prose has a space after it. That tells it from a separator, if no separator has one."""
    if b", " not in data:
        return data, layout
    width, start, mended = len(layout.first.cells), layout.first.offset, []
    reader, out = csv.reader(io.StringIO(data[start:].decode())), io.StringIO()
    writer, done = csv.writer(out, lineterminator="\n"), 0
    for row in reader:
        spaced = [at for at, cell in enumerate(row) if at and cell.startswith(" ")]
        if any(map(str.strip, row)) and len(row) - len(spaced) != width:
            return data, layout
        for at in reversed(spaced):
            row[at - 1 : at + 1] = [f"{row[at - 1]},{row[at]}"]
        mended += [layout.first.line + done] * bool(spaced)
        writer.writerow(row)
        done = reader.line_num
    if not mended:
        return data, layout
    rows = counted(len(mended), "row")
    note(
        path,
        f"in {rows}, from line {mended[0]} on, a comma with a space after it is part of the text.",
        warn=True,
    )
    return data[:start] + out.getvalue().encode(), replace(layout, quoted=True)
