"""Secrets that are given by position: to a function that logs in, a command or a statement."""

import re
from collections.abc import Iterator

from ..secret_names import Claim, claim_of, is_ordinary, is_secret, is_secret_name
from .found import Found

# Each pattern starts with a literal, which lets `re` skip through a text.
_CALLS = [
    re.compile(rf"{name}\(")
    for name in (
        r"log_?(?:in|on)",
        r"sign_?in",
        r"auth(?:enticate|provider)?",
        r"credentials?",
        r"pass(?:word|wd)",
        r"simple_bind(?:_s)?",
        r"api_?key",
        r"token",
        r"fernet",
        r"connect",
    )
]
_ARGUMENT = re.compile(
    r"""\s{0,80}+(?:[rb]?(["'])((?:(?!\1)(?:\\.|[^\n\\])){0,500}+)\1
        |f"[^"\n]{0,200}+"|f'[^'\n]{0,200}+'
        |[\w.]{1,80}+(?:\[[^]\n]{0,80}+]|\([^()\n]{0,80}+\))?)
    \s{0,80}+(?:,|(?=\)))""",
    re.VERBOSE,
)
# Elsewhere these words are ordinary, but not in a call that logs in.
_KEYWORD_ARGUMENT = re.compile(
    r"""[^()]{0,200}?\b(key|token|secret) ?= ?["']([^"'\n]{6,500})["']"""
)
_MOST_ARGUMENTS = 5
# The name of a function that asks for or looks up a secret, and so is not given one.
_FETCHES = re.compile(r"(?:get|read|ask|load|fetch|prompt|input|find|def |reset|forgot)\w{0,30}$")
_SETS = re.compile(r"(?:set|check|verify|hash|with)_?$")
_NAMED_VALUE = re.compile(r"""\(["']([\w.-]{2,80})["'], ?["']([^"'\n]{1,500})["']\)""")
_SETTERS = ("setdefault", "getenv", "putenv", "environ.get", "option", ".set", "config")
_WORD = r"""["']?(?P<secret>[^\s"'`]{1,200})"""
_STATEMENTS = [
    re.compile(pattern)
    for pattern in (
        rf"--password (?![-<\[]|(?:option|flag|to|is|and|or|argument)\b){_WORD}",
        rf"sshpass -p ?{_WORD}",
        rf"mysql\w{{0,8}} [^\n]{{0,200}}?(?<= )-p{_WORD}",
        rf"""curl [^\n]{{0,200}}?(?<= )(?:-u|--user) ["']?[^\s:]{{1,80}}:{_WORD}""",
        rf"%env \w{{0,40}}(?:password|secret|api_key|token) (?!=){_WORD}",
        rf"machine \S{{1,200}}\s{{1,20}}login \S{{1,200}}\s{{1,20}}password {_WORD}",
        r"identified by '(?P<secret>[^'\n]{1,200})'",
        r"password(?<= password) '(?P<secret>[^'\s]{1,200})'",
        r"<password>(?P<secret>[^<\n]{1,200})</",
        r"""connect\(["']\w{1,80}/(?P<secret>[^\s"'@/]{1,200})@""",
    )
]


def search(text: str, lowered: str) -> Iterator[Found]:
    for pattern in _CALLS if "(" in text else ():
        for call in pattern.finditer(lowered):
            if found := _in_call(text, lowered, call):
                yield found
            is_login = call[0].startswith(("log", "sign", "auth"))
            named = _KEYWORD_ARGUMENT.match(text, call.end()) if is_login else None
            if named and is_secret(Claim.CREDENTIAL, named[2]):
                yield Found(*named.span(2), named[1])
    for pair in _NAMED_VALUE.finditer(text):
        claim = claim_of(pair[1]) if is_secret_name(pair[1]) else None
        if claim and lowered.endswith(_SETTERS, 0, pair.start()) and is_secret(claim, pair[2]):
            yield Found(*pair.span(2), pair[1])
    for pattern in _STATEMENTS:
        for match in pattern.finditer(lowered):
            start, end = match.span("secret")
            if is_secret(Claim.PASSWORD, text[start:end]):
                yield Found(start, end, "password")


def _in_call(text: str, lowered: str, call: re.Match[str]) -> Found | None:
    lead = lowered[max(0, call.start() - 40) : call.start()]
    is_inside_word = lead[-1:].isalpha() and text[call.start()].islower()  # as in `tiktoken`
    if _FETCHES.search(lead) or (is_inside_word and not _SETS.search(lead)):
        return None
    arguments: list[re.Match[str]] = []
    position = call.end()
    while len(arguments) < _MOST_ARGUMENTS and (argument := _ARGUMENT.match(text, position)):
        arguments.append(argument)
        position = argument.end()
    function = call[0]
    if function == "connect(":  # host, user, password
        chosen, claim = arguments[2:3], Claim.PASSWORD
    elif function.startswith("pass"):
        chosen, claim = arguments[-1:] if _SETS.search(lead) else [], Claim.PASSWORD
    elif function == "token(":
        chosen, claim = arguments[:1], Claim.DOUBTFUL
    elif len(arguments) == 1:  # a token, unless it is a user's name
        chosen, claim = arguments, Claim.CREDENTIAL
    elif function.startswith("credential"):
        chosen, claim = arguments[-1:], Claim.PASSWORD
    else:  # user, password
        chosen, claim = arguments[1:2], Claim.PASSWORD
        if len(arguments) > 2 and re.search(r"\w\.\w|host|server|url", arguments[0][0]):
            chosen = arguments[2:3] if "@" not in arguments[0][0] else chosen
    if not chosen or not (value := chosen[0][2]) or not is_secret(claim, value):
        return None
    is_name = is_ordinary(value) or re.fullmatch(r"[\w.+-]+@[\w-]+\.[\w.]+|.*\.json", value)
    if claim is not Claim.PASSWORD and is_name:
        return None
    return Found(*chosen[0].span(2), "password")
