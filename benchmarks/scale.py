"""Measures the figures in docs/methods/data.md. Each measurement runs in a process of its own. Linux only.

python benchmarks/scale.py --hetionet FOLDER --sizes 0.1 1
"""

import argparse
import csv
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

ROOT = Path(__file__).parents[1]
NODES, EDGES = 2_400_000, 62_000_000
SMALL = 0.0002
HOPS = ("treats", "associates", "participates")


def generate(folder, share):
    """A Chung-Lu graph: each end of an edge is the node of rank r with a chance that falls as r ** -0.6."""
    rng = np.random.default_rng(0)
    nodes, edges = round(NODES * share), round(EDGES * share)
    syllables = pa.array([a + b for a in "bcdfghklmnprstvz" for b in "aeiou"])
    parts = [syllables.take(rng.integers(len(syllables), size=100_000)) for _ in range(3)]
    words = pc.utf8_capitalize(pc.binary_join_element_wise(*parts, ""))
    parts = [words.take((len(words) * rng.random(nodes) ** skew).astype(int)) for skew in (3, 2, 1, 2)]
    ids = pc.binary_join_element_wise(
        "P", pc.utf8_lpad(pa.array(np.arange(nodes)).cast("string"), 7, "0"), ""
    )
    columns = {
        "id": ids,
        "name": pc.binary_join_element_wise(*parts, " "),
        "category": words.take(rng.integers(47, size=nodes)),
        "price": rng.integers(100, 50_000, size=nodes) / 100,
    }
    folder.mkdir(parents=True)
    plain = arrow_csv.WriteOptions(quoting_style="none", include_header=False)
    with (folder / "nodes.csv").open("wb") as file:
        file.write(b"id,name,category,price\n")
        arrow_csv.write_csv(pa.table(columns), file, plain)
    ranked = ids.take(rng.permutation(nodes))
    with (folder / "edges.csv").open("wb") as file:
        file.write(b"source,target\n")
        for start in range(0, edges, 2_000_000):
            ranks = (nodes * rng.random((2, min(2_000_000, edges - start))) ** 2.5).astype(int)
            arrow_csv.write_csv(pa.table([ranked.take(end) for end in ranks], ["a", "b"]), file, plain)


