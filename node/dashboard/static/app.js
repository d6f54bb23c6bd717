// Shows the page that the address names, and keeps it up to date.

import { call, takeToken } from "./api.js";
import { count, empty, fill, h, prose } from "./dom.js";
import { effect } from "./effect.js";
import { pool, review, shared, unit } from "./lessons.js";
import { members } from "./members.js";

const PAGES = { pool, unit, shared, review, members, effect };
const REFRESH_MS = 2000;
const main = document.querySelector("main");
let shown = null;

async function showStatus() {
  const status = await call("status");
  const peers = status.peers ? `${status.peers_in_sync} of ${count(status.peers, "peer")} in sync` : "no peer connected";
  fill(document.getElementById("summary"), `${count(status.units, "unit")} · ${status.pool.toLocaleString("en")} in the pool · ${peers}`);
  fill(document.getElementById("waiting"), status.pending).hidden = !status.pending;
  warn(status.warnings);
  return status;
}

function warn(texts) {
  const box = document.getElementById("warnings");
  // Written only on a change, or a screen reader would announce it at every refresh.
  if (box.dataset.shown !== texts.join()) fill(box, texts.map((text) => h("p", {}, prose(text))));
  box.dataset.shown = texts.join();
}

/** Redraws only when the data has changed, and keeps the keyboard's place. */
async function update(view, status) {
  const data = await view.page.load(status).then((value) => ({ value }), (error) => ({ error: error.message }));
  if (view !== shown || JSON.stringify(data) === view.drawn) return;
  view.drawn = JSON.stringify(data);
  const controls = () => [...view.body.querySelectorAll("a, button")];
  const place = controls().indexOf(document.activeElement);
  fill(view.body, data.error ? empty(data.error) : view.page.draw(data.value));
  if (place >= 0) (controls()[place] ?? main).focus();
}

async function navigate() {
  takeToken();
  const address = location.hash;
  const [path, query] = address.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "pool";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · fedke`;
  shown = null;
  try {
    const status = await showStatus();
    const page = await PAGES[name]({ ...Object.fromEntries(new URLSearchParams(query)), ...(id && { id }) }, status);
    if (address !== location.hash) return;
    const view = (shown = { page, body: h("div") });
    await update(view, status);
    if (view !== shown) return;
    const field = document.activeElement.name;
    fill(main, page.top, view.body);
    (main.querySelector(`[name="${field}"]`) ?? main).focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch (error) {
    warn([]);
    fill(main, empty(error.message));
  }
}

async function refresh() {
  if (document.hidden || document.querySelector("dialog")) return;
  try {
    const status = await showStatus();
    await (shown ? update(shown, status) : navigate());
  } catch (error) {
    if (shown) warn([error.message]);
  }
}

addEventListener("hashchange", navigate);
addEventListener("acted", () => setTimeout(refresh));
addEventListener("keydown", (event) => {
  const box = main.querySelector("[type=search]");
  if (event.key === "/" && box && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    box.select();
  }
});

await navigate();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  await refresh();
}
