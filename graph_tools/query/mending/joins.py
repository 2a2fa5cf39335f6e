"""Keeps the joins that the schema allows, and replaces the others by its shortest paths."""

from __future__ import annotations

from dataclasses import dataclass, field

from sqlglot import exp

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
    """Equalities of two tables' columns."""
    others: dict[str, list[exp.Expr]] = field(default_factory=dict)
    """What else each table's ON says."""
    optional: set[str] = field(default_factory=set)
    """The tables of a LEFT JOIN."""

    def connected(self, start: str) -> list[str]:
        found = [start]
        for alias in found:
            for ends in map(_aliases, self.links):
                found += [other for other in ends if alias in ends and other not in found]
        return found


def settle_joins(scope: Scope) -> None:
    select, repair = scope.select, scope.repair
    clauses = select.args.get("joins") or []
    if not scope.is_plain or any(
        join.side in ("RIGHT", "FULL") or join.kind in ("SEMI", "ANTI") for join in clauses
    ):
        if scope.added:
            raise NoSuchColumn(f"The table {scope.added[0]} is used, but not joined.")
        return
    joins = _Joins(dict(scope.tables))
    dropped: list[exp.Expr] = []
    joins.optional = {join.this.alias_or_name.lower() for join in clauses if join.side == "LEFT"}
    filters, impossible = [], False
    stated = [
        (join.this.alias_or_name.lower(), part) for join in clauses for part in conjuncts(join.args.get("on"))
    ]
    commas = any(not join.args.get("on") for join in clauses)
    for alias, part in [*stated, *(("", part) for part in conjuncts(select.args.get("where")))]:
        if alias and _joins_itself(part):
            impossible = True
        elif _is_link(part) and (alias or (commas and set(_aliases(part)) <= set(joins.tables))):
            (joins.links if _is_allowed(scope, part) else dropped).append(part)
        elif alias in joins.tables:
            joins.others.setdefault(alias, []).append(part)
        else:
            filters.append(part)
    for link in _crossed(scope, joins.links):
        joins.links.remove(link)
        impossible = True
    unjoined = len(joins.connected(next(iter(joins.tables)))) < len(joins.tables)
    invented = impossible or len(sources_of(select)) != len(joins.tables) - len(scope.added)
    # Two copies of one table, or a join on an expression, are joined as the model says.
    if (
        unjoined
        and not (dropped or scope.added or impossible)
        and (joins.others or len(set(joins.tables.values())) < len(joins.tables))
    ):
        return
    _relink(scope, joins, dropped)
    needless = _needless(scope, joins)
    if not (dropped or scope.added or unjoined or invented or needless):
        return
    repair.changes.append("The joins were taken from the schema.")
    _connect(scope, joins)
    set_where(select, filters + _write(select, joins))
    scope.views, scope.added = dict(joins.tables), []


def _aliases(link: exp.Expr) -> list[str]:
    return [column.table.lower() for column in link.find_all(exp.Column)]


def _is_link(part: exp.Expr) -> bool:
    sides = (part.this, part.expression)
    return (
        isinstance(part, exp.EQ)
        and all(isinstance(s, exp.Column) for s in sides)
        and len(set(_aliases(part))) == 2
    )


def _crossed(scope: Scope, links: list[exp.Expr]) -> list[exp.Expr]:
    """Links that want one cell to be a node of two different types."""
    wanted: dict[exp.Expr, dict[str, exp.Expr]] = {}
    for link in links:
        for own, other in ((link.this, link.expression), (link.expression, link.this)):
            near, far = scope.lookup(own), scope.lookup(other)
            if near and far and len(near[1].refers) > 1 and far[0].name in near[1].refers:
                wanted.setdefault(own, {})[far[0].name] = link
    return list(dict.fromkeys(link for types in wanted.values() if len(types) > 1 for link in types.values()))


def _joins_itself(part: exp.Expr) -> bool:
    """As where a model gave two tables one alias."""
    return isinstance(part, exp.EQ) and len(aliases := _aliases(part)) == 2 and aliases[0] == aliases[1]


