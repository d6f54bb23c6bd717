import pytest

from .runs import bad, learn, ok, text_of

IN_USE = bad("npm start", "Error: listen EADDRINUSE: address already in use :::3000")
STARTED = ok("npm start", "Listening")
LSOF = "COMMAND   PID USER   FD   TYPE NAME\nnode    48213 dev   23u  IPv6 *:3000 (LISTEN)"
CONTAINERS = "CONTAINER ID   IMAGE   PORTS      NAMES\n3f2a9c1b7d4e   web     3000/tcp   quirky_darwin"


@pytest.mark.parametrize(
    ("look_up", "output", "typed", "shown"),
    [
        ("lsof -i :3000", LSOF, "kill -9 48213", "kill -9 <pid>"),
        ("pgrep node", "48213\n77", "sudo kill -s 9 48213 77", "sudo kill -s 9 <pid> <pid>"),
        ("ps aux | grep node", "dev 48213 0.0 node", "kill 48213", "kill <pid>"),
        ("ss -ltnp", 'LISTEN *:3000 users:(("node",pid=48213,fd=23))', "kill 48213", "kill <pid>"),
        ("netstat -ano", "TCP :3000 LISTENING 48213", "taskkill /F /PID 48213", "taskkill /F /PID <pid>"),
        ("jobs", "[1]+ Running npm start &", "kill %1", "kill %<job_id>"),
        ("docker ps", CONTAINERS, "docker stop 3f2a9c1b7d4e", "docker stop <container>"),
        ("docker ps", CONTAINERS, "docker kill 3f2a", "docker kill <container>"),
        ("docker ps", CONTAINERS, "docker rm -f quirky_darwin", "docker rm -f <container>"),
        ("squeue", "JOBID NAME\n991 web", "scancel 991", "scancel <job_id>"),
        (
            "kubectl get pods",
            "web-7d9f-x2k4p",
            "kubectl delete pod web-7d9f-x2k4p",
            "kubectl delete pod <pod>",
        ),
        ("runner list", "NAME ID\nweb 5521", "runner halt 5521", "runner halt <id>"),
        ("runner status", "web is job 5521", "runner halt --job=5521", "runner halt --job=<id>"),
    ],
)
def test_an_id_becomes_a_slot_after_the_step_that_found_it(look_up, output, typed, shown):
    fix, workflow = learn(IN_USE, ok(look_up, output), ok(typed), STARTED, outcome="success")
    slot = shown[shown.index("<") : shown.index(">") + 1]
    assert fix.workflow == (f"Run `{look_up}` to find `{slot}`", f"Run `{shown}`")
    assert workflow.workflow == (*fix.workflow, "Run `npm start`")


def test_the_look_up_is_the_one_that_did_not_know_the_id():
    looks = ok("lsof -i :3000 || true", LSOF), ok("ps -p 48213", "PID CMD\n48213 node")
    (fix,) = learn(IN_USE, *looks, ok("kill 48213"), STARTED)
    assert fix.workflow == ("Run `lsof -i :3000` to find `<pid>`", "Run `kill <pid>`")


def test_an_id_from_the_error():
    (fix,) = learn(bad("npm start", "Error: the lock is held by process 48213"), ok("kill 48213"), STARTED)
    assert fix.workflow == ("Run `kill <pid>`, with `<pid>` from the error",)
    assert "48213" not in fix.task


def test_a_process_id_goes_even_if_no_output_shows_it():
    lessons = learn(IN_USE, ok("kill 111"), IN_USE, ok("kill -9 48213"), STARTED, outcome="success")
    assert lessons[0].workflow == ("Run `kill -9 <pid>`",)
    assert not {"111", "48213"} & set(text_of(lessons).replace("`", " ").split())


@pytest.mark.parametrize(
    "command",
    [
        "sysctl -w vm.max_map_count=262144",
        "fuser -k 3000/tcp",
        "lsof -ti :3000 | xargs kill -9",
        "kill $(lsof -ti :3000)",
    ],
)
def test_what_holds_in_every_run_stays(command):
    looks = ok("lsof -i :3000", LSOF), ok("cat notes", "max_map_count must be 262144")
    (fix,) = learn(IN_USE, *looks, ok(command), STARTED)
    assert fix.workflow == (f"Run `{command}`",)


@pytest.mark.parametrize(
    ("output", "typed", "shown"),
    [
        ("No module named 'typing_extensions'", "docker exec web pip install typing_extensions", None),
        ("Use apt-get for libssl-dev", "docker exec web apt-get install libssl-dev", None),
        ("Owned by www-data", "docker exec -u www-data web touch ready", None),
        (
            "my_app",
            "docker exec -it my_app pip install my_app",
            "docker exec -it <container> pip install my_app",
        ),
        (
            "my_app www-data",
            "docker exec -u www-data my_app make",
            "docker exec -u www-data <container> make",
        ),
        ("It runs as user id 1000", "chown -R 1000:1000 data", None),
        ("It runs as user id 1000", "chown 1000 data", None),
        ("id: 1000", "chown 1000:1000 data", None),
        ("Cannot process 500 rows", "runner tune --batch 500", None),
        ("Use an ed25519 key", "ssh-keygen -t ed25519", None),
        ("Built 8080ab12cd", "runner listen 8080", None),
        ("web-https", "kubectl rollout restart deployment web-https", None),
        ("web-x2k4p", "kubectl -n shop exec -it web-x2k4p -- make", "kubectl -n shop exec -it <pod> -- make"),
        ("4242", "renice 10 -p 4242", "renice 10 -p <pid>"),
        ("4242", "renice -n 10 4242", "renice -n 10 <pid>"),
        ("4242", "prlimit --nofile 4096 --pid 4242", "prlimit --nofile 4096 --pid <pid>"),
        ("PID CMD\n1 nginx", "kill -HUP 1", None),
        ("991", "gh run rerun 991 --attempt 2", "gh run rerun <job_id> --attempt 2"),
    ],
)
def test_only_the_operand_that_holds_an_id_goes(output, typed, shown):
    (fix,) = learn(IN_USE, ok("cat notes", output), ok(typed), STARTED)
    assert fix.workflow[-1] == f"Run `{shown or typed}`"


@pytest.mark.parametrize(
    ("number", "shown"), [("1048576", "1048576"), ("5000000", "5000000"), ("48213917", "<id>")]
)
def test_a_long_number_stays_if_it_is_a_quantity(number, shown):
    assert f"watches={shown}`" in text_of(learn(IN_USE, ok(f"sysctl -w watches={number}"), STARTED))
