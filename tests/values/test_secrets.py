import json
import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.values.content import shorten
from antigravity_kernel.values.secret_names import is_secret_name
from antigravity_kernel.values.secrets import typed
from antigravity_kernel.values.secrets.placeholders import PLACEHOLDER, split_unfinished
from antigravity_kernel.values.secrets.redaction import Secrets

# Made up, and built from pieces so that no scanner takes this file for a leak.
RANDOM = "q7Xp2LmZ9vB4nR8sT1wY6cK3dF5gH0jA"
PEM = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM * 2}\n{RANDOM[::-1] * 2}\nAb1=\n"
PEM += "-----END RSA PRIVATE KEY-----"


def knowing(**variables):
    secrets = Secrets()
    secrets.learn(variables)
    return secrets


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "DB_PASSWORD",
        "PGPASSWORD",
        "dbPassword2",
        "api_key",
        "apiKey",
        "OPENAI_API_KEY",
        "client_secret",
        "HF_TOKEN",
        "access_token",
        "AWS_SECRET_ACCESS_KEY",
        "x-api-key",
        "pwd",
        "DB_PASS",
        "api_key_prod",
    ],
)
def test_names_that_say_secret(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "key",
        "token",
        "tokens",
        "tokenizer_name",
        "max_tokens",
        "pad_token",
        "PWD",
        "OLDPWD",
        "passenger",
        "secretary",
        "sort_key",
        "password_file",
        "token_count",
        "has_password",
        "author",
        "SSH_AUTH_SOCK",
        "keyword",
        "next_page_token",
    ],
)
def test_names_that_do_not(name):
    assert not is_secret_name(name)


def test_learnt_values_are_hidden_wherever_they_stand():
    secrets = knowing(DB_PASSWORD="hunter2", config={"api_key": "my-own-key", 3: "x"}, token=RANDOM)
    text = f"login hunter2, then my-own-key and x{RANDOM}x"
    redacted = secrets.redact(text)
    assert re.fullmatch(
        r"login \[secret:DB_PASSWORD\], then \[secret:api_key\] and x\[secret:token:\w{4}\]x",
        redacted,
    )
    assert secrets.restore(redacted) == text


def test_attributes_of_objects_and_short_passwords_are_learnt():
    secrets = knowing(settings=SimpleNamespace(password="pw12"), url="db://ada:sw0rd%21x@host")
    assert secrets.redact("pw12 sw0rd!x apw123") == "[secret:password] [secret:ada-password] apw123"


def test_ordinary_data_is_left_alone():
    data = {
        "key": "region",
        "token": "international",
        "tokenizer_name": "bert-base-uncased",
        "pad_token": "<pad>",
        "PWD": "/home/ada/work",
        "cache_key": RANDOM,
        "password": "password",
        "other_password": "user",
        "SSH_KEY": "/home/ada/.ssh/id_ed25519",
    }
    text = " ".join(data.values())
    assert knowing(**data).redact(text) == text


@pytest.mark.parametrize("word", ["postgres", "sunshine", "2024"])
def test_an_ordinary_word_is_hidden_only_where_it_stands_as_the_secret(word):
    secrets = knowing(db_password=word, settings={"password": word, "host": "db"})
    secrets.learn_code("pair = ('ada', db_password)\nrows = fetch(db_password)")
    data = [f"Use {word}.", word, f"df[df.engine == '{word}']", f"id,{word}\n1,2", {word: word}]
    assert secrets.redact_json(data) == data
    for code in ("df", "rows", f"db_password = '{word}'\ndf", "connect('db', db_password).all()"):
        assert secrets.redact(f"0  {word}", code) == f"0  {word}"
    for code in ("db_password", "print(pair)", "settings.values()", "settings['password']"):
        assert secrets.redact(f"{word} {word}ql", code).endswith(f"] {word}ql")
    for text in ("db://u:{}@h", "host=db password={}", "the password is {}.", "login('a', '{}')"):
        assert word not in secrets.redact(text.format(word))
    assert word not in secrets.screen("db_password", word)


