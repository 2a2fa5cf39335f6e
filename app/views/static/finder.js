// Finding a node by its name or text. What a pick does is up to the tab that is open.
import { clip, counted, fill, html, number } from "./dom.js";
import { request } from "./server.js";

const WAIT = 150;

export const matchText = ({ id, name, type, text }) =>
  [html("b", {}, clip(name, 60)), html("small", {}, id === name ? type : `${type} · ${clip(id, 40)}`), text && html("small", { class: "excerpt" }, text)];

export function finder(holder, onpick) {
  const [field, list] = ["input", "ul"].map((part) => holder.querySelector(part));
  let [found, active, timer] = [[], 0];

  function close() {
    found = [];
    list.hidden = true;
    field.setAttribute("aria-expanded", false);
  }

  function pick(node) {
    field.value = "";
    close();
    onpick(node);
  }

  function mark(at) {
    active = at;
    [...list.children].forEach((item, place) => item.setAttribute("aria-selected", place === at));
    field.setAttribute("aria-activedescendant", `match-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const text = field.value;
    if (!text.trim()) return close();
    const { nodes, total, fault } = await request("view/search", { text }).catch((error) => ({ nodes: [], fault: error.message }));
    if (text !== field.value) return null;
    found = nodes;
    const rest = fault ?? (nodes.length ? total > nodes.length && `${number(nodes.length)} of ${counted(total, "node")}` : "No node has that.");
    fill(list, nodes.map((node, at) => html("li", { role: "option", id: `match-${at}`, onclick: () => pick(node) }, matchText(node))),
      rest && html("li", { class: "quiet" }, rest));
    list.hidden = false;
    field.setAttribute("aria-expanded", true);
    return mark(0);
  }

  field.addEventListener("input", () => { clearTimeout(timer); found = []; timer = setTimeout(search, WAIT); });
  field.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  field.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    else if (found.length && event.key === "Enter") pick(found[active]);
    else if (found.length && step) mark((active + step + found.length) % found.length);
    else return;
    event.preventDefault();
  });
}
