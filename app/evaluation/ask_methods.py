"""The ways of answering that can be scored. Each is given only the question and its earlier turns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from graphwright.agents.baselines.answerers import BASELINES, Baseline
from graphwright.agents.budget import FAILURES, Budget, ending
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.experience import Experience
from graphwright.agents.models.base import Usage
from graphwright.agents.models.limiter import WRAPPER
from graphwright.agents.models.loading import resolve_spec
from graphwright.api.conversations import History
from graphwright.api.counselor import counselor_context
from graphwright.api.settings import Mode, ModelSettings
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.program import Program, parse
from graphwright.graph_tools.ranker.ranking import Ranking
from graphwright.workflows.counselor.graph import build

Method = Callable[[str, History], Mapping[str, Any]]
"""Returns at least `status`, `reason`, `answer`, `confidence` and `usage`."""

NO_MODEL = "counselor, no model"


class _WithoutDegree(Experience):
    def rank(self, question: str) -> Ranking:
        ranking = super().rank(question)
        kept = [candidate for candidate in ranking.candidates if not _uses_degree(candidate.program)]
        # What only degree could say can no longer be expressed; it is no evidence for the other candidates.
        lost = sum(candidate.probability for candidate in ranking.candidates if candidate not in kept)
        confidence = ranking.confidence * (kept[:1] == ranking.candidates[:1])
        return replace(ranking, candidates=kept, refusal=ranking.refusal + lost, confidence=confidence)

    def demonstrations(self, question: str) -> list[list[str]]:
        return [pair for pair in super().demonstrations(question) if not _uses_degree(parse(pair[1]))]


def _uses_degree(program: Program) -> bool:
    return program.operation == "degree" or any(map(_uses_degree, program.inputs))


def _no_degree(context: CounselorContext) -> CounselorContext:
    experience = _WithoutDegree(context.graph, context.experience.memory)
    operations = tuple(name for name in context.operations if name != "degree")
    return replace(context, experience=experience, operations=operations)


VARIANTS: Mapping[str, Callable[[CounselorContext], CounselorContext]] = {
    "counselor": lambda context: context,
    "no-reflection": lambda context: replace(context, limits=replace(context.limits, reflections=0)),
    "no-degree": _no_degree,
}


def method_names(names: Sequence[str], settings: ModelSettings) -> list[str]:
    """The methods to run. With a model, the counselor without one comes last."""
    model = resolve_spec(settings.model)
    for name in names:
        if name not in VARIANTS and name not in BASELINES:
            raise InputError(
                f"There is no method {name!r}. Choose from {', '.join([*VARIANTS, *BASELINES])}."
            )
        if name in BASELINES and model == "none":
            raise InputError(f"The method {name} needs a language model. Name one with --model.")
    return [*dict.fromkeys(names), *[NO_MODEL] * (model != "none" or bool(settings.roles))]


def method_called(name: str, graph: Graph, settings: ModelSettings) -> Method:
    """Warmed up. Lessons count only if `memory` names a folder, so that earlier runs change no score."""
    settings = replace(settings, memory=settings.memory or False)
    if name == NO_MODEL:
        return _counselor(counselor_context(graph, settings.without_model()))
    if name in BASELINES:
        # They have the paper's operations. One query is written in the dialect of the model's own route.
        mode: Mode = "auto" if name == "one-query" else "paper"
        context = _warm(counselor_context(graph, replace(settings, mode=mode, roles=None)))
        return partial(_baseline, BASELINES[name], context)
    return _counselor(VARIANTS[name](counselor_context(graph, settings)))


def _warm(context: CounselorContext) -> CounselorContext:
    for model in context.models.values():
        WRAPPER.get()(model).load()
    context.experience.rank("What is in this graph?")
    return context


def _counselor(context: CounselorContext) -> Method:
    workflow = build(_warm(context))
    return lambda question, history: dict(workflow.invoke({"question": question, "history": history}))


def _baseline(
    answerer: Baseline, context: CounselorContext, question: str, history: History
) -> dict[str, Any]:
    budget = Budget(context.limits, Usage(), 0.0)
    outcome: dict[str, Any]
    try:
        answer = answerer(" ".join([*(turn["question"] for turn in history), question]), context, budget)
    except FAILURES as error:
        outcome = dict(zip(("status", "reason", "text"), ending(error), strict=True))
    else:
        declined = {"status": "gave_up", "reason": "cannot_express"}
        outcome = declined if answer is None else {"status": "answered", "reason": None}
        outcome |= answer if isinstance(answer, dict) else {"answer": answer or []}
    return {"answer": [], **outcome, "confidence": None, "usage": asdict(budget.usage)}
