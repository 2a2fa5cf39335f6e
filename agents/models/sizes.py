"""The one rule that says whether a model is small. It makes no download and no model call."""

from __future__ import annotations

import json
import math
import mmap
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphwright.agents.models.base import Model
from graphwright.agents.models.files import DEFAULT_LOCAL, parts_of, ready_file
from graphwright.agents.models.wrapper import WrappedModel
from graphwright.graph_tools.hub import cached_folder

SMALL_BELOW = 6e9
"""Parameters. It lies clear of both the models sold as 4B and those sold as 7B."""

_SIZE = re.compile(
    r"(?<![a-z\d.])(?:(\d+)x)?e?(?:((?<=-)\d_\d|\d+(?:\.\d+)?)b|(\d{2,3})m)(?![a-z\d])", re.IGNORECASE
)
"""As in 8x7B, 1.5b, 1_6b, E4B and 135M. A3B is the active part of a mixture, and 1M a window."""
_STRING = 8
_WIDTHS = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
"""The bytes of each kind of value in a GGUF header. The others are strings and arrays."""


def is_small(model: Model | str) -> bool:
    """Where the size cannot be known, a model in this process is small and a hosted one is not."""
    while isinstance(model, WrappedModel):
        model = model.inner
    name = model if isinstance(model, str) else model.name
    if not is_local(name):
        count = parameters_in_name(name) or getattr(model, "parameters_reported", None)
        return isinstance(count, int | float) and count < SMALL_BELOW
    source = name.partition(":")[2].strip() or DEFAULT_LOCAL
    named = parameters_in_name(Path(source).name)
    return ((named if source == DEFAULT_LOCAL else _measured(source) or named) or 0) < SMALL_BELOW


def is_local(name: str) -> bool:
    return name.partition(":")[0].strip() == "local"


def parameters_in_name(name: str) -> float | None:
    sizes = [
        int(experts or 1) * (float(billions.replace("_", ".")) * 1e9 if billions else int(millions) * 1e6)
        for experts, billions, millions in _SIZE.findall(name)
    ]
    return max(sizes, default=None)


def parameters_in_config(config: Mapping[str, Any]) -> int:
    """To within a tenth or so, for the families that are converted."""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    head = config.get("head_dim") or width // heads
    layer = (
        2 * head * (heads + (config.get("num_key_value_heads") or heads)) + 3 * config["intermediate_size"]
    )
    return int(width * (config["num_hidden_layers"] * layer + config["vocab_size"]))


def _measured(source: str) -> int | None:
    """A damaged file is explained when it is loaded."""
    with suppress(OSError, RuntimeError, ValueError, LookupError, TypeError, ArithmeticError, struct.error):
        if file := ready_file(source):
            return sum(map(_parameters_in_gguf, parts_of(str(file))))
        path = Path(source).expanduser()
        if folder := path if path.is_dir() else cached_folder(source):
            return parameters_in_config(json.loads((folder / "config.json").read_bytes()))
    return None


def _parameters_in_gguf(path: str) -> int:
    """From the shapes in its header. The gguf package's reader takes seconds over a vocabulary."""
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as header:

        def read(form: str) -> tuple[Any, ...]:
            return struct.unpack(f"<{form}", header.read(struct.calcsize(f"<{form}")))

        def skip(kind: int, count: int = 1) -> None:
            if kind in _WIDTHS:
                header.seek(_WIDTHS[kind] * count, 1)
                return
            for _ in range(count):
                header.seek(read("Q")[0], 1) if kind == _STRING else skip(*read("IQ"))

        magic, _, tensors, settings = read("4sIQQ")
        if magic != b"GGUF":
            return 0
        for _ in range(settings):
            skip(_STRING)
            skip(*read("I"))
        total = 0
        for _ in range(tensors):
            skip(_STRING)
            total += math.prod(read(f"{read('I')[0]}QIQ")[:-2])
        return total