def test_secrets_are_learnt_from_lists_pairs_nested_settings_and_connection_strings():
    secrets = knowing(
        api_keys=["first-one", "second-one"],
        auth=("ada", "hunter2"),
        config={"services": [{"db": {"password": "deep-down"}}]},
        census_key=RANDOM + "\n",
        dsn="host=db password=correcthorse",
        input_tokens=["international", "business"],
    )
    text = f"first-one second-one hunter2 deep-down {RANDOM} correcthorse"
    assert not PLACEHOLDER.sub("", secrets.redact(text)).strip()
    assert secrets.redact("ada international") == "ada international"


@pytest.mark.parametrize("answer", ["swordfish", "p@ss w0rd!"])
def test_what_was_typed_at_a_password_prompt_is_hidden_in_what_is_built_from_it(
    answer, monkeypatch
):
    monkeypatch.setattr(typed, "answers", [answer])
    secrets = Secrets()
    built = [f"a/{answer}/b", answer.upper(), quote_plus(answer), answer.encode().hex()]
    built += [b64encode(f"{user}:{answer}".encode()).decode() for user in ("a", "ab", "abc")]
    for text in built:
        assert "[secret:" in secrets.redact(text)
        assert secrets.restore(secrets.redact(text)) == text
    assert secrets.holds_typed("x", {"pair": ("ada", f"{answer}!")})
    assert not secrets.holds_typed("x", ["ada"])


def test_a_secret_is_hidden_in_its_escaped_forms():
    value = 'p@ss\\w"ö/rd1'
    secrets = knowing(password=value)
    for text in (repr(value), json.dumps(value), "x=p%40ss%5Cw%22%C3%B6%2Frd1"):
        assert "rd1" not in secrets.redact(text)
        assert secrets.restore(secrets.redact(text)) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgresql://ada:s3cr@t!@db.example.com:5432/x", "s3cr@t!"),
        ("redis://:opensesame@localhost", "opensesame"),
        ('İİ Password = "Abc"', "Abc"),
        ("connect(user='a', password='two words')", "two words"),
        ('password: str = "swordfish"', "swordfish"),
        ('os.environ["OPENAI_API_KEY"] = "abcdefgh"', "abcdefgh"),
        ('{"client_secret": "abc-def-ghi", "n": 1}', "abc-def-ghi"),
        (json.dumps('password = "swordfish"\n'), "swordfish"),
        ("A=1\r\nDB_PASSWORD=sword.fish(1\r\nB=2", "sword.fish(1"),
        ("\ufeffDB_PASSWORD=sword_fish", "sword_fish"),
        ("export API_TOKEN=abcdefgh # mine", "abcdefgh"),
        ("db:\n  password: swordfish\n", "swordfish"),
        ("db:\n  password: sword_fish\n", "sword_fish"),
        ("[db]\npassword = swordfish\n", "swordfish"),
        (".env:3:DB_PASSWORD=sword.fish", "sword.fish"),
        ("Server=x;UID=sa;PWD=swordfish;Database=y", "swordfish"),
        ("https://x.test/a?api_key=abcdefgh&page=2", "abcdefgh"),
        (f"AWS_SESSION_TOKEN={RANDOM * 40}\nA=1", RANDOM * 40),
        ("PGPASSWORD=swordfish psql -h db", "swordfish"),
        ("mysql --password=swordfish -u ada", "swordfish"),
        ('connect("host=db password=correcthorse")', "correcthorse"),
        ('dsn = "password=correct_horse dbname=x"', "correct_horse"),
        ("host=db user=ada password=a.b port=1", "a.b"),
        ('smtp.login("ada@x.test", "swordfish")', "swordfish"),
        ("login(user,\n      'swordfish')", "swordfish"),
        ("host=db password = correcthorse port=1", "correcthorse"),
        ("Server=db;Password=correct horse;", "correct horse"),
        ('login(f"{name}@x.test", "swordfish")', "swordfish"),
        ('login(get_user(), "swordfish")', "swordfish"),
        ('wandb.login(key="abcdefabcdef")', "abcdefabcdef"),
        ('user, password = "ada", "swordfish"', "swordfish"),
        ('login("abc-123-def")', "abc-123-def"),
        ('login("mail.x.test", "ada", "swordfish")', "swordfish"),
        ('HTTPBasicAuth("ada", "swordfish")', "swordfish"),
        ('get(url, auth=("ada", "swordfish"))', "swordfish"),
        ('keyring.set_password("db", "ada", "swordfish")', "swordfish"),
        ('MySQLdb.connect("db", "ada", "swordfish", "sales")', "swordfish"),
        ('oracledb.connect("scott/tiger@db")', "tiger"),
        ('os.getenv("DB_PASSWORD", "swordfish")', "swordfish"),
        ('reader.option("password", "swordfish")', "swordfish"),
        ('api_keys = ["abc-123-def"]', "abc-123-def"),
        (f'census_key = "{RANDOM}"', RANDOM),
        (f"https://x.test/data?get=NAME&key={RANDOM}", RANDOM),
        ("!curl -s -u ada:swordfish x.test", "swordfish"),
        ("!mysql -u ada -pswordfish", "swordfish"),
        ("%env DB_PASSWORD swordfish", "swordfish"),
        ("CREATE USER ada WITH PASSWORD 'swordfish';", "swordfish"),
        ("The wifi password is hunter2.", "hunter2"),
        ("Password: swordfish", "swordfish"),
        (f"Your API key: {RANDOM}", RANDOM),
        (f"Authorization: Bearer {RANDOM}", RANDOM),
        (f"use AIza{RANDOM}abc.", f"AIza{RANDOM}abc"),
        (f"'a\\nghp_{RANDOM}abcd'", f"ghp_{RANDOM}abcd"),
        (f"(sk-proj-{RANDOM})", f"sk-proj-{RANDOM}"),
        ("id AKIA" + "IOSFODNN7EXAMPLE", "AKIA" + "IOSFODNN7EXAMPLE"),
        (f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM} ok", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        (f"a\n{PEM}\nb", PEM),
        (json.dumps({"x": PEM}), json.dumps(PEM)[1:-1]),
    ],
)
def test_secrets_are_found_by_shape_and_place(text, secret):
    secrets = Secrets()
    redacted = secrets.redact(text)
    assert list(secrets.placeholders(redacted).values()) == [secret]
    assert secrets.restore(redacted) == text


