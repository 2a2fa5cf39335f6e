"""Random databases and queries, and how their own engine's rows compare with ours."""

import datetime as dt
import math
import random
from decimal import Decimal
from uuid import UUID

import graphwright as gw

TEXTS = ["''", "' x'", "'x'", "'x '", "'X'", "'NULL'", "'NA'", "'$5'", "'007'", "'é'", "'a/b'", "'9'", "'10'"]
COMMON = {
    "n integer": ["-7", "0", "2", "7", "100"],
    "wide bigint": ["9007199254740993", "9007199254740992", "-1"],
    "note text": TEXTS,
    "written text": ["'2024-01-05 00:00:00'", "'2024-01-05 10:00:00'", "'2023-12-31 23:59:59'"],
}
TYPED = {
    "amount decimal(18,2)": ["0.10", "0.20", "0.30", "-5.55"],
    "vast decimal(36,10)": ["12345678901234567890.0123456789", "1", "0.0000000001"],
    "level level": ["'low'", "'mid'", "'high'"],
    "due date": ["'2024-02-29'", "'1999-01-01'", "'2024-03-01'"],
    "seen timestamptz": ["'2024-01-01 00:30:00+02'", "'2024-06-01 12:00:00-07'"],
    "code uuid": [f"'{UUID(int=1)}'", f"'{UUID(int=2**127 + 5)}'"],
    "starts time": ["'09:30'", "'17:00:01'"],
    "done boolean": ["true", "false"],
}


def script(seed, columns):
    """People, their orders, and who knows whom. The last two both have the columns."""
    chance = random.Random(seed)
    stated = ", ".join(columns)
    lines = [
        "CREATE TABLE people (id integer PRIMARY KEY, name text)",
        f"CREATE TABLE orders (id integer PRIMARY KEY, person_id integer REFERENCES people(id), {stated})",
        f"CREATE TABLE knows (a integer REFERENCES people(id), b integer REFERENCES people(id), {stated})",
    ]
    people = chance.sample(range(1, 50), 5)
    lines += [f"INSERT INTO people VALUES ({one}, {chance.choice(TEXTS)})" for one in people]
    for row in chance.sample(range(100), 20):
        for table, first in (("orders", row), ("knows", chance.choice(people))):
            cells = ", ".join(chance.choice([*values, "NULL"]) for values in columns.values())
            lines.append(f"INSERT INTO {table} VALUES ({first}, {chance.choice(people)}, {cells})")
    return ";\n".join([*lines, "CREATE VIEW large AS SELECT * FROM orders WHERE n > 2;"])


def queries(seed, columns):
    chance = random.Random(seed)
    yield "SELECT * FROM people ORDER BY id"
    yield "SELECT id, n / 2, n % 3, n / 2.0 FROM orders ORDER BY id"
    yield "SELECT id FROM orders WHERE note LIKE 'x%' OR written LIKE '2023%' ORDER BY id"
    yield "SELECT name, sum(n), sum(wide) FROM people p JOIN orders ON person_id = p.id GROUP BY 1 ORDER BY 1"
    for stated, values in columns.items():
        column, test = stated.split()[0], f"{chance.choice(['=', '<', '>=', '<>'])} {chance.choice(values)}"
        yield f"SELECT id, {column} FROM {chance.choice(['orders', 'large'])} ORDER BY id"
        yield f"SELECT id FROM orders ORDER BY {column} {chance.choice(['ASC', 'DESC'])}, id"
        yield f"SELECT a, b FROM knows WHERE {column} {test} ORDER BY a, b"
        yield f"SELECT count({column}), count(DISTINCT {column}) FROM knows"
        yield f"SELECT count(*) FROM orders o JOIN knows k ON o.{column} = k.{column}"


def stored(source, folder):
    """The graph, by way of a store."""
    gw.save(gw.load(source), folder / "store")
    return gw.load(folder / "store")


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


def check(graph, query, expected):
    found = rows(graph, query)
    assert len(found) == len(expected), (query, found, expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert all(_same(*pair) for pair in zip(ours, theirs, strict=True)), (query, ours, theirs)


def _same(ours, theirs):
    if ours is None or theirs is None:
        return ours is theirs
    if isinstance(theirs, Decimal):
        return Decimal(str(ours)) == theirs
    if isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-14)
    if isinstance(theirs, dt.date | dt.time):
        return type(theirs).fromisoformat(ours) == theirs
    if isinstance(theirs, bytes):
        return ours == f"\\x{theirs.hex()}"
    return ours == (str(theirs) if isinstance(theirs, UUID) else theirs)
