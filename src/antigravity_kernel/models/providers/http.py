"""HTTP to a model's service: a reply as JSON events, and every failure as one of our errors."""

import asyncio
import contextlib
import io
import json
import re
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from ...errors import AccessError, ModelError, SetupError, TransientError, UsageError
from ...remedies import ChangeSetting, CheckAddress, CheckKey, Remedy
from ...system.proxies import is_loopback, proxy_for
from ..wire import Json
from .connections import Http
from .failures import Failure, Server, excerpt
from .sse import EventParser

CONNECT_SECONDS = 10.0
LOOKUP_SECONDS = 10.0
MAX_REPLY_BYTES = 256 << 20
MAX_ERROR_BYTES = 1 << 20
KEY_HEADERS = ("authorization", "x-goog-api-key", "x-api-key", "api-key")
DONE: Json = {}  # stands for the event `[DONE]`, and is known by its identity

_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
_parse = json.JSONDecoder(strict=False).decode

Explanation = Callable[[Failure], ModelError | None]


def encode(value: Any) -> bytes:
    """JSON as UTF-8. Services refuse a lone surrogate even when escaped, so it becomes U+FFFD."""
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError as error:
        raise UsageError(f"The request is not valid JSON ({error}). Remove that value.") from None
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


class Service:
    """One server, with the names of the variables that its messages tell the user to check.

    `added_headers` are the user's own. They go with every request, and replace ours.
    """

    def __init__(
        self,
        http: Http,
        url: str,
        model: str,
        key_source: str,
        url_variable: str,
        added_headers: Mapping[str, str] | None = None,
    ) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise SetupError(
                "The address is not a URL that starts with http:// or https://.",
                CheckAddress(url_variable),
            )
        self.http, self.model = http, model
        self.key_source, self.url_variable = key_source, url_variable
        self.host = parts.netloc.rpartition("@")[2]
        self.origin = f"{parts.scheme}://{self.host}"
        self.address = self.origin + parts.path.rstrip("/")
        self.hosted = not is_loopback(parts.hostname or "")
        self._parts = parts
        self._added_headers = added_headers or {}
        self._server = Server(self.host, model, key_source, url_variable)
        self.reached = False

    def is_at(self, domain: str) -> bool:
        return f".{self._parts.hostname}".endswith(f".{domain}")

    async def get(
        self,
        path: str,
        headers: Mapping[str, str],
        timeout: float = LOOKUP_SECONDS,
        body: Json | None = None,
    ) -> Json:
        """One JSON object. `path` follows the address, unless it starts with a slash."""
        found: list[Json] = []
        await self.stream(path, headers, body, timeout, found.append)
        if not found:
            raise self.unfinished()
        return found[0]

    async def stream(
        self,
        path: str,
        headers: Mapping[str, str],
        body: Json | None,
        timeout: float,
        on_event: Callable[[Json], None],
        explain: Explanation | None = None,
        on_pause: Callable[[], None] = lambda: None,
    ) -> None:
        """Pass on each JSON event of the reply, and say when all that has arrived is passed on."""
        async with contextlib.aclosing(self.events(path, headers, body, timeout, explain)) as reply:
            async for events in reply:
                for event in events:
                    try:
                        if event is not DONE:
                            on_event(event)
                    except _WRONG_SHAPE:
                        raise self.malformed(json.dumps(event), headers) from None
                on_pause()

    async def events(
        self,
        path: str,
        headers: Mapping[str, str],
        body: Json | None,
        timeout: float,
        explain: Explanation | None = None,
    ) -> AsyncGenerator[list[Json], None]:
        """The JSON events of the reply, those that arrived together in one list.

        `explain` may give a better error for a failure than the usual one.
        """
        parser, done, size = EventParser(), False, 0
        secrets = self._secrets(headers)

        def error_for(failure: Failure) -> ModelError:
            return (explain and explain(failure)) or failure.error(self._server)

        def decoded(pieces: list[bytes]) -> Iterator[list[Json]]:
            """What came before a failure is given before the failure is raised."""
            nonlocal done
            events: list[Json] = []
            for data in filter(None, map(bytes.strip, pieces)):
                found = self._decode(data, secrets, listing=body is None)
                if isinstance(found, Failure | None):
                    yield events
                    raise error_for(found) if found else self.malformed(data, headers)
                done = done or found is DONE
                events.append(found)
            yield events

        chunks = self._chunks(path, headers, body, timeout, error_for)
        async with contextlib.aclosing(chunks):
            try:
                async for chunk in chunks:
                    size += len(chunk)
                    if size > MAX_REPLY_BYTES:
                        raise ModelError(
                            f"{self.host} sent more than {MAX_REPLY_BYTES >> 20} MB in one reply.",
                            ChangeSetting("limit it", "max_output_tokens", "N"),
                        )
                    for events in decoded(parser.feed(chunk)):
                        yield events
            except _Interrupted as interruption:
                parser.close()
                # A server that reports a failure and then hangs up has still said why.
                if (said := b"\n".join(parser.stray)).endswith(b"}"):
                    for events in decoded([said]):
                        yield events
                if not done:
                    raise TransientError(str(interruption), "try again") from None
                return
        for events in decoded([*parser.close(), b"\n".join(parser.stray)]):
            yield events

    def unfinished(self) -> TransientError:
        return TransientError(f"The reply from {self.host} ended before it was whole.", "try again")

    def malformed(self, data: str | bytes, headers: Mapping[str, str]) -> TransientError:
        return TransientError(
            f"{self.host} sent a malformed event: {excerpt(data, self._secrets(headers), 80)!r}.",
            "try again",
            CheckAddress(self.url_variable),
        )

    def _secrets(self, headers: Mapping[str, str]) -> list[str]:
        keys = [value for name, value in headers.items() if name.lower() in KEY_HEADERS]
        return [*keys, *self._added_headers.values(), self._parts.password or "", self._parts.query]

    def _decode(self, data: bytes, secrets: list[str], listing: bool) -> Json | Failure | None:
        """None if it is no event."""
        if data == b"[DONE]":
            return DONE
        if data.startswith(b"<"):
            return Failure.in_response(200, {}, data, secrets)
        try:
            event: Json = _parse(data.decode(errors="replace"))
            if listing and isinstance(event, list):  # Together lists its models so
                return {"data": event}
            return Failure.in_event(event, secrets) or event
        except _WRONG_SHAPE:
            return None

    def _url(self, path: str, headers: Mapping[str, str]) -> str:
        parts = self._parts
        # A user and password in the URL become a header, which a key has priority over.
        netloc = self.host if "authorization" in map(str.lower, headers) else parts.netloc
        path, _, query = path.partition("?")
        return parts._replace(
            netloc=netloc,
            path=path if path.startswith("/") else f"{parts.path.rstrip('/')}/{path}",
            query="&".join(filter(None, [parts.query, query])),
        ).geturl()

    async def _chunks(
        self,
        path: str,
        headers: Mapping[str, str],
        body: Json | None,
        timeout: float,
        error_for: Callable[[Failure], ModelError],
    ) -> AsyncGenerator[bytes, None]:
        import aiohttp

        if not all(re.fullmatch(r"[ -~]*", value) for value in headers.values()):
            raise AccessError("The key has a character that no key has.", CheckKey(self.key_source))
        secrets, replaced = self._secrets(headers), {name.lower() for name in self._added_headers}
        ours = {"Content-Type": "application/json", **headers}
        headers = {name: value for name, value in ours.items() if name.lower() not in replaced}
        headers.update(self._added_headers)
        proxy, limit = proxy_for(self.origin), timeout or None
        secure = self._parts.scheme == "https" or (proxy or "").startswith("https")
        try:
            # aiohttp's read timeout starts only once the whole request has been sent.
            async with asyncio.timeout(limit):
                response = await self.http.session().request(
                    "GET" if body is None else "POST",
                    self._url(path, headers),
                    data=None if body is None else io.BytesIO(encode(body)),
                    headers=headers,
                    proxy=proxy,
                    ssl=self.http.tls() if secure else True,
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=limit),
                )
            async with response:
                self.reached = True
                if response.status != 200:
                    said = b""
                    while len(said) < MAX_ERROR_BYTES and (
                        more := await response.content.readany()
                    ):
                        said += more
                    failure = Failure.in_response(response.status, response.headers, said, secrets)
                    raise error_for(failure)
                async for chunk in response.content.iter_any():
                    yield chunk
        except (aiohttp.ClientError, TimeoutError, OSError) as error:
            raise self._explain(error, proxy, timeout) from None

    def _explain(self, error: Exception, proxy: str | None, timeout: float) -> Exception:
        import aiohttp

        where = "the proxy" if proxy else self.host
        check: Remedy = CheckAddress(self.url_variable)
        if proxy:
            check = "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return AccessError(
                    f"The certificate of {self.host} is not trusted.",
                    "if your network inspects traffic, set SSL_CERT_FILE to its authority's "
                    "certificate",
                )
            case aiohttp.ClientSSLError():
                return AccessError(f"{where} does not speak TLS, and may need http://.", check)
            case aiohttp.ClientHttpProxyError():
                return AccessError(
                    f"The proxy refused to reach {self.host} (HTTP {error.status}).", check
                )
            case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
                return AccessError(f"The address of {where} is not a valid URL.", check)
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                cause = getattr(error, "os_error", error)
                refused = isinstance(cause, ConnectionRefusedError)
                why = "connection refused" if refused else getattr(cause, "strerror", None)
                step = "check your network" if self.hosted else "start the server"
                # A network that worked a moment ago is worth waiting for.
                kind = TransientError if self.reached and not refused else AccessError
                return kind(f"Cannot connect to {where} ({why or 'no answer'}).", step, check)
            case TimeoutError():
                return _Interrupted(f"{self.host} sent nothing for {timeout:g} s.")
        return _Interrupted(f"The connection to {self.host} was cut.")


class _Interrupted(Exception):
    """The connection was cut or fell silent."""
