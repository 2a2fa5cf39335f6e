"""Keeps on disk what llama.cpp has worked out for a graph's schema,
so that a new process need not read it again.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder

SLOT = 0
_KEPT = 8
"""Each takes about 70 MB for a thousand tokens."""


class SavedPrefixes:
    """The files are llama.cpp's own. One that is missing or damaged only costs the time to read the
    prompt.
    """

    def __init__(self, model: Path, settings: Any) -> None:
        status = model.stat()
        self._model = (str(model), status.st_size, status.st_mtime_ns, version("xllamacpp"))
        self._socket, self._key = settings.hostnames[0], settings.api_keys[0]
        self._folder: Path | None = None
        self._loaded: Path | None = None
        with suppress(InputError, OSError):
            if self._socket.endswith(".sock"):
                self._folder = home_folder("prefixes-v1")
                settings.slot_save_path = f"{self._folder}{os.sep}"

    def restore(self, prefix: str) -> None:
        path = self._path(prefix)
        with suppress(OSError):
            if path and path != self._loaded and path.exists():
                if self._act("restore", path):
                    path.touch()
                else:
                    path.unlink()
        self._loaded = path

    def keep(self, prefix: str) -> None:
        path = self._path(prefix)
        if path is None or path.exists():
            return
        with suppress(OSError):
            draft = path.with_suffix(f".{os.getpid()}")
            if self._act("save", draft):
                draft.replace(path)
            draft.unlink(missing_ok=True)
            for old in sorted(path.parent.iterdir(), key=lambda file: -file.stat().st_mtime)[_KEPT:]:
                old.unlink()

    def _path(self, prefix: str) -> Path | None:
        digest = hashlib.sha256(ascii((self._model, prefix)).encode()).hexdigest()
        return self._folder and self._folder / f"{digest[:32]}.bin"

    def _act(self, action: str, path: Path) -> bool:
        """The library has no call for this, so it is asked through its own private socket."""
        import httpx

        with (
            suppress(httpx.HTTPError),
            httpx.Client(transport=httpx.HTTPTransport(uds=self._socket)) as client,
        ):
            return client.post(
                f"http://localhost/slots/{SLOT}?action={action}",
                json={"filename": path.name},
                headers={"Authorization": f"Bearer {self._key}"},
                timeout=60,
            ).is_success
        return False
