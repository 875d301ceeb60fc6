"""Whether a name says that its value is a secret, and whether the value bears that out."""

import re
from enum import Enum
from functools import lru_cache

from ..system.words import word_set


class Claim(Enum):
    """What a name says about its value."""

    PASSWORD = "any text at all may be one"
    CREDENTIAL = "issued by a service, so never short"
    ABBREVIATED = "`pw`, which is also a petal's width"
    DOUBTFUL = "a word such as `token` or `auth`, which ordinary data has too"
    SOME_KEY = "a name such as `census_key`, which may as well be a table's key"


KEYWORD = "pass|pw|secret|token|key|cred|auth"
HAS_KEYWORD = re.compile(KEYWORD, re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VARIANTS = word_set(
    "str string value val text b base prod production dev test staging old new live hash plain"
)
_KEY_KINDS = word_set(
    "api secret private access auth signing encryption license licence master account app "
    "application subscription service client consumer admin"
)
_DATA_KINDS = word_set(
    "pad eos bos unk sep cls mask start end stop special first last next prev current page "
    "continuation image word sort primary foreign partition cache group join merge row column "
    "index lookup public hash object s idempotency"
)
_TABLE_KEYS = word_set("surrogate natural unique record item order customer product date file gpg")
_QUESTIONS = word_set("is has use needs require requires show hide ask num n max min forgot")
# Hiding one of these wherever it stands would garble prose, code and a request's own fields.
_DUMMIES = word_set(
    "password passwd secret token none null true false empty changeme example required optional "
    "string object number integer boolean array default unknown redacted hidden secretstr str "
    "system assistant function python ollama lm-studio not-needed unused placeholder "
    "count nunique category varchar large_string int64 float64"
)
_NO_VALUE = re.compile(
    r"(?i)nan?|nat|<na>|n/a|yes|no|[yn]|text|bool|[iuf]\d\d?|-?\d{1,3}|-?\d*\.\d+"
)
# The passwords that software comes with. They are its names too, so data is full of them.
_FACTORY_PASSWORDS = word_set(
    "postgres postgresql mysql mariadb oracle redis mongo mongodb neo4j elastic elasticsearch "
    "clickhouse cassandra airflow grafana superset jupyter docker admin administrator root guest "
    "user test demo"
)
_TEMPLATE = re.compile(r"\$\{.*|\$[A-Z_]+|\$\(.*|\{.*\}|<.*>|%\(.*|%\w+%?|[*x.…•-]+|\[secret:.*")
_LOCATION = re.compile(r"(?:~|\.{0,2})/[\w.-]+/[a-z_./-]+|[A-Za-z]:\\.*|https?://.*")


@lru_cache(maxsize=65_536)
def claim_of(name: str) -> Claim | None:
    if len(name) > 100 or not HAS_KEYWORD.search(name):
        return None
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    *before, last = words or [""]
    kind = before[-1] if before else ""
    if before and before[0] in _QUESTIONS:
        return None
    if last.endswith(("password", "passwd", "passphrase", "passcode")):
        return Claim.PASSWORD
    if last == "pwd" and name != "PWD" and kind != "old":
        return Claim.PASSWORD
    if last == "pw":
        return Claim.ABBREVIATED
    if last == "pass":
        is_variable = name.isupper() and before and " " not in name
        is_login = is_variable or kind in ("db", "user", "admin", "smtp", "mail")
        return Claim.PASSWORD if is_login else Claim.DOUBTFUL
    if last == "secret" and kind in ("top", "trade", "open", "state"):
        return Claim.DOUBTFUL
    if last.endswith(("secret", "apikey", "secretkey", "accesskey", "accesstoken", "authtoken")):
        return Claim.CREDENTIAL
    if last == "token" and kind not in _DATA_KINDS:
        return Claim.CREDENTIAL if before or name.isupper() else Claim.DOUBTFUL
    if last == "key" and kind in _KEY_KINDS:
        return Claim.CREDENTIAL
    if last == "key" and kind not in _DATA_KINDS | _TABLE_KEYS:
        if name.isupper():
            return Claim.DOUBTFUL
        return Claim.SOME_KEY if before else None
    return Claim.DOUBTFUL if last in ("auth", "authorization", "credential") else None


def is_secret_name(name: str) -> bool:
    """Whether the name alone says that its value is a password, secret, token or API key."""
    return claim_of(name) in (Claim.PASSWORD, Claim.CREDENTIAL)


@lru_cache(maxsize=4096)
def claim_of_items(name: str) -> Claim | None:
    """What the name of a list, such as `api_keys`, says of each item."""
    singular = re.sub(r"(?i)s$|_?list$", "", name)
    claim = claim_of(singular)
    if claim is Claim.CREDENTIAL and singular.lower().endswith("token"):
        return Claim.DOUBTFUL  # `input_tokens` are words
    return claim


def is_login_name(name: str) -> bool:
    """Whether a pair under this name is a user and a password."""
    return bool(re.search(r"(?i)(?:^|_)(?:auth|creds?|credentials?|login)$", name))


@lru_cache(maxsize=65_536)
def claim_of_column(name: str) -> Claim | None:
    """A table's keys are its data, and a column of secrets may be one of confidences."""
    claim = claim_of(name)
    lowered = name.lower()
    if lowered == "secret":
        return Claim.DOUBTFUL
    if claim is not Claim.CREDENTIAL and lowered.endswith("key"):
        return None
    return claim


def is_dummy(value: str) -> bool:
    return not value.strip() or value.lower() in _DUMMIES or bool(_TEMPLATE.fullmatch(value))


def looks_random(value: str) -> bool:
    """Whether digits or capitals fall among the letters as they do in no word."""
    return " " not in value and len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value)) >= 2


def is_factory_password(value: str) -> bool:
    return value.lower() in _FACTORY_PASSWORDS


def is_ordinary(value: str) -> bool:
    """Whether data may well hold the same text by chance, as it may a word or a short number."""
    if len(value) < 4 or is_factory_password(value):
        return True
    if value.replace(".", "").isdigit():
        return len(value) < 8
    is_cased_as_word = value[1:].islower() or value.isupper() or value.lower() == value.upper()
    is_sayable = not re.search(r"(?i)[b-df-hj-np-tv-xz]{6}", value)
    return value.isalpha() and len(value) < 12 and is_cased_as_word and is_sayable


def is_secret(claim: Claim, value: str) -> bool:
    """Whether a value under a name with this claim is a secret, and not ordinary data."""
    if is_dummy(value):
        return False
    if claim is Claim.PASSWORD:
        return True
    if _LOCATION.fullmatch(value):
        return False
    match claim:
        case Claim.CREDENTIAL:
            return len(value) >= 6
        case Claim.ABBREVIATED:
            return len(value) >= 4 and not re.fullmatch(r"(?i)[\d.]+|.*(?:width|weight).*", value)
        case Claim.DOUBTFUL:
            issued = looks_random(value) or bool(re.fullmatch(r"[\w-]{9,}\d{3}", value))
            return len(value) >= 8 and issued
        case Claim.SOME_KEY:
            return bool(re.fullmatch(r"[\w+=-]{16,}", value.strip())) and looks_random(value)


def is_secret_cell(claim: Claim, cell: str) -> bool:
    """As `is_secret`, in a table, where a cell may be a gap, a flag, a count or a type."""
    if claim is Claim.DOUBTFUL and len(cell) < 16:
        return False
    return not _NO_VALUE.fullmatch(cell) and is_secret(claim, cell)


def label_for(name: str) -> str:
    """A name as it can stand in a placeholder."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:48].strip("-") or "value"
