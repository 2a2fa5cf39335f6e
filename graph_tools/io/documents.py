"""Text files, or a table of passages, as a graph: passages, their documents, links and mentions."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.graph.build import Column, EdgeColumns, NodeColumns, counted
from graphwright.graph_tools.graph.node_rows import TEXT, plain
from graphwright.graph_tools.graph.texts import DOCUMENT, NAME, PART_OF, PASSAGE
from graphwright.graph_tools.io.contents import Contents, chosen_name
from graphwright.graph_tools.io.decoding import read_text, text_head
from graphwright.graph_tools.io.files import suffix_of
from graphwright.graph_tools.io.mentions import Mentions, key_of
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.tables import TABLE_SUFFIXES, read_table
from graphwright.graph_tools.progress import progress
from graphwright.graph_tools.search.pieces import split

_MARKDOWN = (".md", ".markdown", ".mdx")
_SUFFIXES = (*_MARKDOWN, ".txt", ".text", ".rst")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_TEXTS = ("text", "passage", "page_content", "content", "contents", "body", "abstract")
_IDS = ("id", "passage_id", "chunk_id", "pid", "doc_id")
_NAMESAKES = 10
"""A title that more documents than this have tells none of them apart."""

_FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"(?m)^(id|title):[ \t]*[\"']?(.*[^\s\"'])")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*[^\s#]#?)")
_LINK = re.compile(
    r"\[\[([^\[\]|#\n]{1,300})[^\[\]\n]{0,300}\]\]"
    r"|(?:\]\(|(?m:^)\[[^\]\n]{1,99}\]: )(?:<([^<>#\n]+)|([^\s()#<]+))"
)
_SENTENCE = re.compile(r"[^\W\d]{2}[,;:]? [^\W\d]+[.!?](?:\s|$)|[\u3002\u0964]")


@dataclass
class _Corpus:
    """The passages are the first nodes."""

    texts: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    names: list[str | None] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    edges: list[tuple[int, str, int]] = field(default_factory=list)
    titled: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, node_id: str, name: str | None, kind: str) -> int:
        self.ids.append(node_id)
        self.names.append(name)
        self.types.append(kind)
        return len(self.ids) - 1

    def contents(self, attributes: dict[str, Column], given: int) -> Contents:
        """The first `given` ids stay as they are, and a later one that is taken gets a mark."""
        titled = {key: nodes for key, nodes in self.titled.items() if len(nodes) <= _NAMESAKES}
        found, whole = Mentions(self.texts), {part: of for part, kind, of in self.edges if kind == PART_OF}
        for row, nodes in enumerate(
            found.titles(progress(self.texts, "Finding titles", len(self.texts)), titled)
        ):
            self.edges += [(row, "mentions", node) for node in nodes if node not in (row, whole.get(row))]
        headed = [f"{name or ''}\n{text}" for name, text in zip(self.names, self.texts, strict=False)]
        for name, rows in found.shared(headed).items():
            if key_of(name) not in titled:
                node = self.add(f"name:{name}", name, NAME)
                self.edges += [(row, "mentions", node) for row in rows]
        # People ask about documents, so each has its passages' links and mentions too.
        own = ((whole[row], kind, to) for row, kind, to in self.edges if row in whole and kind != PART_OF)
        self.edges += list(dict.fromkeys(own))
        taken = set(self.ids[:given])
        for row in range(given, len(self.ids)):
            while self.ids[row] in taken:
                self.ids[row] += "'"
            taken.add(self.ids[row])
        ids, rest = pa.array(self.ids, TEXT), len(self.ids) - len(self.texts)
        columns = {"text": pa.array([text or None for text in self.texts], TEXT), **attributes}
        padded = {
            name: pa.concat_arrays([c := plain(cells), pa.nulls(rest, c.type)])
            for name, cells in columns.items()
        }
        sources, targets = (
            ids.take(pa.array([edge[at] for edge in self.edges], pa.int64())) for at in (0, 2)
        )
        listed = NodeColumns(
            ids, pa.array(self.names, TEXT), pa.array(self.types, TEXT), padded, exact_ids=True
        )
        return Contents(
            listed, EdgeColumns(sources, targets, pa.array([edge[1] for edge in self.edges], TEXT)), True
        )


def fits(path: Path) -> bool:
    """A Markdown file, or a folder that is mostly prose and has no table at its top."""
    if not path.is_dir():
        return suffix_of(path) in _MARKDOWN
    tables = (file for file in path.iterdir() if suffix_of(file) in TABLE_SUFFIXES and file.name[0] != ".")
    return all(suffix_of(file) == ".txt" and not _is_table(file) for file in tables) and may_be(path)


def may_be(path: Path) -> bool:
    """For a source in which no edges were found."""
    if path.is_dir():
        files = [file for file in _files_in(path) if suffix_of(file) not in _PICTURES]
        return 2 * sum(map(_is_prose, files[:: len(files) // 200 + 1])) > len(files[:: len(files) // 200 + 1])
    with suppress(InputError):
        table = read_table(path, expected=[_TEXTS])
        if name := table.find(*_TEXTS):
            return any(len(str(cell).split()) > 5 for cell in table.columns[name][:20].to_pylist())
    return False


def read_documents(path: Path, options: ReadOptions) -> Contents:
    if not path.is_dir():
        is_text = suffix_of(path) in _SUFFIXES and not (suffix_of(path) == ".txt" and _is_table(path))
        return _read_files(path.parent, [path], options) if is_text else _read_table(path, options)
    if files := [file for file in _files_in(path) if suffix_of(file) in _SUFFIXES]:
        return _read_files(path, files, options)
    tables = [file for file in _files_in(path) if suffix_of(file) in TABLE_SUFFIXES and may_be(file)]
    if len(tables) != 1:
        raise InputError(
            f"{path}: there is no {', '.join(_SUFFIXES)} file in it. For a table of passages, name it."
        )
    return _read_table(tables[0], options)


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        yield from (
            file for name in sorted(files) if name[0] != "." and (file := Path(parent, name)).is_file()
        )


def _is_prose(file: Path) -> bool:
    if suffix_of(file) != ".txt":
        return suffix_of(file) in _SUFFIXES
    return not _is_table(file) and bool(_SENTENCE.search(text_head(file).decode()))


def _is_table(file: Path) -> bool:
    """Whether its first lines are all cells, or none of its lines ends a sentence."""
    lines = [line for line in text_head(file).decode().splitlines() if line.strip() and line[0] not in "#%"]
    if len(lines) < 2:
        return False
    parted = any(
        all(re.search(mark, line) for line in lines[:3]) for mark in (r"\S\t", r"[;|]\S|\D,\S|,[^\s\d]")
    )
    return parted or not any(map(_SENTENCE.search, lines))


def _read_table(path: Path, options: ReadOptions) -> Contents:
    table, corpus = read_table(path, expected=[_TEXTS], sheet=options.sheet), _Corpus()
    text, key = table.require(*_TEXTS), chosen_name(table.columns, options.id, _IDS, "passage's id")
    title = chosen_name(table.columns, options.name, ("title", "name", "heading"), "passage's title")
    ids = table.filled(key).to_pylist() if key else [str(row + 1) for row in range(len(table))]
    titles = table.columns[title].to_pylist() if title else [None] * len(table)
    corpus.texts = [cell or "" for cell in table.columns[text].to_pylist()]
    first: dict[str, int] = {}
    for row, (node_id, name) in enumerate(zip(ids, titles, strict=True)):
        if first.setdefault(node_id, row) != row:
            raise InputError(
                f"{table.where(row)}: an earlier passage has the {key} {node_id[:80]!r} too. "
                "Give each its own, or choose another column with --id-column."
            )
        corpus.add(node_id, name, PASSAGE)
    counts, documents = Counter(titles), {}
    for row, name in enumerate(titles):
        if name and name not in documents:
            documents[name] = row if counts[name] == 1 else corpus.add(f"document:{name}", name, DOCUMENT)
            corpus.titled[key_of(name)].append(documents[name])
        if name and counts[name] > 1:
            corpus.edges.append((row, PART_OF, documents[name]))
    note(path, f"each row is a passage, whose text is in {text!r}.")
    others = {name: table.typed(name) for name in table.columns if name not in (text, key, title)}
    return corpus.contents(
        {f"{n}_column" if n in ("id", "name", "type", "text") else n: c for n, c in others.items()}, len(ids)
    )


def _read_files(folder: Path, files: list[Path], options: ReadOptions) -> Contents:
    if options.id or options.name:
        raise InputError(f"{folder}: these are text files, so there is no column to choose.")
    corpus, documents, places = _Corpus(), {}, []
    for file in progress(files, "Reading"):
        place, text = file.relative_to(folder).as_posix(), read_text(file).decode()
        place = place.encode(errors="replace").decode()
        front = _FRONT_MATTER.match(text)
        fields = dict(_FIELD.findall(front[1])) if front else {}
        rest = re.sub(r"(?m)^(?:id|title):.*\n", "", front[1]) if front else ""
        text = text[front.end() :] if front else text
        first = _HEADING.match(text.lstrip("\n")) if suffix_of(file) in _MARKDOWN else None
        title = fields.get("title") or (first[2] if first and first[1] == "#" else _stem(place))
        documents[place] = fields.get("id", place), title
        sections = [*_sections(text, suffix_of(file) in _MARKDOWN), ("", rest)]
        parts = [(head, part) for head, whole in sections for part in split(_unheaded(whole, title, head))]
        for number, (heading, part) in enumerate(parts, 1):
            name = title if heading in ("", title) else f"{title}: {heading}"
            corpus.add(f"{documents[place][0]}#{number}", name, PASSAGE)
            corpus.texts.append(part)
            places.append(place)
    for node_id, count in Counter(given for given, _ in documents.values()).most_common(1):
        if count > 1:
            twins = [place for place, (given, _) in documents.items() if given == node_id]
            raise InputError(
                f"{folder}: {twins[0]} and {twins[1]} both have the id {node_id[:80]!r}. Change one."
            )
    nodes = {place: corpus.add(*document, DOCUMENT) for place, document in documents.items()}
    called: dict[str, int] = {}
    for place, node in nodes.items():
        corpus.titled[key_of(documents[place][1])].append(node)
        for name in (place, posixpath.splitext(place)[0], _stem(place), documents[place][1]):
            called.setdefault(name.casefold(), node)
    fences: dict[str, str] = {}
    for row, (place, text) in enumerate(zip(places, corpus.texts, strict=True)):
        if suffix_of(Path(place)) in _MARKDOWN:
            text, fences[place] = _without_code(text, fences.get(place, ""))
        linked = [
            called.get(wiki.strip().casefold()) if wiki else _linked(nodes, place, spaced or target)
            for wiki, spaced, target in _LINK.findall(text)
        ]
        corpus.edges.append((row, PART_OF, nodes[place]))
        corpus.edges += [(row, "links_to", n) for n in dict.fromkeys(linked) if n not in (None, nodes[place])]
    note(folder, f"{counted(len(files), 'document')}, in {counted(len(places), 'passage')}.")
    return corpus.contents({}, 0)


def _stem(place: str) -> str:
    return posixpath.splitext(posixpath.basename(place.removesuffix(".gz")))[0].replace("_", " ")


def _linked(nodes: dict[str, int], place: str, target: str) -> int | None:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(place), unquote(target))).lstrip("/")
    return nodes.get(path, nodes.get(f"{path}.md"))


def _unheaded(section: str, *named: str) -> str:
    """Without the opening headings that the passage's name repeats, unless they are all that it has."""
    rest = section.lstrip("\n")
    while (found := _HEADING.match(rest)) and found[2] in named and not _LINK.search(found[2]):
        rest = rest.partition("\n")[2].lstrip("\n")
    return rest if rest.strip() else section


def _fence_after(line: str, fence: str) -> str:
    """The marks of the code block that is open after this line, if one is."""
    if not (marks := _FENCE.match(line)):
        return fence
    return marks[1] if not fence else "" if marks[1].startswith(fence) else fence


def _without_code(text: str, fence: str) -> tuple[str, str]:
    """Code has no links. A block may go on into the next passage, so its fence is returned too."""
    lines = []
    for line in text.split("\n"):
        if not (fence := _fence_after(line, fence)):
            lines.append(re.sub(r"`[^`]*`", " ", line))
    return "\n".join(lines), fence


def _sections(text: str, is_markdown: bool) -> Iterator[tuple[str, str]]:
    """Each heading, with the text that it opens. A heading with nothing under it joins the next."""
    heading, lines, fence = "", list[str](), ""
    for line in text.split("\n"):
        fence = _fence_after(line, fence)
        if is_markdown and not fence and (found := _HEADING.match(line[:1000])):
            if any(earlier.strip() and not _HEADING.match(earlier[:1000]) for earlier in lines):
                yield heading, "\n".join(lines)
                lines = []
            heading = found[2]
        lines.append(line)
    yield heading, "\n".join(lines)
