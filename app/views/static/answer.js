// An answer beside its evidence.
import { counted, fill, html, number, percent } from "./dom.js";
import { Drawing } from "./drawing.js";
import { inspector, legend, legendKey, palette } from "./inspector.js";
import { card, chip, confidence, ending, folded, notice, quiet, sideBySide, stepsCard, table } from "./parts.js";
import { cellText, rowsView } from "./rows.js";

const AT_FIRST = 24;
const RINGED = 60;
const AT_MOST = 2000;
const LONG = 80;
// As in graph_tools/query/evidence.py.
const MOST_VALUES = 500;

/** The SQL or Cypher, if that is all there is to a program. */
export function queryIn(program) {
  const text = program?.match(/^v1: (?:sql|cypher)\(("(?:[^"\\]|\\.)*")\)$/s)?.[1];
  return text ? JSON.parse(text) : null;
}

/** `nodes` are those of the evidence. `controls` are what only the served page can offer. */
export function answerView({ result, nodes, graph, source, controls = {} }) {
  const steps = stepsCard(result.steps, result.usage);
  if (result.reading) return sideBySide(guess(result, controls), steps);
  if (result.status !== "answered") return declined(result, source, controls, steps);
  const program = controls.editor || programView(result.program);
  const warning = !result.grounded && html("p", { class: "warning" }, "Written by the model, not computed from the graph.");
  return sideBySide(
    [card("Answer", content(result, controls), sources(result), warning, doubts(result), result.origin ? quiet(result.origin) : confidence(result), program, controls.share, controls.teaching), steps],
    evidence(result, nodes, graph, source),
  );
}

function guess({ reading, unused, citations, names, order }, controls) {
  const isList = reading.columns.length === 1 && reading.columns[0] === "answer";
  const why = unused.length ? "It leaves out part of the question." : `It is only ${percent(reading.confidence)} sure.`;
  const fault = html("span", { class: "warning", role: "alert" });
  const accept = ({ target }) => {
    target.disabled = true;
    controls.accept().catch((error) => { fill(fault, error.message); target.disabled = false; });
  };
  return notice("Best guess, not an answer", `${why} It finds ${reading.words}.`, "wary guess",
    content({ ...reading, citations, order, table: isList ? null : reading }, controls), sources({ citations, names, text: reading.text }), doubts({ ...reading, unused }),
    controls.editor || programView(reading.program),
    controls.accept && html("div", { class: "accepting" }, html("button", { type: "button", class: "primary", onclick: accept }, "Accept this guess"), fault),
    controls.teaching);
}

export const sourceName = ({ id, edge }, names) => (edge ? `${names[edge[0]]} and ${names[edge[2]]}` : names[id]);

function content(result, { sorted }) {
  // An answer that is only its quotations is shown once, with their sources.
  if (result.citations?.length && result.answer.every((item) => item.length > LONG && result.citations.some(({ quote }) => quote === item))) return null;
  const single = result.table?.total === 1 && result.table.columns.length === 1;
  return result.table?.rows.length && !single ? rowsView(result.table, result.order, sorted) : items(result);
}

/** The sentences of an answer in words, and the quotations that their numbers stand for. */
function sources({ citations, names, text }) {
  if (!citations?.length) return null;
  const isOwn = text && !citations.every(({ quote }) => text.includes(quote.replace(/\s+/g, " ")) && text.includes("\u201c"));
  return [isOwn && html("p", { class: "prose" }, text),
    html("ol", { class: "citations", "aria-label": "Sources" }, citations.map((cited) => html("li", {}, html("strong", {}, sourceName(cited, names)), " ", html("q", {}, cited.quote))))];
}

function doubts({ unused = [], assumptions = [] }) {
  const box = (title, lines) => lines.length > 0 &&
    html("div", { class: "assumptions" }, html("h3", {}, title), html("ul", {}, lines.map((text) => html("li", {}, text))));
  return [box("Left out", unused.map((word) => `"${word}"`)), box("Assumed", assumptions)];
}

function programView(program) {
  const query = queryIn(program);
  return program && folded(query ? "Query" : "Program", html("code", { class: "program" }, query ?? program));
}

/** A path's nodes are in order, and any other list is a set. */
const isPath = (program) => /^v1: \w*path\(/.test(program ?? "");

function items({ answer, text, program }) {
  if (!answer.length) return [html("p", { class: "headline" }, "None"), quiet("The graph has nothing that matches.")];
  if (answer.length === 1) return html("p", { class: answer[0].length > LONG ? "prose" : "headline" }, answer[0] || text);
  const list = (some) => html("ul", { class: isPath(program) ? "items path" : "items" }, some.map((item) => html("li", {}, item)));
  const cut = answer.length > AT_MOST && quiet(`The first ${number(AT_MOST)} of ${number(answer.length)} are listed.`);
  const rest = html("div", { class: "scroll", tabindex: 0 }, list(answer.slice(AT_FIRST, AT_MOST)));
  if (answer.length <= AT_FIRST) return list(answer);
  return [quiet(counted(answer.length, "item")), list(answer.slice(0, AT_FIRST)),
    html("details", { class: "rest" }, html("summary", {}, `${number(answer.length - AT_FIRST)} more`), rest, cut)];
}

function declined(result, source, controls, steps) {
  const details = inspector(source);
  const namesakes = result.status === "ambiguous";
  const options = result.suggestions.map((node) => html("span", { class: "option" },
    chip([node.name, html("small", {}, namesakes ? `${node.type} · ${node.id}` : node.type)], () => (controls.askAbout ?? (({ id }) => details.show(id)))(node)),
    controls.askAbout && html("button", { type: "button", class: "link", "aria-label": `About ${node.id}`, onclick: () => details.show(node.id) }, "details")));
  const hint = controls.askAbout ? "Choose one to ask again." : "Ask again with one of these.";
  const nearest = options.length > 0 &&
    card(namesakes ? "Nodes with that name" : "Nearest names", html("div", { class: "chips" }, options), quiet(hint), details.element);
  const where = result.reason === "cannot_express" && controls.askAbout && quiet("The Schema tab shows what the graph holds.");
  const why = ending(result.status, result.text, sources({ ...result, text: "" }), where, controls.editor, result.status !== "error" && controls.teaching);
  return nearest ? sideBySide([why, steps], nearest) : sideBySide(why, steps);
}

function evidence(result, nodes, graph, source) {
  if (!nodes.length) return card("Evidence", html("p", { class: "blank" }, whyNone(result)));
  const names = new Map(nodes.map((node) => [node.id, node.name]));
  const [answers, read] = [new Set([...result.answer, ...(result.table?.rows.slice(0, AT_MOST).flat().map(cellText) ?? [])]), new Map()];
  for (const { node, attribute, value } of result.values) {
    if (node !== undefined && !read.has(node)) read.set(node, { attribute, value });
  }
  const colours = palette(nodes.map((node) => node.type).sort());
  const marks = nodes.map((node) => {
    const { attribute, value } = read.get(node.id) ?? {};
    const strong = answers.has(node.name) || answers.has(value);
    return { ...node, strong, tone: colours.tone(node.type), note: attribute && `${attribute}: ${value}` };
  });
  const last = isPath(result.program) && marks.find((mark) => mark.name === result.answer.at(-1));
  const ends = last ? [last.id] : endsOf(marks, result.evidence);
  // Rings on hundreds of nodes single out nothing.
  if (marks.filter((mark) => mark.strong).length > RINGED) marks.forEach((mark) => (mark.strong = false));
  const details = inspector(source);
  const drawing = new Drawing({
    name: "Evidence", nodes: marks, edges: result.evidence, ends, directed: graph.directed, onpick: details.show,
  });
  const [shown, total] = [result.evidence.length, result.evidence_total];
  const nameOf = (id) => names.get(id) ?? id;
  const holder = ({ node, edge }) => (edge ? `${nameOf(edge[0])} ${edge[1]} ${nameOf(edge[2])}` : nameOf(node));
  const edges = result.evidence.map(([from, relation, to]) => [names.get(from), relation, names.get(to)]);
  const values = result.values.map((entry) => [holder(entry), entry.attribute, entry.value]);
  const valuesRead = values.length > 0 && folded(`${values.length < MOST_VALUES ? "" : "The first "}${counted(values.length, "value")} read`, table("Values", ["Of", "Attribute", "Value"], values));
  if (valuesRead) valuesRead.open = !shown;
  return card("Evidence",
    legend(colours.keys, marks.some((mark) => mark.strong) && legendKey("ring", "answer"), drawing.key),
    drawing.element, details.element,
    shown > 0 && folded(shown < total ? `${number(shown)} of ${counted(total, "edge")}` : counted(shown, "edge"),
      table("Edges", ["Source", "Relation", "Target"], edges)),
    valuesRead, result.evidence_note && quiet(result.evidence_note));
}

/** The answers. For a count or a yes, whatever the last edge shares with fewest others. */
function endsOf(marks, edges) {
  const strong = marks.filter((mark) => mark.strong).map((mark) => mark.id);
  if (!edges.length) return marks.map((mark) => mark.id);
  if (strong.length) return strong;
  const last = edges.filter((edge) => edge[1] === edges.at(-1)[1]);
  const [sources, targets] = [0, 2].map((end) => new Set(last.map((edge) => edge[end])));
  return [...(sources.size > targets.size ? sources : targets)];
}

function whyNone({ grounded, answer, evidence_note }) {
  if (evidence_note) return evidence_note;
  if (!grounded) return "There is no evidence for this answer. Check it before you rely on it.";
  if (!answer.length) return "Edges cannot show that something is absent. The program says what was searched.";
  return "No edge or attribute lies behind this answer. The program says how it was computed.";
}
