// Heat maps: rank probabilities, win probabilities and rank shifts.
const NUMBERED = 18; // The width of a cell that has room for its number.
const cellWidth = (size, width) => Math.min((0.64 * width) / size, 64);
const inCell = (whole) => (whole > 99 ? ">99" : whole || "");

function shaded(tag, colour, depth, title, text, kind = "") {
  const style = `background-color:rgb(var(--${colour}-shade)/${depth.toFixed(2)})`;
  return make(tag, { class: `${kind} ${depth > 0.68 ? "deep" : ""}`, style, title }, text);
}

// Each step is [text, colour, depth].
function legend(steps) {
  return make("p", { class: "note legend" }, steps.map(([text, colour, depth]) =>
    make("span", {}, shaded("i", colour, depth, "", [], colour === "orange" ? "lower" : ""), text)));
}

// `cells(row)` gives a row's elements. Columns are ranks.
function matrix(dimension, names, width, cells) {
  const size = names.length, room = cellWidth(size, width);
  const step = [1, 5, 10, 20, 50].find((n) => n * room >= (size < 100 ? NUMBERED : 28)) ?? 100;
  const heads = range(size).filter((i) => i === 0 || (i + 1) % step === 0);
  const kind = `matrix ${room < NUMBERED ? "bare" : ""} ${size > 40 ? "dense" : ""}`;
  return [
    make("div", { class: kind, style: `--columns:${size}` },
      make("div"),
      make("div", { class: "cells head" }, heads.map((i) => make("span", { style: `grid-column:${i + 1}` }, i + 1))),
      names.map((name, row) => [
        make("div", { class: "label" }, `${row + 1}. `, make("bdi", {}, marked(dimension, name))),
        make("div", { class: "cells" }, cells(row)),
      ])),
    itemsNote(dimension, names),
  ];
}

function rankChances(dimension, scope, size, width) {
  const names = ranked(scope).slice(0, size).map((i) => dimension.items[i]);
  const depth = (chance) => Math.sqrt(chance / 100);
  const drawn = matrix(dimension, names, width, (row) => {
    const [skipped, ...chances] = scope.chances[row];
    return chances.slice(0, Math.max(size - skipped, 0)).map((chance, i) => {
      const title = `${names[row]} at rank ${skipped + i + 1}: ${percent(chance)}`;
      const cell = shaded("span", "blue", depth(chance), title, inCell(chance));
      cell.style.gridColumn = skipped + i + 1;
      return cell;
    });
  });
  return [legend([0, 1, 10, 25, 50, 100].map((chance) => [percent(chance), "blue", depth(chance)])), ...drawn];
}

function winChances(dimension, size, width) {
  const { items } = dimension, wins = dimension.wins.slice(0, size).map((row) => row.slice(0, size));
  const pairs = wins.flatMap((row, i) => row.filter((_, j) => i !== j));
  const least = Math.min(...pairs), spread = Math.max(...pairs) - least || 1;
  const depth = (won) => 0.04 + (0.56 * (won - least)) / spread;
  const steps = new Set(range(5).map((i) => Math.round(least + (spread * i) / 4)));
  const drawn = matrix(dimension, items.slice(0, size), width, (i) => wins[i].map((won, j) => {
    if (i === j) return make("span");
    const title = `${items[i]} against ${items[j]}: wins ${percent(won)}, loses ${percent(wins[j][i])}`;
    return shaded("span", "blue", depth(won), title, inCell(won));
  }));
  return [legend([...steps].map((won) => [percent(won), "blue", depth(won)])), ...drawn];
}

function shiftMap(dimension) {
  const { items, scopes, families } = dimension;
  const own = families.filter((family) => family.own), shown = items.slice(0, MOST);
  const columns = own.flatMap((family) => family.members.map((at, i) => [scopes[at], i ? "" : "starts"]));
  // A floor under the scale keeps shifts of a fraction of a place pale.
  const deepest = 2 * Math.ceil(Math.max(3, ...columns.map(([scope]) => Math.max(...scope.shift.slice(0, MOST).map(Math.abs)))) / 2);
  const cell = (i) => ([scope, kind]) => {
    const shift = scope.shift[i], sure = scope.grade[i] === SUPPORTED;
    const title = `${items[i]}, ${scope.name}: ${signed(+shift.toFixed(1))} places (${signed(scope.shift_low[i])} to ${signed(scope.shift_high[i])}), ${sure ? "" : "not "}supported`;
    const depth = Math.abs(shift) / deepest, text = sure ? signed(whole(shift)) : [];
    return shaded("td", shift < 0 ? "orange" : "blue", depth, title, text, `${kind} ${shift < 0 ? "lower" : ""}`);
  };
  return [
    legend([-1, -0.5, 0.5, 1].map((step) => [signed(step * deepest), step < 0 ? "orange" : "blue", Math.abs(step)])),
    make("table", { class: "map" },
      make("thead", {},
        make("tr", {}, make("td"), own.map((f) => make("th", { class: "starts", colspan: f.members.length }, f.name))),
        make("tr", {}, make("td"), columns.map(([scope, kind]) =>
          make("th", { class: `group ${kind}`, title: scope.name }, make("span", {}, scope.short))))),
      make("tbody", {}, shown.map((name, i) =>
        make("tr", {}, make("th", { class: "name", scope: "row" }, marked(dimension, name)), columns.map(cell(i)))))),
    itemsNote(dimension, shown),
  ];
}
