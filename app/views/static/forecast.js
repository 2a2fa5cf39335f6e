// A forecast beside the network, which can be stepped through interval by interval.
import { curveChart } from "./curve.js";
import { counted, fill, html, number, percent } from "./dom.js";
import { Drawing } from "./drawing.js";
import { inspector, legend, legendKey } from "./inspector.js";
import { bar, card, ending, folded, quiet, sideBySide, stepsCard } from "./parts.js";
import { namesText, planCard } from "./plan.js";

const PAUSE = 700;
export const LISTED = 2000;
const RANKED = 10;
const FAINT = 0.005;

/** Paper mode gives a set, without probabilities. */
export function sharesOf({ probabilities, nodes }) {
  const shares = Object.entries(probabilities);
  return new Map(shares.length ? shares : nodes.map((id) => [String(id), 1]));
}

const band = ({ size_interval: [low, high] }) => (low === undefined ? "" : ` (90%: ${number(low)} to ${number(high)})`);

/** `stops` are the numbers of steps that can be shown, from 0. `source.frame(steps)` forecasts one. */
export function forecastView({ result, snapshot, shown = {}, scene, named = scene?.nodes, stops, source, origins, share }) {
  const steps = stepsCard(result.trace, result.usage);
  if (result.status !== "answered") return sideBySide(ending(result.status, result.text), steps);
  const curve = result.curve.length > 1 && curveChart(result.curve);
  const more = result.nodes.length > LISTED ? ` and ${number(result.nodes.length - LISTED)} more` : "";
  const summary = card("Forecast",
    html("p", { class: "headline" }, `${number(result.expected_size)} infected`),
    quiet(`expected at interval ${result.target_interval}${band(result)}. Those who have recovered by then are not counted.`),
    curve && html("h3", { class: "small" }, "Infected at each interval"), curve.element,
    folded("The best single guess at who they are",
      html("p", { class: "scroll prose", tabindex: 0 }, (namesText(result.nodes.slice(0, LISTED), named) || "Nobody") + more)),
    html("p", { class: "prose small" }, result.text), share);
  const plan = snapshot.direction === "forward" && planCard(shown.plan ?? result.plan, shown.asked, snapshot, source.plan);
  return sideBySide([summary, origins && sourcesCard(origins), plan, steps], scene.nodes.length > 0 && player({ result, snapshot, shown, scene, stops, source }, curve));
}

/** `origins` is a message if they could not be traced. */
function sourcesCard(origins) {
  if (!origins.groups) return card("Likeliest sources", quiet(String(origins)));
  const { groups, count_probability: sure, unexplained, notes } = origins;
  return card("Likeliest sources",
    quiet(`It seems to have ${counted(groups.length, "origin")}`, sure !== null && ` (${percent(sure)} sure of that number)`, ". Beside each node is its chance of being one."),
    groups.map(({ guess, candidates }, at) => [
      html("h3", { class: "small" }, `${groups.length > 1 ? `Origin ${at + 1}, best` : "Best"} guess: ${guess}`),
      ranking("Likeliest sources", candidates.filter(({ share }, place) => !place || share >= FAINT))]),
    unexplained > 0 && quiet(`No origin can reach ${counted(unexplained, "case")} in time.`), notes.map((note) => quiet(note)));
}

const ranking = (title, nodes) =>
  html("ol", { class: "shares", "aria-label": title }, nodes.map(({ id, name, share }) =>
    html("li", {}, html("span", { title: id }, name), bar(share), html("span", {}, percent(share)))));

