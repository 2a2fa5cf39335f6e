"""Each SELECT of a query with the tables that it reads, and the record of what was mended."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.sql.checking import definition_of
from graphwright.graph_tools.query.sql.naming import unused
from graphwright.graph_tools.query.sql.provenance import sources_of
from graphwright.graph_tools.query.sql.tables import Column, View


class NoSuchColumn(ProgramError):
    """The query wants something that no table has, which often means that the graph cannot answer."""


@dataclass
class Repair:
    """What is known for one query, and what has been done to it."""

    guide: Guide
    inputs: Mapping[str, View]
    query: exp.Query
    changes: list[tuple[str, str]] = field(default_factory=list)
    """The kind of each repair, and a sentence for the user."""

    def say(self, kind: str, sentence: str) -> None:
        self.changes.append((kind, sentence))

    def table(self, name: str) -> View | None:
        return self.inputs.get(name.lower()) or self.guide.catalog.find(name)


@dataclass
class Scope:
    select: exp.Select
    repair: Repair
    outer: Scope | None
    views: dict[str, View | None] = field(default_factory=dict)
    """By alias, in lower case. None is a subquery, whose columns are not followed."""
    added: list[str] = field(default_factory=list)
    """Aliases that are still to be joined."""

    @property
    def tables(self) -> dict[str, View]:
        return {alias: view for alias, view in self.views.items() if view is not None}

    @property
    def is_plain(self) -> bool:
        """Whether it reads the graph's tables of types and relations, and nothing else."""
        return bool(self.views) and all(
            view is not None and view.holds != "result" and view.name not in ("nodes", "edges")
            for view in self.views.values()
        )

    def own(self, *kinds: type[exp.Expr]) -> Iterator[exp.Expr]:
        """Not those of its subqueries."""
        return (node for node in list(self.select.find_all(*kinds)) if node.parent_select is self.select)

    def columns(self) -> list[exp.Column]:
        return [node for node in self.own(exp.Column) if isinstance(node, exp.Column)]

    def lookup(self, node: exp.Expr | None) -> tuple[View, Column] | None:
        """The stored column that a column of the query stands for, if that is certain."""
        if not isinstance(node, exp.Column) or not (alias := self.alias_of(node)):
            return None
        if alias not in self.views:
            return self.outer.lookup(node) if self.outer else None
        view = self.views[alias]
        column = view and view.columns.get(node.name.lower())
        return (view, column) if view and column else None

    def alias_of(self, node: exp.Column) -> str | None:
        name = node.name.lower()
        if node.table:
            return node.table.lower()
        renamed = (part for part in self.select.selects if part.alias.lower() == name)
        if any(part.this != node for part in renamed) and node.find_ancestor(
            exp.Having, exp.Order, exp.Qualify
        ):
            return None
        owners = [alias for alias, view in self.tables.items() if name in view.columns]
        if owners:
            return min(owners, key=lambda alias: not self.tables[alias].columns[name].shown)
        return self.outer.alias_of(node) if self.outer and None not in self.views.values() else None

    def alias_for(self, view: View) -> str:
        """The table's alias here. It is added if need be."""
        for alias, known in self.views.items():
            if known is view:
                return alias
        alias = view.name if view.name not in self.views else unused(set(self.views), f"{view.name}_2")
        self.views[alias] = view
        self.added.append(alias)
        return alias


def scopes_of(query: exp.Expr, repair: Repair, outer: Scope | None = None) -> Iterator[Scope]:
    """From the outside in, so that a scope can be changed before those within it are read."""
    scope = outer
    if isinstance(query, exp.Select):
        scope = Scope(query, repair, outer)
        for source in sources_of(query):
            view = repair.table(source.name) if is_stored(source) else None
            scope.views[source.alias_or_name.lower()] = view
        yield scope
    inner = query.walk(prune=lambda node: node is not query and isinstance(node, exp.Select))
    for part in [node for node in inner if node is not query and isinstance(node, exp.Select)]:
        yield from scopes_of(part, repair, outer if isinstance(part.parent, exp.CTE) else scope)


def is_stored(source: exp.Expr) -> bool:
    """Whether a source names a table whose columns go by their own names."""
    return (
        isinstance(source, exp.Table)
        and isinstance(source.this, exp.Identifier)
        and not source.alias_column_names
        and not definition_of(source)
    )


def point(node: exp.Column, alias: str, column: str) -> None:
    node.set("table", exp.to_identifier(alias))
    node.set("this", exp.to_identifier(column))


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if isinstance(condition, exp.Where | exp.Having):
        return conjuncts(condition.this)
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.this), *conjuncts(condition.expression)]
    if isinstance(condition, exp.Paren) and not isinstance(condition.this, exp.Or):
        return conjuncts(condition.this)
    return [] if condition is None else [condition]


def set_where(select: exp.Select, conditions: list[exp.Expr]) -> None:
    select.set("where", exp.Where(this=exp.and_(*conditions, copy=False)) if conditions else None)
