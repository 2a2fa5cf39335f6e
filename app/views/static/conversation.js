// The Ask tab: questions that follow one another, and queries that are edited and run again.
import { linkTo } from "./address.js";
import { answerView, sourceName } from "./answer.js";
import { fill, html } from "./dom.js";
import { editor, placesOf } from "./editor.js";
import { nodeSource } from "./nodes.js";
import { ending } from "./parts.js";
import { inOrder } from "./rows.js";
import { runInto, showIn, stop } from "./running.js";
import { request } from "./server.js";
import { sharing } from "./sharing.js";
import { learnFromGuess, teachingForm } from "./teaching.js";

// The limits of the routes in server/page.py, and of what the agents read.
const EVIDENCE_NODES = 2000;
const HISTORY = 3;
const COMPUTED = { status: "answered", grounded: true, assumptions: [], suggestions: [], steps: [], usage: null };

const texts = (given) => [given ?? []].flat().map(String);
const turnOf = ({ question, standalone, program }) => ({ question, standalone, program });
const unknownIn = ({ text }) => JSON.parse(text.match(/^"(?:[^"\\]|\\.)*"/)?.[0] ?? '""');
const wantedFor = (result) => ({ ...turnOf(result), assumptions: result.assumptions, unused: result.unused, unworded: result.unworded, order: result.order });

/** The question with some nodes' words exchanged. Nodes that have the same words take their places in turn. */
function exchanged(question, nodes, textFor) {
  const free = new Map(nodes.map(([, words]) => [words, placesOf(words, question)]));
  const found = nodes.map(([id, words]) => [free.get(words).shift(), id]).filter(([place]) => place).sort(([a], [b]) => b.index - a.index);
  return found.reduce((text, [{ index, 0: words }, id]) => {
    const marks = Number(text[index - 1] === '"' && text[index + words.length] === '"');
    return text.slice(0, index - marks) + textFor(JSON.stringify(id), words) + text.slice(index + words.length + marks);
  }, question);
}

/** An answer that was read from text goes with its quotations. */
function tableOf(result) {
  const { table, order, answer, citations, names } = result;
  if (table) return { ...table, rows: inOrder(table.rows, order) };
  if (result.program || !citations?.length) return { columns: ["answer"], rows: answer.map((item) => [item]) };
  const given = (cited) => (answer.includes(cited.quote) ? cited.quote : answer);
  return { columns: ["answer", "source", "quotation"], rows: citations.map((cited) => [given(cited), sourceName(cited, names), cited.quote]) };
}

