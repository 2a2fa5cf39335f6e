import json
import random
import re
from pathlib import Path

import pytest

from graphwright.graph_tools.errors import ProgramError
from graphwright.graph_tools.query.evidence import evidence_of
from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.graph_tools.query.program import MAX_DEPTH, MAX_LENGTH, call, parse
from graphwright.graph_tools.query.results import answer_of

TESTS = Path(__file__).parents[2]
TEXTS = ["", "plain", 'a "quoted", (text)=', "back\\slash\n\0", "日本 🙂", "nodes()", "\ud800"]


def random_program(rng, depth):
    operation = OPERATIONS[rng.choice(list(OPERATIONS) if depth else ["retrieve", "nodes"])]
    arguments = []
    for parameter in operation.parameters:
        plain = {"count": [1, 50], "value": [*TEXTS, 0, -7, 1e-9, 2.0, True, False]}
        if parameter.optional and rng.random() < 0.4:
            arguments.append(None)
        elif parameter.kind == "result":
            arguments.append(random_program(rng, depth - 1))
        else:
            arguments.append(rng.choice(parameter.choices or plain.get(parameter.kind, TEXTS)))
    return call(operation.name, *arguments)


def tree(program):
    return [program.operation, *(tree(a) if a in program.inputs else repr(a) for a in program.arguments)]


def test_text_round_trips():
    rng = random.Random(0)
    for _ in range(400):
        program = random_program(rng, 3)
        assert tree(parse(program.versioned)) == tree(parse(program.text)) == tree(program)


def test_damaged_text_is_a_program_or_a_program_error():
    rng, refused = random.Random(1), 0
    for _ in range(1000):
        text = random_program(rng, 2).text
        at = rng.randrange(len(text))
        try:
            program = parse(text[:at] + rng.choice(["", *'(),="\\[x1 ']) + text[at + rng.randint(0, 2) :])
        except ProgramError:
            refused += 1
        else:
            assert tree(parse(program.text)) == tree(program)
    assert refused > 500


def test_spacing_names_and_defaults_do_not_change_a_program():
    assert parse(' neighbors (\n of = nodes( ), direction="both", type=null ) ') == parse(
        "neighbors(nodes())"
    )


def test_version_1_programs_keep_their_text_and_their_answers(studio):
    lines = (TESTS / "fixtures" / "programs-v1.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        program = parse(case["program"])
        assert program.versioned == case["program"]
        assert answer_of(studio, Interpreter(studio).run(program)) == case["answer"], program.text


def test_the_manual_lists_every_operation_with_its_arguments():
    manual = (TESTS.parent / "docs" / "queries.md").read_text(encoding="utf-8")
    for name, operation in OPERATIONS.items():
        arguments = ", ".join(p.name + "?" * p.optional for p in operation.parameters)
        assert f"`{name}({arguments.replace('where?, through?, avoid?, in_time?, each?', '...')})`" in manual


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected an operation"),
        ("v2: nodes()", "version 2"),
        ("nodes() nodes()", "At character 9"),
        ("count(nodes()", 'expected "," or ")", but found the end'),
        ("retrieve('ana')", "text in double quotes"),
        ("retrieve()", "needs the argument text"),
        ("retrieve([[1]])", "At character 10"),
        ('open("file")', 'There is no operation "open". The operations are "retrieve"'),
        ('nodes(kind="a")', "takes the arguments type"),
        ('nodes("a", type="b")', "at most once"),
        ('count("ana")', "the result of another operation"),
        ("sort(nodes(), limit=0)", "above zero"),
        ('filter(nodes(), "year", "=", NaN)', "text, a number"),
        ('neighbors(nodes(), direction="up")', '"out", "in", "both"'),
        ('nodes("planet")', 'The types are "label", "musician", "record"'),
        ('neighbors(retrieve("ana"), "sings")', '"plays_on" (out, to record)'),
        ('neighbors(retrieve("ana"), "plays_on", "in")', '"plays_on" (out, to record)'),
        ('degree(retrieve("ana"), "samples")', '"plays_on" (out, to record)'),
        ('feature(retrieve("ana"), "price")', '"name", "id", "type", "city"'),
        ("neighbors(count(nodes()))", "needs a set of nodes"),
        ("tally(nodes())", "result of neighbors"),
        ("count_paths(nodes())", "result of neighbors"),
        ('aggregate(feature(nodes(), "city"), "sum")', "needs numbers"),
        ('filter(nodes(), "year", ">", "soon")', "are numbers"),
        ('filter(nodes(), "founded", ">", "soon")', "YYYY-MM-DD"),
        ('filter(nodes(), "year")', "exactly one of"),
        ('filter(nodes(), "year", ">", value_of=feature(nodes(), "year"))', "needs one value"),
    ],
)
def test_a_mistake_is_explained(studio, text, message):
    with pytest.raises(ProgramError, match=re.escape(message)):
        Interpreter(studio).run(parse(text))


def nested(depth):
    return "neighbors(" * (depth - 1) + 'retrieve("ana")' + ")" * (depth - 1)


def test_the_deepest_program_runs(studio):
    result = Interpreter(studio).run(parse(nested(MAX_DEPTH)))
    assert evidence_of(studio, result).total == studio.edge_count
    paths = Interpreter(studio).run(parse(f"count_paths({nested(MAX_DEPTH - 1)})"))
    assert min(paths.values.to_pylist()) > 2**63


@pytest.mark.parametrize(
    "text", [nested(MAX_DEPTH + 1), "count(" * 10_000, f'retrieve("{"x" * MAX_LENGTH}")'], ids=len
)
def test_larger_programs_are_refused(text):
    with pytest.raises(ProgramError, match="at most"):
        parse(text)
