import base64
import json
import random
import string
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedke.knowledge.privacy.redaction import redact
from tests.shared import CORPORA, needs_shared

# Every secret is made when the tests run, so that the repository holds none.
rng = random.Random(1)
BASE62 = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
BASE58 = BASE62.translate(str.maketrans("", "", "0OIl"))
HEX = "0123456789abcdef"


def chars(count, alphabet=BASE62):
    return "".join(rng.choices(alphabet, k=count))


def jwt():
    header = base64.urlsafe_b64encode(json.dumps({"alg": "HS256"}).encode()).decode()
    return f"{header}.{header[:3]}{chars(50)}.{chars(43, BASE62 + '-_')}"


KEYS = {
    "aws id": "AKIA" + chars(16, UPPER),
    "aws secret": f"{chars(13)}/{chars(7)}/{chars(9)}+{chars(8)}",
    "github": "ghp_" + chars(36),
    "github fine-grained": f"github_pat_{chars(22)}_{chars(59)}",
    "gitlab": "glpat-" + chars(20),
    "openai": "sk-" + chars(48),
    "openai project": f"sk-proj-{chars(30)}_{chars(8)}-{chars(60)}",
    "anthropic": f"sk-ant-api03-{chars(93, BASE62 + '-_')}AA",
    "openrouter": "sk-or-v1-" + chars(64, HEX),
    "google": "AIza" + chars(35, BASE62 + "-_"),
    "google oauth": f"ya29.{chars(12)}-{chars(60)}",
    "slack": f"xoxb-{chars(12, string.digits)}-{chars(12, string.digits)}-{chars(24)}",
    "stripe": "sk_live_" + chars(24),
    "sendgrid": f"SG.{chars(22)}.{chars(43)}",
    "twilio": "SK" + chars(32, HEX),
    "mailchimp": chars(32, HEX) + "-us12",
    "npm": "npm_" + chars(36),
    "pypi": "pypi-" + chars(90, BASE62 + "-_"),
    "hugging face": "hf_" + chars(34, string.ascii_letters),
    "databricks": "dapi" + chars(32, HEX),
    "digitalocean": "dop_v1_" + chars(64, HEX),
    "telegram": f"{chars(10, string.digits)}:AA{chars(33)}",
    "discord": f"M{chars(23)}.{chars(6)}.{chars(27)}",
    "vault": "hvs." + chars(24),
    "azure storage": base64.b64encode(rng.randbytes(64)).decode(),
    "azure client": f"{chars(3)}8Q~{chars(12)}.{chars(21)}",
    "jwt": jwt(),
    "dotted": f"{chars(32, HEX)}.{chars(16)}",
    "bare base62": chars(32),
    "bare base36": chars(32, string.ascii_lowercase + string.digits),
    "bare upper": chars(32, UPPER),
    "bare hex": chars(32, HEX),
    "bare long hex": chars(64, HEX),
}
PASSWORD = "hunter" + chars(2, string.digits)
UUID = str(uuid.UUID(int=rng.getrandbits(128)))
SURROUNDINGS = [
    "password={}",
    "export DB_PASSWORD='{}'",
    "PGPASSWORD={} psql -h db",
    "GITHUB_TOKEN={} gh pr list",
    '{{"password": "{}", "port": 1}}',
    '{{\\"client_secret\\": \\"{}\\"}}',
    "db:\n  password: {}\n  port: 1",
    "connect(user='app', passwd='{}')",
    'os.environ["API_KEY"] = "{}"',
    "Server=db;Pwd={};Database=app",
    "<password>{}</password>",
    "tool --password {} --verbose",
    "tool --api-key={}",
    "mysql -u root -p{} shop",
    "sshpass -p {} ssh host",
    "docker login -u app -p {} registry",
    "echo {} | docker login --password-stdin",
    "redis-cli -h db -a {} ping",
    "curl -s -u admin:{} https://host/api",
    "curl -H 'Authorization: Bearer {}' https://host",
    "Authorization: Basic {}",
    "X-Api-Key: {}",
    "secret: {{password: {}}}",
    "postgres://app:{}@db.internal:5432/app",
    "redis://:{}@cache",
    "https://host/path?token={}&page=2",
    "CREATE USER app IDENTIFIED BY '{}';",
    "machine host login app password {}",
    "aws configure set aws_secret_access_key {}",
    "The password is {}.",
    "the password for the staging database is {}, as before",
    "Log in with password {} and go on",
    "密码：{}",
    "mysql -u root \\\n  -p{} shop",
    "twine upload -u app -p {} dist/*",
    "mosquitto_pub -u app -P {} -t news",
    "xfreerdp /u:app /p:{} /v:host",
    "smbclient //host/share -U app%{}",
    "htpasswd -bc users app {}",
    "openssl enc -aes-256-cbc -k {} -in a",
    "ssh-keygen -t ed25519 -N {} -f id",
    "redis-cli AUTH {}",
    "keytool -list -keypass {}",
    "tool --adminPassword {}",
    "plink -pw {} host",
    "ConvertTo-SecureString '{}' -AsPlainText",
    "echo {} | sudo -S apt update",
    "echo '{}' | sudo chpasswd",
    "sudo -S apt update <<< {}",
    "SSHPASS={} sshpass -e ssh host",
    "ENV DB_PASS {}",
    "git config user.password {}",
    "requirepass\t{}",
    "app:{}@tcp(db:3306)/shop",
    "sqlplus app/{}@db",
    "CREATE USER app IDENTIFIED BY {};",
    'get(url, auth=("app", "{}"))',
    "smtp.login(user, '{}')",
    'user.set_password("{}")',
    'os.getenv("DB_PASSWORD", "{}")',
    "- name: DB_PASSWORD\n  value: {}",
    '{{"name": "API_TOKEN", "value": "{}"}}',
    "| password | {} |",
    "| `API_TOKEN` | `{}` | for staging |",
    "| User | Password |\n|---|---|\n| app | {0} |\n| root | {0} |",
    "user,password,role\napp,{},admin",
    "The password:\n\n```\n{}\n```",
    "Set DB_PASSWORD to {} and retry",
    "PASSWORD_STAGING={}",
]
# Each of these leaves no doubt, so a plain word goes too.
NAMED = [
    "export PGPASSWORD=${{PGPASSWORD:-{}}}",
    "POSTGRES_PASSWORD: ${{DB_PASSWORD:-{}}}",
    'PASSWORD="${{1:-${{OTHER:-{}}}}}"',
    ': "${{API_TOKEN:={}}}"',
    "run ${{DB_PASSWORD-{}}}",
    "mysql -p${{P:-{}}} shop",
    "postgres://app:${{P:-{}}}@db/app",
    "spring.datasource.password=${{DB:{}}}",
    "API_TOKEN ?= {}",
    "API_TOKEN := {}",
    "**Password:** {}",
    "- **Password**: `{}`",
    "Password: **{}**",
    "Set `DB_PASSWORD` to `{}`",
    "db:\n  password:\n    {}\n  port: 1",
    "password: >-\n  {}",
    "['mysql','-u','root','-p{}']",
    'run(["mysql", "-u", user, "-p{}", "-e", "select 1"])',
    "spawn('redis-cli', ['-a', '{}'])",
    "args:\n  - --password\n  - {}\n  - --verbose",
    'os.environ.get("TOKEN", "{}")',
    "config('SECRET_KEY', default='{}')",
    'process.env.TOKEN || "{}"',
    "const password = process.env.DB ?? '{}';",
    'os.getenv("DB_PASSWORD") or "{}"',
    'password: str = Field(default="{}")',
    'const password: string = "{}"',
    'if password == "{}":',
    "ENV TOKEN {}",
    "setx TOKEN {}",
    '$env:TOKEN = "{}"',
    '<add key="DbPassword" value="{}"/>',
    '<entry key="password">{}</entry>',
    "<name>db.password</name>\n<value>{}</value>",
    "- name: DB_PASS\n  value: {}",
    "ParameterKey=DbPassword,ParameterValue={}",
    'variable "db_password" {{\n  type = string\n  default = "{}"\n}}',
]

