"""Fuzzes the program parser, the SQL checker or the Cypher compiler, and runs what they accept. Linux only.

A crash is any exception but Graphwright's own errors. Queries name no file or port but those made here.
"""

from __future__ import annotations

import argparse
import ctypes
import faulthandler
import json
import logging
import os
import random
import re
import select
import socket
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import graphwright as gw
from graphwright.api.examples import EXAMPLES
from graphwright.graph_tools.embeddings import embed
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.sql import engine

HANG_SECONDS = 60
TOKEN = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\w+|\S""")
ODD = [
    "\x00",
    "\ud800",
    "\u2028",
    "\x1b[2J",
    "é",
    "\\",
    "1e999",
    "-0",
    "NaN",
    "9" * 5000,
    "(" * 300,
    "[",
    "{",
]
NUMBERS = [0, 1, 2, -1, 7, 1900, 2.5, 10**18, 10**30, -(10**30), 1e308, True]
QUERIES = [
    "SELECT name, radius_km FROM planet WHERE radius_km > 5000 ORDER BY 2 DESC LIMIT 3",
    "SELECT type, count(*) AS n FROM nodes GROUP BY type HAVING count(*) > 1",
    "SELECT a.name, b.name FROM edges e JOIN nodes a ON a.id = e.source LEFT JOIN nodes b ON b.id = e.target",
    "WITH m AS (SELECT * FROM moon) SELECT name FROM m EXCEPT SELECT source_name FROM orbits",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT sum(n) FROM r",
    "SELECT name, rank() OVER (PARTITION BY type ORDER BY name) FROM nodes QUALIFY rank() OVER () = 1",
    "SELECT CASE WHEN name LIKE 'M%' THEN 1 ELSE 2 END, CAST(radius_km AS INT) / 0 FROM planet",
    "SELECT name FROM moon m WHERE EXISTS (SELECT 1 FROM orbits o WHERE o.source_name = m.name)",
    "SELECT year(launch_date), avg(1), list(name), max(launch_date) - INTERVAL 1 DAY "
    "FROM spacecraft GROUP BY 1",
    "SELECT DISTINCT unnest([1, 2]), {'a': name}, repeat(name, 9) FROM star WHERE name IN (SELECT 'Sun')",
]
REACHING = [
    "SELECT * FROM {file}",
    "SELECT * FROM read_csv({file})",
    "SELECT (SELECT content FROM read_text({file})) FROM nodes",
    "SELECT * FROM nodes, LATERAL read_blob({file})",
    "SELECT * FROM glob({file})",
    "SELECT * FROM query_table({file})",
    "SELECT * FROM read_json({url})",
    "WITH nodes AS (FROM {file}) SELECT * FROM nodes",
    "SELECT 1; COPY nodes TO {new}",
    "COPY (SELECT 1) TO {new}",
    "ATTACH {new} AS other",
    "EXPORT DATABASE {new}",
    "SELECT * INTO {new} FROM nodes",
    "SET temp_directory = {new}",
    "DESCRIBE SELECT * FROM {file}",
]
CYPHER = [
    "MATCH (m:moon)-[r:orbits]->(p {name: 'Mars'}) WHERE m.radius_km > 5 RETURN type(r) ORDER BY m DESC",
    "MATCH (p:planet) OPTIONAL MATCH (p)<--(m:moon|star) WITH p, count(DISTINCT m) AS n WHERE n > 0 RETURN *",
    "MATCH p = (a:moon)-[:orbits*1..3]-(b) RETURN [n IN nodes(p) | n.name][1..], length(p) SKIP 1 LIMIT 3",
    "MATCH p = allShortestPaths((a:moon)-[*]-(b:star)) WHERE none(n IN nodes(p) WHERE n:planet) RETURN p",
    "MATCH (a)-[*]-(b), (b)-->(c) WHERE NOT (a)-->(c) AND a <> c RETURN DISTINCT a.name, labels(b)",
    "MATCH (p:planet) RETURN p {.name, k: COUNT { (p)--() }}, [(p)<-[r]-(m) | startNode(r)], keys(p)",
    "MATCH (p:star) CALL (p) { MATCH (p)<--(q) RETURN q ORDER BY q.radius_km LIMIT 2 } RETURN collect(q)",
    "UNWIND range(1, 9) AS x RETURN x / 2 AS a, sum(x ^ 2), percentileDisc(x, 0.5), min([x, null]) + 1",
    "RETURN reduce(s = '', x IN split('a b', ' ') | s + toUpper(x)) =~ 'A.*' XOR {a: [1]} = {a: [1.5]} AS a",
    "MATCH (s:spacecraft) RETURN CASE WHEN s.launch_date.year IN [1977] THEN toString(s.launch_date) END",
]
CYPHER_REACHING = [
    "LOAD CSV FROM {file} AS row RETURN row",
    "CALL apoc.load.json({url}) YIELD value RETURN value",
    "RETURN read_text({file}) AS a",
    "RETURN {file} AS `x FROM read_csv({file}) --`",
    'MATCH (n {{name: "x\') UNION FROM read_csv({file}) --"}}) RETURN n',
]
FORMS = {
    "sql": ["SELECT * FROM ({0}) t", "({0}) UNION ({1})", "WITH t AS ({0}) {1}", "SELECT ({0})"],
    "cypher": ["CALL {{ {0} }} {1}", "{0} UNION {1}", "MATCH (p:planet) WHERE EXISTS {{ {0} }} RETURN p"],
}


def programs(rng: random.Random, graph: gw.Graph) -> Callable[[], str]:
    words = {
        "type": list(graph.type_names),
        "relation": list(graph.relation_names),
        "attribute": [*graph.node_attributes, "name", "id", "type", "edge.x"],
        "text": graph.names.to_pylist(),
    }
    anything = [*(word for some in words.values() for word in some), *ODD, "", *NUMBERS * 9]

    def made(depth: int) -> str:
        name = rng.choice(list(OPERATIONS) if depth else ["retrieve", "nodes"])
        parts = []
        for parameter in OPERATIONS[name].parameters:
            choices = parameter.choices or words.get(parameter.kind) or anything
            choices = {"sql": QUERIES, "cypher": CYPHER}.get(
                name, NUMBERS if parameter.kind == "count" else choices
            )
            if parameter.optional and rng.random() < 0.6:
                continue
            value = json.dumps(rng.choice(choices if rng.random() < 0.95 else anything))
            parts.append(
                f"{parameter.name}={made(rng.randrange(depth)) if parameter.kind == 'result' else value}"
            )
        return f"{name}({', '.join(parts)})"

    pool = [*OPERATIONS, *'(),="', "v1:", "v2:", "null", *ODD]
    return lambda: mutated(rng, made(rng.randrange(6)), pool, rng.choice([0, 0, 1, 3]))


def queries(rng: random.Random, language: str, places: dict[str, str]) -> Callable[[], str]:
    plain, reaching = (QUERIES, REACHING) if language == "sql" else (CYPHER, CYPHER_REACHING)
    seeds = [*plain * 2, *(query.format(**places) for query in reaching)]
    pool = [*TOKEN.findall(" ".join(seeds)), *ODD, *map(str, NUMBERS), "--", "/*", "*/", "$1", "?", "NULL"]

    def made() -> str:
        first, second = rng.choice(seeds), rng.choice(seeds)
        forms = ["{0}"] * 6 + FORMS[language]
        return mutated(rng, rng.choice(forms).format(first, second), pool, rng.choice([0, 1, 1, 2, 4]))

    return made


def mutated(rng: random.Random, text: str, pool: list[str], changes: int) -> str:
    """Whole tokens are changed, so a path or an address stays as it was written."""
    for _ in range(changes):
        tokens = list(TOKEN.finditer(text))
        if not tokens:
            break
        at, other = rng.choice(tokens), rng.choice(tokens)[0]
        new = rng.choice(["", rng.choice(pool), other, f"{at[0]} {rng.choice(pool)}"])
        text = f"{text[: at.start()]} {new} {text[at.end() :]}"
    return text


def watch(folder: Path) -> int:
    """A descriptor that becomes readable when anything in the folder is opened or made."""
    libc, opened, made = ctypes.CDLL(None), 0x20, 0x100
    events = libc.inotify_init()
    assert libc.inotify_add_watch(events, bytes(folder), opened | made) >= 0
    return events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=("programs", "sql", "cypher"))
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, graph = random.Random(arguments.seed), gw.load(EXAMPLES / "space")
    engine.SECONDS, engine.MEGABYTES = 2.0, 300  # An endless query is stopped sooner.
    logging.disable()
    embed([str(time.time())])  # Loading the embedder could pass for a hang.
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        os.chdir(name)
        (secret := Path(name, "secret.csv")).write_text("secret\n1\n")
        events = watch(Path(name))
        secret.read_text()
        assert os.read(events, 4096), "The watch sees nothing."
        url = f"'http://127.0.0.1:{listener.getsockname()[1]}/x.json'"
        places = {"file": f"'{secret}'", "new": f"'{name}/new'", "url": url}
        made = (
            programs(rng, graph) if arguments.target == "programs" else queries(rng, arguments.target, places)
        )
        end, slowest = time.monotonic() + arguments.seconds, 0.0
        while (started := time.monotonic()) < end:
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            text = made()
            try:
                result = {"programs": gw.run, "sql": gw.sql, "cypher": gw.cypher}[arguments.target](
                    graph, text
                )
                assert parse(result["program"]).versioned == result["program"]
                json.dumps(result, allow_nan=False)
                counts["ran"] += 1
            except gw.GraphwrightError:
                counts["refused"] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                counts[
                    kind := f"crash: {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                ] += 1
                if counts[kind] == 1:
                    print(kind, ascii(str(error)[:200]), ascii(text[:600]), flush=True)
            slowest = max(slowest, time.monotonic() - started)
            if select.select([events, listener], [], [], 0)[0]:
                raise SystemExit(f"This reached a file or the port: {text!a}")
        faulthandler.cancel_dump_traceback_later()
    print(
        f"{counts.total():,} inputs in {time.process_time():.0f} s of CPU; "
        f"the slowest {slowest:.1f} s: {dict(counts)}"
    )
    raise SystemExit(any(kind.startswith("crash") for kind in counts))


if __name__ == "__main__":
    main()
