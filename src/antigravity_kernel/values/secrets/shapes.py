"""Secrets that show in their own form: services' tokens, private keys, headers and URLs."""

import re
from collections.abc import Iterator

from ..secret_names import is_dummy, looks_random
from .found import Found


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
_URL_KEY = re.compile(r"[?&](key|sig|appid)=([\w%-]{16,})", re.ASCII)


def search(text: str) -> Iterator[Found]:
    for label, pattern in _SHAPES:
        for match in pattern.finditer(text):
            yield Found(*match.span(), label)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    for match in _HEADER.finditer(text):
        if looks_random(match[1]):
            yield Found(*match.span(1), "authorization")
    if "://" in text:
        yield from _in_urls(text)


def _in_urls(text: str) -> Iterator[Found]:
    for match in _URL.finditer(text):
        if not is_dummy(match[2]):
            yield Found(*match.span(2), f"{match[1] or 'url'}-password")
    for match in _URL_KEY.finditer(text):
        if looks_random(match[2]):
            yield Found(*match.span(2), match[1])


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
