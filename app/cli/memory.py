"""`graphwright memory`: look into, prune and move what the workflows have learnt."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show, tell
from graphwright.graph_tools.errors import InputError

if TYPE_CHECKING:
    from graphwright.agents.memory import Experience, Memory

_PREVIEW = 60


def register(commands: options.Commands) -> None:
    summary = "list, show, forget, export or import experience"
    parent = options.command(commands, "memory", None, summary, "memory list space/")
    actions = parent.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, run: options.Runner, summary: str, example: str = "") -> argparse.ArgumentParser:
        parser = options.command(actions, name, run, summary, f"memory {name} space/ {example}".strip())
        parser.add_argument("graph", metavar="GRAPH", nargs="?", help="the graph whose own memory is meant")
        parser.add_argument("--memory", metavar="DIR", help="a memory folder, instead of the graph's own")
        parser.add_argument("--task", help="only the entries of this task")
        options.add_json(parser)
        return parser

    action("list", _list, "list entries, one a line")
    showing = action("show", _show, "show entries in full", "--id 7f7640e5")
    forgetting = action("forget", _forget, "remove entries, a task or everything", "--id 7f7640e5")
    which = forgetting.add_mutually_exclusive_group()
    for parser in (showing, which):
        parser.add_argument("--id", nargs="+", action="extend", help="an entry's id, or the start of it")
    which.add_argument("--all", action="store_true", help="forget everything")
    exporting = action("export", _export, "write entries as JSON Lines", "--out saved.jsonl")
    exporting.add_argument("--out", metavar="FILE", help="where to write (default: stdout)")
    importing = action("import", _import, "add the entries of an export", "--from saved.jsonl")
    importing.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        required=True,
        help="an exported file, or another memory's folder",
    )


def _open(arguments: argparse.Namespace, *, may_be_new: bool = False) -> Memory:
    from graphwright.agents.memory.places import default_folder
    from graphwright.agents.memory.store import Memory
    from graphwright.graph_tools.addresses import is_address
    from graphwright.graph_tools.io import path_name

    if arguments.memory is not None:
        memory = Memory(arguments.memory)
        if not may_be_new and memory.folder and not memory.folder.exists():
            raise InputError(f"{arguments.memory}: no such memory folder.")
        return memory
    if not arguments.graph:
        raise InputError("Say which memory: give a GRAPH, or --memory DIR.")
    path = path_name(arguments.graph)
    if is_address(path) or Path(path).exists():
        return Memory(default_folder(path))
    # A graph that was since moved or deleted, or one from NetworkX that goes by this name.
    for folder in map(default_folder, (path, arguments.graph)):
        if folder.exists():
            return Memory(folder)
    raise InputError(f"{arguments.graph}: no such file or folder, and no memory under that name.")


def _chosen(entries: list[Experience], task: str | None, ids: list[str] | None = None) -> list[Experience]:
    """A task or an id that matches nothing is taken for a mistake."""
    tasks = sorted({entry.task for entry in entries})
    if task is not None:
        if task not in tasks:
            known = f"The tasks are {', '.join(map(repr, tasks))}." if tasks else "There are no entries."
            raise InputError(f"No entry has the task {task!r}. {known}")
        entries = [entry for entry in entries if entry.task == task]
    if ids is None:
        return entries
    found = {}
    for start in ids:
        matches = [entry for entry in entries if start and entry.id.startswith(start)]
        if len(matches) != 1:
            how_many = f"{len(matches):,} ids start" if matches else "No id starts"
            raise InputError(f"{how_many} with {start!r}. `graphwright memory list` gives them in full.")
        found[matches[0].id] = matches[0]
    return list(found.values())


def _list(arguments: argparse.Namespace) -> None:
    memory = _open(arguments)
    entries = _chosen(memory.all(), arguments.task)
    if arguments.json:
        for entry in entries:
            show(json_line({name: value for name, value in asdict(entry).items() if name != "data"}))
    else:
        for task, group in groupby(entries, lambda entry: entry.task):
            show(f"{one_line(task)}:")
            for entry in group:
                text = "" if entry.text == entry.key else _short(entry.text)
                show(f"  {entry.id}  {entry.created[:10]}  {_short(entry.key)}  {text}".rstrip())
    tell(f"{_count(len(entries))} in {memory.folder}")


def _show(arguments: argparse.Namespace) -> None:
    for entry in _chosen(_open(arguments).all(), arguments.task, arguments.id):
        if arguments.json:
            show(json_line(asdict(entry)))
            continue
        for name in ("id", "task", "key", "text", "bonus", "created"):
            show(f"{name + ':':9}{one_line(str(getattr(entry, name)))}")
        show(f"data:    {json.dumps(entry.data, indent=2, ensure_ascii=False)}\n")


def _forget(arguments: argparse.Namespace) -> None:
    if not arguments.id and arguments.task is None and not arguments.all:
        raise InputError("Say what to forget: --id ID, --task TASK, or --all for everything.")
    memory = _open(arguments)
    count = memory.forget(entry.id for entry in _chosen(memory.all(), arguments.task, arguments.id))
    show(json_line({"forgotten": count}) if arguments.json else f"Forgot {_count(count)}.")


def _export(arguments: argparse.Namespace) -> None:
    from graphwright.agents.memory.database import FILE
    from graphwright.agents.memory.exchange import export_records

    entries = _chosen(_open(arguments).all(), arguments.task)
    text = "\n".join(map(json_line, export_records(entries)))
    if arguments.out is None:
        show(text)
        return
    out = Path(arguments.out)
    if out.resolve().name == FILE:
        raise InputError(f"{out}: that is the name of a memory's own file. Export to another.")
    try:
        out.write_text(f"{text}\n", encoding="utf-8")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from None
    count = len(entries)
    show(json_line({"exported": count}) if arguments.json else f"Exported {_count(count)} to {out}.")


def _import(arguments: argparse.Namespace) -> None:
    from graphwright.agents.memory.database import FILE
    from graphwright.agents.memory.exchange import read_export
    from graphwright.agents.memory.store import Memory

    memory = _open(arguments, may_be_new=True)
    source = Path(arguments.file)
    if (source / FILE).is_file():
        other = Memory(source)
        places = {entry_id: place for place, entry_id in enumerate(other.ids_as_added())}
        entries = sorted(other.all(), key=lambda entry: places.get(entry.id, 0))
    else:
        entries = read_export(source)
    entries = _chosen(entries, arguments.task)
    replaced = len({entry.id for entry in entries} & {entry.id for entry in memory.all(arguments.task)})
    memory.restore(entries)
    if arguments.json:
        show(json_line({"imported": len(entries), "replaced": replaced}))
    else:
        show(f"Imported {_count(len(entries))} into {memory.folder}, replacing {replaced:,}.")


def _short(text: str) -> str:
    return one_line(text if len(text) <= _PREVIEW else f"{text[: _PREVIEW - 3]}...")


def _count(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"
