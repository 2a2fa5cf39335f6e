"""Files as other tools export them. The inputs under fixtures/cases are model-written."""

import json
import logging
import socket
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import graphwright as gw

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
LAYOUTS = CASES / "common-layouts-refused"


def facts(graph):
    query = (
        "SELECT a.name, relation, b.name FROM edges JOIN nodes a ON a.id = source JOIN nodes b ON b.id "
        "= target"
    )
    return sorted(map(tuple, gw.sql(graph, query)["table"]["rows"]))


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "nodes", "expected"),
    [
        ("matrix.csv", 3, [("Ann", "linked_to", "Bob"), ("Bob", "linked_to", "Cy")]),
        ("g.mtx", 3, [("2", "linked_to", "1"), ("3", "linked_to", "2")]),
        ("apoc.csv", 2, [("Ann", "WORKS_AT", "Acme")]),
        ("many.sif", 5, [("a", "pp", "b"), ("a", "pp", "c"), ("b", "pd", "d")]),
        ("llama.json", 2, [("Ann", "WORKS_AT", "Acme")]),
        ("g.rdf", 2, [("a", "knows", "b")]),
        ("inf.gml", 2, [("0", "linked_to", "1")]),
    ],
)
def test_common_layouts_load(name, nodes, expected):
    graph = gw.load(LAYOUTS / name)
    assert (graph.node_count, facts(graph)) == (nodes, expected)


def test_a_quote_in_bar_separated_triples_is_text():
    assert ('"Mad" Days', "directed_by", "Ada Quill") in facts(gw.load(LAYOUTS / "kb.txt"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_pajek_matrix_market_and_matrices_match_networkx(tmp_path, kind, seed):
    from scipy.io import mmwrite

    made = nx.gnm_random_graph(9, 14, seed, kind is nx.DiGraph)
    made = nx.relabel_nodes(made, lambda n: str(n + 1))
    nx.set_edge_attributes(made, {edge: float(n + 2) for n, edge in enumerate(made.edges)}, "weight")
    nx.write_pajek(made, tmp_path / "g.net")
    mmwrite(tmp_path / "g.mtx", nx.to_scipy_sparse_array(made))
    nx.to_pandas_adjacency(made).to_csv(tmp_path / "g.csv")
    for name in ("g.net", "g.mtx", "g.csv"):
        graph = gw.load(tmp_path / name)
        read = kind()
        ends = zip(graph.names_of(graph.sources), graph.names_of(graph.targets), strict=True)
        read.add_weighted_edges_from(
            (*e, w) for e, w in zip(ends, graph.edge_attributes["weight"].to_pylist(), strict=True)
        )
        assert graph.directed == made.is_directed() and graph.edge_count == 14, name
        assert all(read[a][b]["weight"] == weight for a, b, weight in made.edges(data="weight")), name


def test_json_ld_is_read_and_its_context_is_never_fetched(tmp_path):
    ann = {
        "@id": "http://e.org/a",
        "@type": "Person",
        "name": "Ann",
        "knows": {"@id": "http://e.org/b", "name": "Bob"},
    }
    (tmp_path / "g.json").write_text(json.dumps({"@context": {"@vocab": "http://e.org/"}, **ann}))
    assert facts(gw.load(tmp_path / "g.json")) == [("Ann", "knows", "Bob")]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/c"
        (tmp_path / "far.jsonld").write_text(json.dumps({"@context": [address], **ann}))
        with pytest.raises(gw.InputError, match="is not fetched"):
            gw.load(tmp_path / "far.jsonld")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "way"), [("g.dot", "gv2gml"), ("g.trig", "rdfpipe"), ("g.pkl", "Load it yourself")]
)
def test_a_format_that_stays_unread_is_named_with_a_way_to_convert_it(tmp_path, name, way):
    with pytest.raises(gw.InputError, match=way):
        gw.load(write(tmp_path, {name: "a b\n"}) / name)


def test_a_weight_counts_in_any_case():
    graph = gw.load(CASES / "capital-weight-ignored")
    forecast = gw.flow_predictor(graph, None, "none", diffusion="si", rates={"beta": 0.1})
    result = forecast.invoke({"direction": "forward", "nodes": ["h"], "interval": 0, "steps": 1})
    assert result["probabilities"]["x"] == pytest.approx(0.41, abs=0.04)


def test_gephi_mixed_directions_are_no_relations():
    graph = gw.load(CASES / "gephi-mixed-type")
    assert graph.directed and facts(graph) == [("a", "manages", "b"), ("b", "knows", "c")]
    assert gw.run(graph, 'neighbors(retrieve("c"), "knows", "out")')["answer"] == ["b"]


def test_people_are_named_by_their_names_and_not_their_job_titles(caplog):
    caplog.set_level(logging.INFO, "graphwright")
    assert gw.load(CASES / "title-as-name").names.to_pylist() == ["Ann Lee", "Bob Ray", "Cy Fox"]
    assert "--name-column" in caplog.text


def test_tinkerpop_labels_are_types_and_relations():
    graph = gw.load(CASES / "tinkerpop-labels" / "g.graphml")
    assert graph.type_names == ("person", "software") and graph.relation_names == ("created", "knows")


@pytest.mark.parametrize("save", [nx.write_graphml, nx.write_gexf])
def test_a_multigraphs_text_keys_are_relations_in_a_file_too(tmp_path, save):
    made = nx.MultiDiGraph([("a", "b", "likes"), ("a", "b", "owes")])
    save(made, tmp_path / "g.xml")
    assert (
        facts(gw.load(tmp_path / "g.xml"))
        == facts(gw.load(made))
        == [("a", "likes", "b"), ("a", "owes", "b")]
    )


