// A line plot over time.

import { day, h } from "./dom.js";

const HEIGHT = 190;
const MARGIN = { left: 48, right: 12, top: 12, bottom: 26 };

/** Each series has a `name`, a `kind` for its colour, and `points` of [time, value]. */
export function plot(label, series, ticks, format) {
  const width = document.querySelector("main").clientWidth - 58;
  const times = series.flatMap(({ points }) => points.map(([time]) => Date.parse(time)));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const along = (time) => (last > first ? (Date.parse(time) - first) / (last - first) : 0.5);
  const x = (time) => MARGIN.left + along(time) * (width - MARGIN.left - MARGIN.right);
  const y = (value) =>
    MARGIN.top + ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const grid = ticks.map((tick) => [
    h("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(tick), y2: y(tick) }),
    h("text", { x: MARGIN.left - 8, y: y(tick) + 4, "text-anchor": "end" }, format(tick)),
  ]);
  const dates = [
    h("text", { x: MARGIN.left, y: HEIGHT - 6 }, day(first)),
    h("text", { x: width - MARGIN.right, y: HEIGHT - 6, "text-anchor": "end" }, day(last)),
  ];
  const lines = series.map(({ kind, points }) =>
    h("g", { class: kind },
      h("polyline", { points: points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ") }),
      points.map(([time, value]) => h("circle", { cx: x(time), cy: y(value), r: 3 }))),
  );
  return h("figure", {},
    h("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label }, grid, dates, lines),
    h("figcaption", {}, series.map(({ name, kind }) => h("span", { class: kind }, kind === "other" ? "╌ " : "— ", name))));
}
