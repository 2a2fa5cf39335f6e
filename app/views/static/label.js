// A node's label beside its neighbours.
import { counted, html, number, percent } from "./dom.js";
import { Drawing } from "./drawing.js";
import { inspector, legend, legendKey, palette } from "./inspector.js";
import { bar, card, confidence, ending, quiet, sideBySide, stepsCard, table } from "./parts.js";

const CLASSES_SHOWN = 6;

export function labelView({ result, grounds, graph, source, share, verdict }) {
  const steps = stepsCard(result.steps, result.usage);
  if (result.label === null) return sideBySide(ending(result.status, result.reason), steps);
  const { scene, similar, counts = [] } = grounds;
  const labels = new Map(Object.entries(grounds.labels));
  const [own, ...others] = scene.nodes;
  const ranked = Object.entries(result.probabilities).sort((a, b) => b[1] - a[1]).slice(0, Math.max(CLASSES_SHOWN, result.labels.length));
  const colours = palette(grounds.classes);
  const classesIn = (label) => (grounds.multi_label ? label.split("|") : [label]);
  const worded = (label) => classesIn(label).join(", ");
  // A neighbour with several labels is drawn in one that it shares with the node, if it has one.
  const drawnAs = (id) => labels.has(id) && (result.labels.find((name) => classesIn(labels.get(id)).includes(name)) ?? classesIn(labels.get(id))[0]);
  const shares = html("ul", { class: "shares", "aria-label": "Probabilities" }, ranked.map(([name, part]) =>
    html("li", { class: colours.tone(name) }, html("span", {}, name), bar(part), html("span", {}, percent(part)))));
  const given = labels.has(own.id) && result.decided_by !== "user" && quiet(`The graph already gives it the label ${worded(labels.get(own.id))}.`);

  const details = inspector(source);
  const drawing = new Drawing({
    name: "Neighbours", edges: scene.edges, ends: others.length ? others.map((node) => node.id) : [own.id],
    directed: graph.directed, onpick: details.show,
    nodes: [
      { ...own, strong: true, tone: colours.tone(result.labels[0]), note: own.id },
      ...others.map((node) => ({ ...node, tone: labels.has(node.id) ? colours.tone(drawnAs(node.id)) : "hollow", note: worded(labels.get(node.id) ?? "no label") })),
    ],
  });
  const total = scene.node_total - 1;
  const title = others.length < total ? `${number(others.length)} of ${counted(total, "neighbour")}` : counted(total, "neighbour");
  const alike = similar.map((node) => [
    html("button", { type: "button", class: "link", onclick: () => drawing.pick(node.id) }, node.title || node.id),
    worded(node.label), node.similarity.toFixed(2),
  ]);
  const tallies = counts.map(({ of, total, labels }) => [
    `${number(total)} ${of}`,
    Object.entries(labels).sort((a, b) => b[1] - a[1]).slice(0, CLASSES_SHOWN).map(([name, size]) => `${name} ${number(size)}`).join(", "),
  ]);
  return sideBySide(
    [card("Label", quiet(own.name), html("p", { class: "headline" }, worded(result.label) || "None"), confidence(result), given,
      html("p", { class: "prose" }, result.reason), shares, verdict, share), steps],
    [card(title, legend(colours.keysOf([result.labels[0], ...others.map(({ id }) => drawnAs(id))]), legendKey("hollow", "no label"), legendKey("ring", "this node"), drawing.key), drawing.element, details.element),
      tallies.length > 0 && card("The counts in the reason", table("Counts", ["Among", "Labels"], tallies)),
      alike.length > 0 && card("Labelled nodes with similar text", table("Similar nodes", ["Node", "Label", "Similarity"], alike))],
  );
}
