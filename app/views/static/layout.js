// Where nodes go. `links` are pairs of node numbers, and the same input always gives the same places.

const TALLEST = 17;
const WIDEST = 4;

function adjacency(count, links) {
  const around = Array.from({ length: count }, () => new Set());
  for (const [a, b] of links) if (a !== b) { around[a].add(b); around[b].add(a); }
  return around.map((others) => [...others]);
}

/** A map from each node that can be reached to its distance, nearest first. */
function distances(around, starts) {
  const found = new Map(starts.map((node) => [node, 0]));
  for (const [node, far] of found) for (const other of around[node]) if (!found.has(other)) found.set(other, far + 1);
  return found;
}

/** Columns by distance from the `ends`, which stand on the right. Null if that would not be tidy. */
export function inColumns(count, links, ends) {
  const around = adjacency(count, links);
  const depth = distances(around, ends);
  const columns = [];
  for (const [node, far] of depth) (columns[far] ??= []).push(node);
  const level = links.some(([a, b]) => a !== b && depth.get(a) === depth.get(b));
  if (depth.size < count || level || columns.length > WIDEST || columns.some((c) => c.length > TALLEST)) return null;

  const rows = Math.max(...columns.map((column) => column.length));
  const places = [];
  const stack = (column, far) => column.forEach((node, at) => {
    places[node] = { x: columns.length - 1 - far, y: ((at + 0.5) * rows) / column.length - 0.5 };
  });
  const pull = (node) => around[node].reduce((sum, other) => sum + places[other].y, 0) / (around[node].length || 1);
  columns.forEach(stack);
  for (let sweep = 0; sweep < 4; sweep++) {
    columns.forEach((column, far) => stack(column.sort((a, b) => pull(a) - pull(b)), far));
  }
  return { places, rows, columns: columns.length };
}

/** Each component on its own, then packed in piles. Nodes end up about one unit apart or more. */
export function bySprings(count, links, aspect) {
  const around = adjacency(count, links);
  const places = [];
  const boxes = [];
  for (let node = 0; node < count; node++) {
    if (places[node]) continue;
    const members = [...distances(around, [node]).keys()];
    const points = spaced(levelled(stressed(members, around)));
    members.forEach((member, at) => (places[member] = points[at]));
    boxes.push({ points, ...extent(points) });
  }
  const gap = 1.6;
  const area = boxes.reduce((sum, box) => sum + (box.width + gap) * (box.height + gap), 0);
  const tallest = Math.max(Math.sqrt(area / aspect) - gap, ...boxes.map((box) => box.height));
  let [x, y, pile] = [0, 0, 0];
  for (const box of boxes.sort((a, b) => b.width - a.width)) {
    if (y && y + box.height > tallest) [x, y, pile] = [x + pile + gap, 0, 0];
    for (const point of box.points) { point.x += x - box.left; point.y += y - box.top; }
    y += box.height + gap;
    pile = Math.max(pile, box.width);
  }
  return { places };
}

/** Leaves the `known` places alone. Each other node takes the nearest free spot round its neighbours, on their outer side. */
export function aroundKnown(known, links) {
  const [around, places] = [adjacency(known.length, links), [...known]];
  const middle = (points) => ({ x: mean(points, (p) => p.x), y: mean(points, (p) => p.y) });
  const centre = middle(known.filter(Boolean));
  const reached = distances(around, [...known.keys()].filter((node) => known[node]));
  for (const node of [...reached.keys(), ...known.keys()]) {
    if (places[node]) continue;
    const anchors = around[node].filter((other) => places[other]);
    const from = anchors.length ? middle(anchors.map((other) => places[other])) : centre;
    // A ring is wide enough for all that join it at once.
    const fellows = anchors.length === 1 ? around[anchors[0]].filter((other) => !known[other]).length : 0;
    const spots = rings(from, Math.max(1.5, Math.min(5.5, fellows / 4)), Math.atan2(from.y - centre.y, from.x - centre.x));
    const gap = anchors.length ? 1.2 : 2.4;
    for (const spot of spots) {
      if (places.some((p) => p && Math.hypot(p.x - spot.x, p.y - spot.y) < gap)) continue;
      places[node] = spot;
      break;
    }
  }
  return { places };
}

/** Spots on ever wider rings, on each of them from `angle` to either side. */
function* rings({ x, y }, radius, angle) {
  for (; ; radius += 1.2) {
    const count = Math.floor(4.8 * radius);
    for (let at = 0; at < count; at++) {
      const turned = angle + (Math.ceil(at / 2) * (at % 2 ? 2 : -2) * Math.PI) / count;
      yield { x: x + radius * Math.cos(turned), y: y + radius * Math.sin(turned) };
    }
  }
}

const mean = (points, of) => points.reduce((sum, p) => sum + of(p), 0) / points.length;

export function extent(points) {
  const [xs, ys] = [points.map((p) => p.x), points.map((p) => p.y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { left, top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

/** Moves pair after pair toward its distance in the graph, by ever smaller steps. */
function stressed(members, around) {
  const size = members.length;
  const far = members.map((node) => {
    const found = distances(around, [node]);
    return Uint16Array.from(members, (other) => found.get(other));
  });
  const points = members.map((_, at) => ({ x: Math.sqrt(at) * Math.cos(at * 2.4), y: Math.sqrt(at) * Math.sin(at * 2.4) }));
  const [rounds, first] = [size > 200 ? 20 : 60, Math.max(1, ...far[0]) ** 2];
  let seed = 1;
  const any = () => (seed = (seed * 48271) % 2147483647) % size;
  for (let round = 0; round < rounds; round++) {
    const rate = first * (0.02 / first) ** (round / (rounds - 1));
    for (let turn = 0; turn < (size * size) / 2 + 20; turn++) {
      const [a, b] = [any(), any()];
      if (a !== b) nudge(points[a], points[b], far[a][b], Math.min(1, rate / far[a][b] ** 2));
    }
  }
  return points;
}

function nudge(p, q, wanted, strength) {
  const dx = p.x - q.x || 1e-6;
  const dy = p.y - q.y;
  const length = Math.sqrt(dx * dx + dy * dy);
  const move = (strength * (length - wanted)) / length / 2;
  p.x -= move * dx; p.y -= move * dy;
  q.x += move * dx; q.y += move * dy;
}

/** Turned so that the long side lies flat. */
function levelled(points) {
  const [cx, cy] = [mean(points, (p) => p.x), mean(points, (p) => p.y)];
  const angle = Math.atan2(2 * mean(points, (p) => (p.x - cx) * (p.y - cy)), mean(points, (p) => (p.x - cx) ** 2 - (p.y - cy) ** 2)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(({ x, y }) => ({ x: (x - cx) * cos + (y - cy) * sin, y: (y - cy) * cos - (x - cx) * sin }));
}

/** A hub's leaves all want the same ring, so the drawing is enlarged and close pairs are pushed apart. */
function spaced(points) {
  const { width, height } = extent(points);
  const scale = Math.max(1.5, Math.sqrt((1.5 * points.length) / ((width + 1) * (height + 1))));
  for (const point of points) { point.x *= scale; point.y *= scale; }
  for (let round = 0; round < 30; round++) {
    for (let a = 0; a < points.length; a++) {
      for (let b = 0; b < a; b++) {
        const p = points[a], q = points[b];
        if ((p.x - q.x) ** 2 + (p.y - q.y) ** 2 < 1) nudge(p, q, 1, 1);
      }
    }
  }
  return points;
}
