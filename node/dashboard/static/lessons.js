// The pages about lessons: the pool, one unit, what this node shared, and what waits for review.
// A page has `top`, drawn once; `load`, which is given the node's status and fetches its data;
// and `draw`, which runs whenever that changes.

import { call } from "./api.js";
import { action, ask, count, day, empty, facts, field, h, percent, select, signed, table } from "./dom.js";
import { plot } from "./plot.js";
import { card, editLesson, namer, retractButton } from "./units.js";

const PAGE = 25;

function go(page, values) {
  location.hash = `/${page}?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
}

function pager(page, values, found) {
  const offset = Number(values.offset ?? 0);
  const turn = (label, to, disabled) =>
    h("button", { type: "button", disabled, click: () => go(page, { ...values, offset: to }) }, label);
  const buttons = [turn("Previous", offset - PAGE, offset < PAGE), turn("Next", offset + PAGE, found.length <= PAGE)];
  return (offset > 0 || found.length > PAGE) && h("div", { class: "row" }, buttons);
}

const listed = (values) => call("list", { ...values, offset: Number(values.offset ?? 0), limit: PAGE + 1 });

/** The node stores a receipt for each query, so a search is repeated only when the pool has changed. */
function searching(text) {
  let last = {};
  return async ({ digest, units }) => {
    if (last.digest !== digest || last.units !== units) last = { digest, units, ...(await call("query", { text, k: 10 })) };
    return last.results;
  };
}

export async function pool({ search, ...filters }) {
  const members = await call("members");
  const name = namer(members);
  const submit = (event) => (event.preventDefault(), go("pool", Object.fromEntries(new FormData(event.currentTarget))));
  const box = h("input", { type: "search", name: "search", value: search, placeholder: "A task, or an error  ( / )" });
  const authors = members.filter((member) => member.units).map((member) => [member.id, name(member.id)]);
  const ratings = ["helpful", "unrated", "harmful"].map((rating) => [rating, rating]);
  return {
    top: [
      h("h1", {}, "Pool"),
      h("form", { class: "row", role: "search", submit },
        field("Search as an agent would", box, true), h("button", { class: "main" }, "Search")),
      !search && h("form", { class: "row", "aria-label": "Filters", submit },
        field("With the words", h("input", { name: "words", value: filters.words }), true),
        field("Framework", h("input", { name: "framework", value: filters.framework, size: 12 })),
        field("Author", select("author", [["", "anyone"], ...authors], filters.author)),
        field("Rating", select("rating", [["", "any"], ...ratings], filters.rating)),
        field("Order", select("order", [["", "best first"], ["newest", "newest first"]], filters.order)),
        h("button", {}, "Filter")),
    ],
    load: search ? searching(search) : () => listed(filters),
    draw(units) {
      const cards = units.slice(0, PAGE).map((unit) => card(unit, name));
      if (search) {
        const back = h("p", { class: "soft" }, h("a", { href: "#/pool" }, "Show every lesson"));
        return [units.length ? cards : empty("No lesson matches, so an agent would get no guidance."), back];
      }
      if (units.length) return [cards, pager("pool", filters, units)];
      if (Object.keys(filters).length) return empty("No unit passes these filters.");
      return empty("The pool is empty. Run `fedke learn` on an agent's logs, or write a lesson and `fedke add` it.");
    },
  };
}

const explained = (value, meaning) => [signed(value), h("span", { class: "soft" }, ` · ${meaning}`)];

export function unit({ id }, status) {
  return {
    async load() {
      const [shown, history, members] = await Promise.all([call("show", { id }), call("history", { id }), call("members")]);
      const parents = await Promise.all(shown.parents.map((parent) => call("show", { id: parent }).catch(() => null)));
      return { shown, history, members, parents };
    },
    draw({ shown, history, members, parents }) {
      const name = namer(members);
      const mayRetract = shown.author === status.id || members.some((m) => m.you && ["founder", "admin"].includes(m.role));
      const edit = () => editLesson(shown, "Publish", async (lesson) => {
        location.hash = `/unit/${(await call("edit", { id, lesson })).id}`;
        return "Published the new version.";
      });
      const flag = () => ask("Flag as wrong or stale", field("Why? Every member sees this.", h("input", { name: "reason" })),
        "Flag", ({ reason }) => call("flag", { id, reason }).then(() => "Flagged. This node no longer serves it."));
      const section = (title, units) => units.length > 0 && [h("h2", {}, title), units.map((other) => card(other, name))];
      const series = { name: "Utility after each report", kind: "good", points: history.map((p) => [p.time, p.utility]) };
      const reports = shown.reports.map((r) => [name(r.member), signed(r.average), percent(r.weight), r.framework, day(r.time), r.note]);
      return [
        h("h1", {}, "Unit"),
        card(shown, name, action("Edit", edit), action("Flag", flag), mayRetract && retractButton(shown, () => go("pool", {}))),
        facts([
          ["Id", h("code", {}, shown.id)],
          ["Author", h("code", {}, shown.author)],
          ["Utility", explained(shown.utility, reports.length ? "the mean gain that other members report" : "the author's claim, until others report")],
          ["Transferability", explained(shown.transferability, "grows with the members, frameworks and kinds of task that it helped")],
          ["On this node", shown.own && `${count(shown.own.uses, "use")}, average ${signed(shown.own.average)}`],
          ["Served here", shown.served ? "Yes" : "No"],
          ["Parents", parents.includes(null) && "At least one was retracted"],
        ]),
        h("h2", {}, "Reports"),
        reports.length
          ? [plot("Utility over time", [series], [-1, -0.5, 0, 0.5, 1], signed),
             table(["Member", "Average gain", "Weight", "Framework", "Latest", "Note"], reports)]
          : empty("No other member has reported on it yet."),
        section("Cluster", shown.cluster),
        section("Parents", parents.filter(Boolean)),
        section("Related", shown.related),
      ];
    },
  };
}

export function shared(values, status) {
  return {
    top: [h("h1", {}, "Shared by this node"), h("p", { class: "soft" }, "Every lesson that has left this machine, newest first.")],
    load: () => listed({ author: status.id, order: "newest", folded: true, offset: values.offset }),
    draw: (units) =>
      units.length
        ? [units.slice(0, PAGE).map((each) => card(each, () => "this node", retractButton(each))), pager("shared", values, units)]
        : empty("This node has shared no lesson. `fedke learn --dry-run LOG` shows what it would."),
  };
}

export function review(_, status) {
  const approve = async (ids, lesson) => `Published ${count((await call("approve", { ids, lesson })).ids.length, "lesson")}.`;
  const actions = (each) => [
    action("Approve", () => approve([each.id]), "main"),
    action("Edit", () => editLesson(each, "Approve", (lesson) => approve([each.id], lesson))),
    action("Reject", () => call("reject", { ids: [each.id] }).then(() => "Rejected."), "bad"),
  ];
  const off = "Review is off, so lessons are published as they are learned. To turn it on, restart with `fedke start --review`.";
  return {
    top: [h("h1", {}, "Review"), h("p", { class: "soft" }, "These lessons stay on this machine until you approve them.")],
    load: () => call("pending", { limit: PAGE }),
    draw: (units) =>
      units.length ? units.map((each) => card(each, null, actions(each))) : empty(status.review ? "Nothing waits." : off),
  };
}
