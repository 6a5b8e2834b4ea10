// The switches, and drawing what they choose.
const { dimensions } = JSON.parse(byId("data").textContent);
const dimension = () => dimensions[byId("dimension").value];
const scope = () => dimension().scopes[byId("group").value];
const fill = (id, nodes) => byId(id)?.replaceChildren(...nodes);
const PAPER = 690; // The width of A4 inside its margins, in pixels.
let printing = false;
const width = () => (printing ? PAPER : byId("leaderboard").clientWidth);
// Each box to search in, and the number of items that need none.
const SEARCHES = [["search", 20], ["traced", PANELS]].filter(([id]) => byId(id));

function say(what, ...parts) {
  const text = parts.filter(Boolean).join(" · ");
  for (const node of document.querySelectorAll(`[data-shows=${what}]`)) {
    node.replaceChildren(make("span", {}, text));
  }
}

const dimensionName = () => dimensions.length > 1 && dimension().name;

function drawFamily() {
  const family = dimension().families[byId("family")?.value];
  if (!family) return;
  const [heads, lines] = shiftLines(dimension(), family);
  say("family", dimensionName(), family.name);
  fill("slopes", slopeChart(heads, lines, dimension(), width()));
  const has = (grade) => lines.some((line) => line.grades.includes(grade));
  byId("slopes-note").textContent = [
    family.verdict,
    "Each line follows one item, and the numbers are its ranks.",
    family.panels.length > 1 ? "Each group stands to the right of the column that it is compared with." : "",
    has(SUPPORTED) ? `▲ and ▼ mark supported shifts, where a group ranks the item higher or lower than ${family.baseline} does, by more than noise explains.` : "No single item's shift here stands out from noise.",
    has(TENTATIVE) ? "△ and ▽ mark tentative shifts, whose interval excludes zero but is not adjusted for multiple comparisons." : "",
    "Pale lines may be noise.",
  ].join(" ");
}

// Heat maps open with as many items as leave room for their numbers.
function offerBest() {
  const all = Math.min(dimension().items.length, MOST);
  const sizes = [...[10, 30, 60].filter((size) => size < all), all];
  const name = (size) => (size === dimension().items.length ? `all ${size} items` : `the best ${size}`);
  const roomy = sizes.filter((size) => cellWidth(size, width()) >= NUMBERED);
  offer("best", sizes.map((size) => option(name(size), size)), roomy.at(-1) ?? sizes[0]);
  byId("best").parentNode.hidden = sizes.length === 1;
}

function drawMatrices() {
  offerBest();
  fill("wins", winChances(dimension(), +byId("best").value, width()));
  fill("map", shiftMap(dimension()));
}

function drawFigures() {
  fill("chances", rankChances(dimension(), scope(), +byId("best").value, width()));
  if (dimensions.length > 1) {
    fill("across", slopeChart(...dimensionLines(dimensions, scope().name), width()));
  }
  drawFamily();
  drawHistories();
}

function drawHistories() {
  const { time } = dimension();
  if (!time) return;
  const item = Math.max(time.items.indexOf(chosen.get("history")), 0);
  const found = matching(time.items, range(time.items.length), byId("traced").value);
  fill("history", largeHistory(dimension(), item, width()));
  fill("histories", historyPanels(dimension(), found, width()));
}

function drawBoard() {
  drawLeaderboard(dimension(), scope(), byId("search").value.trim());
}

// The menus offer the leading items, and open on the first two.
function offerPair() {
  const names = dimension().items.slice(0, MOST).map((name) => marked(dimension(), name));
  ["a", "b"].forEach((id, side) => offer(id, names.map(option), side));
}

// The whole population, and the groups of the chosen group's family or else of the model.
function drawPair() {
  const [a, b, at] = ["a", "b", "group"].map((id) => +byId(id).value), { families, items, scopes } = dimension();
  const shown = families.filter((family) => (at ? family.members.includes(at) : family.own));
  const rows = [0, ...shown.flatMap((family) => family.members)].map((row) => scopes[row]);
  fill("pair-finding", [a === b ? "Pick two different items." : pairFinding(dimension(), scope(), a, b)]);
  fill("pair", a === b ? [] : [...pairTable(rows, a, b), note(marksNote(dimension(), [items[a], items[b]]))]);
}

function drawGroup() {
  say("choice", dimensionName(), dimension().time?.shown, scope().name, scope().raters && counted(scope().raters, dimension().unit));
  say("group", scope().name);
  drawBoard();
  drawPair();
  drawFigures();
}

// The family to open with is the one with the most to show.
function offerFamilies({ families, scopes }) {
  const grades = ({ members }) => members.flatMap((at) => scopes[at].grade);
  const interest = families.map((family) =>
    (family.own ? grades(family).reduce((sum, grade) => sum + grade ** 10, 0) : -1));
  offer("family", families.map((family, i) => option(family.name, i)), interest.indexOf(Math.max(...interest)));
  byId("shifts").hidden = !families.length;
}

function drawDimension() {
  const { families, scopes } = dimension();
  for (const block of document.querySelectorAll("[data-dimension]")) {
    block.hidden = block.dataset.dimension !== byId("dimension").value;
  }
  for (const line of document.querySelectorAll("[data-other]")) {
    line.hidden = line.dataset.other === byId("dimension").value;
  }
  for (const [id, most] of SEARCHES) byId(id).parentNode.hidden = (dimension().time ?? dimension()).items.length <= most && !byId(id).value;
  offerPair();
  offer("group", [option(scopes[0].name, 0), ...families.map(({ name, members }) =>
    make("optgroup", { label: name }, members.map((at) => option(scopes[at].name, at))))]);
  if (byId("family")) offerFamilies(dimension());
  say("dimension", dimensionName(), "All groups");
  say("everyone", dimensionName(), dimension().time?.shown, scopes[0].name);
  say("history", dimensionName(), scopes[0].name);
  drawMatrices();
  drawGroup();
}

function drawPage() {
  UNSORTED.forEach((_, table) => sortRows(table));
  for (const [id] of SEARCHES) byId(id).value = chosen.get(id) ?? "";
  offer("dimension", dimensions.map(({ name }, i) => option(name, i)));
  drawDimension();
}

document.body.classList.add("live");
document.querySelectorAll("table[data-sort]").forEach(makeSortable);
drawPage();

whenAddressChanges(drawPage);
whenChosen("dimension", drawDimension);
whenChosen("family", drawFamily);
whenChosen("search", drawBoard);
whenChosen("traced", drawHistories);
whenChosen("a", drawPair);
whenChosen("b", drawPair);
whenChosen("best", () => {
  drawMatrices();
  drawFigures();
});
whenChosen("group", () => {
  const family = dimension().families.findIndex(({ members }) => members.includes(+byId("group").value));
  if (family >= 0) {
    byId("family").value = family;
    choose("family", dimension().families[family].name);
  }
  drawGroup();
});

// An item's name leads to its history, and keeps the reader's other choices.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-history]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  choose("history", link.dataset.history);
  drawHistories();
  byId("history").scrollIntoView();
});

let drawnFor = width();
function redraw() {
  if (width() === drawnFor) return;
  drawnFor = width();
  drawMatrices();
  drawFigures();
}

addEventListener("resize", redraw);
// Charts that were drawn for a wide screen would shrink on paper, and their names with them.
for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    printing = event === "beforeprint";
    redraw();
  });
}
