"""Which walks a question may be asking for. Its form and the graph rule out most."""

from __future__ import annotations

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.conditions import Conditions
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.agents.counselor.small.state import SmallState
from graphwright.agents.counselor.small.walk_table import attributes_in
from graphwright.graph_tools.accounting.grammar import WAYS
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.guidance.chains import Chain, verb_of
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.walks import FIGURES, GROUPINGS
from graphwright.graph_tools.ranker.coverage import best_fit

_NETWORK = 0.1
"""Where chains hold this share of the edges, even a question with no word for a walk may be about them."""
_NAMED = 0.8
_LEAD = 2.0


def is_about_a_walk(said: Mentioned, context: CounselorContext) -> bool:
    chains = context.guide.chains
    if _by_name(said) in ("central", "broker") or (said.ends[1:] and _is_a_route(said)):
        return True
    return bool(chains and said.cues("reach")) or sum(chain.share for chain in chains) >= _NETWORK


def finds_for(
    conditions: Conditions, relations: list[str | None], state: SmallState, context: CounselorContext
) -> dict[str, float]:
    """Each with what is to be added to the model's log-odds of it. "table" stands for plain SQL."""
    said = conditions.said
    if named := _by_name(said) or (said.asks_for("cycle") and "loop"):
        return {named: 0}
    chains = [chain for chain in context.guide.chains if chain.relation in relations]
    is_deep = bool(said.cues("reach")) or "in_time" in conditions.arguments("loop")
    reads_attribute = bool(attributes_in(state["terms"]) - conditions.attributes)
    is_mutual = context.graph.directed is False or any(
        chain.returned == 1 or chain.relation in state["mutual"] for chain in chains
    )
    if conditions.second_clause is not None:
        finds = ["every level" if is_deep else "direct"] if said.ends else ["links"]
    elif said.ends[1:]:
        finds = _of_two(said, is_deep)
    elif said.ends:
        finds = _of_one(said, is_deep, is_mutual)
    else:
        has_new_word = any(best_fit(term) < _NAMED for term in state["terms"])
        finds = _of_all(conditions, is_deep, has_new_word, reads_attribute)
    if "table" in finds and chains and not reads_attribute and _is_about_links(said, chains, finds):
        finds.remove("table")
    elif "table" in finds and not _may_walk(said, chains, reads_attribute):
        finds = ["table"]
    leads = _leads(said, chains, reads_attribute=reads_attribute, is_mutual=is_mutual)
    return {find: _LEAD * leads.get(find, 0) for find in finds}


def _leads(said: Mentioned, chains: list[Chain], *, reads_attribute: bool, is_mutual: bool) -> dict[str, int]:
    """A small model takes "table" too readily. Where no attribute is wanted, there is little but links."""
    is_summary = bool(said.cues("extreme", "sum")) and any(chain.is_hierarchy for chain in chains)
    is_measured = said.cues("quantity") or (said.ends and said.cues("extreme")) or said.has("when", "where")
    lead = int((bool(said.ends) and is_summary) or not (reads_attribute or is_measured))
    is_said_twice = any(len(said.spells(verb_of(chain.relation).split()[0])) > 1 for chain in chains)
    is_returned = any(key.startswith(("mutual", "recipro")) for key in said.keys) or said.has(
        "back", "return"
    )
    is_returned &= not said.ends[1:] and not said.has("through", "way")
    return {
        **dict.fromkeys(("direct", "route"), lead),
        "returned": lead + 3 * is_returned,
        **dict.fromkeys(("two steps", "peers"), 2 * is_said_twice or lead),
        "loop": 2 * (said.has("back") and said.has("through")),
        "links": 2 * lead,
        "pieces": 2 * lead * said.has("connected", "disconnected", "unconnected", "separate"),
        "pairs": is_said_twice + 2 * is_returned,
        # Along mutual links, nearly everything can be reached.
        "every level": lead
        + said.has(*WAYS)
        - 2 * (is_mutual and not said.is_yes_or_no and not said.cues("reach")),
    }


def _may_walk(said: Mentioned, chains: list[Chain], reads_attribute: bool) -> bool:
    if not said.ends:
        return bool(chains)
    is_below = not said.ends[1:] and any(chain.is_hierarchy for chain in chains)
    if (
        said.asks_for("reach")
        or said.has("back", *WAYS)
        or is_below
        or (said.ends[1:] and said.has("from") and said.has("to"))
    ):
        return True
    return bool(chains) and (not reads_attribute or any(said.spells(c.relation) for c in chains))


def _is_about_links(said: Mentioned, chains: list[Chain], finds: list[str]) -> bool:
    if said.cues("sum", "mean", "quantity") or said.has("when", "times", "often"):
        return False
    graph = said.graph
    is_bare = not (graph.node_attributes or graph.edge_attributes or graph.relation_names[1:])
    is_named = any(said.spells(chain.relation) for chain in chains)
    if not said.ends:
        return (is_bare or (is_named and not said.cues("count", "extreme"))) and "links" in finds
    is_named = is_named or bool(said.kinds() and not graph.relation_names[1:])
    return is_bare or (is_named and not said.cues("extreme"))


