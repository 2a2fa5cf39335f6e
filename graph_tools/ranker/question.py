"""A question taken apart: its names, its cues, and what its other words could mean in this graph."""

from __future__ import annotations

from dataclasses import dataclass, replace

from graphwright.graph_tools.embeddings import Vectors
from graphwright.graph_tools.ranker.affinity import Word, affinity_of
from graphwright.graph_tools.ranker.cues import Cue, find_cues
from graphwright.graph_tools.ranker.english import (
    AUXILIARIES,
    LINEAGES,
    PREPOSITIONS,
    QUESTION_WORDS,
    REQUEST_WORDS,
    Token,
    key_at,
    tokenise,
)
from graphwright.graph_tools.ranker.mentions import SURE, Linker, Mention
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

_ASKS_FOR = {"who": "person", "whom": "person", "where": "place", "when": "date"}
_LIGHT_NOUNS = ("type", "types", "part", "parts", "form", "piece", "set")
_BEFORE_NOUN = ("kind", "kinds", "sort", "of", "the", "other", "s", "different", *_LIGHT_NOUNS)
_NEAREST = ("direct", "immediate")
_BEFORE_ADJECTIVE = ("the", "a", "an", "s", "same", "all", "any", "many", "most", "no", "its", "their", "")
_ORDINALS = ("sixth", "seventh", "eighth", "ninth", "tenth", "6th", "7th", "8th", "9th", "10th")
_BEYOND = (
    "percentage",
    "proportion",
    "fraction",
    "ratio",
    "median",
    "variance",
    "deviation",
    "why",
    "predict",
)
_OPENERS = QUESTION_WORDS | AUXILIARIES | {"how"}
_EDGES = {"edges", "relationships", "triples"}
_MAX_MENTIONS = 8
_MAX_CUES = 8
MAX_TOKENS = 80
"""Of a longer text, only the end is read, which is where the question usually is."""


@dataclass(frozen=True)
class ParsedQuestion:
    text: str
    tokens: list[Token]
    mentions: list[Mention]
    unknown: list[Mention]
    cues: list[Cue]
    words: list[Word]
    affinity: Vectors
    """How well each word (a column) could stand for each of the vocabulary's labels (a row)."""
    focus: list[int]
    """The columns of the words that say what is asked for, as "city" does in "which city"."""
    head: list[int]
    """Failing those, the columns of an opening noun, as in "list the cities that"."""
    resemblance: dict[tuple[int, str], float]
    """How much the nodes at the end of each (row, direction) look like what is asked for."""
    beyond: bool
    """It asks for a computation that no candidate program does, such as a ratio."""
    gist: Vectors
    """How near the whole question, without its names, comes to each label."""
    each: int | None
    """The column of the word after "each"."""

    def cues_of(self, *kinds: str) -> list[Cue]:
        return [cue for cue in self.cues if cue.kind in kinds]


def analyse(vocabulary: Vocabulary, text: str) -> ParsedQuestion:
    text = text[-20 * MAX_TOKENS :]
    tokens = _without_preamble(vocabulary, text, tokenise(text)[-MAX_TOKENS:])
    linker = Linker(vocabulary, text, tokens)
    exact = linker.exact()
    cues = find_cues(text, tokens, _named(exact))
    words = _words(vocabulary, tokens, _named(exact), cues)
    best = affinity_of(vocabulary, tokens, words).max(axis=0, initial=0)
    explained = {
        word.at
        for word, fit in zip(words, best, strict=True)
        if fit >= 0.75 or (fit >= 0.5 and tokens[word.at].raw.islower())
    }
    explained |= {at for at, token in enumerate(tokens) if token.key in _NEAREST and token.raw.islower()}
    inexact = linker.inexact(exact, explained | {at for cue in cues for at in cue.span})
    guessed = [mention for mention in inexact if mention.nodes or mention.values]
    unknown = [mention for mention in inexact if mention not in guessed]
    # A name within a longer one that was misspelled, or that the graph lacks, is not what was meant.
    longer = [other for other in inexact if other.strength >= SURE]
    kept = [m for m in exact if not any(o.start <= m.start and m.end <= o.end for o in longer)]
    mentions = sorted(kept + guessed, key=lambda mention: -mention.strength)[:_MAX_MENTIONS]
    named = _named(mentions + unknown)
    cues = find_cues(text, tokens, named)[:_MAX_CUES]
    cues = [_softened(vocabulary, tokens, cue) for cue in cues]
    degrees = [at for at, t in enumerate(tokens) if t.key == "degree" and key_at(tokens, at + 1) == "of"]
    if degrees and not cues and len(vocabulary.graph.relation_names) == 1:
        cues = [Cue("count", degrees[0] + 1, degrees[0] + 2)]
    mentions, titles = _titled(vocabulary, tokens, mentions)
    words = _words(vocabulary, tokens, named | titles, cues)
    focus, head = _focus(tokens, words, named), _head(tokens, words, mentions)
    affinity = affinity_of(vocabulary, tokens, words)
    head = [] if focus else head
    asked = [words[n].text for n in focus or head] or [_ASKS_FOR.get(key_at(tokens, 0), "")]
    resemblance = vocabulary.resemblances(asked[0]) if asked[0] else {}
    beyond = _is_beyond(vocabulary, tokens, named, cues)
    gist = vocabulary.gist(_without_names(tokens, [m for m in mentions + unknown if m.strength >= SURE]))
    each = next(
        (n for n, w in enumerate(words) if key_at(tokens, w.at - 1) == "each" and not w.implied), None
    )
    return ParsedQuestion(
        text, tokens, mentions, unknown, cues, words, affinity, focus, head, resemblance, beyond, gist, each
    )


