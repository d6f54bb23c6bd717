// Shows the page that the address names, and keeps it up to date.
//
// A page is a function of the address's values and the node's state. It returns `top`, which is drawn once;
// `load`, which fetches its data at each refresh; and `draw`, which runs whenever that data has changed.
// The node's state is its `status`, with the `team` beside it.

import { call, flaggedLessons, heldAsRisky, takeToken } from "./api.js";
import { bullets, capitalised, count, empty, fill, h, prose } from "./dom.js";
import { effect } from "./effect.js";
import { members } from "./members.js";
import { pool, shared } from "./pool.js";
import { review } from "./review.js";
import { teamOf } from "./team.js";
import { told } from "./told.js";
import { unit } from "./unit.js";
import { upkeep } from "./upkeep.js";

const PAGES = { pool, unit, shared, review, told, effect, upkeep, members };
const REFRESH_MS = 2000;
const main = document.querySelector("main");
const scrolled = new Map(); // For each entry in the tab's history, so that Back returns to the same place.
let shown = null;
let navigations = 0;
let isNavigating = false;

async function readState() {
  try {
    const [status, everyone] = await Promise.all([call("status"), call("members")]);
    const held = (await heldAsRisky(status)).map(({ id }) => id);
    const flagged = (await flaggedLessons(status)).map(({ unit }) => unit.id);
    const peers = status.peers ? `${status.peers_in_sync} of ${count(status.peers, "peer")} in sync` : "no peer connected";
    showHeader(`${count(status.pool, "lesson")} · ${peers}`, status.pending + held.length);
    warn(status.warnings, status.reminders);
    return { ...status, team: teamOf(everyone, held, flagged) };
  } catch (error) {
    showHeader("Not connected to the node", 0);
    throw error;
  }
}

function showHeader(summary, waiting) {
  fill(document.getElementById("summary"), summary);
  fill(document.getElementById("waiting"), waiting).hidden = !waiting;
}

/** The `reminders` among them mean that nothing is broken yet, so they share one quiet line. */
function warn(texts, reminders = []) {
  const box = document.getElementById("warnings");
  const faults = texts.filter((text) => !reminders.includes(text)).map((text) => h("p", { class: "bad" }, prose(text)));
  const quiet = reminders.length > 0 && h("details", {},
    h("summary", {}, `${count(reminders.length, "step")} left to keep this network safe`), bullets(reminders.map(prose)));
  // Written only on a change, or a screen reader would announce it at every refresh.
  if (box.dataset.shown !== texts.join()) fill(box, faults, quiet);
  box.dataset.shown = texts.join();
}

async function update(view, state) {
  const turn = ++view.turns;
  const data = await view.page.load(state).then((value) => ({ value }), (error) => ({ error: error.message }));
  const { names, held, flagged, you } = state.team;
  const drawn = JSON.stringify([data, names, held, flagged, you.standing, you.role]);
  // A slow answer must not be drawn over a later one, or after the reader has moved on.
  if (view.navigation !== navigations || turn < view.drawnTurn || drawn === view.drawn) return;
  Object.assign(view, { drawn, drawnTurn: turn });
  keepingFocus(view.body, () => fill(view.body, data.error ? empty(data.error) : view.page.draw(data.value, state)));
}

/** The keyboard stays with the same control of the same lesson, and never moves on to the next lesson's. */
function keepingFocus(body, redraw) {
  const focused = document.activeElement;
  const hadFocus = body.contains(focused);
  const id = focused.closest("[data-id]")?.dataset.id;
  redraw();
  if (!hadFocus) return;
  const owner = id ? [...body.querySelectorAll("[data-id]")].find((each) => each.dataset.id === id) : body;
  const controls = [...(owner?.querySelectorAll("a, button:enabled") ?? [])];
  const same = controls.find((control) => control.textContent === focused.textContent);
  (same ?? (id && owner) ?? main).focus({ preventScroll: true });
}

async function navigate() {
  if (shown) scrolled.set(shown.entry, scrollY);
  takeToken();
  if (!history.state) history.replaceState(Math.random(), "");
  const navigation = ++navigations;
  const [path, query] = location.hash.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "pool";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${name === "unit" ? "Lesson" : capitalised(name)} · fedke`;
  [shown, isNavigating] = [null, true];
  try {
    const state = await readState();
    const page = await PAGES[name]({ ...Object.fromEntries(new URLSearchParams(query)), ...(id && { id }) }, state);
    const view = { page, navigation, body: h("div"), entry: history.state, turns: 0, drawnTurn: 0 };
    await update(view, state);
    if (navigation !== navigations) return;
    shown = view;
    const field = document.activeElement.name;
    fill(main, page.top, view.body);
    (main.querySelector(`[name="${field}"]`) ?? main).focus({ preventScroll: true });
    scrollTo(0, scrolled.get(view.entry) ?? 0);
  } catch (error) {
    if (navigation !== navigations) return;
    warn([]);
    fill(main, empty(error.message));
  }
  isNavigating = false;
}

async function refresh() {
  if (document.hidden || isNavigating) return;
  if (!shown) return navigate();
  try {
    const state = await readState();
    if (shown && !document.querySelector("dialog")) await update(shown, state);
  } catch (error) {
    if (shown) warn([error.message]);
  }
}

history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
addEventListener("acted", () => setTimeout(refresh));
addEventListener("keydown", (event) => {
  const box = main.querySelector("[name=search]");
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
