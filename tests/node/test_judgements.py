import random

from fedke.crypto.records import Kind
from fedke.knowledge.pool.judgements import Judgement


def supersede(node, old, new):
    judgement = Judgement("supersedes", bytes.fromhex(old), bytes.fromhex(new))
    return node.replica.publish([(Kind.JUDGEMENT, judgement.body())])[0].id.hex()


def shown(team):
    team.share()
    return {unit["id"] for unit in team.founder.list()}


def test_one_seat_cannot_bury_anothers_lesson_and_two_can(team):
    author, rival, second = team.join(), team.join(), team.join()
    old, new = author.teach("Deploy", "Use the blue cluster"), rival.teach("Deploy", "Use the green cluster")
    for _ in range(3):
        supersede(rival, old, new)

    assert shown(team) == {old, new}
    text = author.guide("Deploy")["text"]
    assert text.index("green") < text.index("blue") < text.index("A newer lesson disagrees")

    agreement = supersede(second, old, new)
    assert shown(team) == {new}
    assert "blue" not in author.guide("Deploy")["text"]
    assert author.show(old)["replaced_by"] == new

    second.retract([agreement])
    assert shown(team) == {old, new}


def test_a_refinement_is_no_disagreement_and_guidance_names_its_latest_version(team):
    author, other = team.join(), team.join()
    old = author.teach("Deploy", "Use the blue cluster")
    newer, newest = (other.teach("Deploy", f"Use the blue cluster, {when}") for when in ("early", "by noon"))
    for unit, by in ((old, newer), (newer, newest)):
        other.replica.publish(
            [(Kind.JUDGEMENT, Judgement("refines", *map(bytes.fromhex, (unit, by))).body())]
        )
    assert shown(team) == {old, newest}
    assert f"A newer lesson adds to it: {newest[:8]}" in author.guide("Deploy")["text"]


def test_its_author_or_an_admin_replaces_it_alone_until_the_newer_goes(team):
    member = team.join()
    one, two, new = (member.teach("Deploy", f"Use cluster {n}") for n in range(3))
    supersede(member, one, new)
    supersede(team.founder, two, new)

    assert shown(team) == {new}
    member.retract([new])
    assert shown(team) == {one, two}


def test_a_chain_hides_one_link_and_a_cycle_or_another_scope_nothing(team):
    node = team.founder
    a, b, c, x, y, wide = (node.teach("Deploy", f"Use cluster {n}") for n in range(6))
    [narrow] = node.add([{"task": "Deploy", "workflow": ["Use mine"], "scope": {"os": "linux"}}])["ids"]
    for old, new in ((a, b), (b, c), (x, y), (y, x), (wide, narrow)):
        supersede(node, old, new)

    assert shown(team) == {a, c, x, y, wide, narrow}


def test_any_order_of_arrival_gives_one_pool(team):
    chance = random.Random(7)
    writers, readers = [team.founder, team.join(), team.join()], [team.join() for _ in range(3)]
    units = [chance.choice(writers).teach("Deploy", f"Use cluster {n}") for n in range(10)]
    for _ in range(14):
        supersede(chance.choice(writers), *chance.sample(units, 2))
    team.founder.pull(*writers[1:])
    assert len(team.founder.list()) < len(units)

    for reader in readers:
        records = team.founder.encoded()
        for record in chance.sample(records, len(records)):
            reader.replica.ingest([record])

    assert {reader.status()["digest"] for reader in readers} == {team.founder.status()["digest"]}
