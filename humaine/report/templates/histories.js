// Skills or ratings over time: one item in a large chart, and the leading ones in small panels.
const PANELS = 12;
const AXIS = { left: 40, right: 8, top: 8, bottom: 22 }; // The room around a chart, in pixels.

// The first step of 1, 2, 5, 10, 20 and so on that is at least so large.
const roundStep = (least) => range(24).map((i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)).find((step) => step >= least);
const valueText = (time, value) => String(value / time.perUnit).replace("-", "−");

// The lowest and the highest end of these histories' bands.
function bandEnds(histories) {
  const low = Math.min(...histories.map(([, , lows]) => Math.min(...lows)));
  return [low, Math.max(low + 10, ...histories.map(([, , , highs]) => Math.max(...highs)))];
}

// One history, over the periods at the positions `from` to `to`, on a scale from `low` to `high`.
function historyChart(time, item, [from, to], [low, high], width, height) {
  const [first, means, lows, highs] = time.histories[item];
  const inner = width - AXIS.left - AXIS.right;
  const foot = height - AXIS.bottom;
  const x = (period) => AXIS.left + (to > from ? (inner * (period - from)) / (to - from) : inner / 2);
  const y = (value) => AXIS.top + ((foot - AXIS.top) * (high - value)) / (high - low);
  const trace = (values) => values.map((value, t) => `${x(first + t).toFixed(1)} ${y(value).toFixed(1)}`);

  const rise = roundStep((high - low) / (foot / 32));
  const levels = range(12).map((i) => rise * (Math.ceil(low / rise) + i)).filter((level) => level <= high);
  const nameWidth = textWidth(time.periods[to]);
  const stride = roundStep(((to - from) * (1.5 * nameWidth + 8)) / inner);
  const named = range(to - from + 1).filter((t) => t % stride === 0).map((t) => from + t);
  const anchor = (period) => (x(period) + nameWidth / 2 > width ? "end" : "middle");
  const told = (t) => `${time.periods[first + t]}: ${valueText(time, means[t])} (${valueText(time, lows[t])} to ${valueText(time, highs[t])})`;

  return make("svg", { class: "history", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The ${time.traced} of ${time.items[item]}. ${told(0)}. ${told(means.length - 1)}.` },
    levels.map((level) => [
      make("line", { class: level ? "rule" : "zero", x1: AXIS.left, x2: width - AXIS.right, y1: y(level), y2: y(level) }),
      make("text", { x: AXIS.left - 5, y: y(level), "text-anchor": "end" }, valueText(time, level)),
    ]),
    named.map((period) => [
      make("line", { class: "rule", x1: x(period), x2: x(period), y1: AXIS.top, y2: foot + 4 }),
      make("text", { class: "period", x: x(period), y: foot + 13, "text-anchor": anchor(period) }, time.periods[period]),
    ]),
    make("path", { class: "band", d: `M${[...trace(lows), ...trace(highs).reverse()].join("L")}z` }),
    make("path", { class: "skill", d: `M${trace(means).join("L")}` }),
    make("path", { class: "skill end", d: `M${trace(means).at(-1)}h0` }),
    // Pointing at a period gives its numbers.
    trace(means).map((point, t) => make("path", { class: "spot", d: `M${point}h0` }, make("title", {}, told(t)))));
}

// One item, on scales of its own.
function largeHistory(dimension, item, width) {
  const { time } = dimension;
  const history = time.histories[item];
  const name = make("h3", {}, marked(dimension, time.items[item]));
  if (!history) return [name, note("To stay small, the page has no history so far down the ranking. It is in history.csv.")];
  const [first, means, lows, highs] = history;
  const at = (t) => `${valueText(time, means[t])} in ${time.periods[first + t]} (${valueText(time, lows[t])} to ${valueText(time, highs[t])})`;
  const peak = means.indexOf(Math.max(...means));
  return [
    name,
    historyChart(time, item, [first, first + means.length - 1], bandEnds([history]), width, width < 560 ? 240 : 320),
    note(`Its ${time.traced} was last ${at(means.length - 1)}.`, peak < means.length - 1 && `Its estimate was highest at ${at(peak)}.`),
  ];
}

// The best of the items `found`, on scales that all share.
function historyPanels(dimension, found, available) {
  const { time } = dimension;
  const { periods, histories } = time;
  const shown = found.filter((i) => histories[i]).slice(0, PANELS);
  const across = available < 560 ? 2 : 3;
  const width = Math.floor(available / across) - 12;
  const ends = bandEnds(shown.map((i) => histories[i]));
  const panel = (i) => make("div", {},
    make("div", { class: "label" }, historyLink(dimension, time.items[i])),
    historyChart(time, i, [0, periods.length - 1], ends, width, 120));
  const which = shown.length ? `These are the best ${shown.length} of ${counted(found.length, "item")}.` : "The page has no history so far down the ranking.";
  const rest = shown.length < found.length ? `${which} All are in history.csv.` : "";
  return [
    make("div", { class: "panels", style: `--columns:${across}` }, shown.map(panel)),
    note(found.length ? rest : "No item has that in its name.", marksNote(dimension, shown.map((i) => time.items[i]))),
  ];
}

// An item's name, as a link to its large chart. report.js follows it.
function historyLink(dimension, name) {
  return make("a", { href: `#${new URLSearchParams({ dimension: dimension.name, history: name })}`, "data-history": name }, marked(dimension, name));
}
