// The page about one published lesson: what it says, why it has its score, and what stands beside it.

import { action, ask } from "./acting.js";
import { call } from "./api.js";
import { card, linkTo } from "./card.js";
import { editButton, flagButton, pinButton, retractButton } from "./changing.js";
import { code, count, day, facts, h, note, percent, signed, table, verbatim } from "./dom.js";
import { go } from "./paging.js";
import { plot } from "./plot.js";
import { isAdmin } from "./team.js";

function reports(shown, history, team) {
  if (!shown.reports.length) return note("No other member has reported on it yet.");
  const series = { name: "Utility after each report", kind: "good", points: history.map((p) => [p.time, p.utility]) };
  const verdict = ({ flag, note, average }) => (flag ? ["flagged", note && `: ${note}`] : signed(average));
  const rows = shown.reports.map((r) => [team.name(r.member), verdict(r), r.uses || "", percent(r.weight), r.framework, day(r.time)]);
  return [
    new Set(series.points.map(String)).size > 1 && plot("Utility over time", [series], [-1, -0.5, 0, 0.5, 1], signed),
    table(["Member", "Average gain", "Runs", "Weight", "Framework", "Latest"], rows),
  ];
}

function judgements(shown, team) {
  const named = (id) => (id === shown.id ? "this lesson" : linkTo(id, `lesson ${id.slice(0, 12)}`));
  const claim = ({ by, claim, unit }) => [by && [named(by), " "], `${claim} `, named(unit)];
  const rows = shown.judgements.map((each) => [team.name(each.member), claim(each), day(each.time)]);
  return rows.length > 0 && [h("h2", {}, "Judgements"), table(["Member", "Signed", "On"], rows)];
}

/** Here too, since Review no longer lists what was rejected there. */
function releaseButton(unit, team) {
  const reach = isAdmin(team.you) ? "Every member's agents" : "This node's agents";
  const release = () => call("approve", { ids: [unit.id] }).then(() => "Approved.");
  const body = () => h("p", {}, `It looks risky: ${unit.concerns.join("; ")}. ${reach} will be told it.`);
  return unit.held && action("Approve", () => ask("Approve risky advice?", body(), "Approve", release, { kind: "bad" }));
}

export function unit({ id }) {
  return {
    top: h("h1", {}, "Lesson"),
    async load() {
      const [shown, history] = await Promise.all([call("show", { id }), call("history", { id })]);
      const parents = await Promise.all(shown.parents.map((parent) => call("show", { id: parent }).catch(() => null)));
      return { shown, history, parents };
    },
    draw({ shown, history, parents }, { team }) {
      const actions = [releaseButton, editButton, pinButton, flagButton].map((button) => button(shown, team));
      actions.push(retractButton(shown, team, { afterwards: () => go("pool") }));
      const section = (title, units) => units.length > 0 && [h("h2", {}, title), units.map((other) => card(other, team))];
      return [
        card({ ...shown, risks: shown.concerns }, team, { actions, isLinked: false }),
        h("p", { class: Boolean(shown.withdrawn) && "bad" }, verbatim(shown.explanation)),
        facts([
          ["Served here", shown.held ? "No, until it is approved" : shown.served && !shown.replaced_by ? "Yes" : "No"],
          ["Followed here", shown.own?.uses && count(shown.own.uses, "time")],
          ["Replaced by", shown.replaced_by && linkTo(shown.replaced_by, `lesson ${shown.replaced_by.slice(0, 12)}`)],
          ["Parents", parents.includes(null) && "At least one was retracted"],
          ["Id", code(shown.id)],
          ["Author", code(shown.author)],
        ]),
        h("h2", {}, "Reports"),
        reports(shown, history, team),
        judgements(shown, team),
        section("Others for the same situation", shown.cluster),
        section("Made from", parents.filter(Boolean)),
        section("Related", shown.related.filter(({ id }) => !shown.cluster.some((other) => other.id === id))),
      ];
    },
  };
}
