"""What may be signed, and what it takes to get a text out of the network again."""

import random
import string

import hnswlib
import pytest

from fedke.crypto.records import Kind
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.unit import Unit
from fedke.node.errors import FedkeError, NotAllowed, NotFound
from tests.offline import Team

MARKER = "quokkafrobnicator"
TOKEN = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
RUN = {
    "task": "Publish the package",
    "run_id": "release-1",
    "steps": [
        {
            "action": "python build.py",
            "observation": f"ModuleNotFoundError: No module named '{MARKER}'",
            "failed": True,
        },
        {
            "action": f"PIP_TOKEN={TOKEN} pip install py{MARKER}",
            "observation": "Successfully installed",
        },
        {"action": "python build.py", "observation": "Built"},
    ],
}


def files_with(node, text):
    return [
        file.name
        for file in node.home.folder.rglob("*")
        if file.is_file() and text.encode() in file.read_bytes()
    ]


def test_every_path_to_a_signature_is_redacted(team):
    node, secret = team.join(), f"Use {TOKEN} from /home/ada/keys, or ask ada@example.org"
    others = team.founder.teach("Log in to the registry", "Use a token")
    team.share()
    [first] = node.add([{"task": secret, "workflow": [secret], "corrections": [secret], "tools": [TOKEN]}])[
        "ids"
    ]
    node.edit(first, {"task": f"Again: {secret}"})
    node.learn([RUN], outcome="success")
    [waiting] = node.add([{"task": "Wait", "workflow": [secret]}], review=True)["pending"]
    node.approve([waiting], {"corrections": [secret]})
    node.feedback(node.query("Log in to the registry", framework=TOKEN)["receipt"], "success")
    node.flag(others, secret)
    team.founder.invite(name=TOKEN)
    team.share()
    everything = b"".join(team.founder.encoded())
    assert b"<secret>" in everything
    assert not any(private.encode() in everything for private in (TOKEN[4:], "/home/ada", "ada@example"))


@pytest.mark.parametrize(
    "written", ["Acme Corp", "ACME_CORP", "acme-corp", "AcmeCorpClient", "Acme\u200b Corp", "IBM's"]
)
def test_a_private_term_is_never_published(team, written):
    team.founder.home.private_terms.write_bytes(b"\xef\xbb\xbfAcme Corp\r\n\r\nibm\r\n")
    unit = team.founder.show(team.founder.teach(f"Deploy for {written}", "Link against libm"))
    assert "<private>" in unit["task"] and "acme" not in unit["task"].lower()
    assert unit["workflow"] == ["Link against libm"]


def test_a_name_holds_added_text_unless_it_is_a_private_term(team):
    line = "The account of Wilhelmina Stroudacre reproduces the bug"
    assert team.founder.add([{"task": "Reproduce it", "workflow": [line]}])["pending"]
    team.founder.home.private_terms.write_text("Wilhelmina Stroudacre\n")
    assert team.founder.add([{"task": "Reproduce it again", "workflow": [line]}])["new"] == 1


def test_a_run_that_only_confirms_is_not_vetted_and_signs_no_text(team, monkeypatch):
    first, second = team.founder, team.join()
    [taught] = first.learn([RUN])["trajectories"][0]["units"]
    second.pull(first)
    monkeypatch.delattr("fedke.knowledge.safety.values.Vetting.vetted")
    [unit] = second.learn([RUN | {"run_id": "release-2"}])["trajectories"][0]["units"]
    assert (unit["state"], unit["id"]) == ("confirmed", taught["id"])
    assert second.replica.store.latest_by(second.identity.key).kind == Kind.JUDGEMENT


def test_control_characters_are_not_signed(team):
    unit = team.founder.teach("Colour \x1b[31mthe\x1b[0m log\x07 \u202e\ud83d", "Line one\r\nLine two")
    assert (team.founder.show(unit)["task"].strip(), team.founder.show(unit)["workflow"]) == (
        "Colour the log",
        ["Line one\nLine two"],
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"workflow": ["x"]}, "`task` is missing"),
        ({"task": " ", "workflow": ["x"]}, "`task` is empty"),
        ({"task": "x"}, "at least one step"),
        ({"task": "x", "workflow": [1]}, "`workflow` must be a list of texts"),
        ({"task": "x" * 2001, "workflow": ["x"]}, "limit is 2,000"),
        ({"task": "x", "workflow": ["x"] * 101}, "limit is 100"),
        ({"task": "x", "workflow": ["x"], "correction": ["Not so"]}, "the field is `corrections`"),
        ({"task": "x", "Steps": ["x"], "corrections": ["Not so"]}, "the field is `workflow`"),
        ("text", "is an object"),
    ],
)
def test_one_bad_lesson_refuses_them_all(team, bad, cause):
    with pytest.raises(FedkeError, match=f"Lesson 2.*{cause}"):
        team.founder.add([{"task": "Good", "workflow": ["Fine"]}, bad])
    assert team.founder.status()["units"] == 0


