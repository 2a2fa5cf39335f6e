"""Today's and the released manual's examples. Python blocks run, with no language model, and commands parse.

A Python block that needs a key or the reader's own files follows a line `<!-- not run: WHY -->`.
"""

import itertools
import re
import shlex
from pathlib import Path

import pytest

import graphwright as gw
from graphwright.agents.models import loading
from graphwright.cli import parse

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", ROOT / "app/examples/README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
BLOCK = re.compile(r"(<!-- not run: [^\n]*-->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_, *_PARTS = re.split(r"<!-- page: (.*) -->", (ROOT / "tests/fixtures/examples-0.2.0.txt").read_text())
RELEASED = {f"0.2.0/{page}": text for page, text in zip(_PARTS[::2], _PARTS[1::2], strict=True)}
EXAMPLES = PAGES | RELEASED
# Released flags that docs/upgrading.md withdraws.
WITHDRAWN = [("teach", "--model"), ("ask", "--model-weight")]
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")


def commands_in(text):
    """A synopsis is read with all its [optional] parts, once for each of its alter|natives."""
    for _, language, code in BLOCK.findall(text):
        for line in (
            code.replace("\\\n", " ").splitlines() if language in ("", "sh", "bash", "console") else ()
        ):
            for found in re.finditer(r"(?:^\s*(?:\$ |\w+=\S+ )*|&& |\| )graphwright (.*?)(?= &&|$)", line):
                words = WORD.findall(found[1])
                words = itertools.takewhile(lambda word: word[0] not in "#>|&" and word != "2>", words)
                choices = [
                    shlex.split(word) if word[0] in "\"'" else word.strip("[]").split("|")
                    for word in words
                    if word.strip("[]") != "..."
                ]
                for command in itertools.product(*choices):
                    yield ["1" if word in ("N", "K", "P", "W") else word for word in command]


def without_withdrawn(command):
    for name, flag in WITHDRAWN:
        if command[0] == name and flag in command:
            at = command.index(flag)
            command = command[:at] + command[at + 2 :]
    return command


def pages_with_python():
    """A released page is left out while today's page has the same blocks."""
    first = {}
    for page, text in EXAMPLES.items():
        if blocks := tuple(block for block in BLOCK.findall(text) if block[1] == "python"):
            first.setdefault(blocks, page)
    return list(first.values())


def test_commands_are_found_in_their_usual_forms():
    text = "```sh\nA=1 graphwright a|b 'x | y' [--n N ...] \\\n --o > f\npip x && graphwright c  # why\n```"
    expected = [["a", "x | y", "--n", "1", "--o"], ["b", "x | y", "--n", "1", "--o"], ["c"]]
    assert list(commands_in(text)) == expected


@pytest.mark.parametrize("page", [page for page, text in EXAMPLES.items() if any(commands_in(text))])
def test_commands_parse(page, capsys):
    for command in commands_in(EXAMPLES[page]):
        try:
            parse(without_withdrawn(command) if page in RELEASED else command)
        except SystemExit as stop:
            assert not stop.code, f"{shlex.join(command)}: {capsys.readouterr().err.splitlines()[-1]}"


@pytest.mark.parametrize(("name", "flag"), WITHDRAWN)
def test_a_withdrawn_flag_is_refused_and_not_ignored(name, flag):
    parse([name, "GRAPH", "x"])
    with pytest.raises(SystemExit, match="2"):
        parse([name, "GRAPH", "x", flag, "1"])


@pytest.mark.parametrize("page", pages_with_python())
def test_python_blocks_run(page, monkeypatch, tmp_path):
    def no_model(spec):
        assert spec == "none", f"{page} would use the model {spec}."

    monkeypatch.setattr(loading, "_named", no_model)
    monkeypatch.setenv("GRAPHWRIGHT_MODEL", "none")
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Path("app").symlink_to(ROOT / "app")
    names = {}
    for block in BLOCK.finditer(EXAMPLES[page]):
        if block[2] == "python":
            code = compile(
                "\n" * EXAMPLES[page].count("\n", 0, block.start(3)) + block[3], ROOT / page, "exec"
            )
            if not block[1]:
                exec(code, names)  # noqa: S102 (our own manual)


def test_the_reference_has_every_public_name():
    assert [name for name in gw.__all__ if not re.search(rf"`{name}[`(]", PAGES["docs/python.md"])] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_sections(page):
    for link, section in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", PAGES[page])):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists(), link
        if section:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], link
