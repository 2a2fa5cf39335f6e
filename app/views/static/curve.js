// The expected number of infected nodes over time, with its band and a mark at one interval.
import { number, place, svg } from "./dom.js";

const FRAME = { left: 44, right: 388, top: 10, bottom: 150 };

function roundTicks(low, high) {
  const rough = Math.max(1, (high - low) / 5);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const ticks = [];
  for (let tick = Math.ceil(low / step) * step; tick <= high; tick += step) ticks.push(tick);
  return ticks;
}

/** `points` are [interval, expected, low, high]. `rival` is a second line, of [interval, expected]. */
export function curveChart(points, rival = []) {
  const sorted = points.toSorted((a, b) => a[0] - b[0]);
  const [first, last] = [sorted[0][0], sorted.at(-1)[0]];
  const most = Math.max(1, ...[...sorted, ...rival].flatMap((point) => point.slice(1))) * 1.08;
  const x = (interval) => FRAME.left + ((interval - first) / (last - first || 1)) * (FRAME.right - FRAME.left);
  const y = (size) => FRAME.bottom - (size / most) * (FRAME.bottom - FRAME.top);
  const along = (column) => sorted.map((point) => `${x(point[0])},${y(point[column])}`);
  const cursor = svg("line", { class: "cursor", y1: FRAME.top, y2: FRAME.bottom });
  const element = svg("svg", { class: "curve", viewBox: "0 0 400 188", role: "img", "aria-label": `Expected infected nodes at each interval, ${rival.length ? "with the plan and without" : "with a 90% band"}` },
    roundTicks(0, most).map((size) => [
      svg("line", { class: "grid", x1: FRAME.left, x2: FRAME.right, y1: y(size), y2: y(size) }),
      svg("text", { x: FRAME.left - 8, y: y(size) + 4, "text-anchor": "end" }, size.toLocaleString("en", { notation: "compact" })),
    ]),
    roundTicks(first, last).map((interval) => svg("text", { x: x(interval), y: 167, "text-anchor": "middle" }, number(interval))),
    svg("text", { x: (FRAME.left + FRAME.right) / 2, y: 184, "text-anchor": "middle" }, "interval"),
    svg("polygon", { class: "band", points: [...along(2), ...along(3).reverse()].join(" ") }),
    rival.length > 0 && svg("polyline", { class: "cursor", fill: "none", points: rival.map(([at, size]) => `${x(at)},${y(size)}`).join(" ") }),
    svg("polyline", { class: "mean", points: along(1).join(" ") }), !rival.length && cursor);
  return { element, mark: (interval) => place(cursor, { x1: x(interval), x2: x(interval) }) };
}
