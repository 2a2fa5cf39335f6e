"""Reads a line list: which column plays which role, which rows are cases, and their times."""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.forecasting.line_list import CaseTable
from graphwright.graph_tools.forecasting.records import rows_of
from graphwright.graph_tools.graph.build import counted
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.graph.values import compact_dates
from graphwright.graph_tools.io.contents import find_name, words_of
from graphwright.graph_tools.io.dates import iso_dates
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
_STATUS = r"^((is|case|test|lab|pcr|final|epi|infection|current) )*({})$"
_SURE_STATUS = _STATUS.format(
    "status|result|classification|def|definition|infected|positive|sick|ill|confirmed"
)
_MAYBE_STATUS = _STATUS.format("state|type|class|category|case|test|lab|pcr")
_OUTCOME = r"outcome|^(vital |health |patient |current |case )?(status|state)$"

_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
_OVER = r"^(recover(ed|y)?|cured|healed|removed|discharged|released|survived|died|dead|death|deceased|r)$"
_ONGOING = r"^(active|ongoing|ill|sick|(still|under|in) .*|hospitali[sz]ed|isolated|pending)$"
_UNDECIDED = r"^(alive|living|unknown|missing|\?|-|)$"
_PROVISIONAL, _NEGATIVE = "probable|suspect|possible", "^(negative|neg|not detected)$"
_CLASSED = r"^(lab(oratory)? )?(confirmed|probable|suspect(ed)?|possible)( case)?$"
_DISMISSED = r"^(ruled out|discarded|excluded|no(t a|n|t)? case)$"
_CASE = "|".join(
    [
        _CLASSED,
        _OVER,
        "^(1|true|yes|y|positive|pos|detected|infected|i|sick|ill|case|active|hospitali[sz]ed|isolated)$",
    ]
)
_NO_CASE = f"{_DISMISSED}|^(0|false|no|n|negative|neg|not detected|susceptible|s|healthy|uninfected)$"
_BLANKS = {"", "na", "n/a", "nan", "null", "none", "never"}
_UNKNOWN = {"unknown", "missing", "?", "-"}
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
        _like(name, "onset|infect")
        and not _like(name, _NO_MOMENT)
        and (pa.types.is_temporal(cells.type) or _like(name, f"{_MOMENT}|^onset$"))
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
    infector = chosen.get("infector", [name for name in free if _like(name, _INFECTOR)])[:1]
    times, dated = _times(records, [onset])
    endings = [
        name for name in free if _like(name, _ENDS) and not _like(name, _NO_MOMENT.replace("is|has|", ""))
    ]
    ends = chosen.get("end", [name for name in endings if _holds_times(records, name, dated=dated)])
    times, dated = _times(records, [onset, *ends])
    others = {}
    for name in free:
        if (
            name not in ends
            and _like(name, _OTHER_TIMES)
            and not _like(name, _NO_MOMENT)
            and (dated or _like(name, _MOMENT))
        ):
            with suppress(InputError):
                others[name] = _times(records, [onset, name])[0][name]
    outcomes = [name for name in records.columns if name in endings or _like(name, _OUTCOME)]
    outcomes = chosen.get("outcome", [name for name in outcomes if name not in (onset, *ends)])
    over = {name: _matches(records, name, _OVER) for name in outcomes}
    for name in outcomes:
        if _like(name, _ENDS) and not _like(name, "outcome"):
            over[name] |= np.isin(_texts(records, name), list(_YES))
        for end in (end for end in ends if _like(end, "outcome")):
            times[end][_matches(records, name, _ONGOING)] = np.inf
    never, start = np.full(len(records.rows), np.inf), times[onset]
    end = np.min([never, *(times[name] for name in ends)], axis=0)
    ended = np.any([np.isfinite(end), *over.values()], axis=0)
    for name in (name for name in outcomes if _like(name, "outcome")):
        for row in np.flatnonzero(
            ~ended & (said >= 0) & ~_matches(records, name, f"{_ONGOING}|{_UNDECIDED}")
        )[:1]:
            raise InputError(
                f"{records.place(int(row))}: the {name} {quoted(_texts(records, name)[row][:40])} may or "
                "may not end the case. Write died, recovered or ongoing, or give --case-columns outcome=none."
            )
    outcomes = [name for name in outcomes if over[name].any()]
    node = next(iter(chosen.get("node", ())), None) or _node_column(
        graph, records, [*times, *others, *infector]
    )
    ids, infectors = (np.array(_ids(records, name), object) for name in (node, "".join(infector)))
    infectors[
        (infectors == ids) | np.isin([each.lower() for each in infectors], list(_BLANKS | _UNKNOWN))
    ] = ""

    said = _reconciled(records, statuses, ids, start, said)
    named = sum(bool(each) for each in _ids(records, "".join(infector)))
    made_of_it = own and bool(infector) and graph.edge_count <= named
    _check_infectors(None if made_of_it else graph, records, ids, infectors)

    # In a table of everyone, a blank onset means never. In one of cases, it means that it is not known.
    hints = [cells for name, cells in (others | times).items() if not _like(name, _ANYONE)]
    signs = np.isfinite(np.min([start, *hints], axis=0)) | (infectors != "")
    signs |= np.isin(ids.astype(str), infectors[infectors != ""].astype(str))
    if np.mean(~signs & (said == 0)) <= _MOST_UNDATED:
        part = _like(onset, "onset") and len(ids) < _MOST_NODES * graph.node_count and not own
        signs |= ended | np.isfinite(np.min([never, *others.values()], axis=0))
        signs |= (part or made_of_it or _like(node, "case")) & (ids != "")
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
        _check_results(records, spare, rows)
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
        fades=all(_like(name, _DEATH) for name in ends),
        own=own,
        made_of_it=made_of_it,
    )


