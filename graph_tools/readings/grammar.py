"""Two facts of English word order: which step of a chain comes first, and which way a relation points."""

from __future__ import annotations

from graphwright.graph_tools.readings.drafts import Slot
from graphwright.graph_tools.readings.english import (
    JUNIORS,
    PREPOSITIONS,
    SENIORS,
    forms_of,
    is_agent_noun,
    singulars,
    stem,
)
from graphwright.graph_tools.readings.question import Question, Word
from graphwright.graph_tools.readings.vocabulary import Label

_THEM = (["it"], ["him"], ["them"])
_LEADING = ("manag", "supervis", "lead", "train", "teach", "advis", "mentor", "own")
_DO = {"do", "does", "did"}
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


def expected_direction(question: Question, word: Word, label: Label, slot: Slot) -> str | None:
    """Whether the wording follows the relation out from the slot's name or in to it, if it says."""
    if word.implied:
        return None
    keys = [token.key for token in question.tokens]
    before, after = keys[max(0, word.at - 2) : word.at], keys[word.at + 1 : word.at + 3]
    owned = any(token.possessive for token in question.tokens[max(0, word.at - 2) : word.at])
    origin = slot.origin
    # With no name, a hop's result is usually the subject: "which firms were bought?"
    follows_name = word.at > origin and (
        origin >= 0 or slot.kind != "hop" or bool(_DO & set(keys[: word.at]))
    )
    # In "if X fails, what depends on it?", the pronoun stands where the name would.
    follows_name = follows_name and not (
        after[:1] in _THEM or (after[1:] in _THEM and after[0] in PREPOSITIONS)
    )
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
        return "in" if asks_holder == _holder_is_source(word.text, label) else "out"
    compound = after[1:] == ["of"] and bool(forms_of(word.text) & (SENIORS | JUNIORS))
    compound = compound or (word.text == "reports" and after[:1] != ["to"])
    if compound or _names_holders(word.text, label):
        # A tally of "the most followers" starts from the holders.
        tallied = origin < 0 and slot.kind == "hop"
        if tallied and {"most", "fewest"}.isdisjoint(before):
            return None
        # "The parent company of X", "X's followers" and "with 3 followers" all mean those who hold the role.
        return "in" if _holder_is_source(word.text, label) != tallied else "out"
    if {"have", "has"} & set(keys[word.at + 1 :]) and not follows_name:
        return "in" if ending == "of" else "out"
    agentless = word.text.endswith("ed") and (ending == "by" or ending not in PREPOSITIONS)
    agentless = agentless and not {"been", "be", "is", "are", "was", "were", "most", "least"}.isdisjoint(
        before
    )
    passive = "by" in after or (agentless and (follows_name or origin < 0))
    passive = passive or ("with" in after and word.text.endswith("ed") and ending not in PREPOSITIONS)
    # What has a thing is the target of part_of.
    passive ^= ending == "of" and stem(word.text) in _HAVING
    label_passive = ending == "by" or (is_agent_noun(ending) and not _is_verb(label))
    if passive and follows_name and "by" in keys[:origin]:
        return None
    # To manage someone is to be reported to by them.
    verbs = {stem(word.text), stem(label.content[0])}
    opposed = "report" in verbs and not verbs.isdisjoint(_LEADING)
    return "out" if follows_name ^ passive ^ label_passive ^ opposed else "in"


def _names_holders(word: str, label: Label) -> bool:
    """A plural noun for one end of the relation, as followers is for `follows`. It cannot be its verb."""
    singular, own = singulars(word), label.content[0]
    if word == "children" or (set(singular) & (SENIORS | JUNIORS) and word != own):
        return True
    if label.words[0] == "has" or label.words[-1] == "of":
        return label.content[-1] in singular
    doer = is_agent_noun(word) or word.endswith("ents")
    return bool(singular) and doer and word[:4] == own[:4] and not own.startswith(singular[-1])


def _is_converse(role: str, label: Label) -> bool:
    asked, stored = forms_of(role), {form for word in label.content for form in forms_of(word)}
    return bool((asked & SENIORS and stored & JUNIORS) or (asked & JUNIORS and stored & SENIORS))


def _is_verb(label: Label) -> bool:
    ending = label.words[-1]
    return not is_agent_noun(ending) or (label.among_verbs and len(label.words) == 1 and ending[-1] == "s")


def _holder_is_source(role: str, label: Label) -> bool:
    senior, junior = (bool(forms_of(role) & side) for side in (SENIORS, JUNIORS))
    verb, ending = label.content[0], label.words[-1]
    acts = (
        _is_verb(label)
        and ending != "of"
        and label.words[0] != "has"
        and not (is_agent_noun(verb) and len(label.words) > 1)
    )
    if (senior or junior) and acts and stem(verb) in (*_LEADING, "report"):
        # A boss is the source of `manages`, and the target of `managed_by` and of `reports_to`.
        return senior == (ending not in ("by", "to", "under"))
    return _own_holder_is_source(role, label) != _is_converse(role, label)


def _own_holder_is_source(role: str, label: Label) -> bool:
    """An owner is the source of `owns` and of `owner_of`, and the target of `owned_by` and of `owner`."""
    ending, verb = label.words[-1], label.content[0]
    if ending in ("of", "by") or role[:4] != verb[:4] or label.words[0] == "has":
        return ending == "of"
    doer = is_agent_noun(role) or (ending in PREPOSITIONS and role.removesuffix("s").endswith("ent"))
    return (doer and _is_verb(label)) or (ending in PREPOSITIONS and role == verb)
