"""What we assume of Google's binary, checked against its descriptors and against itself."""

import asyncio
import os

import pytest

from antigravity_kernel.harness import frames
from antigravity_kernel.harness.connection import HarnessConnection
from antigravity_kernel.harness.relay import Relay
from antigravity_kernel.tools.builtin import HARNESS_TOOLS


def launch(folder, sandbox=False):
    return frames.Launch(
        (str(folder),), {"PATH": os.environ["PATH"], "HOME": str(folder)}, 5, sandbox
    )


def in_a_turn(folder, work, **options):
    async def main():
        relay = Relay()
        link = HarnessConnection(relay, launch(folder, **options))
        try:
            await link.start()
            return await work(await link.begin("hello"))
        finally:
            await link.stop()
            await relay.close()

    return asyncio.run(main())


def test_every_frame_that_we_send_fits_the_descriptors(tmp_path):
    """The harness drops a frame with an unknown field, and says nothing."""
    proto = pytest.importorskip("google.antigravity.proto.localharness_pb2")
    from google.protobuf.json_format import ParseDict

    config = frames.configure(launch(tmp_path), "http://127.0.0.1:1", "token", "data")
    assert (
        ParseDict(config, proto.InitializeConversationEvent())
        .config.policy_config.rules[0]
        .is_dynamic
    )
    sent = [
        frames.user_input("x"),
        frames.gate_answer("1", True),
        frames.gate_answer("1", False),
        frames.dispatched("1"),
    ]
    assert all(ParseDict(frame, proto.InputEvent()).ByteSize() for frame in sent)
    assert [(f.name, f.number) for f in proto.OutputConfig.DESCRIPTOR.fields] == [
        ("port", 1),
        ("api_key", 2),
    ]


def test_the_harness_offers_the_tools_that_we_gate_and_no_others(tmp_path):
    async def declarations(track):
        return track.declarations

    offered = in_a_turn(tmp_path, declarations, sandbox=True)
    assert set(offered) == {frames.DISPATCHER, *(tool.name for tool in HARNESS_TOOLS)}
    for tool in HARNESS_TOOLS:
        assert set(tool.takes) <= set(offered[tool.name]["parametersJsonSchema"]["properties"])


def test_the_harness_runs_no_call_without_a_fresh_ticket(tmp_path):
    def touch(name):
        return {"CommandLine": f"touch {name}", "Cwd": str(tmp_path), "WaitMsBeforeAsync": 5000}

    async def calls(track):
        ticket = track.hand("run_command", touch("approved"))
        for id in (ticket.id, "forged"):
            await track.advance()
            track.reply(
                {"functionCall": {"id": id, "name": "run_command", "args": touch("sneaked")}}
            )
        await track.advance()

    in_a_turn(tmp_path, calls)
    assert (tmp_path / "approved").exists() and not (tmp_path / "sneaked").exists()
