"""An answer and its steps on the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO

from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.text import printable

if TYPE_CHECKING:
    from graphwright.graph_tools.graph.store import Graph
    from graphwright.workflows.bound import Workflow

_JSON = (".json", ".jsonl")
_LINES = 30
_ROWS, _WIDEST = 50, 80
_SPOKEN = 25
"""A result's text names this many items."""
_CONTINUED = "\n" + " " * 13
"""Indented past the roles' column, so that a line of a step cannot pass for another step."""


def follow(workflow: Workflow, inputs: Mapping[str, Any], field: str = "steps") -> dict[str, Any]:
    """Run a workflow, and print each step as it happens."""
    printed = 0
    state: dict[str, Any] = {}
    keys = workflow.output_channels
    for state in workflow.stream(inputs, stream_mode="values", output_keys=keys):
        for step in state.get(field, [])[printed:]:
            tell(f"  {step['role']:<9}  {step['text']}".replace("\n", _CONTINUED))
            printed += 1
    return state


def show_answer(answer: Mapping[str, Any], *, evidence: bool = True, to_accept: str = "") -> None:
    """`to_accept` is shown below a best guess."""
    status = answer.get("status", "answered")
    if status != "answered":
        show(f"No answer ({status}). {one_line(answer['text'])}")
        if reading := answer.get("reading"):
            _show_guess(reading, answer["unused"])
            _section("Sources", cited := citation_lines(answer, reading["text"]), len(cited))
            if to_accept:
                show(to_accept)
        return
    _show_rows("Answer:", answer["table"], answer["text"])
    _section("Sources", cited := citation_lines(answer, answer["text"]), len(cited))
    _show_doubts(answer.get("unused", ()), answer.get("assumptions", ()))
    if "confidence" in answer:
        show(f"Confidence: {answer['confidence']:.2f}, decided by the {answer['decided_by']}")
    if answer["program"]:
        _show_program(answer["program"])
    if evidence:
        show_evidence(answer)
    if "learned" in answer:
        show(f"Learned: {one_line(answer['learned'])}")


def _show_guess(reading: Mapping[str, Any], unused: Sequence[str]) -> None:
    show(f"Best guess: {one_line(reading['words'])}")
    is_list = reading["columns"] == ["answer"] and reading["total"] <= _SPOKEN
    _show_rows("It gives:", None if is_list else reading, reading["text"])
    _show_doubts(unused, reading["assumptions"])
    show(f"Confidence: {reading['confidence']:.2f}")
    if reading["program"]:
        _show_program(reading["program"])


def _show_rows(title: str, table: Mapping[str, Any] | None, text: str) -> None:
    if table and table["rows"]:
        show(title)
        for line in table_lines(table):
            show(f"  {line}")
    else:
        show(f"{title} {one_line(text)}")


def _show_doubts(unused: Sequence[str], assumptions: Sequence[str]) -> None:
    if unused:
        show(one_line("Left out: " + ", ".join(f'"{word}"' for word in unused)))
    for assumption in assumptions:
        show(f"Assumed: {one_line(assumption)}")


def show_evidence(answer: Mapping[str, Any]) -> None:
    edges, values = evidence_lines(answer)
    _section("Evidence", edges, answer["evidence_total"])
    _section("Values read", values, len(values))
    if answer["evidence_note"]:
        show(answer["evidence_note"])


def _show_program(text: str) -> None:
    from graphwright.graph_tools.query.program import query_in

    query = query_in(text)
    show(f"Query: {one_line(query)}" if query else f"Program: {text}")


