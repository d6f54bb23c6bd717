"""What an agent waits for does not grow with other repositories' lessons. It counts SQLite's steps."""

from dataclasses import replace

from fedke.knowledge.index.cued import OF_REPOSITORY, RULE
from fedke.knowledge.matching.actions import action_handles
from fedke.knowledge.model.lesson import Cues, Lesson
from fedke.knowledge.model.scope import Place, Scope
from fedke.knowledge.model.unit import Unit

LESSON = Lesson("Add a dependency", ("Run `pnpm add`",), kind="rule", when=Cues(("npm install",)))


def steps_of(catalogue, work):
    steps = []
    with catalogue._db.read() as db:  # The one idle connection, which `work` then takes.
        db.set_progress_handler(lambda: steps.append(1), 1)
    work()
    db.set_progress_handler(None, 0)
    return len(steps)


def test_cues_briefs_and_search_read_only_the_callers_repository(team, embedder):
    node, [vectors] = team.founder, embedder.embed_lessons([LESSON])
    catalogue, names = node.replica.catalogue, [f"example.org/acme/{number}" for number in range(300)]
    place = Place((names[0],)).hashed(node.replica.membership.id)

    def publish(repositories):
        for_each = [Scope(name, (name,)).hashed(node.replica.membership.id) for name in repositories]
        units = [Unit(replace(LESSON, scope=scope), vectors) for scope in for_each]
        node.replica.publish((unit.kind, unit.body()) for unit in units)

    def look_up():
        for handles in (action_handles(LESSON.when), [RULE], [OF_REPOSITORY]):
            assert [entry.lesson.scope.repo for entry in catalogue.cued(handles, place)] == names[:1]
        assert len(node.query(LESSON.task, place={"repository": names[:1]})["results"]) == 1

    publish(names[:3])
    few = steps_of(catalogue, look_up)
    publish(names[3:])
    assert 0 < steps_of(catalogue, look_up) <= 1.1 * few
