"""Tells the questions that are answered from text from those that a query answers."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.conversation import leans, naming
from graphwright.agents.counselor.reading import ReadState, unread
from graphwright.agents.counselor.route import Update
from graphwright.agents.counselor.state import TRUSTED, Inquiry, Turn
from graphwright.graph_tools.accounting.grammar import ASKS_FOR, GRAMMAR, REQUESTS
from graphwright.graph_tools.graph.texts import PASSAGE
from graphwright.graph_tools.ranker.english import Token, word_set
from graphwright.graph_tools.ranker.mentions import SURE
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.stemming import stem

_SUMMARY = word_set("describ explain summari summar summaris overview defin")
_RELATED = word_set("relat relationship connect link")
_THEMES = word_set("theme topic subject idea takeaway")
_WHOLE = word_set(
    "main major key top recur overal big whole collect corpus text index document note discuss cover dataset"
)
_PARTS = word_set("node edg entiti relationship relat link neighbor neighbour")
"""What people call the parts of any graph."""
_UNITS = word_set("passag document text communiti claim")
_ABOUT = re.compile(r"(?i)^\W*(?:who|what)(?:'s|\u2019s| is| are| was| were)\b|\babout\b")
_EXPLAIN = re.compile(r"(?i)\bwhy\b|^\W*how (?:do|does|did|can|should|is|are|was|were)\b")
_TOPIC = re.compile(
    r"(?i)(?P<lead>.*?)\b(?P<noun>\w+s) (?:(?:that |which )?are (?:there )?|that )?"
    r"(?:on|about|regarding|concerning|discuss(?:ing)?|deal(?:ing)? with) (?P<topic>.+?)\W*"
)
_CONDITION = re.compile(r"(?i)\b(?:that|which|who|whose|by|is|are|was|were|ha[sd]|have|do|does|did|\d{4})\b")
_FITS = 0.8


def opened(question: str, kind: str = "open", nodes: Sequence[int] = ()) -> Inquiry:
    return Inquiry(
        kind=kind,
        nodes=list(nodes),
        type=None,
        earlier=[],
        searches=[question],
        searched=[],
        passages=[],
        notes=[],
        faults=[],
        remarks=[],
        may_query=False,
    )


def with_subject(question: str, history: Sequence[Turn], context: CounselorContext) -> str | None:
    """After "Who is Ann?", a follow-up's pronoun is Ann. That question itself is no follow-up."""
    if not history or not leans(asked := context.experience.analyse(question)):
        return None
    own = _plain(asked, unread(), context)
    if own and own["kind"] == "about" and not re.search(r"(?i)\b(?:what|how) about\b", question):
        return question
    before = _plain(context.experience.analyse(history[-1]["question"]), unread(), context)
    if history[-1]["program"] or not before or before["kind"] != "about":
        return None
    worded = naming(question, context.graph.names_of(np.array(before["nodes"]))[0])
    return None if worded == question else worded


def inquiry_for(
    state: ReadState, history: Sequence[Turn], context: CounselorContext, *, by_rule: bool
) -> Update:
    """The fields that send a question to the text, if that is where it should go."""
    question = state["standalone"]
    asked = context.experience.analyse(question)
    if state["known"]:
        return {}
    if history and question == state["question"] and leans(asked) and not _is_about_whole(asked, context):
        last = history[-1]
        follows_text = last.get("answer") and not last["program"] and not _computes(asked)
        if not (follows_text or context.prose.is_corpus) or _is_query(asked, context):
            return {}
        answer = " ".join(last.get("answer") or ())
        inquiry = opened(f"{question} {answer} {last['question']}")
        inquiry["earlier"] = [
            text for turn in history for text in (turn["question"], *(turn.get("answer") or ()))
        ]
        return {"inquiry": inquiry | {"may_query": True}}
    found = _plain(asked, state, context)
    summary = _SUMMARY.difference(() if context.prose.is_corpus else context.experience.vocabulary.stems)
    explains = _EXPLAIN.search(question) or any(stem(token.key) in summary for token in asked.tokens)
    if not found and (context.prose.is_corpus or (explains and by_rule)) and not _is_query(asked, context):
        found = opened(question)
    return {"inquiry": found and found | {"may_query": True}}


def is_worth_reading(state: ReadState, context: CounselorContext) -> bool:
    """Whether the text may say what no query was found for. A count never comes from a few passages."""
    proposal = state["proposal"]
    if not proposal or state["known"] or not context.prose.is_most:
        return False
    # Most names in a text are no node.
    is_written = proposal["status"] == "not_found" and context.prose.says(state["lacking"] or "")
    if proposal["status"] != "gave_up" and not is_written:
        return False
    asked = context.experience.analyse(state["standalone"])
    return not leans(asked) and not _computes(asked) and (is_written or not _is_query(asked, context))


