import json
import subprocess
from pathlib import Path

from fedke.knowledge.formats import to_json

from .examples import TESTING, team_run

SCRIPT = Path(__file__).parents[3] / "scripts/trial"


def test_the_second_round_waits_for_the_first_and_sees_its_lessons(tmp_path):
    (tmp_path / "logs").mkdir()
    for name in "ab":
        (tmp_path / f"logs/{name}.json").write_text(json.dumps(to_json(team_run(*TESTING))))
    command = [SCRIPT, "writer", tmp_path / "logs", "--folder", tmp_path, "--round", "1"]
    assert subprocess.run(command, capture_output=True).returncode == 1
    assert [file.name for file in tmp_path.glob("*.txt")] == ["logs-a-1.prompt.txt"]

    lesson = {"task": "Run the tests of the shop module", "workflow": ["Run `make test`"]}
    (tmp_path / "logs-a-1.reply.txt").write_text(json.dumps({"lessons": [lesson]}))
    (tmp_path / "logs-b-1.reply.txt").write_text('{"lessons": [{"relation": "confirms", "other": "L1"}]}')
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [json.loads(line)["result"] for line in done.stdout.splitlines()] == ["new", "confirms"]
    assert "tokens a run" in done.stderr
