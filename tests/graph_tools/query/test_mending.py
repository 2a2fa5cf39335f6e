"""The mender repairs what cannot run, and leaves the rest. The graphs are model-written."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

import networkx as nx
import pytest

import graphwright as gw
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.guidance.guide import Guide
from graphwright.graph_tools.query.mending.literals import folded
from graphwright.graph_tools.query.mending.repair import mend
from graphwright.graph_tools.query.mending.scope import NoSuchColumn
from graphwright.graph_tools.query.mending.sqlite_forms import translated
from graphwright.graph_tools.query.results import rows_of
from graphwright.graph_tools.query.sql.checking import written
from graphwright.graph_tools.query.sql.running import run_query


@pytest.fixture(scope="module")
def guide():
    graph = nx.MultiDiGraph()
    for n, (name, town) in enumerate([("Ida Moss", "Leeds"), ("Jo Park", "York"), ("Kit Vale", "York")], 1):
        graph.add_node(f"k{n}", type="keeper", name=name, keeper_id=n, town=town)
    hives = [("Elm", 1, "12", "red"), ("Oak", 1, "9", "blue"), ("Ash", 2, "100", "red")]
    for n, (name, keeper, weight, colour) in enumerate(hives, 11):
        graph.add_node(
            f"h{n}", type="hive", name=name, hive_id=n, weight=weight, colour=colour, built=f"20{n}-05-01"
        )
        graph.add_edge(f"h{n}", f"k{keeper}", relation="keeper")
    for n, hive in enumerate([11, 11, 12, 13], 21):
        graph.add_node(f"v{n}", type="visit", name=f"visit {n}", visit_id=n, jars=n - 20, outcome="fine")
        graph.add_edge(f"v{n}", f"h{hive}", relation="hive")
    graph.add_node("j1", type="judge", name="judge 1", grade=3, top_speed=5, top_weight=7)
    graph.add_edge("j1", "k2", relation="keeper")
    return Guide(gw.load(graph))


def mended(guide, query, *, small=True):
    text = written(translated(guide, query)) if small else query
    table, repair = mend(guide, text, lambda sql: run_query(guide.graph, sql, {}))
    return rows_of(table.data), [sentence for _, sentence in repair.changes]


@pytest.mark.parametrize(
    ("query", "expected", "said"),
    [
        ("SELECT town, SUM(jars) FROM visit GROUP BY town", [["Leeds", 6], ["York", 4]], "taken from keeper"),
        (
            "SELECT k.name, SUM(v.jars) FROM keeper k JOIN visit v ON v.keeper_id = k.keeper_id "
            "GROUP BY k.keeper_id",
            [["Ida Moss", 6], ["Jo Park", 4]],
            "joined on keeper.keeper_id = hive.keeper_id",
        ),
        (
            "SELECT town FROM keeper h JOIN hive h ON h.keeper_id = h.keeper_id WHERE colour = "
            "'RED' ORDER BY 1",
            [["Leeds"], ["York"]],
            '"RED" was read as "red"',
        ),
        ("SELECT name FROM hives ORDER BY weight DESC LIMIT 1", [["Ash"]], "read as hive"),
        ("SELECT name, MAX(jars) FROM hive JOIN visit USING (hive_id)", [["Ash", 4]], "one row that has"),
        ("SELECT name FROM hive WHERE weight > 10 AND built LIKE '2013%'", [["Ash"]], ""),
        ("SELECT name FROM hive WHERE strftime('%Y', built) = 2012", [["Oak"]], ""),
        ("SELECT 3 * SUM(colour = 'red') / COUNT(*) / 4 FROM hive", [[0.5]], ""),
        ('SELECT name FROM hive WHERE colour = "colour blue"', [], "read as text"),
        ("SELECT colour FROM hive WHERE COUNT(*) > 1 GROUP BY colour", [["red"]], "applied to the groups"),
        ("SELECT SUM(jars) FROM visit WHERE hive_id = (SELECT hive_id FROM hive)", [[10]], "several values"),
    ],
)
def test_what_cannot_run_is_mended_and_said(guide, query, expected, said):
    rows, sentences = mended(guide, query)
    assert rows == expected and said in " ".join(sentences)


def test_a_join_that_names_its_tables_twice_is_kept(guide):
    query = (
        "SELECT SUM(v.jars) FROM keeper k "
        "JOIN hive h ON h.keeper_id = k.keeper_id OR h.hive_id = k.keeper_id "
        "JOIN visit v ON v.elsewhere = h.hive_id WHERE k.town = 'Leeds'"
    )
    assert mended(guide, query)[0] == [[6]]


def test_what_cannot_be_mended_is_an_error(guide):
    with pytest.raises(NoSuchColumn, match="salary"):
        mended(guide, "SELECT salary FROM keeper")
    with pytest.raises(ProgramError, match="a or b"):
        mended(guide, "SELECT colour FROM hive a JOIN hive b ON a.built < b.built")
    with pytest.raises(ProgramError, match="Jo Park"):
        mended(guide, "SELECT name FROM hive WHERE keeper_id = 'Jo Park'")


@pytest.mark.parametrize(
    ("one", "other"), [("O-", "O+"), ("C", "C#"), ("1 2", "12"), ("≠", "="), ("m²", "m2")]
)
def test_signs_and_punctuation_tell_values_apart(one, other):
    assert folded(one) != folded(other)


SPELLINGS = [
    *(
        ["O+", "o+"],
        ["O-"],
        ["A", "a"],
        ["A-"],
        ["paid", "PAID", "Paid"],
        ["not paid", "not  paid"],
        ["unpaid"],
    ),
    *(
        ["José", "jose", "JOSE"],
        ["New York", "NewYork", " new york"],
        ["C#"],
        ["C++"],
        ["now"],
        ["cat"],
        ["cats"],
    ),
]
FORMS = [
    "SELECT a.id, a.kind FROM owner a WHERE {a}",
    "SELECT a.id, b.id FROM owner a {join} item b ON {on} WHERE {a} {op} {b}",
    "SELECT count(*), sum(a.size) FROM owner a {join} item b ON {on} AND {b}",
    "SELECT a.kind FROM owner a, item b WHERE {a}",
    "SELECT count(DISTINCT a.kind) FROM owner a {join} item b ON {on} GROUP BY a.kind",
    "SELECT a.id FROM owner a WHERE a.id {no} IN (SELECT b.{key} FROM item b WHERE {b})",
    "SELECT a.id FROM owner a WHERE {no} EXISTS (SELECT 1 FROM item b WHERE {on} AND {a})",
    "SELECT a.id, a.kind, count(*) FROM owner a WHERE {a} {op} {other} GROUP BY a.id, a.kind",
    "SELECT a.size FROM owner a WHERE a.size > 0 ORDER BY a.size DESC LIMIT 1",
    "WITH t AS (SELECT b.kind FROM item b WHERE {b}) SELECT kind FROM t "
    "EXCEPT SELECT a.kind FROM owner a WHERE {a}",
]


def random_tables(rng, database):
    values = [*rng.sample([value for group in SPELLINGS for value in group], 9), None]
    database.execute("CREATE TABLE owner (id integer primary key, kind text, size integer)")
    database.execute(
        "CREATE TABLE item (id integer primary key, kind text, size integer, owner_id int references owner)"
    )
    for n in range(1, 9):
        database.execute("INSERT INTO owner VALUES (?, ?, ?)", (n, rng.choice(values), rng.randint(1, 4)))
        row = (n, rng.choice(values), rng.randint(1, 4), rng.choice([None, 1, 2, 3, 4]))
        database.execute("INSERT INTO item VALUES (?, ?, ?, ?)", row)
    database.commit()


def random_test(rng, database, alias, table):
    """A condition as written, and as it should be read."""
    group = rng.choice(SPELLINGS)
    value = rng.choice(group)
    held = {kind for (kind,) in database.execute(f"SELECT kind FROM {table}") if kind in group}
    form = f"{alias}.kind " + rng.choice(["= '{}'", "<> '{}'", "IN ('{}', 'zz')", "NOT IN ('{}')"])
    return form.format(value), form.format(held.pop() if len(held) == 1 else value)


@pytest.mark.parametrize("seed", range(4))
def test_a_valid_query_gives_the_rows_that_sqlite_does(seed, tmp_path):
    rng = random.Random(seed)
    with closing(sqlite3.connect(tmp_path / "random.sqlite")) as database:
        random_tables(rng, database)
        guide = Guide(gw.load(tmp_path / "random.sqlite"))
        for form in FORMS * 2:
            parts = {
                "join": rng.choice(["JOIN", "LEFT JOIN"]),
                "on": rng.choice(["a.id = b.owner_id", "a.id = b.id", "a.kind = b.kind", "a.size < b.size"]),
                "op": rng.choice(["AND", "OR"]),
                "no": rng.choice(["", "NOT"]),
                "key": rng.choice(["owner_id", "id", "size"]),
            }
            tests = [
                random_test(rng, database, *of) for of in [("a", "owner"), ("b", "item"), ("a", "owner")]
            ]
            query, meant = (form.format(a=a, b=b, other=c, **parts) for a, b, c in zip(*tests, strict=True))
            rows, sentences = mended(guide, query, small=rng.random() < 0.5)
            assert Counter(map(tuple, rows)) == Counter(database.execute(meant)), query
            assert bool(sentences) == (query != meant), query
