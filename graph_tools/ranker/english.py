"""The little English that reading a question needs. Nothing here is about any particular graph."""

from __future__ import annotations

import re
from dataclasses import dataclass

import regex

from graphwright.graph_tools.graph.names import normalise


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(
    """a about all also am an and another any anybody anyone anything are as at be been being between both
    but by can could d did do does doing don doesn didn each either else ever every everybody everyone
    everything for from had has have having he her hers here him his how i if in into is isn aren wasn
    weren hasn haven it its itself just ll m many may me might much must my neither no nor not of on one
    ones only onto or other others our out re s same shall she should so some somebody someone something
    such t than that the their them then there these they this those through to too up upon us ve via
    was we were what whats when where whether which while who whom whose why will with within without
    would you your among across per under over after before since around off directly still already yet
    together now"""
)
# Words that frame a request and say nothing about its subject.
REQUEST_WORDS = word_set(
    """please kindly tell show give list find name names named called identify know want need like let say
    answer respond reply true false yes thanks thank hi hello help get provide exist exists kind kinds
    sort currently exactly actually altogether overall able possible specify search look options thing
    things stuff node nodes vertex vertices graph common mutual"""
)
PREPOSITIONS = word_set("by of to in on at for from with")
PARTICLES = word_set("out off up around after over down for on with")
"""With a verb they may mean something new, as in "carry out"."""
# What people call the edges of any graph.
_TITLES = word_set("Mr Mrs Ms Miss Mx Dr Prof Sir")
EDGE_WORDS = word_set("neighbor neighbour connect link edg degre adjac friend contact")
# What an adjective measures, and the nouns that a graph may have for it.
MEASURES = {
    "size": ("size", "area", "diameter", "radius", "population", "capacity", "volume"),
    "length": ("length", "duration", "minutes", "pages"),
    "speed": ("speed", "latency", "time"),
    "duration": ("duration", "time", "minutes", "days"),
    "height": ("height", "elevation"),
    "weight": ("weight", "mass"),
    "price": ("price", "cost", "fee"),
    "amount": ("amount", "price", "money"),
    "date": ("date", "age"),
    "place": ("place", "location", "country", "city"),
    "employer": ("works for", "member of", "department"),
    "collaboration": ("created", "author", "worked on", "project"),
    "parent": ("father", "mother", "child"),
}
# The two ends of a relation between unequals. A question may name one end and the graph the other.
SENIORS = word_set(
    "parent father mother dad mom boss manager supervisor teacher advisor mentor predecessor superclass"
)
JUNIORS = word_set(
    "child children son daughter kid offspring subsidiary subordinate student pupil mentee successor subclass"
)
# Other names for such a relation, which the embedder does not hear in the word.
KINDRED = {
    word: tuple(others.split(","))
    for words, others in {
        "parent": "child,subsidiary,father,owns,subclass",
        "father mother dad mom": "parent,child",
        "child children son daughter kid offspring": "parent,father,child",
        "subsidiary": "parent,owns",
        "boss manager supervisor subordinate": "reports to,manages",
        "contain belong": "part of",
        "superclass": "subclass,inherits",
        "subclass": "superclass,inherits",
        "teacher advisor mentor": "student,trained",
        "student pupil mentee": "mentor,advisor,trained",
        "predecessor": "successor,precedes",
        "successor": "predecessor",
    }.items()
    for word in words.split()
}
# The stems of verbs that say the same thing, and of those that say it from the other end.
_CONVERSES = (
    ("manag supervis", "report"),
    ("own", "belong"),
    ("defeat beat", "lose lost"),
    ("suppli sell sold", "buy bought purchas"),
    ("send sent pay paid give gave", "receiv"),
    ("lend lent", "borrow"),
    ("preced", "follow succeed"),
    ("depend need reli requir", ""),
    ("inherit extend", ""),
)
VERB_SIDES = {
    verb: (pair, side)
    for pair, sides in enumerate(_CONVERSES)
    for side, verbs in enumerate(sides)
    for verb in verbs.split()
}
LINEAGES = {"ancestor": "parent", "forebear": "parent", "descendant": "child", "descendent": "child"}
SEXES = {
    **dict.fromkeys(word_set("woman women lady ladies girl girls"), "female"),
    **dict.fromkeys(word_set("man men boy boys"), "male"),
}
KIN_SEXES = {
    **dict.fromkeys(word_set("daughter mother mom sister"), "female"),
    **dict.fromkeys(word_set("son father dad brother"), "male"),
}
# Relations that hold both ways, where the embedder cannot tell.
MUTUAL_WORDS = word_set(
    "rival partner ally enemy neighbor neighbour colleague synonym near teammate opposite"
)
# Relations that put a thing in a class, or a class in a wider one.
CLASSIFIERS = {
    "is a",
    "isa",
    "is an",
    "instance of",
    "subclass of",
    "sub class of",
    "kind of",
    "type of",
    "broader",
}
# Quantities of which less is better, and of those, the ones of which less is faster.
DELAYS = word_set("time latency delay duration ms seconds minutes hours")
COSTS = DELAYS | word_set("cost price error errors risk loss losses rank downtime failures")
_SHORT_FORMS = {
    "pct": "percentage",
    "qty": "quantity",
    "amt": "amount",
    "dept": "department",
    "mgr": "manager",
    "addr": "address",
    "yr": "year",
}
QUESTION_WORDS = word_set("what which who whom whose where when")
AUXILIARIES = word_set("is are was were does do did has have had can could will would")

