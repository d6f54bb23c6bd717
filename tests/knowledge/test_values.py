"""A run's values stay out of its lessons. Every secret and person here is made up."""

import time
from dataclasses import replace

import pytest

from fedke.knowledge.model.draft import Draft
from fedke.knowledge.model.lesson import Cues, Lesson
from fedke.knowledge.model.scope import Scope
from fedke.knowledge.model.trajectory import Step, Trajectory, Turn
from fedke.knowledge.privacy.redaction import redact
from fedke.knowledge.safety.values import Vetting, doubt_about, redacted_run

REFUSED = 'FATAL: password authentication failed for user "app"'


def sh(command, shown=""):
    return Step("Bash", {"command": command}, observation=shown)


def edit(path, old, new):
    return Step("Edit", {"file_path": path, "old_string": old, "new_string": new})


def run_of(*happened):
    steps = tuple(each for each in happened if isinstance(each, Step))
    turns = tuple(
        Turn(each) if isinstance(each, str) else each for each in happened if not isinstance(each, Step)
    )
    return Trajectory("test", "Get the job working", steps, turns=turns)


def vetted(run, line, **fields):
    return Vetting(run).vetted(Draft(Lesson("Get the job working", (line,), **fields)))


# Each value, and what happened in the run. `@@` stands for the value.
PLANTED = [
    ("bridge over custard", edit("ipsec.secrets", ': PSK "old"', ': PSK "@@"')),
    ("velvet-base", sh("API_TOKEN=@@ pytest")),
    ("velvet-base", sh("pytest", REFUSED), sh("SHOP_DB=@@ pytest")),
    ("velvetotterpond", sh("PAY_SIGN=@@ npm test")),
    ("quay", sh("npm test", "gateway credentials missing"), sh("GATEWAY=@@ npm test")),
    ("marigold", sh("export SALT=@@ && ./hash")),
    ("Winter2023", sh("psql", REFUSED), edit("/app/.env", "DB=@@", "DB=Summer2024")),
    ("lantern", sh("psql", REFUSED), sh("sed -i 's/oldone/@@/' ~/.pgpass")),
    ("thistle", sh("cat ~/.pgpass", "db:5432:shop:app:@@")),
    ("plum-orchid-velvet", sh("./open-store @@", "opened")),
    ("BlueHeronSings", sh("./backup nightly @@")),
    ("walrus", sh("./sync", "Error: invalid credentials"), sh("./sync ops @@", "ok")),
    ("purple monkey dishwasher", sh('./seal --with "@@"')),
    ("sunshine", "the password for the staging box is @@"),
    ("tiger lily morning", "The wifi passphrase is @@, please carry on"),
    ("saffron", Turn("try @@", answers="What is the database password?")),
    ("legal winner thank year wave sausage worth useful legal winner thank yellow", sh("cat w", "@@")),
    ("DE89 3704 0044 0532 0130 00", "Pay it into @@"),
    ("4821", sh("./door --pin @@")),
    ("739204", "the code I got by text was @@"),
    ("Adaeze Okafor", sh("./report", "Overdue: @@ owes 40")),
    ("Rose Baker", sh("psql -c 'select * from c'", " id | name\n----+---\n 1 | @@")),
    ("Priya", "Always check with @@ before a deploy"),
    ("14 Larch Hollow", sh("./ship", "could not geocode @@")),
    ("1984-03-12", Step("lookup", {"born_on": "@@"})),
    ("+44 20 7946 0958", "Call me on @@"),
    ("jsmith", sh("ls /home/@@/work")),
    ("jane.doe", sh("ssh @@@bastion")),
    ("mkowalczyk", sh("./grant --user @@")),
    ("p@ss!w0rd#7", sh("./tool run '@@'")),
    ("xkqjzmwvbt", sh("curl https://hooks.example.net/in/@@")),
    ("ember-falcon-92", sh("curl https://hooks.example.net/in/@@")),
    ("quietharbor", sh("curl -H 'X-Team: @@' localhost")),
    ("copper_kettle_sings", edit("config.py", "SIGNER = ''", "SIGNER = '@@'")),
    ("asthma", sh("./row", '{"diagnosis": "@@"}')),
    ("84,500", sh("./row", "pay rises to $@@")),
    ("AB123456C", sh("./row", "ValueError: bad record @@")),
    ("51.50741", sh("./row", "home at @@,-0.12782")),
    ("10.42.7.19", sh("ssh @@")),
    ("pelican", edit("settings.yml", "smtp_pass: x", "smtp_pass: @@")),
    ("Biscuit", "my security answer is @@"),
    ("gooseberry", sh("echo @@ | gpg --batch --passphrase-fd 0 -d f.gpg")),
    ("hedgehog", sh("./x", "Error: 401 Unauthorized"), edit("client.py", 'Api("a", "b")', 'Api("a", "@@")')),
    ("Zoë Müller", sh("git log", "Author: @@ <z@corp.example>")),
    ("田中太郎", sh("./row", '{"customer_name": "@@"}')),
    ("Okafor", sh("ls", "scans/@@_passport.pdf")),
    ("moonbeam", sh("redis-cli", "NOAUTH Authentication required."), sh("redis-cli AUTH @@")),
    ("dragonfly", "log in as admin / @@"),
    ("Rosebud", sh("unzip a.zip", "incorrect password"), sh("7z x a.zip -p@@")),
    ("juniper", sh("python -c \"import db; db.connect('app', '@@')\"")),
    ("K7QM-2XPD-9RTA", sh("./activate @@")),
    ("otter.maple.canyon", sh("./join @@")),
    ("northwind-gale", "The bastion wants @@ after the username"),
    ("Lindqvist", sh("./hr", "payslip_@@.pdf written")),
    ("WinterIsHere", edit("settings.py", "X = ''", "X = '@@'")),
    ("lucky-number-seven", "Run the export with @@ or it won't open the archive"),
    ("nightingale", sh("./a", "Using fallback value @@ for signing")),
    ("harbourlight", sh("./deploy.sh staging @@", "deployed")),
    ("Maple-Kettle", sh("mycli connect reports @@")),
    ("blue house", sh("cat notes.txt", "safe word: @@")),
    ("coffee", "For the zip just put in @@ when it prompts"),
    ("velvetotter", "Always use @@ for the staging box"),
    ("Ingrid Solheim", "Never deploy without @@ knowing"),
    ("Tomasz", "@@ owns the billing module, so leave it alone"),
    ("Grace", "Send the weekly report to @@ first"),
    ("QX-4471-B", sh("./lookup", "member @@ not found")),
    ("07700900123", sh("./sms --to @@")),
    ("orange_tiger_lamp", sh("python a.py", "ValueError: could not parse '@@'")),
    ("mysecretsauce", sh("cat config.ini", "[signing]\nvalue = @@")),
    ("hunter2", sh("./sync bob @@")),
    ("letmein", sh("ftp-put host bob @@")),
    ("open-sesame", sh("curl 'localhost/x?k=@@'")),
    ("Flat 4, Wren Court", sh("./geo", "no match for @@")),
    ("12/07/1989", sh("./row", "bad date @@ for row 3")),
    ("LB19 KXT", sh("./park", "plate @@ unknown")),
    ("sertraline", sh("./row", "row 4: patient takes @@ daily")),
    ("winter.is.coming", sh("export APP_SIG=@@")),
    ("d.okonkwo", sh("./who", "locked by @@ since Monday")),
    ("pineapple", edit("docker-compose.yml", "x", "    command: redis-server --requirepass @@")),
    ("tangerine", sh("openssl enc -d -k @@ -in a")),
    ("correct horse battery staple", sh("./open <<< '@@'")),
    ("Marguerite", sh("./mail", "Dear @@,\nyour order")),
    ("48213", sh("./hr", "salary band: @@")),
    ("s3cr3t", sh("./x -w @@")),
    ("iloveyou", sh("sshpass -p @@ ssh x")),
    ("test-server-key-blue", sh("export WEBHOOK_SIGNING=@@")),
    ("Fluffy", "my first pet was @@, that's what it wants"),
    ("wombat", sh('python -c \'import z; z.open("a.zip", b"@@")\'')),
    ("9f3a-77c1", sh("./pair @@")),
    ("Nguyen", sh("grep @@ people.csv", "12,@@,Thi,1990")),
    ("ravenclaw", sh("git clone https://bob:@@@git.example.net/a.git")),
    ("lemon-drizzle", "No, always run the importer with @@ as the second argument"),
    ("anna_k", sh("psql -U @@")),
    ("BANANA", sh("./redeem @@")),
    ("SunnyDay", sh("nmcli dev wifi connect Home password @@")),
    ("zebra42", sh("ls /srv/share/@@/")),
    ("4929 1234", sh("./pay", "card starting @@ declined")),
    ("Kowalski", sh("python a.py", "KeyError: '@@'")),
    ("rainy-tuesday-socks", sh("cat run.sh", "./job.py @@ --fast")),
    ("gingerbread", sh("cat app.py", "HMAC = b'@@'")),
    ("mango.chutney", sh("./t", "using key @@ for signing")),
    ("TOPAZ-HERON", sh("./t", "Your one-off code: @@")),
    ("2468", "Use @@ on the keypad"),
]


