// Slope charts: a line for each item through its rank in each column.
const PALETTE = ["blue", "orange", "green", "pink", "ochre", "violet"].map((name) => `var(--${name})`);
const LINE = 13, GAP = 8; // In pixels.

// A name in lines no wider than `room`. They end after a space or a joining mark where they can.
function wrap(text, room) {
  const fits = (line) => textWidth(line.trimEnd(), true) <= room;
  const lines = [""];
  for (const word of text.match(/[^\s_/-]*[\s_/-]?/gu)) {
    for (const piece of fits(word) ? [word] : [...word]) {
      if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
      lines.push(lines.pop() + piece);
    }
  }
  return lines.map((line) => line.trim());
}

const widest = (texts) => Math.max(0, ...texts.map((text) => textWidth(text, true)));

// Names are shown whole, so a long one wraps and makes its row taller. They are repeated at the
// right if that leaves the lines enough room.
function slopeLayout(heads, names, available) {
  const number = textWidth(` ${names.length}0`, true);
  const wrapped = names.map((name) => wrap(name, 0.45 * available - number - GAP));
  const left = widest(wrapped.flat()) + number + GAP;
  const repeated = left <= 0.27 * available;
  const right = repeated ? left + GAP : number + GAP;
  const word = Math.min(widest(heads.flatMap((head) => head.split(/(?<=[\s_/-])/))), 110);
  const step = Math.min(Math.max((available - left - right) / (heads.length - 1), word + GAP, 44), 220);
  const titles = heads.map((head) => wrap(head, step - GAP + 1));
  return {
    wrapped, titles, step, repeated, number,
    left: Math.max(left, widest(titles[0]) / 2),
    right: Math.max(right, widest(titles.at(-1)) / 2 + 1),
    top: LINE * Math.max(...titles.map((title) => title.length)) + 14,
    row: names.length < 10 ? 34 : names.length > 40 ? 15 : 19,
  };
}

// The middle of each rank's row, and of one more for the lines that leave the chart.
function rowMiddles(lines, { wrapped, repeated, top, row }) {
  const heights = range(lines.length + 1).map(() => row);
  lines.forEach(({ ranks }, i) => {
    for (const rank of repeated ? [ranks[0], ranks.at(-1)] : [ranks[0]]) {
      if (rank <= lines.length) heights[rank - 1] = Math.max(heights[rank - 1], LINE * wrapped[i].length + 3);
    }
  });
  let bottom = top;
  return heights.map((height) => (bottom += height) - height / 2);
}

// Lines of text, centred on `y`. The mark keeps each line's direction whatever its script.
const textBlock = (lines, x, y, anchor) => make("text", { class: "label", "text-anchor": anchor },
  lines.map((line, i) => make("tspan", { x, y: y + LINE * (i - (lines.length - 1) / 2) }, `${line}\u200e`)));

