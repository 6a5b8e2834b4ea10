// The leaderboard, and sorting for any table. A sort is chosen as "Votes" or, falling, "-Votes".
const collator = new Intl.Collator("en", { numeric: true });
const compare = (x, y, sign) => {
  if (typeof x === "string") return sign * collator.compare(x, y);
  return Number.isNaN(x + y) ? Number.isNaN(x) - Number.isNaN(y) : sign * (x - y); // Missing ones last.
};
const sortOf = (name) => {
  const sort = chosen.get(`sort-${name}`) ?? "";
  return [sort.replace(/^-/, ""), sort.startsWith("-") ? -1 : 1];
};

function markSorted(table, head, sign) {
  for (const header of table.tHead.rows[0].cells) {
    if (head && header.textContent === head) header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    else header.removeAttribute("aria-sort");
  }
}

function addSortButtons(table, name, sort) {
  for (const header of table.querySelectorAll("thead th:not(.plot)")) {
    const head = header.textContent, button = make("button", { type: "button" }, [...header.childNodes]);
    button.addEventListener("click", () => {
      const now = header.getAttribute("aria-sort");
      const rising = now ? now === "descending" : header.classList.contains("name") || /^(Rank|Joint|Tier)/.test(head);
      choose(`sort-${name}`, rising ? head : `-${head}`);
      sort();
    });
    header.append(button);
  }
}

const UNSORTED = new Map(); // Each sortable table's rows, in the order that they came.

function sortRows(table) {
  const [head, sign] = sortOf(table.dataset.sort), body = table.tBodies[0];
  const column = [...table.tHead.rows[0].cells].findIndex((header) => head && header.textContent === head);
  const value = ({ cells }) => {
    const { dataset, textContent } = cells[column];
    return dataset.value === undefined ? textContent : parseFloat(dataset.value);
  };
  const rows = UNSORTED.get(table);
  body.append(...(column < 0 ? rows : [...rows].sort((a, b) => compare(value(a), value(b), sign))));
  markSorted(table, head, sign);
}

// Tables of one name, one for each dimension, are sorted together.
function makeSortable(table) {
  const name = table.dataset.sort;
  addSortButtons(table, name, () => document.querySelectorAll(`[data-sort=${name}]`).forEach(sortRows));
  UNSORTED.set(table, [...table.tBodies[0].rows]);
}

const hasBothBad = (scope) => scope.both_bad?.some((share) => share !== null);
const hasTiers = (scope) => scope.joint?.tier.some((tier) => tier > 1);

// Each column has a head, the value that sorts an item, and the content of its cell.
// The plot's scale is that of the items in `view`.
function boardColumns(dimension, s, view) {
  const { items, time, shown: [name, digits] } = dimension;
  const [value, low, high] = ["", "_low", "_high"].map((end) => s[name + end]);
  const ends = [view.reduce((least, i) => Math.min(least, low[i]), Infinity), view.reduce((most, i) => Math.max(most, high[i]), -Infinity)];
  const at = (score) => (100 * (score - ends[0])) / (ends[1] - ends[0] || 1);
  const column = (head, value, show = value, kind = "") => ({ head, value, show, kind });
  const scale = make("div", { class: "scale", "aria-hidden": true }, ends.filter(Number.isFinite).map((end) => make("span", {}, end.toFixed(digits / 2))));
  const ranks = (head, best, worst) => column(head, (i) => best[i] + worst[i], (i) => [...new Set([best[i], worst[i]])].join("–"), "extra");
  const next = (i) => ({ 1: "≈", 0: ">" })[s.level[s.rank[i] - 1]] ?? "";
  const shift = (i) => {
    const text = signed(whole(s.shift[i]));
    const interval = make("span", { class: "extra small" }, ` (${signed(s.shift_low[i])} to ${signed(s.shift_high[i])})`);
    return [s.grade[i] === SUPPORTED ? make("b", {}, text, "*") : text, interval];
  };
  return [
    column("Rank", (i) => s.rank[i]),
    column("Item", (i) => items[i], (i) => (time ? historyLink(dimension, items[i]) : marked(dimension, items[i])), "name"),
    column(scale, null, (i) => track(at(value[i]), at(low[i]), at(high[i])), "plot"),
    column(s.rating ? "Rating" : "Score", (i) => value[i], (i) => value[i].toFixed(digits)),
    column("Interval", (i) => low[i], (i) => `${low[i].toFixed(digits)} to ${high[i].toFixed(digits)}`, "interval"),
    column("Win rate", (i) => s.score[i], (i) => `${Math.round((100 * s.score[i]) / (items.length - 1))}%`, "extra"),
    ranks("Ranks", s.rank_low, s.rank_high),
    s.joint && ranks("Joint ranks", s.joint.rank_low, s.joint.rank_high),
    hasTiers(s) && column("Tier", (i) => s.joint.tier[i], undefined, "extra"),
    column("P(best)", (i) => s.p_best[i], (i) => s.best[i] ?? percent(0)),
    column("Next", next, next, "extra"),
    s.shift && column("Shift", (i) => s.shift[i], shift),
    hasBothBad(s) && column("Both bad", (i) => s.both_bad[i] ?? NaN, (i) => (s.both_bad[i] === null ? "" : `${Math.round(100 * s.both_bad[i])}%`), "extra"),
    s.votes && column(dimension.counts, (i) => s.votes[i], (i) => s.votes[i].toLocaleString("en"), "extra"),
  ].filter(Boolean);
}

