// The page about who belongs, who is connected, and which tickets are still open.

import { action, ask, consequences } from "./acting.js";
import { call } from "./api.js";
import { code, count, day, facts, field, fill, h, minute, note, select, table } from "./dom.js";
import { isAdmin, nameOf, shortId } from "./team.js";

const REASONS = [["false", "It is leaving the team"], ["true", "It was compromised"]];

async function invite(addresses) {
  const body = [
    field("Name of the seat, which every member sees", h("input", { name: "name", maxlength: 100 })),
    field("For", select("uses", [["1", "one node"], ["0", "a fleet, which shares one voice"]])),
    field("Expires in", select("expires", [["3600", "an hour"], ["604800", "a week"], ["2592000", "30 days"]], "604800")),
  ];
  const make = async (values) => ({ ...(await call("invite", values)), isFleet: values.uses === "0" });
  const made = await ask("Invite", body, "Make a ticket", make);
  return made && showTicket(made, addresses);
}

async function showTicket({ ticket, seat, expires, isFleet }, addresses) {
  const command = isFleet ? `fedke start --detach --bootstrap ${ticket}` : `fedke setup ${ticket}`;
  const who = isFleet ? "Each machine runs this." : "Your teammate runs this in a repository.";
  const isUnreachable = addresses.every((address) => /^\/ip4\/127\.|^\/ip6\/::1\//.test(address));
  const body = [
    field(`${who} Pass it on as you would a password.`, h("textarea", { readonly: true, class: "ticket" }, command)),
    action("Copy", () => navigator.clipboard.writeText(command).then(() => "Copied."), "main"),
    note(`It is shown only now, and is valid until ${minute(expires)} unless you withdraw it.`),
    !isFleet && note("On a server, put `start --detach --bootstrap` in place of `setup`."),
    isUnreachable && h("p", { class: "other" }, "No other machine can reach this node: its only address is loopback."),
  ];
  const withdrawn = await ask("Ticket", body, "Withdraw it", () => revoke({ id: seat }), { kind: "bad", leave: "Keep it" });
  return withdrawn ?? "The ticket is valid. It is listed under Open tickets.";
}

const revoke = async (values) => `Closed the seat. ${(await call("revoke", values)).consequences.join(" ")}`;

async function askToRevoke([member]) {
  const plan = (compromised) => call("revoke", { id: member.id, compromised, dry_run: true });
  const plans = { false: await plan(false), true: await plan(true) };
  const why = select("compromised", REASONS);
  const preview = h("div", { "aria-live": "polite" }, consequences(plans.false.consequences));
  why.addEventListener("change", () => fill(preview, consequences(plans[why.value].consequences)));
  const done = await ask(`Revoke ${nameOf(member)}?`, [field("Why", why), preview], "Revoke",
    ({ compromised }) => call("revoke", { id: member.id, compromised }), { kind: "bad" });
  // The node synced first, so it knows more now. A warning that lessons may be left out needs time to be read.
  if (done && !done.complete && why.value === "false") {
    return ask("Closed the seat", consequences(done.consequences), "OK", () => {}, { leave: null });
  }
  return done && `Closed the seat. ${done.consequences.join(" ")}`;
}

async function askToWithdraw({ seat, name }) {
  const plan = await call("revoke", { id: seat, dry_run: true });
  const title = `Withdraw the ticket${name && ` for ${name}`}?`;
  return ask(title, consequences(plan.consequences), "Withdraw", () => revoke({ id: seat }), { kind: "bad" });
}

function adminButton(member) {
  const remove = member.role === "admin";
  const [verb, title, effect] = remove
    ? ["Remove as admin", `Remove ${nameOf(member)} as an admin?`, "It stays a member, and what it did as an admin stands."]
    : ["Make admin", `Make ${nameOf(member)} an admin?`, "It can then invite and revoke members, retract any lesson, and approve risky advice for the team."];
  const change = () => call("admin", { id: member.id, remove }).then(() => `${nameOf(member)} is now ${remove ? "a member" : "an admin"}.`);
  return action(verb, () => ask(title, h("p", {}, effect), verb, change));
}

/** `nodes` share a seat, as a fleet's do. */
function standing(nodes) {
  const words = ({ link, standing }) => link || standing;
  const tone = (member) => {
    if (member.standing.startsWith("removed") || member.differs || (member.must_upgrade && member.connected)) return "bad";
    return member.in_sync ? "good" : member.connected ? "other" : "soft";
  };
  return [...Map.groupBy(nodes, words)].map(([text, alike]) =>
    h("div", { class: tone(alike[0]) }, nodes.length > 1 ? `${count(alike.length, "node")}: ${text}` : text));
}

function seatRow(nodes, you) {
  const [first] = nodes;
  const active = nodes.filter((member) => member.state === "active");
  const isOutranked = you.role === "founder" || !nodes.some(({ role }) => ["founder", "admin"].includes(role));
  const mayRevoke = isAdmin(you) && isOutranked && active.length > 0 && !nodes.some((member) => member.you);
  const mayName = you.role === "founder" && nodes.length === 1 && first.standing === "active" && first.seat && !first.you;
  const label = active.length > 1 ? `Revoke ${count(active.length, "node")}` : "Revoke";
  const name = first.name || (first.role === "founder" && nameOf(first));
  return [
    [name, name && " ", nodes.length > 1 ? h("span", { class: "soft" }, "a fleet") : h("code", { class: "id", title: first.id }, shortId(first.id))],
    standing(nodes),
    [...new Set(nodes.map(({ role }) => role))].join(", "),
    nodes.reduce((sum, { units }) => sum + units, 0).toLocaleString("en"),
    day(first.joined),
    [mayName && adminButton(first), mayRevoke && action(label, () => askToRevoke(active), "bad")],
  ];
}

function openTickets(tickets, team) {
  const ticketRow = (ticket) => [
    ticket.name || h("span", { class: "soft" }, "no name"),
    team.name(ticket.by),
    `${ticket.used} of ${ticket.uses || "any number"}`,
    ticket.expires ? minute(ticket.expires) : "never",
    isAdmin(team.you) && action("Withdraw", () => askToWithdraw(ticket), "bad"),
  ];
  return h("section", { "aria-label": "Open tickets" },
    h("h2", {}, "Open tickets"),
    tickets.length ? table(["For", "Made by", "Used", "Expires", ""], tickets.map(ticketRow)) : note("No ticket is open."));
}

export function members() {
  return {
    load: async ({ team, digest, network, open, addresses }) =>
      ({ everyone: team.everyone, tickets: await call("tickets"), digest, network, open, addresses }),
    draw({ everyone, tickets, digest, network, open, addresses }, { team }) {
      const seats = [...Map.groupBy(everyone, (member) => member.seat ?? member.id).values()];
      return [
        h("div", { class: "title" }, h("h1", {}, "Members"), isAdmin(team.you) && action("Invite", () => invite(addresses), "main")),
        h("section", { "aria-label": "Members" },
          table(["Member", "State", "Role", "Lessons", "Joined", ""], seats.map((nodes) => seatRow(nodes, team.you)))),
        !isAdmin(team.you) && note("Only the founder and admins can invite and revoke."),
        openTickets(tickets, team),
        h("h2", {}, "This node"),
        facts([
          [open ? "Open network" : "Private network", code(network)],
          ["Digest", code(digest)],
          ["Addresses", addresses.map((address) => h("div", {}, code(address)))],
        ]),
      ];
    },
  };
}
