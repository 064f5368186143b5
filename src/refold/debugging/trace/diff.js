const CONTEXT_LINES = 4;
const UNFOLDED_UP_TO = 60;
const LINES_AT_ONCE = 500;
const MOST_UNFOLDED = 4000;
const DEEPEST_INDENT = 40;
const SIGNS = { added: "+", removed: "−" };
const TOKEN = /"(?:[^"\\]|\\.)*"|%[\w$.#-]+|[\^@#!]?[\w$.]+|\s+|./gs;
const TOKEN_CLASSES = [
  ["value", /^[%^]/],
  ["literal", /^["\d@]|^(true|false)$/],
  ["op", /^\w+\.[\w.]+$/],
  ["type", /^!|^([su]?i\d+|b?f\d+\w*|index|memref|tensor|vector)$/],
];

/** The longest increasing run among `numbers`, which need not be adjacent. */
function longestIncreasing(numbers) {
  const tails = [];
  for (const number of numbers) {
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tails[middle].number < number) low = middle + 1;
      else high = middle;
    }
    tails[low] = { number, earlier: tails[low - 1] };
  }
  const kept = new Set();
  for (let link = tails.at(-1); link; link = link.earlier) kept.add(link.number);
  return kept;
}

/** Both lists of lines in one. A line is the same only if it is of the same op, so look-alikes are not confused. */
function diffLines(before, after) {
  const oldIndex = new Map(before.map((line, index) => [line.place, index]));
  const sources = after.map((line) => oldIndex.get(line.place));
  const kept = longestIncreasing(sources.filter((source) => source !== undefined));
  const rows = [];
  let taken = 0;
  let added = [];
  const flushUpTo = (end) => {
    for (; taken < end; taken++) rows.push({ ...before[taken], change: "removed" });
    for (const line of added) rows.push({ ...line, change: "added" });
    added = [];
  };
  after.forEach((line, index) => {
    if (!kept.has(sources[index])) return added.push(line);
    flushUpTo(sources[index]);
    const old = before[taken++];
    if (old.text === line.text) return rows.push(line);
    rows.push({ ...old, change: "removed", other: line.text }, { ...line, change: "added", other: old.text });
  });
  flushUpTo(before.length);
  return rows;
}

function lineElement(row) {
  const line = element("div", `line ${row.change ?? ""}`);
  line.dataset.node = row.id;
  line.append(element("span", "sign", SIGNS[row.change]), "  ".repeat(Math.min(row.depth, DEEPEST_INDENT)));
  const tokens = row.text.match(TOKEN) ?? [];
  const others = row.other?.match(TOKEN) ?? tokens;
  const present = new Set(others);
  tokens.forEach((token, index) => {
    const differs = others.length === tokens.length ? others[index] !== token : !present.has(token);
    const kind = TOKEN_CLASSES.find(([, pattern]) => pattern.test(token))?.[0] ?? "";
    line.append(kind || differs ? element("span", differs ? `${kind} differs` : kind, token) : token);
  });
  return line;
}

/** A button in the place of `rows`, which `render` turns into elements when it is pressed. */
function foldElement(rows, label, render) {
  const button = element("button", "fold", `⋯ ${rows.length.toLocaleString("en")} ${label}`);
  button.onclick = () => button.replaceWith(...render(rows));
  return button;
}

function unfolded(rows, most = LINES_AT_ONCE) {
  const rest = rows.slice(most);
  const shown = rows.slice(0, most).map(lineElement);
  return rest.length ? [...shown, foldElement(rest, "more lines", unfolded)] : shown;
}

/** All rows as elements, or as many as can be drawn at once from a little before the first change. */
function wholeElements(rows) {
  const change = rows.findIndex((row) => row.change);
  const start = change < MOST_UNFOLDED / 2 ? 0 : change - LINES_AT_ONCE;
  const earlier = start ? [foldElement(rows.slice(0, start), "unchanged lines", unfolded)] : [];
  return [...earlier, ...unfolded(rows.slice(start), MOST_UNFOLDED)];
}

/** The rows as elements. Long unchanged stretches, and what would be too much to draw at once, are folded. */
function diffElements(rows) {
  if (rows.length <= UNFOLDED_UP_TO || !rows.some((row) => row.change)) return unfolded(rows);
  const isShown = rows.map((_, index) => index === 0);
  rows.forEach((row, index) => {
    if (row.change) isShown.fill(true, Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
  });
  const elements = [];
  let start = 0;
  while (start < rows.length && elements.length < LINES_AT_ONCE) {
    const nextShown = isShown.indexOf(true, start);
    const hidden = rows.slice(start, nextShown < 0 ? rows.length : nextShown);
    elements.push(hidden.length > 1 ? foldElement(hidden, "unchanged lines", unfolded) : lineElement(rows[start]));
    start += Math.max(hidden.length, 1);
  }
  if (start < rows.length) elements.push(foldElement(rows.slice(start), "more lines", diffElements));
  return elements;
}
