"""Features that only running a program shows."""

from __future__ import annotations

import math

from graphwright.graph_tools.query.results import Nodes, Result, nodes_behind
from graphwright.graph_tools.ranker.drafts import Draft
from graphwright.graph_tools.ranker.features import Features


def result_features(draft: Draft, result: Result) -> Features:
    if "exists" in draft.traits:
        return {}
    found: Features = {"empty": float(not len(nodes_behind(result)) or not len(result))}
    if isinstance(result, Nodes) and len(result):
        # In a large graph, right answers are large too.
        found["size"] = math.log1p(min(len(result), 40) / 10)
        returns = (
            any(anchor in result.members for anchor in draft.anchors)
            and draft.program.operation != "shortest_path"
            and not ("union" in draft.traits and not draft.depth)
        )
        found["only_itself"] = float(returns and len(result) == 1)
    return found
