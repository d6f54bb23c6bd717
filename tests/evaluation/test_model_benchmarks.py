"""GAIA and SWE-bench through the command, with the real frameworks and a scripted model."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from fedke.node.errors import FedkeError
from fedke.node.evaluation.gaia import Gaia, is_right
from fedke.node.evaluation.task_file import TaskFile
from fedke.node.home.paths import model_cache
from tests.adapters.frameworks import CHECKOUT
from tests.adapters.offline_settings import offline_settings
from tests.adapters.scripting import calling
from tests.llm_server import llm_server

# The command needs the node's packages and the frameworks together, so it borrows those from their home.
FRAMEWORKS = Path(sysconfig.get_path("purelib", vars={"base": CHECKOUT / ".venv-agents"}))
COMMAND = (
    f"import sys; sys.path.append({str(FRAMEWORKS)!r}); from fedke.node.cli.main import main; exit(main())"
)
SMALL = "--clients 1 --rounds 1 --tasks 1 --tests 1 --arms full --llm openai/scripted --json"
needs_frameworks = pytest.mark.skipif(not FRAMEWORKS.is_dir(), reason="run scripts/setup-frameworks")


def written(folder, records):
    (folder / "tasks.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / "tasks.jsonl"


def evaluate(folder, benchmark, records, script, *words):
    environment = {
        "PATH": os.environ["PATH"],
        "FEDKE_CACHE": str(model_cache().parent),
        **offline_settings(folder),
    }
    with llm_server(script) as model:
        words += (*SMALL.split(), "--data", written(folder, records), "--llm-api-base", model.url)
        command = [sys.executable, "-c", COMMAND, "evaluate", benchmark, *words]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answers = folder / "fedke-evaluation/answers/full-1-client-seed-0-round-1.jsonl"
    scores = [each["mean"] for each in json.loads(done.stdout)["conditions"][0]["by_round"]]
    return scores, json.loads(answers.read_text()), [json.dumps(each["messages"]) for each in model.requests]


@needs_frameworks
def test_a_gaia_run_teaches_the_next_question(tmp_path):
    steps = [
        "import csv",
        "total = sum(map(int, attachment.split()))",
        "final_answer(total)",
    ]

    def script(request):
        taken = json.dumps(request["messages"][1:]).count("Calling tools")
        return f"Thought: add them.\n<code>\n{steps[taken]}\n</code>"

    (tmp_path / "sales.txt").write_text("1200 34")
    question = {
        "Question": "What is the total of the sales?",
        "Final answer": "1234",
        "file_name": "sales.txt",
    }
    records = [question | {"task_id": f"q{n}"} for n in range(4)]
    scores, answer, prompts = evaluate(tmp_path, "gaia", records, script)
    assert scores == [100, 100] and answer["model_answer"] == "1234"
    assert "fedke-guidance" not in prompts[5] and "Do not import `csv`" in prompts[7]


@needs_frameworks
@pytest.mark.parametrize("grader", [None, "grep -q mended"])
def test_swe_bench_writes_predictions_and_a_fix_reaches_the_next_instance(tmp_path, grader):
    (tmp_path / "build.sh").write_text(
        """test "$1" = --sqlite || { echo "Error: cannot load the driver 'sqlite'"; exit 1; }"""
    )
    build = "sh build.sh"
    commands = [build, f"{build} --sqlite", "ls", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo mended"]

    def script(request):
        return calling("bash", command=commands[sum(m["role"] == "tool" for m in request["messages"])])

    records = [{"instance_id": f"shop-{n}", "problem_statement": "The cart is empty."} for n in range(4)]
    local = ["environment.environment_class=local", f"environment.cwd={tmp_path}"]
    words = ["--agent-config", *local]
    words += ["--grader", grader] if grader else []
    scores, answer, prompts = evaluate(tmp_path, "swe-bench", records, script, *words)
    assert scores == [100 if grader else None] * 2
    assert (answer["model_patch"], answer["model_name_or_path"]) == ("mended\n", "openai/scripted")
    assert answer["instance_id"].startswith("shop-")
    assert "fedke-guidance" not in prompts[7] and "Run it with `--sqlite`" in prompts[9]


@pytest.mark.parametrize(
    ("answer", "truth", "right"),
    [
        ("$1,234", "1234.0", True),
        ("12 apples", "12", False),
        ("Sea gull.", "seagull", True),
        ("b; 3.0", "B, 3", True),
        ("3, b", "b, 3", False),
        ("b", "b, 3", False),
    ],
)
def test_quasi_exact_match(answer, truth, right):
    assert is_right(answer, truth) == right


def test_a_file_splits_the_same_way_in_any_order(tmp_path):
    def splits(numbers):
        file = TaskFile(written(tmp_path, [{"id": str(n)} for n in numbers]), ["id"], "kind")
        return [file.tasks(split)["None"] for split in ("train", "dev", "test")]

    train, dev, test = splits(range(20))
    assert (len(train), len(dev), len(test), len({*train, *dev, *test})) == (12, 3, 5, 20)
    assert splits(reversed(range(20))) == [train, dev, test]


QUESTION = {"task_id": "a", "Question": "Why?", "Final answer": "So."}


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([QUESTION, {"task_id": "b"}], "line 2: `Question` is missing"),
        ([QUESTION, QUESTION], "line 2: an earlier line has the same `task_id`"),
        ([[1]], "line 1: `task_id` is missing"),
        ([QUESTION | {"file_name": "./tasks.jsonl"}], "attachment of task 'a'"),
    ],
)
def test_a_bad_file_is_refused_before_any_model_is_called(tmp_path, records, cause):
    with pytest.raises(FedkeError, match=cause):
        Gaia(written(tmp_path, records), "openai/scripted", None)
