// Publishing a lesson, and what can be done to it afterwards. Each action says what it will do before it does it.

import { action, ask, consequences, STAY } from "./acting.js";
import { call } from "./api.js";
import { bullets, count, field, h, note, verbatim } from "./dom.js";
import { editLesson, writeLesson } from "./editor.js";
import { go } from "./paging.js";

export function writeButton(begun, team) {
  async function publish(lesson) {
    const { ids, pending, new: isNew } = await call("add", { lessons: [lesson] });
    if (pending.length) {
      go("review");
      return "It waits for review.";
    }
    if (!ids.length) throw new Error("That text was rejected or retracted before, so this node will not publish it.");
    go(`unit/${ids[0]}`);
    return isNew ? "Published." : "This node had published it already.";
  }
  return team.mayWrite && action("Write a lesson", () => writeLesson(begun, publish));
}

export function retractButton(unit, team, afterwards = () => {}) {
  const named = (each) => [verbatim(each.task ?? each.text), h("span", { class: "soft" }, ` by ${team.name(each.author)}`)];
  async function retract() {
    const plan = await call("retract", { ids: [unit.id], dry_run: true });
    const body = [
      h("p", {}, "These are erased on every peer, for good:"),
      bullets([...plan.units, ...plan.remarks].map(named)),
      plan.not_permitted.length > 0 && [
        h("p", { class: "bad" }, "These may hold the same text, and stay. Only their authors or an admin can retract them:"),
        bullets(plan.not_permitted.map(named)),
      ],
    ];
    return ask(`Retract ${count(plan.units.length, "unit")}?`, body, "Retract", async () => {
      const { units, not_permitted: left } = await call("retract", { ids: [unit.id] });
      afterwards();
      return `Retracted ${count(units.length, "unit")}.${left.length ? ` ${left.length} by other members may still hold the text.` : ""}`;
    }, { kind: "bad" });
  }
  return team.mayRetract(unit) && action("Retract", retract, "bad");
}

export function editButton(unit, team) {
  async function publish(lesson) {
    go(`unit/${(await call("edit", { id: unit.id, lesson })).id}`);
    return "Published the new version.";
  }
  return team.mayWrite && action("Edit", () => editLesson(unit, "Publish", publish));
}

export function flagButton(unit, team) {
  const flag = () => ask("Flag as wrong or stale", field("Why? Every member sees this.", h("input", { name: "reason", maxlength: 500 })),
    "Flag", ({ reason }) => call("flag", { id: unit.id, reason }).then(() => "Flagged. This node no longer serves it."));
  return team.mayWrite && action("Flag", flag);
}

export function pinButton(unit, team) {
  async function pin() {
    await call("pin", { id: unit.id, remove: unit.pinned });
    return unit.pinned ? "Unpinned." : "Pinned. It comes first in its repository's brief, for the whole team.";
  }
  return team.mayWrite && unit.kind === "rule" && action(unit.pinned ? "Unpin" : "Pin", pin);
}
