import gzip
import io
import random
import socket
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io import limits, load
from graphwright.graph_tools.io.cells import guarded, unguarded
from graphwright.graph_tools.io.tables import read_table
from graphwright.jobs.outputs import write_csv

GRAPHML = '<graphml><graph><node id="a"><data key="k">@</data></node></graph></graphml>'
HOLDERS = {
    "g.json": '{"nodes": [{"id": 1, "x": @}], "links": []}',
    "g.jsonl": '{"source": 1, "target": 2, "x": @}',
    "graph.json": '{"a_nodes": {"1": {"features": {"x": @}}}}',
    "g.graphml": GRAPHML,
    "g.gml": "graph [ node [ id 1 x @ ] ]",
    "g.ttl": "<a> <b> @ .",
}
NESTS = {"g.graphml": ("<a>", "</a>"), "g.gml": ("[ x ", " ]"), "g.ttl": ("[ <b> ", " ]")}


def opened(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load(folder / name)


@pytest.mark.parametrize("name", HOLDERS)
def test_nesting_is_limited(tmp_path, name):
    opening, closing = NESTS.get(name, ("[", "]"))
    assert opened(tmp_path, name, HOLDERS[name].replace("@", opening * 50 + "1" + closing * 50)).node_count
    assert opened(tmp_path, f"a{name}", HOLDERS[name].replace("@", f'"{"[" * 500}"')).node_count
    with pytest.raises(InputError, match="nested deeper than the limit of 64"):
        opened(tmp_path, name, HOLDERS[name].replace("@", opening * 50_000 + "1" + closing * 50_000))


@pytest.mark.parametrize("name", [*HOLDERS, "g.csv"])
def test_field_size_is_limited(tmp_path, monkeypatch, name):
    size = 5000 if name != "g.csv" else limits.MAX_FIELD
    monkeypatch.setattr(limits, "MAX_FIELD", size)
    with pytest.raises(InputError, match="longer than the limit"):
        opened(
            tmp_path, name, HOLDERS.get(name, "source,target\na,@\n").replace("@", f'"{"x" * (size + 1)}"')
        )


def test_a_gzip_bomb_is_refused_before_it_is_unpacked(tmp_path):
    with pytest.raises(InputError, match="over 500 times its size"):
        opened(tmp_path, "g.csv.gz", gzip.compress(b"a" * (8 << 20)) * 1000)


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 10_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        opened(tmp_path, "g.csv.gz", gzip.compress(b"a,b\n" * 3000))


def test_parquet_is_measured_before_its_text_is_spelt_out(tmp_path):
    cells = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 500_000])
    pq.write_table(pa.table({"source": cells, "target": cells}), tmp_path / "g.parquet", store_schema=False)
    with pytest.raises(InputError, match="unpacks to more than the limit of 16 GB"):
        load(tmp_path / "g.parquet")


def test_a_workbook_is_limited(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file)
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        opened(tmp_path, "g.xlsx", file.getvalue())
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", b" " * (65 << 20))
    with pytest.raises(InputError, match="over 500 times its size"):
        opened(tmp_path, "g.xlsx", file.getvalue())


def test_entities_are_refused_and_nothing_is_fetched(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        for entity in ('"text"', f'SYSTEM "{url}"', f'SYSTEM "{(tmp_path / "note.txt").as_uri()}"'):
            with pytest.raises(InputError, match="entities"):
                opened(
                    tmp_path, "g.graphml", f"<!DOCTYPE g [<!ENTITY e {entity}>]>{GRAPHML.replace('@', '&e;')}"
                )
        assert opened(tmp_path, "g.graphml", f'<!DOCTYPE graphml SYSTEM "{url}">{GRAPHML}').node_count == 1
        imports = f"@base <{url}> . <a> <http://www.w3.org/2002/07/owl#imports> <{url}> ."
        assert opened(tmp_path, "g.ttl", imports).edge_count == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_our_csv_is_safe_in_a_spreadsheet_and_reads_back_unchanged(tmp_path):
    rng = random.Random(0)
    cells = [
        "".join(rng.choices("''=+-@\t\n1.e,\"٣x", k=rng.randint(0, 5))) + rng.choice("1x'")
        for _ in range(5000)
    ]
    write_csv(tmp_path / "t.csv", ["id", "=b"], enumerate(cells))
    assert read_table(tmp_path / "t.csv", expected=[["id"]]).columns["=b"].to_pylist() == cells
    for cell in cells:
        assert unguarded(guarded(cell)) == cell
        if guarded(cell)[0] in "=+-@\t\n":
            float(cell)


def test_other_apostrophes_are_kept(tmp_path):
    (tmp_path / "t.csv").write_text("id\n'tis\n'-5\n'\n")
    assert read_table(tmp_path / "t.csv").columns["id"].to_pylist() == ["'tis", "'-5", "'"]
