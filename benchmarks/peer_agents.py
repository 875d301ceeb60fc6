"""One question to one other agent: `peer_agents.py PEER URL MODEL STEPS`, with the prompt on stdin.

`peers.py` runs this in the peers' own environment, in a folder that holds `table.csv`.
"""

import ast
import asyncio
import contextlib
import io
import json
import sys
from pathlib import Path

import pandas as pd

INSTRUCTIONS = (
    "You are a data analyst. A pandas DataFrame named df is already loaded. "
    "Call run_python to compute the answer, then give it."
)
namespace = {"pd": pd}


def note(code):
    with open("code.jsonl", "a", encoding="utf-8") as log:
        print(json.dumps(code), file=log)


def run_python(code: str) -> str:
    """Run Python where df is defined. Returns what it prints, and its last expression's value.

    Args:
        code: The Python to run.
    """
    note(code)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            tree = ast.parse(code)
            last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, "<code>", "exec"), namespace)
            if last and (value := eval(ast.unparse(last), namespace)) is not None:
                print(value)
        except Exception as error:
            print(f"{type(error).__name__}: {error}")
    return printed.getvalue()[:2000] or "It printed nothing."


def smolagents(prompt, url, model, steps):
    from smolagents import CodeAgent, OpenAIServerModel

    agent = CodeAgent(
        tools=[],
        model=OpenAIServerModel(model, api_base=f"{url}/v1", api_key="none"),
        additional_authorized_imports=["*"],
        max_steps=steps - 1,  # it makes one more request, for the answer
        step_callbacks=[lambda step: step.code_action and note(step.code_action)],
        verbosity_level=0,
    )
    agent.state.update(namespace)
    return agent.run(prompt)


def chatlas(prompt, url, model, steps):
    from chatlas import ChatOpenAICompletions

    chat = ChatOpenAICompletions(
        model=model, base_url=f"{url}/v1", api_key="none", system_prompt=INSTRUCTIONS
    )
    chat.register_tool(run_python)
    str(chat.chat(prompt, echo="none"))
    return chat.get_last_turn().text


def sdk(prompt, url, model, steps):
    from google.antigravity import Agent, CapabilitiesConfig, LocalOpenAIAgentConfig
    from google.antigravity.hooks import policy

    config = LocalOpenAIAgentConfig(
        model=model,
        base_url=url,
        system_instructions=INSTRUCTIONS,
        tools=[run_python],
        capabilities=CapabilitiesConfig(enabled_tools=[]),
        policies=[policy.allow_all()],
        workspaces=[str(Path.cwd())],
        app_data_dir=str(Path.cwd() / "sdk"),
    ).lightweight()

    async def converse():
        async with Agent(config) as agent:
            return await (await agent.chat(prompt)).text()

    return asyncio.run(converse())


if __name__ == "__main__":
    peer, url, model, steps = sys.argv[1:]
    namespace["df"] = table = pd.read_csv("table.csv")
    prompt = f"{sys.stdin.read()}\nThe columns of df: {list(table.columns)}"
    ask = {"smolagents": smolagents, "chatlas": chatlas, "sdk": sdk}[peer]
    Path("answer.txt").write_text(str(ask(prompt, url, model, int(steps))), "utf-8")
