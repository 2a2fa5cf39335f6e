"""Replies for a scripted Graph Counselor team. They prove wiring, never quality."""

from contextlib import contextmanager

from langchain_openai import ChatOpenAI
from standins import openai_server, role_of

from graphwright.graph_tools.query.operations import OPERATIONS

THOUGHT = {"needed": "The next hop."}
ACCEPT = {"check": "The path fits.", "correct": True}
REJECT = {"check": "That is the wrong relation.", "correct": False}
REFLECTION = {"recap": "We want the finder.", "analysis": "We took orbits.", "refinement": "Take discovered."}


def planning(kind="continue", handle=None, **details):
    decision = {"kind": kind, **details, **({"handle": handle} if handle else {})}
    return {"plan": "Follow the path.", "decision": decision}


def op(operation, **arguments):
    return {"operation": operation, **{p.name: None for p in OPERATIONS[operation].parameters}, **arguments}


def doing(*calls, answer=None):
    return {"calls": list(calls), "answer": answer}


@contextmanager
def scripted(*replies):
    """ChatOpenAI against a loopback server that gives these replies in order, and must use them all."""
    left = list(replies)
    with openai_server(lambda body: left.pop(0)) as server:
        yield ChatOpenAI(model="scripted", base_url=server.url, api_key="key", max_retries=0), server
    assert not left, [role_of(body) for body in server.requests]


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])
