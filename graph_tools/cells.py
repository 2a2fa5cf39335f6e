"""Keeps a cell from being run as a formula by a spreadsheet, in a way that the table reader undoes."""

from __future__ import annotations

import re

FORMULA = r"'*[=+\-@\t\r]"
"""A cell that starts like this is written after an apostrophe, unless it is a plain number."""

_FORMULA = re.compile(FORMULA)
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
