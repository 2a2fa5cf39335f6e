"""A line list's cases as a spread in intervals: as it stands, or as it stood at an earlier interval."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.diffusion.timing import Clock
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.records import MAX_INTERVAL, Listing, Run
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.text import in_quotes

_USUAL_INTERVALS = 200
# A list of cases may keep a few rows that were ruled out. More of them make it a list of a population.
_MOST_RULED_OUT = 0.2


@dataclass(frozen=True, eq=False)
class CaseTable:
    """A row for each case. A time that is not known is infinite."""

    graph: Graph
    ids: NDArray[np.object_]
    infectors: NDArray[np.object_]
    """An id, or empty text."""
    onset: Floats
    others: Mapping[str, Floats]
    """Times such as that of the report, from which a missing onset can be estimated."""
    end: Floats
    ended: NDArray[np.bool_]
    """Whether the case is over, though its end may have no time."""
    ruled_out: list[str]
    column: str
    """That of the onsets."""
    dated: bool
    recoveries: bool
    fades: bool
    own: bool
    """Whether the graph was made from this table, and so holds its later cases too."""
    made_of_it: bool
    """Whether its edges too are only the table's infectors. Then no node stands for the people at risk."""

    def run(self, length: float | None = None, until: int | None = None) -> Run:
        """Interval 0 holds the first onset. With `until`, it is as if the table ended with that interval."""
        origin = float(self.onset.min())
        if length is None:
            span = self._present - origin
            length = span / 20 if 0 < span < 1 else float(max(1, math.ceil(span / _USUAL_INTERVALS)))
        if not length > 0 or (self._present - origin) / length > MAX_INTERVAL:
            raise InputError(f"Intervals of {length:g} would be over {MAX_INTERVAL:,}. Make them longer.")
        table = self if until is None else self._before(origin + (until + 1 - 1e-9) * length)
        graph, present = table._with_every_case(), table._present
        onset, end = table._estimated(origin, present)
        first, last = (np.floor((times - origin) / length + 1e-9) for times in (onset, end))
        last, count = np.maximum(last, first + 1), int((present - origin) / length + 1e-9) + 1
        rows_of, told = graph.name_index.rows_of_ids, table.infectors != ""
        rows = rows_of(table.ids.tolist())
        pairs = np.column_stack([rows_of(table.infectors[told].tolist()), rows[told]])
        unlisted = np.setdiff1d(pairs[:, 0], rows)
        listing = Listing(
            graph,
            partial(self.run, length),
            pairs,
            unlisted,
            rows[np.isinf(table.onset)],
            self.made_of_it or (self if self.own else table)._is_whole_graph(),
            self.fades,
            tuple(table._notes(graph, len(unlisted))),
        )
        snapshots = {k: np.unique(rows[(first <= k) & (k < last)]) for k in range(count)}
        return Run(
            "events",
            snapshots,
            Clock(origin, length, present, self.dated, self.column),
            self.recoveries,
            listing,
        )

    @property
    def _known(self) -> Floats:
        """When each row can first have been written."""
        hints = np.min([self.end, *self.others.values()], axis=0)
        return np.where(np.isfinite(self.onset), self.onset, np.where(np.isfinite(hints), hints, -np.inf))

    @property
    def _present(self) -> float:
        return float(max(self._known.max(), self.end[np.isfinite(self.end)].max(initial=-np.inf)))

    def _before(self, limit: float) -> CaseTable:
        kept = self._known < limit

        def seen(times: Floats) -> Floats:
            return np.where(times < limit, times, np.inf)[kept]

        return replace(
            self,
            ids=self.ids[kept],
            infectors=self.infectors[kept],
            onset=self.onset[kept],
            others={name: seen(times) for name, times in self.others.items()},
            end=seen(self.end),
            ended=(self.ended & (np.isinf(self.end) | (self.end < limit)))[kept],
        )

    def _estimated(self, origin: float, present: float) -> tuple[Floats, Floats]:
        """A missing time is another of its row, moved by the usual delay. The steadiest delay comes first."""
        onset, dated, delays = self.onset.copy(), np.isfinite(self.onset), []
        for times in (*self.others.values(), self.end):
            both = dated & np.isfinite(times)
            gaps = times[both] - onset[both]
            delays.append((gaps.std(), np.median(gaps), times) if both.any() else (np.inf, 0.0, times))
        for _, delay, times in sorted(delays, key=lambda each: each[0]):
            onset = np.where(np.isinf(onset), times - delay, onset)
        onset[np.isinf(onset)] = np.median(self.onset[dated])
        onset = np.minimum(onset, self.end).clip(origin, present)
        lasting = delays[-1][1] if np.isfinite(delays[-1][0]) else np.inf
        return onset, np.where(
            self.ended & np.isinf(self.end), np.minimum(onset + lasting, present), self.end
        )

    def _with_every_case(self) -> Graph:
        """New nodes come in the order of time, so that their rows are the same wherever the table is cut."""
        order, graph = np.argsort(self._known, kind="stable"), self.graph
        mentions = map(str, np.column_stack([self.infectors, self.ids])[order].flat)
        named = list(dict.fromkeys(filter(None, mentions)))
        if not (new := [named[at] for at in np.flatnonzero(graph.name_index.rows_of_ids(named) < 0)]):
            return graph
        return replace(
            graph,
            ids=pa.concat_arrays([graph.ids, pa.array(new, graph.ids.type)]),
            names=pa.concat_arrays([graph.names, pa.array(new, graph.names.type)]),
            node_types=np.pad(graph.node_types, (0, len(new))),
            node_attributes={
                name: pa.concat_arrays([cells, pa.nulls(len(new), cells.type)])
                for name, cells in graph.node_attributes.items()
            },
            out_offsets=np.pad(graph.out_offsets, (0, len(new)), "edge"),
            in_offsets=np.pad(graph.in_offsets, (0, len(new)), "edge"),
        )

    def _is_whole_graph(self) -> bool:
        size = self.graph.node_count
        spared = self.ruled_out if len(self.ruled_out) <= _MOST_RULED_OUT * size else []
        rows = self.graph.name_index.rows_of_ids(
            [*map(str, self.ids), *filter(None, map(str, self.infectors)), *spared]
        )
        return len(np.unique(rows[rows >= 0])) == size

    def _notes(self, graph: Graph, unlisted: int) -> Iterator[str]:
        if count := int(np.isinf(self.onset).sum()):
            yield f"The onset of {counted(count, 'case')} is not given, and is estimated."
        if count := int((self.ended & np.isinf(self.end)).sum()):
            yield f"The end of {counted(count, 'case')} has no usable time, and is estimated."
        if self.fades:
            yield "The table has no times of recovery, so a case with no recorded end counts as infected."
        if new := graph.node_count - self.graph.node_count:
            example = in_quotes(graph.ids_of(np.array([self.graph.node_count]))[0][:60])
            yield f"The graph lacks {counted(new, 'case')}, such as {example}. They have no known contacts."
        if unlisted:
            yield f"The table names {counted(unlisted, 'infector')} with no row. They count as immune."
