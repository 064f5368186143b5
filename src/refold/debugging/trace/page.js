const ROW_HEIGHT = 24;
const PAGE_STEPS = 20;
const MARKS = { declined: "✕", unnumbered: "·" };

const byId = (id) => document.getElementById(id);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const isHeading = (step) => step.kind === "pass" || step.kind === "input";

class Viewer {
  constructor(trace) {
    this.timeline = new Timeline(trace);
    this.steps = trace.steps;
    this.current = null;
    this.changedBlocks = new Set();
    this.index();
    byId("search").oninput = byId("declined").onchange = () => this.filter();
    byId("list").onscroll = window.onresize = () => this.drawList();
    byId("function").onchange = () => this.drawFunction();
    document.onkeydown = (event) => this.press(event);
    window.onhashchange = () => this.select(this.numbered(location.hash));
    const count = (kind) => this.steps.filter((step) => step.kind === kind).length;
    const totals = [counted(count("pass"), "pass", "passes"), counted(count("rewrite"), "rewrite", "rewrites")];
    byId("summary").textContent = [this.steps[0]?.at, ...totals].filter(Boolean).join(" · ");
    const first = this.numbered(location.hash) ?? this.steps.find((step) => step.kind === "rewrite");
    this.filter(first);
    if (!this.steps.length) byId("title").textContent = "No pass ran";
  }

  /** Tell each step its place and its module, and each pass where it ends. */
  index() {
    let [root, heading] = [0, null];
    this.steps.forEach((step, index) => {
      if (step.kind === "input") root = step.node;
      if (isHeading(step)) heading = Object.assign(step, { rewrites: 0 });
      const words = [step.name, step.op, step.within, step.reason ?? "", heading.name].join("\n").toLowerCase();
      Object.assign(step, { index, root, words, end: index + 1 });
      heading.end = index + 1;
      heading.rewrites += step.kind === "rewrite";
    });
  }

  numbered(text) {
    return /^#?\d+$/.test(text) ? this.steps.find((step) => step.number === Number(text.replace("#", ""))) : undefined;
  }

  filter(preferred = this.current) {
    const query = byId("search").value.trim().toLowerCase();
    const target = this.numbered(query);
    const terms = target || !query ? [] : query.split(/\s+/);
    const showsDeclined = byId("declined").checked;
    this.listed = this.steps.filter(
      (step) => (showsDeclined || step.kind !== "declined") && terms.every((term) => step.words.includes(term)));
    byId("matches").textContent = terms.length ? counted(this.listed.length, "match", "matches") : "";
    byId("rows").style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.select(target ?? (this.listed.includes(preferred) ? preferred : this.listed[0]));
    this.drawList();
  }

