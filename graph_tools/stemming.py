"""English word stems, so that the forms of a word match each other."""

from __future__ import annotations

from functools import lru_cache


@lru_cache(100_000)
def stem(word: str) -> str:
    import snowballstemmer

    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