def status_columns(records: Records) -> list[str]:
    """Those that say whether a row is a case, by their name or by what they hold."""
    found = []
    for name in records.columns:
        kinds = set(_texts(records, name)) - {""}
        words = [kind for kind in kinds if not kind.isdigit()]
        if name.lower() == "infected" and kinds != {"0", "1"} and any(kind[0].isdigit() for kind in kinds):
            continue
        understood = any(re.search(f"{_CASE}|{_NO_CASE}", kind) for kind in words if len(kind) > 1)
        classed = any(re.search(f"{_CLASSED}|{_DISMISSED}", kind) for kind in words)
        if kinds and (classed or _like(name, _SURE_STATUS) or (_like(name, _MAYBE_STATUS) and understood)):
            found.append(name)
    return found


def verdicts(records: Records, statuses: Sequence[str], cases: Sequence[str] = ()) -> Floats:
    """For each row: 1 if it is said to be a case, -1 if it is said to be none, and otherwise 0."""
    said, wanted = (
        np.zeros(len(records.rows)),
        [_text(each) for each in ([cases] if isinstance(cases, str) else cases)],
    )
    if wanted:
        cells = np.array([_texts(records, name) for name in statuses], object).reshape(
            len(statuses), len(said)
        )
        if not (found := np.isin(cells, wanted).any(axis=0)).any():
            raise InputError(
                f"{records.origin}: there are no cases, as no status is {' or '.join(map(quoted, wanted))}. "
                "Name its column with --case-columns status=COLUMN."
            )
        return np.where(found, 1.0, -1.0)
    for name in statuses:
        cells, own = (
            _texts(records, name),
            1.0 * _matches(records, name, _CASE) - _matches(records, name, _NO_CASE),
        )
        for row in np.flatnonzero(((own == 0) & (cells != "")) | (own * said < 0))[:1]:
            held = ", ".join(quoted(kind[:40]) for kind in sorted(set(cells) - {""})[:12])
            doubt = "goes against the row's other status" if own[row] else "may or may not mean a case"
            raise InputError(
                f"{records.place(int(row))}: the {name} {quoted(cells[row][:40])} {doubt}. It holds {held}. "
                "List the values that mean a case with --case-values, or choose the column with "
                "--case-columns status=COLUMN or status=none."
            )
        said = np.where(own != 0, own, said)
    return said


def _reconciled(records: Records, statuses: list[str], ids: Any, start: Floats, said: Floats) -> Floats:
    """A later row can rule out a suspected case. A negative test on another day says nothing against one."""
    if not (both := set(ids[said < 0]) & set(ids[said > 0])):
        return said
    said, doubtful, dismissed = (
        said.copy(),
        *(
            np.any([_matches(records, name, words) for name in statuses], axis=0)
            for words in (_PROVISIONAL, _DISMISSED)
        ),
    )
    cases: dict[str, list[int]] = {node: [] for node in both}
    for row in np.flatnonzero(said > 0).tolist():
        cases.get(ids[row], []).append(row)
    for no in np.flatnonzero(said < 0).tolist():
        for yes in cases.get(ids[no], ()):
            if yes < no and doubtful[yes]:
                said[yes] = -1
            elif start[no] == start[yes] or (yes < no and dismissed[no]):
                raise InputError(
                    f"{records.place(no)}: {quoted(ids[no][:100])} is no case here, but is in another row. "
                    "Remove the row that is wrong."
                )
    return said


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


