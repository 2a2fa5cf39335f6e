import csv
import datetime as dt
import gzip
import io
import random

import pytest

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.tables import read_table

CLEAN = "id,name,size\n007,Zoë,1.5\nNA,null,2\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


def cells(table):
    return {name: column.to_pylist() for name, column in table.columns.items()}


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n,,\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Our people\n\n" + CLEAN,
    "padded title": "Our people,,\n,,\n" + CLEAN,
    "comment": "# exported today, by me\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "spaces around quotes": CLEAN.replace("Zoë", ' "Zoë" '),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "joined files": CLEAN.replace("NA,", "\ufeffid,name,size\nNA,"),
}


@pytest.mark.parametrize("expected", [(), [["id"]]])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form, expected):
    table = read(SAVED[form], expected=expected)
    assert list(table.columns) == ["id", "name", "size"]
    assert cells(table)["id"] == ["007", "NA"]
    assert cells(table)["name"] == ["Zoë", "null"]
    assert table.typed("size").to_pylist() == [1.5, 2]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_pythons_csv_writes_is_read_back_with_its_lines(read, separator, quoting):
    for seed in range(40):
        rng = random.Random(seed)
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting)
        writer.writerow(["id", "a", "b"])
        rows, lines = [], []
        for number in range(rng.randint(1, 6)):
            texts = ("".join(rng.choices('ab é,;\t"\n#', k=rng.randint(0, 6))).strip() for _ in "ab")
            rows.append([str(number), *texts])
            lines.append(text.getvalue().count("\n") + 1)
            writer.writerow(rows[-1])
        table = read(text.getvalue(), expected=[["id"]])
        assert [[c or "" for c in row] for row in zip(*cells(table).values(), strict=True)] == rows
        assert [table.line_of(row) for row in range(len(table))] == lines


@pytest.mark.parametrize(
    "names", [['"Weird Al" Yankovic', "b"], ['"Heroes"', "b"], ['"open', '12"'], ['a "b" c', '5" disk']]
)
def test_quotes_in_a_tsv_are_part_of_the_name(read, names):
    assert cells(read(f"id\tname\n1\t{names[0]}\n2\t{names[1]}\n"))["name"] == names


def test_one_column_keeps_its_spaces(read):
    assert cells(read("name\nAda King\nAlan Turing\n")) == {"name": ["Ada King", "Alan Turing"]}


def test_columns_and_lines_are_found(read):
    table = read('Title\n\nNode ID,Note\n1,"a\nb"\n,\n2,\n')
    assert table.find("id", "node_id") == "Node ID"
    assert table.find("label") is None
    with pytest.raises(InputError, match=r"t\.csv, line 7: the 'Note' cell is empty"):
        table.filled("Note")
    with pytest.raises(InputError, match=r"no column named label.*Node ID, Note"):
        table.require("label")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ('a,b\n"1\n",2\n\n3\n', "line 5: this row has 1 cell, but line 1 has 2"),
        ("a,b\n1,2\n3,4,5\n", "line 3: this row has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2: a cell opens with a quote"),
        ('a,b\n1,y\n2,"x" y\n', "line 3: a cell opens with a quote"),
        ("a,b,c\nx,1,y\nz,w\n", "line 3: this row has 2 cells"),
        ("a,b,c\n1,2,3\n4,5", "line 3: this row has 2 cells"),
        ("a,b,c\n1,x,y\nExported by Ann, today\n", "line 3: this row has 2 cells"),
        ("a,b\nZoë,x\n".encode() + b"O\x92Neil,y\n", "line 3: the text is damaged.*--encoding"),
        ("a,b\nx,Москва\n".encode("cp1251"), "line 2: .*--encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        # The bytes are the test's name, which parallel workers must agree on: so no time stamp.
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "broken gzip"),
        (b"a,b\n\x81\xe9,x\n", "the text is damaged.*--encoding"),
        ('{"nodes": [], "links": []}', "XML or JSON"),
    ],
)
def test_a_bad_file_is_explained(read, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read(content)


def test_cells_left_off_the_end_are_empty_and_a_repeated_heading_is_numbered(read):
    table = read("id,id,note\n1,2,x\n3,4\n")
    assert cells(table) == {"id": ["1", "3"], "id 2": ["2", "4"], "note": ["x", None]}


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        read_table(tmp_path / "gone.csv")


def column(read, values, separator="\t"):
    return read(f"k{separator}v\n" + "".join(f"k{i}{separator}{v}\n" for i, v in enumerate(values))).typed(
        "v"
    )


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", "-2", "+3", "", "NA"], [1, -2, 3, None, None]),
        (["1", ".5", "2e3"], [1.0, 0.5, 2000.0]),
        (["1,234.5", "7"], [1234.5, 7.0]),
        (["TRUE", "false"], [True, False]),
        (["2024-02-29"], [dt.date(2024, 2, 29)]),
        (["2024-01-02 03:04", "2024-01-02"], [dt.datetime(2024, 1, 2, 3, 4), dt.datetime(2024, 1, 2)]),
        (["2024-01-02T03:04:05+01:00"], ["2024-01-02T03:04:05+01:00"]),
        (['["a", "b"]', "[]", ""], [["a", "b"], [], None]),
        (["[1, 2]", "[3]"], [[1, 2], [3]]),
    ],
)
def test_attributes_get_their_types(read, texts, values):
    assert repr(column(read, texts).to_pylist()) == repr(values)


@pytest.mark.parametrize(
    "texts",
    [
        ["007", "8"],
        ["1e999"],
        ["+441234567890"],
        ["NA", "US"],
        ["NA"],
        ["2023-02-29"],
        ["[citation needed]"],
        ["[[1], [2]]"],
        ["2024-01-02T03:04Z", "2024-01-02T03:04"],
    ],
)
def test_text_stays_text_when_a_type_would_lose_something(read, texts):
    assert column(read, texts).to_pylist() == texts


def test_a_column_of_ids_stays_text(read):
    table = read("paper_id,paid\n2304.07630,1.50\n")
    assert [table.typed(name)[0].as_py() for name in table.columns] == ["2304.07630", 1.5]


def test_semicolons_go_with_either_decimal_mark(read):
    assert column(read, ["1.234,5", "1,234"], ";").to_pylist() == [1234.5, 1.234]
    assert column(read, ["1.5", "1.234"], ";").to_pylist() == [1.5, 1.234]


@pytest.mark.parametrize(("text", "separator"), [("1,234", "\t"), ("1.234", ";"), ("01/02/2024", ",")])
def test_an_ambiguous_value_stays_text_with_a_reason(read, caplog, text, separator):
    assert column(read, [text], separator).to_pylist() == [text]
    assert f"kept as text because {text!r}" in caplog.text
