"""Opens a folder, a workbook or a database as related tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import SOURCE, TARGET, Contents, find_name
from graphwright.graph_tools.io.decoding import text_head
from graphwright.graph_tools.io.excel import Workbook, is_workbook
from graphwright.graph_tools.io.graph_files import parts_in, tables_in
from graphwright.graph_tools.io.graph_tables import EDGE_SHEETS, NODE_SHEETS, contents_of_tables, edge_names
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ROLES, ReadOptions, stating
from graphwright.graph_tools.io.related.building import contents_of
from graphwright.graph_tools.io.related.databases import Wanted
from graphwright.graph_tools.io.related.exact import match_keys, with_source_data
from graphwright.graph_tools.io.related.folders import Readers, readers_of
from graphwright.graph_tools.io.related.mapping import (
    Stated,
    as_stated,
    one_of,
    parse_mapping,
    with_column_names,
)
from graphwright.graph_tools.io.related.roles import settle
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.progress import log


def holds_related(path: Path, options: ReadOptions) -> bool:
    """Whether a folder or a workbook has several tables, none of them plainly a list of edges."""
    if options.mapping is not None:
        return True
    if options.sheet or any(getattr(options, role) for role in ROLES):
        return False
    if not path.is_dir():
        if not is_workbook(path):
            return False
        book = Workbook(path)
        sheets = book.filled_sheets() if book.sheets[1:] and not find_name(book.sheets, EDGE_SHEETS) else []
        listed = [sheet for sheet in sheets if book.has_header(sheet, edge_names(options))]
        return len(sheets) > 1 and len(listed) not in (1, len(sheets)) and not find_name(sheets, NODE_SHEETS)
    files = tables_in(path)
    if (
        len(files) < 2
        or parts_in(path)[1]
        or any(f.name.lower().startswith("edges.") for f in path.iterdir())
    ):
        return False
    tops = (re.findall(r"\w+", text_head(file).decode().partition("\n")[0]) for file in files)
    return not all(find_name(top, SOURCE) and find_name(top, TARGET) for top in tops)


def read_files(path: Path, options: ReadOptions) -> Contents:
    stated = _stated(options)
    readers = _readers(path, options)
    stated = _by_real_names(stated, readers)
    tables = []
    for name, read in readers.items():
        own = stated.get(name, {})
        if not own.get("skip"):
            with stating(replace(options, header=False) if "columns" in own else options):
                table = RelatedTable(name, read())
            tables.append(with_column_names(table, own["columns"]) if "columns" in own else table)
            _check_header(tables[-1], options)
    return _graph_of(tables, stated, str(path))


def read_hierarchy(path: Path, options: ReadOptions) -> Contents | None:
    """A lone table whose rows refer to each other, as employees do to their managers."""
    if options.sheet or any(getattr(options, role) for role in ROLES):
        return None
    try:
        tables = {name: RelatedTable(name, read()) for name, read in _readers(path, options).items()}
    except InputError:
        return None
    if len(tables) != 1:
        return None
    settle(tables)
    return contents_of(tables) if any(table.references for table in tables.values()) else None


def read_database(
    read: Callable[[Wanted], list[RelatedTable]], origin: str, options: ReadOptions
) -> Contents:
    stated, listed = _stated(options), []

    def wanted(name: str) -> bool:
        listed.append(name)
        return not stated.get(find_name(stated, [name]) or "", {}).get("skip")

    found = read(wanted)
    match_keys(found)
    # A view repeats what the tables hold, so it is for SQL alone, unless there is nothing else.
    tables = {t.table: t for t in found if not t.is_view} or {t.table: t for t in found}
    nodes, edges = (find_name(tables, names) for names in (NODE_SHEETS, EDGE_SHEETS))
    edges = edges or (next(iter(tables)) if len(tables) == 1 else None)
    ends = edges and all(tables[edges].data.find(*usual) for usual in edge_names(options))
    if edges and ends and set(tables) <= {nodes, edges} and not stated:
        contents = contents_of_tables(tables[nodes].data if nodes else None, tables[edges].data, options)
        return with_source_data(contents, found)
    if role := next((role for role in ROLES if getattr(options, role)), None):
        raise InputError(f"{origin} is read as related tables, so there is no {role} column. Use --mapping.")
    if not any(table.references for table in tables.values()):
        for table in tables.values():
            table.references = None
    stated = _by_real_names(stated, dict.fromkeys(listed))
    if name := next((name for name, own in stated.items() if "columns" in own), None):
        raise InputError(f"The mapping, at tables.{name}: `columns` is for a file with no header.")
    return with_source_data(_graph_of(list(tables.values()), stated, origin), found)


def _stated(options: ReadOptions) -> dict[str, Stated]:
    return {} if options.mapping is None else parse_mapping(options.mapping.text, options.mapping.path)


def _by_real_names(stated: Mapping[str, Stated], tables: Mapping[str, object]) -> dict[str, Stated]:
    return {one_of(tables, name, "The mapping: there is no table"): own for name, own in stated.items()}


def _readers(source: Path, options: ReadOptions) -> Readers:
    if is_workbook(source):
        book = Workbook(source)
        return {sheet: partial(book.table, sheet) for sheet in book.filled_sheets()}
    also = (".dat", ".tbl") if options.mapping else ()
    return readers_of(tables_in(source, also) if source.is_dir() else [source])


def _check_header(table: RelatedTable, options: ReadOptions) -> None:
    """A first row that starts with a number, above more numbers, is data."""
    first = next(iter(table.data.columns))
    below = table.data.columns[first][:1].to_pylist()
    if table.data.has_header and not options.header and first.isdecimal() and str(*below).isdecimal():
        raise InputError(
            f"{table.data.path}: the first row looks like data, not a header. "
            "Name the columns in a --mapping "
            f'file, with columns = ["id", ...] under [tables.{table.table}], or pass --header.'
        )


def _graph_of(found: list[RelatedTable], stated: Mapping[str, Stated], origin: str) -> Contents:
    tables = {table.table: table for table in found if table.data.columns}
    if skipped := [name for name, own in stated.items() if own.get("skip")]:
        note(origin, f"the mapping leaves out {', '.join(skipped)}.")
    if empty := [table.table for table in found if not table.data.columns]:
        note(origin, f"not read, for lack of columns: {', '.join(empty)}.")
    for name, table in tables.items():
        as_stated(table, stated.get(name, {}), tables)
    settle(tables)
    if len(tables) > 1 and not any(table.references for table in tables.values()) and not stated:
        log.warning(
            "%s: no column was found to refer to another table, so there are no edges. "
            "`graphwright info --write-mapping FILE` gives a file in which to say which do.",
            origin,
        )
    return contents_of(tables)
