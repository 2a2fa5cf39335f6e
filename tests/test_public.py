"""The public interface is a promise: it may grow, and nothing in fixtures/public-v1.txt may change or go.

After an addition, `python tests/test_public.py` adds its lines to that file.
"""

import html
import inspect
import json
import re
from pathlib import Path

import networkx as nx
import pytest
from commands import parsers

import graphwright as gw
from graphwright.api.services import services_for
from graphwright.workflows.counselor.state import Answer, Question
from graphwright.workflows.flow.state import Prediction, Snapshot
from graphwright.workflows.labeller.state import Labelled, NodeToLabel

PROMISED = Path(__file__).parent / "fixtures" / "public-v1.txt"
MARKUP = "<img src=x onerror=alert(1)>"


def _signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.kind != p.VAR_KEYWORD]
    # On one line, so that a new parameter without a default breaks the promise.
    yield f"{name} needs ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for place, p in enumerate(parameters):
        if p.default is not p.empty:
            yield f"{name} takes {p.name}={p.default!r}" + (
                "" if p.kind == p.KEYWORD_ONLY else f" at {place}"
            )


def _python():
    for name in gw.__all__:
        value = getattr(gw, name)
        if isinstance(value, type) and issubclass(value, Exception):
            yield from (f"gw.{name} is a {base.__name__}" for base in value.__mro__[1:-2])
        elif value is not gw.Graph:
            yield from _signature(f"gw.{name}", value)
    yield from _signature("gw.create_app", services_for)
    graph = gw.load(nx.path_graph(2))
    yield from (
        f"gw.Graph has {name}" for name in ("node_count", "edge_count", "directed") if hasattr(graph, name)
    )
    records = {"ask": (Question, Answer), "classify": (NodeToLabel, Labelled), "flow": (Snapshot, Prediction)}
    for job, (given, result) in records.items():
        yield f"{job} input needs ({', '.join(sorted(given.__required_keys__))})"
        yield from (f"{job} input takes {field}" for field in sorted(given.__optional_keys__))
        yield from (f"{job} result has {field}" for field in result.__annotations__)


def _command_line():
    for command, parser in parsers().items():
        needed = [(a.option_strings or [a.metavar])[0] for a in parser._actions if a.required]
        yield f"{command} needs ({', '.join(needed)})"
        for action in parser._actions:
            values = {0: "", "*": " ...", "+": " ..."}.get(action.nargs, " VALUE")
            yield from (
                f"{command} {flag}{values}" for flag in action.option_strings if action.dest != "help"
            )
            if not action.option_strings and action.nargs == "?":
                yield f"{command} [{action.metavar}]"


def _http():
    app = gw.create_app(gw.example("tickets"), "none", rates={"beta": 0.1}, memory=False)
    for path, methods in app.openapi()["paths"].items():
        # The page's own routes change with the page.
        if not path.startswith("/view/"):
            yield from (f"HTTP {method.upper()} {path}" for method in methods)


def interface():
    return list(dict.fromkeys([*_python(), *_command_line(), *_http()]))


def test_nothing_promised_has_changed():
    present = set(interface())
    assert [line for line in PROMISED.read_text().splitlines() if line not in present] == []


def test_a_keyword_has_one_default_in_every_workflow():
    defaults = {}
    for function in (gw.graph_counselor, gw.graph_agent, gw.flow_predictor, services_for):
        for name, parameter in inspect.signature(function).parameters.items():
            assert defaults.setdefault(name, parameter.default) == parameter.default, name


def test_rates_are_given_in_one_way():
    graph, rates = nx.path_graph(5), {"beta": 1.0}
    snapshot = {"direction": "forward", "nodes": [0], "interval": 0, "steps": 1}
    results = [
        gw.simulate(graph, [0], rates=rates),
        gw.find_sources(graph, [1, 2, 3], rates=rates),
        gw.choose_seeds(graph, 1, rates=rates),
        gw.flow_predictor(graph, model="none", rates=rates).invoke(snapshot),
    ]
    assert [(result["diffusion"], result["rates"]) for result in results] == [("si", rates)] * 4
    with pytest.raises(gw.InputError, match="dictionary"):
        gw.simulate(graph, [0], rates=0.1)
    with pytest.raises(gw.InputError, match="Give beta and gamma"):
        gw.flow_predictor(graph, model="none", diffusion="sir")


def test_a_graph_displays_its_schema_as_text():
    shown = gw.load(nx.DiGraph([(MARKUP, "b", {"relation": "supplies"})]))._repr_html_()
    assert "supplies" in shown and html.escape(MARKUP) in shown and MARKUP not in shown


@pytest.mark.parametrize(
    ("factory", "example", "settings", "inputs", "kind"),
    [
        ("graph_counselor", "space", {}, {"question": f"Who discovered Titan? {MARKUP}"}, "answer"),
        ("graph_agent", "tickets", {}, {"node": "T2"}, "label"),
        (
            "flow_predictor",
            "village",
            {"rates": {"beta": 0.5}},
            {"nodes": [7], "interval": 0, "steps": 2, "direction": "forward"},
            "forecast",
        ),
    ],
)
def test_a_plain_result_is_shown_in_a_notebook_or_saved(factory, example, settings, inputs, kind, tmp_path):
    workflow = getattr(gw, factory)(gw.example(example), model="none", memory=False, **settings)
    report = gw.show(workflow, inputs)
    assert type(report.result) is dict and json.loads(json.dumps(report.result)) == report.result
    assert gw.show(workflow, inputs, report.result).html == report.html
    [page] = re.findall(r'^<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>$', report._repr_html_())
    report.save(tmp_path / "report.html")
    assert html.unescape(page) == (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f'"kind":"{kind}"' in report.html and MARKUP not in report.html


def test_show_and_example_say_what_they_take(space):
    with pytest.raises(gw.InputError, match="takes a workflow"):
        gw.show(space, {})
    with pytest.raises(gw.InputError, match="space, tickets, village"):
        gw.example("..")


if __name__ == "__main__":
    PROMISED.write_text("\n".join(dict.fromkeys([*PROMISED.read_text().splitlines(), *interface()])) + "\n")
