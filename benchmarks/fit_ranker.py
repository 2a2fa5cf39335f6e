"""Fits the ranker's feature weights on the solved questions. Test questions are never read.

The features name no graph's words, so the weights carry over to other graphs. `--held-out` checks that,
by scoring each set with weights that were fitted on the others.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from suites import ROOT, Suite, suites

from graphwright.graph_tools.grading import is_exact
from graphwright.graph_tools.readers import load
from graphwright.graph_tools.readings.features import Features, refusal_features
from graphwright.graph_tools.readings.question import analyse
from graphwright.graph_tools.readings.search import Effort, Search, weigh
from graphwright.graph_tools.readings.vocabulary import Vocabulary
from graphwright.graph_tools.results import answer_of

WEIGHTS = ROOT / "graph_tools" / "readings" / "weights.json"
PRIOR = json.loads((ROOT / "benchmarks" / "ranker_prior.json").read_text())
PULL = 0.35
"""How strongly the weights are held to the prior, which was set by reasoning and not from data."""
PER_FAMILY = 70
"""A family of questions counts as at most this many, so that a large templated one does not decide."""


@dataclass(frozen=True)
class Case:
    suite: str
    question: str
    options: list[Features]
    """The last is the refusal."""
    right: list[bool]
    programs: list[str]
    answerable: bool

    @property
    def family(self) -> str:
        return self.suite.split("-")[0]


def collect(suite: Suite, weights: dict[str, float]) -> list[Case]:
    vocabulary, cases = Vocabulary(load(suite.graph)), []
    for row in suite.questions("solved") + suite.questions("unanswerable-solved"):
        question = analyse(vocabulary, row["question"])
        found = Search(vocabulary, question, weights, Effort()).run()
        answerable = "answer" in row
        right = [answerable and is_exact(answer_of(vocabulary.graph, f.result), row["answer"]) for f in found]
        options = [*(f.features for f in found), refusal_features(question)]
        programs = [*(f.draft.program.text for f in found), "refusal"]
        cases.append(
            Case(suite.name, row["question"], options, [*right, not any(right)], programs, answerable)
        )
    return cases


def fit(cases: list[Case]) -> dict[str, float]:
    names = sorted({*PRIOR, *(name for case in cases for option in case.options for name in option)})
    prior = np.array([PRIOR.get(name, 0.0) for name in names])
    sizes = {case.family: sum(other.family == case.family for other in cases) for case in cases}
    width = max(len(case.options) for case in cases)
    table = np.zeros((len(cases), width, len(names)))
    real, right = np.zeros((2, len(cases), width), dtype=bool)
    for n, case in enumerate(cases):
        table[n, : len(case.options)] = [[option.get(name, 0.0) for name in names] for option in case.options]
        real[n, : len(case.options)], right[n, : len(case.options)] = True, case.right
    importance = np.array([min(1.0, PER_FAMILY / sizes[case.family]) for case in cases])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        every, good = np.where(real, scores, -np.inf), np.where(right, scores, -np.inf)
        total, wanted = logsumexp(every, axis=1), logsumexp(good, axis=1)
        shift = (np.exp(every - total[:, None]) - np.exp(good - wanted[:, None])) * importance[:, None]
        away = weights - prior
        return importance @ (total - wanted) + PULL * away @ away, np.einsum(
            "co,cof->f", shift, table
        ) + 2 * PULL * away

    best = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def choice(case: Case, weights: dict[str, float]) -> int:
    return int(np.argmax([weigh(option, weights) for option in case.options]))


def is_right(case: Case, weights: dict[str, float]) -> bool:
    chosen = choice(case, weights)
    return case.right[chosen] and case.answerable != (chosen == len(case.options) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public benchmark data")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--failures", action="store_true", help="print the solved questions that are missed")
    arguments = parser.parse_args()
    weights = PRIOR | json.loads(WEIGHTS.read_text())
    cases = [case for suite in suites(arguments.data) for case in collect(suite, weights)]
    weights = fit(cases)
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")
    groups = defaultdict(list)
    for case in cases:
        groups[case.suite, case.answerable].append(case)
    for (name, answerable), group in groups.items():
        line = f"{name:16} {'solved' if answerable else 'unanswerable':12} n={len(group):3}"
        line += f" right={sum(is_right(case, weights) for case in group):3}"
        if answerable:
            line += f" listed={sum(not case.right[-1] for case in group):3}"
        if arguments.held_out:
            others = fit([case for case in cases if case.family != group[0].family])
            line += f" held out={sum(is_right(case, others) for case in group):3}"
        print(line)
    for case in cases if arguments.failures else ():
        if not is_right(case, weights):
            good = [n for n in range(len(case.options) - 1) if case.right[n]]
            wanted = case.programs[good[0]] if good else "not listed" if case.answerable else "refusal"
            print(
                f"[{case.suite}] {case.question}\n    got  {case.programs[choice(case, weights)]}\n    want {wanted}"
            )


if __name__ == "__main__":
    main()
