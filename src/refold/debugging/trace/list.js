const ROW_HEIGHT = 24;
const MARKS = { declined: "✕", unnumbered: "·" };

/** The list of passes and rewrites, with its search and keys. `choose(step, isPassing)` is to answer with `mark`. */
class StepList {
  constructor({ steps, contents }, choose) {
    Object.assign(this, { steps, choose, current: null, collapsed: new Set() });
    this.functions = new Set(contents.map((content) => content.symbol));
    for (const step of steps) {
      step.words = [step.name, step.op, step.within, step.reason ?? "", step.heading.name].join("\n").toLowerCase();
    }
    byId("search").oninput = byId("declined").onchange = () => this.search();
    byId("expand").onclick = () => this.collapse([]);
    byId("collapse").onclick = () => this.collapse(steps.filter(isHeading));
    byId("list").onscroll = () => this.draw();
    this.filter();
  }

  /** The whole name of a function finds that one alone. Any other word may be part of a longer one. */
  matches(step, word) {
    return word[0] === "@" && this.functions.has(word) ? step.within === word : step.words.includes(word.toLowerCase());
  }

  /** Returns the rewrite that the search asks for by number. */
  filter() {
    const query = byId("search").value.trim();
    const number = Number(query.match(/^#?(\d+)$/)?.[1]);
    const target = this.steps.find((step) => step.number === number);
    const words = target ? [] : query.match(/@"(?:[^"\\]|\\.)*"|\S+/g) ?? [];
    const showsDeclined = byId("declined").checked;
    const isWanted = (step) =>
      words.length ? words.every((word) => this.matches(step, word)) : isHeading(step) || !this.collapsed.has(step.heading);
    this.listed = this.steps.filter((step) => (showsDeclined || step.kind !== "declined") && isWanted(step));
    this.isSearching = byId("all").hidden = words.length > 0;
    byId("matches").textContent = words.length ? counted(this.listed.length, "match", "matches") : "";
    byId("rows").style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.draw();
    return target;
  }

  search() {
    const target = this.filter();
    const step = target ?? [this.current, this.current?.heading].find((step) => this.listed.includes(step));
    this.choose(step ?? this.listed[0], true);
    if (this.listed.includes(this.current)) this.mark(this.current);
  }

  collapse(headings) {
    this.collapsed = new Set(headings);
    this.search();
  }

  /** Show `step` as the chosen one, and undo whatever hides it. */
  mark(step) {
    this.current = step;
    if (step && !this.listed.includes(step)) {
      this.collapsed.delete(step.heading);
      if (this.isSearching) byId("search").value = "";
      if (step.kind === "declined") byId("declined").checked = true;
      this.filter();
    }
    const list = byId("list");
    const top = this.listed.indexOf(step) * ROW_HEIGHT;
    const around = Math.min(2 * ROW_HEIGHT, (list.clientHeight - ROW_HEIGHT) / 2);
    list.scrollTop = Math.max(Math.min(list.scrollTop, top - around), top + ROW_HEIGHT + around - list.clientHeight);
    this.draw();
  }

  press(event) {
    const [search, list] = [byId("search"), byId("list")];
    const isTyping = event.target === search;
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("function")) return;
    if (isTyping && !["ArrowDown", "ArrowUp", "PageDown", "PageUp", "Enter", "Escape"].includes(event.key)) return;
    if (event.target === byId("diff") && ["PageDown", "PageUp", "Home", "End"].includes(event.key)) return;
    const at = this.listed.indexOf(this.current);
    const go = (step) => this.choose(step, true);
    const move = (by) => () => go(this.listed[Math.max(0, Math.min(this.listed.length - 1, at + by))]);
    const turnPage = (direction) => () => {
      const rows = direction * Math.max(1, Math.floor(list.clientHeight / ROW_HEIGHT) - 1);
      list.scrollTop += rows * ROW_HEIGHT;
      move(rows)();
    };
    const action = {
      ArrowDown: move(1), j: move(1), ArrowUp: move(-1), k: move(-1),
      PageDown: turnPage(1), PageUp: turnPage(-1), Home: move(-Infinity), End: move(Infinity),
      "]": () => go(this.listed.slice(at + 1).find(isHeading)),
      "[": () => go(this.listed.slice(0, at).findLast(isHeading)),
      "/": () => { search.focus(); search.select(); },
      Enter: isTyping && (() => search.blur()),
      Escape: () => { search.value = ""; search.blur(); hideOrigin(); this.search(); },
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Only the rows in view exist. */
  draw() {
    const list = byId("list");
    const first = Math.floor(list.scrollTop / ROW_HEIGHT);
    const inView = this.listed.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
    byId("rows").replaceChildren(...inView.map((step, offset) => {
      const row = this.row(step);
      Object.assign(row.style, { top: `${(first + offset) * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
      return row;
    }));
  }

  row(step) {
    const row = element("div", `step ${step.kind} ${step.notice ?? ""}`);
    const mark = element("span", "number", step.number ?? MARKS[step.kind]);
    if (step.kind === "pass" && step.end > step.index + 1 && !this.isSearching) {
      mark.textContent = this.collapsed.has(step) ? "▸" : "▾";
      mark.onclick = (event) => {
        event.stopPropagation();
        if (!this.collapsed.delete(step)) this.collapsed.add(step);
        this.filter();
        if (!this.listed.includes(this.current)) this.choose(step, false);
      };
    }
    const subject = isHeading(step) ? step.rewrites || "" : step.name.includes(step.op) ? "" : step.op;
    const within = step.scope === step.root && step.within[0] !== "@" ? "" : step.within;
    row.append(
      mark, element("span", "name", step.name),
      element("span", "aside subject", subject), element("span", "aside within", within),
    );
    const title = `${stepTitle(step)} on ${step.op} in ${step.within}`;
    return Object.assign(row, {
      role: "option", ariaSelected: step === this.current, title, onclick: () => this.choose(step, false),
    });
  }
}
