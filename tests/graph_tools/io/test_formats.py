import datetime as dt
import gzip
import io
import json
import random
import tarfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load
from graphwright.graph_tools.io.tables import read_table
from graphwright.graph_tools.labelling.task import HIDDEN, make_task

NODES = [
    {"id": "007", "name": "Zoë", "type": "spy", "age": 41, "score": 1.5, "active": True},
    {"id": "7", "name": "null", "type": "spy", "age": 9, "score": 1e-05, "active": False},
    {"id": "NA", "name": 'A & "B"', "type": "agency", "age": 100, "score": -2.25, "active": True},
]
EDGES = [
    {"source": "007", "target": "NA", "relation": "works_for", "weight": 0.5},
    {"source": "007", "target": "NA", "relation": "doubts", "weight": 2.0},
    {"source": "7", "target": "7", "relation": "doubts", "weight": 3.0},
]


def present(columns, row):
    return {name: cell for name, column in columns.items() if (cell := column[row].as_py()) is not None}


def nodes_of(graph):
    types = [graph.type_names[code] for code in graph.node_types]
    rows = zip(graph.ids.to_pylist(), graph.names.to_pylist(), types, strict=True)
    return [
        {"id": key, "name": name, "type": kind} | present(graph.node_attributes, at)
        for at, (key, name, kind) in enumerate(rows)
    ]


def edges_of(graph):
    ids = graph.ids.to_pylist()
    rows = zip(graph.sources, graph.targets, graph.relations, strict=True)
    found = [
        {"source": ids[s], "target": ids[t], "relation": graph.relation_names[r]}
        | present(graph.edge_attributes, at)
        for at, (s, t, r) in enumerate(rows)
    ]
    return sorted(found, key=lambda edge: (edge.get("weight", 0), *map(str, edge.values())))


def triples(graph):
    return sorted(f"{e['source']} {e['relation']} {e['target']}" for e in edges_of(graph))


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save


def network():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((n["id"], {k: v for k, v in n.items() if k != "id"}) for n in NODES)
    graph.add_edges_from((e["source"], e["target"], {k: e[k] for k in ("relation", "weight")}) for e in EDGES)
    return graph


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def apoc():
    for node in NODES:
        rest = {k: v for k, v in node.items() if k not in ("id", "type")}
        yield {"type": "node", "id": node["id"], "labels": [node["type"]], "properties": rest}
    for edge in EDGES:
        ends = {"start": {"id": edge["source"]}, "end": {"id": edge["target"]}}
        rest = {"label": edge["relation"], "properties": {"weight": edge["weight"]}}
        yield {"type": "relationship", "id": "0"} | ends | rest


FILES = {
    "g.graphml": lambda: "\n".join(nx.generate_graphml(network())),
    "g.xml": lambda: "\n".join(nx.generate_graphml(network(), named_key_ids=True)),
    "g.gexf": lambda: "\n".join(nx.generate_gexf(network())),
    "g.gml": lambda: "\n".join(nx.generate_gml(network())),
    "links.json": lambda: nx.node_link_data(network(), edges="links"),
    "edges.json": lambda: nx.node_link_data(network(), edges="edges"),
    "cyto.json": lambda: {
        "elements": {"nodes": [{"data": n} for n in NODES], "edges": [{"data": e} for e in EDGES]}
    },
    "apoc.json": lambda: lines(apoc()),
    "array.json": lambda: list(apoc()),
    "rels.json": lambda: {"nodes": list(apoc())[:3], "rels": list(apoc())[3:]},
    "g.xlsx": lambda: workbook(Notes=[["hi"]], Edges=[["Title"], [], *grid(EDGES)], Nodes=grid(NODES)),
}
TABLES = {
    "parquet": lambda rows: pd.DataFrame(rows).to_parquet(),
    "jsonl": lines,
    "json": lambda rows: rows,
    "xlsx": lambda rows: workbook(Data=grid(rows)),
}


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_graph(save, name, packed):
    graph = load(save(name + packed, FILES[name]()))
    # GML has no booleans.
    nodes = [n | {"active": int(n["active"])} for n in NODES] if name == "g.gml" else NODES
    assert repr([sorted(n.items()) for n in nodes_of(graph)]) == repr([sorted(n.items()) for n in nodes])
    assert edges_of(graph) == EDGES


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize("kind", TABLES)
def test_every_table_format_gives_the_same_graph(save, kind, packed):
    save(f"g/nodes.{kind}{packed}", TABLES[kind](NODES))
    edges = save(f"g/edges.{kind}{packed}", TABLES[kind](EDGES))
    graph = load(edges.parent)
    alone = load(edges, assume="no-unknown-ends")
    assert (repr(nodes_of(graph)), edges_of(graph), edges_of(alone)) == (repr(NODES), EDGES, EDGES)


