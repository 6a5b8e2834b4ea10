// The leaderboard, and sorting for any table.
const collator = new Intl.Collator("en", { numeric: true });

function sortRows(table, column, direction) {
  const headers = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  const sign = direction === "ascending" ? 1 : -1;
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", direction);
  const compare = (a, b) => {
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x === undefined) return sign * collator.compare(a.textContent, b.textContent);
    return x && y ? sign * (x - y) : !x - !y; // Missing values go last.
  };
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

function makeSortable(table) {
  [...table.tHead.rows[0].cells].forEach((header, column) => {
    if (header.classList.contains("plot")) return;
    const button = make("button", { type: "button" }, [...header.childNodes]);
    const rising = header.classList.contains("name") || /^Rank/.test(button.textContent);
    button.addEventListener("click", () => {
      const now = header.getAttribute("aria-sort");
      sortRows(table, column, (now ? now === "descending" : rising) ? "ascending" : "descending");
    });
    header.append(button);
  });
}

function percent(share) {
  return share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

function leaderboard(items, s) {
  const low = Math.min(...s.score_low), high = Math.max(...s.score_high);
  const at = (score) => (100 * (score - low)) / (high - low || 1);
  const cell = (value, text, kind = "") => make("td", { class: kind, "data-value": value }, text);
  const head = (text, kind = "") => make("th", { class: kind, scope: "col" }, text);
  const shift = (i) => {
    const text = signed(whole(s.shift[i]));
    return cell(s.shift[i], s.grade[i] === SUPPORTED ? make("b", {}, text, "*") : text);
  };
  const row = (i) => make("tr", {},
    cell(s.rank[i], s.rank[i]),
    make("th", { class: "name", scope: "row" }, items[i]),
    make("td", { class: "plot" }, make("div", { class: "track" },
      make("i", { class: "range", style: `left:${at(s.score_low[i])}%;right:${100 - at(s.score_high[i])}%` }),
      make("i", { class: "dot", style: `left:${at(s.score[i])}%` }))),
    cell(s.score[i], s.score[i].toFixed(2)),
    cell(s.score_low[i], `${s.score_low[i].toFixed(2)} to ${s.score_high[i].toFixed(2)}`, "extra"),
    cell(s.rank_low[i] + s.rank_high[i], [...new Set([s.rank_low[i], s.rank_high[i]])].join("–")),
    cell(s.p_best[i], percent(s.p_best[i])),
    s.shift ? shift(i) : [],
    cell(s.votes[i], s.votes[i].toLocaleString("en"), "extra"));
  const scale = make("div", { class: "scale", "aria-hidden": true },
    [low, high].map((end) => make("span", {}, end.toFixed(1))));
  const table = make("table", {},
    make("thead", {}, make("tr", {},
      head("Rank"), head("Item", "name"), head(scale, "plot"), head("Score"), head("Interval", "extra"),
      head("Ranks"), head("P(best)"), s.shift ? head("Shift") : [], head("Votes", "extra"))),
    make("tbody", {}, ranked(s).map(row)));
  makeSortable(table);
  sortRows(table, 0, "ascending");
  const note = "Shift is the places gained on the group's parent, on average over draws. * Supported: claim no others.";
  return s.shift ? [table, make("p", { class: "note" }, note)] : [table];
}
