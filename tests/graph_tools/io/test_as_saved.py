import datetime as dt
import io
import json

import networkx as nx
import pandas as pd
import pytest

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.classes import read_class_file
from graphwright.graph_tools.io.questions import read_questions
from graphwright.graph_tools.io.spreads import as_history
from graphwright.graph_tools.io.tables import read_table


def csv(rows, separator=","):
    return pd.DataFrame(spelt(rows)).to_csv(index=False, sep=separator, lineterminator="\n")


def spelt(rows):
    return [{k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()} for row in rows]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def excel(rows):
    file = io.BytesIO()
    pd.DataFrame(spelt(rows)).to_excel(file, index=False, startrow=2, startcol=1)
    return file.getvalue()


def shouted(rows):
    return [{f" {key.upper()}": row[key] for key in reversed(row)} for row in rows]


FORMS = {
    "plain.csv": csv,
    "pandas.csv": lambda rows: pd.DataFrame(rows).to_csv(index=False),
    "windows.csv": lambda rows: csv(rows, ";").replace("\n", "\r\n").encode("cp1252"),
    "title.csv": lambda rows: "\ufeffOur list\n\n" + csv(shouted(rows)) + ",,\n",
    "wide.txt": lambda rows: csv(rows, "\t").encode("utf-16"),
    "plain.jsonl": lines,
    "windows.jsonl": lambda rows: lines(shouted(rows)).replace("\n", "\r\n\r\n").encode("utf-16"),
    "array.json": lambda rows: json.dumps(rows, indent=2).encode("utf-8-sig"),
    "plain.parquet": lambda rows: pd.DataFrame(rows).to_parquet(),
    "offset.xlsx": excel,
}


@pytest.fixture(params=FORMS)
def saved(request, tmp_path):
    def saved(rows):
        content = FORMS[request.param](rows)
        (tmp_path / request.param).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / request.param

    return saved


def test_edges(saved):
    graph = load(saved([{"from": "007", "to": "Zoë", "size": "10"}, {"from": "NA", "to": "7", "size": "9"}]))
    assert graph.ids.to_pylist() == ["007", "NA", "Zoë", "7"]
    (sizes,) = graph.edge_attributes.values()
    assert [int(size) for size in sizes.to_pylist()] == [10, 9]


def test_questions(saved):
    rows = [
        {"qid": "01", "question": "Who knows Zoë, then?", "answer": ["007", "A, B"]},
        {"qid": "02", "question": "Who else?", "answer": []},
    ]
    read = read_questions(saved(rows), solved=True)
    assert [{"qid": q.qid, "question": q.question, "answer": q.answer} for q in read] == rows


def test_classes(saved):
    classes = {"café": "Coffee, mostly", "NA": "None of these"}
    assert read_class_file(saved([{"name": k, "description": v} for k, v in classes.items()])) == classes


def test_flows(saved):
    row = {"run": "é", "source_interval": 0, "source_nodes": ["007"], "target_interval": 2}
    (run,) = as_history(load(nx.path_graph(["7", "007"])), saved([row | {"target_nodes": ["7", "007"]}]))
    assert {interval: list(rows) for interval, rows in run.snapshots.items()} == {0: [1], 2: [0, 1]}


def test_events(saved):
    rows = [{"node": "007", "onset": "12/01/2024"}, {"node": "7", "onset": "13/01/2024"}]
    (run,) = as_history(load(nx.path_graph(["7", "007"])), saved(rows))
    assert {interval: list(rows) for interval, rows in run.snapshots.items()} == {0: [1], 1: [0, 1]}


def column(folder, cells, name):
    rows = [{"id": number, "v": cell} for number, cell in enumerate(cells)]
    (folder / name).write_text(lines(rows) if name.endswith("l") else csv(rows), encoding="utf-8")
    return read_table(folder / name).typed("v").to_pylist()


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
@pytest.mark.parametrize(
    "cells",
    [
        ["22/01/2024", "03/11/2023"],
        ["1/22/2024", "11/3/2023"],
        ["22.01.2024", "03.11.2023"],
        ["2024/01/22", "2023/11/03"],
        ["22 Jan 2024", "3 Nov 2023"],
        ["January 22, 2024", "Nov 3, 2023"],
    ],
)
def test_dates_that_read_only_one_way(tmp_path, cells, name):
    assert column(tmp_path, cells, name) == [dt.date(2024, 1, 22), dt.date(2023, 11, 3)]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_numbers_in_quotes_and_in_groups(tmp_path, name):
    assert column(tmp_path, ["10", "9"], name) == [10, 9]
    assert column(tmp_path, ["2\xa0250.25", "1.5"], name) == [2250.25, 1.5]
    assert column(tmp_path, ["2024.1.2", "2023.3.1"], name) == ["2024.1.2", "2023.3.1"]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
@pytest.mark.parametrize("cells", [["soon", "1", "2", "3"], ["13/01/2024", "01/13/2024"], ["03/11/2023"]])
def test_a_column_that_stays_text_says_why(tmp_path, caplog, cells, name):
    assert column(tmp_path, cells, name) == cells
    assert f"kept as text because {cells[0]!r}" in caplog.text


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("a b,r,c\na\xa0b,r,c\n", "look alike"),
        ("a,knows,b\nb,Knows,c\n", "relations 'knows' and 'Knows'"),
    ],
)
def test_likely_slips_are_kept_with_a_warning(tmp_path, caplog, rows, warning):
    (tmp_path / "g.csv").write_text(f"source,relation,target\n{rows}", encoding="utf-8")
    assert load(tmp_path / "g.csv").edge_count == 2
    assert warning in caplog.text


def test_typed_in_decimal_commas_in_a_workbook(tmp_path, caplog):
    (tmp_path / "t.xlsx").write_bytes(excel([{"price": "1,5", "count": "1.200", "share": 1.234}]))
    table = read_table(tmp_path / "t.xlsx")
    assert [table.typed(name)[0].as_py() for name in table.columns] == [1.5, "1.200", 1.234]
    assert "'1.200' can be read in two ways" in caplog.text


def test_a_header_alone_is_no_graph(tmp_path):
    (tmp_path / "g.csv").write_text(":START_ID,:END_ID\n")
    with pytest.raises(InputError, match="no nodes and no edges"):
        load(tmp_path / "g.csv")
