// The page about whether lessons help. Its figures come worded by the node, as `fedke effect` prints them.

import { call, sparingly } from "./api.js";
import { linkTo } from "./card.js";
import { writeButton } from "./changing.js";
import { field, h, note, percent, select, table, verbatim } from "./dom.js";
import { go } from "./paging.js";
import { plot } from "./plot.js";

const PERIODS = [["7", "7 days"], ["30", "30 days"], ["90", "90 days"], ["365", "a year"]];

const headline = ({ name, value, detail }) =>
  h("li", {}, h("span", { class: "soft" }, name), h("strong", {}, value), h("span", { class: "soft" }, detail));

function repeats(spans) {
  const worked = spans.filter((span) => span.tasks);
  const series = (name, kind, measure) =>
    ({ name, kind, points: worked.map((span) => [`${span.last_day}T12:00`, span[measure] / span.tasks]) });
  const lines = [series("Repeated an error", "bad", "repeated_errors"), series("Repeated a correction", "other", "repeated_corrections")];
  return worked.length > 1 && plot("The share of tasks with a repeat", lines, [0, 0.25, 0.5, 0.75, 1], percent);
}

function section({ name, title, headings, rows, lessons, note: words }, { spans, unanswered }, team) {
  const linked = rows.map(([first, ...rest], at) => [lessons[at] ? linkTo(lessons[at], first) : verbatim(first), ...rest]);
  if (name === "unanswered") {
    headings = [...headings, ""];
    unanswered.forEach(({ signature, repository }, at) =>
      linked[at].push(writeButton({ kind: "fix", task: signature, scope: { repo: repository } }, team)));
  }
  const [plotted, figures] = [name === "over_time" && repeats(spans), rows.length > 0 && table(headings, linked)];
  return h("section", { "aria-label": title },
    h("h2", {}, title), plotted ? [plotted, h("details", {}, h("summary", {}, "As a table"), figures)] : figures, note(words));
}

function foresight(environments) {
  const share = (value) => (value === null ? "none yet" : `${value}%`);
  const record = (each) => [each.name, each.share ? "yes" : "no", each.observed.toLocaleString("en"),
    share(each.accuracy), share(each.coverage), share(each.gated_accuracy)];
  const rules = ({ name, best }) => best.length > 0 && [
    h("h3", {}, `Best rules of ${name}`),
    table(["Rule", "Hits here", "Peers for it", "Published"], best.map((r) => [r.text, r.hits, r.seats, r.published ? "yes" : "no"])),
  ];
  return environments.length > 0 && [
    h("h2", {}, "Foresight"),
    table(["Environment", "Shared", "Steps", "Right", "Shown", "Right when shown"], environments.map(record)),
    environments.map(rules),
  ];
}

export function effect({ days = "90" }) {
  const withRules = async (each) => ({ ...each, best: await call("rules", { environment: each.name, limit: 10 }) });
  const period = select("days", PERIODS, days);
  period.addEventListener("change", () => go("effect", { days: period.value }));
  return {
    top: h("div", { class: "title" }, h("h1", {}, "Effect"), field("Period", period)),
    load: sparingly(async () => [await call("effect", { days }), await Promise.all((await call("environments")).map(withRules))]),
    draw: ([{ words, ...figures }, environments], { team }) => [
      note(words.period),
      h("ul", { class: "headlines" }, words.headlines.map(headline)),
      words.sections.map((each) => section(each, figures, team)),
      foresight(environments),
    ],
  };
}
