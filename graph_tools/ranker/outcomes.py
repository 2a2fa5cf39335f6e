"""Features that only running a program shows."""

from __future__ import annotations

import math

from graphwright.graph_tools.query.results import Nodes, Result, nodes_behind
from graphwright.graph_tools.ranker.drafts import Draft
from graphwright.graph_tools.ranker.features import Features


def result_features(draft: Draft, result: Result, described: Features) -> Features:
    behind = nodes_behind(result)
    if "exists" in draft.traits:
        return {"says_no": float(not len(behind))}
    found: Features = {"empty": float(not len(behind) or not len(result))}
    # Nothing is a likelier answer to a question whose every word the program follows.
    doubt = sum(described.get(name, 0.0) for name in ("missed", "outbid", "hop_uncalled", "test_uncalled"))
    found["plainly_empty"] = found["empty"] * max(0.0, 1 - doubt)
    found["empty_overlap"] = found["empty"] * ("intersect" in draft.traits and "pinned" not in draft.traits)
    if isinstance(result, Nodes) and len(result):
        # In a large graph, right answers are large too.
        found["size"] = math.log1p(min(len(result), 40) / 10)
        found["huge"] = max(0.0, math.log10(len(result) / 40))
        returns = (
            any(anchor in result.members for anchor in draft.anchors)
            and draft.program.operation != "shortest_path"
            and not ("union" in draft.traits and not draft.depth)
        )
        found["only_itself" if len(result) == 1 else "with_itself"] = float(returns)
    return found
