"""One model-written question of each kind that the operations are meant to express."""

import pytest

from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.query.results import answer_of

ANA, BO, ED = (f'retrieve("{node}")' for node in ("ana", "bo", "ed"))
FIRST, HARBOUR = 'retrieve("First Light")', 'retrieve("Harbour Songs")'
BY_ANA = f'neighbors({ANA}, "plays_on")'
SAMPLED = f'neighbors({FIRST}, "samples", "out")'
SHARING = f'tally(difference(neighbors({SAMPLED}, "samples", "in"), {FIRST}))'
SHARING_ALL = f'filter({SHARING}, comparison="=", value_of=count({SAMPLED}))'
PARTNERS = f'difference(neighbors({BY_ANA}, "plays_on"), {ANA})'
TOGETHER = f'intersect({BY_ANA}, neighbors({BO}, "plays_on"))'
NAMESAKES = 'filter(nodes("musician"), "name", "=", "Di Marsh")'
SAME_STYLE = 'filter(nodes("record"), "styles", "=", value_of=feature(retrieve("Automobile"), "styles"))'
LABELS_SAMPLED = f'neighbors(neighbors({BY_ANA}, "samples", "out"), "issued_by")'


def also(record, relation):
    return f'difference(neighbors(neighbors({record}, "{relation}"), "{relation}"), {record})'


KINDS = {
    "a number": (f'feature({FIRST}, "price")', ["10"]),
    "a list": (f'feature({FIRST}, "styles")', ["folk", "jazz"]),
    "a date": ('feature(retrieve("North Sound"), "founded")', ["1980-03-01"]),
    "a flag": (f'feature({HARBOUR}, "live")', ["True"]),
    "one hop": (f'neighbors({FIRST}, "issued_by")', ["North Sound"]),
    "links out": (f'degree({HARBOUR}, "samples", "out")', ["1"]),
    "links in": (f'degree({HARBOUR}, "samples", "in")', ["3"]),
    "a chain, counted": (f'count(neighbors({BY_ANA}, "issued_by"))', ["2"]),
    "the others on one item": (f'difference(neighbors({FIRST}, "plays_on"), {ANA})', ["Bo Lindqvist"]),
    "common to two": (
        f'intersect(neighbors({FIRST}, "plays_on"), neighbors(retrieve("Night Train 2"), "plays_on"))',
        ["Ana Núñez"],
    ),
    "joint work, counted": (f"count({TOGETHER})", ["2"]),
    "where joint work mostly goes": (f'most_common(neighbors({TOGETHER}, "issued_by"))', ["North Sound"]),
    "alike in two relations": (
        f"intersect({also(FIRST, 'plays_on')}, {also(FIRST, 'issued_by')})",
        ["Harbour Songs"],
    ),
    "alike in a relation and an attribute": (
        f'filter({also(FIRST, "plays_on")}, "medium", "=", value_of=feature({FIRST}, "medium"))',
        ["Night Train 2"],
    ),
    "all but its own": (
        f'difference(neighbors({also(FIRST, "plays_on")}, "issued_by"), neighbors({FIRST}, "issued_by"))',
        ["South Sound"],
    ),
    "more than n neighbours shared": (
        f'filter({SHARING}, comparison=">", value=1)',
        ["Night Train 2", "Embers"],
    ),
    "all neighbours shared": (f"count({SHARING_ALL})", ["2"]),
    "exactly the same neighbours": (
        f'filter(degree({SHARING_ALL}, "samples", "out"), comparison="=", value_of=count({SAMPLED}))',
        ["Night Train 2"],
    ),
    "a mean, with a value missing": (f'aggregate(feature({BY_ANA}, "price"), "mean")', ["15"]),
    "the commonest value": (f'most_common(feature({BY_ANA}, "medium"))', ["vinyl"]),
    "the commonest few of a list": (f'most_common(feature({BY_ANA}, "styles"), limit=2)', ["folk", "jazz"]),
    "the earliest": (f'top({BY_ANA}, "year", "ascending")', ["First Light"]),
    "the most linked to": (f'top(degree({BY_ANA}, "samples", "in"))', ["Harbour Songs"]),
    "the closest partner": (f"most_common({PARTNERS})", ["Bo Lindqvist"]),
    "the closest partner from a place": (
        f'most_common(filter({PARTNERS}, "city", "=", "lima"))',
        ["Cy Okafor"],
    ),
    "partners in a year": (
        f'count(difference(neighbors(filter({BY_ANA}, "year", "=", 1990), "plays_on"), {ANA}))',
        ["1"],
    ),
    "the busiest among those alike": (
        f'most_common(neighbors({SAME_STYLE}, "issued_by"))',
        ["South Sound"],
    ),
    "a namesake told apart": (
        f'neighbors(filter({NAMESAKES}, "city", "=", "Cork"), "plays_on")',
        ["Automobile", "Embers"],
    ),
    "all namesakes together": (f'count(feature({NAMESAKES}, "city"))', ["2"]),
    "found by a code": ('filter(nodes("record"), "serial", "=", 704.0)', ["Automobile"]),
    "found by a passage": ('filter(nodes("record"), "notes", "contains", "room 5 (up")', ["Embers"]),
    "introductions needed": (
        f'count(difference(intersect(shortest_path({BO}, {ED}, "plays_on"), nodes("musician")), {BO}))',
        ["3"],
    ),
    # Each label is one hop from one sampled record, so a tally would tie them.
    "the most reached over a long chain": (f"top(count_paths({LABELS_SAMPLED}))", ["South Sound"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_kind(studio, kind):
    text, answer = KINDS[kind]
    assert answer_of(studio, Interpreter(studio).run(parse(text))) == answer
