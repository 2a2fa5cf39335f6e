"""Checks that a program gives the rows of every answerable question in `northwind` and `sbom`.

The programs in expressible.json are model-written, and go by the questions' ids.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from people import gives, is_answerable, lines_of

import graphwright as gw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    data, programs = parser.parse_args().data, json.loads(Path(__file__).with_suffix(".json").read_bytes())
    failed = False
    for name, own in programs.items():
        graph = gw.load(data / name / "graph")
        questions = list(filter(is_answerable, lines_of(data / name / "questions.jsonl")))
        missed = [
            q["qid"]
            for q in questions
            if str(q["qid"]) not in own or not gives(gw.run(graph, own[str(q["qid"])]), q)
        ]
        print(f"{name}: {len(questions) - len(missed)} of {len(questions)}", *missed)
        failed |= bool(missed)
    sys.exit(failed)


if __name__ == "__main__":
    main()
