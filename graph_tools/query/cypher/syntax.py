"""Parses the Cypher that can be run, and names what cannot."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Protocol

from lark import Lark, Token, Tree, UnexpectedInput

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.checking import MAX_LENGTH

SUBQUERIES = ("subquery", "pattern_test", "pattern_list", "shortest_value")
_DEEPEST = 60

_NAME = r"(?:[^\W\d]\w*|`(?:[^`\x00]|``)+`)"
_TEXT = r"""(?:'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*")"""
# One token of lookahead cannot tell `(a)-->(b)` from `(a)-(b)`, so the lexer looks for the arrow.
_AFTER_BRACKET = (
    rf"""\s*+(?:{_NAME}\s*+)?(?::(?:[\w\s:|&!%]|`[^`]*`)*+)?(?:\{{(?:{_TEXT}|[^{{}}'"]|\{{[^{{}}]*\}})*+\}})?"""
    r"\s*\)\s*+<?\s*-\s*(?:\[|-\s*[>(])"
)

_GRAMMAR = rf"""
?start: union ";"?
union: clauses (joint clauses)*
!joint: "union"i "all"i?
clauses: (match | unwind | projection | call)+
match: [OPTIONAL] "match"i patterns [where]
unwind: "unwind"i or_ "as"i variable
call: [OPTIONAL] "call"i [imports] "{{" union "}}"
imports: "(" ((variable | star) ("," variable)*)? ")"
projection: (WITH | RETURN) [DISTINCT] items [order] [("skip"i | "offset"i) or_] ["limit"i or_] [where]
items: (star | item) ("," item)*
star: "*"
item: or_ ["as"i variable]
order: "order"i "by"i key ("," key)*
key: or_ [direction]
!direction: "asc"i | "ascending"i | "desc"i | "descending"i
?where: "where"i or_

patterns: pattern ("," pattern)*
pattern: [variable "="] (chain | shortest)
shortest: SHORTEST chain ")"
chain: node (edge node)*
linked: first_node (edge node)+ -> chain
node: "(" [variable] [labels] [map] [where] ")"
first_node: _PATTERN [variable] [labels] [map] [where] ")" -> node
edge: [LESS] "-" [detail] "-" [MORE] [repeat]
detail: "[" [variable] [labels] [length] [map] [where] "]"
!length: "*" INTEGER? (".." INTEGER?)?
!repeat: "+" | "*" | "{{" INTEGER? ("," INTEGER?)? "}}"
?labels: (":" any_label)+ -> all_labels
?any_label: all_labels ("|" ":"? all_labels)*
?all_labels: label ("&" label)*
?label: NAME -> label | "!" label -> not_label | "(" any_label ")"

?or_: xor ("or"i xor)*
?xor: and_ ("xor"i and_)*
?and_: not_ ("and"i not_)*
?not_: "not"i not_ -> not_ | compare
?compare: test (comparison test)*
!comparison: "=" | "<>" | "!=" | "<" | "<=" | ">" | ">="
?test: sum | test "in"i sum -> among | test text_test sum -> operator
    | test "is"i [NOT] "null"i -> is_null
!text_test: "starts"i "with"i | "ends"i "with"i | "contains"i | "=~"
?sum: product | sum plus product -> operator
!plus: "+" | "-" | "||"
?product: power | product times power -> operator
!times: "*" | "/" | "%"
?power: signed | power raised signed -> operator
!raised: "^"
?signed: postfix | "-" signed -> negative | "+" signed
?postfix: atom | postfix "." NAME -> property | postfix "[" or_ "]" -> index
    | postfix "[" [or_] ".." [or_] "]" -> slice | postfix either -> has
either: ":" NAME (_BAR NAME)*
?atom: variable | map | "(" or_ ")"
    | INTEGER -> integer | FLOAT -> float | TEXT -> text | (TRUE | FALSE) -> boolean | "null"i -> null
    | "[" (or_ ("," or_)*)? "]" -> list
    | NAME "(" [DISTINCT] (or_ ("," or_)*)? ")" -> function
    | _COUNT_ALL -> count_all
    | "case"i [or_] when+ ["else"i or_] "end"i -> case
    | _COMPREHENSION variable "in"i or_ [where] ["|" or_] "]" -> comprehension
    | QUANTIFIER variable "in"i or_ where ")" -> quantifier
    | _REDUCE variable "=" or_ "," variable "in"i or_ "|" or_ ")" -> reduce
    | variable "{{" (pick ("," pick)*)? "}}" -> map_projection
    | linked -> pattern_test
    | _PATTERN_LIST pattern [where] "|" or_ "]" -> pattern_list
    | SUBQUERY (union | patterns) [where] "}}" -> subquery
    | shortest -> shortest_value
when: "when"i or_ "then"i or_
map: "{{" (entry ("," entry)*)? "}}"
entry: NAME ":" or_
?pick: entry | variable | "." NAME -> picked | "." star
variable: NAME

OPTIONAL: "optional"i
WITH: "with"i
RETURN: "return"i
DISTINCT: "distinct"i
NOT: "not"i
TRUE: "true"i
FALSE: "false"i
LESS: "<"
MORE: ">"
NAME: /{_NAME}/i
TEXT: /{_TEXT}/
INTEGER: /0x[0-9a-fA-F]+|0o[0-7]+|[0-9]+/
FLOAT.1: /[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+/
SHORTEST.2: /(shortestPath|allShortestPaths)\s*\(/i
SUBQUERY.2: /(exists|count|collect)\s*\{{/i
QUANTIFIER.2: /(all|any|none|single)\s*\(/i
_REDUCE.2: /reduce\s*\(/i
_COUNT_ALL.2: /count\s*\(\s*\*\s*\)/i
_COMPREHENSION.2: /\[(?=\s*{_NAME}\s+in\b)/i
_PATTERN.2: /\((?={_AFTER_BRACKET})/
_PATTERN_LIST.2: /\[(?=\s*(?:{_NAME}\s*=\s*)?\({_AFTER_BRACKET})/
_BAR.2: /\|(?={_NAME}\b(?![.(\[{{]))/
%ignore /\s+|\/\/[^\n]*|\/\*[\s\S]*?\*\//
"""

_REFUSED = {
    r"(create|merge|set|delete|detach|remove|foreach|insert|drop|alter|grant|deny|revoke)\b": (
        "{} cannot be used: the graph is read, and never changed."
    ),
    r"load\s+csv\b": "{} cannot be used: a query reads the graph, and no file.",
    r"(call)\s+[\w`]": "{} of a procedure cannot be used. Operations such as pagerank run the algorithms.",
    r"(show|use|explain|profile|finish|using|cypher|yield|let|filter|next)\s": "{} is not covered.",
    r"(shortest|any|all)\s+(\d|shortest|\()": "The path selector {} is not covered. Use shortestPath(...).",
    r"\$": "Parameters are not covered. Write the value in the query.",
    r"::": "Type predicates are not covered.",
}
_ESCAPES = dict(zip("btnfr'\"\\", "\b\t\n\f\r'\"\\", strict=True))


class Syntax(Protocol):
    """A Lark tree, whose children follow from the grammar's rule."""

    data: str
    children: list[Any]

    @property
    def meta(self) -> Any: ...
    def find_data(self, data: str) -> Iterator[Any]: ...
    def iter_subtrees(self) -> Iterator[Any]: ...


class _WholeWords:
    """Makes the lexer read a whole word where only a keyword can follow, so `aside` is not `AS ide`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True, postlex=_WholeWords())


def parse(text: str) -> Syntax:
    """Names lose their backticks, strings are decoded, and each item of a projection gains its text."""
    if len(text) > MAX_LENGTH:
        raise ProgramError(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    try:
        tree = _parser().parse(_valid(text))
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        raise ProgramError(_explained(text, len(text) if ended else error.pos_in_stream or 0)) from None
    level: list[Syntax] = [tree]
    for _ in range(_DEEPEST):
        for part in level:
            part.children = [_plain(c) if isinstance(c, Token) else c for c in part.children]
            if part.data == "item":
                part.children.append(text[part.meta.start_pos : part.meta.end_pos])
            elif part.data == "function":
                part.children[:2] = part.children[0].lower(), bool(part.children[1])
        level = [child for part in level for child in part.children if isinstance(child, Tree)]
    if level:
        raise ProgramError("The query is nested too deeply.")
    return tree


def _valid(text: str) -> str:
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise ProgramError("The query holds half of a Unicode character.") from None


def _plain(token: Token) -> str:
    def unescaped(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[0])

    if token.type == "TEXT":
        return _valid(re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", unescaped, token[1:-1]))
    if token.type == "NAME":
        return token[1:-1].replace("``", "`") if token[0] == "`" else str(token)
    return re.sub(r"(?<=\w)\s*[({]$", "", token).lower()


def _explained(text: str, at: int) -> str:
    before, rest = text[:at], text[at:]
    last = re.search(r"(?i)\b(call|shortest|any|all)\s*$", before[-40:])
    for start in ([last[0] + rest] if last else []) + [rest]:
        for pattern, message in _REFUSED.items():
            if found := re.match(pattern, start, re.IGNORECASE):
                return message.format((found[1] if found.groups() else found[0]).upper())
    if rest[:1] == "(" and (name := re.search(r"\w+(\.\w+)+(?=\s*$)", before[-80:])):
        return f"The function {name[0]} is not covered."
    if rest[:1] == "(" and before.rstrip().endswith(("(", ")")):
        return "Quantified path patterns are not covered. Use a variable length, as in -[:R*1..3]->."
    place = f"line {before.count(chr(10)) + 1}, column {at - before.rfind(chr(10))}"
    return f"The query cannot be read at {place}, {f'near {quoted(rest[:30])}' if rest else 'where it ends'}."


def made(kind: str, *children: Any) -> Syntax:
    return Tree(kind, list(children))


def variables(tree: Syntax | None) -> list[str]:
    """Each mention of a variable."""
    return [] if tree is None else [part.children[0] for part in tree.find_data("variable")]


def contains(tree: Syntax, *kinds: str) -> bool:
    return any(part.data in kinds for part in tree.iter_subtrees())
