"""The pool of HTTP connections, and the certificate authorities that it trusts."""

import os
from typing import TYPE_CHECKING

from ...errors import AccessError

if TYPE_CHECKING:
    import ssl

    import aiohttp

CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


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
