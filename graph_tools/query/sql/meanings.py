"""Makes a query compare text by what it stands for, as the operations do: `100` is more than `9`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from weakref import WeakKeyDictionary

import pyarrow as pa
import sqlglot
from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.amounts import filled, usable_amounts
from graphwright.graph_tools.graph.readings import (
    AS_WRITTEN,
    CLOCK,
    ID_NAME,
    MOMENT,
    NANOSECONDS,
    NUMBER,
    WHOLE,
    Reading,
    reading_of,
)
from graphwright.graph_tools.graph.texts import is_text
from graphwright.graph_tools.graph.values import moment_in, present
from graphwright.graph_tools.query.sql.lineage import Lineage, Origins, handed_on
from graphwright.graph_tools.query.sql.tables import Column, View

_COMPARING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_MATCHING = (exp.EQ, exp.NEQ, exp.In)
_ARITHMETIC = (
    *(exp.Sum, exp.Avg, exp.Median, exp.Quantile, exp.PercentileCont, exp.PercentileDisc, exp.Stddev),
    *(exp.Variance, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg, exp.Abs, exp.Round),
)
_TAKES_TEXT = (
    *(exp.Substring, exp.Left, exp.Right, exp.Length, exp.Concat, exp.ConcatWs, exp.SplitPart, exp.Replace),
    *(exp.StartsWith, exp.EndsWith, exp.Contains, exp.RegexpLike, exp.RegexpExtract, exp.RegexpReplace),
    *(exp.StrToTime, exp.AggFunc),
)
_LABELS = ("id", "name", "source", "target")
_BY_THE_CALENDAR = ("DAY", "WEEK", "MONTH", "QUARTER", "YEAR")

_known: WeakKeyDictionary[Column, Reading | str | None] = WeakKeyDictionary()


def by_meaning(query: exp.Query, views: Mapping[str, View]) -> exp.Query:
    """The query, changed only where it would have taken a number or a time for letters."""
    for part in query.selects:
        if not part.output_name and not part.is_star:
            part.meta["heading"] = part.sql("duckdb", normalize_functions="lower", comments=False)
    for order in list(query.find_all(exp.Order)):
        query = _spell_out(order, query, Lineage(views))
    lineage = Lineage(views)
    nodes = [(node, _own_change(node, lineage), _change(node, lineage)) for node in query.dfs()]
    headings = [part.meta.get("heading") for part in query.selects]
    for node, *keys in reversed(nodes):
        for key in filter(None, keys):
            node = _apply(node, key)
    for part, heading in zip(list(query.selects), headings, strict=True):
        if heading and heading != part.sql("duckdb", normalize_functions="lower", comments=False):
            part.replace(exp.alias_(part, heading, quoted=True))
    return query


def survives_cast(view: View, column: Column, to: str) -> bool:
    """Whether `TRY_CAST` to a double or a timestamp would neither drop a value nor hide a doubt."""
    try:
        reading = _reading(frozenset({(view, column)}))
    except ProgramError:
        return False
    return reading in ((None, WHOLE, NUMBER) if to == "double" else (None, MOMENT))


def _spell_out(order: exp.Order, root: exp.Query, lineage: Lineage) -> exp.Query:
    """`ORDER BY 1` and `ORDER BY alias` take no function around them, so they become what they stand for."""
    query = order.parent
    if not isinstance(query, exp.Query):
        return root
    outputs, changed = lineage.outputs(query), False
    keys = order.expressions
    if len(keys) == 1 and isinstance(keys[0].this, exp.Var) and outputs:
        keys = [
            exp.Ordered(**{**keys[0].args, "this": exp.Literal.number(n + 1)}) for n in range(len(outputs))
        ]
    for key in keys:
        named = isinstance(key.this, exp.Column) and not key.this.table
        for place, output in enumerate(outputs, 1):
            if (named or key.this.is_int) and key.this.name.lower() == (
                output.name.lower() if named else str(place)
            ):
                if changed_here := _reading(output.origins) is not None:
                    key.set("this", output.expression.copy())
                else:
                    key.meta["settled"] = True
                changed |= changed_here
                break
    if changed:
        order.set("expressions", keys)
    if not changed or isinstance(query, exp.Select):
        return root
    outer = exp.select(*(exp.column(output.name) for output in outputs))
    query.replace(outer)
    for clause in ("order", "limit", "offset", "with_"):
        if part := query.args.get(clause):
            outer.set(clause, part.pop())
    for column in order.find_all(exp.Column):
        column.set("table", None)
    outer.from_(exp.Subquery(this=query), copy=False)
    return outer if query is root else root


def _own_change(node: exp.Expr, lineage: Lineage) -> str | None:
    """The largest or the smallest is found by its key, and is still returned as it was written."""
    ranks = isinstance(node, exp.Max | exp.Min | exp.Greatest | exp.Least)
    if not ranks or not (reading := _reading(lineage.origins(node))):
        return None
    if isinstance(node, exp.Max | exp.Min):
        return f"arg_{node.key}(x, {_rank(reading)})"
    return reading.key


def _rank(reading: Reading) -> str:
    return NANOSECONDS if reading is MOMENT else reading.key


def _change(node: exp.Expr, lineage: Lineage) -> str | None:
    """SQL to put in the node's place, in which `x` is the node."""
    use = node.parent
    if isinstance(use, exp.Distinct) and isinstance(use.parent, _ARITHMETIC):
        use = use.parent
    if use is None or isinstance(node, exp.Identifier | exp.Distinct | exp.Any | exp.All | exp.Var):
        return None
    if isinstance(use, (*_COMPARING, *_MATCHING)):
        return _compared(node, use, lineage)
    if isinstance(use, exp.Ordered) or (isinstance(use, exp.ArgMax | exp.ArgMin) and node is use.expression):
        reading = None if use.meta.get("settled") else _reading(lineage.origins(node))
        return _rank(reading) if reading else None
    if isinstance(use, _ARITHMETIC) and (reading := _reading(lineage.origins(node))):
        if reading.kind == "number" or (reading.kind == "clock" and isinstance(use, exp.Add | exp.Sub)):
            return reading.key
        if reading is not MOMENT or not isinstance(use, exp.Add | exp.Sub):
            raise ProgramError(f"{node.sql('duckdb')[:60]} holds {reading.noun}, which is not a number.")
        return AS_WRITTEN if use.find(exp.Interval) else reading.key
    if isinstance(use, exp.Func) and not isinstance(use, _TAKES_TEXT) and not handed_on(use):
        if isinstance(use, exp.Cast) and use.to.is_type(*exp.DataType.TEXT_TYPES, "timestamptz"):
            return None
        if _reading(lineage.origins(node), strict=False) is MOMENT:
            elapsed = (
                isinstance(use, exp.DateDiff) and use.text("unit").upper().rstrip("S") not in _BY_THE_CALENDAR
            )
            return MOMENT.key if elapsed or isinstance(use, exp.TimeToUnix) else AS_WRITTEN
    return None


