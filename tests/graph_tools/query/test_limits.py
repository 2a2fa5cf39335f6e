"""What a program may hold, when it stops, and what a graph's own names can do to a prompt."""

import threading
import tracemalloc
from contextvars import copy_context

import networkx as nx
import pytest
from scripts import small_model, with_small
from standins import FunctionModel

import graphwright as gw
from graphwright.agents.models.rehearsal import _filled
from graphwright.graph_tools.query import interpreter
from graphwright.graph_tools.query.program import parse
from graphwright.graph_tools.stopping import STOP, Stopped


@pytest.fixture(scope="module")
def dense():
    return gw.load(nx.complete_graph(300))


def hops(count, start="nodes()"):
    return "neighbors(" * count + start + ")" * count


def test_deep_and_wide_programs_are_refused_and_many_small_ones_do_not_add_up(dense, monkeypatch):
    monkeypatch.setattr(interpreter, "MEGABYTES", 10)
    parts = [hops(2, f'retrieve("{node}")') for node in range(60)]
    wide = "".join(f"union({part}, " for part in parts) + "nodes()" + ")" * len(parts)
    run = interpreter.Interpreter(dense).run
    tracemalloc.start()
    try:
        for program in (hops(100), wide):
            with pytest.raises(gw.InputError, match="more than 10 MB"):
                run(parse(program))
        assert [len(run(parse(part))) for part in parts] == [300] * 60
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
    assert len(run(parse(hops(8)))) == 300


def test_a_program_stops_with_its_request(dense):
    (context := copy_context()).run(STOP.set, stop := threading.Event())
    stop.set()
    with pytest.raises(Stopped):
        context.run(gw.run, dense, hops(3))


def test_no_name_in_a_graph_forges_a_line_of_a_prompt_or_an_error():
    def odd(name):
        return f"{name}\nFORGED\u2028FORGED\x1b[2J"

    graph = nx.DiGraph()
    for number, name in enumerate(["Ann", "Ann", "Bob", odd("Eve")]):
        graph.add_node(number, name=name, type=odd("person"), **{odd("colour"): odd("red")})
        graph.add_node(number + 9, name=f"Firm {number}", type=odd("firm"))
        graph.add_edge(number, number + 9, relation=odd("works at"), **{odd("since"): 2000})
    graph, said = gw.load(graph), []
    capable = FunctionModel(lambda prompt, schema: _filled(schema))
    small = small_model(*["SELECT missing FROM person"] * 9)
    workflows = [gw.graph_counselor(graph, capable, mode=mode) for mode in ("auto", "paper")]
    for workflow in (*workflows, with_small(graph, small)):
        for question in ("Where does Ann work?", "What is the colour of Bob?"):
            workflow.invoke({"question": question})
    for program in ('retrieve("Ann")', 'neighbors(nodes(), "x")', 'feature(nodes(), "x")', 'nodes("x")'):
        with pytest.raises(gw.InputError) as caught:
            gw.run(graph, program)
        said.append(str(caught.value))
    said += [f"{prompt.system}\n{prompt.user}" for prompt in (*capable.prompts, *small.prompts)]
    assert sum("FORGED" in text for text in said) > 6
    assert not [line for text in said for line in text.splitlines() if line[:6] == "FORGED" or "\x1b" in line]
