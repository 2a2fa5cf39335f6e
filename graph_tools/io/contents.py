"""What every reader returns, and the column names that all formats share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns
from graphwright.graph_tools.graph.source_tables import SourceTable
from graphwright.graph_tools.graph.texts import matches_all
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ReadOptions

# Each list is in order of preference.
ID = ("id", "node_id", "node", "identifier", "entity_id", "vertex_id", "vertex", "uid", "uri", "key")
SPLIT = ("split", "train_mask", "val_mask", "test_mask")
NAME = ("name", "node_name", "display_name", "full_name")
TYPE = ("type", "node_type", "entity_type", "labelV", "kind")
RELATION = (
    *("relation", "relationship", "predicate", "rel", "relation_type", "relationship_type", "rel_type"),
    *("edge_type", "metaedge", "interaction", "type", "kind", "edge_label", "labelE", "label"),
)
ENDS = (
    *(("source", "target"), ("source_id", "target_id"), ("source_node", "target_node")),
    *(("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src_id", "dst_id"), ("source", "destination")),
    *(("head", "tail"), ("head_id", "tail_id"), ("subject", "object"), ("subject_id", "object_id")),
    *(("from_id", "to_id"), ("from_node", "to_node"), ("from_node_id", "to_node_id"), ("start_id", "end_id")),
    *(("node1", "node2"), ("node_a", "node_b"), ("id1", "id2"), ("origin", "destination")),
    *(("from", "to"), ("start_node", "end_node"), ("start", "end"), ("u", "v")),
)
SOURCE = tuple(dict.fromkeys(source for source, _ in ENDS))
TARGET = tuple(dict.fromkeys(target for _, target in ENDS))

_MOST, _NEARLY_ALL = 0.6, 0.9
_LONG = 30
_NAME_LENGTH = 100
_OTHER_NAMES = ("caption", "symbol", "code", "desc", "description")
_OPAQUE = r"^(\pL{0,2}[-_:]?\d+|[-\da-fA-F]{16,}|#\d+:\d+)$"
_ROLES = (
    *(("caller", "callee"), ("sender", "receiver"), ("sender", "recipient"), ("payer", "payee")),
    *(("follower", "followee"), ("follower", "followed"), ("citing", "cited"), ("parent", "child")),
    *(("from", "to"), ("source", "target"), ("src", "dst"), ("src", "dest"), ("source", "destination")),
    *(("origin", "destination"), ("origin", "dest"), ("upstream", "downstream")),
)
_OWN_KIND = {
    *("manager", "boss", "supervisor", "reports", "mentor", "parent", "mother", "father", "spouse", "friend"),
    *("infector", "infected", "referrer", "referred", "follows", "neighbor", "neighbour", "predecessor"),
}
PARTIES = {"user", "customer", "person", "member", "student", "author", "actor", "employee", "patient"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_MARKS = (("a", "b"), ("1", "2"))
_NO_ENDS = frozenset({"date", "time", "year", "day", "valid", "lat", "lon", "lng", "type", "port"})


@dataclass(frozen=True)
class Contents:
    nodes: NodeColumns | None
    edges: EdgeColumns
    directed: bool | None = None
    """None unless the source states it."""
    tables: tuple[SourceTable, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader chose or left unread, besides what it has told `notes.note`."""
    source_data: Mapping[str, pa.RecordBatch] = field(default_factory=dict)


def find_name(names: Iterable[str], usual: Iterable[str]) -> str | None:
    """The name that matches the earliest of the usual ones, ignoring case, spaces and punctuation."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(_fold(name), []).append(name)
    for wanted in usual:
        if found := spellings.get(_fold(wanted)):
            return wanted if wanted in found else found[0]
    return None


def paired_ends(names: Iterable[str]) -> list[tuple[str, str]]:
    """Names that differ only as an edge's two ends do: `person_a` and `person_b`, `caller` and `callee`."""
    spelled = {words_of(name): name for name in names if len(name) <= 100}
    return [
        (name, spelled[other])
        for words, name in spelled.items()
        for first, second in (*_ROLES, *_MARKS * (len(words) > 1))
        if first in words and _NO_ENDS.isdisjoint(words)
        if (other := tuple(second if word == first else word for word in words)) in spelled
    ]


def is_role(column: str) -> bool:
    """Whether a column's name says that it holds another of the row's own kind."""
    return not _OWN_KIND.isdisjoint(words_of(column))


def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", name[:1000].casefold())


def chosen_name(names: Iterable[str], chosen: str | None, usual: Iterable[str], role: str) -> str | None:
    """The column that the user chose for a role, which has to exist, or else one with a usual name."""
    names = list(names)
    if chosen is None:
        return find_name(names, usual)
    if found := chosen if chosen in names else find_name(names, [chosen]):
        return found
    shown = ", ".join(name[:40] for name in names[:20]) or "none"
    raise InputError(f"There is no column {chosen!r} to take each {role} from. The columns are: {shown}.")


