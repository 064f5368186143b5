const BOX = { width: 112, height: 38 };
const SPACING = { across: 14, down: 17, margin: 14, letter: 6.2, label: 12, loop: 46 };
const SWEEPS = 12;

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** Give each block an even rank, so that all edges but a loop's way back lead down, with a row for labels between. */
function rankBlocks(blocks) {
  const order = [];
  const isOpen = new Map();
  const visit = (block) => {
    if (isOpen.has(block.id)) return;
    isOpen.set(block.id, true);
    for (const edge of [...block.edges].reverse()) {
      edge.back = isOpen.get(edge.to) === true;
      if (edge.back) edge.label = `${edge.label} loop`.trim();
      visit(blocks.get(edge.to));
    }
    isOpen.set(block.id, false);
    order.unshift(block);
  };
  blocks.forEach(visit);
  for (const block of order) {
    block.rank ??= 0;
    for (const edge of block.edges.filter((edge) => !edge.back)) {
      const target = blocks.get(edge.to);
      target.rank = Math.max(target.rank ?? 0, block.rank + 2);
    }
  }
  return order;
}

/** Rows of blocks, and of a waypoint for each edge that passes. As that takes room, no edge runs along another. */
function fillRows(blocks) {
  const rows = [];
  const place = (item, rank, width) => {
    (rows[rank] ??= []).push(Object.assign(item, { width, above: [], below: [] }));
    return item;
  };
  const order = rankBlocks(blocks);
  for (const block of order) {
    block.loops = block.edges.filter((edge) => edge.to === block.id);
    place(block, block.rank, BOX.width + 2 * SPACING.loop * block.loops.length);
  }
  for (const block of order) {
    for (const edge of block.edges.filter((edge) => edge.to !== block.id)) {
      const [top, bottom] = edge.back ? [blocks.get(edge.to), block] : [block, blocks.get(edge.to)];
      const labelRank = block.rank + (edge.back ? -1 : 1);
      edge.route = [top];
      for (let rank = top.rank + 1; rank < bottom.rank; rank++) {
        edge.route.push(place({}, rank, rank === labelRank ? edge.label.length * SPACING.letter : 0));
      }
      edge.route.push(bottom);
      edge.labelled = edge.route[labelRank - top.rank];
      edge.route.slice(1).forEach((lower, index) => {
        edge.route[index].below.push(lower);
        lower.above.push(edge.route[index]);
      });
    }
  }
  return rows;
}

/** Move each item as near to its `wish` as their order and widths allow: those that collide share the difference. */
function spread(row) {
  const groups = [];
  let taken = 0;
  for (const item of row) {
    item.offset = taken + item.width / 2;
    taken += item.width + SPACING.across;
    const group = { items: [item], shift: item.wish - item.offset };
    while (groups.at(-1)?.shift > group.shift) {
      group.items.unshift(...groups.pop().items);
      group.shift = mean(group.items.map((member) => member.wish - member.offset));
    }
    groups.push(group);
  }
  for (const { items, shift } of groups) for (const item of items) item.x = item.offset + shift;
}

/** Sweep down and up to undo crossings, and then to straighten the edges. */
function arrangeRows(rows) {
  for (let sweep = 0; sweep < 3 * SWEEPS; sweep++) {
    const [isDown, isSorting] = [sweep % 2 === 0, sweep <= SWEEPS];
    for (const row of isDown ? rows : [...rows].reverse()) {
      for (const item of row) {
        const pulling = isSorting ? item[isDown ? "above" : "below"] : [...item.above, ...item.below];
        item.wish = pulling.length ? mean(pulling.map((other) => other.x)) : item.x ?? 0;
      }
      if (isSorting) row.sort((one, other) => one.wish - other.wish);
      spread(row);
    }
  }
}

/** Where the edge to `neighbour` meets `item`. Each has a point of its own on a block's side. */
function port(item, side, neighbour) {
  if (!item.edges) return item.x;
  const place = item[side].filter((other) => other.x < neighbour.x).length;
  return item.x + BOX.width * ((place + 1) / (item[side].length + 1) - 0.5);
}

function routeEdge(edge) {
  const points = edge.route.slice(1).flatMap((lower, index) => {
    const upper = edge.route[index];
    return [[port(upper, "below", lower), upper.y + upper.height], [port(lower, "above", upper), lower.y]];
  });
  if (edge.back) points.reverse();
  const [endX, endY] = points.pop();
  points.push([endX, endY + (edge.back ? 6 : -6)], [endX, endY]); // a straight end, for the arrow
  edge.path = points.map(([x, y], index) => {
    if (!index) return `M${x} ${y}`;
    const [fromX, fromY] = points[index - 1];
    return `C${fromX} ${(fromY + y) / 2} ${x} ${(fromY + y) / 2} ${x} ${y}`;
  }).join("");
  edge.labelAt = { x: edge.labelled.x, y: edge.labelled.y + SPACING.label / 2 };
}

function routeLoop(block, edge, index) {
  const [side, reach] = [block.x + BOX.width / 2, SPACING.loop * (index + 0.5)];
  const inset = BOX.height / (3 + index);
  edge.path = `M${side} ${block.y + BOX.height - inset}h${reach}V${block.y + inset}H${side}`;
  edge.labelAt = { x: side + SPACING.loop * (index + 0.75), y: block.y };
}

/** Give each block its `x` and `y`, and each edge its `path` and `labelAt`. Returns the frame around them. */
function layOut(blocks) {
  const rows = fillRows(blocks);
  arrangeRows(rows);
  let [left, right, y] = [Infinity, -Infinity, SPACING.margin];
  rows.forEach((row, rank) => {
    const height = rank % 2 ? SPACING.label : BOX.height;
    for (const item of row) Object.assign(item, { y, height });
    left = Math.min(left, row[0].x - row[0].width / 2);
    right = Math.max(right, row.at(-1).x + row.at(-1).width / 2);
    y += height + SPACING.down;
  });
  for (const block of blocks.values()) {
    block.edges.filter((edge) => edge.route).forEach(routeEdge);
    block.loops.forEach((edge, index) => routeLoop(block, edge, index));
  }
  if (!rows.length) left = right = 0;
  return { left: left - SPACING.margin, width: right - left + 2 * SPACING.margin, height: y };
}
