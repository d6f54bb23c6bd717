// Who the members are, and what this node's user may do among them.

export const shortId = (id) => `…${id.slice(-8)}`;

export const nameOf = (member) => member.name || (member.role === "founder" ? "the founder" : shortId(member.id));

export const isAdmin = (member) => member.standing === "active" && ["founder", "admin"].includes(member.role);

export function teamOf(everyone) {
  const you = everyone.find((member) => member.you);
  const names = Object.fromEntries(everyone.map((member) => [member.id, member.you ? "this node" : nameOf(member)]));
  const mayWrite = you.standing === "active";
  return {
    everyone,
    you,
    names,
    mayWrite,
    name: (id) => names[id] ?? shortId(id),
    mayRetract: (unit) => mayWrite && (unit.author === you.id || isAdmin(you)),
  };
}