def _without_names(tokens: list[Token], names: list[Mention]) -> str:
    starts, inside = {name.start for name in names}, {at for name in names for at in name.span}
    kept = [
        "it" if at in starts else t.key for at, t in enumerate(tokens) if at in starts or at not in inside
    ]
    return " ".join(kept).replace(" s ", "'s ") + "?"


def _softened(vocabulary: Vocabulary, tokens: list[Token], cue: Cue) -> Cue:
    """A cue that is also one of the graph's words, as in "share price", may mean only that."""
    keys = [tokens[at].key for at in cue.span or [cue.start]]
    own = any(
        stem(tokens[at].key) in vocabulary.stems for at in cue.span or [cue.start] if not tokens[at].is_filler
    )
    own = own or ("together" in keys and any("together" in label.words for label in vocabulary.labels))
    if own and cue.kind == "count" and keys[0] == "total":
        return Cue("sum", cue.start, cue.start + 1)
    return replace(cue, soft=True) if own and cue.kind not in ("compare", "not") else cue


def _without_preamble(vocabulary: Vocabulary, text: str, tokens: list[Token]) -> list[Token]:
    """Drops the sentences before a question that names something, if they name nothing themselves."""
    starts = [at for at, t in enumerate(tokens) if at and t.opens_sentence and t.key in _OPENERS]
    if not starts or "?" in text[: tokens[starts[0]].start]:
        return tokens
    names = [
        mention.start for mention in Linker(vocabulary, text, tokens).exact() if mention.strength >= SURE
    ]
    return tokens[starts[0] :] if names and min(names) > starts[0] else tokens


def _is_beyond(vocabulary: Vocabulary, tokens: list[Token], named: set[int], cues: list[Cue]) -> bool:
    free = {t.key for at, t in enumerate(tokens) if at not in named and stem(t.key) not in vocabulary.stems}
    ordinal = any(cue.kind == "extreme" and key_at(tokens, cue.start - 1) in _ORDINALS for cue in cues)
    grouped = (
        "each" in free
        and free.isdisjoint(("other", "one"))
        and any(cue.kind in ("count", "sum") for cue in cues)
    )
    # Results are sets of nodes, so counting them would pass for a count of all the edges.
    counted = {key_at(tokens, cue.end - back) for cue in cues if cue.kind == "count" for back in (0, 1)}
    all_edges = not named and not any(t.key.isdigit() for t in tokens) and bool(counted & free & _EDGES)
    return ordinal or grouped or all_edges or not free.isdisjoint(_BEYOND)


def _titled(
    vocabulary: Vocabulary, tokens: list[Token], mentions: list[Mention]
) -> tuple[list[Mention], set[int]]:
    """In "the river Nile" the type belongs to the name: it picks among namesakes and calls for no step."""
    graph, kept, titles = vocabulary.graph, [], set()
    for mention in mentions:
        for at in (mention.start - 1, mention.end) if mention.strength >= SURE else ():
            if not 0 <= at < len(tokens) or (at and tokens[at - 1].key in ("which", "what", "many")):
                continue
            fitting = tuple(
                node
                for node in mention.nodes
                if any(
                    vocabulary.labels[vocabulary.row["type", name]].words[-1] == tokens[at].key
                    for name in graph.types_at(node)
                )
            )
            if fitting:
                mention = replace(mention, nodes=fitting, values=())
                titles.add(at)
        kept.append(mention)
    return kept, titles


def _named(mentions: list[Mention]) -> set[int]:
    return {at for m in mentions if m.strength > SURE for at in m.span}


