"""What a SQL query reads, looks for and does."""

from __future__ import annotations

import pyarrow as pa
from sqlglot import exp

from graphwright.graph_tools.accounting.usage import Field, Reads
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.operations.conditions import condition_on
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.checking import parse_query, stored_tables
from graphwright.graph_tools.query.sql.tables import Column, View

_COMPARISONS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_EXTREMES = (exp.Ordered, exp.Max, exp.Min, exp.ArgMax, exp.ArgMin)
_ARITHMETIC = (exp.Mul, exp.Div, exp.Sub, exp.Add)
_NEGATIONS = (exp.Not, exp.NEQ, exp.NullSafeNEQ, exp.Except, exp.Is)
_ACTS: dict[str, tuple[type[exp.Expr], ...]] = {
    "number": (exp.Count, exp.CountIf, exp.Sum, exp.Avg, *_EXTREMES, *_COMPARISONS),
    "tally": (exp.Count, exp.CountIf, exp.Mode),
    "total": (exp.Sum, exp.Count, exp.Add),
    "mean": (exp.Avg, exp.Div),
    "median": (exp.Median, exp.Quantile, exp.PercentileCont, exp.PercentileDisc),
    "extreme": _EXTREMES,
    "order": (exp.Ordered,),
    "compare": _COMPARISONS,
    "not": _NEGATIONS,
    "absence": (exp.Not, exp.Except, exp.Is, exp.Having),
    "only": (*_NEGATIONS, exp.Having),
    "each": (exp.Group, exp.Window, exp.Div),
    "text": (exp.Like, exp.ILike, exp.RegexpLike, exp.Contains, exp.StartsWith, exp.EndsWith, exp.Substring),
    "formula": (exp.Sub, exp.Div, exp.DateDiff),
    "edge": (exp.Join, exp.In),
}


def add_condition(found: Reads, text: str, graph: Graph, relation: str | None, *, on_edges: bool) -> None:
    """A walk's condition on its edges, or on its nodes."""
    spelled = relation and graph.spelling("relation", relation)
    condition = condition_on(graph, "edge" if on_edges else "node", text, spelled)
    add_query(found, f"SELECT NULL WHERE {text}", graph)
    measured = _measured(condition.query)
    found.fields += [_field(condition.own, c, c.name.lower() in measured) for c in condition.columns]


def add_query(found: Reads, text: str, graph: Graph) -> None:
    query, catalog = parse_query(text), catalog_of(graph)
    present = {kind for own in set(map(type, query.walk())) for kind in own.__mro__}
    found.acts |= {act for act, kinds in _ACTS.items() if not present.isdisjoint(kinds)}
    if any(part.args.get("negate") for part in query.find_all(exp.Like, exp.ILike)):
        found.acts.add("not")
    if any(part.args.get("recursive") for part in query.find_all(exp.With)):
        found.acts |= {"reach", "cycle"}
    for value in query.find_all(exp.Literal, exp.Boolean):
        if value.is_string and not value.find_ancestor(exp.TimeToStr):
            found.texts.append(value.name)
        elif value.is_number:
            found.numbers.add(float(value.name) * (-1 if isinstance(value.parent, exp.Neg) else 1))
        if isinstance(value.parent, exp.EQ) and str(value.this).lower() in ("0", "false", "no", "n", "f"):
            found.acts.add("not")
    found.fields += [Field("operation", "", part.this.name) for part in query.find_all(exp.Extract)]
    dated = (exp.Year, exp.Month, exp.Day, exp.Quarter, exp.Week, exp.Hour, exp.Length)
    found.fields += [Field("operation", "", part.key) for part in query.find_all(*dated)]
    named = {column.name.lower() for column in query.find_all(exp.Column)}
    measured = _measured(query)
    everything = any(part.is_star for select in query.find_all(exp.Select) for part in select.selects)
    views = [view for table in stored_tables(query) if (view := catalog.find(table.name))]
    if len([view for view in views if view.holds == "edges"]) > 1:
        found.acts.add("reach")
    columns = [column for part in query.selects for column in part.find_all(exp.Column)]
    selected = {column.name.lower() for column in columns if not _is_formula(_arithmetic_around(column))}
    _add_shape(found, query)
    for view in dict.fromkeys(views):
        dates = [column.name for column in view.shown if pa.types.is_temporal(column.type)]
        others = [name for name in dates if name.lower() not in named]
        found.dates += [(name, others) for name in dates if name not in others]
        found.given += [
            _field(view, column, False) for key, column in view.columns.items() if key in selected
        ]
        kind = "type" if view.holds == "nodes" else "relation"
        found.fields.append(
            Field(
                kind if view.label and view.name not in ("nodes", "edges") else "table", view.label, view.name
            )
        )
        found.acts |= {"edge"} if view.holds == "edges" else set()
        for key, column in view.columns.items():
            if key in named or (everything and column.shown):
                found.fields.append(_field(view, column, key in measured))
                found.acts |= {"edge"} if column.relation else set()
            if len(column.refers) == 1 and (key in named or view.holds == "edges"):
                other = catalog.tables[column.refers[0]]
                found.fields.append(Field("type" if other.label else "table", other.label, other.name))


def _add_shape(found: Reads, query: exp.Query) -> None:
    for part in query.find_all(*_ARITHMETIC):
        if _is_formula(part) and not part.find_ancestor(*_ARITHMETIC):
            plain = part.transform(
                lambda node: exp.column(node.name) if isinstance(node, exp.Column) else node
            )
            found.formulas.append(plain.sql("duckdb"))
    found.joins += len(list(query.find_all(exp.Join)))
    found.parts += len(list(query.find_all(exp.Select)))
    found.groups += len(list(query.find_all(exp.Group)))


def _arithmetic_around(column: exp.Column) -> exp.Expr:
    part: exp.Expr = column
    while outer := part.find_ancestor(*_ARITHMETIC):
        part = outer
    return part


def _is_formula(part: exp.Expr) -> bool:
    return len({column.name for column in part.find_all(exp.Column)}) > 1


def _measured(query: exp.Query) -> set[str]:
    """The columns that rows are ranked or compared by, also under another name or by their place."""
    parts = list(query.find_all(*_EXTREMES, *_COMPARISONS))
    names = {column.name.lower() for part in parts for column in part.find_all(exp.Column)}
    places = {int(part.this.name) for part in parts if isinstance(part, exp.Ordered) and part.this.is_int}
    for select in query.find_all(exp.Select):
        for place, part in enumerate(select.selects, 1):
            if place in places or part.alias.lower() in names:
                names |= {column.name.lower() for column in part.find_all(exp.Column)}
    return names


def _field(view: View, column: Column, is_measured: bool) -> Field:
    kind, label = "key", ""
    if column.relation:
        kind, label = "relation", column.relation
    elif column.attribute:
        kind, label = "attribute", EDGE_PREFIX * (view.holds == "edges") + column.attribute
    return Field(kind, label, column.name, view.name, is_measured, pa.types.is_temporal(column.type))
