"""The local model's speed in each number format, and how well its option scores agree with float32's."""

from __future__ import annotations

import argparse
import gc
import time

import numpy as np
import torch
from scipy.special import softmax

from graphwright.agents.models import DEFAULT_LOCAL
from graphwright.agents.models.engine import load_engine
from graphwright.agents.templates import render
from graphwright.graph_tools.hub import fetch_model

CASES = {
    "Who found the moons of Mars?": [
        "the astronomer that discovered what orbits Mars",
        "the moon that orbits Mars",
    ],
    "Who does Ada report to?": ["the person that reports to Ada", "the person that Ada reports to"],
    "How big is Titan?": [
        "the radius of Titan",
        "the discovery year of Titan",
        "the planet that Titan orbits",
    ],
    "Where is the firm that built the X200?": ["the city of the maker of X200", "the maker of X200"],
}


def measure(name: str, form: str) -> tuple[float, list[list[float]]]:
    engine = load_engine(fetch_model(name), name, torch.bfloat16 if form == "bfloat16" else torch.float32)
    if form == "dynamic int8":
        torch.ao.quantization.quantize_dynamic(engine._network, {torch.nn.Linear}, torch.qint8, inplace=True)
    started, scores = time.process_time(), []
    for question, options in CASES.items():
        scores.append(
            engine.score(render("planner", "counselor/score_planner", question=question), options).value
        )
    return (time.process_time() - started) / len(CASES), scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_LOCAL)
    name, exact = parser.parse_args().model, None
    for form in ("float32", "bfloat16", "dynamic int8"):
        seconds, scores = measure(name, form)
        gc.collect()
        exact = exact or scores
        gap = max(np.abs(np.subtract(a, b)).max() for a, b in zip(scores, exact, strict=True))
        shift = max(np.abs(softmax(a) - softmax(b)).max() for a, b in zip(scores, exact, strict=True))
        print(
            f"{form}: {seconds:.1f} s of CPU a call; off by up to {gap:.2f} nats, {shift:.2f} in share",
            flush=True,
        )


if __name__ == "__main__":
    main()
