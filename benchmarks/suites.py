"""The question sets that the benchmarks run on."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OWN = ROOT / "benchmarks" / "graphs"


@dataclass(frozen=True)
class Suite:
    name: str
    graph: Path
    prefix: str
    """Question files are this followed by `solved.jsonl` or `test.jsonl`."""

    @property
    def is_own(self) -> bool:
        return Path(self.prefix).parent == OWN

    def questions(self, part: str) -> list[dict[str, Any]]:
        path = Path(f"{self.prefix}{part}.jsonl")
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        return [json.loads(line) for line in lines]


def suites(data: Path | None) -> list[Suite]:
    """The project's own sets, and the public ones if their folder is given."""
    found = []
    if data:
        found.append(Suite("hetionet", data / "hetionet", f"{data}/questions/hetionet-"))
        for hops in ("2H", "3H"):
            name = f"pathquestion-{hops}"
            found.append(Suite(name, data / "pathquestion" / f"{hops}-kb.txt", f"{data}/questions/{name}-"))
    for folder in sorted(path for path in OWN.iterdir() if path.is_dir()):
        graphs = (ROOT / "app" / "examples" / folder.name, folder / "triples.tsv", folder)
        found.append(Suite(folder.name, next(path for path in graphs if path.exists()), f"{folder}/"))
    return found
