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

function foresight(environments) {
  if (!environments.length) return empty("No environments. An agent starts one when it calls `observe`.");
  const share = (value) => (value === null ? "none yet" : `${value}%`);
  const record = (each) => [each.name, each.share ? "yes" : "no", each.observed.toLocaleString("en"),
    share(each.accuracy), share(each.coverage), share(each.gated_accuracy)];
  const rules = ({ name, best }) => best.length > 0 && [
    h("h3", {}, `Best rules of ${name}`),
    table(["Rule", "Hits here", "Peers for it", "Published"], best.map((r) => [r.text, r.hits, r.seats, r.published ? "yes" : "no"])),
  ];
  return [table(["Environment", "Shared", "Steps", "Right", "Shown", "Right when shown"], environments.map(record)), environments.map(rules)];
}

export function effect() {
  const withRules = async (each) => ({ ...each, best: await call("rules", { environment: each.name, limit: 10 }) });
  return {
    top: h("h1", {}, "Effect"),
    load: async () => [await call("outcomes"), await Promise.all((await call("environments")).map(withRules))],
    draw: ([days, environments]) => [
      h("h2", {}, "Does guidance help on this node?"), guidance(days),
      h("h2", {}, "Foresight"), foresight(environments),
    ],
  };
}
