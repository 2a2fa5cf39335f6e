"""How likely the best reading is to be right, and what it leaves out of the question.

A reading's share says that it beats its rivals. On people's questions all of them are often wrong, so
confidence is a second estimate, fitted on such questions by benchmarks/fit_ranker_confidence.py.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from graphwright.graph_tools.graph.values import kind_of
from graphwright.graph_tools.logistic import Signs, logit
from graphwright.graph_tools.query.results import Nodes, Values
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.ranker.coverage import Term, best_fit, cover, terms_of
from graphwright.graph_tools.ranker.doubts import ignores_direction
from graphwright.graph_tools.ranker.features import refusal_features
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.search import Found
from graphwright.graph_tools.ranker.vocabulary import Vocabulary
from graphwright.graph_tools.stemming import stem

_BINDING = ("count", "sum", "mean", "extreme", "not", "compare", "path", "reach")
_SAME_QUANTITY, _SAME_KIND = 0.85, 0.55


@dataclass(frozen=True)
class Inspection:
    question: ParsedQuestion
    vocabulary: Vocabulary
    best: Found

    def used(self) -> set[str]:
        draft, graph = self.best.draft, self.vocabulary.graph
        rows = [row for slot in draft.slots for row in (slot.label, slot.reached) if row is not None]
        labels = {f"{label.kind} {label.name}" for label in map(self.vocabulary.labels.__getitem__, rows)}
        return labels | {f"type {graph.type_names[graph.node_types[node]]}" for node in draft.anchors}

    def terms(self) -> list[Term]:
        taken = {self.question.tokens[at].raw for at in self.best.draft.tokens}
        return [term for term in terms_of(self.question, self.vocabulary) if term["text"] not in taken]

    def dropped(self) -> list[str]:
        """Names and operations that the question has and the reading lacks."""
        question, draft = self.question, self.best.draft
        spans = [m.span for m in (*question.mentions, *question.unknown) if m.strength > SURE]
        spans += [c.span for c in question.cues if c.kind in _BINDING and not c.soft and c not in draft.cues]
        if "for_each" not in draft.traits:
            spans += [range(at, at + 1) for at in self._groupings()]
        found = [self._text(span) for span in spans if span and draft.tokens.isdisjoint(span)]
        if ignores_direction(self.best, self.vocabulary):
            # Any word but the relation's own may be what gives the direction.
            found += [term["text"] for term in self.terms() if cover(term, self.used()) < _SAME_KIND][:1]
        return found

    def _groupings(self) -> list[int]:
        """No program has a step for "per", unless it is part of a label that the program uses."""
        labels = (self.vocabulary.labels[slot.label].name for slot in self.best.draft.slots)
        spelled = any("per" in words_of(name) for name in labels)
        return [at for at, token in enumerate(self.question.tokens) if token.key == "per" and not spelled]

    def passed_over(self) -> list[str]:
        """Words that the reading has no step for."""
        used = self.used()
        return [t["text"] for t in self.terms() if cover(t, used) < max(0.3, best_fit(t) - 0.4)]

    def other_noun(self) -> str | None:
        """What is asked for, where something only like it is given: a radius is not a diameter."""
        draft, result = self.best.draft, self.best.result
        terms = self.terms()
        asked = [term for term in terms if term["asked"]]
        if not asked or not draft.slots or draft.cues:
            return None
        label = self.vocabulary.labels[draft.slots[-1].label]
        if (
            draft.slots[-1].kind == "read"
            and isinstance(result, Values)
            and kind_of(result.values) == "number"
        ):
            alike = max(cover(term, {f"{label.kind} {label.name}"}) for term in terms) >= _SAME_QUANTITY
        else:
            # Without types, the noun for a kind of node has no label to be like.
            untyped = len(self.vocabulary.graph.type_names) == 1
            alike = untyped or max(cover(term, self.used()) for term in terms) >= _SAME_KIND
        return None if alike else asked[0]["text"]

    def signs(self, probability: float, refusal: float) -> Signs:
        question, best, used, terms = self.question, self.best, self.used(), self.terms()
        graph, result, tokens = self.vocabulary.graph, best.result, question.tokens
        covers = [cover(term, used) for term in terms]
        gaps = [best_fit(term) - covered for term, covered in zip(terms, covers, strict=True)]
        output = {
            f"{label.kind} {label.name}" for label in map(self.vocabulary.labels.__getitem__, best.draft.asks)
        }
        columns = [t for t in terms if best_fit(t) >= 0.8 and next(iter(t["fits"])).startswith("attribute")]
        found = {
            "share": logit(probability),
            "share_plain": probability,
            "refusal_share": logit(refusal),
            "tokens": math.log(len(tokens) + 1),
            "free_tokens": math.log(1 + len(tokens) - len(best.draft.tokens) - sum(c >= 0.5 for c in covers)),
            "terms": math.log1p(len(terms)),
            "commas": min(2, question.text.count(",")),
            "widest_gap": max(gaps, default=0.0),
            "gaps": min(3.0, sum(gaps)),
            "least_cover": min(covers, default=1.0),
            "mean_cover": sum(covers) / len(covers) if covers else 1.0,
            "columns_unused": min(2, sum(cover(t, used) < best_fit(t) - 0.1 for t in columns)),
            "dropped": min(2, len(self.dropped())),
            "passed_over": min(3, len(self.passed_over())),
            "each": question.each is not None and "for_each" not in best.draft.traits,
            "each_alone": "for_each" in best.draft.traits
            and len(terms) <= 2
            and min(covers, default=0) >= 0.8,
            "typed": len(graph.type_names) > 1,
            "from_node": bool(best.draft.anchors),
            "gives_nodes": isinstance(result, Nodes),
            "gives_one": len(result) == 1,
            f"ends_{best.draft.program.operation}": 1.0,
            "depth": min(6, best.draft.program.depth),
            "nameless": isinstance(result, Nodes) and self._is_nameless(result),
        }
        found |= self._label_signs(terms, output) | self._list_signs()
        found |= {f"question_{name}": value for name, value in refusal_features(question).items()}
        return {name: float(value) for name, value in (dict(best.features) | found).items() if value}

    def _label_signs(self, terms: list[Term], output: set[str]) -> Signs:
        """How fully the question spells each label that is used, and whether another would do as well."""
        spelled, found = {stem(token.key) for token in self.question.tokens}, dict[str, float]()
        for slot in self.best.draft.slots:
            label = self.vocabulary.labels[slot.label]
            key, words = f"{label.kind} {label.name}", set(map(stem, label.content))
            lacking = len(words - spelled) / len(words)
            caller = max(terms, key=lambda term: cover(term, {key}), default=None)
            fits = (
                [fit for name, fit in caller["fits"].items() if name.startswith(label.kind)] if caller else []
            )
            rivals = sum(fit >= cover(caller, {key}) - 0.03 for fit in fits) - 1 if caller else 0
            for name, value in {
                f"{slot.kind}_unspelled": lacking,
                f"{slot.kind}_half_spelled": 0 < lacking < 1,
                f"{slot.kind}_rivals": math.log1p(max(0, rivals)),
                "unasked_id": "id" in words - spelled,
            }.items():
                found[name] = max(found.get(name, 0.0), value)
        first = terms[0] if terms and best_fit(terms[0]) >= 0.5 else None
        found["first_word_not_given"] = best_fit(first) - cover(first, output) if first else 0.0
        return found | {"soft_cue_used": any(cue.soft for cue in self.best.draft.cues)}

    def _list_signs(self) -> Signs:
        """A program gives one thing, so a list among the opening words is a list of things not given."""
        tokens, draft = self.question.tokens, self.best.draft
        named = [mention.start for mention in draft.mentions]
        ands = [at for at, token in enumerate(tokens) if token.key == "and" and at not in draft.tokens]
        joins = {"intersect", "union"} & set(draft.traits)
        return {
            "opening_list": any(at < min(named, default=len(tokens)) and at < 9 for at in ands) and not joins,
            "loose_and": bool(ands) and not joins,
        }

    def _is_nameless(self, nodes: Nodes) -> bool:
        """Such names only repeat the type or the id, and say nothing to whoever asked."""
        graph, first = self.vocabulary.graph, nodes.members[:1]
        names = zip(graph.names_of(first), graph.types_of(first), strict=True)
        return any(name.lower().startswith(kind.lower()) and len(name) > len(kind) for name, kind in names)

    def _text(self, span: range) -> str:
        tokens = self.question.tokens
        return self.question.text[tokens[span.start].start : tokens[span.stop - 1].end]
