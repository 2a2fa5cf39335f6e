"""Which walks a question may be asking for. Its form and the graph rule out most."""

from __future__ import annotations

from graphwright.agents.counselor.context import CounselorContext
from graphwright.agents.counselor.small.mentioned import Mentioned
from graphwright.agents.counselor.small.state import SmallState
from graphwright.graph_tools.query.guidance.chains import Chain
from graphwright.graph_tools.query.guidance.guide import stems
from graphwright.graph_tools.query.walks import FIGURES, GROUPINGS
from graphwright.graph_tools.ranker.coverage import best_fit

_NETWORK = 0.1
"""Where chains hold this share of the edges, even a question with no word for a walk may be about them."""
_NAMED = 0.8


def is_about_a_walk(said: Mentioned, context: CounselorContext) -> bool:
    chains = context.guide.chains
    if _by_name(said) in ("central", "broker") or (said.ends[1:] and said.cues("path")):
        return True
    return bool(chains and said.cues("reach")) or sum(chain.share for chain in chains) >= _NETWORK


def finds_for(
    said: Mentioned, relations: list[str | None], state: SmallState, context: CounselorContext
) -> list[str]:
    """ "table" stands for plain SQL."""
    if named := _by_name(said):
        return [named]
    if said.asks_for("cycle"):
        return ["loop"]
    chains = [chain for chain in context.guide.chains if chain.relation in relations]
    is_deep = bool(said.cues("reach")) or "in_time" in said.conditions(next(iter(relations), None), "loop")
    meanings = (
        max(term["fits"].items(), key=lambda pair: pair[1], default=("", 0)) for term in state["terms"]
    )
    reads_attribute = any(label.startswith("attribute ") and fit >= _NAMED for label, fit in meanings)
    if said.ends[1:]:
        finds = _of_two(said, is_deep)
    elif said.ends:
        finds = _of_one(
            said, is_deep, any(chain.returned == 1 or chain.relation in state["mutual"] for chain in chains)
        )
    else:
        finds = _of_all(
            said, is_deep, any(best_fit(term) < _NAMED for term in state["terms"]), reads_attribute
        )
    if "table" not in finds:
        return finds
    # A small model takes "table" too readily, so it is not offered where only links can be meant.
    if chains and not reads_attribute and _is_about_links(said, chains, finds):
        return finds[:-1]
    if not said.ends:
        return finds if chains else ["table"]
    is_below = not said.ends[1:] and any(chain.is_hierarchy for chain in chains)
    may_go_on = said.asks_for("reach") or is_below or (said.ends[1:] and said.has("from") and said.has("to"))
    if not may_go_on and (
        not chains or (reads_attribute and not any(said.spells(c.relation) for c in chains))
    ):
        return ["table"]
    return finds


def _is_about_links(said: Mentioned, chains: list[Chain], finds: list[str]) -> bool:
    if said.cues("sum", "mean", "quantity") or said.has("when", "times", "often"):
        return False
    graph = said.graph
    is_bare = not (graph.node_attributes or graph.edge_attributes or graph.relation_names[1:])
    if not said.ends:
        return is_bare and "links" in finds
    is_named = any(said.spells(chain.relation) for chain in chains) or bool(
        said.kinds() and not graph.relation_names[1:]
    )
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


def _is_direct(said: Mentioned) -> bool:
    places = (at for at, key in enumerate(said.keys) if key.removesuffix("ly") in ("direct", "immediate"))
    return any(said.keys[at + 1 :][:1] != ["or"] for at in places) and not said.cues("reach")


def _of_two(said: Mentioned, is_deep: bool) -> list[str]:
    if said.is_yes_or_no:
        if said.cues("path") or said.gone or (said.has("from") and said.has("to")) or said.has("between"):
            return ["route"]
        if _is_direct(said):
            return ["direct", "table"]
        return ["every level"] if is_deep else ["every level", "direct", "table"]
    if said.cues("path") or said.gone:
        return ["route"]
    if said.has("if"):
        return ["cut off", "route", "table"]
    if _is_direct(said):
        return ["direct", "table"]
    if is_deep and (said.has("both") or said.cues("same") or said.is_negated):
        return ["every level"]
    return ["route", "direct", "every level", "meeting", "table"]


def _of_one(said: Mentioned, is_deep: bool, is_mutual: bool) -> list[str]:
    cut = ["cut off"] if is_mutual or said.has("cut", "disconnected", "isolated", "unreachable") else []
    if any(cue.tests for cue in said.cues("reach")) or (
        said.has("within") and said.numbers(0, len(said.keys))
    ):
        return ["every level"]
    # To suppose something of a node is to ask what follows from it, however far.
    if is_deep or (said.keys[0] == "if" and not _is_direct(said)):
        return ["every level", *cut]
    if _is_direct(said):
        return ["direct", *["two steps"] * said.is_negated, "table"]
    return ["direct", "two steps", "every level", *cut, *["loop"] * said.has("back"), "table"]


def _of_all(said: Mentioned, is_deep: bool, has_new_word: bool, reads_attribute: bool) -> list[str]:
    if said.gone:
        return ["pieces", "cut off", "table"]
    graph = said.graph
    attributes = {at for name in (*graph.node_attributes, *graph.edge_attributes) for at in said.spells(name)}
    for cue in said.cues("extreme")[:1]:
        if cue.dimension not in (None, "size") or attributes & set(range(cue.start, cue.end + 3)):
            return ["table"]
        if is_deep:
            return ["reach"]
        if _is_direct(said) or not has_new_word:
            return ["links", "table"]
        return ["links", "reach", "central", "broker", *GROUPINGS, "table"]
    if reads_attribute or said.cues("sum", "mean") or said.asks_for("each") or said.has("each"):
        return ["table"]
    splits = has_new_word and not said.values and not said.cues("compare")
    return [
        *["links"] * bool(said.link_tests() and not is_deep),
        *GROUPINGS * (splits and bool(said.cues("count"))),
        *["weak"] * (splits and not said.cues("count", "not")),
        *["loop"] * (splits and said.is_yes_or_no),
        "table",
    ]