COMMANDS = [
    "vault login {}",
    "vault login -address=https://v:8200 {}",
    "vault operator unseal {}",
    "vault unwrap {}",
    "bao login {}",
    "wandb login {}",
    "ngrok config add-authtoken {}",
    "ngrok authtoken {}",
    "htpasswd -b users app {}",
    "htpasswd -B -b -c /etc/nginx/users app {}",
    "htpasswd -nb app {}",
    "htpasswd -nbB -C 10 app {}",
    'htpasswd -b "$FILE" app {}',
    "valkey-cli -a {} ping",
    "redis-cli auth {}",
    "redis-cli config set requirepass {}",
    "redis-cli config set masterauth {}",
    "redis-server --requirepass {}",
    "mysqladmin -u root password {}",
    "mariadb-admin password {}",
    "echo {} | sudo -u app -S ls",
    "echo {} | sudo --stdin ls",
    "echo {} | su -c ls",
    "printf '%s' {} | docker login --password-stdin",
    "printf '%s\\n' '{}' | sudo -S ls",
    "echo {} | gh secret set DEPLOY",
    "echo {} | docker secret create db -",
    "echo {} | vault login -",
    "echo {} | wrangler secret put DB",
    "echo {} | gcloud secrets create db --data-file=-",
    "echo {} | openssl enc -pass stdin",
    "yes {} | passwd app",
    "gh secret set DEPLOY <<< {}",
    "aws configure set aws_secret_access_key {}",
    "aws configure set aws_session_token {}",
    "aws configure set profile.dev.aws_secret_access_key {} --profile dev",
    "aws secretsmanager create-secret --name db --secret-string {}",
    "aws ssm put-parameter --name db --type SecureString --value {}",
    "az keyvault secret set --name db --value {}",
    "npm config set //registry.example.com/:_authToken {}",
    "npm config set _auth {}",
    "yarn config set npmAuthToken {}",
    "poetry config pypi-token.pypi {}",
    "poetry config http-basic.corp app {}",
    "composer config github-oauth.github.com {}",
    "composer config http-basic.repo.example.com app {}",
    "git config --global github.token {}",
    "dotnet user-secrets set Db {}",
    "dotnet nuget push a.nupkg -k {}",
    "nuget setapikey {}",
    "cargo login {}",
    "gh secret set DEPLOY -b {}",
    'gh secret set DEPLOY -b"{}"',
    "gh secret set DEPLOY --body {}",
    "kubectl create secret generic db --from-literal=db={}",
    "bcp t out f -U sa -P {}",
    "ldappasswd -s {} uid=app",
    "slappasswd -s {}",
    "keytool -storepasswd -new {}",
    "openssl pkcs12 -export -passout pass:{}",
    "openssl rsa -passin 'pass:{}' -in a",
    "openssl passwd -6 {}",
    "mkpasswd -m sha-512 {}",
    "rar a -hp{} a.rar",
    "cqlsh -u app -p {}",
    "cypher-shell -p {}",
    "ipmitool -H h -U app -P {} power status",
    "mosquitto_sub -P {} -t a",
    "mosquitto_passwd -b users app {}",
    "rabbitmqctl add_user app {}",
    "rabbitmqctl change_password app {}",
    "mc alias set store http://h:9000 app {}",
    "wpa_passphrase home {}",
    "nmcli dev wifi connect home password {}",
    "net user app {} /add",
    "security add-generic-password -a app -s db -w {}",
    "security import a.p12 -P {}",
    "snmpwalk -v2c -c {} host",
    "snmpwalk -v3 -A {} host",
    "lftp -u app,{} host",
    "neo4j-admin dbms set-initial-password {}",
    "grafana-cli admin reset-admin-password {}",
    "bw unlock {}",
    "bw login app {}",
    "doctl auth init -t {}",
    "twine upload -p {} dist/*",
    "signtool sign /f a.pfx /p {} a.exe",
    "CREATE USER IF NOT EXISTS app IDENTIFIED BY {};",
    "GRANT ALL ON a TO app IDENTIFIED BY {};",
    "psql -c 'ALTER ROLE app PASSWORD '\\''{}'\\'''",
    "psql -c 'ALTER ROLE app PASSWORD '\"'\"'{}'\"'\"''",
    "SET PASSWORD FOR app = '{}';",
    "PRAGMA key = '{}';",
    "setx API_TOKEN {}",
    "set -x API_TOKEN {}",
    "launchctl setenv DB_PASSWORD {}",
    "redis-cli -h db AUTH app {}",
    "openssl passwd -apr1 {}",
    "openssl passwd -6 -salt xyz {}",
    "mysql -e 'select 1; select 2' -p{} shop",
    "chpasswd <<EOF\n{}\nEOF\nls",
    "ssh h 'vault login {}' && echo 'done'",
    "Run `vault login {}` first",
    "htpasswd -nb app {} >> users",
    "htpasswd -b users \\\n  app {} 2>/dev/null",
    "echo {}|sudo -S ls",
    "ssh-keygen -p -P {0} -N {0}",
    "mysqladmin -p{0} password {0}",
]


