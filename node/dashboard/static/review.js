// The page for what waits for a person: this node's unsigned lessons, and members' advice that looks risky.

import { action } from "./acting.js";
import { call, heldAsRisky } from "./api.js";
import { advice, card, linkTo } from "./card.js";
import { empty, h, note } from "./dom.js";
import { editLesson } from "./editor.js";
import { offsetOf, PAGE, paged, pager } from "./paging.js";
import { isAdmin } from "./team.js";

const RELATIONS = {
  confirms: "It says the same as this lesson. Approving signs a confirmation, and publishes no copy:",
  refines: "It refines this lesson:",
  supersedes: "It contradicts this lesson, and is meant to replace it:",
};
const REVIEW_IS_OFF =
  "Nothing waits. Review is off, so only doubtful lessons come here. To read them all first, restart with `fedke start --review`.";

const isDraft = (item) => item.state === "pending";

function context(item, team) {
  if (!isDraft(item)) {
    const reach = isAdmin(team.you) ? "for the whole team" : "for this node's agents";
    return h("p", { class: "soft" }, `It is published, but no agent gets it from this node. Approving releases it ${reach}, and rejecting keeps it from this node's agents.`);
  }
  return item.other && h("aside", {},
    h("p", { class: "soft" }, RELATIONS[item.relation]), linkTo(item.other.id, item.other.task), advice(item.other));
}

async function approve(item, lesson) {
  const { withheld } = await call("approve", { ids: [item.id], lesson });
  return withheld ? "Not published: that text was retracted before." : "Approved.";
}

async function reject(item) {
  await call("reject", { ids: [item.id] });
  return isDraft(item) ? "Rejected." : "Rejected here. To take it from the team, flag or retract it on its own page.";
}

export function review(values) {
  const offset = offsetOf(values);
  // A lesson keeps its place once it is decided. Otherwise the next would slide under a second click, unread.
  const seen = new Map();
  const decisions = new Map();

  function actions(item, team) {
    const decide = (label, act, kind) => action(label, async () => {
      const decision = await act();
      if (decision) decisions.set(item.id, decision);
    }, kind);
    const mayApprove = team.mayWrite || !isDraft(item);
    const isDoubted = item.doubt || item.risks.length > 0;
    return [
      mayApprove && decide("Approve", () => approve(item), isDoubted ? "" : "main"),
      team.mayWrite && isDraft(item) && decide("Edit", () => editLesson(item, "Approve", (lesson) => approve(item, lesson))),
      decide("Reject", () => reject(item), "bad"),
    ];
  }

  function drawn({ item, outcome }, team) {
    const settled = [h("span", { class: "outcome", role: "status" }, outcome)];
    const element = card(item, team, { more: context(item, team), actions: outcome ? settled : actions(item, team) });
    element.classList.toggle("settled", Boolean(outcome));
    return element;
  }

  return {
    top: [h("h1", {}, "Review"), note("Lessons that stay on this machine until you approve them, and members' advice that looks risky.")],
    async load(state) {
      const queue = [...(await heldAsRisky(state)), ...(await call("pending", { limit: offset + PAGE + 1 }))];
      for (const item of queue.slice(offset, offset + PAGE)) seen.set(item.id, item);
      const waiting = new Set(queue.map(({ id }) => id));
      const outcomeOf = (id) => decisions.get(id) ?? (waiting.has(id) ? "" : "It no longer waits.");
      const items = [...seen.values()].map((item) => ({ item, outcome: outcomeOf(item.id) }));
      return { items, hasNext: queue.length > offset + PAGE };
    },
    draw({ items, hasNext }, { team, review: isOn }) {
      if (!items.length) return paged("review", values, [], null, empty(isOn ? "Nothing waits." : REVIEW_IS_OFF));
      return [items.map((each) => drawn(each, team)), pager("review", values, hasNext)];
    },
  };
}
