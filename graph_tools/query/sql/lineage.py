"""Which stored columns an expression hands on unchanged, through aliases, subqueries and unions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp

from graphwright.graph_tools.query.sql.checking import definition_of
from graphwright.graph_tools.query.sql.tables import Column, View

Origins = frozenset[tuple[View, Column]]

_HAND_ON = (
    *(exp.Paren, exp.Alias, exp.Window, exp.Filter, exp.IgnoreNulls, exp.Order, exp.Max, exp.Min),
    *(exp.ArgMax, exp.ArgMin, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue),
    *(exp.Lag, exp.Lead, exp.Mode, exp.Nullif, exp.Trim, exp.Lower, exp.Upper, exp.Explode, exp.Bracket),
    *(exp.Any, exp.All),
)


@dataclass(frozen=True)
class Output:
    name: str
    expression: exp.Expr
    """What the query selects, or the column that a star stands for."""
    origins: Origins


class Lineage:
    def __init__(self, views: Mapping[str, View]) -> None:
        self._views = views
        self._outputs: dict[int, tuple[exp.Expr, list[Output]]] = {}

    def origins(self, node: exp.Expr | None) -> Origins:
        if isinstance(node, exp.Column):
            return self._of_column(node)
        if isinstance(node, exp.Query):
            return next((output.origins for output in self.outputs(node)), frozenset())
        return frozenset().union(*map(self.origins, handed_on(node)))

    def outputs(self, query: exp.Expr) -> list[Output]:
        if id(query) not in self._outputs:
            # A query that reads itself finds what is known so far.
            self._outputs[id(query)] = query, []
            self._outputs[id(query)] = query, self._find_outputs(query)
        return self._outputs[id(query)][1]

    def _find_outputs(self, query: exp.Expr) -> list[Output]:
        if isinstance(query, exp.Subquery | exp.Lateral):
            return self.outputs(query.this)
        if isinstance(query, exp.SetOperation):
            self._outputs[id(query)] = query, (left := self.outputs(query.this))
            return [
                Output(a.name, exp.column(a.name), a.origins | b.origins)
                for a, b in zip(left, self.outputs(query.expression), strict=False)
            ]
        if isinstance(query, exp.Pivot):
            return list(self._offered(query, ""))
        if isinstance(query, exp.Unnest):
            return [Output("unnest", part, self.origins(part)) for part in query.expressions]
        found: list[Output] = []
        for part in query.expressions if isinstance(query, exp.Select) else ():
            if isinstance(part, exp.Star | exp.Column) and part.is_star:
                found += self._offered(query, part.text("table"), extra=False)
            else:
                found.append(Output(part.output_name, part.unalias(), self.origins(part)))
        return found

    def _of_column(self, column: exp.Column) -> Origins:
        name, query = column.name.lower(), column.find_ancestor(exp.Select, exp.SetOperation, exp.Pivot)
        while query is not None:
            offered = [o for o in self._offered(query, column.table, extra=False) if o.name.lower() == name]
            offered = offered or [o for o in self._offered(query, column.table) if o.name.lower() == name]
            if offered:
                return offered[0].origins
            if not column.table and isinstance(query, exp.SetOperation):
                return next((o.origins for o in self.outputs(query) if o.name.lower() == name), frozenset())
            for part in () if column.table else query.expressions:
                if any(node is column for node in part.walk()):
                    break
                if part.alias.lower() == name:
                    return self.origins(part)
            query = query.find_ancestor(exp.Select)
        return frozenset()

    def _offered(self, query: exp.Expr, table: str, *, extra: bool = True) -> Iterator[Output]:
        """The columns of the tables that a query reads, or of the one with this name."""
        for source in _sources(query):
            label = source.alias_or_name
            if table and label.lower() != table.lower():
                continue
            names = source.alias_column_names
            if not isinstance(source, exp.Table):
                columns = [(o.name, o.origins) for o in self.outputs(source)]
            elif cte := definition_of(source):
                columns = [(o.name, o.origins) for o in self.outputs(cte.this)]
                names = names or cte.alias_column_names
            elif not isinstance(source.this, exp.Identifier):
                columns = [(name, frozenset()) for name in names]
            else:
                view = self._views[source.name.lower()]
                own = (c for c in view.columns.values() if extra or not c.extra)
                columns = [(c.name, frozenset({(view, c)})) for c in own]
            for at, (name, origins) in enumerate(columns):
                name = names[at] if at < len(names) else name
                yield Output(name, exp.column(name, label or None), origins)


def handed_on(node: exp.Expr | None) -> list[exp.Expr]:
    """The arguments of which one becomes the expression's value."""
    if isinstance(node, exp.Case):
        return [*node.args["ifs"], *filter(None, [node.args.get("default")])]
    if isinstance(node, exp.If):
        return [part for key in ("true", "false") if (part := node.args.get(key))]
    if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least | exp.Distinct):
        return [*filter(None, [node.this]), *node.expressions]
    return [node.this] if isinstance(node, _HAND_ON) else []


def _sources(query: exp.Expr) -> Iterator[exp.Expr]:
    # PIVOT as a statement holds its own table.
    first = query if isinstance(query, exp.Pivot) and query.this else query.args.get("from_")
    for clause in filter(None, [first, *(query.args.get("joins") or ())]):
        source = clause.this
        while isinstance(source, exp.Subquery) and isinstance(source.this, exp.Table):
            source = source.this
        yield source
        if isinstance(source, exp.Table):
            yield from _sources(source)
