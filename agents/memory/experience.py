"""One remembered thing, and what makes it valid."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from numbers import Real
from typing import Any

from graphwright.graph_tools.errors import InputError

MAX_BONUS = 1e6
MAX_DEPTH = 100


@dataclass(frozen=True)
class Experience:
    id: str
    """A digest of the task and the key."""
    task: str
    key: str
    text: str
    """What a search compares. An entry without any is found by its key alone."""
    data: dict[str, Any] = field(hash=False)
    bonus: float
    """Added to the cosine in a search."""
    created: str
    """ISO 8601, in UTC."""


def experience_id(task: str, key: str) -> str:
    return hashlib.blake2b(json.dumps([task, key]).encode(), digest_size=8).hexdigest()


def new_experience(task: Any, key: Any, text: Any, data: Any, bonus: Any, created: Any = None) -> Experience:
    """A checked entry, with its own copy of the data exactly as it will be read back."""
    for name, value in (("task", task), ("key", key), ("text", text)):
        if not isinstance(value, str):
            raise InputError(f"An experience's {name} must be text, not {type(value).__name__}.")
        if value.encode(errors="replace").decode() != value:
            raise InputError(f"An experience's {name} must be valid Unicode, unlike {value[:60]!a}.")
    if not task:
        raise InputError("An experience's task cannot be empty.")
    size: Any = abs(bonus) if isinstance(bonus, Real) and not isinstance(bonus, bool) else None
    if size is None or not size <= MAX_BONUS:
        raise InputError(f"An experience's bonus must be a number within {MAX_BONUS:,.0f} of zero.")
    return Experience(experience_id(task, key), task, key, text, _copied(data), float(bonus), _time(created))


def _copied(data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError(f"An experience's data must be a JSON object, not {type(data).__name__}.")
    try:
        copy: dict[str, Any] = json.loads(json.dumps(data, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"An experience's data must be JSON: {error}.") from None
    level: list[Any] = [copy]
    for _ in range(MAX_DEPTH):
        values = (value for part in level for value in (part.values() if isinstance(part, dict) else part))
        if not (level := [value for value in values if isinstance(value, dict | list)]):
            return copy
    raise InputError(f"An experience's data can be nested at most {MAX_DEPTH} deep.")


def _time(given: Any) -> str:
    try:
        time = datetime.now(UTC) if given is None else datetime.fromisoformat(given)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
    except (TypeError, ValueError, OverflowError):
        raise InputError("An experience's created must be a time such as 2025-01-31T09:00:00Z.") from None
