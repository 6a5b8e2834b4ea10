// Heat maps: rank probabilities, win probabilities and rank shifts.
const BLUE = "8 72 135", ORANGE = "184 70 0";

function shaded(tag, colour, depth, title, text, kind = "") {
  const style = `background-color:rgb(${colour}/${depth.toFixed(2)})`;
  return make(tag, { class: `${kind} ${depth > 0.68 ? "dark" : ""}`, style, title }, text);
}

// `cells(row)` gives a row's elements. Columns are ranks.
function matrix(names, total, width, cells) {
  const size = names.length, room = Math.min((0.7 * width) / size, 64);
  const step = [1, 5, 10, 20, 50].find((n) => n * room >= (size < 100 ? 20 : 28)) ?? 100;
  const heads = range(size).filter((i) => i === 0 || (i + 1) % step === 0);
  const kind = `matrix ${room < 18 ? "bare" : ""} ${size > 40 ? "dense" : ""}`;
  return [
    make("div", { class: kind, style: `--columns:${size}` },
      make("div"),
      make("div", { class: "cells head" }, heads.map((i) => make("span", { style: `grid-column:${i + 1}` }, i + 1))),
      names.map((name, row) => [
        make("div", { class: "label", title: name }, `${row + 1}. ${shorten(name, width < 500 ? 13 : 36)}`),
        make("div", { class: "cells" }, cells(row)),
      ])),
    ...onlyTheBest(size, total),
  ];
}

function onlyTheBest(shown, total) {
  return shown < total ? [make("p", { class: "note" }, `The best ${shown} of ${counted(total, "item")}.`)] : [];
}

function rankChances(items, scope, width) {
  const names = ranked(scope).slice(0, scope.chances.length).map((i) => items[i]);
  return matrix(names, items.length, width, (row) => {
    const [skipped, ...chances] = scope.chances[row];
    return chances.map((chance, i) => {
      const title = `${names[row]} at rank ${skipped + i + 1}: ${chance}%`;
      const cell = shaded("span", BLUE, Math.sqrt(chance / 100), title, chance || "");
      cell.style.gridColumn = skipped + i + 1;
      return cell;
    });
  });
}

function winChances({ items, wins }, width) {
  const pairs = wins.flatMap((row, i) => row.filter((_, j) => i !== j));
  const least = Math.min(...pairs), spread = Math.max(...pairs) - least || 1;
  const shades = `Shades run from ${Math.round(least / 10)}% to ${Math.round((least + spread) / 10)}%.`;
  const drawn = matrix(items.slice(0, wins.length), items.length, width, (i) => wins[i].map((won, j) => {
    if (i === j) return make("span");
    const title = `${items[i]} against ${items[j]}: wins ${won / 10}%, loses ${wins[j][i] / 10}%`;
    return shaded("span", BLUE, 0.04 + (0.56 * (won - least)) / spread, title, Math.round(won / 10));
  }));
  return [...drawn, make("p", { class: "note" }, shades)];
}

function shiftMap({ items, scopes, families }, most, width) {
  const own = families.filter((family) => family.own), shown = items.slice(0, most);
  const columns = own.flatMap((family) => family.members.map((at, i) => [scopes[at], i ? "" : "starts"]));
  // A floor under the scale keeps shifts of a fraction of a place pale.
  const deepest = Math.max(3, ...columns.map(([scope]) => Math.max(...scope.shift.map(Math.abs))));
  const cell = (i) => ([scope, kind]) => {
    const shift = scope.shift[i], sure = scope.grade[i] === SUPPORTED;
    const title = `${items[i]}, ${scope.name}: ${signed(+shift.toFixed(1))} places, ${sure ? "" : "not "}supported`;
    const depth = Math.abs(shift) / deepest, text = sure ? signed(whole(shift)) : [];
    return shaded("td", shift < 0 ? ORANGE : BLUE, depth, title, text, `${kind} ${shift < 0 ? "lower" : ""}`);
  };
  return [
    make("table", { class: "map" },
      make("thead", {},
        make("tr", {}, make("td"), own.map((f) => make("th", { class: "starts", colspan: f.members.length }, f.name))),
        make("tr", {}, make("td"), columns.map(([scope, kind]) =>
          make("th", { class: `group ${kind}`, title: scope.name }, make("span", {}, shorten(scope.short, 24)))))),
      make("tbody", {}, shown.map((name, i) =>
        make("tr", {}, make("th", { class: "name", title: name }, shorten(name, width < 500 ? 13 : 30)), columns.map(cell(i)))))),
    make("p", { class: "note" }, `The deepest shade is ${deepest.toFixed(1)} places.`),
    ...onlyTheBest(shown.length, items.length),
  ];
}
