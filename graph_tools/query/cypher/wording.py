"""A query in plain words, for someone who is asked whether it is what they meant."""

from __future__ import annotations

from graphwright.graph_tools.query.cypher.patterns import bounds_of
from graphwright.graph_tools.query.cypher.syntax import Syntax, parse
from graphwright.graph_tools.query.operations.base import quoted
from graphwright.graph_tools.query.sql.naming import words_of

_SIGNS = {"=": "is", "<>": "is not", "!=": "is not", "<": "is below", ">": "is above", "=~": "matches"}
_SIGNS |= {"<=": "is at most", ">=": "is at least"}
_FUNCTIONS = {"count": "number", "sum": "total", "avg": "mean", "min": "lowest", "max": "highest"}
_FUNCTIONS |= {"collect": "list", "relationships": "links"}
_JOINED = {
    "and_": " and ",
    "or_": " or ",
    "patterns": ", and ",
    "clauses": "; ",
    "union": "; ",
    "items": ", ",
}
_JOINED |= {"order": ", then ", "any_label": " or ", "all_labels": " and ", "compare": " ", "operator": " "}


def cypher_in_words(text: str) -> str:
    def say(tree: Syntax) -> str:
        match tree.data, tree.children:
            case kind, parts if kind in _JOINED:
                is_loose = {"or_", "operator" if kind == "operator" else ""}
                return _JOINED[kind].join(f"({say(p)})" if p.data in is_loose else say(p) for p in parts)
            case "joint", _:
                return "and also"
            case "comparison" | "text_test", words:
                return _SIGNS.get(words[0], " ".join(words))
            case "match", [optional, patterns, where]:
                return (
                    f"find{', if there is one,' * bool(optional)} {say(patterns)}{after(', where ', where)}"
                )
            case "pattern", [path, chain]:
                return f"{say(path)}, a path of {say(chain)}" if path else say(chain)
            case "shortest", [word, chain]:
                return f"{say(chain)}, by {'a' if word == 'shortestpath' else 'every'} shortest way"
            case "chain", parts:
                return " ".join(map(say, parts))
            case "node", [variable, labels, properties, where]:
                named = " ".join(say(part) for part in (labels, variable) if part) or "any node"
                return named + conditions(properties, where)
            case "edge", [inward, detail, outward, repeat]:
                variable, labels, length, *tests = detail.children if detail else [None] * 5
                low, high = bounds_of(length or repeat) if length or repeat else (1, 1)
                steps = f" (in {low} {'or more' if high is None else f'to {high}'} steps)" * (
                    high != 1 or low != 1
                )
                way = "to or from" if bool(inward) == bool(outward) else "from" if inward else "to"
                link = f"{after('', labels) or 'any'} link{after(' ', variable)}"
                return f"with {link}{conditions(*tests)}{steps} {way}"
            case "label", [name]:
                return " ".join(words_of(name)) or name
            case "projection", [word, distinct, items, order, skip, limit, where]:
                return (
                    f"{'give' if word == 'return' else 'keep'} {say(items)}"
                    f"{', without repeats' * bool(distinct)}"
                    f"{after(', by ', order)}{after(', after the first ', skip)}"
                    f"{after(', only the first ', limit)}{after(', where ', where)}"
                )
            case "item", [value, alias, _]:
                return say(value) + after(" as ", alias)
            case "key", [value, direction]:
                return say(value) + " from the highest" * bool(direction and direction.children[0][0] == "d")
            case "unwind", [source, variable]:
                return f"take each {say(variable)} of {say(source)}"
            case "property", [of, key]:
                return f"the {' '.join(words_of(key)) or key} of {bracketed(of)}"
            case "count_all", _:
                return "the number of matches"
            case "function", [name, distinct, argument]:
                return f"the {_FUNCTIONS.get(name, name)} of {'different ' * distinct}{bracketed(argument)}"
            case "not_", [part]:
                return f"not ({say(part)})"
            case "is_null", [part, negated]:
                return f"{say(part)} is {'known' if negated else 'missing'}"
            case "among", [part, among]:
                return f"{say(part)} is among {say(among)}"
            case "quantifier", [word, variable, source, where]:
                return f"(for {word} {say(variable)} of {say(source)}, {say(where)})"
            case "pattern_test", [chain]:
                return f"there is {say(chain)}"
            case "subquery", [word, inner, where]:
                start = "there is a result of" if word == "exists" else f"the {_FUNCTIONS[word]} of"
                return f"{start} ({say(inner)}{after(', where ', where)})"
            case "variable", [name]:
                return str(name)
            case "text", [value]:
                return quoted(value)
        return " ".join(text[tree.meta.start_pos : tree.meta.end_pos].split())

    def bracketed(tree: Syntax) -> str:
        return f"({say(tree)})" if tree.data in _JOINED else say(tree)

    def after(start: str, tree: Syntax | None) -> str:
        return start + say(tree) if tree else ""

    def conditions(properties: Syntax | None, where: Syntax | None) -> str:
        entries = properties.children if properties else []
        tests = [f"whose {entry.children[0]} is {say(entry.children[1])}" for entry in entries]
        tests += [f"where {say(where)}"] if where else []
        return f" ({' and '.join(tests)})" if tests else ""

    return say(parse(text))
