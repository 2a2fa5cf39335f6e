"""Replies for a scripted Graph Counselor team. They prove wiring, never quality."""

import re
from contextlib import contextmanager
from dataclasses import replace

from langchain_openai import ChatOpenAI
from standins import FunctionModel, openai_server, role_of

import graphwright as gw
from graphwright.agents.counselor.small import SMALL
from graphwright.agents.models.base import Reply, Usage
from graphwright.api.counselor import counselor_context
from graphwright.api.settings import ModelSettings
from graphwright.graph_tools.query.operations import OPERATIONS
from graphwright.workflows.counselor.graph import build

THOUGHT = {"needed": "The next hop."}
ACCEPT = {"check": "The path fits.", "correct": True}
REJECT = {"check": "That is the wrong relation.", "correct": False}
REFLECTION = {"recap": "We want the finder.", "analysis": "We took orbits.", "refinement": "Take discovered."}


def planning(kind="continue", handle=None, **details):
    decision = {"kind": kind, **details, **({"handle": handle} if handle else {})}
    return {"plan": "Follow the path.", "decision": decision}


def op(operation, **arguments):
    return {"operation": operation, **{p.name: None for p in OPERATIONS[operation].parameters}, **arguments}


def doing(*calls):
    return {"calls": list(calls)}


def querying(query="", *inputs, action="answer", assumptions=()):
    return {
        "note": "As follows.",
        "action": action,
        "inputs": [*inputs],
        "query": query,
        "assumptions": [*assumptions],
    }


def judging(verdict="accept", check="It fits."):
    return {"check": check, "verdict": verdict}


FINDER_QUERY = querying("SELECT source_name FROM discovered WHERE target_name = 'Titan'")


def small_model(*replies, odds=-9, walk="table", way=None):
    """A stand-in for the local model, which gives these replies in order.

    `odds` are those of its Yes, when it is asked whether a word means a field. `walk` is the walk that it
    prefers, and `way` is a pattern for the fact that it answers from, such as "A fills .".
    """
    left = [
        {"query": reply, "logprobs": [-0.01] * 9} if isinstance(reply, str) else reply for reply in replies
    ]

    class Small(FunctionModel):
        def write(self, prompt, schema, **options):
            if "first" in schema["properties"] and not (left and "first" in left[0]):
                return Reply({"first": "leads to"}, Usage(1, 10, 5))
            self.prompts.append(prompt)
            self.schemas.append(schema)
            return Reply(left.pop(0), Usage(1, 10, 5))

    def score(prompt, options):
        if "Yes" in options:
            return [odds, 0]
        if "Facts: " not in prompt.user:
            return [-20 * (option != walk) for option in options]
        facts = re.findall(r"\w[^.]*", prompt.user.partition("Facts: ")[2])
        fits = [9 * (bool(way) and re.fullmatch(way, fact) is not None) for fact in facts]
        return [*fits, 0] if "Answer: Yes" in options else fits

    model = Small(score=score, name=f"small at {odds}")
    model.schemas = []
    return model


def with_small(graph, model, memory=False):
    context = counselor_context(gw.load(graph), ModelSettings("none", memory=memory))
    return build(replace(context, route=SMALL, models=dict.fromkeys(SMALL.callers, model)))


@contextmanager
def scripted(*replies):
    """ChatOpenAI against a loopback server that gives these replies in order, and must use them all."""
    left = list(replies)
    with openai_server(lambda body: left.pop(0)) as server:
        yield ChatOpenAI(model="scripted", base_url=server.url, api_key="key", max_retries=0), server
    assert not left, [role_of(body) for body in server.requests]


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])
