// The form in which a lesson is written or changed.

import { ask } from "./acting.js";
import { call } from "./api.js";
import { packagesOf } from "./card.js";
import { field, h, row, select } from "./dom.js";

const BLANK = { task: "", workflow: [""], corrections: [], kind: "rule", why: "", when: {}, scope: {} };
const KINDS = [
  ["rule", "a rule: a fact or convention"],
  ["fix", "a fix for an error"],
  ["workflow", "a workflow for a kind of task"],
];
const SYSTEMS = [["", "any"], ["linux", "Linux"], ["macos", "macOS"], ["windows", "Windows"]];

const box = (attributes, text) => h("textarea", { rows: text.split("\n").length, ...attributes }, text);

/** A box for each item, since one step may hold several lines. An item that is emptied is dropped. */
function list(name, noun, texts, placeholder, heading) {
  const item = (text, at) => box({ name, placeholder, "aria-label": `${noun} ${at + 1}` }, text);
  const items = h("div", { class: "items" }, texts.map(item));
  const click = () => items.appendChild(item("", items.children.length)).focus();
  const add = h("button", { type: "button", class: "small repeats", click }, `Add ${noun.toLowerCase()}`);
  return h("div", { class: heading && "named" }, heading && h("span", {}, heading), h("div", {}, items, add));
}

const group = (legend, ...children) => h("fieldset", {}, h("legend", {}, legend), children);

function fields({ task, workflow, corrections, kind, why, when, scope }, repositories) {
  const forbids = h("input", { type: "checkbox", name: "forbids", checked: Boolean(when.forbids) });
  const repository = h("input", { name: "repo", value: scope.repo, list: "repositories", placeholder: "example.org/acme/web" });
  return h("div", { class: "editor" },
    field("Kind", select("kind", kind ? KINDS : [["", "not stated"], ...KINDS], kind)),
    field("Task or error", box({ name: "task", required: true, autofocus: true }, task)),
    group("What to do", list("workflow", "Step", workflow)),
    group("Rules to keep, and mistakes to avoid", list("corrections", "Correction", corrections)),
    field("Why", box({ name: "why" }, why)),
    group("When an agent is told",
      list("commands", "Command", when.commands ?? [], "npm install", "Before it runs"),
      list("paths", "Path", when.paths ?? [], "migrations/*.sql", "Before it writes"),
      list("errors", "Error", when.errors ?? [], "No module named <name>", "After the error"),
      h("label", { class: "check" }, forbids, "Forbid these commands and paths: they are the mistake")),
    group("Where it applies",
      row(field("Repository, or empty for all", repository, true), field("System", select("os", SYSTEMS, scope.os))),
      h("datalist", { id: "repositories" }, repositories.map(({ name }) => h("option", { value: name }))),
      list("packages", "Package", packagesOf(scope), "vite >=5", "With packages")));
}

function read(body) {
  const control = (name) => body.querySelector(`[name=${name}]`);
  const all = (name) => [...body.querySelectorAll(`[name=${name}]`)].map((each) => each.value).filter((text) => text.trim());
  const nameAndVersions = (text) => text.trim().match(/^([^\s<>=!^~]*)\s*(.*)/s).slice(1);
  return {
    task: control("task").value,
    workflow: all("workflow"),
    corrections: all("corrections"),
    kind: control("kind").value,
    why: control("why").value,
    when: { commands: all("commands"), paths: all("paths"), errors: all("errors"), forbids: control("forbids").checked },
    scope: { repo: control("repo").value, packages: Object.fromEntries(all("packages").map(nameAndVersions)), os: control("os").value },
  };
}

async function open(title, lesson, verb, submit) {
  const body = fields(lesson, (await call("facets")).repositories);
  const before = read(body);
  return ask(title, body, verb, () => submit(read(body), before));
}

/** `begun` holds any fields that are known already. */
export const writeLesson = (begun, submit) => open("Write a lesson", { ...BLANK, ...begun }, "Publish", submit);

/** `submit` gets only the fields that were changed, so the rest stay exactly as they were. */
export function editLesson(unit, verb, submit) {
  return open("Edit the lesson", unit, verb, (after, before) => {
    const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
    return submit(Object.fromEntries(Object.entries(after).filter(isChanged)));
  });
}
