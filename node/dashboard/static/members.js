// The page about who belongs, who is connected, and who agrees.

import { call } from "./api.js";
import { action, ask, count, day, facts, field, h, notify, select, table } from "./dom.js";
import { shortId } from "./units.js";

async function invite() {
  const body = [
    field("Name of the seat, which every member sees", h("input", { name: "name", maxlength: 100 })),
    field("For", select("uses", [["1", "one node"], ["0", "a fleet, which shares one voice"]])),
    field("Expires in", select("expires", [["3600", "an hour"], ["604800", "a week"], ["2592000", "30 days"]], "604800")),
  ];
  const made = await ask("Invite", body, "Make a ticket", (values) => call("invite", values));
  if (!made) return;
  const command = `fedke start --detach --bootstrap ${made.ticket}`;
  const shown = field("The other machine runs this. Pass it on as you would a password.", h("textarea", { readonly: true, rows: 8 }, command));
  await ask("Ticket", shown, "Copy", () => navigator.clipboard.writeText(command).then(() => notify("Copied.")));
}

function revoke(member) {
  const why = select("compromised", [["false", "It left: what this node has seen from it still counts"], ["true", "It was compromised: nothing that it wrote counts"]]);
  return ask(`Revoke ${member.name || shortId(member.id)}?`, [h("p", {}, "Every node on its seat is dropped."), field("Why", why)],
    "Revoke", ({ compromised }) => call("revoke", { id: member.id, compromised }).then(() => "Revoked."), "bad");
}

function link(member) {
  if (member.you) return "this node";
  if (member.state !== "active") return h("span", { class: "bad" }, member.state);
  if (member.must_upgrade) return h("span", { class: member.connected ? "bad" : "soft" }, "must upgrade");
  if (member.differs) return h("span", { class: "bad" }, "another pool");
  if (!member.connected) return h("span", { class: "soft" }, "not connected");
  if (member.in_sync) return h("span", { class: "good" }, "in sync");
  return h("span", { class: "other" }, `syncing, ${count(member.records_pulled, "record")} fetched`);
}

export function members() {
  return {
    top: h("h1", {}, "Members"),
    load: async ({ digest, network, open, addresses }) => ({ everyone: await call("members"), digest, network, open, addresses }),
    draw({ everyone, digest, network, open, addresses }) {
      const { role } = everyone.find((member) => member.you);
      const mayRevoke = (member) => member.state === "active" && !member.you &&
        (role === "founder" || (role === "admin" && !["founder", "admin"].includes(member.role)));
      const rows = everyone.map((member) => [
        [member.name && `${member.name} `, h("code", { title: member.id }, shortId(member.id))], link(member), member.role,
        member.units.toLocaleString("en"), day(member.joined), mayRevoke(member) && action("Revoke", () => revoke(member), "bad"),
      ]);
      return [
        facts([
          [open ? "Open network" : "Private network", h("code", {}, network)],
          ["Digest", h("code", {}, digest)],
          ["Addresses", addresses.map((address) => h("div", {}, h("code", {}, address)))],
        ]),
        table(["Node", "Link", "Role", "Units", "Joined", "Actions"], rows),
        h("div", { class: "row" },
          ["founder", "admin"].includes(role) ? action("Invite", invite, "main") : h("span", { class: "soft" }, "Only the founder and admins can invite.")),
      ];
    },
  };
}
