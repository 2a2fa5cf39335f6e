"""An answer and its steps on the terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphwright.cli.terminal import one_line, show, tell

if TYPE_CHECKING:
    from graphwright.workflows.bound import Workflow

_LINES = 30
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


def show_answer(answer: Mapping[str, Any]) -> None:
    status = answer.get("status", "answered")
    if status != "answered":
        show(f"No answer ({status}). {one_line(answer['text'])}")
        return
    show(f"Answer: {one_line(answer['text'])}")
    if "confidence" in answer:
        show(f"Confidence: {answer['confidence']:.2f}, decided by the {answer['decided_by']}")
    if answer["program"]:
        show(f"Program: {answer['program']}")
    edges, values = evidence_lines(answer)
    _section("Evidence", edges, answer["evidence_total"])
    _section("Values read", values, len(values))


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


def _section(title: str, lines: list[str], total: int) -> None:
    if lines:
        show(f"{title}:")
    for line in lines[:_LINES]:
        show(f"  {one_line(line)}")
    if total > _LINES:
        show(f"  and {total - _LINES:,} more (see --json)")
