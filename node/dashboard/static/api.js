// Calls to the node. The token arrives in the address's fragment, which a browser sends to no server.

export function takeToken() {
  const [, token] = location.hash.match(/^#token=([\w-]+)/) ?? [];
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", "#/pool");
  }
}

export async function call(verb, values = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`/v1/${verb}`, { method: "POST", headers, body: JSON.stringify(values) }).catch(() => {
    throw new Error("The node does not answer. Start it with `fedke start`, then run `fedke ui` again.");
  });
  if (response.status === 401) throw new Error("Run `fedke ui` to open this page with the node's token.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
