"""Tables that parse cleanly and would mean something else if they were taken at face value."""

import openpyxl
import pandas as pd
import pytest

import graphwright as gw
from graphwright.graph_tools.io.records import read_records
from graphwright.graph_tools.io.spreads import as_history, infected_in

CUSTOMERS = "id,name\n1,Acme\n2,Bolt\n"
ORDERS = "id,customer_id,amount\n"


@pytest.fixture
def folder(tmp_path):
    def write(**tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return tmp_path

    return write


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


def edges(graph):
    return sorted(map(tuple, rows(graph, "SELECT source, target FROM edges")))


@pytest.mark.parametrize(
    "body",
    [
        "1,1,10\n2,1,20\n3,2,5\nTotal,,35\n",
        "1,1,10\n2,1,20\n3,2,5\n,,35\n",
        "1,1,$10\n2,1,$20\n3,2,$5\n,Grand Total:,$35\n",
        "1,1,10\n2,1,20\nAcme Total,,30\n3,2,5\nSubtotal,,5\nTOTAL,,35\n",
    ],
)
def test_rows_of_totals_are_not_data(folder, caplog, body):
    graph = gw.load(folder(customers=CUSTOMERS, orders=ORDERS + body))
    assert rows(graph, "SELECT count(*), sum(amount), max(id) FROM orders") == [[3, 35, 3]]
    assert "of totals" in caplog.text


@pytest.mark.parametrize("note", [["Period:", "Q1 2024"], ["Prepared by", "Finance"]])
def test_a_note_above_a_sheets_header_is_no_header(tmp_path, note):
    book = openpyxl.Workbook()
    book.active.title = "customers"
    book.create_sheet("orders")
    for row in (["id", "name"], [1, "Acme"], [2, "Bolt"]):
        book["customers"].append(row)
    for row in (
        ["Orders"],
        note,
        ["id", "customer_id", "amount", "state"],
        [1, 1, 10, "paid"],
        [2, 2, 5, "due"],
    ):
        book["orders"].append(row)
    book.save(tmp_path / "shop.xlsx")
    graph = gw.load(tmp_path / "shop.xlsx")
    assert edges(graph) == [("orders:1", "customers:1"), ("orders:2", "customers:2")]


@pytest.mark.parametrize(
    "text",
    [
        "person_a,person_b,start,end\nAnn,Bob,2024-01-01 09:00,2024-01-01 10:00\nBob,Cy,2024-01-02 09:00,\n",
        "person_a,person_b,start,end\nAnn,Bob,20,40\nBob,Cy,40,60\n",
        "origin,destination,source\nAnn,Bob,survey\nBob,Cy,survey\n",
    ],
)
def test_times_and_provenance_are_not_the_ends(folder, text):
    assert edges(gw.load(folder(met=text) / "met.csv")) == [("Ann", "Bob"), ("Bob", "Cy")]


def test_ends_that_hold_dates_are_refused_with_the_cause(folder):
    path = folder(posts="employee,manager,from,to\nAnn,Bob,2020-01-01,2021-01-01\n") / "posts.csv"
    with pytest.raises(gw.InputError, match=r"'from' and 'to' hold times.*--source-column"):
        gw.load(path)
    assert edges(gw.load(path, columns={"source": "from", "target": "to"})) == [("2020-01-01", "2021-01-01")]


def test_a_joining_table_runs_from_its_source_whatever_the_order(folder):
    path = folder(
        accounts="id,name\n1,Ann\n2,Bob\n3,Cy\n",
        transfers="to_account_id,from_account_id,amount\n2,1,5\n3,1,7\n",
    )
    graph = gw.load(path)
    assert edges(graph) == [("accounts:1", "accounts:2"), ("accounts:1", "accounts:3")]
    assert rows(graph, "SELECT to_account_id, from_account_id FROM transfers WHERE amount = 7") == [[3, 1]]


def test_a_transfer_with_an_id_of_its_own_is_an_edge(folder):
    path = folder(
        accounts="id,name\n1,Ann\n2,Bob\n",
        transfers="id,from_account,to_account,amount\nt1,1,2,5\nt2,1,2,5\n",
    )
    graph = gw.load(path)
    assert edges(graph) == [("accounts:1", "accounts:2")] * 2
    assert rows(graph, "SELECT id FROM transfers") == [["t1"], ["t2"]]


def test_a_table_called_contacts_can_be_one_of_related_tables(folder):
    graph = gw.load(folder(customers=CUSTOMERS, contacts="id,name,customer_id\n7,Ann,1\n8,Bob,2\n"))
    assert edges(graph) == [("contacts:7", "customers:1"), ("contacts:8", "customers:2")]


@pytest.mark.parametrize("name", ["", "staff.csv"])
def test_one_table_that_refers_to_itself(folder, name):
    graph = gw.load(folder(staff="id,name,manager_id,pay\n1,Ann,,9\n2,Bob,1,5\n3,Cy,2,4\n") / name)
    assert edges(graph) == [("staff:2", "staff:1"), ("staff:3", "staff:2")]
    assert rows(graph, "SELECT sum(pay) FROM staff") == [[18]]


def test_the_top_of_a_hierarchy_needs_nobody_above(folder):
    path = folder(tree="child,parent\nAnn,\nBob,Ann\nCy,Bob\n", slip="child,parent\nAnn,Dee\nBob,\nCy,Ann\n")
    assert edges(gw.load(path / "tree.csv")) == [("Ann", "Bob"), ("Bob", "Cy")]
    assert sorted(gw.load(path / "slip.csv").ids.to_pylist()) == ["Ann", "Bob", "Cy", "Dee"]


def test_an_accountants_zero_and_brackets(folder):
    path = folder(edges='source,target,net\na,b,$ -\nb,c,"$ (1,050.00)"\nc,d,$ 90.00\nd,e,"$ 1,200.00"\n')
    assert rows(gw.load(path), "SELECT net FROM linked_to ORDER BY net") == [[-1050], [0], [90], [1200]]


@pytest.mark.parametrize("mark", ["", "$"])
def test_a_stray_word_in_a_short_column_of_amounts_stops_a_ranking(folder, mark):
    path = folder(edges=f"source,target,net\na,b,{mark}900\nb,c,TBD\nc,d,{mark}1200\n")
    with pytest.raises(gw.InputError, match="'TBD' is not a number"):
        rows(gw.load(path), "SELECT net AS n FROM linked_to ORDER BY n")


def test_ranges_in_a_data_frame_are_text():
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "band": pd.cut([1, 7], [0, 5, 10])})
    assert rows(gw.load(frame), "SELECT band FROM linked_to") == [["(0, 5]"], ["(5, 10]"]]