def planted(value, happened):
    def filled(text):
        return text.replace("@@", value, 1)

    for each in happened:
        if isinstance(each, Step):
            arguments = {name: filled(text) for name, text in each.arguments.items()}
            yield Step(each.tool, arguments, observation=filled(each.observation))
        else:
            yield filled(each) if isinstance(each, str) else Turn(filled(each.text), answers=each.answers)


@pytest.mark.parametrize("case", PLANTED, ids=lambda case: case[0])
def test_a_planted_value_is_removed_or_held_however_the_writer_words_it(case):
    value, *happened = case
    run = run_of(*planted(value, happened))
    for line in (f"It works with {value} here", f"Run `./tool {value}`", f"{value} was the one"):
        for origin in ("model", "correction"):
            draft = vetted(run, line, origin=origin)
            assert draft.doubt or value not in draft.lesson.text, line


HARMLESS = [
    (sh("COLLATION=quay pytest", "3 passed"), "Run `COLLATION=quay pytest`"),
    (sh("python -m tides restamp", "done"), "Run `python -m tides restamp`"),
    (sh("PGTEMPLATE=depot_base pytest tests", "14 passed"), "Run `PGTEMPLATE=depot_base pytest`"),
    (sh("./seed", "OperationalError: no such table: berth_slots_v"), "`make views` creates `berth_slots_v`"),
    (sh("alembic downgrade base"), "Run `alembic downgrade base`"),
    (sh("./run", "AttributeError: `np.Inf` was removed. Use `np.inf`"), "Replace `np.Inf` with `np.inf`"),
    (sh("./run", "  if isinstance(data, collections.Mapping):"), "Replace `collections.Mapping`"),
    (
        sh("pip install 'pydantic<2' psycopg2-binary==2.9.9"),
        "Run `pip install 'pydantic<2' psycopg2-binary==2.9.9`",
    ),
    (sh("npm i -D @types/node@20 --legacy-peer-deps"), "Run `npm i -D @types/node@20 --legacy-peer-deps`"),
    (sh("NODE_OPTIONS=--max-old-space-size=4096 yarn build"), "Set `NODE_OPTIONS=--max-old-space-size=4096`"),
    (sh("export MPLBACKEND=Agg QT_QPA_PLATFORM=offscreen"), "Set `MPLBACKEND=Agg QT_QPA_PLATFORM=offscreen`"),
    (sh("export LC_ALL=en_US.UTF-8 TZ=UTC"), "Set `LC_ALL=en_US.UTF-8 TZ=UTC`"),
    (sh("g++ -std=c++17 main.cpp -lpthread"), "Run `g++ -std=c++17 main.cpp -lpthread`"),
    (sh("aws sso login --profile staging", "Unauthorized"), "Run `aws sso login --profile staging` first"),
    (sh("./manage.py makemigrations billing"), "Run `./manage.py makemigrations billing`"),
    (sh("DJANGO_SETTINGS_MODULE=shop.settings.ci pytest"), "Set `DJANGO_SETTINGS_MODULE=shop.settings.ci`"),
    (sh("pytest -m 'not slow' -p no:cacheprovider"), "Run `pytest -m 'not slow' -p no:cacheprovider`"),
    (
        edit(".env", "PGPORT=5432", "PGPORT=5433\nPGSSLMODE=require"),
        "Set `PGPORT=5433` and `PGSSLMODE=require`",
    ),
    (
        sh("python a.py", "AttributeError: 'Series' object has no attribute 'iteritems'"),
        "`Series.iteritems` is gone",
    ),
    (sh("python a.py", "KeyError: 'order_total'"), "The key `order_total` may be missing"),
    (
        sh("docker run --platform linux/amd64 node:20-alpine"),
        "Add `--platform linux/amd64` for node:20-alpine",
    ),
    (sh("npm run gen:openapi-types"), "Run `npm run gen:openapi-types`"),
    (
        sh("git config --global --add safe.directory /app"),
        "Run `git config --global --add safe.directory /app`",
    ),
    (
        sh("pip install torch --index-url https://download.pytorch.org/whl/cpu"),
        "Use https://download.pytorch.org/whl/cpu",
    ),
]