  press(event) {
    const search = byId("search");
    const isTyping = event.target === search;
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("function")) return;
    if (isTyping && !["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
    const at = this.listed.indexOf(this.current);
    const move = (by) => () => this.select(this.listed[Math.max(0, Math.min(this.listed.length - 1, at + by))]);
    const action = {
      ArrowDown: move(1), j: move(1), ArrowUp: move(-1), k: move(-1),
      PageDown: move(PAGE_STEPS), PageUp: move(-PAGE_STEPS), Home: move(-Infinity), End: move(Infinity),
      "]": () => this.select(this.listed.slice(at + 1).find(isHeading)),
      "[": () => this.select(this.listed.slice(0, at).findLast(isHeading)),
      "/": () => { search.focus(); search.select(); },
      Enter: isTyping && (() => search.blur()),
      Escape: () => { search.value = ""; search.blur(); this.filter(); },
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Only the rows in view exist. */
  drawList() {
    const list = byId("list");
    const first = Math.floor(list.scrollTop / ROW_HEIGHT);
    const inView = this.listed.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
    byId("rows").replaceChildren(...inView.map((step, offset) => {
      const row = element("div", `step ${step.kind}`);
      const aside = isHeading(step) ? step.within : step.name.includes(step.op) ? "" : step.op;
      const mark = element("span", "number", step.number ?? MARKS[step.kind]);
      row.append(mark, element("span", "name", step.name), element("span", "aside", aside));
      Object.assign(row, { role: "option", ariaSelected: step === this.current, onclick: () => this.select(step) });
      Object.assign(row.style, { top: `${(first + offset) * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
      return row;
    }));
  }

  select(step) {
    if (!step) return;
    const list = byId("list");
    const top = this.listed.indexOf(step) * ROW_HEIGHT;
    list.scrollTop = Math.max(Math.min(list.scrollTop, top - ROW_HEIGHT), top + 3 * ROW_HEIGHT - list.clientHeight);
    if (step !== this.current) {
      this.current = step;
      this.show(step);
    }
    this.drawList();
  }

  /** The rows of a step's diff, which leaves the timeline after the step. */
  compare(step) {
    const linesAt = (count, scope) => (this.timeline.seek(count), this.timeline.lines(scope));
    const start = step.kind === "input" ? step.end : step.index;
    let [before, after] = [linesAt(start, step.scope), linesAt(step.end, step.scope)];
    if (!before.length || !after.length || (!isHeading(step) && this.reachesOutside(step))) {
      [before, after] = [linesAt(start, step.root), linesAt(step.end, step.root)];
    }
    const isNoted = (row) => step.kind === "declined" && row.id === step.node;
    return diffLines(before, after).map((row) => (isNoted(row) ? { ...row, change: "noted" } : row));
  }

  /** Whether a step left something changed outside its function, such as a new declaration. */
  reachesOutside(step) {
    const { nodes } = this.timeline;
    return (step.patch ?? []).some(([id]) => {
      let node = nodes.get(id);
      while (node && node.id !== step.scope) node = nodes.get(node.parent);
      return nodes.get(id) && !node;
    });
  }

  show(step) {
    const rows = this.compare(step);
    const changed = rows.filter((row) => row.change);
    const where = step.scope === step.node ? `on ${step.within}` : `on ${step.op} in ${step.within}`;
    const remark = {
      pass: counted(step.rewrites ?? 0, "rewrite", "rewrites"),
      unnumbered: "not counted as a rewrite",
    }[step.kind];
    const details = [where, step.at, step.source, remark, !changed.length && step.kind !== "input" && "same text"];
    byId("title").textContent = step.number ? `#${step.number} ${step.name}` : step.name;
    byId("details").textContent = details.filter(Boolean).join(" · ");
    Object.assign(byId("reason"), { hidden: !step.reason, textContent: `Declined: ${step.reason ?? ""}` });
    byId("diff").replaceChildren(...diffElements(rows));
    reveal(byId("diff"), ".added, .removed, .noted");
    this.changedBlocks = new Set(changed.map((row) => row.block));
    this.listFunctions(step, changed.map((row) => row.owner));
  }

  listFunctions(step, changedFunctions) {
    const menu = byId("function");
    const functions = this.timeline.functions(step.root);
    const ids = new Set(functions.map((func) => func.id));
    const chosen = [step.scope, ...changedFunctions, Number(menu.value), functions[0]?.id].find((id) => ids.has(id));
    const entries = JSON.stringify(functions.map((func) => [func.id, func.symbol]));
    if (entries !== this.menuEntries) {
      this.menuEntries = entries;
      menu.replaceChildren();
      for (const func of functions) menu.add(new Option(func.symbol, func.id));
    }
    menu.value = chosen;
    this.drawFunction();
  }

  drawFunction() {
    const func = this.timeline.nodes.get(Number(byId("function").value));
    const all = func ? controlFlow(this.timeline, func) : new Map();
    const blocks = excerpt(all, this.changedBlocks);
    const size = (blocks.size < all.size ? `${blocks.size} of ` : "") + counted(all.size, "block", "blocks");
    byId("graph-note").textContent = func ? `${size} after this step. Dashes lead into regions.` : "No function here.";
    byId("graph").replaceChildren(drawGraph(blocks, this.changedBlocks));
    reveal(byId("graph"), ".changed", ".block");
  }
}

/** Scroll a pane so that the first thing in it to match a selector is in view. */
function reveal(pane, ...selectors) {
  pane.scrollTo(0, 0);
  const target = selectors.map((selector) => pane.querySelector(selector)).find(Boolean);
  if (!target) return;
  const [inner, outer] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.bottom > outer.bottom - outer.height / 4) pane.scrollTop = inner.top - outer.top - outer.height / 3;
  if (inner.width < outer.width) pane.scrollLeft = inner.left - outer.left - (outer.width - inner.width) / 2;
}

async function load() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Viewer(await new Response(stream).json());
}

const viewer = load();
viewer.catch((error) => { byId("summary").textContent = `This browser cannot show the trace: ${error}`; });
