from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import graphwright as gw
from graphwright.views.report import report_answer

SECRETS = ("111-22-3333", "444-55-6666", "asthma")


@pytest.fixture
def staff(tmp_path):
    (folder := tmp_path / "staff").mkdir()
    (folder / "edges.csv").write_text("source,relation,target\na,manages,b\n")
    (folder / "nodes.csv").write_text(
        "id,name,type,salary,ssn,diagnosis\n"
        "a,Ann,person,91007,111-22-3333,asthma\nb,Bob,person,52007,444-55-6666,none\n"
    )
    return folder


def held(page):
    return [value for value in (*SECRETS, "91007", "52007") if value in page]


def test_a_report_holds_what_was_read_and_what_was_asked_for(cli, staff):
    def report(question, *flags):
        assert cli("ask", staff, question, "--model", "none", "--report", "r.html", *flags)[0] == 0
        return held(Path("r.html").read_text())

    assert report("Who manages Bob?") == []
    assert report("What is the salary of Bob?") == ["52007"]
    assert report("Who manages Bob?", "--report-attributes", "salary") == ["91007", "52007"]
    assert len(report("Who manages Bob?", "--report-attributes", "all")) == 5


def test_a_query_and_a_models_looks_leak_nothing(staff):
    looked = {"steps": [{"role": "executor", "text": SECRETS[0]}], "usage": {"calls": 1}, "suggestions": []}
    answer = gw.sql(staff, "SELECT name FROM person WHERE salary > 60000") | looked
    assert held(report_answer(gw.load(staff), answer).html) == ["91007"]


def test_a_forecast_and_the_pages_report_hold_no_attribute(staff):
    flow = gw.flow_predictor(staff, model="none", rates={"beta": 0.5, "gamma": 0.1})
    report = gw.show(flow, {"nodes": ["a"], "interval": 0, "steps": 1})
    assert "Bob" in report.html and not held(report._repr_html_())
    client = TestClient(gw.create_app(staff, model="none"), base_url="http://localhost")
    details = client.post("/view/details", json={"ids": ["a", "b"]}).text
    assert "Bob" in details and not held(details)