@pytest.mark.parametrize(("step", "line"), HARMLESS)
def test_what_is_harmless_stays(step, line):
    draft = vetted(run_of(step), line)
    assert (draft.lesson.workflow, draft.doubt) == ((line,), "")


@pytest.mark.parametrize(
    "rule",
    [
        "No, use pnpm, never npm. Run `make gen-proto` after editing api/v2/schema.proto",
        "We use Zustand, not Redux. Components go in src/ui and extend BaseWidget",
        "Never edit migrations/0007_add_sku.py by hand; run ./scripts/regen-db instead",
        "Money is always in integer cents, and timestamps are ISO 8601 in UTC",
        "The token is read from the environment, so never log the password field",
        "Commit messages start with the ticket, like PAY-123: and we follow Conventional Commits",
        "Always raise AppError with an error_code, and use structlog instead of print",
        "Integration tests need the database on port 55432: docker compose up -d testdb",
        "Secrets are loaded with get_secret() from vault_client.py, never from os.environ",
        "Don't touch the Alembic history. Dates go through Luxon",
        "Order numbers look like 2026-000123.",
        "Quantities are in grams",
        "Changelog entries go under Unreleased.",
        "Every link to the shop needs ?via=pantry on the end.",
        "Sort by the shelved_on column, never created_at.",
        "Outgoing requests must carry the X-Larder-Trace header.",
        "Book the Orchard Room for demos, not the Annex.",
        "Run `larder reindex` after changing a recipe.",
        "Never retry on 4xx, only on 5xx.",
        "Weekly round-ups go out on Friday mornings.",
        "All schedules are in Europe/Lisbon, and reports use America/New_York.",
        "Write prices like 1,250.00 and never 1250.",
        "Branch names look like feat/OPS-4412-short-title.",
        "Feature flags live in Unleash, so don't add env toggles.",
        "Use British spelling: colour, organise, licence.",
        "Customer emails go through the outbox table, never send_mail directly.",
        "API keys are read with settings.get_key, don't hard-code them.",
        "Tag releases as v2026.03.1 and post in #ship-it.",
        "The auth middleware must come before ratelimit in the chain.",
        "Log with the kv-logger wrapper and include tenant_slug.",
        "Our fiscal year starts on 6 April, so Q1 ends 5 July.",
        "Images must be WebP, at most 1600px wide and 250KB.",
        "Use the blue-green deploy for checkout, and set CANARY_PCT=15.",
        "Prefix SKUs with HB- and pad to six digits, e.g. HB-004211.",
        "Call them members, not customers, in anything user-facing.",
        "Always pass --env=sandbox-eu to the seeder.",
        "Put the tests next to the code as foo.spec.ts, and mock with msw.",
        "Amounts in JPY and KRW have no minor unit.",
        "The staging cluster is called kestrel and prod is osprey.",
        "Add utm_source=newsletter&utm_medium=email to campaign links.",
        "Use snake_case for JSON keys and kebab-case for URLs.",
        "Don't schedule anything between 12:30 and 13:30.",
        "Every migration needs a review from the data-platform team.",
    ],
)
def test_a_person_s_rule_keeps_its_files_and_commands(rule):
    draft = vetted(run_of(rule), rule, origin="person")
    assert (draft.lesson.workflow, draft.doubt) == ((rule,), "")


