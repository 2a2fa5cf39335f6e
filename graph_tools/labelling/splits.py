"""Reads mask columns, such as `train_mask` and `test_mask`, as one split."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.query.operations.base import quoted

_NAME = re.compile(r"(?:mask|is|in)?(train|val|dev|test)(?:ing|id|idation)?(?:masks?)?\d*")
_YES, _NO = r"1(\.0*)?|t|true|y|yes", r"0(\.0*)?|f|false|n|no"


def mask_columns(names: Iterable[str]) -> dict[str, str]:
    """Each mask's part. Without the word "mask", a name such as `is_train` needs another part's beside it."""
    found = {
        name: match[1].replace("dev", "val")
        for name in sorted(names)
        if (match := _NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())))
    }
    masks = {name: part for name, part in found.items() if "mask" in name.lower()}
    return masks or (found if {"train"} < set(found.values()) else {})


def split_from(masks: Mapping[str, pa.Array], ids: pa.Array) -> pa.Array | None:
    """`masks` are the columns as text. Nodes in no mask make up whichever of train and test has none."""
    parts: dict[str, tuple[str, Indices]] = {}
    for name, part in mask_columns(masks).items():
        if part in parts:  # Of several numbered splits, the first.
            continue
        yes, no = (_rows(masks[name], words) for words in (_YES, _NO))
        odd = np.setdiff1d(np.flatnonzero(pc.is_valid(masks[name])), np.append(yes, no))
        if len(odd) and "mask" not in name.lower():
            return None
        if len(odd):
            raise InputError(
                f"The node {quoted(ids[odd[0]].as_py())} has {quoted(masks[name][odd[0]].as_py()[:60])} in "
                f"{quoted(name)}. A mask holds true or false, 1 or 0, or yes or no."
            )
        parts[part] = name, yes
    if not parts:
        return None
    split = np.full(len(ids), next((part for part in ("train", "test") if part not in parts), ""), "U5")
    for part, (name, rows) in parts.items():
        if part != "train" and "train" in parts and len(both := np.intersect1d(rows, parts["train"][1])):
            raise InputError(
                f"The node {quoted(ids[both[0]].as_py())} is in both {quoted(parts['train'][0])} and "
                f"{quoted(name)}, so its label would be both shown and hidden. Keep it in one."
            )
        split[rows] = part
    return pa.array(split)


def _rows(column: pa.Array, words: str) -> Indices:
    return np.flatnonzero(pc.match_substring_regex(column, f"^({words})$", ignore_case=True).fill_null(False))
