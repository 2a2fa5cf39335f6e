"""A database's address. Its password is taken out at the door, and is kept only in this process's memory."""

from __future__ import annotations

import re
from urllib.parse import unquote

_ADDRESS = re.compile(r"(?is)(postgres(?:ql)?(?:\+\w+)?):/{1,3}(.*)|([a-z][\w+]+)://(.*)")
_IN_QUERY = re.compile(r"(?is)(?<=[?&])((?:ssl)?password)=([^&]*)&?")
_AFTER_USER = re.compile(r"(?s)([^:/]*):(.*)@")

_secrets: dict[str, dict[str, str]] = {}


def is_address(source: str) -> bool:
    return _ADDRESS.fullmatch(source) is not None


def without_password(source: str) -> str:
    """An address in the form that may be shown and stored. Any other source is left as it is."""
    found = _ADDRESS.fullmatch(source)
    if found is None:
        return source
    scheme = "postgresql" if found[1] else found[3]
    rest = "/" * source.startswith(f"{found[1]}:///") + (found[2] or found[4] or "")
    secrets = {name.lower(): unquote(value) for name, value in _IN_QUERY.findall(rest)}
    rest = _IN_QUERY.sub("", rest).rstrip("?&")
    # People leave @ and / in a password unescaped, so it runs to the last @.
    if user := _AFTER_USER.match(rest):
        secrets["password"], rest = unquote(user[2]), f"{user[1]}@{rest[user.end() :]}"
    address = f"{scheme}://{rest}"
    if secrets:
        _secrets[address] = secrets
    return address


def secrets_for(address: str) -> dict[str, str]:
    return _secrets.get(address, {})
