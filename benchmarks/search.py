"""Recall@5 of the passages that questions need, with no language model, and the speed of a large search.

python benchmarks/search.py recall --data DATA
python benchmarks/search.py speed [--passages 100000]

The ranking's constants were chosen on each set's even questions, so the odd ones are the check.
"""

import argparse
import json
import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import graphwright as gw
from graphwright.graph_tools.embeddings import embed
from graphwright.graph_tools.graph.build import EdgeColumns, NodeColumns, build_graph
from graphwright.graph_tools.search import ranking
from graphwright.graph_tools.search.index import index_of


def by_one_signal(graph, question, signal):
    index = index_of(graph)
    if signal == "words":
        scores = index.words.scores(index.words.sought(question))
    else:
        scores = index.meaning(None, True)[0].vectors @ embed([question])[0]
    return list(dict.fromkeys(graph.ids_of(index.pieces.ends[0, np.argsort(-scores)[:50]])))[:5]


def before_embedding(graph, question):
    index = index_of(graph)
    index.meaning = lambda *_, **__: (None, None)
    hits = ranking.search(graph, question, 5).hits
    del index.meaning
    return graph.ids_of(np.array([hit.node for hit in hits], int))


METHODS = {
    "BM25 alone": lambda graph, question: by_one_signal(graph, question, "words"),
    "meaning alone": lambda graph, question: by_one_signal(graph, question, "meaning"),
    "words and links": before_embedding,
    "search": lambda graph, question: [
        hit["id"] for hit in gw.search(graph, question, 5, wait=True)["results"]
    ],
}


def recall(arguments):
    for name in ("hotpotqa", "musique"):
        folder = arguments.data / "passages" / name
        graph = gw.load(folder / "passages.jsonl.gz", format="documents")
        questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
        for method, find in METHODS.items():
            found = 100 * np.array(
                [np.isin(q["supporting"], find(graph, q["question"])).mean() for q in questions]
            )
            print(
                f"{name}, {method}: {found.mean():.1f} ± {found.std() / len(found) ** 0.5:.1f}, "
                f"n = {len(found)}; tuned on {found[::2].mean():.1f}, check {found[1::2].mean():.1f}"
            )


def speed(arguments):
    """Passages of 80 words with Zipf's frequencies, 8 links each, and a column of random vectors."""
    size, random = arguments.passages, np.random.default_rng(0)
    words = np.array(
        ["".join(word) for word in random.choice(list("bcdfghklmnprtaeiou"), (50_000, 7))], object
    )

    def zipf(most, shape):
        return (most ** random.random(shape)).astype(int) - 1

    ids = pa.array([f"p{row}" for row in range(size)], pa.large_string())
    texts = [" ".join(row) for row in words[zipf(len(words), (size, 80))]]
    vectors = random.standard_normal((size, 384), np.float32)
    # These few are the ones that the product compares with its embedder's, before it trusts the column.
    sampled = range(0, size, size // 8 + 1)
    vectors[sampled] = embed([f"p{row}\n{texts[row]}" for row in sampled])
    column = pa.LargeListArray.from_arrays(np.arange(size + 1) * 384, vectors.ravel())
    nodes = NodeColumns(ids, attributes={"text": pa.array(texts, pa.large_string()), "embedding": column})
    edges = EdgeColumns(ids.take(np.arange(8 * size) // 8), ids.take(zipf(size, 8 * size)))
    graph = build_graph(nodes, edges, directed=True, origin="generated")
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    assert gw.search(graph, texts[0][:80])["by_meaning"]
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000
    print(f"{size:,} passages: indexed in {time.process_time() - started:.1f} CPU s, in {grown:.0f} MB more")
    times = []
    for row in random.integers(size, size=50):
        started = time.process_time()
        gw.search(graph, " ".join(texts[row].split()[:10]))
        times.append(1000 * (time.process_time() - started))
    print(
        f"a search, with embedding its text: median {np.median(times):.0f} CPU ms, slowest {max(times):.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("recall", "speed"))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--passages", type=int, default=100_000)
    given = parser.parse_args()
    if given.measure == "recall":
        recall(given)
    else:
        with tempfile.TemporaryDirectory() as os.environ["GRAPHWRIGHT_HOME"]:
            speed(given)
