"""Settles what each table is: its key, its references, the columns that name a row, and node or edge."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.source_tables import Reference
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.contents import find_name, paired_ends, personal_name
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.related.folders import whole_name
from graphwright.graph_tools.io.related.keys import foreign_keys, primary_key
from graphwright.graph_tools.io.related.table import RelatedTable
from graphwright.graph_tools.io.related.words import PREPOSITIONS, is_like_id, stem, subject, words

Tables = Mapping[str, RelatedTable]

_NAMING = ("name", "title", "label", "subject", "description", "detail")


def settle(tables: Tables) -> None:
    for table in tables.values():
        declared = table.key and all(column in table.data.columns for column in table.key)
        if table.key is None or (table.key and not (declared and table.is_unique(*table.key))):
            table.key = primary_key(table)
    found = foreign_keys(list(tables.values()))
    for table in tables.values():
        stated = found[table.table] if table.references is None else table.references
        stated = stated if table.is_ordered else _from_source_to_target(stated)
        complete = [whole for reference in stated if (whole := _completed(table, reference, tables))]
        table.references = list({repr(reference): reference for reference in complete}.values())
    references = [reference for table in tables.values() for reference in table.references or ()]
    referred = {reference["table"] for reference in references}
    for reference in references:
        if not (other := tables[reference["table"]]).key and other.is_unique(*reference["to"]):
            other.key = reference["to"]
    for table in tables.values():
        if table.is_relation is None:
            table.is_relation = _only_joins(table) and not _why_no_relation(table, tables, referred)
        elif table.is_relation and (cause := _why_no_relation(table, tables, referred)):
            raise InputError(
                f"The mapping makes {table.table!r} a relation, but {cause}. Give it a type instead."
            )
        table.name = ([] if table.is_relation else _naming(table)) if table.name is None else table.name
    usual = {name: _label(table) for name, table in tables.items()}
    taken = Counter([*usual.values(), *(name for name in tables if name != usual[name])])
    for name, table in tables.items():
        table.label = table.label or (usual[name] if taken[usual[name]] == 1 else name)
    _name_relations(list(tables.values()))


def _label(table: RelatedTable) -> str:
    """An export's `person_knows_person_0_0`, whose headings name the tables at its ends, is `knows`."""
    name = table.table if isinstance(table.data.path, str) else whole_name(table.table)
    ends = [reference["columns"][0].partition(".") for reference in table.references or ()]
    if table.is_relation and all(dot for _, dot, _ in ends):
        between = re.fullmatch("_(.+)_".join(re.escape(kind) for kind, _, _ in ends), name, re.IGNORECASE)
        return between[1] if between else name
    return name


def _from_source_to_target(references: list[Reference]) -> list[Reference]:
    """Whatever the order of the columns, a relation runs from `from_account` to `to_account`."""
    names = [column for reference in references for column in reference["columns"]]
    return (
        references[::-1] if len(references) == 2 and tuple(names[::-1]) in paired_ends(names) else references
    )


def _completed(table: RelatedTable, reference: Reference, tables: Tables) -> Reference | None:
    """A database spells names in any case, leaves keys implied, and may declare what is not there."""
    other = tables.get(reference["table"]) or tables.get(find_name(tables, [reference["table"]]) or "")
    if other is not None:
        columns, to = _own(table, reference["columns"]), _own(other, reference["to"] or other.key or [])
        if to and len(to) == len(columns) == len(reference["columns"]):
            return reference | {"columns": columns, "table": other.table, "to": to}
    note(
        table.data.path,
        f"{', '.join(reference['columns'])} gets no edges, "
        f"since {reference['table']!r} or its key is not among what was read.",
    )
    return None


def _own(table: RelatedTable, names: Sequence[str]) -> list[str]:
    known = table.data.columns
    return [found for name in names if (found := name if name in known else find_name(known, [name]))]


def referring(table: RelatedTable) -> set[str]:
    return {column for reference in table.references or () for column in reference["columns"]}


def _only_joins(table: RelatedTable) -> bool:
    """A table with its own id and columns is a thing, like an order, unless named after both ends.

    One that goes from a row to another of the same table, as a transfer does, is an edge all the same.
    """
    others = [column for column in table.data.columns if column not in referring(table)]
    has_id = len(table.key or ()) == 1 and (table.key or [""])[0] in others
    ends = [set(subject(reference["table"])) for reference in table.references or ()]
    if len(referring(table)) < sum(len(reference["columns"]) for reference in table.references or ()):
        return False
    if paired_ends(referring(table)) and all(end == ends[0] for end in ends):
        return True
    return not has_id or len(others) == 1 or all(end < set(subject(table.table)) for end in ends)


