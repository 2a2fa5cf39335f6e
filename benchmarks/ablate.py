"""What is lost without each part of the ranker and each predictor, on data that they were not fitted to.

python benchmarks/ablate.py ranker --data DIR    add --kinds alone to score it with nothing off
python benchmarks/ablate.py predictors --data DIR
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from ablate_predictors import predictors
from people import from_suites, gives, is_answerable, lines_of, networks, sampled, spider
from ranker_parts import parts, watching

import graphwright as gw
from graphwright.agents.counselor.state import LIKELY
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.logistic import chance, logit
from graphwright.graph_tools.ranker.confidence import Inspection
from graphwright.graph_tools.ranker.features import refusal_features
from graphwright.graph_tools.ranker.question import analyse
from graphwright.graph_tools.ranker.ranking import _IGNORING, CANDIDATES, Ranker, _fitted, answer_key
from graphwright.graph_tools.ranker.search import Effort, Search, weigh

WEIGHTS, CONFIDENCE = map(_fitted, ("weights.json", "confidence.json"))
KINDS = ("scores", "function", "words", "pattern", "finding", "cue")
FITTED_ON = 40
"""So many of Spider's questions on each graph were used for fitting."""
PROVEN = 3
"""A part that has earned this many answers is not tried on more questions."""


class Case:
    """A question, and the candidates that the whole ranker finds for it."""

    def __init__(self, family, graph, ranker, row, fired):
        self.family, self.ranker, self.row = family, ranker, row
        self.is_right = cache(lambda program: is_right(graph, program, row))
        fired.clear()
        self.question = analyse(ranker.vocabulary, row["question"])
        self.found = Search(ranker.vocabulary, self.question, WEIGHTS, Effort()).run()
        self.outcome = self.judged(ranker.conclude(self.question, self.found, WEIGHTS))
        self.fired = set(fired)
        if self.found and "for_each" in self.found[0].draft.traits:
            self.question = replace(self.question, beyond=False)
        self.keys = [answer_key(ranker.graph, item) for item in self.found]
        self.refusal, self.inspected = refusal_features(self.question), cache(self._inspected)

    def judged(self, ranking):
        first = ranking.candidates[0].program if ranking.candidates else None
        return self._outcome(first, ranking.unresolved is None and ranking.confidence >= LIKELY)

    def _outcome(self, first, answers):
        """Right (which includes a due refusal), wrong, and whether the first candidate is right."""
        good = first is not None and self.is_right(first)
        return (
            int(good and answers if is_answerable(self.row) else not answers),
            int(answers and not good),
            int(good),
        )

    def _inspected(self, n):
        seen = Inspection(self.question, self.ranker.vocabulary, self.found[n])
        ambiguous = self.ranker._ambiguous(self.found[n], self.found)
        return seen.signs(0.5, 0.5), bool(seen.dropped() or seen.other_noun() or ambiguous)

    def rescored(self, feature=None, move=None, sign=None):
        """As `Ranker.conclude`, but without a feature, the candidates that a move made, or a sign."""
        weight = WEIGHTS.get(feature, 0.0)
        scores = {
            n: item.score - weight * item.features.get(feature, 0.0)
            for n, item in enumerate(self.found)
            if move not in item.draft.traits
        }
        if not scores:
            return self._outcome(None, False)
        order = sorted(scores, key=lambda n: -scores[n])
        declining = weigh(self.refusal, WEIGHTS) - weight * self.refusal.get(feature, 0.0)
        shares = np.exp([*map(scores.get, order), declining])
        *shares, refusal = (shares / shares.sum()).tolist()
        pooled = {}
        for n, share in zip(order, shares, strict=True):
            pooled.setdefault(self.keys[n], [n, 0.0])[1] += share
        ranked = sorted(pooled.values(), key=lambda pair: -pair[1])[:CANDIDATES]
        best, shares = self.found[ranked[0][0]], [*(share for _, share in ranked), refusal]
        signs, doubted = self.inspected(ranked[0][0])
        signs = signs | {
            "share": logit(shares[0]),
            "share_plain": shares[0],
            "refusal_share": logit(shares[-1]),
        }
        signs |= dict.fromkeys((feature, f"question_{feature}", sign), 0.0)
        confidence = min(chance(signs, CONFIDENCE), _IGNORING if doubted or shares[0] < shares[-1] else 1)
        return self._outcome(best.draft.program, confidence >= LIKELY)

    def variants(self):
        """The kind, name and outcome of each part that can be switched off without a new search."""
        moves = {trait for item in self.found for trait in item.draft.traits}
        described = (self.refusal, *(item.features for item in self.found))
        for name in {name for features in described for name, value in features.items() if value} & set(
            WEIGHTS
        ):
            yield "feature", name, self.rescored(feature=name)
        for name in moves:
            yield "move", name, self.rescored(move=name)
        if self.found:
            for name in self.inspected(0)[0].keys() & CONFIDENCE.keys() - WEIGHTS.keys():
                yield "sign", name, self.rescored(sign=name)