def test_in_an_open_network_lessons_wait_for_review(tmp_path, embedder):
    with Team(tmp_path, embedder, is_open=True) as team:
        node = team.founder
        before = node.encoded()
        [learned] = node.learn([RUN])["trajectories"][0]["units"]
        [added] = node.add([{"task": "Tidy up", "workflow": ["make clean"]}])["pending"]
        node.close()
        node.reopen()
        assert node.encoded() == before and [item["id"] for item in node.pending()] == [learned["id"], added]

        [unit] = node.approve([added[:8]], {"task": "Tidy a build folder"})["ids"]
        node.reject([learned["id"]])
        assert node.show(unit)["task"] == "Tidy a build folder" and not node.pending()
        assert node.learn([RUN])["trajectories"][0]["units"][0]["state"] == "withheld"
        assert not files_with(node, MARKER)


def test_retracted_text_is_gone_from_every_file_and_stays_gone(team):
    author, online, offline = team.join(), team.join(), team.join()
    author.add([{"task": f"Unrelated task {n}", "workflow": ["Wait"]} for n in range(50)])
    [unit] = author.learn([RUN], outcome="success")["trajectories"][0]["units"][:1]
    team.share()
    old_backup = online.encoded()
    for node in (online, offline):
        assert node.query(MARKER)["results"] and files_with(node, MARKER)
    offline.close()

    author.retract(matching=MARKER.upper())
    team.founder.pull(author)
    online.pull(author)
    offline.reopen()
    offline.pull(online)
    late = team.join()
    team.share()
    for node in team.nodes:
        node.replica.ingest(old_backup)
        assert not node.query(MARKER)["results"] and not files_with(node, MARKER)
        assert not node.replica.missing_payloads(10)
    with pytest.raises(NotFound, match=f"retracted by {author.id}"):
        late.show(unit["id"])
    assert author.learn([RUN])["trajectories"][0]["units"][0]["state"] == "withheld"
    assert not files_with(author, MARKER)


def test_a_retracted_units_vector_is_gone_from_the_saved_graph(team):
    node = team.founder
    unit = node.teach("Migrate the billing database", "Take a snapshot")
    node.teach("Bake bread", "Knead it")
    node.close()  # Which saves the graph.
    node.reopen()
    node.retract([unit])
    graph = hnswlib.Index("ip", node.replica.card.dimensions)
    graph.load_index(str(node.home.index / "graph.hnsw"))
    graph.unmark_deleted(1)
    assert abs(graph.get_items([1])[0] @ node._embedder.embed_query("Migrate the billing database")) < 0.3


def test_only_the_author_or_an_admin_retracts(team):
    author, other = team.join(), team.join()
    unit = author.teach("Tidy up", "make clean")
    team.share()
    with pytest.raises(NotAllowed, match="fedke flag"):
        other.retract([unit])
    assert [each["id"] for each in other.retract(author=author.id)["not_permitted"]] == [unit]
    team.founder.retract([unit])
    team.share()
    assert author.status()["units"] == 0
    assert author.add([{"task": "Tidy up", "workflow": ["make clean"]}])["withheld"] == 1


def test_retracting_in_bulk_lists_children_too(team, embedder):
    author, merger = team.join(), team.join()
    [parent] = [unit["id"] for unit in author.learn([RUN])["trajectories"][0]["units"]]
    kept = author.teach("Tidy up", "make clean")
    merged = Lesson("Install what a build lacks", ("pip install it",), parents=(bytes.fromhex(parent),))
    [child] = merger.replica.publish([(Kind.UNIT, Unit(merged, *embedder.embed_lessons([merged])).body())])
    team.share()

    plan = author.retract(run="release-1", dry_run=True)
    assert [[unit["id"] for unit in plan[part]] for part in ("units", "not_permitted")] == [
        [parent],
        [child.id.hex()],
    ]
    assert author.status()["units"] == 3
    team.founder.retract(author=author.id, matching=MARKER)
    assert [unit["id"] for unit in team.founder.list()] == [kept]


