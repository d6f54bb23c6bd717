// The page about what this node recently told its agents, and why.

import { call } from "./api.js";
import { advice, linkTo, tag } from "./card.js";
import { code, count, details, empty, facts, h, minute, note } from "./dom.js";
import { paged, pageOf } from "./paging.js";

const NOTHING = "This node has told its agents nothing yet. `fedke connect` sets up an assistant.";

function answer(said) {
  const others = [
    said.waiting && `${count(said.waiting, "lesson")} that had not been reviewed`,
    said.gone && `${count(said.gone, "lesson")} since edited or retracted`,
  ];
  const particulars = [minute(said.time), said.framework, said.client, said.repository, said.tokens && count(said.tokens, "token")];
  return h("article", { "data-id": said.receipt, tabindex: -1 },
    h("h2", {}, said.why),
    facts([["The error", said.signature && code(said.signature)]]),
    said.units.map((unit) => h("aside", {}, linkTo(unit.id, unit.task), advice({ ...unit, when: {}, scope: {} }))),
    others.filter(Boolean).map((text) => h("aside", { class: "soft" }, text)),
    h("footer", {}, said.stopped && tag("stopped", "bad"), said.held_out && tag("held out", "other"), details(particulars)));
}

export function told(values) {
  return {
    top: [h("h1", {}, "Told to agents"), note("What this node said and why, newest first. It keeps no request, command or output.")],
    load: () => call("told", pageOf(values)),
    draw: (answers) => paged("told", values, answers, answer, empty(NOTHING)),
  };
}
