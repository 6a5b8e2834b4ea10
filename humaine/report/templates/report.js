// The switches, and drawing what they choose.
const { dimensions, most } = JSON.parse(byId("data").textContent);
const dimension = () => dimensions[byId("dimension").value];
const scope = () => dimension().scopes[byId("group").value];
const option = (name, value) => make("option", { value }, name);
const fill = (id, nodes) => byId(id)?.replaceChildren(...nodes);
const width = () => byId("leaderboard").clientWidth;

// New options, keeping the choice where it is still on offer.
function offer(id, options, fallback = 0) {
  const select = byId(id), chosen = select.selectedOptions[0]?.textContent;
  select.replaceChildren(...options);
  const same = [...select.options].find((found) => found.textContent === chosen);
  select.value = same ? same.value : fallback;
}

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
  const [heads, lines] = shiftLines(dimension(), family, most);
  say("family", dimensionName(), family.name);
  fill("slopes", slopeChart(heads, lines, dimension().items.length, width()));
  const has = (grade) => lines.some((line) => line.grades.includes(grade));
  byId("slopes-note").textContent = [
    family.verdict,
    "Numbers are ranks.",
    has(SUPPORTED) ? "▲ and ▼ mark supported shifts: higher or lower than in the first column." : "No single shift here is supported.",
    has(TENTATIVE) ? "△ and ▽ are tentative: the interval excludes zero, but allows for no other comparison." : "",
    "Pale lines may be noise.",
  ].join(" ");
}

function drawMatrices() {
  fill("wins", winChances(dimension(), width()));
  fill("map", shiftMap(dimension(), most, width()));
}

function drawFigures() {
  fill("chances", rankChances(dimension().items, scope(), width()));
  if (dimensions.length > 1) {
    fill("across", slopeChart(...dimensionLines(dimensions, scope().name, most), width()));
  }
  drawFamily();
}

function drawGroup() {
  say("choice", dimensionName(), scope().name, counted(scope().raters, dimension().unit));
  say("group", scope().name);
  fill("board", leaderboard(dimension().items, scope()));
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
  offer("group", [option(scopes[0].name, 0), ...families.map(({ name, members }) =>
    make("optgroup", { label: name }, members.map((at) => option(scopes[at].name, at))))]);
  if (byId("family")) offerFamilies(dimension());
  say("dimension", dimensionName(), "All groups");
  say("everyone", dimensionName(), scopes[0].name);
  drawMatrices();
  drawGroup();
}

document.body.classList.add("live");
document.querySelectorAll("table.sortable").forEach(makeSortable);
offer("dimension", dimensions.map(({ name }, i) => option(name, i)));
drawDimension();

byId("dimension").addEventListener("change", drawDimension);
byId("family")?.addEventListener("change", drawFamily);
byId("group").addEventListener("change", () => {
  const family = dimension().families.findIndex(({ members }) => members.includes(+byId("group").value));
  if (family >= 0) byId("family").value = family;
  drawGroup();
});

let drawnFor = width();
addEventListener("resize", () => {
  if (width() === drawnFor) return;
  drawnFor = width();
  drawMatrices();
  drawFigures();
});
