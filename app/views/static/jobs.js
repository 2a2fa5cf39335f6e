// The Forecast tab, and what it shares with the Label tab: how a form becomes an input, and a result a view.
import { linkTo } from "./address.js";
import { counted, fill, html, number, oneAtATime } from "./dom.js";
import { Drawing } from "./drawing.js";
import { LISTED, forecastView, sharesOf } from "./forecast.js";
import { detailsOf, nodeSource } from "./nodes.js";
import { chip, ending, quiet } from "./parts.js";
import { runInto, showIn, stop } from "./running.js";
import { request } from "./server.js";
import { sharing } from "./sharing.js";

// As in views/scenes.py and views/report.py.
const SPREAD_NODES = 400;
const FRAMES = 12;

function idsIn(text) {
  if (!text.trim().startsWith("[")) return text.split(",").map((id) => id.trim()).filter(Boolean);
  try {
    return JSON.parse(text).map((id) => String(id).trim());
  } catch {
    throw new Error('The nodes are not a JSON array. Write them as ["a", "b"], or as a, b.');
  }
}

const idsMeant = async (text) => request("view/ids", { texts: idsIn(text) });
const namesOf = (ids) => request("view/nodes", { ids: ids.slice(0, LISTED) });
const idsText = (ids) => (ids.some((id) => /^\[|,/.test(id)) ? JSON.stringify(ids) : ids.join(", "));

const wantedFor = ({ input, shown }) => ({ ...input, steps_shown: shown?.steps, plan: shown?.asked });

/** A tab with one form and one result. `job` has `read` and `write` for the form, `view` and `welcome`. A view notes in `shown` how it stands. */
export function oneResult(name, panel, changed, job) {
  const [form, output] = [":scope > form", ".output"].map((part) => panel.querySelector(part));
  let done;

  async function submit(shown = {}) {
    try {
      const input = await job.read(form.elements);
      const result = await runInto(output, name, input);
      if (!result) return;
      done = { input, result, shown };
      changed();
      await showIn(output, job.view(done));
    } catch (error) {
      fill(output, ending("error", error.message));
    }
  }

  form.addEventListener("submit", (event) => { event.preventDefault(); submit(); });
  return {
    state: () => done,
    submit,
    wanted: () => done && wantedFor(done),
    open({ steps_shown, plan, ...input }) { job.write(form.elements, input); return submit({ steps: steps_shown, asked: plan }); },
    restore(kept) {
      stop(name);
      done = kept;
      fill(output, html("div"));
      if (done) job.write(form.elements, done.input);
      showIn(output, done ? job.view(done) : job.welcome());
    },
  };
}

export function forecasting(panel, graph, changed) {
  const fields = panel.querySelector(":scope > form").elements;
  const chosen = () => { try { return idsIn(fields.nodes.value); } catch { return []; } };

  const picker = panel.querySelector(".picker");

  function choose(ids) {
    fields.nodes.value = idsText(ids);
    markChosen();
  }

  function markChosen() {
    const ids = chosen();
    for (const mark of panel.querySelectorAll(".picker .node")) mark.classList.toggle("chosen", ids.includes(mark.dataset.id));
  }

  const toggle = (id) => choose(chosen().includes(id) ? chosen().filter((other) => other !== id) : [...chosen(), id]);

  async function drawPicker() {
    const scene = await request("view/spread", { known: graph.hubs, likely: [] });
    if (!scene.nodes.length) return quiet("This graph has no nodes.");
    const drawing = new Drawing({ name: "Network", plain: true, edges: scene.edges, nodes: scene.nodes, onpick: toggle });
    for (const { node: { id }, element } of drawing.marks) element.dataset.id = id;
    const part = scene.nodes.length < scene.node_total && ` ${number(scene.nodes.length)} of ${counted(scene.node_total, "node")} are drawn.`;
    return [quiet("Select them here, or find them with the search above.", part), drawing.element];
  }

  const enter = oneAtATime(async () => {
    if (panel.hidden || !picker.open || picker.querySelector(".drawing")) return;
    fill(picker.lastChild, await drawPicker().catch((error) => quiet(error.message)));
    markChosen();
  });
  picker.addEventListener("toggle", enter);
  fields.nodes.addEventListener("input", markChosen);

  const read = async () => ({ direction: fields.direction.value, nodes: await idsMeant(fields.nodes.value), interval: fields.interval.valueAsNumber, steps: fields.steps.valueAsNumber });
  const rankedIn = (frame) => [...sharesOf(frame)].sort((a, b) => b[1] - a[1]);

  /** A plan's figures are for its own end and outbreak, wherever the slider is, so their headings say which. */
  function tableOf(frame, interval, plan) {
    const ever = plan && `ever_infected${plan.initial ? "_in_a_new_outbreak" : ""}_by_interval_${plan.interval + plan.steps}`;
    const figures = plan ? ["probability_with_no_action", "protected", `${ever}_with_plan`, `${ever}_with_no_action`] : ["probability"];
    const [kept, risks] = [new Set(plan?.protect), new Map(Object.entries(plan?.risks ?? {}))];
    const rows = rankedIn(frame).map(([id, share]) => [id, interval, share, ...(plan ? [kept.has(id), ...(risks.get(id) ?? [null, null])] : [])]);
    return { columns: ["node", "interval", ...figures], rows };
  }

  async function view(done) {
    const { result, input: snapshot } = done;
    const shown = (done.shown ??= {});
    if (result.status !== "answered") return forecastView({ result });
    picker.open = false;
    const likely = rankedIn(result).filter(([, share]) => share > 0).slice(0, SPREAD_NODES).map(([id]) => id);
    const scene = await request("view/spread", { known: snapshot.nodes.slice(0, SPREAD_NODES), likely });
    const named = await namesOf(result.nodes.map(String));
    const { diffusion, rates } = result;
    const origins = snapshot.direction === "backward" &&
      await request("view/sources", { nodes: snapshot.nodes, interval: snapshot.interval, diffusion, rates }).catch((error) => error.message);
    const frame = async (steps) => (await request("flow/invoke", { input: { ...snapshot, steps, explain: false } })).output;
    let painted = { frame: result, interval: result.target_interval };
    const share = sharing({
      now: () => ({
        name: `forecast ${snapshot.direction} interval ${painted.interval}${shown.plan ? " with plan" : ""}`,
        link: linkTo("flow", wantedFor(done)), table: tableOf(painted.frame, painted.interval, shown.plan),
      }),
      async report() {
        const even = Array.from({ length: FRAMES + 1 }, (_, at) => Math.round((at * snapshot.steps) / FRAMES));
        const [stops, frames] = [[...new Set([...even, shown.steps ?? 0])].sort((a, b) => a - b), {}];
        for (const steps of stops.slice(1, -1)) frames[steps] = await frame(steps);
        return { kind: "forecast", result, snapshot, shown, scene, named, stops, frames, origins, graph: graph.about, details: await detailsOf(scene.nodes) };
      },
    });
    const source = {
      ...nodeSource(), frame, toggle, names: namesOf,
      moved(steps, interval, frame) {
        painted = { frame, interval };
        if (steps === (shown.steps ?? snapshot.steps)) return;
        shown.steps = steps;
        changed({ anew: false });
      },
      /** A plan is for what the form holds, so a form that has changed is forecast again first. One that fails changes nothing. */
      async plan(asked, body) {
        if (JSON.stringify(await read()) !== JSON.stringify(snapshot)) return void tab.submit({ asked });
        const plan = await request("protect", { ...body, protect: await idsMeant(asked.protect) });
        plan.named = await namesOf(plan.protect);
        const anew = JSON.stringify(asked) !== JSON.stringify(shown.asked);
        Object.assign(shown, { plan, asked });
        if (tab.state() === done) changed({ anew });
        return plan;
      },
    };
    const stops = Array.from({ length: snapshot.steps + 1 }, (_, steps) => steps);
    return forecastView({ result, snapshot, shown, scene, named, stops, origins, share, source });
  }

  const tab = oneResult("flow", panel, changed, {
    view, read,
    welcome: async () => { picker.open = true; return html("div"); },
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
  return { ...tab, enter, pick: ({ id }) => choose([...new Set([...chosen(), id])]) };
}
