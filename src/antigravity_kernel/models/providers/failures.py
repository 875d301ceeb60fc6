"""Reads the many shapes in which services report a failure, and says what to do about each."""

import html
import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import (
    AccessError,
    ContextWindowError,
    ModelError,
    QuotaError,
    RateLimitError,
    TransientError,
)
from ...remedies import CheckAddress, CheckKey, Remedy, UseCommand

ANOTHER_MODEL = UseCommand("choose another model", "model")

_BAD_KEY = r"API_KEY_INVALID|invalid_api_key|API key (not valid|expired)"
_SPENT = (
    r"PerDay|per.day|limit: 0\b|insufficient_quota|credit_balance_exhausted|spend(ing)?.(limit|cap)"
    r"|billing_hard_limit|credits are depleted"
)
_TOO_LONG = (
    r"context_length_exceeded|exceed_context_size|maximum context length|input token count"
    r"|exceeds?.{0,40}context.(window|length|size)|context.(window|length|size).{0,40}exceed"
    r"|(prompt|input|token ids) (is |are )?too long|maximum model length|payload size exceeds"
    r"|context length of only|greater than the context length|Request too large for"
)
_NO_MODEL = r"model_not_found|not a valid model|invalid model|model.{0,80}(not found|not exist)"
# What the codes of an error inside a stream would have been as an HTTP status.
_CODES = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "insufficient_quota": 429,
    "context_length_exceeded": 400,
}
_BOTCHED_CALL = r'"(tool_use_failed|output_parse_failed)"|error parsing tool call'


@dataclass(frozen=True)
class Server:
    """What a message names: where the request went, and where its key and address came from."""

    host: str
    model: str
    key_source: str
    url_variable: str


class Refusal(ModelError):
    """The request was rejected. `said` is its whole error, `words` fit to show."""

    def __init__(self, cause: str, *remedies: Remedy, said: str = "", words: str = "") -> None:
        super().__init__(cause, *remedies)
        self.said, self.words = said, words

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self.said, re.IGNORECASE) is not None

    def final(self) -> ModelError:
        """The error to raise when no other form of the request is left to try."""
        return ModelError(self.cause, *self.remedies)


class BotchedCall(ModelError):
    """The model wrote a tool call that its server could not parse. Another try may go well."""


def excerpt(text: str | bytes, secrets: Iterable[str], limit: int = 300) -> str:
    """A server's words on one short line, without any key that it echoed."""
    text = text if isinstance(text, str) else text[:20_000].decode(errors="replace")
    for secret in secrets:
        # Local servers are given placeholders such as "ollama", which are words and no secret.
        if len(secret := secret.removeprefix("Bearer ")) >= 8:
            text = text.replace(secret, "[key]")
    text = re.sub(r"\b(sk-|AIza|AQ\.)[\w*.-]{8,}", "[key]", text[:20_000])
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
    return text if len(text) <= limit else text[:limit] + "…"


