// Taking a result away: as text, as CSV, as a report or as a link.
import { fill, html, number, oneAtATime } from "./dom.js";
import { cellText } from "./rows.js";
import { request } from "./server.js";

const ANSWER_LIMIT = 100_000;

/** As graph_tools/io/cells.py, so that a spreadsheet runs no cell as a formula. */
const guarded = (text) => (/^'*[=+\-@\t\r\n]/.test(text) && !/^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$/.test(text) ? `'${text}` : text);

function delimited({ columns, rows }, separator) {
  const field = (cell) => {
    const text = guarded(cellText(cell));
    return text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [columns, ...rows].map((row) => `${row.map(field).join(separator)}\n`).join("");
}

export function download(name, type, ...parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const fileFor = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 100) || "result";

/** `now()` gives the `name`, `table` and `link` of the result as it stands, and `report()` what static/report.js draws from. */
export function sharing({ now, report }) {
  const said = html("span", { class: "quiet", role: "status" });
  const file = () => fileFor(now().name);
  const { table } = now();

  // A plain list has no total, so one that is at the limit may have been cut.
  const kept = table.rows.length;
  const cut = table.total ? table.total > kept : kept === ANSWER_LIMIT;
  const first = cut ? ` (first ${number(kept)}${table.total ? ` of ${number(table.total)}` : ""} rows)` : "";

  // Browsers offer the clipboard only on localhost and over HTTPS.
  const copy = (text, what) => (navigator.clipboard?.writeText(text) ?? Promise.reject()).then(
    () => fill(said, `${what} copied.`),
    () => fill(said, html("textarea", { readonly: true, rows: 2, "aria-label": `${what} to copy` }, text)).firstChild.select());

  async function save() {
    const [{ before, after }, view] = await Promise.all([request("view/report"), report()]);
    download(`${file()}.html`, "text/html", before, JSON.stringify(view).replaceAll("<", "\\u003c"), after);
  }

  const action = (text, act) => html("button", { type: "button", onclick: oneAtATime(async () => {
    try { fill(said); await act(); } catch (error) { fill(said, error.message); }
  }) }, text);
  return html("div", { class: "sharing", role: "group", "aria-label": "Share" },
    action(`Copy${first}`, () => copy(delimited(now().table, "\t"), "Rows")),
    // The mark at the start tells Excel that the file is UTF-8.
    action(`CSV${first}`, () => download(`${file()}${cut ? `-first-${kept}-rows` : ""}.csv`, "text/csv", "\ufeff", delimited(now().table, ","))),
    report && action("Report", save), action("Link", () => copy(now().link, "Link")), said,
    cut && html("span", { class: "quiet" }, "graphwright run with --out writes every row."));
}
