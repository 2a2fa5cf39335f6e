"""What holds for every command."""

import logging
import shlex
import subprocess
import sys
import warnings
from collections import defaultdict

import pytest
from commands import parsers

import graphwright as gw
from graphwright.cli import info, parse

PARSERS = parsers()


def test_help_imports_only_the_standard_library():
    script = """
import sys
before = set(sys.modules)
from graphwright.cli import main
try:
    main(["--help"])
finally:
    print(*{name.partition(".")[0] for name in set(sys.modules) - before}, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("usage: graphwright")
    assert set(done.stderr.split()) - sys.stdlib_module_names == {"graphwright"}


@pytest.mark.parametrize("command", PARSERS)
def test_help_has_an_example_of_this_command_that_parses(command):
    example = PARSERS[command].format_help().partition("Example:\n")[2].partition("\n")[0].strip()
    assert example.startswith(command)
    assert callable(parse(shlex.split(example)[1:]).run)


@pytest.mark.parametrize("command", [name for name, parser in PARSERS.items() if not parser._subparsers])
def test_help_leads_with_a_few_flags_and_leaves_none_out(command):
    first, _, rest = PARSERS[command].format_help().partition("\nmore options")
    assert first.count("\n  --") <= 9
    assert all(flag in first + rest for flag in PARSERS[command]._option_string_actions)


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    kinds = defaultdict(set)
    for parser in PARSERS.values():
        for action in parser._actions:
            assert action.help or not action.option_strings, f"{parser.prog} {action.option_strings}"
            number = action.type is not None and getattr(action.type, "__name__", "") not in ("Path", "lower")
            for flag in action.option_strings:
                kinds[flag].add((action.nargs == 0, action.nargs in ("*", "+"), number))
    assert [flag for flag, seen in kinds.items() if len(seen) > 1] == []


def test_a_question_may_follow_the_flags():
    assert vars(parse(["ask", "g", "--model", "none", "Why?"])) == vars(
        parse(["ask", "g", "Why?", "--model", "none"])
    )
    assert parse(["teach", "g", "--memory", "m", "solved.jsonl"]).solved == "solved.jsonl"


def test_bad_usage_shows_the_help_that_applies(cli):
    status, out, err = cli("flow", "seeds", "g", "--count", 1, "--bogus")
    assert (status, out) == (2, "") and "usage: graphwright flow seeds" in err and "--bogus" in err
    status, out, err = cli()
    assert (status, out) == (2, "") and "graphwright demo" in err


def test_main_leaves_logging_as_it_was(cli):
    def state():
        loggers = map(logging.getLogger, ("graphwright", "langsmith"))
        return [(list(logger.handlers), logger.level, logger.propagate) for logger in loggers]

    before = state()
    assert [cli("info", graph)[0] for graph in (gw.example("space"), "nowhere")] == [0, 2]
    assert state() == before


def test_a_librarys_warning_is_not_shown(cli, monkeypatch):
    monkeypatch.setattr(info, "_run", lambda _: warnings.warn("This will be removed.", FutureWarning, 1))
    monkeypatch.setattr(sys, "warnoptions", [])
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        assert cli("info", "g") == (0, "", "")
    assert not shown


def test_a_missing_extra_gives_the_command_that_installs_it(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    (tmp_path / "q.jsonl").write_text('{"question": "Who discovered Titan?"}\n')
    flags = "--questions", "q.jsonl", "--model", "none", "--scheduler", "inproc://unused"
    status, out, err = cli("ask", gw.example("space"), *flags)
    assert (status, out) == (2, "") and "pip install -e '/" in err and "[cluster]'" in err
