"""Graph formats arrive with all their edges, labels and values, and with names that people would use."""

import csv
import datetime as dt
import io
import json
import random
from collections import Counter
from types import SimpleNamespace

import networkx as nx
import pytest
from exports import to_networkx

import graphwright as gw

LABELS = ["Person", "Actor", "Director", "Firm"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return folder if len(files) > 1 else folder / next(iter(files))


@pytest.fixture
def read(tmp_path):
    return lambda files: gw.load(write(tmp_path, files))


def nodes(graph):
    return dict(to_networkx(graph).nodes(data=True))


def edges(graph):
    return sorted((a, d["relation"], b) for a, b, d in to_networkx(graph).edges(data=True))


def labels(graph):
    return {name: set(graph.names_of(graph.nodes_of_type(name))) for name in graph.type_names}


def table(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def multigraph(kind, seed):
    rng, made = random.Random(seed), kind()
    for node in "abcde":
        own = rng.sample(LABELS, rng.randint(1, 3))
        made.add_node(node, name=node.upper(), labels=own)
    for _ in range(25):
        made.add_edge(
            *rng.choices("abcd", k=2), relation=rng.choice(["pays", "owes"]), weight=rng.choice([1, 2.5])
        )
    return made


def links(made):
    return [(a, b, d["relation"], d["weight"]) for a, b, d in made.edges(data=True)]


def with_text_labels(made, key="labels", before=":", between=":"):
    made = made.copy()
    for data in made.nodes.values():
        data[key] = before + between.join(data.pop("labels"))
    return made


def apoc_json(made):
    rows = [
        {"type": "node", "id": n, "labels": d["labels"], "properties": {"name": d["name"]}}
        for n, d in made.nodes.items()
    ]
    for at, (a, b, relation, weight) in enumerate(links(made)):
        ends = {"start": {"id": a}, "end": {"id": b}}
        rows.append(
            {"type": "relationship", "id": at, "label": relation, "properties": {"weight": weight}} | ends
        )
    return {"g.jsonl": "\n".join(map(json.dumps, rows))}


def apoc_csv(made):
    rows = [["_id", "_labels", "blood_type", "name", "_start", "_end", "_type", "weight"]]
    rows += [
        [n, d["labels"], "O", d["name"], "", "", "", ""] for n, d in with_text_labels(made).nodes.items()
    ]
    return {"g.csv": table(rows + [["", "", "", "", *link] for link in links(made)])}


def neo4j(made):
    rows = [[n, d["name"], ";".join(d["labels"])] for n, d in made.nodes.items()]
    return {
        "nodes.csv": table([[":ID", "name", ":LABEL"], *rows]),
        "rels.csv": table([[":START_ID", ":END_ID", ":TYPE", "weight:float"], *links(made)]),
    }


def documents(made):
    mention = {n: SimpleNamespace(id=n, type="T", properties={"name": n.upper()}) for n in made}
    found = [
        SimpleNamespace(source=mention[a], target=mention[b], type=relation, properties={"weight": weight})
        for a, b, relation, weight in links(made)
    ]
    return [
        SimpleNamespace(nodes=list(mention.values()), relationships=part) for part in (found[:9], found[9:])
    ]


def unlabelled(made):
    made = made.copy()
    for data in made.nodes.values():
        del data["labels"]
    return made


WRITERS = {
    "graphml": lambda g: {"g.graphml": "\n".join(nx.generate_graphml(with_text_labels(g)))},
    "tinkerpop": lambda g: {
        "g.graphml": "\n".join(nx.generate_graphml(with_text_labels(g, "labelV", "", "::")))
    },
    "gexf": lambda g: {"g.gexf": "\n".join(nx.generate_gexf(with_text_labels(g)))},
    "gml": lambda g: {"g.gml": "\n".join(nx.generate_gml(g))},
    "node-link": lambda g: {"g.json": nx.node_link_data(g, edges="links")},
    "networkx": lambda g: g,
    "and back": lambda g: to_networkx(gw.load(g)),
    "pajek": lambda g: {"g.net": "\n".join(nx.generate_pajek(unlabelled(g)))},
}
DIRECTED = {
    "apoc": apoc_json,
    "apoc-csv": apoc_csv,
    "neo4j": neo4j,
    "documents": documents,
    "edge-dicts": lambda g: {"g.txt": "\n".join(nx.generate_edgelist(g))},
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [*((n, nx.MultiGraph) for n in WRITERS), *((n, nx.MultiDiGraph) for n in WRITERS | DIRECTED)],
)
def test_a_multigraph_comes_back_as_networkx_counts_it(tmp_path, name, kind):
    ends = tuple if kind is nx.MultiDiGraph else frozenset

    def counts(g):
        return Counter(
            (ends(g.nodes[n]["name"].upper() for n in (a, b)), relation, weight)
            for a, b, relation, weight in links(g)
        )

    for seed in range(4):
        made = multigraph(kind, seed)
        saved = (WRITERS | DIRECTED)[name](made)
        graph = gw.load(write(tmp_path, saved) if isinstance(saved, dict) else saved)
        assert counts(to_networkx(graph)) == counts(made)
        assert sum(graph.edge_attributes["weight"].to_pylist()) == made.size("weight")
        if name not in ("pajek", "documents", "edge-dicts"):
            expected = {k: {d["name"] for d in made.nodes.values() if k in d["labels"]} for k in LABELS}
            assert labels(graph) == {k: names for k, names in expected.items() if names}


@pytest.mark.parametrize("seed", range(4))
def test_formats_without_weights_keep_repeats(read, seed):
    made = multigraph(nx.MultiGraph, seed)
    listed = {n: {"neighbors": {"r": [b for _, b in made.edges(n)]}} for n in made}
    graph = read({"graph.json": {"x_nodes": listed}})
    expected = Counter(map(frozenset, made.edges()))
    assert graph.directed is False and Counter(frozenset(e[::2]) for e in edges(graph)) == expected
    graph = read({"g.sif": "".join(f"{a} r {b}\n" for a, b in made.edges())})
    assert Counter(frozenset(e[::2]) for e in edges(graph)) == expected
    rows = "".join(f"{max(ord(a), ord(b)) - 96} {min(ord(a), ord(b)) - 96}\n" for a, b in made.edges())
    graph = read({"g.mtx": f"%%MatrixMarket matrix coordinate pattern symmetric\n5 5 25\n{rows}"})
    assert graph.edge_count == 25


def test_a_relationship_that_apoc_exports_twice_is_one(read):
    row = {"type": "relationship", "label": "R", "start": {"id": 1, "labels": ["A", "B"]}, "end": {"id": 2}}
    graph = read({"g.json": [row | {"id": 7}, row | {"id": 7}, row | {"id": 8}]})
    assert graph.edge_count == 2 and nodes(graph)["1"]["labels"] == ["A", "B"]


def test_tags_named_labels_are_no_types(read):
    issues = [
        {"id": 1, "type": "issue", "labels": ["bug", "ui"]},
        {"id": 2, "type": "issue", "labels": ["bug"]},
    ]
    assert read({"g.json": {"nodes": issues, "links": []}}).type_names == ("issue",)


def test_an_attribute_named_type_reaches_networkx(read):
    graph = read(
        {"g.json": [{"type": "node", "id": 1, "labels": ["Call"], "properties": {"type": "mobile"}}]}
    )
    assert nodes(graph)["1"] == {"name": "1", "type": "Call", "own_type": "mobile"}


def test_rdf_keeps_types_languages_and_units(read):
    text = """@prefix : <http://x.test/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :rex a <http://www.w3.org/2002/07/owl#NamedIndividual>, :Dog, :Pet ; rdfs:label "Rex" ; :mass "5"^^:kg ;
         :says "woof"@en, "ouaf"@fr ; :chases :tom, :tom . :tom a :Pet ; rdfs:label "" ."""
    graph = read({"g.ttl": text})
    rex = nodes(graph)["http://x.test/rex"]
    assert (rex["type"], rex["types"][1:], rex["mass_datatype"]) == ("Dog", ["Dog", "Pet"], "kg")
    assert (rex["says"], rex["says_fr"]) == (["woof", "ouaf"], "ouaf")
    assert labels(graph)["Pet"] == {"Rex", "tom"} and graph.edge_count == 1


YED = """<graphml xmlns:y="http://y"><key id="d" for="node" yfiles.type="nodegraphics"/><graph>
<node id="n0"><data key="d"><y:S><y:NodeLabel hasText="false"/>
<y:NodeLabel>Ann</y:NodeLabel></y:S></data></node>
<node id="n1"><data key="d"><y:Label><y:Label.Text>Bo</y:Label.Text></y:Label></data></node>
<node id="n2"/></graph></graphml>"""
GEPHI = """<gexf><graph><attributes><attribute id="t" title="title"/></attributes><nodes>
<node id="n0" label="Ann"><attvalues><attvalue for="t" value="Chief"/></attvalues></node>
<node id="n1" label="Bo"/><node id="n2" label=""/></nodes></graph></gexf>"""
SHOWN = [{"id": "n0", "label": "Ann", "title": "Age: 3"}, {"id": "n1", "label": "Bo"}]


@pytest.mark.parametrize(
    "files",
    [
        {"g.graphml": YED},
        {"g.gexf": GEPHI},
        {"g.json": {"nodes": [*SHOWN, {"id": "n2", "title": "<b>Hi</b>"}], "edges": []}},
        {
            "g.json": {
                "nodes": [{"id": "n0", "name": "Ann"}, SHOWN[1] | {"name": ""}, {"id": "n2"}],
                "edges": [],
            }
        },
        {
            "g.gml": 'graph [ node [ id "n0" label "Ann" ] node [ id "n1" LabelGraphics [ text "Bo" ] ] '
            'node [ id "n2" label "" ] ]'
        },
    ],
)
def test_nodes_go_by_their_captions(read, files):
    assert read(files).names.to_pylist() == ["Ann", "Bo", "n2"]


def test_a_drawing_tools_labels_are_names_even_where_they_repeat(read):
    listed = [{"id": n, "label": "Ann", "title": f"Age {n}"} for n in (1, 2)]
    vis = read({"g.json": {"nodes": listed, "edges": [{"from": 1, "to": 2}]}})
    text = '<gexf><creator>Gephi</creator><node id="1" label="Ann"/><node id="2" label="Ann"/></gexf>'
    assert vis.names.to_pylist() == read({"g.gexf": text}).names.to_pylist() == ["Ann", "Ann"]


def test_ids_that_differ_only_in_quotes_are_not_merged(read):
    with pytest.raises(gw.InputError, match='the id 1 and another "1"'):
        read({"g.json": {"nodes": [{"id": 1}, {"id": "1"}], "links": []}})


def test_classes_are_no_captions(read):
    listed = [{"id": n, "label": label} for n, label in enumerate(["x", "y", "x", "y", None])]
    assert read({"g.json": {"nodes": listed, "edges": []}}).names.to_pylist() == list("01234")
    papers = [{"id": n, "title": f"Paper {n}", "label": label} for n, label in enumerate("xyzx")]
    assert read({"g.json": {"nodes": papers, "edges": []}}).names[0].as_py() == "Paper 0"


def test_gexf_keeps_default_weights_times_and_networkx_types(read):
    text = """<gexf><graph defaultedgetype="directed"><edges>
    <edge source="a" target="b" type="OWES" weight="3"/>
    <edge source="b" target="a" type="PAYS"><spells><spell start="2001"/><spell start="2005"/></spells></edge>
    </edges></graph></gexf>"""
    graph = read({"g.gexf": text})
    assert edges(graph) == [("a", "OWES", "b"), ("b", "PAYS", "a")]
    assert graph.edge_attributes["weight"].to_pylist() == [3, 1]
    assert graph.edge_attributes["start"].to_pylist() == [None, [2001, 2005]]


def test_pajek_lists_relations_and_partitions(read):
    text = """*Network club\n*Vertices 3\n1 "Ann Lee" 0.1 0.2\n2 O'Brien\n*Arcs :1 "likes"\n*Arcs\n1: 1 2 4
    *Arcslist\n3 1 2\n*Partition side\n*Vertices 3\n1\n2\n2\n"""
    graph = read({"g.paj": text})
    assert edges(graph) == [("1", "likes", "2"), ("3", "linked_to", "1"), ("3", "linked_to", "2")]
    assert nodes(graph)["2"] == {"name": "O'Brien", "type": "node", "side": 2}
    with pytest.raises(gw.InputError, match=r"line 3: .*no vertex 9"):
        read({"h.net": "*Vertices 2\n*Edges\n1 9\n"})


def test_neo4j_composite_ids_times_and_file_names(read):
    files = {
        "Person.csv": "a:ID,b:ID,on:date[],at:datetime\n"
        "x,1,2020-01-02;2021-03-04,2024-01-01T00:30:00+01:00[Europe/Oslo]\ny,2,,2024-01-01T23:30:00-05:00\n",
        "rels_KNOWS-part1.csv": ":START_ID,:END_ID\nx1,y2\n",
        "likes.csv": ":START_ID,:START_ID,:END_ID,:END_ID\ny,2,x,1\n",
        "notes.txt": "hello",
    }
    graph = read(files)
    assert edges(graph) == [("x|1", "KNOWS", "y|2"), ("y|2", "likes", "x|1")]
    first = nodes(graph)["x|1"]
    assert (first["type"], first["on"]) == ("Person", [dt.date(2020, 1, 2), dt.date(2021, 3, 4)])
    assert gw.sql(graph, 'SELECT day("at") FROM Person')["table"]["rows"] == [[1], [1]]
    assert "notes.txt" in " ".join(graph.notes)
    with pytest.raises(gw.InputError, match="'112' could be the id of several"):
        read(files | {"Person.csv": ":ID,:ID\n1,12\n11,2\n", "likes.csv": ":START_ID,:END_ID\n112,112\n"})


def test_cyclonedx(read):
    lib = {
        "bom-ref": "l",
        "type": "library",
        "name": "lib",
        "version": "1.10",
        "components": [{"name": "in"}],
    }
    bom = {
        "bomFormat": "CycloneDX",
        "metadata": {"component": {"bom-ref": "a", "type": "application", "name": "app", "version": "2.0"}},
        "components": [lib | {"licenses": [{"license": {"id": "MIT"}}], "supplier": {"name": "Acme"}}],
        "dependencies": [{"ref": "a", "dependsOn": ["l"]}, {"ref": "l"}],
        "vulnerabilities": [{"id": "V-1", "bom-ref": "v", "affects": [{"ref": "l"}]}],
    }
    graph = read({"bom.json": bom})
    assert edges(graph) == [("a", "depends_on", "l"), ("l", "contains", "component 3"), ("v", "affects", "l")]
    found = nodes(graph)["l"]
    assert [found[k] for k in ("type", "version", "licenses", "supplier")] == [
        "library",
        "1.10",
        ["MIT"],
        "Acme",
    ]
    assert labels(graph)["component"] == {"app", "lib", "in"}


def test_obo(read):
    text = r"""format-version: 1.2
    [Term]
    id: X:1
    name: cell wall ! a comment
    def: "Says \"hi\" ! loudly." [PMID:1]
    synonym: "wall" EXACT []
    is_a: X:2 {source="a"} ! barrier
    relationship: BFO:50 X:3 ! cell
    [Term]
    id: X:2
    name: barrier
    is_obsolete: true
    [Typedef]
    id: BFO:50
    name: part of
    """
    graph = read({"g.obo": text})
    assert edges(graph) == [("X:1", "is_a", "X:2"), ("X:1", "part of", "X:3")]
    assert graph.names.to_pylist() == ["cell wall", "barrier", "cell"]
    first = nodes(graph)["X:1"]
    assert [first[k] for k in ("definition", "synonyms", "is_obsolete")] == [
        'Says "hi" ! loudly.',
        ["wall"],
        False,
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("s.json", {"SPDXID": "x", "spdxVersion": "SPDX-2.3"}, "SPDX"),
        (
            "bom.xml",
            '<?xml version="1.0"?>\n<bom xmlns="http://cyclonedx.org/schema/bom/1.4"/>',
            "CycloneDX's XML",
        ),
        ("o.owl", "Prefix(:=<http://x.test/>)\n", "OWL's functional"),
        ("g.txt", "digraph G {\na -> b\n}\n", "DOT"),
        ("g.tgf", "1 a\n2 b\n#\n1 2\n", "Trivial Graph Format"),
        ("g.csv", "nodedef>name VARCHAR\na\n", "GDF"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, name, content, said):
    with pytest.raises(gw.InputError, match=f"this is {said}"):
        read({name: content})


def test_neo4j_times_whose_zone_is_named_or_in_the_header(tmp_path):
    (tmp_path / "nodes.csv").write_text(
        ":ID,at:datetime{timezone:Europe/Paris}\n"
        "a,2024-07-01T10:00:00\nb,2024-01-01T10:00:00[Asia/Tokyo]\nc,2024-01-01T10:00:00-05:00\nd,\n"
    )
    (tmp_path / "rels.csv").write_text(":START_ID,:END_ID\na,b\n")
    times = ["2024-07-01T10:00:00+02:00", "2024-01-01T10:00:00+09:00", "2024-01-01T10:00:00-05:00", None]
    assert gw.load(tmp_path).node_attributes["at"].to_pylist() == times
