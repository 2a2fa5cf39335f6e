"""How likely each of two independent readings is to be right: the model's query, and the ranker's program.

The weights are fitted by benchmarks/fit_confidence.py, on graphs that no figure is reported for.
"""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.query_state import Attempt, QueryState, queries_tried
from graphwright.graph_tools.logistic import Signs, chance, logit
from graphwright.graph_tools.query.grading import Rows, same_rows
from graphwright.graph_tools.query.results import answer_of, rows_of, table_of

JUDGED, _UNJUDGED = 0.95, 0.85
"""For a query that a capable reflector accepted, and for a capable model's that nobody judged."""
_DISPUTED = 0.7
"""A query against which the graph has a concrete remark is at best a guess."""
_COMPARED = 2000
_BY_CHANCE = 20
"""Two wrong readings often agree on a count up to this."""


@cache
def fitted() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(
        (files(__package__) / "confidence.json").read_text("utf-8")
    )
    return weights


def of_attempt(attempt: Attempt, state: QueryState, context: CounselorContext) -> float:
    if attempt["program"] is None:
        return 0.0
    if attempt["kind"] == "capable":
        return _UNJUDGED
    signs = attempt_signs(attempt, state, context)
    return min(chance(signs, fitted()[attempt["kind"]]), _DISPUTED if "disputed" in signs else 1)


def of_ranker(rival: float, state: QueryState) -> float:
    """For its first candidate, given the confidence in a model's query that disagrees with it."""
    if not state["candidates"] or state["obstacle"]:
        return 0.0
    return min(chance(ranker_signs(rival, state), fitted()["ranker"]), state["ranker_confidence"] + 0.1)


def ranker_signs(rival: float, state: QueryState) -> Signs:
    return {"confidence": logit(state["ranker_confidence"]), "rival": rival}


def attempt_signs(attempt: Attempt, state: QueryState, context: CounselorContext) -> Signs:
    program, obstacle = attempt["program"] or "", state["obstacle"]
    alike = [agreement(program, candidate, context) for candidate in state["candidates"]] or [None]
    others = [other["program"] for other in queries_tried(state) if other is not attempt and other["program"]]
    again = [agreement(program, other, context) for other in others]
    signs = {
        "agrees": bool(alike[0]),
        "agrees_tellingly": alike[0] == "telling",
        "agrees_with_another": not alike[0] and "telling" in alike,
        "agreeing_confidence": state["ranker_confidence"] * bool(alike[0]),
        "opposing_confidence": state["ranker_confidence"] * (not alike[0]),
        "ranker_refusal": state["refusal"],
        "ranker_lacks_name": bool(obstacle and obstacle["status"] == "not_found"),
        "ranker_lacks_subject": bool(obstacle and obstacle["reason"] == "cannot_express"),
        "attempts_differ": bool(again) and not any(again),
        "untyped": len(context.graph.type_names) == 1,
    }
    return attempt["signs"] | {name: float(value) for name, value in signs.items() if value}


def agreement(first: str, second: str, context: CounselorContext) -> str | None:
    """ "telling", "by chance" for a yes, a small count or nothing at all, or None if the results differ."""
    ours, theirs = _rows(first, context), _rows(second, context)
    if not (same_rows(ours, theirs) or same_rows(theirs, ours)):
        return None
    return "by chance" if len(ours) <= 1 and all(map(_is_common, ours[0] if ours else ())) else "telling"


def _rows(program: str, context: CounselorContext) -> Rows:
    result = context.result(program)
    if table := table_of(context.graph, result):
        return rows_of(table[0].slice(0, _COMPARED))
    return [[item] for item in answer_of(context.graph, result)[:_COMPARED]]


def _is_common(cell: Any) -> bool:
    text = str(cell).lower()
    return text in ("true", "false", "none", "") or (
        text.isdecimal() and len(text) < 3 and int(text) <= _BY_CHANCE
    )
