"""A query in plain English, so that someone who reads no SQL can tell whether it is what they asked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from string import Formatter

from sqlglot import exp

from graphwright.graph_tools.query.sql.checking import parse_query

_TESTS: dict[type[exp.Expr], tuple[str, str]] = {
    exp.EQ: ("is", "is not"),
    exp.Is: ("is", "is not"),
    exp.NullSafeEQ: ("is", "is not"),
    exp.NEQ: ("is not", "is"),
    exp.NullSafeNEQ: ("is not", "is"),
    exp.GT: ("is above", "is not above"),
    exp.GTE: ("is at least", "is below"),
    exp.LT: ("is below", "is not below"),
    exp.LTE: ("is at most", "is above"),
}
_FORMS: dict[type[exp.Expr], str] = {
    exp.And: "{this} and {expression}",
    exp.Or: "{this} or {expression}",
    exp.Paren: "({this})",
    exp.Add: "{this} plus {expression}",
    exp.Sub: "{this} minus {expression}",
    exp.Mul: "{this} times {expression}",
    exp.Div: "{this} divided by {expression}",
    exp.Neg: "-{this}",
    exp.DPipe: "{this} followed by {expression}",
    exp.Sum: "the total of {this}",
    exp.Avg: "the average of {this}",
    exp.Min: "the lowest of {this}",
    exp.Max: "the highest of {this}",
    exp.ArgMax: "{this} with the highest of {expression}",
    exp.ArgMin: "{this} with the lowest of {expression}",
    exp.CountIf: "the number of rows where {this}",
    exp.GroupConcat: "the list of {this}",
    exp.ArrayAgg: "the list of {this}",
    exp.Filter: "{this} (only {expression})",
    exp.Where: "where {this}",
    exp.Distinct: "each different value of {expressions}",
    exp.Round: "{this}, rounded",
    exp.Lower: "{this} in lower case",
    exp.Upper: "{this} in capitals",
    exp.Extract: "the {this} of {expression}",
    exp.Coalesce: "{this} or, if that is missing, {expressions}",
    exp.Exists: "there is a row in ({this})",
    exp.Interval: "{this} {unit}",
    exp.Null: "missing",
    exp.Star: "every column",
    exp.CurrentDate: "today",
    exp.CurrentTimestamp: "now",
    **dict.fromkeys((exp.Alias, exp.Cast, exp.TryCast, exp.AnyValue, exp.TsOrDsToDate), "{this}"),
}
_COMBINED = {exp.Union: "together with", exp.Intersect: "that are also", exp.Except: "except"}


def query_in_words(text: str, inputs: Sequence[str] = ()) -> str:
    """A noun phrase for a query that runs. `inputs` says what input1, input2 and so on hold.

    A part that has no English stands as it was written, between backticks.
    """
    query = parse_query(text)
    used = {table.name.lower() for table in query.find_all(exp.Table)}
    given = [f"; {name} is {words}" for n, words in enumerate(inputs, 1) if (name := f"input{n}") in used]
    try:
        return _said(query) + "".join(given)
    except RecursionError:
        return "the rows of a query that is too long to put into words"


def _said(node: exp.Expr) -> str:
    if test := _test(node, denied=False):
        return test
    match node:
        case exp.Table() | exp.Subquery() if node.args.get("pivots"):
            return _as_written(node)
        case exp.Select() | exp.SetOperation() | exp.Subquery():
            return _query(node)
        case exp.Star() | exp.Max() | exp.Min() if any(v for k, v in node.args.items() if k != "this"):
            return _as_written(node)
        case exp.Table() if isinstance(node.this, exp.Identifier):
            return _table(node)
        case exp.Column():
            return _column(node)
        case exp.Literal():
            return f'"{node.name}"' if node.is_string else node.name
        case exp.Boolean() | exp.Var():
            return str(node.this).lower()
        case exp.Not():
            return _test(node.this.unnest(), denied=True) or f"it is not so that {_said(node.this)}"
        case exp.Count():
            if isinstance(node.this, exp.Distinct):
                return f"the number of different values of {_listed(node.this.expressions)}"
            of_rows = node.this is None or isinstance(node.this, exp.Star | exp.Literal)
            return "the number of rows" if of_rows else f"the number of values of {_said(node.this)}"
        case exp.Case() if not node.this:
            cases = [f"{_said(case.args['true'])} if {_said(case.this)}" for case in node.args["ifs"]]
            return f"({', or '.join(cases)}, or else {_said(node.args.get('default') or exp.Null())})"
        case exp.Ordered():
            return f"{_said(_meant(node.this))} ({'highest' if node.args.get('desc') else 'lowest'} first)"
        case exp.Window() if not node.args.get("spec") and not node.args.get("alias"):
            within, order = node.args.get("partition_by"), node.args.get("order")
            over = f"among rows with the same {_bare(_listed(within))}" if within else "among all rows"
            return f"{_said(node.this)} {over}" + (f", by {_listed(order.expressions)}" if order else "")
    if form := _FORMS.get(type(node)):
        parts = {name: node.args.get(name) or [] for _, name, _, _ in Formatter().parse(form) if name}
        if all(parts.values()):
            said = {name: _listed(part if isinstance(part, list) else [part]) for name, part in parts.items()}
            if isinstance(node, exp.Func) and isinstance(node.this, exp.Add | exp.Sub | exp.Mul | exp.Div):
                said["this"] = f"({said['this']})"
            return _tidied(form, said)
    elif isinstance(node, exp.Func) and not isinstance(node, exp.Case | exp.Binary):
        name = _words(
            node.name if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc) else node.sql_name()
        )
        arguments = list(node.iter_expressions())
        return f"the {name} of {_listed(arguments)}" if arguments else f"the {name}"
    return _as_written(node)


def _as_written(node: exp.Expr) -> str:
    return f"`{node.sql('duckdb', comments=False)}`"


def _tidied(form: str, said: dict[str, str]) -> str:
    """ "The total price", and not "the total of the price"."""
    if re.fullmatch(r"the (total|average|lowest|highest) of \{this\}", form) and re.fullmatch(
        r"the \w+( \w+){0,2}", said["this"]
    ):
        return form.replace("of {this}", _bare(said["this"]))
    return form.format(**said)


def _test(node: exp.Expr, *, denied: bool) -> str | None:
    denied ^= bool(node.args.get("negate"))
    verb = "is not" if denied else "is"
    match node:
        case exp.In() if among := node.args.get("query"):
            return f"{_said(node.this)} {verb} among {_said(among)}"
        case exp.In() if node.expressions:
            return f"{_said(node.this)} {verb} one of {_listed(node.expressions)}"
        case exp.Between():
            return f"{_said(node.this)} {verb} from {_said(node.args['low'])} to {_said(node.args['high'])}"
        case exp.Exists() if denied:
            return f"there is no row in ({_said(node.this)})"
        case exp.Like() | exp.ILike():
            verb, pattern = "match the pattern", _said(node.expression)
            if node.expression.is_string and (plain := re.fullmatch(r'"(%?)([^%_]+)(%?)"', pattern)):
                verbs = {("%", "%"): "contain", ("", "%"): "start with", ("%", ""): "end with"}
                verb, pattern = verbs.get((plain[1], plain[3]), "equal"), f'"{plain[2]}"'
            first, space, rest = verb.partition(" ")
            verb = f"does not {verb}" if denied else f"{first}{'e' * (first == 'match')}s{space}{rest}"
            return f"{_said(node.this)} {verb} {pattern}"
    verbs_of = _TESTS.get(type(node))
    return verbs_of and f"{_said(node.this)} {verbs_of[denied]} {_said(node.expression)}"


def _query(query: exp.Select | exp.SetOperation | exp.Subquery) -> str:
    if isinstance(query, exp.SetOperation):
        parts = [f"({_said(query.this.unnest())}) {_COMBINED[type(query)]} ({_said(query.right.unnest())})"]
    elif isinstance(query, exp.Subquery):
        parts = [f"({_said(query.this)})"]
    else:
        parts = list(_select(query))
    if order := query.args.get("order"):
        parts.append(f"ordered by {_listed(order.expressions)}")
    if offset := query.args.get("offset"):
        parts.append(f"skipping {_said(offset.expression)}")
    if limit := query.args.get("limit"):
        count, options = limit.expression or limit.args.get("count"), limit.args.get("limit_options")
        size = f" {_said(count)}" * (count.sql() != "1") if count else ""
        parts.append(f"keeping the first{size}{f' `{options.sql().strip()}`' if options else ''}")
    return ", ".join(parts) + "".join(f"; {_words(cte.alias)} is ({_said(cte.this)})" for cte in query.ctes)


def _select(query: exp.Select) -> Iterable[str]:
    source, distinct = query.args.get("from_") or query.args.get("from"), query.args.get("distinct")
    yield _listed(query.selects)
    if source:
        yield f"from {_said(source.this)}"
    for join in query.args.get("joins") or ():
        on, using = join.args.get("on"), join.args.get("using")
        how = " ".join(filter(None, [join.method, join.side, join.kind])).removesuffix(" OUTER")
        known = {"": "with", "INNER": "with", "CROSS": "with", "LEFT": "with any", "ANTI": "without any"}
        link = f" (where {_said(on)})" if on else ""
        link += f" (by {', '.join(_words(key.name) for key in using)})" if using else ""
        yield f"{known.get(how, f'in a {how.lower()} join with')} {_said(join.this)}{link}"
    if where := query.args.get("where"):
        yield _said(where)
    if group := query.args.get("group"):
        keys = [_meant(key) for key in group.iter_expressions()]
        yield f"for each {_bare(_listed(keys))}" if keys else "for each group of the other columns"
    for clause in filter(None, map(query.args.get, ("having", "qualify"))):
        yield f"keeping those where {_said(clause.this)}"
    if sample := query.args.get("sample"):
        yield _said(sample)
    if distinct:
        on = distinct.args.get("on")
        yield f"one row for each {_bare(_listed(on.expressions))}" if on else "without repeats"


def _meant(key: exp.Expr) -> exp.Expr:
    """A key to order or group by may be the place or the name of one of the result's columns."""
    for place, column in enumerate(key.parent_select.selects if key.parent_select else (), 1):
        named = isinstance(key, exp.Column) and not key.table and column.alias == key.name
        if (named or (key.is_int and key.name == str(place))) and not column.is_star:
            return column
    return key


def _column(column: exp.Column) -> str:
    """It is given its table's name where the query has more than one."""
    tables = list(column.root().find_all(exp.Table))
    scope, owner = column.parent_select, None
    while column.table and scope and not owner:
        own = (table for table in tables if table.parent_select is scope)
        owner = next((t for t in own if t.alias_or_name.lower() == column.table.lower()), None)
        scope = scope.parent_select
    name = "columns" if column.is_star else _words(column.name)
    return f"the {_table(owner)}'s {name}" if owner and len(tables) > 1 else f"the {name}"


def _table(table: exp.Table) -> str:
    """A table that is read twice is told apart by its alias."""
    aliases = {other.alias for other in table.root().find_all(exp.Table) if other.name == table.name}
    return f"{_words(table.name)} {table.alias}".strip() if len(aliases) > 1 else _words(table.name)


def _listed(nodes: Iterable[exp.Expr]) -> str:
    *first, last = [_said(node) for node in nodes] or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def _bare(words: str) -> str:
    return words.removeprefix("the ")


def _words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split()) or name
