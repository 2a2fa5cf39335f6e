"""Cells that stand for "no label", such as -1 and "unknown"."""

from __future__ import annotations

import re
from collections.abc import Collection

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.query.operations.base import listed, quoted

_PLACEHOLDER = re.compile(r"#?n/?a|nan|null|tbd|unknown|unlabell?ed|\?+|-+|-1(\.0*)?", re.IGNORECASE)


def placeholders(names: Collection[str], label: str, named: Collection[str]) -> set[str]:
    """A class that the user `named` is never one."""
    found = {name for name in names if _PLACEHOLDER.fullmatch(name) and name not in named}
    others = sorted(set(names) - found)
    if named:
        return found
    # The other of two classes, as in -1 and 1, or one point on a scale that goes below zero.
    if len(others) == 1 or any(re.match(r"-\d", name) for name in others):
        found = {name for name in found if not name.startswith("-")}
    for name in sorted(found):
        is_sign = name.startswith("-") and set(others) <= {"0", "1", "0.0", "1.0", "+"}
        is_code = name == "NA" and all(other.isupper() for other in others)
        if others and (is_sign or is_code):
            raise InputError(
                f"In {quoted(label)}, {quoted(name)} may be a class beside {listed(others)}, or may mean "
                "unlabelled. Name the classes with --classes, and leave it out if it means unlabelled."
            )
    return found
