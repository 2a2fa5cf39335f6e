import gzip

import numpy as np
import pytest

import graphwright as gw
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import load


@pytest.fixture
def folder(tmp_path):
    def folder(edges, nodes=None):
        (tmp_path / "edges.csv").write_text(edges, encoding="utf-8")
        if nodes is not None:
            (tmp_path / "Nodes.tsv.gz").write_bytes(gzip.compress(nodes.encode()))
        return tmp_path

    return folder


def triples(graph):
    return sorted(" ".join(triple) for triple in graph.triples(np.arange(graph.edge_count)))


def values(columns):
    return {name: column.to_pylist() for name, column in columns.items()}


def test_a_folder_of_tables(folder, caplog):
    graph = load(
        folder(
            "To,Since,Predicate,From\n7,2001,knows,007\nNA,,,NA\n",
            "Kind\tID\tName\tage\nspy\t007\tBond\t37\n\t7\t\t\nplace\tNA\tnull\t\n",
        )
    )
    assert graph.ids.to_pylist() == ["007", "7", "NA"]
    assert graph.names.to_pylist() == ["Bond", "7", "null"]
    assert [graph.type_names[code] for code in graph.node_types] == ["spy", "node", "place"]
    assert values(graph.node_attributes) == {"age": [37, None, None]}
    assert triples(graph) == ["007 knows 7", "NA linked_to NA"]
    assert values(graph.edge_attributes) == {"Since": [2001, None]}
    assert graph.directed is None
    assert not caplog.text


def test_repeats_are_kept_and_unlisted_nodes_are_counted(folder, caplog):
    edges = "source,target,w\na,b,1\na,b,2\na,b,1\nb,a,1\na,z,\na,z,\n"
    path = folder(edges, "id,name\nb,first\na,A\nb,second\n")
    with pytest.raises(InputError, match=r"line 2.*line 4.*--assume first-row"):
        load(path)
    assert load(path, assume="last-row").names.to_pylist() == ["A", "second", "z"]
    graph = load(path, assume="first-row")
    assert graph.names.to_pylist() == ["first", "A", "z"]
    assert values(graph.edge_attributes) == {"w": [1, 1, 2, 1, None, None]}
    assert "added 1 node that" in caplog.text


@pytest.mark.parametrize(
    ("nodes", "names", "attributes"),
    [
        ("id,title,label\na,T,x\nb,,y\n", ["T", "b"], ["title", "label"]),
        ("id,name,title\na,N,T\nb,,U\n", ["N", "U"], ["title"]),
        ("id,label\na,x\nb,y\n", ["x", "y"], ["label"]),
        ("id,label\na,x\nb,x\n", ["a", "b"], ["label"]),
        ("id,label\na,x\nb,\n", ["a", "b"], ["label"]),
        ("id,label,split\na,x,train\nb,y,test\n", ["a", "b"], ["label", "split"]),
        ("name,age\na,1\nb,2\n", ["a", "b"], ["age"]),
        ("code,name\na,N\nb,M\n", ["N", "M"], []),
    ],
)
def test_the_name_column(folder, nodes, names, attributes):
    graph = load(folder("source,target\na,b\n", nodes))
    assert graph.names.to_pylist() == names
    assert list(graph.node_attributes) == attributes


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", "  \t "])
def test_headerless_triples(folder, caplog, separator):
    graph = load(folder("a type b\nb likes c\n".replace(" ", separator)) / "edges.csv")
    assert triples(graph) == ["a type b", "b likes c"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n2 3", ["1 linked_to 2", "2 linked_to 3"]),
        ("# A graph\n# Nodes: 2, edges: 1\n1 2\n", ["1 linked_to 2"]),
        ("# A graph\n# FromNodeId\tToNodeId\n1\t2\n", ["1 linked_to 2"]),
        ("# a\tb\n1\t2\n", ["1 linked_to 2"]),
        ("#x,#y\n#y,#z\n", ["#x linked_to #y", "#y linked_to #z"]),
        ("  1   2\n 10   2 \n", ["1 linked_to 2", "10 linked_to 2"]),
        ('"New York"  in USA\nOhio in USA\n', ["New York in USA", "Ohio in USA"]),
        ("A, Jr.\tis\tb c\nB, Sr.\tis\tb c\n", ["A, Jr. is b c", "B, Sr. is b c"]),
        ("1 2 0.5\n2 3 1\n", ["1 linked_to 2", "2 linked_to 3"]),
        ("a,b,5\nb,c,7\n", ["a linked_to b", "b linked_to c"]),
        ("up,year,2009\njaws,year,1975\n", ["jaws year 1975", "up year 2009"]),
        ("source target\na b\n", ["a linked_to b"]),
        ("source,subject,predicate,object\nweb,a,is,b\n", ["a is b"]),
        ("source,target,label\na,b,1\n", ["a linked_to b"]),
    ],
)
def test_edge_lists(folder, text, expected):
    assert triples(load(folder(text))) == expected


