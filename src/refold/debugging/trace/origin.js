const MOST_ANCESTORS = 12;
const MOST_CHANGES = 12;

function fact(...parts) {
  const line = element("div", "fact");
  line.append(...parts);
  return line;
}

/** The step that made a node, then the one that made the op which that step rewrote, and so on back to the input. */
function ancestry(timeline, made) {
  const facts = [];
  let subject = "Made by ";
  for (let step = made; step; subject = "That was made by ") {
    if (facts.length === MOST_ANCESTORS) return [...facts, fact("…")];
    if (step.kind === "input") return [...facts, fact(facts.length ? "That was in the " : "It was in the ", stepLink(step))];
    const isOnWhole = step.kind === "unnumbered" && step.node === step.scope;
    facts.push(fact(subject, stepLink(step), step.source ? ` (${step.source})` : "", isOnWhole ? "" : ` from ${step.op}`));
    step = isOnWhole ? null : timeline.versions(step.node, step.index)[0]?.step;
  }
  return facts;
}

/** Say where the op or block of a line came from, as of the first `count` steps. */
function showOrigin(line, timeline, count, quotes) {
  hideOrigin();
  const [made, ...changes] = timeline.versions(Number(line.dataset.node), count);
  const { op, at } = (changes.at(-1) ?? made).content;
  const facts = op ? [fact(at ? `Source: ${at}` : "It has no source location.")] : [];
  if (quotes.has(at)) facts.push(element("pre", "", quotes.get(at).trim()));
  facts.push(...ancestry(timeline, made.step));
  if (changes.length) {
    const links = changes.slice(-MOST_CHANGES).flatMap(({ step }) => [", ", stepLink(step)]).slice(1);
    const more = changes.length - MOST_CHANGES;
    facts.push(fact("Changed by ", ...links, more > 0 ? ` and ${more} before` : ""));
  }
  byId("origin-title").textContent = op || "block";
  byId("origin-facts").replaceChildren(...facts);
  byId("origin").hidden = false;
  line.classList.add("asked");
  const pane = byId("diff");
  const bottom = pane.getBoundingClientRect().top + pane.clientTop + pane.clientHeight; // above any scroll bar
  pane.scrollTop += Math.max(0, line.getBoundingClientRect().bottom - bottom);
}

function hideOrigin() {
  byId("origin").hidden = true;
  document.querySelector(".asked")?.classList.remove("asked");
}