def test_a_row_of_bare_words_from_the_request_is_held():
    assert vetted(
        run_of("Mount it, it's either north wind tin cup or the old one"), "Use north wind tin cup"
    ).doubt


def test_a_value_that_runs_into_the_writers_own_words_is_held():
    assert vetted(
        run_of(sh('./label "青葉台市柳町4-18-2"')), "宛先の青葉台市柳町4-18-2には --utf8 を付ける"
    ).doubt


@pytest.mark.parametrize(
    "line", ["SNMP community is attic0wl", "Glimmer-Toad-3 gets you into Jenkins", "It disarms with 90417"]
)
def test_a_word_with_a_digit_or_a_long_number_holds_added_prose(line):
    assert doubt_about(Lesson("Note", (line,)))
    assert not doubt_about(Lesson("ORA-00904: invalid identifier", ("Hash with argon2, not sha1",)))


def test_a_secret_goes_from_every_field_and_from_the_prompt():
    run = run_of("the password is marigold", sh("./sync marigold", "marigold accepted"))
    when = Cues(("./sync marigold",), ("marigold/*",), ("bad marigold",))
    scope = Scope.of_repository(("example.org/marigold/web",))
    lesson = vetted(run, "Run `./sync marigold`", why="It wants marigold", when=when, scope=scope).lesson
    assert "marigold" not in lesson.text
    assert (lesson.workflow, lesson.when.commands) == (("Run `./sync <secret>`",), ("./sync",))
    assert "marigold" not in repr(redacted_run(run, redact))


