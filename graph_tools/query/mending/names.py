"""Gives each table its real name, and each column the table that really has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

from rapidfuzz.fuzz import ratio
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.contents import is_text
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.mending.scope import NoSuchColumn, Scope, is_stored, point
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.provenance import sources_of
from graphwright.graph_tools.query.sql.tables import Column, View

Finder = Callable[[Scope, View, str], Column | None]

_FURTHEST = 3
_KEYS = frozenset({"id", "name"})


def settle_tables(scope: Scope) -> None:
    """An invented table is left out of the scope, so that its columns are looked for elsewhere."""
    scope.views.clear()
    for source in sources_of(scope.select):
        alias = source.alias_or_name.lower()
        if not is_stored(source):
            scope.views[alias] = None
        elif view := _table(scope, source.name):
            if not scope.repair.table(source.name):
                scope.repair.say("table", f"The table {quoted(source.name)} was read as {view.name}.")
            if alias in scope.views:
                scope.repair.say("alias", f"Two tables were both called {quoted(alias)}.")
                alias = f"{alias}_{len(scope.views)}"
            source.set("this", exp.to_identifier(view.name))
            source.set("alias", exp.TableAlias(this=exp.to_identifier(alias)) if alias != view.name else None)
            scope.views[alias] = view
        else:
            scope.repair.say("no_table", f"There is no table {quoted(source.name)}, so it was left out.")
    for join in scope.select.args.get("joins") or ():
        _spell_out_using(scope, join)


def settle_columns(scope: Scope) -> None:
    named = {part.alias.lower() for part in scope.select.selects if isinstance(part, exp.Alias)}
    for node in scope.columns():
        joining = node.find_ancestor(exp.Join, exp.Select)
        selected = any(node is inner for part in scope.select.selects for inner in part.find_all(exp.Column))
        if node.is_star or node.find_ancestor(exp.Lambda):
            continue
        if not node.table and node.name.lower() in named and not selected and _means_alias(scope, node):
            continue
        if isinstance(joining, exp.Join) and scope.is_plain and _is_equality_of_columns(node):
            # A join on a column that is not there is replaced by the keys.
            with suppress(NoSuchColumn):
                _settle(scope, node, roam=False)
            continue
        may_be_text = not node.table and node.this.quoted and not selected
        try:
            _settle(scope, node, roam=not may_be_text)
        except NoSuchColumn:
            if not may_be_text:
                raise
            node.replace(exp.Literal.string(node.name))
            scope.repair.say("text", f"{quoted(node.name)} is no column, and was read as text.")
    if not scope.views and sources_of(scope.select):
        raise NoSuchColumn(f"There is no table {quoted(sources_of(scope.select)[0].name)}.")


def _means_alias(scope: Scope, node: exp.Column) -> bool:
    in_table = any(node.name.lower() in view.columns for view in scope.tables.values())
    return not in_table or isinstance(node.parent, exp.Ordered)


def _is_equality_of_columns(node: exp.Column) -> bool:
    pair = node.parent
    return isinstance(pair, exp.EQ) and all(
        isinstance(s, exp.Column) and s.table for s in (pair.this, pair.expression)
    )


def _table(scope: Scope, name: str) -> View | None:
    alike = (view for view in scope.repair.guide.catalog.shown if stems(view.name) == stems(name))
    return scope.repair.table(name) or next(alike, None)


def _spell_out_using(scope: Scope, join: exp.Join) -> None:
    alias = join.this.alias_or_name.lower()
    if not scope.is_plain or not (shared := join.args.get("using")):
        return
    join.set("using", None)
    for name in (part.name for part in shared):
        other = next(
            (a for a, view in scope.tables.items() if a != alias and name.lower() in view.columns), alias
        )
        join.on(exp.column(name, other).eq(exp.column(name, alias)), copy=False)


def _settle(scope: Scope, node: exp.Column, *, roam: bool) -> None:
    name, given = node.name, node.table.lower()
    home: Scope | None = scope
    while home is not None and given and given not in home.views:
        home = home.outer
    if not given and None in scope.views.values():
        return
    if home is not None and given and home.views[given] is None:
        return
    stated = {given: home.tables[given]} if home is not None and given else {}
    if given and not stated:
        # The table's name in place of its alias, or a table that was never joined.
        view = _table(scope, given)
        stated = {scope.alias_for(view): view} if view and roam else {}
    near = stated or scope.tables
    searches: list[tuple[Finder, Iterable[tuple[str | None, View]]]] = [(_exact, near.items())]
    if not given and scope.outer:
        searches.append((_exact, scope.outer.tables.items()))
    searches += [(_equivalent, near.items()), (_hidden, near.items())]
    if roam:
        searches += [(_exact, scope.tables.items()), (_equivalent, scope.tables.items())]
        searches += [(_same, _others(scope)), (_similar, near.items()), (_similar, scope.tables.items())]
    rivals = [view for view in near.values() if name.lower() in view.columns]
    if len(set(rivals)) < len(rivals):
        raise ProgramError(f"Say which copy of its table {quoted(name)} is from: {' or '.join(near)}.")
    for finder, tables in searches:
        for alias, view in tables:
            if column := finder(scope, view, name):
                alias = alias or scope.alias_for(view)
                if column.name.lower() != name.lower():
                    kind = "similar" if finder is _similar else "column"
                    scope.repair.say(kind, f"{quoted(name)} was read as {view.name}.{column.name}.")
                elif alias in scope.added or given not in ("", alias) or rivals[1:]:
                    scope.repair.say("moved", f"{quoted(name)} was taken from {view.name}.")
                point(node, alias, column.name)
                return
    offered = (f" {view.name} has {', '.join(c.name for c in view.shown[:40])}." for view in near.values())
    raise NoSuchColumn(f"No table has a column {quoted(name)}.{''.join(offered)}")


def _others(scope: Scope) -> Iterable[tuple[None, View]]:
    guide, inside = scope.repair.guide, [view.name for view in scope.tables.values()]
    if not scope.views:
        yield from ((None, view) for view in guide.catalog.shown)
    elif scope.is_plain:
        paths = (path for path in guide.paths.outwards(inside) if len(path) <= _FURTHEST)
        yield from ((None, guide.catalog.tables[path[-1].end]) for path in paths)


def _exact(scope: Scope, view: View, name: str) -> Column | None:
    column = view.columns.get(name.lower())
    return column if column and (column.shown or not scope.is_plain) else None


def _hidden(scope: Scope, view: View, name: str) -> Column | None:
    """One that a model is not told of. The name of a nameless row says nothing, so it is not meant."""
    return None if name.lower() == "name" else view.columns.get(name.lower())


def _same(scope: Scope, view: View, name: str) -> Column | None:
    return _exact(scope, view, name) or _equivalent(scope, view, name)


def _equivalent(scope: Scope, view: View, name: str) -> Column | None:
    """The same name, apart from underscores, plurals and the table's own name in front."""
    table, wanted = stems(view.name), stems(name)
    for column in view.shown:
        squashed = column.name.replace("_", "").lower() == name.replace("_", "").lower()
        if (
            squashed
            or name.lower() == (column.attribute or "").lower()
            or stems(column.name) | table == wanted | table
        ):
            return column
    for column in view.shown:
        if column.refers and stems(column.name) - _KEYS == wanted - {"id"}:
            return column
    catalog = scope.repair.guide.catalog
    if catalog.of_type.get(view.label) is not view:
        return None
    if wanted - table == {"id"}:
        keys = (catalog.key_of(other.name).name.lower() for other in catalog.of_type.values())
        return None if wanted != {"id"} and name.lower() in keys else catalog.key_of(view.name)
    if wanted - table <= {"name", "titl"} and wanted:
        texts = [column for column in view.shown if is_text(column) and not column.refers]
        named = [column for column in texts if stems(column.name) & {"name", "titl", "detail", "descript"}]
        return next(iter(named), None)
    return None


def _similar(scope: Scope, view: View, name: str) -> Column | None:
    wanted = stems(name) - stems(view.name)

    def likeness(column: Column) -> float:
        own = stems(column.name) - stems(view.name)
        within = (wanted < own or own < wanted) and bool((own & wanted) - {"id", "name"})
        return max(ratio(column.name.lower(), name.lower()), 86.0 * within)

    best = max(view.shown, key=likeness, default=None)
    return best if best and likeness(best) >= 85 else None
