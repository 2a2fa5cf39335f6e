"""The nodes and attribute values that a question names, and the names in it that the graph lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.embeddings import common_words
from graphwright.graph_tools.graph.arrays import NO_INDICES, Indices
from graphwright.graph_tools.ranker.english import SEXES, Token, singulars
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

SURE = 0.7
ORDINARY = 0.3
"""The strength of everyday words that nothing marks as a name."""
_MAX_NAMESAKES = 50
_MAX_VALUE_WORDS = 8
_SMALL_GRAPH = 2000


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    text: str
    strength: float
    """From 0 to 1, how surely these words are meant as a name and not as ordinary words."""
    nodes: tuple[int, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    """(attribute, value) pairs. A mention with neither nodes nor values is a name that the graph lacks."""
    exact: bool = True

    @property
    def span(self) -> range:
        return range(self.start, self.end)


class Linker:
    def __init__(self, vocabulary: Vocabulary, text: str, tokens: list[Token]) -> None:
        self._vocabulary, self._graph, self._index = vocabulary, vocabulary.graph, vocabulary.graph.name_index
        self._text, self._tokens = text, tokens
        inner = [t for t in tokens if t.is_filler and not (t.opens_sentence or t.is_title) and len(t.raw) > 1]
        # In A Title-Cased Question, capitals mark nothing.
        self._capitals_count = sum(token.raw[0].isupper() for token in inner) <= max(1, len(inner) / 2)

    def exact(self) -> list[Mention]:
        found = [mention for start in range(len(self._tokens)) for mention in self._starting_at(start)]
        found += self._sex(found)
        return [m for m in found if m.strength and not any(_swallows(other, m) for other in found)]

    def _sex(self, found: list[Mention]) -> list[Mention]:
        """ "Women" names the value female."""
        mentions = []
        for at, token in enumerate(self._tokens):
            sex = SEXES.get(token.key)
            if sex and self._vocabulary.sexes and not any(at in mention.span for mention in found):
                values = tuple(self._vocabulary.values.get(self._vocabulary.sexes[sex].key, ()))
                mentions.append(self._mention(range(at, at + 1), 0.9, self._index.by_name.rows(sex), values))
        return mentions

    def inexact(self, exact: list[Mention], explained: set[int]) -> list[Mention]:
        """Misspelled, partial and unknown names. The schema or a cue accounts for `explained` tokens."""
        covered = {at for mention in exact if mention.strength >= 0.5 for at in mention.span}
        numbered = {at + step for at in range(len(self._tokens)) if self._is_numbered(at) for step in (0, 1)}
        explained = explained - numbered
        loose = [
            at
            for at, token in enumerate(self._tokens)
            if at not in covered | explained and not token.is_filler
        ]
        found: list[Mention] = []
        for span in self._name_like_runs(explained - covered):
            if any(at in loose for at in span):
                found.append(
                    self._misspelled(span, exact) or self._demonym(span) or self._guess(span, unknown=1.0)
                )
        rest = [at for at in loose if not any(at in mention.span for mention in found)]
        anchored = any(m.strength >= SURE for m in (*exact, *found))
        for span in _runs(rest):
            rare = any(self._is_rare(self._tokens[at].key) for at in span)
            beside_name = span.start - 1 in covered or span.stop in covered
            near = self._misspelled(span, exact) if rare or not anchored else None
            near = self._demonym(span) or near
            if near or not (anchored or self._is_verb(span)):
                found.append(near or self._guess(span, unknown=0.6 if rare else ORDINARY))
            elif rare:
                found.append(self._mention(span, 0.3 if beside_name else 0.2))
        return found

    def _is_verb(self, span: range) -> bool:
        after = [token.key for token in self._tokens[span.stop : span.stop + 1]]
        word = self._tokens[span.start].key
        return len(span) == 1 and (
            word.endswith("ed") or after in (["a"], ["an"], ["the"], ["by"], ["their"])
        )

    def _starting_at(self, start: int) -> Iterator[Mention]:
        index, words = self._index, []
        for end in range(start + 1, len(self._tokens) + 1):
            words.append(self._tokens[end - 1].key)
            key, span = " ".join(words), range(start, end)
            for form in (key, *singulars(key)):
                nodes, values = index.by_name.rows(form), tuple(self._vocabulary.values.get(form, ()))
                by_code = not len(nodes) and form == key and self._could_be_code(span)
                nodes = index.by_code.rows(key) if by_code else nodes
                if len(nodes) or values:
                    yield self._exact_mention(span, nodes, values, by_code=by_code, plural=form != key)
                    break
            longer = index.by_name.has_prefix(key + " ") or index.by_code.has_prefix(key + " ")
            if not longer and (len(words) >= _MAX_VALUE_WORDS or not self._vocabulary.values):
                return

    def _exact_mention(
        self, span: range, nodes: Indices, values: tuple[tuple[str, str], ...], *, by_code: bool, plural: bool
    ) -> Mention:
        tokens = self._tokens[span.start : span.stop]
        names = self._graph.names_of(nodes[:_MAX_NAMESAKES])
        # Names that differ only in case or punctuation, such as C and C++, are told apart by their spelling.
        spelled = [name for name in names if self._is_spelled(name, span)]
        if alike := [name for name in names if self._is_spelled(name, span, str.lower)]:
            longest = [name for name in alike if len(name) == max(map(len, alike))]
            meant = [name for name in longest if name in spelled] or longest
            if len(meant) < len(names):
                nodes = nodes[:_MAX_NAMESAKES][[name in meant for name in names]]
        capital = any(
            token.raw != token.raw.lower() and (not token.opens_sentence or token.raw[1:2].isupper())
            for token in tokens
        )
        marked = all(token.quoted for token in tokens) or (capital and self._capitals_count and bool(spelled))
        if all(token.is_filler for token in tokens):
            strength = 0.8 if marked and tokens[0].key != "i" else 0.2 * (len(tokens) > 1 and bool(spelled))
            strength *= not (len(tokens) == 1 and tokens[0].is_title)
            strength *= not {"true", "false"} & {token.key for token in tokens}
        elif all(token.key.isdigit() for token in tokens):
            titled = span.start and self._tokens[span.start - 1].key in ("node", "nodes", "vertex", "id")
            numbered = all(name.isdigit() for name in self._graph.names[:50].to_pylist())
            strength = (
                1.0 if titled or (numbered and not self._graph.node_attributes) else 0.5 - 0.3 * by_code
            )
        elif all(token.is_filler or stem(token.key) in self._vocabulary.stems for token in tokens):
            strength = 0.8 if marked else 0.2 * (not plural)
        elif marked or len(own := [t.key for t in tokens if not t.is_filler]) > 1 or self._is_rare(own[0]):
            strength = 1.0
        elif names and all(name.isupper() for name in names) and not spelled:
            # "cat" is seldom the code CAT, but "Marley" is MARLEY in a graph that writes names in capitals.
            strength = 1.0 if capital and self._capitals_count else 0.3
        else:
            strength = 0.5 if tokens[0].is_filler else SURE
        return self._mention(span, strength, nodes, values)

    def _is_spelled(self, name: str, span: range, case: Callable[[str], str] = str) -> bool:
        start, end = self._tokens[span.start].start, self._tokens[span.stop - 1].end
        at = case(name).find(case(self._text[start:end]))
        return 0 <= at <= start and case(self._text[start - at :]).startswith(case(name))

    def _could_be_code(self, span: range) -> bool:
        return any(self._looks_like_name(at) or not self._tokens[at].key.isalpha() for at in span) or any(
            self._is_rare(self._tokens[at].key) for at in span
        )

    def _is_rare(self, word: str) -> bool:
        return not any(
            form in common_words() for form in (word, stem(word), stem(word) + "e", *singulars(word))
        )

    def _looks_like_name(self, at: int) -> bool:
        token = self._tokens[at]
        joined = "_" in self._text[max(0, token.start - 1) : token.end + 1]
        mixed = token.key[0].isalpha() and not token.key.isalpha() if token.key else False
        following = self._tokens[at + 1 : at + 2]
        continued = any(after.possessive or after.raw[0].isupper() for after in following) and self._is_rare(
            token.key
        )
        capital = token.raw != token.raw.lower() and (not token.opens_sentence or continued)
        joined = joined or self._is_numbered(at)
        return token.quoted or joined or mixed or (capital and self._capitals_count and not token.is_filler)

    def _is_numbered(self, at: int) -> bool:
        """The start of a name such as pump-12, where the graph has others like it."""
        token = self._tokens[at]
        hyphen, digit = self._text[token.end : token.end + 1], self._text[token.end + 1 : token.end + 2]
        alike = hyphen == "-" and digit.isdigit() and self._index.by_name.has_prefix(f"{token.key} ")
        return alike and not token.is_filler

    def _name_like_runs(self, explained: set[int]) -> Iterator[range]:
        like = {at for at in range(len(self._tokens)) if self._looks_like_name(at)}
        like |= {
            at + 1 for at in like if self._tokens[at + 1 : at + 2] and self._tokens[at + 1].key.isdigit()
        }
        for run in _runs(sorted(like)):
            for _, part in groupby(
                run,
                key=lambda at: (
                    self._text.count(",", 0, self._tokens[at].start) * (not self._tokens[at].quoted)
                ),
            ):
                kept = list(part)
                while kept and kept[0] in explained and not self._tokens[kept[0]].quoted:
                    kept.pop(0)
                if kept:
                    yield range(kept[0], kept[-1] + 1)

    def _misspelled(self, span: range, exact: list[Mention]) -> Mention | None:
        """A misspelled name. The words around the odd ones may be its correctly spelled part."""
        reach = 3
        starts = range(max(0, span.start - reach), span.stop)
        ends = range(span.start + 1, min(len(self._tokens), span.stop + reach) + 1)
        windows = [
            range(start, end) for start in starts for end in ends if 0 < end - start <= max(6, len(span))
        ]
        for window in sorted(windows, key=len, reverse=True)[:60]:
            first, last = self._tokens[window.start], self._tokens[window.stop - 1]
            partial = window.start > span.start or window.stop < span.stop
            if first.is_filler or last.is_filler or (partial and self._looks_like_name(span.start)):
                continue
            if any(m.start <= window.start and window.stop <= m.end for m in exact):
                continue
            if len(nodes := self._index.misspelled(self._key(window))):
                ordinary = (
                    len(window) == 1
                    and not self._is_rare(first.key)
                    and not self._looks_like_name(window.start)
                )
                return self._mention(window, 0.3 if ordinary else 0.9, nodes, exact=False)
        return None

    def _demonym(self, span: range) -> Mention | None:
        """An adjective made from a name, as Peruvian is from Peru."""
        word, alone = self._tokens[span.start].key, range(span.start, span.start + 1)
        endings = ("vian", "ians", "ian", "ans", "an", "ese", "ish", "i")
        roots = [word.removesuffix(ending) for ending in endings if word.endswith(ending)]
        if len(span) > 1 and self._looks_like_name(span.start + 1):
            return None
        for form in (
            root + end for root in roots if len(root) > 3 for end in ("", "a", "y", "e", "ia", "any")
        ):
            nodes, values = self._index.by_name.rows(form), tuple(self._vocabulary.values.get(form, ()))
            if len(nodes) or values:
                return self._mention(alone, 0.8, nodes, values, exact=False)
        return None

    def _guess(self, span: range, unknown: float) -> Mention:
        """Part of a name, or another name for the same thing; failing that, a name that the graph lacks."""
        # Searching by meaning first embeds every name, which ordinary words are not worth in a large graph.
        by_meaning = unknown > 0.5 or self._graph.node_count <= _SMALL_GRAPH
        for search in (self._index.containing, self._abbreviated, *(self._index.meaning,) * by_meaning):
            nodes = search(self._key(span))
            if 0 < len(nodes) <= _MAX_NAMESAKES:
                return self._mention(span, 0.8 if unknown > 0.5 else 0.4, nodes, exact=False)
        return self._mention(span, unknown)

    def _abbreviated(self, key: str) -> Indices:
        """The one name that has these initials or clipped words. In a large graph, some name always has."""
        words = key.split()
        initials = len(words) == 1 and 2 <= len(key) <= 5 and key.upper() in self._text
        clipped = len(words) > 1 and all(2 <= len(word) <= 4 for word in words)
        if self._graph.node_count > _SMALL_GRAPH or not "".join(words).isalpha() or not (initials or clipped):
            return NO_INDICES
        pattern = (
            "^" + " (?:of |and |the )*".join(rf"{part}\w+" for part in (key if initials else words)) + "$"
        )
        nodes = np.flatnonzero(pc.match_substring_regex(self._index.plain_names, pattern))
        return nodes if len(nodes) == 1 else NO_INDICES

    def _key(self, span: range) -> str:
        return " ".join(self._tokens[at].key for at in span)

    def _mention(
        self,
        span: range,
        strength: float,
        nodes: Indices | None = None,
        values: tuple[tuple[str, str], ...] = (),
        *,
        exact: bool = True,
    ) -> Mention:
        text = self._text[self._tokens[span.start].start : self._tokens[span.stop - 1].end]
        nodes = NO_INDICES if nodes is None else self._index.without_parts(nodes)
        best = nodes[np.argsort(-self._graph.degrees[nodes], kind="stable")].tolist()
        return Mention(span.start, span.stop, text, strength, tuple(best), values, exact)


def _swallows(outer: Mention, inner: Mention) -> bool:
    contains = outer.start <= inner.start and inner.end <= outer.end and len(outer.span) > len(inner.span)
    return contains and outer.strength >= min(SURE, inner.strength)


def _runs(positions: Iterable[int]) -> Iterator[range]:
    for _, pairs in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]):
        run = [at for _, at in pairs]
        yield range(run[0], run[-1] + 1)
