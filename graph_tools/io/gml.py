"""GML, through NetworkX's parser, which evaluates nothing unless it is given a destringizer."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import RELATION, Contents, find_name
from graphwright.graph_tools.io.decoding import read_text
from graphwright.graph_tools.io.elements import Elements
from graphwright.graph_tools.io.limits import check_brackets
from graphwright.graph_tools.io.options import ReadOptions

_TEXT = re.compile(rb'"[^"]*+"?|#[^\n]*+')
_AWKWARD = re.compile(
    _TEXT.pattern
    + (
        rb"|(?<![\w.])(\d++)(?=[eE][-+]?\d)|(?<=[ \t])([-+]?(?:Inf|inf|NaN|nan))(?=[\s\]]|\Z)(?![ "
        rb"\t]+[-\d\"\[])"
    )
)


def read_gml(path: Path, options: ReadOptions) -> Contents:
    whole = _parse(path)
    graph = whole.get("graph")
    if not isinstance(graph, dict):
        raise InputError(f"{path}: a GML file must hold exactly one graph [ ... ].")
    nodes, edges = (_blocks(graph, key, path) for key in ("node", "edge"))
    labels = [str(node.get("label", "")).strip() for node in nodes]
    numbers = [str(node.get("id")) for node in nodes]
    # Writers number the nodes from 0 and put the real ids in the labels.
    by_label = all(labels) and len(set(labels)) == len(nodes) and numbers == [*map(str, range(len(nodes)))]
    ids = dict(zip(numbers, labels, strict=True)) if by_label else {}
    found = Elements(path)
    for node in nodes:
        number = node.pop("id", None)
        if by_label:
            del node["label"]
        found.node(ids.get(str(number), number), node)
    has_relations = find_name({name for edge in edges for name in edge}, RELATION)
    for edge in edges:
        ends = [edge.pop(end, None) for end in ("source", "target")]
        # As in NetworkX: a numbered key means nothing, and one that is text is the relation.
        if isinstance(key := edge.pop("key", None), str):
            edge["key" if has_relations else "relation"] = key
        source, target = (ids.get(str(end), end) for end in ends)
        found.edge(source, target, edge)
    if re.search(r"(?i)yfiles|gephi|cytoscape", str(whole.get("Creator") or graph.get("Creator"))):
        options = found.named_by_label(options)
    return found.contents(options, str(graph.get("directed", 0)) == "1")


def _parse(path: Path) -> dict[str, Any]:
    import networkx as nx

    data = read_text(path)
    check_brackets(data, _TEXT, path)
    # Wrapped as an attribute, the file comes back as plain data. NetworkX would otherwise refuse repeated
    # edges and duplicate ids, which have one treatment in every format.
    text = f"graph [ file [ {_AWKWARD.sub(_mended, data).decode()}\n] ]"
    try:
        return dict(nx.parse_gml(text.split("\n"), label=None).graph["file"])
    except (nx.NetworkXError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: this is not GML: {str(error)[-200:]}.") from None


def _mended(match: re.Match[bytes]) -> bytes:
    """NetworkX reads 1e-05 as 1 and a key `e`, knows only INF and NAN,
    and trips over line ends in strings and quotes in comments.
    """
    if match[2]:
        return b"NAN" if match[2].lower().endswith(b"nan") else match[2].upper()
    if match[1]:
        return match[1] + b".0"
    return b"" if match[0].startswith(b"#") else match[0].replace(b"\n", b"&#10;")


def _blocks(graph: dict[str, Any], key: str, path: Path) -> list[dict[str, Any]]:
    blocks = graph.get(key, [])
    blocks = blocks if isinstance(blocks, list) else [blocks]
    if not all(isinstance(block, dict) for block in blocks):
        raise InputError(f"{path}: each {key} must be followed by [ ... ].")
    for block in blocks:
        # yEd may keep a label only in its drawing.
        if isinstance(drawn := block.get("LabelGraphics"), dict) and drawn.get("text"):
            block["label"] = block.get("label") or drawn["text"]
    return [{k: v for k, v in block.items() if k not in ("graphics", "LabelGraphics")} for block in blocks]
