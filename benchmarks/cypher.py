"""Runs the gold Cypher of `graphs/*/questions.jsonl`, and the reading scenarios of openCypher's test kit.

A scenario that expects an error passes if the query is refused. It is counted apart from those with rows.
"""

from __future__ import annotations

import argparse
import ast
import json
import re
import runpy
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

import graphwright as gw
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.build import DEFAULT_TYPE, EdgeColumns, NodeColumns, build_graph
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.elements import of_database
from graphwright.graph_tools.query.cypher.running import matched, run_cypher
from graphwright.graph_tools.query.cypher.syntax import parse
from graphwright.graph_tools.query.cypher.values import Kind

TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|-?\d+\.\d+(?:e-?\d+)?|-?\d+|\w+|\S")


class CannotHold(Exception):
    """An attribute has values of several types, and the store has one type for each."""


def gold(data: Path) -> Iterator[tuple[str, str, str]]:
    same = runpy.run_path(str(data.parent / "tools" / "rows.py"))["same"]
    for file in sorted(data.glob("graphs/*/questions.jsonl")):
        graph = gw.load(file.parent / "graph")
        for question in map(json.loads, file.read_text().splitlines()):
            if not question.get("cypher") or "gds." in question["cypher"]:
                continue
            try:
                result = gw.cypher(graph, question["cypher"])
            except ProgramError as error:
                yield "refused", question["qid"], str(error)
                continue
            rows = result["table"]["rows"]
            if not same(rows, question["rows"], question["ordered"]):
                yield "wrong", question["qid"], f"{rows[:9]} for {question['rows'][:9]}"
            elif result["evidence"] or result["values"] or "-[" not in question["cypher"]:
                yield "right", question["qid"], ""
            else:
                yield "right, with no evidence", question["qid"], str(result["evidence_note"])


def scenarios(file: Path) -> Iterator[tuple[str, str]]:
    """Each with its background, and an outline once for each of its examples."""
    text = re.sub(r"(?m)^\s*[#@].*\n", "", file.read_text())
    head, *bodies = re.split(r"(?m)^\s*Scenario(?: Outline)?: ", text)
    for body in bodies:
        steps, _, examples = body.partition("Examples:")
        names, *rows = table_in(examples) or [[], []]
        for row in rows:
            filled = steps
            for name, cell in zip(names, row, strict=True):
                filled = filled.replace(f"<{name}>", cell)
            yield f"{file.stem} {steps.splitlines()[0]}", head.partition("Background:")[2] + filled


def table_in(text: str) -> list[list[str]]:
    lines = (line.strip() for line in text.splitlines())
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines if line.startswith("|")]


