const BOX = { width: 112, height: 38, across: 14, down: 30, lane: 10, margin: 12, letters: 16 };
const MOST_BLOCKS = 120;
const MOST_LANES = 6;
const SMALLEST_SCALE = 0.6; // a graph that is wider still scrolls

/** The blocks of a function at any depth, with their branches and, as `nested`, the regions that their ops hold. */
function controlFlow(timeline, func) {
  const blocks = new Map();
  const pending = regionsOf(func).map((region) => ({ region, name: "entry" }));
  for (const { region, name } of pending) {
    for (const block of timeline.children(region)) {
      const ops = timeline.children(block.id);
      const edges = (ops.at(-1)?.successors ?? []).map((to) => ({ to }));
      for (const op of ops) {
        for (const inner of regionsOf(op)) {
          pending.push({ region: inner, name: op.op });
          edges.push({ to: timeline.nodes.get(inner)?.first, nested: true });
        }
      }
      const label = block.parts[0]?.match(/^[^(:]*/)[0] ?? name;
      blocks.set(block.id, { id: block.id, label, ending: ops.at(-1)?.op ?? "", size: ops.length, edges });
    }
  }
  return blocks;
}

/** At most MOST_BLOCKS blocks, around the first that changed, and only the edges among them. */
function excerpt(blocks, changed) {
  const all = [...blocks.values()];
  const centre = all.findIndex((block) => changed.has(block.id));
  const start = Math.max(0, Math.min(centre - MOST_BLOCKS / 2, all.length - MOST_BLOCKS));
  const kept = new Map(all.slice(start, start + MOST_BLOCKS).map((block) => [block.id, block]));
  for (const block of kept.values()) block.edges = block.edges.filter((edge) => kept.has(edge.to));
  return kept;
}

/** Rows of blocks in which every edge but a loop's way back leads down. */
function rankBlocks(blocks) {
  const order = [];
  const isOpen = new Map();
  const visit = (block) => {
    if (isOpen.has(block.id)) return;
    isOpen.set(block.id, true);
    for (const edge of [...block.edges].reverse()) {
      edge.back = isOpen.get(edge.to) === true;
      visit(blocks.get(edge.to));
    }
    isOpen.set(block.id, false);
    order.unshift(block);
  };
  blocks.forEach(visit);
  const rows = [];
  for (const block of order) {
    (rows[(block.rank ??= 0)] ??= []).push(block);
    for (const edge of block.edges.filter((edge) => !edge.back)) {
      const target = blocks.get(edge.to);
      target.rank = Math.max(target.rank ?? 0, block.rank + 1);
    }
  }
  return rows;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function blockShape(block, isChanged) {
  const clipped = (text) => (text.length > BOX.letters ? `${text.slice(0, BOX.letters - 1)}…` : text);
  return shape(
    "g", { class: isChanged ? "block changed" : "block", transform: `translate(${block.x} ${block.y})` },
    shape("title", {}, `${block.label}: ${block.size} ops, ending in ${block.ending}`),
    shape("rect", { x: -BOX.width / 2, width: BOX.width, height: BOX.height, rx: 6 }),
    shape("text", { y: 16, "font-weight": "bold" }, clipped(block.label)),
    shape("text", { y: 30, class: "ending" }, clipped(block.ending)),
  );
}

/** An edge to the next row is a curve. Any other goes round the boxes, along the vertical line at `lane`. */
function edgePath(from, to, lane) {
  const [top, bottom] = [from.y + BOX.height, to.y];
  if (lane === undefined) {
    const middle = (top + bottom) / 2;
    return `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle - 6} ${to.x} ${bottom - 6}v6`;
  }
  const side = (Math.sign(lane) * BOX.width) / 3;
  return `M${from.x + side} ${top}v8H${lane}V${bottom - 12}H${to.x + side}v12`;
}

function drawGraph(blocks, changed) {
  const rows = rankBlocks(blocks);
  const pitch = BOX.width + BOX.across;
  rows.forEach((row, rank) => row.forEach((block, index) => {
    block.x = (index - (row.length - 1) / 2) * pitch;
    block.y = 2 * BOX.margin + rank * (BOX.height + BOX.down);
  }));
  const widthOf = (some) => Math.max(1, ...some.map((row) => row.length)) * pitch;
  let reach = widthOf(rows) / 2;
  const detours = [];
  const edges = [...blocks.values()].flatMap((from) => from.edges.map((edge) => {
    const to = blocks.get(edge.to);
    let lane;
    if (to.rank !== from.rank + 1) {
      const [low, high] = [Math.min(from.rank, to.rank), Math.max(from.rank, to.rank)];
      const beside = detours.filter((other) => other.back === edge.back && other.low <= high && low <= other.high);
      detours.push({ low, high, back: edge.back });
      const distance = widthOf(rows.slice(low, high + 1)) / 2 + (0.5 + (beside.length % MOST_LANES)) * BOX.lane;
      reach = Math.max(reach, distance);
      lane = edge.back ? -distance : distance;
    }
    const kind = edge.nested ? "nested" : edge.back ? "back" : "";
    return shape("path", { class: `edge ${kind}`, d: edgePath(from, to, lane) });
  }));
  const [width, height] = [2 * (reach + BOX.margin), 2 * BOX.margin + rows.length * (BOX.height + BOX.down)];
  const arrow = shape(
    "marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    shape("path", { d: "M0 0L8 4L0 8z" }),
  );
  const boxes = [...blocks.values()].map((block) => blockShape(block, changed.has(block.id)));
  const frame = { width, height, viewBox: `${-width / 2} 0 ${width} ${height}`, role: "img" };
  const graph = shape("svg", { ...frame, "aria-label": "Control-flow graph" }, arrow, ...edges, ...boxes);
  graph.style.minWidth = `${width * SMALLEST_SCALE}px`;
  return graph;
}
