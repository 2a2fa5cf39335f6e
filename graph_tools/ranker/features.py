"""How well a draft accounts for a question, as named features that hold for any graph.

Each thing that the program does is matched with one word that calls for it. A good draft has a word for
every step, in the order that English nests them, and leaves no meaningful word, name or cue unused.
"""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from graphwright.graph_tools.ranker.direction import expected_direction
from graphwright.graph_tools.ranker.drafts import Draft, Slot
from graphwright.graph_tools.ranker.english import PREPOSITIONS, SENIORS, forms_of
from graphwright.graph_tools.ranker.grammar import nesting_order
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

Features = dict[str, float]

_FAINT = 0.08
_ALIEN = 0.45


class Matcher:
    def __init__(self, vocabulary: Vocabulary, question: ParsedQuestion) -> None:
        self._vocabulary, self._question = vocabulary, question
        self._words, self._affinity = question.words, question.affinity
        self._rows: list[list[float]] = question.affinity.tolist()
        self._best: list[float] = question.affinity.max(axis=0, initial=0).tolist()
        self._positions = np.array([word.at for word in question.words])
        self._typed = len(vocabulary.graph.type_names) > 1
        self._roles = np.array([word.role for word in question.words], dtype=bool)
        self._written = np.array([not word.implied for word in question.words], dtype=bool)
        self._asking = np.array(
            [w.implied and w.text in ("person", "place") for w in question.words], dtype=bool
        )
        # Without types, the "songs" of "which songs" has no label of its own, and is drawn to a relation.
        asked = [] if self._typed else (question.focus or question.head)[:1]
        self._kinds = {
            n for n in asked if not question.words[n].role and question.words[n].text.endswith("s")
        }
        self._gist: list[float] = (question.gist - np.median(question.gist)).tolist()
        third = np.sort(question.affinity, axis=0)[-3:][:1].sum(axis=0) * (len(vocabulary.labels) > 4)
        self._clarity: list[float] = (self._best - third).tolist()
        self._type_rows = [vocabulary.row["type", name] for name in vocabulary.graph.type_names]
        opening = [token.key for token in question.tokens[:2]]
        self._has_subject = opening[1:] in (["do"], ["does"], ["did"]) and opening[0] in (
            "what",
            "where",
            "when",
        )
        self._asks_by_pronoun = (
            opening[:1] in (["who"], ["what"])
            and opening[-1] not in ("is", "are", "was", "were", "s")
            and not question.focus
        )
        self._ranks = cache(self._ranks_from)
        self._gains = cache(self._gains_of)

    def features(self, draft: Draft) -> Features:
        found: Features = defaultdict(float)
        for trait in draft.traits:
            found[trait] += 1
        taken = draft.tokens
        free = [n for n, word in enumerate(self._words) if word.implied or word.at not in taken]
        matched = self._match(draft.slots, free)
        self._support(draft, matched, found)
        self._coverage(draft, matched, free, found)
        self._leftovers(draft, taken, found)
        if rows := [slot.label for slot in draft.slots if slot.kind != "start"]:
            found["gist"] = 4 * max(self._gist[row] for row in rows)
            found["gist_least"] = 4 * min(self._gist[row] for row in rows)
        if not draft.mentions:
            found["unanchored_unexplained"] = found["unexplained"] + found["unexplained_untyped"]
            found["unrestricted_hops"] = draft.depth * (not draft.cues)
        return found

    def _ranks_from(self, origin: int) -> list[int]:
        return nesting_order(self._question, origin, self._best)

    def _gains_of(self, slot: Slot, row: int) -> np.ndarray:
        """What each word is worth to a slot. Position only breaks near ties."""
        gains = self._affinity[row].astype(float)
        gains += 0.3 * (gains - self._best) * (gains > 0)
        if slot.origin >= 0 and slot.kind in ("hop", "read"):
            gains -= 0.03 * np.abs(np.array(self._ranks(slot.origin)) - slot.depth) * self._written
        elif slot.origin >= 0:
            gains -= 0.015 * np.abs(self._positions - slot.origin)
        # "Where did she study" is about studying: a written word goes before what a question word implies.
        gains *= np.where(self._asking, 0.45, 1)
        is_step = row == slot.label and slot.kind in ("hop", "read")
        gains += 0.15 * is_step * self._roles
        possible = (self._affinity[row] > _FAINT) | (is_step & self._roles)
        return np.asarray(np.maximum(gains + 0.3, 0.001) * possible)

    def _match(self, slots: tuple[Slot, ...], free: list[int]) -> dict[tuple[int, int], int]:
        """(slot number, label row) -> the word that calls for it. A word serves once."""
        wanted = [
            (n, row) for n, slot in enumerate(slots) for row in (slot.label, slot.reached) if row is not None
        ]
        if not wanted or not free:
            return {}
        gains = np.array([self._gains(slots[n], row) for n, row in wanted])[:, free]
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        return {wanted[i]: free[j] for i, j in pairs if gains[i, j] > 0}

    def _support(self, draft: Draft, matched: dict[tuple[int, int], int], found: Features) -> None:
        last_rank: dict[int, int] = {}
        for n, slot in enumerate(draft.slots):
            word = matched.get((n, slot.label))
            type_word = matched.get((n, slot.reached)) if slot.reached is not None else None
            fit = self._rows[slot.label][word] if word is not None else 0.0
            type_fit = (
                self._rows[slot.reached][type_word]
                if type_word is not None and slot.reached is not None
                else 0.0
            )
            kind = "hop" if slot.kind == "degree" else slot.kind
            found[kind] += 1
            found[f"{kind}_fit"] += fit
            # "Who" allows any step that leads to people, and calls for none of them.
            by_pronoun = type_word is not None and bool(self._asking[type_word])
            found["asked_type_fit" if by_pronoun else "type_fit"] += type_fit
            uncalled = max(0.0, 1 - 2.5 * max(fit, type_fit * (not by_pronoun)))
            found[f"{kind}_uncalled"] += uncalled
            if kind == "hop":
                found["rare_guess"] += slot.rarity * (1 - fit)
                found["wordless_hop"] += word is None and type_word is None
                found["kind_as_step"] += word in self._kinds and fit < 0.9 and slot.depth > 0
                found["untyped_hop"] += not self._typed
                found["preposition"] += self._echoes_preposition(slot)
            if word is not None and type_word is not None:
                first, second = self._words[word], self._words[type_word]
                found["two_roles"] += (
                    (first.role or fit > 0.7) and second.role and abs(first.at - second.at) > 1
                )
            if word is not None:
                found["clear_fit"] += fit * self._clarity[word]
                found["first_choice"] += fit == self._best[word] > _FAINT and not self._asking[word]
                found["asked_only"] += bool(self._asking[word])
                found["outbid"] += self._best[word] - fit
                found["implied_fit"] += fit * self._words[word].implied
            if slot.sexed >= 0:
                found[
                    "by_sex" if word is not None and self._words[word].at == slot.sexed else "wrong_sex"
                ] += 1
            if slot.returns:
                found["peers_fit"] += max(fit, type_fit)
                shape = self._vocabulary.shapes[self._vocabulary.labels[slot.label].name]
                found["peers_recursive"] += shape.recursive and not self._names_senior(word)
                found["peers_backwards"] += shape.recursive and slot.direction not in (shape.upward, "both")
            elif kind == "hop":
                self._direction(slot, word if word is not None else type_word, fit, found)
            lead = word if type_word is None or fit >= min(type_fit, 0.4) else type_word
            if lead is None or slot.origin < 0:
                continue
            if slot.kind in ("hop", "read"):
                rank = self._ranks(slot.origin)[lead]
                found["out_of_order"] += (rank < last_rank.get(slot.origin, -1)) * (
                    not self._words[lead].implied
                )
                last_rank[slot.origin] = rank
                # In "what does X's A do", the A is the subject and cannot be the answer.
                ends_on_role = self._words[lead].role and slot is draft.slots[-1] and not self._question.focus
                ends_on_role = ends_on_role and not slot.returns
                found["subject_as_answer"] += self._has_subject and ends_on_role
                found["skipped_role"] += not slot.depth and self._has_nearer_role(slot.origin, lead)
            if slot.kind == "test" or (slot.kind == "hop" and not slot.depth and len(draft.anchors) > 1):
                found["distance"] += math.log1p(abs(self._words[lead].at - slot.origin))

    def _names_senior(self, word: int | None) -> bool:
        """Siblings, and those with the same manager, do cross a relation within one kind twice."""
        return word is not None and bool(
            forms_of(self._words[word].text) & (SENIORS | {"sibling", "brother", "sister"})
        )

    def _has_nearer_role(self, origin: int, lead: int) -> bool:
        """In "the A of X's B", a chain that starts with A has passed over B."""
        tokens, at = self._question.tokens, self._words[lead].at
        end = next((mention.end for mention in self._question.mentions if mention.start == origin), origin)
        return end < len(tokens) and tokens[end].possessive and not end < at <= end + 2

    def _echoes_preposition(self, slot: Slot) -> bool:
        """ "People on X" leans towards a relation that ends in on."""
        before = [t.key for t in self._question.tokens[max(0, slot.origin - 2) : max(0, slot.origin)]]
        ending = self._vocabulary.labels[slot.label].words[-1]
        return (
            not slot.depth
            and slot.direction != "out"
            and ending in PREPOSITIONS - {"of"}
            and ending in before
        )

    def _direction(self, slot: Slot, word: int | None, fit: float, found: Features) -> None:
        label = self._vocabulary.labels[slot.label]
        shape = self._vocabulary.shapes[label.name]
        is_role = word is not None and self._words[word].role
        # A hop that leaves the type as it was can be added anywhere, so it needs a word of its own.
        found["detour"] += shape.recursive * max(0.0, 1 - 1.5 * fit) * (not is_role)
        if shape.mutual:
            found["mutual_one_way"] += slot.direction != "both"
        elif shape.recursive and slot.direction != "both":
            found["backwards"] += slot.direction == "in"
            expected = (
                None if word is None else expected_direction(self._question, self._words[word], label, slot)
            )
            if expected and expected != slot.direction:
                found["direction_disagrees"] += 1
                found["direction_disagrees_fit"] += fit

    def _coverage(
        self, draft: Draft, matched: dict[tuple[int, int], int], free: list[int], found: Features
    ) -> None:
        words, graph = self._words, self._vocabulary.graph
        types = [slot.reached for slot in draft.slots if slot.reached is not None]
        if self._typed:
            types += [self._vocabulary.row["type", name] for a in draft.anchors for name in graph.types_at(a)]
        labels = [slot.label for slot in draft.slots]
        for n in free:
            if words[n].implied:
                continue
            cover = max((self._rows[row][n] for row in types), default=0.0)
            if n in (self._question.focus or self._question.head)[:1]:
                cover = max(cover, *self._resemblances(draft)[-1:], 0.0)
            placed = False
            for (_, row), word in matched.items():
                # The other words of a phrase, as in "date of issue", count with the one that was matched.
                gap = abs(words[word].at - words[n].at)
                spelled = (
                    n not in matched.values() and self._rows[row][n] >= 0.7 and self._continues(row, word, n)
                )
                found["both_words"] += spelled and gap > 1
                nearby = gap == 2 and self._rows[row][n] >= 0.5 and self._continues(row, word, n)
                if word == n or gap == 1 or spelled or nearby:
                    cover, placed = max(cover, self._rows[row][n]), True
            echo = max((self._rows[row][n] for row in labels), default=0.0)
            missed = max(0.0, self._best[n] - cover)
            found["missed"] += missed
            found["missed_clear"] += max(0.0, self._best[n] - max(cover, echo)) * self._clarity[n]
            found["missed_repeat"] += missed * self._clarity[n]
            found["role_missed"] += words[n].role and not placed
            # Without types, the nouns for kinds of node have no label to be explained by.
            unexplained = "unexplained" if self._typed else "unexplained_untyped"
            # A verb that fits nothing well is often an idiom, and such a noun something that is missing.
            noun = words[n].role or n in self._question.focus[:1] or n in self._question.head[:1]
            strange = "strange_noun" if noun else "strange_verb"
            found[strange] = max(found[strange], 1 - max(cover, echo) / 0.75)
            found[unexplained] += max(0.0, 1 - 2 * max(cover, echo))
        self._focus(draft, free, found)

    def _resemblances(self, draft: Draft) -> list[float]:
        """Without types: after each step, how much the nodes look like what is asked for."""
        if not self._question.resemblance:
            return []
        inwards = [
            (slot.direction == "in") == (slot.kind == "hop" and not slot.returns) for slot in draft.slots
        ]
        return [
            self._question.resemblance.get((slot.label, "in" if inward else "out"), 0.0)
            for slot, inward in zip(draft.slots, inwards, strict=True)
        ]

    def _continues(self, row: int, first: int, second: int) -> bool:
        long = len(self._vocabulary.labels[row].content) > 1
        return long and self._words[first].text != self._words[second].text

    def _focus(self, draft: Draft, free: list[int], found: Features) -> None:
        """Is the result the kind of thing that was asked for?"""
        question = self._question
        focus = [n for n in question.focus or question.head if n in free]
        name = "focus" if question.focus else "head"
        if "exists" in draft.traits:
            return
        last = draft.slots[-1] if draft.slots else None
        *_, resembles = self._resemblances(draft) or [0.0]
        found["end_resembles"] = resembles * (1 if focus else 0.5)
        if self._asks_by_pronoun and last and last.kind == "hop" and last.reached is not None:
            # "Who made the maps?" and "What did the sailors make?" do not ask for maps or sailors.
            nouns = [n for n in free if self._question.tokens[self._words[n].at - 1].key != "who"]
            fits = [self._rows[last.reached][n] for n in nouns if not self._words[n].implied]
            found["end_is_given"] = max(fits, default=0.0) >= 0.9 and draft.depth == 1
        if not focus:
            # In "the most awards", the awards are counted and not asked for.
            counted = {
                cue.end for cue in draft.cues if question.tokens[cue.end - 1].key in ("most", "fewest")
            }
            free = [n for n in free if self._words[n].at not in counted]
            ranks = self._ranks(draft.origin)
            written = [n for n in free if not self._words[n].implied and self._best[n] >= 0.3]
            outer = (
                max(written, key=ranks.__getitem__)
                if draft.origin >= 0 and written
                else next(iter(written), None)
            )
            focus, name = [] if outer is None else [outer], "outermost"
        if focus:
            fit = max((self._rows[row][n] for row in draft.asks for n in focus), default=0.0)
            seen = resembles * (name != "outermost")
            fit = max(fit, seen)
            if name != "outermost" and self._best[focus[0]] >= 0.7:
                # The second word may be a verb, as in "which firms own".
                own = max((self._rows[row][focus[0]] for row in draft.asks), default=0.0)
                found["first_noun_missed"] = max(0.0, self._best[focus[0]] - max(own, seen))
            if name != "outermost" and last:
                label, noun = self._vocabulary.labels[last.label], self._words[focus[0]].text
                # Followed backwards, a relation named owner leads to what is owned.
                backwards = last.kind == "hop" and last.direction == "in" and not self._typed
                named = stem(label.words[-1]) == stem(noun) and not self._words[focus[0]].role
                found["noun_backwards"] = backwards and named
            found[f"{name}_missed"] = max(0.0, max(self._best[n] for n in focus) - fit)
            found[f"{name}_unknown" if self._typed else "untyped_unknown"] = max(0.0, 1 - 2 * fit)
        for n, word in enumerate(self._words):
            if word.implied and word.at == 0 and word.text in ("person", "place", "date"):
                found["who_reads"] = word.text == "person" and draft.program.operation in (
                    "feature",
                    "aggregate",
                )
                # A relation named author is about people, but leads to people in one direction only.
                rows = self._type_rows if word.text == "person" and self._typed else range(len(self._rows))
                fit = max((self._rows[row][n] for row in draft.asks if row in rows), default=0.0)
                dated = any(row in self._vocabulary.dates for row in draft.asks)
                found["when_undated"] = question.tokens[0].key == "when" and not dated
                found[f"{word.text}_missed"] = max(self._rows[row][n] for row in rows) - fit

    def _leftovers(self, draft: Draft, taken: set[int], found: Features) -> None:
        question = self._question
        for mention in question.mentions:
            if mention in draft.mentions:
                found["weak_name"] += 1 - mention.strength
                found["inexact_name"] += not mention.exact
            elif taken.isdisjoint(mention.span):
                found["unused_name"] += mention.strength**2
                found["unused_exact_name"] += mention.exact and mention.strength >= SURE
        found["unanchored"] = not draft.mentions
        for cue in question.cues:
            if cue not in draft.cues and taken.isdisjoint(cue.span):
                found["unused_soft" if cue.soft else f"unused_{cue.kind}"] += 1


