const MOST_BLOCKS = 120;
const BOX_LETTERS = 16;
const SMALLEST_FIT = 0.7; // a graph that is wider still scrolls
const ZOOM = { step: 1.25, least: 0.1, most: 4 };
const REGION_NAMES = { if: ["then", "else"], while: ["before", "after"] };

function branchLabel(op, index) {
  if (op.op.endsWith(".cond_br")) return index ? "false" : "true";
  if (op.op.endsWith(".switch")) {
    const cases = op.parts.flatMap((part) => String(part).match(/^\s*(-?\d+): \^/)?.[1] ?? []);
    return index ? `case ${cases[index - 1] ?? `#${index}`}` : "default";
  }
  return op.successors.length > 1 ? `#${index}` : "";
}

function regionLabel(op, index) {
  const names = Object.entries(REGION_NAMES).find(([ending]) => op.op.endsWith(`.${ending}`))?.[1];
  return names?.[index] ?? (regionsOf(op).length > 1 ? `region ${index}` : "body");
}

/** The blocks of a function at any depth, with their branches and, as `nested`, the regions that their ops hold. */
function controlFlow(timeline, func) {
  const blocks = new Map();
  const pending = regionsOf(func).map((region) => ({ region, name: "entry" }));
  for (const { region, name } of pending) {
    for (const block of timeline.children(region)) {
      const ops = timeline.children(block.id);
      const edges = (ops.at(-1)?.successors ?? []).map((to, index) => ({ to, label: branchLabel(ops.at(-1), index) }));
      for (const op of ops) {
        for (const [index, inner] of regionsOf(op).entries()) {
          pending.push({ region: inner, name: op.op });
          edges.push({ to: timeline.nodes.get(inner)?.first, nested: true, label: regionLabel(op, index) });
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

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function blockShape(block, isChanged) {
  const clipped = (text) => (text.length > BOX_LETTERS ? `${text.slice(0, BOX_LETTERS - 1)}…` : text);
  return shape(
    "g", { class: isChanged ? "block changed" : "block", transform: `translate(${block.x} ${block.y})` },
    shape("title", {}, `${block.label}: ${block.size} ops, ending in ${block.ending}`),
    shape("rect", { x: -BOX.width / 2, width: BOX.width, height: BOX.height, rx: 6 }),
    shape("text", { y: 16, "font-weight": "bold" }, clipped(block.label)),
    shape("text", { y: 30, class: "ending" }, clipped(block.ending)),
  );
}

function edgeShapes(edge) {
  const kind = edge.nested ? "nested" : edge.back ? "back" : "";
  const path = shape("path", { class: `edge ${kind}`, d: edge.path });
  const { x, y } = edge.labelAt;
  return edge.label ? [path, shape("text", { class: `label ${kind}`, x, y }, edge.label)] : [path];
}

function drawGraph(blocks, changed) {
  const { left, width, height } = layOut(blocks);
  const arrow = shape(
    "marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    shape("path", { d: "M0 0L8 4L0 8z" }),
  );
  const edges = [...blocks.values()].flatMap((block) => block.edges.flatMap(edgeShapes));
  const boxes = [...blocks.values()].map((block) => blockShape(block, changed.has(block.id)));
  const frame = { viewBox: `${left} 0 ${width} ${height}`, role: "img", "aria-label": "Control-flow graph" };
  return shape("svg", frame, arrow, ...edges, ...boxes);
}

/** The menu of functions, and the graph of the chosen one. */
class GraphPane {
  constructor(timeline) {
    this.timeline = timeline;
    this.changedBlocks = new Set();
    this.zoom = null; // which fits the pane's width
    byId("zoom-in").onclick = () => this.zoomBy(ZOOM.step);
    byId("zoom-out").onclick = () => this.zoomBy(1 / ZOOM.step);
    byId("zoom-fit").onclick = () => this.zoomBy(this.fitting(byId("graph").clientHeight) / this.scale);
    byId("graph").addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(ZOOM.step ** (-event.deltaY / 100));
    }, { passive: false });
  }

  show(step, changedRows) {
    const menu = byId("function");
    const functions = this.timeline.functions(step.root);
    const ids = new Set(functions.map((func) => func.id));
    const wanted = [step.scope, ...changedRows.map((row) => row.owner), Number(menu.value), functions[0]?.id];
    const entries = JSON.stringify(functions.map((func) => [func.id, func.symbol]));
    if (entries !== this.menuEntries) {
      this.menuEntries = entries;
      menu.replaceChildren();
      for (const func of functions) menu.add(new Option(func.symbol, func.id));
    }
    menu.value = wanted.find((id) => ids.has(id));
    this.changedBlocks = new Set(changedRows.map((row) => row.block));
    this.draw();
  }

  clear() {
    byId("function").value = "";
    this.draw();
  }

  draw() {
    const func = this.timeline.nodes.get(Number(byId("function").value));
    const all = func ? controlFlow(this.timeline, func) : new Map();
    const blocks = excerpt(all, this.changedBlocks);
    const size = (blocks.size < all.size ? `${blocks.size} of ` : "") + counted(all.size, "block", "blocks");
    byId("graph-note").textContent = func ? `${size} after this step. Dashes lead into regions.` : "No function here.";
    this.picture = drawGraph(blocks, this.changedBlocks);
    byId("graph").replaceChildren(this.picture);
    this.resize();
    reveal(byId("graph"), ".changed", ".block");
  }

  fitting(room = Infinity) {
    const { width, height } = this.picture.viewBox.baseVal;
    return Math.min(1, byId("graph").clientWidth / width, room / height);
  }

  resize() {
    const { width, height } = this.picture.viewBox.baseVal;
    this.scale = this.zoom ?? Math.max(SMALLEST_FIT, this.fitting());
    Object.assign(this.picture.style, { width: `${width * this.scale}px`, height: `${height * this.scale}px` });
  }

  /** What is in the middle of the pane stays there. */
  zoomBy(factor) {
    const pane = byId("graph");
    const x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
    const y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
    this.zoom = Math.max(ZOOM.least, Math.min(ZOOM.most, this.scale * factor));
    this.resize();
    pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
  }
}
