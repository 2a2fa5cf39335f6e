"""The tables that a graph was made from, so that SQL can show them as they were.

A store keeps these as JSON.
"""

from __future__ import annotations

from typing import NotRequired, TypedDict


class Reference(TypedDict):
    """A foreign key."""

    columns: list[str]
    table: str
    to: list[str]
    relation: NotRequired[str]
    """What its edges are called. The two references of a table that is itself a relation have none."""


class SourceTable(TypedDict):
    table: str
    label: str
    """The type of its rows, or the relation that they are."""
    is_relation: bool
    key: list[str]
    name: list[str]
    references: list[Reference]
    columns: dict[str, str | None]
    """Each column's attribute. It has none if the node's name or an edge says it all."""
    has_header: bool
