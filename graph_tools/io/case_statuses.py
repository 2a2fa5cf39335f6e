"""Which rows of a line list are cases, by what their statuses say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphwright.graph_tools.diffusion.network import Floats
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.case_cells import (
    is_like,
    matches_in,
    plain_cell,
    texts_in,
)
from graphwright.graph_tools.io.records import Records
from graphwright.graph_tools.query.operations.base import quoted

_STATUS = r"^((is|case|test|lab|pcr|final|epi|infection|current) )*({})$"
_SURE_STATUS = _STATUS.format(
    "status|result|classification|def|definition|infected|positive|sick|ill|confirmed"
)
_MAYBE_STATUS = _STATUS.format("state|type|class|category|case|test|lab|pcr")
OVER = r"^(recover(ed|y)?|cured|healed|removed|discharged|released|survived|died|dead|death|deceased|r)$"
_PROVISIONAL, _NEGATIVE = "probable|suspect|possible", "^(negative|neg|not detected)$"
_CLASSED = r"^(lab(oratory)? )?(confirmed|probable|suspect(ed)?|possible)( case)?$"
_DISMISSED = r"^(ruled out|discarded|excluded|no(t a|n|t)? case)$"
_CASE = "|".join(
    [
        _CLASSED,
        OVER,
        "^(1|true|yes|y|positive|pos|detected|infected|i|sick|ill|case|active|hospitali[sz]ed|isolated)$",
    ]
)
_NO_CASE = f"{_DISMISSED}|^(0|false|no|n|negative|neg|not detected|susceptible|s|healthy|uninfected)$"


def status_columns(records: Records) -> list[str]:
    """Those that say whether a row is a case, by their name or by what they hold."""
    found = []
    for name in records.columns:
        kinds = set(texts_in(records, name)) - {""}
        words = [kind for kind in kinds if not kind.isdigit()]
        if name.lower() == "infected" and kinds != {"0", "1"} and any(kind[0].isdigit() for kind in kinds):
            continue
        understood = any(re.search(f"{_CASE}|{_NO_CASE}", kind) for kind in words if len(kind) > 1)
        classed = any(re.search(f"{_CLASSED}|{_DISMISSED}", kind) for kind in words)
        if kinds and (
            classed or is_like(name, _SURE_STATUS) or (is_like(name, _MAYBE_STATUS) and understood)
        ):
            found.append(name)
    return found


def verdicts(records: Records, statuses: Sequence[str], cases: Sequence[str] = ()) -> Floats:
    """For each row: 1 if it is said to be a case, -1 if it is said to be none, and otherwise 0."""
    said, wanted = (
        np.zeros(len(records.rows)),
        [plain_cell(each) for each in ([cases] if isinstance(cases, str) else cases)],
    )
    if wanted:
        cells = np.array([texts_in(records, name) for name in statuses], object).reshape(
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
            texts_in(records, name),
            1.0 * matches_in(records, name, _CASE) - matches_in(records, name, _NO_CASE),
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


def reconciled(records: Records, statuses: list[str], ids: Any, start: Floats, said: Floats) -> Floats:
    """A later row can rule out a suspected case. A negative test on another day says nothing against one."""
    if not (both := set(ids[said < 0]) & set(ids[said > 0])):
        return said
    said, doubtful, dismissed = (
        said.copy(),
        *(
            np.any([matches_in(records, name, words) for name in statuses], axis=0)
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


def check_results(records: Records, names: list[str], rows: Any) -> None:
    """Results under an unusual heading may be of this infection or of another."""
    for name in names:
        for row in rows[matches_in(records, name, _NEGATIVE)[rows]][:1]:
            raise InputError(
                f"{records.place(int(row))}: {name} is negative, so this may be no case. Give --case-columns "
                f"status={name} if that column decides it, or status=none."
            )
