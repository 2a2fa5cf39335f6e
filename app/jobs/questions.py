"""The jobs whose items are questions: answering, scoring and learning from them."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from typing import Any

from graphwright.agents.counselor.experience import Experience
from graphwright.agents.memory import open_memory
from graphwright.agents.models import load_model
from graphwright.api.counselor import counselor_context
from graphwright.api.teaching import search_for
from graphwright.evaluation.ask import Scored, score
from graphwright.evaluation.ask_methods import method_called
from graphwright.graph_tools.io.questions import Asked
from graphwright.jobs.batch import Result, Work
from graphwright.jobs.job import GraphSource, Job
from graphwright.workflows.counselor.graph import build
from graphwright.workflows.counselor.outcome import unanswered


@dataclass(frozen=True)
class AskJob(Job):
    source: GraphSource

    @cached_property
    def experience(self) -> Experience:
        return Experience(self.source.graph, open_memory(self.source.graph, self.settings.memory))

    def open(self) -> Work:
        return build(counselor_context(self.source.graph, self.settings)).invoke

    def depends_on(self) -> object:
        return self.source.graph.fingerprint, self.experience.revisions()


class TeachJob(AskJob):
    def open(self) -> Work:
        return partial(search_for, self.experience)

    def depends_on(self) -> object:
        programs = [lesson.program for lesson in self.experience.ranker().lessons]
        return self.source.graph.fingerprint, self.experience.glossary(), programs


@dataclass(frozen=True)
class EvalAskJob(AskJob):
    grader: str | None

    def open(self) -> Work:
        shown = {"cache": self.settings.cache, "show_prompts": self.settings.show_prompts}
        grader = cache(partial(load_model, self.grader or "none", **shown))
        method = cache(lambda name: method_called(name, self.source.graph, self.settings))
        return lambda item: _result(
            score(method(item["method"]), Asked(**item["asked"]), grader(), item["history"])
        )

    def depends_on(self) -> object:
        return super().depends_on(), self.grader

    @staticmethod
    def failed(item: dict[str, Any], why: str) -> Result:
        return _result(score(lambda *_: unanswered(item["asked"], why), Asked(**item["asked"])))


def _result(scored: Scored) -> Result:
    ending = {"status": "error" if scored.error else scored.status, "reason": scored.reason}
    return ending | {"text": scored.error, "usage": {"input_tokens": scored.tokens}, "scored": asdict(scored)}
