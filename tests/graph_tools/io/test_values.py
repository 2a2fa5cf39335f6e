"""Values keep their meaning: SQL and programs rank, compare and add them alike, or refuse alike."""

import datetime as dt
import random
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

import graphwright as gw

FORMATS = ("csv", "jsonl", "parquet", "xlsx")


def graph_of(folder, cells, suffix="csv", name="v"):
    ends = [f"n{n}" for n in range(len(cells))]
    frame = pd.DataFrame({"id": ends, "type": "item", name: cells})
    path = folder / f"nodes.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(path, index=False)
    (folder / "edges.csv").write_text("source,target\nn0,n1\n")
    return gw.load(folder)


def sql(graph, query):
    return gw.run(graph, f'sql("{query}")')["answer"]


def run(graph, program):
    return gw.run(graph, program)["answer"]


def moment(n):
    return dt.datetime(2019, 1, 13) + dt.timedelta(hours=31 * n, minutes=n % 60)


def zoned(n):
    zone = dt.timezone(dt.timedelta(hours=n * 7 % 23 - 11))
    return (dt.datetime(2024, 1, 1, tzinfo=dt.UTC) + dt.timedelta(minutes=n)).astimezone(zone).isoformat()


def clock(n):
    return f"{n // 60}:{n % 60:02}:00"


def day(n):
    return str(moment(n).date())


# How the nth value is written, and how a query writes it.
SPELLINGS = {
    "number": (str, str),
    "code": (lambda n: f"0{n}", str),
    "thousands": (lambda n: f"{n * 37:,}.50", lambda n: f"{n * 37}.5"),
    "dollars": (lambda n: f"${n * 37:,}", lambda n: str(n * 37)),
    "percent": (lambda n: f"{n}%", str),
    "wide": (lambda n: str(10**25 + n), lambda n: str(10**25 + n)),
    "clock": (clock, lambda n: f"'{clock(n)}'"),
    "am-pm": (lambda n: f"{(n // 60 - 1) % 12 + 1}:{n % 60:02} {'AP'[n // 720]}M", lambda n: f"'{clock(n)}'"),
    "us": (lambda n: f"{moment(n):%m/%d/%Y %I:%M %p}", lambda n: f"'{moment(n)}'"),
    "two-digit": (lambda n: f"{moment(n):%d/%m/%y}", lambda n: f"'{day(n)}'"),
    "oracle": (lambda n: f"{moment(n):%d-%b-%y}".upper(), lambda n: f"'{day(n)}'"),
    "long": (lambda n: f"{moment(n):%A, %B %d, %Y}", lambda n: f"'{day(n)}'"),
    "offsets": (zoned, lambda n: f"'{zoned(n)}'"),
}


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("kind", SPELLINGS)
def test_values_rank_as_what_they_stand_for(tmp_path, kind, suffix):
    written, asked = SPELLINGS[kind]
    truth = pd.Series(random.Random(kind + suffix).sample(range(1, 1440), 14)).rename(lambda n: f"n{n}")
    graph = graph_of(tmp_path, [*map(written, truth), "#N/A", None], suffix)
    order, limit = list(truth.sort_values().index), sorted(truth)[5]
    assert sql(graph, "SELECT name FROM item ORDER BY v LIMIT 14") == order
    assert run(graph, 'sort(nodes(), "v", "ascending")') == order
    for function, best in (("max", order[-1]), ("min", order[0])):
        found = sql(graph, f"SELECT {function}(v) FROM item")
        assert found == run(graph, f'aggregate(feature(nodes(), "v"), "{function}")')
        assert found == sql(graph, f"SELECT v FROM item WHERE name = '{best}'")
    above = [str((truth > limit).sum())]
    assert sql(graph, f"SELECT count(*) FROM item WHERE v > {asked(limit)}") == above
    assert run(graph, f'count(filter(nodes(), "v", ">", {asked(limit)}))'.replace("'", '"')) == above
    if not asked(1).startswith("'"):
        total = sum(Decimal(asked(n)) for n in truth)
        assert Decimal(*sql(graph, "SELECT sum(v) FROM item")) == total
        assert Decimal(*run(graph, 'aggregate(feature(nodes(), "v"), "sum")')) == total


