// Buttons and dialogs that change something.

import { bullets, fill, h, prose, row } from "./dom.js";

/** What a dialog's `submit` returns to keep the dialog, and what was typed in it. */
export const STAY = Symbol("stay");

let noticeTimer;

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.togglePopover(false); // Shown afresh, it comes above a dialog that has opened since.
  notice.togglePopover(true);
  fill(notice, prose(text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), 8000);
}

// The second half of a double click lands on whatever the first half put under the pointer.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button:not(.repeats)")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

/** A button whose action reports what it did, or why it failed, and then has the page read its data again. */
export function action(label, act, kind = "") {
  let busy = false;
  async function click() {
    if (busy) return;
    busy = true;
    try {
      const done = await act();
      if (done) notify(done);
    } catch (error) {
      notify(error.message);
    }
    busy = false;
    dispatchEvent(new Event("acted"));
  }
  return h("button", { type: "button", class: kind, click }, label);
}

/**
 * Asks in a dialog, and resolves to what `submit` makes of its fields, or to undefined if it is closed.
 * If `submit` fails, the dialog stays open and keeps what was typed.
 */
export function ask(title, body, verb, submit, { kind = "main", leave = "Cancel" } = {}) {
  return new Promise((resolve) => {
    const problem = h("p", { class: "bad", role: "alert" });
    let answer;
    async function submitted(event) {
      event.preventDefault();
      // While the node works, it is too late to cancel.
      confirm.disabled = cancel.disabled = true;
      fill(problem);
      try {
        const result = await submit(Object.fromEntries(new FormData(form)));
        if (result !== STAY) {
          answer = result;
          dialog.close();
        }
      } catch (error) {
        fill(problem, prose(error.message));
      }
      confirm.disabled = cancel.disabled = false;
    }
    const cancel = h("button", { type: "button", click: () => dialog.close() }, leave);
    const confirm = h("button", { class: kind }, verb);
    const form = h("form", { submit: submitted }, h("h2", {}, title), body, h("footer", {}, problem, row(leave && cancel, confirm)));
    const dialog = h("dialog", {
      "aria-label": title,
      cancel: (event) => cancel.disabled && event.preventDefault(),
      close: () => (dialog.remove(), resolve(answer)),
    }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** What an action will do, in the node's own sentences. */
export const consequences = (sentences) =>
  sentences.length === 1 ? h("p", {}, prose(sentences[0])) : bullets(sentences.map(prose));
