"""Works out how a text table is laid out: its separator, its quoting, and where it starts."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import find_name
from graphwright.graph_tools.io.options import STATED

# Rarest in ordinary text first, which settles ties.
_SEPARATORS = ("\t", ";", ",", "|")
_SAMPLE = 60
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
_COMMENT = re.compile(r"[#%]+(\s|$)")


@dataclass(frozen=True)
class Record:
    line: int
    offset: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.cells[0])) and (self.cells[0] not in "#%" or len(self.cells) == 1)


@dataclass(frozen=True)
class Layout:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool
    first: Record
    """The header or, in a file without one, the first row."""
    recognised: bool
    """Whether `first` has the expected column names."""
    above: tuple[Record, ...]


def detect_layout(data: bytes, path: Path, expected: Sequence[Sequence[str]]) -> Layout:
    samples = {separator: _sample(data, separator) for separator in _SEPARATORS}
    if not all(samples.values()):
        raise InputError(f"{path}: the file is empty.")
    separator = (
        STATED.get().separator or _separator_of_header(samples, expected) or _steadiest_separator(samples)
    )
    if separator is None:
        spaced = _sample(data, " ")
        is_spaced = _steadiest_separator({" ": spaced}) and (expected or path.suffix.lower() != ".csv")
        separator = " " if is_spaced else ","
    sample = _sample(data, separator)
    # Only between tabs or bars can the quotes turn out to be part of the text.
    quoted = b'"' in data and (separator != "\t" or _tabs_are_quoted(data))
    quoted = quoted and (separator != "|" or _well_quoted_until(data, rb"\|") == len(data))
    if not quoted:
        sample = _sample(data, separator, quoted=False)
    start, recognised = locate_header(sample, expected, f"{path}, line")
    return Layout(separator, quoted, sample[start], recognised, tuple(sample[:start]))


def locate_header(sample: list[Record], expected: Sequence[Sequence[str]], place: str) -> tuple[int, bool]:
    """Which record starts the table, and whether it has the expected names."""
    header = None if STATED.get().header is False else _header_in(sample, expected)
    if header and any(r.filled == sample[header].filled and not r.is_comment for r in sample[:header]):
        if len(expected) > 1:
            raise InputError(
                f"{place} {sample[header].line}: this looks like the header, but what is above it "
                "looks like data. Put the header on the first line."
            )
        header = None
    return (_first_row(sample, not expected), False) if header is None else (header, True)


def without_comments(data: bytes, layout: Layout) -> bytes:
    """An edge list with the comments below its first row blanked, so that lines keep their numbers."""
    if layout.quoted or (b"#" not in data and b"%" not in data):
        return data
    top = data.find(b"\n", layout.first.offset) + 1 or len(data)
    if data.find(b"#", top) < 0 and data.find(b"%", top) < 0:
        return data
    if layout.separator == " ":
        comment = rb"(?m)^[ \t]*+[#%]++(?:[ \t].*)?$|[ \t]#[ \t].*"
    else:
        comment = rb"(?m)^[#%%]++(?: [^%b\n]*)?$" % re.escape(layout.separator.encode())
    return data[:top] + re.sub(comment, b"", data[top:])


def records(data: bytes, separator: str, quoted: bool, offset: int = 0, line: int = 1) -> Iterator[Record]:
    """The rows that are not blank, with their lines. Slow: it is for the top of a file and for errors."""
    stream = io.BytesIO(data)
    stream.seek(offset)
    lines: Iterator[str] = map(bytes.decode, stream)
    if separator == " ":
        lines = (text.replace("\t", " ").strip(" \n") + "\n" for text in lines)
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader, first = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting), line
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield Record(
                line, offset, [" ".join(cells)] if separator == " " and cells[0] in ("#", "%") else cells
            )
        line, offset = first + reader.line_num, stream.tell()


def tidy(data: bytes, layout: Layout, path: Path) -> bytes | memoryview:
    """The table from its first record on, in the strict form that Arrow reads without guessing."""
    start, separator = layout.first.offset, layout.separator
    if separator == " " and not _is_singly_spaced(data, start):
        gaps = re.compile(rb"((?<!\S)%b)|^[ \t]+|[ \t]+$|([ \t]+)" % _QUOTED, re.MULTILINE)
        data, start = gaps.sub(lambda gap: gap[1] or (b" " if gap[2] else b""), data[start:]), 0
    if layout.quoted:
        gap = re.escape(separator.encode())
        if separator != " " and b' "' in data:
            padded = rb"(?<![^%b\n]) *+(%b) *+(?![^%b\n])" % (gap, _QUOTED, gap)
            data, start = re.sub(padded, rb"\1", data[start:]), 0
        if (end := _well_quoted_until(data, gap, start)) < len(data):
            line = layout.first.line + data.count(b"\n", start, end)
            raise InputError(
                f"{path}, line {line}: a cell opens with a quote that does not close at the cell's end. "
                'Put the whole cell in quotes, and write a quote inside it as "".'
            )
    return memoryview(data)[start:]


def _is_singly_spaced(data: bytes, start: int) -> bool:
    uneven = any(data.find(odd, start) >= 0 for odd in (b"\t", b"  ", b" \n", b"\n "))
    return not (uneven or data.startswith(b" ", start) or data.endswith(b" "))


def _well_quoted_until(data: bytes, gap: bytes, start: int = 0) -> int:
    """Arrow would let a stray quote swallow the rows after it without a word."""
    cells = re.compile(rb'(?:(?:%b *?|(?!")[^%b\n]*+)(?:[%b\n]|\Z))*+' % (_QUOTED, gap, gap))
    match = cells.match(data, start)
    return match.end() if match else start


def _tabs_are_quoted(data: bytes) -> bool:
    """Whether a writer added the quotes, as Excel, R and pandas do. Most TSV has no quoting at all."""
    if _well_quoted_until(data, b"\t") < len(data):
        return False
    cells = re.findall(rb"(?<![^\t\n])%b" % _QUOTED, data)
    if any(b"\n" in cell for cell in cells):
        # If every line is a whole row as it stands, two stray quotes merely happen to pair up.
        return len({line.count(b"\t") for line in data.split(b"\n") if line.strip()}) > 1
    top = (line.split(b"\t") for line in data[:10_000].split(b"\n")[:_SAMPLE])
    return (
        any(b"\t" in cell or b'""' in cell for cell in cells)
        or any(len(row) > 1 and all(re.fullmatch(_QUOTED, cell.strip()) for cell in row) for row in top)
        or (bool(cells) and all(b"," in cell for cell in cells))
    )


def _sample(data: bytes, separator: str, quoted: bool = True) -> list[Record]:
    return list(islice(records(data, separator, quoted), _SAMPLE))


def _header_in(sample: list[Record], expected: Sequence[Sequence[str]]) -> int | None:
    for index, record in enumerate(sample if expected else ()):
        if record.is_comment and record.filled == 1:
            continue
        if all(find_name(record.cells, usual) for usual in expected):
            # "# FromNodeId ToNodeId" can head the columns; a title that is just "Node" cannot.
            below = sample[index + 1 : index + 2]
            if record.filled > 1 or not below or _header_in(below, expected) is None:
                return index
    return None


def _separator_of_header(samples: dict[str, list[Record]], expected: Sequence[Sequence[str]]) -> str | None:
    widths = {}
    for separator, sample in samples.items():
        if (index := _header_in(sample, expected)) is not None:
            widths[separator] = len(sample[index].cells)
    if widths and max(widths.values()) == 1:
        # One column: take a separator that leaves its rows whole.
        return min(",\t", key=lambda separator: max(len(r.cells) for r in samples[separator]))
    return max(widths, key=widths.__getitem__, default=None)


def _steadiest_separator(samples: dict[str, list[Record]]) -> str | None:
    """The separator that splits at least half the rows, and the most of them into one number of cells."""
    shares = {}
    for separator, sample in samples.items():
        widths = [len(record.cells) for record in sample if not record.is_comment]
        split = Counter(width for width in widths if width > 1)
        if split and split.total() >= len(widths) / 2:
            shares[separator] = max(split.values()) / len(widths)
    return max(shares, key=shares.__getitem__, default=None)


def _first_row(sample: list[Record], headed: bool) -> int:
    """Where the table starts, below any comments, any title of one cell and any note such as `Period: Q1`."""
    rows = [index for index, record in enumerate(sample) if not record.is_comment] or [0]
    wide = [index for index in rows if sample[index].filled > 1] or rows
    widest = max((sample[index] for index in wide), key=lambda record: record.filled)
    has_words = all(any(map(str.isalpha, cell)) for cell in widest.cells if cell)

    def is_note(record: Record) -> bool:
        if not has_words or record is widest or len(record.cells) < len(widest.cells):
            return False
        return record.cells[0].endswith(":") or (headed and 2 * record.filled <= widest.filled)

    return next(index for index in wide if not is_note(sample[index]))