export function conversation(panel, graph, changed) {
  const [form, list, fresh] = [":scope > form", ".turns", ".fresh"].map((part) => panel.querySelector(part));
  const field = form.elements.question;
  let [turns, queue] = [[], Promise.resolve()];
  // The nodes that were picked for the next question, with the words that stand for each, in case others share them.
  let picked = new Map();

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

  /** A turn waits for those before it, since it may build on them. */
  function enqueue(question, work) {
    const output = fill(addTurn(question), html("p", { class: "working" }, "Waiting for the question before it…"));
    const done = queue.then(() => output.isConnected && work(output));
    queue = done.catch(() => {});
    return done;
  }

  function ask(question, options = {}) {
    const meant = picked;
    picked = new Map();
    return enqueue(question, async (output) => {
      const history = turns.filter((turn) => turn.status !== "error").slice(-HISTORY)
        .map((turn) => (turn.citations?.length ? { ...turnOf(turn), answer: turn.answer } : turnOf(turn)));
      // A node that shares its name is asked about by its id. If the server cannot say which do, all are.
      const ids = [...meant.keys()];
      const shared = ids.length ? await request("view/namesakes", { ids }).catch(() => ids) : [];
      const byId = [...meant].filter(([id]) => shared.includes(id));
      const heading = exchanged(question, byId, (id, words) => `${words} (id ${id})`);
      fill(output.parentNode.querySelector("h2"), heading);
      const sent = exchanged(question, byId, (id) => id);
      let result = await runInto(output, "ask", { question: sent, history, ...options });
      // An id that is spelled as the name is settles nothing, except as the reply to "Which one?".
      const isUnclear = (text) => placesOf(unknownIn(result), text).length === 1;
      const chosen = result?.status === "ambiguous" && isUnclear(sent) && result.suggestions.find(({ id }) => meant.has(id) && isUnclear(id));
      if (chosen) result = await runInto(output, "ask", { question: chosen.id, history: [turnOf(result)] });
      if (output.isConnected && (!result || result.status === "error") && !field.value) [field.value, picked] = [question, meant];
      if (result) await settle(output, { ...result, question: heading });
    });
  }

  const add = (result) => enqueue(result.question, (output) => settle(output, { ...COMPUTED, ...result }));
  const replay = async (turn, path, body, origin) => add({ ...turn, ...(await request(path, body)), origin });

  /** The guess that was shown becomes a turn of its own, so that a follow-up builds on it. */
  async function accept(result) {
    const { program, assumptions, answer, text } = result.reading;
    if (result.citations.length) {
      const evidence = result.citations.map(({ edge }) => edge).filter(Boolean);
      const origin = "You accepted this guess. An answer that was read from text has no program to teach.";
      return add({ ...result, ...COMPUTED, reading: null, program: null, answer, text, assumptions, evidence, evidence_total: evidence.length, origin });
    }
    const learned = graph.teaching ? await learnFromGuess(result.standalone, program) : "This server keeps no lessons.";
    await replay({ ...turnOf(result), assumptions, unused: result.unused, order: result.order }, "run", { program }, `You accepted this guess. ${learned}`);
    field.focus({ preventScroll: true });
  }

  /** The question again, with a suggested node in place of the name that the graph lacks or has several of. */
  function askAbout(result, { id, name }) {
    const lacking = unknownIn(result);
    const places = placesOf(lacking, result.standalone);
    const found = places.findLast(([words]) => words === lacking) ?? places.at(-1);
    const question = found ? result.standalone.slice(0, found.index) + name + result.standalone.slice(found.index + found[0].length) : `${result.standalone} (${name})`;
    picked.set(id, name);
    return ask(question, { history: [] });
  }

  async function viewOf(result) {
    const linkedIds = result.evidence.flatMap(([from, , to]) => [from, to]);
    const ids = [...new Set([...linkedIds, ...Object.keys(result.names)])].slice(0, EVIDENCE_NODES);
    const nodes = ids.length ? await request("view/nodes", { ids }) : [];
    const answered = result.status === "answered";
    const share = answered && sharing({
      now: () => ({ name: result.question, link: linkTo("ask", wantedFor(result)), table: tableOf(result) }),
      // As in views/report.py, a model's steps stay out: they hold whatever it looked at.
      report: async () => ({ kind: "answer", result: result.usage?.calls ? { ...result, steps: [] } : result, graph: graph.about, details: await request("view/details", { ids }) }),
    });
    return answerView({
      result, nodes, graph, source: nodeSource(ids),
      controls: {
        share, teaching: graph.teaching && !result.unworded && !(answered && !result.program && result.citations?.length) && teachingForm(result),
        editor: (result.program || !answered) && editor(result, (...edit) => replay(...edit, "You wrote or edited this query, and no agent has checked it.")),
        sorted: (order) => { result.order = order; changed({ anew: false }); },
        askAbout: (node) => askAbout(result, node),
        accept: () => accept(result),
      },
    });
  }

  function insert(nodes) {
    for (const { id, name } of nodes) picked.set(id, name);
    const space = /\S$/.test(field.value.slice(0, field.selectionStart)) ? " " : "";
    field.setRangeText(space + new Intl.ListFormat("en-GB").format(nodes.map(({ name }) => name)), field.selectionStart, field.selectionEnd, "end");
    field.focus();
  }

  function restore(kept = []) {
    stop("ask");
    [turns, queue] = [kept, Promise.resolve()];
    fill(list);
    panel.classList.remove("begun");
    for (const result of turns) showIn(addTurn(result.question), viewOf(result));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(field.value.trim());
    field.value = "";
  });
  fresh.addEventListener("click", () => { restore(); changed(); field.focus(); });
  return {
    restore, ask,
    state: () => turns,
    wanted: () => turns.length > 0 && wantedFor(turns.at(-1)),
    pick: (node) => insert([node]),
    take({ nodes }) {
      const wasEmpty = !field.value;
      insert(nodes);
      // The question is most often typed before the names.
      if (!wasEmpty) return;
      field.value = ` ${field.value}?`;
      field.setSelectionRange(0, 0);
    },
    async open({ question, standalone, program, assumptions, unused, unworded, order }) {
      restore();
      if (!program) return ask(String(standalone ?? question));
      const turn = { question: String(standalone ?? question), standalone: String(standalone ?? question), assumptions: texts(assumptions), unused: texts(unused), unworded, order };
      return replay(turn, "run", { program }, "From a link: its program was run again, and no agent has checked it.")
        .catch((error) => fill(addTurn(turn.question), ending("error", error.message)));
    },
  };
}
