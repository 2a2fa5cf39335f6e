"""The paper's four baselines, and one SQL query. Each takes a question and a context; None declines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from graphwright.agents.baselines.retrieval import NEIGHBORS, edge_texts, node_text, retrieve
from graphwright.agents.budget import Budget, OverBudget
from graphwright.agents.counselor.actions import MAX_CALLS, call_schema
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.paper.executor import after_calls
from graphwright.agents.counselor.paper.prompts import outline
from graphwright.agents.counselor.paper.state import prepare
from graphwright.agents.counselor.state import said
from graphwright.agents.models.base import JsonSchema
from graphwright.agents.schemas import many, note, one_of, optional, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.proof import prove
from graphwright.graph_tools.query.results import answer_of

Baseline = Callable[[str, CounselorContext, Budget], list[str] | dict[str, Any] | None]
"""The answer's items, or the fields of a computed result."""

_ITEMS = many(text(300), 200)
_REPLY_TOKENS, _EDGE_CHARACTERS = 2000, 40_000


def model_alone(question: str, context: CounselorContext, budget: Budget) -> list[str] | None:
    return _read(question, context, budget, [], [])


def text_rag(question: str, context: CounselorContext, budget: Budget) -> list[str] | None:
    return _read(question, context, budget, retrieve(context.graph, question), [])


def graph_rag(question: str, context: CounselorContext, budget: Budget) -> list[str] | None:
    nodes = retrieve(context.graph, question)
    edges, room = [], _EDGE_CHARACTERS
    for line in (line for node in nodes for line in edge_texts(context.graph, node)):
        if len(line) <= room:
            edges.append(line)
            room -= len(line)
    return _read(question, context, budget, nodes, edges)


def graph_cot(question: str, context: CounselorContext, budget: Budget) -> list[str] | None:
    """One agent that thinks and acts in turn, with the tools, steps and view of the graph of paper mode."""
    state = prepare(question, [], context) | {"steps": []}
    fixed = {"question": question, "most": MAX_CALLS, **outline(context, state["labels"])}
    while True:
        actions = [
            record(kind=one_of(["call"]), calls=many(call_schema(context), MAX_CALLS)),
            record(kind=one_of(["write"]), items=_ITEMS),
            record(kind=one_of(["cannot_answer"])),
        ]
        if facts := {fact["handle"]: fact for fact in state["facts"]}:
            actions.append(record(kind=one_of(["answer"]), handle=one_of(facts)))
        schema, left = record(thought=text(600), action={"anyOf": actions}), context.steps - state["turns"]
        reply = _ask("graph_cot", schema, context, budget, state=state, left=left, **fixed)
        match (action := reply["action"])["kind"]:
            case "answer":
                return answer_of(context.graph, context.result(facts[action["handle"]]["program"]))
            case "write":
                return list(action["items"])
            case "cannot_answer":
                return None
        if left <= 0:
            raise OverBudget("steps", context.steps)
        state["steps"] = said(state, "thought", note(reply["thought"]))
        state |= after_calls(action["calls"][:MAX_CALLS], state, context)


def one_query(question: str, context: CounselorContext, budget: Budget) -> dict[str, Any] | None:
    """One SELECT over the whole schema, with none of the roles: no hints, mending or retry."""
    from graphwright.agents.counselor.small.executor import QUERY, QUERY_TOKENS
    from graphwright.graph_tools.query.sql.checking import parse_query, written

    guide, model = context.guide, context.models["executor"]
    tables = guide.lines([view.name for view in guide.catalog.shown], question)
    values: dict[str, Any] = {"examples": [], "hints": [], "advice": "", "question": note(question)}
    dialect = "SQLite" if context.route.name == "small" else "DuckDB"
    prompt = render("executor", "counselor/query_small", tables=tables, dialect=dialect, **values)
    query = budget.write(model, prompt, record(query=QUERY), QUERY_TOKENS)["query"]
    try:
        program = call("sql", written(parse_query(query, dialect.lower()))).versioned
        return {"program": program, **prove(context.graph, context.result(program))}
    except ProgramError:
        return None


BASELINES: Mapping[str, Baseline] = {
    "model-alone": model_alone,
    "text-rag": text_rag,
    "graph-rag": graph_rag,
    "graph-cot": graph_cot,
    "one-query": one_query,
}


def _read(
    question: str, context: CounselorContext, budget: Budget, nodes: list[int], edges: list[str]
) -> list[str] | None:
    schema = record(reasoning=text(1000), answer=optional(_ITEMS))
    texts = [node_text(context.graph, node) for node in nodes]
    reply = _ask(
        "reader", schema, context, budget, question=question, nodes=texts, edges=edges, most=NEIGHBORS
    )
    return None if reply["answer"] is None else list(reply["answer"])


def _ask(
    role: str, schema: JsonSchema, context: CounselorContext, budget: Budget, **values: Any
) -> dict[str, Any]:
    model = context.models["planner"]
    return budget.write(model, render(role, f"baselines/{role}", **values), schema, _REPLY_TOKENS)
