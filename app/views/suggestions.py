"""Questions that suit a graph: worded from its schema and nodes, and kept if the ranker gets them right."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.reading import read
from graphwright.agents.counselor.state import TRUSTED
from graphwright.graph_tools.accounting.grammar import FORMS
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.arrays import Indices
from graphwright.graph_tools.graph.schema import Relation
from graphwright.graph_tools.graph.store import Graph
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import Program, call, parse
from graphwright.graph_tools.query.results import answer_of
from graphwright.graph_tools.ranker.english import PREPOSITIONS, label_words

_WANTED = 6
_TRIES = 3
"""For each kind of question."""
_RELATIONS = 6
_LONGEST = 120
_HANDY = 7
"""About this many edges make a good drawing."""

Draft = tuple[str, Program]


@dataclass(frozen=True)
class _Sample:
    """A relation, with nodes that have a handy number of its edges."""

    relation: Relation
    source: int
    target: int
    targets_of_source: Indices


def suggest_questions(graph: Graph, context: CounselorContext) -> list[str]:
    interpreter = Interpreter(graph)

    def holds(question: str, program: Program) -> bool:
        try:
            meant, found = answer_of(graph, interpreter.run(program)), read(question, context)
            if not meant or found["obstacle"] or found["ignored"] or found["ranker_confidence"] < TRUSTED:
                return False
            return set(answer_of(graph, interpreter.run(parse(found["candidates"][0])))) == set(meant)
        except InputError:
            return False

    # The largest pair of types stands for each relation.
    by_name = {relation.name: relation for relation in sorted(graph.schema.relations, key=lambda r: r.count)}
    samples = [_sample(graph, r) for r in sorted(by_name.values(), key=lambda r: -r.count)[:_RELATIONS]]
    kept: list[str] = []
    kinds = _sources, _targets, _count, _both, _extreme, _attribute, _quoting, _linked, _total
    for turn, kind in enumerate(kinds):
        first = turn % max(1, len(samples))
        drafts = kind(graph, samples[first:] + samples[:first])
        tried = islice((draft for draft in drafts if len(draft[0]) <= _LONGEST), _TRIES)
        if len(kept) < _WANTED:
            kept += islice((question for question, program in tried if holds(question, program)), 1)
    return kept


def _sample(graph: Graph, relation: Relation) -> _Sample:
    edges = np.flatnonzero(graph.relations == graph.relation_names.index(relation.name))
    for ends, name in ((graph.sources, relation.source), (graph.targets, relation.target)):
        edges = edges[graph.node_types[ends[edges]] == graph.type_names.index(name)]

    def handiest(ends: Indices) -> int:
        nodes, counts = np.unique(ends[edges], return_counts=True)
        return int(nodes[np.abs(np.log(counts / _HANDY)).argmin()])

    source = handiest(graph.sources)
    reached = np.unique(graph.targets[edges[graph.sources[edges] == source]])
    return _Sample(relation, source, handiest(graph.targets), reached)


def _sources(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for s in samples:
        if verb := _verb(s.relation):
            question = f"Which {_plural(s.relation.source)} {verb} {_name(graph, s.target)}?"
            yield question, _hop(graph, s.target, s.relation, "in")


def _quoting(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    """A label that may not read well as a verb stands in quotation marks."""
    for s in (s for s in samples if not _verb(s.relation)):
        question = f"Which {_plural(s.relation.source)} are linked to {_name(graph, s.target)}"
        yield f'{question} by "{_words(s.relation.name)}"?', _hop(graph, s.target, s.relation, "in")


def _targets(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for s in samples:
        name, verb, program = (
            _name(graph, s.source),
            _verb(s.relation),
            _hop(graph, s.source, s.relation, "out"),
        )
        which = _plural(s.relation.target) if len(s.targets_of_source) > 1 else _words(s.relation.target)
        if verb is None:
            if noun := _noun(s.relation.name):
                asked = f"are the {_plural(noun)}" if len(s.targets_of_source) > 1 else f"is the {noun}"
                yield f"What {asked} of {name}?", program
        elif verb.endswith(" of") and verb.startswith("are "):
            noun = _words(s.relation.name).removeprefix("is ").removeprefix("a ")
            yield f"What is {name} {'an' if noun[0] in 'aeio' else 'a'} {noun}?", program
        elif verb.startswith("are "):
            subject = "What" if len(s.targets_of_source) > 1 else f"Which {which}"
            yield f"{subject} is {name} {verb.removeprefix('are ')}?", program
        else:
            yield (
                f"Which {which} {'has' if verb.split()[0].endswith('ed') else 'does'} {name} {verb}?",
                program,
            )


def _count(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for question, program in _sources(graph, samples):
        yield question.replace("Which", "How many", 1), call("count", program)


def _both(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for s in samples:
        if (verb := _verb(s.relation)) and len(pair := s.targets_of_source[:2].tolist()) == 2:
            names = " and ".join(_name(graph, node) for node in pair)
            program = call("intersect", *(_hop(graph, node, s.relation, "in") for node in pair))
            yield f"Which {_plural(s.relation.source)} {verb} both {names}?", program


def _extreme(graph: Graph, _: list[_Sample]) -> Iterator[Draft]:
    for kind in sorted(graph.schema.types, key=lambda t: -t.count):
        for attribute in (a for a in kind.attributes if a.kind in ("number", "date") and _noun(a.name)):
            most = "latest" if attribute.kind == "date" or "year" in attribute.name.lower() else "highest"
            question = f"Which {_words(kind.name)} has the {most} {_noun(attribute.name)}?"
            yield question, call("top", call("nodes", kind.name), attribute.name)


def _attribute(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for node in [s.source for s in samples] or range(min(1, graph.node_count)):
        for name, column in graph.node_attributes.items():
            if _noun(name) and column[node].is_valid and column[node].as_py() != graph.names[node].as_py():
                question = f"What is the {_noun(name)} of {_name(graph, node)}?"
                yield question, call("feature", _retrieve(graph, node), name)


def _linked(graph: Graph, samples: list[_Sample]) -> Iterator[Draft]:
    for s in samples:
        yield (
            f"What are the neighbours of {_name(graph, s.source)}?",
            call("neighbors", _retrieve(graph, s.source)),
        )


def _total(graph: Graph, _: list[_Sample]) -> Iterator[Draft]:
    for kind in graph.schema.types:
        yield f"How many {_plural(kind.name)} are there?", call("count", call("nodes", kind.name))


def _retrieve(graph: Graph, node: int) -> Program:
    return call("retrieve", graph.ids[node].as_py())


def _hop(graph: Graph, node: int, relation: Relation, direction: str) -> Program:
    reached = relation.source if direction == "in" else relation.target
    way = "both" if graph.directed is False else direction
    return call("neighbors", _retrieve(graph, node), relation.name, way, reached)


def _name(graph: Graph, node: int) -> str:
    name = str(graph.names[node].as_py())
    return f'"{name}"' if len(name.split()) > 2 or name.isdecimal() else name


def _words(label: str) -> str:
    return " ".join(label_words([label])[0]) or "link"


def _plural(label: str) -> str:
    noun = _words(label)
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if noun.endswith(("ss", "x", "ch", "sh")):
        return noun + "es"
    if noun.endswith(("s", "craft", "staff", "ware", "people")):
        return noun
    return noun[:-1] + "ies" if noun.endswith("y") and noun[-2:-1] not in "aeou" else noun + "s"


def _noun(label: str) -> str | None:
    """The label as it follows "the", or None if it may not read so, as with `founded` or `is_open`."""
    words = _words(label).removeprefix("has ").split()
    is_other = words[0] in ("is", "has") or words[-1] in PREPOSITIONS or words[0] in PREPOSITIONS
    is_verb = words[-1].endswith("ed") or FORMS.get(words[-1], words[-1]) != words[-1]
    return None if is_other or is_verb else " ".join(words)


def _verb(relation: Relation) -> str | None:
    """The relation as it follows a plural subject, or None if its spelling does not settle that.

    `acted_in` and `located_in` look alike, and only one of them takes "are".
    """
    first, *rest = words = _words(relation.name).split()
    if first == "has" or " ".join(words) == _plural(relation.target):
        return None
    if first.endswith("s") and not first.endswith(("ss", "us", "is")):
        hissing = first.endswith(("sses", "xes", "ches", "shes"))
        first = first[:-3] + "y" if first.endswith("ies") else first[: -2 if hissing else -1]
        return " ".join([first, *rest]) if not rest or rest[-1] in PREPOSITIONS else None
    said = rest if first == "is" else words
    if len(said) > 1 and said[-1] == "of":
        return f"are {_plural(' '.join(said[:-1]).removeprefix('a '))} of"
    if len(said) > 1 and (said[-1] == "by" or (first == "is" and said[-1] in PREPOSITIONS)):
        return f"are {' '.join(said)}"
    return first if first.endswith("ed") and not rest else None
