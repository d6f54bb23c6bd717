// The pages that list published lessons: the whole pool, and what this node shared.

import { call, sparingly } from "./api.js";
import { card } from "./card.js";
import { retractButton, writeButton } from "./changing.js";
import { empty, field, h, note, select, verbatim } from "./dom.js";
import { go, paged, pageOf } from "./paging.js";

const FILTERS = ["words", "repo", "kind", "framework", "author", "rating", "order"];

function submit(event) {
  event.preventDefault();
  go("pool", Object.fromEntries(new FormData(event.currentTarget)));
}

/** Not an <input>, which would join the lines of a pasted traceback. */
function searchForm(search = "") {
  function keydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const box = h("textarea", { name: "search", role: "searchbox", rows: 1, keydown, placeholder: "A task, or an error  ( / )" }, search);
  return h("form", { class: "row", role: "search", submit },
    field("Search every repository", box, true), h("button", { class: "main" }, "Search"));
}

function filterForm(filters, { repositories, frameworks }, team) {
  const choice = (label, name, none, options) => field(label, select(name, [["", none], ...options], filters[name]));
  const plain = (values) => values.map((value) => [value, value]);
  const authors = team.everyone.filter((member) => member.units).map(({ id }) => [id, team.name(id)]);
  const framework = h("input", { name: "framework", value: filters.framework, list: "frameworks" });
  const change = (event) => event.target.matches("select") && event.currentTarget.requestSubmit();
  const form = h("form", { class: "filters", "aria-label": "Filters", submit, change },
    choice("Repository", "repo", "all", repositories.map(({ id, name, units }) => [id, `${name} (${units.toLocaleString("en")})`])),
    choice("Kind", "kind", "any", plain(["rule", "fix", "workflow"])),
    choice("Author", "author", "anyone", authors),
    choice("Rating", "rating", "any", plain(["helpful", "unrated", "harmful"])),
    choice("Order", "order", "best first", [["newest", "newest first"]]),
    field("Framework", framework),
    h("datalist", { id: "frameworks" }, frameworks.map((value) => h("option", { value }))),
    field("With the words", h("input", { name: "words", value: filters.words })),
    h("button", {}, "Filter"));
  // In a narrow window they would fill the first screen.
  const open = Object.keys(filters).length > 0 || matchMedia("(min-width: 48rem)").matches;
  return h("details", { open }, h("summary", {}, "Filters"), form);
}

const heading = (team, repo) => h("div", { class: "title" }, h("h1", {}, "Pool"), writeButton({ scope: { repo } }, team));

function searchResults(text, team) {
  return {
    top: [heading(team), searchForm(text)],
    // The node stores a receipt for each query, so a search is repeated only when the pool has changed.
    load: sparingly(() => call("query", { text, k: 10, place: { everywhere: true } }), Infinity),
    draw({ results, withdrawn }, { team }) {
      const explained = (unit) => card(unit, team, { more: h("p", { class: "bad" }, verbatim(`Withdrawn because ${unit.reason}.`)) });
      const cards = (near) => results.filter((unit) => unit.near === near).map((unit) => card(unit, team));
      const [matching, near] = [cards(false), cards(true)];
      return [
        matching.length ? matching : empty("No lesson in service matches, so an agent would get no guidance."),
        withdrawn.length > 0 && [h("h2", {}, "Withdrawn"), withdrawn.map(explained)],
        near.length > 0 && [h("h2", {}, "Near matches"), note("These only resemble it, so an agent would not be told them."), near],
        h("p", { class: "soft" }, h("a", { href: "#/pool" }, "Show every lesson")),
      ];
    },
  };
}

export async function pool(values, { team }) {
  if (values.search?.trim()) return searchResults(values.search, team);
  const filters = Object.fromEntries(Object.entries(values).filter(([name]) => FILTERS.includes(name)));
  const facets = await call("facets");
  const none = Object.keys(filters).length
    ? "No lesson passes these filters."
    : "The pool is empty. Run `fedke learn` on an agent's logs, or write a lesson.";
  return {
    top: [heading(team, facets.repositories.find(({ id }) => id === filters.repo)?.name), searchForm(), filterForm(filters, facets, team)],
    load: () => call("list", { ...filters, ...pageOf(values) }),
    draw: (units, { team }) => paged("pool", values, units, (unit) => card(unit, team), empty(none)),
  };
}

export function shared(values, { id }) {
  const none = "This node has shared no lesson. `fedke learn --dry-run LOG` shows what it would.";
  return {
    top: [h("h1", {}, "Shared by this node"), note("Every lesson that this node has published to the team, newest first.")],
    load: () => call("list", { author: id, order: "newest", folded: true, ...pageOf(values) }),
    draw: (units, { team }) =>
      paged("shared", values, units, (unit) => card(unit, team, { actions: [retractButton(unit, team)] }), empty(none)),
  };
}
