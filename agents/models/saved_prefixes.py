"""Keeps llama.cpp's state after a graph's schema on disk, so that a new process need not read it again."""

from __future__ import annotations

import hashlib
import os
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.home import home_folder

_KEPT = 10
"""Each takes about 70 MB for a thousand tokens."""


class SavedPrefixes:
    """The files are llama.cpp's own. A missing or damaged one costs only the time to read the prompt."""

    def __init__(self, model: Path, settings: Any) -> None:
        status = model.stat()
        self._model = (str(model), status.st_size, status.st_mtime_ns, version("xllamacpp"))
        self._socket, self._key = settings.hostnames[0], settings.api_keys[0]
        self._folder: Path | None = None
        with suppress(InputError, OSError):
            if self._socket.endswith(".sock"):
                self._folder = home_folder("prefixes-v1")
                settings.slot_save_path = f"{self._folder}{os.sep}"

    def restore(self, prefix: str, slot: int) -> bool:
        key = self._key_of(prefix)
        with suppress(OSError):
            for path in self._folder.glob(f"{key}*.bin") if self._folder else ():
                # llama.cpp aborts the process on a file that is cut short.
                if path.stem == f"{key}-{_checksum(path)}" and self._act("restore", slot, path.name):
                    path.touch()
                    return True
                path.unlink()
        return False

    def erase(self, slot: int) -> None:
        if self._folder:
            self._act("erase", slot)

    def keep(self, prefix: str, slot: int) -> None:
        key = self._key_of(prefix)
        if self._folder is None:
            return
        with suppress(OSError):
            draft = self._folder / f"{key}.{os.getpid()}"
            if self._act("save", slot, draft.name):
                draft.replace(self._folder / f"{key}-{_checksum(draft)}.bin")
            draft.unlink(missing_ok=True)
            for old in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime)[_KEPT:]:
                old.unlink()

    def _key_of(self, prefix: str) -> str:
        return hashlib.sha256(ascii((self._model, prefix)).encode()).hexdigest()[:32]

    def _act(self, action: str, slot: int, file: str = "") -> bool:
        """The library has no call for this, so it is asked through its own private socket."""
        import httpx

        with (
            suppress(httpx.HTTPError),
            httpx.Client(transport=httpx.HTTPTransport(uds=self._socket)) as client,
        ):
            return client.post(
                f"http://localhost/slots/{slot}?action={action}",
                json={"filename": file},
                headers={"Authorization": f"Bearer {self._key}"},
                timeout=60,
            ).is_success
        return False


def _checksum(path: Path) -> str:
    return f"{zlib.crc32(path.read_bytes()):08x}"
