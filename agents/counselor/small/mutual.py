"""What a graph's links say where it does not: which hold both ways, and a verb for those with no name."""

from __future__ import annotations

from pathlib import PurePath
from weakref import WeakKeyDictionary

from graphwright.agents.budget import Budget
from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.models.base import Prompt
from graphwright.agents.schemas import one_of, record, text
from graphwright.agents.templates import render
from graphwright.graph_tools.accounting.spelling import roots
from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.chains import Chain, verb_of
from graphwright.graph_tools.query.guidance.describing import literal
from graphwright.graph_tools.query.guidance.guide import Guide, stems
from graphwright.graph_tools.query.sql.naming import words_of
from graphwright.graph_tools.ranker.english import JUNIORS, SENIORS, is_agent_noun

_verbs: WeakKeyDictionary[Guide, str] = WeakKeyDictionary()
_by_name: WeakKeyDictionary[Guide, bool] = WeakKeyDictionary()


def mutual_relations(context: CounselorContext, budget: Budget) -> list[str]:
    def is_mutual(chain: Chain) -> bool:
        if chain.relation != DEFAULT_RELATION:
            return chain.is_unordered or context.experience.is_mutual(chain.relation)
        return chain.is_unordered or _is_named_as_mutual(context, budget)

    return [c.relation for c in context.guide.chains if lacks_direction(c, context) and is_mutual(c)]


def lacks_direction(chain: Chain, context: CounselorContext) -> bool:
    return context.graph.directed is None and not chain.returned


def _is_named_as_mutual(context: CounselorContext, budget: Budget) -> bool:
    """Where the links have no name, the file often has. The model is asked once."""
    graph, model = context.graph, context.models.get("planner")
    if model is None or not graph.name:
        return False
    if context.guide not in _by_name:
        prompt = _about_the_file("counselor/mutual", context)
        reply = budget.write(model, prompt, record(links=one_of(["mutual", "one-way", "unclear"])), 12)
        _by_name[context.guide] = reply["links"] == "mutual"
    return _by_name[context.guide]


def verb_for(relation: str | None, context: CounselorContext, budget: Budget) -> str:
    """What a source does to its target. For links with no name, the model is asked once."""
    graph, model = context.graph, context.models.get("planner")
    if relation not in (None, DEFAULT_RELATION):
        return _by_columns(relation or "", graph) or verb_of(relation or "")
    if relation is None or model is None or not graph.name or graph.directed is False:
        return "links to"
    if context.guide not in _verbs:
        reply = budget.write(model, _about_the_file("counselor/verb", context), record(first=text(30)), 20)
        _verbs[context.guide] = " ".join(words_of(reply["first"])) or "links to"
    return _verbs[context.guide]


def _by_columns(relation: str, graph: Graph) -> str | None:
    """A table of `parent` and `child` says what its links are, whatever it is called."""
    for table in graph.tables:
        if table["is_relation"] and table["label"] == relation:
            words = [word for word in words_of(table["references"][0]["columns"][0]) if word != "id"]
            is_role = bool(words) and (words[0] in SENIORS | JUNIORS or is_agent_noun(words[0]))
            if (
                is_role
                and roots(words[0]).isdisjoint(stems(relation))
                and roots(words[0]).isdisjoint(stems(table["references"][0]["table"]))
            ):
                return f"{words[0]} of"
    return None


def _about_the_file(template: str, context: CounselorContext) -> Prompt:
    graph = context.graph
    ends = next(r.example for r in graph.schema.relations if r.name == DEFAULT_RELATION)
    name = " ".join(words_of(PurePath(graph.name or "").stem[:60]))
    return render("thought", template, name=name, pair=[literal(end, 40) for end in ends])
