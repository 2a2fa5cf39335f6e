"""Related tables, with SQLite as the oracle for what SQL should see."""

import random
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import shop

import graphwright as gw

MAPPING = Path(__file__).parents[2] / "fixtures" / "mapping-v1.toml"


def frames():
    rows = {table: shop.rows_of(f"SELECT * FROM {table}") for table in shop.TABLES}
    return {table: pd.DataFrame(body, columns=head) for table, (head, *body) in rows.items()}


def as_duckdb(path):
    with duckdb.connect(path) as database:
        database.execute(shop.SCRIPT)
    return path


def as_workbook(path):
    with pd.ExcelWriter(path) as book:
        for table, frame in frames().items():
            frame.to_excel(book, sheet_name=table, index=False)
    return path


def from_frames(folder, method):
    folder.mkdir()
    for table, frame in frames().items():
        getattr(frame, f"to_{method}")(folder / f"{table}.{method}", index=False)
    return folder


WAYS = {
    "sqlite": lambda at: shop.as_sqlite(at / "shop.db"),
    "sqlite, no keys": lambda at: shop.as_sqlite(
        at / "shop",
        shop.SCRIPT
        + "".join(
            f"CREATE TABLE t AS SELECT * FROM {t}; DROP TABLE {t}; ALTER TABLE t RENAME TO {t};"
            for t in shop.TABLES
        ),
    ),
    "duckdb": lambda at: as_duckdb(at / "shop.duckdb"),
    "csv": lambda at: shop.as_folder(at / "shop"),
    "dump": lambda at: shop.as_folder(at / "shop", "NULL", delimiter="\t"),
    "pandas": lambda at: from_frames(at / "shop", "csv"),
    "parquet": lambda at: from_frames(at / "shop", "parquet"),
    "workbook": lambda at: as_workbook(at / "shop.xlsx"),
    "store": lambda at: gw.save(shop.as_sqlite(at / "shop.db"), at / "store").name,
}


@pytest.mark.parametrize("way", WAYS)
def test_the_same_tables_give_the_same_graph_and_the_same_sql(tmp_path, way):
    graph = gw.load(WAYS[way](tmp_path))
    assert graph.type_names == ("customers", "orders", "products", "staff")
    assert graph.relation_names == ("has_customer", "has_manager", "has_staff", "order_lines")
    assert (graph.node_count, graph.edge_count) == (13, 14)
    assert gw.run(graph, 'neighbors(retrieve("Ann Lee"), "has_manager", "in")')["answer"] == [
        "Bob Ray",
        "Cy Fox",
    ]
    for query in shop.QUERIES:
        assert gw.sql(graph, query)["table"]["rows"] == shop.rows_of(query)[1:], query


def test_a_join_has_its_edges_as_evidence(tmp_path):
    query = "SELECT c.name FROM orders o JOIN customers c ON o.customer_id = c.id WHERE o.id = 10"
    result = gw.sql(shop.as_sqlite(tmp_path / "shop.db"), query)
    assert result["evidence"] == [["orders:10", "has_customer", "customers:3"]]


@pytest.mark.parametrize("seed", range(6))
def test_no_row_is_lost_whatever_the_keys_hold(tmp_path, seed):
    """References that are empty or lead nowhere, repeated rows, a key of two columns, and an empty table."""
    draw = random.Random(seed)
    keys = [1, 2, 3, *draw.choice([[], ["NULL"], [9]])]
    links = [
        f"({draw.choice(keys)}, {draw.choice(keys)}, {draw.randrange(3)})"
        for _ in range(draw.choice([2, 12]))
    ]
    script = f"""
    CREATE TABLE a (id INTEGER PRIMARY KEY, name TEXT, type TEXT, size INT, other REFERENCES A);
    CREATE TABLE b (x INT, y INT, size TEXT, "order" INT, PRIMARY KEY (x, y));
    CREATE TABLE link (source REFERENCES a, target REFERENCES a, n INT);
    CREATE TABLE c (x INT, y INT, gone REFERENCES nowhere, picture BLOB, FOREIGN KEY (x, y) REFERENCES b);
    CREATE TABLE void (id INTEGER PRIMARY KEY, a REFERENCES a);
    INSERT INTO a VALUES (1, 'p', 'u', 5, {draw.choice(keys)}), (2, NULL, 'v', 6, 1), (3, 'q', 'u', 7, NULL);
    INSERT INTO b VALUES (1, 2, 'big', 1), (2, 1, 'small', 2);
    INSERT INTO c VALUES (1, 2, 4, x'00'), (2, 2, 5, NULL);
    INSERT INTO link VALUES {", ".join(links)};"""
    graph = gw.load(shop.as_sqlite(tmp_path / "t.sqlite", script))
    for table in ("* FROM a", "* FROM b", "* FROM link", "x, y, gone FROM c", "* FROM void"):
        rows, expected = (
            gw.sql(graph, f"SELECT {table}")["table"]["rows"],
            shop.rows_of(f"SELECT {table}", script),
        )
        assert sorted(rows, key=str) == sorted(expected[1:], key=str), table