@pytest.fixture(scope="module")
def tickets():
    ids = ["9", "10", "100", "007", "7"]
    nodes = pd.DataFrame({"id": ids, "name": list("edcba"), "type": "ticket"})
    return gw.load((nodes, pd.DataFrame({"source": ["9", "10"], "target": ["10", "100"]})))


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT max(id) FROM ticket", ["100"]),
        ("SELECT max(DISTINCT id) + 1 FROM nodes", ["101"]),
        ("SELECT max(id) FILTER (name > 'c') FROM nodes", ["10"]),
        ("SELECT DISTINCT max(id) OVER () FROM nodes", ["100"]),
        ("SELECT max(k) FROM (SELECT coalesce(id, '0') AS k FROM ticket)", ["100"]),
        ("WITH t(k) AS (SELECT id FROM ticket), u AS (SELECT * FROM t) SELECT max(k) FROM u", ["100"]),
        ("SELECT id AS k FROM ticket ORDER BY k DESC LIMIT 2", ["100", "10"]),
        ("SELECT id AS name, name AS id FROM ticket ORDER BY id LIMIT 1", ["7 | a"]),
        ("SELECT DISTINCT id FROM ticket ORDER BY ALL DESC LIMIT 1", ["100"]),
        ("SELECT * FROM ticket ORDER BY 1 DESC LIMIT 1", ["100 | c"]),
        ("SELECT source FROM edges UNION SELECT target FROM edges ORDER BY 1", ["9", "10", "100"]),
        ("SELECT type, max(id) m FROM nodes GROUP BY 1 HAVING m > 50 ORDER BY m", ["ticket | 100"]),
        ("SELECT name FROM ticket WHERE id BETWEEN '8' AND 50 ORDER BY name", ["d", "e"]),
        ("SELECT name FROM ticket WHERE id = (SELECT max(id) FROM ticket)", ["c"]),
        ("SELECT name FROM ticket WHERE id >= (SELECT max(id) FROM ticket)", ["c"]),
        ("SELECT count(*) FROM edges WHERE source < target", ["2"]),
        ("SELECT greatest(source, target) FROM edges ORDER BY 1", ["10", "100"]),
        ("SELECT arg_max(name, id) FROM ticket", ["c"]),
        ("SELECT name FROM ticket QUALIFY row_number() OVER (ORDER BY id DESC) = 1", ["c"]),
        ("SELECT name FROM ticket WHERE id = 7", ["a"]),
        ("SELECT max(CAST(id AS TEXT)) FROM ticket", ["9"]),
        ("SELECT max(name) FROM ticket", ["e"]),
    ],
)
def test_ids_rank_as_numbers_wherever_a_query_takes_them(tickets, query, answer):
    assert sql(tickets, query) == answer


def test_ids_stay_text(tickets):
    result = gw.sql(tickets, "SELECT max(id) FROM ticket")
    assert (result["table"]["columns"], result["table"]["rows"]) == (["max(id)"], [["100"]])
    assert run(tickets, 'filter(nodes(), "id", "=", 7)') == ["a"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["03/04/2020", "01/02/2021", "12/11/2019"], "two ways"),
        (["13/04/2020", "01/02/2021", "soon"], "'soon' is not a date"),
        (["900", "1000", "unknown", "pending"], "'unknown' is not a number"),
        (["9:20", "16:00", "closed"], "'closed' is not a time"),
        (["1h 30m", "45m"], "in several parts"),
        (["59:30", "1:02:03"], "hours or minutes"),
    ],
)
def test_a_guess_is_refused_with_its_cause(tmp_path, cells, cause):
    graph = graph_of(tmp_path, cells)
    assert sql(graph, "SELECT v FROM item") == cells
    for program in (
        'top(nodes(), "v")',
        'filter(nodes(), "v", ">", 5)',
        'sql("SELECT max(w) FROM (SELECT trim(v) AS w FROM item)")',
        'sql("SELECT v FROM item ORDER BY 1")',
    ):
        with pytest.raises(gw.InputError, match=cause):
            run(graph, program)