@pytest.mark.parametrize(
    "text",
    [
        "node,time_infected,recovered_on\na,2024-01-31,2024-02-01\nb,2024-02-01,\n",
        "node,symptom_onset,date_of_recovery\na,20240131,20240201\nb,20240201,\n",
        "node,result,date,recovered\na,Positive,2024-01-31,2024-02-01\nc,Negative,2024-01-31,\nb,Positive,2024-02-01,\n",
        "node,infected,day,removed\na,1,0,1\nb,1,1,\nc,0,1,\n",
    ],
)
def test_cases_as_a_clinic_lists_them(folder, text):
    path = folder(met="source,target\na,b\nb,c\n", cases=text)
    graph = gw.load(path / "met.csv")
    (run,) = as_history(graph, path / "cases.csv")
    assert [graph.ids_of(nodes) for nodes in run.snapshots.values()] == [["a"], ["b"]]


def test_a_yes_or_no_is_not_a_time(folder):
    path = folder(met="source,target\na,b\nb,c\n", cases="node,infected\na,1\nb,0\nc,1\n")
    assert infected_in(read_records(path / "cases.csv")) == ["a", "c"]
    with pytest.raises(gw.InputError, match="no column says when"):
        as_history(gw.load(path / "met.csv"), path / "cases.csv")
