"""Plans through the command, the route and the page."""

import json
import os
import shutil
import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

import graphwright as gw

pytestmark = pytest.mark.slow

RATES = {"beta": 1.0, "gamma": 1.0}


@pytest.fixture
def wards(tmp_path):
    """A line of beds, and a folder as contact studies publish them."""
    (folder := tmp_path / "wards").mkdir()
    (folder / "nodes.csv").write_text("id,ward\n" + "".join(f"b{n},{'AB'[n > 2]}\n" for n in range(6)))
    (folder / "contacts.csv").write_text("source,target\n" + "".join(f"b{n},b{n + 1}\n" for n in range(5)))
    return folder


def test_the_command_prints_a_comparison_and_draws_it(cli, wards):
    start = "--nodes", "b0", "--beta", 1, "--gamma", 1
    status, out, _ = cli("flow", "protect", wards, "--count", 1, *start, "--json", "--plot", "plan.png")
    assert [json.loads(out)[key] for key in ("protect", "expected_size", "baseline_size")] == [["b1"], 1, 6]
    assert status == 0 and Path("plan.png").read_bytes().startswith(b"\x89PNG")
    drawn = "--plot", "ahead.svg", "--report", "ahead.html", "--model", "none"
    status, out, _ = cli("flow", "forward", wards, "--close", "ward=B", "--steps", 6, *start, *drawn)
    assert status == 0 and "It prevents 3.0 cases" in out and "no action" in out
    status, _, err = cli("flow", "protect", wards, "--close", "ward=C")
    assert status == 2 and "The values are 'A', 'B'" in err


def test_the_route_uses_the_servers_rates_or_says_that_it_has_none(wards):
    client = TestClient(gw.create_app(wards, "none", rates=RATES, memory=False), "http://localhost")
    assert client.post("/protect", json={"close": ["ward=B"], "nodes": ["b0"]}).json()["prevented"] == 3
    for bad in ({}, {"protect": ["ghost"]}, {"count": 1, "closed": ["ward=B"]}, {"count": 1, "steps": 10**6}):
        assert client.post("/protect", json=bad).status_code == 422
    bare = TestClient(gw.create_app(wards, "none", memory=False), "http://localhost")
    assert bare.post("/protect", json={"count": 1, "runs": 64}).json()["assumed"]


def test_the_page_tries_a_plan(wards):
    if (path := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("There is no chromium on PATH.")
    server = uvicorn.Server(
        uvicorn.Config(gw.create_app(wards, "none", rates=RATES, memory=False), log_level="warning")
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, sync_playwright() as playwright:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            quiet = ["--disable-background-networking", "--disable-component-update"]
            page, faults = playwright.chromium.launch(executable_path=path, args=quiet).new_page(), []
            page.set_default_timeout(120_000)
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}")
            page.get_by_role("tab", name="Forecast").click()
            page.get_by_label("Infected nodes", exact=True).fill("b0")
            page.keyboard.press("Enter")
            result = page.get_by_role("region", name="The plan's result", include_hidden=True)
            for close, place, words in (
                ("ward=<b>C", page.get_by_role("alert"), "Nothing has the ward '<b>C'"),
                ("ward=B", result, "3 cases, against 6"),
            ):
                page.get_by_role("textbox", name="Close").fill(close)
                page.get_by_role("button", name="Try the plan").click()
                expect(place).to_contain_text(words, timeout=120_000)
            expect(result.locator("polyline")).to_have_count(2)
            assert not faults
        finally:
            server.should_exit = True
            thread.join()
