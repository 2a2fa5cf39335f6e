"""Finds, with no model, the titles that passages mention and the names that they share."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.search.words import words_in

T = TypeVar("T")

_WORD = re.compile(r"\w+")
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_CAPITALISED = r"\p{Lu}[\w-]*+"
_BETWEEN = r"(?<=\b\p{Lu})\. ?| (?:(?:of|the|de|del|la|van|von|der) ){0,2}|['\u2019]"
_NAME = rf"\b{_CAPITALISED}(?:(?:{_BETWEEN}){_CAPITALISED}){{0,7}}"
_LONGEST = 12


def key_of(title: str) -> str:
    """How a title is written in running text: `Mercury (planet)` is mentioned as Mercury."""
    return " ".join(_WORD.findall(_QUALIFIER.sub("", title[:300]).lower()))


class Mentions:
    """A word is ordinary, and so no name, if the passages write it in lower case as often as not."""

    def __init__(self, texts: Sequence[str]) -> None:
        import regex

        self._name, self._counts = regex.compile(_NAME), Counter[str]()
        for text in texts:
            self._counts.update(_WORD.findall(text))

    def titles(self, texts: Iterable[str], titled: Mapping[str, list[T]]) -> Iterator[list[T]]:
        """For each text, what it mentions of `titled`, which is by `key_of`. The longest title wins."""
        sizes = defaultdict(set)
        for words in map(str.split, titled):
            if 0 < len(words) <= _LONGEST and not "".join(words).isdigit():
                sizes[words[0]].add(len(words))
        for text in texts:
            written, found, end = _WORD.findall(text), [], 0
            words = [word.lower() for word in written]
            for at in (at for at, word in enumerate(words) if word in sizes):
                for size in sorted(sizes[words[at]], reverse=True):
                    key = " ".join(words[at : at + size])
                    if at + size > end and key in titled and (size > 1 or self._is_name(written[at])):
                        found += titled[key]
                        end = at + size
            yield list(dict.fromkeys(found))

    def shared(self, texts: Sequence[str]) -> dict[str, list[int]]:
        """The runs of capitalised words that several texts have, with those texts."""
        holders = defaultdict(list)
        for row, text in enumerate(progress(texts, "Finding names")):
            for name in dict.fromkeys(map(self._trimmed, self._name.findall(text))):
                holders[name].append(row)
        return {name: rows for name, rows in holders.items() if len(rows) > 1 and len(name) > 1}

    def _trimmed(self, run: str) -> str:
        """Without a first word that is capitalised only because it opens a sentence."""
        first, _, rest = run.partition(" ")
        if not rest:
            return run if self._is_name(run) else ""
        opens = self._counts[first.lower()] > 4 * self._counts[first] or not words_in(first)
        return self._trimmed(rest) if opens or first.islower() else run

    def _is_name(self, word: str) -> bool:
        if not words_in(word):
            return False
        if word.islower():
            return self._counts[word] <= 3 * self._counts[word.capitalize()] and len(word) > 3
        return word.lower() == word or self._counts[word.lower()] < max(1, self._counts[word])
