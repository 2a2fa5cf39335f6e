"""The phrases in a question that ask for an operation: counting, comparing, negating and so on."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from graphwright.graph_tools.ranker.english import AUXILIARIES, LINEAGES, QUESTION_WORDS, Token
from graphwright.graph_tools.ranker.literals import NUMBER_WORDS, Written, find_literals, tests_for

CueKind = Literal[
    "count",
    "yes_no",
    "sum",
    "mean",
    "extreme",
    "not",
    "or",
    "other",
    "same",
    "path",
    "compare",
    "link",
    "quantity",
    "peer",
    "reach",
]


@dataclass(frozen=True)
class Cue:
    kind: CueKind
    start: int
    end: int
    dimension: str | None = None
    """What an adjective measures: cheapest is about price."""
    rising: bool = True
    """For an extreme, whether it asks for the high end."""
    limit: int | None = None
    tests: tuple[tuple[str, int | float | str | None], ...] = ()
    """For a comparison, each operator with its value. No value means that of the node named next.

    For a reach, the bounds on the number of steps; `("max", None)` asks for where the chain ends.
    """
    soft: bool = False
    """These words often ask for nothing: "are there any" usually wants them listed."""
    rank: int = 1
    """For an extreme, 2 in "second largest"."""

    @property
    def span(self) -> range:
        return range(self.start, self.end)


# Comparative, superlative, what they measure, and whether they mean more of it.
_ADJECTIVES = (
    ("more|greater|higher|better", "most|greatest|highest|best|top|maximum|max|main|predominant", None, True),
    ("less|fewer|lower|worse", "least|fewest|lowest|worst|minimum|min|rarest", None, False),
    ("larger|bigger|wider", "largest|biggest|widest", "size", True),
    ("smaller", "smallest|tiniest", "size", False),
    ("longer", "longest", "length", True),
    ("shorter", "shortest", "length", False),
    ("taller", "tallest", "height", True),
    ("heavier", "heaviest", "weight", True),
    ("lighter", "lightest", "weight", False),
    ("faster", "fastest", "speed", True),
    ("quicker", "quickest", "duration", False),
    ("slower", "slowest", "speed", False),
    ("farther|further", "farthest|furthest", "distance", True),
    ("closer|nearer", "closest|nearest", "distance", False),
    ("more expensive|pricier", "most expensive|priciest|costliest", "price", True),
    ("cheaper|less expensive", "cheapest|least expensive", "price", False),
    (
        "more recent(?:ly)?|newer|later|younger",
        "most recent(?:ly)?|newest|latest|youngest|last",
        "date",
        True,
    ),
    ("older|earlier", "oldest|earliest|first", "date", False),
)
_COMPARATORS = (
    ("at least|no less than|no fewer than|not less than", ">=", None),
    ("at most|no more than|not more than|up to", "<=", None),
    ("over|above|exceed(?:s|ing)?", ">", None),
    ("under|below", "<", None),
    ("since", ">=", "date"),
    ("after", ">", "date"),
    ("before|prior to", "<", "date"),
    ("until", "<=", "date"),
)
_PHRASES: tuple[tuple[CueKind, str], ...] = (
    ("count", "how many(?: times)?|how often|(?:total )?(?:number|count|quantity) of|(?:head)?count"),
    ("mean", "average|mean|avg|typical|usual"),
    ("sum", "total|sum|combined|altogether|add up"),
    ("not", r"not|never|without|no|none|nobody|except|excluding|outside|lacks?|lacking|\w+n t|neither|nor"),
    ("other", "other than|apart from|besides|others?|else|another|fellow|co"),
    ("same", "same|shares?|sharing|in common"),
    ("or", "or"),
)
# Words for those who have something in common, and what that is if the word does not say.
_PEERS = (
    (r"colleagues?|co ?workers?", "employer"),
    (r"siblings?|brothers?|sisters?", "parent"),
    (r"\w{3,}mates?(?<!imate)(?<!imates)", None),
    (r"co(?:author|star|found|own|writ|direct|produc|edit|host|sponsor|invent|occur)\w*", None),
    (r"collaborat\w+|teamed up", "collaboration"),
    (r"competitors?|rivals?|peers?|together with|alongside|jointly", None),
)
_RANKS = {
    word: rank
    for words in (("second", "third", "fourth", "fifth"), ("2nd", "3rd", "4th", "5th"))
    for rank, word in enumerate(words, 2)
}
_STEPS = "(?:links|steps|edges|hops|connections|degrees)"
_PATH = "(?:shortest|quickest) (?:path|route|chain|way|connection)|(?:path|route|chain)(?= from| between)"
_PATH_LENGTH = (
    f"(?:fewest|least|minimum|smallest|shortest|how many)(?: number of)? {_STEPS}(?: apart| away| separate)?"
    "|(?:degrees of )?separation|hops|how far apart"
)
_UNITS = "(?:hops?|steps?|links?|edges?|levels?|tiers?|jumps?|degrees?(?: of separation)?)"
_NUMBER = rf"(?:\d\d?|{'|'.join(NUMBER_WORDS)})"
_WITHIN = (
    f"(?:within|up to|at most|no more than|less than|fewer than) {_NUMBER} {_UNITS}(?: away)?"
    f"|{_NUMBER} (?:{_UNITS} or (?:fewer|less)|or (?:fewer|less) {_UNITS})(?: away)?"
)
_AWAY = f"(?:exactly )?{_NUMBER} (?:hops?(?: away)?|{_UNITS}(?: away|(?= from| below| above| up| down)))"
_ANY_DEPTH = (
    r"(?:either |both )?direct(?:ly)? (?:or|and) (?:indirect(?:ly)?|transitive(?:ly)?|not"
    r"|(?:through|via) (?:(?:an)?other |an? |intermediate )?\w+)"
    "|indirect(?:ly)?|transitive(?:ly)?|recursive(?:ly)?|ultimately|eventually"
    "|(?:at|to) (?:any|every|all) (?:depths?|levels?|distance)|(?:in )?any number of (?:steps|hops|links)"
    "|(?:all the way |right )?(?:up |down )?to the (?:very )?(?:top|bottom|root)|all the way(?: up| down)?"
)
LINK = r"(?:connect|link|relat|associat)(?:ed|ions?|ionships?|s)?"
_HOW = {
    "big|large|small|wide": "size",
    "long": "length",
    "tall|high": "height",
    "heavy": "weight",
    "fast": "speed",
    "far": "distance",
    "old": "date",
    "expensive|cheap": "price",
    "much": "amount",
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


class _Scanner:
    """Matches patterns over the words of a question, and uses each word at most once."""

    def __init__(self, tokens: list[Token], taken: set[int]) -> None:
        self.keys = [token.key.replace(" ", "") for token in tokens]
        self._text = " ".join("#" if at in taken else key for at, key in enumerate(self.keys))

    def find(self, pattern: str) -> list[tuple[int, int]]:
        text, spans = self._text, []
        for match in _compiled(pattern).finditer(text):
            start, words = text.count(" ", 0, match.start()), self._text.split(" ")
            end = start + match[0].count(" ") + 1
            spans.append((start, end))
            self._text = " ".join("#" if start <= at < end else word for at, word in enumerate(words))
        return spans


def find_cues(text: str, tokens: list[Token], named: set[int]) -> list[Cue]:
    """`named` holds the tokens that are surely part of a name, and so are no cue."""
    literals = [
        lit for lit in find_literals(text, tokens) if not named.intersection(range(lit.start, lit.end))
    ]
    scanner = _Scanner(tokens, named)
    cues = [Cue("yes_no", *span) for span in scanner.find("true (?:or )?false|yes (?:or )?no|whether")]
    if not cues and _opens_as_yes_no(tokens):
        cues.append(Cue("yes_no", 0, 1, soft=scanner.keys[:2] in (["are", "there"], ["were", "there"])))
    cues = cues[:1]
    if not cues and len(tokens) > 2 and tokens[0].key in AUXILIARIES and tokens[1].key in ("i", "we"):
        # "Can I see the list?" is a request, and "Can I get there by train?" is not.
        cues.append(Cue("yes_no", 0, 1, soft=tokens[0].key in ("can", "could")))
    if cues:
        cues += [Cue("link", *span) for span in scanner.find(f"{LINK}(?: {LINK})?")][:1]
    reaches = _reaches(scanner)
    literals = [lit for lit in literals if not any(lit.start in cue.span for cue in reaches)]
    cues += reaches + _paths(scanner)
    cues += [Cue("sum", *span) for span in scanner.find("adds? up to|sums? to|comes? to(?! \\w)")]
    for pattern, measure in _HOW.items():
        cues += [Cue("quantity", *span, measure) for span in scanner.find(f"how (?:{pattern})")]
    pair = _pair(scanner.keys, named)
    numbers = any(scanner.keys[literal.start] != "one" for literal in literals)
    if ("or" in scanner.keys or pair) and "than" not in scanner.keys and not numbers:
        # "Which is cheaper, A or B?" asks for the cheapest of the two.
        for comparative, _, measure_of, up in _ADJECTIVES[::-1]:
            cues += [Cue("extreme", *span, measure_of, up) for span in scanner.find(comparative)]
        cues += [Cue("or", at, at + 1) for at in pair if any(cue.kind == "extreme" for cue in cues)]
    comparisons, literals = _comparisons(scanner, literals)
    cues += comparisons
    if literals:
        # In "the 3 cheapest, cheapest first", the last two words ask for the order that a ranking has anyway.
        superlatives = "|".join(row[1] for row in _ADJECTIVES)
        if len(_compiled(superlatives).findall(" ".join(scanner.keys))) > 2:
            cues += [Cue("other", *span, soft=True) for span in scanner.find(f"(?:{superlatives}) first$")]
    for _, superlative, dimension, rising in sorted(_ADJECTIVES, key=lambda row: row[2] is None):
        for start, end in scanner.find(
            f"(?:{superlative})(?: common(?:ly)?| frequent(?:ly)?| often| number of)?"
        ):
            soft = scanner.keys[start] in ("first", "last", "main") and end == start + 1
            cue = Cue("extreme", start, end, dimension, rising, soft=soft)
            if start and scanner.keys[start - 1] in _RANKS and start - 1 not in named:
                cue = replace(cue, start=start - 1, rank=_RANKS[scanner.keys[start - 1]], soft=False)
            cues.append(_with_limit(cue, literals, scanner.keys))
    if any(cue.kind == "extreme" for cue in cues):
        # "The largest by number of rooms" says what to compare, and asks for no count.
        scanner.find("(?:by|of|on) (?:the |their )?(?:total )?(?:number|count) of")
    for pattern, shared in _PEERS:
        cues += [
            Cue("peer", start, end, shared or _shared(scanner.keys[start]))
            for start, end in scanner.find(pattern)
        ]
    cues += [Cue(kind, *span) for kind, pattern in _PHRASES for span in scanner.find(pattern)]
    cues += [Cue("count", *span, soft=True) for span in scanner.find("size of")]
    for literal in literals:
        if scanner.keys[literal.start] not in NUMBER_WORDS or scanner.keys[literal.start - 1] == "exactly":
            cues.append(Cue("compare", literal.start, literal.end, tests=tests_for("=", literal)))
    return _merge_extremes(sorted(cues, key=lambda cue: cue.start))


def _shared(word: str) -> str | None:
    """What shipmates or cofounders have in common."""
    match = re.fullmatch(r"(\w+)mates?|co(?!mpet)(\w+)", word)
    return match and (match[1] or match[2])


def _pair(keys: list[str], named: set[int]) -> list[int]:
    """The "and" of "between A and B", where the two are rivals and not conditions."""
    opens = [at for at in range(1, len(keys)) if keys[at - 1] in ("of", "between") and at in named]
    first = [at for at in opens if at <= 2 or keys[at - 1] == "between"][:1]
    ends = [next((at for at in range(start, len(keys)) if at not in named), 0) for start in first]
    return [at for at in ends if keys[at] == "and" and at + 1 in named]


def _reaches(scanner: _Scanner) -> list[Cue]:
    """Phrases that ask to follow edges again and again."""
    keys, cues = scanner.keys, []
    for pattern in (_WITHIN, _AWAY):
        for start, end in scanner.find(pattern):
            word = next(key for key in keys[start:end] if key.isdecimal() or key in NUMBER_WORDS)
            steps = int(word) if word.isdecimal() else NUMBER_WORDS.index(word) + 1
            steps = max(1, steps - (keys[start] in ("less", "fewer")))
            beyond = ((">", steps - 1),) if pattern is _AWAY and steps > 1 else ()
            cues.append(Cue("reach", start, end, tests=(("<=", steps), *beyond)))
    cues += [Cue("reach", *span, tests=(("max", None),)) for span in scanner.find("ultimate|top ?most")]
    cues += [Cue("reach", *span) for span in scanner.find(_ANY_DEPTH)]
    # These words also name the relation, so they take up no token.
    cues += [Cue("reach", at, at) for at, key in enumerate(keys) if key.removesuffix("s") in LINEAGES]
    return cues + [Cue("reach", *span, soft=True) for span in scanner.find("reach(?:able|ed|es)?")]


def _paths(scanner: _Scanner) -> list[Cue]:
    lengths = scanner.find(_PATH_LENGTH)
    if paths := scanner.find(_PATH):
        # "The route with the fewest hops" is a route.
        lengths = [span for span in lengths if {"how", "number"} & set(scanner.keys[slice(*span)])]
    elif not (paths := lengths):
        return []
    lengths += scanner.find("how long|length|how many")
    return [Cue("path", *paths[0]), *(Cue("count", *span) for span in lengths[:1])]


def _opens_as_yes_no(tokens: list[Token]) -> bool:
    keys = [token.key for token in tokens]
    return len(keys) > 1 and keys[0] in AUXILIARIES and keys[1] not in ("you", "i", "we") and "or" not in keys


def _comparisons(scanner: _Scanner, literals: list[Written]) -> tuple[list[Cue], list[Written]]:
    """Comparisons, and the literals that are not part of one."""
    keys, cues = scanner.keys, []
    free = {literal.start: literal for literal in literals}
    for low in literals:
        high = free.get(low.end + 1)
        if (
            high
            and low.start in free
            and keys[low.start - 1] in ("between", "from")
            and keys[low.end] in ("and", "to")
        ):
            cues.append(Cue("compare", low.start, high.end, tests=((">=", low.low), ("<=", high.high))))
            del free[low.start], free[high.start]
    for pattern, operator in (
        ("more|later|above|higher|after|greater", ">="),
        ("less|fewer|earlier|below|before", "<="),
    ):
        for start, end in scanner.find(f"or (?:{pattern})(?! than)"):
            before = [literal for literal in free.values() if 0 <= start - literal.end <= 2]
            if before:
                literal = free.pop(before[-1].start)
                last = end if start == literal.end else literal.end
                cues.append(Cue("compare", literal.start, last, tests=tests_for(operator, literal)))
    than = [
        (f"(?:{word})(?=(?: \\S+){{0,3}} than)", ">" if up else "<", what)
        for word, _, what, up in _ADJECTIVES[::-1]
    ]
    for pattern, operator, dimension in (*_COMPARATORS, *than):
        for start, end in scanner.find(pattern):
            after = [literal for literal in free.values() if 0 <= literal.start - end <= 4]
            if not after:
                soft = "than" not in keys[end:]
                if not soft or dimension == "date":
                    cues.append(Cue("compare", start, end, dimension, tests=((operator, None),), soft=soft))
                continue
            literal = free.pop(after[0].start)
            # Words between the two, as in "more moons than 3", stay free to name what is compared.
            first = start if literal.start - end <= 1 else literal.start
            cues.append(Cue("compare", first, literal.end, dimension, tests=tests_for(operator, literal)))
    return cues, list(free.values())


def _with_limit(cue: Cue, literals: list[Written], keys: list[str]) -> Cue:
    """Takes the 3 of "top 3", "3 largest" or "which 3 teams" out of the literals."""
    for literal in literals:
        beside = literal.end == cue.start or literal.start == cue.end
        asked = (
            literal.start > 0
            and literal.start < cue.start
            and keys[literal.start - 1] in (*QUESTION_WORDS, "the")
        )
        if (beside or asked) and isinstance(literal.low, int) and 1 < literal.low <= 100:
            literals.remove(literal)
            start, end = (
                (min(cue.start, literal.start), max(cue.end, literal.end)) if beside else (cue.start, cue.end)
            )
            return replace(cue, start=start, end=end, limit=literal.low)
    return cue


def _merge_extremes(cues: list[Cue]) -> list[Cue]:
    """ "Top 3 cheapest" asks for one thing, not two."""
    merged: list[Cue] = []
    for cue in cues:
        last = merged[-1] if merged else None
        if last and last.kind == cue.kind == "extreme" and last.end >= cue.start:
            merged[-1] = replace(cue, start=last.start, limit=last.limit or cue.limit, rank=last.rank)
        else:
            merged.append(cue)
    return merged
