// Which names are written in a drawing, and on which side. One that would cover something is left out.
import { fill, place } from "./dom.js";

const ruler = document.createElement("canvas").getContext("2d");

export function widthOf(text, font = "600 13px") {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

export class Room {
  taken = [];

  constructor(width, height) {
    Object.assign(this, { width, height });
  }

  take(x, y, width, height) {
    this.taken.push([x, y, x + width, y + height]);
  }

  claim(x, y, width, height) {
    const inside = x >= 2 && y >= 2 && x + width <= this.width - 2 && y + height <= this.height - 2;
    const free = inside && !this.taken.some(([l, t, r, b]) => x < r && x + width > l && y < b && y + height > t);
    if (free) this.take(x, y, width, height);
    return free;
  }
}

/** Cuts the middle out, since names that begin alike differ at the end. `shared` letters begin another name too. */
function shorten(text, most, shared) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const alike = shared > most / 2;
  const head = alike ? Math.floor(most / 4) : Math.ceil(most / 2);
  const ending = letters.length - (most - 1 - head);
  // A cut inside a word, and above all inside a number, would read as another one.
  const starts = [...letters.keys()].filter((at) => at > head && !/[\p{L}\p{N}]/u.test(letters[at - 1]));
  const fitting = starts.find((at) => at >= ending && (!alike || at <= shared));
  const from = fitting ?? (alike ? starts.findLast((at) => at <= shared && at > shared - most / 2) ?? Math.min(shared - 2, ending) : ending);
  const rest = letters.slice(from, from + most - 1 - head);
  return `${letters.slice(0, head).join("")}…${rest.join("")}${from + rest.length < letters.length ? "…" : ""}`;
}

/** For each name, how many letters it has in common with the start of a different one. */
export function sharedStarts(names) {
  const sorted = [...new Set(names)].sort().map((name) => [...name]);
  const common = (a, b = []) => { const at = a.findIndex((letter, place) => letter !== b[place]); return at < 0 ? a.length : at; };
  return new Map(sorted.map((name, at) => [name.join(""), Math.max(common(name, sorted[at - 1]), common(name, sorted[at + 1]))]));
}

/** Writes as much of the name and the note as fits in a width. */
export function word(mark, most, starts) {
  const texts = [[mark.node.name || mark.node.id], [mark.node.note, "11.5px"]].filter(([text]) => text !== undefined);
  const widths = texts.map(([text, font], line) => {
    const clip = (letters) => shorten(text, letters, line ? 0 : starts.get(text));
    let letters = Math.min(60, text.length);
    while (letters > 4 && widthOf(clip(letters), font) > most) letters--;
    return widthOf(fill(mark.text.children[line], clip(letters)).textContent, font);
  });
  mark.size = { width: Math.max(...widths), height: 1 + 15 * texts.length };
}

/** Tries the sides in order, starting with the one that the node's edges leave free. */
export function caption(mark, room, radius, wanted) {
  const { width, height } = mark.size;
  const gap = radius + 8;
  const sides = {
    right: [gap, -height / 2, "start"],
    left: [-gap - width, -height / 2, "end"],
    above: [-width / 2, -gap - height + 3, "middle"],
    below: [-width / 2, gap - 3, "middle"],
  };
  const order = [mark.side, "below", "above", "right", "left"];
  const found = wanted && order.find((side) => room.claim(mark.x + sides[side][0], mark.y + sides[side][1], width, height));
  const [left, top, anchor] = sides[found || (mark.x > room.width / 2 ? "left" : "right")];
  const x = left + width * { start: 0, middle: 0.5, end: 1 }[anchor];
  place(mark.text, { transform: `translate(${mark.x + x} ${mark.y + top + 12})`, "text-anchor": anchor });
  mark.text.classList.toggle("unnamed", !found);
}
