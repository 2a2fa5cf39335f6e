"""Joins by their keys the tables that a query needs, where it has no join for them that can run."""

from __future__ import annotations

from dataclasses import dataclass, field

from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.guidance.paths import Hop
from graphwright.graph_tools.query.mending.scope import NoSuchColumn, Scope, conjuncts, set_where
from graphwright.graph_tools.query.sql.naming import unused
from graphwright.graph_tools.query.sql.provenance import sources_of
from graphwright.graph_tools.query.sql.tables import View


@dataclass
class _Joins:
    tables: dict[str, View]
    links: list[exp.Expr] = field(default_factory=list)
    """Conditions on two of the tables."""
    others: dict[str, list[exp.Expr]] = field(default_factory=dict)
    """What else each table's ON says."""
    optional: set[str] = field(default_factory=set)
    """The tables of a LEFT JOIN."""
    broken: list[exp.Expr] = field(default_factory=list)
    """Links that name a column or a table that is not there."""

    def connected(self, start: str) -> list[str]:
        found = [start]
        for alias in found:
            for ends in map(_aliases, self.links):
                found += sorted(set(ends).difference(found)) if alias in ends else []
        return found


def settle_joins(scope: Scope) -> None:
    select = scope.select
    clauses = select.args.get("joins") or []
    if not scope.is_plain or any(
        join.side in ("RIGHT", "FULL") or join.kind in ("SEMI", "ANTI") or join.method for join in clauses
    ):
        if scope.added:
            raise NoSuchColumn(f"The table {scope.added[0]} is used, but not joined.")
        return
    joins, filters = _Joins(dict(scope.tables)), []
    joins.optional = {join.this.alias_or_name.lower() for join in clauses if join.side == "LEFT"}
    stated = [
        (join.this.alias_or_name.lower(), part) for join in clauses for part in conjuncts(join.args.get("on"))
    ]
    commas = any(not join.args.get("on") for join in clauses)
    for alias, part in [*stated, *(("", part) for part in conjuncts(select.args.get("where")))]:
        ends = set(_aliases(part))
        if alias and _is_broken(scope, part):
            joins.broken.append(part)
        elif (alias or commas) and len(ends) == 2 and ends <= set(joins.tables):
            joins.links.append(part)
        elif alias in joins.tables:
            joins.others.setdefault(alias, []).append(part)
        else:
            filters.append(part)
    if not joins.broken and not scope.added and len(sources_of(select)) == len(joins.tables):
        return
    for part in joins.broken:
        scope.repair.say("join", f"The join on {part.sql('duckdb')} cannot run, and was left out.")
    _relink(scope, joins)
    _connect(scope, joins)
    set_where(select, filters + _write(select, joins))
    scope.views, scope.added = dict(joins.tables), []


def _aliases(link: exp.Expr) -> list[str]:
    return [column.table.lower() for column in link.find_all(exp.Column)]


def _is_broken(scope: Scope, part: exp.Expr) -> bool:
    if not isinstance(part, exp.EQ) or not all(isinstance(s, exp.Column) for s in part.iter_expressions()):
        return False
    left, right = scope.lookup(part.this), scope.lookup(part.expression)
    if left is None or right is None:
        return True
    is_ambiguous = len(set(_aliases(part))) == 1 and "alias" in dict(scope.repair.changes)
    words = [
        is_text(side[1]) and not scope.repair.guide.contents.is_numeric_text(*side) for side in (left, right)
    ]
    return is_ambiguous or (any(words) and is_text(left[1]) != is_text(right[1]))


def _relink(scope: Scope, joins: _Joins) -> None:
    """The model's choice of tables stands where only its columns were wrong."""
    for start, end in map(_aliases, joins.broken):
        if start in joins.tables and end in joins.tables and end not in joins.connected(start):
            hops = scope.repair.guide.paths.hops(joins.tables[start].name)
            if direct := next((hop for hop in hops if hop.end == joins.tables[end].name), None):
                _link(scope, joins, direct, start, end)


def _connect(scope: Scope, joins: _Joins) -> None:
    guide = scope.repair.guide
    while len(inside := joins.connected(next(iter(joins.tables)))) < len(joins.tables):
        outside = {view.name: alias for alias, view in joins.tables.items() if alias not in inside}
        here = {joins.tables[alias].name: alias for alias in reversed(inside)}
        paths = (path for path in guide.paths.outwards(here) if path[-1].end in outside)
        own = ([hop] for table in outside for hop in guide.paths.hops(table) if hop.end in here)
        path = next(paths, None) or [_reversed(hop) for hop in next(own, [])]
        if not path:
            raise NoSuchColumn(f"Nothing joins {', '.join(outside)} to {', '.join(here)}.")
        alias = here[path[0].start]
        for hop in path:
            end = outside.get(hop.end) or unused(set(joins.tables), hop.end)
            joins.tables.setdefault(end, guide.catalog.tables[hop.end])
            _link(scope, joins, hop, alias, end)
            if outside[path[-1].end] in joins.optional or alias in joins.optional:
                joins.optional.add(end)
            alias = end


def _reversed(hop: Hop) -> Hop:
    return Hop(hop.end, hop.far, hop.start, hop.near)


def _link(scope: Scope, joins: _Joins, hop: Hop, start: str, end: str) -> None:
    """Of several ways between two tables, it takes the one most like what the model wrote."""
    paths, ways = scope.repair.guide.paths, [hop]
    if not paths.is_mixed(hop.start, hop.near) and not paths.is_mixed(hop.end, hop.far):
        ways = [way for way in paths.hops(hop.start) if way.end == hop.end] or ways
    named = stems(" ".join(column.name for part in joins.broken for column in part.find_all(exp.Column)))
    likeness = {way: len(stems(f"{way.near} {way.far}") & named) for way in ways}
    best, *rivals = (way for way in ways if likeness[way] == max(likeness.values()))
    if rivals:
        raise ProgramError(f"Join {hop.start} to {hop.end} on {' or on '.join(map(str, ways[:4]))}.")
    joins.links.append(exp.column(best.near, start).eq(exp.column(best.far, end)))
    scope.repair.say("way" if ways[1:] else "join", f"The tables were joined on {best}.")


def _write(select: exp.Select, joins: _Joins) -> list[exp.Expr]:
    """Rewrites FROM and the joins. Returns the conditions that belong in WHERE."""
    order = joins.connected(next(iter(joins.tables)))
    tables = [exp.table_(joins.tables[a].name, alias=a if a != joins.tables[a].name else None) for a in order]
    select.set("from_", exp.From(this=tables[0]))
    clauses = []
    filters: list[exp.Expr] = []
    for at, alias in enumerate(order):
        on = [link for link in joins.links if max(map(order.index, _aliases(link) or [alias])) == at]
        left = at > 0 and alias in joins.optional
        (on if left else filters).extend(joins.others.get(alias, []))
        if at:
            clauses.append(exp.Join(this=tables[at], on=exp.and_(*on), side="LEFT" if left else None))
    select.set("joins", clauses or None)
    return filters
