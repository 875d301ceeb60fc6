"""Secrets that follow their names: in code, settings files, connection strings and notes."""

import re
from collections.abc import Iterator

from ..secret_names import (
    HAS_KEYWORD,
    KEYWORD,
    Claim,
    claim_of,
    claim_of_items,
    is_login_name,
    is_ordinary,
    is_secret,
    is_secret_cell,
    looks_random,
)
from .found import Found

_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{KEYWORD})[\w-]{{0,24}}+)(?P<quote>\\?["'])?\]?(?::[ ]?str)?
    (?P<sign>[ \t]{{0,40}}+(?:=>|:=|=(?!=)|:)[ \t]{{0,40}}+|[ ]is[ ])""",
    re.VERBOSE | re.ASCII,
)
_QUOTED = re.compile(r"""[rb]?(\\?["'])((?:(?!\1)(?:\\.|[^\n\\]))++)""")
# An item of a list, or of a column as `to_dict` gives it.
_ITEM = re.compile(
    r"""\s{0,80}+(?:"?\d+"?:[ ]?)?(?:b?(["'])((?:(?!\1)(?:\\.|[^\n\\])){0,2000}+)\1|[\w.]++)
    \s{0,80}+(?:,|(?=[])}]))""",
    re.VERBOSE,
)
# Enough of a value to judge it by. The rest is read only if it is a secret.
_BARE = re.compile(r"""[^\s"'`]{1,200}""")
_BARE_REST = re.compile(r"""[^\s"'`&;,]*""")
_LINE_START = re.compile(r"[\s\ufeff\d:#-]*+(?:export |set |%env |ENV )?(?:\w+\.)*")
_NAME_BACKWARDS = re.compile(r"[\w-]*", re.ASCII)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[,)]*|[(\[{|>].*|f")
_ENDS_LINE = re.compile(r"[ \t]{0,80}(?:[\r\n]|\Z)|[ \t]{1,80}#")
_SETTING_BEFORE = re.compile(r"""\w=[^\s,=()]*[ ]$|(?<![\w)\]}])["']$""")
_SETTING_AFTER = re.compile(r" \w{1,40}=[^\s=]")
_EARLIER_TARGETS = re.compile(r"\s*(?:\w+, ?)+")
_UP_TO_SEMICOLON = re.compile(r"""[^;=\n"']{1,100}+(?=;)""")
_MIXED = re.compile(r"[A-Za-z][!@#$%&*]*\d|\d[!@#$%&*]*[A-Za-z]|\w[!@#$%&*]\w")
_TERMS = re.compile(r"(?i)(?:base|sha|md|utf|aes|argon|pbkdf|oauth)-?\d.*|\d+(?:st|nd|rd|th)")


def search(text: str, lowered: str) -> Iterator[Found]:
    done = 0
    for match in _ASSIGNMENT.finditer(lowered):
        if match.start() >= done:
            for found in _assigned(text, match):
                done = found.end
                yield found


def _assigned(text: str, match: re.Match[str]) -> Iterator[Found]:
    before = text[max(0, match.start() - 80) : match.start()]
    prefix = _NAME_BACKWARDS.match(before[::-1])
    cut = len(before) - (prefix.end() if prefix else 0)
    name = before[cut:] + text[match.start() : match.end("name")]
    lead, sign, start = before[:cut].rpartition("\n")[2], match["sign"], match.end()
    if text.startswith(("[", "(", "{0:", '{"0":'), start) and sign != " is ":
        is_chunked = text.startswith("[[", start)  # as Arrow prints a column
        yield from _items(text, start + (2 if is_chunked else 1), name)
    claim = _claim(name, lead, sign, is_quoted=bool(match["quote"]))
    if claim is None:
        return
    if sign.strip() == "=" and _EARLIER_TARGETS.fullmatch(lead):  # user, password = "a", "b"
        for _ in range(lead.count(",")):
            start = item.end() if (item := _ITEM.match(text, start)) else start
        start += text.startswith(" ", start)
    in_prose = not match["quote"] and _is_prose(lead, name, sign)
    if quoted := _QUOTED.match(text, start):
        value, (start, end) = quoted[2], quoted.span(2)
        if value[0] in ") ,+":  # In `input("Password: ")` the quote closes a string.
            return
        in_prose = in_prose and claim is not Claim.PASSWORD
    elif bare := _BARE.match(text, start):
        value = _unquoted(lead, name, sign, bare)
        end = start + len(value)
    else:
        return
    if is_secret(claim, value) and (not in_prose or _stands_out(claim, value)):
        rest = _BARE_REST.match(text, end) if not quoted and len(value) == 200 else None
        yield Found(start, rest.end() if rest else end, name)


def _claim(name: str, lead: str, sign: str, *, is_quoted: bool) -> Claim | None:
    # `PWD=` is the working folder in an environment, and a password in an ODBC string.
    if name == "PWD" and lead.endswith(";"):
        return Claim.PASSWORD
    if is_quoted and (phrase := re.search(r"""["']((?:\w+ ){1,3})$""", lead)):
        name = phrase[1] + name
    elif lead.lower().endswith("api "):
        name = f"api {name}"
    claim = claim_of(name)
    if claim in (Claim.SOME_KEY, Claim.ABBREVIATED) and "=" not in sign and not is_quoted:
        return None
    return None if claim is Claim.SOME_KEY and is_quoted else claim


def _is_prose(lead: str, name: str, sign: str) -> bool:
    """Whether the name is a word of a sentence or a heading, and not a setting."""
    if sign == " is ":
        return True
    if sign.strip() != ":" or not name.isalpha():
        return False
    is_heading = name[0].isupper() and name.lower() in ("secret", "token", "pass", "key")
    return is_heading or bool(re.search(r"[^\W\d]\S{0,2} $", lead))


def _stands_out(claim: Claim, value: str) -> bool:
    """Whether a value is plainly no part of the sentence around it."""
    if claim is Claim.PASSWORD:
        return len(value) >= 6 and bool(_MIXED.search(value)) and not _TERMS.fullmatch(value)
    return len(value) >= 16 and looks_random(value)


def _items(text: str, position: int, name: str) -> Iterator[Found]:
    claim, items = claim_of_items(name), []
    is_login = is_login_name(name) and text[position - 1] in "(["
    if not is_login and claim in (None, Claim.SOME_KEY):
        return
    while item := _ITEM.match(text, position):
        items.append(item)
        position = item.end()
    if is_login and len(items) == 2:
        claim, items = Claim.PASSWORD, items[1:]
    for item in items:
        # `secrets = ["recipes", "gossip"]` is a list of words.
        is_value = item[2] and (claim is Claim.PASSWORD or not is_ordinary(item[2]))
        if claim and is_value and is_secret_cell(claim, item[2]):
            yield Found(*item.span(2), name)


def _unquoted(lead: str, name: str, sign: str, bare: re.Match[str]) -> str:
    """The part of a value without quotes that is data. Nothing if it is code or prose."""
    value, text, start = bare[0], bare.string, bare.start()
    ends_line = _ENDS_LINE.match(text, bare.end()) is not None
    is_environment = sign == "=" and name.isupper()
    if is_environment and ends_line and not lead.endswith((";", "(", ", ")):
        return value
    if sign == "=" and lead.endswith(";") and (whole := _UP_TO_SEMICOLON.match(text, start)):
        return whole[0]
    if sign.strip() == "=" and not value.endswith(",") and _in_connection_string(lead, bare):
        return value.partition(";")[0].partition("\\n")[0]
    is_argument = sign == "=" and value.endswith(",") and value[:-1].isidentifier()
    if _CODE.fullmatch(value) or (is_argument and ends_line):
        return ""
    is_alone = ends_line and _LINE_START.fullmatch(lead) is not None
    value = value.rstrip(",") if is_alone else re.split(r"[&;,)}]|\\n", value)[0].rstrip(".")
    if len(value) < 4:
        return ""
    if any(map(str.isdigit, value)) and not re.fullmatch(r"[a-z_]{1,4}\d", value):
        return value
    is_option = is_environment or name.startswith("--") or lead.endswith((";", "?", "&"))
    is_variable = HAS_KEYWORD.search(value) or ("_" in value and ":" not in sign)
    return value if is_option or (is_alone and not (value.isidentifier() and is_variable)) else ""


def _in_connection_string(lead: str, bare: re.Match[str]) -> bool:
    """As in `host=db password=x`. Code has commas between its settings."""
    return bool(_SETTING_BEFORE.search(lead) or _SETTING_AFTER.match(bare.string, bare.end()))
