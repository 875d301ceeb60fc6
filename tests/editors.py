"""`antigravity-kernel acp` in a process of its own, driven by the official package's client."""

import asyncio
import json
import shutil
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import jsonschema
import psutil

import acp
from acp import schema

SERVER = [sys.executable, "-m", "antigravity_kernel", "acp"]

# What the server may send: the result of each of its methods, and the parameters of the client's.
RESULTS = {
    "initialize": "InitializeResponse",
    "session/new": "NewSessionResponse",
    "session/load": "LoadSessionResponse",
    "session/resume": "ResumeSessionResponse",
    "session/list": "ListSessionsResponse",
    "session/close": "CloseSessionResponse",
    "session/delete": "DeleteSessionResponse",
    "session/set_mode": "SetSessionModeResponse",
    "session/set_config_option": "SetSessionConfigOptionResponse",
    "session/prompt": "PromptResponse",
}
PARAMETERS = {
    "session/update": "SessionNotification",
    "session/request_permission": "RequestPermissionRequest",
    "$/cancel_request": "CancelRequestNotification",
}


@cache
def published_schema():
    """The protocol's own schema.json, which comes with the TypeScript SDK inside acpx."""
    acpx = shutil.which("acpx")
    for folder in Path(acpx).resolve().parents if acpx else ():
        file = folder / "node_modules/@agentclientprotocol/sdk/schema/schema.json"
        if file.exists():
            return json.loads(file.read_bytes())
    return None


@cache
def validator(name):
    """By the published schema, or else by the Python package's models, which are made from it."""
    if published := published_schema():
        rules = {"$defs": published["$defs"], "$ref": f"#/$defs/{name}"}
    else:
        rules = getattr(schema, name).model_json_schema()
    return jsonschema.Draft202012Validator(rules)


class Editor:
    """Any method of the protocol can be called on it, and waits for its result.

    Each of `answers` is the kind of option to choose, "cancelled", or a function that gives one.
    """

    def __init__(self, env, command=SERVER):
        self.received, self.answers, self.asked = [], [], []
        self._lines, self._methods, self._checked = [], {}, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._submit(self._start(command, env)).result()
        self.process = psutil.Process(self._child.pid)
        self.greeting = self.initialize(protocol_version=acp.PROTOCOL_VERSION)

    def __getattr__(self, method):
        return lambda **parameters: self.begin(method, **parameters).result(60)

    def begin(self, method, **parameters):
        return self._submit(getattr(self._connection, method)(**parameters))

    def new(self, folder, **more):
        return self.new_session(cwd=str(folder), **{"mcp_servers": []} | more).session_id

    def start(self, session, *blocks):
        prompt = [
            schema.TextContentBlock(type="text", text=each) if isinstance(each, str) else each
            for each in blocks
        ]
        return self.begin("prompt", session_id=session, prompt=prompt)

    def say(self, session, *blocks, answers=()):
        self.answers, mark = list(answers), len(self.received)
        reason = self.start(session, *blocks).result(60).stop_reason
        assert not self.answers, "never asked"
        return self.since(mark, session, reason)

    def load(self, session, folder, **more):
        mark = len(self.received)
        response = self.load_session(session_id=session, cwd=str(folder), mcp_servers=[], **more)
        return self.since(mark, session, response)

    def since(self, mark, session, result=None):
        sent = [m["params"] for m in self.received[mark:] if m.get("method") == "session/update"]
        return View([each["update"] for each in sent if each["sessionId"] == session], result)

    def started(self, argument):
        """The server's descendants that have this among their arguments."""
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                found += [child] * (argument in child.cmdline())
        return found

    def check(self):
        """Every line that the server has written must be a message of the protocol."""
        lines = self._lines[self._checked :]
        self._checked += len(lines)
        for message in map(json.loads, lines):
            assert message["jsonrpc"] == "2.0"
            if "method" in message:
                validator(PARAMETERS[message["method"]]).validate(message["params"])
            elif "error" in message:
                validator("Error").validate(message["error"])
            else:
                validator(RESULTS[self._methods[message["id"]]]).validate(message["result"])

    def quit(self):
        """Close the server's input, as an editor does. Returns its exit code."""
        code = self._submit(self._stop()).result(30)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.check()
        return code

    def _submit(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _start(self, command, env):
        pipe = asyncio.subprocess.PIPE
        self._child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, env=env, limit=2**26
        )
        self._connection = acp.connect_to_agent(_User(self), _Wire(self))

    async def _stop(self):
        self._child.stdin.close()
        code = await self._child.wait()
        await self._connection.close()
        return code


class _Wire:
    """The package's own transport would pass over a line that is not JSON."""

    def __init__(self, editor):
        self._editor = editor

    async def send(self, message):
        if "method" in message and "id" in message:
            self._editor._methods[message["id"]] = message["method"]
        self._editor._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self):
        if line := await self._editor._child.stdout.readline():
            self._editor._lines.append(line)
            self._editor.received.append(json.loads(line))
            return json.loads(line)
        return None

    async def close(self):
        pass


class _User:
    def __init__(self, editor):
        self._editor = editor

    async def session_update(self, **_):
        pass

    async def request_permission(self, tool_call, options, **_):
        self._editor.asked.append(tool_call.model_dump(by_alias=True, exclude_none=True))
        if not self._editor.answers:
            raise acp.RequestError.method_not_found("session/request_permission")
        answer = self._editor.answers.pop(0)
        kind = await asyncio.to_thread(answer) if callable(answer) else answer
        if kind == "cancelled":
            return {"outcome": {"outcome": "cancelled"}}
        chosen = next((each.option_id for each in options if each.kind == kind), kind)
        return {"outcome": {"outcome": "selected", "optionId": chosen}}


class View:
    """Updates, as a client would put them together."""

    def __init__(self, updates, result):
        self.updates, self.result = updates, result

    def of(self, kind):
        return [update for update in self.updates if update["sessionUpdate"] == kind]

    def messages(self, kind="agent_message_chunk"):
        found = {}
        for update in self.of(kind):
            found.setdefault(update["messageId"], []).append(update["content"]["text"])
        return ["".join(pieces) for pieces in found.values()]

    @property
    def text(self):
        return "".join(self.messages())

    @property
    def calls(self):
        found = {}
        for update in self.updates:
            if update["sessionUpdate"] == "tool_call":
                assert update["toolCallId"] not in found
                found[update["toolCallId"]] = dict(update)
            elif update["sessionUpdate"] == "tool_call_update":
                found[update["toolCallId"]] |= update
        return list(found.values())