@pytest.mark.parametrize("text", ["doctor,clinic\nann,bob\n", "doctor,role,clinic\nAnn,doctor,North\n"])
def test_a_first_row_that_may_be_a_header_stops_the_load(folder, text):
    with pytest.raises(InputError, match=r"line 1: the first row .* --header or --no-header"):
        load(folder(text))
    assert load(folder(text), header=True).edge_count == 1


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        ("source,weight\na,1\n", None, "edges.csv, line 1: found no column named target"),
        ("paper,reference\n1,2\n", None, "line 1: found no column named source or target"),
        ("a,b,c,d\n", None, "among its 4 cells"),
        ("1 2 3\n2 3 4\n", None, "relations or targets"),
        ("a,b,likes\nb,c,likes\n", None, "relations or targets"),
        ("a,b\nsource,target\nb,c\n", None, "line 2: this looks like the header"),
        ("source,target\na,b\n\n,c\n", None, "line 4: the 'source' cell is empty"),
        ("a\tis\tb\nb\tis\nc\tis\td\n", None, "line 2: this row has 2 cells"),
        ("a\tis\nb\tis\tc\nc\tis\td\n", None, "line 2: this row has 3 cells"),
        ("source,target\n", None, "no rows"),
        ("source,target\na,b\n", "x,y\n1,2\n", "Nodes.tsv.gz: the header has no column named id"),
        ("source,target\na,b\n", "a,Ann\nb,Bob\n", "no column named id"),
        ("source,target\na,b\n", "id,name\na,A\n,B\n", "line 3: the 'id' cell is empty"),
    ],
)
def test_a_bad_graph_is_explained(folder, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        load(folder(edges, nodes))


def test_a_wrong_path_is_explained(tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        load(tmp_path / "gone")
    (tmp_path / "kb.ttl").write_text("<a> <b> <c> .\n")
    with pytest.raises(InputError, match=r"no edge table.*kb\.ttl"):
        load(tmp_path)
    (tmp_path / "kb.dot").write_text("a -> b\n")
    with pytest.raises(InputError, match=r"\.dot files cannot be read"):
        load(tmp_path / "kb.dot")
    (tmp_path / "edges.csv").touch()
    (tmp_path / "edges.tsv").touch()
    with pytest.raises(InputError, match=r"edges\.csv and edges\.tsv"):
        load(tmp_path)


def test_nodes_without_edges(folder):
    graph = load(folder("source,relation,target,weight\n", "id\na\n"))
    assert (graph.node_count, graph.edge_count, graph.degrees.tolist()) == (1, 0, [0])


def test_direction(folder):
    path = folder("source,target\nb,a\na,b\n")
    graph = load(path)
    assert load(graph) is graph
    assert load(path, directed=True).directed is load(graph, directed=True).directed is True
    assert triples(load(path, directed=False)) == triples(load(graph, directed=False)) == ["b linked_to a"]


def test_gephi_states_the_direction(folder):
    path = folder("Source,Target,Type,Label\na,b,Undirected,knows\n")
    assert (load(path).directed, triples(load(path))) == (False, ["a knows b"])
    with pytest.raises(InputError, match="is undirected"):
        load(path, directed=True)


def test_the_node_table_tells_an_unusual_header_from_an_edge(tmp_path):
    (tmp_path / "nodes.csv").write_text("id\n" + "".join(f"t{n}\n" for n in range(9)))
    rows = "".join(f"t{n},t{n + 1}\n" for n in range(8))
    (tmp_path / "edges.csv").write_text(f"Ticket,Related ticket\n{rows}t8,t0\n")
    assert load(tmp_path).edge_count == 9
    (tmp_path / "edges.csv").write_text(f"Ticket,Related ticket\n{rows}t8,unlisted\n")
    with pytest.raises(InputError, match="--header"):
        load(tmp_path)


@pytest.mark.parametrize(
    "ends",
    ["person_a,person_b", "Character1,Character2", "fromAccount,toAccount", "caller,callee", "Src IP,Dst IP"],
)
def test_a_pair_of_names_is_the_edges_ends(tmp_path, ends):
    (tmp_path / "log.csv").write_text(f"valid_from,valid_to,{ends}\n1,2,Ann,Bo\n3,4,Bo,Cy\n")
    (tmp_path / "bare.csv").write_text(f"{ends}\nAnn,Bo\nBo,Cy\n")
    for name in ("log.csv", "bare.csv"):
        rows = gw.sql(tmp_path / name, "SELECT source, target FROM edges ORDER BY 1")["table"]["rows"]
        assert rows == [["Ann", "Bo"], ["Bo", "Cy"]]


@pytest.mark.parametrize("rows", ["n1,n2\nn2,n3\n", "n1,n2\nn3,n4\n", "user_1,user_2\nuser_3,user_4\n"])
def test_nodes_that_look_like_a_pair_of_names_stay_an_edge(tmp_path, rows):
    (tmp_path / "links.csv").write_text(rows)
    assert gw.load(tmp_path / "links.csv").edge_count == 2
