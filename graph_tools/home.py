"""Where caches and default stores live."""

import os
from pathlib import Path

from graphwright.graph_tools.errors import InputError


def home_path(*parts: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphwright"
    return Path(os.environ.get("GRAPHWRIGHT_HOME") or default).expanduser().joinpath(*parts)


def home_folder(*parts: str) -> Path:
    """A folder under `GRAPHWRIGHT_HOME`, created if it is missing."""
    folder = home_path(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder}: {error.strerror}. "
            "Set GRAPHWRIGHT_HOME to a folder that you can write to."
        ) from error
    return folder