def megabytes(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return round(int(line.split()[1]) * 1024 / 1e6, 1)


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, (time.perf_counter() - wall, time.process_time() - cpu)


def milliseconds(*times):
    """Of one or more (wall, CPU) pairs."""
    wall, cpu = ([round(1000 * pair[n], 1) for pair in times] for n in (0, 1))
    found = {"wall_ms": round(statistics.median(wall), 1), "cpu_ms": round(statistics.median(cpu), 1)}
    return found | ({"worst_wall_ms": max(wall), "runs": len(wall)} if len(wall) > 1 else {})


def hetionet_networkx(folder):
    import networkx as nx

    def read():
        graph = nx.MultiDiGraph()
        with Path(folder, "nodes.tsv").open(encoding="utf-8") as file:
            graph.add_nodes_from((row.pop("id"), row) for row in csv.DictReader(file, delimiter="\t"))
        with gzip.open(Path(folder, "edges.tsv.gz"), "rt", encoding="utf-8") as file:
            rows = csv.reader(file, delimiter="\t")
            next(rows)
            # Interned, and with the relation as the key, which is NetworkX's leanest form of this graph.
            for row in rows:
                source, relation, target = map(sys.intern, row)
                graph.add_edge(source, target, relation)
        return graph

    def walk(start, relations):
        nodes = {start}
        for relation in relations:
            leaving, arriving = graph.out_edges(nodes, keys=True), graph.in_edges(nodes, keys=True)
            nodes = {target for _, target, key in leaving if relation is None or key == relation}
            nodes |= {source for source, _, key in arriving if relation is None or key == relation}
        return len(nodes)

    def walk_private_dictionaries(start, relations):
        nodes = {start}
        for relation in relations:
            nodes = {
                other
                for node in nodes
                for side in (graph._succ, graph._pred)
                for other, keys in side[node].items()
                if relation is None or relation in keys
            }
        return len(nodes)

    before = megabytes("VmRSS")
    graph, opening = timed(read)
    found = {"open": milliseconds(opening), "graph_mb": round(megabytes("VmRSS") - before, 1)}
    starts = sorted({source for source, _, key in graph.edges(keys=True) if key == HOPS[0]})[::20]
    return found | three_hops(starts, walk) | {"private": three_hops(starts, walk_private_dictionaries)}


def three_hops(starts, size_of):
    found = {}
    for label, relations in (("named relations", HOPS), ("any relation", (None,) * 3)):
        runs = [timed(size_of, start, relations) for start in starts]
        found[label] = milliseconds(*(t for _, t in runs)) | {"nodes_found": sum(size for size, _ in runs)}
    return found


def walker(graph):
    from graphwright.graph_tools.query.interpreter import Interpreter
    from graphwright.graph_tools.query.program import parse

    def size_of(start, relations):
        program = f"retrieve({json.dumps(start)})"
        for relation in relations:
            program = f"neighbors({program}, {json.dumps(relation)})"
        return len(Interpreter(graph, remember=0).run(parse(program)))

    return size_of


def hetionet_graphwright(source):
    from graphwright import load
    from graphwright.graph_tools.query import interpreter  # noqa: F401 (libraries are not counted on either side)

    before = megabytes("VmRSS")
    graph, opening = timed(load, source)
    found = {"open": milliseconds(opening), "opened_mb": round(megabytes("VmRSS") - before, 1)}
    treats = graph.relations == graph.relation_names.index(HOPS[0])
    found |= three_hops(sorted(set(graph.ids_of(graph.sources[treats])))[::20], walker(graph))
    return found | {"after_queries_mb": round(megabytes("VmRSS") - before, 1)}


def command(*arguments):
    from graphwright.cli import main

    status, spent = timed(main, arguments)
    assert status == 0
    return {"wall_s": round(spent[0], 1), "cpu_s": round(spent[1], 1), "peak_mb": megabytes("VmHWM")}


def ordinary_nodes(graph, count):
    """Nodes drawn evenly, so with the degrees that most nodes have."""
    return np.random.default_rng(1).choice(graph.node_count, count, replace=False)


def queries(store):
    from graphwright import load, run

    graph, opening = timed(load, store)
    found = {"open": milliseconds(opening), "nodes": graph.node_count, "edges": graph.edge_count}
    nodes, size_of = ordinary_nodes(graph, 100), walker(graph)
    names = graph.names_of(nodes)
    runs = [timed(size_of, name, (None, None)) for name in names]
    found["two hops"] = milliseconds(*(t for _, t in runs)) | {
        "p90_wall_ms": round(1000 * np.percentile([t[0] for _, t in runs], 90), 1),
        "median_nodes": statistics.median(size for size, _ in runs),
    }
    programs = [f"count(neighbors(neighbors(retrieve({json.dumps(name)}))))" for name in names[:20]]
    found["two hops with evidence"] = milliseconds(*(timed(run, graph, program)[1] for program in programs))
    hub = f"neighbors(retrieve({json.dumps(graph.ids_of(graph.degrees.argmax()[None])[0])}))"
    found["degrees"] = {"median": np.median(graph.degrees), "largest": int(graph.degrees.max())}
    found["hub with evidence"] = milliseconds(timed(run, graph, f"count({hub})")[1])
    found["two hops from the hub with evidence"] = milliseconds(
        timed(run, graph, f"count(neighbors({hub}))")[1]
    )

    index = graph.name_index
    index.nearest("loads the embedder")
    lookups = {
        "exact": lambda name: index.find(name).nodes,
        "misspelled": lambda name: index.find(name[:3] + "x" + name[4:]).nodes,
        "partial": lambda name: index.find(name.split(" ", 2)[2]).nodes,
        "nearest": lambda name: index.nearest(" ".join(word[:-1] + "x" for word in name.split()[:3])),
    }
    for label, lookup in lookups.items():
        runs = [timed(lookup, name) for name in names[:20]]
        right = sum(node in rows for node, (rows, _) in zip(nodes, runs, strict=False))
        found[label] = milliseconds(*(t for _, t in runs)) | {"right": right}
    return found


def walks(edges):
    """Each walk with its evidence, on a random graph with 25 edges to a node, an amount and a date."""
    from graphwright import load, run

    rng, size = np.random.default_rng(0), int(edges)
    source, target = (size // 25 * rng.random((2, size)) ** 2.5).astype(np.int32)
    days = pa.array(rng.integers(19_000, 19_365, size, np.int32)).cast(pa.date32())
    graph = load(
        pa.table({"source": source, "target": target, "amount": rng.integers(1, 1000, size), "day": days}),
        directed=True,
    )
    start, end = (f"retrieve({json.dumps(node)})" for node in graph.ids_of(ordinary_nodes(graph, 2)))
    run(graph, f'weighted_path({start}, {end}, "edge.amount", where="amount > 998")')  # Loads the libraries.
    programs = {
        "reach with a condition": f'count(reachable({start}, direction="out", where="amount > 100"))',
        "reach in time": f'count(reachable({start}, direction="out", in_time="edge.day"))',
        "path with a condition": f'shortest_path({start}, {end}, direction="out", where="amount > 100")',
        "lightest path": f'weighted_path({start}, {end}, "edge.amount")',
        "3 best paths": f'paths({start}, {end}, k=3, cost="edge.amount")',
        "rings": f"cycles(of={start}, hops=4, limit=100)",
    }
    return {label: milliseconds(timed(run, graph, program)[1]) for label, program in programs.items()}


def asking(store):
    """Answers with no model, and the prompts that a scripted one is shown."""
    sys.path.insert(0, str(ROOT / "tests"))
    from scripts import judging, querying
    from standins import FunctionModel

    import graphwright as gw
    from graphwright.graph_tools.embeddings import embed

    graph = gw.load(store)
    embed([f"loads the embedder {time.time()}"])
    agent, found = gw.graph_counselor(graph, "none", memory=False), {}
    first, second = ordinary_nodes(graph, 2)
    for label, node in (("first", first), ("ordinary", second), ("hub", graph.degrees.argmax())):
        [name] = graph.names_of(np.array([node]))
        ends = np.concatenate([graph.targets[graph.sources == node], graph.sources[graph.targets == node]])
        question = {"question": f"How many nodes are linked to {name}?"}
        answer, spent = timed(agent.invoke, question)
        found[label] = milliseconds(spent) | {"right": answer["answer"] == [str(len(np.unique(ends)))]}
        replies = iter([querying("", f"count(neighbors(retrieve({json.dumps(name)})))"), judging()])
        model = FunctionModel(lambda *_, replies=replies: next(replies))
        assert gw.graph_counselor(graph, model, memory=False).invoke(question)["status"] == "answered"
        found[label]["prompt_characters"] = [len(p.system) + len(p.user) for p in model.prompts]
    one, other, hub = graph.names_of(np.array([first, second, graph.degrees.argmax()]))
    for label, text in (
        ("shared with the hub", f"Which nodes are linked to both {hub} and {one}?"),
        ("path", f"What is the shortest path from {one} to {other}?"),
    ):
        answer, spent = timed(agent.invoke, {"question": text})
        found[label] = milliseconds(spent) | {"operation": (answer["program"] or "").partition("(")[0]}
    return found | {"peak_mb": megabytes("VmHWM")}


def apart(label, function, *arguments):
    line = [sys.executable, __file__, "--call", json.dumps([function.__name__, *map(str, arguments)])]
    result = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
    print(f"{label} (load average {os.getloadavg()[0]:.1f})")
    for key, value in result.items():
        print(f"  {key}: {value}", flush=True)
    return result


def disk_megabytes(folder):
    return round(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6, 1)


def measure(work, hetionet, sizes):
    os.environ["GRAPHWRIGHT_HOME"] = str(work / "home")
    if hetionet:
        theirs = apart("Hetionet in NetworkX", hetionet_networkx, hetionet)
        apart("Hetionet: import", command, "import", hetionet, "--out", work / "hetionet")
        print(f"  store_mb: {disk_megabytes(work / 'hetionet')}")
        ours = apart("Hetionet from its store", hetionet_graphwright, work / "hetionet")
        for query in ("named relations", "any relation"):
            assert ours[query]["nodes_found"] == theirs[query]["nodes_found"]
        apart("Hetionet from its source, first time", hetionet_graphwright, hetionet)
        apart("Hetionet from its source, cached", hetionet_graphwright, hetionet)
    for share in (*sizes, SMALL) if sizes else ():
        source, store = work / f"csv-{share}", work / f"store-{share}"
        if not source.exists():
            generate(source, share)
        apart(f"Size {share}: import", command, "import", source, "--out", store)
        print(f"  csv_mb: {disk_megabytes(source)}\n  store_mb: {disk_megabytes(store)}")
    for share in sizes:
        apart(f"Size {share}: queries", queries, work / f"store-{share}")
    for share in (max(sizes), SMALL) if sizes else ():
        apart(f"Size {share}: ask", asking, work / f"store-{share}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hetionet", type=Path, help="a folder with nodes.tsv and edges.tsv.gz")
    parser.add_argument("--sizes", type=float, nargs="*", default=[], help="shares of ogbn-products' size")
    parser.add_argument("--walks", type=int, help="time walks with conditions on this many edges")
    parser.add_argument("--work", type=Path, help="keep the files here (size 1 needs 3 GB)")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.call:
        print(json.dumps(globals()[arguments.call[0]](*arguments.call[1:])))
        return
    if arguments.walks:
        apart("Walks", walks, arguments.walks)
    with tempfile.TemporaryDirectory() as temporary:
        measure(arguments.work or Path(temporary), arguments.hetionet, arguments.sizes)


if __name__ == "__main__":
    main()
