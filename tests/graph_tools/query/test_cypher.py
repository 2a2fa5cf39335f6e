"""Cypher's meaning: examples, and patterns on random multigraphs against paths listed with NetworkX."""
# ruff: noqa: E501 (a query and its rows read best on one line)

import datetime as dt
import json
import random
from collections import Counter

import networkx as nx
import pytest
from fastapi.testclient import TestClient
from scripts import querying, scripted

import graphwright as gw
from graphwright.graph_tools.accounting.usage import reads_of
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.cypher import walking
from graphwright.graph_tools.query.cypher.running import run_cypher
from graphwright.graph_tools.query.cypher.wording import cypher_in_words
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.results import rows_of
from graphwright.graph_tools.query.sql import engine

ODD = "O'Hara\"; DROP TABLE t_0; -- {0}\u00a0\\"


def rows(graph, query):
    return rows_of(run_cypher(graph, query).data)


@pytest.fixture(scope="module")
def town():
    graph = nx.MultiDiGraph()
    graph.add_node(
        "a", name="Ann", labels=["Person", "Mayor"], age=50, born=dt.date(1975, 3, 1), tags=["x", "y"]
    )
    graph.add_node("b", name="Bob", labels=["Person"], age=31, pay="$1,200")
    graph.add_node("c", name="Cy", labels=["Person"], pay="$980")
    graph.add_node("d", name=ODD, labels=["Shop"], **{"it's {0}": 1.5})
    for source, target, since in ("a", "b", 1), ("b", "c", 2), ("a", "c", 9):
        graph.add_edge(source, target, relation="KNOWS", since=since)
    graph.add_edge("b", "d", relation="OWNS")
    return gw.load(graph)


VALUES = {
    "[7 / 2, -7 / 2, -7 % 2, 1 + 2 * 3]": [3, -3, -1, 7],
    "[7 / 2.0, -2 ^ 2, round(2.5), round(-2.5), round(2.675, 2)]": [3.5, 4, 3, -2, 2.68],
    "[1 < 2 < 3, 1 = 1.0, 1 = '1', 1 < '1', null = null]": [True, True, False, None, None],
    "[0.0 / 0.0 > 1, true XOR true, true XOR null, NOT null, null OR true]": [False, False, None, None, True],
    "[[1, null] = [1, 2], [1, null] = [2, 2], [[1]] = [[1]], [] = [], {a: 1} = {a: 1.0}]": [None, False, *[True] * 3],
    "[1 IN [2, null], null IN [], 1 IN range(0, 2), 5 IN [1] + [null], [1] IN [[1]]]": [None, False, True, None, True],
    "[[5, 6, 7][0], [5, 6, 7][-1], [5][3], head([]), last([1, 2])]": [5, 7, None, None, 2],
    "[[5, 6, 7][1..], [5, 6, 7][..-1], [5, 6][-9..1], [5][1..0], [5][null..], tail([1])]": [[6, 7], [5, 6], [5], [], None, []],
    "[reverse([1, 2]), reverse([]), [1] + 2, 0 + [1], [1] + null, range(3, 1), range(3, 1, -2)]": [[2, 1], [], [1, 2], [0, 1], None, [], [3, 1]],
    "[x IN range(1, 4) WHERE x % 2 = 0 | [y IN range(1, x) WHERE y > 1 | x * y]]": [[4], [8, 12, 16]],
    "[all(x IN [] WHERE x > 1), any(x IN [0, null] WHERE x > 1), single(x IN [1, 2] WHERE x > 1)]": [True, None, True],
    "[reduce(s = 0, x IN [1.5, 2] | s + x), reduce(s = 7, x IN [] | 0), reduce(s = 0, x IN null | 1)]": [3.5, 7, None],
    "reduce(s = [], x IN ['a', 'b'] | x + s)": ["b", "a"],
    "['a' + 1, substring('hello', 1, 3), toUpper(trim(' é\\t')), toString(2.0), left('ab', 5)]": ["a1", "ell", "É", "2.0", "ab"],
    "[toInteger('4.9'), toInteger('x'), toInteger(-4.9), size('né'), size(split('a,,b', ','))]": [4, None, -4, 2, 3],
    "['ab' =~ 'a', 'ab' =~ '(?i)A.', 'a%' ENDS WITH '%', 1 CONTAINS 'a']": [False, True, True, None],
    "[CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, CASE null WHEN null THEN 'a' END]": ["b", None],
    "[date('2024-02-29').month, date({year: 2024, month: 1, day: 7}).dayOfWeek, {a: {b: 3}}.a['b']]": [2, 7, 3],
    "datetime('2024-01-31T09:30:00Z') < datetime() AND date() > date('2024-01-31')": True,
}  # fmt: skip


