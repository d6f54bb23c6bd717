// A line plot over time. Its positions are shares of its width, so it fits any window without being drawn again.

import { day, h } from "./dom.js";

const HEIGHT = 150;

/** Each series has a `name`, a `kind` for its colour, and `points` of [time, value]. */
export function plot(label, series, ticks, format) {
  const times = series.flatMap(({ points }) => points.map(([time]) => Date.parse(time)));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const x = (time) => `${last > first ? (100 * (Date.parse(time) - first)) / (last - first) : 50}%`;
  const y = (value) => ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * HEIGHT;

  const grid = ticks.map((tick) => [
    h("line", { x1: 0, x2: "100%", y1: y(tick), y2: y(tick) }),
    h("text", { x: -8, y: y(tick) + 4, "text-anchor": "end" }, format(tick)),
  ]);
  const date = (time, at, anchor) => h("text", { x: at, y: HEIGHT + 20, "text-anchor": anchor }, day(time));
  const dates = day(first) === day(last) ? date(first, "50%", "middle") : [date(first, 0, "start"), date(last, "100%", "end")];
  const segment = ([from, was], [to, is]) => h("line", { x1: x(from), y1: y(was), x2: x(to), y2: y(is) });
  const lines = series.map(({ kind, points }) =>
    h("g", { class: kind },
      points.slice(1).map((point, at) => segment(points[at], point)),
      points.map(([time, value]) => h("circle", { cx: x(time), cy: y(value), r: 3 }))),
  );
  return h("figure", {},
    h("div", {}, h("svg", { width: "100%", height: HEIGHT, role: "img", "aria-label": label }, grid, dates, lines)),
    h("figcaption", {}, series.map(({ name, kind }) => h("span", { class: kind }, kind === "other" ? "╌ " : "— ", name))));
}
