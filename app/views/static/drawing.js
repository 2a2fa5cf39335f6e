// A network as SVG. Zooming moves the nodes apart and keeps their size, so more names come to fit.
import { Room, caption, sharedStarts, widthOf, word } from "./captions.js";
import { clip, html, place, svg } from "./dom.js";
import { aroundKnown, bySprings, extent, inColumns } from "./layout.js";

const WORDED_EDGES = 40;
const CROWD = 60;
const HUBS = 4;
const EDGE = 24;
const TOOLS = { width: 110, height: 30 };
const ARROW_KEYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/**
 * `nodes` have id and name, and maybe note, tone (a CSS class) and strong. `edges` are triples of
 * source, relation and target. With `ends` (ids), a small drawing is set in columns that lead to them.
 * `plain` is for networks that are read by colour, and leaves out the words. A drawing that changes gives
 * the `arrangement` of the one before it, or `{}` at first, and its nodes then stay where they were.
 */
export class Drawing {
  constructor({ name, nodes, edges, ends = [], directed, plain = false, arrangement, onpick }) {
    Object.assign(this, { directed, plain, onpick });
    const numbers = new Map(nodes.map((node, at) => [node.id, at]));
    const joined = new Map();
    for (const [source, relation, target] of edges) {
      const pair = [numbers.get(source), numbers.get(target)];
      const key = String(pair.toSorted());
      if (!joined.has(key)) joined.set(key, { pair, relations: new Map(), heads: new Set() });
      const { relations, heads } = joined.get(key);
      relations.set(relation, (relations.get(relation) ?? 0) + 1);
      heads.add(pair[1]);
    }
    const pairs = [...joined.values()].map((link) => link.pair);
    const narrow = innerWidth < 600;
    const known = nodes.map(({ id }) => arrangement?.places?.get(id));
    const goesOn = known.some(Boolean);
    this.layout = goesOn ? aroundKnown(known, pairs)
      : inColumns(nodes.length, pairs, ends.map((id) => numbers.get(id))) ?? bySprings(nodes.length, pairs, narrow ? 0.8 : 1.4);
    [this.view, this.frame] = goesOn ? [{ ...arrangement.view }, arrangement.frame] : [{ zoom: 1, x: 0, y: 0 }];
    this.marks = nodes.map((node) => this.mark(node));
    this.starts = sharedStarts(nodes.map((node) => node.name || node.id));
    // One relation throughout is the legend's to name, not every edge's.
    this.relations = [...new Set(edges.map((edge) => edge[1]))];
    this.worded = joined.size <= (this.relations.length > 1 || joined.size < edges.length || !ends.length ? WORDED_EDGES : 3);
    this.links = [...joined.values()].map((link) => this.link(link, !plain));
    this.canvas = svg("svg", { role: "group", "aria-label": `${name}. Arrow keys move between nodes, and Enter shows one.` },
      this.links.map((link) => link.element), this.marks.map((mark) => mark.element),
      svg("g", { "aria-hidden": "true" }, this.marks.map((mark) => mark.text)));
    const { rows, columns } = this.layout;
    const pitch = (columns > 2 ? 46 : 34) + (nodes.some((node) => node.note) ? 12 : 0);
    this.canvas.style.height = `${rows ? Math.max(edges.length ? 170 : 0, rows * pitch + 70) : nodes.length < 6 && !arrangement ? 260 : narrow ? 400 : 500}px`;
    this.marks[0].element.setAttribute("tabindex", 0);
    const tool = (text, label, onclick) => html("button", { type: "button", "aria-label": label, title: label, onclick }, text);
    this.element = html("div", { class: `drawing${plain ? " plain" : ""}${nodes.length > CROWD ? " crowded" : ""}` }, this.canvas,
      !rows && html("div", { class: "tools" }, tool("+", "Zoom in", () => this.zoom(1.6)),
        tool("−", "Zoom out", () => this.zoom(1 / 1.6)), tool("Fit", "Fit the whole drawing", () => this.zoom(0))));
    this.element.classList.toggle("zoomed", this.view.zoom > 1);
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  mark(node) {
    const text = svg("text", { class: `name${node.strong ? " strong" : ""}` }, svg("tspan"), svg("tspan", { class: "note", x: 0, dy: 15 }));
    const [dot, halo] = [svg("circle", { class: "dot" }), svg("circle", { class: "halo" })];
    const element = svg("g", {
      class: `node ${node.tone ?? ""}${node.strong ? " strong" : ""}`, role: "button", tabindex: -1,
      "aria-label": node.name || node.id,
    }, halo, dot);
    const mark = { node, element, dot, halo, text, links: [] };
    for (const part of [element, text]) part.addEventListener("click", () => this.dragged || this.pick(node.id));
    element.addEventListener("keydown", (event) => this.press(event, mark));
    for (const [type, lit] of [["pointerenter", true], ["focus", true], ["pointerleave", false], ["blur", false]]) {
      element.addEventListener(type, () => [text, ...mark.links.map((link) => link.element)].forEach((part) => part.classList.toggle("lit", lit)));
    }
    return mark;
  }

  link({ pair, relations, heads }, worded) {
    const words = clip([...relations].map(([relation, count]) => (count > 1 ? `${count} × ${relation}` : relation)).join(", "), 26);
    const [line, head, text] = [svg("path"), svg("path", { class: "head" }), worded && svg("text", {}, words)];
    const [from, to] = pair.map((at) => this.marks[at]);
    const link = { from, to, line, head, text, width: worded && widthOf(words, "11.5px"), mutual: heads.size > 1 };
    link.element = svg("g", { class: "edge" }, line, head, text);
    from.links.push(link);
    to.links.push(link);
    return link;
  }

  get arrangement() {
    return { places: new Map(this.marks.map(({ node }, at) => [node.id, this.layout.places[at]])), view: this.view, frame: this.frame };
  }

  /** For the legend. */
  get key() {
    const line = this.directed === false ? "—" : "→";
    return !this.worded && this.relations.length > 0 && html("li", {}, `${line} ${clip(this.relations.join(", "), 80)}`);
  }

  pick(id) {
    for (const { node, element, text } of this.marks) {
      for (const part of [element, text]) part.classList.toggle("picked", node.id === id);
    }
    this.onpick?.(id);
  }

  press(event, mark) {
    const [count, at] = [this.marks.length, this.marks.indexOf(mark)];
    const next = { Home: 0, End: count - 1 }[event.key] ?? (at + count + ARROW_KEYS[event.key]) % count;
    if (event.key === "Enter" || event.key === " ") this.pick(mark.node.id);
    else if (Number.isNaN(next)) return;
    else {
      const target = this.marks[next];
      for (const other of this.marks) other.element.setAttribute("tabindex", other === target ? 0 : -1);
      if (this.view.zoom > 1) this.pan(this.width / 2 - target.x, this.height / 2 - target.y);
      target.element.focus();
    }
    event.preventDefault();
  }

  listen() {
    let last;
    this.canvas.addEventListener("pointerdown", (event) => { last = event; this.dragged = false; });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!last || !event.buttons || this.view.zoom === 1) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!(this.dragged ||= Math.hypot(dx, dy) > 4)) return;
      last = event;
      this.pan(dx, dy);
    });
  }

  zoom(factor) {
    const zoom = Math.min(20, Math.max(1, this.view.zoom * factor));
    if (!factor) this.frame = null;
    const kept = zoom === 1 ? 0 : zoom / this.view.zoom;
    this.view = { zoom, x: this.view.x * kept, y: this.view.y * kept };
    this.element.classList.toggle("zoomed", zoom > 1);
    this.draw();
  }

  pan(dx, dy) {
    this.view.x += dx;
    this.view.y += dy;
    this.draw();
  }

  /** The pixels to a unit of the layout, across and down, and its origin in pixels from the middle, so that all of it shows. */
  fitted() {
    const { places, columns } = this.layout;
    const { width, height } = this;
    const box = extent(places);
    const few = this.marks.length <= CROWD && !this.plain;
    const margin = (x) => {
      const names = this.marks.filter((_, at) => places[at].x === x).map((mark) => mark.size.width);
      return columns ? Math.max(...names) + 28 : few ? 64 : 26;
    };
    const [left, right] = [margin(box.left), margin(box.left + box.width)];
    let across = Math.min(columns ? 320 : 150, (width - left - right) / (box.width || 1));
    let down = Math.min(columns ? 64 : 150, (height - (columns ? 70 : few ? 110 : 70)) / (box.height || 1));
    if (!columns) [across, down] = [Math.min(across, down * 1.5), Math.min(down, across * 1.5)];
    return { width, across, down, x: (left - right) / 2 - (box.left + box.width / 2) * across, y: -(box.top + box.height / 2) * down };
  }

  /** Sets each mark's x and y in pixels, and returns the radius that suits their spacing. A frame is kept while all nodes are in it. */
  position() {
    const { width, height, view, frame, layout: { places } } = this;
    const inside = (p) => Math.abs(frame.x + p.x * frame.across) < width / 2 - EDGE && Math.abs(frame.y + p.y * frame.down) < height / 2 - EDGE;
    if (frame?.width !== width || !places.every(inside)) this.frame = this.fitted();
    const { x, y, across, down } = this.frame;
    this.marks.forEach((mark, at) => {
      mark.x = width / 2 + view.x + (x + places[at].x * across) * view.zoom;
      mark.y = height / 2 + view.y + (y + places[at].y * down) * view.zoom;
    });
    return Math.max(3, Math.min(9, Math.min(across, down) * view.zoom * (this.marks.length > CROWD ? 0.27 : 0.33)));
  }

  draw() {
    const { width, height } = this.canvas.getBoundingClientRect();
    if (!width) return;
    const share = [0.28, 0.4, 0.34, 0.3][this.layout.columns ?? 0] ?? 0.25;
    if (width !== this.width) for (const mark of this.marks) word(mark, Math.max(90, width * share - 18), this.starts);
    Object.assign(this, { width, height });
    const radius = this.position();
    const room = new Room(width, height);
    if (!this.layout.columns) room.take(width - TOOLS.width, height - TOOLS.height, TOOLS.width, TOOLS.height);
    for (const mark of this.marks) {
      place(mark.element, { transform: `translate(${mark.x} ${mark.y})` });
      place(mark.dot, { r: radius });
      place(mark.halo, { r: radius * 1.45 });
      mark.side = freeSide(mark, this.layout.columns);
    }
    const named = this.plain ? this.view.zoom > 2 || this.marks.length <= 40 : radius > 5;
    const weight = (mark) => mark.links.length + (mark.node.strong ? 2 : 0);
    const ranked = this.marks.toSorted((a, b) => weight(b) - weight(a));
    // In a crowd no name has room, and a hub's is worth covering a few leaves for.
    const hubs = ranked.slice(0, this.plain || ranked.length <= CROWD ? 0 : HUBS).filter((mark) => mark.links.length > 12);
    const occupy = (mark) => room.take(mark.x - radius, mark.y - radius, 2 * radius, 2 * radius);
    hubs.forEach(occupy);
    for (const mark of hubs) { caption(mark, room, radius, true); mark.text.classList.add("hub"); }
    ranked.forEach(occupy);
    for (const mark of ranked.slice(hubs.length)) caption(mark, room, radius, named);
    const arrows = this.directed !== false && !this.plain && radius > 8;
    for (const link of this.links) route(link, radius, this.worded && room, arrows);
  }
}

