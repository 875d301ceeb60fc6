"""Fetching a page for the harness, which by itself would follow a redirect to any host."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

import aiohttp
from aiohttp import web

from ...errors import AccessError, UsageError
from ...models.providers.connections import Http
from ...system.proxies import proxy_for

MAX_PAGE_BYTES = 20 * 2**20
_MAX_REDIRECTS = 10
_SECONDS = 60


@dataclass(frozen=True)
class FetchedPage:
    url: str
    content_type: str
    body: bytes


async def fetch(url: str) -> FetchedPage:
    """Redirects are followed on the host that was approved, and reported if they leave it."""
    http = Http()
    try:
        for _ in range(_MAX_REDIRECTS):
            async with http.session().get(
                url,
                allow_redirects=False,
                proxy=proxy_for(url),
                ssl=http.tls() if url.lower().startswith("https") else True,
                timeout=aiohttp.ClientTimeout(_SECONDS),
            ) as response:
                if response.status not in (301, 302, 303, 307, 308):
                    return FetchedPage(
                        url, response.headers.get("Content-Type", ""), await _body(response)
                    )
                following = urljoin(url, response.headers.get("Location", ""))
            if urlsplit(following).netloc.lower() != urlsplit(url).netloc.lower():
                raise UsageError(f"It redirects to another host. To go on, fetch {following}")
            url = following
    except (aiohttp.ClientError, OSError, ValueError, AccessError) as error:
        raise UsageError(f"It cannot be fetched: {str(error) or 'no answer in time'}.") from None
    finally:
        await http.close()
    raise UsageError(f"It redirects more than {_MAX_REDIRECTS} times.")


@asynccontextmanager
async def serving(page: FetchedPage) -> AsyncIterator[str]:
    """A loopback origin that gives this page at every path, so that relative links keep theirs."""

    async def serve(request: web.BaseRequest) -> web.Response:
        return web.Response(body=page.body, headers={"Content-Type": page.content_type})

    runner = web.ServerRunner(web.Server(serve, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _body(response: aiohttp.ClientResponse) -> bytes:
    if response.status >= 400:
        raise UsageError(f"The server answered with status {response.status}.")
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise UsageError(f"The page is over the limit of {MAX_PAGE_BYTES >> 20} MB. Use code.")
    return bytes(body)
