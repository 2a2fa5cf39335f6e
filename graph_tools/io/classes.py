"""Class files: names with optional descriptions, as JSON, a table, lines or paragraphs."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.cells import unguarded
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.json_text import parse_json
from graphwright.graph_tools.io.objects import id_text
from graphwright.graph_tools.io.tables import TextTable, parse_table, read_table, table_format

_NAMES = ("name", "class", "label", "category", "class name", "class_name", "id")
_DESCRIPTIONS = ("description", "about", "text", "definition")


def read_class_file(path: str | Path) -> dict[str, str]:
    try:
        pairs = _pairs(Path(path))
    except InputError:
        raise
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    classes: dict[str, str] = {}
    for name, about in pairs:
        if not name.strip() or name.strip() in classes:
            raise InputError(f"{path}: the class name {name.strip()!r} is empty or is listed twice.")
        classes[name.strip()] = " ".join(about.split())
    if not classes:
        raise InputError(f"{path}: there are no classes in it. Write one name on each line.")
    return classes


def _pairs(path: Path) -> list[tuple[str, str]]:
    kind = table_format(path)
    if kind in ("parquet", "excel"):
        return _from_table(read_table(path, expected=[_NAMES], header_optional=True))
    data = read_text(path)
    text = data.decode().strip()
    if text.startswith(("{", "[")) or (text and kind == "json"):
        return _from_json(parse_json(data, path).rows)
    if _has_header(text):
        return _from_table(parse_table(data, path, [_NAMES]))
    return _from_text(text, suffix_of(path))


def _from_json(values: list[Any]) -> list[tuple[str, str]]:
    value = values if values[1:] else values[0]
    if isinstance(value, dict) and (wrapper := find_name(value, ("classes", "labels", "categories"))):
        value = value[wrapper] if isinstance(value[wrapper], list | dict) else value
    if not isinstance(value, dict | list):
        raise ValueError("expected a list of classes, or an object of names and descriptions.")
    if isinstance(value, list):
        return [_from_row(item) if isinstance(item, dict) else (_text(item), "") for item in value]
    return [
        (name, _from_row(about | {"name": name})[1] if isinstance(about, dict) else _text(about))
        for name, about in value.items()
    ]


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("a class's name and its description must each be text.")
    return id_text(value) or ""


def _from_row(row: dict[str, Any]) -> tuple[str, str]:
    name, about = find_name(row, _NAMES), find_name(row, _DESCRIPTIONS)
    if name is None:
        raise ValueError('each class needs a "name".')
    return _text(row[name]), _text(row[about]) if about else ""


def _from_table(table: TextTable) -> list[tuple[str, str]]:
    names = list(table.columns)
    name = table.require(*_NAMES) if table.has_header else names[0]
    about = table.find(*_DESCRIPTIONS) or (names[1] if len(names) == 2 and name == names[0] else None)
    abouts = table.columns[about].to_pylist() if about else [None] * len(table)
    return [(key, text or "") for key, text in zip(table.filled(name).to_pylist(), abouts, strict=True)]


def _has_header(text: str) -> bool:
    """A class may itself be called "name", so a header is the first line alone or also has a description."""
    rows = [[c for c in re.split(r"[\t;,|]", line) if c.strip()] for line in text.split("\n", 10)[:10]]
    return any(
        find_name(row, _NAMES) and (find_name(row, _DESCRIPTIONS) or (not at and len(row) == 1))
        for at, row in enumerate(rows)
    )


def _from_text(text: str, suffix: str) -> list[tuple[str, str]]:
    lines = [line.strip() for line in text.split("\n") if line.strip(" \t,;")]
    if not lines:
        return []
    separator = max("\t;,", key=lambda mark: (mark in lines[0], -lines[0].find(mark)))
    if suffix in (".csv", ".tsv") or separator == "\t" in lines[0]:
        read = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [row for row in read if "".join(row).strip()]
        return [(unguarded(row[0]), separator.join(row[1:]).rstrip(separator)) for row in rows]
    paragraphs = [paragraph.strip().partition("\n") for paragraph in re.split(r"\n\s*\n", text)]
    if len(paragraphs) > 1 and all(len(rest.split("\n")[0].split()) > 3 for _, _, rest in paragraphs):
        # A heading such as "code (Full Name)" names the class by its code.
        coded = [(re.fullmatch(r"(\S+) \((.+)\)", head.strip()), head, rest) for head, _, rest in paragraphs]
        return [(match[1], f"{match[2]}. {rest}") if match else (head, rest) for match, head, rest in coded]
    return [(name, about) for name, _, about in (line.partition(": ") for line in lines)]
