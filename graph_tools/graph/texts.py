"""Tests on a column of text. Empty cells are passed over, and a column of nothing else matches nothing."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

PASSAGE, DOCUMENT, NAME, PART_OF = "passage", "document", "name", "part_of"
"""The labels of a graph of documents. There, a document or a name with no text only joins passages."""


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def matches_all(cells: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    texts = cells if cells.type == pa.large_string() else cells.cast(pa.string())
    return bool(pc.all(pc.match_substring_regex(texts, pattern)).as_py())


def matches_any(cells: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