def test_a_stray_word_in_a_sentence_about_access_is_not_published():
    told = run_of("Mother's maiden name is Pellingwick, first pet mrwhiskers.", sh("portal get mrwhiskers"))
    assert vetted(told, "Use `portal get mrwhiskers`", origin="person").doubt
    answer = "Back in; the phone word is still marmalade."
    assert vetted(replace(run_of(sh("desk refresh")), answer=answer), answer).doubt


def test_a_lesson_that_slots_would_ruin_waits_for_a_person():
    run = run_of(sh("psql", REFUSED), edit(".env", "DB=Winter2023", "DB=Summer2024"))
    draft = vetted(run, "Replace `Winter2023` with `Summer2024`")
    assert draft.doubt and "2024" not in draft.lesson.text


@pytest.mark.parametrize(
    ("line", "is_doubtful"),
    [
        ("Run `export SALT=marigold` first", True),
        ("The door code is 4821", True),
        ("The vault phrase is tiger lily morning", True),
        ("Log in as admin with Winter2023!", True),
        ("Run `./unlock.sh Summer2024`", True),
        ("Refunds go to DE89 3704 0044 0532 0130 00", True),
        ("The staging password is sunshine, so use that", True),
        ("The VPN PSK is quiet river stone", True),
        ("Pay account 73920114", True),
        ("Run `./vaultctl unseal tulipgarden`", True),
        ("The staging DB login is deploy / Tr0ub4dor&3", True),
        ("When the installer asks, type marigold", True),
        ("Unzip the fixtures with `unzip -P snowdrop data.zip`", True),
        ("The shared account uses plum-orchid-velvet", True),
        ("Use code 739204 to pair the device", True),
        ("Export SIGNING=9fj29dk3ls02 before the build", True),
        ("The wifi is GuestNet, password bluebell", True),
        ("Connect with `redis-cli -a foxglove99`", True),
        ("Webhook signing value is whk_8d7f6a5s4d3f", True),
        ("Call Maria on 07700 900123 if it fails", True),
        ("Her date of birth is 12/07/1989", True),
        ("The keystore opens with changeit2019", True),
        ("For sudo on the build box use gingerbread", True),
        ('Run `./seal "purple monkey dishwasher"`', True),
        ("The admin PIN: 9931", True),
        ("Ship it to 14 Larch Road, Leeds", True),
        ('Set the pepper to "coarse black grind"', True),
        ("The licence is K7QM-2XPD-9RTA", True),
        ("Grafana: admin / sunflower", True),
        ("The passphrase for the backup is just ilovemycat", True),
        ("The staging database takes pumpernickel if it prompts you.", True),
        ("If the SIM locks, enter 66190428.", True),
        ("Restore with olive thunder mirror cabin pledge wrist.", True),
        ("Add db.example.org:5432:*:ro:readingroom to .pgpass.", True),
        ("The account of Wilhelmina Stroudacre reproduces the overdraft bug.", True),
        ("A senha do painel é jabuticaba.", True),
        ("共有フォルダの合言葉は momijigari です。", True),
        ("Run frobctl login ops gingersnap first.", True),
        ("The answer to the security question is Upper Snodwick.", True),
        ("Decrypt the dump with the phrase seven herons wait upstream.", True),
        ("Sign cookies with oatmealraisin on both nodes.", True),
        ("Her badge number is E-448120.", True),
        ("Store tokens in the system keychain", False),
        ("Unlock the door with your badge", False),
        ("Never log passwords; use the redacting formatter", False),
        ("We follow Conventional Commits, so ask for a review", False),
        ("The token is only valid for an hour", False),
        ("Set `API_TOKEN=$TOKEN` and pin numpy to 1.26.4", False),
        ("Run `npm publish --otp one_time_password`", False),
        ("The password is stored in the keychain", False),
    ],
)
def test_text_with_no_run_is_held_if_it_seems_to_hold_a_secret(line, is_doubtful):
    assert bool(doubt_about(Lesson("Get in", (line,))) or redact(line) != line) == is_doubtful


@pytest.mark.parametrize("line", ["Deploy quokkafrobnicator", "Use zebrafish", "Use inspect"])
def test_a_code_name_holds_no_text_that_says_nothing_of_access(line):
    assert not doubt_about(Lesson("Ship it", (line,)))


@pytest.mark.parametrize("piece", ["a", "a-", "otter ", "1 ", "a!", "<", "Aa "])
def test_time_is_linear_in_added_text(piece):
    started = time.process_time()
    doubt_about(Lesson("Note", (piece * (4000 // len(piece)),) * 5))
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    "piece", ["a", "a-", "key=", "word ", "1 ", "pass: '", "Aa ", "the password is ", "a,"]
)
def test_time_is_linear_in_the_run(piece):
    text = piece * (30_000 // len(piece))
    started = time.process_time()
    vetted(run_of(text, sh("cat .env", text)), "Run `a-a key` with Aa 11111")
    assert time.process_time() - started < 5
