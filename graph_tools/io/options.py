"""What a user can say about a source that its contents do not."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from graphwright.graph_tools.errors import InputError

ROLES = ("source", "target", "relation", "id", "name", "type")


@dataclass(frozen=True)
class ReadOptions:
    """The columns that play each role, a format and a sheet. Every field is text or None."""

    source: str | None = None
    target: str | None = None
    relation: str | None = None
    id: str | None = None
    name: str | None = None
    type: str | None = None
    format: str | None = None
    sheet: str | None = None


def read_options(
    columns: Mapping[str, str | None] | None = None, format: str | None = None, sheet: str | None = None
) -> ReadOptions:
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(isinstance(v, str | None) for v in columns.values()):
        raise InputError('columns must map roles to column names, such as {"source": "payer"}.')
    for role in columns:
        if role not in ROLES:
            raise InputError(f"columns has no role {role!r}. The roles are: {', '.join(ROLES)}.")
    return ReadOptions(**columns, format=format, sheet=sheet)