class Setup:
    """The graph that a scenario's CREATE clauses make. A reading part before them is run by the product."""

    def __init__(self, statements: list[str]) -> None:
        self.nodes: list[tuple[list[str], dict[str, Any]]] = []
        self.edges: list[tuple[int, str, int, dict[str, Any]]] = []
        for statement in statements:
            reading, _, creating = statement.strip().rstrip(";").partition("CREATE")
            clauses = parse("MATCH " + creating.replace("CREATE", "MATCH")).children[0].children
            if any(clause.data != "match" for clause in clauses):
                raise NotImplementedError
            scopes: list[dict[str, Any]] = [{}]
            if reading:
                kinds, rows = raw_rows(self.graph(), f"{reading} RETURN *")
                scopes = [dict(zip(kinds, row, strict=True)) for row in rows]
            for scope in scopes:
                for pattern in (p for clause in clauses for p in clause.children[1].children):
                    self._create(pattern.children[1].children, scope)

    def _create(self, chain: list[Any], scope: dict[str, Any]) -> None:
        ends = []
        for variable, labels, properties, _ in (node.children for node in chain[::2]):
            name = variable.children[0] if variable else object()
            if name not in scope:
                found = [label.children[0] for label in labels.find_data("label")] if labels else []
                self.nodes.append((found, self._value(properties, scope) if properties else {}))
                scope[name] = len(self.nodes) - 1
            ends.append(scope[name])
        for edge, left, right in zip(chain[1::2], ends, ends[1:], strict=False):
            _, labels, _, properties, _ = edge.children[1].children
            source, target = (right, left) if edge.children[0] else (left, right)
            values = self._value(properties, scope) if properties else {}
            self.edges.append((source, labels.children[0].children[0], target, values))

    def _value(self, tree: Any, scope: dict[str, Any]) -> Any:
        match tree.data, tree.children:
            case "map", entries:
                return {e.children[0]: self._value(e.children[1], scope) for e in entries}
            case "list", items:
                return [self._value(item, scope) for item in items]
            case "text", [text]:
                return text
            case "integer" | "float" | "boolean", [text]:
                return json.loads(text)
            case "null", _:
                return None
            case "negative", [part]:
                return -self._value(part, scope)
            case "variable", [name]:
                return scope[name]
            case "property", [part, key]:
                return self.nodes[self._value(part, scope)][1].get(key)
            case "operator", [left, sign, right] if sign.children == ["+"]:
                return self._value(left, scope) + self._value(right, scope)
        raise NotImplementedError

    def graph(self) -> Graph:
        def columns(rows: list[dict[str, Any]]) -> dict[str, pa.Array]:
            found = {key: [row.get(key) for row in rows] for row in rows for key in row}
            if any(len({type(x) for x in cells if x is not None}) > 1 for cells in found.values()):
                raise CannotHold
            return {key: pa.array(cells) for key, cells in found.items() if set(map(repr, cells)) != {"None"}}

        def texts(cells: Any) -> pa.Array:
            return pa.array([str(cell) for cell in cells], pa.large_string())

        labels = pa.array([node[0] for node in self.nodes], pa.list_(pa.string()))
        nodes = NodeColumns(texts(range(len(self.nodes))), None, labels, columns([n[1] for n in self.nodes]))
        sources, relations, targets = (texts(edge[at] for edge in self.edges) for at in range(3))
        edges = EdgeColumns(sources, targets, relations, columns([edge[3] for edge in self.edges]))
        notes = of_database(Contents(nodes, edges)).notes  # As for a graph that is read from Neo4j.
        return replace(build_graph(nodes, edges, directed=True, origin="the scenario"), notes=notes)


def raw_rows(graph: Graph, query: str) -> tuple[dict[str, Kind], list[tuple[Any, ...]]]:
    """Nodes and relationships as their rows in the store, since a table shows only their names."""
    with matched(graph, parse(query)) as rows:
        columns = ", ".join(value.sql for value in rows.scope.values())
        found = rows.store.database.execute(f"SELECT {columns} FROM ({rows.sql}) {rows.ordering()}")
        return {name: value.kind for name, value in rows.scope.items()}, found.fetchall()


def actual(graph: Graph, kind: Kind, value: Any) -> Any:
    def properties(columns: Any, row: int) -> dict[str, Any]:
        return {key: cells[row].as_py() for key, cells in columns.items() if cells[row].is_valid}

    if value is None:
        return None
    if kind.name == "node":
        return (
            "node",
            sorted(set(graph.types_at(value)) - {DEFAULT_TYPE}),
            properties(graph.node_attributes, value),
        )
    if kind.name == "relationship":
        return (
            "edge",
            [graph.relation_names[graph.relations[value]]],
            properties(graph.edge_attributes, value),
        )
    if kind.name == "path":
        parts = ["path", actual(graph, Kind("node"), value["nodes"][0])]
        for edge, node in zip(value["edges"], value["nodes"][1:], strict=True):
            forward = bool(graph.targets[edge] == node)
            parts += [actual(graph, Kind("relationship"), edge), forward, actual(graph, Kind("node"), node)]
        return tuple(parts)
    if kind.name == "list":
        return [actual(graph, kind.item, item) for item in value]
    if kind.name in ("map", "properties"):
        found = {
            k: actual(graph, p, x) for k, p, x in zip(kind.keys, kind.parts, value.values(), strict=False)
        }
        return {key: cell for key, cell in found.items() if cell is not None or kind.name == "map"}
    return value


