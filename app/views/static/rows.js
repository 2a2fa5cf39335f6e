// A result's rows: a table that sorts, with totals, and a bar chart where the rows suit one.
import { counted, fill, html, number } from "./dom.js";
import { quiet } from "./parts.js";

const ROWS_DRAWN = 500;
const BARS = 40;
const NOT_AMOUNTS = /(^|[^a-z])(id|code|year|month|day|rank|step|position|component|community)([^a-z]|$)|[a-z]I[Dd]$/;
const NOT_SUMMABLE = /avg|average|mean|median|min|max|percent|pct|share|rat(e|io|ing)|price|score|age$|pagerank|betweenness|hops/i;

export function cellText(cell) {
  if (Array.isArray(cell)) return cell.map(cellText).join(", ");
  return cell === null ? "" : String(cell);
}

const amountText = (value) =>
  value.toLocaleString("en", Math.abs(value) < 1 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 2 });

function compareCells(a, b) {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return cellText(a).localeCompare(cellText(b), "en", { numeric: true });
}

export function rowsView({ columns, rows, total }) {
  const numeric = columns.map((_, at) => rows.some((row) => row[at] !== null) && rows.every((row) => row[at] === null || typeof row[at] === "number"));
  const amounts = columns.map((name, at) => numeric[at] && !NOT_AMOUNTS.test(name) && !NOT_AMOUNTS.test(name.toLowerCase()));
  // The column called total of a path is a running one.
  const summed = columns.map((name, at) => amounts[at] && !NOT_SUMMABLE.test(name) && !columns.includes("step"));
  const cell = (value, at) => html("td", { class: numeric[at] && "figure" }, amounts[at] && value !== null ? amountText(value) : cellText(value));
  const [body, bars] = [html("tbody"), html("div")];
  const headings = columns.map((name, at) =>
    html("th", { scope: "col", class: numeric[at] && "figure" }, html("button", { type: "button", class: "sorter", onclick: () => sortBy(at) }, name)));
  const sums = total === rows.length && total > 1 && summed.some(Boolean) && html("tfoot", {}, html("tr", {}, columns.map((_, at) =>
    summed[at] ? cell(rows.reduce((sum, row) => sum + row[at], 0), at) : html("td", {}, at === summed.indexOf(false) && "Total"))));

  function sortBy(at) {
    const before = headings[at].getAttribute("aria-sort");
    const falling = before ? before === "ascending" : amounts[at];
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[at].setAttribute("aria-sort", falling ? "descending" : "ascending");
    draw(rows.toSorted((a, b) => (a[at] === null) - (b[at] === null) || compareCells(a[at], b[at]) * (falling ? -1 : 1)), at);
  }

  function draw(ordered, chosen) {
    fill(body, ordered.slice(0, ROWS_DRAWN).map((row) => html("tr", {}, row.map(cell))));
    fill(bars, barChart(columns, ordered, amounts, amounts[chosen] ? chosen : amounts.lastIndexOf(true)));
  }

  draw(rows);
  const cut = total > ROWS_DRAWN ? `The first ${number(ROWS_DRAWN)} of ${counted(total, "row")} are shown.` : total > 1 && counted(total, "row");
  return [
    html("div", { class: "scroll rows", tabindex: 0, role: "group", "aria-label": "Rows" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body, sums)),
    cut && quiet(cut, total > rows.length && ` ${number(rows.length)} are kept.`), bars,
  ];
}

/** One bar for each row, if there are few and each has a name of its own. */
function barChart(columns, rows, amounts, at) {
  const names = rows.map((row) => row.filter((_, column) => !amounts[column]).map(cellText).join(" · "));
  if (at < 0 || rows.length < 2 || rows.length > BARS || new Set(names).size < rows.length) return null;
  const values = rows.map((row) => row[at] ?? 0);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  return html("figure", { class: "chart" }, html("figcaption", { class: "quiet" }, columns[at]),
    html("ul", { "aria-hidden": "true" }, values.map((value, row) => {
      const length = html("i");
      length.style.marginLeft = `${(100 * (Math.min(0, value) - low)) / (high - low || 1)}%`;
      length.style.width = `${(100 * Math.abs(value)) / (high - low || 1)}%`;
      return html("li", {}, html("span", { title: names[row] }, names[row]), html("span", {}, length));
    })));
}
