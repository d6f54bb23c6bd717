// Builds the page from elements and text nodes. Nothing here parses markup, so a peer's text stays text.

const SVG_TAGS = new Set(["svg", "g", "line", "circle", "text"]);
const DIRECTION_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child !== false && child != null);
  element.replaceChildren(...shown.map((c) => (c instanceof Node ? c : String(c).replace(DIRECTION_OVERRIDES, ""))));
  return element;
}

export const code = (text) => h("code", {}, text);

/** The node's own words, in which `backticks` mark code. */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? code(part) : part));

/** A lesson's words. Its backticks stay, since in kill `cat app.pid` they are part of the command. */
export function verbatim(text) {
  const tick = () => h("span", { class: "tick" }, "`");
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? [tick(), code(part), tick()] : part));
}

export const empty = (text) => h("p", { class: "empty" }, prose(text));
export const note = (text) => h("p", { class: "soft" }, prose(text));
export const row = (...children) => h("div", { class: "row" }, children);
export const bullets = (items) => h("ul", {}, items.map((item) => h("li", {}, item)));

/** Short facts on one line, which breaks between them. */
export const details = (texts) =>
  texts.filter(Boolean).map((text, at, all) => [h("span", { class: "detail" }, text, at + 1 < all.length && " ·"), " "]);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const signed = (x) => `${x < 0 ? "−" : "+"}${Math.abs(x).toFixed(2)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
export const minute = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Each cell carries its heading, which a narrow window shows beside it. */
export function table(headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  const cell = (content, at) => h("td", { "data-heading": headings[at] }, h("div", {}, content));
  return h("table", {}, head, h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(cell)))));
}

/** Pairs of a name and a value. Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value && value.length !== 0);
  return known.length > 0 && h("dl", {}, known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

export const field = (label, control, wide = false) => h("label", { class: wide && "wide" }, label, control);

export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
