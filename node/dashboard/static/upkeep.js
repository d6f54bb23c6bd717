// The page for lessons that may no longer deserve their place.

import { call, sparingly } from "./api.js";
import { card, linkTo, tag } from "./card.js";
import { flagButton, retractButton } from "./changing.js";
import { empty, field, h, note, select, verbatim } from "./dom.js";
import { go, paged, pageOf } from "./paging.js";

const FAULTS = { flagged: "flagged", conflicts: "in conflict", stale: "stale", unused: "never used", junk: "says too little" };

/** A reason names another lesson by the start of its id. */
const withLinks = (reason) =>
  reason.split(/\b([0-9a-f]{12})\b/).map((part, at, parts) =>
    at % 2 ? linkTo(part, parts[at - 1] ? "another lesson" : "Another lesson") : verbatim(part));

function candidate({ unit, kind, reason }, team) {
  // Alone, because the lesson that replaces it may have been made from it.
  const retire = retractButton(unit, team, { alone: true }) || flagButton(unit, team);
  const why = h("aside", {}, kind !== "flagged" && tag(FAULTS[kind], "other"), withLinks(reason));
  return card(unit, team, { more: why, actions: [retire] });
}

export function upkeep(values) {
  const kinds = values.kind ? [values.kind] : Object.keys(FAULTS);
  const choice = select("kind", [["", "all"], ...Object.entries(FAULTS)], values.kind);
  choice.addEventListener("change", () => go("upkeep", { kind: choice.value }));
  return {
    top: [
      h("div", { class: "title" }, h("h1", {}, "Upkeep"), field("Show", choice)),
      note("Lessons that may no longer deserve their place. Nothing goes until you retract it."),
    ],
    load: sparingly(() => call("junk", { kinds, ...pageOf(values) })),
    draw: (found, { team }) => paged("upkeep", values, found, (each) => candidate(each, team), empty("Nothing needs a look.")),
  };
}
