"""Warns of what is valid and probably not meant. Nothing is changed: ids and names are the user's."""

from __future__ import annotations

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.graph.build import Column
from graphwright.graph_tools.io.contents import Contents, find_name
from graphwright.graph_tools.progress import log

# Typos are made by hand, so the top of a huge table is enough.
_ROWS = 200_000


def warn_of_typos(contents: Contents, origin: str) -> None:
    nodes, edges = contents.nodes, contents.edges
    _warn_of_twins(
        "ids", [edges.sources, edges.targets, *([nodes.ids] if nodes else [])], origin, any_case=False
    )
    kinds = {"relations": edges.relations}
    if nodes:
        kinds["types"] = nodes.types
        if find_name(nodes.attributes, ["split"]):
            kinds["labels"] = nodes.attributes.get(find_name(nodes.attributes, ["label"]) or "label")
    for what, column in kinds.items():
        if column is not None and column.type in (pa.string(), pa.large_string()):
            _warn_of_twins(what, [column], origin, any_case=True)


def _warn_of_twins(what: str, columns: list[Column], origin: str, any_case: bool) -> None:
    tops = [column[:_ROWS] for column in columns]
    if not any_case and all(pc.all(pc.string_is_ascii(top)).as_py() is not False for top in tops):
        return
    seen: dict[str, str] = {}
    for text in dict.fromkeys(text for top in tops for text in pc.unique(top).drop_null().to_pylist()):
        look = " ".join(unicodedata.normalize("NFKC", text).split())
        first = seen.setdefault(look.casefold() if any_case else look, text)
        if first != text and (any_case or len({unicodedata.normalize("NFC", t) for t in (first, text)}) > 1):
            joined = any_case and first.casefold() == text.casefold()
            fate = "and questions take them as one" if joined else "but are kept apart"
            log.warning("%s: the %s %a and %a look alike, %s.", origin, what, first, text, fate)
            return
