"""The floor: a bare WebSocket client on the harness, which draws, keeps and checks nothing."""

import json
import os
import struct
import subprocess
import tempfile

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from websockets.sync.client import connect

from antigravity_kernel.harness.binary import find_binary
from antigravity_kernel.harness.frames import Launch, configure


class Floor:
    def __init__(self, built_in_tools=False, **tools):
        self.tools = tools
        self.child = subprocess.Popen(
            [find_binary()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.child.stdin.write(struct.pack("<I", 0))
        self.child.stdin.flush()
        (length,) = struct.unpack("<I", self.child.stdout.read(4))
        port, key = (
            field.data
            for field in UnknownFieldSet(Empty.FromString(self.child.stdout.read(length)))
        )
        headers = {"x-goog-api-key": key.decode()}
        self.socket = connect(
            f"ws://127.0.0.1:{port}/",
            additional_headers=headers,
            proxy=None,
            max_size=None,
            compression=None,
        ).__enter__()
        endpoint = {
            "baseUrl": os.environ["GOOGLE_GEMINI_BASE_URL"],
            "apiKey": os.environ["GEMINI_API_KEY"],
        }
        ours = configure(Launch((), {}, 60, False), "", "", "")["config"]
        self.send(
            config={
                "harnessSideTools": ours["harnessSideTools"] if built_in_tools else {},
                "models": [
                    {
                        "name": "gemini-3.8-flash",
                        "types": ["MODEL_TYPE_TEXT"],
                        "geminiApiEndpoint": endpoint,
                    }
                ],
                "tools": [
                    {"name": name, "parametersJsonSchema": '{"type": "object"}'} for name in tools
                ],
                "appDataDir": tempfile.mkdtemp(dir=os.getcwd()),
            }
        )
        self.socket.recv()

    def send(self, **frame):
        self.socket.send(json.dumps(frame))

    def chat(self, prompt):
        self.send(userInput={"parts": [{"text": prompt}]})
        text = ""
        while True:
            match json.loads(self.socket.recv()):
                case {"toolCall": call}:
                    value = self.tools[call["name"]](json.loads(call["argumentsJson"])["item"])
                    self.send(
                        toolResponse={
                            "id": call["id"],
                            "responseJson": json.dumps({"result": value}),
                        }
                    )
                case {"stepUpdate": {"text": text}}:
                    pass
                case {"trajectoryStateUpdate": {"state": "STATE_FULLY_IDLE"}}:
                    return text
