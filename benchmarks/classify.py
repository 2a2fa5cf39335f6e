"""The prior beside the simple baselines: python benchmarks/classify.py --data DIR [NAME ...]"""

import argparse
from pathlib import Path

from graphwright.cli import main as graphwright

RUNS = {
    "cora": "cora",
    "cora-10": "cora --per-class 10 --seeds 5",
    "cora-names": "cora --per-class 0",
    "twitch": "twitch_ptbr",
    "wisconsin": "wisconsin --seeds 10 --resplit",
    "tolokers": "tolokers",
    "imdb": "imdb --type movie",
    "imdb-genres": "imdb --type movie --label genres --multi-label",
    "arxiv": "arxiv_2023",
    "arxiv-10": "arxiv_2023 --per-class 10",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("names", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    arguments = parser.parse_args()
    for name in arguments.names:
        graph, *flags = RUNS[name].split()
        print(f"\n{RUNS[name]}", flush=True)
        graphwright(["eval", "classify", str(arguments.data / graph), "--model", "none", *flags])


if __name__ == "__main__":
    main()