@pytest.mark.parametrize(
    "text",
    [
        'key = "region"; token = "the"; pad_token="<pad>"; max_tokens=100000',
        'password = os.environ["DB_PASSWORD"]\npassword = getpass()\npassword = args.password',
        "connect(password=password, api_key=key1)\ndef f(password: str, token=None): ...",
        "self.password = db_password\nif password == 'x': pass",
        'input("Password: ") + "x"',
        'password = f"{prefix}"\nAPI_KEY=${API_KEY}\nAPI_KEY=<your key>\nPASSWORD=\nX=1',
        "http://localhost:8888/@ada https://user@host/x postgres://{user}:{password}@host",
        "PWD=/home/ada\nThe password: something that you know.",
        "task-management-and-planning sk-learn-pipeline-with-scaler ASIAPACIFICCOUNTRIES",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        '{"key": "3f786850e387550fdab836ed7e6dc881", "pass": "second"}',
        "Name: password, dtype: object\npassword: pandas.Series, 3 rows",
        "Boarding pass: B12\nTop secret: new plans\nBOARDING PASS: B12X45Z9",
        "Top secret: plans2025\nSecret: tomatoes\nTOP SECRET: 'new plans'\nBus pass: 2024-A1B2",
        '{"Boarding pass": "B12", "Top secret": "new plans", "order_key": "a1b2c3d4e5f6a7b8"}',
        "My secret is patience. The password is required. Forgot password: 3 times",
        'getpass("Password for db: "); keyring.get_password("db", "ada"); ftp.login("anonymous")',
        'from_tiktoken("cl100k_base"); assign_in(tree, "branch")',
        "def login(user, password): ...\nlogin(user, password)\nconnect(a, b, c)",
        "connect(\n    host=host,\n    password=word,\n)\nf(a, password, b)\ng(c, d, e)",
        'df.agg({"password": ["count", "nunique"]}); tokens = ["international", "trade"]',
        "sl,sw,pl,pw\n5.1,3.5,1.4,0.2\n\nname,pass,PWD,token\nAda,second,yes,international",
        "user        str\npassword    str\ndtype: object\npassword    15000\ndtype: int64",
    ],
)
def test_code_and_prose_are_left_alone(text):
    assert Secrets().redact(text) == text


