"""The paper's reflector: judges an attempt, and advises the next one. It never sees a gold answer."""

from __future__ import annotations

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.prompts import NOTE, ask, describe
from graphwright.agents.counselor.paper.state import PaperState, Reflection, new_attempt
from graphwright.agents.counselor.state import said
from graphwright.agents.schemas import BOOLEAN, note, record

_HALTS = ("steps", "repeated_action")
_STAGES = ("recap", "analysis", "refinement")


def review(state: PaperState, context: CounselorContext, budget: Budget) -> PaperState:
    assert state["proposal"] is not None
    # The paper lets its last attempt stand unjudged.
    if len(state["reflections"]) >= context.limits.reflections:
        return {"settled": True}
    proposed = describe(state["proposal"], state)
    if state["proposal"]["reason"] not in _HALTS:
        schema = record(check=NOTE, correct=BOOLEAN)
        reply = ask("reflector", "judge", schema, 250, state, context, budget, proposed=proposed)
        verdict = "Accepted" if reply["correct"] else "Rejected"
        state = state | {"steps": said(state, "reflector", f"{verdict}. {note(reply['check'])}")}
        if reply["correct"]:
            return {"steps": state["steps"], "settled": True}
    schema = record(**dict.fromkeys(_STAGES, NOTE))
    reply = ask("reflector", "reflection", schema, 600, state, context, budget, proposed=proposed)
    recap, analysis, refinement = (note(reply[stage]) for stage in _STAGES)
    reflection = Reflection(rejected=proposed, recap=recap, analysis=analysis, refinement=refinement)
    steps = said(state, "reflector", *(f"{stage.title()}: {note(reply[stage])}" for stage in _STAGES))
    return new_attempt(len(steps)) | {"steps": steps, "reflections": [*state["reflections"], reflection]}
