"""The ways in which a draft can start and grow. Each is offered only when the question gives a reason."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphwright.graph_tools.graph.schema import EDGE_PREFIX, Attribute
from graphwright.graph_tools.query.program import Program, call
from graphwright.graph_tools.query.results import Nodes
from graphwright.graph_tools.ranker.comparing import Comparer
from graphwright.graph_tools.ranker.cues import Cue
from graphwright.graph_tools.ranker.drafts import CALLED_FOR, Draft, Slot, Way
from graphwright.graph_tools.ranker.english import KIN_SEXES, key_at
from graphwright.graph_tools.ranker.flags import ANY_DATE, Flag
from graphwright.graph_tools.ranker.mentions import SURE, Mention
from graphwright.graph_tools.ranker.peers import forks, peers
from graphwright.graph_tools.ranker.question import ParsedQuestion
from graphwright.graph_tools.ranker.reaches import members, reaches
from graphwright.graph_tools.ranker.vocabulary import LabelKind, Vocabulary

MAX_HOPS = 4
MAX_EDGES = 5_000_000
"""A hop that would touch more edges than this is left to a model or the user to ask for."""

_NAMESAKES = 6
_WAYS = 24


class Moves:
    def __init__(self, vocabulary: Vocabulary, question: ParsedQuestion) -> None:
        self.vocabulary, self.question, self.graph = vocabulary, question, vocabulary.graph
        self.fit = question.affinity.max(axis=1, initial=0).tolist()
        self.typed = len(self.graph.type_names) > 1
        self._anchored = any(mention.nodes and mention.strength > SURE for mention in question.mentions)
        self._most_guesses = 2 if question.cues_of("link") or len(question.words) < 3 else 1
        self._comparer = Comparer(vocabulary, question)
        self._small = self.graph.edge_count <= MAX_EDGES
        self._first_ways: dict[Program, list[Way]] = {}
        self._most_hops = min(MAX_HOPS, len(question.words) + 2)

    def starts(self) -> Iterator[Draft]:
        for mention in self.question.mentions:
            for node in mention.nodes[:_NAMESAKES]:
                asks = (self.row("type", self.graph.type_names[self.graph.node_types[node]]),)
                program = self.vocabulary.program_for(node)
                named = Draft(
                    program, mentions=frozenset({mention}), anchors=(node,), asks=asks, origin=mention.start
                )
                yield named
                yield from members(self.vocabulary, named) if self._small else ()
        quoted = {name for mention in self.question.mentions for name, _ in mention.values}
        for node_type in self.graph.schema.types:
            row = self.row("type", node_type.name)
            rows = [row, *(self.row("attribute", a.name) for a in node_type.attributes)]
            if (
                not self.typed
                or any(self.fit[r] >= 0.3 for r in rows)
                or quoted & {a.name for a in node_type.attributes}
            ):
                program = call("nodes", node_type.name if self.typed else None)
                yield Draft(program, (Slot("start", row),) * self.typed, traits=("from_all",), asks=(row,))

    def grow(self, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
        cues = self.free_cues(draft, "compare", "extreme", "not", "same")
        adrift = self._anchored and not draft.mentions and not draft.cues
        hops = draft.depth < self._most_hops and not adrift
        ways = self.ways(draft, nodes) if hops or cues else []
        if draft.program.operation == "retrieve":
            self._first_ways[draft.program] = [way for way in ways if self.fit[way.slot.label] >= CALLED_FOR]
        elif draft.program.operation == "neighbors":
            first = self._first_ways.get(draft.program.inputs[0], [])
            yield from forks(self.question, draft, first, self.free_cues(draft, "not", "or"))
        if hops:
            for way in ways:
                guesses = draft.guesses + (
                    way.slot.call_for(self.fit) < 0.15 and "only_way" not in way.traits
                )
                if guesses > self._most_guesses:
                    continue
                grown = draft.then(way.apply("neighbors", draft.program), *way.traits, slot=way.slot)
                asks = (way.slot.label, *([way.slot.reached] if way.slot.reached is not None else []))
                yield replace(grown, asks=asks, depth=draft.depth + 1, guesses=guesses)
            yield from peers(self.question, draft, ways, self.free_cues(draft, "same", "peer", "other"))
            yield from self._reaches(draft, ways)
        yield from self._by_value(draft, nodes)
        yield from self._by_type(draft, nodes)
        yield from self._by_sex(draft, nodes)
        yield from self._without_anchor(draft, nodes)
        if cues:
            yield from self._comparer.narrowed(draft, nodes, cues, self.attributes(nodes), ways)

    def _reaches(self, draft: Draft, ways: list[Way]) -> Iterator[Draft]:
        cues = self.free_cues(draft, "reach")
        near = any(test in (("<=", 1), ("<=", 2)) for cue in cues for test in cue.tests)
        if cues and draft.mentions and draft.depth < 2 and ways and (self._small or near):
            rows = [self.row("type", name) for name in self.graph.type_names]
            named = [row for row in rows if self.fit[row] >= 0.6]
            yield from reaches(self.vocabulary, self.question, draft, ways[:8], cues, named[:3])

    def _by_sex(self, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
        """ "Daughters" keeps the women among those just reached, if the graph knows the sex of them all."""
        last = draft.slots[-1] if draft.slots else None
        if last is None or last.kind != "hop" or last.sexed >= 0:
            return
        for word in self.question.words:
            wanted, token = KIN_SEXES.get(word.text.removesuffix("s")), self.question.tokens[word.at]
            if not wanted or word.implied or not (sexes := self.vocabulary.sexes):
                continue
            known = {sex: np.isin(nodes.members, sexes[sex].members).sum() for sex in sexes}
            early = token.key.startswith("grand") and [s.label for s in draft.slots[-2:-1]] != [last.label]
            if known[wanted] < sum(known.values()) == len(nodes) and not early:
                grown = draft.then(sexes[wanted].keep(draft.program))
                yield replace(grown, slots=(*draft.slots[:-1], replace(last, sexed=word.at)))

    def row(self, kind: LabelKind, name: str) -> int:
        return self.vocabulary.row[kind, name]

    def free_cues(self, draft: Draft, *kinds: str) -> list[Cue]:
        taken = {at for mention in draft.mentions for at in mention.span}
        return [
            cue
            for cue in self.question.cues_of(*kinds)
            if cue not in draft.cues and taken.isdisjoint(cue.span)
        ]

    def attributes(self, nodes: Nodes) -> list[Attribute]:
        schema = self.graph.schema
        found = schema.attributes_of(self.graph.types_of(nodes.members))
        if nodes.links and self.graph.edge_attributes:
            followed = {
                self.graph.relation_names[code] for code in self.graph.relations[nodes.links[0].edges[:1]]
            }
            on_edges = {a.name: a for r in schema.relations if r.name in followed for a in r.attributes}
            found += [replace(a, name=EDGE_PREFIX + a.name) for a in on_edges.values()]
        return found

    def ways(self, draft: Draft, nodes: Nodes) -> list[Way]:
        """The hops that lead somewhere, and those that the question calls for even though they do not."""
        graph, shapes = self.graph, self.vocabulary.shapes
        if graph.degrees[nodes.members].sum() > MAX_EDGES:
            return []
        leads_to: dict[tuple[str, str], list[str]] = {}
        for relation, direction, reached in graph.schema.ways_from(graph.types_of(nodes.members)):
            if relation not in self.vocabulary.twins:
                leads_to.setdefault((relation, direction), []).append(reached)
        live = self._live_ways(nodes)
        options = []
        for (relation, direction), types in leads_to.items():
            wanted = self.fit[self.row("relation", relation)] >= CALLED_FOR and (
                self.typed or not live.isdisjoint(self.vocabulary.companions.get((relation, direction), ()))
            )
            wanted = wanted or (
                self.typed
                and any(self.fit[self.row("type", t)] >= 0.6 for t in graph.schema.with_overlaps(types))
            )
            if (relation, direction) in live or wanted:
                options.append((relation, direction, types))
            leads = wanted or (relation, "out") in live or (relation, "in") in live
            if direction == "out" and shapes[relation].mutual and (relation, "in") in leads_to and leads:
                options.append((relation, "both", list(dict.fromkeys(types + leads_to[relation, "in"]))))
        options.sort(
            key=lambda o: (
                -max(
                    self.fit[self.row("relation", o[0])],
                    *(0.9 * self.typed * self.fit[self.row("type", t)] for t in o[2]),
                )
            )
        )
        routes: dict[str, list[int]] = {}
        for (relation, direction), types in leads_to.items():
            for reached in types if self.typed or (relation, direction) in live else ():
                routes.setdefault(reached, []).append(self.vocabulary.traffic[relation, direction, reached])
        both = {relation for relation, direction, _ in options if direction == "both"}
        if not graph.directed:
            options = [option for option in options if option[0] not in both or option[1] == "both"]
        ways = [way for option in options[:_WAYS] for way in self._typed_ways(draft, *option, routes)]
        if len(homes := graph.types_of(nodes.members)) == 1:
            sides = self.vocabulary.sides
            ways = [replace(w, home=homes[0]) if len(sides[w.relation, w.direction]) > 1 else w for w in ways]
        if len(live) == 1 and draft.mentions and not draft.depth and len(graph.relation_names) > 1:
            # A name such as a category leads one way only, so no word has to say which.
            return [replace(w, traits=("only_way",)) if w.relation == min(live)[0] else w for w in ways]
        return ways

    def _live_ways(self, nodes: Nodes) -> set[tuple[str, str]]:
        graph, live = self.graph, set()
        sample = nodes.members[:: max(1, len(nodes) // (60 if self.typed else 5000))]
        for direction in ("out", "in"):
            for code in np.flatnonzero(np.bincount(graph.relations[graph.edges_at(sample, direction)])):
                live.add((graph.relation_names[code], "both" if graph.directed is False else direction))
        return {way for way in live if way[0] not in self.vocabulary.twins}

    def _typed_ways(
        self, draft: Draft, relation: str, direction: str, types: list[str], routes: dict[str, list[int]]
    ) -> Iterator[Way]:
        slot = Slot("hop", self.row("relation", relation), None, direction, draft.origin, draft.depth)
        rarities = {
            t: max(0.0, 1 - self.vocabulary.traffic[relation, direction, t] / max(routes.get(t, [1])))
            for t in types
        }
        if len(types) > 1 or not self.typed:
            yield Way(relation, direction, None, replace(slot, rarity=min(rarities.values())), ())
        for reached in types if self.typed else ():
            row = self.row("type", reached)
            if len(types) == 1 or self.fit[row] >= 0.3 or self.question.cues_of("link"):
                traits = ("only_route",) * (len(routes[reached]) == 1) + ("narrowed",) * (len(types) > 1)
                yield Way(
                    relation,
                    direction,
                    reached if len(types) > 1 else None,
                    replace(slot, reached=row, rarity=rarities[reached]),
                    traits,
                )
        for other in sorted(self.graph.schema.with_overlaps(types) - set(types)):
            if self.fit[row := self.row("type", other)] >= 0.3:
                reaching = replace(slot, reached=row, rarity=min(rarities.values()))
                yield Way(relation, direction, other, reaching, ("narrowed",))

    def _by_value(self, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
        """Keeps the nodes that have a value that the question quotes, or a flag that it names."""
        attributes = self.attributes(nodes)
        negations: list[Cue | None] = [None, *self.free_cues(draft, "not")]
        for mention in draft.free(self.question.mentions):
            for name, value in mention.values:
                if all(a.name != name for a in attributes) or self._is_own_name(mention, name, nodes):
                    continue
                for cue in negations:
                    if cue is None or cue.start < mention.start:
                        program = call("filter", draft.program, name, "!=" if cue else "=", value)
                        slot = Slot("value", self.row("attribute", name), origin=mention.start)
                        yield replace(
                            draft.then(program, "by_value", slot=slot, cue=cue),
                            mentions=draft.mentions | {mention},
                        )
        for attribute in attributes:
            row = self.row("attribute", attribute.name)
            if self.fit[row] < CALLED_FOR or any(slot.label == row for slot in draft.slots):
                continue
            flag, is_opposite = self.vocabulary.flag(attribute.name), self._is_opposite(row)
            if flag and (attribute.kind == "boolean" or is_opposite or self._says_flag(row, flag)):
                for cue in negations:
                    program = flag.keep(draft.program, (cue is None) != is_opposite)
                    yield draft.then(
                        program, "by_flag", slot=Slot("test", row, origin=cue.start if cue else -1), cue=cue
                    )

    def _is_opposite(self, row: int) -> bool:
        """The question has "inactive" for the label `active`."""
        words = self.vocabulary.labels[row].content
        return any(t.key == no + w for t in self.question.tokens for w in words for no in ("in", "un", "non"))

    def _says_flag(self, row: int, flag: Flag) -> bool:
        """A column that is not boolean has other uses, so the question must spell it, and not as a date."""
        if flag.yes != ANY_DATE:
            return bool(self.fit[row] >= 0.8)
        said = [
            n
            for n, word in enumerate(self.question.words)
            if word.text.endswith("ed") and word.text in self.vocabulary.labels[row].words
        ]
        relations = self.question.affinity[: len(self.graph.relation_names), said]
        is_dated = any(
            w.text in ("date", "year") or self.question.cues_of("compare") for w in self.question.words
        )
        return bool(said and not is_dated and relations.max(initial=0) < 0.8)

    def _is_own_name(self, mention: Mention, attribute: str, nodes: Nodes) -> bool:
        """In "albums of Iron Maiden", the name is the artist's, though an album has it as its title."""
        kinds = set(self.graph.types_of(np.array(mention.nodes, dtype=np.int64)))
        own = set(self.graph.types_of(nodes.members))
        is_said = self.fit[self.row("attribute", attribute)] >= 0.8
        naming = key_at(self.question.tokens, mention.start - 1) in ("called", "named", "titled")
        return bool(kinds & own and kinds - own) and not is_said and not naming

    def _by_type(self, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
        """Where a node can have several types, keeps those that have a named one, or that lack it."""
        if not len(self.graph.other_types):
            return
        used = {row for slot in draft.slots for row in (slot.label, slot.reached)}
        for name in sorted(self.graph.schema.with_overlaps(self.graph.types_of(nodes.members))):
            if self.fit[row := self.row("type", name)] >= 0.6 and row not in used:
                for cue in (None, *self.free_cues(draft, "not")):
                    program = call("difference" if cue else "intersect", draft.program, call("nodes", name))
                    yield draft.then(
                        program, "by_flag", slot=Slot("test", row, origin=cue.start if cue else -1), cue=cue
                    )

    def _without_anchor(self, draft: Draft, nodes: Nodes) -> Iterator[Draft]:
        """A word such as "other" leaves out the start of a path that comes back to it."""
        cues = self.free_cues(draft, "other", "same", "peer")
        for anchor in draft.anchors if draft.slots and cues else ():
            if anchor in nodes.members:
                program = call("difference", draft.program, self.vocabulary.program_for(anchor))
                yield replace(draft.then(program, "others"), cues=draft.cues | set(cues))
