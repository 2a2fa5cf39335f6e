// Editing a result's query or program, and keeping its question in step with the edit.
import { queryIn } from "./answer.js";
import { clip, fill, html } from "./dom.js";
import { folded } from "./parts.js";

// Both languages have WITH, but only SQL's goes on with `name AS (`.
const CYPHER = /^\s*(\/\/|(match|optional|unwind|call|return)\b|with\s+(?!\s|recursive\b|("[^"]*"|\w+)\s*(\([^)]*\)\s*)?as\s*(not\s+)?(materialized\s*)?\())/i;
const SQL = /^[\s(]*(select|with|from)\b/i;
const TOKEN = /'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|\d+(?:\.\d+)?|[\p{L}_][\p{L}\p{N}_]*|\S/gu;

/** Where `words` stand in `text` as whole words, in any case. */
export function placesOf(words, text) {
  const escaped = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return words ? [...text.matchAll(new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, "giu"))] : [];
}

/** What changed between two values: all of it, or else a part, such as the year of a date. */
function exchanges(old, edited, question) {
  const values = [old, edited].map((token) => (/^['"]/.test(token) ? token.slice(1, -1) : token));
  if (placesOf(values[0], question).length) return [values];
  const [before, after] = values.map((value) => value.split(/([^\p{L}\p{N}]+)/u));
  return before.length === after.length ? before.map((part, at) => [part, after[at]]).filter(([a, b]) => a !== b) : [values];
}

/** The question that an edited query answers. It is empty unless the edit only exchanged values that the question names once. */
function reworded(question, query, edited) {
  const [before, after] = [query, edited].map((text) => text.match(TOKEN) ?? []);
  const changed = before.map((token, at) => [token, after[at]]).filter(([a, b]) => a !== b);
  if (before.length !== after.length || !changed.flat().every((token) => /^(['"].|\d)/s.test(token))) return "";
  const pairs = changed.flatMap(([a, b]) => exchanges(a, b, question));
  const meant = new Map(pairs);
  if (pairs.some(([a, b]) => meant.get(a) !== b || placesOf(a, question).length !== 1 || placesOf(a, edited).length)) return "";
  const places = [...meant].map(([a, b]) => [placesOf(a, question)[0], b]).sort(([a], [b]) => b.index - a.index);
  return places.reduce((text, [found, value]) => text.slice(0, found.index) + value + text.slice(found.index + found[0].length), question);
}

/** `run(turn, path, body)` makes the edit a turn. One that has no question in words is `unworded`, and cannot be taught. */
export function editor(result, run) {
  const program = result.program ?? result.reading?.program;
  const query = queryIn(program);
  const [text, asked] = [query ?? program ?? "", result.unworded ? "" : result.standalone];
  const name = query || !program ? "Query" : "Program";
  const box = html("textarea", { class: "program", rows: 4, required: true, spellcheck: "false", "aria-label": name, placeholder: "SQL, Cypher or a program" }, text);
  const wording = html("input", { value: asked, maxlength: 2000, autocomplete: "off", placeholder: "Optional" });
  const fault = html("p", { class: "warning", role: "alert" });
  let follows = Boolean(program);
  wording.addEventListener("input", () => (follows = false));
  box.addEventListener("input", () => follows && (wording.value = reworded(asked, text, box.value)));
  const button = html("button", {}, program ? "Run again" : "Run");
  function again() {
    const path = CYPHER.test(box.value) ? "cypher" : SQL.test(box.value) ? "sql" : "run";
    const question = wording.value.trim() || clip(box.value.trim().replace(/\s+/g, " "), 160);
    fill(fault);
    button.disabled = true;
    run({ question, standalone: question, unworded: !wording.value.trim() }, path, path === "run" ? { program: box.value } : { query: box.value })
      .then(() => { form.reset(); follows = Boolean(program); }, (error) => fill(fault, error.message))
      .finally(() => (button.disabled = false));
  }
  const form = html("form", { class: "editor", onsubmit: (event) => { event.preventDefault(); again(); } },
    box, html("label", { class: "wide" }, "What it answers, in words", wording), button, fault);
  const details = folded(program ? name : "Write a query for it", form);
  details.open = Boolean(query);
  return details;
}
