"""Us and the peers, each as the cells that its documentation has a user write."""

from dataclasses import dataclass
from pathlib import Path

TOOL = '''
def price(item: str) -> float:
    """Unit price of an item."""
    return 3.5
'''
ROWS = """
from typing import Literal
from pydantic import BaseModel
class Label(BaseModel):
    value: Literal["good", "bad"]
rows = [f"review number {n}" for n in range(ROWS)]
"""


@dataclass(frozen=True)
class Contender:
    name: str
    setup: str
    prompt: str  # with {} for the text
    tool: str = ""  # defines or redefines `price`
    map: str = ""
    python: bool = True  # runs in the plain Python kernel
    peer: bool = True
    on_openai: str | None = None  # the setup for chat completions, if it streams them


_OUR_TOOL = "from antigravity_kernel import tool\n@tool" + TOOL
_SDK_START = """
endpoint = GeminiAPIEndpoint(base_url=os.environ["GOOGLE_GEMINI_BASE_URL"])
config = LocalAgentConfig(
    models=[ModelTarget(name="gemini-3.8-flash", endpoint=endpoint)],
    tools=tools,
)
sdk = await Agent(config).__aenter__()
"""


def _floor(name, built_in_tools):
    """The harness declares its own tools anew for each request, which takes time."""
    setup = (
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\nfrom floor import Floor"
        f"{TOOL}bare = Floor({built_in_tools}, price=price)"
    )
    return Contender(name, setup, "print(bare.chat('{}'))", "pass", peer=False)


CONTENDERS = [
    Contender(
        "ours",
        "",
        "{}",
        _OUR_TOOL,
        "from antigravity_kernel import agent\n"
        "labels = agent.map('Sentiment of: {}', rows, returns=Literal['good', 'bad'], "
        "concurrency=16)",
        python=False,
        peer=False,
        on_openai="",
    ),
    Contender("ours, `%%agent`", "%load_ext antigravity", "%%agent\n{}", _OUR_TOOL, peer=False),
    _floor("floor", built_in_tools=False),
    _floor("floor, our tools", built_in_tools=True),
    Contender(
        "SDK",
        "import os\nfrom google.antigravity import Agent, LocalAgentConfig\n"
        "from google.antigravity.models import GeminiAPIEndpoint, ModelTarget\ntools = []"
        + _SDK_START,
        "async for token in await sdk.chat('{}'):\n    print(token, end='')",
        # Its tools are fixed, so it takes a new agent, which has lost the conversation.
        TOOL + "tools = [price]\nawait sdk.__aexit__(None, None, None)" + _SDK_START,
        on_openai="import os\nfrom google.antigravity import Agent, LocalOpenAIAgentConfig\n"
        "url = os.environ['OPENAI_BASE_URL'].removesuffix('/v1')\n"
        "sdk = await Agent(LocalOpenAIAgentConfig(model='scripted', base_url=url)).__aenter__()",
    ),
    Contender(
        "chatlas",
        "import chatlas\n"
        "new_chat = lambda: chatlas.ChatGoogle(model='gemini-3.8-flash', "
        "kwargs={'http_options': {'api_version': 'v1beta'}})\nchat = new_chat()",
        "chat.chat('{}');",
        TOOL + "chat.register_tool(price, force=True)",
        "labels = await chatlas.parallel_chat_structured(new_chat(), "
        "[f'Sentiment of: {row}' for row in rows], Label, "
        "max_active=16, rpm=10**9, on_error='stop')",
        # It does not read the address from the environment.
        on_openai="import os, chatlas\nchat = chatlas.ChatOpenAICompletions(model='scripted', "
        "base_url=os.environ['OPENAI_BASE_URL'])",
    ),
    Contender(
        "`%%ai`",
        "import os\n%load_ext jupyter_ai_magic_commands\n"
        "get_ipython().run_line_magic('ai', 'alias model gemini/gemini-2.5-flash --api-base ' "
        "+ os.environ['GOOGLE_GEMINI_BASE_URL'] + '/v1beta')",
        "%%ai model\n{}",
    ),
]