def _plain(asked: ParsedQuestion, state: ReadState, context: CounselorContext) -> Inquiry | None:
    """For the kinds of question that the text answers as it stands."""
    names = [m for m in asked.mentions if m.nodes and m.strength >= SURE]
    named = {at for mention in names for at in mention.span}
    rest = _content([token for at, token in enumerate(asked.tokens) if at not in named])
    if _is_about_whole(asked, context):
        return opened(asked.text, "whole")
    if len(names) == 1 and rest <= _SUMMARY and (rest or _ABOUT.search(asked.text)):
        around = [token.key for token in asked.tokens[: names[0].start] + asked.tokens[names[0].end :]]
        # "Who is with Ann?" and "What is Ann in?" ask for something else.
        is_bare = rest or "about" in around or len(set(around) - {"the", "a", "an"}) <= 2
        nodes = context.prose.describing(np.array(names[0].nodes))
        if nodes and is_bare and (len(nodes) == 1 or context.prose.is_corpus):
            return _as_named(opened(asked.text, "about", nodes), asked)
    is_related = any(stem(token.key) in _RELATED for token in asked.tokens)
    if len(names) == 2 and is_related and rest <= _RELATED | _SUMMARY:
        ends = [np.array(name.nodes) for name in names]
        if edges := context.prose.edges_between(*ends) or context.prose.edges_by_way_of_another(*ends):
            return _as_named(opened(asked.text, "between", edges), asked)
        if PASSAGE in context.graph.type_names and context.prose.is_corpus:
            return opened(asked.text)  # That one passage mentions another says nothing of how.
    is_read = not state["obstacle"] and not state["ignored"] and state["ranker_confidence"] >= TRUSTED
    return None if is_read else _on_topic(asked, context)


def _as_named(inquiry: Inquiry, asked: ParsedQuestion) -> Inquiry | None:
    """A name that is only near one of the graph's may be someone else's."""
    return inquiry if all(m.exact for m in asked.mentions if m.nodes and m.strength >= SURE) else None


def _on_topic(asked: ParsedQuestion, context: CounselorContext) -> Inquiry | None:
    """ "Papers on robot control", with no other condition."""
    if not (found := _TOPIC.fullmatch(asked.text)) or _CONDITION.search(found["topic"]):
        return None
    lead = [token for token in asked.tokens if token.end <= found.end("lead")]
    if _content(lead) or _computes(asked) or asked.cues_of("not"):
        return None
    graph, noun = context.graph, stem(found["noun"].lower())
    kind = next((name for name in graph.type_names if stem(name.lower()) == noun), None)
    if noun in _UNITS and context.prose.is_corpus:
        kind = None
    elif not (kind in context.prose.types or (len(graph.type_names) == 1 and context.prose.is_most)):
        return None
    return opened(found["topic"], "topic") | {"type": kind}


def _is_about_whole(asked: ParsedQuestion, context: CounselorContext) -> bool:
    """A graph that has topics or subjects of its own is queried for them."""
    words, themes = _content(asked.tokens), _THEMES.difference(context.experience.vocabulary.stems)
    return bool(words & (themes | _SUMMARY)) and words <= themes | _SUMMARY | _WHOLE


def _is_query(asked: ParsedQuestion, context: CounselorContext) -> bool:
    """It counts the graph's own parts, or all its words are those of the schema."""
    own = context.experience.vocabulary.stems
    fits = asked.affinity.max(axis=0, initial=0)
    words = {stem(word.text): fit for word, fit in zip(asked.words, fits, strict=True) if not word.implied}
    counted = {stem(t.key) for cue in asked.cues_of("count") for t in asked.tokens[cue.end : cue.end + 1]}
    known = {word for word, fit in words.items() if fit >= _FITS or word in own or word in _PARTS}
    return bool(counted & (_UNITS | _PARTS)) or (
        bool(known) and all(word in known or word in ASKS_FOR for word in words)
    )


def _computes(asked: ParsedQuestion) -> bool:
    return any(not cue.soft for cue in asked.cues_of("count", "sum", "mean", "extreme", "compare"))


def _content(tokens: Sequence[Token]) -> set[str]:
    return {stem(t.key) for t in tokens if not (t.is_filler or t.key in GRAMMAR or t.key in REQUESTS)}
