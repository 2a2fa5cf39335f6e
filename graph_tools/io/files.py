"""Opens a file, plain or gzipped."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.limits import check_unpacked
from graphwright.graph_tools.io.notes import mark_read

_SAMPLE = 4096


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `Edges.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as stream:
        whole = io.BytesIO()
        while block := stream.read(1 << 22):
            whole.write(block)
        return whole.getvalue()


def head_of(path: Path) -> bytes:
    """The first bytes, to tell a format by. A pipe has none, since it can be read only once."""
    if not path.is_file():
        return b""
    with _opened(path) as stream:
        return stream.read(_SAMPLE)


def open_bytes(path: Path) -> AbstractContextManager[IO[bytes]]:
    """The file as a stream, unpacked within the limits if it is gzipped."""
    mark_read(path)
    return _opened(path)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    with file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        yield io.BufferedReader(_Unpacked(file, path), 1 << 16) if packed else file


class _Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file = file if file.seekable() else io.BytesIO(file.read())
        self._gzip, self._path, self._size = gzip.GzipFile(fileobj=self._file), path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._gzip.readinto(buffer)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{self._path}: broken gzip file ({error}). Download or compress it again."
            ) from None
        self._size += count
        check_unpacked(self._size, self._file.tell(), self._path)
        return count
