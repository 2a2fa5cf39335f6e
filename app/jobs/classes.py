"""Class files: names with optional descriptions, as JSON, a table, lines or paragraphs."""

from __future__ import annotations

import csv
import json
import re
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.readers.decoding import read_utf8

_NAMES = ("name", "class", "label", "category", "class name", "class_name", "id")
_DESCRIPTIONS = ("description", "about", "text", "definition")


def read_class_file(path: str | Path) -> dict[str, str]:
    text = read_utf8(Path(path))[0].decode().strip()
    try:
        pairs = (
            _from_json(text) if text.startswith(("{", "[")) else _from_text(text, Path(path).suffix.lower())
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg}).") from None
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


def _from_json(text: str) -> list[tuple[str, str]]:
    lines = text.split("\n")
    one_a_line = len(lines) > 1 and all(line.strip().endswith("}") for line in lines if line.strip())
    value = [json.loads(line) for line in lines if line.strip()] if one_a_line else json.loads(text)
    if isinstance(value, dict):
        return [(name, str(about or "")) for name, about in value.items()]
    return [_from_row(item) if isinstance(item, dict) else (str(item), "") for item in value]


def _from_row(row: dict[str, object]) -> tuple[str, str]:
    row = {key.strip().lower(): value for key, value in row.items()}
    name = next((row[key] for key in _NAMES if key in row), None)
    if name is None:
        raise ValueError('each class needs a "name".')
    return str(name), next((str(row[key] or "") for key in _DESCRIPTIONS if key in row), "")


def _from_text(text: str, suffix: str) -> list[tuple[str, str]]:
    lines = [line.strip() for line in text.split("\n") if line.strip(" \t,;")]
    if not lines:
        return []
    separator = max("\t;,", key=lambda mark: (mark in lines[0], -lines[0].find(mark)))
    header = [cell.strip(' "').lower() for cell in lines[0].split(separator)]
    headed = set(header) & set(_NAMES) and (len(header) == 1 or set(header) & set(_DESCRIPTIONS))
    if headed or suffix in (".csv", ".tsv") or separator == "\t" in lines[0]:
        rows = [row for row in csv.reader(text.split("\n"), delimiter=separator) if "".join(row).strip()]
        if headed:
            return [_from_row(dict(zip(header, row, strict=False))) for row in rows[1:]]
        return [(row[0], separator.join(row[1:])) for row in rows]
    paragraphs = [paragraph.strip().partition("\n") for paragraph in re.split(r"\n\s*\n", text)]
    if len(paragraphs) > 1 and all(len(rest.split("\n")[0].split()) > 3 for _, _, rest in paragraphs):
        # A heading such as "code (Full Name)" names the class by its code.
        coded = [(re.fullmatch(r"(\S+) \((.+)\)", head.strip()), head, rest) for head, _, rest in paragraphs]
        return [(match[1], f"{match[2]}. {rest}") if match else (head, rest) for match, head, rest in coded]
    return [(name, about) for name, _, about in (line.partition(": ") for line in lines)]
