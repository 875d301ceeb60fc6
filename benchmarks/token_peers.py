"""The ten prompts to another agent: `token_peers.py PEER SERVICE URL`, run by `tokens.py`.

Its folder holds the table, and `ours.json` with our instructions and declarations.
"""

import asyncio
import contextlib
import inspect
import json
import sys
from pathlib import Path

import peer_agents
from ten_prompts import SETUP, STEPS

TYPES = {"string": str, "integer": int, "boolean": bool, "array": list[str], "object": dict}
MODEL = {"gemini": "gemini-3.8-flash", "openai": "scripted"}
# The SDK has tools of its own for these.
BUILT_IN = {"view_file", "list_dir", "find_by_name", "grep_search", "write_to_file", "run_command"}
BUILT_IN |= {"replace_file_content", "read_url_content", "search_web", "generate_image"}
BUILT_IN |= {"run_workflow", "ask_question", "delegate", "read_job", "stop_job"}


def function_for(declared):
    def function(**arguments):
        if declared["name"] == "run_python":
            return peer_agents.run_python(arguments["code"])
        return "Done."

    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=TYPES[each["type"]])
        for name, each in declared["parameters"]["properties"].items()
    ]
    function.__name__, function.__doc__ = declared["name"], declared["description"]
    function.__signature__ = inspect.Signature(parameters)
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function


def chatlas(service, url, system, tools):
    from chatlas import ChatGoogle, ChatOpenAICompletions

    if service == "gemini":
        options = {"http_options": {"api_version": "v1beta"}}
        chat = ChatGoogle(model=MODEL[service], system_prompt=system, kwargs=options)
    else:
        chat = ChatOpenAICompletions(model="scripted", base_url=f"{url}/v1", system_prompt=system)
    for declared in tools:
        chat.register_tool(function_for(declared))
        chat.get_tools()[-1].schema["function"]["parameters"] = declared["parameters"]
    for prompt, _, _ in STEPS:
        str(chat.chat(prompt, echo="none"))


def chatlas_with_one_tool(service, url, system, tools):
    python = [each for each in tools if each["name"] == "run_python"]
    chatlas(service, url, peer_agents.INSTRUCTIONS, python)


def sdk(service, url, system, tools):
    from google.antigravity import Agent, LocalAgentConfig, LocalOpenAIAgentConfig
    from google.antigravity.hooks import policy
    from google.antigravity.models import GeminiAPIEndpoint, ModelTarget
    from google.antigravity.types import CustomSystemInstructions

    options = {
        "system_instructions": CustomSystemInstructions(text=system),
        "tools": [function_for(each) for each in tools if each["name"] not in BUILT_IN],
        "policies": [policy.allow_all()],
        "workspaces": [str(Path.cwd())],
        "app_data_dir": str(Path.cwd() / "sdk"),
    }
    if service == "gemini":
        target = ModelTarget(name=MODEL[service], endpoint=GeminiAPIEndpoint(base_url=url))
        config = LocalAgentConfig(models=[target], **options)
    else:
        config = LocalOpenAIAgentConfig(model=MODEL[service], base_url=url, **options)

    async def converse():
        async with Agent(config) as agent:
            for prompt, _, _ in STEPS:
                await (await agent.chat(prompt)).text()

    asyncio.run(converse())


if __name__ == "__main__":
    peer, service, url = sys.argv[1:]
    ours = json.loads(Path("ours.json").read_text("utf-8"))
    exec(SETUP, peer_agents.namespace)
    with contextlib.redirect_stdout(sys.stderr):
        globals()[peer](service, url, ours["system"], ours["tools"])
