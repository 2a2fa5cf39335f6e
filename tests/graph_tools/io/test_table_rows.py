"""Every row of a table arrives as what it is, or the load stops and names the answer that settles it."""

import json
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import graphwright as gw


@pytest.fixture
def load(tmp_path):
    def load(text, ends=None, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        columns = dict(zip(("source", "target"), ends.split(), strict=True)) if ends else None
        return gw.load(tmp_path / "t.csv", columns=columns, **options)

    return load


@pytest.fixture
def folder(tmp_path):
    def folder(**tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return tmp_path

    return folder


def total(column):
    return sum(value or 0 for value in column.to_pylist())


def types(graph):
    return {kind.name: kind.count for kind in graph.schema.types}


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ("Mat,x,20\nTotal Gym,x,20\nBench,x,90\n", 3),
        ("Shell,x,10\nBP,x,20\nTotal,y,99\n", 3),
        ("Mat,x,1\nRope,x,1\nTotal Gym,y,2\nMat,y,4\nTotal Gym,x,9\nMat,z,1\n", 6),
        ("Mat,x,10\nRope,y,20\nTotal,,30\n", 2),
        ("Total,,30\nMat,x,10\nRope,y,20\n", 2),
        ("1,x,10\n2,y,20\nTotal,2 orders,30\n", 2),
        ("1,x,10\n2,y,20\nSumme,,30\n", 2),
    ],
)
def test_a_row_is_a_total_only_on_evidence(load, rows, count):
    assert load("source,target,amount\n" + rows).edge_count == count


@pytest.mark.parametrize("last", ["Total Gym,x,30", "Total,x,30", "Total,,99", "Total,x,"])
def test_a_row_that_may_be_a_total_stops_the_load(folder, last):
    path = folder(shops="id,name\nx,X\ny,Y\n", sales=f"name,shop_id,amount\nMat,x,10\nRope,y,20\n{last}\n")
    with pytest.raises(gw.InputError, match=r"sales\.csv, line 4: .*--assume totals"):
        gw.load(path)
    for answer, count in (("totals", 2), ("no-totals", 3)):
        assert gw.sql(gw.load(path, assume=answer), "SELECT count(*) FROM sales")["table"]["rows"] == [
            [count]
        ]


def test_an_answer_is_kept_for_refresh(folder, tmp_path_factory):
    path, store = folder(edges="from,to\nNA,A\nA,B\nNA,X\n"), tmp_path_factory.mktemp("out") / "g.store"
    with pytest.raises(gw.InputError, match=r"line 2: 'NA' in 'from'.*--assume unknown-ends"):
        gw.load(path)
    assert gw.load(path, assume="no-unknown-ends").edge_count == 3
    gw.save(gw.load(path, assume=["unknown-ends"]), store)
    graph = gw.refresh(store)
    assert (sorted(graph.ids.to_pylist()), graph.edge_count) == (["A", "B", "X"], 1)
    with pytest.raises(gw.InputError, match="The choices are: totals"):
        gw.load(path, assume="anything")


def test_a_row_that_may_be_a_comment_stops_the_load(load):
    text = "source,target\na,b\n# c,d\n"
    with pytest.raises(gw.InputError, match=r"line 3: this may be a comment.*--header"):
        load(text)
    assert load(text, header=True).edge_count == 2


def test_namibia_is_a_country(load):
    assert load("source,target\nNA,ZA\nNA,BW\nZA,BW\n").edge_count == 3


@pytest.mark.parametrize("top", ["", "NA", "-"])
def test_the_top_of_a_hierarchy_keeps_its_columns(load, top):
    graph = load(f"employee,manager,salary\nAnn,{top},300\nBob,Ann,100\nCy,Ann,80\n", "employee manager")
    assert (graph.node_count, graph.edge_count, total(graph.node_attributes["salary"])) == (3, 2, 480)
    assert not graph.edge_attributes


def test_a_list_of_cases_opens_with_no_flags(load):
    graph = load("case_id,age,infector,source\na,1,,\nb,2,a,funeral\nc,4,z,other\nd,8,NA,\n")
    assert (types(graph), graph.edge_count) == ({"case": 4, "node": 1}, 2)
    assert total(graph.node_attributes["age"]) == 15


def test_a_row_with_one_end_adds_its_columns_to_a_listed_node(folder):
    graph = gw.load(folder(nodes="id,age\na,1\nb,2\n", edges="from,to,day\nNA,a,3\na,b,5\n"))
    assert graph.node_attributes["day"].to_pylist() == [3, None]
    assert graph.edge_attributes["day"].to_pylist() == [5]