def expected(tokens: list[str]) -> Any:
    """Reads one value of the kit's notation off the front."""
    first = tokens.pop(0)
    if first == "(" or (first == "[" and tokens[0] == ":"):
        labels = []
        while tokens[0] == ":":
            labels.append(tokens[1])
            del tokens[:2]
        properties = expected(tokens) if tokens[0] == "{" else {}
        tokens.pop(0)
        return "node" if first == "(" else "edge", sorted(labels), properties
    if first == "<":
        parts = ["path", expected(tokens)]
        while (arrow := tokens.pop(0)) != ">":
            del tokens[: arrow == "<"]
            parts += [expected(tokens), arrow == "-"]
            del tokens[: 1 + (arrow == "-")]
            parts.append(expected(tokens))
        return tuple(parts)
    if first in "[{":
        keys, items = [], []
        while tokens[0] not in "]}":
            del tokens[: tokens[0] == ","]
            if first == "{":
                keys.append(tokens[0])
                del tokens[:2]
            items.append(expected(tokens))
        tokens.pop(0)
        return items if first == "[" else dict(zip(keys, items, strict=True))
    return ast.literal_eval(first) if first[0] == "'" else json.loads(first)


def spelt(value: Any, any_order: bool) -> str:
    """Numbers go by their value, as a table's JSON does not tell 1 from 1.0."""
    if isinstance(value, dict):
        return str(sorted((key, spelt(item, any_order)) for key, item in value.items()))
    if isinstance(value, list | tuple):
        items = [spelt(item, any_order) for item in value]
        return f"[{', '.join(sorted(items) if any_order and isinstance(value, list) else items)}]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def outcome(steps: str, kit: Path) -> tuple[str, str]:
    statements = re.findall(r'having executed:\s*"""(.*?)"""', steps, re.DOTALL)
    if named := re.search(r"Given the (\S+) graph", steps):
        statements.insert(0, (kit / "graphs" / named[1] / f"{named[1]}.cypher").read_text())
    [(query, then)] = re.findall(r'executing query:\s*"""(.*?)"""(.*)', steps, re.DOTALL)
    try:
        graph = Setup(statements).graph()
    except CannotHold:
        return "left out: the store cannot hold its graph", ""
    except (NotImplementedError, ProgramError):
        return "not run: this script cannot make its graph", ""
    try:
        run_cypher(graph, query)
        kinds, rows = raw_rows(graph, query)
    except ProgramError as error:
        return "passed, with an error" if "should be raised" in then else "refused", str(error)
    if "should be raised" in then:
        return "wrong", f"no error for {query}"
    verdict = then.strip().splitlines()[0]
    names, *wanted = table_in(then.partition("And ")[0])
    if sorted(names) != sorted(kinds):
        return "wrong", f"the columns {list(kinds)} for {names}"
    cells = [dict(zip(kinds, row, strict=True)) for row in rows]
    any_order = "ignoring element order" in verdict
    got = [[spelt(actual(graph, kinds[name], row[name]), any_order) for name in names] for row in cells]
    want = [[spelt(expected(TOKEN.findall(cell)), any_order) for cell in row] for row in wanted]
    is_same = got == want if "in order" in verdict else sorted(got) == sorted(want)
    return ("passed, with rows", "") if is_same else ("wrong", f"{query}\n{got} for {want}")


def kit(data: Path) -> Iterator[tuple[str, str, str]]:
    for file in sorted(data.glob("tck/features/**/*.feature")):
        for name, steps in scenarios(file):
            verdict, detail = outcome(steps, data / "tck")
            yield verdict, name, detail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=("gold", "kit"))
    parser.add_argument("--verbose", action="store_true", help="say why each query was refused")
    arguments = parser.parse_args()
    for suite in (suite for suite in (gold, kit) if arguments.only in (None, suite.__name__)):
        counts, start = Counter[str](), time.process_time()
        for verdict, name, detail in suite(arguments.data):
            counts[verdict] += 1
            if verdict == "wrong" or (arguments.verbose and detail and not verdict.startswith("passed")):
                print(f"{verdict}: {name}: {detail}", flush=True)
        print(
            f"{suite.__name__}, in {time.process_time() - start:.0f} s of CPU: {dict(sorted(counts.items()))}"
        )


if __name__ == "__main__":
    main()