@pytest.mark.parametrize("shape", KEYS)
@pytest.mark.parametrize("frame", ["{}", "Call it with {}, then retry.", 'client("{}")', "X={}", "用{}登录"])
def test_a_key_goes_whole(shape, frame):
    assert redact(frame.format(KEYS[shape])) == frame.format("<secret>")


@pytest.mark.parametrize("frame", SURROUNDINGS)
def test_a_weak_password_is_known_by_its_surroundings(frame):
    assert redact(frame.format(PASSWORD)) == frame.format("<secret>")


@pytest.mark.parametrize("frame", COMMANDS + NAMED)
def test_any_password_is_known_by_its_name_or_its_place_in_a_command(frame):
    for password in (PASSWORD, "swordfish", "Swordfish!", "481516", "Tr0ub.dor/3"):
        assert redact(frame.format(password)) == frame.format("<secret>")


@pytest.mark.parametrize(
    "frame",
    [
        "page.getByLabel('Password').fill('{}')",
        'DriverManager.getConnection(url, "app", "{}");',
        "INSERT INTO users (name, password) VALUES ('admin', '{}');",
        "Default login: admin / {}",
        "Enter password for root: {}",
        "sed -i 's/THE_PASSWORD/{}/' config.yml",
        'echo "db:5432:app:deploy:{}" >> ~/.pgpass',
    ],
)
def test_what_looks_like_a_password_goes_from_a_line_about_one(frame):
    assert redact(frame.format(f"{PASSWORD}!")) == frame.format("<secret>")
    assert redact(frame.format("OAuth2Client")) == frame.format("OAuth2Client")


