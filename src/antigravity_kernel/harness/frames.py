"""The frames that we exchange with the harness: proto3 JSON, checked against its descriptors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Frame = dict[str, Any]

# No event changes a running harness's tools. So it is given this one, which stands for all of
# ours, and the relay shows the model the real ones.
DISPATCHER = "notebook_tools"
IMAGE_MODEL = "image-model"

_BUILT_IN = (
    "find",
    "fileEdit",
    "viewFile",
    "writeToFile",
    "grepSearch",
    "listDir",
    "generateImage",
    "searchWeb",
    "readUrlContent",
)
_SYNC = {"enabled": True, "executionMode": "TOOL_EXECUTION_MODE_SYNC"}


@dataclass(frozen=True)
class Launch:
    """All that is fixed for the life of one process."""

    folders: tuple[str, ...]
    environment: Mapping[str, str]
    command_timeout: float
    sandbox: bool


@dataclass(frozen=True)
class Started:
    sandbox_problem: str


@dataclass(frozen=True)
class GateQuestion:
    request: str
    call: str


@dataclass(frozen=True)
class Dispatch:
    call: str


@dataclass(frozen=True)
class Idle:
    error: str


Incoming = Started | GateQuestion | Dispatch | Idle


def configure(launch: Launch, relay_url: str, token: str, data_folder: str) -> Frame:
    endpoint = {"geminiApiEndpoint": {"baseUrl": relay_url, "apiKey": token}}
    commands = {
        "maxTimeoutMs": min(int(launch.command_timeout * 1000), 2**31 - 1),
        "enableSandbox": launch.sandbox,
    }
    gate = {"tool": "*", "decision": "POLICY_DECISION_ASK_USER", "isDynamic": True, "ruleId": "r"}
    config = {
        # The name only selects what the harness believes its model can see; the relay picks the
        # real one.
        "models": [
            {"name": "gemini-3.8-flash", "types": ["MODEL_TYPE_TEXT"], **endpoint},
            {"name": IMAGE_MODEL, "types": ["MODEL_TYPE_IMAGE"], **endpoint},
        ],
        "systemInstructions": {"custom": {"part": [{"text": "The relay adds the instructions."}]}},
        "agentBehavior": "AGENT_BEHAVIOR_MINIMAL",
        "tools": [{"name": DISPATCHER, "parametersJsonSchema": '{"type": "object"}'}],
        # Left off because no gate sees them: manageTask, schedule and subagents.
        "harnessSideTools": {name: {"enabled": True} for name in _BUILT_IN}
        | {"runCommand": _SYNC | commands, "runWorkflow": _SYNC},
        "policyConfig": {"workspaceContainment": "WORKSPACE_CONTAINMENT_ENABLED", "rules": [gate]},
        "workspaces": [{"filesystemWorkspace": {"directory": path}} for path in launch.folders],
        "appDataDir": data_folder,
        "compactionConfig": {"tokenThreshold": 2**31 - 1},
    }
    return {"config": config}


def user_input(text: str) -> Frame:
    return {"userInput": {"parts": [{"text": text}]}}


def gate_answer(request: str, allowed: bool) -> Frame:
    outcome = f"POLICY_EVALUATION_OUTCOME_{'ALLOW' if allowed else 'DENY'}"
    return {"policyDecisionResponse": {"requestId": request, "outcome": outcome}}


def dispatched(call: str) -> Frame:
    return {"toolResponse": {"id": call, "responseJson": "{}"}}


def parse(message: str | bytes) -> Incoming | None:
    """The event in a frame, or None for the many that we have no use for."""
    match json.loads(message):
        case {"initializeConversationResponse": dict(response)}:
            status = response.get("sandboxStatus", {})
            problem = status.get("unavailableReason") or "it is not available here"
            return Started("" if status.get("available") else problem)
        case {"policyDecisionRequest": {"requestId": request, "toolArgs": dict(call)}}:
            return GateQuestion(request, call.get("callId", ""))
        case {"toolCall": {"id": call}}:
            return Dispatch(call)
        case {"trajectoryStateUpdate": {"state": "STATE_FULLY_IDLE"} as update}:
            return None if update.get("parentTrajectoryId") else Idle(update.get("error", ""))
    return None