def _why_no_relation(table: RelatedTable, tables: Tables, referred: set[str]) -> str | None:
    """As edges, such a table's rows would not all be kept."""
    references = table.references or []
    if len(references) != 2:
        return f"that needs two references, and it has {len(references)}"
    if table.table in referred:
        return "another table refers to it"
    for reference in references:
        cells, other = table.codes(*reference["columns"]), tables[reference["table"]]
        keys = other.distinct(*reference["to"])
        if not pc.all(pc.is_in(cells, keys), min_count=0).as_py():
            return f"in some rows {', '.join(reference['columns'])} is empty or is not in {other.table!r}"
        if len(keys) < len(other.data) - other.codes(*reference["to"]).null_count:
            return f"{', '.join(reference['to'])} repeats in {other.table!r}"
    return None


def _naming(table: RelatedTable) -> list[str]:
    own, kind = (
        [column for column in table.data.columns if column not in referring(table)],
        subject(table.table),
    )

    def rank(column: str) -> float | None:
        *about, last = words(column) or ("",)
        short = "".join(about)
        if words(column) == kind:
            return 0.8
        if last not in _NAMING:
            glued = (
                last.endswith("name") and not about and "".join(kind).startswith(last.removesuffix("name"))
            )
            return 0.5 if glued else None
        ours = (
            not about
            or set(about) <= {*kind, "full", "long", "display", "official", "primary"}
            or "".join(kind).startswith(short)
        )
        if last != "name":
            return (
                _NAMING.index(last)
                if ours and (last in ("title", "label") or _tells(table, column, 1))
                else None
            )
        return 0.1 * len(about) if ours else 2.5 if _tells(table, column, 0.99) else None

    ranks = {
        column: found for column in own if (found := rank(column)) is not None and _is_text(table, column)
    }
    best = min(ranks, key=ranks.__getitem__, default=None)
    if (parts := personal_name(own)) and (best is None or ranks[best] > 0.5):
        return parts
    key = [column for column in table.key or () if column in own and not is_like_id(column)]
    if best or (len(key) == 1 and _is_text(table, key[0])):
        return [best] if best else key
    # In a list such as `airports(id, iata)`, what follows the id is what people call a row.
    first = [column for column in own if not is_like_id(column) and [column] != table.key][:1]
    is_list = not table.references and (len(own) == 2 or len(table.data) >= 10) and len(table.data) > 1
    return first if is_list and first and _is_wording(table, first[0]) else []


def _is_wording(table: RelatedTable, column: str) -> bool:
    """Whether each row has its own few words there."""
    starts = matches_all(table.text(column)[:200], r"^\pL")
    return bool(starts) and _tells(table, column, 1) and table.is_unique(column)


def _is_text(table: RelatedTable, column: str) -> bool:
    top = table.text(column).drop_null()[:200]
    lettered = pc.mean(pc.match_substring_regex(top, r"\pL").cast(pa.int8())).as_py() or 0
    return bool(lettered > 0.5 and pc.mean(pc.utf8_length(top)).as_py() < 150)


def _tells(table: RelatedTable, column: str, share: float) -> bool:
    """Whether it is short, and nearly tells the rows apart."""
    top = table.text(column)[:1000]
    short = (pc.max(pc.utf8_length(top)).as_py() or 0) <= 60
    return short and len(pc.unique(top).drop_null()) >= 0.9 * share * len(top)


def _name_relations(tables: Sequence[RelatedTable]) -> None:
    """`customerID` gives `has_customer`, and `reportsTo` gives `reports_to`."""
    labels = [table.label for table in tables]
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(
            f"Two tables are both called {twice!r}. Give each its own type or relation in a mapping."
        )
    for table in tables:
        taken = {*labels}
        for reference in table.references or ():
            if table.is_relation:
                reference.pop("relation", None)
                continue
            column = reference["columns"][0]
            about = stem(column) if len(reference["columns"]) == 1 else ()
            about = subject(reference["table"]) if len("".join(about)) < 3 else about
            verbal = len(about) > 1 and about[-1] in PREPOSITIONS
            name = _spelt(column, about) if verbal else "_".join(("has", *about))
            # `words` makes `movy` of both `movie` and `movies`.
            if name.endswith("y") and re.search(f"{about[-1][:-1]}ie(?!s)", column.lower()):
                name = f"{name[:-1]}ie"
            if stated := reference.get("relation"):
                if stated in taken:
                    raise InputError(
                        f"The mapping, at tables.{table.table}: the name {stated!r} is used twice."
                    )
                name = stated
            while name in taken:
                name = f"{name}_{sum(other.startswith(name) for other in taken if other) + 1}"
            taken.add(name)
            reference["relation"] = name


def _spelt(column: str, about: Sequence[str]) -> str:
    """The words as the column has them, and not in the singular."""
    spelt = (word + "s" * (f"{word}s" in column.lower()) for word in about)
    return "_".join(spelt)
