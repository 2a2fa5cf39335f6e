"""Turns the algorithms that a query reads as tables into the programs that compute them."""

from __future__ import annotations

from dataclasses import dataclass, field

from sqlglot import exp

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.computed import ANY_DEPTH, CYCLES, FIGURES, Computed
from graphwright.graph_tools.query.mending.scope import conjuncts
from graphwright.graph_tools.query.mending.sqlite_forms import translated
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.tables import INPUTS
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.sql.checking import stored_tables
from graphwright.graph_tools.query.sql.naming import snake
from graphwright.graph_tools.query.sql.provenance import sources_of
from graphwright.graph_tools.query.sql.tables import View

_TURNED = "SELECT target_name AS source_name, source_name AS target_name, hops FROM input1"


@dataclass
class Rewriter:
    """For one query."""

    computed: Computed
    inputs: dict[str, Program] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)

    def rewritten(self, text: str) -> exp.Query:
        query = translated(self.computed.guide, text)
        for table in stored_tables(query):
            name = table.this.name.lower() if table.this else ""
            view = self.computed.guide.catalog.find(name) if isinstance(table.this, exp.Identifier) else None
            if view and self.computed.either_way(view) != view.name and _starts_from_an_end(query, view):
                _rename(table, name, self.computed.either_way(view))
            elif not view and (program := self._program(name, table)):
                _rename(table, name, self._slot(program))
        self.assumptions += [
            both_ways(relation)
            for relation in self.computed.mutual
            if any(table.name.startswith((snake(relation), "input")) for table in stored_tables(query))
        ]
        return query

    def _slot(self, program: Program) -> str:
        slot = next((s for s in INPUTS if self.inputs.setdefault(s, program) == program), None)
        if slot is None:
            raise ProgramError(f"A query can use at most {len(INPUTS)} paths and figures.")
        return slot

    def _program(self, name: str, table: exp.Table) -> Program | None:
        chain = self.computed.chain
        relation, among = (chain.relation, chain.node_type) if chain else (None, None)
        direction = self.computed.direction(relation)
        if name.endswith(ANY_DEPTH):
            graph, wanted = self.computed.guide.graph, name.removesuffix(ANY_DEPTH)
            named = next((each for each in graph.relation_names if snake(each) == wanted), None)
            return self._at_any_depth(named, table) if named else None
        if name == CYCLES:
            return call("cycles", relation)
        if name not in FIGURES:
            return None
        return call(name, call("nodes", among), relation, *[direction] * (name == "pagerank"))

    def _at_any_depth(self, relation: str, table: exp.Table) -> Program:
        """From the one node that the query names, if it does: all pairs are too many in a large graph."""
        direction = self.computed.direction(relation)
        if start := self._fixed(table, "source_name"):
            return call("distances", start, relation, direction)
        if end := self._fixed(table, "target_name"):
            return call(
                "sql", _TURNED, call("distances", end, relation, "in" if direction == "out" else "both")
            )
        among = next((c.node_type for c in self.computed.guide.chains if c.relation == relation), None)
        return call("distances", call("nodes", among), relation, direction)

    def _fixed(self, table: exp.Table, column: str) -> Program | None:
        select = table.parent_select
        for test in conjuncts(select.args.get("where")) if select else ():
            if isinstance(test, exp.EQ) and test.expression.is_string and test.this.name.lower() == column:
                match = self.computed.guide.graph.name_index.find(test.expression.name)
                if _table_of(test.this) is table and match.exact and len(match.nodes) == 1:
                    return call("retrieve", test.expression.name)
        return None


def both_ways(relation: str) -> str:
    return f"{quoted(relation)} was taken to hold both ways. --directed says that it does not."


def _starts_from_an_end(query: exp.Query, view: View) -> bool:
    """Whether a mutual link has to be seen from both ends. A total or a list of the links takes each once."""
    if len(list(query.find_all(exp.Table, exp.Select))) > 2:
        return True
    ends = {"source", "target", *(column.name.lower() for column in view.shown[:2])}
    used = [column for column in query.find_all(exp.Column) if column.name.lower() in ends]
    listed = [each.unalias() for each in query.selects]
    are_listed = all(any(column is each for each in listed) for column in used)
    return bool(used) and not (
        len(used) == 2 and are_listed and not any(query.find_all(exp.Group, exp.Where))
    )


def _rename(table: exp.Table, old: str, new: str) -> None:
    table.set("alias", table.args.get("alias") or exp.TableAlias(this=exp.to_identifier(old)))
    table.set("this", exp.to_identifier(new))


def _table_of(column: exp.Expr) -> exp.Table | None:
    """Where the query says which table a column is of, or has only one."""
    if not isinstance(column, exp.Column) or column.parent_select is None:
        return None
    sources = sources_of(column.parent_select)
    meant = (
        [s for s in sources if s.alias_or_name.lower() == column.table.lower()] if column.table else sources
    )
    return meant[0] if len(meant) == 1 and isinstance(meant[0], exp.Table) else None
