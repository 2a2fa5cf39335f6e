"""Every command's parser, by the words that name it."""

import argparse

from graphwright.cli import build_parser


def parsers(parser=None):
    parser = parser or build_parser()
    found = {parser.prog: parser}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                found |= parsers(inner)
    return found
