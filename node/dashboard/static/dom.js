// Builds the page from elements and text nodes. Nothing here parses markup, so a peer's text stays text.

const SVG_TAGS = new Set(["svg", "g", "line", "polyline", "circle", "text"]);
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

/** Text in which `backticks` mark code. */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

export const empty = (text) => h("p", { class: "empty" }, prose(text));
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const signed = (x) => `${x < 0 ? "−" : "+"}${Math.abs(x).toFixed(2)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });

export function table(headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell)))));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", {}, head, body));
}

export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const field = (label, control, wide = false) => h("label", { class: wide && "wide" }, label, control);

export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

let noticeTimer;

export function notify(text) {
  const notice = fill(document.getElementById("notice"), prose(text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), 6000);
}

/** A button whose action reports what it did, or why it failed, and then has the page read its data again. */
export function action(label, act, kind = "") {
  async function click() {
    try {
      const done = await act();
      if (done) notify(done);
    } catch (error) {
      notify(error.message);
    }
    dispatchEvent(new Event("acted"));
  }
  return h("button", { type: "button", class: kind, click }, label);
}

/** Asks in a dialog. `submit` gets its fields; if that fails, the dialog stays open and keeps what was typed. */
export function ask(title, body, verb, submit, kind = "main") {
  return new Promise((resolve) => {
    const problem = h("p", { class: "bad", role: "alert" });
    async function submitted(event) {
      event.preventDefault();
      confirm.disabled = true; // A double click would make two tickets.
      try {
        resolve(await submit(Object.fromEntries(new FormData(event.target))));
        dialog.close();
      } catch (error) {
        fill(problem, prose(error.message));
        confirm.disabled = false;
      }
    }
    const cancel = h("button", { type: "button", click: () => dialog.close() }, "Cancel");
    const confirm = h("button", { class: kind }, verb);
    const buttons = h("div", { class: "row" }, cancel, confirm);
    const form = h("form", { submit: submitted }, h("h2", {}, title), body, problem, buttons);
    const dialog = h("dialog", { "aria-label": title, close: () => (dialog.remove(), resolve()) }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}
