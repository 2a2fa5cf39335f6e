"""The docs' diagrams are drawn from the compiled graphs. `python tests/test_diagrams.py` redraws them."""

import re
from pathlib import Path

import networkx as nx
import pytest

import graphwright as gw

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ("methods/questions", "methods/labelling", "flow")
DIAGRAM = re.compile(r"(?<=```mermaid\n)[^`]*(?=```)")


def diagrams_for(page):
    graph = gw.load(nx.path_graph(3))
    workflows = {
        "methods/questions": [gw.graph_counselor(graph, model="none")],
        "methods/labelling": [gw.graph_agent(graph, model="none", classes=["a", "b"])],
        "flow": [gw.flow_predictor(graph, model="none", rates={"beta": 0.1, "gamma": 0.1})],
    }
    drawn = (workflow.get_graph().draw_mermaid(with_styles=False) for workflow in workflows[page])
    return [text.replace("graph TD", "graph LR").replace("\t", "  ") for text in drawn]


@pytest.mark.parametrize("page", PAGES)
def test_the_diagram_is_the_compiled_graph(page):
    assert DIAGRAM.findall((DOCS / f"{page}.md").read_text(encoding="utf-8")) == diagrams_for(page)


if __name__ == "__main__":
    for page in PAGES:
        path, drawn = DOCS / f"{page}.md", diagrams_for(page)
        text = DIAGRAM.sub(lambda _, drawn=drawn: drawn.pop(0), path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