function freeSide(mark, inColumns) {
  const others = mark.links.map((link) => (link.from === mark ? link.to : link.from));
  const [dx, dy] = ["x", "y"].map((axis) => others.reduce((sum, other) => sum + other[axis] - mark[axis], 0));
  if (others.some((other) => other.x < mark.x) && others.some((other) => other.x > mark.x)) return inColumns || dy > 1 ? "above" : "below";
  if (!others.length) return inColumns ? "right" : "below";
  return dx > 0 ? "left" : "right";
}

function route({ from, to, line, head, text, width, mutual }, radius, room, arrows) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const along = (far, aside = 0) => [from.x + (dx * far - dy * aside) / length, from.y + (dy * far + dx * aside) / length];
  const arrow = (tip, back) => `M${along(tip)}L${along(tip + back, 3.5)}L${along(tip + back, -3.5)}Z`;
  const gap = arrows ? radius * 1.45 + 1 : radius;
  place(line, { d: length ? `M${along(radius)}L${along(length - gap)}` : `M${from.x},${from.y}c-34,-46 34,-46 0,0` });
  place(head, { d: arrows && length ? arrow(length - gap, -8) + (mutual ? arrow(gap, 8) : "") : "" });
  if (!text) return;
  const spots = length ? [0.5, 0.35, 0.65, 0.25, 0.75].map((share) => along(length * share)) : [[from.x, from.y - 42]];
  const spot = room && (!length || length > width + 2 * gap) && spots.find(([x, y]) => room.claim(x - width / 2 - 3, y - 8, width + 6, 16));
  const [x, y] = spot || spots[0];
  place(text, { x, y: y + 4, class: spot ? "" : "unnamed" });
}