def _check_results(records: Records, names: list[str], rows: Any) -> None:
    """Results under an unusual heading may be of this infection or of another."""
    for name in names:
        for row in rows[_matches(records, name, _NEGATIVE)[rows]][:1]:
            raise InputError(
                f"{records.place(int(row))}: {name} is negative, so this may be no case. Give --case-columns "
                f"status={name} if that column decides it, or status=none."
            )


def _unused_dates(records: Records, names: list[str], onset: str, *, ask: bool) -> list[str]:
    """A date that only some cases have, and never before the onset, may be their end."""
    unused = []
    for name in names:
        try:
            times, _ = _times(records, [onset, name])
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
        named = [name for name in free if _like(name, pattern) and not _like(name, _NO_MOMENT)]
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
    kinds = set(_texts(records, name)) - _UNKNOWN - {""}
    if _like(name, _MOMENT) or not kinds:
        return bool(kinds) or _like(name, _ENDS)
    flags = kinds <= _YES | _NO and (dated or kinds != {"1"})
    return not flags and 2 * sum(any(map(str.isdigit, kind)) for kind in kinds) >= len(kinds)


def _node_column(graph: Graph, records: Records, besides: list[str]) -> str:
    """One with a usual name that holds the graph's ids, or else the only one that does."""

    def share(name: str) -> float:
        return float(
            np.sum(graph.name_index.rows_of_ids(list(set(_ids(records, name)))) >= 0) / len(records.rows)
        )

    free = [name for name in records.columns if name not in besides]
    usual = [name for each in NODE_COLUMNS if (name := find_name(free, [each])) and share(name)]
    numbering = [str(number + 1) for number in range(len(records.rows))]
    if usual:
        return max(usual, key=lambda name: (share(name), _ids(records, name) != numbering))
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


def _times(records: Records, names: list[str]) -> tuple[dict[str, Floats], bool]:
    """Numbers, or dates as days. One date in any of the columns can settle the order of day and month."""
    columns = {name: [str(row.get(name)).strip() for row in records.rows] for name in names}
    cells = list(
        {cell for column in columns.values() for cell in column if cell.lower() not in _BLANKS | _UNKNOWN}
    )
    compact = (
        compact_dates(pa.array([cell.removesuffix(".0") for cell in cells], pa.string())) if cells else None
    )
    dates = iso_dates(cells) if compact is None else list(map(str, compact.to_pylist()))
    written, kinds = dict(zip(cells, dates or cells, strict=True)), set()

    def time(name: str, row: int, cell: str) -> float:
        if cell not in written:
            return math.inf
        text = written[cell].replace(",", ".") if records.decimal_comma else written[cell]
        try:
            if dated := bool(re.match(r"\d{4}[-/]\d\d[-/]", text)):
                moment = dt.datetime.fromisoformat(text.replace("/", "-"))
                value = moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp() / 86_400
            elif not math.isfinite(value := float(text)) or "_" in text:
                raise ValueError
        except ValueError:
            wanted = "a number or a date as YYYY-MM-DD"
            raise InputError(
                f"{records.place(row)}: {name} must be {wanted}, not {quoted(text[:40])}."
            ) from None
        kinds.add(dated)
        if len(kinds) > 1:
            raise InputError(f"{records.place(row)}: the times mix dates and plain numbers. Use one kind.")
        return value

    times = {
        name: np.array([time(name, *each) for each in enumerate(column)]) for name, column in columns.items()
    }
    return times, True in kinds


def _like(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(words_of(name[:200])) or name))


def _text(cell: object) -> str:
    text = re.sub(r"(?<=\w)[-_ ]+", " ", str(cell).lower().strip()).removesuffix(".0")
    return "" if text in _BLANKS else text


def _texts(records: Records, name: str) -> Any:
    return np.array([_text(row.get(name)) for row in records.rows], object)


def _matches(records: Records, name: str, pattern: str) -> Any:
    return np.array([bool(re.search(pattern, cell)) for cell in _texts(records, name)], bool)


def _ids(records: Records, name: str) -> list[str]:
    """A data frame's column of whole numbers with gaps holds them as floats."""
    cells = (row.get(name) for row in records.rows)
    return ["" if c is None else str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in cells]
