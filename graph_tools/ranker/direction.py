"""Which way a relation is to be followed, where it joins nodes of one kind and only the wording says."""

from __future__ import annotations

from graphwright.graph_tools.ranker.affinity import Word
from graphwright.graph_tools.ranker.drafts import Slot
from graphwright.graph_tools.ranker.english import (
    JUNIORS,
    PREPOSITIONS,
    REQUEST_WORDS,
    SENIORS,
    VERB_SIDES,
    forms_of,
    is_agent_noun,
    singulars,
)
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Label
from graphwright.graph_tools.stemming import stem

_THEM = (["it"], ["him"], ["them"])
_DO = {"do", "does", "did"}
_BE = {"been", "be", "is", "are", "was", "were", "gets", "got", "most", "least"}
_HAVING = ("requir", "need", "contain", "includ", "compris")
# The subject of the first verbs is the senior, and that of the others the junior.
_LEADING = ("manag", "supervis", "lead", "train", "teach", "advis", "mentor", "own", "preced")
_TRAILING = ("report", "inherit", "extend", "succeed")


def expected_direction(question: ParsedQuestion, word: Word, label: Label, slot: Slot) -> str | None:
    """Whether the wording follows the relation out from the slot's name or in to it, if it says."""
    if word.implied and word.text not in REQUEST_WORDS:
        return None
    keys = [token.key for token in question.tokens]
    before, after = keys[max(0, word.at - 2) : word.at], keys[word.at + 1 : word.at + 3]
    if stated := _as_stated(keys, word, label, slot):
        return stated
    # With no name, a hop's result is usually the subject: "which firms were bought?"
    from_all = slot.origin < 0 and slot.kind == "hop"
    follows_name = word.at > slot.origin and (not from_all or bool(_DO & set(keys[: word.at])))
    follows_name &= not (slot.kind == "degree" and slot.origin < 0 and _has_own_subject(keys, word))
    # In "if X fails, what depends on it?", the pronoun stands where the name would.
    follows_name &= not (after[:1] in _THEM or (after[1:] in _THEM and after[0] in PREPOSITIONS))
    owned = any(token.possessive for token in question.tokens[max(0, word.at - 2) : word.at])
    is_one = "as" in keys[max(0, word.at - 3) : word.at]
    is_one = follows_name and (is_one or (before[-1:] in (["a"], ["an"]) and after[:1] == ["for"]))
    if owned or after[:1] == ["of"] or before[-1:] == ["whose"] or is_one:
        # A role: "X's owner" and "the owner of X" ask who holds it; "X is the owner of" says that X does.
        asks_holder = owned or (not follows_name and before[-1:] != ["whose"])
        return "in" if asks_holder == _holder_is_source(word.text, label) else "out"
    if _names_holders(word.text, after, label):
        # A tally of "the most followers" starts from the holders.
        if from_all and {"most", "fewest"}.isdisjoint(before):
            return None
        return "in" if _holder_is_source(word.text, label) != from_all else "out"
    return _as_verb(keys, word, label, slot.origin, follows_name=follows_name)


def _has_own_subject(keys: list[str], verb: Word) -> bool:
    """As in "the tools that nobody uses", where what is asked for is the object."""
    before = keys[max(0, verb.at - 4) : verb.at]
    does = next((at for at, key in enumerate(before) if key in _DO), len(before))
    subject = set(before[does + 1 :]) - {"not", "t", "never", "ever", "directly"}
    return (bool(subject) and "have" not in before) or not {"nothing", "nobody"}.isdisjoint(before[-3:])


def _as_stated(keys: list[str], word: Word, label: Label, slot: Slot) -> str | None:
    """Words that give the direction whatever the grammar is."""
    before, ending = keys[max(0, word.at - 2) : word.at], label.words[-1]
    if not {"incoming", "inbound", "outgoing", "outbound"}.isdisjoint(before):
        return "in" if before[-1].startswith("in") else "out"
    if ending in ("to", "into") and slot.origin >= 0 and not slot.depth:
        if [key for key in keys[: slot.origin] if key != "the"][-1:] == ["from"]:
            return "out"
        if keys[-1] == "from":
            return "in"
    receives = not {"receive", "received"}.isdisjoint(keys)
    return "in" if receives and word.text.endswith("s") and ending not in PREPOSITIONS else None


