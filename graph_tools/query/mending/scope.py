"""One SELECT of a query that is being mended, with the tables that it reads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.sql.naming import unused
from graphwright.graph_tools.query.sql.tables import Column, View


class NoSuchColumn(ProgramError):
    """The query wants something that no table has, which often means that the graph cannot answer."""


@dataclass
class Repair:
    """What is known for one query, and what has been done to it."""

    guide: Guide
    question: str
    inputs: Mapping[str, View]
    changes: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Values that the query looks for, and that the graph does not hold."""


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
        """What a column of the query stands for, once its table has been settled."""
        if not isinstance(node, exp.Column):
            return None
        if node.table.lower() not in self.views:
            return self.outer.lookup(node) if self.outer else None
        view = self.views[node.table.lower()]
        column = view and view.columns.get(node.name.lower())
        return (view, column) if view and column else None

    def alias_for(self, view: View) -> str:
        """The table's alias here. It is added if need be."""
        for alias, known in self.views.items():
            if known is view:
                return alias
        alias = view.name if view.name not in self.views else unused(set(self.views), f"{view.name}_2")
        self.views[alias] = view
        self.added.append(alias)
        return alias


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
