"""Every secret here is made up, and is put together at run time so that no scanner takes it for a real one."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from obsmem_processors.redaction import Redactor

redact = Redactor().redact

MARKER = "[REDACTED]"
WORD = "sword" + "fish"
PASSWORD = "Tr0ub" + "4dor!x"
RANDOM = "q8Zt3LmV" + "x1Rb7NcK" + "p0Wd5HsY" + "e2Ja9UfG" + "t6Xo"
HEX = "9f3c" + "07be5a1d" * 3 + "44e2"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiI0MiJ9." + RANDOM
BEGIN, END = ("-----" + word + " RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY_LINE = RANDOM + "/+" + RANDOM[:26]

# The secret stands at each §.
SECRETS = [
    *[
        (template, secret)
        for secret in (WORD, PASSWORD)
        for template in (
            "level=info password=§ user=ada",
            'level=info password="§" user=ada',
            "export DB_PASSWORD=§",
            "PGPASSWORD=§ psql -h db",
            "DB_PASS='§'",
            "db:\n  password: §\n  port: 5432",
            "db:\r\n  password: §\r\n  port: 5432",
            "db:\n  password: |\n    §\n  port: 5432",
            "[client]\npassword = §\n",
            "spring.datasource.password=§",
            '{"user": "ada", "password": "§"}',
            "{'adminPassword': '§'}",
            'config["password"] = "§"',
            ":password => '§'",
            "    DB_PASSWORD:      §\n",
            "Server=db;User Id=sa;Pwd=§;Encrypt=true",
            "https://example.com/login?user=ada&password=§&next=home",
            "<password>§</password>",
            "\x1b[36mpassword\x1b[0m=§ done",
            "- name: DB_PASSWORD\n  value: §\n- name: PORT",
            '{"name": "DB_PASSWORD", "value": "§"}',
            '{\n    "name": "API_KEY",\n    "value": "§"\n}',
            "tool --password § --verbose",
            "tool --db-password=§ --verbose",
            '["tool", "--password", "§"]',
            "args:\n  - --password\n  - §\n",
            "mysql -h db -u root -p§ shop",
            "curl -s -u ada:§ https://example.com",
            "sshpass -p § ssh -p 22 host",
            "redis-cli -h cache -a § ping",
            "postgres://ada:§@db:5432/shop",
            "redis://:§@cache:6379",
            "amqps://ada@example.com:§@mq/vhost",
            "dial app:§@tcp(db:3306)/shop failed",
            "CREATE USER ada IDENTIFIED BY '§';",
            "ALTER ROLE ada WITH PASSWORD '§';",
        )
    ],
    ("The password is § for now", PASSWORD),
    ("ENV DB_PASSWORD §", PASSWORD),
    ("machine db login ada password §", PASSWORD),
    ('password: str = "§"', WORD),
    ('environ.setdefault("DB_PASSWORD", "§")', PASSWORD),
    ("Login(password=§, user=ada)", WORD),
    ("DB_PASSWORD=§ ./run", "ab(cd" + ").ef"),
    ("пароль: password=§ готово", "сек" + "рет"),
    ("my api key is §", RANDOM),
    ('{"secret": "§"}', "hunt" + "er2"),
    (f"{BEGIN}\n§\n§\n{END}", "MIIE" + "vQ"),
    ("login failed with password: § (retrying)", PASSWORD),
    ("mongodb://ada:§@db/shop", "p@ss" + "w0rd#1"),
    ("mongodb://ada:§@db/shop", "p/ss" + "w0rd"),
    ("redis://:§@c", "ab1"),
    ('password="§"', "correct horse " + "battery"),
    ('{"password": "§"}', ',a\\"b' + "\\\\"),
    *[
        (template, secret)
        for secret in (RANDOM, HEX)
        for template in (
            "token=§ status=200",
            '{"access_token":"§","expires_in":3600}',
            "X-Api-Key: §",
            "Authorization: Bearer §",
            "authorization: token §",
            '{"Authorization": ["Basic §"]}',
            "curl -H 'Authorization: §' host",
            "sent Bearer § upstream",
            "Cookie: theme=dark; sid=§; lang=en",
            "Set-Cookie: sid=§; Path=/; HttpOnly",
            "aws_secret_access_key = §",
            "STRIPE_KEY=§",
            "AccountName=a;AccountKey=§;EndpointSuffix=x",
            "https://example.com/blob?sv=1&sig=§",
            "https://§@example.com/repo.git",
            "kubectl --token § get pods",
        )
    ],
    *[
        (f"found {prefix}§ here", RANDOM)
        for prefix in ("sk-", "sk-proj-", "gh" + "p_", "xox" + "b-", "AI" + "za", "hf_")
    ],
    ("id AK" + "IA§.", "Q3EXAMPLE" + "7ZZ4ABC"),
    ("got § back", JWT),
    (f"{BEGIN}\n§\n§\n{END}", KEY_LINE),
    (f"{BEGIN} § § {END}", KEY_LINE),
    (f"key: |\r\n  {BEGIN}\r\n  §\r\n  §", KEY_LINE),
    (f"09:15 app | {BEGIN}\n09:15 app | §\n09:15 app | {END}\n{HEX}{HEX}", KEY_LINE),
    (f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n§\n{END}", KEY_LINE),
    ("client-key-data: §", base64.b64encode(f"{BEGIN}\n{KEY_LINE}".encode()).decode()),
]

HARMLESS = [
    f"commit {HEX} image sha256:{HEX}{HEX} request_id=3f2b8c1e-9d4a-4e7b-8a6f-0c5d2e1b7a93",
    "pod checkout-7d9f8b6c5-x2k4q task-runner-5f6d7c8b9-abcde disk-pressure-eviction-threshold-exceeded",
    "Failed password for root from 10.0.0.1 port 22 ssh2",
    "invalid password: too short",
    "The password is incorrect",
    "Access denied for user 'app'@'db' (using password: YES)",
    "--- PASS: TestLogin (0.01s)\npass: 12, fail: 0",
    "PWD=/home/ada OLDPWD=/srv",
    "password=${DB_PASSWORD} token={{ token }} secret=<secret> PASSWORD=*** api_key=$API_KEY",
    "def login(user, password=None, token: str = ''):\n    self.password = password\n    connect(password=password)",
    "    password = getpass.getpass('Password: ')\n    token = tokens[0]\n    api_key = os.environ['API_KEY']",
    '{"max_tokens": 4096, "token": "identifier", "password": null, "secret": {"secretName": "tls"}}',
    f'{{"nextPageToken": "{RANDOM}", "key": "{RANDOM}", "CACHE_KEY": "{HEX}"}}',
    '{"prompt": "Enter password:", "next": "password=", "then": "x"}',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password\n      name: db",
    "may require authorization: server message: denied",
    "stale token: com.example.Handle@5e91a3c",
    json.dumps({"password\\": 123456, "cut off": ['"password":', 1]}, indent=1),
    "connect(\n    password=self.password\n)",
    "secret: kube-system/default-token-x7k2p",
    "https://example.com:8443/users/ada@example.com ssh://git@example.com/repo.git",
    "mysql -u root -p shop; mkdir -p /tmp/x; docker login --password-stdin",
    "Authorization: Bearer $TOKEN, or a Bearer token; Authorization: required",
    f"-----BEGIN CERTIFICATE-----\n{KEY_LINE}\n-----END CERTIFICATE-----",
    f'if line == "{BEGIN}":\n    return True',
]


def nested(text, layers):
    for _ in range(layers):
        text = json.dumps({"out": text, "code": 1})
    return text


@pytest.mark.parametrize(("template", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_the_secret_goes_and_nothing_else(template, secret):
    for layers in range(3):
        expected = nested(template.replace("§", MARKER), layers)
        assert redact(nested(template.replace("§", secret), layers)) == expected
        assert redact(expected) == expected


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_is_no_secret_stays(text):
    for layers in range(3):
        assert redact(nested(text, layers)) == nested(text, layers)


def test_the_short_last_line_of_a_private_key_goes_too():
    assert redact(f"{BEGIN}\n{KEY_LINE}\nAb1==\n{END}") == f"{BEGIN}\n{MARKER}\n{MARKER}\n{END}"


def test_a_numeric_password_leaves_json_valid():
    for layers in range(3):
        assert redact(nested('{"password": 902144}', layers)) == nested(f'{{"password": "{MARKER}"}}', layers)


def test_a_secret_is_found_wherever_it_stands_and_however_long_it_is():
    for offset in range(1250, 1500):
        assert redact(f"{'é' * offset} token={RANDOM * 50} end") == f"{'é' * offset} token={MARKER} end"


def test_a_lone_surrogate_hides_nothing():
    assert redact(f"\ud83d password={PASSWORD}") == f"\ud83d password={MARKER}"


def test_users_add_patterns():
    redactor = Redactor([r"\d{3}-\d\d-\d{4}", r"badge (\S+)", "[A-Z]{8}"])
    text = redactor.redact('{"a": "id 078-05-1120", "b": "badge x7"}')
    assert json.loads(text) == {"a": f"id {MARKER}", "b": f"badge {MARKER}"}
    assert redactor.redact(text) == text


def test_a_users_pattern_that_matches_a_json_number_leaves_a_string():
    assert json.loads(Redactor([r"\d{12}"]).redact('{"card": 4000123412341234}')) == {"card": MARKER}


def test_a_bad_pattern_is_named():
    with pytest.raises(ValueError, match=r"pattern '\(' is not a regular expression"):
        Redactor(["("])


PIECES = [
    *"\"'\\\n :=,;{}[]@/-",
    *("password", "password=", "password: ", "--password", "token=", "value", "Cookie: a=", "Authorization: Basic "),
    *("mysql -p", "a://b:", "@tcp(", "sk-", "npm_", "1234", BEGIN, END, KEY_LINE, RANDOM, PASSWORD, WORD, JWT),
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
values = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@hypothesis_settings(max_examples=300)
@given(values, st.sampled_from([None, 1]))
def test_json_stays_valid_at_every_layer(value, indent):
    text = json.dumps(value, indent=indent)
    json.loads(redact(text))
    json.loads(json.loads(redact(nested(text, 1)))["out"])


@hypothesis_settings(max_examples=300)
@given(texts)
def test_lines_are_kept_and_a_second_pass_changes_nothing(text):
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


@given(values | st.lists(st.text(max_size=6)), st.sampled_from([r"\w+", r"\d\d", r"(?s).{5}", r"[^a]{3}", r"\\.", "u"]))
def test_no_pattern_of_a_users_breaks_json(value, pattern):
    json.loads(Redactor([pattern]).redact(json.dumps([value], indent=1)))


def kubernetes_objects(first, second):
    secret = {"apiVersion": "v1", "data": {"db.url": first, "empty": "", "pin": second}, "kind": "Secret"}
    config = {"apiVersion": "v1", "data": {"mode": "fast"}, "kind": "ConfigMap"}
    listed = json.dumps({"items": [config, secret | {"metadata": {"name": "shop"}}, config]}, indent=4)
    printed = f"apiVersion: v1\ndata:\n  db.url: {first}\n  pin: {second}\nkind: Secret\nmetadata:\n  name: shop\n"
    written = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\ndata:\n  a: {first}\n  b: {second}\ntype: Tiny"
    texts = [listed, printed, printed.replace("\n", "\r\n"), written]
    return texts + [json.dumps({"stdout": text}) for text in texts]


def test_the_data_of_a_kubernetes_secret_goes_whatever_its_keys():
    redacted = [redact(text) for text in kubernetes_objects("b3JkZXJzLWRi", "NDQ3MQ==")]
    assert redacted == kubernetes_objects("[REDACTED]", "[REDACTED]")
