"""Takes a best guess as the answer, and learns from it, so that the user is asked once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.api.counselor import run
from graphwright.api.feedback import preview
from graphwright.api.teaching import keep
from graphwright.graph_tools.errors import InputError
from graphwright.workflows.counselor.outcome import quoted_from

if TYPE_CHECKING:
    from graphwright.workflows.bound import Workflow

_AS_SHOWN = ("answer", "text", "program")


def accept(counselor: Workflow, result: Mapping[str, Any]) -> dict[str, Any]:
    """Takes the best guess in a result's `reading` as the answer, and teaches it to the counselor's memory.

    Returns the result as answered, with its evidence. `learned` says what was taught, in words.
    """
    context = getattr(counselor, "context", None)
    if not isinstance(context, CounselorContext) or not isinstance(result, Mapping):
        raise InputError("accept takes what graph_counselor returned, and one of its results.")
    if not (reading := result.get("reading")):
        raise InputError("This result has no best guess to accept.")
    program, citations = reading["program"], result.get("citations")
    computed = run(context.graph, program) if program else {}
    # A search's program gives the passages' names, so a lesson of it would not give this answer again.
    if program and (not citations or computed["answer"] == reading["answer"]):
        learned = _learn(context, result["standalone"], program)
    else:
        learned = "Nothing. An answer that was read from text has no program to teach."
    if citations:
        computed = quoted_from(citations, context.graph) | {name: reading[name] for name in _AS_SHOWN}
    taken = {"status": "answered", "reason": None, "reading": None, "grounded": True, "decided_by": "user"}
    kept = {name: reading[name] for name in ("confidence", "assumptions")}
    return {**result, **computed, **taken, **kept, "learned": learned}


def _learn(context: CounselorContext, question: str, program: str) -> str:
    seen = preview(context.experience, question, program=program, is_guess=True)
    if isinstance(seen.outcome, str):
        return f"Nothing. {seen.outcome}"
    keep(context.experience, [seen.outcome])
    return " ".join([*seen.words, f"It counts for {seen.reach}."])
