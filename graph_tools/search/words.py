"""The BM25 weight of each term in each piece of text."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.search.files import read_part, write_part
from graphwright.graph_tools.search.pieces import Pieces
from graphwright.graph_tools.stemming import stem
from graphwright.graph_tools.stopping import check_stop

Floats = NDArray[np.floating]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff](?<![\u0964\u0965]))+|[{_UNSPACED}]+")
_ASCII_WORD = re.compile(r"[a-z\d]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_COMMON = """a an and are as at be been by did do does for from had has have he her his how in is it its of
on or s she that the their them these they this those to was were what when where which who whom whose why
with i me my we our you your can could should would there"""
_STOP_WORDS = frozenset(_COMMON.split())
_MOST_TERMS = 40


def words_in(text: str) -> list[str]:
    """Without case, accents and the commonest English. Scripts with no spaces give each pair of letters."""
    if text.isascii():
        found = _ASCII_WORD.findall(text.lower())
    else:
        found = _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
        if _IS_UNSPACED.search(text):
            found = [part for word in found for part in _pairs(word)]
    return [word for word in found if word not in _STOP_WORDS]


def terms_in(text: str) -> list[str]:
    return [stem(word[:100]) for word in words_in(text)]


def _pairs(word: str) -> list[str]:
    return [word[at : at + 2] for at in range(max(1, len(word) - 1))] if _IS_UNSPACED.match(word) else [word]


class Words:
    def __init__(self, pieces: Pieces, digest: str) -> None:
        batch = read_part(digest) or write_part(digest, _indexed(pieces))
        self._numbers = {term: number for number, term in enumerate(batch["term"].to_pylist())}
        self._offsets, self._size = np.asarray(batch["pieces"].offsets), len(pieces)
        self._pieces, self._weights = (np.asarray(batch[name].values) for name in ("pieces", "weights"))

    def sought(self, text: str) -> list[str]:
        """The terms of a text that some piece has. Of a long text, those that say most about it."""
        counts = Counter(term for term in terms_in(text) if term in self._numbers)
        return sorted(counts, key=lambda term: -counts[term] * self.rarity(term))[:_MOST_TERMS]

    def rarity(self, term: str) -> float:
        return math.log(1 + self._size / len(self._postings(term)[0]))

    def scores(self, terms: list[str]) -> Floats:
        """Of every piece."""
        total = np.zeros(self._size, np.float32)
        for pieces, weights in map(self._postings, terms):
            total[pieces] += weights
        return total

    def weights(self, terms: list[str], rows: Indices) -> Floats:
        """A row for each of these pieces, and a column for each term."""
        found = np.zeros((len(rows), len(terms)), np.float32)
        for column, (pieces, weights) in enumerate(map(self._postings, terms)):
            at = np.searchsorted(pieces, rows.astype(pieces.dtype)).clip(max=len(pieces) - 1)
            found[:, column] = weights[at] * (pieces[at] == rows)
        return found

    def _postings(self, term: str) -> tuple[Indices, Floats]:
        start, end = self._offsets[self._numbers[term] :][:2]
        return self._pieces[start:end], self._weights[start:end]


def _indexed(pieces: Pieces) -> pa.RecordBatch:
    import bm25s

    numbers: dict[str, int] = {}
    number_of = cache(lambda word: numbers.setdefault(stem(word[:100]), len(numbers)))
    coded: list[list[int]] = []
    for rows in progress(pieces.batches(), "Indexing words"):
        check_stop()
        coded += [list(map(number_of, words_in(text))) for text in pieces.texts(rows)]
    found = {"indptr": [0], "indices": [], "data": []}
    if numbers:
        library = bm25s.BM25(k1=1.2, b=0.5, csc_backend="scipy", auto_compile=False)
        found = library.build_index_from_ids(list(numbers.values()), coded, show_progress=False)
    offsets = pa.array(found["indptr"], pa.int64())
    return pa.record_batch(
        {
            "term": pa.array(list(numbers), pa.large_string()),
            "pieces": pa.LargeListArray.from_arrays(offsets, pa.array(found["indices"], pa.int32())),
            "weights": pa.LargeListArray.from_arrays(offsets, pa.array(found["data"], pa.float32())),
        }
    )
