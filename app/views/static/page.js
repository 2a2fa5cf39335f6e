// The served page: its tabs, forms and suggestions, and a run while it is in progress.
import { clip, fill, html } from "./dom.js";
import { JOBS } from "./jobs.js";
import { card, chip, ending, notice, quiet, showGraph, sideBySide, stepItem } from "./parts.js";
import { schemaView } from "./schema.js";
import { request, runWorkflow } from "./server.js";

const byId = (id) => document.getElementById(id);
const tabs = [...byId("tabs").children];
const running = new Map();
const WELCOME = {
  ask: "The answer appears here, beside a drawing of the edges that prove it.",
  classify: "The label appears here with its reasons, beside the node's neighbours.",
  flow: "The forecast appears here, beside a network that you can step through in time.",
};

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

function moveAmongTabs(event) {
  const [at, count] = [tabs.indexOf(event.target), tabs.length];
  const next = tabs[{ ArrowRight: (at + 1) % count, ArrowLeft: (at + count - 1) % count, Home: 0, End: count - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  select(next);
  next.focus();
}

async function run(name, graph) {
  const [form, output] = ["form", ".output"].map((part) => byId(name).querySelector(part));
  const control = new AbortController();
  running.get(name)?.abort();
  running.set(name, control);
  const steps = html("ol", { class: "steps", "aria-live": "polite" });
  const stop = html("button", { type: "button", onclick: () => { control.abort(); form.elements[0].focus(); } }, "Stop");
  const working = html("div", { class: "working" }, html("span", {}, "Working…"), stop);
  const log = card("Steps", steps, working);
  fill(output, sideBySide(log, html("div", { class: "card waiting" })));
  let view;
  try {
    const input = JOBS[name].input(Object.fromEntries(new FormData(form)));
    const result = await runWorkflow(name, input, control.signal, (state) =>
      steps.append(...(state.trace ?? state.steps ?? []).slice(steps.children.length).map(stepItem)));
    view = await JOBS[name].view(result, input, graph, control.signal);
  } catch (error) {
    working.remove();
    const why = control.signal.aborted ? notice("Stopped", "You stopped this run.", "wary") : ending("error", error.message);
    view = sideBySide(why, steps.children.length > 0 && log);
  }
  if (running.get(name) !== control) return;
  fill(output, view);
  fill(byId("spoken"), clip(output.querySelector(".card").innerText, 300));
}

/** Each start is the text of a button, and what it puts into the form's first field. */
function offer(name, starts) {
  const form = byId(name).querySelector("form");
  const start = (value) => () => { form.elements[0].value = value; form.requestSubmit(); };
  fill(byId(name).querySelector(".starts"), starts.map(([text, value]) => chip(text, start(value))));
}

function setUp(graph) {
  showGraph(graph);
  for (const name of Object.keys(JOBS)) {
    const panel = byId(name);
    if (!graph.supported.includes(name)) {
      fill(panel, notice("Not available for this graph", graph.unsupported[name], "wary"));
      continue;
    }
    panel.querySelector("form").addEventListener("submit", (event) => { event.preventDefault(); run(name, graph); });
    fill(panel.querySelector(".output"), html("p", { class: "blank" }, WELCOME[name]));
  }
  if (graph.to_label.length) offer("classify", graph.to_label.map(({ id, name }) => [[clip(name, 48), html("small", {}, id)], id]));
  if (graph.hubs.length) offer("flow", [["Start from the best connected nodes", JSON.stringify(graph.hubs)]]);
  fill(byId("schema"), schemaView(graph));
  for (const tab of tabs) tab.addEventListener("click", () => select(tab));
  byId("tabs").addEventListener("keydown", moveAmongTabs);
  byId("tabs").hidden = false;
  select(tabs[0]);
  byId("ask").querySelector("input").focus();
}

async function start() {
  fill(byId("trouble"));
  try {
    setUp(await request("schema?questions=false"));
  } catch (error) {
    fill(byId("trouble"), ending("error", error.message, html("button", { onclick: start }, "Try again")));
    return;
  }
  fill(byId("ask").querySelector(".starts"), quiet("Looking for questions that suit this graph…"));
  const { questions } = await request("schema").catch(() => ({ questions: [] }));
  offer("ask", questions.map((question) => [question, question]));
}

start();
