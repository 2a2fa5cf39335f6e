// The Ask tab: questions that follow one another, and queries that are edited and run again.
import { linkTo } from "./address.js";
import { answerView, queryIn } from "./answer.js";
import { fill, html } from "./dom.js";
import { ending, folded } from "./parts.js";
import { runInto, showIn, stop } from "./running.js";
import { request } from "./server.js";
import { sharing } from "./sharing.js";
import { learnFromGuess, teachingForm } from "./teaching.js";

// Both languages have WITH, but only SQL's goes on with `name AS (`.
const CYPHER = /^\s*(\/\/|(match|optional|unwind|call|return)\b|with\s+(?!\s|recursive\b|("[^"]*"|\w+)\s*(\([^)]*\)\s*)?as\s*(not\s+)?(materialized\s*)?\())/i;
const SQL = /^[\s(]*(select|with|from)\b/i;

// The limits of the routes in server/page.py, and of what the agents read.
const EVIDENCE_NODES = 2000;
const HISTORY = 3;
const COMPUTED = { status: "answered", grounded: true, assumptions: [], suggestions: [], steps: [], usage: null };

const texts = (given) => [given ?? []].flat().map(String);
const turnOf = ({ question, standalone, program }) => ({ question, standalone, program });
const wantedFor = (result) => ({ ...turnOf(result), assumptions: result.assumptions, unused: result.unused });

export function conversation(panel, graph, changed) {
  const [form, list, fresh] = [":scope > form", ".turns", ".fresh"].map((part) => panel.querySelector(part));
  const field = form.elements.question;
  let turns = [];

  function addTurn(question) {
    const output = html("div", { class: "output" });
    const unfold = () => item.classList.toggle("open");
    const item = html("li", {}, html("div", { class: "asked" }, html("h2", {}, question),
      html("button", { type: "button", class: "link", onclick: unfold }, "Evidence and steps")), output);
    list.append(item);
    panel.classList.add("begun");
    item.scrollIntoView({ block: "start" });
    return output;
  }

  async function settle(output, result) {
    if (!output.isConnected) return;
    turns = [...turns, result];
    changed();
    await showIn(output, viewOf(result));
    if (!output.parentNode.nextSibling) output.parentNode.scrollIntoView({ block: "start" });
  }

  async function ask(question, options = {}) {
    const history = turns.filter((turn) => turn.status !== "error").slice(-HISTORY)
      .map((turn) => (turn.citations?.length ? { ...turnOf(turn), answer: turn.answer } : turnOf(turn)));
    const output = addTurn(question);
    const result = await runInto(output, "ask", { question, history, ...options });
    if (result) await settle(output, { ...result, question });
  }

  async function replay(turn, path, body, origin) {
    const computed = await request(path, body);
    await settle(addTurn(turn.question), { ...COMPUTED, ...turn, ...computed, origin });
  }

  /** The guess that was shown becomes a turn of its own, so that a follow-up builds on it. */
  async function accept(result) {
    const { program, assumptions } = result.reading;
    const learned = graph.teaching ? await learnFromGuess(result.standalone, program) : "This server keeps no lessons.";
    await replay({ ...turnOf(result), assumptions, unused: result.unused }, "run", { program }, `You accepted this guess. ${learned}`);
    field.focus({ preventScroll: true });
  }

  function editor(result) {
    const query = queryIn(result.program);
    const box = html("textarea", { class: "program", rows: 4, required: true, spellcheck: "false", "aria-label": query ? "Query" : "Program" }, query ?? result.program);
    const fault = html("p", { class: "warning", role: "alert" });
    const again = (event) => {
      event.preventDefault();
      const path = CYPHER.test(box.value) ? "cypher" : SQL.test(box.value) ? "sql" : "run";
      const body = path === "run" ? { program: box.value } : { query: box.value };
      fill(fault);
      replay(turnOf(result), path, body, "You edited this query, and no agent has checked it.").catch((error) => fill(fault, error.message));
    };
    const details = folded(query ? "Query" : "Program", html("form", { class: "editor", onsubmit: again }, box, html("button", {}, "Run again"), fault));
    details.open = Boolean(query);
    return details;
  }

  /** The question again, with a suggested node in place of the name that the graph lacks or has several of. */
  function askAbout(result, { id, name }) {
    if (result.status === "ambiguous") return ask(id, { history: [turnOf(result)] });
    const lacking = JSON.parse(result.text.match(/^"(?:[^"\\]|\\.)*"/)?.[0] ?? '""');
    const at = lacking ? result.standalone.toLowerCase().indexOf(lacking.toLowerCase()) : -1;
    const question = at < 0 ? `${result.standalone} (${name})` : result.standalone.slice(0, at) + name + result.standalone.slice(at + lacking.length);
    return ask(question, { history: [] });
  }

  async function viewOf(result) {
    const linkedIds = result.evidence.flatMap(([from, , to]) => [from, to]);
    const ids = [...new Set([...linkedIds, ...Object.keys(result.names)])].slice(0, EVIDENCE_NODES);
    const nodes = ids.length ? await request("view/nodes", { ids }) : [];
    const answered = result.status === "answered";
    const share = answered && sharing({
      name: result.question, link: linkTo("ask", wantedFor(result)),
      table: result.table ?? { columns: ["answer"], rows: result.answer.map((item) => [item]) },
      // As in views/report.py, a model's steps stay out: they hold whatever it looked at.
      report: async () => ({ kind: "answer", result: result.usage?.calls ? { ...result, steps: [] } : result, graph: graph.about, details: await request("view/details", { ids }) }),
    });
    return answerView({
      result, nodes, graph, source: { node: (id) => request("view/node", { id }) },
      controls: {
        share, editor: answered && result.program && editor(result), teaching: graph.teaching && teachingForm(result),
        askAbout: (node) => askAbout(result, node),
        accept: () => accept(result),
      },
    });
  }

  function restore(kept = []) {
    stop("ask");
    turns = kept;
    fill(list);
    panel.classList.remove("begun");
    for (const result of turns) showIn(addTurn(result.question), viewOf(result));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(field.value);
    field.value = "";
  });
  fresh.addEventListener("click", () => { restore(); changed(); field.focus(); });
  return {
    restore, ask,
    state: () => turns,
    wanted: () => turns.length > 0 && wantedFor(turns.at(-1)),
    pick({ name }) {
      field.setRangeText(`${/\S$/.test(field.value.slice(0, field.selectionStart)) ? " " : ""}${name}`, field.selectionStart, field.selectionEnd, "end");
      field.focus();
    },
    async open({ question, standalone, program, assumptions, unused }) {
      restore();
      if (!program) return ask(String(standalone ?? question));
      const turn = { question: String(standalone ?? question), standalone: String(standalone ?? question), assumptions: texts(assumptions), unused: texts(unused) };
      return replay(turn, "run", { program }, "From a link: its program was run again, and no agent has checked it.")
        .catch((error) => fill(addTurn(turn.question), ending("error", error.message)));
    },
  };
}