def refusal_features(question: ParsedQuestion) -> Features:
    """The features of the choice to offer no program at all."""
    best = question.affinity.max(axis=0, initial=0)
    named = {at for mention in question.mentions for at in mention.span}
    fits = [float(best[n]) for n, w in enumerate(question.words) if not w.implied and w.at not in named]
    if (question.focus or question.head) and (resembles := max(question.resemblance.values(), default=0.0)):
        fits.append(0.7 * resembles)
    implied = [float(best[n]) for n, w in enumerate(question.words) if w.implied and w.text != "person"]
    unknown = max((name.strength for name in question.unknown), default=0.0)
    return {
        "refusal": 1.0,
        "beyond": float(question.beyond),
        "unknown_name": unknown**2,
        "unknown_words": float(unknown > 0),
        "refusal_no_names": 1 - max((mention.strength for mention in question.mentions), default=0.0),
        "refusal_second_name": float(sum(mention.strength >= 0.7 for mention in question.mentions) > 1),
        "refusal_best_fit": max(fits, default=0.7),
        "refusal_words": float(min(len(fits), 6)),
        "refusal_all_alien": float(bool(fits) and max(fits) < _ALIEN),
        "refusal_implied_fit": max(implied, default=0.0),
        "refusal_gist": 4 * float(question.gist.max(initial=0)) if fits else 1.5,
        "refusal_cues": float(min(2, sum(not cue.soft for cue in question.cues))),
    }
