// The Label tab: the labels, least sure first, and one node's label with its reasons, to confirm or correct.
import { linkTo } from "./address.js";
import { clip, fill, html, number, oneAtATime, percent } from "./dom.js";
import { palette } from "./inspector.js";
import { oneResult } from "./jobs.js";
import { labelView } from "./label.js";
import { detailsOf, nodeSource } from "./nodes.js";
import { card, pager, quiet } from "./parts.js";
import { request, send } from "./server.js";
import { download, sharing } from "./sharing.js";

const LISTED = 50;
const SOURCES = { predicted: "Predicted, least sure first", corrected: "Confirmed or corrected", given: "Given by the graph" };

export function labelling(panel, graph, changed) {
  // A class that is added goes last, so that the others keep their colours.
  let [classes, listing, skip, asked, current] = [[], { rows: [], total: 0 }, 0];
  const skipped = new Set();
  const learn = (names) => (classes = [...new Set([...classes, ...names])]);
  const action = (text, onclick, attributes) => html("button", { type: "button", onclick, ...attributes }, text);
  const source = html("select", { "aria-label": "Which labels", onchange: () => list(0) }, Object.entries(SOURCES).map(([value, text]) => html("option", { value }, text)));
  const [rows, said] = [html("ul", { class: "label-rows", "aria-label": "Labels" }), html("p", { class: "quiet", role: "status" })];
  const pages = pager(LISTED, list);
  const fail = (error) => void fill(said, html("span", { class: "warning" }, error.message));
  const save = oneAtATime(async () => download("labels.csv", "text/csv", "\ufeff", await (await send("labels/csv", {})).text()));
  fill(panel.querySelector(".labels"),
    html("div", { class: "verdict" }, source, pages.element, action("Next node (n)", () => step(1)), action("All labels as CSV", () => save().catch(fail))), rows, said);

  async function list(from) {
    const mine = (asked = { source: source.value, skip: from, limit: LISTED });
    if (!rows.firstChild) fill(rows, html("li", { class: "quiet" }, "Predicting the labels…"));
    const found = await request("labels/list", mine).catch(fail);
    if (asked !== mine) return;
    if (!found) return void (listing.rows.length || fill(rows));
    if (from > 0 && !found.rows.length) return list(Math.max(0, from - LISTED));
    [listing, skip] = [found, from];
    const colours = palette(learn(found.classes));
    for (const option of source.options) fill(option, `${SOURCES[option.value]} (${number(found.counts[option.value])})`);
    fill(rows, found.rows.map(({ id, title, labels, confidence }) => html("li", {}, action([
      html("span", {}, clip(title || id, 120), title && title !== id && html("small", {}, clip(id, 40))),
      html("span", { class: "classes" }, labels.map((name) => html("span", {}, html("i", { class: `swatch ${colours.tone(name)}` }), name))),
      html("span", { class: "figure" }, source.value === "predicted" && percent(confidence)),
    ], () => explain(id)))), !found.rows.length && html("li", { class: "quiet" }, "None."));
    pages.at(skip, found.total);
    mark(current);
  }

  function mark(id) {
    current = id;
    listing.rows.forEach((row, at) => {
      const item = rows.children[at];
      item.firstChild.setAttribute("aria-current", row.id === id);
      if (row.id === id) rows.scrollTop = item.offsetTop - rows.clientHeight / 2 + item.clientHeight / 2;
    });
  }

  function explain(id) {
    skipped.delete(id);
    mark(id);
    return tab.open({ node: id });
  }

  const placeOf = (id) => listing.rows.findIndex((row) => row.id === id);

  async function step(by) {
    let at = placeOf(current) < 0 ? 0 : placeOf(current) + by;
    if (skip + at < 0 || skip + at >= listing.total) return;
    if (by > 0) skipped.add(current);
    if (!listing.rows[at]) {
      await list(skip + by * LISTED);
      at = by > 0 ? 0 : listing.rows.length - 1;
    }
    if (listing.rows[at]) explain(listing.rows[at].id);
  }

  const waiting = () => listing.rows.map(({ id }) => id).filter((id) => id === current || !skipped.has(id));

  /** After a label from the list of predictions is kept, that list has a new order. Its next node that was not skipped is shown. */
  const keep = oneAtATime(async (id, label, new_class = false) => {
    const at = source.value === "predicted" ? waiting().indexOf(id) : -1;
    fill(said, "Updating the other labels…");
    const kept = await request("labels/correct", { id, label, new_class }).catch(fail);
    if (!kept) return;
    await list(skip);
    if (at >= 0 && !waiting().length && skip + LISTED < listing.total) await list(skip + LISTED);
    fill(said, `${clip(id, 60)} is kept as ${[label].flat().length > 1 ? label.join(", ") : kept.label}, and the rest are updated. `, action("Undo", () => undo(id), { class: "link" }));
    if (current === id) explain((at < 0 ? null : waiting()[at] ?? waiting().at(-1)) ?? id);
  });

  const undo = oneAtATime(async (id) => {
    if (!(await request("labels/undo", { id }).catch(fail))) return;
    await list(skip);
    fill(said, `The label of ${clip(id, 60)} is taken back.`);
    explain(id);
  });

  function verdict({ node, labels, decided_by }, { multi_label }) {
    if (!graph.teaching) return quiet("To confirm or correct labels, start the server with --allow-teaching.");
    const tick = (name) => html("label", { class: "tick" }, html("input", { type: "checkbox", name: "class", value: name, checked: labels.includes(name) }), name);
    const choice = multi_label
      ? html("fieldset", { class: "classes scroll", "aria-label": "The right labels" }, classes.map(tick))
      : html("select", { name: "class", "aria-label": "The right label" }, classes.map((name) => html("option", { value: name, selected: labels.includes(name) }, name)));
    const other = html("input", { maxlength: 200, autocomplete: "off", placeholder: "or a new class", "aria-label": "A new class" });
    const correct = (event) => {
      event.preventDefault();
      const [chosen, added] = [new FormData(event.target).getAll("class"), other.value.trim()];
      keep(node, multi_label ? [...chosen, added].filter(Boolean) : added || chosen[0], Boolean(added));
    };
    return html("form", { class: "teaching verdict", onsubmit: correct },
      decided_by === "user" ? action("Take it back", () => undo(node)) : action("Confirm (c)", () => keep(node, multi_label ? labels : labels[0]), { class: "confirm" }),
      choice, other, html("button", {}, "Correct"));
  }

  const tab = oneResult("classify", panel, changed, {
    read: (fields) => ({ node: fields.node.value, explain: true }),
    write: (fields, input) => (fields.node.value = input.node),
    async welcome() {
      mark();
      return card("Label", html("p", { class: "blank" }, "Choose a node. Its label appears here with its reasons, beside its neighbours."));
    },
    async view({ result, input }) {
      mark(result.node);
      if (result.label === null) return labelView({ result });
      const found = await request("view/grounds", { id: result.node });
      const grounds = { ...found, classes: learn(found.classes) };
      const share = sharing({
        now: () => ({
          name: `label ${result.node}`, link: linkTo("classify", input),
          table: { columns: ["node", "label", "probability"], rows: Object.entries(result.probabilities).map((pair) => [result.node, ...pair]) },
        }),
        report: async () => ({ kind: "label", result, grounds, graph: graph.about, details: await detailsOf([...grounds.scene.nodes, ...grounds.similar]) }),
      });
      return labelView({ result, grounds, graph, source: nodeSource(grounds.scene.nodes.map(({ id }) => id)), share, verdict: verdict(result, found) });
    },
  });

  addEventListener("keydown", (event) => {
    if (panel.hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
    ({ n: () => step(1), p: () => step(-1), c: () => panel.querySelector(".confirm")?.click() })[event.key]?.();
  });
  return {
    ...tab, pick: ({ id }) => explain(id), enter: () => list(skip),
    state: () => ({ done: tab.state(), from: source.value, at: skip }),
    restore({ done, from = "predicted", at = 0 } = {}) {
      const moved = from !== source.value || at !== skip;
      [source.value, skip] = [from, at];
      if (moved && !panel.hidden) list(at);
      tab.restore(done);
    },
  };
}
