"""The parts of the ranker that `ablate.py` switches off, and how to tell that one fired on a question."""

import re
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, get_args
from unittest.mock import patch

import numpy as np

from graphwright.graph_tools.graph.arrays import NO_INDICES
from graphwright.graph_tools.ranker import cues
from graphwright.graph_tools.ranker.english import forms_of
from graphwright.graph_tools.stemming import stem

PACKAGE = "graphwright.graph_tools.ranker"


def always(value):
    return lambda *_, **__: value


# What stands in for each function when it is off. It fires where the two differ.
FUNCTIONS = {
    "mentions.Linker._sex": always([]),
    "mentions.Linker._misspelled": always(None),
    "mentions.Linker._demonym": always(None),
    "mentions.Linker._abbreviated": always(NO_INDICES),
    "mentions.Linker._is_numbered": always(False),
    "mentions.Linker._is_verb": always(False),
    "mentions.Linker._could_be_code": always(False),
    "cues._pair": always([]),
    "cues._shared": always(None),
    "cues._with_limit": lambda cue, *_: cue,
    "cues._merge_extremes": lambda found: found,
    "question._softened": lambda _, __, cue: cue,
    "question._without_preamble": lambda _, __, tokens: tokens,
    "question._is_beyond": always(False),
    "question._titled": lambda _, __, mentions: (mentions, set()),
    "question._is_main_verb": always(False),
    "question._is_among_peers": always(False),
    "affinity._phrases": always([]),
    "affinity._kindred": always([]),
    "affinity._hear_initials": always(None),
    "direction._as_stated": always(None),
    "direction._as_verb": always(None),
    "direction._names_holders": always(False),
    "features.Matcher._names_senior": always(False),
    "endings._numeric_nodes": always([]),
    "endings.relations": always([]),
    "moves.Moves._by_type": always([]),
    "doubts.ignores_direction": always(False),
    "doubts.percentages_of_fractions": always([]),
    "confidence.Inspection.other_noun": always(None),
    "confidence.Inspection._groupings": always([]),
}
WORD_LISTS = (
    *(f"english.{name}" for name in ("PARTICLES", "EDGE_WORDS", "MEASURES", "SENIORS", "JUNIORS", "KINDRED")),
    *(f"english.{name}" for name in ("VERB_SIDES", "LINEAGES", "KIN_SEXES")),
    *(f"question.{name}" for name in ("_LIGHT_NOUNS", "_NEAREST", "_ORDINALS", "_BEYOND", "_EDGES")),
    *(f"direction.{name}" for name in ("_HAVING", "_LEADING", "_TRAILING")),
    "comparing._VERDICTS",
)
LABEL_LISTS = ("english.DELAYS", "english.COSTS")
PATTERNS = ("cues._WITHIN", "cues._AWAY", "cues._ANY_DEPTH", "cues._PATH", "cues._PATH_LENGTH")
# What the vocabulary works out about a graph. It fires on every question of a graph that has any.
FINDINGS = ("twins", "_people", "_portraits", "_few_targets", "companions")


@dataclass(frozen=True)
class Part:
    kind: str
    name: str
    stand_in: Any = None

    @contextmanager
    def off(self, vocabulary):
        if self.kind != "finding":
            with replaced("cues.find_cues" if self.kind == "cue" else self.name, self.stand_in):
                yield
            return
        empty = type(getattr(vocabulary, self.name))()
        vocabulary._affinities.cache_clear()
        with patch.dict(vars(vocabulary), {self.name: empty}):
            yield
        vocabulary._affinities.cache_clear()

    def is_in(self, question, vocabulary):
        """For all but functions, which `watching` notes."""
        keys = [token.key for token in question.tokens]
        if self.kind == "cue":
            return bool(question.cues_of(self.name))
        if self.kind == "finding":
            return bool(getattr(vocabulary, self.name)) and not (
                self.name == "companions" and is_typed(vocabulary)
            )
        if self.kind == "pattern":
            return bool(re.search(rf"\b(?:{found_at(self.name)})\b", " ".join(keys)))
        labels = [word for label in vocabulary.labels for word in label.words]
        words = labels * bool(question.cues_of("extreme", "compare")) if self.name in LABEL_LISTS else keys
        if self.name.endswith(("_LEADING", "_TRAILING")):
            words = labels
        words = [*words, *(word.text for word in question.words if self.name.endswith("MEASURES"))]
        forms = {form for word in words for form in (*forms_of(word), stem(word))}
        return self.kind == "words" and not forms.isdisjoint(found_at(self.name))


def is_typed(vocabulary):
    return len(vocabulary.graph.type_names) > 1


def found_at(path):
    module, *names = path.split(".")
    return reduce(getattr, names, sys.modules[f"{PACKAGE}.{module}"])


@contextmanager
def replaced(path, new):
    """In its class, or in every module of the ranker that has imported it."""
    (owner, _, name), old = path.rpartition("."), found_at(path)
    modules = [m for key, m in sys.modules.items() if key.startswith(PACKAGE) and vars(m).get(name) is old]
    with ExitStack() as stack:
        for home in [found_at(owner)] if "." in owner else modules:
            stack.enter_context(patch.object(home, name, new))
        yield


@contextmanager
def watching(fired):
    """Adds to `fired` each function that returns something else than its stand-in would."""

    def watched(name, function):
        def call(*arguments, **options):
            # One function returns nothing, and changes the array that it is given.
            before = arguments[-1].copy() if isinstance(arguments[-1], np.ndarray) else None
            result = function(*arguments, **options)
            result = list(result) if hasattr(result, "__next__") else result
            without = FUNCTIONS[name](*arguments, **options)
            changed = before is not None and (before != arguments[-1]).any()
            if changed or (len(result) if without is NO_INDICES else result != without):
                fired.add(name)
            return result

        return call

    with ExitStack() as stack:
        for name in FUNCTIONS:
            stack.enter_context(replaced(name, watched(name, found_at(name))))
        yield


def parts():
    def without(kind, find=cues.find_cues):
        return lambda *arguments: [cue for cue in find(*arguments) if cue.kind != kind]

    return [
        *(Part("function", name, stand_in) for name, stand_in in FUNCTIONS.items()),
        *(Part("words", name, type(found_at(name))()) for name in (*WORD_LISTS, *LABEL_LISTS)),
        *(Part("pattern", name, f"(?!){name[5:]}") for name in PATTERNS),
        *(Part("finding", name) for name in FINDINGS),
        *(Part("cue", kind, without(kind)) for kind in get_args(cues.CueKind)),
    ]
