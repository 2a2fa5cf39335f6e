"""The edge lists that NetworkX writes by default: `a b {'weight': 2}`."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.options import ReadOptions

_START = re.compile(rb"(?:#[^\n]*\n|\s)*+[^\n{]+?[ \t,]\{(?:\}\s*?(?:\n|\Z)|'[^'\n]*': )")
_LINE = re.compile(r"([^\s,]+)[ \t,]+([^\s,]+)[ \t,]+(\{.{0,100000}\})")


def fits(path: Path) -> bool:
    return bool(_START.match(text_head(path)))


def read_edge_dicts(path: Path, options: ReadOptions) -> Contents:
    found = Elements(path)
    for number, line in enumerate(map(str.strip, read_text(path).decode().split("\n")), 1):
        match = _LINE.fullmatch(line)
        if not match and (not line or line.startswith("#")):
            continue
        try:
            # This parses literals only. A name or a call is an error, and is never run.
            row = ast.literal_eval(match[3]) if match else None
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            row = None
        if not match or not isinstance(row, dict):
            raise InputError(
                f"{path}, line {number}: expected two ids without spaces and a dictionary of plain values."
            )
        found.edge(match[1], match[2], row)
    return found.contents(options, None)
