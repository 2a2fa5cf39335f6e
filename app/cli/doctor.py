"""`graphwright doctor` tries a model with a few tiny requests."""

from __future__ import annotations

import argparse
from dataclasses import asdict

from graphwright.cli import options
from graphwright.cli.terminal import json_line, one_line, show


def register(commands: options.Commands) -> None:
    summary = "try a model with a few tiny requests, and say what to change"
    parser = options.command(commands, "doctor", _run, summary, "doctor --model ollama:qwen3")
    parser.add_argument("--model", help="as for ask (default: GRAPHWRIGHT_MODEL, or local)")
    options.add_json(parser)


def _run(arguments: argparse.Namespace) -> int:
    from graphwright.agents.models import resolve_spec
    from graphwright.agents.models.checkup import check_up
    from graphwright.agents.models.failures import without_keys

    spec, findings = str(resolve_spec(arguments.model)), []
    if not arguments.json:
        show(f"Trying {without_keys(spec)}. Nothing of yours is sent.")
    for finding in check_up(spec):
        findings.append(finding)
        if not arguments.json:
            time = "" if finding.seconds is None else f"{finding.seconds:.1f} s"
            show(f"{finding.status:<7} {finding.check:<12} {time:>7}  {one_line(finding.text)}")
    works = all(finding.status != "failed" for finding in findings)
    if arguments.json:
        show(json_line({"model": without_keys(spec), "works": works, "checks": list(map(asdict, findings))}))
    else:
        show("It is ready to use." if works else "Mend what failed, and run this again.")
    return int(not works)
