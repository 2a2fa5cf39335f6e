"""Whether a word asks for an operation where it stands, and whether the program then does it."""

from __future__ import annotations

from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR, REQUESTS
from graphwright.graph_tools.accounting.spelling import spelled_at
from graphwright.graph_tools.accounting.usage import Field, Reads
from graphwright.graph_tools.ranker.english import QUESTION_WORDS, Token, key_at
from graphwright.graph_tools.ranker.literals import NUMBER_WORDS

_BOUNDS = ("more", "less", "fewer", "longer", "later", "earlier")


def asks_in_vain(tokens: list[Token], at: int, reads: Reads, *, reads_a_date: bool) -> bool:
    """For words that ask for something only in certain places."""
    key, before, after = (key_at(tokens, at + step) for step in (0, -1, 1))
    acts = reads.acts
    if key == "when" and tokens[at].opens_sentence:
        return "time" not in acts and not reads_a_date
    if key == "where" and tokens[at].opens_sentence:
        return "words" not in acts
    if key in ("what", "who", "when", "where") and before == "and" and tokens[0].key in QUESTION_WORDS:
        return "columns" not in acts  # Two things are asked for.
    if key in ("direct", "directly") and "reach" in acts and after != "or":
        # What is reached but not directly is the rest of one walk after another.
        is_denied = any(ASKS_FOR.get(token.key) == "not" for token in tokens[max(0, at - 5) : at])
        return is_denied and acts.isdisjoint(("compare", "only"))
    if key == "within" and _is_number(after) and after not in ("1", "one"):
        return "compare" not in acts and "reach" not in acts
    if key == "common" and before in ("most", "least"):
        return "tally" not in acts
    if key in ("all", "every") and _is_universal(tokens, at, reads):
        return acts.isdisjoint(("only", "tally"))
    if key in ("each", "every"):
        return "each" not in acts and not acts.isdisjoint(("tally", "total", "mean", "extreme"))
    if key in ("no", "without", "never") or (key in ("not", "t") and after in ("have", "contain", "any")):
        # To have no red car is not to have a car that is not red.
        is_of_things = any(_names_a_type(token.key, reads) for token in tokens[at + 1 : at + 5])
        return is_of_things and before != "or" and after not in _BOUNDS and "absence" not in acts
    if key in ("times", "often") and before in ("many", "how"):
        return reads.counts
    if key == "just":
        return "only" not in acts and not _narrows_the_request(tokens, at)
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


def is_idle(tokens: list[Token], at: int, reads: Reads) -> bool:
    """Uses of an operation's word that ask for no operation."""
    key, before, after = (key_at(tokens, at + step) for step in (0, -1, 1))
    acts = reads.acts
    return (
        (ASKS_FOR[key] == "not" and (before == "or" or after in _BOUNDS))
        or (key == "t" and not before.endswith("n"))
        or (key in ("least", "most") and before == "at" and (after == "one" or "compare" in acts))
        or (key in ("more", "less") and before == "or")
        or (ASKS_FOR[key] == "compare" and "extreme" in acts and any(t.key == "or" for t in tokens))
        or (key in ("above", "below") and "reach" in acts)
        or (key == "share" and "edge" in acts and after in ("", "a", "an", "the") and before != "per")
        or (key == "only" and (_narrows_the_request(tokens, at) or _is_number(after)))
        or (key == "total" and (before == "in" or "number" in acts))
        or (key == "count" and at == 0 and "number" in acts)
    )


def _narrows_the_request(tokens: list[Token], at: int) -> bool:
    """As in "Show only the red ones" and "..., names only", unlike "Who sold only anvils?"."""
    earlier = [token.key for token in tokens[:at]]
    is_opening = all(key in GRAMMAR | REQUESTS and key not in QUESTION_WORDS for key in earlier)
    return is_opening or key_at(tokens, at - 1) in ("name", "names", "the", "for", "using", "count")


def _is_number(word: str) -> bool:
    return word.isdigit() or word in NUMBER_WORDS


def _is_universal(tokens: list[Token], at: int, reads: Reads) -> bool:
    """As in "Which shops sell all products?", unlike "the names of all products"."""
    noun = key_at(tokens, at + 1 + (key_at(tokens, at + 1) == "the"))
    has_subject = any(token.key == "who" or _names_a_type(token.key, reads) for token in tokens[:at])
    is_scope = key_at(tokens, at - 1) in (
        "of",
        "for",
        "among",
        "across",
        "than",
        "over",
        "and",
        "list",
        "show",
    )
    is_plain = key_at(tokens, at - 1) == "are" and key_at(tokens, at - 2) == "who"
    return has_subject and not is_scope and not is_plain and _names_a_type(noun, reads)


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
