"""HTTP to a model's service: one pool of connections, and every failure as one of our errors."""

import asyncio
import contextlib
import io
import ipaddress
import json
import os
import re
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ...errors import AccessError, ModelError, SetupError, TransientError, UsageError
from ..wire import Json
from .failures import Failure, excerpt
from .sse import EventParser

if TYPE_CHECKING:
    import ssl

    import aiohttp

CONNECT_SECONDS = 10.0
LOOKUP_SECONDS = 10.0
MAX_REPLY_BYTES = 256 << 20
MAX_ERROR_BYTES = 1 << 20
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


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


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


class Http:
    """The connections of one event loop. Costs nothing until the first request."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._tls: dict[tuple[str | None, ...], ssl.SSLContext] = {}

    def session(self) -> "aiohttp.ClientSession":
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        return self._session

    def tls(self) -> "ssl.SSLContext":
        """Trusts the public authorities, the system's, and any that the environment names."""
        import ssl

        import certifi

        files = tuple(os.environ.get(variable) for variable in CA_VARIABLES)
        if files not in self._tls:
            context = ssl.create_default_context()
            # Python from python.org on macOS sees no system certificates.
            context.load_verify_locations(certifi.where())
            for variable, path in zip(CA_VARIABLES, files, strict=True):
                try:
                    if path:
                        context.load_verify_locations(**{_ca_kind(path): path})
                except OSError as error:
                    raise AccessError(
                        f"{variable} names {path}, which holds no usable certificates "
                        f"({error.strerror}). Correct or unset it."
                    ) from None
            self._tls[files] = context
        return self._tls[files]

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()


def _ca_kind(path: str) -> str:
    return "capath" if os.path.isdir(path) else "cafile"


class Service:
    """One server, with the names of the variables that its messages tell the user to check."""

    def __init__(
        self, http: Http, url: str, model: str, key_source: str, url_variable: str
    ) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise SetupError(f"{url_variable} is not a URL. Start it with http:// or https://.")
        self.http, self.model = http, model
        self.key_source, self.url_variable = key_source, url_variable
        self.host = parts.netloc.rpartition("@")[2]
        self.origin = f"{parts.scheme}://{self.host}"
        self.address = self.origin + parts.path.rstrip("/")
        self.hosted = not is_loopback(parts.hostname or "")
        self._parts = parts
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
    ) -> bool:
        """Pass on each JSON event of the reply. True if the server then said `[DONE]`."""
        parser, done, size = EventParser(), False, 0
        secrets = [headers.get(name, "") for name in ("Authorization", "x-goog-api-key")]
        secrets += [self._parts.password or "", self._parts.query]

        def deliver(events: list[bytes]) -> None:
            nonlocal done
            for data in events:
                if data.strip() == b"[DONE]":
                    done = True
                elif data.strip():
                    self._deliver(data, secrets, on_event)

        chunks = self._chunks(path, headers, body, timeout, secrets)
        async with contextlib.aclosing(chunks):
            try:
                async for chunk in chunks:
                    size += len(chunk)
                    if size > MAX_REPLY_BYTES:
                        raise ModelError(
                            f"{self.host} sent more than {MAX_REPLY_BYTES >> 20} MB in one reply. "
                            "Limit it with `%agent set max_output_tokens N`."
                        )
                    deliver(parser.feed(chunk))
            except _Interrupted as interruption:
                parser.close()
                # A server that reports a failure and then hangs up has still said why.
                if (said := b"\n".join(parser.stray)).endswith(b"}"):
                    self._deliver(said, secrets, on_event)
                if not done:
                    raise TransientError(str(interruption)) from None
        deliver(parser.close())
        deliver([b"\n".join(parser.stray)])
        return done

    def unfinished(self) -> TransientError:
        return TransientError(f"The reply from {self.host} ended before it was whole. Try again.")

    def _deliver(self, data: bytes, secrets: list[str], on_event: Callable[[Json], None]) -> None:
        try:
            event = json.loads(data.decode(errors="replace"), strict=False)
            if (failure := Failure.in_event(event, secrets)) is not None:
                raise failure.error(self)
            on_event(event)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            if data.lstrip().startswith(b"<"):
                raise Failure.in_response(200, {}, data, secrets).error(self) from None
            raise TransientError(
                f"{self.host} sent a malformed event: {excerpt(data, secrets, 80)!r}. "
                f"Try again, or check {self.url_variable}."
            ) from None

    def _proxy(self) -> str | None:
        if not self.hosted:
            return None
        from urllib.request import getproxies, proxy_bypass

        proxies = getproxies()
        proxy = proxies.get(self._parts.scheme) or proxies.get("all")
        if not proxy or proxy_bypass(self.host):
            return None
        if proxy.startswith("socks"):
            raise AccessError("SOCKS proxies are not supported. Set HTTPS_PROXY to an HTTP proxy.")
        return proxy if "://" in proxy else f"http://{proxy}"

    def _url(self, path: str, headers: Mapping[str, str]) -> str:
        parts = self._parts
        # A user and password in the URL become a header, which a key has priority over.
        netloc = self.host if "Authorization" in headers else parts.netloc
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
        secrets: list[str],
    ) -> AsyncGenerator[bytes, None]:
        import aiohttp

        if not all(re.fullmatch(r"[ -~]*", value) for value in headers.values()):
            raise AccessError(f"{self.key_source} has a character that no key has. Copy it again.")
        proxy, limit = self._proxy(), timeout or None
        secure = self._parts.scheme == "https" or (proxy or "").startswith("https")
        try:
            # aiohttp's read timeout starts only once the whole request has been sent.
            async with asyncio.timeout(limit):
                response = await self.http.session().request(
                    "GET" if body is None else "POST",
                    self._url(path, headers),
                    data=None if body is None else io.BytesIO(encode(body)),
                    headers={"Content-Type": "application/json", **headers},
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
                    raise failure.error(self)
                async for chunk in response.content.iter_any():
                    yield chunk
        except (aiohttp.ClientError, TimeoutError, OSError) as error:
            raise self._explain(error, proxy, timeout) from None

    def _explain(self, error: Exception, proxy: str | None, timeout: float) -> Exception:
        import aiohttp

        where = "the proxy" if proxy else self.host
        check = "HTTPS_PROXY, HTTP_PROXY and NO_PROXY" if proxy else self.url_variable
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return AccessError(
                    f"The certificate of {self.host} is not trusted. If your network inspects "
                    "traffic, set SSL_CERT_FILE to its authority's certificate."
                )
            case aiohttp.ClientSSLError():
                return AccessError(f"{where} does not speak TLS. Check http or https in {check}.")
            case aiohttp.ClientHttpProxyError():
                return AccessError(
                    f"The proxy refused to reach {self.host} (HTTP {error.status}). Check {check}."
                )
            case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
                return AccessError(f"The address of {where} is not a valid URL. Check {check}.")
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                cause = getattr(error, "os_error", error)
                refused = isinstance(cause, ConnectionRefusedError)
                why = "connection refused" if refused else getattr(cause, "strerror", None)
                step = "Check your network" if self.hosted else "Start the server"
                # A network that worked a moment ago is worth waiting for.
                kind = TransientError if self.reached and not refused else AccessError
                return kind(
                    f"Cannot connect to {where} ({why or 'no answer'}). {step}, or check {check}."
                )
            case TimeoutError():
                return _Interrupted(f"{self.host} sent nothing for {timeout:g} s. Try again.")
        return _Interrupted(f"The connection to {self.host} was cut. Try again.")


class _Interrupted(Exception):
    """The connection was cut or fell silent."""
