"""Two facts of English word order: which step of a chain comes first, and which way a relation points."""

from __future__ import annotations

from graphwright.graph_tools.readings.english import JUNIORS, PREPOSITIONS, SENIORS, is_agent_noun, stem
from graphwright.graph_tools.readings.question import Question, Word
from graphwright.graph_tools.readings.vocabulary import Label

_HAVING = ("requir", "need", "contain", "includ", "compris")


def nesting_order(question: Question, origin: int, fits: list[float]) -> list[int]:
    """For each word, how many steps from the name at `origin` it applies.

    In "the A of the B of X's C's D", the order is C, D, B, A: possessives, then leftwards, then the rest.
    """
    tokens, words = question.tokens, question.words
    end = next((mention.end for mention in question.mentions if mention.start == origin), origin)
    chain_end = end
    if origin >= 0 and end < len(tokens) and tokens[end].possessive:
        while chain_end < len(tokens) and (
            tokens[chain_end].possessive
            or not tokens[chain_end].is_filler
            or tokens[chain_end].key in ("of", "other")
        ):
            chain_end += 1

    def place(n: int) -> tuple[int, int]:
        at = words[n].at
        if n in question.focus and origin >= 0:
            return 3, 0
        return (0, at) if end <= at < chain_end else (1, -at) if at < origin else (2, at)

    ranks, rank, previous = [0] * len(words), -1, None
    for n in sorted(range(len(words)), key=place):
        counts = fits[n] >= 0.25 and not words[n].implied
        if counts and (previous is None or abs(words[n].at - previous) != 1):
            rank += 1
        previous = words[n].at if counts else previous
        ranks[n] = max(rank, 0)
    return ranks


def expected_direction(question: Question, word: Word, label: Label, origin: int) -> str | None:
    """Whether the wording follows the relation out from the name at `origin` or in to it, if it says."""
    if word.implied:
        return None
    keys = [token.key for token in question.tokens]
    before, after = keys[max(0, word.at - 2) : word.at], keys[word.at + 1 : word.at + 3]
    owned = any(token.possessive for token in question.tokens[max(0, word.at - 2) : word.at])
    follows_name = word.at > origin
    ending = label.words[-1]
    if not {"incoming", "inbound", "outgoing", "outbound"}.isdisjoint(before):
        return "in" if before[-1].startswith("in") else "out"
    if (
        not {"receive", "received"}.isdisjoint(keys)
        and word.text.endswith("s")
        and ending not in PREPOSITIONS
    ):
        return "in"
    if owned or after[:1] == ["of"] or before[-1:] == ["whose"] or (follows_name and "as" in before):
        # A role: "X's owner" and "the owner of X" ask who holds it; "X is the owner of" says that X does.
        asks_holder = owned or (not follows_name and before[-1:] != ["whose"])
        is_source = _holder_is_source(word.text, label) != _is_converse(word.text, label)
        return "in" if asks_holder == is_source else "out"
    if {"have", "has"} & set(keys[word.at + 1 :]) and not follows_name:
        return "in" if ending == "of" else "out"
    agentless = word.text.endswith("ed") and (ending == "by" or ending not in PREPOSITIONS)
    agentless = agentless and not {"been", "be", "is", "are", "was", "were", "most", "least"}.isdisjoint(
        before
    )
    passive = "by" in after or (agentless and follows_name)
    passive = passive or ("with" in after and word.text.endswith("ed") and ending not in PREPOSITIONS)
    # What has a thing is the target of part_of.
    passive ^= ending == "of" and stem(word.text) in _HAVING
    label_passive = ending == "by" or (is_agent_noun(ending) and not _is_verb(label))
    if passive and follows_name and "by" in keys[:origin]:
        return None
    return "out" if follows_name ^ passive ^ label_passive else "in"


def _is_converse(role: str, label: Label) -> bool:
    asked, stored = {role, role.removesuffix("s")}, {word.removesuffix("s") for word in label.content}
    return bool((asked & SENIORS and stored & JUNIORS) or (asked & JUNIORS and stored & SENIORS))


def _is_verb(label: Label) -> bool:
    ending = label.words[-1]
    return not is_agent_noun(ending) or (label.among_verbs and len(label.words) == 1 and ending[-1] == "s")


def _holder_is_source(role: str, label: Label) -> bool:
    """An owner is the source of `owns` and of `owner_of`, and the target of `owned_by` and of `owner`."""
    ending, verb = label.words[-1], label.content[0]
    if ending in ("of", "by") or role[:4] != verb[:4] or label.words[0] == "has":
        return ending == "of"
    doer = is_agent_noun(role) or (ending in PREPOSITIONS and role.removesuffix("s").endswith("ent"))
    return (doer and _is_verb(label)) or (ending in PREPOSITIONS and role == verb)
