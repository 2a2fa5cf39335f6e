// A result's rows: a table that sorts, with totals, and a bar chart where the rows suit one.
import { counted, fill, html, number } from "./dom.js";
import { quiet } from "./parts.js";

const ROWS_DRAWN = 500;
const BARS = 40;
const NOT_AMOUNTS = /(^|[^a-z])(id|code|year|month|day|rank|step|position|component|community)([^a-z]|$)/;
const AGGREGATE = /(^|[^a-z])(count|sum|total|n|num|number|amount|avg|average|mean)([^a-z]|$)/;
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

/** `order` is the user's: a `column` by its number, and whether it is `falling`. */
export function inOrder(rows, order) {
  const at = order?.column;
  if (rows[0]?.[at] === undefined) return rows;
  return rows.toSorted((a, b) => (a[at] === null) - (b[at] === null) || compareCells(a[at], b[at]) * (order.falling ? -1 : 1));
}

/** Whether numbers name their rows, as years do, or the first column of a table that has only numbers. */
function namesRows(name, values, isFirstOfNumbers) {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  if (AGGREGATE.test(words) && !isFirstOfNumbers) return false;
  if (NOT_AMOUNTS.test(words)) return true;
  if (AGGREGATE.test(words) || !values.every(Number.isInteger)) return false;
  return values.every((value) => value >= 1500 && value <= 2100) || (isFirstOfNumbers && values.length > 1 && new Set(values).size === values.length);
}

export function rowsView({ columns, rows, total }, order, sorted) {
  const values = columns.map((_, at) => rows.map((row) => row[at]).filter((value) => value !== null));
  const numeric = values.map((some) => some.length > 0 && some.every((value) => typeof value === "number"));
  const onlyNumbers = columns.length > 1 && numeric.every(Boolean);
  const amounts = columns.map((name, at) => numeric[at] && !namesRows(name, values[at], onlyNumbers && at === 0));
  // The column called total of a path is a running one.
  const summed = columns.map((name, at) => amounts[at] && !NOT_SUMMABLE.test(name) && !columns.includes("step"));
  const cell = (value, at) => html("td", { class: numeric[at] && "figure" }, amounts[at] && value !== null ? amountText(value) : cellText(value));
  const [body, bars] = [html("tbody"), html("div")];
  const headings = columns.map((name, at) =>
    html("th", { scope: "col", class: numeric[at] && "figure" }, html("button", { type: "button", class: "sorter", onclick: () => sortBy(at) }, name)));
  const sums = total === rows.length && total > 1 && summed.some(Boolean) && html("tfoot", {}, html("tr", {}, columns.map((_, at) =>
    summed[at] ? cell(rows.reduce((sum, row) => sum + row[at], 0), at) : html("td", {}, at === summed.indexOf(false) && "Total"))));

  function sortBy(column) {
    order = { column, falling: order?.column === column ? !order.falling : amounts[column] };
    sorted?.(order);
    draw();
  }

  function draw() {
    const ordered = inOrder(rows, order);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings.find((_, at) => at === order?.column)?.setAttribute("aria-sort", order.falling ? "descending" : "ascending");
    fill(body, ordered.slice(0, ROWS_DRAWN).map((row) => html("tr", {}, row.map(cell))));
    fill(bars, barChart(columns, ordered, amounts, amounts[order?.column] ? order.column : amounts.lastIndexOf(true)));
  }

  draw();
  const cut = total > ROWS_DRAWN ? `The first ${number(ROWS_DRAWN)} of ${counted(total, "row")} are shown.` : total > 1 && counted(total, "row");
  return [
    html("div", { class: "scroll rows", tabindex: 0, role: "group", "aria-label": "Rows" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body, sums)),
    cut && quiet(cut, total > rows.length && ` ${number(rows.length)} are kept, and a heading sorts only those.`), bars,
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