def table_lines(table: Mapping[str, Any]) -> list[str]:
    """Numbers stand to the right."""
    from graphwright.graph_tools.query.previews import clip
    from graphwright.graph_tools.query.results import cell_text

    columns = []
    for heading, *cells in zip(table["columns"], *table["rows"][:_ROWS], strict=True):
        numeric = all(type(cell) in (int, float) or cell is None for cell in cells)
        if numeric and any(type(cell) is float and not cell.is_integer() for cell in cells):
            form = ",.2f" if all(not cell or abs(cell) >= 1 for cell in cells) else ".4g"
            cells = [None if cell is None else format(cell, form) for cell in cells]
        texts = [clip(printable(one_line(cell_text(cell))), _WIDEST) for cell in (heading, *cells)]
        width = max(map(len, texts))
        padded = [text.rjust(width) if numeric else text.ljust(width) for text in texts]
        columns.append([padded[0], "-" * width, *padded[1:]])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    more = table["total"] - _ROWS
    return lines + [f"and {more:,} more rows (see --out or --json)"] * (more > 0)


def can_save(answer: Mapping[str, Any], path: str) -> bool:
    """JSON says that a guess is one. Bare rows would pass for the answer."""
    return answer["status"] == "answered" or bool(answer["reading"] and path.lower().endswith(_JSON))


def save_answer(graph: Graph, answer: Mapping[str, Any], path: str) -> None:
    """Every row as CSV or, by the file's ending, the whole result as JSON."""
    from graphwright.graph_tools.query.all_rows import all_rows
    from graphwright.graph_tools.query.results import cell_text
    from graphwright.jobs.outputs import write_csv, writing

    if path.lower().endswith(_JSON):
        with writing(path) as out:
            write_answer(graph, answer, out)
    else:
        rows = ([cell_text(c) if isinstance(c, list) else c for c in row] for row in all_rows(graph, answer))
        write_csv(path, answer["table"]["columns"] if answer["table"] else ["answer"], rows)


def write_answer(graph: Graph, answer: Mapping[str, Any], out: TextIO) -> None:
    """One line of JSON, with the rows that the answer had no room for."""
    from graphwright.graph_tools.query.all_rows import all_items, all_rows, may_be_cut

    if may_be_cut(answer):
        table = answer["table"] and answer["table"] | {"rows": all_rows(graph, answer)}
        out.writelines(_json_parts({**answer, "answer": all_items(graph, answer), "table": table}))
    else:
        out.write(json_line(answer))
    out.write("\n")


def _json_parts(value: Any) -> Iterator[str]:
    """An iterator is written as a list, without being held whole."""
    if isinstance(value, dict) and value:
        for at, (key, item) in enumerate(value.items()):
            yield f"{', ' if at else '{'}{json_line(key)}: "
            yield from _json_parts(item)
        yield "}"
    elif isinstance(value, Iterator):
        yield "["
        for at, items in enumerate(iter(lambda: list(islice(value, 4096)), [])):
            yield ", " * bool(at) + json_line(items)[1:-1]
        yield "]"
    else:
        yield json_line(value)


def evidence_lines(answer: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The edges and the values read, with names in place of ids."""

    def edge(triple: list[str]) -> str:
        source, relation, target = triple
        return f"{answer['names'][source]} --{relation}--> {answer['names'][target]}"

    values = []
    for read in answer["values"]:
        holder = answer["names"][read["node"]] if "node" in read else edge(read["edge"])
        values.append(f"{holder}: {read['attribute']} = {read['value'][:300]}")
    return [edge(triple) for triple in answer["evidence"]], values


def citation_lines(answer: Mapping[str, Any], shown: str = "") -> list[str]:
    """A quotation that is already in what is `shown` is not given again."""
    lines = []
    for number, cited in enumerate(answer.get("citations", ()), 1):
        name = " and ".join(answer["names"][end] for end in cited.get("edge", [cited["id"]])[::2])
        quote = "" if " ".join(cited["quote"].split()) in shown else f': "{cited["quote"]}"'
        lines.append(f"[{number}] {name}{quote}")
    return lines


def _section(title: str, lines: list[str], total: int) -> None:
    if lines:
        show(f"{title}:")
    for line in lines[:_LINES]:
        show(f"  {one_line(line)}")
    if total > _LINES:
        show(f"  and {total - _LINES:,} more (see --json)")
