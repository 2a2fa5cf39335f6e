"""What the public functions have in common."""

import html
import inspect
import json
import re

import networkx as nx
import pytest

import graphwright as gw
from graphwright.api.services import services_for

MARKUP = "<img src=x onerror=alert(1)>"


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
