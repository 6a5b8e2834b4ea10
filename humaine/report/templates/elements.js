// Users' text enters the page only as text nodes and attribute values.
const SVG_TAGS = new Set(["svg", "g", "path", "text", "tspan", "line", "title"]);
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g;
const TENTATIVE = 1, SUPPORTED = 2; // The grades of a shift.

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    node.append(child instanceof Node ? child : String(child).replace(UNPRINTABLE, " "));
  }
  return node;
}

const byId = (id) => document.getElementById(id);
const range = (length) => [...Array(length).keys()];
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + Math.abs(number);
const whole = (number) => Math.sign(number) * Math.round(Math.abs(number));
const percent = (whole) => (whole > 99 ? ">99%" : whole < 1 ? "<1%" : `${whole}%`);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// The positions of the items, best first in this scope.
const ranked = (scope) => range(scope.rank.length).sort((a, b) => scope.rank[a] - scope.rank[b]);

// The positions, among `order`, of the items with every word of a search. It ignores case and accents.
function matching(items, order, search) {
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = folded(search).split(/\s+/).filter(Boolean);
  return order.filter((i) => words.every((word) => folded(items[i]).includes(word)));
}

const marked = ({ predicted }, name) => (predicted.includes(name) ? name + MARK : name);
const marksNote = ({ predicted }, names) => (names.some((name) => predicted.includes(name)) ? MARK_NOTE : "");

// The width of a text in a chart, in pixels.
const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text, bold = false) {
  ruler.font = `${bold ? 700 : 400} 12px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

const note = (...sentences) => make("p", { class: "note" }, sentences.filter(Boolean).join(" "));

// What a figure of these leading items has to say of them.
function itemsNote(dimension, names) {
  const total = dimension.items.length;
  return note(names.length < total && `These are the best ${names.length} of ${counted(total, "item")}.`, marksNote(dimension, names));
}

// An estimate and its interval, at places in percent.
const track = (at, low, high, kind = "dot", behind = []) => make("div", { class: "track" }, behind,
  make("i", { class: "range", style: `left:${low}%;right:${100 - high}%` }),
  make("i", { class: kind, style: `left:${at}%` }));