// Each line is {name, ranks, shifts, grades, strong}, with a rank, a shift and a grade for each
// column. `strong` is its position in the palette, or -1.
function slopeChart(heads, lines, dimension, available) {
  const depth = lines.length, gaps = heads.length - 1;
  const layout = slopeLayout(heads, lines.map(({ name }) => marked(dimension, name)), available);
  const { titles, top, row, number } = layout;
  const x = (column) => layout.left + layout.step * column;
  const middles = rowMiddles(lines, layout);
  const y = (rank) => middles[Math.min(rank, depth + 1) - 1];
  const width = Math.floor(x(gaps) + layout.right), height = y(depth + 1) + 6;

  const draw = (line) => {
    const { name, ranks, shifts, grades, strong } = line;
    const path = ranks.map((rank, i) => (rank ? `${ranks[i - 1] ? "L" : "M"}${x(i)} ${y(rank)}h0` : ""));
    const last = ranks.at(-1), label = layout.wrapped[lines.indexOf(line)];
    const marks = shifts.map((shift, i) => (grades[i] && ranks[i] <= depth ? [
      make("path", { class: grades[i] === SUPPORTED ? "point" : "hollow", d: `M${x(i) - 5} ${y(ranks[i]) + 4 * Math.sign(shift)}h10l-5 ${-9 * Math.sign(shift)}z` }),
      strong < 0 || grades[i] !== SUPPORTED || i === gaps ? [] : make("text", { class: "rank", x: x(i) - 8, y: y(ranks[i]), "text-anchor": "end" }, ranks[i]),
    ] : []));
    return make("g", {
      class: `slope ${strong < 0 ? "" : "strong"} ${["", "tentative", "supported"][Math.max(0, ...grades)]}`,
      style: strong < 0 ? "" : `color:${PALETTE[strong]}`,
    },
    make("title", {}, `${name}: ranks ${ranks.map((rank) => rank ?? "–").join(", ")}`),
    make("path", { class: "line", d: path.join("") }), marks,
    textBlock(label, x(0) - number - GAP / 2, y(ranks[0]), "end"),
    make("text", { x: x(0) - GAP / 2, y: y(ranks[0]), "text-anchor": "end" }, ranks[0]),
    last <= depth ? make("text", { x: x(gaps) + GAP, y: y(last) }, last) : [],
    last <= depth && layout.repeated ? textBlock(label, x(gaps) + GAP + number, y(last), "start") : []);
  };
  const weight = (line) => (line.strong < 0 ? 0 : 3) + Math.max(0, ...line.grades);
  return [
    make("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Ranks in ${heads.join(", ")}` },
      titles.map((title, i) => [
        make("line", { class: "rule", x1: x(i), x2: x(i), y1: top, y2: y(depth + 1) - row / 2 }),
        title.map((text, n) => make("text", { class: "head", x: x(i), y: top - LINE * (title.length - n), "text-anchor": "middle" }, text)),
      ]),
      [...lines].sort((a, b) => weight(a) - weight(b)).map(draw)),
    itemsNote(dimension, lines.map((line) => line.name)),
  ];
}

// Groups follow the column that they are compared with.
function shiftLines({ items, scopes }, family) {
  const columns = family.panels.flatMap(({ head, rank, members }) => [{ short: head, rank }, ...members.map((at) => scopes[at])]);
  const lines = ranked(columns[0]).slice(0, MOST).map((i) => ({
    name: items[i],
    ranks: columns.map((scope) => scope.rank[i]),
    shifts: columns.map((scope) => scope.shift?.[i] ?? 0),
    grades: columns.map((scope) => scope.grade?.[i] ?? 0),
    strong: -1,
  }));
  const size = (line) => Math.max(...line.shifts.map((shift, i) => (line.grades[i] === SUPPORTED ? Math.abs(shift) : 0)));
  const largest = lines.filter(size).sort((a, b) => size(b) - size(a)).slice(0, PALETTE.length);
  largest.forEach((line, i) => { line.strong = i; });
  if (largest.length) { // Tentative shifts would only crowd the supported ones.
    for (const line of lines) line.grades = line.grades.map((grade) => (grade === SUPPORTED ? grade : 0));
  }
  return [columns.map((scope) => scope.short), lines];
}

function dimensionLines(dimensions, group) {
  const columns = dimensions
    .map((dimension) => ({ ...dimension, scope: dimension.scopes.find((scope) => scope.name === group) }))
    .filter((column) => column.scope);
  const lines = ranked(columns[0].scope).slice(0, MOST).map((i, place) => {
    const name = columns[0].items[i];
    const ranks = columns.map(({ items, scope }) => scope.rank[items.indexOf(name)]);
    return { name, ranks, shifts: [], grades: [], strong: place < 5 ? place : -1 };
  });
  return [columns.map((column) => column.name), lines, { ...columns[0], predicted: columns.flatMap((column) => column.predicted) }];
}
