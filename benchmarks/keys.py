"""Saves each of Spider's SQLite files as plain CSV, and looks for its declared keys there."""

from __future__ import annotations

import argparse
import csv
import logging
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from people import lines_of

import graphwright as gw
from graphwright.graph_tools.io.related.databases import identifier

Key = tuple[str, ...]


def keys_of(graph: gw.Graph) -> set[Key]:
    """A key of several columns counts once for each."""
    return {
        (table["table"], own, reference["table"], theirs)
        for table in graph.tables
        for reference in table["references"]
        for own, theirs in zip(reference["columns"], reference["to"], strict=True)
    }


def save_as_csv(path: Path, folder: Path) -> bool:
    """Whether the database declares any foreign key."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        names = [name for (name,) in database.execute(listing)]
        for name in names:
            rows = database.execute(f"SELECT * FROM {identifier(name)}")
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([[column[0] for column in rows.description], *rows])
        return any(
            database.execute("SELECT 1 FROM pragma_foreign_key_list(?)", [n]).fetchone() for n in names
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public benchmark data")
    parser.add_argument("--part", choices=("tune", "check"), default="check")
    parser.add_argument(
        "--show", action="store_true", help="list the keys that were missed or are not declared"
    )
    arguments = parser.parse_args()
    logging.getLogger("graphwright").setLevel(logging.ERROR)
    spider = arguments.data / "spider"
    names = sorted({row["graph"] for row in lines_of(spider / f"{arguments.part}.jsonl")})
    declared = found = right = 0
    for name in names:
        path = spider / "graphs" / f"{name}.sqlite"
        with tempfile.TemporaryDirectory() as folder:
            opened = gw.load(path)
            truth = keys_of(opened) if save_as_csv(path, Path(folder)) else set()
            guessed = keys_of(gw.load(folder)) if len(opened.tables) > 1 else set()
        declared, found, right = declared + len(truth), found + len(guessed), right + len(truth & guessed)
        for key in sorted(truth ^ guessed) if arguments.show else ():
            print(name, "missed" if key in truth else "not declared", "{}.{} -> {}.{}".format(*key))
    print(
        f"{len(names)} databases opened. Of {declared} declared keys, {right} found ({right / declared:.1%})."
    )
    print(f"Of {found} keys found, {right / found:.1%} are declared.")


if __name__ == "__main__":
    main()
