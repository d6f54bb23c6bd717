// Lists that are longer than a page. The place in one is part of the address.

import { h, row } from "./dom.js";

export const PAGE = 25;

export function addressOf(page, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#/${page}${query && "?"}${query}`;
}

export function go(page, values = {}) {
  location.hash = addressOf(page, values);
}

export const offsetOf = (values) => Math.max(Number.parseInt(values.offset) || 0, 0);

/** One more than a page, which tells whether there is a next. */
export const pageOf = (values) => ({ offset: offsetOf(values), limit: PAGE + 1 });

/** Draws the `found` of `pageOf`, or `otherwise` if the whole list is empty. A page that has emptied gives way. */
export function paged(page, values, found, draw, otherwise) {
  const offset = offsetOf(values);
  if (found.length) return [found.slice(0, PAGE).map(draw), pager(page, values, found.length > PAGE)];
  if (!offset) return otherwise;
  location.replace(addressOf(page, { ...values, offset: offset > 4 * PAGE ? 0 : Math.max(offset - PAGE, 0) }));
  return [];
}

export function pager(page, values, hasNext) {
  const offset = offsetOf(values);
  const turn = (label, to, enabled) =>
    h("button", { type: "button", disabled: !enabled, click: () => go(page, { ...values, offset: to }) }, label);
  const buttons = [turn("Previous", Math.max(offset - PAGE, 0), offset > 0), turn("Next", offset + PAGE, hasNext)];
  return (offset > 0 || hasNext) && row(buttons, h("span", { class: "soft" }, `Page ${Math.ceil(offset / PAGE) + 1}`));
}
