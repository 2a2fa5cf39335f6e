"""Values that grow within one expression, which DuckDB's own limit on memory does not count."""

import subprocess
import sys

import pytest

import graphwright as gw

GROWING = [
    "SELECT length(list_reduce(list_transform(range(40), lambda x: name), lambda a, b: a || a)) FROM moon",
    "SELECT list_transform(range(999), lambda x: list_transform(range(99), lambda y: "
    "list_transform(range(99), lambda z: [x + y + z + length(name)])))[1][1][1] FROM moon",
    "SELECT length(replace(s, 'x', s)) FROM (SELECT replace(s, 'x', s) s "
    "FROM (SELECT rpad(name, 200, 'x') s FROM moon))",
    "SELECT length(s.regexp_replace('.', s, 'g').regexp_replace('.', s, 'g')) "
    "FROM (SELECT rpad(name, 1000, 'x') s FROM moon)",
]
PROGRAM = """
import resource, sys
import graphwright as gw
from graphwright.graph_tools.query.sql import engine

engine.MEGABYTES, graph = 50, gw.load(gw.example("space"))
gw.sql(graph, "SELECT count(*) FROM moon")
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**31,) * 2)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for query in sys.argv[1:]:
    try:
        print(gw.sql(graph, query)["text"])
    except gw.InputError as error:
        print(error)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1000)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the address space is limited, in case the guard fails")
def test_a_growing_value_is_stopped_near_the_limit():
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM, *GROWING], capture_output=True, text=True, timeout=90
    )
    assert run.returncode == 0, run.stderr
    *said, megabytes = run.stdout.splitlines()
    assert said == ["The query needs more than the limit of 50 MB of memory."] * len(GROWING)
    assert int(megabytes) < 600


@pytest.mark.parametrize(
    "call",
    [
        "printf('%9999d', 1)",
        "printf('%1$-9999s', name)",
        "printf('%*d', 9999, 1)",
        "printf('%' || '9999d', 1)",
        "format('{:_>9999}', 1)",
        "format('{:{}}', 1, 9999)",
        "'%9999d'.printf(1)",
        "format('" + "{0}" * 101 + "', name)",
    ],
)
def test_a_format_states_its_widths_and_they_are_small(space, call):
    with pytest.raises(gw.InputError, match="states its format"):
        gw.sql(space, f"SELECT {call} FROM moon")


def test_everyday_formats_and_replacements_are_as_they_were(space):
    query = (
        "SELECT printf('In 2024: %05.1f%% 9999', 2.5), format('{{2024}} {:*>4}', 7), "
        "try(replace('5k', 'k', '000')::INT), "
        "regexp_replace('ab', '(.)', '\\1\\1', 'g'), replace(replace('ab', 'a', 'b'), 'b', NULL)"
    )
    assert gw.sql(space, "SELECT replace('a', 'a', 'b')")["answer"] == ["b"]
    assert gw.sql(space, query)["table"]["rows"] == [
        ["In 2024: 002.5% 9999", "{2024} ***7", 5000, "aabb", None]
    ]