@pytest.mark.parametrize(
    "piece", ["htpasswd -b ", "mc alias set -a b -c d ", "config -config ", "echo a | sudo -a b ", "mysql;' "]
)
def test_a_command_that_never_ends_does_not_hang(piece):
    assert redact(f"{piece * 10_000}\nvault login {PASSWORD}").endswith("\nvault login <secret>")


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ('password = "{}"', "four plain words here"),
        ("db:\n  password: {}", "four plain words here"),
        ("password: {}", "swordfish"),
        ("The admin password is {}.", "swordfish"),
        ("DB_PASS={} ./run", "swordfish"),
        ("password={} next", "a&b,c;d#1!"),
        ("amqp://app:{}@broker/vhost", "p@ss/w:rd"),
        ("/p2p/12D3KooW" + chars(44, BASE58) + " {}", chars(52, BASE58)),
        ("password={}", "12D3KooW" + chars(44, BASE58)),
        ("mysqldump --password {}", "blue_horse_name"),
        ("Cookie: {}", "sid=abc; theme=dark"),
        ("htpasswd -b users app {}", "pa=ss"),
        ("Default login: admin / {}", "Tr0ub4dor"),
        ("mongosh --eval 'a and b' -p {}", "swordfish"),
        ("mysql and then mysql -p{}", "swordfish"),
        ("Run vault login {} and go on", PASSWORD),
        ("wandb login --relogin {}", PASSWORD),
        ("SET PASSWORD = PASSWORD('{}');", "swordfish"),
        ("wandb login {}", chars(40, HEX)),
        ("https://{}@host.org/repo.git", chars(40, HEX)),
        ("https://hooks.slack.com/services/{}", f"T{chars(8, UPPER)}/B{chars(8, UPPER)}/{chars(24)}"),
    ],
)
def test_awkward_secrets(frame, secret):
    assert redact(frame.format(secret)) == frame.format("<secret>")


