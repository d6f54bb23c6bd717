// How a lesson is shown, whether it is published or waits.

import { code, count, day, details, facts, h, prose, row, signed, verbatim } from "./dom.js";

const ORIGINS = {
  person: "in a person's own words",
  correction: "a model's wording of a correction",
  model: "written by a model",
  log: "inferred from a log",
};

export const linkTo = (id, text) => h("a", { href: `#/unit/${id}` }, verbatim(text));
export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);

export const packagesOf = (scope) =>
  Object.entries(scope.packages ?? {}).map(([name, versions]) => (versions === "*" ? name : `${name} ${versions}`));

const isPublished = (unit) => unit.state !== "pending" && !unit.waiting;

function tags(unit, team) {
  return [
    unit.kind && tag(unit.kind),
    unit.pinned && tag("pinned", "good"),
    unit.near && tag("only a near match", "other"),
    unit.waiting && tag("waits for review", "other"),
    team.isHeld(unit) && tag("held as risky", "bad"),
    unit.harmful ? tag("withdrawn", "bad") : team.isFlagged(unit) && tag("flagged", "bad"),
    unit.replaced_by && tag("replaced", "other"),
    unit.challenger ? tag("on trial") : unit.folded_under && tag("folded under another"),
  ].filter(Boolean);
}

/** All that the lesson says, but for its task. */
export function advice({ task, workflow, corrections, why, when, scope, doubt, risks }) {
  const items = (texts) => texts.map((text) => h("li", {}, verbatim(text)));
  const codes = (texts) => texts.map((text) => [code(text), " "]);
  const warning = (text) => text && h("span", { class: "bad" }, prose(text));
  return [
    workflow.length > 0 && h("ol", {}, items(workflow)),
    corrections.length > 0 && h("ul", { class: "corrections", "aria-label": "Corrections" }, items(corrections)),
    facts([
      ["Why", why && verbatim(why)],
      [when.forbids ? "Forbids" : "On", codes([...(when.commands ?? []), ...(when.paths ?? [])])],
      ["After", (when.errors ?? []).filter((error) => error !== task).map((error) => h("div", {}, code(error)))],
      ["Only for", [scope.repo, ...packagesOf(scope), scope.os].filter(Boolean).join(", ")],
      ["Doubt", warning(doubt)],
      ["Looks risky", warning(risks?.join("; "))],
    ]),
  ];
}

function provenance(unit, team) {
  return details([
    isPublished(unit) && `By ${team.name(unit.author)}`,
    unit.source ? `from ${unit.source}` : ORIGINS[unit.origin],
    day(unit.created),
    unit.framework,
    unit.tools?.length && `tools: ${unit.tools.join(", ")}`,
    unit.confirmations && `confirmed ${count(unit.confirmations, "time")}`,
    unit.variants && count(unit.variants, "variant"),
    unit.relevance && `relevance ${unit.relevance.toFixed(2)}`,
  ]);
}

/** `more` goes under the lesson, and `actions` under that. */
export function card(unit, team, { more = [], actions = [], isLinked = isPublished(unit) } = {}) {
  const tone = unit.score < 0 ? "bad" : unit.score > 0.05 ? "good" : "soft";
  const score = isPublished(unit) && h("span", { class: `score ${tone}`, title: "Score" }, signed(unit.score));
  const title = isLinked ? linkTo(unit.id, unit.task) : verbatim(unit.task);
  return h("article", { "data-id": unit.id, tabindex: -1, class: unit.near && "near" },
    h("header", {}, h("h2", {}, title), score),
    advice(unit),
    more,
    h("footer", {}, tags(unit, team), provenance(unit, team)),
    actions.some(Boolean) && row(actions));
}