def is_right(graph, program, row):
    try:
        return is_answerable(row) and gives(gw.run(graph, program.text), row)
    except ProgramError:
        return False


def held_out(data, size):
    rows = lines_of(data / "spider" / "tune.jsonl")
    later = [replace(group, questions=group.questions[FITTED_ON:]) for group in spider(data, rows)]
    # Reading a graph costs as much as many questions, so the largest files are left out.
    later = [group for group in later if group.questions and group.graph.stat().st_size < 500_000]
    tests = list(from_suites(data, "test"))
    for family, share in (("own", 2), ("pathquestion", 0.5)):
        yield from sampled([group for group in tests if group.family == family], int(size * share))
    yield from sampled(list(from_suites(None, "unanswerable-test")), size // 2)
    yield from sampled(list(networks("tune")), size // 2)
    yield from sampled(later, int(size * 1.5))


def note(tally, before, after):
    tally["fired"] += 1
    for measure, old, new in zip(("right", "wrong", "first"), before, after, strict=True):
        tally[measure, new - old] += 1


def show(kind, name, tally, fired=None):
    changes = "  ".join(f"{m} -{tally[m, -1]} +{tally[m, 1]}" for m in ("right", "wrong", "first"))
    tried = f" (tried {tally['fired']})" if fired not in (None, tally["fired"]) else ""
    print(f"{kind:11} {name:34} fired {fired or tally['fired']:4}  {changes}{tried}", flush=True)


def ranker(arguments):
    cases, fired, load = [], set(), cache(gw.load)
    ranker_of = cache(lambda path: Ranker(load(path)))
    with watching(fired):
        for group in held_out(arguments.data, arguments.size):
            graph = load(group.graph)
            cases += [
                Case(group.family, graph, ranker_of(group.graph), row, fired) for row in group.questions
            ]
    for family in dict.fromkeys(case.family for case in cases):
        outcomes = [case.outcome for case in cases if case.family == family]
        print(
            "{}: n {}, right {}, wrong {}, first {}".format(family, len(outcomes), *np.sum(outcomes, axis=0))
        )
    print(f"{time.process_time():.0f} s of processor", flush=True)
    if "scores" in arguments.kinds:
        score_again(cases)
    rank_again(cases, [part for part in parts() if part.kind in arguments.kinds], arguments.most)
    print(f"{time.process_time():.0f} s of processor")


def score_again(cases):
    """Programs that tie keep their order, so this cannot judge a feature that only breaks ties."""
    tallies = defaultdict(Counter)
    for case in cases:
        before = case.rescored()
        note(tallies["check", "rescoring with nothing off"], case.outcome, before)
        for kind, name, after in case.variants():
            note(tallies[kind, name], before, after)
    for (kind, name), tally in sorted(tallies.items()):
        show(kind, name, tally)
    print("Never fired:", *(name for name in WEIGHTS if ("feature", name) not in tallies))


def rank_again(cases, chosen, most):
    random.Random(0).shuffle(cases)
    for part in chosen:
        touched = [c for c in cases if part.name in c.fired or part.is_in(c.question, c.ranker.vocabulary)]
        tally = Counter()
        for case in touched[:most]:
            with part.off(case.ranker.vocabulary):
                ranking = case.ranker.rank(case.row["question"])
            note(tally, case.outcome, case.judged(ranking))
            if tally["right", -1] - tally["right", 1] >= PROVEN:
                break
        show(part.kind, part.name, tally, len(touched))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (ranker, predictors)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS, help="of the ranker's parts")
    parser.add_argument("--size", type=int, default=100, help="a fifth of the questions to sample")
    parser.add_argument("--most", type=int, default=12, help="questions to rank again for each part")
    given = parser.parse_args()
    jobs[given.job](given)
