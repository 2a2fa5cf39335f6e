"""Fits the ranker's feature weights on the solved questions. Test questions are never read.

The features name no graph's words, so the weights carry over to other graphs. `--held-out` checks that,
by scoring each set with weights that were fitted on the others.
"""

from __future__ import annotations

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax
from suites import ROOT, Suite, suites

from graphwright.graph_tools.io import load
from graphwright.graph_tools.query.grading import is_exact
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.features import Features, refusal_features
from graphwright.graph_tools.ranker.question import analyse
from graphwright.graph_tools.ranker.ranking import CANDIDATES, answer_key
from graphwright.graph_tools.ranker.search import Effort, Search, weigh
from graphwright.graph_tools.ranker.vocabulary import Vocabulary

WEIGHTS = ROOT / "graph_tools" / "ranker" / "weights.json"
PRIOR = json.loads((ROOT / "benchmarks" / "ranker_prior.json").read_text())
PULL = 0.2
"""How strongly the weights are held to the prior, which was set by reasoning and not from data."""
PER_FAMILY = 70
"""A family of questions counts as at most this many, so that a large templated one does not decide."""

Weights = dict[str, float]


@dataclass(frozen=True)
class Option:
    program: str
    features: Features
    answer: object
    right: bool


@dataclass(frozen=True)
class Example:
    suite: str
    question: str
    options: list[Option]
    """The last is the refusal, which is right when no other is."""
    answerable: bool
    seconds: float

    @property
    def family(self) -> str:
        return self.suite.split("-")[0]


def collect(suite: Suite, weights: Weights, limit: int | None) -> list[Example]:
    graph = load(suite.graph)
    vocabulary, cases = Vocabulary(graph), []
    for row in suite.questions("solved")[:limit] + suite.questions("unanswerable-solved"):
        started = time.process_time()
        question = analyse(vocabulary, row["question"])
        found = Search(vocabulary, question, weights, Effort()).run()
        seconds, answerable = time.process_time() - started, "answer" in row
        options = [
            Option(
                item.draft.program.text,
                item.features,
                answer_key(graph, item),
                answerable and is_exact(answer_of(graph, item.result), row["answer"]),
            )
            for item in found
        ]
        refusal = Option("refusal", refusal_features(question), None, not any(o.right for o in options))
        cases.append(Example(suite.name, row["question"], [*options, refusal], answerable, seconds))
    return cases


