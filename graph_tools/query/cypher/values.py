"""The kinds of value, which are known before a query runs, and how values of each compare in SQL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphwright.graph_tools.errors import ProgramError

_LONGEST_SQL, _DEEPEST_LAMBDA = 200_000, 10
_TYPES = {
    "null": "INTEGER",
    "boolean": "BOOLEAN",
    "integer": "BIGINT",
    "float": "DOUBLE",
    "number": "DOUBLE",
    "string": "VARCHAR",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "node": "INTEGER",
    "relationship": "INTEGER",
    "path": "STRUCT(nodes INTEGER[], edges INTEGER[])",
}


@dataclass(frozen=True)
class Kind:
    """A node or a relationship is its row in the store. A "number" is an integer in some rows only."""

    name: str
    parts: tuple[Kind, ...] = ()
    """The kind of a list's items, or of each value in a map."""
    keys: tuple[str, ...] = ()
    """Sorted. In SQL they are f0, f1 and so on."""

    def __post_init__(self) -> None:
        if self.parts and (self.sql.count("[]") > 12 or len(self.sql) > 10_000):
            raise ProgramError("Lists and maps are nested too deeply.")

    @property
    def item(self) -> Kind:
        if self.name not in ("list", "null"):
            raise ProgramError(f"A list is needed where the query has a value of the type {self.name}.")
        return self.parts[0] if self.parts else NULL

    @property
    def sql(self) -> str:
        if self.name in _TYPES:
            return _TYPES[self.name]
        if self.name == "list":
            return f"{self.item.sql}[]"
        return f"STRUCT({', '.join(f'f{n} {part.sql}' for n, part in enumerate(self.parts or [NULL]))})"


NULL, BOOLEAN, INTEGER, FLOAT, NUMBER, STRING, DATE, DATETIME, NODE, EDGE, PATH = map(Kind, _TYPES)
NUMBERS = (INTEGER, FLOAT, NUMBER)


@dataclass(frozen=True)
class Value:
    sql: str
    kind: Kind
    use: int | None = None
    """The place in a pattern that a node or a relationship was matched at."""
    labels: frozenset[str] = frozenset()
    """It has at least one of these labels or types, if any is known."""
    stored: str | None = None
    """The property that it was read from."""

    def __post_init__(self) -> None:
        if len(self.sql) > _LONGEST_SQL or _has_deep_lambdas(self.sql):
            raise ProgramError("An expression of the query is too large, or is nested too deeply.")


def _has_deep_lambdas(sql: str) -> bool:
    """DuckDB's work doubles with each lambda within another, and its limit on memory does not see that."""
    depths = [0]
    for sign in re.findall(r"lambda \w+[:,]|[()]", sql) if sql.count("lambda") > _DEEPEST_LAMBDA else ():
        if sign == "(":
            depths.append(depths[-1])
        elif sign == ")":
            depths.pop()
        elif depths[-1] == _DEEPEST_LAMBDA:
            return True
        else:
            depths[-1] += 1
    return False


NOTHING = Value("NULL", NULL)


def list_of(item: Kind) -> Kind:
    return Kind("list", (item,))


def string(text: str) -> Value:
    """Text reaches SQL in no other way, and names do not reach it at all."""
    plain = re.fullmatch(r"[\w .,-]*", text, re.ASCII)
    return Value(f"'{text}'::VARCHAR" if plain else f"decode(from_hex('{text.encode().hex()}'))", STRING)


def failure(message: str) -> str:
    return f"error({string(message).sql})"


def fill(template: str, *parts: str) -> str:
    """A long part that is needed twice is worked out once, or the SQL would double at each level."""
    shared = {n: p for n, p in enumerate(parts) if len(p) > 80 and template.count(f"{{{n}}}") > 1}
    sql = template.format(*(f"b{n}_{len(p)}" if n in shared else f"({p})" for n, p in enumerate(parts)))
    for n, part in shared.items():
        sql = f"list_transform([{part}], lambda b{n}_{len(part)}: {sql})[1]"
    return f"({sql})"


def common(kinds: Iterable[Kind]) -> Kind:
    """The one kind that holds all of these."""
    found = sorted(set(kinds) - {NULL}, key=lambda kind: kind.name)
    if len(found) < 2:
        return found[0] if found else NULL
    if all(kind in NUMBERS for kind in found):
        return NUMBER
    if len({(kind.name, kind.keys) for kind in found}) > 1:
        names = " and ".join(dict.fromkeys(kind.name for kind in found))
        mixed = "Maps with different keys" if names == "map" else f"Values of several types ({names})"
        raise ProgramError(f"{mixed} in one list or column are not covered.")
    parts = zip(*(kind.parts for kind in found), strict=True)
    return Kind(found[0].name, tuple(map(common, parts)), found[0].keys)


