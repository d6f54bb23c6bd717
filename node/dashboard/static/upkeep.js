// The page for lessons that may no longer deserve their place.

import { call, sparingly } from "./api.js";
import { card } from "./card.js";
import { retractButton } from "./changing.js";
import { empty, h, note, prose } from "./dom.js";
import { offsetOf, PAGE, paged } from "./paging.js";

export function upkeep(values) {
  const offset = offsetOf(values);
  const drawn = ({ unit, reason }, team) =>
    card(unit, team, { more: h("p", { class: "other" }, prose(reason)), actions: [retractButton(unit, team)] });
  return {
    top: [h("h1", {}, "Upkeep"), note("Lessons that may no longer deserve their place.")],
    load: sparingly(async () => (await call("junk")).slice(offset, offset + PAGE + 1)),
    draw: (found, { team }) => paged("upkeep", values, found, (each) => drawn(each, team), empty("Nothing needs a look.")),
  };
}
