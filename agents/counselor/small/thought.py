"""A small model's thought role. The graph knows its own values and join paths, so this takes no call."""

from __future__ import annotations

from collections.abc import Collection

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.grounding import hints_for
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.small.state import SmallState, follows_query
from graphwright.agents.counselor.state import said
from graphwright.graph_tools.query.guidance.guide import Guide, stems


def think(state: SmallState, context: CounselorContext, budget: Budget) -> Update:
    if state["attempts"]:
        return {}
    spelled = context.experience.glossary().spelled_out(state["standalone"])
    hints = [
        *hints_for(state, context),
        *_path_lines(context.guide, spelled, state["tables"]),
    ]
    if follows_query(state):
        hints.append("Change the last query above as the next line asks. Keep its other conditions.")
    return {"hints": hints, "steps": said(state, "thought", *hints)}


def _path_lines(guide: Guide, question: str, tables: Collection[str]) -> list[str]:
    """How the tables that the question names are joined, where another table lies between them."""
    asked = stems(question)
    holding = [places[0].table for places in guide.values_in(question).values() if len(places) == 1]
    named = [table for table in tables if stems(table) <= asked or table in holding][:4]
    paths = [guide.paths.path([named[0]], table) or [] for table in named[1:]]
    longest = max(paths, key=len, default=[])
    joins = ", ".join(f"{hop.start}.{hop.near} = {hop.end}.{hop.far}" for hop in longest)
    return [f"Join path: {joins}"] if len(longest) > 1 else []
