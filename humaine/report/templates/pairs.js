// Two items against each other. Every number is the fit's own, as pairs.py lists them.

// Item `a` against `b` in a scope, or null if the page does not hold that pair. Chances are whole
// percentages. `wins` and `gaps` are each an estimate and, if the page has it, its interval.
function difference({ pairs }, a, b) {
  const later = Math.max(a, b);
  const at = (later * (later - 1)) / 2 + Math.min(a, b);
  if (at >= pairs.win.length) return null;
  const interval = pairs.intervals[at] ?? [];
  const found = {
    wins: [pairs.win[at], ...interval.slice(0, 2)],
    gaps: interval.slice(2).map((hundredths) => hundredths / 100),
    better: pairs.better[at],
    level: pairs.level[at] === "1",
  };
  return a < b ? found : turned(found);
}

// The same pair, seen from its other item. The ends of an interval change places.
function turned({ wins, gaps, better, level }) {
  const swapped = (values) => [...values.slice(0, 1), ...values.slice(1).reverse()];
  return { wins: swapped(wins).map((win) => 100 - win), gaps: swapped(gaps).map((gap) => -gap), better: 100 - better, level };
}

const gapText = (gap) => (gap < 0 ? "−" : "") + Math.abs(gap).toFixed(2);

function pairFinding(dimension, scope, a, b) {
  const found = difference(scope, a, b);
  if (!found) return "To stay small, the page leaves out this pair for this group. In Python, fit.difference gives it.";
  const { wins: [win, ...ends], better, level } = found;
  const [first, second] = [a, b].map((i) => make("bdi", {}, marked(dimension, dimension.items[i])));
  const verdict = level ? " cannot be told apart from " : ` is ${better > 50 ? "better" : "worse"} than `;
  const interval = ends.length ? ` (${ends.map(percent).join(" to ")})` : "";
  return make("span", {}, make("b", {}, first, verdict, second, "."),
    ` It wins ${percent(win)} of the points between them${interval}. The chance that it has the higher score is ${percent(better)}.`);
}

// A row for each of these scopes that has the pair.
function pairTable(scopes, a, b) {
  const rows = scopes.map((scope) => ({ name: scope.name, ...difference(scope, a, b) })).filter((row) => row.wins);
  const reach = 5 * Math.ceil(Math.max(1, ...rows.flatMap(({ wins }) => wins.map((win) => Math.abs(win - 50)))) / 5);
  const place = (win) => 50 + (50 * (win - 50)) / reach;
  const extra = { class: "extra" };
  const ends = make("div", { class: "scale", "aria-hidden": true }, [50 - reach, 50 + reach].map((end) => make("span", {}, `${end}%`)));
  const row = ({ name, gaps, wins, better, level }) => {
    const [win, low = win, high = win] = wins.map(place);
    return make("tr", { class: level ? "quiet" : "" },
      make("th", { class: "name", scope: "row" }, name),
      make("td", { class: "plot extra" }, track(win, low, high, level ? "ring" : "dot", make("i", { class: "tick", style: "left:50%" }))),
      make("td", {}, percent(wins[0])),
      make("td", {}, wins.slice(1).map(percent).join(" to ")),
      make("td", extra, gaps.slice(0, 1).map(gapText)),
      make("td", extra, gaps.slice(1).map(gapText).join(" to ")),
      make("td", { class: level ? "" : "passes" }, percent(better)));
  };
  const table = make("table", {},
    make("thead", {}, make("tr", {},
      make("th", { class: "name" }, "Group"), make("th", { class: "plot extra" }, ends), make("th", {}, "A\u00a0wins"), make("th", {}, "Interval"),
      make("th", extra, "Skill, A\u00a0−\u00a0B"), make("th", extra, "Interval"), make("th", {}, "P(A\u00a0better)"))),
    make("tbody", {}, rows.map(row)));
  const whole = rows.length === scopes.length && rows.every(({ gaps }) => gaps.length);
  return [table, note(!whole && "To stay small, the page has intervals only for the leading items, and in groups it may lack a pair. In Python, fit.difference gives them all.")];
}