// Only the rows in view are made, so that thousands of items are as quick as a few.
function drawLeaderboard(dimension, s, search) {
  const columns = boardColumns(dimension, s, []), found = matching(dimension.items, ranked(s), search);
  const row = (drawn, i) => make("tr", {}, drawn.map(({ show, kind }) =>
    (kind === "name" ? make("th", { class: "name", scope: "row" }, show(i)) : make("td", { class: kind }, show(i)))));
  const table = make("table", {},
    make("thead", {}, make("tr", {}, columns.map(({ head, kind }) => make("th", { class: kind, scope: "col" }, head)))),
    make("tbody"));
  const more = make("button", { type: "button", class: "more" }, "Show more"), count = make("span");
  let order = found;

  const extend = () => {
    const body = table.tBodies[0], view = order.slice(0, body.rows.length + MOST);
    // On a scale that held thousands of items, the intervals of the best would be dots.
    const drawn = boardColumns(dimension, s, dimension.items.length > MOST ? view : ranked(s));
    table.querySelector("th.plot").replaceChildren(drawn.find(({ kind }) => kind === "plot").head);
    body.replaceChildren(...view.map((i) => row(drawn, i)));
    const of = `${counted(found.length, "item")}${search ? ` with “${search}” in the name` : ""}`;
    more.hidden = body.rows.length === found.length;
    count.textContent = more.hidden ? (search ? `${of}.` : "") : `The first ${body.rows.length} of ${of}.`;
  };
  const sort = () => {
    const [head, chosenSign] = sortOf("board"), column = columns.find((each) => each.head === head);
    const { value, head: sorted } = column ?? columns[0], sign = column ? chosenSign : 1;
    order = [...found].sort((a, b) => compare(value(a), value(b), sign));
    markSorted(table, sorted, sign);
    table.tBodies[0].replaceChildren();
    extend();
  };
  addSortButtons(table, "board", sort);
  more.addEventListener("click", extend);
  sort();
  const notes = [
    make("span", { class: "extra" },
      "P(best) is the chance that the item has the highest score. Each range under Ranks has a 95% chance of holding the item's true rank. ",
      s.joint ? "The joint ranks are wider, so that all of them hold at once with that chance. " : "",
      hasTiers(s) ? "With that same chance, every item in a tier is ahead of every item in the later tiers. " : "",
      "Under Next, ≈ means that the item cannot be told apart from the next in rank, and > that it can. ",
      hasBothBad(s) ? "Both bad is the share of the item's votes that called both sides bad." : ""),
    s.shift && "Shift is the number of places that the item gains in this group, as a posterior mean. A shift marked * is supported: it stands out from noise when all comparisons are allowed for. The others may be chance.",
    dimension.predicted.length && MARK_NOTE,
  ];
  byId("board").replaceChildren(table);
  byId("board-note").replaceChildren(...notes.filter(Boolean).flatMap((text) => [text, " "]), count, more);
}
