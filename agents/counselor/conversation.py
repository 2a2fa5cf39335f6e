"""Follow-ups: whether a question leans on the last one, and what it means where no model is needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.following import Sought, exchanged, in_year, sought_by
from graphwright.agents.counselor.reading import ReadState, read, settled_on, unread
from graphwright.agents.counselor.refusals import inexpressible
from graphwright.agents.counselor.state import Turn
from graphwright.agents.counselor.words import held_against
from graphwright.graph_tools.accounting.grammar import UNITS
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import Program, call, parse, rewritten, steps_of
from graphwright.graph_tools.query.results import Nodes, Table
from graphwright.graph_tools.ranker.english import key_at, tokenise
from graphwright.graph_tools.ranker.mentions import SURE, Mention
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.stemming import stem

TURNS = 3
"""How many earlier turns count."""

_CONTINUES = re.compile(
    r"^\W*(?:and|but|or|only|just|now|also|then|same|ok|okay|so|no|instead|excluding|except|without"
    r"|what about|how about|that)\b|^\W*(?:by|per)(?: \w+){1,2}\W*$|\b(?:instead|too|as well|again)\W*$",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:(?:those|these)(?! (?:that|who|which|whose|with)\b)|them|ones|(?:which|that|this|each) one)\b"
    r"|\b(?:that|this)\b(?=\W*$| (?:by|down|up|out|to|for|in|per|list|number|total)\b)",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"\b(?:it|its|they|their|he|she|him|his|her|there(?=\W*$))\b", re.IGNORECASE)
_SORTING = re.compile(r"\b(?:sort|order|rank)\w*\b.*?\bby (?P<key>[^,.?]+)", re.IGNORECASE)
_DOWNWARDS = re.compile(r"\b(?:desc\w*|(?:high|larg|bigg|lat|new)est first|most\b.*\bfirst)", re.IGNORECASE)
_NARROWS = re.compile(
    r"\b(?:only|just|not|but|except|without|also|too|as well|them|those|these)\b", re.IGNORECASE
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d$")
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_FRAME = frozenset({"about", "instead", "same", "now", "mean", "meant", "sorry", "one", "ones", "ok", "okay"})
_BY_RULE = 0.85
"""The confidence of a follow-up that only sorts the last result, or picks one of its namesakes."""


def read_in_turn(question: str, history: Sequence[Turn], context: CounselorContext) -> ReadState | None:
    """None for a follow-up that no rule can write out in full."""
    if not history:
        return read(question, context)
    last = history[-1]
    before, asked = last["question"], context.experience.analyse(question)
    if not last.get("program") and (picked := _namesake(asked, before, context)):
        return picked
    if not leans(asked):
        return read(question, context)
    if not is_as_worded(last, context):
        with suppress(ProgramError):
            if program := _with_other_value(asked, parse(last["program"] or ""), context):
                found = _by_rule(question, program, context)
                return None if found["ignored"] else found | {"standalone": f"{before} {question}"}
        return None
    earlier = context.experience.analyse(before)
    if swapped := _swapped(asked, earlier, context.graph) or _with_other_bound(asked, earlier):
        return read(swapped, context) | {"standalone": swapped}
    return None


def is_as_worded(turn: Turn, context: CounselorContext) -> bool:
    """Whether its wording can stand for a turn: it has no program, or the very one that is read from it."""
    try:
        program = turn.get("program")
        return not program or [parse(program).versioned] == read(turn["question"], context)["candidates"][:1]
    except ProgramError:
        return False


def _by_rule(question: str, program: Program, context: CounselorContext) -> ReadState:
    """A program that a rule made of the last one, held against the words of the follow-up."""
    result = context.toolbox.interpreter.run(program)
    columns = stems(" ".join(result.data.column_names)) if isinstance(result, Table) else set()
    found = held_against(question, program.versioned, context, by_model=False)
    loose = [word.text for word in found.loose if word.text.lower() not in _FRAME]
    ignored = [text for text in loose if not (stems(text) and stems(text) <= columns)]
    return settled_on(program, _BY_RULE) | {"ignored": ignored, "assumed": found.readings}


def _with_other_value(asked: ParsedQuestion, last: Program, context: CounselorContext) -> Program | None:
    """ "And in 1997?" is the last program, with its one value of that kind exchanged."""
    sought, new = sought_by(last), _values(asked, context.graph)
    numeric = [cue for cue in asked.cues if cue.tests or cue.limit]
    names = [mention for mention in asked.mentions if mention.strength >= SURE]
    if _NARROWS.search(asked.text) or len(numeric) + len(names) > 1 or (len(new) != 1 and not numeric):
        return None
    if names:
        changes = _renamed(names[0], sought, context)
    elif numeric and numeric[0].limit:
        changes = {each: Sought("limit", numeric[0].limit) for each in sought if each.test == "limit"}
    else:
        tests = numeric[0].tests if numeric else (("=", int(asked.tokens[new[0][0].start].key)),)
        wanted = Sought(*tests[0])
        if len(tests) > 1 or not isinstance(wanted.value, int | float):
            return None
        if wanted.test == "=" and wanted.year:
            moved = in_year(sought, wanted.year)
            return exchanged(last, lambda each: moved.get(each, each)) if moved else None
        alike = [
            each for each in sought if each.test[0] == wanted.test[0] and type(each.value) in (int, float)
        ]
        # 2000 is no year where its column is in the unit that the follow-up gives.
        has_unit = bool(numeric) and key_at(asked.tokens, numeric[0].end) in stems(last.text) & UNITS
        changes = {each: wanted for each in alike if has_unit or bool(each.year) == bool(wanted.year)}
    return exchanged(last, lambda each: changes.get(each, each)) if len(changes) == 1 else None


def _renamed(name: Mention, sought: list[Sought], context: CounselorContext) -> dict[Sought, Sought]:
    """The name in the place of each text of the program that names the same type or attribute."""
    graph, changes = context.graph, {}
    for each in sought:
        if each.test not in ("=", "node") or not isinstance(each.value, str):
            continue
        text = each.value.strip("%")
        match = graph.name_index.find(text)
        kinds = graph.types_of(match.nodes) if match.exact else []
        key = " ".join(token.key for token in tokenise(text))
        attributes = {attribute for attribute, _ in context.experience.vocabulary.values.get(key, ())}
        nodes = [node for node in name.nodes if graph.types_at(node)[0] in kinds]
        spellings = [
            value for attribute, value in name.values if attribute in attributes and each.test == "="
        ]
        # A query that looks for an id would find nothing under a name.
        if len(nodes) == 1 and kinds and graph.names_of(match.nodes[:1])[0].lower() == text.lower():
            spellings += graph.names_of(np.array(nodes))
        if spellings:
            changes[each] = Sought(each.test, each.value.replace(text, spellings[0]))
    return changes


def leans(asked: ParsedQuestion) -> bool:
    """It opens as a continuation, points back, or names nothing in the graph before a pronoun."""
    if _CONTINUES.search(asked.text) or _POINTS_BACK.search(asked.text):
        return True
    names = [mention.start for mention in (*asked.mentions, *asked.unknown) if mention.strength >= SURE]
    fits = asked.affinity.max(axis=0, initial=0)
    nouns = [word.at for word, fit in zip(asked.words, fits, strict=True) if fit >= 0.8 and not word.implied]
    if pronoun := _PRONOUN.search(asked.text):
        owned = pronoun[0].lower() in ("its", "their", "his", "her", "there")
        return all(asked.tokens[at].start > pronoun.start() for at in names + nouns * owned)
    written = [word for word in asked.words if not word.implied]
    return not written or (
        not names and len(asked.tokens) <= 6 and (not nouns or bool(_SORTING.search(asked.text)))
    )


def _namesake(asked: ParsedQuestion, before: str, context: CounselorContext) -> ReadState | None:
    """The last question again, for the one node of its ambiguous name that this turn describes."""
    graph, programs = context.graph, context.experience.rank(before).namesakes
    said = {stem(token.key) for token in asked.tokens if not token.is_filler or token.key in _PLACES} - _FRAME
    facts = {node: _facts(graph, node) | set(_PLACES[n : n + 1]) for n, node in enumerate(programs)}
    fitting = [node for node in programs if graph.ids[node].as_py() == asked.text.strip(" \"'.")]
    if not fitting and programs:
        most = max(len(said & known) for known in facts.values())
        fitting = [node for node, known in facts.items() if len(said & known) == most > len(said) / 2]
    if len(fitting) != 1:
        return None
    node_id, program = quoted(graph.ids[fitting[0]].as_py()), programs[fitting[0]]
    try:
        found = held_against(before, program.versioned, context, by_model=False)
    except ProgramError:
        return unread() | {"known": True, "obstacle": inexpressible(), "standalone": before}
    return settled_on(program, _BY_RULE) | {
        "standalone": f"{before} (id {node_id})",
        "ignored": [word.text for word in found.loose],
        "assumed": [*found.readings, f"The one with the id {node_id} is meant."],
    }


def _facts(graph: Graph, node: int) -> set[str]:
    row = np.array([node])
    edges = np.concatenate([graph.edges_at(row, "out"), graph.edges_at(row, "in")])[:200]
    texts = [
        *graph.ids_of(row),
        *graph.types_of(row),
        *(graph.relation_names[r] for r in graph.relations[edges]),
    ]
    texts += graph.names_of(np.concatenate([row, graph.sources[edges], graph.targets[edges]]))
    texts += [str(column[node].as_py() or "")[:100] for column in graph.node_attributes.values()]
    return {stem(word) for text in texts for word in re.findall(r"[^\W_]+", text.lower())}


def _swapped(asked: ParsedQuestion, before: ParsedQuestion, graph: Graph) -> str | None:
    """ "And in 1997?" is the last question, with the one value of that kind exchanged."""
    new = _values(asked, graph)
    taken = {at for span, _ in new for at in span}
    rest = [
        t for at, t in enumerate(asked.tokens) if at not in taken and not t.is_filler and t.key not in _FRAME
    ]
    narrows = re.search(
        r"\b(?:only|just|not|but|except|without|than|over|under)\b", asked.text, re.IGNORECASE
    )
    if len(new) != 1 or rest or narrows or any(cue.tests and cue.tests[0][0] != "=" for cue in asked.cues):
        return None
    old = [span for span, kinds in _values(before, graph) if kinds & new[0][1]]
    if len(old) != 1:
        return None
    (start, end), (first, last) = _extent(before, old[0]), _extent(asked, new[0][0])
    return before.text[:start] + asked.text[first:last] + before.text[end:]


def _with_other_bound(asked: ParsedQuestion, before: ParsedQuestion) -> str | None:
    """ "And above 20 kg?" is the last question, with its one bound in that direction exchanged."""

    def bounds(question: ParsedQuestion) -> list[tuple[range, object]]:
        return [
            (cue.span, (cue.tests[0][0][0] if cue.tests else question.tokens[cue.span.start].key))
            for cue in question.cues
            if len(cue.tests) <= 1 and question.tokens[cue.span.stop - 1].key.isdigit()
        ]

    new, old = bounds(asked), bounds(before)
    if len(new) != 1 or len(old) != 1 or new[0][1] != old[0][1]:
        return None
    (span, _), (place, _) = new[0], old[0]
    unit = {token.key for token in before.tokens[place.stop : place.stop + 1]}
    others = [token for at, token in enumerate(asked.tokens) if at not in span and token.key not in unit]
    is_year = [
        _YEAR.search(q.text[slice(*_extent(q, s))]) is not None for q, s in ((asked, span), (before, place))
    ]
    if is_year[0] != is_year[1] and not unit & {token.key for token in asked.tokens}:
        return None
    if any(token.key not in _FRAME | {"and", "what", "how", "the"} for token in others):
        return None
    (start, end), (first, last) = _extent(before, place), _extent(asked, span)
    return before.text[:start] + asked.text[first:last] + before.text[end:]


def _values(question: ParsedQuestion, graph: Graph) -> list[tuple[range, set[object]]]:
    """Each name, value and number, with the types, attributes or number of digits that it may have."""

    def kinds(mention: Mention) -> set[object]:
        return {
            *graph.types_of(np.array(mention.nodes, dtype=np.int64)),
            *(name for name, _ in mention.values),
        }

    found = [(m.span, kinds(m)) for m in question.mentions if m.strength >= SURE]
    named = {at for span, _ in found for at in span}
    numbers = [(at, t) for at, t in enumerate(question.tokens) if t.key.isdigit() and at not in named]
    return found + [(range(at, at + 1), {len(token.key) == 4}) for at, token in numbers]


def _extent(question: ParsedQuestion, span: range) -> tuple[int, int]:
    return question.tokens[span.start].start, question.tokens[span.stop - 1].end


def naming(question: str, name: str) -> str:
    """With the name in the place of its first pronoun."""
    return _PRONOUN.sub(lambda m: name + "'s" * (m[0].lower() in ("its", "his", "their")), question, count=1)


def on_last_result(question: str, last: Program, context: CounselorContext) -> ReadState | None:
    result, graph = context.toolbox.interpreter.run(last), context.graph
    if sorting := _SORTING.search(question):
        program = _sorted(last, sorting["key"], bool(_DOWNWARDS.search(question)), context)
        return _by_rule(question, program, context) if program else None
    if not isinstance(result, Nodes) or len(kinds := graph.types_of(result.members)) != 1:
        return None
    if len(result) == 1:
        worded = naming(question, graph.names_of(result.members)[0])
        if worded != question:
            return read(worded, context)
    noun = f"{kinds[0].replace('_', ' ')}s"
    worded = re.sub(
        r"(?i)\b(?:of )?(?:them|those|these|ones?|they|that(?=\W*$))\b", lambda _: noun, question, count=1
    )
    worded = re.sub(
        r"(?i)\btheir\b", lambda _: f"the {noun}'", re.sub(r"(?i)^\W*(?:and|only|just|now) ", "", worded)
    )
    state = read(worded, context)
    best = parse(state["candidates"][0]) if state["candidates"] and not state["obstacle"] else None
    if best is None:
        return None
    every = call("nodes", kinds[0] if len(graph.type_names) > 1 else None)
    if every in steps_of(best):
        program = rewritten(best, {every: last})
    elif best.operation == "count":
        program = call("count", call("intersect", last, best.inputs[0]))
    elif best.operation == "neighbors":
        program = call("intersect", last, best)
    else:
        return None
    return settled_on(program, state["ranker_confidence"]) | {
        "ignored": state["ignored"],
        "assumed": state["assumed"],
    }


def _sorted(last: Program, key: str, downwards: bool, context: CounselorContext) -> Program | None:
    result, graph = context.toolbox.interpreter.run(last), context.graph
    if isinstance(result, Table):
        names = result.data.column_names
    elif isinstance(result, Nodes):
        names = ["name", *(a.name for a in graph.schema.attributes_of(graph.types_of(result.members)))]
    else:
        return None
    fitting = [name for name in names if stems(name) & stems(key)]
    if len(fitting) != 1:
        return None
    if isinstance(result, Table):
        return call(
            "sql", f"SELECT * FROM input1 ORDER BY {names.index(fitting[0]) + 1}{' DESC' * downwards}", last
        )
    return call("sort", last, fitting[0], "descending" if downwards else "ascending")
