"""Keeps a cell from being run as a formula by a spreadsheet, in a way that the table reader undoes."""

from __future__ import annotations

import re
from typing import Any

FORMULA = r"'*[=+\-@\t\r\n]"
"""A cell that starts like this is written after an apostrophe, unless it is a plain number."""

_FORMULA = re.compile(FORMULA)
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def unguarded_column(cells: Any) -> Any:
    """`unguarded` for an Arrow column of text."""
    import pyarrow.compute as pc

    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    formula = pc.match_substring_regex(cells, f"^'{FORMULA}")
    number = pc.match_substring_regex(cells, f"^'{_NUMBER.pattern}$")
    return pc.if_else(pc.and_not(formula, number), pc.utf8_slice_codeunits(cells, 1), cells)
