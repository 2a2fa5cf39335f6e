"""Queries that run, but plainly are not what their question says."""

from __future__ import annotations

from sqlglot import exp

from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.scope import Scope, conjuncts, set_where
from graphwright.graph_tools.query.sql.checking import stored_tables
from graphwright.graph_tools.query.sql.provenance import is_grouped


def match_members(scope: Scope) -> None:
    """`key IN (SELECT x ...)` needs an x that holds such keys."""
    guide = scope.repair.guide
    for test in scope.own(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        outer = scope.lookup(test.this)
        if (
            outer is None
            or not isinstance(inner, exp.Select)
            or inner.args.get("joins")
            or len(inner.selects) > 1
        ):
            continue
        given, tables = inner.selects[0], [t for t in stored_tables(inner) if t.parent_select is inner]
        view = guide.catalog.find(tables[0].name) if tables else None
        if view is None or not isinstance(given, exp.Column) or given.name.lower() not in view.columns:
            continue
        own, theirs = guide.paths.domain(*outer), guide.paths.domain(view, view.columns[given.name.lower()])
        hops = [hop for hop in guide.paths.hops(outer[0].name) if hop.end == view.name]
        if own & theirs or not (own or theirs) or len(hops) != 1:
            continue
        scope.repair.changes.append(f"{outer[0].name} is linked to {view.name} by {hops[0].far}.")
        test.this.set("this", exp.to_identifier(hops[0].near))
        for column in [
            given,
            *(c for c in getattr(inner.args.get("group"), "expressions", ()) if c == given),
        ]:
            column.set("this", exp.to_identifier(hops[0].far))


def prefer_named_columns(scope: Scope) -> None:
    """`date_closed` gives way to `date_reported` where the question says "reported" and not "closed"."""
    asked = stems(scope.repair.question)
    used = {column.name.lower() for column in scope.select.root().find_all(exp.Column)}
    for node in scope.columns():
        if (found := scope.lookup(node)) is None or not found[1].attribute or node.find_ancestor(exp.Join):
            continue
        view, column = found
        own = stems(column.name)
        better = [
            other
            for other in view.shown
            if other.attribute and other.type == column.type and other.name.lower() not in used
            if (shared := own & (theirs := stems(other.name)) - stems(view.name))
            and theirs - own
            and theirs - shared <= asked | stems(view.name)
            and own - theirs
            and asked.isdisjoint(own - theirs)
            and not (theirs - own) <= stems(view.name)
        ]
        compared = isinstance(node.parent, exp.EQ | exp.In) and is_text(column)
        if len(better) == 1 and not compared:
            node.set("this", exp.to_identifier(better[0].name))
            scope.repair.changes.append(f"The question speaks of {better[0].name}, not of {column.name}.")


def keep_to_kind(scope: Scope) -> None:
    """Where the question speaks of managers and the query reads all staff, only the managers are meant."""
    guide, asked = scope.repair.guide, stems(scope.repair.question)
    if not scope.is_plain or len(scope.views) != 1 or len(list(scope.select.find_all(exp.Select))) > 1:
        return
    [(alias, view)] = scope.tables.items()
    read = {word for column in scope.columns() for word in stems(column.name)}
    hops = [
        hop
        for hop in guide.paths.hops(view.name)
        if stems(hop.end) <= asked - read and guide.catalog.tables[hop.end].columns[hop.far.lower()].refers
    ]
    if len(hops) == 1 and asked.isdisjoint(stems(view.name)):
        members = exp.select(exp.column(hops[0].far, hops[0].end)).from_(exp.table_(hops[0].end))
        scope.select.where(exp.column(hops[0].near, alias).isin(query=members), copy=False)
        scope.repair.changes.append(f"Only the rows of {view.name} that are in {hops[0].end} count.")


def regroup(scope: Scope) -> None:
    """Grouped by its own key, each row of one table is a group of one."""
    select, catalog = scope.select, scope.repair.guide.catalog
    group = select.args.get("group")
    if not group or len(group.expressions) < 2 or not scope.is_plain or len(scope.views) != 1:
        return
    [view] = scope.tables.values()
    if catalog.of_type.get(view.label) is not view or stems(key := catalog.key_of(view.name).name) <= stems(
        scope.repair.question
    ):
        return
    if any(part.name == key for part in group.expressions) and not any(
        k.this.is_int for k in select.find_all(exp.Ordered)
    ):
        for holder in (group, select):
            holder.set(
                "expressions",
                [p for p in holder.expressions if not (isinstance(p, exp.Column) and p.name == key)],
            )
        scope.repair.changes.append(f"Grouping by {key} would leave one row in each group.")


def require_both(scope: Scope) -> None:
    """ "Both A and B" is not `IN (A, B)`. As two equalities, it goes on to become an INTERSECT."""
    select, question = scope.select, scope.repair.question.lower()
    if "both" not in stems(question) or " or " in question or select.args.get("having"):
        return
    if is_grouped(select) and any(part.find(exp.AggFunc) for part in select.selects):
        return
    conditions = conjuncts(select.args.get("where"))
    for at, test in enumerate(conditions):
        either = test.unnest()
        if isinstance(either, exp.In) and len(either.expressions) == 2:
            sides = [either.this.eq(value) for value in either.expressions]
        elif isinstance(either, exp.Or):
            sides = list(either.flatten())
        else:
            continue
        plain = len(sides) == 2 and all(
            isinstance(s, exp.EQ) and isinstance(s.expression, exp.Literal) for s in sides
        )
        shown = [part.unalias() for part in select.selects]
        if (
            plain
            and sides[0].this == sides[1].this
            and sides[0].this not in shown
            and not select.args.get("order")
        ):
            select.set("group", None)
            set_where(select, [*conditions[:at], *sides, *conditions[at + 1 :]])
            return