@dataclass(frozen=True)
class Failure:
    """`message` is fit to show. `detail` is the whole error, and is only searched."""

    status: int
    message: str
    detail: str = ""
    delay: float | None = None
    page: bool = False

    @classmethod
    def in_response(
        cls, status: int, headers: Mapping[str, str], body: bytes, secrets: list[str]
    ) -> "Failure":
        text = body.decode(errors="replace").strip()
        if text.startswith("<"):
            title = re.search(r"<(?:title|h1)[^<>]{0,200}>([^<]*)", text, re.IGNORECASE)
            message = excerpt(html.unescape(title[1]) if title else "untitled", secrets, 80)
            return cls(status, message, "", _delay(headers, ""), page=True)
        try:
            message = _message(json.loads(text))
        except (ValueError, RecursionError):
            message = text
        return cls(status, excerpt(message, secrets), text[:20_000], _delay(headers, text))

    @classmethod
    def in_event(cls, event: Any, secrets: list[str]) -> "Failure | None":
        """The failure that an event reports under status 200, if any."""
        error = event.get("error")
        if not error and "type" in event:
            error = event if event["type"] == "error" else event.get("response", {}).get("error")
        if not error:
            return None
        fields = error if isinstance(error, dict) else {}
        code, detail = str(fields.get("code") or fields.get("type")), json.dumps(error)[:20_000]
        fallback = 400 if code.startswith("invalid") else 500
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else _CODES.get(code, fallback)
        return cls(status, excerpt(_message(error), secrets), detail, _delay({}, detail))

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self.detail, re.IGNORECASE) is not None

    def error(self, server: Server) -> ModelError:
        status, host, model, has = self.status, server.host, server.model, self.mentions
        said = f"HTTP {status}: {self.message.rstrip('.')}" if self.message else f"HTTP {status}"
        check_key, check_address = CheckKey(server.key_source), CheckAddress(server.url_variable)
        if 300 <= status < 400:
            return AccessError(
                f"{host} redirects elsewhere (HTTP {status}), and a key goes only to the address "
                "that you gave.",
                check_address,
                "sign in to your network",
            )
        # First, because such an error quotes the model, which may have written anything.
        if has(_BOTCHED_CALL):
            return BotchedCall(f"{model} wrote a malformed tool call ({said}).", "try again")
        if status == 413 or (status != 429 and has(_TOO_LONG)) or has("too large for"):
            return ContextWindowError(
                f"The request is too large for {model} ({said}).",
                "send less",
                UseCommand("start afresh", "reset"),
                ANOTHER_MODEL,
            )
        if self.page:
            cause = f"{host} answered with a web page, not a model's reply ({said})."
            remedies = (check_address, "any proxy on the way")
            if status >= 500 or status in (408, 429):
                return TransientError(cause, *remedies, delay=self.delay)
            return AccessError(cause, *remedies)
        if status == 401 or has(_BAD_KEY):
            return AccessError(
                f"{host} did not accept the key ({said}).",
                check_key,
                UseCommand("give another", "setup"),
            )
        if status == 402 or (status == 429 and has(_SPENT)) or has("credit balance is too low"):
            quota = "daily quota" if has("PerDay|per.day") else "quota or credit"
            return QuotaError(
                f"The {quota} for {model} is spent or was never granted (HTTP {status}).",
                "wait for it to renew",
                "check the account's billing",
                ANOTHER_MODEL,
            )
        if status == 429:
            return RateLimitError(
                f"{host} is limiting the rate of requests to {model} (HTTP 429).",
                "wait a little",
                "send less at once",
                delay=self.delay,
            )
        if status in (403, 407) or has("FAILED_PRECONDITION"):
            return AccessError(
                f"{host} denied access to {model} ({said}).",
                check_key,
                "see that its account may use this model",
            )
        # Servers answer 404 or 500 to some requests that they would take in another form.
        reshapable = has(
            r"(image|audio) input|data required for image|roles must alternate|v1/responses"
        )
        if not reshapable and (status in (404, 405) or (status == 400 and has(_NO_MODEL))):
            return AccessError(
                f"{host} has no model {model} ({said}).",
                UseCommand("list its models", "models"),
                check_address,
            )
        if (status >= 500 or status in (408, 409, 499)) and status != 501 and not reshapable:
            return TransientError(f"{host} failed ({said}).", "try again shortly", delay=self.delay)
        return Refusal(
            f"{host} refused the request ({said}).",
            "change what it names",
            ANOTHER_MODEL,
            said=self.detail,
            words=said,
        )


def _message(error: Any) -> str:
    match error:
        case {"metadata": {"raw": str(raw)}, "message": str(message)}:
            return f"{message}: {raw}"
        case {"message": str(message)}:
            return message
        case {"error": inner} | {"detail": inner} | [inner, *_]:
            return _message(inner)
    return error if isinstance(error, str) else json.dumps(error)


def _delay(headers: Mapping[str, str], body: str) -> float | None:
    """The wait in seconds that the server asked for."""
    # Gemini rounds `retryDelay` down, and gives the exact wait in its message.
    asked = re.findall(r'(?:"retryDelay": ?"|(?:retry|try again) in )(\d+(?:\.\d+)?)(m?s)\b', body)
    waits = [float(number) / (1000 if unit == "ms" else 1) for number, unit in asked]
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        if value := headers.get(name):
            try:
                waits.append(float(value) / scale)
            except ValueError:
                from email.utils import mktime_tz, parsedate_tz

                if date := parsedate_tz(value):
                    waits.append(max(0.0, mktime_tz(date) - time.time()))
            break
    return max((wait for wait in waits if 0 <= wait < math.inf), default=None)