@pytest.mark.parametrize("expression", VALUES)
def test_expressions(town, expression):
    assert rows(town, f"RETURN {expression}") == [[VALUES[expression]]]


QUERIES = {
    "MATCH (p:Person&!Mayor) RETURN p.name ORDER BY p.age DESC": [["Cy"], ["Bob"]],
    "MATCH (p) WHERE p:Mayor|Shop AND p.born.year = 1975 RETURN labels(p), p.tags[1]": [[["Person", "Mayor"], "y"]],
    "MATCH (p:Person) WHERE p.pay > 1000 RETURN p": [["Bob"]],
    "MATCH (p:Person) OPTIONAL MATCH (p)-[r:KNOWS]->(q) WHERE r.since > 1 RETURN p, q ORDER BY p.name": [["Ann", "Cy"], ["Bob", "Cy"], ["Cy", None]],
    "MATCH (p:Person) WHERE p.age > 99 RETURN count(*), sum(p.age), avg(p.age), collect(p.name)": [[0, 0, None, []]],
    "MATCH (p)-[:KNOWS]-() WITH p ORDER BY p.name DESC RETURN collect(DISTINCT p.name), count(DISTINCT p)": [[["Cy", "Bob", "Ann"], 3]],
    "UNWIND [3, 1, 2, 2] AS x RETURN percentileDisc(x, 0.5), percentileCont(x, 0.25), stDev(DISTINCT x)": [[2, 1.75, 1]],
    "UNWIND [2, 1] AS x UNWIND ['b', 'a'] AS y RETURN y + x SKIP 1 LIMIT 2": [["a2"], ["b1"]],
    "MATCH (p:Person) RETURN COUNT { (p)-->() }, size((p)<--()), exists((p)-[:OWNS]->()) ORDER BY p.name": [[2, 0, False], [2, 1, True], [0, 2, False]],
    "MATCH (p:Mayor) RETURN COLLECT { MATCH (p)-->(q) RETURN q.name ORDER BY q.name DESC }, [(p)-[r]->() WHERE r.since > 1 | r.since]": [[["Cy", "Bob"], [9]]],
    "MATCH (p:Person) CALL { WITH p MATCH (p)-[:KNOWS]->(q) RETURN count(q) AS n } RETURN n ORDER BY n": [[0], [1], [2]],
    "MATCH (p:Person) CALL (p) { MATCH (p)-[r:KNOWS]->(q) RETURN r ORDER BY r.since DESC LIMIT 1 } RETURN r": [["Ann -KNOWS-> Cy"], ["Bob -KNOWS-> Cy"]],
    "MATCH (p) WHERE EXISTS { MATCH (p)-->(q) WITH count(q) AS n WHERE n = 2 AND p.age < 40 RETURN n } RETURN p": [["Bob"]],
    "MATCH (p:Mayor) RETURN p.name AS n UNION MATCH (p)-[:KNOWS]->() RETURN p.name AS n": [["Ann"], ["Bob"]],
    "MATCH p = (:Mayor)-[:KNOWS]->{1,2}({name: 'Cy'}) RETURN p ORDER BY reduce(t = 0, r IN relationships(p) | t + r.since)": [[["Ann", "Bob", "Cy"]], [["Ann", "Cy"]]],
    "MATCH ()-[rs* {since: 2}]->() RETURN DISTINCT rs": [[["Bob -KNOWS-> Cy"]]],
    "MATCH ()-[r:OWNS]->() WITH [r] AS rs MATCH (a)-[rs*]->() RETURN DISTINCT a": [["Bob"]],
    "UNWIND [1, 2] AS x WITH DISTINCT x + 1 AS x WHERE x + 1 = 3 RETURN x": [[2]],
    "MATCH (a:Mayor), (s:Shop) RETURN length(shortestPath((a)-[*]-(s)))": [[2]],
    "MATCH (x {name: 'Bob'}), p = shortestPath((:Shop)-[*]-(:Mayor)) WHERE NOT x IN nodes(p) RETURN p": [],
    "MATCH (b {id: 'b'}) RETURN b {.name, next: {n: 1}}, properties(b)": [['{"name":"Bob","next":{"n":1}}', '{"age":31,"id":"b","labels":["Person"],"name":"Bob","pay":1200.0}']],
    "match (`end`)<-[:OWNS]-(order) /* why */ return order.age as count, `end`.`it's {0}`; // end": [[31, 1.5]],
    f"MATCH (s) WHERE s.name = {json.dumps(ODD)} RETURN s.name + '\\u0000'": [[ODD + "\0"]],
}  # fmt: skip