def _compared(node: exp.Expr, use: exp.Expr, lineage: Lineage) -> str | None:
    sides = [part for part in use.iter_expressions() if not isinstance(part, exp.Null)]
    origins = frozenset().union(*map(lineage.origins, sides))
    literals = [side for side in sides if isinstance(side, exp.Literal)]
    matching = isinstance(use, _MATCHING)
    if matching and len(literals) < len(sides) - 1:
        return None
    if origins and all(pa.types.is_timestamp(c.type) or pa.types.is_date(c.type) for _, c in origins):
        moment = moment_in(int(node.name)) if node in literals and node.name.isdecimal() else None
        return f"TIMESTAMP '{moment}'" if moment else None
    if node.is_string and (amount := _as_amount(node.name, origins)) is not None:
        return repr(amount)
    if matching and any(_is_text(column) and _is_id(column) for _, column in origins):
        return f"'{node.name}'" if isinstance(node, exp.Literal) and node.is_int else None
    reading = _reading(origins, strict=not matching)
    if reading is None or (matching and reading.kind != "clock" and reading is not MOMENT):
        return None
    if any(isinstance(side, exp.Any | exp.All) for side in sides):
        raise ProgramError(
            f"Text that holds {reading.noun} cannot be compared with ANY or ALL: use max or min."
        )
    own = any(_is_text(column) for _, column in lineage.origins(node))
    if reading is MOMENT:
        zoned = any(re.search(r":\d\d(\.\d+)? ?(Z|[-+][\d:]+)$", side.name) for side in literals)
        days = any(pa.types.is_date(column.type) for _, column in origins)
        elapsed = zoned or (not days and sum(bool(lineage.origins(side)) for side in sides) > 1)
        return (reading.key if elapsed else AS_WRITTEN) if own or (zoned and node.is_string) else None
    for literal in literals:
        if not (reading.fits(literal.name) or (reading.kind == "number" and not literal.is_string)):
            if matching or reading.kind == "number":
                return _loose_number(node, reading, literal) if not matching else None
            raise ProgramError(f"{literal.sql()[:60]} is not {reading.noun}, as what it is compared with is.")
    if reading.kind == "clock" and isinstance(node, exp.Cast) and node.to.is_type("time"):
        return re.sub(r"\bx\b", "CAST(x AS TEXT)", reading.key)
    return reading.key if own or node.is_string else None


