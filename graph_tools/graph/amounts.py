"""Amounts such as `$1,200`, `15%` or `3 kg`, which are kept as text and compare as numbers."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.texts import matches_all, matches_any

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY"
_AMOUNT = (
    rf"^(?P<sign>[-\x{{2212}}(]?)\s*(?P<before>(?:{_CURRENCY})?)\s*(?P<minus>[-(]?)\s*"
    r"(?P<digits>\d[\d.,\x{a0}\x{202f}]*|\.\d+)\s*(?P<after>[\pL\p{Sc}%°][\pL/²³°]{0,9}|)\)?$"
)
ERROR_CELL = r"#(?:N/?[AVD]|[A-Z\x{a1}\x{bf}][^\sa-z]+[!?]|#+|GETTING_DATA)|Err:5\d\d"
_NO_VALUE = rf"^({ERROR_CELL}|(?i:n[/.]?a\.?|null|none|nan)|NaT|\\N|\p{{Pd}}+|0000-00-00[ 0:]*|)$"
_STYLES = (
    (r"^(\d+|\d{1,3}(,\d{3})+)?(\.\d+)?$", ",", "."),
    (r"^(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$", ".", ","),
)
_NOT_PLAIN = r"^.*\d.*[^\d\s.,]|^[^\d\s.,-]"
_SAMPLE = 200


def amounts_in(texts: pa.Array) -> pa.Array | None:
    """The numbers, with null for a spreadsheet's error. None if the text is not mostly amounts.

    Raises ProgramError if it is, but cannot be put in order without a guess.
    """
    top = filled(texts.drop_null()[:_SAMPLE]).drop_null()
    if not len(top) or pc.sum(pc.match_substring_regex(top, _AMOUNT)).as_py() <= _most_of(len(top)):
        return None
    cells = filled(texts)
    parts = pc.extract_regex(cells, _AMOUNT)
    if len(odd := cells.filter(pc.and_(cells.is_valid(), parts.is_null()))):
        raise _refusal(f"{_shown(odd)} is not a number, as most of them are")
    sign, before, minus, digits, after = parts.flatten()
    units = pc.binary_join_element_wise(before, after, pa.scalar("", before.type))
    if len(kinds := pc.unique(units).drop_null()) > 1:
        examples = (_shown(cells.filter(pc.equal(units, kind))) for kind in kinds[:2])
        raise _refusal(f"they have different units, as {' and '.join(examples)} do")
    digits = pc.replace_substring_regex(digits, r"[\x{a0}\x{202f}]", "")
    fitting = [style for style in _STYLES if matches_all(digits, style[0])]
    marked = cells.filter(pc.match_substring_regex(digits, "[.,]"))
    # Dollars and pounds are written with a decimal point, and a lone point before three digits is one too.
    pointed = kinds[0].as_py() in ("$", "£") or ("€" not in kinds[0].as_py() and not matches_any(marked, ","))
    if not fitting or (len(fitting) > 1 and len(marked) and not pointed):
        raise _refusal(f"{_shown(marked)} can be read in two ways, or in none")
    _, group, point = fitting[0]
    numbers = pc.replace_substring(pc.replace_substring(digits, group, ""), point, ".").cast(pa.float64())
    return pc.if_else(pc.or_(pc.not_equal(sign, ""), pc.not_equal(minus, "")), pc.negate(numbers), numbers)


def usable_amounts(texts: pa.Array) -> pa.Array | None:
    """As `amounts_in`, but None where that would refuse, and for plain digits, which are as often codes."""
    try:
        return amounts_in(texts) if matches_any(filled(texts.drop_null()[:_SAMPLE]), _NOT_PLAIN) else None
    except ProgramError:
        return None


def like_amounts(texts: pa.Array) -> NDArray[np.bool_]:
    """Which texts are a number with a unit or a currency. One pass rules out most groups of a column."""
    if not matches_any(texts, r"^[^a-z]*\d"):  # The full pattern takes milliseconds to compile.
        return np.zeros(len(texts), bool)
    texts = pc.utf8_trim_whitespace(texts)
    found = pc.and_(pc.match_substring_regex(texts, _AMOUNT), pc.match_substring_regex(texts, _NOT_PLAIN))
    return np.asarray(found.fill_null(False).to_numpy(zero_copy_only=False))


def _most_of(size: int) -> float:
    """Three quarters or, in a short column, all but one."""
    return min(0.75 * size, max(1, size - 2))


def filled(texts: pa.Array) -> pa.Array:
    """The texts, with null for a spreadsheet's errors and the other ways to write that there is no value."""
    texts = pc.utf8_trim_whitespace(texts)
    if pc.any(pc.ends_with(texts, "-")).as_py():  # An accountant's zero.
        texts = pc.replace_substring_regex(texts, r"^(\p{Sc})\s*-$", r"\1 0")
    return pc.if_else(pc.match_substring_regex(texts, _NO_VALUE), None, texts)


def _shown(cells: pa.Array) -> str:
    return repr(cells[0].as_py()[:40])


def _refusal(cause: str) -> ProgramError:
    return ProgramError(
        f"These values are text and cannot be compared as numbers: {cause}. Mend that in the data."
    )
