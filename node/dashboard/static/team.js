// Who the members are, and how this node stands to them and their lessons.

export const shortId = (id) => `…${id.slice(-8)}`;

export const nameOf = (member) => member.name || (member.role === "founder" ? "the founder" : shortId(member.id));

export const isAdmin = (member) => member.standing === "active" && ["founder", "admin"].includes(member.role);

/** `held` are the ids of the published lessons that this node keeps from its agents, as they look risky. */
export function teamOf(everyone, held, flagged) {
  const you = everyone.find((member) => member.you);
  const names = Object.fromEntries(everyone.map((member) => [member.id, member.you ? "this node" : nameOf(member)]));
  const mayWrite = you.standing === "active";
  return {
    everyone,
    you,
    names,
    held,
    flagged,
    mayWrite,
    name: (id) => names[id] ?? shortId(id),
    isHeld: (unit) => unit.held ?? held.includes(unit.id),
    isFlagged: (unit) => flagged.includes(unit.id),
    mayRetract: (unit) => mayWrite && (unit.author === you.id || isAdmin(you)),
  };
}