def _as_verb(keys: list[str], word: Word, label: Label, origin: int, *, follows_name: bool) -> str | None:
    before, after, ending = (
        keys[max(0, word.at - 2) : word.at],
        keys[word.at + 1 : word.at + 3],
        label.words[-1],
    )
    if {"have", "has"} & set(keys[word.at + 1 :]) and not follows_name:
        return "in" if ending == "of" else "out"
    agentless = word.text.endswith("ed") and (ending == "by" or ending not in PREPOSITIONS)
    # "Where is X called?" has its auxiliary before the name.
    inverted = origin > 0 and keys[origin - 1] in _BE and keys[0] == "where"
    agentless = agentless and (inverted or not _BE.isdisjoint(before))
    # In "quoted anything by Ann", the "by" belongs to the noun.
    has_agent = after[:1] == ["by"] or (
        "by" in after and (after[0] in PREPOSITIONS or after[0].endswith("ly"))
    )
    passive = has_agent or (agentless and (follows_name or origin < 0 or after[:1] == ["from"]))
    passive = passive or ("with" in after and word.text.endswith("ed") and ending not in PREPOSITIONS)
    # What has a thing is the target of part_of.
    passive ^= ending == "of" and stem(word.text) in _HAVING
    # A label that the question uses as its verb, as "referred" does `refer`, is no noun for a doer.
    inflected = word.text.startswith(ending) and ending.endswith("er")
    is_noun = is_agent_noun(ending) and not _is_verb(label) and (not inflected or ending in SENIORS)
    label_passive = ending == "by" or is_noun
    if passive and follows_name and "by" in keys[: max(0, origin)]:
        return None
    said, stored = VERB_SIDES.get(stem(word.text)), VERB_SIDES.get(stem(label.content[0]))
    opposed = bool(said and stored and said[0] == stored[0] and said != stored)
    return "out" if follows_name ^ passive ^ label_passive ^ opposed else "in"


def _names_holders(word: str, after: list[str], label: Label) -> bool:
    """A noun for one end of the relation, as in "3 followers" or "parent company of". It is not its verb."""
    singular, own = singulars(word), label.content[0]
    if forms_of(word) & (SENIORS | JUNIORS):
        return after[1:] == ["of"] or word == "children" or (bool(singular) and word != own)
    if word == "reports":
        return after[:1] != ["to"]
    if label.words[0] == "has" or label.words[-1] == "of":
        return label.content[-1] in singular
    doer = is_agent_noun(word) or word.endswith("ents")
    return bool(singular) and doer and _has_root(word, own) and not own.startswith(singular[-1])


def _holder_is_source(role: str, label: Label) -> bool:
    """An owner is the source of `owns` and of `owner_of`, and the target of `owned_by` and of `owner`."""
    verb, ending, asked = label.content[0], label.words[-1], forms_of(role)
    is_noun = ending == "of" or label.words[0] == "has" or not _is_verb(label) or verb in SENIORS | JUNIORS
    if asked & (SENIORS | JUNIORS) and not is_noun and stem(verb) in (*_LEADING, *_TRAILING):
        # A boss is the source of `manages`, and the target of `managed_by` and of `reports_to`.
        return bool(asked & SENIORS) ^ (stem(verb) in _TRAILING) ^ (ending in ("by", "under"))
    stored = {form for word in label.content for form in forms_of(word)}
    converse = bool((asked & SENIORS and stored & JUNIORS) or (asked & JUNIORS and stored & SENIORS))
    if ending in ("of", "by") or not _has_root(role, verb) or label.words[0] == "has":
        return (ending == "of") != converse
    doer = is_agent_noun(role) or "cause" in asked
    doer = doer or (ending in PREPOSITIONS and role.removesuffix("s").endswith("ent"))
    return (doer and _is_verb(label)) or (ending in PREPOSITIONS and verb in asked)


def _has_root(noun: str, verb: str) -> bool:
    return noun.startswith(stem(verb)[:4])


def _is_verb(label: Label) -> bool:
    ending = label.words[-1]
    return not is_agent_noun(ending) or (label.among_verbs and len(label.words) == 1 and ending[-1] == "s")
