"""Remarks on a query whose shape does not fit its question. They are for a small model's second attempt."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sqlglot import exp

from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.scope import Scope, conjuncts
from graphwright.graph_tools.query.sql.checking import written

_ASKS_FIGURE = re.compile(
    r"(?i)\bhow (?:many|much)\b|(?:\band|,|\bwith) (?:the |its |their )?(?:number|count|total)\b"
)


def misfits(scope: Scope, question: str) -> Iterator[str]:
    select, asked = scope.select, stems(question)
    order, where = select.args.get("order"), conjuncts(select.args.get("where"))
    keys = select.args["group"].expressions if select.args.get("group") else []
    has_figure = any(part.find(exp.AggFunc) for part in select.selects)
    if order and order.expressions[0].find(exp.AggFunc) and not has_figure and _ASKS_FIGURE.search(question):
        yield f"Select {written(order.expressions[0].this)} too."
    for count in scope.own(exp.Count):
        if isinstance(count.this, exp.Distinct) and count.this.expressions == keys:
            yield f"{written(count)} is 1 in every group. Use COUNT(*)."
    for key in keys if len(scope.views) == 1 and keys[1:] else ():
        if (found := scope.lookup(key)) and found[0].name in scope.repair.guide.paths.domain(*found):
            yield from [f"Do not group by {key.name}: each group has one row."] * (not found[1].refers)
    if "both" in asked and " or " not in question and not has_figure and not select.args.get("having"):
        shown = [part.unalias() for part in select.selects]
        for test in (part.unnest() for part in where):
            is_either = isinstance(test, exp.Or) or (isinstance(test, exp.In) and len(test.expressions) == 2)
            columns = set(test.find_all(exp.Column))
            if is_either and len(columns) == 1 and columns.isdisjoint(shown):
                yield "If both must hold, write one SELECT for each, with INTERSECT between them."
    if owner := _unnamed(scope, asked):
        yield f"Select {owner}.name too."


def _unnamed(scope: Scope, asked: frozenset[str]) -> str | None:
    """The table whose ids are all that the query says of its rows, where no id is asked for."""
    guide = scope.repair.guide
    columns = [part.unalias() for part in scope.select.selects if isinstance(part.unalias(), exp.Column)]
    found = scope.lookup(columns[0]) if len(columns) == 1 and scope.is_plain else None
    if found is None or "id" in asked or stems(found[1].name) <= asked:
        return None
    owners = [guide.catalog.tables[table] for table in guide.paths.domain(*found)]
    if len(owners) != 1 or guide.catalog.key_of(owners[0].name).name == "name":
        return None
    return owners[0].name if guide.catalog.has_names(owners[0].label) else None
