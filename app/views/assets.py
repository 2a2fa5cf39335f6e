"""The page's files, as they are served and as they are folded into a report."""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


@cache
def assets() -> dict[str, str]:
    folder = files(__package__).joinpath("static")
    return {file.name: file.read_text(encoding="utf-8") for file in folder.iterdir() if file.is_file()}


def bundle(entry: str) -> str:
    """A module after those that it imports, in one scope. So their top-level names must all differ."""
    done: dict[str, str] = {}

    def add(name: str) -> None:
        for needed in _IMPORT.findall(assets()[name]):
            if needed not in done:
                add(needed)
        done[name] = _EXPORT.sub("", _IMPORT.sub("", assets()[name]))

    add(entry)
    return "\n".join(done.values())
