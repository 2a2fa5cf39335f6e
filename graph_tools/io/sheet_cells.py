"""What a workbook says about its cells besides their values: percentages, and formulas never worked out."""

from __future__ import annotations

import html
import io
import re
import zipfile
from decimal import Decimal
from typing import Any

from defusedxml.ElementTree import fromstring

_BUILT_IN_PERCENTAGES = ("9", "10")
_CELL = re.compile(r"<(?:\w+:)?c\s([^<>]*)(?<!/)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(\w+)=["']([^"']*)""")
_FORMULA = re.compile(r"<(?:\w+:)?f(?:\s[^<>]*)?>([^<]*)")
_VALUE = re.compile(r"<(?:\w+:)?v>([^<]+)")


def restore_cells(workbook: bytes, sheet: str, grid: list[list[Any]]) -> None:
    """Makes the cells what a CSV of the sheet would hold: `15%` for 0.15, and a formula that has no value."""
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    book = _part(archive, "workbook.xml")
    link = next(
        value
        for element in fromstring(book).iterfind(".//{*}sheet")
        if element.get("name") == sheet
        for key, value in element.items()
        if key.endswith("}id")
    )
    links = fromstring(_part(archive, "workbook.xml.rels"))
    text = _part(archive, next(e.get("Target", "") for e in links if e.get("Id") == link)).decode(
        errors="replace"
    )
    percentages = _percent_styles(_part(archive, "styles.xml"))
    if not percentages and not _FORMULA.search(text):
        return
    formulas = []
    for match in _CELL.finditer(text):
        about = dict(_ATTRIBUTE.findall(match[1]))
        if formula := _FORMULA.search(match[2]):
            value = _VALUE.search(match[2])
            saved = value[1] if value else "" if about.get("t") == "str" else None
            formulas.append((about.get("r"), f"={html.unescape(formula[1]) or about.get('r')}", saved))
        if about.get("s") in percentages and (place := _place(about.get("r"), grid)):
            row, at = place
            if type(row[at]) in (int, float):
                row[at] = f"{Decimal(f'{row[at]:.15g}').scaleb(2):f}%"
    # Some programs save 0 for every formula, and ask the spreadsheet to work them out when it opens.
    blank = b"fullCalcOnLoad" in book and all(saved in ("0", None) for _, _, saved in formulas)
    for name, written, saved in formulas:
        if (blank or saved is None) and (place := _place(name, grid)):
            place[0][place[1]] = written


def _part(archive: zipfile.ZipFile, ending: str) -> bytes:
    ending = "/" + ending.lstrip("./").lower()
    return next((archive.read(n) for n in archive.namelist() if f"/{n}".lower().endswith(ending)), b"<none/>")


def _percent_styles(styles: bytes) -> set[str]:
    root = fromstring(styles)
    formats = dict.fromkeys(_BUILT_IN_PERCENTAGES, "%")
    formats |= {e.get("numFmtId", ""): e.get("formatCode", "") for e in root.iterfind("{*}numFmts/*")}
    # A sign in quotes or after a backslash is only a label, and does not scale the number.
    scaled = {number for number, code in formats.items() if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)}
    return {str(at) for at, e in enumerate(root.iterfind("{*}cellXfs/*")) if e.get("numFmtId") in scaled}


def _place(name: str | None, grid: list[list[Any]]) -> tuple[list[Any], int] | None:
    """The row and the column of a cell such as `E2`. The grid grows to hold it."""
    if not (match := re.fullmatch(r"([A-Z]+)([1-9]\d*)", name or "")):
        return None
    column = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(match[1][::-1]))
    width = len(grid[0]) if grid else 0
    grid.extend([""] * width for _ in range(int(match[2]) - len(grid)))
    for row in grid if column > width else ():
        row.extend([""] * (column - width))
    return grid[int(match[2]) - 1], column - 1
