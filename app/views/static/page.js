// The served page: its tabs, and keeping them in step with the browser's history.
import { linkTo, linked, remember } from "./address.js";
import { conversation } from "./conversation.js";
import { fill, html } from "./dom.js";
import { exploring } from "./explore.js";
import { finder } from "./finder.js";
import { forecasting } from "./jobs.js";
import { labelling } from "./labelling.js";
import { chip, ending, folded, notice, quiet, showGraph } from "./parts.js";
import { schemaView } from "./schema.js";
import { request } from "./server.js";
import { lessonsTab } from "./teaching.js";

const byId = (id) => document.getElementById(id);
const nameOf = (tab) => tab.getAttribute("aria-controls");
const MAKERS = { ask: conversation, explore: exploring, classify: labelling, flow: forecasting };
const LACKING = { classify: "This graph has no labels to learn from.", flow: "The server knows no rates or earlier spreads to forecast from." };
const PICKS = { ask: "Find a node to ask about", classify: "Find a node to label", flow: "Find an infected node" };
const [jobs, entering] = [{}, {}];
let [tabs, current, opening] = [[], "ask", false];

function select(name) {
  current = tabs.some((tab) => nameOf(tab) === name) ? name : "ask";
  for (const tab of tabs) {
    const chosen = nameOf(tab) === current;
    tab.setAttribute("aria-selected", chosen);
    tab.tabIndex = chosen ? 0 : -1;
    byId(nameOf(tab)).hidden = !chosen;
  }
  byId("finder").querySelector("input").placeholder = (jobs[current] && PICKS[current]) || "Find a node";
  entering[current]?.();
}

function record(anew) {
  const kept = Object.fromEntries(Object.entries(jobs).map(([name, job]) => [name, job.state()]));
  remember({ tab: current, kept }, linkTo(current, jobs[current]?.wanted()), { anew });
}

/** From what the browser kept or, in a new entry, from the address. Going back to another tab only changes the tab. */
function arrive(event) {
  const { tab, wanted, broken } = linked();
  const [{ state }, before] = [history, current];
  select(state?.tab ?? tab);
  fill(byId("trouble"), !state && broken && ending("error", "This link is incomplete. Ask for it again."));
  if (!event) for (const [name, job] of Object.entries(jobs)) job.restore(state?.kept[name]);
  else if (current === before) jobs[current]?.restore(state?.kept[current]);
  else if (state) record(false);
  if (!state && wanted && jobs[current]) {
    opening = true;
    jobs[current].open(wanted);
  }
}

/** A new result is a new entry. A link's own entry takes its result, so that Back leaves the page. */
function changed(name, { anew = true } = {}) {
  record(anew && !opening && name === current);
  opening = false;
}

function turnTo(name) {
  if (name === current) return;
  record(false);
  select(name);
  record(true);
}

/** The second click of a double click would repeat the first, or hit whatever has moved under the pointer. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button") || event.target.closest(".tools, .sorter, .pager")) return;
  event.preventDefault();
  event.stopPropagation();
}

function moveAmongTabs(event) {
  const [at, count] = [tabs.indexOf(event.target), tabs.length];
  const next = tabs[{ ArrowRight: (at + 1) % count, ArrowLeft: (at + count - 1) % count, Home: 0, End: count - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.click();
  next.focus();
}

function picked(node) {
  if (!jobs[current]) turnTo("explore");
  jobs[current].pick(node);
}

function setUp(graph) {
  showGraph(graph);
  graph.about = { title: graph.title, nodes: graph.nodes, edges: graph.edges, directed: graph.directed };
  for (const [name, make] of Object.entries(MAKERS)) {
    if (name === "explore" || graph.supported.includes(name)) jobs[name] = make(byId(name), graph, (how) => changed(name, how));
    else fill(byId(name), notice("Not available for this graph", LACKING[name], "wary", folded("For whoever starts the server", quiet(graph.unsupported[name]))));
  }
  fill(byId("schema"), schemaView(graph, () => request("view/tables")));
  for (const [name, job] of Object.entries(jobs)) entering[name] = job.enter;
  if (graph.teaching) entering.lessons = lessonsTab(byId("lessons"), graph);
  byId("tab-lessons").hidden = !graph.teaching;
  tabs = [...byId("tabs").children].filter((tab) => !tab.hidden);
  for (const tab of tabs) tab.addEventListener("click", () => turnTo(nameOf(tab)));
  byId("tabs").addEventListener("keydown", moveAmongTabs);
  byId("tabs").hidden = byId("finder").hidden = false;
  finder(byId("finder"), picked);
  addEventListener("click", ignoreSecondClick, { capture: true });
  addEventListener("handover", ({ detail }) => { turnTo(detail.tab); jobs[detail.tab].take(detail); });
  addEventListener("popstate", arrive);
  arrive();
  byId("ask").querySelector("input").focus({ preventScroll: true });
}

async function start() {
  fill(byId("trouble"));
  try {
    setUp(await request("schema?questions=false"));
  } catch (error) {
    fill(byId("trouble"), ending("error", error.message, html("button", { onclick: start }, "Try again")));
    return;
  }
  const starts = fill(byId("ask").querySelector(".starts"), quiet("Looking for questions that suit this graph…"));
  const { questions } = await request("schema").catch(() => ({ questions: [] }));
  fill(starts, questions.map((question) => chip(question, () => jobs.ask.ask(question))));
}

start();
