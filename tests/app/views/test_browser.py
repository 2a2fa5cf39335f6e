"""The page and the report in headless Chromium. The apps are mounted under a prefix of one server."""

import csv
import json
import os
import re
import shutil
import socket
import threading
from pathlib import Path

import networkx as nx
import pytest
import uvicorn
from fastapi import FastAPI
from langchain_openai import ChatOpenAI
from playwright.sync_api import expect, sync_playwright
from scripts import judging, planning, querying, text_of
from standins import failure, openai_server, role_of

from graphwright import example
from graphwright.server import create_app

pytestmark = pytest.mark.slow

QUIET = "gpu quic background-networking component-update sync"
PATIENCE = 120_000
MOONS = (
    "SELECT target_name AS planet, count(*) AS moons FROM orbits "
    "WHERE target_name IN ('Earth', 'Mars', 'Jupiter') GROUP BY 1 ORDER BY 2 DESC"
)
RATES = {"beta": 0.5, "gamma": 1.0}


def tagged():
    """Ten classes, and namesakes that give the same answer, of which one has its name as its id."""
    graph = nx.relabel_nodes(nx.cycle_graph(24), {22: "kim-wu", 23: "twin"})
    for n in range(20):
        graph.nodes[n]["label"] = f"c{n % 10}|c{(n + 1) % 10}"
    for node, age in (("kim-wu", 30), ("twin", 40)):
        graph.nodes[node].update(name="Kim Wu", age=age, height=170)
    return graph


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("There is no chromium on PATH.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def release():
    return threading.Event()


@pytest.fixture(scope="module")
def url(browser, town, space, release, tmp_path_factory):
    def reply(body):
        """Plans, and then fails when the test lets it."""
        if body["model"] == "capable":
            if "Fail now" in text_of(body):
                return failure(400, "The model is away.")
            return (
                querying(MOONS, assumptions=["Only listed moons count."])
                if role_of(body) == "executor"
                else judging()
            )
        if role_of(body) == "planner":
            return planning()
        release.wait(PATIENCE / 1000)
        return failure(400, "The model is away.")

    with openai_server(reply) as hosted, socket.create_server(("127.0.0.1", 0)) as listener:
        model = ChatOpenAI(model="scripted", base_url=hosted.url, api_key="key", max_retries=0)
        app, memory = FastAPI(), tmp_path_factory.mktemp("memory")
        app.mount("/town", create_app(town, "none", allow_teaching=True, rates=RATES, memory=memory))
        app.mount("/locked", create_app(space, model, mode="paper", api_key="sésame", memory=False))
        capable = ChatOpenAI(model="capable", base_url=hosted.url, api_key="key", max_retries=0)
        app.mount("/hosted", create_app(space, capable, allow_teaching=True, memory=False))
        app.mount("/island", create_app(example("island"), "none", allow_teaching=True, memory=False))
        app.mount("/tags", create_app(tagged(), "none", allow_teaching=True, multi_label=True, memory=False))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        release.set()
        server.should_exit = True
        thread.join()


@pytest.fixture
def tab(browser, url):
    """No script may fail, break the content policy, or fetch from anywhere else."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda m: m.text.startswith("Failed to load") or faults.append(m.text))
    page.on("request", lambda r: r.url.startswith((url, "file:", "blob:")) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def page(tab, url):
    tab.goto(f"{url}/town")
    expect(tab.get_by_label("Question", exact=True)).to_be_focused()
    return tab


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")
    return latest(page)


def latest(page):
    expect(page.locator(".working")).to_have_count(0)
    return page.locator("#ask .output").last


def downloaded(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value


def csv_of(page, within):
    file = downloaded(page, within.get_by_role("button", name="CSV"))
    return file.suggested_filename, list(csv.reader(Path(file.path()).read_text("utf-8-sig").splitlines()))


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"The Tab key never reaches {selector}.")


def test_one_button_accepts_a_guess_and_teaches_its_word(page):
    output = ask(page, "Which club did Ada enter?")
    expect(output.locator(".guess h2")).to_have_text("Best guess, not an answer")
    expect(output.locator(".headline")).to_have_text("Chess")
    expect(output.locator(".assumptions").first).to_contain_text('Left out"enter"')
    output.get_by_role("button", name="Accept this guess").click()
    expect(page.locator("#ask .output").last).to_contain_text('Learned: "enter" means "joined".')
    output = ask(page, "How many people entered Rowing?")
    expect(output.locator(".assumptions")).to_contain_text("as you taught")
    assert not output.locator(".guess").count()
    taught = page.request.get(page.url.split("#")[0] + "lessons").json()
    assert page.request.post(page.url.split("#")[0] + "lessons/undo", data={"id": taught[-1]["id"]}).ok


def test_an_answer_and_its_nodes_by_keyboard_with_markup_as_text(page, markup):
    output = ask(page, "Who joined Chess?")
    assert set(output.locator(".items li").all_text_contents()) == {"Ada", markup, "Sam Lee"}
    assert (output.locator(".node").count(), output.locator(".edge").count()) == (4, 3)
    assert {"planner", "executor"} <= set(output.locator(".role").all_text_contents())
    output.get_by_role("button", name="Link").focus()
    tab_to(page, ".node")
    shown = {}
    for _ in range(4):
        name = page.locator(":focus").get_attribute("aria-label")
        page.keyboard.press("Enter")
        expect(output.locator(".inspector h3")).to_contain_text(name)
        shown[name] = output.locator(".inspector").text_content()
        assert page.locator("main img, .inspector b").count() == 0
        page.keyboard.press("ArrowDown")
    assert "founded1905" in shown["Chess"] and "<b>odd</b>" in shown[markup]


def test_a_suggested_question_and_the_schema(page):
    page.locator("#ask .starts .chip").first.click()
    expect(page.locator("#ask .confidence")).to_be_visible()
    page.get_by_role("tab", name="Ask").press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("row", name="coaches")).to_contain_text("person → person2")


def test_other_endings(page):
    path = ask(page, "What is the shortest path from Ada to Bob?").locator(".path li")
    expect(path).to_have_text(["Ada", "Eve", "Bob"])
    expect(ask(page, "Who joined Pottery?").locator(".headline")).to_have_text("None")
    expect(ask(page, "When was Rowing founded?").get_by_role("cell", name="1906")).to_be_visible()
    output = ask(page, "Which club has Sam Lee joined?")
    output.get_by_role("button", name="About sam2").click()
    expect(output.locator(".inspector")).to_contain_text("<b>sam2</b>")
    output.locator(".chip", has_text="sam2").click()
    expect(latest(page).locator(".headline")).to_have_text("Chess")
    ask(page, "Who joined Rowboat?").locator(".chip", has_text="Rowing").click()
    expect(page.locator(".asked h2").last).to_have_text("Who joined Rowing?")
    expect(latest(page).locator(".items")).to_contain_text("Bob")
    page.route("**/ask/stream", lambda route: route.abort())
    expect(ask(page, "Who joined Chess?")).to_contain_text("cannot be reached")


def test_500_edges_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    output = ask(page, "Who joined Choir?")
    expect(output).to_contain_text("500 of 520 edges")
    expect(output.locator(".name.hub")).to_have_text("Choir")
    spots = output.locator(".dot").evaluate_all("dots => dots.map(dot => dot.getBoundingClientRect())")
    assert len({(round(s["x"] / 2), round(s["y"] / 2)) for s in spots}) == 501
    assert all(0 < s["x"] < 360 for s in spots) and page.evaluate("document.body.scrollWidth") <= 360
    ask(page, "Who joined Chess?")
    expect(page.get_by_text("520 items")).to_be_visible()
    expect(page.get_by_text("496 more")).to_be_visible()
    page.evaluate("""async () => {
        const { Drawing } = await import("./static/drawing.js");
        const name = (n) => `Saint Mary's Hospital, ward ${n} (night staff)`;
        const nodes = [7, 17, 29].map((n) => ({ id: `${n}`, name: name(n) }));
        document.querySelector("#trouble").append(new Drawing({ name: "Alike", nodes, edges: [] }).element);
    }""")
    expect(page.locator("#trouble .name")).to_contain_text(["7", "17", "29"])


def test_a_correction_is_shown_before_it_counts_and_can_be_undone(page, url):
    question = "Who is the guru of Eve?"
    output = ask(page, question)
    assert output.locator(".headline").all_text_contents() != ["Ada"]
    output.get_by_role("button", name=re.compile("Correct it|Give it")).click()
    for answer, outcome in (("Zebedee", "Not learned."), ("Ada", "It would learn")):
        output.get_by_label("The right answer").fill(answer)
        output.get_by_role("button", name="Teach").click()
        expect(output.locator(".teaching")).to_contain_text(outcome)
    assert page.request.get(f"{url}/town/lessons").json() == []
    output.get_by_role("button", name="Keep it").click()
    expect(output.locator(".teaching")).to_contain_text("Learned.")
    expect(ask(page, question).locator(".headline")).to_have_text("Ada")
    page.get_by_role("tab", name="Lessons").click()
    page.get_by_role("row", name=question).get_by_role("button", name="Undo").click()
    expect(page.locator("#lessons .blank")).to_be_visible()
    assert page.request.get(f"{url}/town/lessons").json() == []


def test_a_models_table_sorts_is_edited_shared_and_kept(tab, url, tmp_path):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.goto(f"{url}/hosted/")
    output = ask(tab, "Moons per planet?")
    names = output.locator(".rows tbody td:first-child")
    expect(names.first).to_have_text("Jupiter")
    expect(output.locator(".assumptions")).to_contain_text("Only listed moons count.")
    total = sum(map(int, output.locator(".rows tbody td.figure").all_text_contents()))
    assert output.locator("tfoot td").all_text_contents() == ["Total", str(total)]
    assert output.locator(".chart li").count() == names.count() == 3
    output.get_by_role("button", name="planet", exact=True).click()
    assert names.all_text_contents() == ["Earth", "Jupiter", "Mars"]

    tab.reload()
    expect(names).to_have_text(["Earth", "Jupiter", "Mars"])
    table = csv_of(tab, output)[1]
    assert [row[0] for row in table] == ["planet", "Earth", "Jupiter", "Mars"] and ["Mars", "2"] in table
    downloaded(tab, output.get_by_role("button", name="Report")).save_as(tmp_path / "saved.html")
    output.get_by_role("button", name="Copy").click()
    expect(output.locator(".sharing")).to_contain_text("Rows copied.")
    assert "Mars\t2" in tab.evaluate("navigator.clipboard.readText()")
    output.get_by_role("button", name="Link").click()
    expect(output.locator(".sharing")).to_contain_text("Link copied.")
    link = tab.evaluate("navigator.clipboard.readText()")

    for query, shown in (
        ("SELECT mass FROM planet", "planet has"),
        ("SELECT '=1+1' AS x, 2 AS y", "no agent has checked"),
    ):
        output.get_by_label("Query").fill(query)
        output.get_by_role("button", name="Run again").click()
        expect(output).to_contain_text(shown)
    assert "'=1+1,2" in Path(downloaded(tab, output.get_by_role("button", name="CSV")).path()).read_text()
    tab.reload()
    expect(tab.locator(".turns .rows")).to_have_count(2)
    tab.go_back()
    expect(tab.locator(".turns .rows")).to_have_count(1)
    expect(ask(tab, "Fail now").locator(".notice.bad")).to_contain_text("The model failed")
    expect(tab.get_by_label("Question", exact=True)).to_have_value("Fail now")
    tab.get_by_role("tab", name="Lessons").click()
    tab.get_by_label("Definition").fill("no meaning here")
    tab.keyboard.press("Enter")
    expect(tab.locator("#lessons")).to_contain_text("is not a definition")
    expect(tab.get_by_label("Definition")).to_have_value("no meaning here")

    tab.goto("about:blank")
    for address in (link, (tmp_path / "saved.html").as_uri()):
        tab.goto(address)
        expect(tab.locator(".rows tbody td:first-child")).to_have_text(["Earth", "Jupiter", "Mars"])


def test_an_edit_rewords_its_question_and_years_are_labels(page):
    def run(output, query, wording=None):
        output.get_by_label("Query").fill(query)
        if wording:
            output.get_by_label("What it answers").fill(wording)
        count = page.locator(".turns > li").count()
        output.get_by_role("button", name="Run").click()
        expect(page.locator(".turns > li")).to_have_count(count + 1)
        return latest(page)

    declined = ask(page, "Who joined Rowboat?")
    declined.get_by_text("Write a query for it").click()
    query = "SELECT name FROM club WHERE founded = 1907"
    output = run(run(declined, query, "Which club dates from 1907?"), query.replace("1907", "1906"))
    expect(page.locator(".asked h2").last).to_have_text("Which club dates from 1906?")
    assert csv_of(page, output) == ("which-club-dates-from-1906.csv", [["name"], ["Rowing"]])
    assert "1906" in page.url and "1907" not in page.url
    with page.expect_request("**/feedback") as sent:
        output.get_by_role("button", name="Confirm").click()
    assert sent.value.post_data_json["question"] == "Which club dates from 1906?"

    output = run(output, "SELECT founded, count(*) FROM club GROUP BY 1 ORDER BY 1")
    expect(page.locator(".asked h2").last).to_contain_text("SELECT founded")
    expect(output.locator(".chart li")).to_have_text(["1905", "1906", "1907"])
    expect(output.locator("tfoot td")).to_have_text(["Total", "4"])
    assert not output.locator(".teaching").count()


def test_no_click_loses_or_doubles_anything(page, url):
    field, held = page.get_by_label("Question", exact=True), []
    page.route("**/ask/stream", lambda route: held.append(route), times=1)
    for question in ("How many people joined Chess?", "And Rowing?"):
        field.fill(question)
        field.press("Enter")
    expect(page.locator(".working").last).to_contain_text("Waiting")
    held[0].continue_()
    expect(page.locator("#ask .headline")).to_have_text(["3", "3"])

    page.get_by_role("combobox", name="Find a node").fill("<b>sam1")
    page.get_by_role("option", name="Sam Lee").first.click()
    expect(ask(page, "Which club has Sam Lee joined?").locator(".headline")).to_have_text("Rowing")
    ask(page, "Which person coaches Ach?").locator(".chip").first.click()
    expect(page.locator(".asked h2").last).to_have_text(re.compile(r"Which person coaches (?!Ach\?)"))
    latest(page)

    for club in ("Chess", "Rowing"):
        lesson = {
            "question": f"Who joined {club}?",
            "program": f'neighbors(retrieve("{club}"), "joined", "in")',
        }
        assert page.request.post(f"{url}/town/feedback", data=lesson).json()["learned"]
    page.get_by_role("tab", name="Lessons").click()
    expect(page.get_by_role("row", name="Rowing")).to_contain_text("Finds ")
    assert not page.get_by_label("Definition").count()
    undo = page.get_by_role("button", name="Undo")
    undo.first.click()
    expect(undo).to_have_count(1)
    undo.dispatch_event("click", {"detail": 2})
    page.go_back()
    expect(page.locator(".turns > li:visible")).to_have_count(5)
    [left] = page.request.get(f"{url}/town/lessons").json()
    assert page.request.post(f"{url}/town/lessons/undo", data={"id": left["id"]}).ok


def test_a_plan_and_an_interval_are_shared_as_shown(page, tmp_path):
    page.get_by_role("tab", name="Forecast").click()
    page.get_by_role("spinbutton", name="Steps").fill("2")
    infected, output = page.get_by_label("Infected nodes", exact=True), page.locator("#flow > .output")
    infected.fill("eve")
    infected.press("Enter")
    page.get_by_role("textbox", name="Protect").fill("bob")
    page.get_by_text("Pick the infected").click()
    page.locator('.picker .node[data-id="ada"]').dispatch_event("click")
    with page.expect_request("**/protect") as sent:
        page.get_by_role("button", name="Try the plan").click()
    assert sent.value.post_data_json["nodes"] == ["eve", "ada"]
    plan = page.get_by_role("region", name="The plan's result").locator(".headline")
    compared = plan.text_content()
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".risk")).to_contain_text("At interval 1")
    name, rows = csv_of(page, output)
    assert name == "forecast-forward-interval-1-with-plan.csv"
    [bob] = (dict(zip(rows[0], row, strict=True)) for row in rows if row[0] == "bob")
    assert (bob["interval"], bob["protected"]) == ("1", "true")
    assert bob["ever_infected_by_interval_2_with_plan"] == "0" != bob["probability_with_no_action"]
    card = output.locator(".card").first
    size = card.locator(".headline").text_content().split()[0]
    assert f"At interval 2, {size} nodes are expected" in card.text_content()
    downloaded(page, output.get_by_role("button", name="Report")).save_as(tmp_path / "plan.html")
    link = page.url
    page.reload()
    for address in (None, link, (tmp_path / "plan.html").as_uri()):
        if address:
            page.goto("about:blank")
            page.goto(address)
        expect(plan).to_have_text(compared)
        expect(page.locator(".risk")).to_contain_text("At interval 1")


def test_plans_take_names_outlast_a_failure_and_are_steps_in_history(page):
    def attempt(text):
        page.get_by_role("textbox", name="Protect").fill(text)
        page.get_by_role("button", name="Try the plan").click()

    page.get_by_role("tab", name="Forecast").click()
    page.get_by_role("spinbutton", name="Steps").fill("1")
    page.get_by_label("Infected nodes", exact=True).fill("Eve")
    page.keyboard.press("Enter")
    output, plan = page.locator("#flow > .output"), page.get_by_role("region", name="The plan's result")
    expect(output.locator(".card").first).to_contain_text('"Bob" (id "bob", 0.')
    expect(output.locator(".card").first).to_contain_text("Bob (bob)")
    for name in ("Bob", "Ada"):
        attempt(name)
        expect(plan).to_contain_text(f"Protect: {name} ({name.lower()})")
    link = page.url
    for name, fault in (("Bobb", "is not in the graph"), ("sam lee", '2 nodes are called "sam lee"')):
        attempt(name)
        expect(output.get_by_role("alert")).to_contain_text(fault)
    expect(plan).to_contain_text("Protect: Ada")
    assert page.url == link and "protected" in csv_of(page, output)[1][0]
    page.go_back()
    expect(plan).to_contain_text("Protect: Bob")
    page.go_back()
    expect(page.get_by_role("textbox", name="Protect")).to_have_value("")
    expect(output.locator(".planned")).to_be_empty()


def test_a_picked_namesake_is_the_one_that_is_asked_about(tab, url):
    tab.goto(f"{url}/tags/")
    for node, attribute, value in (("twin", "height", "170"), ("kim-wu", "age", "30")):
        tab.get_by_role("combobox", name="Find a node").fill("kim")
        tab.get_by_role("option", name=node).click()
        expect(ask(tab, f"What is the {attribute} of Kim Wu?").locator(".headline")).to_have_text(value)
        expect(tab.locator(".asked h2").last).to_have_text(
            f'What is the {attribute} of Kim Wu (id "{node}")?'
        )
        latest(tab).locator(".node").click()
        expect(latest(tab).locator(".inspector dd").first).to_have_text(node)


def test_quotations_are_shown_once_and_outlast_accepting_and_sharing(tab, url):
    tab.goto(f"{url}/island/")
    output = ask(tab, "Where was the designer of Skarvik Light born?")
    output.get_by_role("button", name="Accept this guess").click()
    expect(output).to_contain_text("You accepted this guess.")
    assert tab.locator(".turns").inner_text().count("born in Tornby") == 2
    rows = csv_of(tab, output)[1]
    assert any(source == "Ingrid Halvard" and "born in Tornby" in quote for _, source, quote in rows)


def test_cypher_is_run_from_the_editor(page):
    output = ask(page, "Who joined Rowboat?")
    output.get_by_text("Write a query for it").click()
    output.get_by_label("Query").fill("MATCH (a)-[:coaches]->()-[:coaches]->(b) RETURN a.name, b.name")
    output.get_by_role("button", name="Run").click()
    expect(output.locator(".rows tbody td")).to_have_text(["Ada", "Bob"])
    expect(output.locator(".edge")).to_have_count(2)


def test_several_labels_are_ticked_and_every_class_has_its_own_colour(tab, url):
    tab.goto(f"{url}/tags/#classify")
    tab.get_by_label("Which labels").select_option("given")
    expect(tab.locator(".label-rows button")).to_have_count(20)
    colours = tab.locator(".label-rows .swatch").evaluate_all(
        "all => all.map(one => [one.parentNode.textContent, getComputedStyle(one).backgroundColor])"
    )
    assert len(set(map(tuple, colours))) == len({colour for _, colour in colours}) == 10
    tab.locator(".label-rows button").first.click()
    expect(tab.locator("#classify .hollow.node")).to_have_count(1)
    tab.reload()
    expect(tab.locator(".label-rows [aria-current=true]")).to_contain_text("c0c1")
    expect(tab.locator("#classify")).to_contain_text("already gives it the label c0, c1.")
    for n in range(10):
        tab.get_by_label(f"c{n}", exact=True).set_checked(n in (2, 9))
    tab.get_by_label("A new class").fill("new")
    tab.keyboard.press("Enter")
    expect(tab.locator("#classify .headline")).to_have_text("c2, c9, new")


def test_a_follow_up_and_a_new_conversation(page):
    ask(page, "Who joined Chess?")
    expect(ask(page, "And Rowing?").locator(".assumptions")).to_contain_text("Who joined Rowing?")
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".turns > li")).to_have_count(0)


def test_a_node_is_found_by_its_text_in_every_tab(page):
    def find(tab):
        page.get_by_role("tab", name=tab).click()
        page.get_by_role("combobox", name="Find a node").fill("<b>eve")
        page.get_by_role("option", name="Eve").click()

    find("Ask")
    expect(page.get_by_label("Question", exact=True)).to_have_value("Eve")
    find("Label")
    expect(page.locator("#classify .headline")).to_be_visible()
    find("Schema")
    expect(page.locator("#explore .inspector")).to_contain_text("<b>eve</b>")
    find("Forecast")
    expect(page.get_by_label("Infected nodes", exact=True)).to_have_value("eve")


def test_a_forecast_works_with_its_defaults_in_both_directions(page):
    page.get_by_role("tab", name="Forecast").click()
    page.locator('.picker .node[data-id="eve"]').dispatch_event("click")
    page.get_by_role("button", name="Forecast", exact=True).click()
    expect(page.locator(".risk")).to_contain_text("At interval 5")
    for _ in range(4):
        page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".risk")).to_contain_text("At interval 1")
    assert set(page.locator(".risk li > :first-child").all_text_contents()) == {"Bob", "Rowing"}
    page.get_by_label("Direction").select_option("backward")
    page.get_by_role("button", name="Forecast", exact=True).click()
    expect(page.get_by_role("list", name="Likeliest sources").first).to_be_visible()


def test_a_label_is_explained(page, url):
    page.get_by_role("tab", name="Label").click()
    page.get_by_label("Node id").fill("eve")
    page.keyboard.press("Enter")
    result = page.request.post(f"{url}/town/classify/invoke", data={"input": {"node": "eve"}}).json()[
        "output"
    ]
    expect(page.locator("#classify .headline")).to_have_text(result["label"])
    expect(page.locator("#classify")).to_contain_text(result["reason"])
    assert page.locator("#classify .node").count() == 4
    page.get_by_label("Node id").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.locator("#classify .notice")).to_contain_text('no node with the id "nobody"')


def test_a_skipped_node_is_not_returned_to(page, url):
    def reorder(route):
        """The first node moves down one place, to where the corrected one was."""
        listing = route.fetch().json()
        others = [row for row in listing["rows"] if row["id"] != first["id"]]
        following.append(others[0]["id"])
        route.fulfill(json=listing | {"rows": [others[0], first, *others[1:]]})

    page.get_by_role("tab", name="Label").click()
    first, second = page.request.post(f"{url}/town/labels/list", data={"limit": 2}).json()["rows"]
    field, following = page.get_by_label("Node id"), []
    expect(page.locator(".label-rows button")).to_have_count(50)
    for row in (first, second):
        page.keyboard.press("n")
        expect(field).to_have_value(row["id"])
    page.route("**/labels/list", reorder)
    page.locator("#classify .confirm").click()
    expect(page.locator(".labels")).to_contain_text(f"{second['id']} is kept")
    expect(field).to_have_value(following[0])
    assert page.request.post(f"{url}/town/labels/undo", data={"id": second["id"]}).ok


def test_labels_are_worked_through_by_key(page, url):
    def predicted():
        return page.request.post(f"{url}/town/labels/list", data={"limit": 2}).json()["rows"]

    page.get_by_role("tab", name="Label").click()
    first, second = predicted()
    current, field = page.locator(".label-rows [aria-current=true]"), page.get_by_label("Node id")
    expect(page.locator(".label-rows button")).to_have_count(50)
    for key, row in (("n", first), ("n", second), ("p", first)):
        page.keyboard.press(key)
        expect(current).to_contain_text(row["title"])
        expect(field).to_have_value(row["id"])
    other = "calm" if first["label"] == "sporty" else "sporty"
    page.get_by_label("The right label").select_option(other)
    page.get_by_role("button", name="Correct", exact=True).click()
    expect(page.locator(".labels")).to_contain_text(f"{first['id']} is kept as {other}")
    following = predicted()[0]
    expect(field).to_have_value(following["id"])
    expect(page.locator("#classify .confirm")).to_be_visible()
    page.keyboard.press("c")
    expect(page.locator(".labels")).to_contain_text("Confirmed or corrected (2)")
    rows = {row[0]: row for row in csv_of(page, page.locator(".labels"))[1]}
    assert other in rows[first["id"]] and following["label"] in rows[following["id"]] and len(rows) > 520
    page.locator(".labels").get_by_role("button", name="Undo").click()
    expect(page.locator(".labels")).to_contain_text("Confirmed or corrected (1)")
    assert page.request.post(f"{url}/town/labels/undo", data={"id": first["id"]}).ok


def test_a_graph_is_explored_from_an_answer_and_from_the_search(page):
    def spots(count):
        expect(nodes := tab.locator(".node[transform]")).to_have_count(count)
        return set(nodes.evaluate_all("all => all.map(node => node.getAttribute('transform'))"))

    tab, search = page.locator("#explore"), page.get_by_role("combobox", name="Find a node")
    output = ask(page, "Who coaches Bob?")
    output.locator('.node[aria-label="Eve"]').click()
    output.get_by_role("button", name="Explore its edges").click()
    expect(tab.locator(".group summary")).to_have_count(3)
    tab.locator("summary", has_text="coaches from").click()
    tab.get_by_role("button", name="Draw it").click()
    drawn = spots(3)
    tab.get_by_role("button", name="Hide", exact=True).click()
    assert spots(2) < drawn
    page.go_back()
    assert spots(3) == drawn
    assert sorted(csv_of(page, tab)[1][1:]) == [["ada", "coaches", "eve"], ["eve", "coaches", "bob"]]

    search.fill("singer")
    page.get_by_role("option", name="More").dblclick()
    expect(page.locator("#match-39")).to_be_attached()
    names = page.locator("#matches b").all_text_contents()
    assert names == [f"Singer {n}" for n in range(len(names))]
    search.fill("chior")
    search.press("Enter")
    tab.get_by_role("button", name="Next").click()
    expect(tab.locator(".pager")).to_contain_text("26 to 50 of 520")
    tab.get_by_role("button", name="Draw these 25").click()
    drawn = spots(29)
    page.reload()
    assert spots(29) == drawn and len(drawn) == 29
    tab.locator('.node[aria-label="Ada"]').press("Enter")
    tab.locator('.node[aria-label="Bob"]').press("Shift+Enter")
    tab.get_by_role("button", name="Ask about them").click()
    page.keyboard.type("Who joined with")
    expect(page.get_by_label("Question", exact=True)).to_have_value("Who joined with Bob and Ada?")


def step_through(page):
    """Eve coaches Bob, so after one step his chance is beta."""
    expect(page.locator(".moment")).to_contain_text("Interval 2")
    expect(page.locator(".output .node.strong")).to_have_count(1)
    for interval, chance in ((1, "[45]\\d%"), (0, "0%")):
        page.get_by_role("slider").press("ArrowLeft")
        expect(page.locator(".moment")).to_contain_text(f"Interval {interval}")
        expect(page.locator(".stale")).to_have_count(0)
        bob = page.locator(".output [aria-label^=Bob]")
        assert re.fullmatch(f"Bob, {chance}", bob.get_attribute("aria-label"))
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".moment")).to_contain_text("Interval 2")


def test_a_forecast_is_stepped_through(page):
    page.get_by_role("tab", name="Forecast").click()
    page.get_by_role("spinbutton", name="Steps").fill("2")
    page.get_by_label("Infected nodes", exact=True).fill("eve, nobody")
    page.keyboard.press("Enter")
    expect(page.locator("#flow .notice")).to_contain_text('"nobody" is not in the graph')
    page.get_by_label("Infected nodes", exact=True).fill("eve")
    page.keyboard.press("Enter")
    step_through(page)


def test_the_key_is_asked_for_and_steps_arrive_during_the_run(tab, url, release):
    tab.goto(f"{url}/locked/")
    tab.get_by_label("Key", exact=True).fill("wrong")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("not accepted")
    tab.get_by_label("Key", exact=True).fill("sésame")
    tab.keyboard.press("Enter")
    for _ in range(2):
        tab.get_by_label("Question", exact=True).fill("Who discovered Titan?")
        tab.keyboard.press("Enter")
        expect(tab.locator("#ask .steps").last).to_contain_text("Follow the path.")
        if not release.is_set():
            tab.get_by_role("button", name="Stop").click()
            expect(tab.locator("#ask .notice")).to_contain_text("You stopped this run.")
            release.set()
    expect(tab.locator("#ask .notice.bad")).to_contain_text("The model failed")
    assert tab.evaluate("localStorage.length + document.cookie.length") == 0
    tab.get_by_role("tab", name="Label").click()
    expect(tab.locator("#classify")).to_contain_text("--label")


@pytest.fixture
def report(cli, tab, tmp_path):
    def open_report(*command):
        status, out, err = cli(*command, "--model", "none", "--json", "--report", "run.html")
        assert status == 0, err
        tab.context.set_offline(True)
        tab.goto((tmp_path / "run.html").as_uri())
        return json.loads(out)

    return open_report


def test_an_answers_report(report, tab, town, markup, tmp_path):
    report("ask", town, "Who joined Chess?", "--report-attributes", "all")
    expect(tab.locator("h1")).to_have_text("Who joined Chess?")
    tab.get_by_role("button", name=markup).click()
    expect(tab.locator(".inspector")).to_contain_text("<b>odd</b>")
    written = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert tab.locator("img").count() == 0 and str(town.parent) not in written and "Singer" not in written


def test_a_labels_report(report, tab, town):
    result = report("classify", town, "--explain", "eve", "--report-attributes", "all")
    expect(tab.locator(".headline")).to_have_text(result["label"])
    tab.locator("button.link", has_text="Ada").click()
    expect(tab.locator(".inspector")).to_contain_text("<b>ada</b>")


def test_a_forecasts_report(report, tab, town):
    report("flow", "forward", town, "--nodes", "eve", "--steps", 2, "--beta", 0.5, "--gamma", 1)
    step_through(tab)
