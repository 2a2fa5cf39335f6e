// For each workflow: how its form becomes an input, and its result a view.
import { answerView } from "./answer.js";
import { forecastView, sharesOf } from "./forecast.js";
import { labelView } from "./label.js";
import { request } from "./server.js";
import { teachingForm } from "./teaching.js";

// The limits of the routes in server/page.py.
const EVIDENCE_NODES = 2000;
const SPREAD_NODES = 400;
const node = (id) => request("view/node", { id });

function idsIn(text) {
  if (!text.trim().startsWith("[")) return text.split(",").map((id) => id.trim()).filter(Boolean);
  try {
    return JSON.parse(text).map((id) => String(id).trim());
  } catch {
    throw new Error('The nodes are not a JSON array. Write them as ["a", "b"], or as a, b.');
  }
}

export const JOBS = {
  ask: {
    input: ({ question }) => ({ question }),
    async view(result, input, graph, signal) {
      const linked = result.evidence.flatMap(([from, , to]) => [from, to]);
      const ids = [...new Set([...linked, ...Object.keys(result.names)])].slice(0, EVIDENCE_NODES);
      const nodes = ids.length ? await request("view/nodes", { ids }, signal) : [];
      const teaching = graph.teaching && teachingForm({ ...result, ...input });
      return answerView({ result, nodes, graph, source: { node }, teaching });
    },
  },
  classify: {
    input: (fields) => ({ node: fields.node, explain: true }),
    async view(result, input, graph, signal) {
      const grounds = result.label !== null && (await request("view/grounds", { id: result.node }, signal));
      return labelView({ result, grounds, graph, source: { node } });
    },
  },
  flow: {
    input: ({ direction, nodes, interval, steps }) => ({ direction, nodes: idsIn(nodes), interval: Number(interval), steps: Number(steps) }),
    async view(result, snapshot, graph, signal) {
      const likely = [...sharesOf(result)].filter(([, share]) => share > 0).sort((a, b) => b[1] - a[1])
        .slice(0, SPREAD_NODES).map(([id]) => id);
      const known = snapshot.nodes.slice(0, SPREAD_NODES);
      const scene = result.status === "answered" && (await request("view/spread", { known, likely }, signal));
      const frame = async (steps) => (await request("flow/invoke", { input: { ...snapshot, steps, explain: false } }, signal)).output;
      const stops = Array.from({ length: snapshot.steps + 1 }, (_, steps) => steps);
      return forecastView({ result, snapshot, scene, stops, source: { node, frame } });
    },
  },
};
