// The Label and Forecast tabs: how a form becomes an input, and a result a view.
import { linkTo } from "./address.js";
import { counted, fill, html, number } from "./dom.js";
import { Drawing } from "./drawing.js";
import { matchText } from "./finder.js";
import { forecastView, sharesOf } from "./forecast.js";
import { labelView } from "./label.js";
import { card, chip, ending, quiet } from "./parts.js";
import { runInto, showIn, stop } from "./running.js";
import { request } from "./server.js";
import { sharing } from "./sharing.js";

// As in views/scenes.py and views/report.py.
const SPREAD_NODES = 400;
const FRAMES = 12;
const node = (id) => request("view/node", { id });
const detailsOf = (nodes) => request("view/details", { ids: nodes.map(({ id }) => id) });

function idsIn(text) {
  if (!text.trim().startsWith("[")) return text.split(",").map((id) => id.trim()).filter(Boolean);
  try {
    return JSON.parse(text).map((id) => String(id).trim());
  } catch {
    throw new Error('The nodes are not a JSON array. Write them as ["a", "b"], or as a, b.');
  }
}

const idsText = (ids) => (ids.some((id) => /^\[|,/.test(id)) ? JSON.stringify(ids) : ids.join(", "));

/** A tab with one form and one result. `job` has `read` and `write` for the form, `view` and `welcome`. */
function oneResult(name, panel, changed, job) {
  const [form, output] = [":scope > form", ".output"].map((part) => panel.querySelector(part));
  let done;

  async function submit() {
    try {
      const input = job.read(form.elements);
      const result = await runInto(output, name, input);
      if (!result) return;
      done = { input, result };
      changed();
      await showIn(output, job.view(result, input));
    } catch (error) {
      fill(output, ending("error", error.message));
    }
  }

  form.addEventListener("submit", (event) => { event.preventDefault(); submit(); });
  return {
    state: () => done,
    wanted: () => done?.input,
    open(input) { job.write(form.elements, input); return submit(); },
    restore(kept) {
      stop(name);
      done = kept;
      fill(output, html("div"));
      if (done) job.write(form.elements, done.input);
      showIn(output, done ? job.view(done.result, done.input) : job.welcome());
    },
  };
}

export function labelling(panel, graph, changed) {
  const tab = oneResult("classify", panel, changed, {
    read: (fields) => ({ node: fields.node.value, explain: true }),
    write: (fields, input) => (fields.node.value = input.node),
    welcome: async () => card("Label", html("p", { class: "blank" }, "The label appears here with its reasons, beside the node's neighbours.")),
    async view(result, input) {
      const grounds = result.label !== null && (await request("view/grounds", { id: result.node }));
      const share = grounds && sharing({
        name: `label ${result.node}`, link: linkTo("classify", input),
        table: { columns: ["node", "label", "probability"], rows: Object.entries(result.probabilities).map((pair) => [result.node, ...pair]) },
        report: async () => ({ kind: "label", result, grounds, graph: graph.about, details: await detailsOf([...grounds.scene.nodes, ...grounds.similar]) }),
      });
      return labelView({ result, grounds, graph, source: { node }, share });
    },
  });
  const pick = ({ id }) => tab.open({ node: id });
  const [summary, list, more] = ["summary", ".unlabelled ul", ".unlabelled > button"].map((part) => panel.querySelector(part));
  async function listMore() {
    const { nodes, total } = await request("view/search", { unlabelled: true, skip: list.children.length });
    list.append(...nodes.map((found) => html("li", {}, html("button", { type: "button", class: "link", onclick: () => pick(found) }, matchText(found)))));
    fill(summary, total ? `${counted(total, "node")} without a label` : "Every node has a label");
    more.hidden = list.children.length >= total;
  }
  more.addEventListener("click", listMore);
  listMore().catch((error) => fill(summary, error.message));
  return { ...tab, pick };
}

export function forecasting(panel, graph, changed) {
  const fields = panel.querySelector(":scope > form").elements;
  const chosen = () => { try { return idsIn(fields.nodes.value); } catch { return []; } };

  function choose(ids) {
    fields.nodes.value = idsText(ids);
    for (const mark of panel.querySelectorAll(".picker .node")) mark.classList.toggle("chosen", ids.includes(mark.dataset.id));
  }

  const toggle = (id) => choose(chosen().includes(id) ? chosen().filter((other) => other !== id) : [...chosen(), id]);

  async function welcome() {
    const scene = await request("view/spread", { known: graph.hubs, likely: [] });
    if (!scene.nodes.length) return card("Forecast", html("p", { class: "blank" }, "This graph has no nodes."));
    const drawing = new Drawing({ name: "Network", plain: true, edges: scene.edges, nodes: scene.nodes, onpick: toggle });
    for (const { node: { id }, element } of drawing.marks) element.dataset.id = id;
    const part = scene.nodes.length < scene.node_total && ` ${number(scene.nodes.length)} of ${counted(scene.node_total, "node")} are drawn.`;
    return card("Who is infected?", quiet("Select them in the drawing, or find them with the search above.", part), html("div", { class: "picker" }, drawing.element));
  }

  async function view(result, snapshot) {
    if (result.status !== "answered") return forecastView({ result });
    const ranked = [...sharesOf(result)].sort((a, b) => b[1] - a[1]);
    const likely = ranked.filter(([, share]) => share > 0).slice(0, SPREAD_NODES).map(([id]) => id);
    const scene = await request("view/spread", { known: snapshot.nodes.slice(0, SPREAD_NODES), likely });
    const { diffusion, rates } = result;
    const origins = snapshot.direction === "backward" &&
      await request("view/sources", { nodes: snapshot.nodes, interval: snapshot.interval, diffusion, rates }).catch((error) => error.message);
    const frame = async (steps) => (await request("flow/invoke", { input: { ...snapshot, steps, explain: false } })).output;
    const share = sharing({
      name: `forecast ${snapshot.direction} ${snapshot.steps}`, link: linkTo("flow", snapshot), table: { columns: ["node", "probability"], rows: ranked },
      async report() {
        const stops = [...new Set(Array.from({ length: FRAMES + 1 }, (_, at) => Math.round((at * snapshot.steps) / FRAMES)))];
        const frames = {};
        for (const steps of stops.slice(1, -1)) frames[steps] = await frame(steps);
        return { kind: "forecast", result, snapshot, scene, stops, frames, origins, graph: graph.about, details: await detailsOf(scene.nodes) };
      },
    });
    const stops = Array.from({ length: snapshot.steps + 1 }, (_, steps) => steps);
    const names = (ids) => request("view/nodes", { ids });
    return forecastView({ result, snapshot, scene, stops, origins, share, source: { node, frame, names, toggle, plan: (asked) => request("protect", asked) } });
  }

  const tab = oneResult("flow", panel, changed, {
    welcome, view,
    read: () => ({ direction: fields.direction.value, nodes: idsIn(fields.nodes.value), interval: fields.interval.valueAsNumber, steps: fields.steps.valueAsNumber }),
    write(_, { nodes, ...rest }) {
      choose([nodes].flat().map(String));
      for (const name of ["direction", "interval", "steps"]) fields[name].value = rest[name];
    },
  });
  // Going back needs intervals to go back through.
  for (const field of [fields.direction, fields.steps]) {
    field.addEventListener("change", () => {
      if (fields.direction.value === "backward") fields.interval.value = Math.max(fields.interval.valueAsNumber || 0, fields.steps.valueAsNumber || 0);
    });
  }
  const fromHubs = () => { choose(graph.hubs); fields.nodes.form.requestSubmit(); };
  fill(panel.querySelector(".starts"), graph.hubs.length > 0 && chip("Start from the best connected nodes", fromHubs));
  return { ...tab, pick: ({ id }) => choose([...new Set([...chosen(), id])]) };
}