def cast(value: Value, kind: Kind) -> str:
    if value.kind == NULL:
        return f"NULL::{kind.sql}"
    return value.sql if value.kind == kind else f"({value.sql})::{kind.sql}"


def need(value: Value, kind: Kind, user: str) -> str:
    if value.kind not in (kind, NULL):
        raise ProgramError(f"{user} needs a value of the type {kind.name}, and got one of {value.kind.name}.")
    return cast(value, kind)


def listed_values(values: Sequence[Value]) -> Value:
    kind = common(value.kind for value in values)
    return Value(f"[{', '.join(cast(value, kind) for value in values)}]::{kind.sql}[]", list_of(kind))


def mapped(entries: dict[str, Value], name: str = "map") -> Value:
    keys = tuple(sorted(entries))
    fields = ", ".join(f"f{n} := {entries[key].sql}" for n, key in enumerate(keys))
    kind = Kind(name, tuple(entries[key].kind for key in keys), keys)
    return Value(f"struct_pack({fields or 'f0 := NULL'})::{kind.sql}", kind)


def field(value: Value, key: str) -> Value:
    if key not in value.kind.keys:
        return NOTHING
    at = value.kind.keys.index(key)
    return Value(f"struct_extract({value.sql}, 'f{at}')", value.kind.parts[at])


def any_true(truths: str) -> str:
    """Of a list of truth values, where null is unknown."""
    ranks = "list_transform({0}, lambda t: CASE WHEN t THEN 3 WHEN NOT t THEN 1 ELSE 2 END)"
    return fill(
        f"[false, NULL, true][CASE WHEN {{0}} IS NOT NULL THEN coalesce(list_max({ranks}), 1) END]", truths
    )


def compared(left: Value, sign: str, right: Value) -> str:
    """Values of different types are unequal and have no order. Null, in a list too, makes it unknown."""
    kinds = left.kind, right.kind
    if sign in ("<>", "!="):
        return f"(NOT {compared(left, '=', right)})"
    if NULL in kinds:
        return "NULL::BOOLEAN"
    if all(kind in NUMBERS for kind in kinds):
        # In DuckDB, NaN equals itself and is the largest number.
        number = "" if kinds == (INTEGER, INTEGER) else " AND NOT isnan(abs({0}) + abs({1}))"
        return fill(f"{{0}} {sign} {{1}}{number}", left.sql, right.sql)
    is_alike = left.kind.name == right.kind.name and left.kind.keys == right.kind.keys
    if not is_alike and (stored := left.stored or right.stored):
        # The reader chose the property's type, so Cypher's silent "no" would mislead.
        raise ProgramError(
            f"Values of the types {left.kind.name} and {right.kind.name} never match, and {stored} is "
            "compared so. Change the value, or use toInteger, toFloat, toString, date or datetime."
        )
    if sign != "=" and is_alike and left.kind.name == "list":
        raise ProgramError(f"Comparing lists with {sign} is not covered.")
    if sign != "=" and not (is_alike and left.kind in (BOOLEAN, STRING, DATE, DATETIME)):
        return "NULL::BOOLEAN"
    if "properties" in (left.kind.name, right.kind.name):
        raise ProgramError("Comparing all the properties of a node or relationship is not covered.")
    known = "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN %s END"
    if not is_alike:
        template = known % "false"
    elif left.kind.name == "list":
        at = f"i{len(left.kind.sql)}"
        items = [Value(f"x{at}[{at}]", left.kind.item), Value(f"y{at}[{at}]", right.kind.item)]
        differ = any_true(f"list_transform(x{at}, lambda v{at}, {at}: {compared(items[0], '<>', items[1])})")
        same = f"CASE WHEN len(x{at}) <> len(y{at}) THEN false WHEN y{at} IS NOT NULL THEN NOT {differ} END"
        template = (
            f"list_transform([{{0}}], lambda x{at}: list_transform([{{1}}], lambda y{at}: {same})[1])[1]"
        )
    elif left.kind.name == "map":
        fields = (compared(field(left, key), "=", field(right, key)) for key in left.kind.keys)
        return fill(known % "{2}", left.sql, right.sql, " AND ".join(fields) or "true")
    else:
        template = f"{{0}} {sign} {{1}}"
    return fill(template, left.sql, right.sql)
