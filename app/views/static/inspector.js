// What a click on a node shows, and the colours that a drawing gives to kinds of node.
import { counted, fill, html } from "./dom.js";
import { quiet } from "./parts.js";

// theme.css has the first tones.
let tones = 8;
const moreTones = new CSSStyleSheet();
document.adoptedStyleSheets = [moreTones];

/** `source.node(id)` gives the details. `extra(id)` may add rows to them. With `source.explore`, a button leads to the node's edges. */
export function inspector(source, extra = () => []) {
  const element = html("div", { class: "inspector", "aria-live": "polite" });
  let latest;
  function clear() {
    latest = undefined;
    fill(element, quiet("Select a node to see its attributes."));
  }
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
      html("h3", {}, node.name, html("span", { class: "quiet" }, `${node.type} · ${counted(node.degree, "edge")}`),
        source.explore && node.degree > 0 && html("button", { type: "button", class: "link", onclick: () => source.explore(node.id) }, "Explore its edges")),
      html("dl", {}, rows.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    ];
  }
  clear();
  return { element, show, clear };
}

/** A colour for each kind, by its place. Later ones are darker or paler than the theme's, and a golden angle apart in hue. */
export function palette(kinds) {
  const distinct = [...new Set(kinds)];
  for (; tones < distinct.length; tones++) moreTones.insertRule(`.tone-${tones} { --tone: oklch(${tones % 2 ? 0.82 : 0.46} 0.13 ${tones * 137.5}); }`);
  const tone = (kind) => (distinct.includes(kind) ? `tone-${distinct.indexOf(kind)}` : "");
  const keysOf = (shown) => distinct.filter((kind) => shown.includes(kind)).map((kind) => legendKey(tone(kind), kind));
  return { tone, keysOf, keys: keysOf(distinct) };
}

export const legendKey = (tone, text) => html("li", {}, html("i", { class: `swatch ${tone}` }), text);

export const legend = (...keys) => html("ul", { class: "legend", "aria-label": "Legend" }, keys);
