"""A database's address. Its password is taken out at the door, and is kept only in this process's memory."""

from __future__ import annotations

import re
from pathlib import PurePath
from urllib.parse import quote, quote_plus, unquote

_ADDRESS = re.compile(r"(?is)(postgres(?:ql)?(?:\+\w+)?):/{1,3}(.*)|([a-z][\w+]+)://(.*)")
_IN_QUERY = re.compile(r"(?is)(?<=[?&])((?:ssl)?password)=([^&]*)&?")
_IN_WEB_QUERY = re.compile(r"(?is)(?<=[?&])([\w-]*(?:password|token|key|secret))=([^&]*)&?")
_AFTER_USER = re.compile(r"(?s)([^:/]*):(.*)@")
_PORT_AND_PATH = re.compile(r"[^:/@]*:\d+[/?]")

_secrets: dict[str, dict[str, str]] = {}


def is_address(source: str) -> bool:
    return _ADDRESS.fullmatch(source) is not None


def without_password(source: str) -> str:
    """An address in the form that may be shown and stored. Any other source is left as it is."""
    found = _ADDRESS.fullmatch(source)
    if found is None:
        return source
    scheme = "postgresql" if found[1] else found[3].lower()
    is_web = scheme in ("http", "https")
    rest = "/" * source.startswith(f"{found[1]}:///") + (found[2] or found[4] or "")
    in_query = _IN_WEB_QUERY if is_web else _IN_QUERY
    secrets = {name if is_web else name.lower(): unquote(value) for name, value in in_query.findall(rest)}
    rest = in_query.sub("", rest).rstrip("?&")
    # People leave @ and / in a password unescaped, so it runs to the last @. A web address may have one too.
    if (user := _AFTER_USER.match(rest)) and not (is_web and _PORT_AND_PATH.match(rest)):
        secrets["password"], rest = unquote(user[2]), f"{user[1]}@{rest[user.end() :]}"
    address = f"{scheme}://{rest}"
    if secrets:
        _secrets[address] = secrets
    return address


def secrets_for(address: str) -> dict[str, str]:
    return _secrets.get(address, {})


def told(cause: object, address: str) -> str:
    """What a server or its client said, on one line, without any of the address's secrets that it repeats."""
    text = str(cause)
    for secret in filter(None, secrets_for(address).values()):
        for form in (secret, quote(secret, ""), quote_plus(secret)):
            text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "***", text)
    return " ".join("".join(c if c.isprintable() else " " for c in text[:2000]).split())[:300].rstrip(".")


def sqlite_address(path: PurePath, mode: str) -> str:
    """SQLite takes no host, so the server of a Windows share has to be a part of the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri()) + f"?mode={mode}"
