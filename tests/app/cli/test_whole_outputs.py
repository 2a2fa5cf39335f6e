import json
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.graph_tools.errors import InputError

SIZE = 100_500


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    (folder / "edges.csv").write_text("source,target\np0,p1\n")
    (folder / "nodes.csv").write_text("id,type,age\n" + "".join(f"p{n},person,{n}\n" for n in range(SIZE)))
    return folder


@pytest.mark.parametrize(
    ("command", "text", "line"),
    [
        ("sql", "SELECT id, age FROM person", "p{0},{0}"),
        ("run", 'nodes("person")', "p{0}"),
        ("run", 'feature(nodes("person"), "age")', "p{0},{0}"),
    ],
)
def test_out_holds_every_row(cli, people, command, text, line):
    assert cli(command, people, text, "--out", "all.csv")[0] == 0
    assert sorted(Path("all.csv").read_text().splitlines()[1:]) == sorted(map(line.format, range(SIZE)))


def test_json_holds_every_row_and_a_frame_is_never_silently_short(cli, people):
    query = "SELECT age FROM person ORDER BY 1"
    assert cli("sql", people, query, "--out", "all.json")[0] == 0
    saved = json.loads(Path("all.json").read_text())
    assert saved["table"] == {"columns": ["age"], "rows": [[n] for n in range(SIZE)], "total": SIZE}
    assert len(saved["answer"]) == SIZE
    with pytest.raises(InputError, match="100,000 of its 100,500 rows"):
        gw.to_frame(gw.sql(people, query))
