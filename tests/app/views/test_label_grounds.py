import shutil

import networkx as nx
import pytest

import graphwright as gw


@pytest.mark.slow
def test_the_counts_in_a_reason_are_shown_beside_it(tmp_path):
    from playwright.sync_api import sync_playwright

    graph = nx.Graph()
    for n in range(90):
        graph.add_node(n, label="ab"[n % 2] if n < 80 else "", team=f"<b>{n % 2}{n % 3}</b>")
    report = gw.show(gw.graph_agent(graph, "none", memory=False), {"node": 84})
    report.save(tmp_path / "report.html")
    assert '14 of the 14 labelled nodes with team "<b>00</b>" are a' in report.result["reason"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "report.html").as_uri())
        cells = page.get_by_role("table").get_by_role("cell")
        cells.first.wait_for()
        assert cells.all_inner_texts() == ['14 labelled nodes with team "<b>00</b>"', "a 14"]