def describe_nodes(
    ids: Column,
    names: Iterable[str],
    text: Callable[[str], Column],
    typed: Callable[[str], Column],
    options: ReadOptions,
) -> NodeColumns:
    """Nodes whose name, type and attributes come from the named columns, read as `text` or `typed`."""
    names = list(names)
    name = chosen_name(names, options.name, NAME, "node's name")
    kind = chosen_name(names, options.type, TYPE, "node's type")
    shown = [_filled(text(name))] if name else []
    if options.name is None and (not shown or shown[0].null_count):
        shown += _stand_ins(ids, [n for n in names if n not in (name, kind)], text, bool(name))
    elif title := find_name((n for n in names if n != kind), ["title"]):
        shown.append(_filled(text(title)))
    # A chosen column with another name, such as `title`, is still wanted under that name.
    taken = (name and find_name([name], NAME), kind)
    attributes: Mapping[str, Column] = {key: typed(key) for key in names if key not in taken}
    return NodeColumns(ids, pc.coalesce(*shown) if shown else None, text(kind) if kind else None, attributes)


def _stand_ins(ids: Column, names: list[str], text: Callable[[str], Column], has_name: bool) -> list[Column]:
    """What to call nodes that have no name, best first."""
    title, label = (find_name(names, [usual]) for usual in ("title", "label"))
    shown = [joined(map(text, parts))] if (parts := personal_name(names)) else []
    titles = [_filled(text(title))] if title else []
    if parts and title and not has_name:
        note("The nodes", "named by {!r} and {!r}, not {!r}. --name-column chooses.".format(*parts, title))
    if find_name(names, SPLIT):
        # Any other column could give away the class that is to be predicted.
        return shown + titles
    if label and _names_each_node(labels := _filled(text(label)), namesakes=label == "Label"):
        first = not titles or _are_tooltips(titles[0], labels)
        titles = [labels, *titles] if first else titles
    shown = [column for column in shown + titles if column.null_count < len(column)]
    if shown or not matches_all(ids[:1000], _OPAQUE):
        return shown
    others = [name for name in names if words_of(name)[-1:] == ("name",) or name in ("username", "hostname")]
    others += [name for usual in _OTHER_NAMES if (name := find_name(names, [usual])) and not has_name]
    for name in others:
        if _names_each_node(cells := _filled(text(name))) and matches_all(cells, f"^.{{1,{_NAME_LENGTH}}}$"):
            note("The nodes", f"named by {name!r}. --name-column chooses another.")
            shown.append(cells)
            if not cells.null_count:
                break
    return shown


def _are_tooltips(titles: Column, labels: Column) -> bool:
    """A drawing's `title` is shown on hovering. It has markup, repeats, or goes on from the label."""
    pairs = [
        (t, n) for t, n in zip(titles[:100].to_pylist(), labels[:100].to_pylist(), strict=True) if t and n
    ]
    wordy = all(re.search(r"<\w|\n", title) or title.startswith(label) for title, label in pairs)
    return wordy or len(pc.unique(titles)) < len(titles.drop_null()) * _NEARLY_ALL


def _filled(cells: Column) -> Column:
    blank = pc.equal(pc.utf8_trim_whitespace(cells.cast(pa.string())), "")
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def personal_name(names: Iterable[str]) -> list[str]:
    """The columns of a first and a last name, if there are both."""
    names = list(names)
    first = find_name(names, ("first_name", "given_name", "forename", "fname"))
    last = find_name(names, ("last_name", "family_name", "surname", "lname"))
    return [first, last] if first and last else []


def joined(columns: Iterable[Column], between: str = " ") -> Column:
    """Each row's cells as one text, or null if it has none."""
    cells = [column.cast(pa.string()).fill_null("") for column in columns]
    whole = pc.utf8_trim(pc.binary_join_element_wise(*cells, between), between)
    return pc.if_else(pc.equal(whole, ""), None, whole)


def _names_each_node(labels: Column, *, namesakes: bool = False) -> bool:
    """A label is a class, which must not leak into names, unless it plainly tells the nodes apart.

    Gephi's `Label` may have `namesakes`, and so may any long column: classes are far fewer than their nodes.
    """
    given = labels.drop_null()
    share = _MOST if namesakes or len(given) >= _LONG else _NEARLY_ALL
    distinct = len(pc.unique(given)) >= share * len(given) and len(given) > len(labels) / 2
    return distinct and not matches_all(given, r"^[-\d.]+$")
