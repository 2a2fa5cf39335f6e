"""Lets a model take a mutual relation as listed from both ends, though the graph has each pair once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.sqlite_forms import translated
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.catalog import EITHER_WAY
from graphwright.graph_tools.query.sql.checking import stored_tables
from graphwright.graph_tools.query.sql.naming import snake
from graphwright.graph_tools.query.sql.tables import View


@dataclass(frozen=True)
class Mutual:
    guide: Guide
    relations: Sequence[str]
    """Those that are taken to hold both ways, though the graph does not say so."""

    def lines(self, tables: Iterable[str], question: str) -> list[str]:
        """A mutual relation is shown from both ends, under its plain name."""
        names = [self._either_way(self.guide.catalog.tables[table]) for table in tables]
        return [line.replace(f"{EITHER_WAY} (", " (", 1) for line in self.guide.lines(names, question)]

    def rewritten(self, text: str) -> exp.Query:
        query = translated(self.guide, text)
        for table in stored_tables(query):
            name = table.this.name.lower() if table.this else ""
            view = self.guide.catalog.find(name) if isinstance(table.this, exp.Identifier) else None
            if view and self._either_way(view) != view.name and _starts_from_an_end(query, view):
                _rename(table, name, self._either_way(view))
        return query

    def assumed_in(self, query: exp.Query) -> list[str]:
        names = [table.name for table in stored_tables(query)]
        return [both_ways(r) for r in self.relations if any(name.startswith(snake(r)) for name in names)]

    def _either_way(self, view: View) -> str:
        name = view.name.removesuffix(EITHER_WAY) + EITHER_WAY
        is_mutual = self.guide.graph.directed is False or view.label in self.relations
        return (
            name if view.holds == "edges" and is_mutual and name in self.guide.catalog.tables else view.name
        )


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
