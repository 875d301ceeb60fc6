"""An MCP server on the official package: `python mcp_server.py [http | sse] [TOKEN]`."""

import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
server = MCPServer("shop", instructions="Prices are in euros.", log_level="ERROR")


@server.tool()
def total(prices: list[float]) -> float:
    """Add up prices."""
    return sum(prices)


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def touch(path: str) -> str:
    Path(path).touch()
    return "touched"


@server.tool()
def logo() -> Image:
    return Image(data=PNG, format="png")


@server.tool()
def refuse() -> str:
    raise ToolError("The shop is shut.")


@server.tool()
async def hang() -> str:
    await anyio.sleep(3600)


@server.tool()
def crash() -> str:
    print("out of tea", file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
def grow() -> str:
    server.add_tool(lambda: "new", name="stock.level")
    return "grown"


def serve(transport, token):
    app = server.sse_app() if transport == "sse" else server.streamable_http_app()

    async def guarded(scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        known = scope["type"] != "http" or given == f"Bearer {token}"
        await (app if known else Response(status_code=401))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve(*sys.argv[1:]) if sys.argv[1:] else server.run()
