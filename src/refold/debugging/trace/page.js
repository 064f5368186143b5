const CHANGED_LINES = ".added, .removed, .noted";

/** The steps with one for the output of each module. Each knows its place, its module, its heading and its end. */
function arranged(recorded) {
  const steps = [];
  let [input, heading] = [null, null];
  const add = (step) => {
    if (step.kind === "input") input = step;
    if (isHeading(step)) heading = Object.assign(step, { rewrites: 0 });
    steps.push(Object.assign(step, { index: steps.length, root: input.node, heading, end: steps.length + 1 }));
    heading.end = steps.length;
    heading.rewrites += step.kind === "rewrite";
  };
  const addOutput = () => add({ ...input, kind: "output", name: "final IR", patch: [], at: "" });
  for (const step of recorded) {
    if (step.kind === "input" && input) addOutput();
    add(step);
  }
  if (input) addOutput();
  return steps;
}

/** The first line, which opens to show the notes after it. */
function messageElement(text) {
  const [first, ...notes] = text.split("\n");
  if (!notes.length) return element("pre", "", first);
  const message = element("details", "");
  message.append(element("summary", "", first), element("pre", "", notes.join("\n")));
  return message;
}

class Viewer {
  constructor(trace) {
    this.steps = arranged(trace.steps);
    this.timeline = new Timeline({ contents: trace.contents, steps: this.steps });
    this.address = new Address(this.steps, () => this.followAddress());
    this.list = new StepList(this.timeline, (step, isPassing) => this.select(step, isPassing));
    this.graph = new GraphPane(this.timeline);
    this.current = null;
    this.listen(new Map(Object.entries(trace.quotes)));
    const count = (kind) => this.steps.filter((step) => step.kind === kind).length;
    const totals = [counted(count("pass"), "pass", "passes"), counted(count("rewrite"), "rewrite", "rewrites")];
    byId("summary").textContent = [this.steps[0]?.at, ...totals].filter(Boolean).join(" · ");
    this.start = this.announce(trace) ?? this.steps.find((step) => step.kind === "rewrite") ?? this.steps[0];
    this.followAddress();
  }

  listen(quotes) {
    document.onkeydown = (event) => this.list.press(event);
    window.onresize = () => { this.list.draw(); this.graph.resize(); };
    byId("enlarge").onclick = () => {
      byId("enlarge").ariaPressed = document.body.classList.toggle("large-graph");
      this.graph.zoom = null;
      this.graph.draw();
      reveal(byId("diff"), CHANGED_LINES);
    };
    byId("unfold").onchange = () => this.current && this.drawDiff();
    byId("function").onchange = () => {
      this.graph.draw();
      if (!this.current || !isWholeModule(this.current)) return;
      const func = Number(byId("function").value);
      this.drawDiff(Math.max(0, this.rows.findIndex((row) => row.id === func)));
    };
    byId("diff").onclick = ({ target }) => {
      const line = target.closest(".line");
      if (line && getSelection().isCollapsed) showOrigin(line, this.timeline, this.current.end, quotes);
    };
    byId("close-origin").onclick = hideOrigin;
  }

  /** Put on top what went wrong, and return the first step that is to blame. */
  announce({ failures, limit, steps }) {
    const notices = failures.map((failure) => ({ ...failure, kind: "failure", says: "The run failed", step: steps[failure.step] }));
    if (limit !== null) {
      const step = steps.find((step) => step.number === limit);
      notices.push({ kind: "limit", says: `--rewrite-limit=${limit} was reached`, text: "Any later rewrites were skipped.", step });
    }
    for (const { kind, says, text, step } of notices) {
      const notice = element("div", kind);
      notice.append(element("strong", "", says));
      if (step) notice.append(step.kind === "pass" ? " in the pass " : " at ", stepLink(step));
      notice.append(messageElement(text));
      if (step) step.notice = kind;
      byId("notices").append(notice);
    }
    if (failures.length) document.title += " (failed)";
    return notices.find(({ step }) => step)?.step;
  }

  followAddress() {
    const step = location.hash ? this.address.step() : this.start;
    if (step) return this.show(step);
    this.current = null;
    this.list.mark(null);
    byId("title").textContent = this.steps.length ? `This trace has no ${location.hash}` : "No pass ran";
    byId("details").textContent = this.steps.length ? "Choose a step from the list." : "";
    byId("reason").hidden = true;
    byId("diff").replaceChildren();
    hideOrigin();
    this.graph.clear();
  }

  select(step, isPassing) {
    if (!step || step === this.current) return;
    this.address.record(step, isPassing);
    this.show(step);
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
    this.current = step;
    this.rows = this.compare(step);
    const changed = this.rows.filter((row) => row.change);
    const where = step.scope === step.node ? `on ${step.within}` : `on ${step.op} in ${step.within}`;
    const remark = {
      pass: counted(step.rewrites ?? 0, "rewrite", "rewrites"),
      unnumbered: "not counted as a rewrite",
      output: "Click an op to see where it came from.",
    }[step.kind];
    const details = isWholeModule(step) ? [step.at, remark] : [where, step.at, step.source, remark, !changed.length && "same text"];
    byId("title").textContent = stepTitle(step);
    byId("details").textContent = details.filter(Boolean).join(" · ");
    Object.assign(byId("reason"), { hidden: !step.reason, textContent: `Declined: ${step.reason ?? ""}` });
    this.drawDiff();
    this.list.mark(step);
    this.graph.show(step, changed);
  }

  /** The rows before `first` are folded. */
  drawDiff(first = 0) {
    hideOrigin();
    const rows = this.rows.slice(first);
    const earlier = first ? [foldElement(this.rows.slice(0, first), "earlier lines", unfolded)] : [];
    byId("diff").replaceChildren(...earlier, ...(byId("unfold").checked ? wholeElements(rows) : diffElements(rows)));
    reveal(byId("diff"), CHANGED_LINES);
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
