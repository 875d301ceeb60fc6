"""What we assume of Google's binary, checked against its descriptors and against itself."""

import asyncio
import os

import pytest

from antigravity_kernel.core.agent import Agent
from antigravity_kernel.core.runtime import Runtime
from antigravity_kernel.errors import SetupError
from antigravity_kernel.harness import frames
from antigravity_kernel.harness.connection import HarnessConnection
from antigravity_kernel.harness.gate_proof import prove_gate
from antigravity_kernel.harness.relay import Relay
from antigravity_kernel.settings import Settings
from antigravity_kernel.tools.toolbox import Toolbox


def launch(folder, sandbox=False):
    return frames.Launch(
        (str(folder),), {"PATH": os.environ["PATH"], "HOME": str(folder)}, 5, sandbox
    )


def with_a_relay(work):
    async def main():
        relay = Relay()
        try:
            return await work(relay)
        finally:
            await relay.close()

    return asyncio.run(main())


def in_a_turn(folder, work, **options):
    async def turn(relay):
        connection = HarnessConnection(relay, launch(folder, **options))
        try:
            await connection.start()
            await connection.begin("hello")
            return await work(connection)
        finally:
            await connection.stop()

    return with_a_relay(turn)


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
        frames.gate_answer("1", ""),
        frames.gate_answer("1", "No."),
        frames.tool_result("1", {"output": "42"}),
    ]
    assert all(ParseDict(frame, proto.InputEvent()).ByteSize() for frame in sent)
    assert [(f.name, f.number) for f in proto.OutputConfig.DESCRIPTOR.fields] == [
        ("port", 1),
        ("api_key", 2),
    ]


def test_the_harness_offers_the_tools_that_we_gate_and_no_others(tmp_path):
    async def declarations(connection):
        return connection.main.declarations

    offered = in_a_turn(tmp_path, declarations, sandbox=True)
    toolbox = Toolbox(Agent(Runtime(tmp_path / "store"), tmp_path, Settings()))
    gated = [tool for tool in toolbox.all().values() if tool.in_harness]
    assert set(offered) == {frames.CALL_TOOL, *(tool.name for tool in gated)} == frames.TOOL_NAMES
    for tool in gated:
        assert set(tool.takes) <= set(offered[tool.name]["parametersJsonSchema"]["properties"])


def test_the_harness_runs_no_call_without_a_fresh_approval(tmp_path):
    def touch(name):
        return {"CommandLine": f"touch {name}", "Cwd": str(tmp_path), "WaitMsBeforeAsync": 5000}

    async def calls(connection):
        trajectory = connection.main
        (approved,) = trajectory.reply([], [("run_command", touch("approved"))])
        approved.decide()
        for id in (approved.id, "forged"):
            await connection.wait(trajectory.asking)
            call = {"id": id, "name": "run_command", "args": touch("sneaked")}
            trajectory.reply([{"functionCall": call}])
        await connection.wait(trajectory.asking)

    in_a_turn(tmp_path, calls)
    assert (tmp_path / "approved").exists() and not (tmp_path / "sneaked").exists()


def test_a_harness_that_does_not_ask_the_gate_is_refused(tmp_path, monkeypatch):
    configure = frames.configure

    def with_a_static_rule(*arguments):
        """As a later harness that no longer knew dynamic rules would read it."""
        frame = configure(*arguments)
        rule = {"tool": "*", "decision": "POLICY_DECISION_ALLOW"}
        frame["config"]["policyConfig"]["rules"] = [rule]
        return frame

    monkeypatch.setattr(frames, "configure", with_a_static_rule)
    with pytest.raises(SetupError, match="did not ask about write_to_file"):
        with_a_relay(lambda relay: prove_gate(relay, launch(tmp_path)))


def test_a_harness_that_overrides_a_denial_is_refused(tmp_path, monkeypatch):
    answer = frames.gate_answer
    monkeypatch.setattr(frames, "gate_answer", lambda question, refusal: answer(question, ""))
    with pytest.raises(SetupError, match="ran write_to_file although that was denied"):
        with_a_relay(lambda relay: prove_gate(relay, launch(tmp_path)))
