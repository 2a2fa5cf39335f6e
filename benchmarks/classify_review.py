"""Measures label review on a graph's validation split: python benchmarks/classify_review.py GRAPH"""

import argparse
from dataclasses import replace

import numpy as np

import graphwright as gw
from graphwright.evaluation.classify import ClassifyProtocol, trials
from graphwright.graph_tools.labelling.prior import fit_prior
from graphwright.graph_tools.labelling.review import suspect_labels, worth_labelling
from graphwright.graph_tools.labelling.task import HIDDEN

START, ADDED, FLIPPED = 2, 5, 0.05


def accuracy_with(trial, full, added):
    labels = trial.task.labels.copy()
    labels[added] = full.labels[added]
    guesses = fit_prior(replace(trial.task, labels=labels)).probabilities[trial.nodes].argmax(axis=1)
    return np.mean(np.array(full.classes)[guesses] == trial.truth)


def choosing(trial, full, random):
    """Accuracy after more labels, chosen and random. Only a training node's label can be asked for."""
    task, count = trial.task, ADDED * len(full.classes)
    ranked = [task.node(found.id) for found in worth_labelling(task, fit_prior(task), 4 * count)]
    chosen = [node for node in ranked if full.labels[node] != HIDDEN][:count]
    drawn = random.permutation(np.setdiff1d(full.labelled, task.labelled))[: len(chosen)]
    return accuracy_with(trial, full, chosen), accuracy_with(trial, full, drawn)


def suspecting(full, random):
    """The share of flipped labels among as many suspects."""
    flipped = random.permutation(full.labelled)[: round(FLIPPED * len(full.labelled))]
    labels, classes = full.labels.copy(), len(full.classes)
    labels[flipped] = (labels[flipped] + random.integers(1, classes, len(flipped))) % classes
    task = replace(full, labels=labels)
    found = [task.node(suspect.id) for suspect in suspect_labels(task, fit_prior(task), len(flipped))]
    return np.isin(flipped, found).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    graph = gw.load(arguments.graph)
    full = trials(graph, ClassifyProtocol(split="val"))[0].task
    runs = []
    for seed, trial in enumerate(
        trials(graph, ClassifyProtocol(split="val", per_class=START, seeds=arguments.seeds))
    ):
        random = np.random.default_rng(seed)
        runs.append([*choosing(trial, full, random), suspecting(full, random)])
    names = ("accuracy with chosen labels", "accuracy with random labels", "flipped labels found")
    for name, values in zip(names, 100 * np.array(runs).T, strict=True):
        print(f"{name}: {values.mean():.1f} ({values.min():.1f} to {values.max():.1f})")


if __name__ == "__main__":
    main()