_TOKEN = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_QUOTED = re.compile(r"""\"([^"]+)"|\u201c([^\u201d]+)\u201d|\[([^\]]+)\]|(?<!\w)'(?!s\b)([^']+)'(?!\w)""")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_APOSTROPHES = ("'", "\u2019")


@dataclass(frozen=True)
class Token:
    raw: str
    key: str
    start: int
    end: int
    possessive: bool
    """This is the s of a possessive."""
    quoted: bool
    opens_sentence: bool
    is_title: bool
    """It stands before a name, as "Dr" does, and is no name itself."""

    @property
    def is_filler(self) -> bool:
        return self.key in FUNCTION_WORDS or self.key in REQUEST_WORDS or self.is_title


def tokenise(text: str) -> list[Token]:
    found = list(_TOKEN.finditer(text))
    keys = normalise([match[0] for match in found]).to_pylist()
    quotes = [match.span() for match in _QUOTED.finditer(text)]
    tokens: list[Token] = []
    for number, (match, key) in enumerate(zip(found, keys, strict=True)):
        start, end = match.span()
        gap = text[found[number - 1].end() if number else 0 : start]
        possessive = key == "s" and gap.endswith(_APOSTROPHES) and bool(number)
        possessive = possessive and keys[number - 1] not in QUESTION_WORDS
        opens = not number or (bool(re.search(r"[.?!:]\s", gap)) and not tokens[-1].is_title)
        is_title = match[0] in _TITLES and bool(re.match(r"\.? ?\w", text[end:]))
        quoted = any(left < start < right for left, right in quotes)
        tokens.append(Token(match[0], key, start, end, possessive, quoted, opens, is_title))
    return tokens


def key_at(tokens: list[Token], at: int) -> str:
    return tokens[at].key if 0 <= at < len(tokens) else ""


def label_words(labels: list[str]) -> list[list[str]]:
    """The words in the names of relations, types or attributes, however they are cased or prefixed."""
    tails = [re.split(r"[/#]", label.rstrip("/#"))[-1] if "://" in label else label for label in labels]
    texts = normalise([_CAMEL.sub(" ", tail) for tail in tails]).to_pylist()
    return [[_SHORT_FORMS.get(word, word) for word in text.split()] for text in texts]


def singulars(word: str) -> list[str]:
    """What the word could be the plural of."""
    endings = (("ies", "y"), ("es", ""), ("s", ""))
    forms = [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]
    return [form for form in forms if len(form) > 2]


def forms_of(word: str) -> set[str]:
    return {word, *singulars(word)}


def is_agent_noun(word: str) -> bool:
    return word.removesuffix("s").endswith(("er", "or")) and word not in FUNCTION_WORDS
