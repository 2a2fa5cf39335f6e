"""Accounts for every word of a question: the program uses it, or it is grammar, or it is loose.

A loose word may still be vouched for, by a lesson, the glossary or a model. Otherwise it is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphwright.graph_tools.accounting.acts import asks_in_vain, counts_in_vain, is_idle
from graphwright.graph_tools.accounting.grammar import (
    ASKERS,
    ASKS_FOR,
    CLASSIFIERS,
    GRAMMAR,
    LIGHT_VERBS,
    PLACES,
    REQUESTS,
    RESIDING,
    TIMES,
    UNITS,
)
from graphwright.graph_tools.accounting.spelling import roots, spelled_at
from graphwright.graph_tools.accounting.usage import Field, Reads, cells_of
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.values import is_numbers
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.ranker.english import (
    EDGE_WORDS,
    MEASURES,
    forms_of,
    key_at,
    label_words,
    singulars,
    tokenise,
)
from graphwright.graph_tools.ranker.literals import find_literals
from graphwright.graph_tools.ranker.mentions import SURE, Mention
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

_PEOPLE = ("people", "person", "persons", "individuals")
_RANKS = {
    "twice": 2,
    "second": 2,
    "2nd": 2,
    "third": 3,
    "3rd": 3,
    "fourth": 4,
    "4th": 4,
    "fifth": 5,
    "5th": 5,
}
_SCALES = (1, 1e-2, 1e-3, 1e-6, 1e-9, 1e3, 1e6, 1e9)
_LIKE_PEOPLE = 0.75


@dataclass(frozen=True)
class Loose:
    """A word, a name or a number that the program does not visibly use."""

    text: str
    fields: tuple[Field, ...] = ()
    """What it might stand for, nearest in meaning first: what the program reads and no other word names."""
    is_word: bool = False
    """Only a word can be another way to say something. A name, a number or a "not" is simply missing."""
    named: tuple[Field, ...] = ()
    """What other words name, nearest first. A verb may only repeat one, as "live" does beside "city"."""


@dataclass(frozen=True)
class Account:
    loose: list[Loose]
    readings: list[str]
    """What was read as something else, in words."""
    is_unasked: bool = False
    """The program follows a relation that nothing in the question calls for."""


def account(question: ParsedQuestion, vocabulary: Vocabulary, reads: Reads) -> Account:
    books = _Books(question, vocabulary, reads)
    books.take_values()
    books.take_numbers()
    books.take_labels()
    books.take_measures()
    books.take_acts()
    books.take_asides()
    books.take_light_words()
    books.take_kinds()
    loose = list(books.loose())
    return Account(loose, list(dict.fromkeys(books.readings)), not loose and books.follows_unasked())


def _is_plain_place(field: Field) -> bool:
    own = set(field.words) - {"code", "name", "id", *label_words([field.owner or "id"])[0]}
    return bool(own) and all(PLACES.intersection((word, *singulars(word))) for word in own)


class _Books:
    def __init__(self, question: ParsedQuestion, vocabulary: Vocabulary, reads: Reads) -> None:
        self.question, self.vocabulary, self.reads = question, vocabulary, reads
        # The ranker passes over a preamble, which may hold a condition all the same.
        self.tokens = tokenise(question.text)
        self.shift = len(self.tokens) - len(question.tokens)
        self.keys = [token.key for token in self.tokens]
        self.used = {
            at
            for at, token in enumerate(self.tokens)
            if token.is_title
            or (
                token.key in REQUESTS
                and (token.opens_sentence or self._after_pause(at) or self.keys[at - 1] in ASKERS)
            )
        }
        self.missing: list[range] = []
        """Names, numbers and operations that the program lacks."""
        self.named: set[Field] = set()
        self.numbers_end: set[int] = set()
        self.attributes_end: set[int] = set()
        self.readings: list[str] = []

    def _after_pause(self, at: int) -> bool:
        return self.question.text[: self.tokens[at].start].rstrip().endswith((",", ";", "-"))

    def take_values(self) -> None:
        sought = [[token.key for token in tokenise(text)] for text in self.reads.texts]
        words = {root for keys in sought for key in keys for root in roots(key)}
        self.used |= {at for at, key in enumerate(self.keys) if roots(key) & words}
        for mention in (*self.question.mentions, *self.question.unknown):
            span = self._span(mention.span)
            spellings = (
                text for text in self._spellings(mention) if [t.key for t in tokenise(text)] in sought
            )
            if meant := next(spellings, None):
                if not self.used.issuperset(span):
                    self.readings.append(f"{quoted(mention.text)} was read as {quoted(meant[:100])}.")
                self.used.update(span)
        for text, keys in zip(self.reads.texts, sought, strict=True):
            for at in self._open():
                if len(keys) > 1 and self.tokens[at].raw == "".join(key[:1] for key in keys).upper():
                    self.used.add(at)
                    self.readings.append(f"{quoted(self.tokens[at].raw)} was read as {quoted(text[:100])}.")
        codes = {text.lower(): text for text in self.reads.texts if len(text) == 1 and text.isalpha()}
        for at in self._open():
            if self.keys[at][:1] in codes.keys() - set(self.keys) and ASKS_FOR.get(self.keys[at]) is None:
                self._code(at, codes)

    def _code(self, at: int, codes: dict[str, str]) -> None:
        """A value of one letter stands for the question's one free word that starts with it."""
        letter = self.keys[at][0]
        alike = [n for n in self._open() if self.keys[n][:1] == letter and not self._is_label(n)]
        if alike == [at]:
            self.used.add(at)
            self.readings.append(f"{quoted(self.tokens[at].raw)} was read as {quoted(codes[letter])}.")

    def take_numbers(self) -> None:
        found = [
            (range(n.start, n.end), n.low, n.high) for n in find_literals(self.question.text, self.tokens)
        ]
        found += [
            (range(at, at + 1), rank, rank) for at, key in enumerate(self.keys) if (rank := _RANKS.get(key))
        ]
        for span, low, high in found:
            if counts_in_vain(self.tokens, span, self.reads) or self._is_out_of_scale(span, low):
                self.missing.append(span)
            elif self._has(low) or self._has(high):
                self.used.update(span)
                # As in "flight number 99", which asks for no count.
                self.used.update(at for at in range(span.start)[-1:] if self.keys[at] == "number")
                self.numbers_end.add(span.stop)
                # As in "2011 or later".
                link, word = key_at(self.tokens, span.stop), key_at(self.tokens, span.stop + 1)
                if link == "or" and word.endswith("er") and "compare" in self.reads.acts:
                    self.used.add(span.stop + 1)
            elif self.keys[span.start] in ("two", "three") and self._counts_names(int(low)):
                self.used.update(span)

    def _is_out_of_scale(self, span: range, bound: float | str) -> bool:
        """Whether its unit cannot be that of what it is compared with."""
        if not isinstance(bound, int | float) or bound not in self.reads.numbers or self.reads.formulas:
            return False
        graph, measured = self.vocabulary.graph, [f for f in self.reads.fields if f.is_measured]
        columns = (cells_of(graph, field.label) for field in measured)
        most = [
            pc.max(column).as_py() or 0 for column in columns if column is not None and is_numbers(column)
        ]
        if re.match(r"[\d.,]+ ?%", self.question.text[self.tokens[span.start].start :]):
            # A spreadsheet shows 0.15 as 15%, so "over 20%" must not be compared as 20.
            is_money = bool(measured) and all(self._measures(field, "price") for field in measured)
            return 100 not in self.reads.numbers and (is_money or min(most, default=2) <= 1)
        unit = key_at(self.tokens, span.stop)
        is_stated = any(spelled_at([unit], field.words) for field in measured)
        return unit in UNITS and not is_stated and bound > 3 * max(most, default=bound)

    def _has(self, bound: float | str) -> bool:
        if isinstance(bound, str):
            return any(bound[:7] in text for text in self.reads.texts) or (
                {float(bound[:4]), float(bound[5:7])} <= self.reads.numbers
            )
        # "At least 2" may be written as "more than 1", and a column may count in millions.
        near = {bound + 1, bound - 1} if "compare" in self.reads.acts or "order" in self.reads.acts else set()
        near |= {round(bound * scale, 9) for scale in _SCALES}
        labelled = {digits for field in self.reads.fields for digits in re.findall(r"\d+", field.label)}
        is_written = f"{bound:g}" in labelled or any(f"{bound:g}" in text for text in self.reads.texts)
        return bool(near & self.reads.numbers) or is_written

    def _counts_names(self, number: int) -> bool:
        """As in "the two cities Oslo and Rome"."""
        return len(self.reads.texts) == number

    def take_labels(self) -> None:
        for field in self.reads.fields:
            if places := spelled_at(self.keys, field.words):
                self.used |= places
                self.attributes_end |= {at + 1 for at in places if field.kind == "attribute"}
                if any(self.keys[at] not in GRAMMAR for at in places) or field.words == ("name",):
                    self.named.add(field)
        # To ask for one kind of thing and be given another is no use of the word.
        for at in self._asked():
            kinds = [
                label.name
                for label in self.vocabulary.labels
                if label.kind == "type" and stem(label.words[-1]) == stem(self.keys[at])
            ]
            if kinds and self.reads.gives and self.reads.gives.isdisjoint(kinds):
                self.used.discard(at)
                self.missing.append(range(at, at + 1))

    def take_measures(self) -> None:
        """ "Heaviest" needs a ranking, and by something that is a weight or that another word names."""
        measured = [field for field in self.reads.fields if field.is_measured]
        for cue in self.question.cues:
            span = [at for at in self._span(cue.span) if not self.keys[at].isdigit()]
            act = {"extreme": "extreme", "compare": "compare", "quantity": "number"}.get(cue.kind)
            if not cue.dimension or act is None or (act not in self.reads.acts and cue.kind != "quantity"):
                continue
            among = self.reads.fields if cue.kind == "quantity" else measured
            fitting = [field for field in among if self._measures(field, cue.dimension)]
            if (at := span[-1] if span else 0) not in self.used and self.keys[at] in ("first", "last"):
                # What came first is not told by anyone's age. "Highest first" only gives an order.
                fitting = [field for field in fitting if "age" not in field.words]
                if not fitting and not self.keys[at - 1].endswith(("st", "ing")):
                    self.missing += [range(at, at + 1)] * (not self._is_before(measured, span))
            if fitting or self._is_before(measured, span):
                if fitting and self.named.isdisjoint(fitting) and not self.used.issuperset(span):
                    words = [at for at in span if self.keys[at] not in GRAMMAR and at not in self.used]
                    self.readings += [
                        f"{quoted(self.tokens[at].raw)} goes by {quoted(fitting[0].name)}."
                        for at in words[-1:]
                    ]
                self.used.update(span)
                self.named.update(fitting[:1])
        for at in self.numbers_end - self.used:
            stated = any(UNITS.intersection(field.words) for field in measured)
            if key_at(self.tokens, at) in UNITS and measured and not stated:
                self.used |= {at, at + 1} if key_at(self.tokens, at + 1) in ("old", "long") else {at}
                self.readings.append(f"{quoted(measured[-1].name)} was taken to be in {self.keys[at]}.")

    def _measures(self, field: Field, dimension: str) -> bool:
        nouns = [*MEASURES.get(dimension, ()), dimension, *("year", "time", "birth") * (dimension == "date")]
        rows: dict[Any, int] = self.vocabulary.row
        is_date = field.is_date or rows.get((field.kind, field.label)) in self.vocabulary.dates
        return (dimension == "date" and is_date) or bool(spelled_at(nouns, field.words))

    def _is_before(self, measured: list[Field], span: list[int]) -> bool:
        """As in "the largest population", where the next words say what is measured."""
        after = self.keys[span[-1] + 1 : span[-1] + 4] if span else []
        return any(spelled_at(after, field.words) for field in measured)

    def take_acts(self) -> None:
        acts = self.reads.acts
        reads_a_date = any(self._measures(field, "date") for field in self.reads.fields)
        for cue in self.question.cues:
            act = {"reach": "reach", "path": "reach", "sum": "total", "mean": "mean", "link": "edge"}
            if act.get(cue.kind) in acts:
                self.used.update(at for at in self._span(cue.span) if not self.keys[at].isdigit())
        for at, key in enumerate(self.keys):
            if asks_in_vain(self.tokens, at, self.reads, reads_a_date=reads_a_date):
                self.missing.append(range(at, at + 1))
            wanted = ASKS_FOR.get(key)
            if wanted is None or at in self.used:
                continue
            if wanted in acts or is_idle(self.tokens, at, self.reads):
                self.used.add(at)
            elif wanted in ("number", "mean", "not", "only", "each", "compare") and key not in (
                "times",
                "range",
            ):
                self.missing.append(range(at, at + 1))

    def take_asides(self) -> None:
        """ "Using only" and "going through" bring in a condition, and "ignoring" names what is not read."""
        has_condition = not self.reads.acts.isdisjoint(("only", "absence"))
        for at in self._open():
            if self.keys[at] == "ignoring":
                end = next((n for n in range(at + 2, len(self.keys)) if self._after_pause(n)), len(self.keys))
                if self._is_unread(words := self.keys[at + 1 : end]) and len(words) < 4:
                    self.used.update(range(at, end))
            elif has_condition and self.keys[at].endswith("ing") and at not in self._asked():
                is_opening = (
                    self.tokens[at].opens_sentence
                    or self._after_pause(at)
                    or self.keys[at - 1] in ("not", "without")
                )
                if is_opening and key_at(self.tokens, at + 1) in ("only", "through", "via"):
                    self.used.add(at)

    def _is_unread(self, words: list[str]) -> bool:
        """Whether they name an attribute of the edges that the program does without."""
        named = (
            name
            for name in self.vocabulary.graph.edge_attributes
            if spelled_at(words[-1:], label_words([name])[0])
        )
        return any(f"attribute {EDGE_PREFIX}{name}" not in self.reads.labels for name in named)

    def take_light_words(self) -> None:
        fields, graph = self.reads.fields, self.vocabulary.graph
        verbs = [f for f in fields if f.kind == "relation" and f not in self.named and self._is_verb(f)]
        labels = self.vocabulary.labels
        subject = label_words([PurePath(graph.name or "").stem])[0]
        for at in self._open():
            key, before_noun = (
                self.keys[at],
                at + 1 in self.used and key_at(self.tokens, at + 1) not in GRAMMAR,
            )
            singular = key if key in CLASSIFIERS else next(iter(singulars(key)[-1:]), key)
            if (
                (
                    key in LIGHT_VERBS
                    and not verbs
                    and (key, key_at(self.tokens, at + 1)) != ("used", "to")
                    and not (before_noun and key.endswith(("ed", "en", "de", "ld")))
                )
                or (key in ("id", "ids") and any(f.is_id or f.kind == "key" for f in fields))
                or (singular in CLASSIFIERS and at in self.attributes_end)
                or (key in RESIDING and any(map(_is_plain_place, fields)))
                or (key in ("title", "titles") and not self._is_label(at))
                or (key in TIMES and any(self._measures(field, "date") for field in fields))
                or (spelled_at([key], subject) and not any(spelled_at([key], each.words) for each in labels))
            ):
                self.used.add(at)

    def _is_verb(self, relation: Field) -> bool:
        """Not a link that is named after what it leads to, as `has_customer` is."""
        kinds = {
            root
            for field in self.reads.fields
            if field.kind == "type"
            for w in field.words
            for root in roots(w)
        }
        return any(
            word not in GRAMMAR and word != "id" and kinds.isdisjoint(roots(word)) for word in relation.words
        )

    def take_kinds(self) -> None:
        """Words for nodes and edges where the graph has none of its own for them."""
        graph = self.vocabulary.graph
        types = [f.label for f in self.reads.fields if f.kind == "type"]
        for at in self._open():
            if self.keys[at] in _PEOPLE:
                alike = any(self.vocabulary.person_likeness[kind] >= _LIKE_PEOPLE for kind in types)
                self.used |= {at} if alike or len(graph.type_names) == 1 else set()
            elif stem(self.keys[at]) in EDGE_WORDS and self.reads.follows_unnamed:
                self.used.add(at)
        if len(graph.type_names) == 1:
            self._take_nouns()
        self.used |= {at for at in self._open() if any(self.keys[n] == self.keys[at] for n in self.used)}

    def _take_nouns(self) -> None:
        """With no types, nothing says what a node is, so a noun for the nodes can only be taken on trust.

        That is the noun that is asked for, or one beside a name, where another word says how to get there.
        """
        relations = {field for field in self.reads.fields if field.kind == "relation"}
        names = [self._span(m.span) for m in self.question.mentions if m.nodes and m.strength >= SURE]
        names = [span for span in names if self.used.issuperset(span)]
        places = [
            span.stop
            for span in names
            if self.tokens[span.start].raw.islower() and key_at(self.tokens, span.stop).endswith("s")
        ]
        spanned = {at for span in names for at in span} | set(self._asked())
        says_more = any(key not in GRAMMAR for at, key in enumerate(self.keys) if at not in spanned)
        if (self.reads.follows_unnamed and says_more) or relations & self.named:
            places += [
                *self._asked()[:1],
                *(span.start - 1 for span in names if key_at(self.tokens, span.start - 2) == "the"),
            ]
        labels = {label.words for label in self.vocabulary.labels}
        for at in places:
            if at in self._open() and labels.isdisjoint((form,) for form in forms_of(self.keys[at])):
                self.used.add(at)
                word = quoted(self.tokens[at].raw)
                self.readings.append(f"The graph has no types, so {word} was taken to mean any node.")

    def follows_unasked(self) -> bool:
        """A named type at its far end may do for the relation's name."""
        relations = [f for f in self.reads.fields if f.kind == "relation" and f.label != DEFAULT_RELATION]
        types = {field for field in self.reads.fields if field.kind == "type"}
        is_walk = any(cue.kind in ("link", "path", "reach", "peer", "same") for cue in self.question.cues)
        if not relations or is_walk or any(ASKS_FOR.get(key) in ("edge", "reach") for key in self.keys):
            return False
        is_read = any(f in self.named and f.label.startswith(EDGE_PREFIX) for f in self.reads.fields)
        is_silent = self.named.isdisjoint(relations) and all(map(self._is_verb, relations)) and not is_read
        return is_silent and (len(types) == 1 or self.named.isdisjoint(types))

    def loose(self) -> Iterator[Loose]:
        names = [
            self._span(m.span) for m in (*self.question.mentions, *self.question.unknown) if m.strength > SURE
        ]
        names += [range(n.start, n.end) for n in find_literals(self.question.text, self.tokens)]
        left, lacking = set(self._open()), {span.start for span in self.missing}
        for at in sorted(left | lacking):
            if at not in left | lacking:
                continue
            span = next((span for span in names if span.start == at and left.issuperset(span)), None)
            if span is not None and (len(span) > 1 or not self.tokens[at].raw.islower()):
                left.difference_update(span)
                yield Loose(self.question.text[self.tokens[at].start : self.tokens[span[-1]].end])
            elif at in lacking:
                yield Loose(self._whole_word(at))
            else:
                fields = self._nearest(self.keys[at])
                free, named = (
                    tuple(f for f in fields if (f in self.named) == kind) for kind in (False, True)
                )
                yield Loose(self.tokens[at].raw, free, span is None, named)

    def _whole_word(self, at: int) -> str:
        first = self.tokens[at - (self.keys[at] == "t")]
        return self.question.text[first.start : self.tokens[at].end]

    def _nearest(self, word: str) -> tuple[Field, ...]:
        rows: dict[Any, int] = self.vocabulary.row
        fits = self.vocabulary.affinities([word])[:, 0]
        read = [f for f in self.reads.fields if (f.kind, f.label) in rows]
        read = [f for f in read if f.kind != "attribute" or not f.is_id]
        return tuple(sorted(read, key=lambda field: -fits[rows[field.kind, field.label]]))

    def _open(self) -> list[int]:
        return [at for at, key in enumerate(self.keys) if key and at not in self.used and key not in GRAMMAR]

    def _asked(self) -> list[int]:
        """The places of the words that say what kind of thing is wanted."""
        return [self.question.words[n].at + self.shift for n in self.question.focus or self.question.head]

    def _is_label(self, at: int) -> bool:
        return stem(self.keys[at]) in self.vocabulary.stems

    def _span(self, span: range) -> range:
        return range(span.start + self.shift, span.stop + self.shift)

    def _spellings(self, mention: Mention) -> list[str]:
        graph, nodes = self.vocabulary.graph, np.array(mention.nodes[:50], dtype=np.int64)
        return [*graph.names_of(nodes), *graph.ids_of(nodes), *(value for _, value in mention.values)]
