// The pieces that every result is built from.
import { counted, fill, html, number, percent } from "./dom.js";

const ENDINGS = {
  not_found: "Not in the graph",
  ambiguous: "Which one do you mean?",
  gave_up: "No answer",
  over_budget: "Stopped at a limit",
  error: "That did not work",
};

export function showGraph(graph) {
  document.title = `${graph.title} · Graphwright`;
  const size = `${counted(graph.nodes, "node")} · ${counted(graph.edges, "edge")}`;
  fill(document.getElementById("about"), html("b", {}, graph.title), size);
}

export const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), children);

export const sideBySide = (left, right) =>
  html("div", { class: "result" }, html("div", { class: "column" }, left), html("div", { class: "column" }, right));

export const quiet = (...children) => html("p", { class: "quiet" }, children);

export const chip = (text, onclick) => html("button", { type: "button", class: "chip", onclick }, text);

export const folded = (title, ...children) => html("details", {}, html("summary", {}, title), children);

export const notice = (title, text, tone, ...children) =>
  html("section", { class: `card notice ${tone}` }, html("h2", {}, title), html("p", { class: "prose" }, text), children);

export const ending = (status, text, ...children) =>
  notice(ENDINGS[status], text, status === "error" ? "bad" : "wary", children);

export function bar(share) {
  const inner = html("span");
  inner.style.width = `${share * 100}%`;
  return html("span", { class: "bar", "aria-hidden": "true" }, inner);
}

export const confidence = (result) =>
  html("p", { class: "confidence" }, bar(result.confidence), html("b", {}, percent(result.confidence)),
    html("span", {}, "confidence,"), html("span", {}, `decided by the ${result.decided_by}`));

export function table(name, headings, rows) {
  const row = (cells, tag) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": name },
    html("table", {}, html("thead", {}, row(headings, "th")), html("tbody", {}, rows.map((cells) => row(cells, "td")))));
}

/** Previous and Next for a list of pages. `at(skip, total)` says which page is shown. */
export function pager(size, show) {
  let from = 0;
  const turn = (text, by) => html("button", { type: "button", onclick: () => show(from + by * size) }, text);
  const [back, range, on] = [turn("Previous", -1), html("span", { class: "quiet" }), turn("Next", 1)];
  const element = html("div", { class: "pager", hidden: true }, back, range, on);
  function at(skip, total) {
    from = skip;
    [element.hidden, back.disabled, on.disabled] = [total <= size, skip === 0, skip + size >= total];
    fill(range, `${number(skip + 1)} to ${number(Math.min(total, skip + size))} of ${number(total)}`);
  }
  return { element, at };
}

export const stepItem = ({ role, text }) =>
  html("li", {}, html("span", { class: "role" }, role), html("span", { class: "prose" }, text));

export function stepsCard(steps, usage) {
  if (!steps.length) return false;
  const tokens = number(usage.input_tokens + usage.output_tokens);
  const spent = usage.calls ? `${counted(usage.calls, "model call")} · ${tokens} tokens` : "No model calls";
  const list = html("ol", { class: "steps", "aria-label": "Steps" }, steps.map(stepItem));
  return card("Steps", list, quiet(spent));
}