@pytest.mark.parametrize(
    ("ends", "options", "nodes"),
    [
        ("user movie", {}, 5),
        ("user_id item_id", {}, 5),
        ("employee manager", {}, 3),
        ("from to", {}, 3),
        ("doctor clinic", {"assume": "separate-ids"}, 5),
        ("debtor creditor", {"assume": "same-ids"}, 3),
    ],
)
def test_numbers_are_shared_only_within_a_kind(load, ends, options, nodes):
    text = ends.replace(" ", ",") + "\n1,2\n2,1\n3,1\n"
    assert load(text, ends, **options).node_count == nodes
    if options:
        with pytest.raises(gw.InputError, match=r"line 2: 1 stands in both .* --assume separate-ids"):
            load(text, ends)


def test_the_ends_types_are_the_nodes_types(load):
    text = "head,head_type,relation,tail,tail_type\nAnn,Person,in,Paris,City\n"
    assert types(load(text)) == {"City": 1, "Person": 1}
    text += "Paris,Person,in,Rome,City\n"
    with pytest.raises(gw.InputError, match=r"'Paris' has the type .* --assume separate-ids"):
        load(text)
    assert [load(text, assume=answer).node_count for answer in ("same-ids", "separate-ids")] == [3, 4]


def test_ids_that_repeat_across_types(folder):
    nodes = "id,name,type\n1,Ann,person\n2,Bob,person\n1,Acme,company\n2,Globex,company\n"
    with pytest.raises(gw.InputError, match=r"line 4: the id '1' .*line 2.*source_type"):
        gw.load(folder(nodes=nodes, edges="source,target\n1,2\n"))
    graph = gw.load(folder(edges="source,source_type,target,target_type\n1,person,2,company\n"))
    assert graph.names.take([graph.sources[0], graph.targets[0]]).to_pylist() == ["Ann", "Globex"]


@pytest.mark.parametrize(
    ("nodes", "names"),
    [
        ("~id,~label,code:string,city:string\n1,airport;hub,AAA,X\n2,airport,BBB,Y\n", ["AAA", "BBB"]),
        ("id,label,title\n1,Ann,<b>Sales</b>\n2,Bob,<b>Stores</b>\n", ["Ann", "Bob"]),
        ("id,label,gene_name\n1,,TP53\n2,,KRAS\n", ["TP53", "KRAS"]),
        ("id,name,label\n1,,Ann\n2,Robert,Bob\n", ["Ann", "Robert"]),
        ("id,city\n1,Oslo\n2,Rome\n", ["1", "2"]),
    ],
)
def test_nodes_have_the_name_that_a_person_would_use(folder, nodes, names):
    assert gw.load(folder(g_nodes=nodes, g_edges="source,target\n1,2\n")).names.to_pylist() == names


def test_info_names_what_was_not_read(folder, cli):
    path = folder(edges="source,target\na,b\n", nodes="id\na\nb\n", prices="x,y\n1,2\n")
    assert "Not read: prices.csv." in cli("info", path)[1]
    assert json.loads(cli("info", path, "--json")[1])["notes"] == ["Not read: prices.csv."]
    with pd.ExcelWriter(path / "g.xlsx") as book:
        pd.DataFrame({"source": ["a"], "target": ["b"]}).to_excel(book, sheet_name="edges", index=False)
        pd.DataFrame({"x": [1]}).to_excel(book, sheet_name="budget", index=False)
    assert "sheets not read: budget" in cli("info", path / "g.xlsx")[1]


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
IDS = ["007", "7", "NA", "null", "Total Gym", "Zoë", "a, b", 'say "hi"', "source", "#1", "Sum 41", "x;y"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_random_tables_come_back_as_pandas_counts_them(tmp_path, suffix):
    for seed in range(12):
        rng = random.Random(seed)
        ids = rng.sample(IDS, rng.randint(3, len(IDS)))
        nodes = pd.DataFrame({"id": ids, "type": rng.choices("pq", k=len(ids))})
        nodes["size"] = [rng.choice([None, rng.randint(1, 10**6)]) for _ in ids[1:]] + [5]
        rows = [
            (rng.choice(ids), rng.choice("rs"), rng.choice(ids), rng.choice([9900, 0.25, -3, None]))
            for _ in range(rng.randint(1, 15))
        ] + [(ids[0], "r", ids[1], 1.5)]
        edges = pd.DataFrame(
            rng.choices(rows, k=20) + rows, columns=["source", "relation", "target", "amount"]
        )
        (path := tmp_path / str(seed)).mkdir()
        WRITERS[suffix](pd.concat([nodes, nodes[:2]]), path / f"nodes.{suffix}")
        WRITERS[suffix](edges, path / f"edges.{suffix}")
        graph = gw.load(path)
        assert graph.ids.to_pylist() == ids
        assert types(graph) == nodes["type"].value_counts().to_dict()
        found = Counter(map(tuple, graph.triples(np.arange(graph.edge_count))))
        assert found == edges.value_counts(["source", "relation", "target"]).to_dict()
        assert total(graph.edge_attributes["amount"]) == edges["amount"].sum()
        assert total(graph.node_attributes["size"]) == nodes["size"].sum()
