"""Checks that a change alters no result. It uses the public interface alone, so it runs on any release.

    python benchmarks/same_outputs.py FOLDER    # first with the old version installed, then with the new

The first run teaches memories and records its outputs in FOLDER. Later runs read those memories, and compare.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from suites import suites

import graphwright as gw


def outputs(folder: Path) -> dict[str, Any]:
    found = {}
    for suite in suites(None):
        graph, memory = gw.load(suite.graph), folder / suite.name
        if not memory.exists():
            gw.teach(graph, f"{suite.prefix}solved.jsonl", memory=memory)
        for lessons in (False, memory):
            counselor = gw.graph_counselor(graph, "none", memory=lessons)
            for asked in suite.questions("test") + suite.questions("unanswerable-test"):
                answer = counselor.invoke({"question": asked["question"]})
                found[f"{suite.name}, {'taught' if lessons else 'empty'}: {asked['question']}"] = answer
    tickets = gw.load(gw.example("tickets"))
    labeller = gw.graph_agent(tickets, "none", memory=False)
    found |= {
        f"label {node}": labeller.invoke({"node": node}) for node in gw.run(tickets, "nodes()")["answer"]
    }
    village = gw.example("village")
    predictor = gw.flow_predictor(village, Path(village) / "train.csv", "none", memory=False)
    for direction in ("forward", "backward"):
        snapshot = {"direction": direction, "nodes": [20, 21, 22, 24, 90], "interval": 2, "steps": 2}
        found[f"flow {direction}"] = predictor.invoke(snapshot)
    return found


def main(folder: Path) -> int:
    record, now = folder / "outputs.json", json.loads(json.dumps(outputs(folder)))
    if not record.exists():
        record.write_text(json.dumps(now), encoding="utf-8")
        print(f"Recorded {len(now):,} outputs.")
        return 0
    before = json.loads(record.read_text(encoding="utf-8"))
    changed = {key: [f for f, value in old.items() if now[key][f] != value] for key, old in before.items()}
    for key, fields in changed.items():
        if fields:
            print(f"{key} differs in {', '.join(fields)}")
    print(f"{sum(not fields for fields in changed.values()):,} of {len(before):,} outputs are the same.")
    return int(any(changed.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
