import json
from pathlib import Path

import pytest

from graphwright.agents.memory import Memory, open_memory

EXPORT = Path(__file__).parents[2] / "fixtures" / "memory-v1.jsonl"
HEADER, FIRST, SECOND = EXPORT.read_text().splitlines()

pytestmark = pytest.mark.usefixtures("embedded")


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_import_list_show_and_forget(cli, space):
    assert cli("memory", "list", space.name)[:2] == (0, "")
    assert cli("memory", "import", space.name, "--from", EXPORT)[0] == 0
    assert records(cli("memory", "export", space.name)[1]) == records(EXPORT.read_text())
    memory = open_memory(space)
    entry = memory.search("ask", "Moon", 1)[0][0]
    assert entry.id in cli("memory", "list", space.name)[1]
    assert [r["key"] for r in records(cli("memory", "list", space.name, "--task", "flow", "--json")[1])] == [
        "fit"
    ]
    assert (
        records(cli("memory", "show", space.name, "--id", entry.id[:6], "--json")[1])[0]["data"] == entry.data
    )
    for slip in ([], ["--task", "aks"], ["--task", ""], ["--id", ""], ["--id", entry.id, "nothing"]):
        assert cli("memory", "forget", space.name, *slip)[0] == 2
    assert len(memory.all()) == 2
    assert cli("memory", "forget", space.name, "--id", entry.id)[1] == "Forgot 1 entry.\n"
    assert records(cli("memory", "forget", space.name, "--all", "--json")[1]) == [{"forgotten": 1}]
    assert memory.all() == []


def test_odd_text_stays_text_and_survives_a_round_trip(cli):
    odd = "a\x1b[2J\u2028\0\r\n\ufeff'; é"
    entry = Memory("a").add(odd, odd, odd, {odd: [odd, "\ud800"]}, -0.1)
    for action in ("list", "show", "export"):
        status, out, _ = cli("memory", action, "--memory", "a")
        assert status == 0 and "\x1b" not in out
    assert cli("memory", "export", "--memory", "a", "--out", "a/memory.sqlite")[0] == 2
    assert cli("memory", "export", "--memory", "a", "--out", "saved.jsonl")[0] == 0
    for replaced in (0, 1):
        out = cli("memory", "import", "--memory", "b", "--from", "saved.jsonl", "--json")[1]
        assert json.loads(out) == {"imported": 1, "replaced": replaced}
    assert Memory("b").all() == [entry]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "is empty"),
        ([FIRST, SECOND], "line 1: this is not the header"),
        ([HEADER.replace('"version": 1', '"version": 2'), FIRST, SECOND], "Upgrade"),
        ([HEADER, FIRST], "the file holds 1"),
        ([HEADER, FIRST, SECOND[:-5]], "line 3: this is not JSON"),
        ([HEADER, FIRST, "[" * 100_000], "line 3: this is not JSON"),
        ([HEADER, FIRST, FIRST], "line 3: line 2 has the same"),
        ([HEADER, FIRST, SECOND.replace("0.5", "NaN")], "line 3: An experience's data"),
        ([HEADER, FIRST, SECOND.replace("0.5", "[" * 200 + "]" * 200)], "100 deep"),
        ([HEADER, FIRST, SECOND.replace("bonus", "bonsu")], "'bonsu' is not"),
        ([HEADER, FIRST, SECOND.replace('"created": "', '"created": "x')], "must be a time"),
    ],
)
def test_a_bad_import_writes_nothing(cli, lines, message):
    Path("bad.jsonl").write_text("\n".join(lines))
    status, _, err = cli("memory", "import", "--memory", "m", "--from", "bad.jsonl")
    assert status == 2 and "bad.jsonl" in err and message in err
    assert not Path("m").exists()


def test_finding_the_memory(cli):
    for nowhere in ([], ["missing.csv"], ["--memory", "missing"], ["--memory", ""]):
        assert cli("memory", "list", *nowhere)[0] == 2
    Path("unreadable.csv").write_bytes(b"\0")
    assert cli("memory", "import", "unreadable.csv", "--from", EXPORT)[0] == 0
    Path("unreadable.csv").unlink()
    assert len(records(cli("memory", "list", "unreadable.csv", "--json")[1])) == 2
