"""How drafts are joined to one another, and how they are finished as counts, values or yes and no."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from graphwright.graph_tools.graph.build import DEFAULT_RELATION
from graphwright.graph_tools.graph.schema import EDGE_PREFIX
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.ranker.cues import LINK, Cue
from graphwright.graph_tools.ranker.drafts import Draft, Slot
from graphwright.graph_tools.ranker.mentions import SURE, Mention
from graphwright.graph_tools.ranker.moves import Moves

_CALLED_FOR = 0.2


def joins(moves: Moves, first: Draft, second: Draft) -> Iterator[Draft]:
    """Set operations on two drafts that account for different words. `second` is the one named later."""
    if not second.mentions or first.origin > second.origin >= 0 or not first.tokens.isdisjoint(second.tokens):
        return
    subtracts = first.slots and moves.question.cues_of("not", "other")
    if not first.mentions and not subtracts and not first.cues:
        return
    shared = {(slot.label, slot.direction, slot.depth) for slot in first.slots if slot.kind == "hop"}
    # In "made by A and B", one word calls for the hop from each name.
    own = tuple(slot for slot in second.slots if (slot.label, slot.direction, slot.depth) not in shared)
    both = Draft(
        first.program,
        first.slots + own,
        first.mentions | second.mentions,
        first.anchors + second.anchors,
        first.cues | second.cues,
        first.traits
        + tuple(t for t in second.traits if own or t not in ("only_route", "only_way"))
        + ("parallel",) * (len(own) < len(second.slots)),
        tuple(dict.fromkeys(first.asks + second.asks)),
        first.origin if first.mentions else second.origin,
        max(first.depth, second.depth),
        max(first.guesses, second.guesses),
    )
    starts = [mention.start for mention in second.mentions]
    bare = [draft for draft in (first, second) if draft.program.operation == "retrieve"]
    namesakes = any(len(mention.nodes) > 1 for draft in bare for mention in draft.mentions)
    on_edges = any(
        moves.fit[moves.row("attribute", EDGE_PREFIX + a)] >= 0.4 for a in moves.graph.edge_attributes
    )
    dated = bool(moves.graph.edge_attributes) and any(w.text == "date" for w in moves.question.words)
    may_pin = namesakes or on_edges or dated or moves.question.cues_of("yes_no")
    if first.mentions and len(bare) < 2 and (not bare or may_pin):
        common = both.then(
            call("intersect", first.program, second.program), "intersect", *("pinned",) * bool(bare)
        )
        # "What do A and B share?" asks for no more than this.
        shares = moves.free_cues(both, "same") if "parallel" in both.traits else []
        yield replace(common, cues=common.cues | set(shares))
    for cue in moves.free_cues(both, "or", "not", "other"):
        if cue.kind == "or" and first.mentions and first.origin < cue.start < min(starts) and len(bare) != 1:
            yield both.then(call("union", first.program, second.program), "union", cue=cue)
        elif cue.kind != "or" and first not in bare and first.origin < cue.start <= _reach(cue, second):
            negated = any(other.kind == "not" for other in second.cues)
            if (cue.kind == "not" or second in bare) and not negated:
                all_but = ("all_but",) * (not first.mentions and cue.kind == "not")
                yield both.then(
                    call("difference", first.program, second.program), "difference", *all_but, cue=cue
                )


def _reach(cue: Cue, excluded: Draft) -> int:
    """The last token at which a cue can rule a draft out. In "that X does not sell", it follows the name."""
    first = min(excluded.mentions, key=lambda mention: mention.start)
    return first.end + 2 if cue.kind == "not" and excluded.slots else first.start - 1


def endings(moves: Moves, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
    if draft.slots or draft.program.operation not in ("retrieve", "union"):
        yield draft
        yield from _summaries(moves, draft)
    if not len(nodes):
        return
    yield from _numeric_nodes(moves, draft, nodes)
    quantities = moves.free_cues(draft, "quantity")
    for attribute in moves.attributes(nodes):
        row = moves.row("attribute", attribute.name)
        counted = attribute.kind == "number" and moves.free_cues(draft, "count", "sum", "mean", "quantity")
        if moves.fit[row] < _CALLED_FOR and not counted:
            continue
        read = draft.then(
            call("feature", draft.program, attribute.name),
            slot=Slot("read", row, origin=draft.origin, depth=draft.depth),
        )
        read = replace(read, asks=(row,))
        if attribute.kind in ("number", "date"):
            read = replace(read, cues=read.cues | set(quantities))
        yield read
        for cue in moves.free_cues(draft, "yes_no") if attribute.kind == "boolean" else ():
            yield read.then(read.program, cue=cue)
        yield from _value_summaries(moves, read, attribute.kind, len(nodes))
    yield from _for_each(moves, draft, nodes)


def _for_each(moves: Moves, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
    """A count for each node of the type that "each" stands before."""
    question = moves.question
    if question.each is None or draft.program.operation != "nodes" or not draft.slots:
        return
    if question.affinity[draft.slots[0].label, question.each] >= 0.8:
        for cue in moves.free_cues(draft, "count"):
            for way in (way for way in moves.ways(draft, nodes) if way.slot.call_for(moves.fit) >= 0.8):
                slot = replace(way.slot, kind="degree")
                counts = draft.then(
                    way.apply("degree", draft.program), "count", "for_each", slot=slot, cue=cue
                )
                yield replace(counts, asks=(slot.label, *([] if slot.reached is None else [slot.reached])))


def relations(moves: Moves) -> Iterator[Draft]:
    """The relations that join two named nodes, where a word for a link is all else that the question has."""
    question = moves.question
    named = sorted((m for m in question.mentions if m.nodes and m.strength >= SURE), key=lambda m: m.start)
    rest = [w for w in question.words if not w.implied and not any(w.at in mention.span for mention in named)]
    if len(named) == 2 and len(rest) == 1 and not question.cues and re.fullmatch(LINK, rest[0].text):
        anchors = (named[0].nodes[0], named[1].nodes[0])
        program = call("relations_between", *map(moves.vocabulary.program_for, anchors))
        link = frozenset({Cue("link", rest[0].at, rest[0].at + 1)})
        yield Draft(program, mentions=frozenset(named), anchors=anchors, cues=link, traits=("path",))


def neighbourhood(moves: Moves) -> Iterator[Draft]:
    """All that a named node is joined to, where no relation is named and the graph has several."""
    question = moves.question
    named = [mention for mention in question.mentions if mention.nodes and mention.strength >= SURE]
    rest = [word for word in question.words if not word.implied]
    if len(named) != 1 or len(rest) != 1 or len(moves.graph.relation_names) < 2 or max(moves.fit) >= 0.85:
        return
    if not re.fullmatch("neighbou?rs?|adjacent", rest[0].text):
        return
    for node in named[0].nodes[:2]:
        program = call("neighbors", moves.vocabulary.program_for(node), None, "both")
        link = frozenset({Cue("link", rest[0].at, rest[0].at + 1)})
        draft = Draft(program, mentions=frozenset(named), anchors=(node,), cues=link, traits=("reach",))
        yield draft
        yield from _summaries(moves, draft)


def paths(moves: Moves) -> Iterator[Draft]:
    graph, question = moves.graph, moves.question
    named = [mention for mention in question.mentions if mention.nodes]
    asked = [name for name in graph.relation_names if moves.fit[moves.row("relation", name)] >= 0.4][:8]
    cues: list[Cue | None] = [*question.cues_of("path")]
    keys = {token.key for token in question.tokens}
    if keys & {"connected", "linked", "related", "connection"} and "both" not in keys:
        cues = cues or [None]
    for cue in cues:
        for first, second in permutations(named[:3], 2):
            if first.end > second.start:
                continue
            anchors = (first.nodes[0], second.nodes[0])
            start, end = (moves.vocabulary.program_for(node) for node in anchors)
            base = Draft(start, mentions=frozenset({first, second}), anchors=anchors)
            for relation in (None, *asked):
                slot = Slot("test", moves.row("relation", relation)) if relation else None
                path = base.then(
                    call("shortest_path", start, end, relation, _heading(moves, first, second, relation)),
                    "path" if cue else "path_unasked",
                    slot=slot,
                    cue=cue,
                )
                yield path
                for count in moves.free_cues(path, "count"):
                    yield path.then(call("count", call("difference", path.program, start)), cue=count)
                for yes_no in moves.free_cues(path, "yes_no"):
                    yield path.then(call("exists", path.program), "path_exists", cue=yes_no)


def _heading(moves: Moves, first: Mention, second: Mention, relation: str | None) -> str:
    """A path keeps to a directed graph's direction, unless the question gives its ends in no order.

    Along edges that never join end to end, as from actors to films, only a path that turns can be meant.
    """
    keys, chains = [token.key for token in moves.question.tokens], moves.vocabulary.chains
    joins = relation in chains if relation else sum(chain.share for chain in chains.values()) >= 0.1
    # Whether there is a way from one to another turns on the direction, if the edges' name has one.
    shapes, meant = moves.vocabulary.shapes, [relation] if relation else chains
    is_one_way = moves.graph.directed is None and bool(moves.question.cues_of("yes_no"))
    is_one_way &= not any(name == DEFAULT_RELATION or shapes[name].mutual for name in meant)
    if (
        not ((moves.graph.directed or is_one_way) and joins)
        or {"from", "to"}.isdisjoint(keys)
        or "direction" in keys
    ):
        return "both"
    if "from" in keys[first.end : second.start]:
        return "in"
    return "both" if {"connected", "linked", "related"} & set(keys) and "from" not in keys else "out"


def _numeric_nodes(moves: Moves, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
    """In a file of triples, numbers are nodes, and following a relation to them is reading an attribute."""
    if draft.program.operation != "neighbors":
        return
    _, relation, direction, _ = draft.program.arguments
    if direction == "out" and moves.vocabulary.shapes[relation].numeric:
        read = replace(draft, cues=draft.cues | set(moves.free_cues(draft, "quantity")))
        yield read
        for summary in _value_summaries(moves, read, "number", len(nodes)):
            # A number that two nodes share is one node here, so it would be added only once.
            adds = {"aggregate", "sum_of_all"}.intersection(summary.traits)
            if not adds or len(nodes.links[0].edges) == len(nodes):
                yield summary


def _summaries(moves: Moves, draft: Draft) -> Iterator[Draft]:
    for cue in moves.free_cues(draft, "count", "sum"):
        trait = "total_as_count" if cue.kind == "sum" else "soft_count" if cue.soft else "count"
        counted = draft.then(call("count", draft.program), trait, cue=cue)
        yield replace(counted, cues=counted.cues | set(moves.free_cues(draft, "sum")))
    for cue in moves.free_cues(draft, "yes_no"):
        # With both ends named, there is nothing to list.
        soft = cue.soft and "pinned" not in draft.traits
        asked = draft.then(call("exists", draft.program), "exists", *("soft_yes_no",) * soft, cue=cue)
        yield asked
        for link in moves.free_cues(draft, "link") if "pinned" in draft.traits else ():
            yield asked.then(asked.program, *("link_hop",) * min(2, draft.depth), cue=link)


def _value_summaries(moves: Moves, read: Draft, kind: str, size: int) -> Iterator[Draft]:
    counts = moves.free_cues(read, "count")
    for cue in counts:
        # "How many pages" asks for a number that is stored, and "how many colours" for one to be counted.
        program = read.program if kind == "number" else call("count", read.program)
        yield read.then(program, "stored_count" if kind == "number" else "count_values", cue=cue)
    if kind == "number" and size > 1 and not moves.free_cues(read, "sum", "mean"):
        every = any(
            token.key in ("all", "every", "everything", "together") for token in moves.question.tokens
        )
        if every and (moves.fit[read.slots[-1].label] >= 0.8 or moves.question.cues_of("quantity")):
            total = read.then(call("aggregate", read.program, "sum"), "sum_of_all")
            yield replace(total, cues=total.cues | set(counts))
    for cue in moves.free_cues(read, "sum", "mean") if kind == "number" else ():
        total = read.then(call("aggregate", read.program, cue.kind), "aggregate", cue=cue)
        yield replace(total, cues=total.cues | set(counts))
    for cue in (cue for cue in moves.free_cues(read, "extreme") if cue.rank == 1):
        if cue.rising and cue.dimension is None:
            yield read.then(
                call("most_common", read.program, cue.limit),
                f"common_{'text' if kind == 'text' else 'number'}",
                cue=cue,
            )