@pytest.mark.parametrize("query", QUERIES)
def test_queries(town, query):
    assert rows(town, query) == QUERIES[query]
    assert "give " in cypher_in_words(query)


def test_a_query_in_words():
    query = "MATCH (p:Person)<-[:WORKS_FOR*..2]-(q {name: 'Al'}) WHERE p.age > 3 * (1 + 2) RETURN count(DISTINCT p)"
    assert cypher_in_words(query) == (
        'find person p with works for link (in 1 to 2 steps) from q (whose name is "Al"), '
        "where the age of p is above 3 * (1 + 2); give the number of different p"
    )


REFUSED = {
    "MATCH (n) DETACH DELETE n": "DETACH cannot",
    "CREATE (n) RETURN n": "CREATE cannot",
    "LOAD CSV FROM 'file:///x' AS r RETURN r": "LOAD CSV cannot",
    "CALL db.labels()": "procedure",
    "RETURN apoc.text.join([], '')": "apoc.text.join is not covered",
    "RETURN read_text('x')": '"read_text" is not covered',
    "MATCH (n {name: $x}) RETURN n": "Parameters",
    "MATCH ((a)-->(b)){1,2} RETURN a": "Quantified path",
    "MATCH p = SHORTEST 2 (a)-->+(b) RETURN p": "selector SHORTEST",
    "MATCH (n:person) RETURN n": 'no label "person".*"Person"',
    "MATCH ()-[:KNOW]->() RETURN 1": 'no relationship type "KNOW".*"KNOWS"',
    "MATCH (n:Shop) RETURN n.age": 'No "Shop" node has the property "age"',
    "MATCH (n) WHERE n.born > '1970-01-01' RETURN n": "date and string never match",
    "MATCH p = shortestPath((a)-[*]->(b)) WHERE length(p) > 1 RETURN p": "condition on a shortest path",
    "UNWIND [1, 2.5] AS x RETURN x / 2": "toFloat",
    "RETURN [1, 'a']": "several types",
    "RETURN 1 / 0": "Division by zero",
    "RETURN range(1, 10000000000)": "at most",
    "RETURN reduce(s = 'a', x IN range(1, 99) | s + s)": "limit",
    "RETURN " + "size([x IN [1] | " * 18 + "1" + "])" * 18: "too deeply",
    "MATCH (a)" + "--()" * 60 + " RETURN a": "limit of 100",
    "RETURN " + "[" * 500 + "]" * 500: "too deeply",
    "MATCH (n)\nRETURN n aside": "line 2, column 10",
}


@pytest.mark.parametrize("query", REFUSED, ids=lambda query: query[:50])
def test_what_is_not_covered_is_refused_by_name(town, query):
    with pytest.raises(ProgramError, match=REFUSED[query]):
        rows(town, query)


def test_the_evidence_is_what_the_rows_matched_and_it_replays(town):
    result = gw.cypher(town, "MATCH (:Mayor)-[r:KNOWS]->(p) WHERE (p)-[*]->(:Shop) RETURN p.age, r.since")
    assert result["table"] == {"columns": ["p.age", "r.since"], "rows": [[31, 1]], "total": 1}
    assert sorted(result["evidence"]) == [["a", "KNOWS", "b"], ["b", "OWNS", "d"]]
    assert {(value["attribute"], value["value"]) for value in result["values"]} == {
        ("age", "31"),
        ("since", "1"),
    }
    assert gw.run(town, result["program"]) == result


