"""Reads a line list: which column plays which role, and the table of cases that they make."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.line_list import CaseTable
from graphwright.graph_tools.forecasting.records import rows_of
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.case_cells import (
    BLANKS,
    UNKNOWN,
    ids_in,
    is_like,
    matches_in,
    texts_in,
    times_in,
)
from graphwright.graph_tools.io.case_statuses import OVER, check_results, reconciled, status_columns, verdicts
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.records import NODE_COLUMNS, Records
from graphwright.graph_tools.progress import log
from graphwright.graph_tools.query.operations.base import quoted

ROLES = ("node", "onset", "end", "status", "outcome", "infector")

_INFECTED = ("infected_at", "infection_time", "infection_date", "date_infected", "infected")
# Each is some usual names and a pattern. Onset comes before infection, since a case is infectious from then.
_ONSETS = (
    (("time_infected",), "^$"),
    (("onset", "onset_date", "date_of_onset", "date_onset", "symptom_onset"), "onset"),
    (_INFECTED, "infect"),
    (("time", "date", "timestamp", "day", "start"), "^$"),
    *(((), pattern) for pattern in ("symptom|illness|sick", "diagnos|confirm", "report|notif")),
)
_OTHER_TIMES = "infect|symptom|diagnos|confirm|report|notif|hospitali|admi[st]"
_DEATH = "death|died|dead|deceas"
_ENDS = f"recover|remov|cured|discharg|outcome|^end$|{_DEATH}"
_ANYONE = f"hospitali|admi[st]|discharg|outcome|{_DEATH}"
_INFECTOR = r"^(id )?(infector|infected by|source case|infecting case|source of infection)( case)?( id)?$"
_NO_MOMENT = r"duration|period|length|delay|infector|source|\b(by|id|is|has|age|days|rate|cause|place)\b"
_MOMENT = r"date|time|\b(dt|t|day|week|at|on)\b"
_OUTCOME = r"outcome|^(vital |health |patient |current |case )?(status|state)$"

_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
_ONGOING = r"^(active|ongoing|ill|sick|(still|under|in) .*|hospitali[sz]ed|isolated|pending)$"
_UNDECIDED = r"^(alive|living|unknown|missing|\?|-|)$"
# More ends than this share before their onsets are no slips of the pen, but the wrong column.
_MOST_SLIPS = 0.1
# A table may be one of everyone if more of its rows show no sign of infection, or it has more of the nodes.
_MOST_UNDATED, _MOST_NODES = 0.34, 0.9


@dataclass(frozen=True)
class LineList:
    """An event table, with how to read it: `LineList("cases.csv", {"onset": "fever_date"}, ["confirmed"])`.

    `source` is a file, a data frame or a list of rows, or None for the graph's own nodes. `columns` names the
    column of a role (node, onset, end, status, outcome or infector), or "none". Several ends have commas
    between them. `cases` lists the statuses that mean a case, and any other then means none.
    """

    source: Any = None
    columns: Mapping[str, str] = field(default_factory=dict)
    cases: Sequence[str] = ()


def own_records(graph: Graph, how: LineList) -> Records | None:
    """The nodes and their attributes, if those say when each fell ill."""
    attributes = {name: cells for name, cells in graph.node_attributes.items() if name != "node"}
    if "onset" not in how.columns and not any(
        is_like(name, "onset|infect")
        and not is_like(name, _NO_MOMENT)
        and (pa.types.is_temporal(cells.type) or is_like(name, f"{_MOMENT}|^onset$"))
        for name, cells in attributes.items()
    ):
        return None
    table = pa.table({"node": graph.ids, **attributes})
    # A node that is only an edge's end had no row.
    rows = [row for row in table.to_pylist() if sum(cell is not None for cell in row.values()) > 1]
    return Records(
        "The graph's nodes", table.column_names, rows, lambda n: f"The node {quoted(rows[n]['node'])}"
    )


def case_table(graph: Graph, records: Records, how: LineList, *, own: bool) -> CaseTable:
    chosen = _chosen(records, how)
    statuses = chosen.get("status", status_columns(records))
    said = verdicts(records, statuses, how.cases)
    free = [name for name in records.columns if name not in statuses]
    onset = next(iter(chosen.get("onset", ())), None) or _onset_column(records, free, statuses)
    free = [name for name in free if name != onset]
    infector = chosen.get("infector", [name for name in free if is_like(name, _INFECTOR)])[:1]
    times, dated = times_in(records, [onset])
    endings = [
        name for name in free if is_like(name, _ENDS) and not is_like(name, _NO_MOMENT.replace("is|has|", ""))
    ]
    ends = chosen.get("end", [name for name in endings if _holds_times(records, name, dated=dated)])
    times, dated = times_in(records, [onset, *ends])
    others = {}
    for name in free:
        if (
            name not in ends
            and is_like(name, _OTHER_TIMES)
            and not is_like(name, _NO_MOMENT)
            and (dated or is_like(name, _MOMENT))
        ):
            with suppress(InputError):
                others[name] = times_in(records, [onset, name])[0][name]
    outcomes = [name for name in records.columns if name in endings or is_like(name, _OUTCOME)]
    outcomes = chosen.get("outcome", [name for name in outcomes if name not in (onset, *ends)])
    over = {name: matches_in(records, name, OVER) for name in outcomes}
    for name in outcomes:
        if is_like(name, _ENDS) and not is_like(name, "outcome"):
            over[name] |= np.isin(texts_in(records, name), list(_YES))
        for end in (end for end in ends if is_like(end, "outcome")):
            times[end][matches_in(records, name, _ONGOING)] = np.inf
    never, start = np.full(len(records.rows), np.inf), times[onset]
    end = np.min([never, *(times[name] for name in ends)], axis=0)
    ended = np.any([np.isfinite(end), *over.values()], axis=0)
    for name in (name for name in outcomes if is_like(name, "outcome")):
        for row in np.flatnonzero(
            ~ended & (said >= 0) & ~matches_in(records, name, f"{_ONGOING}|{_UNDECIDED}")
        )[:1]:
            raise InputError(
                f"{records.place(int(row))}: the {name} {quoted(texts_in(records, name)[row][:40])} may or "
                "may not end the case. Write died, recovered or ongoing, or give --case-columns outcome=none."
            )
    outcomes = [name for name in outcomes if over[name].any()]
    node = next(iter(chosen.get("node", ())), None) or _node_column(
        graph, records, [*times, *others, *infector]
    )
    ids, infectors = (np.array(ids_in(records, name), object) for name in (node, "".join(infector)))
    infectors[(infectors == ids) | np.isin([each.lower() for each in infectors], list(BLANKS | UNKNOWN))] = ""

    said = reconciled(records, statuses, ids, start, said)
    named = sum(bool(each) for each in ids_in(records, "".join(infector)))
    made_of_it = own and bool(infector) and graph.edge_count <= named
    _check_infectors(None if made_of_it else graph, records, ids, infectors)

    # In a table of everyone, a blank onset means never. In one of cases, it means that it is not known.
    hints = [cells for name, cells in (others | times).items() if not is_like(name, _ANYONE)]
    signs = np.isfinite(np.min([start, *hints], axis=0)) | (infectors != "")
    signs |= np.isin(ids.astype(str), infectors[infectors != ""].astype(str))
    if np.mean(~signs & (said == 0)) <= _MOST_UNDATED:
        part = is_like(onset, "onset") and len(ids) < _MOST_NODES * graph.node_count and not own
        signs |= ended | np.isfinite(np.min([never, *others.values()], axis=0))
        signs |= (part or made_of_it or is_like(node, "case")) & (ids != "")
    rows = np.flatnonzero((said > 0) | ((said == 0) & signs))
    if not np.isfinite(start[rows]).any():
        raise InputError(f"{records.origin}: there are no cases with a time in {onset}.")
    early = rows[np.isfinite(start[rows]) & (end[rows] < start[rows])]
    if len(early) > _MOST_SLIPS * np.isfinite(end[rows]).sum():
        raise InputError(f"{records.place(int(early[0]))}: this node recovers before it is infected.")
    end[early] = np.inf
    _check_ids(graph, records, rows, ids[rows].tolist())
    spare = [name for name in free if name not in (node, *times, *others, *infector, *outcomes)]
    if not statuses and "status" not in chosen:
        check_results(records, spare, rows)
    unused = _unused_dates(records, spare, onset, ask="end" not in chosen) if dated else []
    roles = zip(ROLES, ([node], [onset], ends, statuses, outcomes, infector), strict=True)
    played = [f"{role} {' and '.join(map(quoted, names))}" for role, names in roles if names]
    log.info(
        f"{records.origin}: {counted(len(rows), 'case')} in {counted(len(ids), 'row')}. The columns are: "
        f"{', '.join(played)}. --case-columns changes them."
        + f" These dates are not used: {', '.join(map(quoted, unused))}."
        * bool(unused)
    )
    return CaseTable(
        graph,
        ids[rows],
        infectors[rows],
        start[rows],
        {name: cells[rows] for name, cells in others.items()},
        end[rows],
        ended[rows],
        ids[said < 0].tolist(),
        onset,
        dated,
        recoveries=bool(ends or outcomes),
        fades=all(is_like(name, _DEATH) for name in ends),
        own=own,
        made_of_it=made_of_it,
    )


def _check_infectors(graph: Graph | None, records: Records, ids: Any, infectors: Any) -> None:
    """A word such as "community" is no person. `graph` is None if it has a node for whatever is named."""
    listed = set(ids)
    letters = set("".join(listed))
    coded = any(map(str.isdigit, letters))
    for row, name in enumerate(infectors):
        like_an_id = name in listed or any(map(str.isdigit, name)) or (coded and set(name) <= letters)
        if name and not like_an_id and (graph is None or graph.name_index.rows_of_ids([name])[0] < 0):
            raise InputError(
                f"{records.place(row)}: the infector {quoted(name[:100])} is no listed case, and may be no "
                "person. Leave the cell blank if the infector is not known, or give that person a row."
            )


def _unused_dates(records: Records, names: list[str], onset: str, *, ask: bool) -> list[str]:
    """A date that only some cases have, and never before the onset, may be their end."""
    unused = []
    for name in names:
        try:
            times, _ = times_in(records, [onset, name])
        except InputError:
            continue
        known, begun = np.isfinite(times[name]), np.isfinite(times[onset])
        after = (times[name] >= times[onset])[known & begun]
        if ask and after.size and after.all() and (begun & ~known).any():
            raise InputError(
                f"{records.origin}: the dates in {name} follow the onsets, and may be when cases ended. "
                f"List all the ends, with commas, as in --case-columns end={name}, or give end=none."
            )
        unused += [name] * bool(known.any())
    return unused


def _chosen(records: Records, how: LineList) -> dict[str, list[str]]:
    chosen = {}
    for role, given in how.columns.items():
        if role not in ROLES:
            raise InputError(f"A column cannot be the {quoted(str(role))}. The roles are {', '.join(ROLES)}.")
        names = [given] if given in records.columns else [] if given == "none" else str(given).split(",")
        chosen[role] = [records.column(name) for name in names]
    return chosen


def _onset_column(records: Records, free: list[str], statuses: Sequence[str]) -> str:
    for usual, pattern in _ONSETS:
        named = [name for name in free if is_like(name, pattern) and not is_like(name, _NO_MOMENT)]
        named = [name for name in named if _holds_times(records, name, dated=False)]
        if found := find_name(free, usual):
            return found
        if named[1:]:
            raise InputError(
                f"{records.origin}: {named[0]} and {named[1]} could each be the onset. Choose one with "
                "--case-columns onset=COLUMN."
            )
        if named:
            return named[0]
    lack = (
        f"{statuses[0]} says who is infected, and no column says when"
        if statuses
        else "there is no column time_infected"
    )
    raise InputError(
        f"{records.origin}: {lack}. Name one with --case-columns onset=COLUMN. The columns are: "
        f"{', '.join(records.columns)}."
    )


def _holds_times(records: Records, name: str, *, dated: bool) -> bool:
    """And not a yes or a no, as `died` may. An empty column may be one for times that are yet to come."""
    kinds = set(texts_in(records, name)) - UNKNOWN - {""}
    if is_like(name, _MOMENT) or not kinds:
        return bool(kinds) or is_like(name, _ENDS)
    flags = kinds <= _YES | _NO and (dated or kinds != {"1"})
    return not flags and 2 * sum(any(map(str.isdigit, kind)) for kind in kinds) >= len(kinds)


def _node_column(graph: Graph, records: Records, besides: list[str]) -> str:
    """One with a usual name that holds the graph's ids, or else the only one that does."""

    def share(name: str) -> float:
        return float(
            np.sum(graph.name_index.rows_of_ids(list(set(ids_in(records, name)))) >= 0) / len(records.rows)
        )

    free = [name for name in records.columns if name not in besides]
    usual = [name for each in NODE_COLUMNS if (name := find_name(free, [each])) and share(name)]
    numbering = [str(number + 1) for number in range(len(records.rows))]
    if usual:
        return max(usual, key=lambda name: (share(name), ids_in(records, name) != numbering))
    found = [name for name in free if share(name) > 0.5]
    return found[0] if len(found) == 1 else records.column(*NODE_COLUMNS)


def _check_ids(graph: Graph, records: Records, rows: Iterable[int], ids: list[str]) -> None:
    """A case may have no known contact. But it is a mistake if all ids are unknown, or one is a near miss."""
    if not (unknown := graph.name_index.rows_of_ids(ids) < 0).any():
        return

    def loosely(node: str) -> str:
        return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", node.casefold().strip())

    near = {loosely(node): node for node in graph.ids.to_pylist()}
    for row, node, lacking in zip(rows, ids, unknown, strict=True):
        if not node:
            raise InputError(f"{records.place(int(row))}: this case has no id.")
        if lacking and loosely(node) in near:
            raise InputError(
                f"{records.place(int(row))}: the node {quoted(node[:100])} is not in the graph, but "
                f"{quoted(near[loosely(node)][:100])} is. Write them alike."
            )
        if unknown.all():
            rows_of(graph, ids, records.place(int(row)))
