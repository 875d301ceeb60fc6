"""The frames that we exchange with the harness: proto3 JSON, checked against its descriptors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Frame = dict[str, Any]

# No event changes a running harness's tools, and ours change with every `def`. So it is given this
# one, which takes a tool's name and its arguments, and the model is shown the tools themselves.
CALL_TOOL = "call_tool"

# The harness's tools that need no options: each one's name in a call, and in the configuration.
_PLAIN_TOOLS = {
    "find_by_name": "find",
    "replace_file_content": "fileEdit",
    "view_file": "viewFile",
    "write_to_file": "writeToFile",
    "grep_search": "grepSearch",
    "list_dir": "listDir",
    "generate_image": "generateImage",
    "search_web": "searchWeb",
    "read_url_content": "readUrlContent",
}
TOOL_NAMES = {CALL_TOOL, "run_command", "run_workflow", *_PLAIN_TOOLS}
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
    question: str
    call: str


@dataclass(frozen=True)
class ToolCalled:
    call: str


@dataclass(frozen=True)
class Idle:
    error: str


Incoming = Started | GateQuestion | ToolCalled | Idle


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
            {"name": "image-model", "types": ["MODEL_TYPE_IMAGE"], **endpoint},
        ],
        "systemInstructions": {"custom": {"part": [{"text": "The relay adds the instructions."}]}},
        "agentBehavior": "AGENT_BEHAVIOR_MINIMAL",
        "tools": [{"name": CALL_TOOL, "parametersJsonSchema": '{"type": "object"}'}],
        # Left off because no gate sees them: manageTask, schedule and subagents.
        "harnessSideTools": {name: {"enabled": True} for name in _PLAIN_TOOLS.values()}
        | {"runCommand": _SYNC | commands, "runWorkflow": _SYNC},
        "policyConfig": {"workspaceContainment": "WORKSPACE_CONTAINMENT_ENABLED", "rules": [gate]},
        "workspaces": [{"filesystemWorkspace": {"directory": path}} for path in launch.folders],
        "appDataDir": data_folder,
        "compactionConfig": {"tokenThreshold": 2**31 - 1},
        # Or it ends the turn at the fifth call in a row whose arguments it cannot use.
        "retryConfig": {"modelOutputRetry": {"maxRetries": 10_000}},
    }
    return {"config": config}


def user_input(text: str) -> Frame:
    return {"userInput": {"parts": [{"text": text}]}}


def gate_answer(question: str, refusal: str) -> Frame:
    """With no refusal, the call is allowed."""
    outcome = f"POLICY_EVALUATION_OUTCOME_{'DENY' if refusal else 'ALLOW'}"
    answer = {"requestId": question, "outcome": outcome, "denyReason": refusal}
    return {"policyDecisionResponse": answer}


def tool_result(call: str, result: Mapping[str, Any]) -> Frame:
    return {"toolResponse": {"id": call, "responseJson": encode(result).decode()}}


def encode(message: Mapping[str, Any]) -> bytes:
    # The harness drops, without a word, a message that holds half a surrogate pair.
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")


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
            return ToolCalled(call)
        case {"trajectoryStateUpdate": {"state": "STATE_FULLY_IDLE"} as update}:
            return None if update.get("parentTrajectoryId") else Idle(update.get("error", ""))
    return None
