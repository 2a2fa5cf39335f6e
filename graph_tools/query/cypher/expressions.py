"""An expression as SQL over the current rows. A subquery in it adds a column to them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from lark import Tree

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import values as v
from graphwright.graph_tools.query.cypher.functions import AGGREGATES, MOST_ITEMS, SCALARS, TOO_LONG, apply
from graphwright.graph_tools.query.cypher.rows import Rows
from graphwright.graph_tools.query.cypher.syntax import SUBQUERIES, Syntax, made, variables
from graphwright.graph_tools.query.cypher.values import Value, fill
from graphwright.graph_tools.query.operations.base import listed, quoted


def aggregates_in(tree: Syntax) -> Iterator[Syntax]:
    if tree.data == "count_all" or (tree.data == "function" and tree.children[0] in AGGREGATES):
        yield tree
    elif tree.data not in SUBQUERIES:
        outer = {"comprehension": [1], "quantifier": [2], "reduce": [1, 3]}.get(tree.data)
        for at, child in enumerate(tree.children):
            if isinstance(child, Tree) and (outer is None or at in outer):
                yield from aggregates_in(child)


def whole_number(digits: str) -> int:
    if len(digits) > 24 or (digits[0] == "0" and digits[1:].isdigit()) or int(digits, 0) >= 2**63:
        raise ProgramError(f"The integer {digits[:30]} is too large, or starts with 0.")
    return int(digits, 0)


@dataclass(frozen=True)
class Expressions:
    """Each kind of syntax has a method, which takes its parts."""

    rows: Rows
    known: Mapping[Syntax, Value] = field(default_factory=dict)
    """Expressions that a projection has worked out already."""
    local: Mapping[str, Value] = field(default_factory=dict)
    """The variables of the comprehensions around it."""
    repeats: tuple[str, ...] = ()
    """The lengths of their lists."""

    def value(self, tree: Syntax) -> Value:
        if self.known and tree.data != "variable" and tree in self.known:
            return self.known[tree]
        if tree.data in SUBQUERIES:
            return self._nested(tree)
        found: Value = getattr(self, f"_{tree.data.rstrip('_')}")(*tree.children)
        return found

    def truth(self, tree: Syntax) -> str:
        return v.need(self.value(tree), v.BOOLEAN, "A condition")

    def _nested(self, tree: Syntax) -> Value:
        from graphwright.graph_tools.query.cypher.clauses import subquery

        if not self.local.keys().isdisjoint(variables(tree)):
            raise ProgramError("A pattern on the items of a list is not covered. UNWIND the list first.")
        return subquery(self.rows, tree)

    def _apply(self, name: str, *arguments: Value) -> Value:
        return apply(self.rows.store, name, *arguments)

    def _variable(self, name: str) -> Value:
        if (found := self.local.get(name) or self.rows.scope.get(name)) is None:
            names = listed([known for known in self.rows.scope if known[0] != "\0"], name)
            raise ProgramError(f"The variable {quoted(name[:60])} is not defined here. There are {names}.")
        return found

    def _integer(self, digits: str) -> Value:
        return Value(f"{whole_number(digits)}::BIGINT", v.INTEGER)

    def _float(self, digits: str) -> Value:
        if math.isinf(float(digits)):
            raise ProgramError(f"The float {digits[:30]} is too large.")
        return Value(f"'{float(digits)}'::DOUBLE", v.FLOAT)

    def _text(self, text: str) -> Value:
        return v.string(text)

    def _boolean(self, word: str) -> Value:
        return Value(word, v.BOOLEAN)

    def _null(self) -> Value:
        return v.NOTHING

    def _list(self, *items: Syntax) -> Value:
        return v.listed_values([self.value(item) for item in items])

    def _map(self, *entries: Syntax) -> Value:
        return v.mapped({entry.children[0]: self.value(entry.children[1]) for entry in entries})

    def _map_projection(self, variable: Syntax, *picks: Syntax) -> Value:
        of, entries = self.value(variable), dict[str, Value]()
        for pick in sorted(picks, key=lambda pick: pick.data != "star"):
            if pick.data == "star":
                keys = self._apply("properties", of).kind.keys
                entries |= {key: self._property(variable, key) for key in keys}
            elif pick.data == "picked":
                entries[pick.children[0]] = self._property(variable, pick.children[0])
            else:
                entries[pick.children[0]] = self.value(pick.children[1] if pick.data == "entry" else pick)
        found = v.mapped(entries, "properties" if made("star") in picks else "map")
        return Value(fill("CASE WHEN {0} IS NOT NULL THEN {1} END", of.sql, found.sql), found.kind)

    def _or(self, *parts: Syntax) -> Value:
        return Value(f"({' OR '.join(map(self.truth, parts))})", v.BOOLEAN)

    def _and(self, *parts: Syntax) -> Value:
        return Value(f"({' AND '.join(map(self.truth, parts))})", v.BOOLEAN)

    def _xor(self, *parts: Syntax) -> Value:
        return Value(f"(({' + '.join(f'({self.truth(part)})::INT' for part in parts)}) % 2 = 1)", v.BOOLEAN)

    def _not(self, part: Syntax) -> Value:
        return Value(f"(NOT {self.truth(part)})", v.BOOLEAN)

    def _is_null(self, part: Syntax, negated: str | None) -> Value:
        return Value(f"(({self.value(part).sql}) IS {'NOT ' * bool(negated)}NULL)", v.BOOLEAN)

    def _compare(self, *parts: Syntax) -> Value:
        pairs = zip(pairwise(map(self.value, parts[::2])), parts[1::2], strict=True)
        tests = (v.compared(left, sign.children[0], right) for (left, right), sign in pairs)
        return Value(f"({' AND '.join(tests)})", v.BOOLEAN)

    def _among(self, part: Syntax, among: Syntax) -> Value:
        value, name = self.value(part), self.rows.store.name("x")
        if among.data == "list":
            items = [self.value(item) for item in among.children]
            if items and value.kind in (v.STRING, v.INTEGER) and all(i.kind == value.kind for i in items):
                return Value(f"({value.sql} IN ({', '.join(item.sql for item in items)}))", v.BOOLEAN)
            return Value(f"({' OR '.join(v.compared(value, '=', i) for i in items) or 'false'})", v.BOOLEAN)
        whole = self._as_list(among)
        equal = v.compared(value, "=", Value(name, whole.kind.item, stored=whole.stored))
        if value.kind == whole.kind.item and value.kind in (v.STRING, v.INTEGER, v.NODE, v.EDGE):
            unknown = "{1} IS NULL OR len({1}) > CASE WHEN {0} IS NULL THEN 0 ELSE list_count({1}) END"
            test = f"CASE WHEN list_contains({{1}}, {{0}}) THEN true WHEN {unknown} THEN NULL ELSE false END"
            return Value(fill(test, value.sql, whole.sql), v.BOOLEAN)
        return Value(v.any_true(f"list_transform({whole.sql}, lambda {name}: {equal})"), v.BOOLEAN)

    def _operator(self, left: Syntax, sign: Syntax, right: Syntax) -> Value:
        return self._apply("".join(sign.children), self.value(left), self.value(right))

    def _negative(self, part: Syntax) -> Value:
        return self._apply("negative", self.value(part))

    def _property(self, part: Syntax, key: str) -> Value:
        of = self.value(part)
        if of.kind in (v.NODE, v.EDGE):
            return self.rows.store.property(of, key)
        if of.kind.name in ("map", "properties", "null"):
            return v.field(of, key)
        if f".{key}" not in SCALARS or of.kind not in (v.DATE, v.DATETIME):
            raise ProgramError(f"The property {quoted(key[:60])} of a {of.kind.name} is not covered.")
        return self._apply(f".{key}", of)

    def _has(self, part: Syntax, labels: Syntax) -> Value:
        # In `n:A:B`, the second label is asked of `n` too.
        if part.data == "has":
            return self._and(part, made("has", self._subject(part), labels))
        of = self.value(part)
        if of.kind not in (v.NODE, v.EDGE):
            return Value(v.need(of, v.NODE, "A label") + "::BOOLEAN", v.BOOLEAN)

        def test(tree: Syntax) -> str:
            if tree.data in ("label", "either"):
                return f"({' OR '.join(self.rows.store.has_label(of, name) for name in tree.children)})"
            joined = (" OR " if tree.data == "any_label" else " AND ").join(map(test, tree.children))
            return f"({'NOT ' * (tree.data == 'not_label')}{joined})"

        return Value(test(labels), v.BOOLEAN)

    def _subject(self, tree: Syntax) -> Syntax:
        return self._subject(tree.children[0]) if tree.data == "has" else tree

    def _as_list(self, tree: Syntax) -> Value:
        found = self.value(tree)
        kind = v.list_of(found.kind.item)
        return replace(found, sql=v.cast(found, kind), kind=kind)

    def _index(self, part: Syntax, index: Syntax) -> Value:
        if index.data == "text":
            return self._property(part, index.children[0])
        of = self.value(part)
        if of.kind.name not in ("list", "null"):
            raise ProgramError(f"A computed key or an index on a {of.kind.name} is not covered.")
        at = v.need(self.value(index), v.INTEGER, "An index")
        sql = fill("{0}[{1} + ({1} >= 0)::INT]", v.cast(of, v.list_of(of.kind.item)), at)
        return Value(sql, of.kind.item, stored=of.stored)

    def _slice(self, part: Syntax, start: Syntax | None, stop: Syntax | None) -> Value:
        of = self._as_list(part)
        ends = [
            v.need(self.value(end), v.INTEGER, "A slice") if end else default
            for end, default in ((start, "0"), (stop, str(2**40)))
        ]
        place = "CASE WHEN {N} < 0 THEN greatest(len({0}) + {N}, 0) ELSE {N} END"
        template = f"{{0}}[{place.replace('{N}', '{1}')} + 1 : {place.replace('{N}', '{2}')}]"
        return Value(fill(template, of.sql, *ends), of.kind)

    def _case(self, subject: Syntax | None, *parts: Syntax) -> Value:
        *whens, otherwise = parts
        tests = [when.children[0] for when in whens]
        if subject:
            tests = [made("compare", subject, made("comparison", "="), test) for test in tests]
        results = [self.value(when.children[1]) for when in whens]
        last = self.value(otherwise) if otherwise else v.NOTHING
        kind = v.common(result.kind for result in (*results, last))
        arms = (f"WHEN {self.truth(t)} THEN {v.cast(r, kind)}" for t, r in zip(tests, results, strict=True))
        return Value(f"(CASE {' '.join(arms)} ELSE {v.cast(last, kind)} END)", kind)

    def _count_all(self) -> Value:
        return self._function("count", False)

    def _function(self, name: str, distinct: bool, *arguments: Syntax) -> Value:
        if name in AGGREGATES or distinct:
            raise ProgramError(
                f"{name if name in AGGREGATES else 'DISTINCT'} cannot be used here. "
                "Aggregate in the items of a WITH or a RETURN, and then use the result."
            )
        if name in ("size", "exists") and [argument.data for argument in arguments] == ["pattern_test"]:
            patterns = made("patterns", made("pattern", None, arguments[0].children[0]))
            return self.value(made("subquery", "count" if name == "size" else name, patterns, None))
        if name == "exists" and [argument.data for argument in arguments] == ["property"]:
            return self._is_null(arguments[0], "not")
        return self._apply(name, *map(self.value, arguments))

    def _over(self, variable: Syntax, source: Syntax) -> tuple[str, Value, Expressions]:
        """The list, its variable, and what compiles expressions on that."""
        whole = self._as_list(source)
        item = Value(self.rows.store.name("x"), whole.kind.item, stored=whole.stored)
        repeats, sql = (*self.repeats, f"len({whole.sql})"), whole.sql
        if self.repeats:
            sql = fill(
                "CASE WHEN {1} > {2} THEN {3} ELSE {0} END",
                sql,
                " * ".join(repeats),
                str(MOST_ITEMS),
                TOO_LONG,
            )
        return sql, item, replace(self._with(variable, item), repeats=repeats)

    def _with(self, variable: Syntax, value: Value) -> Expressions:
        name = variable.children[0]
        known = {tree: found for tree, found in self.known.items() if name not in variables(tree)}
        return replace(self, known=known, local={**self.local, name: value})

    def _comprehension(
        self, variable: Syntax, source: Syntax, where: Syntax | None, body: Syntax | None
    ) -> Value:
        sql, item, inner = self._over(variable, source)
        if where:
            sql = f"list_filter({sql}, lambda {item.sql}: {inner.truth(where)})"
        result = inner.value(body) if body else item
        kind = v.list_of(result.kind)
        return Value(f"list_transform({sql}, lambda {item.sql}: {result.sql})::{kind.sql}", kind)

    def _quantifier(self, word: str, variable: Syntax, source: Syntax, where: Syntax) -> Value:
        sql, item, inner = self._over(variable, source)
        truths = f"list_transform({sql}, lambda {item.sql}: {'NOT ' * (word == 'all')}{inner.truth(where)})"
        if word == "single":
            hits = "len(list_filter({0}, lambda t: t))"
            one = f"CASE WHEN {hits} > 1 THEN false WHEN list_count({{0}}) = len({{0}}) THEN {hits} = 1 END"
            return Value(fill(one, truths), v.BOOLEAN)
        return Value(f"({'NOT ' * (word != 'any')}{v.any_true(truths)})", v.BOOLEAN)

    def _reduce(self, total: Syntax, first: Syntax, variable: Syntax, source: Syntax, body: Syntax) -> Value:
        if len(self.repeats) > 2:
            raise ProgramError("reduce is nested too deeply.")
        (sql, item, inner), start, name = (
            self._over(variable, source),
            self.value(first),
            self.rows.store.name("x"),
        )
        # list_reduce wants a total of the items' type, so each holds both.
        item_held, kind = replace(item, sql=f"struct_extract({item.sql}, 'item')"), start.kind
        for _ in range(3):
            held = Value(f"struct_extract({name}, 'total')", kind)
            step = inner._with(variable, item_held)._with(total, held).value(body)
            if (wider := v.common([kind, step.kind])) == kind:
                break
            kind = wider
        else:
            raise ProgramError("A reduce whose type changes at each step is not covered.")
        pack = f"struct_pack(item := {{0}}::{item.kind.sql}, total := {{1}}::{kind.sql})"
        items = f"list_transform({sql}, lambda {item.sql}: {fill(pack, item.sql, 'NULL')})"
        folded = f"lambda {name}, {item.sql}: {fill(pack, 'NULL', step.sql)}, {fill(pack, 'NULL', start.sql)}"
        return Value(f"struct_extract(list_reduce({items}, {folded}), 'total')", kind)
