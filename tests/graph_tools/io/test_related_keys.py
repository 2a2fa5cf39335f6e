"""Which columns of plain files are taken for keys, on model-written tables shaped like well-known ones."""

import random

import pandas as pd
import pytest

import graphwright as gw


def named(size, **columns):
    return {
        "id": range(1, size + 1),
        "name": [f"Name {chr(65 + n % 26) * (1 + n // 26)}" for n in range(size)],
        **columns,
    }


def saved(folder, tables, form="csv"):
    frames = {name: pd.DataFrame(columns) for name, columns in tables.items()}
    if form == "xlsx":
        with pd.ExcelWriter(folder / "book.xlsx") as book:
            for name, frame in frames.items():
                frame.to_excel(book, sheet_name=name, index=False)
        return folder / "book.xlsx"
    (folder / form).mkdir()
    for name, frame in frames.items():
        getattr(frame, f"to_{form}")(folder / form / f"{name}.{form}", index=False)
    return folder / form


def references(graph):
    return {
        f"{table['table']}.{'+'.join(each['columns'])}>{each['table']}"
        for table in graph.tables
        for each in table["references"]
    }


def rows(graph, query):
    return gw.sql(graph, query)["table"]["rows"]


@pytest.mark.parametrize(
    ("column", "table", "size"),
    [
        *[(name, "rental", 5) for name in ("rental_duration", "rentals", "rental_count", "days_per_rental")],
        *[("age", "agents", 5), ("floor", "floor_plans", 5), ("order_id", "order_items", 5)],
        *[("rating", "ratings", 60), ("track_number", "tracks", 60), ("user_id", "customers", 60)],
        *[("store_id", "customers", 5), ("clerk_id", "customers", 5), ("user_id", "products", 5)],
        *[("games_played", "games", 5), ("track_length", "tracks", 5), ("wind_speed", "winds", 5)],
    ],
)
def test_small_numbers_that_overlap_are_no_key(tmp_path, column, table, size):
    tables = {
        "things": named(6, **{column: [3, 1, 4, 5, 2, 3]}),
        table: named(size, name=list("vwxyz") * (size // 5)),
    }
    assert not references(gw.load(saved(tmp_path, tables)))


@pytest.mark.parametrize(
    ("column", "table"),
    [
        *[("user_id", "raw_customers"), ("author_id", "users"), ("created_by", "stg_employees")],
        *[("product_sk", "dim_product"), ("home_team", "teams"), ("item_id", "shop_items")],
        *[("club_coached", "clubs"), ("DoctorSeen", "doctors"), ("player_of_match", "players")],
    ],
)
def test_a_key_is_found_under_another_name(tmp_path, column, table):
    tables = {"things": {"id": range(11, 17), column: [3, 1, 4, 5, 2, 3]}, table: named(5)}
    assert references(gw.load(saved(tmp_path, tables))) == {f"things.{column}>{table}"}


@pytest.mark.parametrize(
    ("pair", "found"),
    [
        *[(("source", "target"), True), (("from", "to"), True), (("follower_id", "followee_id"), True)],
        *[(("age_from", "age_to"), False), (("from_store_id", "to_store_id"), False)],
        (("score1", "score2"), False),
    ],
)
def test_a_pair_of_ends_refers_to_the_one_table_that_fits(tmp_path, pair, found):
    tables = {"users": named(4), "calls": dict(zip(pair, ([1, 1, 4, 1], [2, 3, 1, 2]), strict=True))}
    graph = gw.load(saved(tmp_path, tables))
    assert (graph.node_count, graph.edge_count) == ((4, 4) if found else (8, 0))


def test_a_column_that_fits_two_tables_gets_no_edges_and_a_note(tmp_path):
    payments = {"id": [1, 2, 3], "account_id": [1, 3, 3]}
    others = {"bank_accounts": named(3), "user_accounts": {"id": [1, 2, 3, 4], "plan": list("aabb")}}
    graph = gw.load(saved(tmp_path, {"payments": payments, **others}))
    assert not graph.edge_count and "'bank_accounts' or to 'user_accounts'" in graph.notes[0]
    assert rows(graph, "SELECT sum(account_id) FROM payments") == [[7]]


@pytest.mark.parametrize("number", ["room_no", "number"])
def test_a_key_of_two_columns_is_found(tmp_path, number):
    tables = {
        "hotels": {"hotel_id": [1, 2], "name": ["Alpine", "Bayside"]},
        "rooms": {"hotel_id": [1, 1, 2, 2], number: [1, 2, 1, 2], "name": ["Fir", "Oak", "Reef", "Dune"]},
        "stays": {"hotel_id": [1, 2, 2, 1], "room_no" if "_" in number else "room_number": [1, 1, 1, 2]},
    }
    graph = gw.load(saved(tmp_path, tables))
    for room, count in {"Fir": "1", "Reef": "2", "Dune": "0"}.items():
        assert gw.run(graph, f'count(neighbors(retrieve("{room}"), "has_room", "in"))')["answer"] == [count]


def test_tables_that_share_their_ids_refer_to_the_one_with_the_names(tmp_path):
    ids = [f"tt{n:03}" for n in range(20)]
    tables = {
        "crew": {"tconst": ids, "size": [2] * 20},
        "film": {"tconst": ids, "primaryTitle": named(20)["name"]},
        "votes": {"tconst": ids[1:], "score": [5] * 19},
    }
    graph = gw.load(saved(tmp_path, tables))
    assert references(graph) == {"crew.tconst>film", "votes.tconst>film"}
    assert gw.run(graph, 'retrieve("Name C")')["answer"] == ["Name C"]


def test_ages_with_a_gap_are_no_key_and_a_list_is_named_by_its_wording(tmp_path):
    tables = {
        "guests": {"id": range(1, 22), "age": [*range(20, 40), "NA"], "port_id": [1, 2, 3] * 7},
        "rooms": {"id": range(1, 41), "view": ["sea", "park"] * 20},
        "ports": {"id": [1, 2, 3], "city": ["Oslo", "Lima", "Rome"]},
    }
    graph = gw.load(saved(tmp_path, tables))
    assert references(graph) == {"guests.port_id>ports"}
    assert {"Oslo", "rooms 1", "guests 1"} <= set(graph.names.to_pylist())


def test_a_list_of_cases_beside_their_contacts_holds_the_nodes(tmp_path):
    cases = {"id": ["K_1", "K_2", "K_3"], "age": [60, 70, 80]}
    graph = gw.load(saved(tmp_path, {"linelist": cases, "contacts": {"from": ["K_1"], "to": ["K_2"]}}))
    assert graph.ids.to_pylist() == cases["id"] and graph.edge_count == 1 and "age" in graph.node_attributes


def test_a_repeated_id_keeps_its_rows_and_their_edges(tmp_path):
    tables = {
        "movies": named(5, id=[1, 2, 2, 3, 4]),
        "orders": {"id": [5, 5, 6, 7], "movie_id": [1, 2, None, 9], "amount": [1, 2, 4, 8]},
    }
    graph = gw.load(saved(tmp_path, tables))
    assert (graph.node_count, graph.edge_count) == (9, 3) and "orders 7" in graph.names.to_pylist()
    assert gw.run(graph, 'neighbors(nodes("orders"), "has_movie")')["answer"] == [
        "Name A",
        "Name B",
        "Name C",
    ]


def test_an_export_in_parts_with_headings_that_name_tables(tmp_path):
    files = {
        "person_0_0.csv": "id|name\n7|Ann\n8|Bo\n",
        "person_1_0.csv": "id|name\n9|Cy\n",
        "person_knows_person_0_0.csv": "Person.id|Person.id|since\n7|8|2001\n7|9|2002\n7|9|2002\n",
        "week_1.csv": "day|rain\nMon|1\n",
        "week_2.csv": "day|rain\nMon|2\n",
        "schema.yml": "version: 2\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    graph = gw.load(tmp_path)
    assert graph.type_names == ("person", "week_1", "week_2") and "Not read: schema.yml." in graph.notes
    assert graph.relation_names == ("knows",) and graph.edge_count == 3
    (tmp_path / "person_1_0.csv").write_text("id|title\n9|Cy\n")
    with pytest.raises(gw.InputError, match=r"person_1_0\.csv.*has other columns"):
        gw.load(tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_give_the_rows_joins_and_sums_of_pandas(tmp_path, seed):
    """Ids that repeat, references that are empty or lead nowhere, and rows that are repeated."""
    draw = random.Random(seed)

    def ends(size, count):
        choices = [*range(1, size + 1)] * 3 + draw.choice([[], [], [None], [99]])
        return pd.array(draw.choices(choices, k=count), "Int64")

    customers = pd.DataFrame(named(6, id=[1, 2, 3, 4, 5, draw.choice([5, 6])]))
    products = pd.DataFrame(named(4, price=draw.choices(range(1, 5), k=4)))
    products["name"] = ["Bolt", "Nut", "Rod", "Washer"]
    orders = pd.DataFrame({"id": range(1, 9), "customer_id": ends(5, 8)})
    lines = pd.DataFrame({"order_id": ends(8, 30), "product_id": ends(4, 30)})
    lines["quantity"] = draw.choices([1, 2], k=30)
    tables = {"customers": customers, "products": products, "orders": orders, "lines": lines}
    bought = orders.merge(customers, left_on="customer_id", right_on="id", suffixes=("", "_c"))
    sold = lines.merge(bought, left_on="order_id", right_on="id").merge(
        products[["id", "price"]], left_on="product_id", right_on="id"
    )
    sums = (sold.quantity * sold.price).groupby(sold.name).sum()
    query = """SELECT c.name, sum(quantity * price) FROM lines l JOIN orders o ON o.id = l.order_id
    JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = l.product_id GROUP BY 1"""
    for form in ("csv", "parquet", "xlsx"):
        graph = gw.load(saved(tmp_path, tables, form))
        for name, frame in tables.items():
            expected = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
            assert sorted(rows(graph, f"SELECT * FROM {name}"), key=str) == sorted(expected, key=str), form
        assert dict(rows(graph, query)) == sums.to_dict(), form
        counts = {relation.name: relation.count for relation in graph.schema.relations}
        assert counts["has_customer"] == len(bought)
        assert counts.get("lines", counts.get("has_product")) == lines.product_id.isin(products.id).sum()
