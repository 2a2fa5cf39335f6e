"""Functions, operators and aggregates, each as the SQL for the kinds of value that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.labels import DEFAULT_TYPE
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.store import Store
from graphwright.graph_tools.query.cypher.values import Kind, Value, failure
from graphwright.graph_tools.query.operations.base import quoted

MOST_ITEMS = 1_000_000
TOO_LONG = failure(f"A list or a string would pass the limit of {MOST_ITEMS:,} items")
_LONGEST_RANGE = 100_000

_BY_ZERO = (
    f"CASE WHEN {{1}} = 0 AND {{0}} IS NOT NULL THEN {failure('Division by zero')} ELSE {{0}} %s {{1}} END"
)
_JOINED = f"CASE WHEN len({{0}}) + len({{1}}) > {MOST_ITEMS} THEN {TOO_LONG} ELSE {{0}} || {{1}} END"
_COUNTED = f"CASE WHEN {{%d}} < 0 THEN {failure('A length or a position is negative')} ELSE {{%d}} END"
_SECOND, _THIRD = _COUNTED % (1, 1), _COUNTED % (2, 2)
_RANGE = (
    f"CASE WHEN {{2}} = 0 OR ({{1}} - {{0}}) / {{2}} > {_LONGEST_RANGE} "
    f"THEN {failure(f'A range needs a step other than 0, and at most {_LONGEST_RANGE:,} items')} "
    "ELSE generate_series({0}, {1}, {2}) END"
)
_FLOAT_TEXT = (
    "CASE WHEN {0} <> 0 AND (abs({0}) < 1e-3 OR abs({0}) >= 1e7) "
    f"THEN {failure('A very large or small float as a string is not covered')} ELSE {{0}}::VARCHAR END"
)
_FLOAT_IN = (
    r"CASE WHEN regexp_full_match({0}, '\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*') THEN try_cast({0} AS DOUBLE) END"
)
_MOMENT_IN = (
    r"CASE WHEN NOT regexp_full_match({0}, '\d\d\d\d-\d\d-\d\d([T ][\d:.]+Z?)?') "
    f"THEN {failure('A date is written as 2024-01-31, and a time as 2024-01-31T09:30:00 in UTC')} "
    "ELSE {0}::TIMESTAMP END"
)
_SPACE = r"regexp_replace({0}, '%s', '', 'g')"

# Each line is: names | the kinds taken | the kind given | SQL. `@` is the name, `real` any number, and
# `same` or `item` the first argument's kind or its items'. The first line that fits is used.
_SCALARS = rf"""
+ - * | integer integer | integer | {{0}} @ {{1}}
/ | integer integer | integer | {_BY_ZERO % "//"}
% | integer integer | integer | {_BY_ZERO % "%"}
+ - * / % | float real | float | {{0}} @ {{1}}
+ - * / % | real float | float | {{0}} @ {{1}}
+ - * % | real real | number | {{0}} @ {{1}}
^ | real real | float | pow({{0}}, {{1}})
+ || | string string | string | {_JOINED}
negative | real | same | -{{0}}
startswith | string string | boolean | starts_with({{0}}, {{1}})
endswith | string string | boolean | ends_with({{0}}, {{1}})
contains | string string | boolean | contains({{0}}, {{1}})
=~ | string string | boolean | regexp_full_match({{0}}, {{1}})
abs | real | same | abs({{0}})
sign | real | integer | sign({{0}})
ceil floor exp log10 sin cos tan asin acos atan degrees radians sqrt | real | float | @({{0}}::DOUBLE)
log | real | float | ln({{0}})
atan2 | real real | float | atan2({{0}}, {{1}})
isnan | real | boolean | isnan({{0}}::DOUBLE)
pi |  | float | pi()
e |  | float | exp(1)
round | real | float | floor({{0}}::DOUBLE + 0.5)
round | real integer | float | coalesce(round(try_cast({{0}}::VARCHAR AS DECIMAL(38, 18)), {{1}}::INT)::DOUBLE, {{0}})
tolower lower | string | string | lower({{0}})
toupper upper | string | string | upper({{0}})
trim | string | string | {_SPACE % "^[[:space:]]+|[[:space:]]+$"}
ltrim | string | string | {_SPACE % "^[[:space:]]+"}
rtrim | string | string | {_SPACE % "[[:space:]]+$"}
left right | string integer | string | @({{0}}, {_SECOND})
substring | string integer | string | substring({{0}}, {_SECOND} + 1)
substring | string integer integer | string | substring({{0}}, {_SECOND} + 1, {_THIRD})
replace | string string string | string | CASE WHEN len({{0}}) * len({{2}}) > {100 * MOST_ITEMS} THEN {TOO_LONG} WHEN {{1}} = '' THEN {failure("Replacing an empty string is not covered")} ELSE replace({{0}}, {{1}}, {{2}}) END
split | string string | strings | CASE WHEN {{1}} IS NOT NULL THEN string_split({{0}}, {{1}}) END
reverse | string | string | reverse({{0}})
size char_length | string | integer | length({{0}})
isempty | string | boolean | {{0}} = ''
size | list | integer | len({{0}})
isempty | list | boolean | len({{0}}) = 0
head | list | item | {{0}}[1]
last | list | item | {{0}}[-1]
tail | list | same | {{0}}[2:]
reverse | list | same | {{0}}[:-:-1]
range | integer integer | integers | {_RANGE.replace("{2}", "1")}
range | integer integer integer | integers | {_RANGE}
length | path | integer | len(struct_extract({{0}}, 'edges'))
nodes | path | nodes | struct_extract({{0}}, 'nodes')
relationships | path | relationships | struct_extract({{0}}, 'edges')
id | node | integer | {{0}}
id | relationship | integer | {{0}}
elementid | relationship | string | {{0}}
tointeger | integer | integer | {{0}}
tointeger | boolean | integer | {{0}}
tointeger | real | integer | trunc({{0}})
tointeger | string | integer | CASE WHEN regexp_full_match({{0}}, '[-+]?\d+') THEN {{0}}::BIGINT ELSE trunc({_FLOAT_IN})::BIGINT END
tofloat | real | float | {{0}}
tofloat | string | float | {_FLOAT_IN}
toboolean | boolean | boolean | {{0}}
toboolean | integer | boolean | {{0}} <> 0
toboolean | string | boolean | CASE lower(trim({{0}})) WHEN 'true' THEN true WHEN 'false' THEN false END
tostring | string | string | {{0}}
tostring | integer | string | {{0}}
tostring | boolean | string | {{0}}
tostring | date | string | {{0}}
tostring | float | string | {_FLOAT_TEXT}
date |  | date | make_timestamp(epoch_us(now()))
datetime localdatetime |  | datetime | make_timestamp(epoch_us(now()))
date | string | date | {_MOMENT_IN}
date | moment | date | {{0}}
datetime localdatetime | string | datetime | {_MOMENT_IN}
datetime localdatetime | moment | datetime | {{0}}
.year .quarter .month .week .day | moment | integer | @({{0}})
.dayOfWeek | moment | integer | isodow({{0}})
.hour .minute .second | datetime | integer | @({{0}})
.epochMillis | datetime | integer | epoch_ms({{0}})
"""  # noqa: E501

# `#` is where DISTINCT goes. After `;` comes the value for no rows.
_AGGREGATES = """
count | any | integer | count(# {0});0
sum | integer | integer | sum(# {0});0
sum | real | same | sum(# {0});0
avg | real | float | avg(# {0})
min max | any | same | @({0})
stdev | real | float | stddev_samp(# {0});0
stdevp | real | float | stddev_pop(# {0});0
percentilecont | real real | float | quantile_cont(# {0}::DOUBLE, {1})
percentiledisc | real real | same | quantile_disc(# {0}, {1})
collect | any | lists | list({0} ORDER BY place) FILTER (WHERE {0} IS NOT NULL);[]
"""


def _table(text: str) -> dict[str, list[tuple[list[str], str, str]]]:
    found: dict[str, list[tuple[list[str], str, str]]] = {}
    for line in text.strip().splitlines():
        names, taken, given, sql = line.split(" | ", 3)
        for name in names.split():
            found.setdefault(name, []).append((taken.split(), given, sql.replace("@", name.lstrip("."))))
    return found


SCALARS, AGGREGATES = _table(_SCALARS), _table(_AGGREGATES)
_GROUPS = {"real": ("integer", "float", "number"), "moment": ("date", "datetime")}
_OF_THE_GRAPH = ("labels", "type", "startnode", "endnode", "elementid", "properties", "keys")


def signature(name: str, arguments: Sequence[Value]) -> tuple[str, list[str], Kind]:
    """The template, the SQL of its arguments, and the kind of its result."""
    for taken, given, template in (SCALARS | AGGREGATES)[name]:
        names = [_GROUPS.get(kind, (kind,)) for kind in taken]
        pairs = list(zip(arguments, names, strict=False))
        if len(taken) == len(arguments) and all(a.kind.name in (*n, "null") or "any" in n for a, n in pairs):
            stand_ins = {"list": v.list_of(v.NULL), "any": v.NULL}
            kinds = [stand_ins.get(n[0], Kind(n[0])) if a.kind == v.NULL else a.kind for a, n in pairs]
            return template, list(map(v.cast, arguments, kinds)), _given(given, kinds)
    kinds_given = ", ".join(argument.kind.name for argument in arguments)
    hint = " Use toFloat where integers and floats are mixed." * ("number" in kinds_given)
    raise ProgramError(f"{name.lstrip('.')} is not covered for ({kinds_given}).{hint}")


def _given(given: str, kinds: Sequence[Kind]) -> Kind:
    if given in ("same", "item", "lists"):
        return kinds[0] if given == "same" else kinds[0].item if given == "item" else v.list_of(kinds[0])
    return v.list_of(Kind(given[:-1])) if given.endswith("s") else Kind(given)


def apply(store: Store, name: str, *arguments: Value) -> Value:
    kinds = [argument.kind for argument in arguments]
    if name == "coalesce" and arguments:
        kind = v.common(kinds)
        return Value(f"coalesce({', '.join(v.cast(argument, kind) for argument in arguments)})", kind)
    if name in _OF_THE_GRAPH and len(arguments) == 1 and (found := _of_the_graph(store, name, arguments[0])):
        return found
    if name in ("+", "||") and any(kind.name == "list" for kind in kinds):
        lists = [a if a.kind.name in ("list", "null") else _alone(a) for a in arguments]
        kind = v.common(part.kind for part in lists)
        return Value(v.fill(_JOINED, *(v.cast(part, kind) for part in lists)), kind)
    if name == "+" and v.STRING in kinds and any(kind in v.NUMBERS for kind in kinds):
        arguments = tuple(apply(store, "tostring", argument) for argument in arguments)
    if name in ("startswith", "endswith", "contains", "=~") and any(
        a.kind != v.STRING and not a.stored for a in arguments
    ):
        return Value("NULL::BOOLEAN", v.BOOLEAN)
    if name in ("date", "datetime") and len(kinds) == 1 and kinds[0].keys == ("day", "month", "year"):
        parts = (v.need(v.field(arguments[0], key), v.INTEGER, name) for key in ("year", "month", "day"))
        arguments = (Value(f"make_date({', '.join(parts)})", v.DATE),)
    if name not in SCALARS:
        if name in (*_OF_THE_GRAPH, "coalesce"):
            raise ProgramError(f"{name} is not covered for ({', '.join(kind.name for kind in kinds)}).")
        names = [known for known in (*SCALARS, *AGGREGATES, *_OF_THE_GRAPH) if known.isalnum()]
        nearest = ", ".join(get_close_matches(name, names, 5, cutoff=0))
        raise ProgramError(f"The function {quoted(name[:60])} is not covered. The nearest are {nearest}.")
    template, parts_given, kind = signature(name, arguments)
    return Value(f"{v.fill(template, *parts_given)}::{kind.sql}", kind)


def _alone(value: Value) -> Value:
    listed = v.listed_values([value])
    return Value(v.fill("CASE WHEN {0} IS NOT NULL THEN {1} END", value.sql, listed.sql), listed.kind)


def _of_the_graph(store: Store, name: str, of: Value) -> Value | None:
    match name, of.kind.name:
        case _, "null":
            return v.NOTHING
        case "labels", "node":
            labels = f"list_filter({store.labels_of(of.sql)}, lambda l: l <> '{DEFAULT_TYPE}')"
            return Value(labels, v.list_of(v.STRING))
        case "elementid", "node":
            return Value(store.name_of(of.sql, "ids"), v.STRING)
        case "type", "relationship":
            return Value(store.type_of(of.sql), v.STRING)
        case "startnode" | "endnode", "relationship":
            return Value(store.end_of(of.sql, "sources" if name == "startnode" else "targets"), v.NODE)
        case "properties", "node" | "relationship":
            found = v.mapped({key: store.property(of, key) for key in store.keys_of(of)}, "properties")
            return Value(v.fill("CASE WHEN {0} IS NOT NULL THEN {1} END", of.sql, found.sql), found.kind)
        case "properties", "map" | "properties":
            return of
        case "keys", "node" | "relationship" | "map":
            cells = dict.fromkeys(of.kind.keys, of)
            if of.kind.name != "map":
                cells = {key: store.property(of, key) for key in store.keys_of(of)}
            keys = (
                f"CASE WHEN {cell.sql} IS NOT NULL THEN {v.string(k).sql} END" for k, cell in cells.items()
            )
            held = f"list_filter([{', '.join(keys)}]::VARCHAR[], lambda k: k IS NOT NULL)"
            return Value(v.fill("CASE WHEN {0} IS NOT NULL THEN {1} END", of.sql, held), v.list_of(v.STRING))
    return None
