"""What the readers keep reaches SQL, programs, spreads and labels with the same meaning."""

import sqlite3
import unicodedata
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest
from exports import to_networkx

import graphwright as gw
from graphwright.api.outbreaks import Spread
from graphwright.graph_tools.diffusion.network import network_of
from graphwright.graph_tools.labelling.task import make_task

MIXED = {
    "e.csv": "source,target,type,weight\na,b,Directed,1\nb,c,Undirected,2\nc,c,Undirected,4\n",
    "e.gexf": """<gexf><graph defaultedgetype="directed"><edges><edge source="a" target="b" weight="1"/>
    <edge source="b" target="c" weight="2" type="undirected"/>
    <edge source="c" target="c" weight="4" type="undirected"/></edges></graph></gexf>""",
}


@pytest.fixture
def load(tmp_path):
    def load(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return gw.load(tmp_path if len(files) > 1 else tmp_path / name)

    return load


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


@pytest.mark.parametrize("name", MIXED)
def test_an_undirected_edge_among_directed_ones_counts_once_and_goes_both_ways(load, name):
    graph = load({name: MIXED[name]})
    assert rows(graph, "SELECT count(*), sum(weight) FROM linked_to") == [[3, 7]]
    for way, start, expected in (("out", "c", "bc"), ("out", "b", "c"), ("in", "b", "ac"), ("in", "a", "")):
        found = gw.run(graph, f'neighbors(retrieve("{start}"), direction="{way}")')["answer"]
        assert sorted(found) == list(expected)
    assert gw.run(graph, 'count_edges(retrieve("b"))')["answer"] == ["2"]
    assert gw.run(graph, 'aggregate(feature(neighbors(nodes()), "edge.weight"), "sum")')["answer"] == ["7"]
    assert network_of(graph).matrix.toarray().tolist() == [[0, 1, 0], [0, 0, 2], [0, 2, 0]]
    assert sorted(map("".join, to_networkx(graph).edges())) == ["ab", "bc", "cb", "cc"]


def test_spreads_read_long_weights_and_times_with_an_offset(load):
    graph = load(
        {
            "e.csv": "source,target,weight,timestamp\n"
            "a,b,0.12345678901234567890123,2024-01-02T09:00:00+02:00\nb,c,2,2024-01-01T09:00:00+02:00\n"
        }
    )
    assert sorted(set(network_of(graph).weights)) == pytest.approx([0.123456789, 2])
    assert Spread().contacts(graph).timing is not None


def test_a_named_diffusion_model_is_not_replaced_by_a_fitted_one(load):
    history = [{"node": "a", "time_infected": 0}, {"node": "b", "time_infected": 1}]
    with pytest.raises(gw.InputError, match="sis needs --beta and --gamma"):
        gw.flow_predictor(load({"e.csv": "source,target\na,b\n"}), history, "none", diffusion="sis")


@pytest.mark.parametrize(("kept", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_id_is_found_in_either_unicode_form(load, kept, asked):
    graph = load({"e.csv": unicodedata.normalize(kept, "source,target\nZoë,Bo\n")})
    found = graph.name_index.rows_of_ids([unicodedata.normalize(asked, "Zoë"), "Zoe"])
    assert found.tolist() == [graph.ids.to_pylist().index(unicodedata.normalize(kept, "Zoë")), -1]


@pytest.mark.parametrize(("second", "count"), [(",,,$", 2), (",,(kg),m2", 2), ("0,,,NA", 3), (",,,NA", 3)])
def test_a_row_of_units_is_no_row(load, second, count):
    orders = f"id,customer_id,mass,amount\n{second}\n1,1,5,10\n2,2,6,25\n"
    graph = load({"customers.csv": "id,name\n1,Ann\n2,Bo\n", "orders.csv": orders})
    assert rows(graph, "SELECT count(*), sum(amount) FROM orders") == [[count, 35]]


def test_gremlin_lists_and_labels_are_split_in_every_file(load):
    graph = load(
        {
            "a-nodes.csv": "~id,~label,tags:String[],sizes:Int[]\n1,person;actor,x;y\\;z,9;10\n2,person,,3\n",
            "b-nodes.csv": "~id,~label,zip:String\n3,city,12\n",
            "edges.csv": "~id,~from,~to,~label\n7,1,3,lives\n",
        }
    )
    assert {kind.name: kind.count for kind in graph.schema.types} == {"person": 2, "actor": 1, "city": 1}
    assert graph.node_attributes["tags"].to_pylist() == [["x", "y;z"], None, None]
    assert graph.node_attributes["sizes"].to_pylist() == [[9, 10], [3], None]
    assert graph.node_attributes["zip"].to_pylist() == [None, None, "12"]


def test_a_database_keeps_its_tables_without_a_direction(tmp_path):
    with closing(sqlite3.connect(tmp_path / "d.sqlite")) as database:
        database.executescript(
            """CREATE TABLE people (id integer PRIMARY KEY, name text);
            CREATE TABLE knows (a integer REFERENCES people(id), b integer REFERENCES people(id), note);
            INSERT INTO people VALUES (9, 'Ann'), (10, 'Bo'), (11, 'Cy');
            INSERT INTO knows VALUES (10, 9, ''), (10, 11, 5);"""
        )
    graph = gw.load(tmp_path / "d.sqlite", directed=False)
    assert rows(graph, "SELECT * FROM knows ORDER BY b") == [[10, 9, ""], [10, 11, 5]]
    assert rows(graph, "SELECT count(*) FROM knows_either_way WHERE source_id = 9") == [[1]]


def test_an_infinite_number_is_not_blank(load):
    assert rows(load({"e.csv": "source,target\na,b\n"}), "SELECT -'inf'::DOUBLE") == [["-inf"]]


def test_classes_that_differ_in_case_are_one_unless_named_or_codes(load):
    nodes = "id,label\na,spam\nb,Spam\nc,Aa\nd,AA\n"
    graph = load({"nodes.csv": nodes, "edges.csv": "source,target\na,b\n"})
    assert make_task(graph).classes == ("AA", "Aa", "Spam")
    assert make_task(graph, classes=["spam", "Spam"]).classes == ("spam", "Spam", "AA", "Aa")


def pairs(graph):
    return " ".join(sorted(f"{a}>{b}" for a, _, b in graph.triples(np.arange(graph.edge_count))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source,target\n1,2.0\n2,3.0\n3,\n", "1>2 2>3"),
        ("source,target\n1,2.0\n2,3.0\n3,nan\n", "1>2 2>3"),
        ("source,target\n1.0,2.0\n2.0,2.5\n2,1\n", "1.0>2.0 2.0>2.5 2>1"),
        ("0,1\nAnn,Bob\nCy,Di\n", "Ann>Bob Cy>Di"),
        ("0,1,2\nAnn,Bob,5\nBob,Cy,6\n", "Ann>Bob Bob>Cy"),
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", "5>6 6>7 7>5"),
        ("0,1\n1,2\n", "0>1 1>2"),
        ("source,target\n1.0,2.0\n2.0,nan\n", "1.0>2.0"),
        ("student_id,course_id\ns1,c1\ns2,c1\n", "s1>c1 s2>c1"),
        ("userId,movieId,rating\n1,1,4\n2,1,3\n", "user:1>movie:1 user:2>movie:1"),
        ("home_team,away_team,home_score,away_score\nA,B,1,0\nB,C,2,2\n", "A>B B>C"),
        ("Von,Nach,Gewicht\na,b,1\nb,c,2\n", "a>b b>c"),
    ],
)
def test_edge_files_as_programs_save_them(load, text, expected):
    assert pairs(load({"e.csv": text})) == expected


def test_ends_saved_as_floats_find_the_listed_nodes(load):
    graph = load({"nodes.csv": "id,name\n1,Ann\n2,Bo\n", "edges.csv": "source,target\n1.0,2.0\n"})
    assert (graph.node_count, pairs(graph)) == (2, "1>2")


@pytest.mark.parametrize("top", ["", "Ann,\n"])
def test_a_person_and_a_role_are_headings(load, top):
    graph = load({"e.csv": f"employee,manager\n{top}Bob,Ann\nCy,Ann\nDi,Bob\n"})
    assert (sorted(graph.names.to_pylist()), graph.edge_count) == (["Ann", "Bob", "Cy", "Di"], 3)


def test_a_first_row_is_not_taken_for_headings_without_cause(load):
    with pytest.raises(gw.InputError, match="--source-column"):
        load({"e.csv": "Zed,Yan,red,1\nAnn,Bob,red,2\nBob,Cy,blue,3\n"})


def test_a_total_in_any_language_is_asked_about(load, tmp_path):
    with pytest.raises(gw.InputError, match="--assume totals"):
        load({"e.csv": "source;target;amount\na;b;10\na;c;20\nSumme;;30\n"})
    assert gw.load(tmp_path / "e.csv", assume="totals").node_count == 3


def test_sql_compares_an_amount_only_with_its_own_unit(load):
    graph = load({"e.csv": 'source,target,p,m,f\na,b,5%,"$1,200",0.5\nb,c,50%,$90,0.05\n'})
    assert rows(graph, "SELECT source FROM linked_to WHERE p > '10%'") == [["b"]]
    assert rows(graph, "SELECT source FROM linked_to WHERE m > '$100' AND m IN ('$1,200')") == [["a"]]
    for test in ("f > '10%'", "m > '10%'"):
        with pytest.raises(gw.GraphwrightError):
            rows(graph, f"SELECT source FROM linked_to WHERE {test}")


def test_times_with_the_year_last_are_read_and_shared_zone_names_are_refused(load):
    graph = load(
        {
            "e.csv": "source,target,t,z\na,b,Wed Oct 10 20:19:24 +0000 2018,2024-01-01 10:00 IST\n"
            "b,c,Fri Jan  4 20:19:24 +0000 2019,2024-01-01 08:00 CST\n"
        }
    )
    assert rows(graph, "SELECT max(t) FROM linked_to") == [["2019-01-04T20:19:24"]]
    with pytest.raises(gw.GraphwrightError, match="time zone"):
        rows(graph, "SELECT max(z) FROM linked_to")


@pytest.mark.parametrize(
    ("earlier", "later", "shown"),
    [
        ("2024-01-01 10:00 EST", "2024-01-01 08:00 PST", "2024-01-01T08:00:00-08:00"),
        ("Wed Jul 05 09:00:00 CDT 2023", "Mon Jan 01 23:00:00 CST 2024", "2024-01-01T23:00:00-06:00"),
        (
            "2024-01-01 00:00:00.123456001",
            "2024-01-01 00:00:00.123456789",
            "2024-01-01T00:00:00.123456789+00:00",
        ),
        ("0001-01-01T00:00:00.0000000", "2024-01-01T00:00:00.1234560", "2024-01-01T00:00:00.123456"),
        (
            "2024-01-01T00:00:00+02:00",
            "2024-01-01T01:00:00.1234567+02:00",
            "2024-01-01T01:00:00.1234567+02:00",
        ),
    ],
)
def test_times_keep_their_zone_and_every_digit(load, earlier, later, shown):
    graph = load({"e.csv": f"source,target,t\na,b,{earlier}\nb,c,{later}\n"})
    assert rows(graph, "SELECT max(t), year(max(t)), count(DISTINCT t) FROM linked_to") == [[shown, 2024, 2]]
    assert gw.run(graph, 'aggregate(feature(neighbors(nodes()), "edge.t"), "max")')["answer"] == [shown]


@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.int64()])
def test_a_typed_table_keeps_its_nanoseconds(kind):
    times = pa.array([1704067200123456789], kind)
    graph = gw.load(pa.table({"source": ["a"], "target": ["b"], "time": times}))
    assert rows(graph, "SELECT time FROM linked_to") == [["2024-01-01T00:00:00.123456789+00:00"]]


def test_column_numbers_above_other_numbers_are_asked_about(load):
    with pytest.raises(gw.InputError, match="--header or --no-header"):
        load({"e.csv": "0,1\n5,6\n6,7\n"})


def test_a_last_row_that_adds_up_is_asked_about_whatever_its_name(load):
    files = {"orders.csv": "id,product_name\n1,Mat\n2,Gym\n"}
    products = "name,price\nMat,10\nGym,25\nBar,7\nSumme,{}\n"
    assert load(files | {"products.csv": products.format(43)}).node_count == 6
    with pytest.raises(gw.InputError, match=r"line 5.*--assume totals"):
        load(files | {"products.csv": products.format(42)})


def test_namesakes_keep_their_labels_as_names(load):
    graph = load({"nodes.csv": "Id,Label\n1,Ann\n2,Ann\n3,Bob\n", "edges.csv": "Source,Target\n1,2\n"})
    assert graph.names.to_pylist() == ["Ann", "Ann", "Bob"]


def test_a_clash_of_ids_names_the_file_of_each_row(load):
    nodes = {"movies_nodes.csv": "id,name\n1,M\n", "users_nodes.csv": "id,name\n2,B\n1,A\n"}
    with pytest.raises(gw.InputError, match=r"^[^+]*users_nodes.csv, line 3: [^+]*movies_nodes.csv, line 2"):
        load({**nodes, "edges.csv": "source,target\n1,2\n"})
