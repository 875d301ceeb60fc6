"""Commands that choose the model, the instructions and the other settings."""

import re

from ..core.instructions import rule_files
from ..display import show_note, show_table
from ..errors import SetupError
from ..jupyter.frontend import front_end
from ..models.providers.known_services import SERVICES
from ..models.service import is_gemini
from ..notebook.session import notebook_session
from ..notebook.setup.choosing import choose_model, forget
from ..settings import DEFAULT_MODEL, SETTINGS, Settings, declared
from .declaration import COMMANDS, command, first


def _setting_words(words: list[str]) -> list[str]:
    if not words:
        return list(SETTINGS)
    return list(SETTINGS[words[0]].choices) if words[0] in SETTINGS and len(words) == 1 else []


@command("set", "[NAME [VALUE]]", _setting_words, raw=True)
def set_setting(line: str) -> None:
    """Show the settings, or change one."""
    agent = notebook_session.running.agent
    name, value = [*re.split(r"\s*=\s*|\s+", line, maxsplit=1), ""][:2]
    if value:
        agent.settings.update({name: _unquoted(value)})
    names = [declared(name).name] if name else list(SETTINGS)
    agent.learn_secrets()
    rows = [
        (
            each,
            agent.secrets.redact(SETTINGS[each].shown(getattr(agent.settings, each))),
            agent.settings.origin(each),
            SETTINGS[each].help,
        )
        for each in names
    ]
    if value:
        show_note(f"{name} is {rows[0][1] or 'empty'}.")
    else:
        show_table("Settings", rows, ("name", "value", "from", "meaning"))


@command("unset", "NAME", first(*SETTINGS))
def unset(name: str) -> None:
    """Return a setting to its configured or default value."""
    notebook_session.running.agent.settings.unset(name)
    set_setting(name)


@command("model", "[NAME]", first(DEFAULT_MODEL, *(f"{prefix}:" for prefix in SERVICES), "local"))
def model(*name: str) -> None:
    """Show or change the model. The conversation goes on."""
    running = notebook_session.running
    settings, problem = running.agent.settings, ""
    candidate = Settings(settings)
    candidate.update({"model": " ".join(name)} if name else {})
    try:
        running.runtime.services.provider(candidate.model, candidate)  # refuses a malformed name
    except SetupError as error:
        problem = f" {error}"
    settings.update({"model": candidate.model} if name else {})
    if name and not is_gemini(settings.model):
        notebook_session.warm_up()  # its client library is slow to import
    show_note(f"The model is {settings.model}.{problem}")


@command("setup", "[forget]", first("forget"))
def setup(word: str = "") -> None:
    """Choose a model and give its key on a card, or forget what the card was given."""
    if word == "forget":
        forget(notebook_session.running)
        show_note("The set-up card's keys and model are forgotten, here and on disk.")
    elif word:
        raise COMMANDS["setup"].misuse()
    elif front_end(notebook_session.shell).keyboard:
        choose_model(notebook_session.running, notebook_session.shell)
    else:
        raise SetupError(
            "Nobody can answer the set-up card here. Set GEMINI_API_KEY or ANTIGRAVITY_MODEL."
        )


@command("models")
def models() -> None:
    """List the models that the present service offers."""
    running = notebook_session.running
    provider = running.runtime.services.provider(
        running.agent.settings.model, running.agent.settings
    )

    async def names() -> list[tuple[str]]:
        return [(name,) async for name in provider.models()]

    show_table(f"Models at {provider.address}", running.background.wait(names()))


@command(
    "instructions", "[TEXT | --replace TEXT | --clear]", first("--replace", "--clear"), raw=True
)
def instructions(line: str) -> None:
    """Show the instructions, add a line to them, replace the built-in ones, or clear yours."""
    agent = notebook_session.running.agent
    settings = agent.settings
    option, _, text = line.partition(" ")
    if line == "--clear":
        settings.update({"instructions": "", "system_prompt": ""})
    elif option == "--replace" and text.strip():
        settings.update({"system_prompt": _unquoted(text.strip())})
    elif line.startswith("--"):
        raise COMMANDS["instructions"].misuse()
    elif line:  # a line that is there already is not added again when its cell runs again
        lines = dict.fromkeys([*settings.instructions.splitlines(), _unquoted(line)])
        settings.update({"instructions": "\n".join(lines)})
    rows = [("base", settings.system_prompt or "the built-in instructions")]
    rows += [
        (name, f"{len(text):,} characters") for name, text in rule_files(agent.workspace).items()
    ]
    show_table(
        "Instructions", rows + [("added", each) for each in settings.instructions.splitlines()]
    )


def _unquoted(text: str) -> str:
    quoted = (
        len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1]
    )
    return text[1:-1] if quoted else text
