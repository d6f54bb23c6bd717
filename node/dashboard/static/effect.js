// The page about whether guidance and foresight help.

import { call } from "./api.js";
import { count, empty, h, percent, prose, table } from "./dom.js";
import { plot } from "./plot.js";

const ARMS = [
  { guided: true, name: "With guidance", kind: "good" },
  { guided: false, name: "Without", kind: "other" },
];

function guidance(days) {
  if (!days.length) return empty("No outcomes yet. They come from `fedke feedback`, and from runs that have a verdict.");
  const arms = ARMS.map((arm) => ({ ...arm, days: days.filter((each) => each.guided === arm.guided) }));
  const series = arms.map((arm) => ({ ...arm, points: arm.days.map((each) => [`${each.day}T12:00`, each.mean]) }));
  const rows = arms.map((arm) => {
    const runs = arm.days.reduce((sum, each) => sum + each.runs, 0);
    const total = arm.days.reduce((sum, each) => sum + each.runs * each.mean, 0);
    return [arm.name, count(runs, "run"), runs ? percent(total / runs) : "none"];
  });
  return [
    plot("Mean outcome by day, with and without guidance", series, [0, 0.25, 0.5, 0.75, 1], percent),
    table(["Tasks", "Outcomes", "Mean outcome"], rows),
    h("p", { class: "soft" }, prose("Tasks that find no lesson may be harder. For a fair comparison, withhold guidance at random: `fedke start --holdout 0.1`.")),
  ];
}

export function effect() {
  return {
    top: h("h1", {}, "Effect"),
    load: () => Promise.all([call("outcomes")]),
    draw: ([days]) => [h("h2", {}, "Does guidance help on this node?"), guidance(days)],
  };
}