@pytest.mark.parametrize(
    "cells", [["WA1 1DP", "12209", "05021", "8010", "44000"], ["Dune", "1984"], ["May", "Ann", "June"]]
)
def test_words_and_codes_are_still_ranked_by_their_letters(tmp_path, cells):
    graph = graph_of(tmp_path, cells)
    assert sql(graph, "SELECT v FROM item ORDER BY v") == sorted(cells)
    assert run(graph, 'top(nodes(), "v")') == ["n0"]


@pytest.mark.parametrize(
    "cells", [["Dec", "Apr", "Sep"], ["March 2024", "May 2023"], ["1/2024", "12/2023"], ["2024-10", "2024-9"]]
)
def test_months_follow_the_calendar(tmp_path, cells):
    graph = graph_of(tmp_path, cells)
    assert sql(graph, "SELECT max(v) FROM item") == cells[:1]
    assert run(graph, 'top(nodes(), "v")') == ["n0"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("scale", [1, 1000])
def test_unix_times_are_times_where_the_name_says_so(tmp_path, suffix, scale):
    cells = [seconds * scale for seconds in (1_672_531_200, 1_704_067_200, 1_720_000_000)]
    graph = graph_of(tmp_path, cells, suffix, "createdAt")
    assert run(graph, 'count(filter(nodes(), "createdAt", ">", 2023))') == ["2"]
    assert sql(graph, "SELECT min(createdAt) FROM item") == ["2023-01-01T00:00:00"]
    assert sql(graph, f"SELECT count(*) FROM item WHERE createdAt > {cells[1]}") == ["1"]
    for name in ("bytes", "cpu_time"):
        assert sql(graph_of(tmp_path, cells, suffix, name), f"SELECT min({name}) FROM item") == [
            str(cells[0])
        ]


@pytest.mark.parametrize("suffix", [*FORMATS, "zone"])
def test_a_time_keeps_its_day_and_its_distance_from_others(tmp_path, suffix):
    cells = ["2024-01-01T00:30:00+01:00", "2024-07-01T00:30:00+02:00"]
    if suffix == "zone":
        cells, suffix = pd.to_datetime(cells, utc=True).tz_convert("Europe/Oslo"), "parquet"
    graph = graph_of(tmp_path, cells, suffix)
    assert sql(graph, "SELECT year(v), count(*) FROM item GROUP BY year(v)") == ["2024 | 2"]
    assert sql(graph, "SELECT v::DATE FROM item WHERE v >= '2024-07-01'") == ["2024-07-01"]
    assert sql(graph, "SELECT date_diff('hour', min(v), max(v)) FROM item") == [str(182 * 24 - 1)]
    assert sql(graph, "SELECT epoch(max(v) - min(v)) / 3600 FROM item") == [str(182 * 24 - 1)]
    assert run(graph, 'count(filter(nodes(), "v", "=", 2024))') == ["2"]


@pytest.mark.parametrize("cell", ["12345678901234.56", "0.12345678901234567891", "18446744073709551617"])
def test_long_numbers_are_not_rounded(tmp_path, cell):
    graph = graph_of(tmp_path, [cell, None])
    assert sql(graph, "SELECT sum(v) FROM item") == run(graph, 'feature(nodes(), "v")') == [cell]


def workbook(path, cells, style="General"):
    book = openpyxl.Workbook()
    book.active.append(["source", "target", "v"])
    for row, cell in enumerate(cells, 2):
        book.active.append([f"a{row}", "b", cell])
        book.active.cell(row, 3).number_format = style
    book.save(path)
    return gw.load(path)


@pytest.mark.parametrize(("style", "most"), [("0%", "60"), ("0.0%", "60"), ('0.0"%"', "0.6")])
def test_a_workbook_gives_percentages_as_it_shows_them(tmp_path, style, most):
    assert sql(workbook(tmp_path / "e.xlsx", [0.07, 0.6], style), "SELECT max(v) FROM linked_to") == [most]


def test_a_formula_that_was_never_worked_out_is_not_taken_for_nothing(tmp_path):
    graph = workbook(tmp_path / "e.xlsx", [10, "=C2*2"])
    with pytest.raises(gw.InputError, match=r"'=C2\*2' is a formula with no saved value"):
        sql(graph, "SELECT sum(v) FROM linked_to")