def test_counts_and_unrelated_numbers_are_not_keys(tmp_path):
    (tmp_path / "teams.csv").write_text(
        "id,name,number_of_players,rank\n1,Reds,2,2\n2,Blues,1,1\n3,Greens,1,3\n"
    )
    (tmp_path / "players.csv").write_text(
        "id,name,team,goals\n1,Ann,Reds,1\n2,Bob,Reds,2\n3,Cy,Blues,3\n4,Di,Greens,1\n"
    )
    graph = gw.load(tmp_path)
    assert graph.relation_names == ("has_team",) and graph.edge_count == 4


def test_stray_commas_are_mended_only_where_there_is_one_way(tmp_path):
    folder = shop.as_folder(tmp_path / "shop")
    path = folder / "customers.csv"
    path.write_text(path.read_text().replace('"', ""))
    assert gw.run(folder, 'retrieve("Birch, Inc.")')["answer"] == ["Birch, Inc."]
    assert "line 3" in gw.load(folder).notes[0]
    path.write_text(path.read_text().replace(", ", ","))
    with pytest.raises(gw.InputError, match=r"customers\.csv, line 3: this row has 5 cells"):
        gw.load(folder)


def test_info_writes_a_mapping_that_gives_the_same_graph_until_it_is_edited(cli, tmp_path):
    folder, mapping = shop.as_folder(tmp_path / "shop"), tmp_path / "m.toml"
    status, shown, _ = cli("info", folder, "--write-mapping", mapping)
    assert status == 0 and "orders (nodes): key id; customer_id -> customers.id" in shown
    assert cli("info", folder, "--mapping", mapping)[1] == shown
    mapping.write_text(
        mapping.read_text().replace("has_customer", "placed_by").replace('type = "staff"', 'type = "clerk"')
    )
    graph = gw.load(folder, mapping=mapping)
    assert "placed_by" in graph.relation_names and "clerk" in graph.type_names
    assert gw.sql(graph, "SELECT count(*) FROM staff")["answer"] == ["3"]


def test_a_version_1_mapping_names_the_columns_of_a_file_with_no_header(tmp_path):
    folder = shop.as_folder(tmp_path / "shop")
    (folder / "orders.csv").write_text((folder / "orders.csv").read_text().partition("\n")[2])
    with pytest.raises(gw.InputError, match=r"orders\.csv.*(--mapping|named '1')"):
        gw.load(folder)
    graph = gw.load(folder, mapping=MAPPING)
    assert graph.type_names == ("customers", "order", "products")
    assert gw.run(graph, 'neighbors(retrieve("Acme Norway"), "placed_by", "in")')["answer"] == [
        "order 1",
        "order 2",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tables.staff", "not TOML.*line 1|end of document"),
        ("version = 2\n[tables]", "newer Graphwright"),
        ("[tables.staff]\nkeys = 'x'", "tables.staff.keys, there is no such setting"),
        ("[tables.stuff]\nkey = 'x'", "no table 'stuff'. There are: customers"),
        ("[tables.staff]\nkey = 'x'", "'staff' has no column 'x'"),
        ("[tables.staff]\nkey = 'title'", "repeats in some rows"),
        ("[tables.staff]\nrelation = 'x'", "needs two references"),
        ("[tables.staff]\ntype = 'orders'", "both called 'orders'"),
        ("[tables.staff]\ncolumns = ['a', 'b']", "has 5 columns"),
    ],
)
def test_a_bad_mapping_is_explained(tmp_path, text, message):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(gw.InputError, match=message):
        gw.load(shop.as_folder(tmp_path / "shop"), mapping=tmp_path / "m.toml")


def test_a_database_is_only_read_and_a_damaged_one_is_named(tmp_path):
    for path in (shop.as_sqlite(tmp_path / "a#1.db"), as_duckdb(tmp_path / "b.duckdb")):
        before = path.read_bytes()
        gw.load(path)
        assert path.read_bytes() == before
        path.write_bytes(before[:5000])
        with pytest.raises(gw.InputError, match=f"{path.name}: cannot be read as"):
            gw.load(path)


def test_a_database_of_nodes_and_edges_is_that_graph(tmp_path):
    script = """CREATE TABLE nodes (id, name); CREATE TABLE edges (source, relation, target);
    INSERT INTO nodes VALUES (1, 'Ann'), (2, 'Bob'); INSERT INTO edges VALUES (1, 'knows', 2);"""
    graph = gw.load(shop.as_sqlite(tmp_path / "g.db", script))
    assert graph.relation_names == ("knows",) and graph.names.to_pylist() == ["Ann", "Bob"]


def test_a_refreshed_store_has_the_new_rows_and_its_old_lessons(cli, tmp_path):
    path = shop.as_sqlite(tmp_path / "shop.db")
    assert cli("import", "shop.db", "--out", "store")[0] == 0
    gw.teach("store", [{"question": "Who is the owner?", "unanswerable": True}])
    shop.as_sqlite(path, "INSERT INTO customers VALUES (4, 'Dune', 'Chad', NULL)")
    assert cli("refresh", "store")[0] == 0
    assert gw.load("store").node_count == 14 and len(gw.lessons("store")) == 1
    gw.save(pd.DataFrame({"source": ["a"], "target": ["b"]}), "other")
    assert "does not record its source" in cli("refresh", "other")[2]
