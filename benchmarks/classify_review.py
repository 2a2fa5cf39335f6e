"""Measures label review.

python benchmarks/classify_review.py suggest GRAPH     accuracy as labels are added, suggested or at random
python benchmarks/classify_review.py suspects GRAPH    how many of 5% flipped labels are found
"""

import argparse
from dataclasses import replace

import numpy as np

import graphwright as gw
from graphwright.evaluation.classify import ClassifyProtocol, trials
from graphwright.graph_tools.labelling.features import Features
from graphwright.graph_tools.labelling.prior import Prior, fit_prior
from graphwright.graph_tools.labelling.review import suspect_labels, worth_labelling
from graphwright.graph_tools.labelling.task import HIDDEN

START, FLIPPED = 2, 0.05
PER_CLASS = (2, 4, 6, 9, 12, 16, 24)
"""The labels after each round, as multiples of the number of classes."""


def curve(trial, full, features, choose):
    """Accuracy after each round. Only a training node's label can be asked for."""
    task, found = trial.task, []
    for size in (*PER_CLASS[1:], None):
        prior = Prior(task, features)
        found.append(
            np.mean(np.array(full.classes)[prior.probabilities[trial.nodes].argmax(1)] == trial.truth)
        )
        if size:
            askable = replace(task, wanted=full.labels != HIDDEN)
            added, labels = (
                choose(askable, prior, size * len(full.classes) - len(task.labelled)),
                task.labels.copy(),
            )
            labels[added] = full.labels[added]
            task = replace(task, labels=labels)
    return 100 * np.array(found)


def suggest(graph, full, arguments):
    made = trials(graph, ClassifyProtocol(split=arguments.split, per_class=START, seeds=arguments.seeds))
    # Made once. Labels enter them only to weigh several relations, or bands of weight, against each other.
    features, random = Features(made[0].task), np.random.default_rng(0)
    ways = {
        "suggested": lambda task, prior, k: [task.node(item.id) for item in worth_labelling(task, prior, k)],
        "random": lambda task, _, k: random.permutation(task.unlabelled)[:k],
    }
    print(f"{'labels':14}", *(f"{size * len(full.classes):5}" for size in PER_CLASS))
    curves = {name: [] for name in ways}
    for seed, trial in enumerate(made):
        for name, choose in ways.items():
            curves[name].append(curve(trial, full, features, choose))
            print(f"{name:10}{seed:4}", *(f"{value:5.1f}" for value in curves[name][-1]), flush=True)
    for name, rows in curves.items():
        print(f"{name:10}mean", *(f"{value:5.1f}" for value in np.mean(rows, axis=0)))


def suspecting(full, random):
    """The share of flipped labels among as many suspects."""
    flipped = random.permutation(full.labelled)[: round(FLIPPED * len(full.labelled))]
    labels, classes = full.labels.copy(), len(full.classes)
    labels[flipped] = (labels[flipped] + random.integers(1, classes, len(flipped))) % classes
    task = replace(full, labels=labels)
    found = [task.node(suspect.id) for suspect in suspect_labels(task, fit_prior(task), len(flipped))]
    return np.isin(flipped, found).mean()


def suspects(_, full, arguments):
    found = 100 * np.array([suspecting(full, np.random.default_rng(seed)) for seed in range(arguments.seeds)])
    print(f"flipped labels found: {found.mean():.1f} ({found.min():.1f} to {found.max():.1f})")


def main():
    jobs = {"suggest": suggest, "suspects": suspects}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("graph")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    arguments = parser.parse_args()
    graph = gw.load(arguments.graph)
    jobs[arguments.job](graph, trials(graph, ClassifyProtocol(split=arguments.split))[0].task, arguments)


if __name__ == "__main__":
    main()
