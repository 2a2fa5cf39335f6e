"""Takes a best guess as the answer, and learns from it, so that the user is asked once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphwright.agents.counselor.context import CounselorContext
from graphwright.api.counselor import run
from graphwright.api.feedback import preview
from graphwright.api.teaching import keep
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.workflows.bound import Workflow


def accept(counselor: Workflow, result: Mapping[str, Any]) -> dict[str, Any]:
    """Takes the best guess in a result's `reading` as the answer, and teaches it to the counselor's memory.

    Returns the result as answered, with its evidence. `learned` says what was taught, in words.
    """
    context = getattr(counselor, "context", None)
    if not isinstance(context, CounselorContext) or not isinstance(result, Mapping):
        raise InputError("accept takes what graph_counselor returned, and one of its results.")
    if not (reading := result.get("reading")):
        raise InputError("This result has no best guess to accept.")
    computed = run(context.graph, reading["program"])
    seen = preview(context.experience, result["standalone"], program=reading["program"], is_guess=True)
    if isinstance(seen.outcome, str):
        learned = f"Nothing. {seen.outcome}"
    else:
        keep(context.experience, [seen.outcome])
        learned = " ".join([*seen.words, f"It counts for {seen.reach}."])
    taken = {"status": "answered", "reason": None, "reading": None, "grounded": True, "decided_by": "user"}
    kept = {name: reading[name] for name in ("confidence", "assumptions")}
    return {**result, **computed, **taken, **kept, "learned": learned}