def _words(vocabulary: Vocabulary, tokens: list[Token], named: set[int], cues: list[Cue]) -> list[Word]:
    cued = {
        at for cue in cues if cue.kind != "peer" and not (cue.soft and cue.kind == "count") for at in cue.span
    }
    words = [Word(cue.start, cue.dimension, implied=True) for cue in cues if cue.dimension]
    numbers = {cue.end for cue in cues if cue.kind == "compare" and cue.tests[0][1] is not None}
    for at, token in enumerate(tokens):
        in_schema = stem(token.key) in vocabulary.stems
        light = token.key in _LIGHT_NOUNS and not in_schema and key_at(tokens, at + 1) == "of"
        light = light or (
            token.key in _NEAREST and key_at(tokens, at - 1) in _BEFORE_ADJECTIVE and not in_schema
        )
        if at in named or token.key.isdigit() or light:
            continue
        if token.key in _ASKS_FOR:
            words.append(Word(at, _ASKS_FOR[token.key], implied=True))
        elif at in cued or (token.is_filler and not _is_main_verb(tokens, at, named)):
            if in_schema and (at in cued or token.key in REQUEST_WORDS) and token.key != "node":
                words.append(Word(at, token.key, implied=True))
        elif key_at(tokens, at - 1) == "co" and not _is_among_peers(vocabulary, token.key):
            # A co-owner is an owner of what one owns.
            words += [Word(at, token.key, role=True)] * 2
        elif token.key.startswith("grand") and len(token.key) > 7 and not in_schema:
            # A grandparent is a parent's parent.
            words += [Word(at, token.key.removeprefix("grand"), role=True)] * 2
        else:
            is_unit = at in numbers and not in_schema and len(token.key) <= 3
            text = "person" if token.key == "people" and not in_schema else token.key
            text = text if in_schema else LINEAGES.get(text.removesuffix("s"), text)
            words.append(Word(at, text, implied=is_unit, role=_is_role(tokens, at)))
    return sorted(words, key=lambda word: word.at)


def _is_main_verb(tokens: list[Token], at: int, named: set[int]) -> bool:
    """ "Need" frames a request in "I need a list", but not in "what does X need?"."""
    asked = any(token.key in ("do", "does", "did") for token in tokens[:at])
    return asked and at - 1 in named and tokens[at].key in ("need", "like", "know", "provide", "help", "want")


def _is_among_peers(vocabulary: Vocabulary, word: str) -> bool:
    """The graph has a relation of this name between nodes of one kind."""
    return any(
        label.kind == "relation"
        and vocabulary.shapes[label.name].recursive
        and stem(word) == stem(label.content[-1])
        for label in vocabulary.labels
    )


def _is_role(tokens: list[Token], at: int) -> bool:
    before = at - 1 - (key_at(tokens, at - 1) == "own")
    owned = before >= 0 and tokens[before].possessive
    return owned or key_at(tokens, at + 1) == "of" or any(t.possessive for t in tokens[at + 1 : at + 2])


def _noun_at(words: list[Word], at: int) -> list[int]:
    written = {word.at: column for column, word in enumerate(words) if not word.implied}
    return [written[n] for n in (at, at + 1) if n in written] if at in written else []


def _focus(tokens: list[Token], words: list[Word], named: set[int]) -> list[int]:
    for at, token in enumerate(tokens):
        relative = (
            token.key == "which"
            and any(word.at < at and not word.implied for word in words)
            and key_at(tokens, at - 1) not in PREPOSITIONS
        )
        if token.key in ("which", "what", "many") and not relative:
            start = at + 1
            if key_at(tokens, start) == "s" and start + 1 in named:
                return []
            while start in named or key_at(tokens, start) in _BEFORE_NOUN:
                start += 1
            if noun := _noun_at(words, start):
                return noun
    return []


def _head(tokens: list[Token], words: list[Word], mentions: list[Mention]) -> list[int]:
    first = next((word for word in words if not word.implied), None)
    if first is None or any(m.start <= first.at for m in mentions if m.nodes and m.strength >= 0.5):
        return []
    before = [token.key for token in tokens[: first.at]]
    asking = [at for at, key in enumerate(before) if key in QUESTION_WORDS or key == "how"]
    if asking:
        copula = key_at(tokens, asking[0] + 1) in ("is", "are", "was", "were", "s")
        if not copula or before[asking[0]] not in ("what", "who") or tokens[-1].key in PREPOSITIONS:
            return []
    elif before and before[0] in AUXILIARIES and before[1:2] not in (["you"], ["there"]):
        return []
    # In "the most visited city", the noun comes second.
    described = first.text.endswith("ed") and _noun_at(words, first.at + 1)
    return described or _noun_at(words, first.at)
