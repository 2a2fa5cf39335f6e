"""The four roles as a small model plays them: it scores options, and its scores shift the candidates' odds.

With no model nothing is scored, and the ranking stands.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from graphwright.agents.budget import Meter
from graphwright.agents.counselor.actions import calls_for, run_calls
from graphwright.agents.counselor.briefing import describe
from graphwright.agents.counselor.case import Case, Lesson, answering, leading, said
from graphwright.agents.counselor.desk import Desk
from graphwright.agents.counselor.opening import inexpressible
from graphwright.agents.templates import render
from graphwright.graph_tools.interpreter import Interpreter
from graphwright.graph_tools.phrasing import kind_phrase, phrase
from graphwright.graph_tools.previews import clip
from graphwright.graph_tools.program import Program, parse
from graphwright.graph_tools.results import answer_of

Wording = Callable[[Interpreter, Program], str]

_MOST_EVIDENCE = 8.0
"""In nats. A small model's extreme scores come from odd wording more often than from insight."""
_WORTH = {"planner": (1.3, 1.0), "thought": (2.5, 0.5), "reflector": (0.4, 0.5)}
"""What each role's scores count for, and how much of an option's score without the question is taken off.

Fitted on solved questions. See docs/benchmarks.md.
"""


def plan(case: Case, desk: Desk, meter: Meter) -> Case:
    if case["obstacle"] is not None or leading(case) is None:
        obstacle = case["obstacle"] or inexpressible()
        steps = said(case, "planner", "No program that the graph can run fits the question.")
        return {"steps": steps, "proposal": obstacle, "settled": not desk.seats["reflector"].writes}
    update = _weigh("planner", phrase, case, desk, meter)
    return update | {"steps": said(case, "planner", f"Find {_best(phrase, case | update, desk)}.")}


def think(case: Case, desk: Desk, meter: Meter) -> Case:
    if leading(case) is None:
        return {}
    update = _weigh("thought", kind_phrase, case, desk, meter)
    needed = _best(kind_phrase, case | update, desk)
    return update | {"steps": said(case, "thought", f"The kind of answer needed: {needed}.")}


def execute(case: Case, desk: Desk, meter: Meter) -> Case:
    best = leading(case)
    if best is None:
        return {"proposal": inexpressible()}
    update = run_calls(calls_for(parse(best["program"]), case), case, desk)
    return update | {"proposal": answering(best["program"])}


def judge(case: Case, desk: Desk, meter: Meter) -> Case:
    """Weighs the answers themselves, and rejects the proposed one if another then leads."""
    assert case["proposal"] is not None
    proposed = case["proposal"]["program"]
    if all(candidate["program"] != proposed for candidate in case["candidates"]):
        return {"settled": True}
    update = _weigh("reflector", _first_answers, case, desk, meter)
    best = leading(case | update)
    accepted = best is None or best["program"] == proposed
    verdict = (
        "Accepted. No other reading fits better." if accepted else "Rejected. Another answer fits better."
    )
    return update | {"steps": said(case, "reflector", verdict), "settled": accepted}


def reflect(case: Case, desk: Desk, meter: Meter) -> Lesson:
    assert case["proposal"] is not None
    rejected = describe(case["proposal"], case)
    if leading(case) is None:
        return Lesson(rejected=rejected, recap="", analysis=case["proposal"]["text"], refinement="")
    return Lesson(
        rejected=rejected,
        recap=f"The kind of answer needed: {_best(kind_phrase, case, desk)}.",
        analysis=f"{_best(_first_answers, case, desk)} suits the question better than what was found.",
        refinement=f"Find {_best(phrase, case, desk)}.",
    )


def _weigh(role: str, wording: Wording, case: Case, desk: Desk, meter: Meter) -> Case:
    """How much more likely the question makes each option. Without that contrast, short options would win."""
    seat, candidates = desk.seats[role], case["candidates"]
    if seat.model is None or not seat.works or not case["doubt"] or case["lessons"] or case["turns"] > 1:
        return {}
    said_as = [clip(wording(desk.toolbox.interpreter, parse(c["program"])), 300) for c in candidates]
    options = list(dict.fromkeys(said_as))
    if len(options) < 2:
        return {}
    asked, blank = (
        np.array(meter.score(seat.model, render(role, f"counselor/score_{role}", question=question), options))
        for question in (case["question"], "N/A")
    )
    worth, contrast = _WORTH[role]
    evidence = (asked - contrast * blank)[[options.index(option) for option in said_as]]
    evidence = worth * np.maximum(evidence - evidence.max(), -_MOST_EVIDENCE)
    prior = np.array([candidate["probability"] for candidate in candidates])
    shares = prior.sum() * softmax(np.log(prior + 1e-12) + seat.weight / (1 - seat.weight) * evidence)
    return {"candidates": [c | {"probability": float(p)} for c, p in zip(candidates, shares, strict=True)]}


def _best(wording: Wording, case: Case, desk: Desk) -> str:
    best = leading(case)
    assert best is not None
    return wording(desk.toolbox.interpreter, parse(best["program"]))


def _first_answers(interpreter: Interpreter, program: Program) -> str:
    items = answer_of(interpreter.graph, interpreter.run(program))[:2]
    return ", ".join(clip(item.replace("_", " "), 60) for item in items) or "None"