def test_what_a_cut_leaves_of_a_secret_is_hidden():
    secrets = knowing(API_KEY=RANDOM)
    cuts = [shorten(RANDOM, 21), f"'{RANDOM[:7]}…", f"...{RANDOM[-7:]}'", f"x {RANDOM[:10]}\n"]
    for text in cuts:
        redacted = secrets.redact(text)
        assert RANDOM[:6] not in redacted
        assert RANDOM[-6:] not in redacted
        assert secrets.restore(redacted) == text


def test_a_cut_private_key_is_hidden():
    for text in (PEM[:80], PEM[50:], shorten(PEM, 150)):
        assert not re.search("cK3dF5|5Fd3Kc", Secrets().redact(text))


def test_a_guessable_password_leaves_no_trace_in_its_placeholder():
    assert knowing(password="hunter2").redact("hunter2") == knowing(password="letmein1").redact(
        "letmein1"
    )


def test_different_secrets_of_one_name_get_different_placeholders():
    secrets = Secrets()
    text = "".join(f'password = "pw{n}"\n' for n in range(300))
    assert len(secrets.placeholders(secrets.redact(text))) == 300


def test_placeholders_do_not_depend_on_the_order_of_a_mapping():
    one = knowing(A_PASSWORD="hunter2", B_PASSWORD="hunter2")
    other = knowing(B_PASSWORD="hunter2", A_PASSWORD="hunter2")
    assert one.redact("hunter2") == other.redact("hunter2")


def test_an_old_value_stays_hidden_after_the_variable_changes():
    secrets = knowing(password="hunter2")
    secrets.learn({"password": "hunter33"})
    assert "hunter" not in secrets.redact("hunter2 hunter33")


def test_an_unknown_placeholder_is_reported_and_kept():
    assert Secrets().placeholders("a [secret:X] b") == {"[secret:X]": None}
    assert Secrets().restore("[secret:X]") == "[secret:X]"


def test_json_keeps_its_signatures_and_media():
    secrets = Secrets()
    secrets.add("GEMINI_API_KEY", "test-key")
    kept = {"thoughtSignature": "test-key", "opaque": ["test-key"], "inlineData": {"d": "test-key"}}
    request = {"parts": [{"text": "test-key", "n": 1, **kept}]}
    assert secrets.redact_json(request) == {
        "parts": [{"text": "[secret:GEMINI_API_KEY]", "n": 1, **kept}]
    }
    assert request["parts"][0]["text"] == "test-key"


def test_json_hides_a_value_under_a_secret_key():
    redacted = Secrets().redact_json({"args": {"password": "swordfish", "key": "region"}})
    assert redacted == {"args": {"password": "[secret:password]", "key": "region"}}


def test_threads_share_one_set_of_secrets():
    secrets = Secrets()

    def work(n):
        secrets.learn({"password": f"hunter{n:03}"})
        return secrets.restore(secrets.redact(f"is hunter{n:03}."))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(100))) == [f"is hunter{n:03}." for n in range(100)]


PIECES = ["password", "API_KEY", "=", ": ", '"', "'", "\n", "\\", "://", "@", ":", "…", " "]
PIECES += ["hunter2", RANDOM, RANDOM[:9], RANDOM[-9:], "sk-", PEM, "[secret:", "]", "a1b2c3d4"]
PIECES += [",", "|", "   ", "login(", "(", ")", "[", "host=db ", "Name: password, dtype: ", "\r"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_redaction_is_complete_idempotent_and_reversible(text):
    secrets = knowing(password="hunter2", API_KEY=RANDOM)
    redacted = secrets.redact(text)
    assert RANDOM not in redacted
    assert "hunter2" not in redacted
    assert secrets.redact(redacted) == redacted
    assert secrets.restore(redacted) == text


@given(st.lists(st.integers(0, 60), max_size=8).map(sorted))
def test_streamed_text_is_restored_wherever_it_is_split(cuts):
    secrets = knowing(password="hunter2")
    text = secrets.redact("a[0] is hunter2, [see] hunter2 [")
    restored = waiting = ""
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        ready, waiting = split_unfinished(waiting + text[start:end])
        restored += secrets.restore(ready)
    assert restored + waiting == "a[0] is hunter2, [see] hunter2 ["