def test_distinct_ends_need_no_list_of_paths_and_other_queries_meet_the_limits(monkeypatch):
    graph = gw.load(nx.complete_graph(12))
    monkeypatch.setattr(walking, "MOST_PATHS", 1000)
    assert rows(graph, "MATCH ({id: '0'})-[*]-(b) RETURN count(DISTINCT b)") == [[12]]
    assert rows(graph, "MATCH ()-[r]->() RETURN count(r)") == [[66]]
    assert rows(graph, "MATCH ({id: '5'})-[r]->() RETURN count(r)") == [[11]]
    with pytest.raises(ProgramError, match="1,000 paths"):
        rows(graph, "MATCH ({id: '0'})-[*]-(b) RETURN count(b)")
    monkeypatch.setattr(engine, "SECONDS", 0.2)
    with pytest.raises(ProgramError, match="stopped at the limit"):
        rows(graph, "MATCH (a), (b), (c), (d), (e), (f), (g), (h), (i), (j) RETURN count(*)")


def test_an_undirected_edge_among_directed_ones_is_no_cycle_on_its_own():
    source = nx.MultiDiGraph([("a", "b", {"undirected": True}), ("b", "c", {"undirected": True}), ("c", "b")])
    query = "MATCH (n)-[*]->(n) RETURN DISTINCT n.id ORDER BY n.id"
    assert rows(gw.load(source), query) == [["b"], ["c"]]


def trails(graph, arrow, most):
    """Each path that uses no edge twice, as its nodes and its edges' weights, which are all different."""
    steps = {node: set() for node in graph}
    for source, target, weight in graph.edges(data="w"):
        if arrow != "<-" or not graph.is_directed():
            steps[source].add((target, weight))
        if arrow != "->" or not graph.is_directed():
            steps[target].add((source, weight))
    found = [((node,), ()) for node in graph]
    for nodes, edges in found:
        if len(edges) < most:
            found += [((*nodes, n), (*edges, e)) for n, e in steps[nodes[-1]] if e not in edges]
    return found


@pytest.mark.parametrize("seed", range(4))
def test_patterns_on_random_multigraphs(seed):
    rng, arrow = random.Random(seed), ["->", "<-", "-"][seed % 3]
    source = nx.MultiGraph() if seed == 3 else nx.MultiDiGraph()
    source.add_nodes_from("abcdef")
    for weight in range(7):
        source.add_edge(rng.choice("abcdef"), rng.choice("abcdef"), w=weight)
    graph, every = gw.load(source), trails(source, arrow, 99)

    def check(query, expected, length="*"):
        hop = f"{'<' * (arrow == '<-')}-[{length}]-{'>' * (arrow == '->')}"
        found = rows(graph, query.replace("~", hop).replace("=>", hop.replace(length, "")))
        assert Counter(map(str, found)) == Counter(str(list(row)) for row in expected), (query, length)

    def shortest(paths):
        fewest = {(n[0], n[-1]): len(e) for n, e in sorted(paths, key=lambda path: -len(path[1]))}
        return [(n, e) for n, e in paths if len(e) == fewest[n[0], n[-1]]]

    spelt = "RETURN [n IN nodes(p) | n.id], [r IN relationships(p) | r.w]"
    for length, low, high in ("*", 1, 99), ("*0..2", 0, 2), ("*..2", 1, 2), ("*2..3", 2, 3):
        paths = [(n, e) for n, e in every if low <= len(e) <= high]
        check("MATCH (a)~(b) RETURN DISTINCT a.id, b.id", {(n[0], n[-1]) for n, _ in paths}, length)
    check(
        f"MATCH p = (a)~({{id: 'c'}}) {spelt}", [(list(n), list(e)) for n, e in every if e and n[-1] == "c"]
    )
    check("MATCH (a)=>()=>(b) RETURN a.id, b.id", [(n[0], n[-1]) for n, e in every if len(e) == 2])
    longer = {(n[0], n[-1]) for n, e in every if len(e) > 1}
    check("MATCH (a)~()=>(b) RETURN DISTINCT a.id, b.id", longer)
    check("MATCH (a)~()~(b) RETURN DISTINCT a.id, b.id", longer)
    rings = [(n, e) for n, e in every if e and n[0] == n[-1]]
    check("MATCH (a) WHERE NOT (a)~(a) RETURN a.id", {(a,) for a in source} - {n[:1] for n, _ in rings})
    check(f"MATCH p = allShortestPaths((a)~(a)) {spelt}", [(list(n), list(e)) for n, e in shortest(rings)])
    allowed = [(n, e) for n, e in every if n[0] != n[-1] and 3 not in e and "b" not in n[1:-1]]
    where = "WHERE all(r IN relationships(p) WHERE r.w <> 3) AND none(n IN nodes(p)[1..-1] WHERE n.id = 'b')"
    best = shortest(allowed)
    check(f"MATCH p = allShortestPaths((a)~(b)) {where} {spelt}", [(list(n), list(e)) for n, e in best])
    lengths = {(n[0], n[-1], len(e)) for n, e in best}
    check(f"MATCH (a), (b) MATCH p = shortestPath((a)~(b)) {where} RETURN a.id, b.id, length(p)", lengths)
    turned = source.to_undirected() if arrow == "-" else source.reverse() if arrow == "<-" else source
    far = nx.single_source_shortest_path_length(turned, "a")
    check("MATCH p = shortestPath(({id: 'a'})~(b)) RETURN b.id, length(p)", far.items(), "*0..")


