"""What a secret looks like: by its name, by its shape, and by where it stands in a text."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    label: str


class Claim(Enum):
    """What a name says about its value."""

    PASSWORD = "any text at all may be one"
    CREDENTIAL = "issued by a service, so never short"
    DOUBTFUL = "a word such as `token` or `key`, which ordinary data has too"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORD = "pass|pwd|secret|token|key|credential|auth"
_HAS_KEYWORD = re.compile(_KEYWORD, re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VARIANTS = _words("str string value val text b base prod production dev test staging old new live")
_KEY_KINDS = _words(
    "api secret private access auth signing encryption license licence master account app "
    "application subscription service client consumer admin"
)
_DATA_KINDS = _words(
    "pad eos bos unk sep cls mask start end stop special first last next prev current page "
    "continuation image word sort primary foreign partition cache group join merge row column "
    "index lookup public hash object s idempotency"
)
_QUESTIONS = _words("is has use needs require requires show hide ask num n max min")
# Hiding one of these wherever it stands would garble prose, code and a request's own fields.
_DUMMIES = _words(
    "password passwd secret token none null true false empty changeme example required optional "
    "string object number integer boolean array default unknown redacted hidden secretstr str "
    "system assistant function python ollama lm-studio not-needed unused placeholder"
)


@lru_cache(maxsize=65_536)
def claim_of(name: str) -> Claim | None:
    if len(name) > 100 or not _HAS_KEYWORD.search(name):
        return None
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    *before, last = words or [""]
    kind = before[-1] if before else ""
    if before and before[0] in _QUESTIONS:
        return None
    if last.endswith(("password", "passwd", "passphrase")):
        return Claim.PASSWORD
    if last == "pwd" and name != "PWD" and kind != "old":
        return Claim.PASSWORD
    if last == "pass":
        is_login = name.isupper() or kind in ("db", "user", "admin", "smtp", "mail")
        return Claim.PASSWORD if is_login else Claim.DOUBTFUL
    if last.endswith(("secret", "apikey", "secretkey", "accesskey", "accesstoken", "authtoken")):
        return Claim.CREDENTIAL
    if last == "token" and kind not in _DATA_KINDS:
        return Claim.CREDENTIAL if before or name.isupper() else Claim.DOUBTFUL
    if last == "key" and kind in _KEY_KINDS:
        return Claim.CREDENTIAL
    if last == "key" and name.isupper() and kind not in _DATA_KINDS | {"gpg"}:
        return Claim.DOUBTFUL
    return Claim.DOUBTFUL if last in ("auth", "authorization", "credential") else None


_TEMPLATE = re.compile(r"\$\{.*|\$[A-Z_]+|\$\(.*|\{.*\}|<.*>|%\(.*|%\w+%?|[*x.…•-]+|\[secret:.*")
_LOCATION = re.compile(r"(?:~|\.{0,2})/[\w.-]+/[a-z_./-]+|[A-Za-z]:\\.*|https?://.*")


def is_dummy(value: str) -> bool:
    return not value.strip() or value.lower() in _DUMMIES or bool(_TEMPLATE.fullmatch(value))


def looks_random(value: str) -> bool:
    """Whether digits or capitals fall among the letters as they do in no word."""
    return " " not in value and len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value)) >= 2


def is_secret(claim: Claim, value: str) -> bool:
    """Whether a value under a name with this claim is a secret, and not ordinary data."""
    if is_dummy(value):
        return False
    match claim:
        case Claim.PASSWORD:
            return True
        case Claim.CREDENTIAL:
            return len(value) >= 6 and not _LOCATION.fullmatch(value)
        case Claim.DOUBTFUL:
            issued = looks_random(value) or bool(re.fullmatch(r"[\w-]{9,}\d{3}", value))
            return len(value) >= 8 and issued and not _LOCATION.fullmatch(value)


def _shape(prefix: str, rest: str) -> re.Pattern[str]:
    # With the literal first, `re` skips through a text many times faster than with the
    # look-behind first. An escaped line break in a repr is a boundary too.
    start = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nt]{prefix}))"
    return re.compile(prefix + start + rest, re.ASCII)


_SHAPES = (
    ("google-key", _shape("AIza", r"[\w-]{30,}")),
    ("google-token", _shape(r"ya29\.", r"[\w.-]{20,}[\w-]")),
    ("google-secret", _shape("GOCSPX-", r"[\w-]{20,}")),
    ("api-key", _shape("sk-", r"(?=[a-z_-]{0,40}[A-Z\d])(?=[\w-]{0,40}?[^\W_]{12})[\w-]{20,}")),
    ("stripe-key", _shape("sk_", r"(?:live|test)_\w{16,}")),
    ("stripe-key", _shape("rk_", r"(?:live|test)_\w{16,}")),
    ("github-token", _shape("gh", r"[pousr]_[A-Za-z0-9]{30,}")),
    ("github-token", _shape("github_pat_", r"\w{30,}")),
    ("gitlab-token", _shape("glpat-", r"[\w-]{20,}")),
    ("aws-key", _shape("AKIA", r"[A-Z0-9]{16}\b")),
    ("aws-key", _shape("ASIA", r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b")),
    ("slack-token", _shape("xox", r"[abeprs]-[A-Za-z0-9-]{10,}")),
    ("slack-webhook", _shape(r"hooks\.slack\.com/services/", r"[\w/]{20,}")),
    ("huggingface-token", _shape("hf_", r"[A-Za-z0-9]{30,}")),
    ("groq-key", _shape("gsk_", r"[A-Za-z0-9]{40,}")),
    ("databricks-token", _shape("dapi", r"[a-f0-9]{32}\b")),
    ("pypi-token", _shape("pypi-AgE", r"[\w-]{40,}")),
    ("npm-token", _shape("npm_", r"[A-Za-z0-9]{36}\b")),
    ("sendgrid-key", _shape(r"SG\.", r"[\w-]{22}\.[\w-]{43}")),
    ("jwt", _shape("eyJ", r"[\w-]{8,500}+\.eyJ[\w-]{8,}+(?:\.[\w-]+)?")),
)
_KEY_END = r"-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINES = r"(?:(?:\s|\\[nr]){0,20}+[A-Za-z0-9+/=]{16,}+)++"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:(?:[^-]|-(?!----)){{40,20000}}+{_KEY_END}|{_KEY_LINES})"
)
_PRIVATE_KEY_END = re.compile(_KEY_END)
_KEY_LINES_BACKWARDS = re.compile(r"(?:(?:\s|[nr]\\){1,20}+[A-Za-z0-9+/=]{1,}+(?!\\)){2,}")
_HEADER = re.compile(r"B(?:earer|asic) ([\w.~+/-]{12,}=*)", re.ASCII)
_URL = re.compile(r"://([^\s:/\"'<>]{0,100}+):(?!\d+[/?,])([^\s/\"<>]{1,200})@(?=[\w\[/])")
_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{_KEYWORD})[\w-]{{0,24}}+)(?:\\?["'])?\]?(?::[ ]?str)?
    (?P<sign>[ \t]{{0,40}}+(?:=>|:=|=(?!=)|:)[ \t]{{0,40}}+)""",
    re.VERBOSE | re.ASCII,
)
_QUOTED = re.compile(r"""[rb]?(\\?["'])((?:(?!\1)(?:\\.|[^\n\\]))++)""")
# Enough of a value to judge it by. The rest is read only if it is a secret.
_BARE = re.compile(r"""[^\s"'`]{1,200}""")
_BARE_REST = re.compile(r"""[^\s"'`&;,]*""")
_LINE_START = re.compile(r"[\s\ufeff\d:#-]*+(?:export |set |%env |ENV )?(?:\w+\.)*")
_NAME_BACKWARDS = re.compile(r"[\w-]*", re.ASCII)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[,)]*|[(\[{|>].*|f")
_ENDS_LINE = re.compile(r"[ \t]{0,80}(?:[\r\n]|\Z)|[ \t]{1,80}#")


def url_passwords(text: str) -> Iterator[Found]:
    for match in _URL.finditer(text):
        if not is_dummy(match[2]):
            yield Found(*match.span(2), f"{match[1] or 'url'}-password")


def search(text: str) -> Iterator[Found]:
    """Everything in a text that is a secret by its shape or its place. Spans may overlap."""
    for label, pattern in _SHAPES:
        for match in pattern.finditer(text):
            yield Found(*match.span(), label)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    for match in _HEADER.finditer(text):
        if looks_random(match[1]):
            yield Found(*match.span(1), "authorization")
    yield from url_passwords(text)
    done = 0
    # Faster than IGNORECASE. Only İ would change the length, and with it every position.
    for match in _ASSIGNMENT.finditer(text.replace("İ", "I").lower()):
        if match.start() >= done and (found := _assigned(text, match)):
            done = found.end
            yield found


def _private_keys(text: str) -> Iterator[Found]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Found(*match.span(), "private-key")
    # A cut may have taken the first line away.
    previous = 0
    for match in _PRIVATE_KEY_END.finditer(text):
        lines = _KEY_LINES_BACKWARDS.match(text[previous : match.start()][::-1])
        if lines and looks_random(lines[0].replace(" ", "")):
            yield Found(match.start() - lines.end(), match.end(), "private-key")
        previous = match.end()


def _assigned(text: str, match: re.Match[str]) -> Found | None:
    before = text[max(0, match.start() - 80) : match.start()]
    prefix = _NAME_BACKWARDS.match(before[::-1])
    cut = len(before) - (prefix.end() if prefix else 0)
    name = before[cut:] + text[match.start() : match.end("name")]
    # `PWD=` is the working folder in an environment, and a password in an ODBC string.
    claim = Claim.PASSWORD if name == "PWD" and before.endswith(";") else claim_of(name)
    if claim is None:
        return None
    if quoted := _QUOTED.match(text, match.end()):
        # In `input("Password: ")` the quote closes a string and opens none.
        is_value = quoted[2][0] not in ") ,+"
        return Found(*quoted.span(2), name) if is_value and is_secret(claim, quoted[2]) else None
    if not (bare := _BARE.match(text, match.end())):
        return None
    ends_line = _ENDS_LINE.match(text, bare.end()) is not None
    value = _unquoted(before[:cut].rpartition("\n")[2], name, match["sign"], bare[0], ends_line)
    if not is_secret(claim, value):
        return None
    end = bare.start() + len(value)
    rest = _BARE_REST.match(text, end) if len(bare[0]) == 200 else None
    return Found(bare.start(), rest.end() if rest else end, name)


def _unquoted(lead: str, name: str, sign: str, value: str, ends_line: bool) -> str:
    """The part of a value without quotes that is data. Nothing if it is code or prose."""
    is_environment = sign == "=" and name.isupper()
    if is_environment and ends_line and not lead.endswith((";", "(", ", ")):
        return value
    if _CODE.fullmatch(value):
        return ""
    is_alone = ends_line and _LINE_START.fullmatch(lead) is not None
    value = value.rstrip(",") if is_alone else re.split(r"[&;,)}]|\\n", value)[0].rstrip(".")
    if len(value) < 4:
        return ""
    if any(map(str.isdigit, value)) and not re.fullmatch(r"[a-z_]{1,4}\d", value):
        return value
    is_option = is_environment or name.startswith("--") or lead.endswith((";", "?", "&"))
    is_variable = _HAS_KEYWORD.search(value) or ("_" in value and ":" not in sign)
    return value if is_option or (is_alone and not (value.isidentifier() and is_variable)) else ""
