import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from graphwright.graph_tools.addresses import secrets_for, sqlite_address, without_password


@pytest.mark.parametrize(
    ("given", "shown", "secrets"),
    [
        ("NEO4J+S://ann:a%20b@host/db", "neo4j+s://ann@host/db", {"password": "a b"}),
        ("bolt://ann:12/x@host", "bolt://ann@host", {"password": "12/x"}),
        ("https://host/q?a=1&access_token=t", "https://host/q?a=1", {"access_token": "t"}),
        ("http://host:80/q?g=mailto:a@b", "http://host:80/q?g=mailto:a@b", {}),
        ("postgresql://host/db?sslkey=my.key", "postgresql://host/db?sslkey=my.key", {}),
    ],
)
def test_secrets_are_taken_out_of_an_address(given, shown, secrets):
    assert without_password(given) == without_password(shown) == shown
    assert secrets_for(shown) == secrets


def test_sqlite_is_given_a_windows_share_as_a_path():
    assert sqlite_address(PureWindowsPath(r"C:\a b.db"), "ro") == "file:///C:/a%20b.db?mode=ro"
    address = sqlite_address(PureWindowsPath(r"\\server\share\a.db"), "memory")
    assert address == "file:////server/share/a.db?mode=memory"
    with closing(sqlite3.connect(address, uri=True)) as database:
        assert database.execute("SELECT 1").fetchall() == [(1,)]