@pytest.mark.parametrize(
    "frame",
    [
        "The Heroku key {} works",
        "the key for the staging environment is {}",
        "token:\n  {}",
        "key_{}",
        "use {} as the API key",
        "`{}` is my token",
    ],
)
def test_a_uuid_goes_if_it_is_called_a_key(frame):
    assert redact(frame.format(UUID)) == frame.format("<secret>")


@pytest.mark.parametrize("line_break", ["\n", "\\n"])
@pytest.mark.parametrize("complete", [True, False])
def test_a_private_key_block(line_break, complete):
    label = "OPENSSH PRIVATE" + " KEY-----"
    lines = [
        "-----BEGIN " + label,
        chars(64),
        chars(64),
        *(["QQ==", "-----END " + label] if complete else []),
    ]
    assert redact(f"Use {line_break.join(lines)} to sign") == "Use <private-key> to sign"


def test_nearly_every_random_key_is_found():
    keys = [
        chars(size, alphabet) for size in (24, 32, 40) for alphabet in (BASE62, UPPER) for _ in range(300)
    ]
    assert sum(redact(key) != "<secret>" for key in keys) <= len(keys) // 100


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to a.b+tag@mail.example.co.uk.", "Write to <email>."),
        ("请联系someone@example.com获取", "请联系<email>获取"),
        ("josé@corp.io, jane.müller@corp.io", "<email>, <email>"),
        ("jose\u0301@corp.io, jane.mu\u0308ller@bu\u0308cher.de", "<email>, <email>"),
        ("иван@пример.рф, संपर्क@डाटा.भारत, a@b.xn--p1ai", "<email>, <email>, <email>"),
        ("邮箱：张三@例子.中国，田中@corp.jp", "邮箱：<email>，<email>"),
        ("連絡はjosé@corp.ioまで", "連絡は<email>まで"),
        (r"'o'brien@corp.io' jos\u00e9@corp.io", "'<email>' <email>"),
        ("/home/mu\u0308ller/app", "~/app"),
        ("me@family-name.org", "<email>"),
        ("?to=someone%40example.com", "?to=<email>"),
        ("scp x someone@build.example.com:/srv", "scp x <user>@build.example.com:/srv"),
        ("cd /home/someone/app", "cd ~/app"),
        ("gcc -I/Users/some.one/include", "gcc -I~/include"),
        ("PATH=/bin:/home/someone/bin", "PATH=/bin:~/bin"),
        (r"C:\Users\Some One\app", r"~\app"),
        (r"C:\\Users\\someone\\app", r"~\\app"),
        ("/mnt/c/Users/someone/app", "~/app"),
        ("It is in /home/someone.", "It is in ~."),
    ],
)
def test_personal_details(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:org/repo.git",
        "npm install package@1.2.3 @types/node@latest icon@2x.png",
        "curl -H 'Authorization: Bearer $TOKEN' -u user:${PASS} http://localhost:8080/a@b",
        "tool --password <password> --token your_api_token --password-stdin",
        "git checkout " + chars(40, HEX),
        "docker pull app@sha256:" + chars(64, HEX),
        "docker run -u 1000:1000 -p 8080:80 app; mkdir -p build; mysql -p shop",
        "AbstractSingletonProxyFactoryBean XMLHttpRequestEventTarget test_parse_iso8601_with_utc_offset",
        "numpy-2.1.0-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        "password = os.environ['DB_PASSWORD']; token = get_token(); api_key=settings.api_key",
        "def login(password: str, max_tokens=4096, key=len): pass",
        "SyntaxError: Unexpected token '<'",
        f"Request {UUID} failed: no token",
        "psql -U app -p 5432; journalctl -u nginx -p err; mysql -u root -p shop; sudo -u app mkdir -p out2",
        "loginctl show-session 2 -p State; it rarely needs -print",
        "echo done | sudo -s tee log; echo app | grep -f - /etc/passwd",
        "vault login -method=oidc role=dev; vault login -method oidc; vault login $TOKEN 2>&1",
        "vault login < token.txt && aws-vault login dev && cargo login --registry corp",
        "Run `vault login`, then retry, since vault login needs a browser (vault login fails)",
        "htpasswd -c users app; openssl passwd -6 -stdin; apt install -y mkpasswd whois",
        "npm config set always-auth true; git config credential.helper store",
        "aws configure set region eu-west-1; aws configure get aws_secret_access_key --profile dev",
        "gh secret set DEPLOY < key.txt; echo y | apt install login; net user app /delete",
        "Plot the net user growth rate. Configure token refresh",
        'fields = ["password", "email"]; users are identified by name',
        "Wrong password: try again. The password is required.",
        "https://example.com/home/index and src/home/page.tsx",
        "/ip4/192.0.2.7/tcp/4001/p2p/12D3KooW" + chars(44, BASE58),
        "/dns4/peer.example.org/udp/4001/quic-v1/p2p/Qm" + chars(44, BASE58) + "/p2p-circuit",
        "mail --from me@example.com --chat phone_number@s.whatsapp.net",
        "psql postgres://username:password@db.example.com/shop",
        "mysqldump --password database_name; login --apikey @path/to/key --access-key AWS_access_key_id",
        "使用@pytest.fixture装饰器，安装react@18.然后重试",
        "PASSWORD=${PASSWORD:-} TOKEN=${TOKEN:?must be set} SECRET=${A:-$B} PORT=${PORT:-8080}",
        "echo ${TOKEN:0:4} ${API_KEY:+set}; PASSWORD_FILE=${F:-/run/secrets/db}",
        "API_TOKEN ?= $(shell cat token.txt)",
        "Replace `API_TOKEN ?=` with `API_TOKEN ?= $(TOKEN)`",
        "**Password:** the one that you chose. Copy `API_KEY` to `.env`",
        "| Password | Description |\n|---|---|\n| password | varchar(255) |\n| token | required |",
        "if not password:\n    return\npassword:\n  secretKeyRef:\n    name: db",
        'row.get("key", "name"); process.env.PORT || "3000"; ["mysql", "-p", "shop"]',
        'run(["tool", "--password", password]); MAX_TOKENS=4096',
        "password_encryption = scram-sha-256",
        "PASSWORD_HASHER=argon2id",
        "login failed: ERR_SSL_TLSv1_ALERT",
        "connect(host, 'Latin1_General_CI_AS')",
        "Increase config max_token 4096",
        "twine check then mkdir -p dist",
        "login: Python3-dev",
        "tool config set max_token 4096",
        "twine upload then mkdir -p dist2",
        "cqlsh and then ssh -p 22",
        "The login test needs: Python311",
        "Hash the password with: Argon2id",
        "hash(data, 'Keccak256')",
        "docker login ghcr.io then docker run -p 8080:80 web",
        "docker run --name mongo -p 27017:27017 mongo:7",
        "Run vault login again",
        "config set pad_token eos",
        "Change the password field to `CharField`",
        "Set the API key header to `X-Api-Key`",
        "Update the access token to `v2`",
        "openssl passwd supports SHA-512 since 1.1.1",
        "外币汇率换算 ไม่พบไฟล์ Ошибка доступа",
        "TypeError: Cannot read properties of undefined (ERR_OSSL_EVP_UNSUPPORTED)",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


FRAGMENTS = [
    *"\"'=:@/ \n.",
    "password",
    "token",
    "://",
    "/home/",
    "a.org",
    "--",
    "<secret>",
    PASSWORD,
    chars(24),
]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=16).map("".join))
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


def test_threads_agree():
    texts = [f"use {key}" for key in KEYS.values()] * 10
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(redact, texts)) == {"use <secret>"}


@needs_shared
def test_real_lessons_are_left_nearly_alone():
    units = [json.loads(line) for line in (CORPORA / "tldr-units.jsonl").read_bytes().splitlines()]
    changed = sum(any(redact(text) != text for text in (unit["task"], *unit["workflow"])) for unit in units)
    assert changed < 0.002 * len(units)
    for line in (CORPORA / "reflexion-lessons.jsonl").read_bytes().splitlines():
        lesson = json.loads(line)["lesson"]
        assert redact(lesson) == lesson


@pytest.mark.parametrize("name", ["DB_PASSWORD_MASTER", "API_TOKEN_GITLAB", "PASSWORD_FOR_DB"])
def test_a_random_value_goes_whatever_its_names_ending(name):
    assert redact(f"{name}=Xk3vb9Qz7") == f"{name}=<secret>"
