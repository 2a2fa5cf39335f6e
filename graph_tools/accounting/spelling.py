"""Whether words of a question spell a label: in another form, cut short, run together or mistyped."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from graphwright.graph_tools.accounting.grammar import FORMS
from graphwright.graph_tools.embeddings import common_words
from graphwright.graph_tools.ranker.english import singulars
from graphwright.graph_tools.stemming import stem

_ENDINGS = ("er", "r", "or", "ion", "ation", "ment", "al", "ance", "ence", "ship", "ery", "ly")
_SHORTEST_ROOT = 4


@lru_cache(20_000)
def roots(word: str) -> frozenset[str]:
    """`discovered`, `discovery` and `discoverer` have one in common."""
    forms = {FORMS.get(form, form) for form in (word, *singulars(word)[-1:])} | {word}
    bases = {form.removesuffix(end) for form in forms for end in _ENDINGS if form.endswith(end)}
    bases |= {form[:-1] for form in forms if form.endswith("ery")}
    return frozenset(map(stem, forms | {base for base in bases if len(base) >= _SHORTEST_ROOT}))


def spelled_at(keys: Sequence[str], label: Sequence[str]) -> set[int]:
    """The places of the question's words that spell a word of the label, or all its words as one."""
    found = set()
    for part in dict.fromkeys([*label, "".join(label)]):
        for at, key in enumerate(keys):
            if _spells(key, part):
                found.add(at)
            elif part not in common_words() or len(part) == 3:
                found.update(range(at, at + _run_together(keys[at : at + 3], part)))
    return found


@lru_cache(50_000)
def _spells(key: str, part: str) -> bool:
    is_alike = bool(roots(key) & roots(part)) or _starts_alike(key, part) or _is_doer(key, part)
    return is_alike or _is_within(key, part) or _is_mistyped(key, part)


def _is_doer(key: str, part: str) -> bool:
    """As `owners` is of `owns`. Such a short root counts only in a verb."""
    verb = key.removesuffix("s")[:-2]
    return len(verb) == 3 and key[3:5] in ("er", "or") and part in (f"{verb}s", f"{verb}ed", f"{verb}ing")


def _starts_alike(key: str, part: str) -> bool:
    """As `registration` and `register` do."""
    size = 6 if min(len(key), len(part)) <= 8 else 7
    return len(key) >= size and key[:size] == part[:size]


def _is_ordinary(word: str) -> bool:
    return any(form in common_words() for form in (word, stem(word), *singulars(word)))


def _is_within(key: str, part: str) -> bool:
    """The label's word is no English: it is the question's cut short (`cust`), or holds it (`clubname`)."""
    if len(part) < 3 or (len(part) > 3 and _is_ordinary(part)):
        return False
    if len(part) == 3:
        # Most clipped words of three letters are words too, so the rest of the question's must be none.
        rest = key.removeprefix(part)
        return (
            rest != key and len(rest) > 1 and (len(rest) == 2 or not _is_ordinary(rest))
        ) or _lacks_vowels(key, part)
    forms = [form for form in (key, *singulars(key)) if len(form) > 3 or form == "id"]
    return key.startswith(part) or any(part.startswith(form) or part.endswith(form) for form in forms)


def _lacks_vowels(key: str, part: str) -> bool:
    letters = iter(key)
    is_bare = set(part[1:]).isdisjoint("aeiou")
    return is_bare and len(key) > 5 and key[0] == part[0] and all(letter in letters for letter in part)


def _is_mistyped(key: str, part: str) -> bool:
    is_near = any(OSA.distance(form, part) == 1 for form in (key, *singulars(key)))
    return len(part) > 4 and is_near and not (_is_ordinary(key) and _is_ordinary(part))


def _run_together(keys: Sequence[str], part: str, used: int = 0) -> int:
    """How many words in a row the label's word is made of, as `fname` and `gpa` are. 0 if it is not."""
    if not part:
        return used * (used > 1)
    starts = [part[:size] for size in range(len(part), 0, -1) if keys and keys[0].startswith(part[:size])]
    return next(filter(None, (_run_together(keys[1:], part[len(s) :], used + 1) for s in starts)), 0)