def _as_amount(text: str, origins: Origins) -> float | None:
    """`'10%'` as a number, beside a column of amounts that were written in that unit."""
    found = set()
    for view, column in origins:
        written = view.columns.get(f"{column.name}_text".lower())
        if written is None or not written.extra:
            return None
        cells = filled(view.cells(written).drop_null()[:200]).drop_null()
        amounts = usable_amounts(pa.concat_arrays([pa.array([text], cells.type), cells]))
        found.add(None if amounts is None else amounts[0].as_py())
    return found.pop() if len(found) == 1 else None


def _loose_number(node: exp.Expr, reading: Reading, literal: exp.Literal) -> str | None:
    """`> '1.5'` on whole numbers still compares numbers, and `> ''` or `< 'A'` compares letters."""
    if not re.fullmatch(r"-?\d*\.\d+", literal.name):
        return None
    return "CAST(x AS DOUBLE)" if node.is_string else reading.key


def _apply(node: exp.Expr, key: str) -> exp.Expr:
    def around(part: exp.Expr, sql: str) -> exp.Expr:
        made = _parsed(sql).transform(lambda n: part.copy() if isinstance(n, exp.Column) else n)
        return made if isinstance(made, exp.Func | exp.Literal) else exp.Paren(this=made)

    made = node
    if key.startswith("arg_"):
        made = around(node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this, key)
    elif not isinstance(node, exp.Greatest | exp.Least):
        made = around(node, key)
    elif not node.meta.get("keyed"):
        node.meta["keyed"] = True
        for part in handed_on(node):
            part.replace(around(part, key))
    node.replace(made)
    return made


@cache
def _parsed(key: str) -> exp.Expr:
    return sqlglot.parse_one(key, "duckdb")


def _reading(origins: Origins, *, strict: bool = True) -> Reading | None:
    """What all the text among these columns stands for."""
    readings = set()
    for view, column in origins:
        if _is_text(column):
            if not strict and not _may_be_times(view.cells(column)):
                return None
            if column not in _known:
                _known[column] = _read(view, column)
            if isinstance(found := _known[column], str) and strict:
                raise ProgramError(
                    f"Column {column.name}: {found} Or rank by its letters, with CAST({column.name} AS TEXT)."
                )
            readings.add(None if isinstance(found, str) else found)
    if len(readings) > 1 and all(reading and reading.kind == "number" for reading in readings):
        readings.discard(WHOLE)
    return readings.pop() if len(readings) == 1 else None


def _read(view: View, column: Column) -> Reading | str | None:
    """The reading, or why there is none."""
    try:
        reading = reading_of(present(view.cells(column))[1])
        if reading is None or view.is_whole(column):
            return reading
        parts = [present(column.read(rows).cast(column.type))[1].unique() for rows in view.chunks()]
        return reading_of(pa.concat_arrays(parts))
    except ProgramError as error:
        # Ids and names such as 12A and 3B are labels, whatever they look like.
        return None if column.name in _LABELS and "different units" in str(error) else str(error)


def _may_be_times(cells: pa.Array) -> bool:
    """Tests for equality and most functions need no other reading, and so no pass over the column."""
    return any(":" in text or CLOCK.fits(text) for text in present(cells.drop_null()[:20])[1].to_pylist())


def _is_text(column: Column) -> bool:
    if column.exact and column.exact.type:  # A database has said that it is an enum or an interval, say.
        return False
    return is_text(getattr(column.type, "value_type", column.type))


def _is_id(column: Column) -> bool:
    return column.name in _LABELS or bool(ID_NAME.search(column.name))
