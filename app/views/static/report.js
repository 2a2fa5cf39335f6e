// A report: the page's views, fed from the data in the file.
import { answerView } from "./answer.js";
import { counted, fill } from "./dom.js";
import { forecastView } from "./forecast.js";
import { labelView } from "./label.js";
import { showGraph } from "./parts.js";

const stored = JSON.parse(document.getElementById("view").textContent);
const storedNodes = new Map(stored.details.map((node) => [node.id, node]));
for (const { node, attribute, value } of stored.kind === "answer" ? stored.result.values : []) {
  const held = storedNodes.get(node)?.attributes;
  if (held && !held.some(([name, text]) => name === attribute && text.includes(value))) held.push([attribute, value]);
}
const storedSource = { node: async (id) => storedNodes.get(id), frame: async (steps) => stored.frames[steps] };
const REPORTS = {
  answer: ({ result }) => [result.question, answerView],
  label: ({ result }) => [`The label of ${result.node}`, labelView],
  forecast: ({ snapshot: { direction, steps, interval } }) => [`${counted(steps, "step")} ${direction} from interval ${interval}`, forecastView],
};

const [reportTitle, reportView] = REPORTS[stored.kind](stored);
showGraph(stored.graph);
document.title = `${reportTitle} · Graphwright`;
fill(document.querySelector("h1"), reportTitle);
fill(document.querySelector(".output"), reportView({ ...stored, nodes: stored.details, source: storedSource }));
