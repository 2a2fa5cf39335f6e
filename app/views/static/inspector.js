// What a click on a node shows, and the colours that a drawing gives to kinds of node.
import { counted, fill, html } from "./dom.js";
import { quiet } from "./parts.js";

const TONES = 8;

/** `source.node(id)` gives the details. `extra(id)` may add rows to them. */
export function inspector(source, extra = () => []) {
  const element = html("div", { class: "inspector", "aria-live": "polite" }, quiet("Select a node to see its attributes."));
  let latest;
  async function show(id, { stay = false } = {}) {
    latest = id;
    const content = await source.node(id).then(described, (error) => quiet(error.message));
    if (latest !== id) return;
    fill(element, content);
    if (!stay) element.scrollIntoView({ block: "nearest" });
  }
  function described(node) {
    const rows = [["id", node.id], ...extra(node.id), ...node.attributes];
    return [
      html("h3", {}, node.name, html("span", { class: "quiet" }, `${node.type} · ${counted(node.degree, "edge")}`)),
      html("dl", {}, rows.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    ];
  }
  return { element, show };
}

/** Kinds past the eighth share grey, since a colour that is used twice would mislead. */
export function palette(kinds) {
  const distinct = [...new Set(kinds)];
  const tone = (kind) => (distinct.slice(0, TONES).includes(kind) ? `tone-${distinct.indexOf(kind)}` : "");
  const keys = distinct.slice(0, TONES).map((kind) => legendKey(tone(kind), kind));
  return { tone, keys: distinct.length > TONES ? [...keys, legendKey("", "other")] : keys };
}

export const legendKey = (tone, text) => html("li", {}, html("i", { class: `swatch ${tone}` }), text);

export const legend = (...keys) => html("ul", { class: "legend", "aria-label": "Legend" }, keys);