def _by_name(said: Mentioned) -> str | None:
    """An algorithm that the question calls by its name, where that is no label of the graph."""
    graph = said.graph
    labels = {word for name in (*graph.type_names, *graph.node_attributes) for word in stems(name)}
    # "Between" has the stem of "betweenness".
    asked = stems(" ".join(key for key in said.keys if key != "between")) - labels
    return next(
        (
            find
            for find, name in FIGURES.items()
            if find not in ("links", "reach")
            and stems(name) <= asked
            and (find != "pieces" or _is_of_the_network(said))
        ),
        None,
    )


def _is_of_the_network(said: Mentioned) -> bool:
    """A product has components too."""
    return not said.ends and (said.asks_for("edge") or said.has("disconnected", "giant", "graph", "network"))


def _is_a_route(said: Mentioned) -> bool:
    return bool(said.cues("path")) or said.has("path", "paths", "route", "routes", "chain", "chains")


def _direct_at(said: Mentioned) -> int | None:
    places = (at for at, key in enumerate(said.keys) if key.removesuffix("ly") in ("direct", "immediate"))
    return max((at for at in places if not any(at in cue.span for cue in said.cues("reach"))), default=None)


def _is_direct(said: Mentioned) -> bool:
    at = _direct_at(said)
    return at is not None and said.keys[at + 1 :][:1] != ["or"] and not said.cues("reach")


def _of_two(said: Mentioned, is_deep: bool) -> list[str]:
    if _is_a_route(said) or said.gone:
        return ["route"]
    if said.is_yes_or_no:
        if (said.has("from") and said.has("to")) or said.has("between"):
            return ["route"]
        if _is_direct(said):
            return ["direct", "table"]
        return ["every level"] if is_deep else ["every level", "direct", "table"]
    if said.has("from") and said.has("to") and not said.has("both"):
        return ["route", "table"]
    if said.has("if"):
        return ["cut off", "route", "table"]
    if _is_direct(said):
        return ["direct", "table"]
    if said.has("both") or said.cues("same") or said.negations:
        return ["every level"] if is_deep else ["direct", "every level", "meeting", "table"]
    return ["route", "direct", "every level", "meeting", "table"]


def _of_one(said: Mentioned, is_deep: bool, is_mutual: bool) -> list[str]:
    cut = (
        ["cut off"]
        if (is_mutual and said.has("if", "without", "when"))
        or said.has("cut", "disconnected", "isolated", "unreachable")
        else []
    )
    if any(cue.tests for cue in said.cues("reach")) or (said.has("within") and said.literals):
        return ["every level"]
    if is_deep and any(cue.start < (_direct_at(said) or 0) for cue in said.negations):
        return ["beyond"]
    # To suppose something of a node is to ask what follows from it, however far.
    if is_deep or (said.keys[0] == "if" and not _is_direct(said)):
        return ["every level", *cut]
    others = ["two steps", *["peers", "returned"] * (not is_mutual)]
    if (said.cues("peer") and not is_mutual) or (said.cues("same") and said.cues("extreme")):
        return ["peers"]
    if _is_direct(said):
        return ["direct", *others, "table"]
    return ["direct", *others, "every level", *cut, *["loop"] * said.has("back"), "table"]


def _of_all(conditions: Conditions, is_deep: bool, has_new_word: bool, reads_attribute: bool) -> list[str]:
    said = conditions.said
    if said.gone:
        return ["pieces", "cut off", "table"]
    graph = said.graph
    names = {*graph.node_attributes, *(EDGE_PREFIX + name for name in graph.edge_attributes)}
    attributes = {at for name in names - conditions.attributes for at in said.spells(name)}
    for cue in said.cues("extreme")[:1]:
        if cue.dimension not in (None, "size") or attributes & set(range(cue.start, cue.end + 3)):
            return ["table"]
        if is_deep or said.has(*WAYS):
            return ["reach"]
        if _is_direct(said) or not (has_new_word or said.has("connected")):
            return ["links", "table"]
        return ["links", "reach", "central", "broker", *GROUPINGS, "table"]
    if reads_attribute or said.cues("sum", "mean") or said.asks_for("each") or said.has("each"):
        return ["table"]
    is_open = has_new_word and not conditions.on_answers("")
    splits = is_open and conditions.on_links in ([], [(">", 0)])
    return [
        *["links"] * bool(conditions.on_links and not is_deep),
        *GROUPINGS * (is_open and bool(said.cues("count"))),
        *["weak", "pairs", "triangles"] * (splits and not said.cues("count", "not")),
        *["loop"] * (splits and said.is_yes_or_no),
        "table",
    ]
