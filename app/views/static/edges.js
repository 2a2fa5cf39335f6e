// A node's edges by relation and direction, a page at a time.
import { counted, fill, html, number } from "./dom.js";
import { matchText } from "./finder.js";
import { pager, quiet } from "./parts.js";
import { request } from "./server.js";

// As in views/edges.py.
const PAGE = 25;
const ARROWS = { out: ["→", "to"], in: ["←", "from"], both: ["—", "with"] };

/** `draw(ids)` adds nodes to the drawing, and `visit(id)` goes on to one. */
export async function edgeList(id, { draw, visit }) {
  const groups = await request("view/edges", { id });
  const views = groups.map((group) => groupView(id, group, draw, visit));
  if (views.length === 1) views[0].open = true;
  return views.length ? views : quiet("It has no edges.");
}

function groupView(id, { relation, direction, total }, draw, visit) {
  const [arrow, word] = ARROWS[direction];
  const content = html("div");
  const element = html("details", { class: "group" },
    html("summary", {}, html("span", { "aria-hidden": "true" }, `${arrow} `), html("b", {}, relation), ` ${word} · ${counted(total, "edge")}`), content);
  const list = html("ul", { class: "neighbours" });
  const pages = pager(PAGE, show);
  let [nodes, latest] = [[], 0];
  const all = html("button", { type: "button", onclick: () => draw(nodes.map((node) => node.id)) });

  async function show(skip) {
    latest = skip;
    const page = await request("view/neighbours", { id, relation, direction, skip }).catch((error) => error);
    if (latest !== skip) return;
    if (page instanceof Error) return void fill(list, html("li", { class: "warning" }, page.message));
    nodes = page;
    fill(list, nodes.map((node) => html("li", {}, html("button", { type: "button", class: "link", onclick: () => visit(node.id) }, matchText(node)))));
    fill(all, nodes.length === 1 ? "Draw it" : `Draw these ${number(nodes.length)}`).hidden = false;
    pages.at(skip, total);
  }

  all.hidden = true;
  fill(content, html("div", { class: "verdict" }, all, pages.element), list);
  element.addEventListener("toggle", () => element.open && show(latest));
  return element;
}
