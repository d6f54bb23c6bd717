// Calls to the node. The token arrives in the address's fragment, which a browser sends to no server.

const NO_ANSWER =
  "The node does not answer. This page comes back by itself once it runs. If it runs on another port, use `fedke ui`.";

/** Kept for this address and port, so that a bookmark and a new tab work too. */
export function takeToken() {
  const [, token] = location.hash.match(/^#token=([\w-]+)/) ?? [];
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", "#/pool");
  }
}

export async function call(verb, values = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/v1/${verb}`, { method: "POST", headers, body: JSON.stringify(values) }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.status === 401) throw new Error("Run `fedke ui` to open this page with the node's token.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

let acts = 0;
addEventListener("acted", () => acts++);

/** For a `load` that costs the node too much for every refresh. It runs again after a change, or `seconds`. */
export function sparingly(load, seconds = 30) {
  let last = {};
  return async (status) => {
    const state = [status.digest, status.units, status.pending, acts].join();
    if (last.state !== state || Date.now() > last.until) {
      last = { state, until: Date.now() + 1000 * seconds, value: await load(status) };
    }
    return last.value;
  };
}

export const heldAsRisky = sparingly(() => call("risky"));
export const flaggedLessons = sparingly(() => call("junk", { kinds: ["flagged"], limit: 200 }));
