// The Explore tab: a drawing that grows from node to node. Its state is the ids that are drawn and selected, and where they stand.
import { linkTo } from "./address.js";
import { counted, fill, html, number } from "./dom.js";
import { Drawing } from "./drawing.js";
import { edgeList } from "./edges.js";
import { inspector, legend, palette } from "./inspector.js";
import { nodeSource, sendTo } from "./nodes.js";
import { card, chip, quiet, sideBySide } from "./parts.js";
import { request } from "./server.js";
import { sharing } from "./sharing.js";

// As in views/scenes.py.
const MOST_DRAWN = 400;
const TAKEN_ALONG = 60;

const idList = (given) => [...new Set([given ?? []].flat().map(String))];

export function exploring(panel, graph, changed) {
  let [ids, selected, scene, drawing, listed, shifted] = [[], [], { nodes: [], edges: [] }];
  const colours = palette(graph.types.toSorted((a, b) => b.count - a.count).map((type) => type.name));
  const details = inspector({ node: nodeSource().node });
  const [canvas, edges, said] = [html("div"), html("div", { class: "groups" }), html("p", { class: "warning", role: "alert" })];
  const count = html("span", { class: "quiet", role: "status" });
  const several = html("input", { type: "checkbox" });
  const action = (text, onclick) => html("button", { type: "button", onclick }, text);
  const actions = html("fieldset", { class: "verdict" },
    action("Ask about it", () => sendTo("ask", { nodes: scene.nodes.filter(({ id }) => selected.includes(id)) })),
    action("Hide", () => update(ids.filter((id) => !selected.includes(id)), [])),
    action("Hide the rest", () => update(selected, selected)), count);
  const share = sharing({
    now: () => ({ name: "explored edges", link: linkTo("explore", { ids, selected }), table: { columns: ["source", "relation", "target"], rows: scene.edges } }),
  });
  const work = sideBySide(
    card("Drawing", canvas, said, actions,
      html("div", { class: "verdict" }, action("Lay out afresh", () => update(ids, selected, {})), html("label", { class: "tick" }, several, "Select several (or hold Shift)")), share),
    card("Node", details.element, edges));
  const starts = html("div", { class: "chips" });
  const blank = card("Explore", html("p", { class: "blank" }, "Find a node with the search above, or select one in an answer. Then follow its edges."), starts);
  fill(panel, blank, work);
  canvas.addEventListener("click", (event) => (shifted = event.shiftKey), { capture: true });
  canvas.addEventListener("keydown", (event) => (shifted = event.shiftKey), { capture: true });

  function select(id) {
    const others = selected.filter((other) => other !== id);
    selected = !several.checked && !shifted ? [id] : others.length < selected.length ? others : [...others, id];
    changed({ anew: false });
    showSelected();
  }

  function showSelected() {
    for (const { node, element, text } of drawing?.marks ?? []) {
      for (const part of [element, text]) part.classList.toggle("picked", selected.includes(node.id));
      element.setAttribute("aria-pressed", selected.includes(node.id));
    }
    actions.disabled = !selected.length;
    fill(actions.firstChild, selected.length > 1 ? "Ask about them" : "Ask about it");
    fill(count, `${number(selected.length)} of ${counted(scene.nodes.length, "node")} selected`);
    const id = selected.at(-1);
    if (id === listed) return;
    listed = id;
    fill(edges);
    if (id === undefined) return details.clear();
    details.show(id, { stay: true });
    edgeList(id, { draw: (more) => update([...ids, ...more], selected), visit: pick })
      .catch((error) => quiet(error.message)).then((view) => listed === id && fill(edges, view));
  }

  async function show(arrangement = drawing?.arrangement ?? {}) {
    const wanted = ids;
    [blank.hidden, work.hidden] = [ids.length > 0, !ids.length];
    const found = ids.length ? await request("view/scene", { ids }).catch((error) => error) : { nodes: [], edges: [] };
    if (wanted !== ids) return;
    if (found instanceof Error) return void fill(said, found.message);
    scene = found;
    drawing = scene.nodes.length ? new Drawing({
      name: "Explored nodes", nodes: scene.nodes.map((node) => ({ ...node, tone: colours.tone(node.type) })), edges: scene.edges, directed: graph.directed,
      arrangement, onpick: select,
    }) : null;
    fill(canvas, drawing && [legend(colours.keysOf(scene.nodes.map((node) => node.type)), drawing.key), drawing.element],
      scene.edges.length < scene.edge_total && quiet(`${number(scene.edges.length)} of the ${counted(scene.edge_total, "edge")} among them are drawn.`));
    showSelected();
  }

  async function update(drawn, chosen, arrangement) {
    if (new Set(drawn).size > MOST_DRAWN) return fill(said, `A drawing holds ${MOST_DRAWN} nodes. Hide some first.`);
    fill(said);
    [ids, selected] = [idList(drawn), chosen];
    changed();
    await show(arrangement);
    changed({ anew: false });
  }

  const pick = (id) => update([...ids, id], [id]);

  return {
    state: () => ({ ids, selected, arrangement: drawing?.arrangement }),
    wanted: () => ids.length > 0 && { ids, selected },
    restore(kept) { [ids, selected] = [kept?.ids ?? [], kept?.selected ?? []]; show(kept?.arrangement); },
    open: (wanted) => update(idList(wanted.ids).slice(0, MOST_DRAWN), idList(wanted.selected), {}),
    pick: ({ id }) => pick(id),
    take: ({ id, around }) => update(around.length <= TAKEN_ALONG ? [id, ...around] : [id], [id], {}),
    async enter() {
      const hubs = starts.firstChild ? [] : await request("view/nodes", { ids: graph.hubs }).catch(() => []);
      if (hubs.length) fill(starts, hubs.map(({ id, name }) => chip(name, () => pick(id))));
    },
  };
}
