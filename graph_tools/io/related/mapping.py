"""The mapping file: TOML in which a user corrects what was inferred. See docs/data.md."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.source_tables import Reference, SourceTable
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.related.table import RelatedTable

VERSION = 1

_HEAD = f"""# How related tables become a graph. Edit this, and give it to any command with --mapping.
# What is left out is inferred. A table's rows are nodes of a `type`, or edges of a `relation` that runs from
# its first reference to its second. `skip = true` leaves a table out, and `columns` names those of a file
# with no header.
version = {VERSION}
"""


class _StatedReference(TypedDict):
    columns: list[str]
    table: str
    to: NotRequired[list[str]]
    relation: NotRequired[str]


class Stated(TypedDict, total=False):
    type: str
    relation: str
    key: list[str]
    name: list[str]
    columns: list[str]
    references: list[_StatedReference]
    skip: bool


class _File(TypedDict):
    version: NotRequired[Literal[1]]
    tables: dict[str, Stated]


def parse_mapping(text: str, origin: str) -> dict[str, Stated]:
    from pydantic import TypeAdapter, ValidationError

    try:
        data = tomllib.loads(text)
        if isinstance(version := data.get("version"), int) and version > VERSION:
            raise InputError(f"{origin}: it has format version {version}, from a newer Graphwright. Upgrade.")
        return TypeAdapter(_File).validate_python(_with_lists(data), strict=True, extra="forbid")["tables"]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin}: this is not TOML ({error}).") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
        raise InputError(f"{origin}: at {'.'.join(map(str, first['loc']))}, {cause}.") from None


def _with_lists(part: Any, name: str = "") -> Any:
    """A lone column needs no brackets."""
    if isinstance(part, dict):
        return {key: _with_lists(value, key) for key, value in part.items()}
    if isinstance(part, list):
        return list(map(_with_lists, part))
    return [part] if isinstance(part, str) and name in ("key", "name", "columns", "to") else part


def as_stated(table: RelatedTable, stated: Stated, tables: Mapping[str, RelatedTable]) -> None:
    """Makes the table what the mapping says. Its columns have their names by now."""
    place = f"The mapping, at tables.{table.table}"
    if "type" in stated and "relation" in stated:
        raise InputError(f"{place}: give a type or a relation, not both.")
    if label := stated.get("type") or stated.get("relation"):
        table.label, table.is_relation = label, "relation" in stated
    if "key" in stated:
        table.key = _columns(table, stated["key"], place)
        if table.key and not table.is_unique(*table.key):
            raise InputError(f"{place}: the key {', '.join(table.key)} is empty or repeats in some rows.")
    if "name" in stated:
        table.name = _columns(table, stated["name"], place)
    if "references" in stated:
        table.references = [_reference(table, each, tables, place) for each in stated["references"]]
        table.is_ordered = True


def _reference(
    table: RelatedTable, stated: _StatedReference, tables: Mapping[str, RelatedTable], place: str
) -> Reference:
    other = one_of(tables, stated["table"], f"{place}: there is no table")
    columns, to = (
        _columns(table, stated["columns"], place),
        _columns(tables[other], stated.get("to", []), place),
    )
    if not columns or len(to) not in (0, len(columns)):
        raise InputError(
            f"{place}: a reference to {other!r} needs as many `columns` as `to`, and at least one."
        )
    found = Reference(columns=columns, table=other, to=to)
    return found | {"relation": stated["relation"]} if stated.get("relation") else found


def _columns(table: RelatedTable, names: Sequence[str], place: str) -> list[str]:
    return [one_of(table.data.columns, name, f"{place}: {table.table!r} has no column") for name in names]


def one_of(names: Iterable[str], wanted: str, lack: str) -> str:
    names = list(names)
    if found := wanted if wanted in names else find_name(names, [wanted]):
        return found
    raise InputError(f"{lack} {wanted!r}. There are: {', '.join(names[:30])}.")


def with_column_names(table: RelatedTable, names: Sequence[str]) -> RelatedTable:
    """For a file that was read as all rows. A column that is empty throughout was left out."""
    places = [int(column.removeprefix("column ")) for column in table.data.columns]
    if len(set(names)) < len(names) or max(places) > len(names) or len(names) > 2 * max(places):
        raise InputError(
            f"{table.data.path} has {max(places)} columns, "
            f"and the mapping gives {len(set(names))} different names."
        )
    columns = {
        names[place - 1]: cells for place, cells in zip(places, table.data.columns.values(), strict=True)
    }
    return RelatedTable(table.table, replace(table.data, columns=columns, values={}))


def mapping_text(tables: Sequence[SourceTable], skipped: Iterable[str] = ()) -> str:
    parts = [_HEAD]
    for table in tables:
        settings: dict[str, Any] = {"relation" if table["is_relation"] else "type": table["label"]}
        settings |= {} if table["has_header"] else {"columns": list(table["columns"])}
        settings |= {} if table["is_relation"] else {"key": table["key"], "name": table["name"]}
        references = "".join(f"\n    {{ {', '.join(_lines(each))} }}," for each in table["references"])
        lines = [*_lines(settings), f"references = [{references}{chr(10) * bool(references)}]"]
        parts.append("\n".join([f"[tables.{_key(table['table'])}]", *lines, ""]))
    return "\n".join([*parts, *(f"[tables.{_key(name)}]\nskip = true\n" for name in skipped)])


def _lines(settings: Mapping[str, Any]) -> list[str]:
    return [f"{name} = {_value(value)}" for name, value in settings.items()]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)


def _value(value: Any) -> str:
    """JSON's texts and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
