"""What the agent adds on the nodes that the prior is least sure of.

python benchmarks/classify_agent.py GRAPH --model openai:NAME [--nodes 150] [--split val] [--per-class N]
"""

import argparse
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import graphwright as gw
from graphwright.api.labelling import labeller_for
from graphwright.api.settings import ModelSettings
from graphwright.evaluation.classify import ClassifyProtocol, trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--model", required=True)
    parser.add_argument("--nodes", type=int, default=150)
    parser.add_argument("--split", default="test")
    parser.add_argument("--per-class", type=int)
    parser.add_argument("--practice", type=int)
    parser.add_argument("--examples", type=int, default=gw.AgentOptions().examples)
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--memory", default=False)
    parser.add_argument("--out", type=Path, help="each node's result, as JSON")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphwright").setLevel(logging.INFO)
    protocol = ClassifyProtocol(split=arguments.split, per_class=arguments.per_class)
    [trial] = trials(gw.load(arguments.graph), protocol)
    settings = ModelSettings(
        arguments.model, memory=arguments.memory, cache=True, limits=gw.Limits(seconds=7200)
    )
    options = gw.AgentOptions(practice=arguments.practice, examples=arguments.examples)
    labeller = labeller_for(trial.task, settings, options, arguments.nodes)
    labeller.trainer.at_once = arguments.concurrency
    shares = labeller.trainer.context.prior.probabilities[trial.nodes]
    least = np.argsort(shares.max(axis=1), kind="stable")[: arguments.nodes]
    with ThreadPoolExecutor(arguments.concurrency) as pool:
        rows = labeller.label(trial.nodes[least], pool.map)
    truth = np.array(trial.truth)[least]
    before = np.array(trial.task.classes)[shares[least].argmax(axis=1)] == truth
    after = np.array([row["label"] for row in rows]) == truth
    mended, spoiled = int((after & ~before).sum()), int((before & ~after).sum())
    calls = [row["usage"]["calls"] for row in rows]
    tokens = sum(row["usage"]["input_tokens"] + row["usage"]["output_tokens"] for row in rows)
    print(f"Of {len(rows)}, the prior has {before.sum()} right, and with the agent {after.sum()}.")
    print(f"It mends {mended} and spoils {spoiled}: {(mended - spoiled) / (~before).sum():.0%} of errors go.")
    print(f"Sign test: p = {binomtest(mended, mended + spoiled).pvalue if mended + spoiled else 1:.3f}")
    print(f"{np.count_nonzero(calls)} nodes took {sum(calls)} calls and {tokens:,} tokens.")
    print(f"Preparation: {labeller.preparation}. {labeller.trainer.prepare()}")
    if arguments.out:
        found = zip(rows, truth.tolist(), shares[least].tolist(), strict=True)
        arguments.out.write_text(json.dumps([row | {"truth": t, "prior": p} for row, t, p in found]))


if __name__ == "__main__":
    main()
