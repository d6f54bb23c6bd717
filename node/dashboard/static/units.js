// How a unit is shown, and what can be done to one.

import { call } from "./api.js";
import { action, ask, count, day, field, h, prose, signed } from "./dom.js";

export const shortId = (id) => `…${id.slice(-8)}`;

/** A function that names a member by its id. */
export function namer(members) {
  const names = new Map(members.map((m) => [m.id, m.you ? "this node" : m.name || (m.role === "founder" && "the founder")]));
  return (id) => names.get(id) || shortId(id);
}

export function card(unit, name, ...actions) {
  const isLive = unit.state !== "pending";
  const title = isLive ? h("a", { href: `#/unit/${unit.id}` }, prose(unit.task)) : prose(unit.task);
  const tone = unit.score < 0 ? "bad" : unit.score > 0.05 ? "good" : "soft";
  const notes = [
    isLive && `By ${name(unit.author)}`,
    day(unit.created),
    unit.framework,
    unit.variants && count(unit.variants, "variant"),
    unit.challenger ? "a variant on trial" : unit.folded_under && "folded under another",
    unit.harmful && "found harmful, and not served",
    unit.relevance && `relevance ${unit.relevance.toFixed(2)}`,
  ];
  const items = (texts) => texts.map((text) => h("li", {}, prose(text)));
  return h("article", {},
    h("header", {}, h("h2", {}, title), isLive && h("span", { class: `score ${tone}`, title: "Score" }, signed(unit.score))),
    unit.workflow.length > 0 && h("ol", {}, items(unit.workflow)),
    unit.corrections.length > 0 && h("ul", { "aria-label": "Corrections" }, items(unit.corrections)),
    h("footer", {}, notes.filter(Boolean).join(" · ")),
    actions.length > 0 && h("div", { class: "row" }, actions));
}

export function editLesson(unit, verb, submit) {
  const fields = { workflow: "Steps, one a line", corrections: "Corrections, one a line" };
  const body = [
    field("Task", h("textarea", { name: "task", rows: 2, required: true }, unit.task)),
    Object.entries(fields).map(([name, label]) => field(label, h("textarea", { name, rows: 5 }, unit[name].join("\n")))),
  ];
  // A step may hold several lines, so a list that was not touched is not split again.
  const lines = (typed, before) => (typed === before.join("\n") ? before : typed.split("\n"));
  return ask("Edit the lesson", body, verb, ({ task, workflow, corrections }) =>
    submit({ task, workflow: lines(workflow, unit.workflow), corrections: lines(corrections, unit.corrections) }));
}

export function retractButton(unit, afterwards = () => {}) {
  async function retract() {
    const { units } = await call("retract", { ids: [unit.id], dry_run: true });
    const body = [h("p", {}, "The text is erased on every peer, for good:"), h("ul", {}, units.map((u) => h("li", {}, u.task)))];
    return ask(`Retract ${count(units.length, "unit")}?`, body, "Retract", async () => {
      await call("retract", { ids: [unit.id] });
      afterwards();
      return "Retracted.";
    }, "bad");
  }
  return action("Retract", retract, "bad");
}
