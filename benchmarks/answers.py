"""Answers in words on HotpotQA and MuSiQue, against the same model reading BM25's top five passages.

F1 is that of the two data sets: shared words, without case, marks and articles. A declined question scores 0.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import re
import string
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bm25s
import numpy as np

import graphwright as gw
from graphwright.agents.budget import FAILURES, Budget
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Prompt, Usage
from graphwright.agents.schemas import record, text

BASELINE = (
    'Answer the question from the passages. Reply in JSON with "answer": only the name, date, number or '
    "phrase that is asked for, in the passages' own words, or yes or no."
)


def f1(answer: str, gold: str) -> float:
    plain = (re.sub(f"[{re.escape(string.punctuation)}]", "", each.lower()) for each in (answer, gold))
    ours, theirs = (Counter(re.sub(r"\b(?:an?|the)\b", " ", each).split()) for each in plain)
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def measure(name: str, arguments: argparse.Namespace) -> None:
    folder = arguments.data / "passages" / name
    with gzip.open(folder / "passages.jsonl.gz", "rt", encoding="utf-8") as lines:
        passages = {row["id"]: row for row in map(json.loads, lines)}
    questions = list(map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()))
    random.Random(0).shuffle(questions)
    questions = questions[arguments.skip :][: arguments.sample]
    graph = gw.load(folder / "passages.jsonl.gz", format="documents")
    gw.search(graph, "ready", wait=True)
    model = load_model(arguments.model, cache=arguments.cache)
    counselor = gw.graph_counselor(graph, arguments.model, memory=False, cache=arguments.cache)
    texts, index = [f"{row['title']}\n{row['text']}" for row in passages.values()], bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def baseline(question: str) -> str:
        words = bm25s.tokenize(question, return_ids=False, show_progress=False)[0]
        best = np.argsort(-index.get_scores(words), kind="stable")[:5]
        prompt = Prompt(
            "reader", BASELINE, "\n\n".join([*(texts[at] for at in best), f"Question: {question}"])
        )
        try:
            return Budget(gw.Limits(), Usage(), 0).write(model, prompt, record(answer=text(300)), 100)[
                "answer"
            ]
        except FAILURES:
            return ""

    def scored(row: dict) -> dict:
        result = counselor.invoke({"question": row["question"]})
        offered = result["reading"] or result
        answers = {"f1": " ".join(result["answer"]), "with guesses": " ".join(offered["answer"])}
        answers["baseline"] = baseline(row["question"]) if model and not arguments.no_baseline else ""
        found = {key: max(f1(given, gold) for gold in row["answer"]) for key, given in answers.items()}
        if arguments.show:
            shown = {
                "gold": row["answer"],
                **answers,
                "confidence": offered["confidence"],
                "text": offered["text"][:400],
            }
            print(row["question"], json.dumps(shown, ensure_ascii=False), flush=True)
        cited = result["citations"]
        return found | {
            "answered": result["status"] == "answered",
            "wrong": result["status"] == "answered" and not found["f1"],
            "errors": result["status"] == "error",
            "quotations": len(cited),
            "real": sum(each["quote"] in passages[each["id"]]["text"] for each in cited),
            "supporting": sum(each["id"] in row["supporting"] for each in cited),
            "calls": result["usage"]["calls"],
            "tokens": result["usage"]["input_tokens"] + result["usage"]["output_tokens"],
        }

    with ThreadPoolExecutor(arguments.concurrency) as pool:
        rows = list(pool.map(scored, questions))
    count, sums = len(rows), {key: sum(row[key] for row in rows) for key in rows[0]}
    error = 100 * np.std([row["with guesses"] - row["baseline"] for row in rows]) / count**0.5
    print(
        f"{name}, {count} questions, {arguments.model}: F1 {100 * sums.pop('f1') / count:.1f}, "
        f"with guesses {100 * sums.pop('with guesses') / count:.1f}, on BM25's top five "
        f"{100 * sums.pop('baseline') / count:.1f} (the difference's standard error is {error:.1f}). "
        + ", ".join(f"{key} {value:,}" for key, value in sums.items()),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--only", nargs="+", default=["hotpotqa", "musique"])
    parser.add_argument("--model", default="none")
    parser.add_argument("--sample", type=int, help="this many of each set, in a seeded order")
    parser.add_argument("--skip", type=int, default=0, help="leave out the first so many of that order")
    parser.add_argument("--cache", action="store_true", help="keep the model's replies")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each answer")
    arguments = parser.parse_args()
    for name in arguments.only:
        measure(name, arguments)


if __name__ == "__main__":
    main()
