"""Text files, tables of passages and GraphRAG's indexes as graphs."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphwright as gw

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
PASSAGES = [
    {
        "id": "007",
        "title": "Grey Harbour (film)",
        "text": "Grey Harbour is a film by Ada Voss, shot in Tromsø.",
    },
    {"id": "7", "title": "Ada Voss", "text": "She was born in Bergen, and studied law."},
    {"id": "c", "title": "Cinema", "text": "A director of a film is often born to it."},
    {"id": "d", "title": "Fjords", "text": "The fjords near Tromsø are deep."},
    {"id": "e", "title": "Fjords", "text": "The water is cold all year."},
]


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def edges(graph):
    return sorted(" ".join(edge) for edge in graph.triples(np.arange(graph.edge_count)))


@pytest.mark.parametrize("format", ["documents", None])
def test_a_table_of_passages_keeps_its_ids_and_gains_mentions(tmp_path, format):
    written(tmp_path, {"p.jsonl": "\n".join(map(json.dumps, PASSAGES))})
    graph = gw.load(tmp_path / "p.jsonl", format=format)
    assert edges(graph) == [
        *("007 mentions 7", "007 mentions name:Tromsø", "d mentions name:Tromsø"),
        *("d part_of document:Fjords", "document:Fjords mentions name:Tromsø", "e part_of document:Fjords"),
    ]
    found = gw.search(graph, "Where was the director of Grey Harbour born?")["results"]
    assert {hit["id"] for hit in found[:2]} == {"007", "7"} and {hit["type"] for hit in found} == {"passage"}


def test_each_thing_that_a_question_names_is_followed_up(tmp_path):
    rows = [
        ("Winter Harbour Lights", "Winter Harbour Lights is a film whose director was Ada Voss."),
        ("Quill", "Quill is a comedy by Tomas Reyl."),
        ("Ada Voss", "She grew up in Bergen."),
        ("Tomas Reyl", "He grew up in Lyon."),
        *((f"Reel {n}", f"A film of winter lights, whose director is older than {n}.") for n in range(9)),
    ]
    written(tmp_path, {"p.tsv": "\n".join(map("\t".join, [("title", "text"), *rows]))})
    graph = gw.load(tmp_path / "p.tsv", format="documents")
    found = gw.search(graph, "Which film has the older director, Winter Harbour Lights or Quill?", 4)
    assert {hit["id"] for hit in found["results"]} == {"1", "2", "3", "4"}


def test_a_folder_of_notes_is_recognised(tmp_path):
    notes = {
        "a.md": "# Backups\n\n## Nightly\nSee [this](ops/my%20b.md#top).\n"
        "```\n# no heading\n```\n## Weekly\n[[c]]",
        "ops/my b.md": "---\nid: restore\ntitle: 'Restore Guide'\n---\nStop the server, and [go](../a.md).",
        "c.txt": "Ask first.\nThen read the restore guide, slowly.",
        "empty.md": "",
        ".git/x.md": "Hidden.",
    }
    graph = gw.load(written(tmp_path, notes))
    assert dict(zip(graph.ids.to_pylist(), graph.names.to_pylist(), strict=True)) == {
        **{"a.md": "Backups", "a.md#1": "Backups: Nightly", "a.md#2": "Backups: Weekly", "empty.md": "empty"},
        **{"c.txt": "c", "c.txt#1": "c", "restore": "Restore Guide", "restore#1": "Restore Guide"},
    }
    assert graph.node_attributes["text"][0].as_py().startswith("See [this]")
    assert [edge for edge in edges(graph) if "part_of" not in edge] == [
        *("a.md links_to c.txt", "a.md links_to restore", "a.md#1 links_to restore", "a.md#2 links_to c.txt"),
        *("c.txt mentions restore", "c.txt#1 mentions restore"),
        *("restore links_to a.md", "restore#1 links_to a.md"),
    ]


@pytest.mark.parametrize("table", ["edges.txt", "edges.csv"])
def test_tables_with_a_readme_are_still_tables(tmp_path, table):
    files = {table: "source,target\na,b\n", "README.md": "A graph.", "NOTES.md": "More.", "TODO.md": "No."}
    assert edges(gw.load(written(tmp_path, files))) == ["a linked_to b"]


def test_a_text_file_of_cells_with_sentences_is_no_document(tmp_path):
    files = {"edges.txt": "source\ttarget\twhy they met.\na\tb\tThey met at work.\n", "README.md": "A graph."}
    assert edges(gw.load(written(tmp_path, files))) == ["a linked_to b"]


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({"p.csv": "id,text\n1,a\n1,b\n"}, "p.csv", "line 3: an earlier passage has the id '1'"),
        ({"p.csv": "id,words\n1,a\n"}, "p.csv", "no column named text"),
        ({"a.md": "---\nid: x\n---\n", "b.md": "---\nid: x\n---\n"}, "", "a.md and b.md both"),
        ({"a.pdf": "x"}, "", "there is no .md"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, files, name, message):
    with pytest.raises(gw.InputError, match=message):
        gw.load(written(tmp_path, files) / name, format="documents")


def test_a_graphrag_index_is_read_whole():
    graph = gw.load(CASES / "graphrag-index")
    assert edges(graph) == [
        *("e1 linked_to e2", "e2 linked_to e3"),
        *("t1 mentions e1", "t1 mentions e2", "t1 mentions e3"),
    ]
    assert gw.sql(graph, "SELECT summary FROM community_report")["answer"] == ["The theme is lab security."]
    assert gw.graph_counselor(graph, "none").invoke("How many entities are there?")["answer"] == ["3"]
    assert not any("Not read" in note for note in graph.notes)


@pytest.mark.parametrize("prefix", ["", "output/create_final_"])
def test_graphrags_communities_and_documents_are_linked(tmp_path, prefix):
    tables = {
        "entities": [
            {"id": n, "title": n.upper(), "human_readable_id": 0, "text_unit_ids": ["t"]} for n in "ab"
        ],
        "relationships": [{"id": "r", "source": "A", "target": "B", "description": "A knows B."}],
        "text_units": [{"id": "t", "text": "A met B.", "document_ids": ["d"], "entity_ids": ["a"]}],
        "documents": [{"id": "d", "title": "diary.txt", "human_readable_id": "one", "text_unit_ids": ["t"]}],
        "communities": [
            {"id": "k0", "community": 0, "parent": -1, "entity_ids": ["a", "b"]},
            {"id": "k1", "community": 1, "parent": 0, "entity_ids": ["b"]},
        ],
        "community_reports": [{"id": "k1", "community": 1, "findings": [{"summary": "B is alone."}]}],
    }
    (tmp_path / "output").mkdir()
    for name, rows in tables.items():
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{prefix}{name}.parquet")
    assert not {"entity_ids", "document_ids", "parent"} & set((graph := gw.load(tmp_path)).node_attributes)
    assert edges(graph) == [
        *("a in_community k0", "a linked_to b", "b in_community k0", "b in_community k1"),
        *(
            "community_report:k1 reports_on k1",
            "k1 part_of k0",
            "t mentions a",
            "t mentions b",
            "t part_of d",
        ),
    ]


def test_code_has_no_links(tmp_path):
    code = "```\n" + "x = 1\n" * 400 + "[[b]]\n```\n"
    for name, text in {"a": f"{code}Not `[[b]]`, but [[c]].", "b": "Bees.", "c": "Cats."}.items():
        (tmp_path / f"{name}.md").write_text(text)
    assert gw.sql(tmp_path, "SELECT DISTINCT target FROM edges WHERE relation = 'links_to'")["answer"] == [
        "c.md"
    ]
