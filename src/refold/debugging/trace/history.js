"use strict";

/** The IR after any number of steps, reached by applying and undoing their patches. */
class Timeline {
  constructor({ contents, steps }) {
    this.contents = contents.map(([parts, successors, op, symbol, at]) => ({ parts, successors, op, symbol, at }));
    this.steps = steps;
    this.nodes = new Map();
    this.undo = [];
  }

  seek(count) {
    while (this.undo.length > count) {
      for (const [id, node] of this.undo.pop()) this.nodes.set(id, node);
    }
    while (this.undo.length < count) {
      const patch = this.steps[this.undo.length].patch ?? [];
      this.undo.push(patch.map(([id]) => [id, this.nodes.get(id)]));
      for (const [id, parent, next, first, content] of patch) {
        this.nodes.set(id, content === undefined ? undefined : { id, parent, next, first, ...this.contents[content] });
      }
    }
  }

  /** The steps among the first `count` that made a node or changed its text, each with the content that it left. */
  versions(id, count) {
    const found = [];
    for (const step of this.steps.slice(0, count)) {
      const content = this.contents[step.patch?.find(([node]) => node === id)?.[4]];
      if (content && content !== found.at(-1)?.content) found.push({ step, content });
    }
    return found;
  }

  /** The blocks of a region, or the ops of a block. */
  children(id) {
    const found = [];
    for (let node = this.nodes.get(this.nodes.get(id)?.first); node; node = this.nodes.get(node.next)) found.push(node);
    return found;
  }

  /** The text of an op and of all in it. Each line knows its node, its block and its function. */
  lines(id) {
    const lines = [];
    const pending = [{ id, depth: 0, block: 0, owner: 0 }];
    while (pending.length) {
      const item = pending.pop();
      const node = this.nodes.get(item.id);
      if (item.text !== undefined) lines.push(item);
      if (item.text !== undefined || !node) continue;
      const owner = node.symbol ? node.id : item.owner;
      const { depth, block } = item;
      const inside = node.parts.map((part, index) =>
        typeof part === "string"
          ? { id: node.id, place: `${node.id}.${index}`, text: part, depth, block, owner }
          : { id: part, depth, block, owner });
      for (const child of this.children(node.id)) {
        inside.push({ id: child.id, depth: child.op ? depth + 1 : depth, block: child.op ? node.id : child.id, owner });
      }
      while (inside.length) pending.push(inside.pop());
    }
    return lines;
  }

  /** The functions that have a body in an op, which may be one itself. */
  functions(id) {
    const found = [];
    const pending = this.nodes.get(id) ? [this.nodes.get(id)] : [];
    for (const node of pending) {
      const regions = regionsOf(node);
      if (node.symbol && regions.length) found.push(node);
      if (node.symbol) continue;
      for (const block of regions.flatMap((region) => this.children(region))) {
        for (const op of this.children(block.id)) pending.push(op);
      }
    }
    return found;
  }
}

function regionsOf(op) {
  return op.parts.filter((part) => typeof part === "number");
}

const byId = (id) => document.getElementById(id);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const isWholeModule = (step) => step.kind === "input" || step.kind === "output";
const isHeading = (step) => step.kind === "pass" || isWholeModule(step);
const stepTitle = (step) => (step.number ? `#${step.number} ${step.name}` : step.name);

/** All text enters the page through here, and so is never read as markup. */
function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}
