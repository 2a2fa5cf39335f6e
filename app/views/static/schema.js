// The graph's types, relations and attributes.
import { counted, html, number } from "./dom.js";
import { Drawing } from "./drawing.js";
import { palette } from "./inspector.js";
import { card, folded, quiet, sideBySide, table } from "./parts.js";

const TYPES_DRAWN = 40;
const ROWS = 500;

const attributeList = (attributes) =>
  html("ul", { class: "tags" }, attributes.slice(0, 60).map(({ name, kind, examples }) =>
    html("li", { title: `${kind}: ${examples.join(", ").slice(0, 200)}` }, name)));

const cutNote = (all) => all.length > ROWS && quiet(`The ${ROWS} largest of ${number(all.length)} are listed.`);

function sqlTables(fetchTables) {
  const details = folded("Show them");
  const show = (content) => details.append(html("div", { class: "scroll", tabindex: 0 }, content));
  details.addEventListener("toggle", () => fetchTables().then(
    (tables) => show(tables.map(({ definition }) => html("p", {}, html("code", { class: "program" }, definition)))),
    (error) => show(quiet(error.message))), { once: true });
  return card("Tables for SQL", details);
}

export function schemaView(graph, fetchTables) {
  const [types, relations] = [graph.types, graph.relations].map((all) => all.toSorted((a, b) => b.count - a.count));
  if (!types.length) return card("Schema", html("p", { class: "blank" }, "This graph has no nodes."));
  const drawn = new Set(types.slice(0, TYPES_DRAWN).map((type) => type.name));
  const colours = palette(drawn);
  const examples = html("div", { class: "inspector", "aria-live": "polite" }, quiet("Select a type to see some of its nodes."));
  const drawing = new Drawing({
    name: "Types and relations", directed: graph.directed,
    nodes: types.slice(0, TYPES_DRAWN).map(({ name, count }) => ({ id: name, name, note: counted(count, "node"), tone: colours.tone(name) })),
    edges: relations.filter((r) => drawn.has(r.source) && drawn.has(r.target)).map((r) => [r.source, r.name, r.target]),
    onpick: (name) => examples.replaceChildren(html("h3", {}, name), html("p", {}, types.find((type) => type.name === name).examples.join(" · "))),
  });
  const typeRows = types.slice(0, ROWS).map((type) => [html("b", {}, type.name), number(type.count), attributeList(type.attributes)]);
  const relationRows = relations.slice(0, ROWS).map((r) => [
    [html("b", {}, r.name), attributeList(r.attributes)], `${r.source} ${graph.directed === false ? "–" : "→"} ${r.target}`, number(r.count),
  ]);
  return sideBySide(
    [card(counted(types.length, "type"), table("Types", ["Type", "Nodes", "Attributes"], typeRows), cutNote(types)),
      relations.length > 0 && card("Relations", table("Relations", ["Relation", "Joins", "Edges"], relationRows), cutNote(relations)), sqlTables(fetchTables)],
    card(types.length > TYPES_DRAWN ? `How the ${TYPES_DRAWN} largest types link` : "How the types link", drawing.element, examples),
  );
}
