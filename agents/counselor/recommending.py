"""Reads "Recommend a film for Dan" as a prediction of missing links."""

from __future__ import annotations

import re
from contextlib import suppress

from graphwright.agents.counselor.context import CounselorContext
from graphwright.graph_tools.accounting.grammar import GRAMMAR, REQUESTS
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.interpreter import program_for
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.operations.predictions import way_for
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.ranker.english import word_set
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.stemming import stem

HINT = (
    'To recommend or predict links, use the input likely_links(retrieve("NAME"), relation="RELATION", '
    'type="TYPE", k=10), a table (id, name, relation, score, reason). Raise k if the query filters it.'
)
_ORDERS = re.compile(r"(?i)(?:^\W*|\b(?:please|you|should we|should i) )(?:recommend|suggest)\b")
_ASKS = re.compile(r"(?i)\b(recommendations?|suggestions?|recommended|missing links?) (?:for|to|of)\b")
_WONDERS = re.compile(
    r"(?i)\b(?:might|should|likely to)\b|\bwould (?!(?:i|we|you|like)\b).+ (?:like|enjoy)\b"
)
_FRAME = word_set("recommend suggest miss link like enjoy next new good few tri")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FITS, _USUAL = 0.7, 5
_SHOWN = "SELECT name, score, reason FROM input1 ORDER BY score DESC"


def asks_for_prediction(question: str, context: CounselorContext) -> bool:
    """Where the graph or its text may hold recommendations of its own, only an order asks for one."""
    if _ORDERS.search(question):
        return True
    if not (found := _ASKS.search(question)) or context.prose.is_corpus:
        return False
    return stem(found[1].lower()) not in context.experience.vocabulary.stems


def recommendation(question: str, context: CounselorContext) -> tuple[Program, str, list[str]] | None:
    """The program, what it assumes, and the words that it leaves out."""
    if not (is_plain := asks_for_prediction(question, context)) and not _WONDERS.search(question):
        return None
    graph, asked = context.graph, context.experience.analyse(question)
    names = [m for m in asked.mentions if m.nodes and m.strength >= SURE]
    if len(names) != 1 or len(names[0].nodes) != 1 or not names[0].exact:
        return None
    [node], used, labels = names[0].nodes, set(names[0].span), context.experience.vocabulary.labels
    meant: dict[str, str] = {}
    for kind in ("type", "relation"):
        fits = [
            (float(asked.affinity[row, column]), -word.at, label.name)
            for row, label in enumerate(labels)
            for column, word in enumerate(asked.words)
            if label.kind == kind and word.at not in used and not word.implied
        ]
        if fits and (best := max(fits))[0] >= _FITS:
            meant[kind] = best[2]
            used |= {-at for fit, at, name in fits if name == best[2] and fit >= _FITS}
    count, left = None, []
    for token in (token for at, token in enumerate(asked.tokens) if at not in used):
        number = _NUMBERS.index(token.key) + 1 if token.key in _NUMBERS else 0
        number = int(token.key) if token.key.isdecimal() and len(token.key) < 4 else number
        if number and count is None and asked.tokens.index(token) < names[0].start:
            count = number
        elif token.key in ("not", "no", "without", "t") or not (
            token.key in GRAMMAR | REQUESTS or stem(token.key) in _FRAME
        ):
            left.append(token.raw)
    if not is_plain and (left or not (meant or "would" in question.lower())):
        return None
    with suppress(ProgramError):
        relation, _ = way_for(graph, node, meant.get("relation"), meant.get("type"))
        links = call("likely_links", program_for(graph, node), relation, meant.get("type"), k=count or _USUAL)
        context.toolbox.interpreter.run(links)
        return call("sql", _SHOWN, links), f"It predicts links of the relation {quoted(relation)}.", left
    return None
