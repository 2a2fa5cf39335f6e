"""Has a local model read the schema while the user is still typing the first question."""

from __future__ import annotations

from contextlib import suppress

from graphwright.agents.budget import FAILURES, Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.executor import QUERY, query_prompt
from graphwright.agents.counselor.small.mutual import mutual_relations
from graphwright.agents.counselor.small.planner import WHOLE_SCHEMA
from graphwright.agents.models.base import Usage
from graphwright.agents.models.files import DEFAULT_LOCAL, ready_file
from graphwright.agents.models.sizes import is_local
from graphwright.agents.schemas import record
from graphwright.graph_tools.query.mending.mutual import Mutual


def read_schema(context: CounselorContext) -> None:
    """It starts no download, and a failure is left for the first question to report."""
    model = context.models["executor"]
    if not is_local(model.name) or not ready_file(model.name.partition(":")[2] or DEFAULT_LOCAL):
        return
    if tables := context.guide.everything(WHOLE_SCHEMA):
        budget = Budget(context.limits, Usage(), 0.0)
        with suppress(*FAILURES):
            lines = Mutual(context.guide, mutual_relations(context, budget)).lines(tables, "")
            budget.write(model, query_prompt(lines, ""), record(query=QUERY), 1)
