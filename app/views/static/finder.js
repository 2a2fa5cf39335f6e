// Finding a node by its name or text. What a pick does is up to the tab that is open.
import { clip, fill, html, number } from "./dom.js";
import { request } from "./server.js";

const WAIT = 150;

export const matchText = ({ id, name, type, text }) =>
  [html("b", {}, clip(name, 60)), html("small", {}, id === name ? type : `${type} · ${clip(id, 40)}`), text && html("small", { class: "excerpt" }, text)];

export function finder(holder, onpick) {
  const [field, list] = ["input", "ul"].map((part) => holder.querySelector(part));
  let [found, total, active, timer, asked] = [[], 0, 0];

  function close() {
    clearTimeout(timer);
    [found, asked] = [[]];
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

  /** `before` are the matches that are listed already. */
  async function search(before = []) {
    clearTimeout(timer);
    if (!field.value.trim()) return close();
    const mine = (asked = { text: field.value, skip: before.length });
    const reply = await request("view/search", mine).catch((error) => ({ nodes: [], total: 0, fault: error.message }));
    if (asked !== mine) return null;
    [found, total] = [[...before, ...reply.nodes], reply.total];
    const option = (content, at) => html("li", { role: "option", id: `match-${at}`, onclick: (event) => event.detail < 2 && choose(at) }, content);
    fill(list, found.map((node, at) => option(matchText(node), at)),
      total > found.length && option(["More", html("small", {}, `${number(found.length)} of ${number(total)} are listed`)], found.length),
      (reply.fault || !found.length) && html("li", { class: "quiet" }, reply.fault ?? "No node has that."));
    list.hidden = false;
    field.setAttribute("aria-expanded", true);
    return mark(before.length);
  }

  const choose = (at) => (at < found.length ? pick(found[at]) : search(found));

  /** Enter does not wait for the pause in typing, and takes a match that is the only one. */
  async function enter() {
    if (found.length) return choose(active);
    await search();
    return found.length === 1 && pick(found[0]);
  }

  field.addEventListener("input", () => { clearTimeout(timer); [found, asked] = [[]]; timer = setTimeout(() => search(), WAIT); });
  field.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  field.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const options = found.length + (total > found.length);
    if (event.key === "Escape") close();
    else if (event.key === "Enter") enter();
    else if (found.length && step) mark((active + step + options) % options);
    else return;
    event.preventDefault();
  });
}