def fit(cases: list[Example], start: Weights = PRIOR, pull: float = PULL) -> Weights:
    """Maximises the likelihood of the right answers, whichever programs give them."""
    options = [option for case in cases for option in case.options]
    names = sorted({*start, *(name for option in options for name in option.features)})
    prior = np.array([start.get(name, 0.0) for name in names])
    table = csr_array(np.array([[option.features.get(name, 0.0) for name in names] for option in options]))
    right = np.array([option.right for option in options])
    sizes = np.array([len(case.options) for case in cases])
    starts, families = np.cumsum(sizes) - sizes, Counter(case.family for case in cases)
    importance = np.array([min(1.0, PER_FAMILY / families[case.family]) for case in cases])
    # A search that missed says little about when to refuse, and must not teach the ranker to give up.
    importance *= [0.3 if case.answerable and case.options[-1].right else 1.0 for case in cases]

    def totals(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = np.logaddexp.reduceat(scores, starts)
        return total, np.exp(scores - np.repeat(total, sizes))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, away = table @ weights, weights - prior
        (total, every), (wanted, good) = totals(scores), totals(np.where(right, scores, -np.inf))
        slope = table.T @ ((every - good) * np.repeat(importance, sizes))
        return importance @ (total - wanted) + pull * away @ away, slope + 2 * pull * away

    # A few hundred questions may say how much a fault matters, but not that it is a virtue.
    bounds = [(None, 0.25 * w) if w < 0 else (0.25 * w, None) if w else (None, None) for w in prior]
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def ranked(case: Example, weights: Weights) -> list[tuple[Option, float]]:
    """The best distinct answers and the refusal, with their pooled shares, the likeliest first."""
    shares = softmax([weigh(option.features, weights) for option in case.options])
    pooled: dict[object, tuple[Option, float]] = {}
    for n in np.argsort(-shares[:-1]):
        best, total = pooled.get(case.options[n].answer, (case.options[n], 0.0))
        pooled[best.answer] = best, total + shares[n]
    kept = sorted(pooled.values(), key=lambda pair: -pair[1])[:CANDIDATES]
    return sorted([*kept, (case.options[-1], shares[-1])], key=lambda pair: -pair[1])


def is_right(case: Example, option: Option) -> bool:
    return option.right and case.answerable != (option is case.options[-1])


def report(cases: list[Example], weights: dict[str, Weights]) -> None:
    """`weights` has those to use for each family."""
    groups, outcomes = defaultdict(list), []
    for case in cases:
        groups[case.suite, case.answerable].append(case)
    for (name, answerable), group in groups.items():
        lists = [(case, ranked(case, weights[case.family])) for case in group]
        line = f"{name:16} {'solved' if answerable else 'unanswerable':12} n={len(group):3}"
        line += f" right={sum(is_right(case, order[0][0]) for case, order in lists):3}"
        outcomes += [(r[0][1], r[0][0].right) for case, r in lists if r[0][0] is not case.options[-1]]
        if answerable:
            line += f" in {CANDIDATES}={sum(any(is_right(case, o) for o, _ in r) for case, r in lists):3}"
            line += f" declined={sum(r[0][0] is case.options[-1] for case, r in lists):2}"
            line += f" median={1000 * statistics.median(case.seconds for case in group):.0f} ms"
        print(line)
    for low, high in ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)):
        if band := [right for p, right in outcomes if low <= p < high]:
            print(f"answers with probability {low} to {high:.1f}: {sum(band)} of {len(band)} right")


def explain(case: Example, weights: Weights) -> None:
    """Prints a miss, with the features that favoured the wrong choice."""
    order = ranked(case, weights)
    got, probability = order[0]
    if is_right(case, got):
        return
    wanted = max((o for o in case.options if o.right), key=lambda o: weigh(o.features, weights))
    print(f"[{case.suite}] {case.question}\n  got {probability:.2f} {got.program}")
    if case.answerable and wanted is case.options[-1]:
        print(f"  not listed; best {case.options[0].program if got is wanted else 'as above'}")
        return
    gaps = {
        name: weights.get(name, 0.0) * (got.features.get(name, 0.0) - wanted.features.get(name, 0.0))
        for name in {*got.features, *wanted.features}
    }
    largest = sorted(gaps.items(), key=lambda gap: -abs(gap[1]))[:6]
    print(f"  want {wanted.program}\n  {' '.join(f'{name}={gap:+.1f}' for name, gap in largest)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public benchmark data")
    parser.add_argument("--held-out", action="store_true", help="score each set without fitting on it")
    parser.add_argument("--failures", action="store_true", help="print the solved questions that are missed")
    parser.add_argument("--only", nargs="+", metavar="SET", help="score these sets, and fit nothing")
    parser.add_argument("--limit", type=int, help="use only this many solved questions of each set")
    arguments = parser.parse_args()
    weights = PRIOR | json.loads(WEIGHTS.read_text())
    chosen = [suite for suite in suites(arguments.data) if suite.name in (arguments.only or [suite.name])]
    cases = [case for suite in chosen for case in collect(suite, weights, arguments.limit)]
    families = {case.family for case in cases}
    if not arguments.only:
        weights = fit(cases)
        WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")
        if arguments.held_out:
            print("Held out:")
            without = {name: fit([case for case in cases if case.family != name]) for name in families}
            report(cases, without)
            print("Fitted:")
    report(cases, dict.fromkeys(families, weights))
    for case in cases if arguments.failures else ():
        explain(case, weights)


if __name__ == "__main__":
    main()
