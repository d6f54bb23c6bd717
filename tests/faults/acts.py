"""What a simulated peer may do, judging only by the records that it holds."""

from dataclasses import replace

from fedke.crypto.authority import Retract
from fedke.crypto.records import Kind
from fedke.knowledge.pool.judgements import Judgement
from fedke.knowledge.pool.utility import ONE, Report
from tests.history import live_units


def publish(node, chance, units):
    unit = chance.choice(units)
    unit = replace(unit, lesson=replace(unit.lesson, verified=chance.random() < 0.3))
    node.replica.publish([(unit.kind, unit.body())])


def report(node, chance, _):
    if live := live_units(node.replica):
        average = round(chance.choice([-1, -0.2, 0.5, 0.5, 1]) * ONE)
        voice = Report(
            chance.choice(live).id, average, chance.randrange(5), chance.choice("ab"), chance.randrange(3)
        )
        node.replica.publish([(Kind.FEEDBACK, voice.body())])


def judge(node, chance, _):
    if len(live := live_units(node.replica)) > 1:
        old, new = chance.sample(live, 2)
        said = Judgement(chance.choice(["refines", "supersedes"]), old.id, new.id)
        node.replica.publish([(Kind.JUDGEMENT, said.body())])


def take_back(node, chance, _):
    if own := node.replica.store.ids_by(node.identity.key, [Kind.JUDGEMENT]):
        [record] = node.replica.store.get([chance.choice(own)])
        node.replica.publish([(Kind.RETRACT, Retract(record).body())])


def mark(node, *_):
    node.replica.mark_rule()


def retract(node, chance, _):
    if live := live_units(node.replica):
        node.retract([chance.choice(live).id.hex()])


def grant(node, chance, _):
    if others := [member for member in node.members() if not member["you"]]:
        member = chance.choice(others)
        node.admin(member["id"], remove=member["role"] == "admin")


def revoke(node, chance, _):
    node.revoke(chance.choice(node.members())["id"], compromised=chance.random() < 0.4)


def settle_constants(node, chance, _):
    node.settings(similarity=chance.choice([0.6, 0.75, 0.9]), rate=chance.choice([0.1, 0.5]))


# Anyone tries any of these, and the node's own verbs refuse what its view does not allow.
ACTS = {
    publish: 40,
    report: 20,
    judge: 16,
    take_back: 3,
    mark: 3,
    retract: 14,
    grant: 28,
    revoke: 3,
    settle_constants: 3,
}