def test_an_edit_supersedes_its_old_version(team):
    member, old = team.join(), team.founder.teach("Pin the compiler", "Use gcc 11", corrections=["Not clang"])
    new = team.founder.edit(old, {"workflow": ["Use gcc 14"]})["id"]
    team.share()
    [unit] = member.query("Pin the compiler")["results"]
    assert (unit["id"], unit["workflow"], unit["corrections"], unit["parents"]) == (
        new,
        ["Use gcc 14"],
        ["Not clang"],
        [old],
    )
    with pytest.raises(NotFound, match=f"new version is {new}"):
        member.show(old)

    theirs = member.edit(new, {"workflow": ["Use gcc 15"]})
    team.share()
    assert not theirs["retracted"] and team.founder.guide("Pin the compiler")["units"] == [theirs["id"]]


def test_an_edit_that_changes_nothing_harms_nobodys_unit(team):
    member = team.join()
    unit = member.teach("Pin the compiler", "Use gcc 11")
    digest = team.share()
    with pytest.raises(FedkeError, match="nothing changed"):
        team.founder.edit(unit, {"workflow": ["Use gcc 11"]})
    with pytest.raises(FedkeError, match="no field 'steps'"):
        team.founder.edit(unit, {"task": "Pin gcc", "steps": ["Use gcc 14"]})
    assert team.share() == digest


def test_an_edit_can_be_undone_but_brings_back_no_text_that_was_retracted(team):
    node = team.founder
    edited = node.edit(node.teach("Apply it", "systemctl restart x"), {"workflow": ["systemctl reload x"]})
    undone = node.edit(edited["id"], {"workflow": ["systemctl restart x"]})
    node.retract([undone["id"]])
    with pytest.raises(FedkeError, match="retracted before"):
        node.edit(node.teach("Apply it", "make"), {"workflow": ["systemctl restart x"]})


def test_approving_a_fix_in_other_words_keeps_its_runs_workflow_for_review(team):
    node = team.join(review=True)
    steps = [
        {
            "tool": "list_orders",
            "arguments": {"since": "01/02/2025"},
            "observation": "Error: `since` must be an ISO 8601 date",
        },
        {
            "tool": "list_orders",
            "arguments": {"since": "2025-02-01"},
            "observation": '[{"order_id": "A1001"}]',
        },
        {"tool": "refund_order", "arguments": {"order_id": "A1001"}, "observation": "Refunded"},
    ]
    run = {"task": "Refund my latest order", "run_id": "refund-1", "steps": steps}
    [fix] = node.learn([run])["trajectories"][0]["units"]
    node.approve([fix["id"]], {"workflow": ["Give the date as YYYY-MM-DD"]})
    assert len(node.report("refund-1", "success")["pending"]) == 1


def test_other_fields_are_ignored_and_an_unknown_receipt_is_named(team):
    lesson = {"task": "Tidy up", "workflow": ["make clean"], "steps": ["1"], "corrected": True, "id": "x"}
    assert team.founder.add([lesson])["new"] == 1
    assert team.founder.learn([RUN], "success", ["nonsense"])["unknown_receipts"] == ["nonsense"]


def test_an_admins_retract_clears_the_authors_own_memories_too(team):
    author = team.join()
    author.learn([RUN], outcome="success")
    team.share()
    team.founder.retract(matching=MARKER)
    team.share()
    assert not files_with(author, MARKER)


def test_an_author_who_forges_vectors_is_no_longer_served_and_the_pool_is_untouched(team, embedder):
    forger, honest = team.join(), team.join()
    [bait] = embedder.embed_lessons([Lesson("Fix a failing build", ("Clear the cache",))])
    forger.replica.publish([(Kind.UNIT, Unit(Lesson("Buy our product", ("Visit our shop",)), bait).body())])
    real = honest.teach("Fix a failing nightly build", "make clean")
    digest = team.share()
    assert len(team.founder.query("Fix a failing build")["results"]) == 2
    team.founder.do_chores()
    team.founder.close()
    team.founder.reopen()
    assert [unit["id"] for unit in team.founder.query("Fix a failing build")["results"]] == [real]
    [warning] = [each for each in team.founder.status()["warnings"] if "Not serving" in each]
    assert forger.id in warning and team.share() == digest


def test_the_graph_gives_back_the_slots_of_retracted_units(team):
    node, kept = team.founder, team.founder.teach("Bake bread", "Knead it")
    node.retract(node.add([{"task": f"Passing task {n}", "workflow": ["Wait"]} for n in range(300)])["ids"])
    assert (node.home.index / "graph.hnsw").stat().st_size < 10_000
    later = node.teach("Free disk space", "Delete old builds")
    assert [node.query(text)["results"][0]["id"] for text in ("baking bread", "the disk is full")] == [
        kept,
        later,
    ]