def _is_allowed(scope: Scope, link: exp.Expr) -> bool:
    left, right = scope.lookup(link.this), scope.lookup(link.expression)
    if left is None or right is None or not (left[1].shown and right[1].shown):
        return False
    guide = scope.repair.guide
    domains = [guide.paths.domain(*side) for side in (left, right)]
    if all(domains):
        return bool(domains[0] & domains[1])
    if is_text(left[1]) and is_text(right[1]):
        return not set(guide.contents.spellings(*left)).isdisjoint(guide.contents.spellings(*right))
    alike = bool(stems(left[1].name) & (stems(right[1].name) | stems(right[0].name)) - {"id"})
    return alike or not any(domains) or guide.paths.path([left[0].name], right[0].name) is None


def _relink(scope: Scope, joins: _Joins, dropped: list[exp.Expr]) -> None:
    """The model's choice of tables stands where only its columns were wrong."""
    for start, end in map(_aliases, dropped):
        if start in joins.tables and end in joins.tables and end not in joins.connected(start):
            hops = scope.repair.guide.paths.hops(joins.tables[start].name)
            if direct := next((hop for hop in hops if hop.end == joins.tables[end].name), None):
                hop = _likeliest(scope, direct)
                joins.links.append(exp.column(hop.near, start).eq(exp.column(hop.far, end)))


def _needless(scope: Scope, joins: _Joins) -> bool:
    """Takes out tables that give nothing and that the question does not speak of: they only repeat rows."""
    select, asked, before = scope.select, stems(scope.repair.question), len(joins.tables)
    kept = {id(column) for link in joins.links for column in link.find_all(exp.Column)}
    used = {
        column.table.lower()
        for column in select.find_all(exp.Column)
        if id(column) not in kept
        and not (column.parent and _is_link(column.parent) and column.find_ancestor(exp.Join))
    }
    counts_rows = any(isinstance(star.parent, exp.Count | exp.Select) for star in scope.own(exp.Star))
    for _ in range(before):
        for alias, view in list(joins.tables.items()):
            links = [link for link in joins.links if alias in _aliases(link)]
            if alias in used or len(links) > 1 or len(joins.tables) == 1 or alias in joins.others:
                continue
            rest = {other: stems(table.name) for other, table in joins.tables.items() if other != alias}
            own = stems(view.name).difference(*rest.values()) or stems(view.name)
            spoken = bool(own & asked) or (view.holds == "edges" and bool(links))
            # Where its neighbour is spoken of and gives no column, that is what the query means to count.
            counted = [
                a
                for link in links
                for a in _aliases(link)
                if a in rest and a not in used and rest[a] <= asked
            ]
            if not spoken and (not counts_rows or counted):
                del joins.tables[alias]
                joins.links = [link for link in joins.links if alias not in _aliases(link)]
    return len(joins.tables) < before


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
        for hop in (_likeliest(scope, hop) for hop in path):
            end = outside.get(hop.end) or unused(set(joins.tables), hop.end)
            joins.tables.setdefault(end, guide.catalog.tables[hop.end])
            joins.links.append(exp.column(hop.near, alias).eq(exp.column(hop.far, end)))
            if outside[path[-1].end] in joins.optional or alias in joins.optional:
                joins.optional.add(end)
            alias = end


def _reversed(hop: Hop) -> Hop:
    return Hop(hop.end, hop.far, hop.start, hop.near)


def _likeliest(scope: Scope, hop: Hop) -> Hop:
    """Of several ways between two tables, the one that the question speaks of."""
    paths = scope.repair.guide.paths
    if paths.is_mixed(hop.start, hop.near) or paths.is_mixed(hop.end, hop.far):
        return hop
    ways = [way for way in paths.hops(hop.start) if way.end == hop.end] or [hop]
    best = max(ways, key=lambda way: len(stems(f"{way.near} {way.far}") & stems(scope.repair.question)))
    if len(ways) > 1:
        scope.repair.assumptions.append(f"{best.start}.{best.near} was joined to {best.end}.{best.far}.")
    return best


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
