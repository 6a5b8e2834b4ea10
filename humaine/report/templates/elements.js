// Users' text enters the page only as text nodes and attribute values.
const SVG_TAGS = new Set(["svg", "g", "path", "text", "line", "title"]);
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
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// The positions of the items, best first in this scope.
const ranked = (scope) => range(scope.rank.length).sort((a, b) => scope.rank[a] - scope.rank[b]);

// A long name loses its middle, as versions differ at the end.
function shorten(text, most) {
  const letters = [...text], tail = Math.floor(most / 3);
  if (letters.length <= most) return text;
  return `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}
