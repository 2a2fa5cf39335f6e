"""The paper's four baselines. Each takes a question and a paper-mode desk; None means that it declines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from graphwright.agents.baselines.retrieval import NEIGHBORS, edge_texts, node_text, retrieve
from graphwright.agents.budget import Meter, OverBudget
from graphwright.agents.counselor.actions import MAX_CALLS, call_schema, run_calls
from graphwright.agents.counselor.briefing import outline
from graphwright.agents.counselor.case import Case, known, said
from graphwright.agents.counselor.desk import Desk
from graphwright.agents.counselor.opening import open_case
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import many, note, one_of, optional, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.results import answer_of

Baseline = Callable[[str, Desk, Meter], list[str] | None]

_ITEMS = many(text(300), 200)
_REPLY_TOKENS, _EDGE_CHARACTERS = 2000, 40_000


def model_alone(question: str, desk: Desk, meter: Meter) -> list[str] | None:
    return _read(question, desk, meter, [], [])


def text_rag(question: str, desk: Desk, meter: Meter) -> list[str] | None:
    return _read(question, desk, meter, retrieve(desk.graph, question), [])


def graph_rag(question: str, desk: Desk, meter: Meter) -> list[str] | None:
    nodes = retrieve(desk.graph, question)
    edges, room = [], _EDGE_CHARACTERS
    for line in (line for node in nodes for line in edge_texts(desk.graph, node)):
        if len(line) <= room:
            edges.append(line)
            room -= len(line)
    return _read(question, desk, meter, nodes, edges)


def graph_cot(question: str, desk: Desk, meter: Meter) -> list[str] | None:
    """One agent that thinks and acts in turn, with the tools, steps and view of the graph of paper mode."""
    case: Case = {"steps": [], "facts": [], "candidates": [], "handles": 0, "actions": [], "turns": 0}
    fixed = {"question": question, "most": MAX_CALLS, **outline(desk, open_case(question, desk)["labels"])}
    while True:
        actions = [
            record(kind=one_of(["call"]), calls=many(call_schema(desk), MAX_CALLS)),
            record(kind=one_of(["write"]), items=_ITEMS),
            record(kind=one_of(["cannot_answer"])),
        ]
        if facts := known(case):
            actions.append(record(kind=one_of(["answer"]), handle=one_of(facts)))
        schema, left = record(thought=text(600), action={"anyOf": actions}), desk.steps - case["turns"]
        reply = _ask("graph_cot", schema, desk, meter, case=case, left=left, **fixed)
        match (action := reply["action"])["kind"]:
            case "answer":
                return answer_of(desk.graph, desk.result(facts[action["handle"]]["program"]))
            case "write":
                return list(action["items"])
            case "cannot_answer":
                return None
        if left <= 0:
            raise OverBudget("steps", desk.steps)
        case["steps"] = said(case, "thought", note(reply["thought"]))
        case |= run_calls(action["calls"][:MAX_CALLS], case, desk)


BASELINES: Mapping[str, Baseline] = {
    "model-alone": model_alone,
    "text-rag": text_rag,
    "graph-rag": graph_rag,
    "graph-cot": graph_cot,
}


def _read(question: str, desk: Desk, meter: Meter, nodes: list[int], edges: list[str]) -> list[str] | None:
    schema = record(reasoning=text(1000), answer=optional(_ITEMS))
    texts = [node_text(desk.graph, node) for node in nodes]
    reply = _ask("reader", schema, desk, meter, question=question, nodes=texts, edges=edges, most=NEIGHBORS)
    return None if reply["answer"] is None else list(reply["answer"])


def _ask(role: str, schema: JsonSchema, desk: Desk, meter: Meter, **values: Any) -> dict[str, Any]:
    model = desk.seats["planner"].model
    assert model is not None
    return meter.write(model, render(role, f"baselines/{role}", **values), schema, _REPLY_TOKENS)