def test_apoc_label_wins_over_a_property_called_type(tmp_path):
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="label" for="edge" attr.name="label"/><key id="type" for="edge" attr.name="type"/>
    <graph edgedefault="directed"><node id="a" labels=":P"/><node id="b" labels=":P"/>
    <edge source="a" target="b" label="CALLED"><data key="label">CALLED</data><data
    key="type">mobile</data></edge>
    </graph></graphml>"""
    graph = gw.load(write(tmp_path, {"g.graphml": text}) / "g.graphml")
    assert graph.relation_names == ("CALLED",) and graph.edge_attributes["type"].to_pylist() == ["mobile"]


def test_rdf_goes_by_its_labels_and_programs_may_still_use_the_codes():
    graph = gw.load(CASES / "rdf-predicate-labels" / "g.ttl")
    assert graph.relation_names == ("made by", "part of") and "component" in graph.type_names
    assert gw.run(graph, 'neighbors(nodes("C_7"), "RO_50", "out")')["answer"] == ["Pump"]


def test_money_is_ranked_as_numbers_in_programs_and_in_sql():
    graph = gw.load(CASES / "money-as-text")
    assert gw.run(graph, 'top(nodes(), "revenue")')["answer"] == ["Birch"]
    assert gw.run(graph, 'filter(nodes(), "revenue", ">", 1000)')["answer"] == ["Birch"]
    rows = gw.sql(graph, "SELECT name, revenue, revenue_text FROM company ORDER BY revenue DESC")["table"][
        "rows"
    ]
    assert rows == [["Birch", 15000, "$15000"], ["Acme", 980, "$980"]]


@pytest.mark.parametrize(
    ("cells", "top"),
    [
        (["9%", "15%", "4.5%"], "n1"),
        (["90 kg", "#DIV/0!", "120 kg", "7 kg", "8 kg"], "n2"),
        (["$1,200.50", "($3,000)", "$980"], "n0"),
        (["3 kg", "500 g", "20 kg"], None),
        (["$5", "€40", "$100"], None),
    ],
)
def test_amounts_compare_as_numbers_or_the_cause_is_given(cells, top):
    nodes = pd.DataFrame({"id": [f"n{n}" for n in range(len(cells))], "type": "item", "size": cells})
    graph = gw.load((nodes, pd.DataFrame({"source": ["n0"], "target": ["n1"]})))
    for program in ('top(nodes(), "size")', 'sql("SELECT name FROM item ORDER BY size DESC LIMIT 1")'):
        if top:
            assert gw.run(graph, program)["answer"] == [top]
        else:
            with pytest.raises(gw.InputError, match="different units"):
                gw.run(graph, program)


def test_edges_that_use_titles_find_their_nodes(tmp_path):
    folder = CASES / "graphrag-ids-not-titles"
    pd.read_csv(folder / "nodes.csv").to_parquet(tmp_path / "entities.parquet")
    pd.read_csv(folder / "edges.csv").to_parquet(tmp_path / "relationships.parquet")
    pd.DataFrame({"id": [1], "text": ["Ann met Bob"]}).to_parquet(tmp_path / "text_units.parquet")
    assert (gw.load(folder).node_count, gw.load(tmp_path).node_count) == (4, 5)


def test_a_header_can_be_stated(cli):
    folder = CASES / "header-read-as-edge"
    for flags in ([], ["--header"]):
        assert cli("info", folder / "two.csv", *flags)[1].startswith("3 nodes, 2 edges")
    assert cli("info", folder / "two.csv", "--no-header")[1].startswith("5 nodes, 3 edges")
    status, _, message = cli("info", folder / "three.csv", "--header")
    assert status == 2 and "--source-column" in message


def test_a_separator_and_an_encoding_can_be_stated(tmp_path, caplog):
    assert facts(gw.load(CASES / "other-encodings", encoding="gbk")) == [("北京大学", "near", "清华大学")]
    write(tmp_path, {"g.txt": "source^target\na, b^c\n"})
    assert facts(gw.load(tmp_path / "g.txt", separator="^")) == [("a, b", "linked_to", "c")]
    with pytest.raises(gw.InputError, match="no encoding 'klingon'"):
        gw.load(tmp_path / "g.txt", encoding="klingon")


def test_node_and_edge_files_are_found_under_their_own_names(tmp_path):
    assert facts(gw.load(CASES / "pair-with-own-names")) == [("Ann", "linked_to", "Bob")]
    files = {
        "person_nodes.csv": "id,name\np1,Ann\n",
        "firm_nodes.csv": "id,name\nf1,Acme\n",
        "owns_links.csv": "source,target\np1,f1\n",
        "pays_links.csv": "from,to\nf1,p1\n",
    }
    graph = gw.load(write(tmp_path, files))
    assert graph.type_names == ("firm", "person")
    assert facts(graph) == [("Acme", "pays", "Ann"), ("Ann", "owns", "Acme")]


def test_gremlin_csv(tmp_path):
    files = {
        "v.csv": "~id,~label,name:String,age:Int\n1,person,Ann,30\n2,city,Oslo,\n",
        "e.csv": "~id,~from,~to,~label\ne1,1,2,lives_in\n",
    }
    graph = gw.load(write(tmp_path, files))
    assert graph.type_names == ("city", "person") and facts(graph) == [("Ann", "lives_in", "Oslo")]
