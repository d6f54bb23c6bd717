// Publishing a lesson, and what can be done to it afterwards. Each action says what it will do before it does it.

import { action, ask, STAY } from "./acting.js";
import { call } from "./api.js";
import { bullets, count, field, fill, h, note, verbatim } from "./dom.js";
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

/** With `alone`, its copies and the lessons that were made from it stay. */
export function retractButton(unit, team, { alone = false, afterwards = () => {} } = {}) {
  const named = (each) => [verbatim(each.task ?? each.text), h("span", { class: "soft" }, ` by ${team.name(each.author)}`)];
  async function retract() {
    const plan = await call("retract", { ids: [unit.id], alone, dry_run: true });
    const body = [
      h("p", {}, "This erases on every peer, for good:"),
      bullets([...plan.units, ...plan.remarks].map(named)),
      plan.not_permitted.length > 0 && [
        h("p", { class: "bad" }, "These may hold the same text, and stay. Only their authors or an admin can retract them:"),
        bullets(plan.not_permitted.map(named)),
      ],
    ];
    return ask(`Retract ${count(plan.units.length, "lesson")}?`, body, "Retract", async () => {
      const { units, not_permitted: left } = await call("retract", { ids: [unit.id], alone });
      afterwards();
      return `Retracted ${count(units.length, "lesson")}.${left.length ? ` ${left.length} by other members may still hold the text.` : ""}`;
    }, { kind: "bad" });
  }
  return team.mayRetract(unit) && action("Retract", retract, "bad");
}

export function editButton(unit, team) {
  /** Asks over the editor, so that going back finds the changes still there. */
  async function confirmEdit(lesson) {
    const edit = (more) => call("edit", { id: unit.id, lesson, ...more });
    if (!Object.keys(lesson).length) throw new Error("Nothing has changed yet.");
    const plan = await edit({ dry_run: true });
    const effect = h("p", { "aria-live": "polite" }, plan.effect);
    const rewords = h("input", { type: "checkbox", checked: plan.keeps_record, change: explain });
    async function explain() {
      fill(effect, await edit({ dry_run: true, same_advice: rewords.checked }).then((now) => now.effect, (error) => error.message));
    }
    const title = unit.author === team.you.id ? "Replace this lesson?" : `Replace the lesson that ${team.name(unit.author)} wrote?`;
    const body = [effect, plan.retracted && h("label", { class: "check" }, rewords, "It is the same advice in other words")];
    const done = await ask(title, body, "Publish", () => edit({ same_advice: rewords.checked }), { leave: "Back" });
    if (!done) return STAY;
    go(`unit/${done.id}`);
    return "Published the new version.";
  }
  return team.mayWrite && action("Edit", () => editLesson(unit, "Continue", confirmEdit));
}

/** `unit.flagged` is known only on a lesson's own page. */
export function flagButton(unit, team) {
  async function flag(values) {
    const { served, withdrawn } = await call("flag", { id: unit.id, ...values });
    const now = withdrawn ? "No node serves it." : served ? "This node serves it." : "This node does not serve it.";
    return `${values.remove ? "Removed the flag." : "Flagged."} ${now}`;
  }
  const reach = unit.author === team.you.id
    ? "You wrote it, so every node stops serving it."
    : "This node stops serving it, and every node does once its author or a second member flags it.";
  const body = () => [note(`${reach} You can remove the flag later.`),
    field("Why? Every member sees this.", h("input", { name: "reason", maxlength: 500 }))];
  if (unit.flagged) return team.mayWrite && action("Remove the flag", () => flag({ remove: true }));
  return team.mayWrite && action("Flag", () => ask("Flag as wrong or stale", body(), "Flag", flag));
}

export function pinButton(unit, team) {
  async function pin() {
    await call("pin", { id: unit.id, remove: unit.pinned });
    return unit.pinned ? "Unpinned." : "Pinned. It comes first in its repository's brief, for the whole team.";
  }
  return team.mayWrite && unit.kind === "rule" && action(unit.pinned ? "Unpin" : "Pin", pin);
}
