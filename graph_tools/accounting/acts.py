"""Whether a word asks for an operation where it stands, and whether the program then does it."""

from __future__ import annotations

from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.accounting.usage import Field, Reads
from graphwright.graph_tools.ranker.english import Token, key_at


def asks_in_vain(tokens: list[Token], at: int, reads: Reads, *, reads_a_date: bool) -> bool:
    """For words that ask for something only in certain places."""
    key, before, after = (key_at(tokens, at + step) for step in (0, -1, 1))
    acts = reads.acts
    if key == "when" and tokens[at].opens_sentence:
        return "time" not in acts and not reads_a_date
    if key == "where" and tokens[at].opens_sentence:
        return "words" not in acts
    if key == "common" and before in ("most", "least"):
        return "tally" not in acts
    if key in ("each", "every"):
        return "each" not in acts and not acts.isdisjoint(("tally", "total", "mean"))
    if key == "number":
        return _is_number_misread(tokens, at, reads)
    if _names_a_type(after, reads):
        if key == "one" and before not in ("least", "than", "any"):
            return acts.isdisjoint(("tally", "extreme")) and 1 not in reads.numbers
        # The most moons are counted, and the highest moon is measured.
        if key in ("most", "fewest"):
            return after.endswith("s") and not _counts(after, reads)
        if key in ("highest", "lowest"):
            return "tally" in acts and not _measured(reads)
    return key == "why"


def counts_in_vain(tokens: list[Token], number: range, reads: Reads) -> bool:
    """For a number as in "more than two moons", where things are to be counted."""
    noun = key_at(tokens, number.stop)
    is_value = any(spelled_at([noun], text.lower().split()[-1:]) for text in reads.texts)
    return (
        key_at(tokens, number.start - 1) in ("than", "least", "most", "over")
        and "compare" in reads.acts
        and (is_value or _names_a_type(noun, reads))
        and not _counts(noun, reads)
    )


def is_idle(tokens: list[Token], at: int, reads: Reads, *, next_is_used: bool) -> bool:
    """Uses of an operation's word that ask for no operation."""
    key, before, after = (key_at(tokens, at + step) for step in (0, -1, 1))
    acts = reads.acts
    return (
        (ASKS_FOR[key] == "not" and (before == "or" or after in ("more", "less", "fewer", "longer")))
        or (key == "t" and not before.endswith("n"))
        or (key in ("least", "most") and before == "at" and (after == "one" or "compare" in acts))
        or (key in ("more", "less") and before == "or")
        or (ASKS_FOR[key] == "compare" and "extreme" in acts and any(t.key == "or" for t in tokens))
        or (key in ("above", "below") and "reach" in acts)
        or (key == "share" and "edge" in acts and after in ("", "a", "an", "the") and before != "per")
        or (key == "only" and (next_is_used or at < 3 or not after or after in GRAMMAR))
        or (key == "total" and (before == "in" or "number" in acts))
        or (key == "count" and at == 0 and "number" in acts)
    )


def _is_number_misread(tokens: list[Token], at: int, reads: Reads) -> bool:
    """The word names an attribute or asks for a count. It cannot do both."""
    if reads.counts:
        asking = [n for n, token in enumerate(tokens) if ASKS_FOR.get(token.key) in ("number", "total")]
        return asking == [at] and any(spelled_at(["number"], field.words) for field in _measured(reads))
    if key_at(tokens, at + 1) != "of" or not reads.acts.isdisjoint(("tally", "total")):
        return False
    # A card's number is no number of cards.
    is_plural = any(token.key.endswith("s") for token in tokens[at + 2 : at + 4])
    return is_plural and any(field.words[1:] and field.words[-1] == "number" for field in reads.fields)


def _counts(noun: str, reads: Reads) -> bool:
    """The program counts, or it goes by an attribute that is the count of these things."""
    return "tally" in reads.acts or any(spelled_at([noun], field.words) for field in _measured(reads))


def _names_a_type(word: str, reads: Reads) -> bool:
    return any(field.kind == "type" and spelled_at([word], field.words[-1:]) for field in reads.fields)


def _measured(reads: Reads) -> list[Field]:
    return [field for field in reads.fields if field.is_measured and not field.is_id]
