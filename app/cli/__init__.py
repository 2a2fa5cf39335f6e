"""The `graphwright` command. Each command is one module, which imports what it needs only when it runs."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from contextvars import copy_context

from graphwright.cli import (
    ask,
    chat,
    classify,
    demo,
    doctor,
    evaluate,
    flow,
    importing,
    info,
    lessons,
    links,
    mcp,
    memory,
    replay,
    search,
    serve,
    teach,
)
from graphwright.cli.helping import Parser
from graphwright.cli.terminal import showing_messages, tell
from graphwright.cli.tracing import finish_tracing, watching_tracing
from graphwright.graph_tools.errors import GraphwrightError, InputError

COMMANDS = (
    demo,
    doctor,
    info,
    importing,
    ask,
    chat,
    search,
    replay,
    links,
    teach,
    lessons,
    classify,
    flow,
    memory,
    evaluate,
    serve,
    mcp,
)

_SETTINGS = (
    *("GRAPHWRIGHT_", "LANGSMITH_", "LANGCHAIN_", "HF_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "OLLAMA_"),
    *("AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("GOOGLE_GEMINI_", "PG"),
)


def main(argv: Sequence[str] | None = None) -> int:
    """0 when done, 2 for bad input or usage, and 1 for any other failure."""
    arguments = parse(sys.argv[1:] if argv is None else argv)
    with showing_messages(), watching_tracing():
        status = copy_context().run(_run, arguments)
        finish_tracing(status)
    return status


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = build_parser()
    if not argv:
        parser.exit(2, parser.format_help())
    arguments, left = parser.parse_known_args(argv)
    command: argparse.ArgumentParser = vars(arguments).pop("parser")
    if not left:
        return arguments
    # The command's own parser finds an optional argument that follows a flag, or else shows its own usage.
    names = command.prog.split()[1:]
    if list(argv[: len(names)]) != names:
        parser.error(f"unrecognized arguments: {' '.join(left)}")
    arguments = command.parse_intermixed_args(argv[len(names) :])
    del arguments.parser
    return arguments


def _run(arguments: argparse.Namespace) -> int:
    # The libraries leave over half a million objects, which make each full collection a long pause.
    gc.set_threshold(20_000)
    try:
        _read_dotenv()
        _share_reading(getattr(arguments, "encoding", None), getattr(arguments, "assume", None))
        status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
    except GraphwrightError as error:
        tell(f"graphwright: {error}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        tell("graphwright: interrupted.")
        return 130
    except BrokenPipeError:
        # The reader has seen enough. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        tell(f"graphwright: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        return 1
    return status


def build_parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = Parser(
        prog="graphwright",
        description="Language-model agents for your own graph, with answers that you can check.",
        epilog="Example:\n  graphwright demo",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"graphwright {version('graphwright')}")
        parser.exit()


def _share_reading(encoding: str | None, assume: list[str] | None) -> None:
    """Whoever saved the graph in one way has likely saved the questions, labels and events in it too."""
    if encoding or assume:
        from graphwright.graph_tools.io import options

        options.ASSUMED.set(options.known_assumptions(assume))
        if encoding:
            options.SPARE_ENCODING.set(options.known_encoding(encoding))


def _read_dotenv() -> None:
    """Only our own settings, and only from the working folder. The real environment wins."""
    from pathlib import Path

    if Path(".env").is_file():
        from io import StringIO

        from dotenv import dotenv_values

        from graphwright.graph_tools.io.decoding import read_text

        for name, value in dotenv_values(stream=StringIO(read_text(Path(".env")).decode())).items():
            if value and (name.startswith(_SETTINGS) or name.endswith("_API_KEY")):
                os.environ.setdefault(name, value)
