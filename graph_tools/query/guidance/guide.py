"""One graph's tables, join paths and contents, and the part of them that a question needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property, lru_cache

from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.chains import Chain, chains_of
from graphwright.graph_tools.query.guidance.contents import Contents, Place
from graphwright.graph_tools.query.guidance.describing import create_table
from graphwright.graph_tools.query.guidance.paths import JoinPaths
from graphwright.graph_tools.query.sql.catalogs import catalog_of
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.query.sql.tables import View
from graphwright.graph_tools.stemming import stem

_MOST_COLUMNS = 40
_MOST_TABLES = 60


@lru_cache(20_000)
def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words_of(text)))


class Guide:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.catalog = graph, catalog_of(graph)
        self.contents = Contents(self.catalog)
        self._line = cache(lambda view: create_table(self.catalog, view))

    @cached_property
    def paths(self) -> JoinPaths:
        return JoinPaths(self.catalog)

    @cached_property
    def chains(self) -> list[Chain]:
        return chains_of(self.graph)

    @cached_property
    def _words(self) -> set[str]:
        names = (name for view in self.catalog.shown for name in (view.name, *view.columns))
        return {form for name in names for word in words_of(name) for form in (word, f"{word}s")}

    def values_in(self, question: str) -> dict[str, list[Place]]:
        return self.contents.named_in(question, skip=self._words)

    def lines(self, tables: Iterable[str], question: str) -> list[str]:
        """Of a very wide table, only the keys and the columns nearest to the question."""
        lines = []
        for view in map(self.catalog.tables.__getitem__, tables):
            if len(view.shown) <= _MOST_COLUMNS:
                lines.append(self._line(view))
                continue
            asked = stems(question)
            ranked = sorted(view.shown, key=lambda c: (c.attribute is not None, -len(stems(c.name) & asked)))
            kept = ranked[:_MOST_COLUMNS]
            lines.append(
                create_table(self.catalog, view, [column for column in view.shown if column in kept])
            )
        return lines

    def everything(self, characters: int) -> list[str] | None:
        """All the tables, if they can be described in this much text."""
        tables = [view.name for view in self.catalog.shown]
        fits = len(tables) <= _MOST_TABLES and sum(map(len, self.lines(tables, ""))) <= characters
        return tables if fits else None

    def by_relevance(self, question: str, nearness: Mapping[str, float]) -> list[str]:
        """`nearness` says how near the question comes in meaning to each of the graph's labels."""
        asked = stems(question)
        holding = {place.table for places in self.values_in(question).values() for place in places[:3]}

        def relevance(view: View) -> float:
            own = stems(view.name)
            columns = [
                max(
                    len(stems(c.name) & asked) / len(stems(c.name)),
                    nearness.get(c.attribute or c.relation or "", 0),
                )
                for c in view.shown
                if stems(c.name) and (c.attribute or c.relation)
            ]
            named = max(len(own & asked) / max(1, len(own)), nearness.get(view.label, 0))
            return 2 * named + 2 * (view.name in holding) + sum(sorted(columns)[-2:])

        return [view.name for view in sorted(self.catalog.shown, key=relevance, reverse=True)]

    def joined(self, wanted: Collection[str], characters: int, question: str) -> list[str]:
        """As many of the tables as fit, in order, each with those that join it to the ones before."""
        chosen: list[str] = []
        for table in list(wanted)[:_MOST_TABLES]:
            between = [hop.end for hop in (self.paths.path(chosen, table) or [])[:-1]] if chosen else []
            more = list(dict.fromkeys([*chosen, *(between if len(between) <= 3 else ()), table]))
            if not chosen or sum(map(len, self.lines(more, question))) <= characters:
                chosen = more
        return [view.name for view in self.catalog.shown if view.name in chosen]