function player({ result, snapshot, shown, scene, stops, source }, curve) {
  const risk = html("div", { class: "risk" });
  const known = new Set(snapshot.nodes);
  const frames = new Map([[0, { status: "answered", probabilities: {}, nodes: snapshot.nodes }], [snapshot.steps, result]]);
  let shares, picked, playing;
  const details = inspector(source, (id) => [["chance of being infected", percent(shares.get(id) ?? 0)], ...(source.toggle ? [["next forecast", toggler(id)]] : [])]);
  const toggler = (id) => html("button", { type: "button", class: "link", onclick: () => source.toggle(id) }, "Add to the infected, or take off");
  const names = new Map(scene.nodes.map(({ id, name }) => [id, name]));
  const drawing = new Drawing({
    name: "Network", plain: true, edges: scene.edges, onpick: (id) => details.show((picked = id)),
    nodes: scene.nodes.map((node) => ({ ...node, tone: "heat", strong: known.has(node.id) })),
  });
  const end = stops.length - 1;
  const slider = html("input", { type: "range", min: 0, max: end, value: stops.includes(shown.steps) ? stops.indexOf(shown.steps) : end, "aria-label": "Interval", oninput: () => { pause(); show(); } });
  const button = html("button", { type: "button", onclick: () => (playing ? pause() : play()) }, "Play");
  const status = html("p", { class: "moment", role: "status" });

  // One request at a time, so that dragging the slider does not ask for every interval that it passes.
  let queue = Promise.resolve();
  function show() {
    const steps = stops[slider.value];
    const interval = snapshot.interval + (snapshot.direction === "forward" ? steps : -steps);
    const say = (text) => fill(status, html("b", {}, `Interval ${interval}`), text);
    const wanted = () => steps === stops[slider.value];
    slider.setAttribute("aria-valuetext", `Interval ${interval}`);
    curve.mark?.(interval);
    drawing.element.classList.toggle("stale", !frames.has(steps));
    if (frames.has(steps)) {
      source.moved?.(steps, interval, frames.get(steps));
      return paint(frames.get(steps), steps, say);
    }
    say("Forecasting…");
    return (queue = queue.then(async () => {
      if (!wanted()) return;
      const frame = frames.get(steps) ?? await source.frame(steps).catch((error) => ({ text: error.message }));
      if (frame.status === "answered") frames.set(steps, frame);
      if (!wanted()) return;
      if (frames.has(steps)) show();
      else { say(frame.text); pause(); }
    }));
  }

  function paint(frame, steps, say) {
    shares = sharesOf(frame);
    for (const { node, element } of drawing.marks) {
      element.style.setProperty("--share", `${100 * (shares.get(node.id) ?? 0)}%`);
      element.setAttribute("aria-label", `${node.name}, ${percent(shares.get(node.id) ?? 0)}`);
    }
    say(steps ? `${number(frame.expected_size)} expected to be infected${band(frame)} · predictor: ${frame.predictor}` : `${number(known.size)} known to be infected`);
    if (picked !== undefined) details.show(picked, { stay: true });
    rank(shares, steps);
  }

  async function rank(painted, steps) {
    const others = [...painted].filter(([id, share]) => share > 0 && !(snapshot.direction === "forward" && known.has(id)));
    const first = others.sort((a, b) => b[1] - a[1]).slice(0, RANKED);
    const undrawn = first.map(([id]) => id).filter((id) => !names.has(id));
    for (const { id, name } of (undrawn.length && await source.names?.(undrawn).catch(() => [])) || []) names.set(id, name);
    if (painted !== shares) return;
    const interval = snapshot.interval + (snapshot.direction === "forward" ? steps : -steps);
    fill(risk, html("h3", { class: "small" }, snapshot.direction === "forward" ? "Most at risk" : "Likeliest to be infected by then"),
      quiet(`At interval ${interval}${first.length ? "" : ": nobody else"}`),
      ranking("Ranked nodes", first.map(([id, share]) => ({ id, name: names.get(id) ?? id, share }))));
  }

  async function play() {
    const turn = (playing = Symbol());
    fill(button, "Pause");
    for (let at = slider.valueAsNumber % end; playing === turn && button.isConnected; at++) {
      slider.value = at;
      await show();
      if (at === end) pause();
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
    }
  }

  function pause() {
    playing = null;
    fill(button, "Play");
  }

  show();
  const cut = [
    scene.nodes.length < scene.node_total && `${number(scene.nodes.length)} of ${counted(scene.node_total, "node")}`,
    scene.edges.length < scene.edge_total && `${number(scene.edges.length)} of the ${counted(scene.edge_total, "edge")} among them`,
  ].filter(Boolean);
  return card("Over time", html("div", { class: "player" }, button, slider), status, risk, drawing.element,
    legend(html("li", {}, "0%", html("i", { class: "scale" }), "100% chance of being infected"), legendKey("ring", `known at interval ${snapshot.interval}`)),
    cut.length > 0 && quiet(`Drawn: ${cut.join(", and ")}.`), details.element);
}
