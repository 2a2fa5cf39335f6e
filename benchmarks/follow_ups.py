"""Follow-ups against the same questions asked in full, on Spider's `check` graphs.

follow_ups.jsonl is model-written, without sight of the code.
Each gold table is what its `sql` gives on SQLite.
"""

from __future__ import annotations

import argparse
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from people import is_right, lines_of, spider

import graphwright as gw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--model", default="none")
    parser.add_argument("--cache", action="store_true", help="keep the model's replies")
    parser.add_argument("--failures", action="store_true", help="print the follow-ups that are missed")
    arguments = parser.parse_args()
    right: Counter[str] = Counter()
    for group in spider(arguments.data, lines_of(Path(__file__).with_suffix(".jsonl"))):
        ask = gw.graph_counselor(group.graph, arguments.model, memory=False, cache=arguments.cache).invoke
        for row in group.questions:
            with closing(
                sqlite3.connect(f"{group.graph.with_suffix('.sqlite').resolve().as_uri()}?mode=ro", uri=True)
            ) as db:
                gold = {"rows": db.execute(row["sql"]).fetchall(), "ordered": row["ordered"]}
            following = ask({"question": row["follow_up"], "history": [ask({"question": row["first"]})]})
            marks = {
                "as follow-ups": is_right(following, gold),
                "in full": is_right(ask({"question": row["full"]}), gold),
            }
            right.update({"questions": 1, **marks})
            if arguments.failures and marks["in full"] > marks["as follow-ups"]:
                print(
                    f"{row['first']} / {row['follow_up']} -> {following['standalone']} "
                    f"{following['program']}",
                    flush=True,
                )
    print(", ".join(f"{name}: {count}" for name, count in right.items()))


if __name__ == "__main__":
    main()