@pytest.mark.parametrize("name", ["g.graphml", "g.gexf", "g.gml", "links.json", "g.xlsx"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(save, name):
    whole, rng, refused = save(name, FILES[name]()).read_bytes(), random.Random(0), 0
    for trial in range(25):
        at = rng.randrange(len(whole))
        try:
            load(save(f"{trial}{name}", whole[:at] + whole[at + rng.choice([1, 5, 40, 9999]) :]))
        except InputError:
            refused += 1
    assert refused


def test_columns_and_formats_can_be_named(save):
    save("g/nodes.csv", "code,caption,sort\na,Ann,person\nb,Bank,firm\n")
    path = save("g/edges.csv", "Title\npayee,how,payer,source\nb,pays,a,ledger\n").parent
    roles = {"source": "Payer", "target": "payee", "relation": "how", "id": "code"}
    graph = load(path, columns=roles | {"name": "caption", "type": "sort"})
    assert (graph.sources[0], graph.targets[0], graph.relation_names) == (0, 1, ("pays",))
    assert (graph.names.to_pylist(), graph.type_names) == (["Ann", "Bank"], ("firm", "person"))
    assert edges_of(load(save("g.dat", FILES["g.gml"]()), format="gml")) == EDGES
    book = save("g.xlsx", workbook(old=grid(EDGES[:1]), new=grid(EDGES)))
    assert edges_of(load(book, sheet="new", assume="no-unknown-ends")) == EDGES
    for source, options, message in [
        (path, {"columns": roles | {"name": "nope"}}, "no column named nope"),
        (path, {"columns": {"colour": "x"}}, "no role 'colour'"),
        (path, {"format": "docx"}, "no format 'docx'"),
        (save("g.gml", "graph []"), {"columns": {"source": "x"}}, "no source column to choose"),
        (book, {}, "cannot tell which of the sheets"),
    ]:
        with pytest.raises(InputError, match=message):
            load(source, **options)


def test_typed_tables_keep_their_types(save):
    frame = pd.DataFrame({"id": [1.0, 2.0], "code": ["12", "13"], "tags": [["a"], []], "kind": ["x", "y"]})
    frame = frame.assign(at=pd.Timestamp("2024-01-02 03:00+01:00"), share=np.float32(0.1))
    table = read_table(save("t.parquet", frame.astype({"kind": "category"}).to_parquet()))
    assert table.columns["id"].to_pylist() == ["1", "2"]
    first = [table.typed(name)[0].as_py() for name in list(table.columns)[1:]]
    assert first == ["12", ["a"], "x", "2024-01-02T03:00:00+01:00", 0.1]
    table = read_table(save("t.jsonl", '{"id": 2304.07630, "on": "2024-01-02"}\n\n{"ID": 7.0, "on": null}\n'))
    assert table.columns["id"].to_pylist() == ["2304.07630", "7"]
    assert (table.typed("on").to_pylist(), table.line_of(1)) == ([dt.date(2024, 1, 2), None], 3)


@pytest.mark.parametrize(
    "text",
    [
        "# top\n1 2\n# note\n2 3 # why\n",
        "% top\n1\t2\n% a longer note\n2\t3\n",
        "# FromNodeId\tToNodeId\n1\t2\n# note\n2\t3\n",
        "1 2 {}\n2 3 {'weight': 2}\n",
    ],
)
def test_edge_lists_have_comments_anywhere(save, text):
    assert triples(load(save("g.txt", text))) == ["1 linked_to 2", "2 linked_to 3"]


def test_columns_of_a_file_without_a_header_are_chosen_by_number(save):
    graph = load(save("g.txt", "1 2 5\n2 3 4\n"), columns={"source": "2", "target": "1"})
    assert [tuple(e.values()) for e in edges_of(graph)] == [
        ("3", "2", "linked_to", 4),
        ("2", "1", "linked_to", 5),
    ]
    assert list(graph.edge_attributes) == ["weight"]


def test_d3_links_by_position(save):
    graph = load(
        save("g.json", {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]})
    )
    assert triples(graph) == ["b linked_to a"]


def test_graphml_defaults_and_mixed_directions(save):
    text = """<graphml><key id="k" for="node" attr.name="size" attr.type="int"><default>5</default></key>
    <graph edgedefault="directed"><node id="a"/><node id="b"><data key="k">6</data></node><node id="a"/>
    <edge source="a" target="b"/><edge source="b" target="c" directed="false"/></graph></graphml>"""
    graph = load(save("g.graphml", text))
    assert graph.node_attributes["size"].to_pylist() == [5, 6, None]
    assert triples(graph) == ["a linked_to b", "b linked_to c"]
    assert graph.edge_attributes["undirected"].to_pylist() == [False, True]
    assert "1 undirected edge" in graph.notes[0]


def test_gml_as_other_programs_write_it(save):
    text = """Creator "me" # a " in a comment
    graph [ node [ id 1 label "1+1" ] node [ id 2 label "two\n\nlines" ]
    edge [ source 1 target 2 weight 1e-05 ] edge [ source 1 target 2 weight 2 ] ]"""
    graph = load(save("g.gml", text))
    assert (graph.names.to_pylist(), graph.directed) == (["1+1", "two\n\nlines"], False)
    assert [edge["weight"] for edge in edges_of(graph)] == [1e-05, 2]


@pytest.mark.parametrize("suffix", ["ttl", "nt"])
def test_rdf(save, suffix):
    import rdflib

    text = """@prefix : <http://x.test/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
    :ada a :Person ; rdfs:label "Adà"@fr, "Ada"@en ; :born "1815-12-10"^^xsd:date ; :papers 1 ;
         :code "007" ; :knows :Charles_B ; <http://y.test/knows> :ada ; :home :London ."""
    text = text if suffix == "ttl" else rdflib.Graph().parse(data=text).serialize(format="nt")
    graph = load(save(f"g.{suffix}", text))
    nodes = {node.pop("id").removeprefix("http://x.test/"): node for node in nodes_of(graph)}
    facts = {"born": dt.date(1815, 12, 10), "papers": 1, "code": "007", "other_names": ["Adà"]}
    facts |= {"name_en": "Ada", "name_fr": "Adà"}
    assert nodes["ada"] == {"name": "Ada", "type": "Person"} | facts
    assert nodes["Charles_B"] == {"name": "Charles_B", "type": "node"}
    assert graph.relation_names == ("home", "http://x.test/knows", "http://y.test/knows")


def test_neo4j_bulk_files(save):
    save("g/people.csv", "pid:ID(P),name,born:int,zip:string,:LABEL\n1,Ann,1970,123,Person;Actor\n")
    save("g/films_header.csv", ":ID(F),title,x:IGNORE,:LABEL\n")
    save("g/films-part1.csv.gz", "1,Up,x,Film\n")
    graph = load(save("g/roles.csv", ":START_ID(P),roles:string[],:END_ID(F),:TYPE\n1,a;b,1,IN\n").parent)
    ann = {"pid": "1", "born": 1970, "zip": "123", "labels": ["Person", "Actor"]}
    assert nodes_of(graph) == [
        {"id": "F:1", "name": "Up", "type": "Film", "title": "Up"},
        {"id": "P:1", "name": "Ann", "type": "Person"} | ann,
    ]
    assert edges_of(graph) == [{"source": "P:1", "target": "F:1", "relation": "IN", "roles": ["a", "b"]}]


@pytest.mark.parametrize("size", ["3", float("nan")])
@pytest.mark.parametrize(("back", "edges"), [("in", ["a in b"]), ("has", ["a in b", "b has a"])])
def test_grbench(save, back, edges, size):
    document = {
        "moon_nodes": {"a": {"features": {"name": "NaN", "size": size}, "neighbors": {"in": ["b"]}}},
        "ring_nodes": {"b": {"features": {"title": "B", "size": "10"}, "neighbors": {back: ["a"]}}},
    }
    graph = load(save("g/graph.json", document).parent)
    assert (triples(graph), graph.directed) == (edges, back != "in")
    assert (graph.names.to_pylist(), graph.type_names) == (["NaN", "B"], ("moon", "ring"))
    assert graph.node_attributes["size"].to_pylist() == [3 if size == "3" else None, 10]


@pytest.fixture
def ogb(save):
    files = {"raw/edge": "0,1\n2,1\n", "raw/num-node-list": "3\n", "raw/node-label": "0\n1\n1\n"}
    files |= {"split/time/train": "0\n1\n", "split/time/valid": "", "split/time/test": "2\n"}
    return next(iter([save(f"g/{name}.csv.gz", text) for name, text in files.items()])).parent.parent


@pytest.mark.parametrize("tarred", [False, True])
def test_ogb_arxiv(save, ogb, tarred):
    save("g/mapping/nodeidx2paperid.csv.gz", "node idx,paper id\n0,30\n1,10\n2,20\n")
    save(
        "g/mapping/labelidx2arxivcategeory.csv.gz", "label idx,arxiv category\n0,arxiv cs na\n1,arxiv cs mm\n"
    )
    text = b'10\t"Ten\tAbout ten\n99\tOther\tx\n20\tTwenty\tAbout twenty\n30\tThirty\tAbout thirty\n'
    if tarred:
        member, file = tarfile.TarInfo("titleabs.tsv"), io.BytesIO()
        member.size = len(text)
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.addfile(member, io.BytesIO(text))
        text = file.getvalue()
    save("g/titleabs.tsv.gz", text)
    graph = load(ogb)
    task = make_task(graph)
    assert task.texts == ["Thirty. About thirty", '"Ten. About ten', "Twenty. About twenty"]
    assert (task.classes, list(task.labels)) == (("cs.MM", "cs.NA"), [1, 0, HIDDEN])
    assert (triples(graph), graph.directed) == (["0 cites 1", "2 cites 1"], True)


def test_ogb_products(save, ogb, caplog):
    save("g/mapping/nodeidx2asin.csv.gz", "node idx,asin\n0,007\n1,B1\n2,B2\n")
    save("g/mapping/labelidx2productcategory.csv.gz", 'label idx,product category\n0,"Toys,  Games "\n1,\n')
    save("g/Amazon-3M.raw/trn.json.gz", lines([{"uid": "007", "title": "Ball\n", "content": "Round"}]))
    graph = load(ogb)
    task = make_task(graph)
    assert (task.texts[0], task.classes, graph.directed) == ("Ball. Round", ("Toys, Games", "class 1"), False)
    assert "no text for 2 nodes" in caplog.text
    save("g/raw/edge.csv.gz", "0,1\n1,3\n")
    with pytest.raises(InputError, match=r"edge\.csv\.gz, line 2: 3 is not"):
        load(ogb)


def test_linqs(save):
    save("g/toy.content.gz", "".join(f"{n}\t{n % 2}\t1\t{'AB'[n % 2]}\n" for n in range(30)))
    cites = save("g/toy.cites", "1\t2\n")
    for graph in (load(cites), load(cites.parent)):
        task = make_task(graph)
        assert (triples(graph), task.texts[:2], task.classes) == (["2 cites 1"], ["w1", "w0 w1"], ("A", "B"))
        assert 0 < len(task.unlabelled) < len(task.labelled)


def test_data_frames():
    nodes, edges = pd.DataFrame(NODES), pd.DataFrame(EDGES)
    for listed in (nodes, nodes.set_index("id"), nodes.set_index("id").rename_axis(None), pa.table(nodes)):
        graph = load((listed, edges))
        assert (nodes_of(graph), edges_of(graph)) == (NODES, EDGES)
    assert triples(load(pd.DataFrame({"a": [1.0], "b": [2]}), columns={"source": "b", "target": "a"})) == [
        "2 linked_to 1"
    ]
    graph = load(pd.DataFrame({"from": ["a", "c"], "to": ["b", None]}))
    assert (graph.node_count, triples(graph)) == (3, ["a linked_to b"])


def test_graph_documents():
    from langchain_community.graphs.graph_document import GraphDocument, Node, Relationship
    from langchain_core.documents import Document

    def document(nodes, *links):
        links = [Relationship(source=a, target=b, type=kind) for a, kind, b in links]
        return GraphDocument(nodes=nodes, relationships=links, source=Document(""))

    ann, city = Node(id="Ann", type="Person", properties={"age": 3}), Node(id="Paris", type="City")
    first = document([ann], (Node(id="Ann"), "IN", city))
    second = document([], (ann, "KNOWS", Node(id="Paris", type="Person")))
    older = document([Node(id="Ann", type="Person", properties={"age": 4})])
    assert nodes_of(load([first, older]))[0]["other_age"] == [4]
    assert triples(load(first)) == ["Ann IN Paris"]
    graph = load([first, second])
    assert triples(graph) == ["Ann IN Paris (City)", "Ann KNOWS Paris (Person)"]
    assert nodes_of(graph)[0] == {"id": "Ann", "name": "Ann", "type": "Person", "age": 3}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.jsonl", '{"source": 1, "target": 2}\n{"source": 1\n{"source": 1}\n', "line 2: not JSON"),
        ("g.jsonl", '{"source": 1, "target": 2}\n{"source": 1}\n', "line 2: the 'target' cell is empty"),
        ("g.json", '{"nodes": [], "links": [], "links": []}', "'links' appears twice"),
        ("g.json", '{"nodes": [1], "adjacency": [[]]}', 'named "links" or "edges"'),
        ("g.json", '{"a_nodes": {"1": {}}, "b_nodes": {"1": {}}}', "listed as a and again as b"),
        ("g.json", '{"a_nodes": {"1": {}', "not JSON"),
        ("g.json", '{"nodes": [1, 2], "links": [[0, 1]]}', "ids or positions"),
        ("g.graphml", "<graphml><graph/><graph/></graphml>", "several graphs"),
        ("g.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("g.gexf", "<html/>", "starts with <html>"),
        ("g.nt", "<http://a> <http://b> <http://c> .\n<http://a> b .\n", "line 2"),
        ("g.ttl", "<a> <b> <c> .\n<a> x:b <c> .\n", "line 2: this is not Turtle"),
        ("g.parquet", "a,b\n", "cannot be read as Parquet"),
        ("g.xlsx", "a,b\n", "cannot be read as an Excel"),
        ("g.csv", ":START_ID,:END_ID,n:int\n1,2,x\n", "'n:int' is not of that type"),
        ("g.txt", "a b {}\na b {'x': open('f')}\n", "line 2: .* plain values"),
    ],
)
def test_a_bad_file_is_explained(save, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(save(name, content))
