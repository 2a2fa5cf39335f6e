"""Turns a text file, however it was saved, into UTF-8 with plain line ends."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.limits import check_unpacked
from graphwright.graph_tools.progress import log

# UTF-32's marks come first because one of them begins with one of UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_SAMPLE = 4096


def read_utf8(path: Path) -> tuple[bytes, bool]:
    """The file's text, and whether its encoding had to be guessed to be Windows-1252."""
    data, guessed = read_bytes(path), False
    if encoding := _wide_encoding(data):
        data = _recode(data, encoding, path)
    # DOS programs end a file with Ctrl-Z.
    data = data.removesuffix(b"\x1a")
    if b"\0" in data or len(_CONTROL.findall(data[:_SAMPLE])) > len(data[:_SAMPLE]) / 20:
        control = _CONTROL.search(data)
        line = data.count(b"\n", 0, control.start() if control else 0) + 1
        raise InputError(f"{path}, line {line}: this is binary data, not text. Save it as CSV or TSV.")
    if not _is_utf8(data):
        guessed = not _is_mostly_utf8(data)
        data = _recode(data, "windows-1252" if guessed else "utf-8", path)
    if b"\r" in data:
        data = re.sub(rb"\r+\n|\r", b"\n", data) if b"\r\r\n" in data else data.replace(b"\r\n", b"\n")
        data = data.replace(b"\r", b"\n")
    # Files that were joined end to end carry a mark at each seam.
    return data if data.isascii() else data.replace(codecs.BOM_UTF8, b""), guessed


def read_text(path: Path) -> bytes:
    """As `read_utf8`, with a warning if the encoding was guessed."""
    data, guessed = read_utf8(path)
    if guessed:
        log.warning("%s is not UTF-8, so it is read as Windows-1252.", path)
    return data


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
    with open_bytes(path) as stream:
        return stream.read(_SAMPLE)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file as a stream, unpacked within the limits if it is gzipped."""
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


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in every other byte of Latin text.
    even, odd = data[:_SAMPLE:2], data[1:_SAMPLE:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) <= len(low) / 50:
            return encoding
    return None


def _is_utf8(data: bytes) -> bool:
    # Arrow checks the bytes where they lie; decoding would need up to four times their size.
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _is_mostly_utf8(data: bytes) -> bool:
    """Windows-1252 text rarely holds a valid UTF-8 sequence, so this is a damaged or mixed file."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    return data.startswith(codecs.BOM_UTF8) or len(text) - len(text.encode("ascii", "ignore")) >= 2 * broken


def _recode(data: bytes, encoding: str, path: Path) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{path}, line {line}: the text is damaged, or in another encoding than {encoding.upper()}. "
            "Save it as UTF-8."
        ) from None
