"""Where caches and default stores live."""

import os
from pathlib import Path

from graphwright.graph_tools.errors import InputError


def home_folder(*parts: str) -> Path:
    """A folder under `GRAPHWRIGHT_HOME`, created if it is missing."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphwright"
    folder = Path(os.environ.get("GRAPHWRIGHT_HOME") or default).expanduser().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder}: {error.strerror}. "
            "Set GRAPHWRIGHT_HOME to a folder that you can write to."
        ) from error
    return folder
