"""Pins pool rule 2. If a digest here changes, so has the rule: released peers would compute another pool.

Nothing of the rule builds these records. Bodies are written out, and keys, salts and vectors come from SHAKE.
"""

from hashlib import shake_256
from itertools import count
from unittest.mock import patch

import numpy as np
import pytest

from tests.history import Author, close_replica, live_units, open_replica
from tests.naive import naive_digest

DIMENSIONS = 384
SPELLINGS = [
    *("Restart one worker", "restart  one worker.", "Restart every worker", "Restart one Worker"),
    *("Don't use `npm`", "don’t use `npm`.", "`cd ..`", "cd ..", "cd .", 'cut -d "  "', 'cut -d " "'),
    *("Rscript build.R", "rscript build.R", "a:\n  b", "a:\r\n  b", "a:\n b", "Écrire", "écrire"),
]


def noise(name):
    return np.frombuffer(shake_256(name.encode()).digest(DIMENSIONS), np.int8).astype(int)


def vector(centre, name, spread):
    """`spread` tenths of it are its own."""
    return (((10 - spread) * noise(centre) + spread * noise(name)) // 10).astype(np.int8).tobytes()


def unit(task, steps, task_vector, line_vectors, **more):
    signs = [np.packbits(np.frombuffer(line, np.int8) > 0).tobytes() for line in line_vectors]
    body = {"task": task, "workflow": steps, "corrections": [], "framework": "", "tools": [], "parents": []}
    return body | {"verified": False, "vectors": [task_vector, line_vectors[-1], signs]} | more


def plain(step, **more):
    return unit("Clear a queue", [step], vector("queue", "", 0), [vector(step, "", 0)], **more)


def spellings(founder):
    for step in SPELLINGS:
        founder.write("unit", plain(step))
    cues = {"commands": ["npm install"], "paths": [], "errors": [], "forbids": True}
    for more in ({"kind": "rule"}, {"kind": "fix", "why": "It hangs"}, {"when": cues}):
        founder.write("unit", plain(SPELLINGS[0], **more))
    for scope in ({"os": "linux"}, {"os": "linux", "repo": "web"}, {"packages": {"vite": ">=5"}}):
        founder.write("scoped unit", plain(SPELLINGS[0], scope=scope), critical=True)


def clusters(founder):
    """Enough situations to split the blocks, with many pairs at the edge of each bound."""
    for number in range(400):
        task = vector(f"task {number % 5}", f"task of {number}", 2 + number % 3)
        lines = [vector("opening", "", 0)] * (number % 4 * (number % 7 < 4))
        lines.append(vector(f"advice {number % 10}", f"advice of {number}", 2 + number % 11 // 3))
        founder.write("unit", unit(f"Task {number}", ["Step"] * len(lines), task, lines))


def scores(founder):
    members = [founder.invite() for _ in range(3)]
    units = [founder.write("unit", plain(step, verified=step < "b")).id for step in "aabcde"]
    for number in range(12):
        report = {"unit": units[1 + number % 4], "average": 700_001 - 130_000 * number, "round": number % 5}
        members[number % 3].write("feedback", report | {"framework": "x", "task_kind": number, "note": ""})
    for member in (founder, *members[:2]):
        judge(member, "confirms", units[5], repository="#web", framework="y")


def judgements(founder):
    author, one, other = (founder.invite() for _ in range(3))
    a, b, c, d, e, f, g, h = (author.write("unit", plain(step)).id for step in "abcdefgh")
    for signer, old, new in [(author, a, b), (founder, b, c), (one, d, c), (one, e, c), (other, e, c)]:
        judge(signer, "supersedes", old, new)
    for old, new in [(f, g), (g, f), (h, bytes(32))]:
        judge(author, "refines", old, new)


def judge(signer, claim, old, new=b"", repository="", framework=""):
    body = {"claim": claim, "unit": old, "by": new, "repository": repository, "framework": framework}
    signer.write("judgement", body, critical=True)


def records_of(case):
    calls = count()
    with patch("os.urandom", lambda size: shake_256(b"%d" % next(calls)).digest(size)):
        founder = Author()
        model = {"name": "m", "hub": False, "probes": bytes([1]) * 3 * DIMENSIONS}
        founder.network = founder.seat = founder.write("network", {"open": False, "model": model}).id
        case(founder)
    return founder.history


# How many units are visible, how many clusters they form, and the digest.
PINNED = {
    spellings: (20, 3, "df19cf69c23a4308368a6351e6bd88a1bbf9bdad64aa2eec25a9f63e2897ad80"),
    clusters: (400, 48, "cc03b8d9ce119ee14648e6b9b8998fdf9623561d86ffd3049070c686155d3055"),
    scores: (5, 1, "e3f99238e5117a9c51c6c07bbc8cd62e15ec8b0943a35406ab07e94ec29ed69e"),
    judgements: (6, 1, "630c42c0d70fe0520489cf19fc21db3d3640a6674347e438c0de4f9c6b94aae1"),
}


@pytest.mark.parametrize("case", PINNED, ids=lambda case: case.__name__)
def test_the_rule_gives_what_it_gave(tmp_path, case):
    records = records_of(case)
    replica = open_replica(tmp_path, records[0])
    replica.ingest([record.encode() for record in records])
    summary = replica.catalogue.summary()
    visible = [entry.id for entry in live_units(replica) if not (entry.parent or entry.successor)]
    leaders = {replica.catalogue.cluster(id_, 1)[0].id for id_ in visible}
    close_replica(replica)
    assert summary.digest == naive_digest(records)
    assert (summary.pool, len(leaders), summary.digest.hex()) == PINNED[case]
