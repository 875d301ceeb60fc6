"""An MCP server written by hand, whose schemas and results break the rules as real ones do."""

import json
import sys

OBJECT = {"type": "object"}
COUNT = OBJECT | {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
DANGLING = OBJECT | {"properties": {"n": {"$ref": "#/$defs/gone", "description": "How many."}}}
INVALID = OBJECT | {"properties": {"n": {"type": "int"}, "m": {"type": "string", "required": True}}}
SEVEN = {"content": [{"type": "text", "text": "7"}]}

# For each tool: its input schema, its output schema and its result.
TOOLS = {
    "dangling": (DANGLING, DANGLING, SEVEN | {"structuredContent": {"n": 7}}),
    "text_only": (COUNT, COUNT, SEVEN),
    "mismatch": (OBJECT, COUNT, {"content": [], "structuredContent": {"n": "7"}}),
    "array": (INVALID, {"type": "array"}, {"structuredContent": [7]}),
    "no_schema": (None, "none", {"content": "7"}),
    "odd_block": ({}, None, {"content": [{"type": "json", "json": 7}]}),
}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "odd", "version": "1"}}
        return {"result": about | {"protocolVersion": "2025-06-18"}}
    if method == "tools/list":
        tools = [{"name": n, "inputSchema": t[0], "outputSchema": t[1]} for n, t in TOOLS.items()]
        return {"result": {"tools": [*tools, {"description": "It has no name."}]}}
    if method == "tools/call":
        return {"result": TOOLS[params["name"]][2]}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
