"""Holds a program against its question, with what the lessons and the glossary say of its words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.meanings import meanings_of
from graphwright.agents.counselor.state import Proposal
from graphwright.agents.counselor.taught import Definition
from graphwright.graph_tools.accounting.account import Account, Loose, account
from graphwright.graph_tools.accounting.grammar import GRAMMAR, WAYS
from graphwright.graph_tools.accounting.spelling import roots
from graphwright.graph_tools.accounting.usage import Reads
from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.ranker.english import tokenise

_LESSONS = 12
"""How many of those that have a word are asked about it."""


def held_against(question: str, program: str, context: CounselorContext, *, by_model: bool) -> Account:
    """Only a model has read the definitions, so the ranker's program never applies one."""
    found, reads = _bare(question, program, context)
    defined = context.experience.definitions_in(question)
    terms = {root for definition in defined for root in _roots(definition.term)}
    loose, readings = [], list(found.readings)
    for word in found.loose:
        if _roots(word.text) & terms or (by_model and word.text.lower() in WAYS and "reach" in reads.acts):
            continue
        if reading := next(_vouchers(word, reads, context), None):
            readings.append(reading)
        else:
            loose.append(word)
    if by_model:
        readings += [f"{quoted(d.term)} means {d.meaning.rstrip('.')}, as you defined it." for d in defined]
    else:
        loose += [
            Loose(d.term)
            for d in defined
            if _roots(d.term) & _roots(question) and not _only_describes(d, found, context)
        ]
    return Account(loose, list(dict.fromkeys(readings)), found.is_unasked)


def with_account(proposal: Proposal, found: Account) -> Proposal:
    unused = list(dict.fromkeys(word.text for word in found.loose))
    return proposal | {"assumptions": [*found.readings, *proposal["assumptions"]], "unused": unused}


def _only_describes(definition: Definition, found: Account, context: CounselorContext) -> bool:
    """The program reads a label of this very name, and the meaning has no number and no other label."""
    own, meant = _roots(definition.term), _roots(definition.meaning)
    is_read = not any(own & _roots(word.text) for word in found.loose)
    labels = (meant - own - GRAMMAR).intersection(context.experience.vocabulary.stems)
    return is_read and not labels and not any(map(str.isdigit, definition.meaning))


def _bare(question: str, program: str, context: CounselorContext) -> tuple[Account, Reads]:
    reads = context.reads(parse(program))
    return account(context.experience.analyse(question), context.experience.vocabulary, reads), reads


def _vouchers(word: Loose, reads: Reads, context: CounselorContext) -> Iterator[str]:
    """Each ground for taking the word as used, in words."""
    own, said = _roots(word.text), quoted(word.text)
    for (kind, name), text in context.experience.glossary().descriptions.items():
        if word.is_word and f"{kind} {name}" in reads.labels and own & _roots(text):
            yield f"{said} was read as {quoted(name)}, as the glossary has it."
    alike = [solved for solved in context.experience.solved() if _is_in(word, solved[0])]
    for question, program in _varied(alike)[:_LESSONS]:
        with suppress(ProgramError):
            taught, theirs = _bare(question, program, context)
            meant = meanings_of(
                context.experience.analyse(question), taught.loose, context.experience.vocabulary
            )
            for other in (
                other for other in taught.loose if _is_in(word, other.text) and _is_in(other, word.text)
            ):
                if label := meant.get(other.text):
                    if label.key in reads.labels:
                        yield f"{said} was read as {quoted(label.label)}, as you taught."
                elif _steps(theirs) == _steps(reads) or (
                    word.is_word and not other.fields and _steps(theirs) & _steps(reads)
                ):
                    yield f"{said} asks for nothing more, as you taught."


def _is_in(word: Loose, text: str) -> bool:
    """In any form. Of a name, every word must be there."""
    return all(roots(token.key) & _roots(text) for token in tokenise(word.text))


def _varied(solved: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """One for each program, whatever nodes it names."""
    return list(
        {re.sub(r'retrieve\("[^"]*"', "", program): (asked, program) for asked, program in solved}.values()
    )


def _steps(reads: Reads) -> set[str]:
    """The types that a program meets depend on the nodes that it names, so they count only if alone."""
    return {label for label in reads.labels if not label.startswith("type ")} or reads.labels


@lru_cache(10_000)
def _roots(text: str) -> frozenset[str]:
    return frozenset(root for token in tokenise(text) for root in roots(token.key))