MOONS = "MATCH (m:moon)-[:orbits]->(:planet {name: 'Mars'}) WHERE m.radius_km > 10 RETURN m.name"


def test_the_command_the_server_and_lessons_take_it(space, cli, tmp_path):
    result = gw.cypher(space, MOONS)
    client = TestClient(gw.create_app(space, "none", memory=False), base_url="http://localhost")
    assert result["answer"] == ["Phobos"] and client.post("/cypher", json={"query": MOONS}).json() == result
    assert client.post("/cypher", json={"query": "MATCH (n) DELETE n"}).status_code == 422
    assert json.loads(cli("cypher", gw.example("space"), MOONS, "--json")[1]) == result
    assert cli("cypher", gw.example("space"), MOONS, "--out", "rows.csv")[0] == 0
    assert (tmp_path / "rows.csv").read_text("utf-8-sig").split() == ["m.name", "Phobos"]
    asked = {"question": "Which is the big one at Mars?"}
    assert gw.teach(space, [asked | {"cypher": MOONS}], memory=tmp_path / "memory")["learned"] == 1
    answer = gw.graph_counselor(space, model="none", memory=tmp_path / "memory").invoke(asked)
    assert answer["program"] == result["program"]


def test_a_capable_model_may_write_it_and_its_words_are_accounted_for(space):
    asked = {"question": "Which moons that orbit Mars have a radius above 10 km?"}
    with scripted(querying(MOONS)) as (model, _):
        result = gw.graph_counselor(space, model=model, memory=False).invoke(asked)
    assert result["program"] == call("cypher", MOONS).versioned
    assert result["answer"] == ["Phobos"] and result["evidence"] and not result["unused"]
    reads = reads_of(call("cypher", MOONS), Interpreter(space))
    assert reads.labels == {"type moon", "type planet", "relation orbits", "attribute radius_km"}
    assert (reads.texts, reads.numbers) == (["Mars"], {10}) and "compare" in reads.acts
    assert "not" not in reads.acts and "extreme" not in reads.acts


def test_a_databases_own_ids_are_no_property(tmp_path):
    def exported(*nodes):
        lines = ({"type": "node", "id": str(n), "properties": own} for n, own in enumerate(nodes))
        (file := tmp_path / f"{len(nodes)}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return gw.load(file)

    some, query = (
        exported({"name": "Ann"}, {"age": 3}, {}),
        "MATCH (n) RETURN count(n.name), max(elementId(n))",
    )
    assert rows(some, query) == [[1, "2"]]
    assert rows(exported({"name": "0"}, {"name": "1"}), query) == [[2, "1"]]
    assert rows(some, "MATCH (n {age: 3}) RETURN keys(n)") == [[["age"]]]
    with pytest.raises(ProgramError, match=r'property "id".*elementId'):
        rows(some, "MATCH (n) RETURN n.id")
    with pytest.raises(ProgramError, match='property "name"'):
        rows(exported({"age": 3}), query)
